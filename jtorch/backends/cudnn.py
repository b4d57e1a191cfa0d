"""The precision and determinism of convolutions on a GPU.

`allow_tf32` and `deterministic` act. `enabled` and `benchmark` are only remembered: XLA chooses
its own kernels, and times them unless it must be deterministic.
"""

import contextlib
import sys
import types
from collections.abc import Iterator

from jtorch._engine.platform import jax_devices
from jtorch.backends._flags import requests, tf32_flags

enabled = True
benchmark = False
allow_tf32: bool
deterministic: bool


class _Precision:
    allow_tf32, fp32_precision = tf32_flags("convolution_tf32")


class _Module(types.ModuleType, _Precision):
    @property
    def deterministic(self) -> bool:
        return requests.deterministic_convolutions

    @deterministic.setter
    def deterministic(self, wanted: bool) -> None:
        requests.change(deterministic_convolutions=bool(wanted))


_module = sys.modules[__name__]
_module.__class__ = _Module
conv = _Precision()


def is_available() -> bool:
    """Return whether there is a real NVIDIA GPU."""
    return any("cuda" in gpu.client.platform_version for gpu in jax_devices.gpus())


def version() -> None:
    """Return None: JAX does not tell which cuDNN it has loaded."""


@contextlib.contextmanager
def flags(
    enabled: bool = False,
    benchmark: bool = False,
    *,
    deterministic: bool = False,
    allow_tf32: bool = True,
) -> Iterator[None]:
    """Set all the flags inside a block."""
    names = ("enabled", "benchmark", "deterministic", "allow_tf32")
    outer = [getattr(_module, name) for name in names]
    try:
        for name, value in zip(names, (enabled, benchmark, deterministic, allow_tf32)):
            setattr(_module, name, value)
        yield
    finally:
        for name, value in zip(names, outer):
            setattr(_module, name, value)
