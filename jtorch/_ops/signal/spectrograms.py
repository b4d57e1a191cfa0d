"""The short-time Fourier transform and its inverse."""

from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax

from jtorch._ops.shape.view_functions import view_as_real
from jtorch._tensor import Dtypes, Tensor, composite, op, require

__all__ = ["istft", "stft"]

_PAD_MODES = {"reflect": "reflect", "constant": "constant", "replicate": "edge", "circular": "wrap"}
_LEAST_OVERLAP = 1e-11
# Slices are quicker than a gather, but each one lengthens the program.
_MOST_SLICES = 16


def _frame_sizes(
    name: str, n_fft: int, hop_length: int | None, win_length: int | None, window: Tensor | None
) -> tuple[int, int]:
    hop = n_fft // 4 if hop_length is None else hop_length
    width = n_fft if win_length is None else win_length
    if hop <= 0 or not 0 < width <= n_fft:
        raise RuntimeError(
            f"{name}: expected hop_length > 0 and 0 < win_length <= n_fft, but got "
            f"hop_length={hop}, win_length={width} and n_fft={n_fft}"
        )
    if window is not None and window.shape != (width,):
        raise RuntimeError(
            f"{name}: expected a 1D window tensor of size equal to win_length={width}, but got "
            f"window with size {list(window.shape)}"
        )
    return hop, width


def _centred(window: Array | None, width: int, n_fft: int, dtype: Any) -> Array:
    before = (n_fft - width) // 2
    weights = jnp.ones(width, dtype) if window is None else window
    return jnp.pad(weights, (before, n_fft - width - before))


def _frames(signal: Array, n_fft: int, hop: int) -> Array:
    """Return the signal's windows of `n_fft` samples that start `hop` apart."""
    *batch, length = signal.shape
    count, spanned = (length - n_fft) // hop + 1, -(-n_fft // hop)
    if spanned > _MOST_SLICES:
        places = lax.iota("int32", count)[:, None] * hop + lax.iota("int32", n_fft)
        return jnp.take(signal, places, -1, mode="clip")
    hops = count + spanned - 1
    padding = [(0, 0, 0)] * len(batch) + [(0, hops * hop - length, 0)]
    rows = lax.pad(signal, jnp.zeros((), signal.dtype), padding).reshape(*batch, hops, hop)
    shifted = [rows[..., start : start + count, :] for start in range(spanned)]
    return jnp.concatenate(shifted, -1)[..., :n_fft]


@op(dtypes=Dtypes("fc"), autocast="cpu_float32")
def _stft(
    input: Array,
    window: Array | None,
    sizes: tuple[int, int, int],
    pad_mode: str | None,
    normalized: bool,
    onesided: bool,
    aligned: bool,
) -> Array:
    n_fft, hop, width = sizes
    if pad_mode == "reflect" and n_fft // 2 >= input.shape[-1]:
        raise RuntimeError(
            f"stft: Padding size {n_fft // 2} should be less than the length {input.shape[-1]}"
        )
    margin = n_fft // 2 if pad_mode else (n_fft - width) // 2 if aligned else 0
    input = jnp.pad(input, [(0, 0)] * (input.ndim - 1) + [(margin, margin)], pad_mode or "constant")
    if input.shape[-1] < n_fft:
        raise RuntimeError(f"stft: expected 0 < n_fft <= {input.shape[-1]}, but got n_fft={n_fft}")
    frames = _frames(input, n_fft, hop) * _centred(window, width, n_fft, input.dtype)
    transform = jnp.fft.rfft if onesided else jnp.fft.fft
    return transform(frames, norm="ortho" if normalized else None)


