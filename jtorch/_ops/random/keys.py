"""Random numbers that an op makes from a key, so that they fuse with what uses them.

The op takes `next_key(...)` as a `Scalar`. Each element's bits are a hash of the key and its
position, so every execution path, and the backward pass, sees the same ones.
"""

import contextlib
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jtorch._core import devices
from jtorch._core.settings import local
from jtorch._ops.random.generators import Generator, stream_for
from jtorch._tensor import Exact, Scalar, op


def next_key(device: devices.device, generator: Generator | None = None) -> Any:
    """Advance the generator of a tensor's device, and return a fresh 63-bit key."""
    if local.key_source is not None:
        return local.key_source(device, generator)
    return 0 if device is devices.META else stream_for(device, generator).next_key()


def draws_on_host(device: devices.device) -> bool:
    """Return whether a device's numbers come from PyTorch's CPU stream, and not from keys."""
    return device is devices.CPU and local.key_source is None


@contextlib.contextmanager
def keys_from(source: Callable[..., Any] | None) -> Iterator[None]:
    """Have every random op take its key from `source(device, generator)`."""
    outer, local.key_source = local.key_source, source
    try:
        yield
    finally:
        local.key_source = outer


@op()
def folded(salt: Exact, key: Scalar) -> Array:
    """Return a key that depends on another and on an integer, by the SplitMix64 hash."""
    word = np.uint64
    mixed = salt.astype("uint64") * word(0x9E3779B97F4A7C15) + key.astype("uint64")
    mixed = (mixed ^ mixed >> word(30)) * word(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ mixed >> word(27)) * word(0x94D049BB133111EB)
    return ((mixed ^ mixed >> word(31)) >> word(1)).astype("int64")


def random_bits(key: Array, shape: Sequence[Any], stream: int = 0) -> Array:
    """Return uint32 words, which repeat after 2**32. Each `stream` of a key is independent."""
    return bits_at(key, lax.iota("uint32", math.prod(shape)).reshape(shape), stream)


def bits_at(key: Array, positions: Array, stream: int = 0) -> Array:
    """Return the words that `random_bits` has at some uint32 positions in its flattened result."""
    word = np.uint32
    low = key.astype("uint32") + word(stream * 0x632BE5AB % 2**32)
    high = (key >> 31).astype("uint32") + word(stream * 0x85157AF5 % 2**32)
    bits = positions * word(0x9E3779B9) + low
    # The second half of the key enters between the rounds, or keys would only shift one sequence.
    bits = (bits ^ bits >> word(16)) * word(0x21F0AAAD) + high
    bits = (bits ^ bits >> word(15)) * word(0x735A2D97)
    return bits ^ bits >> word(15)


def wide_bits(key: Array, shape: Sequence[Any], stream: int = 0) -> Array:
    """Return uint64 words."""
    high, low = (random_bits(key, shape, ~(2 * stream + half)).astype("uint64") for half in (0, 1))
    return high << np.uint64(32) | low


def uniform(key: Array, shape: Sequence[Any], dtype: Any = "float32", stream: int = 0) -> Array:
    """Return numbers in [0, 1) of a NumPy or JAX floating dtype."""
    digits = jnp.finfo(dtype).nmant + 1
    if digits > 32:
        whole = (wide_bits(key, shape, stream) >> np.uint64(64 - digits)).astype("int64")
    else:
        whole = (random_bits(key, shape, stream) >> np.uint32(32 - digits)).astype("int32")
    return whole.astype(dtype) * jnp.asarray(2.0**-digits, dtype)


def normal(key: Array, shape: Sequence[Any], dtype: Any = "float32") -> Array:
    """Return standard normal numbers of a NumPy or JAX floating dtype."""
    wide = jnp.promote_types(dtype, "float32")
    radius = jnp.sqrt(-2 * jnp.log(1 - uniform(key, shape, wide)))
    return (radius * jnp.cos(2 * math.pi * uniform(key, shape, wide, stream=1))).astype(dtype)
