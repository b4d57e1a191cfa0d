"""Padding."""

from collections.abc import Sequence

import jax.numpy as jnp
from jax import Array, lax

from jtorch._core.size import Shape
from jtorch._tensor import Scalar, Tensor, checked_number, op
from jtorch._tensor.dispatch.layout_rules import (
    Statics,
    Strided,
    common_order,
    each_result,
    like_images,
)

__all__ = ["pad"]

_NUMPY_MODES = {"reflect": "reflect", "replicate": "edge", "circular": "wrap"}


def _widths(input: Array, pad: Sequence[int]) -> list[tuple[int, int]]:
    if not isinstance(pad, tuple) or not all(isinstance(width, int) for width in pad):
        raise TypeError(f"pad(): argument 'pad' must be tuple of ints, not {pad!r}")
    if len(pad) % 2 or len(pad) > 2 * input.ndim:
        raise RuntimeError(
            "Padding length must be divisible by 2, and at most two times the input dimension, "
            f"but got {list(pad)} for an input of size {list(input.shape)}"
        )
    widths = [(0, 0)] * (input.ndim - len(pad) // 2) + [*zip(pad[-2::-2], pad[::-2])]
    if min(pad, default=0) < 0 and any(n + sum(w) < 0 for n, w in zip(input.shape, widths)):
        raise RuntimeError(
            f"The input size {list(input.shape)}, plus negative padding {list(pad)}, resulted in "
            "a negative output size"
        )
    return widths


def _crop(x: Array, widths: Sequence[tuple[int, int]]) -> Array:
    starts = [max(-before, 0) for before, _ in widths]
    return lax.slice(x, starts, [size + min(after, 0) for size, (_, after) in zip(x.shape, widths)])


def _padded_order(
    shape: Shape, operands: Sequence[Strided], statics: Statics
) -> Sequence[int] | None:
    mode = statics.get("mode", "constant")
    if mode == "constant" and max(statics["pad"], default=0) <= 0:
        return common_order(shape, operands[:1])
    return None if mode == "circular" else like_images(shape, operands, statics)


@op(widen=False, layout=each_result(_padded_order))
def _constant_pad(input: Array, pad: Sequence[int], value: Scalar | None) -> Array:
    widths = [(*width, 0) for width in _widths(input, pad)]
    return lax.pad(input, jnp.asarray(0 if value is None else value).astype(input.dtype), widths)


@op(widen=False, layout=each_result(_padded_order))
def _pad(input: Array, pad: Sequence[int], mode: str) -> Array:
    widths, rank = _widths(input, pad), len(pad) // 2
    if mode not in _NUMPY_MODES:
        raise NotImplementedError(f"Unrecognised padding mode {mode}")
    if rank not in (1, 2, 3) or input.ndim - rank not in (1, 2):
        raise NotImplementedError(
            f"Padding size {len(pad)} is not supported for {input.ndim}D input tensor in {mode} "
            "mode, which pads the 1 to 3 dimensions after the channels."
        )
    if 0 in input.shape[-rank - (mode != "circular") :]:
        raise RuntimeError(f"pad: only the batch may be empty, but got size {list(input.shape)}")
    for size, width in zip(input.shape, widths):
        if mode != "replicate" and max(width) > 0 and max(width) + (mode == "reflect") > size:
            raise RuntimeError(
                f"Padding size should be less than the corresponding input dimension in {mode} "
                f"mode, but got: padding {list(pad)} for input {list(input.shape)}"
            )
    growth = [(max(before, 0), max(after, 0)) for before, after in widths]
    if mode == "circular":
        return jnp.pad(_crop(input, widths), growth, "wrap")
    return _crop(jnp.pad(input, growth, _NUMPY_MODES[mode]), widths)


def pad(
    input: Tensor, pad: Sequence[int], mode: str = "constant", value: float | None = None
) -> Tensor:
    """Pad by `(before, after)` pairs, from the last dimension backwards. Negative widths crop.

    The modes are `constant`, `reflect`, `replicate` and `circular`.
    """
    if isinstance(value, Tensor):
        value = value.item()
    if mode == "constant":
        return _constant_pad(input, pad, checked_number(value, input.dtype) if value else None)
    if value:
        raise RuntimeError(f'Padding mode "{mode}" doesn\'t take in value argument')
    return _pad(input, pad, mode)
