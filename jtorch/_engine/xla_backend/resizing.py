"""Moves arrays between their real shapes and the capacities of padded programs."""

import functools
from typing import Any

import jax
import numpy as np
from jax import lax

from jtorch._core.size import Shape
from jtorch._engine import policy
from jtorch._engine.events import observed
from jtorch._engine.platform import jax_compat
from jtorch._engine.platform.jax_compat import outside_user_settings
from jtorch._engine.value import HostArray, JaxArray

# What new padding holds. No result may depend on it, so tests set it to NaN.
float_filler = 0.0


def _filler(dtype: np.dtype) -> Any:
    return np.array(0 if dtype.kind in "biu" else float_filler).astype(dtype)


def padded_on_host(host: HostArray, shape: Shape) -> np.ndarray:
    """Return a NumPy array with its axes extended to a shape."""
    if host.shape == shape:
        return np.asarray(host)
    result = np.full(shape, _filler(host.dtype))
    result[*map(slice, host.shape)] = host
    return result


def resized(array: JaxArray, shape: Shape) -> JaxArray:
    """Return a JAX array with the end of each axis cut or extended, on its device."""
    if array.shape == shape:
        return array
    change = array.shape, array.dtype, array.device, shape
    with outside_user_settings():
        if policy.resizes_on_device(change, array.nbytes):
            return _program(*change)(array)
        kept = np.asarray(array)[*map(slice, shape)]
        return jax.device_put(padded_on_host(kept, shape), array.device)


@functools.lru_cache(1024)
def _program(before: Shape, dtype: np.dtype, device: Any, after: Shape) -> Any:
    edges = [(0, new - old, 0) for old, new in zip(before, after)]
    operand = jax.ShapeDtypeStruct(before, dtype, sharding=jax_compat.on_device(device))
    lowered = jax.jit(lambda x: lax.pad(x, _filler(dtype), edges)).lower(operand)
    return observed("compile", lowered.compile, cause="a change of capacity")
