"""Windows along one axis. A pool of any rank reduces them one axis after another."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jtorch._ops.nn.layer_helpers import positions

# Up to this many elements, a window is combined slice by slice, which fuses with its neighbours.
_UNROLLED = 8
_MOST_COPIES = 12


class Sliding(NamedTuple):
    """Windows of one size, at regular steps."""

    size: int
    stride: int
    padding: int = 0
    dilation: int = 1
    ceil_mode: bool = False

    @property
    def span(self) -> int:
        return (self.size - 1) * self.dilation + 1

    def count(self, length: int) -> int:
        """Return how many windows fit in `length` elements."""
        room = length + 2 * self.padding - self.span
        if not self.ceil_mode:
            return room // self.stride + 1
        # The last window may overhang, but must start before the padding on the right.
        if self.span >= self.padding + self.stride:
            return (room + self.stride - 1) // self.stride + 1
        return min(-(-int(room) // self.stride), (length + self.padding - 1) // self.stride) + 1

    def overlap_heavily(self, length: int) -> bool:
        """Return whether `cut` would copy each element so often that `fold` is better."""
        return self.size > _MOST_COPIES * self.stride and self.count(length) != 1

    def _padded(self, x: Array, axis: int, fill: Any) -> Array:
        if not (self.padding or self.ceil_mode):
            return x
        reach = (self.count(x.shape[axis]) - 1) * self.stride + self.span
        widths = [(0, 0, 0)] * x.ndim
        widths[axis] = (self.padding, reach - self.padding - x.shape[axis], 0)
        return lax.pad(x, jnp.asarray(fill, x.dtype), widths)

    def fold(self, arrays: Any, axis: int, fills: Any, join: Callable[[Any, Any], Any]) -> Any:
        """Reduce the windows of a pytree of arrays, by joining runs that double in length."""
        last = (self.count(jax.tree.leaves(arrays)[0].shape[axis]) - 1) * self.stride + 1
        runs = jax.tree.map(lambda x, fill: self._padded(x, axis, fill), arrays, fills)

        def sliced(start: int, stop: Any, step: int = 1) -> Any:
            return jax.tree.map(lambda x: lax.slice_in_dim(x, start, stop, step, axis), runs)

        parts, start = [], 0
        for bit in range(self.size.bit_length()):
            if bit:
                half = self.dilation << (bit - 1)
                runs = join(sliced(0, -half), sliced(half, None))
            if self.size >> bit & 1:
                parts.append(sliced(start, start + last, self.stride))
                start += self.dilation << bit
        return functools.reduce(join, parts)

    def cut(self, x: Array, axis: int, fill: Any) -> Array:
        """Replace an axis by two: the windows, and the elements of each."""
        count = self.count(x.shape[axis])
        reach, x = (count - 1) * self.stride + self.span, self._padded(x, axis, fill)
        if self.dilation == 1 and (self.stride == self.size or count == 1):
            tiled = lax.slice_in_dim(x, 0, reach, axis=axis)
            return tiled.reshape(*x.shape[:axis], count, self.size, *x.shape[axis + 1 :])
        starts = range(0, self.span, self.dilation)
        last = reach - self.span + 1
        taps = [lax.slice_in_dim(x, start, start + last, self.stride, axis) for start in starts]
        return jnp.stack(taps, axis + 1)

    def sizes(self, length: int, with_padding: bool = False) -> Any:
        """Return the number of elements in each window, or one number if all are alike."""
        if not self.ceil_mode and (with_padding or not self.padding):
            return self.size
        xp: Any = np if isinstance(length, int) else jnp
        starts = xp.arange(self.count(length), dtype="int64") * self.stride - self.padding
        margin = self.padding if with_padding else 0
        return xp.minimum(starts + self.size, length + margin) - xp.maximum(starts, -margin)


class Adaptive(NamedTuple):
    """A given number of windows that together cover an axis."""

    number: int
    real_length: Array | None = None  # If the axis is padded.

    def count(self, length: int) -> int:
        """Return the number of windows."""
        return self.number

    def _bounds(self, length: int) -> tuple[Any, Any]:
        real = int(length) if self.real_length is None else self.real_length
        edges = np.arange(self.number + 1) * real
        return edges[:-1] // self.number, -(-edges[1:] // self.number)

    def cut(self, x: Array, axis: int, fill: Any) -> Array:
        """Replace an axis by two: the windows, and the elements of each."""
        length = x.shape[axis]
        is_padded = self.real_length is not None
        if self.number <= 1 or (length % self.number == 0 and not is_padded):
            size = length // max(self.number, 1)
            x = x if self.number else lax.slice_in_dim(x, 0, 0, axis=axis)
            return x.reshape(*x.shape[:axis], self.number, size, *x.shape[axis + 1 :])
        starts, ends = self._bounds(length)
        widest = length // self.number + 2 if is_padded else (ends - starts).max()
        index = starts[:, None] + np.arange(widest)
        inside = (index < ends[:, None]).reshape(index.shape + (1,) * (x.ndim - axis - 1))
        return jnp.where(inside, jnp.take(x, index, axis, mode="clip"), jnp.asarray(fill, x.dtype))

    def sizes(self, length: int, with_padding: bool = False) -> Any:
        """Return the number of elements in each window, or one number if all are alike."""
        if self.number <= 1:
            return length if self.real_length is None else self.real_length
        starts, ends = self._bounds(length)
        return ends - starts


Windows = Sliding | Adaptive


def combine(
    x: Array, axis: int, pairwise: Callable[..., Array], whole: Callable[..., Array]
) -> Any:
    """Reduce an axis with a binary function, or with its reduction `whole` if the axis is long."""
    taps = _taps(x, axis)
    return functools.reduce(pairwise, taps) if taps else whole(x, axis)


def _taps(x: Array, axis: int) -> list[Array]:
    """Return the slices along an axis, or none if it is long."""
    size = x.shape[axis]
    count = size if isinstance(size, int) and size <= _UNROLLED else 0
    return [lax.index_in_dim(x, index, axis, keepdims=False) for index in range(count)]


@functools.partial(jax.custom_jvp, nondiff_argnums=(1,))
def total(x: Array, axis: int) -> Array:
    """Return the sum along an axis."""
    return combine(x, axis, jnp.add, functools.partial(jnp.sum, dtype=x.dtype))


# A sum transposes to one broadcast, where slices would transpose to a pad each.
total.defjvp(lambda axis, x, dx: (total(x[0], axis), dx[0].sum(axis)))


@functools.partial(jax.custom_jvp, nondiff_argnums=(1,))
def first_maximum(x: Array, axis: int) -> Array:
    """Return the maximum along an axis. Its whole gradient goes to the first that attains it."""
    return combine(x, axis, jnp.maximum, jnp.max)


def label_of_maximum(x: Array, peak: Array, labels: Array, axis: int) -> Array:
    """Return the least label among the elements that attain `peak`, or the greatest of a NaN."""
    ranks = jnp.where(x == jnp.expand_dims(peak, axis), labels, jnp.iinfo(labels.dtype).max)
    best = combine(jnp.where(x != x, ~labels, ranks), axis, jnp.minimum, jnp.min)
    return jnp.maximum(best, ~best)


@first_maximum.defjvp
def _first_maximum_jvp(axis: int, primals: Any, tangents: Any) -> Any:
    (x,), (tangent,) = primals, tangents
    peak, labels = first_maximum(x, axis), positions(x, axis)
    if taps := _taps(x, axis):
        labels, chosen = labels.astype("int8"), _place_of_maximum(taps)
    else:
        chosen = label_of_maximum(x, peak, labels, axis)
    return peak, jnp.where(labels == jnp.expand_dims(chosen, axis), tangent, 0).sum(axis)


def _place_of_maximum(taps: Sequence[Array]) -> Array:
    """Choose among a few arrays as `label_of_maximum` would, by arithmetic on single bytes."""
    peak, place = taps[0], jnp.zeros(taps[0].shape, "int8")
    for index, tap in enumerate(taps[1:], 1):
        wins = ((tap > peak) | (tap != tap)).astype("int8")
        peak, place = (
            jnp.maximum(peak, tap),
            wins if index == 1 else jnp.maximum(place, wins * index),
        )
    return place


def greater(left: Sequence[Array], right: Sequence[Array]) -> list[Array]:
    """Choose between values, and any labels that follow them, as `label_of_maximum` would."""
    wins = (right[0] > left[0]) | (right[0] != right[0])
    if len(left) > 1:
        wins |= (right[0] == left[0]) & (right[1] < left[1])
    return [jnp.where(wins, *pair) for pair in zip(right, left)]
