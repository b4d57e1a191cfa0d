"""Discrete Fourier transforms, which `jtorch.fft` exports."""

from collections.abc import Sequence
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jtorch._core import geometry
from jtorch._core.size import Shape, as_shape, wrap_dim
from jtorch._ops.creation.factories import tensor
from jtorch._tensor import FLOATING, Function, Tensor, composite, op
from jtorch._tensor.dispatch.layout_rules import Statics, Strided, each_result, strides_in

__all__ = [
    "fft", "fft2", "fftfreq", "fftn", "fftshift", "hfft", "hfft2", "hfftn", "ifft", "ifft2",
    "ifftn", "ifftshift", "ihfft", "ihfft2", "ihfftn", "irfft", "irfft2", "irfftn", "rfft", "rfft2",
    "rfftfreq", "rfftn",
]  # fmt: skip

Integers = tuple[int, ...] | None

_OPPOSITE_NORM = {None: "forward", "backward": "forward", "forward": "backward", "ortho": "ortho"}
_FROM_REAL, _TO_REAL = ("rfft", "ihfft"), ("irfft", "hfft")
_MOST_AXES = 3  # XLA transforms no more at once.


def _lengths(kind: str, shape: Shape, sizes: Integers, dims: Integers) -> dict[int, Any]:
    """Return the length of the signal along each dimension to transform."""
    if dims is None:
        if sizes is not None and len(sizes) > len(shape):
            raise RuntimeError(f"Got shape with {len(sizes)} values for {len(shape)} dimensions.")
        dims = tuple(range(0 if sizes is None else len(shape) - len(sizes), len(shape)))
    if dims and not shape:
        raise IndexError(f"Dimension specified as {dims[0]} but tensor has no dimensions")
    axes = [wrap_dim(dim, len(shape)) for dim in dims]
    if len(set(axes)) < len(axes):
        raise RuntimeError(f"FFT dims must be unique, but got {list(dims)}")
    if sizes is not None and len(sizes) != len(axes):
        raise RuntimeError("When given, dim and shape arguments must have the same length")
    if not axes and kind in _FROM_REAL + _TO_REAL:
        raise RuntimeError(f"{kind}n must transform at least one axis")
    lengths = {}
    for axis, size in zip(axes, sizes or [-1] * len(axes)):
        halved = kind in _TO_REAL and axis == axes[-1]
        whole = 2 * (shape[axis] - 1) if halved else shape[axis]
        lengths[axis] = whole if size == -1 else size
        if lengths[axis] < 1:
            raise RuntimeError(f"Invalid number of data points ({lengths[axis]}) specified")
    return lengths


def _resized(input: Array, lengths: dict[int, Any]) -> Array:
    """Cut the input, or pad it with zeros, to the given lengths."""
    extra = [(0, lengths.get(axis, size) - size, 0) for axis, size in enumerate(input.shape)]
    if all(high == 0 for _, high, _ in extra):
        return input
    return lax.pad(input, jnp.zeros((), input.dtype), extra)


def _along(function: Any, input: Array, axes: Sequence[int], norm: str | None) -> Array:
    for start in range(0, len(axes), _MOST_AXES):
        input = function(input, axes=axes[start : start + _MOST_AXES], norm=norm)
    return input


def _transformed_order(
    shape: Shape, operands: Sequence[Strided], statics: Statics
) -> Sequence[int] | None:
    """Each pass of a transform moves its dimensions innermost. A real pass takes one alone."""
    kind, (input,) = statics["kind"], operands
    lengths = _lengths(kind, input[0], statics["sizes"], statics["dims"])
    axes = list(lengths)
    if kind in _TO_REAL:
        lengths[axes[-1]] = lengths[axes[-1]] // 2 + 1
    is_padded = any(lengths[axis] > input[0][axis] for axis in axes)
    order = [*range(len(shape))] if is_padded else geometry.memory_order(strides_in(input))
    passes = [axes] if kind in ("fft", "ifft") else [axes[:-1], axes[-1:]]
    for moved in passes[::-1] if kind == "ihfft" else passes:
        order.sort(key=moved.__contains__)
    return order


