"""Records kernels on values, and runs them with NumPy or XLA. It knows nothing of tensors."""
