"""The process-wide choices of precision, determinism and threads."""

import os
import warnings
from typing import Any

from jtorch._core import devices
from jtorch._core.lazy import submodule
from jtorch._core.settings import configure, settings
from jtorch._engine.engine import engine
from jtorch._engine.platform import jax_devices

__all__ = [
    "are_deterministic_algorithms_enabled",
    "get_deterministic_debug_mode",
    "get_device_module",
    "get_float32_matmul_precision",
    "get_num_interop_threads",
    "get_num_threads",
    "is_deterministic_algorithms_warn_only_enabled",
    "set_deterministic_debug_mode",
    "set_float32_matmul_precision",
    "set_num_interop_threads",
    "set_num_threads",
    "use_deterministic_algorithms",
]  # fmt: skip

_DEBUG_MODES = ("default", "warn", "error")


class Requests:
    """What was asked for, where several requests lead to one setting."""

    reduced_precision = "high"
    deterministic_algorithms = deterministic_convolutions = warn_only = False

    def change(self, **changes: bool) -> None:
        """Note a request about determinism, and pass it on."""
        vars(self).update(changes)
        engine.flush()  # The setting is read when a program is compiled.
        configure(
            deterministic=self.deterministic_algorithms,
            cudnn_deterministic=self.deterministic_convolutions,
        )


requests = Requests()


def set_float32_matmul_precision(precision: str) -> None:
    """Keep float32 products exact with `highest`, or allow TF32 with `high` or `medium`."""
    if precision not in ("highest", "high", "medium"):
        raise ValueError(f"precision must be 'highest', 'high' or 'medium', not {precision!r}")
    requests.reduced_precision = "medium" if precision == "medium" else "high"
    configure(matmul_tf32=precision != "highest")


def get_float32_matmul_precision() -> str:
    """Return `highest`, `high` or `medium`."""
    return requests.reduced_precision if settings().matmul_tf32 else "highest"


def tf32_flags(setting: str) -> tuple[Any, Any]:
    """Return the properties `allow_tf32` and `fp32_precision` for one of the settings."""

    def allow(_: Any, allowed: bool) -> None:
        configure(**{setting: bool(allowed)})

    def choose(_: Any, precision: str) -> None:
        if precision not in ("ieee", "tf32", "none"):
            raise RuntimeError(f"fp32_precision must be ieee, tf32 or none, not {precision!r}")
        allow(_, precision == "tf32")

    return (
        property(lambda _: getattr(settings(), setting), allow),
        property(lambda _: "tf32" if getattr(settings(), setting) else "ieee", choose),
    )


def use_deterministic_algorithms(mode: bool, *, warn_only: bool = False) -> None:
    """Have XLA use only GPU kernels that give the same bits on every run. The CPU's always do.

    `empty` and `resize_` then fill new memory with NaN, or with the largest integer.
    """
    if not (isinstance(mode, bool) and isinstance(warn_only, bool)):
        raise TypeError(f"use_deterministic_algorithms() takes bools, not {mode!r}, {warn_only!r}")
    requests.change(deterministic_algorithms=mode, warn_only=warn_only)


def set_deterministic_debug_mode(debug_mode: int | str) -> None:
    """Like `use_deterministic_algorithms`, by level: 0 or "default", 1 or "warn", 2 or "error"."""
    level = _DEBUG_MODES.index(debug_mode) if debug_mode in _DEBUG_MODES else debug_mode
    if level not in range(3):
        raise RuntimeError(f"invalid value of debug_mode: {debug_mode!r}. Use {_DEBUG_MODES}.")
    use_deterministic_algorithms(level != 0, warn_only=level == 1)


def get_deterministic_debug_mode() -> int:
    """Return the level that `set_deterministic_debug_mode` takes."""
    return (1 if requests.warn_only else 2) if requests.deterministic_algorithms else 0


def are_deterministic_algorithms_enabled() -> bool:
    """Return the last `mode` given to `use_deterministic_algorithms`."""
    return requests.deterministic_algorithms


def is_deterministic_algorithms_warn_only_enabled() -> bool:
    """Return the last `warn_only` given to `use_deterministic_algorithms`."""
    return requests.warn_only


def get_num_threads() -> int:
    """Return the number of threads that XLA uses for one op on the CPU."""
    chosen = jax_devices.threads or os.environ.get("PJRT_NPROC") or os.environ.get("NPROC")
    if chosen:
        return int(chosen)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _check_count(name: str, count: Any) -> None:
    if not isinstance(count, int) or not 0 < count < 2**31:
        raise RuntimeError(f"{name} expects a positive integer, but got {count!r}")


def set_num_threads(count: int, /) -> None:
    """Size XLA's pool of CPU threads. Once JAX has started that is fixed, and this only warns."""
    _check_count("set_num_threads", count)
    if not jax_devices.has_started():
        jax_devices.threads = count
    elif count != get_num_threads():
        warnings.warn(
            f"set_num_threads({count}) has no effect: XLA has already started with "
            f"{get_num_threads()} threads. Call it before using any tensor or asking about GPUs.",
            stacklevel=2,
        )


def get_num_interop_threads() -> int:
    """Return 1: each thread's calls are recorded one after another."""
    return 1


def set_num_interop_threads(count: int, /) -> None:
    """Warn unless `count` is 1, as there is no pool of threads between ops."""
    _check_count("set_num_interop_threads", count)
    if count != 1:
        warnings.warn(f"set_num_interop_threads({count}) has no effect in jtorch.", stacklevel=2)


def get_device_module(device: Any = None) -> Any:
    """Return `jtorch.cuda` or `jtorch.cpu`, for a device or else for the best one present."""
    if device is None:
        device = "cuda" if jax_devices.gpus() else "cpu"
    try:
        return submodule("jtorch", devices.device(device).type)
    except AttributeError:
        raise RuntimeError(f"Device '{device}' does not have a corresponding module") from None
