"""The package that PyTorch asks for the order of a contraction. jtorch's einsum does not ask."""

from jtorch._core.absent_device import is_available as is_available
