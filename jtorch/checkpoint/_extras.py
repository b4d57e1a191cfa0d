"""What a checkpoint directory loads safely and a `.pt` file cannot: namedtuples and JAX arrays."""

import collections
import functools
import sys
from typing import Any

import jax
import numpy as np

from jtorch._tensor import Tensor, from_host, start_jax
from jtorch.serialization._budget import ENTRY, charge

_CLASS_BYTES = 8192


@functools.lru_cache(maxsize=256)
def _surrogate_class(name: str, fields: tuple[str, ...]) -> type:
    charge(_CLASS_BYTES + 8 * (len(name) + sum(map(len, fields)) + ENTRY * len(fields)))
    return collections.namedtuple(name, fields, rename=True)


def _rebuild_namedtuple(module: Any, name: Any, fields: Any, values: Any) -> tuple[Any, ...]:
    """Use the class if the program has it already, without importing it or running its code."""
    are_tuples = type(fields) is type(values) is tuple and len(fields) == len(values)
    if not are_tuples or not all(type(text) is str for text in (module, name, *fields)):
        raise TypeError("a namedtuple needs a name, fields and as many values")
    charge(ENTRY * len(fields))
    cls: Any = sys.modules.get(module)
    for part in name.split("."):
        cls = getattr(cls, "__dict__", {}).get(part)
    if not (_is_namedtuple(cls) and cls._fields == fields):
        cls = _surrogate_class(name.rpartition(".")[2], fields)
    return tuple.__new__(cls, values)


def _is_namedtuple(cls: Any) -> bool:
    return isinstance(cls, type) and issubclass(cls, tuple) and hasattr(cls, "_fields")


def _rebuild_jax_array(tensor: Any, key_kind: Any) -> jax.Array:
    if not isinstance(tensor, Tensor) or not isinstance(key_kind, str | None):
        raise TypeError("a JAX array needs a tensor")
    charge(tensor.numel() * tensor.dtype.itemsize, is_copy=True)
    start_jax()
    with jax.enable_x64(True):
        array = jax.device_put(np.array(tensor._host()))
    return array if key_kind is None else jax.random.wrap_key_data(array, impl=key_kind)


def reduce_extra(obj: Any) -> Any:
    """Return how to pickle a namedtuple or a JAX array, and NotImplemented for anything else."""
    cls = type(obj)
    if _is_namedtuple(cls) and not getattr(obj, "__dict__", None):
        return _rebuild_namedtuple, (cls.__module__, cls.__qualname__, cls._fields, tuple(obj))
    if isinstance(obj, jax.Array):
        key_kind = None
        if jax.dtypes.issubdtype(obj.dtype, jax.dtypes.prng_key):
            obj, key_kind = jax.random.key_data(obj), str(jax.random.key_impl(obj))
        return _rebuild_jax_array, (from_host(np.array(obj)), key_kind)
    return NotImplemented


#: These names are part of the format.
BUILDERS = {
    "torch.checkpoint._extras._rebuild_namedtuple": _rebuild_namedtuple,
    "torch.checkpoint._extras._rebuild_jax_array": _rebuild_jax_array,
}
