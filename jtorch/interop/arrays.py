"""Arrays to and from JAX and DLPack, with no copy."""

from typing import Any

import jax

import jtorch
from jtorch._core import dtypes
from jtorch._engine.engine import engine
from jtorch._engine.platform import jax_devices, jax_fork
from jtorch._engine.platform.jax_compat import Tracer, outside_user_settings
from jtorch._engine.value import Value, spec_of
from jtorch._tensor import Tensor
from jtorch._tensor.host_memory import Producer, array_of
from jtorch._tensor.tape import wrap

__all__ = ["from_dlpack", "from_jax", "to_dlpack", "to_jax"]

_DLPACK_CPU = 1


def to_jax(tensor: Tensor) -> jax.Array:
    """Return a tensor's present values as a JAX array, which later writes do not affect.

    Unless JAX has 64-bit types on, integers are narrowed if they all fit, and floats are refused.
    """
    if not isinstance(tensor, Tensor):
        raise TypeError(f"to_jax takes a Tensor, not {type(tensor).__name__}")
    jax_fork.require_xla("to_jax")
    narrow = dtypes.from_numpy_dtype(jax.dtypes.canonicalize_dtype(tensor.dtype.numpy))
    if narrow is not tensor.dtype:
        tensor = _narrowed(tensor.detach(), narrow)
    return engine.to_array(tensor._read())


def _narrowed(tensor: Tensor, narrow: dtypes.dtype) -> Tensor:
    remedy = f"Turn on jax_enable_x64, or convert it yourself with .to({narrow})."
    if narrow.is_inexact:
        raise TypeError(f"to_jax: JAX would round a tensor of {tensor.dtype}. {remedy}")
    narrowed = tensor.to(narrow)
    if not (narrowed.to(tensor.dtype) == tensor).all():
        raise OverflowError(f"to_jax: the values of the tensor do not fit in {narrow}. {remedy}")
    return narrowed


def from_jax(array: jax.Array) -> Tensor:
    """Return a tensor that holds a JAX array. Writing to the tensor leaves the array as it is."""
    if isinstance(array, Tracer):
        raise TypeError(
            "from_jax takes a concrete jax.Array, but JAX is tracing this one. To run tensor code "
            "under a JAX transform, wrap it with jtorch.interop.to_jax_function."
        )
    if not isinstance(array, jax.Array):
        raise TypeError(f"from_jax takes a concrete jax.Array, not {type(array).__name__}")
    if len(array.devices()) > 1:
        raise ValueError(
            f"from_jax: the array is spread over {len(array.devices())} devices, but a tensor "
            "lives on one. Gather it with jax.device_put(array, device)."
        )
    where = jax_devices.device_behind(*array.devices())
    spec = spec_of(array.shape, dtypes.from_numpy_dtype(array.dtype), where)
    with outside_user_settings():
        if array.weak_type:
            array = jax.lax.convert_element_type(array, array.dtype)
        value = Value(spec, array=jax.device_put(array, jax_devices.jax_device(where)))
    value.exported = True
    return wrap(value)


def to_dlpack(tensor: Tensor) -> Any:
    """Return a DLPack capsule of a tensor, which can be consumed once."""
    return tensor.detach().__dlpack__()


def _imported(producer: Any) -> Tensor:
    kind, number = producer.__dlpack_device__()
    if kind == _DLPACK_CPU:
        try:
            capsule = producer.__dlpack__(max_version=(1, 0))
        except TypeError:  # It is older than versions of the protocol.
            capsule = producer.__dlpack__()
        shared = jtorch.from_numpy(array_of(capsule))
        return shared.cuda(number - 1) if number and jax_devices.VIRTUAL_GPUS else shared
    jax_devices.start()
    with outside_user_settings():
        # The owner may write to its memory, and a JAX array must never change.
        return from_jax(jax.dlpack.from_dlpack(producer).copy().block_until_ready())


def from_dlpack(ext_tensor: Any, *, device: Any = None, copy: bool | None = None) -> Tensor:
    """Return a tensor on the memory of another library's array.

    Writes are shared both ways if it is on the CPU and writable.
    """
    if isinstance(ext_tensor, Tensor):
        found = ext_tensor.detach()
    elif isinstance(ext_tensor, jax.Array):
        found = from_jax(ext_tensor)
    else:
        found = _imported(ext_tensor if hasattr(ext_tensor, "__dlpack__") else Producer(ext_tensor))
    return jtorch.asarray(found, device=found.device if device is None else device, copy=copy)
