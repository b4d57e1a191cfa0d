"""Written by tools/generate.py from the declarations. Do not edit."""
# mypy: disable-error-code="misc, overload-overlap, override"

from collections.abc import Sequence
from typing import Any, overload

from jtorch._tensor.tensor import Tensor


__all__ = [
    "fft", "fft2", "fftfreq", "fftn", "fftshift", "hfft", "hfft2", "hfftn", "ifft", "ifft2",
    "ifftn", "ifftshift", "ihfft", "ihfft2", "ihfftn", "irfft", "irfft2", "irfftn", "rfft", "rfft2",
    "rfftfreq", "rfftn",
]

@overload
def fft(
    input: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None, *,
    out: Tensor | None = None,
) -> Tensor:
    """Return the discrete Fourier transform.

    It runs along one dimension, cut or padded to length `n`.
    """
@overload
def fft(
    input: Tensor, n: int | None = None, *, axis: int, norm: str | None = None,
    out: Tensor | None = None,
) -> Tensor: ...
@overload
def fft2(
    input: Tensor, s: Any = None, dim: Any = (-2, -1), norm: str | None = None, *,
    out: Tensor | None = None,
) -> Tensor:
    """Return the discrete Fourier transform.

    It runs along two dimensions, cut or padded to lengths `s`.
    """
@overload
def fft2(
    input: Tensor, s: Any = None, *, axis: Any, norm: str | None = None, out: Tensor | None = None,
) -> Tensor: ...
def fftfreq(n: int, d: float = 1.0, **options: Any) -> Tensor:
    """Return the frequency of each element of the `fft` of `n` samples that are `d` apart."""
@overload
def fftn(
    input: Tensor, s: Any = None, dim: Any = None, norm: str | None = None, *,
    out: Tensor | None = None,
) -> Tensor:
    """Return the discrete Fourier transform.

    It runs along the dimensions `dim`, or all, cut or padded to lengths `s`.
    """
@overload
def fftn(
    input: Tensor, s: Any = None, *, axis: Any, norm: str | None = None, out: Tensor | None = None,
) -> Tensor: ...
@overload
def fftshift(input: Tensor, dim: int | Sequence[int] | None = None) -> Tensor:
    """Move the zero frequency to the middle of the given dimensions, or of all."""
@overload
def fftshift(input: Tensor, *, axis: int | Sequence[int] | None) -> Tensor: ...
@overload
def hfft(
    input: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None, *,
    out: Tensor | None = None,
) -> Tensor:
    """Return the real spectrum of half of a Hermitian signal.

    It runs along one dimension, cut or padded to length `n`.
    """
@overload
def hfft(
    input: Tensor, n: int | None = None, *, axis: int, norm: str | None = None,
    out: Tensor | None = None,
) -> Tensor: ...
@overload
def hfft2(
    input: Tensor, s: Any = None, dim: Any = (-2, -1), norm: str | None = None, *,
    out: Tensor | None = None,
) -> Tensor:
    """Return the real spectrum of half of a Hermitian signal.

    It runs along two dimensions, cut or padded to lengths `s`.
    """
@overload
def hfft2(
    input: Tensor, s: Any = None, *, axis: Any, norm: str | None = None, out: Tensor | None = None,
) -> Tensor: ...
@overload
def hfftn(
    input: Tensor, s: Any = None, dim: Any = None, norm: str | None = None, *,
    out: Tensor | None = None,
) -> Tensor:
    """Return the real spectrum of half of a Hermitian signal.

    It runs along the dimensions `dim`, or all, cut or padded to lengths `s`.
    """
@overload
def hfftn(
    input: Tensor, s: Any = None, *, axis: Any, norm: str | None = None, out: Tensor | None = None,
) -> Tensor: ...
@overload
def ifft(
    input: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None, *,
    out: Tensor | None = None,
) -> Tensor:
    """Return the inverse discrete Fourier transform.

    It runs along one dimension, cut or padded to length `n`.
    """
@overload
def ifft(
    input: Tensor, n: int | None = None, *, axis: int, norm: str | None = None,
    out: Tensor | None = None,
) -> Tensor: ...
@overload
def ifft2(
    input: Tensor, s: Any = None, dim: Any = (-2, -1), norm: str | None = None, *,
    out: Tensor | None = None,
) -> Tensor:
    """Return the inverse discrete Fourier transform.

    It runs along two dimensions, cut or padded to lengths `s`.
    """
@overload
def ifft2(
    input: Tensor, s: Any = None, *, axis: Any, norm: str | None = None, out: Tensor | None = None,
) -> Tensor: ...
@overload
def ifftn(
    input: Tensor, s: Any = None, dim: Any = None, norm: str | None = None, *,
    out: Tensor | None = None,
) -> Tensor:
    """Return the inverse discrete Fourier transform.

    It runs along the dimensions `dim`, or all, cut or padded to lengths `s`.
    """