@composite(method=True)
def stft(
    input: Tensor,
    n_fft: int,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: Tensor | None = None,
    center: bool = True,
    pad_mode: str = "reflect",
    normalized: bool = False,
    onesided: bool | None = None,
    return_complex: bool | None = None,
    align_to_window: bool | None = None,
) -> Tensor:
    """Return the spectra of overlapping frames, with shape `(batch, frequency, frame)`."""
    is_complex = input.is_complex() or (window is not None and window.is_complex())
    if return_complex is None and not is_complex:
        raise RuntimeError("stft requires the return_complex parameter be given for real inputs")
    if input.ndim not in (1, 2):
        raise RuntimeError(f"stft: expected a 1D or 2D tensor, but got {input.ndim}D")
    if onesided and is_complex:
        raise RuntimeError("Cannot have onesided output if window or input is complex")
    if center and align_to_window is not None:
        raise RuntimeError("stft align_to_window should only be set when center = false")
    if pad_mode not in _PAD_MODES:
        raise NotImplementedError(f"stft: Unrecognised padding mode {pad_mode}")
    sizes = (n_fft, *_frame_sizes("stft", n_fft, hop_length, win_length, window))
    padding = _PAD_MODES[pad_mode] if center else None
    halved = not is_complex if onesided is None else onesided
    spectra = _stft(input, window, sizes, padding, normalized, halved, bool(align_to_window)).mT
    return view_as_real(spectra) if return_complex is False else spectra


@op(dtypes=Dtypes("c"))
def _istft(
    input: Array,
    window: Array | None,
    sizes: tuple[int, int, int],
    center: bool,
    normalized: bool,
    length: int | None,
    return_complex: bool,
) -> tuple[Array, Array]:
    """Return the signal, and whether the windows cover all of it."""
    (n_fft, hop, width), count, norm = sizes, input.shape[-1], "ortho" if normalized else None
    weights = _centred(window, width, n_fft, input.dtype)
    if return_complex:
        frames = jnp.fft.ifft(input.mT, norm=norm)
    else:
        frames, weights = jnp.fft.irfft(input.mT, n_fft, norm=norm), weights.real
    total, start = n_fft + hop * (count - 1), n_fft // 2 if center else 0
    length = total - 2 * start if length is None else length

    def overlap_add(parts: Array) -> Array:
        line = jax.ShapeDtypeStruct((*parts.shape[:-2], total), parts.dtype)
        (added,) = jax.linear_transpose(lambda x: _frames(x, n_fft, hop), line)(parts)
        return added[..., start : start + length]

    envelope = overlap_add(jnp.broadcast_to(weights * weights, (count, n_fft)))
    signal = overlap_add(frames * weights) / envelope
    padding = [(0, 0)] * (signal.ndim - 1) + [(0, length - signal.shape[-1])]
    return jnp.pad(signal, padding), (abs(envelope) >= _LEAST_OVERLAP).all()


@composite(method=True)
def istft(
    input: Tensor,
    n_fft: int,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: Tensor | None = None,
    center: bool = True,
    normalized: bool = False,
    onesided: bool | None = None,
    length: int | None = None,
    return_complex: bool = False,
) -> Tensor:
    """Return the signal whose `stft` is nearest to the given spectra."""
    if not input.is_complex() or input.ndim not in (2, 3) or not input.numel():
        raise RuntimeError(
            "istft requires a non-empty complex-valued input tensor with 2 or 3 dimensions, but "
            f"got {input.dtype}{list(input.shape)}"
        )
    halved = input.shape[-2] != n_fft if onesided is None else onesided
    if input.shape[-2] != (expected := n_fft // 2 + 1 if halved else n_fft):
        raise RuntimeError(f"istft: expected {expected} frequencies, but got {input.shape[-2]}")
    if halved if return_complex else window is not None and window.is_complex():
        raise RuntimeError("istft: a complex signal needs return_complex=True and onesided=False")
    sizes = (n_fft, *_frame_sizes("istft", n_fft, hop_length, win_length, window))
    signal, covered = _istft(input, window, sizes, center, normalized, length, return_complex)
    message = "istft: the window overlap add min is zero, so some samples cannot be recovered"
    require(covered, lambda: RuntimeError(message))
    return signal
