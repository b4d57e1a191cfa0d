"""Splits nested arguments among devices, and joins nested results."""

import operator
from collections.abc import Sequence
from typing import Any

import jtorch
from jtorch import Tensor
from jtorch._core.pytree import Path, flatten, leaves_of, merge
from jtorch.nn.utils.rnn import PackedSequence


def as_device(device: Any) -> jtorch.device:
    """Return the device that an entry of `device_ids` stands for. -1 is the CPU."""
    if isinstance(device, int):
        return jtorch.device("cpu") if device < 0 else jtorch.device("cuda", device)
    device = jtorch.device(device)
    if device.type == "cuda" and device.index is None:
        return jtorch.device("cuda", jtorch.cuda.current_device())
    return device


def moved(value: Any, device: jtorch.device) -> Any:
    """Return nested containers with their tensors on a device: themselves, if none has to move."""
    old, structure = flatten(value, lambda each: isinstance(each, PackedSequence))
    new = [x.to(device) if isinstance(x, Tensor | PackedSequence) else x for x in old]
    return value if all(map(operator.is_, old, new)) else structure.unflatten(new)


def scatter(inputs: Any, target_gpus: Sequence[Any], dim: int = 0) -> list[Any]:
    """Return `inputs` for each device, with a chunk of every tensor. Small ones use fewer."""

    def shares_of(leaf: Any) -> list[Any]:
        if not isinstance(leaf, Tensor):
            return [leaf] * len(target_gpus)
        chunks = leaf.chunk(len(target_gpus), dim)
        return [chunk.to(as_device(device)) for chunk, device in zip(chunks, target_gpus)]

    # An empty container is passed as it is, so that every replica can add to it.
    leaves, structure = flatten(inputs, lambda each: not leaves_of(each))
    return [*map(structure.unflatten, zip(*map(shares_of, leaves)))]


def gather(outputs: Sequence[Any], target_device: Any, dim: int = 0) -> Any:
    """Join results of one structure on a device. Scalars become a vector."""

    def join(leaves: Sequence[Any], path: Path | None) -> Tensor | None:
        first = leaves[0]
        if first is None:
            return None
        if not isinstance(first, Tensor):
            raise TypeError(f"gather: cannot join results of type {type(first).__name__}.")
        parts = [leaf.to(as_device(target_device)) for leaf in leaves]
        return jtorch.cat(parts, dim) if first.ndim else jtorch.stack(parts, dim)

    if len({len(leaves_of(output)) for output in outputs}) > 1:
        raise ValueError("gather: all results must have the same number of items.")
    return merge(outputs, join)