@op(
    dtypes=FLOATING,
    widen=False,
    autocast="cpu_float32",
    layout=each_result(_transformed_order, always=True),
)
def _fft(input: Array, kind: str, sizes: Integers, dims: Integers, norm: str | None) -> Array:
    if input.dtype.itemsize < 4:
        raise RuntimeError(f"{kind}: Unsupported dtype {input.dtype}. Convert it with .float().")
    if kind in _FROM_REAL and input.dtype.kind == "c":
        raise RuntimeError(f"{kind} expects a real input tensor, but got {input.dtype}")
    if norm not in _OPPOSITE_NORM:
        raise RuntimeError(f'Invalid normalization mode: "{norm}"')
    lengths = _lengths(kind, input.shape, sizes, dims)
    axes = list(lengths)
    if kind in _FROM_REAL + _TO_REAL:
        lengths[axes[-1]] = int(lengths[axes[-1]])  # JAX's gradient asks whether it is even.
    if kind in ("hfft", "ihfft"):
        norm = _OPPOSITE_NORM[norm]
    if kind in _FROM_REAL:
        half = jnp.fft.rfft(_resized(input, lengths), axis=axes[-1], norm=norm)
        spectrum = _along(jnp.fft.fftn, half, axes[:-1], norm)
        return spectrum.conj() if kind == "ihfft" else spectrum
    input = input.astype(np.result_type(input.dtype, np.complex64))
    if kind not in _TO_REAL:
        function = jnp.fft.fftn if kind == "fft" else jnp.fft.ifftn
        return _along(function, _resized(input, lengths), axes, norm)
    length = lengths[axes[-1]]
    half = _resized(input, {**lengths, axes[-1]: length // 2 + 1})
    half = _along(jnp.fft.ifftn, half.conj() if kind == "hfft" else half, axes[:-1], norm)
    return jnp.fft.irfft(half, length, axes[-1], norm)


def _integers(given: Any) -> Integers:
    return None if given is None else as_shape((given,))


def _transforms(kind: str, what: str) -> list[Function]:
    """Return a transform's functions for one dimension, for two and for any number."""

    def one(input: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None) -> Tensor:
        if n is not None and n < 1:
            raise RuntimeError(f"Invalid number of data points ({n}) specified")
        return _fft(input, kind, _integers(n), (dim,), norm)

    def two(input: Tensor, s: Any = None, dim: Any = (-2, -1), norm: str | None = None) -> Tensor:
        return _fft(input, kind, _integers(s), _integers(dim), norm)

    def many(input: Tensor, s: Any = None, dim: Any = None, norm: str | None = None) -> Tensor:
        return _fft(input, kind, _integers(s), _integers(dim), norm)

    forms: list[tuple[Function, str, str]] = [
        (one, "", "one dimension, cut or padded to length `n`"),
        (two, "2", "two dimensions, cut or padded to lengths `s`"),
        (many, "n", "the dimensions `dim`, or all, cut or padded to lengths `s`"),
    ]
    for function, suffix, where in forms:
        function.__name__ = function.__qualname__ = kind + suffix
        function.__doc__ = f"Return {what}.\n\nIt runs along {where}."
    return [composite(out=True)(function) for function, _, _ in forms]


fft, fft2, fftn = _transforms("fft", "the discrete Fourier transform")
ifft, ifft2, ifftn = _transforms("ifft", "the inverse discrete Fourier transform")
rfft, rfft2, rfftn = _transforms("rfft", "a real signal's spectrum without negative frequencies")
irfft, irfft2, irfftn = _transforms("irfft", "the real signal that has a given half spectrum")
hfft, hfft2, hfftn = _transforms("hfft", "the real spectrum of half of a Hermitian signal")
ihfft, ihfft2, ihfftn = _transforms("ihfft", "half of the Hermitian signal of a real spectrum")


def _frequencies(cycles: np.ndarray, span: float, options: dict[str, Any]) -> Tensor:
    # As a list they take the default floating dtype.
    return tensor((cycles / (span or 1)).tolist(), **options)


def fftfreq(n: int, d: float = 1.0, **options: Any) -> Tensor:
    """Return the frequency of each element of the `fft` of `n` samples that are `d` apart."""
    return _frequencies(np.fft.ifftshift(np.arange(n) - n // 2), n * d, options)


def rfftfreq(n: int, d: float = 1.0, **options: Any) -> Tensor:
    """Return the frequency of each element of the `rfft` of `n` samples that are `d` apart."""
    return _frequencies(np.arange(n // 2 + 1), n * d, options)


def _shifted(input: Tensor, dim: Any, sign: int) -> Tensor:
    dims = tuple(range(input.ndim)) if dim is None else as_shape((dim,))
    return (
        input.roll([sign * (input.size(at) // 2) for at in dims], dims) if dims else input.clone()
    )


def fftshift(input: Tensor, dim: int | Sequence[int] | None = None) -> Tensor:
    """Move the zero frequency to the middle of the given dimensions, or of all."""
    return _shifted(input, dim, 1)


def ifftshift(input: Tensor, dim: int | Sequence[int] | None = None) -> Tensor:
    """Undo `fftshift`."""
    return _shifted(input, dim, -1)
