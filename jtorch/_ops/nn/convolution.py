"""Convolutions of one, two and three dimensions, and their transposes."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import Array, lax

from jtorch._core.devices import CPU
from jtorch._core.geometry import channels_last_order, looks_channels_last
from jtorch._core.settings import local, settings
from jtorch._core.size import Shape
from jtorch._ops.nn.layer_helpers import SAME_NUMBERS, Sizes, per_axis
from jtorch._tensor import Tensor, op
from jtorch._tensor.dispatch.layout_rules import (
    Statics,
    Strided,
    each_result,
    with_unit_dim,
)

__all__ = [
    "conv1d", "conv2d", "conv3d", "conv_tbc", "conv_transpose1d", "conv_transpose2d",
    "conv_transpose3d",
]  # fmt: skip

# Up to this many elements, PyTorch on the CPU convolves one volume with a kernel of its own.
_SMALL_VOLUME = 20480


class Geometry(NamedTuple):
    """How a weight moves over `(batch, *space, channels)`."""

    stride: Sequence[int]
    padding: Sequence[tuple[int, int]]
    dilation: Sequence[int]
    groups: int


def _spans(window: Sequence[int], dilation: Sequence[int]) -> list[int]:
    """Return how far a dilated window reaches along each axis."""
    return [(int(size) - 1) * gap + 1 for size, gap in zip(window, dilation)]


def _correlate(x: Array, weight: Array, order: str, geometry: Geometry, spacing: Any) -> Array:
    """Apply the primitive to a weight as it lies. Each backend picks its own algorithm for that."""
    space = "XYZ"[: weight.ndim - 2]
    return lax.conv_general_dilated(
        x,
        weight,
        geometry.stride,
        geometry.padding,
        spacing,
        geometry.dilation,
        (f"N{space}C", order + space, f"N{space}C"),
        geometry.groups,
        precision=lax.Precision.DEFAULT if settings().convolution_tf32 else lax.Precision.HIGHEST,
    )


def _type_mismatch(input: Tensor, **others: Tensor | None) -> Exception | None:
    for role, other in others.items():
        if other is None:
            continue
        if other.device != input.device or (other.dtype != input.dtype and not local.autocast):
            return RuntimeError(
                f"Input type ({input.type()}) and {role} type ({other.type()}) should be the "
                f"same. The input is on {input.device} and the {role} on {other.device}: move or "
                "convert one of them with .to()."
            )
    return None


def _check_tensors(
    name: str, rank: int, x: Array, weight: Array, bias: Array | None, groups: int
) -> None:
    if x.ndim not in (rank + 1, rank + 2):
        raise RuntimeError(
            f"Expected {rank + 1}D (unbatched) or {rank + 2}D (batched) input to {name}, but got "
            f"input of size: {list(x.shape)}"
        )
    if groups <= 0:
        raise RuntimeError(f"{name}: non-positive groups is not supported, but got {groups}")
    given = f"{name}: Given groups={groups}, weight of size {list(weight.shape)}"
    if weight.ndim != rank + 2 or 0 in (weight.shape[0], *weight.shape[2:]):
        raise RuntimeError(f"{given}, expected a non-empty {rank + 2}-dimensional weight")
    if weight.shape[0] % groups != 0:
        raise RuntimeError(f"{given}, expected weight to be divisible by {groups} at dimension 0")
    channels = weight.shape[0], weight.shape[1] * groups
    taken, made = channels if "transpose" in name else channels[::-1]
    if x.shape[-rank - 1] != taken:
        raise RuntimeError(
            f"{given}, expected input{list(x.shape)} to have {taken} channels, but got "
            f"{x.shape[-rank - 1]} channels instead"
        )
    if bias is not None and bias.shape != (made,):
        raise RuntimeError(
            f"{given}, expected bias to be 1-dimensional with {made} elements, but got bias of "
            f"size {list(bias.shape)} instead"
        )


def _forward(name: str, x: Array, weight: Array, geometry: Geometry) -> Array:
    spans = _spans(weight.shape[2:], geometry.dilation)
    padded = [size + sum(width) for size, width in zip(x.shape[1:], geometry.padding)]
    if any(size < span for size, span in zip(padded, spans)):
        raise RuntimeError(
            f"{name}: Calculated padded input size per channel: {padded}. Kernel size: {spans}. "
            "Kernel size can't be greater than actual input size"
        )
    return _correlate(x, weight, "OI", geometry, None)


def _transposed(name: str, x: Array, weight: Array, geometry: Geometry) -> Array:
    stride, padding, dilation, groups = geometry
    taken, made, *window = weight.shape
    extra = [before - after for before, after in padding]
    if any(more >= max(step, gap) for more, step, gap in zip(extra, stride, dilation)):
        raise RuntimeError(
            f"{name}: output padding must be smaller than either stride or dilation, but got "
            f"output_padding={extra}, stride={list(stride)} and dilation={list(dilation)}"
        )
    spans = _spans(window, dilation)
    axes = zip(x.shape[1:], stride, spans, padding)
    sizes = [(size - 1) * step + span - sum(width) for size, step, span, width in axes]
    if any(size < 1 for size in sizes):
        raise RuntimeError(
            f"{name}: Calculated output size per channel: {sizes}. Output size is too small"
        )
    if groups > 1:
        weight = weight.reshape(groups, taken // groups, made, *window).swapaxes(0, 1)
        weight = weight.reshape(taken // groups, groups * made, *window)
    widths = [(span - 1 - low, span - 1 - high) for span, (low, high) in zip(spans, padding)]
    adjoint = Geometry([1] * len(window), widths, dilation, groups)
    return _correlate(x, jnp.flip(weight, range(2, weight.ndim)), "IO", adjoint, stride)


def _named_padding(padding: str, spans: list[int], stride: tuple[int, ...]) -> Any:
    if padding == "valid":
        return [(0, 0)] * len(spans)
    if padding != "same":
        raise RuntimeError(f"Invalid padding string: {padding!r}. Use 'same' or 'valid'.")
    if max(stride) > 1:
        raise RuntimeError("padding='same' is not supported for strided convolutions")
    return [((span - 1) // 2, span // 2) for span in spans]


def _convolved_order(
    shape: Shape, operands: Sequence[Strided], statics: Statics
) -> Sequence[int] | None:
    """Return channels-last if the input or the weight is. Sequences follow only the weight."""
    (input, weight), (rank, *_, groups, _) = operands[:2], statics["options"]
    is_batched = len(shape) == rank + 2
    input = input if is_batched else with_unit_dim(input, 0)
    if rank == 3 and statics["on_cpu"]:
        is_single = input[0][0] == groups == 1 and min(weight[0][-2:]) <= 3
        if is_single and math.prod(input[0]) <= _SMALL_VOLUME:
            return None
    images = [with_unit_dim(weight, 2)] if rank == 1 else [input, weight]
    if not any(looks_channels_last(*each) for each in images):
        return None
    return channels_last_order(rank + 2) if is_batched else (*range(1, rank + 1), 0)


def _only_batch_or_space(input: list[bool], weight: list[bool], *bias: list[bool]) -> bool:
    return not (any(weight) or input[1 - len(weight)])


@op(
    dtypes=SAME_NUMBERS,
    widen=False,
    autocast="lower",
    layout=each_result(_convolved_order),
    takes_padding=_only_batch_or_space,
)
def _convolution(
    input: Array, weight: Array, bias: Array | None, options: tuple[Any, ...], on_cpu: bool
) -> Array:
    rank, stride, padding, dilation, groups, output_padding = options
    is_forward = output_padding is None
    name = f"conv{rank}d" if is_forward else f"conv_transpose{rank}d"
    _check_tensors(name, rank, input, weight, bias, groups)
    stride = per_axis(name, "stride", stride, rank, 1)
    dilation = per_axis(name, "dilation", dilation, rank, 1)
    if is_forward and isinstance(padding, str):
        widths = _named_padding(padding, _spans(weight.shape[2:], dilation), stride)
    else:
        extra = per_axis(name, "output_padding", output_padding or 0, rank)
        widths = [(n, n - more) for n, more in zip(per_axis(name, "padding", padding, rank), extra)]
    is_batched = input.ndim == weight.ndim
    # XLA's fast kernels are channels-last. It cancels the transposes between layers.
    x = jnp.moveaxis(input if is_batched else input[None], 1, -1)
    geometry = Geometry(stride, widths, dilation, groups)
    result = (_forward if is_forward else _transposed)(name, x, weight, geometry)
    result = jnp.moveaxis(result if bias is None else result + bias, -1, 1)
    return result if is_batched else result[0]


def _convolve(input: Tensor, weight: Tensor, bias: Tensor | None, *options: Any) -> Tensor:
    try:
        return _convolution(input, weight, bias, options, getattr(input, "device", None) is CPU)
    except RuntimeError as error:
        raise (_type_mismatch(input, weight=weight, bias=bias) or error) from None


def _conv(rank: int) -> Callable[..., Tensor]:
    def conv(
        input: Tensor,
        weight: Tensor,
        bias: Tensor | None = None,
        stride: Sizes = 1,
        padding: Sizes | str = 0,
        dilation: Sizes = 1,
        groups: int = 1,
    ) -> Tensor:
        """Slide filters of shape `(out, in / groups, *window)` over `([batch,] in, *space)`."""
        return _convolve(input, weight, bias, rank, stride, padding, dilation, groups, None)

    conv.__name__ = conv.__qualname__ = f"conv{rank}d"
    return conv


def _conv_transpose(rank: int) -> Callable[..., Tensor]:
    def conv(
        input: Tensor,
        weight: Tensor,
        bias: Tensor | None = None,
        stride: Sizes = 1,
        padding: Sizes = 0,
        output_padding: Sizes = 0,
        groups: int = 1,
        dilation: Sizes = 1,
    ) -> Tensor:
        """Apply the adjoint of a convolution, by filters of shape `(in, out / groups, *window)`."""
        options = stride, padding, dilation, groups, output_padding or 0
        return _convolve(input, weight, bias, rank, *options)

    conv.__name__ = conv.__qualname__ = f"conv_transpose{rank}d"
    return conv


conv1d, conv2d, conv3d = map(_conv, (1, 2, 3))
conv_transpose1d, conv_transpose2d, conv_transpose3d = map(_conv_transpose, (1, 2, 3))


def conv_tbc(input: Tensor, weight: Tensor, bias: Tensor, pad: int = 0) -> Tensor:
    """Convolve `(time, batch, in)` with filters of shape `(window, in, out)`."""
    result = conv1d(input.permute(1, 2, 0), weight.permute(2, 1, 0), bias, 1, pad)
    return result.permute(2, 0, 1).contiguous()