@overload
def ifftn(
    input: Tensor, s: Any = None, *, axis: Any, norm: str | None = None, out: Tensor | None = None,
) -> Tensor: ...
@overload
def ifftshift(input: Tensor, dim: int | Sequence[int] | None = None) -> Tensor:
    """Undo `fftshift`."""
@overload
def ifftshift(input: Tensor, *, axis: int | Sequence[int] | None) -> Tensor: ...
@overload
def ihfft(
    input: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None, *,
    out: Tensor | None = None,
) -> Tensor:
    """Return half of the Hermitian signal of a real spectrum.

    It runs along one dimension, cut or padded to length `n`.
    """
@overload
def ihfft(
    input: Tensor, n: int | None = None, *, axis: int, norm: str | None = None,
    out: Tensor | None = None,
) -> Tensor: ...
@overload
def ihfft2(
    input: Tensor, s: Any = None, dim: Any = (-2, -1), norm: str | None = None, *,
    out: Tensor | None = None,
) -> Tensor:
    """Return half of the Hermitian signal of a real spectrum.

    It runs along two dimensions, cut or padded to lengths `s`.
    """
@overload
def ihfft2(
    input: Tensor, s: Any = None, *, axis: Any, norm: str | None = None, out: Tensor | None = None,
) -> Tensor: ...
@overload
def ihfftn(
    input: Tensor, s: Any = None, dim: Any = None, norm: str | None = None, *,
    out: Tensor | None = None,
) -> Tensor:
    """Return half of the Hermitian signal of a real spectrum.

    It runs along the dimensions `dim`, or all, cut or padded to lengths `s`.
    """
@overload
def ihfftn(
    input: Tensor, s: Any = None, *, axis: Any, norm: str | None = None, out: Tensor | None = None,
) -> Tensor: ...
@overload
def irfft(
    input: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None, *,
    out: Tensor | None = None,
) -> Tensor:
    """Return the real signal that has a given half spectrum.

    It runs along one dimension, cut or padded to length `n`.
    """
@overload
def irfft(
    input: Tensor, n: int | None = None, *, axis: int, norm: str | None = None,
    out: Tensor | None = None,
) -> Tensor: ...
@overload
def irfft2(
    input: Tensor, s: Any = None, dim: Any = (-2, -1), norm: str | None = None, *,
    out: Tensor | None = None,
) -> Tensor:
    """Return the real signal that has a given half spectrum.

    It runs along two dimensions, cut or padded to lengths `s`.
    """
@overload
def irfft2(
    input: Tensor, s: Any = None, *, axis: Any, norm: str | None = None, out: Tensor | None = None,
) -> Tensor: ...
@overload
def irfftn(
    input: Tensor, s: Any = None, dim: Any = None, norm: str | None = None, *,
    out: Tensor | None = None,
) -> Tensor:
    """Return the real signal that has a given half spectrum.

    It runs along the dimensions `dim`, or all, cut or padded to lengths `s`.
    """
@overload
def irfftn(
    input: Tensor, s: Any = None, *, axis: Any, norm: str | None = None, out: Tensor | None = None,
) -> Tensor: ...
@overload
def rfft(
    input: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None, *,
    out: Tensor | None = None,
) -> Tensor:
    """Return a real signal's spectrum without negative frequencies.

    It runs along one dimension, cut or padded to length `n`.
    """
@overload
def rfft(
    input: Tensor, n: int | None = None, *, axis: int, norm: str | None = None,
    out: Tensor | None = None,
) -> Tensor: ...
@overload
def rfft2(
    input: Tensor, s: Any = None, dim: Any = (-2, -1), norm: str | None = None, *,
    out: Tensor | None = None,
) -> Tensor:
    """Return a real signal's spectrum without negative frequencies.

    It runs along two dimensions, cut or padded to lengths `s`.
    """
@overload
def rfft2(
    input: Tensor, s: Any = None, *, axis: Any, norm: str | None = None, out: Tensor | None = None,
) -> Tensor: ...
def rfftfreq(n: int, d: float = 1.0, **options: Any) -> Tensor:
    """Return the frequency of each element of the `rfft` of `n` samples that are `d` apart."""
@overload
def rfftn(
    input: Tensor, s: Any = None, dim: Any = None, norm: str | None = None, *,
    out: Tensor | None = None,
) -> Tensor:
    """Return a real signal's spectrum without negative frequencies.

    It runs along the dimensions `dim`, or all, cut or padded to lengths `s`.
    """
@overload
def rfftn(
    input: Tensor, s: Any = None, *, axis: Any, norm: str | None = None, out: Tensor | None = None,
) -> Tensor: ...
