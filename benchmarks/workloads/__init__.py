"""Ordinary PyTorch programs. Each builder takes a device and a `compile`, and returns one step."""
