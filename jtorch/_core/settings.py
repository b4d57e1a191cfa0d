"""Settings that change what a call means: some for the process, some for each thread."""

import dataclasses
import functools
import math
import threading
from typing import Any

import numpy as np

from jtorch._core import dtypes
from jtorch._core.dtypes import dtype


@dataclasses.dataclass(frozen=True, eq=False)
class Settings:
    """Everything outside its arguments that an op's definition may read.

    They are part of every kernel's key, so equal ones are one object, and compare by identity.
    """

    default_dtype: dtype = dtypes.float32
    matmul_tf32: bool = False
    convolution_tf32: bool = True
    deterministic: bool = False
    cudnn_deterministic: bool = False
    has_op_modes: bool = False


_settings_of = functools.cache(Settings)


class Process:
    """State that all threads share."""

    settings = _settings_of(*vars(Settings()).values())
    fill_uninitialized_memory = True  # While algorithms must be deterministic.


class Local(threading.local):
    """State that each thread starts afresh."""

    grad_enabled = True
    inference = False
    multithreading = True
    # Pairs of a device type and the dtype that autocast lowers to on it.
    autocast: tuple[tuple[str, dtype], ...] = ()
    default_device: Any = None
    cuda_index = 0
    # The pack and unpack functions of the innermost `saved_tensors_hooks`.
    saved_hooks: Any = None
    # The error for using such hooks, inside `disable_saved_tensors_hooks`.
    saved_hooks_refusal: str | None = None
    # The request of the `compile`d function that is running.
    compiling: Any = None
    # Whether the code that is running is being made a pure JAX function.
    traced = False
    # Inside `vmap` or a pure function: what gives random ops their keys, in place of a generator.
    key_source: Any = None
    # The open level of `autograd.forward_ad`, except while it handles a call.
    dual_level: Any = None
    # How many `backward` methods of Functions are being captured, one inside another.
    captured_order = 0
    # An op may be traced long after its call, and must see the settings of the call.
    traced_settings: Settings | None = None


process = Process()
local = Local()


def settings() -> Settings:
    """Return the settings in force."""
    return local.traced_settings or process.settings


def configure(**changes: Any) -> None:
    """Change some of the settings."""
    process.settings = _settings_of(*(vars(process.settings) | changes).values())


def uninitialized_value(of: dtype) -> Any:
    """Return what memory holds before it is written to: 0, or NaN or the largest integer."""
    if not (process.settings.deterministic and process.fill_uninitialized_memory):
        return 0
    return math.nan if of.is_inexact else of.kind == "b" or np.iinfo(of.numpy).max


def get_default_dtype() -> dtype:
    """Return the dtype that Python floats and factories get."""
    return settings().default_dtype


def set_default_dtype(d: dtype, /) -> None:
    """Set the dtype that Python floats and factories get."""
    if d not in (dtypes.float16, dtypes.bfloat16, dtypes.float32, dtypes.float64):
        raise TypeError(f"only floating-point types are supported as the default type, not {d}")
    configure(default_dtype=d)
