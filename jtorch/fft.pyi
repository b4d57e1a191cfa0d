"""Written by tools/generate.py from the declarations. Do not edit."""

import builtins
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy

import jtorch
from jtorch._tensor.tensor import Tensor

def fft(input: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """Return the discrete Fourier transform."""
def fft2(input: Tensor, s: Any = None, dim: Any = (-2, -1), norm: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """Return the discrete Fourier transform."""
def fftfreq(n: int, d: float = 1.0, **options: Any) -> Tensor:
    """Return the frequency of each element of the `fft` of `n` samples that are `d` apart."""
def fftn(input: Tensor, s: Any = None, dim: Any = None, norm: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """Return the discrete Fourier transform."""
def fftshift(input: Tensor, dim: Any = None) -> Tensor:
    """Move the zero frequency to the middle of the given dimensions, or of all."""
def hfft(input: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """Return the real spectrum of half of a Hermitian signal."""
def hfft2(input: Tensor, s: Any = None, dim: Any = (-2, -1), norm: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """Return the real spectrum of half of a Hermitian signal."""
def hfftn(input: Tensor, s: Any = None, dim: Any = None, norm: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """Return the real spectrum of half of a Hermitian signal."""
def ifft(input: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """Return the inverse discrete Fourier transform."""
def ifft2(input: Tensor, s: Any = None, dim: Any = (-2, -1), norm: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """Return the inverse discrete Fourier transform."""
def ifftn(input: Tensor, s: Any = None, dim: Any = None, norm: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """Return the inverse discrete Fourier transform."""
def ifftshift(input: Tensor, dim: Any = None) -> Tensor:
    """Undo `fftshift`."""
def ihfft(input: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """Return half of the Hermitian signal of a real spectrum."""
def ihfft2(input: Tensor, s: Any = None, dim: Any = (-2, -1), norm: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """Return half of the Hermitian signal of a real spectrum."""
def ihfftn(input: Tensor, s: Any = None, dim: Any = None, norm: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """Return half of the Hermitian signal of a real spectrum."""
def irfft(input: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """Return the real signal that has a given half spectrum."""
def irfft2(input: Tensor, s: Any = None, dim: Any = (-2, -1), norm: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """Return the real signal that has a given half spectrum."""
def irfftn(input: Tensor, s: Any = None, dim: Any = None, norm: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """Return the real signal that has a given half spectrum."""
def rfft(input: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """Return a real signal's spectrum without negative frequencies."""
def rfft2(input: Tensor, s: Any = None, dim: Any = (-2, -1), norm: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """Return a real signal's spectrum without negative frequencies."""
def rfftfreq(n: int, d: float = 1.0, **options: Any) -> Tensor:
    """Return the frequency of each element of the `rfft` of `n` samples that are `d` apart."""
def rfftn(input: Tensor, s: Any = None, dim: Any = None, norm: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """Return a real signal's spectrum without negative frequencies."""
