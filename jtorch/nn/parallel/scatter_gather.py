"""Splits nested arguments among devices, and joins nested results."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import jtorch
from jtorch import Tensor


def as_device(device: Any) -> jtorch.device:
    """Return the device that an entry of `device_ids` stands for. -1 is the CPU."""
    if isinstance(device, int):
        return jtorch.device("cpu") if device < 0 else jtorch.device("cuda", device)
    device = jtorch.device(device)
    if device.type == "cuda" and device.index is None:
        return jtorch.device("cuda", jtorch.cuda.current_device())
    return device


def tensors_in(value: Any) -> Iterator[Tensor]:
    """Yield the tensors in nested lists, tuples, mappings and dataclasses."""
    if isinstance(value, Tensor):
        yield value
    elif isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from tensors_in(item)
    elif dataclasses.is_dataclass(value) and not isinstance(value, type):
        for field in dataclasses.fields(value):
            yield from tensors_in(getattr(value, field.name, None))


def _like(model: Any, items: Sequence[Any]) -> Any:
    if isinstance(model, dict):
        return type(model)(zip(model, items))
    return type(model)(*items) if hasattr(model, "_fields") else type(model)(items)


def moved(value: Any, device: jtorch.device) -> Any:
    """Return nested containers with their tensors on a device."""
    if isinstance(value, Tensor):
        return value.to(device)
    if not isinstance(value, dict | list | tuple):
        return value
    old = list(value.values() if isinstance(value, dict) else value)
    new = [moved(item, device) for item in old]
    return value if all(a is b for a, b in zip(old, new)) else _like(value, new)


def scatter(inputs: Any, target_gpus: Sequence[Any], dim: int = 0) -> list[Any]:
    """Return `inputs` for each device, with a chunk of every tensor. Small ones use fewer."""
    if isinstance(inputs, Tensor):
        chunks = inputs.chunk(len(target_gpus), dim)
        return [chunk.to(as_device(device)) for chunk, device in zip(chunks, target_gpus)]
    if isinstance(inputs, dict | list | tuple) and inputs:
        items = inputs.values() if isinstance(inputs, dict) else inputs
        shares = zip(*(scatter(item, target_gpus, dim) for item in items))
        return [_like(inputs, share) for share in shares]
    return [inputs] * len(target_gpus)


def gather(outputs: Sequence[Any], target_device: Any, dim: int = 0) -> Any:
    """Join results of one structure on a device. Scalars become a vector."""
    first = outputs[0]
    if isinstance(first, Tensor):
        join = jtorch.cat if first.ndim else jtorch.stack
        return join([output.to(as_device(target_device)) for output in outputs], dim)
    if first is None:
        return None
    if not isinstance(first, dict | list | tuple):
        raise TypeError(f"gather: cannot join results of type {type(first).__name__}.")
    if any(len(output) != len(first) for output in outputs):
        raise ValueError("gather: all results must have the same number of items.")
    keys = first if isinstance(first, dict) else range(len(first))
    return _like(first, [gather([o[key] for o in outputs], target_device, dim) for key in keys])
