"""Seeds and the state of the GPUs' default generators. Seeding does nothing with no GPU."""

import secrets
from collections.abc import Iterable
from typing import Any

from jtorch._ops.random.generators import Generator, defaults
from jtorch._tensor import Tensor
from jtorch.cuda._devices import device_count, gpu, is_available

__all__ = [
    "get_rng_state", "get_rng_state_all", "initial_seed", "manual_seed", "manual_seed_all", "seed",
    "seed_all", "set_rng_state", "set_rng_state_all",
]  # fmt: skip


def generator_of(device: Any = None) -> Generator:
    """Return the default generator of a GPU."""
    return defaults[gpu(device)]


def manual_seed(seed: int) -> None:
    """Seed the current GPU."""
    if is_available():
        generator_of().manual_seed(int(seed))


def manual_seed_all(seed: int) -> None:
    """Seed every GPU."""
    defaults.seed_gpus(int(seed))


def seed() -> None:
    """Give the current GPU an unpredictable seed."""
    manual_seed(secrets.randbits(63))


def seed_all() -> None:
    """Give every GPU one unpredictable seed."""
    manual_seed_all(secrets.randbits(63))


def initial_seed() -> int:
    """Return the last seed of the current GPU."""
    return generator_of().initial_seed()


def get_rng_state(device: Any = "cuda") -> Tensor:
    """Return the state of a GPU's generator."""
    return generator_of(device).get_state()


def set_rng_state(new_state: Tensor, device: Any = "cuda") -> None:
    """Restore a state from `get_rng_state`."""
    generator_of(device).set_state(new_state)


def get_rng_state_all() -> list[Tensor]:
    """Return the state of every GPU's generator."""
    return [get_rng_state(index) for index in range(device_count())]


def set_rng_state_all(new_states: Iterable[Tensor]) -> None:
    """Restore the states from `get_rng_state_all`."""
    for index, state in enumerate(new_states):
        set_rng_state(state, index)
