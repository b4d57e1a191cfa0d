"""Tensors whose elements are not simply what their storage holds."""
