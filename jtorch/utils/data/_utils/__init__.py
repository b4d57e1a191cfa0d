"""The DataLoader's parts. Other packages import some of them, so they have PyTorch's paths."""
