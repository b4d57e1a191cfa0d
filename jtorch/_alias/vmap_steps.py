"""`_functorch.vmap`, where a package may replace the steps that take containers in and out of vmap.

A container with a shape of its own needs that, since a pytree is rebuilt from its leaves alone.
The steps call back with each tensor, and with a *level* that tells which vmap they mean.
"""

import contextlib
import functools
import itertools
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from jtorch._core.containers import BUILT_IN_TYPES
from jtorch._core.pytree import TreeSpec, aligned
from jtorch._tensor import Tensor, tape
from jtorch.func import _batching
from jtorch.utils._pytree import tree_leaves, tree_map

# No level recurs, because packages cache by it, and a slice lasts for only one call.
_new_levels = itertools.count(1)
_callbacks: dict[int, Callable[[Any, Any], Any]] = {}


@contextlib.contextmanager
def _answering(level: int, callback: Callable[[Any, Any], Any]) -> Iterator[int]:
    _callbacks[level] = callback
    try:
        yield level
    finally:
        del _callbacks[level]


def _answer(level: int, leaf: Any, dim: int | None) -> Any:
    if level not in _callbacks:
        raise NotImplementedError("A batch dimension can be removed only by vmap itself.")
    return _callbacks[level](leaf, dim)


def _add_batch_dim(tensor: Tensor, in_dim: int, level: int) -> Tensor:
    """Return one slice. A lazy container asks for these while the function runs."""
    batch: Any = next((each for each in tape.captures if _level_of(each) == level), None)
    if batch is None:
        raise RuntimeError(f"No vmap of level {level} is running.")
    return batch.slice_of(tensor, in_dim)


def _remove_batch_dim(tensor: Tensor, level: int, batch_size: int, out_dim: int | None) -> Tensor:
    return _answer(level, tensor, out_dim)


def _maybe_remove_batch_dim(name: str, leaf: Any, level: int, size: int, out_dim: Any) -> Any:
    return _answer(level, leaf, out_dim)


def _get_name(func: Callable[..., Any]) -> str:
    return getattr(func, "__name__", type(func).__name__)


def _broadcast_to_and_flatten(tree: Any, treespec: TreeSpec) -> list[Any] | None:
    return aligned(tree, treespec.unflatten([0] * treespec.num_leaves), True)


def maybe_get_level(tensor: Tensor) -> int:
    """Return the level of the transform whose inputs a tensor depends on, or -1."""
    capture = tape.held_capture(tensor)
    return -1 if capture is None else _level_of(capture)


def maybe_current_level() -> int | None:
    """Return the level of the innermost transform that is running, if any is."""
    return _level_of(tape.captures[-1]) if tape.captures else None


def _level_of(capture: Any) -> int:
    for each in [*tape.captures, capture]:  # Outer ones first, so that theirs are lower.
        vars(each).setdefault("level", next(_new_levels))
    return capture.level


def _steps_for(tree: Any) -> Any:
    """Return the replaced steps by name, if a tree holds a container that may need them."""
    steps = vars(sys.modules["jtorch._functorch.vmap"])
    if not {"_process_batched_inputs", "_create_batched_inputs", "_unwrap_batched"} <= steps.keys():
        return None
    parts = tree_leaves(tree, lambda part: type(part) not in BUILT_IN_TYPES)
    others = [each for each in parts if not isinstance(each, Tensor | np.ndarray)]
    return steps if any(hasattr(each, "shape") for each in others) else None


class ReplaceableNesting(_batching.Nesting):
    """Leaves a container that has a shape to the steps that a package has put in place."""

    def inputs(self, in_dims: Any, args: Any) -> tuple[int, Callable[[Any], Any]]:
        if not (steps := _steps_for(args)):
            return super().inputs(in_dims, args)
        # What the steps cache on these copies goes away with them.
        copies = tree_map(lambda leaf: leaf, args)
        size, dims, parts, spec = steps["_process_batched_inputs"](in_dims, copies, self.func)

        def slices(batch: Any) -> Any:
            return steps["_create_batched_inputs"](dims, parts, _level_of(batch), spec)

        return size, slices

    def outputs(self, batch: Any, result: Any, out_dims: Any) -> Callable[[list[Any]], Any]:
        if not (steps := _steps_for(result)):
            return super().outputs(batch, result, out_dims)
        size = batch.size
        unwrap = functools.partial(steps["_unwrap_batched"], result, out_dims)

        def note(leaf: Any, dim: int | None) -> Any:
            batch.take(leaf, dim)
            return leaf if dim is None else leaf.expand(size, *leaf.shape).movedim(0, dim)

        def rebuild(leaves: list[Any]) -> Any:
            remaining = iter(leaves)
            with _answering(next(_new_levels), lambda leaf, dim: next(remaining)) as level:
                return unwrap(level, size, self.func)

        # The results exist only once the batch has closed, so a first pass just lists them.
        with _answering(_level_of(batch), note) as level:
            unwrap(level, size, self.func)
        return rebuild


_batching.Nesting.chosen = ReplaceableNesting
