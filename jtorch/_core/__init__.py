"""Descriptions of tensors: dtypes, devices, sizes and view geometry. Nothing here computes."""
