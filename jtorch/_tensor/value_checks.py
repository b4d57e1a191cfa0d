"""Errors that depend on values. They are raised at the call, except where a GPU holds the data."""

from collections.abc import Callable

import jax.numpy as jnp
from jax import Array

from jtorch._core.devices import CPU, META, device
from jtorch._core.settings import local
from jtorch._engine.capture import capture_of
from jtorch._engine.engine import engine
from jtorch._engine.value import Value
from jtorch._tensor.base import Tensor
from jtorch._tensor.dispatch.declaration import op
from jtorch._tensor.dispatch.operands import Exact, Scalar
from jtorch._tensor.placeholders import held_capture
from jtorch._tensor.storage.cell import Exported


def is_cheap_to_read(tensor: Tensor) -> bool:
    """Return whether reading a tensor's values needs no flush and no transfer."""
    value = tensor._storage._value
    if value.host is not None or value.__class__ is Exported:
        return True
    return tensor._spec.device is CPU and value.array is not None


def _checks_at_once(where: device) -> bool:
    return where is CPU and local.compiling is None


def require(condition: Tensor, error: Callable[[], Exception]) -> None:
    """Raise `error()` unless every element is true: now on the CPU, at the next read on a GPU."""
    where = condition._spec.device
    if (capture := held_capture(condition)) is not None:
        capture.checks.append((_all(condition)._read(), error))
    elif _checks_at_once(where) or is_cheap_to_read(condition):
        host = condition._host()
        if not (host.all() if host.ndim else host):
            raise error()
    elif where is not META:
        engine.defer_check(_all(condition)._read(), error)


def bounds_of(value: Value) -> tuple[int, int]:
    """Return limits on the elements of an integer value, which is read unless they are known."""
    if value.bounds is None:
        # Reading a GPU's value would also wait for its deferred checks.
        host = engine.to_host(value) if value.host is None else value.host
        value.bounds = (host.item(),) * 2 if host.size == 1 else (host.min(), host.max())
    return value.bounds


def declare_bounds(indices: Tensor, least: int, most: int) -> None:
    """Say that a new result's elements lie in a range, so that using them needs no flush."""
    indices._storage._value.bounds = least, most


def check_indices(
    indices: Tensor, low: int, high: int, error: Callable[..., Exception], skip: int | None = None
) -> None:
    """Raise `error(index)` unless `low <= index < high` for every index other than `skip`.

    On a GPU the bad index may be unknown, and the error then gets a question mark.
    """
    spec = indices._spec
    if not spec.numel or spec.device is META:
        return
    value = indices._storage._value
    if value.spec is not indices._whole_spec:
        value = indices._read_view(False)
    if value.bounds is not None and low <= value.bounds[0] and value.bounds[1] < high:
        return
    if capture_of(value) or not (
        value.bounds or _checks_at_once(spec.device) or is_cheap_to_read(indices)
    ):
        require(_inside(indices, low, high, low if skip is None else skip), lambda: error("?"))
        return
    least, most = bounds_of(value)
    if least < low or most >= high:
        host = engine.to_host(value).reshape(-1)
        bad = host[((host < low) | (host >= high)) & (host != skip)]
        if bad.size:
            raise error(int(bad[0]))


@op()
def _all(condition: Exact) -> Array:
    return jnp.all(condition)


@op()
def _inside(indices: Exact, low: Scalar, high: Scalar, skip: Scalar) -> Array:
    indices = indices.astype("int64")
    return jnp.all((indices >= low) & (indices < high) | (indices == skip))
