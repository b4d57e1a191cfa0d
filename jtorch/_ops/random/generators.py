"""Generators, and the default one of each device."""

import operator
import secrets
import struct
from typing import Any

import numpy as np

from jtorch._core import devices, dtypes
from jtorch._core.devices import CPU
from jtorch._ops.random.mt19937 import MT19937
from jtorch._tensor import Tensor, from_host, resolve_device

_UNSEEDED = 67280421310721
_MASK = 2**64 - 1


class Counter:
    """The state of a GPU's generator: a seed, and how far its keys have been used."""

    def __init__(self, seed: int) -> None:
        self.reseed(seed)

    def reseed(self, seed: int) -> None:
        """Start the keys of a seed."""
        self.seed, self.offset = seed, 0

    def dump(self) -> np.ndarray:
        """Return the state as bytes."""
        return np.array([self.seed, self.offset], np.uint64).view(np.uint8)

    def restore(self, data: np.ndarray) -> None:
        """Take on a state that `dump` returned."""
        if data.size != 16:
            raise RuntimeError(f"RNG state is wrong size: expected 16 bytes, got {data.size}")
        self.seed, self.offset = struct.unpack("QQ", data.tobytes())

    def next_key(self) -> int:
        """Return 63 random bits, by the SplitMix64 hash."""
        self.offset += 4  # PyTorch's offsets are multiples of four.
        key = (self.seed * 0xD1342543DE82EF95 + self.offset * 0x9E3779B97F4A7C15) & _MASK
        key = (key ^ key >> 30) * 0xBF58476D1CE4E5B9 & _MASK
        key = (key ^ key >> 27) * 0x94D049BB133111EB & _MASK
        return (key ^ key >> 31) >> 1


class Generator:
    """A source of random numbers for one type of device."""

    __module__ = "jtorch"

    def __init__(self, device: Any = "cpu") -> None:
        self.device = devices.device("cpu" if device is None else device)
        if resolve_device(self.device) is devices.META:
            raise RuntimeError("META device type has no generator: it holds no values")
        self._stream: Any = (MT19937 if self.device.type == "cpu" else Counter)(_UNSEEDED)

    def manual_seed(self, seed: int) -> "Generator":
        """Restart from a seed, and return this generator."""
        self._stream.reseed(checked_seed(seed))
        return self

    def seed(self) -> int:
        """Restart from an unpredictable seed, and return it."""
        return self.manual_seed(secrets.randbits(63)).initial_seed()

    def initial_seed(self) -> int:
        """Return the last seed."""
        return self._stream.seed

    def get_state(self) -> Tensor:
        """Return the state as a tensor of bytes."""
        return from_host(self._stream.dump())

    def set_state(self, new_state: Tensor) -> "Generator":
        """Take on a state from `get_state`, and return this generator."""
        if getattr(new_state, "dtype", None) is not dtypes.uint8 or new_state.device is not CPU:
            raise TypeError("RNG state must be a torch.ByteTensor")
        self._stream.restore(new_state._host().flatten())
        return self

    def clone_state(self) -> "Generator":
        """Return a new generator in the same state."""
        return Generator(self.device).set_state(self.get_state())

    def get_offset(self) -> int:
        """Return how far a GPU's generator has advanced."""
        return self._counter().offset

    def set_offset(self, offset: int) -> "Generator":
        """Move a GPU's generator to an offset from `get_offset`, and return it."""
        self._counter().offset = operator.index(offset)
        return self

    def _counter(self) -> Counter:
        if not isinstance(self._stream, Counter):
            raise RuntimeError("CPU Generator does not use offset")
        return self._stream

    def __reduce__(self) -> tuple[Any, ...]:
        # PyTorch's layout, so that either library loads the other's saved generators.
        offset = None if self.device.type == "cpu" else self.get_offset()
        return Generator, (self.device,), (self.initial_seed(), offset, self.get_state())

    def __setstate__(self, state: tuple[int, int | None, Tensor]) -> None:
        self.set_state(state[2].cpu())


def checked_seed(seed: Any) -> int:
    """Return a seed as an unsigned 64-bit number."""
    if not hasattr(seed, "__index__"):
        raise RuntimeError(f"manual_seed expected a long, but got {type(seed).__name__}")
    if not -(2**63) <= operator.index(seed) <= _MASK:
        raise ValueError(f"Overflow when unpacking long long: the seed {seed} exceeds 64 bits")
    return operator.index(seed) & _MASK


class _Defaults(dict[devices.device, Generator]):
    """Generators are made on first use, so that seeding does not start a JAX backend."""

    gpu_seed: int | None = None

    def __missing__(self, where: devices.device) -> Generator:
        made = Generator(where)
        if where is CPU or self.gpu_seed is None:
            made.seed()
        else:
            made.manual_seed(self.gpu_seed)
        return self.setdefault(where, made)

    def seed_gpus(self, seed: int) -> None:
        """Seed the generator of every GPU."""
        self.gpu_seed = checked_seed(seed)
        for where, generator in list(self.items()):
            if where is not CPU:
                generator.manual_seed(seed)


defaults = _Defaults()


def stream_for(where: devices.device, generator: Generator | None) -> Any:
    """Return the stream from which a tensor on a resolved device draws."""
    if generator is None:
        return defaults[where]._stream
    if not isinstance(generator, Generator):
        raise TypeError(f"generator must be a torch.Generator, not {type(generator).__name__}")
    if generator.device.type != where.type:
        raise RuntimeError(
            f"Expected a '{where.type}' device type for generator but found "
            f"'{generator.device.type}'"
        )
    return generator._stream
