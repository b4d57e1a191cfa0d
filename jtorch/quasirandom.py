"""Low-discrepancy sequences."""

from typing import Any, Self

import numpy as np

import jtorch
from jtorch._tensor import Tensor, from_host

__all__ = ["SobolEngine"]


class SobolEngine:
    """Draws the points of a Sobol sequence in the unit cube, on the CPU.

    With `scramble`, a random linear scramble and a digital shift keep the points' balance and make
    each one uniform. They come from `seed`, or else from the default generator.
    """

    MAXBIT = 30
    MAXDIM = 21201

    def __init__(self, dimension: int, scramble: bool = False, seed: int | None = None) -> None:
        if not 1 <= dimension <= self.MAXDIM:
            raise ValueError(
                f"Supported range of dimensionality for SobolEngine is [1, {self.MAXDIM}], but got "
                f"{dimension}"
            )
        self.dimension, self.scramble, self.seed = dimension, scramble, seed
        directions = _directions(dimension, self.MAXBIT)
        shift = np.zeros(dimension, np.int64)
        if scramble:
            directions, shift = _scrambled(directions, seed)
        self.sobolstate, self.shift = from_host(directions), from_host(shift)
        # PyTorch rounds this one point to the default dtype, whichever dtype is drawn.
        self._first_point = self.shift[None] / 2**self.MAXBIT
        self.num_generated = 0

    def draw(self, n: int = 1, out: Tensor | None = None, dtype: Any = None) -> Tensor:
        """Return the next `n` points, as rows."""
        start, directions = self.num_generated, self.sobolstate._host().T
        if not 0 <= n <= 2**self.MAXBIT - start:
            raise RuntimeError(
                f"SobolEngine cannot draw {n} points after {start}: it has 2**{self.MAXBIT} in all"
            )
        # In Gray code order, a point is the last one with the direction of one bit toggled.
        indices = np.arange(start, start + n)
        toggles = directions[np.bitwise_count((indices & -indices) - 1)]
        is_set = ((start ^ start >> 1) >> np.arange(self.MAXBIT) & 1).astype(bool)
        toggles[:1] = np.bitwise_xor.reduce(directions[is_set]) ^ self.shift._host()
        points = from_host(np.bitwise_xor.accumulate(toggles) / 2**self.MAXBIT)
        if not start:
            points[:1] = self._first_point[:n]
        self.num_generated += n
        points = points.to(dtype or jtorch.get_default_dtype())
        return points if out is None else out.resize_as_(points).copy_(points)

    def draw_base2(self, m: int, out: Tensor | None = None, dtype: Any = None) -> Tensor:
        """Return the next `2**m` points. The count of all drawn must then be a power of two."""
        if (self.num_generated + 2**m).bit_count() != 1:
            raise ValueError(
                "The balance properties of Sobol' points require n to be a power of 2, but "
                f"{self.num_generated} + 2**{m} is not one. Use draw() for any other count."
            )
        return self.draw(2**m, out, dtype)

    def fast_forward(self, n: int) -> Self:
        """Skip `n` points."""
        self.num_generated += n
        return self

    def reset(self) -> Self:
        """Go back to the first point."""
        self.num_generated = 0
        return self

    def __repr__(self) -> str:
        scramble = ", scramble=True" if self.scramble else ""
        seed = "" if self.seed is None else f", seed={self.seed}"
        return f"{type(self).__name__}(dimension={self.dimension}{scramble}{seed})"


def _directions(dimension: int, bits: int) -> np.ndarray:
    """Return Joe and Kuo's direction numbers, a row for each dimension, from SciPy's points."""
    from scipy.stats import qmc  # It takes half a second.

    engine, columns = qmc.Sobol(dimension, scramble=False, bits=bits), []
    for bit in range(bits):
        # The points on either side of a power of two differ by exactly that bit's direction.
        engine.num_generated = 2**bit - 1
        columns.append(np.bitwise_xor(*(engine.random(2) * 2**bits).astype(np.int64)))
    return np.stack(columns, axis=1)


def _scrambled(directions: np.ndarray, seed: int | None) -> tuple[np.ndarray, np.ndarray]:
    """Multiply each dimension's digits by a random unit triangular matrix, and draw a shift."""
    dimension, bits = directions.shape
    generator = None if seed is None else jtorch.Generator().manual_seed(seed)
    shift, matrices = (
        jtorch.randint(2, shape, generator=generator, device="cpu")._host()
        for shape in ((dimension, bits), (dimension, bits, bits))
    )
    values = 1 << np.arange(bits)
    rows = np.tril(matrices, -1) @ values[::-1] + values[::-1]
    digits = np.bitwise_count(directions[:, :, None] & rows[:, None]) & 1
    return digits @ values[::-1], shift @ values
