"""Runs kernels on immutable values, on the host or through XLA. Knows nothing of tensors."""
