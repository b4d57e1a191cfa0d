"""Dense layers."""

from __future__ import annotations

import math
from typing import Any

from jtorch import Tensor
from jtorch._core.devices import DeviceLike
from jtorch._core.dtypes import DTypeLike
from jtorch.nn import functional as F
from jtorch.nn import init
from jtorch.nn.modules.lazy import LazyModuleMixin
from jtorch.nn.modules.module import Module
from jtorch.nn.parameter import (
    _empty_parameter,
    is_lazy,
)


def _reset_by_fan_in(weight: Tensor, bias: Tensor | None) -> None:
    """Draw a weight and its bias uniformly, within `1 / sqrt(fan_in)` of zero."""
    init.kaiming_uniform_(weight, a=math.sqrt(5))
    if bias is not None and (fan_in := math.prod(weight.shape[1:])):
        init.uniform_(bias, -1 / math.sqrt(fan_in), 1 / math.sqrt(fan_in))
    elif bias is not None:
        init.zeros_(bias)


class Identity(Module):
    """Returns its input. It takes any arguments, so that it can stand in for any layer."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__()

    def forward(self, input: Tensor) -> Tensor:
        return input


class Linear(Module):
    """Computes `input @ weight.T + bias` over the last axis.

    Shape:
        `(..., in_features)` becomes `(..., out_features)`.

    Args:
        in_features: The size of each input vector.
        out_features: The size of each output vector.
        bias: Whether to learn a bias.
        device: Where the parameters live.
        dtype: The parameters' dtype.

    Attributes:
        weight: `(out_features, in_features)`, at first uniform within `1 / sqrt(in_features)`
            of zero.
        bias: `(out_features,)`, drawn likewise, or None.

    Example:
        >>> layer = nn.Linear(3, 5)
        >>> layer(torch.ones(8, 3)).shape, layer.weight.shape
        (torch.Size([8, 5]), torch.Size([5, 3]))
    """

    def __init__(
        self,
        in_features: int,
        out_features: int,
        bias: bool = True,
        device: DeviceLike | None = None,
        dtype: DTypeLike | None = None,
    ) -> None:
        super().__init__()
        self.in_features, self.out_features = in_features, out_features
        self.weight = _empty_parameter((out_features, in_features), device, dtype)
        self.register_parameter(
            "bias", _empty_parameter((out_features,), device, dtype) if bias else None
        )
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """Draw new initial values."""
        _reset_by_fan_in(self.weight, self.bias)

    def forward(self, input: Tensor) -> Tensor:
        return F.linear(input, self.weight, self.bias)

    def extra_repr(self) -> str:
        sizes = f"in_features={self.in_features}, out_features={self.out_features}"
        return f"{sizes}, bias={self.bias is not None}"


class NonDynamicallyQuantizableLinear(Linear):
    """A Linear, under the name that pickled attention layers give to their output projection."""


class LazyLinear(LazyModuleMixin, Linear):
    """A Linear that takes `in_features` from its first input."""

    cls_to_become = Linear

    def __init__(
        self,
        out_features: int,
        bias: bool = True,
        device: DeviceLike | None = None,
        dtype: DTypeLike | None = None,
    ) -> None:
        super().__init__(0, out_features, bias, device, dtype)
        self._defer("weight", "bias")

    def reset_parameters(self) -> None:
        if self.in_features:
            super().reset_parameters()

    def initialize_parameters(self, input: Tensor) -> None:
        self.in_features = (input if is_lazy(self.weight) else self.weight).shape[-1]
        self._materialize(weight=(self.out_features, self.in_features), bias=(self.out_features,))


class Bilinear(Module):
    """Computes `input1 @ weight[k] @ input2 + bias[k]` for each output `k`."""

    def __init__(
        self,
        in1_features: int,
        in2_features: int,
        out_features: int,
        bias: bool = True,
        device: DeviceLike | None = None,
        dtype: DTypeLike | None = None,
    ) -> None:
        super().__init__()
        if in1_features <= 0:
            raise ValueError(f"in1_features must be > 0, but got {in1_features}")
        self.in1_features, self.in2_features = in1_features, in2_features
        self.out_features = out_features
        self.weight = _empty_parameter((out_features, in1_features, in2_features), device, dtype)
        self.register_parameter(
            "bias", _empty_parameter((out_features,), device, dtype) if bias else None
        )
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """Draw new initial values."""
        bound = 1 / math.sqrt(self.in1_features)
        init.uniform_(self.weight, -bound, bound)
        if self.bias is not None:
            init.uniform_(self.bias, -bound, bound)

    def forward(self, input1: Tensor, input2: Tensor) -> Tensor:
        return F.bilinear(input1, input2, self.weight, self.bias)

    def extra_repr(self) -> str:
        return (
            f"in1_features={self.in1_features}, in2_features={self.in2_features}, "
            f"out_features={self.out_features}, bias={self.bias is not None}"
        )


__all__ = ["Bilinear", "Identity", "LazyLinear", "Linear"]
