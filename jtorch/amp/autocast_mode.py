"""Regions in which ops run at the precision that suits each of them."""

import functools
import threading
import warnings
from collections.abc import Callable
from typing import Any, TypeVar, cast

from jtorch._core import dtypes
from jtorch._core.dtypes import dtype
from jtorch._core.pytree import map_leaves
from jtorch._core.settings import local
from jtorch._tensor import Tensor, gpu_count

__all__ = [
    "autocast", "get_autocast_cpu_dtype", "get_autocast_dtype", "get_autocast_gpu_dtype",
    "is_autocast_cache_enabled", "is_autocast_cpu_enabled", "is_autocast_enabled",
    "set_autocast_dtype", "set_autocast_enabled",
]  # fmt: skip

_Function = TypeVar("_Function", bound=Callable[..., Any])

# Scripts name devices that they do not have, with enabled=False or with nothing on them.
_ABSENT = ("mps", "xpu", "xla", "hpu", "mtia")


class _Choices(threading.local):
    """What stays known while autocast is off. Ops read only `local.autocast`."""

    def __init__(self) -> None:
        self.dtypes = dict.fromkeys(("cuda", *_ABSENT), dtypes.float16) | {"cpu": dtypes.bfloat16}
        self.cache = True
        self.outer: list[tuple[bool, dtype, bool]] = []


_choices = _Choices()


def is_autocast_available(device_type: str) -> bool:
    """Return whether a type of device has autocast."""
    return device_type in ("cpu", "cuda")


def _known(device_type: Any) -> str:
    if not isinstance(device_type, str):
        raise ValueError(f"Expected `device_type` of type `str`, got: `{type(device_type)}`")
    kind = device_type.partition(":")[0]
    if kind not in _choices.dtypes:
        raise RuntimeError(f"User specified an unsupported autocast device_type '{device_type}'")
    return kind


def is_autocast_enabled(device_type: str = "cuda") -> bool:
    """Return whether autocast is on for a type of device."""
    return _known(device_type) in dict(local.autocast)


def get_autocast_dtype(device_type: str) -> dtype:
    """Return the dtype to which autocast lowers on a type of device."""
    kind = _known(device_type)
    return dict(local.autocast).get(kind, _choices.dtypes[kind])


def _configure(kind: str, enabled: bool, lower: dtype) -> None:
    _choices.dtypes[kind] = lower
    others = [pair for pair in local.autocast if pair[0] != kind]
    local.autocast = tuple(sorted(others + [(kind, lower)] * bool(enabled)))


def set_autocast_enabled(device_type: Any, enabled: bool | None = None) -> None:
    """Turn autocast on or off for a type of device, or for `cuda` if none is given."""
    kind, enabled = ("cuda", device_type) if enabled is None else (_known(device_type), enabled)
    _configure(kind, enabled, get_autocast_dtype(kind))


def set_autocast_dtype(device_type: str, dtype: dtype) -> None:
    """Choose the dtype to which autocast lowers on a type of device."""
    _configure(_known(device_type), is_autocast_enabled(device_type), dtype)


def is_autocast_cpu_enabled() -> bool:
    """Return whether autocast is on for the CPU."""
    return is_autocast_enabled("cpu")


def get_autocast_cpu_dtype() -> dtype:
    """Return the dtype to which autocast lowers on the CPU."""
    return get_autocast_dtype("cpu")


def get_autocast_gpu_dtype() -> dtype:
    """Return the dtype to which autocast lowers on a GPU."""
    return get_autocast_dtype("cuda")


def is_autocast_cache_enabled() -> bool:
    """Return the `cache_enabled` in force. XLA shares repeated casts whatever it is."""
    return _choices.cache


class autocast:
    """Within the block or function, products run in `dtype` and delicate ops in float32."""

    def __init__(
        self,
        device_type: str,
        dtype: dtype | None = None,
        enabled: bool = True,
        cache_enabled: bool | None = None,
    ) -> None:
        self.device = _known(device_type)
        self.fast_dtype = get_autocast_dtype(self.device) if dtype is None else dtype
        self._cache = _choices.cache if cache_enabled is None else cache_enabled
        obstacle = enabled and self._obstacle()
        if obstacle:
            warnings.warn(f"{obstacle}. Disabling autocast.", stacklevel=2)
        self._enabled = enabled and not obstacle

    def _obstacle(self) -> str:
        if self.device == "cuda":
            return "" if gpu_count() else "CUDA is not available"
        if self.device != "cpu":
            return f"There is no {self.device} device"
        if self.fast_dtype not in (dtypes.bfloat16, dtypes.float16):
            return f"CPU autocast supports bfloat16 and float16, not {self.fast_dtype}"
        return ""

    def __enter__(self) -> "autocast":
        kind = self.device
        _choices.outer.append((is_autocast_enabled(kind), get_autocast_dtype(kind), _choices.cache))
        _configure(kind, self._enabled, self.fast_dtype)
        _choices.cache = self._cache
        return self

    def __exit__(self, *exception: object) -> None:
        enabled, lower, _choices.cache = _choices.outer.pop()
        _configure(self.device, enabled, lower)

    def __call__(self, function: _Function) -> _Function:
        @functools.wraps(function)
        def within(*args: Any, **kwargs: Any) -> Any:
            with self:
                return function(*args, **kwargs)

        return cast(_Function, within)


def _cast(kind: str, target: dtype, leaf: Any) -> Any:
    if not isinstance(leaf, Tensor) or leaf.device.type != kind:
        return leaf
    return (
        leaf.to(target) if leaf.is_floating_point() and leaf.dtype is not dtypes.float64 else leaf
    )


def custom_fwd(fwd: Any = None, *, device_type: str, cast_inputs: dtype | None = None) -> Any:
    """Decorate a Function's `forward`. Under autocast, `cast_inputs` fixes the dtype it runs in."""
    if fwd is None:
        return functools.partial(custom_fwd, device_type=device_type, cast_inputs=cast_inputs)

    @functools.wraps(fwd)
    def forward(ctx: Any, *args: Any, **kwargs: Any) -> Any:
        enabled = is_autocast_enabled(device_type)
        ctx._autocast = autocast(device_type, enabled=enabled and cast_inputs is None)
        if enabled and cast_inputs is not None:
            cast = functools.partial(_cast, device_type, cast_inputs)
            args, kwargs = map_leaves(cast, (args, kwargs))
        with ctx._autocast:
            return fwd(ctx, *args, **kwargs)

    return forward


def custom_bwd(bwd: Any = None, *, device_type: str) -> Any:
    """Decorate a Function's `backward`, so that it has the autocast state of its `custom_fwd`."""
    if bwd is None:
        return functools.partial(custom_bwd, device_type=device_type)

    @functools.wraps(bwd)
    def backward(ctx: Any, *grads: Any) -> Any:
        with ctx._autocast:
            return bwd(ctx, *grads)

    return backward
