"""The gradients of convolutions, as functions of their own."""

from collections.abc import Callable, Sequence
from typing import Any

import jtorch
from jtorch import Tensor
from jtorch.nn import functional as F


def _gradient(linear: Callable[[Tensor], Tensor], size: Sequence[int], grad: Tensor) -> Tensor:
    """Return a linear function's gradient, which is the same at every point."""
    records = jtorch.is_grad_enabled()
    with jtorch.enable_grad():
        point = grad.new_zeros(size, requires_grad=True)
        return jtorch.autograd.grad(linear(point), point, grad, create_graph=records)[0]


def _gradients_of(conv: Callable[..., Tensor]) -> tuple[Any, Any]:
    def of_input(
        input_size: Sequence[int],
        weight: Tensor,
        grad_output: Tensor,
        stride: Any = 1,
        padding: Any = 0,
        dilation: Any = 1,
        groups: int = 1,
    ) -> Tensor:
        """Return the gradient of a convolution's input, given that of its output."""
        options = None, stride, padding, dilation, groups
        return _gradient(lambda input: conv(input, weight, *options), input_size, grad_output)

    def of_weight(
        input: Tensor,
        weight_size: Sequence[int],
        grad_output: Tensor,
        stride: Any = 1,
        padding: Any = 0,
        dilation: Any = 1,
        groups: int = 1,
    ) -> Tensor:
        """Return the gradient of a convolution's weight, given that of its output."""
        options = None, stride, padding, dilation, groups
        return _gradient(lambda weight: conv(input, weight, *options), weight_size, grad_output)

    return of_input, of_weight


conv1d_input, conv1d_weight = _gradients_of(F.conv1d)
conv2d_input, conv2d_weight = _gradients_of(F.conv2d)
conv3d_input, conv3d_weight = _gradients_of(F.conv3d)
