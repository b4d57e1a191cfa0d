"""Seeds and the state of the default generators."""

import contextlib
from collections.abc import Iterable, Iterator
from typing import Any

from jtorch._core.devices import CPU
from jtorch._ops.random.generators import Generator, defaults
from jtorch._tensor import Tensor, gpu_count, resolve_device

__all__ = ["fork_rng", "get_rng_state", "initial_seed", "manual_seed", "seed", "set_rng_state"]

default_generator = defaults[CPU]


def manual_seed(seed: Any) -> Generator:
    """Seed the generator of every device, and return the CPU's.

    The same seed and program then draw the same numbers. Python's `random` and NumPy have seeds
    of their own.

    Args:
        seed: An integer of up to 64 bits.

    Example:
        >>> generator = torch.manual_seed(0)
        >>> first = torch.rand(3)
        >>> generator = torch.manual_seed(0)
        >>> torch.equal(first, torch.rand(3))
        True
    """
    defaults.seed_gpus(int(seed))
    return default_generator.manual_seed(int(seed))


def seed() -> int:
    """Give every device one unpredictable seed, and return it."""
    return manual_seed(default_generator.seed()).initial_seed()


def initial_seed() -> int:
    """Return the last seed of the CPU's generator."""
    return default_generator.initial_seed()


def get_rng_state() -> Tensor:
    """Return the state of the CPU's generator, in a form that PyTorch also accepts."""
    return default_generator.get_state()


def set_rng_state(new_state: Tensor) -> None:
    """Restore a state from `get_rng_state`."""
    default_generator.set_state(new_state)


@contextlib.contextmanager
def fork_rng(
    devices: Iterable[Any] | None = None, enabled: bool = True, device_type: str | None = "cuda"
) -> Iterator[None]:
    """Restore the generators of the CPU and of `devices`, by default all GPUs, after the block."""
    forked = []
    if enabled and device_type != "meta":
        if devices is None:
            devices = () if device_type == "cpu" else range(gpu_count())
        forked = [defaults[resolve_device(where)] for where in (CPU, *devices)]
    states = [generator.get_state() for generator in forked]
    try:
        yield
    finally:
        for generator, state in zip(forked, states):
            generator.set_state(state)
