"""Convolutions of one, two and three dimensions, and their transposes."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import jax.numpy as jnp
from jax import Array, lax

from jtorch._core.state import local, settings
from jtorch._ops.nn.common import Sizes, per_axis
from jtorch._tensor import Dtypes, Tensor, op

__all__ = [
    "conv1d", "conv2d", "conv3d", "conv_tbc", "conv_transpose1d", "conv_transpose2d",
    "conv_transpose3d",
]  # fmt: skip

_SAME_NUMBERS = Dtypes("ifc", mixes=False)


def _layer(source: Callable[..., Array]) -> Callable[..., Tensor]:
    """Declare a convolution, whose errors say which of its tensors is of the wrong type."""
    declared = op(dtypes=_SAME_NUMBERS, widen=False, autocast="lower")(source)

    @functools.wraps(source)
    def public(input: Tensor, weight: Tensor, bias: Any = None, *args: Any, **kwargs: Any) -> Any:
        try:
            return declared(input, weight, bias, *args, **kwargs)
        except RuntimeError as error:
            mismatch = _type_mismatch(input, weight=weight, bias=bias)
            raise (mismatch or error) from None

    return public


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


def _correlate(x: Array, kernel: Array, bias: Array | None, **options: Any) -> Array:
    """Slide a kernel of shape `(*window, in, out)` over a channels-first input."""
    rank = kernel.ndim - 2
    is_batched = x.ndim == kernel.ndim
    # XLA's fast kernels are channels-last. It cancels the transposes between layers.
    x = jnp.moveaxis(x if is_batched else x[None], 1, -1)
    window = "XYZ"[:rank]
    result = lax.conv_general_dilated(
        x,
        kernel,
        dimension_numbers=(f"N{window}C", f"{window}IO", f"N{window}C"),
        precision=lax.Precision.DEFAULT if settings().convolution_tf32 else lax.Precision.HIGHEST,
        **options,
    )
    result = jnp.moveaxis(result if bias is None else result + bias, -1, 1)
    return result if is_batched else result[0]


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


def _spans(weight: Array, dilation: Sequence[int]) -> list[int]:
    return [(int(size) - 1) * gap + 1 for size, gap in zip(weight.shape[2:], dilation)]


def _convolve(
    rank: int, x: Array, weight: Array, bias: Any, stride: Any, padding: Any, gaps: Any, groups: int
) -> Array:
    name = f"conv{rank}d"
    _check_tensors(name, rank, x, weight, bias, groups)
    stride = per_axis(name, "stride", stride, rank, 1)
    gaps = per_axis(name, "dilation", gaps, rank, 1)
    spans = _spans(weight, gaps)
    if padding == "same":
        if max(stride) > 1:
            raise RuntimeError("padding='same' is not supported for strided convolutions")
        widths = [((span - 1) // 2, span // 2) for span in spans]
    elif isinstance(padding, str) and padding != "valid":
        raise RuntimeError(f"Invalid padding string: {padding!r}. Use 'same' or 'valid'.")
    else:
        padding = per_axis(name, "padding", 0 if padding == "valid" else padding, rank)
        widths = [(width, width) for width in padding]
    padded = [size + sum(width) for size, width in zip(x.shape[-rank:], widths)]
    if any(size < span for size, span in zip(padded, spans)):
        raise RuntimeError(
            f"{name}: Calculated padded input size per channel: {padded}. Kernel size: {spans}. "
            "Kernel size can't be greater than actual input size"
        )
    kernel = weight.transpose(*range(2, rank + 2), 1, 0)
    return _correlate(
        x,
        kernel,
        bias,
        window_strides=stride,
        padding=widths,
        rhs_dilation=gaps,
        feature_group_count=groups,
    )


def _spread(rank: int, x: Array, weight: Array, bias: Any, groups: int, **options: Any) -> Array:
    name = f"conv_transpose{rank}d"
    _check_tensors(name, rank, x, weight, bias, groups)
    stride, padding, extra, gaps = (
        per_axis(name, key, value, rank, "padding" not in key) for key, value in options.items()
    )
    if any(more >= max(step, gap) for more, step, gap in zip(extra, stride, gaps)):
        raise RuntimeError(
            f"{name}: output padding must be smaller than either stride or dilation, but got "
            f"output_padding={list(extra)}, stride={list(stride)} and dilation={list(gaps)}"
        )
    spans = _spans(weight, gaps)
    widths = [(n - 1 - cut, n - 1 - cut + more) for n, cut, more in zip(spans, padding, extra)]
    sizes = [
        (size - 1) * step + 2 + sum(width) - span
        for size, step, width, span in zip(x.shape[-rank:], stride, widths, spans)
    ]
    if any(size < 1 for size in sizes):
        raise RuntimeError(
            f"{name}: Calculated output size per channel: {sizes}. Output size is too small"
        )
    taken, made, *window = weight.shape
    kernel = jnp.flip(weight, range(2, rank + 2)).reshape(groups, taken // groups, made, *window)
    kernel = kernel.transpose(*range(3, rank + 3), 1, 0, 2)
    return _correlate(
        x,
        kernel.reshape(*window, taken // groups, groups * made),
        bias,
        window_strides=(1,) * rank,
        padding=widths,
        lhs_dilation=stride,
        rhs_dilation=gaps,
        feature_group_count=groups,
    )


def _convolution(rank: int) -> Callable[..., Tensor]:
    def source(
        input: Array,
        weight: Array,
        bias: Array | None = None,
        stride: Sizes = 1,
        padding: Sizes | str = 0,
        dilation: Sizes = 1,
        groups: int = 1,
    ) -> Array:
        """Slide filters of shape `(out, in / groups, *window)` over `([batch,] in, *space)`."""
        return _convolve(rank, input, weight, bias, stride, padding, dilation, groups)

    source.__name__ = source.__qualname__ = f"conv{rank}d"
    return _layer(source)


def _transposed_convolution(rank: int) -> Callable[..., Tensor]:
    def source(
        input: Array,
        weight: Array,
        bias: Array | None = None,
        stride: Sizes = 1,
        padding: Sizes = 0,
        output_padding: Sizes = 0,
        groups: int = 1,
        dilation: Sizes = 1,
    ) -> Array:
        """Apply the adjoint of a convolution, by filters of shape `(in, out / groups, *window)`."""
        return _spread(
            rank,
            input,
            weight,
            bias,
            groups,
            stride=stride,
            padding=padding,
            output_padding=output_padding,
            dilation=dilation,
        )

    source.__name__ = source.__qualname__ = f"conv_transpose{rank}d"
    return _layer(source)


conv1d, conv2d, conv3d = map(_convolution, (1, 2, 3))
conv_transpose1d, conv_transpose2d, conv_transpose3d = map(_transposed_convolution, (1, 2, 3))


@_layer
def conv_tbc(input: Array, weight: Array, bias: Array, pad: int = 0) -> Array:
    """Convolve `(time, batch, in)` with filters of shape `(window, in, out)`."""
    return _convolve(1, input.transpose(1, 2, 0), weight.T, bias, 1, pad, 1, 1).transpose(2, 0, 1)
