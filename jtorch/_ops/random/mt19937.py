"""PyTorch's CPU stream of random numbers, drawn in bulk from NumPy's Mersenne Twister."""

import math
from typing import Any

import numpy as np

# Draws are made in pieces of this many, whose temporaries stay in the cache.
_PIECE = 1 << 15
# Normal numbers are made in blocks of 16: eight radii, then eight angles.
_BLOCK = 16
_MANTISSA = 2**53 - 1
_WIDE_RANGE = 1 << 28
# Rows of eight are too short for NumPy's loops, so each is moved as one opaque element.
_ROWS = {size: np.dtype((np.void, 8 * size)) for size in (4, 8)}
# Python makes this many swaps in the time that importing SciPy's LAPACK takes.
_SWAPS_WORTH_AN_IMPORT = 1 << 19
_swaps_made = 0

# The layout of `torch.get_rng_state()`, so that a checkpoint resumes in either library.
_STATE = np.dtype(
    {
        "names": ["seed", "left", "seeded", "next", "key", "spare", "has_spare"],
        "formats": ["u8", "i4", "i4", "u8", "624u8", "f8", "i4"],
        "offsets": [0, 8, 12, 16, 24, 5024, 5040],
        "itemsize": 5056,
    }
)


class MT19937:
    """A stream of 32-bit words, and the numbers that PyTorch makes of them."""

    def __init__(self, seed: int) -> None:
        self.bits = np.random.MT19937(0)
        self.words: Any = self.bits.random_raw
        self._seeder = np.random.RandomState(self.bits)
        self.reseed(seed)

    def reseed(self, seed: int) -> None:
        """Start the stream of a seed."""
        self._seeder.seed(seed & 0xFFFFFFFF)
        self.seed = seed
        self.spare: float | None = None  # Normal numbers come in pairs.

    def dump(self) -> np.ndarray:
        """Return the state as bytes."""
        state, inner = np.zeros(1, _STATE), self.bits.state["state"]
        position, has_spare = inner["pos"], self.spare is not None
        state[0] = self.seed, 625 - position, 1, position, inner["key"], self.spare or 0, has_spare
        return state.view(np.uint8)

    def restore(self, data: np.ndarray) -> None:
        """Take on a state that `dump` returned."""
        if data.size != _STATE.itemsize:
            raise RuntimeError(
                f"Expected a CPU generator state of size {_STATE.itemsize} but found the input "
                f"RNG state size to be {data.size}"
            )
        (state,) = data.view(_STATE)
        if not state["seeded"] or not 0 < state["left"] <= 624:
            raise RuntimeError("Invalid mt19937 state")
        inner: Any = {"key": state["key"].astype(np.uint32), "pos": 625 - int(state["left"])}
        self.bits.state = {"bit_generator": "MT19937", "state": inner}
        self.seed = int(state["seed"])
        self.spare = float(state["spare"]) if state["has_spare"] else None

    def next_key(self) -> int:
        """Return 63 random bits."""
        return self.words() << 31 ^ self.words()

    def wide_words(self, count: int) -> np.ndarray:
        """Return 64-bit words."""
        words = self.words(2 * count)
        return words[::2] << 32 | words[1::2]

    def unit(self, count: int, double: bool) -> np.ndarray:
        """Return float64 or float32 numbers in [0, 1)."""
        if count > _PIECE:
            result = np.empty(count, np.float64 if double else np.float32)
            for piece in _pieces(result):
                piece[:] = self.unit(piece.size, double)
            return result
        if double:
            return (self.wide_words(count) & _MANTISSA).view(np.int64) * 2.0**-53
        if count < _BLOCK:
            return np.array([(w & 0xFFFFFF) * 2.0**-24 for w in self.words(count).tolist()], "f")
        words = self.words(count).astype(np.int32)
        words &= 0xFFFFFF
        return np.multiply(words, 2.0**-24, dtype=np.float32)

    def uniform(self, count: int, dtype: np.dtype, low: float, high: float) -> np.ndarray:
        """Return numbers in [low, high)."""
        result = self.unit(count, dtype.itemsize == 8)
        if low != 0 or high != 1:
            start, end = result.dtype.type(low), result.dtype.type(high)
            for piece in _pieces(result):
                # Rounding once, from float64, stands in for a fused multiply-add.
                piece[:] = piece * np.float64(end - start) + start
        elif dtype.itemsize >= 4:
            return result
        result = result.astype(dtype, copy=False)
        result[result == dtype.type(high)] = low
        return result

    def normal(self, count: int, dtype: np.dtype, mean: float, std: float) -> np.ndarray:
        """Return normal numbers as a contiguous tensor gets them."""
        if count < _BLOCK:
            return np.array([self._next_normal() * std + mean for _ in range(count)], dtype)
        double, extra = dtype.itemsize == 8, count % _BLOCK
        result = np.empty(count, np.float64 if double else np.float32)
        for piece in _pieces(result[: count - extra]):
            self._fill_blocks(piece, mean, std)
        if extra:
            if dtype.itemsize >= 4:
                self.words(extra * (1 + double))  # PyTorch draws these, then overwrites them.
            self._fill_blocks(result[-_BLOCK:], mean, std)
        return result.astype(dtype, copy=False)

    def _fill_blocks(self, out: np.ndarray, mean: float, std: float) -> None:
        row = _ROWS[out.itemsize]
        drawn, rows = self.unit(out.size, out.itemsize == 8).view(row), out.view(row)
        radius = np.sqrt(-2 * np.log(1 - drawn[::2].copy().view(out.dtype)))
        angle = drawn[1::2].copy().view(out.dtype) * (2 * math.pi)
        rows[::2] = (radius * np.cos(angle)).view(row)
        rows[1::2] = (radius * np.sin(angle)).view(row)
        if std != 1:
            out *= std
        if mean:
            out += mean

    def _next_normal(self) -> float:
        """Return what `normal_in_turn(1)` would. For a few numbers, NumPy's calls cost more."""
        if (result := self.spare) is not None:
            self.spare = None
            return result
        high, low, next_high, next_low = self.words(4).tolist()
        angle = ((high << 32 | low) & _MANTISSA) * 2.0**-53 * (2 * math.pi)
        radius = math.sqrt(-2 * math.log1p(-((next_high << 32 | next_low) & _MANTISSA) * 2.0**-53))
        self.spare = radius * math.sin(angle)
        return radius * math.cos(angle)

    def normal_in_turn(self, count: int) -> np.ndarray:
        """Return standard normal float64 numbers as PyTorch draws them one at a time."""
        held = int(self.spare is not None)
        drawn = self.unit((count - held + 1) // 2 * 2, True)
        angle, radius = drawn[::2] * (2 * math.pi), np.sqrt(-2 * np.log1p(-drawn[1::2]))
        result = np.empty(held + drawn.size)
        result[:held] = self.spare or 0
        result[held::2], result[held + 1 :: 2] = radius * np.cos(angle), radius * np.sin(angle)
        self.spare = float(result[-1]) if result.size > count else None
        return result[:count]

    def integers(self, count: int, low: int, span: int, wide: bool | None = None) -> np.ndarray:
        """Return int64 numbers in [low, low + span), from 64-bit words if `wide`."""
        wide = span >= _WIDE_RANGE if wide is None else wide
        if count > _PIECE:
            result = np.empty(count, np.int64)
            for piece in _pieces(result):
                piece[:] = self.integers(piece.size, low, span, wide)
            return result
        words = self.wide_words(count) if wide else self.words(count)
        if count < _BLOCK and span < 2**64 and low + span <= 2**63:
            return np.array([word % span + low for word in words.tolist()], np.int64)
        if span < 2**64:
            words -= words // span * span  # NumPy vectorises this division, but not a remainder.
            words += low % 2**64
        return words.view(np.int64)

    def permutation(self, size: int) -> np.ndarray:
        """Return what swapping each place in turn with a random later one leaves."""
        if size < 2:
            return np.arange(size)
        places = np.arange(size)
        words = self.words(size - 1) if size < (2**32 - 1) // 20 else self.wide_words(size - 1)
        partners = places.copy()
        partners[:-1] += (words % (size - places[:-1]).view(np.uint64)).view(np.int64)
        return _after_swaps(partners)


def _after_swaps(partners: np.ndarray) -> np.ndarray:
    """Return `arange` after swapping place 0 with `partners[0]`, then place 1, and so on."""
    global _swaps_made
    size = partners.size
    _swaps_made += size
    if _swaps_made > _SWAPS_WORTH_AN_IMPORT and size < 2**31:
        from scipy.linalg.lapack import dlaswp  # Applies the row swaps of an LU factorisation.

        column = np.arange(size, dtype=np.float64).reshape(size, 1)
        return dlaswp(column, partners, overwrite_a=True).reshape(size).astype(np.int64)
    order = list(range(size))
    for place, partner in enumerate(partners.tolist()):
        order[place], order[partner] = order[partner], order[place]
    return np.array(order)


def _pieces(array: np.ndarray) -> list[np.ndarray]:
    if array.size <= _PIECE:
        return [array]
    return [array[start : start + _PIECE] for start in range(0, array.size, _PIECE)]
