"""The nodes of the autograd tape."""

import itertools
import weakref
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from jtorch._engine.value import Spec

# The node that made a tensor, and which of its outputs the tensor is.
Edge = tuple["Node", int]

# Later nodes get smaller numbers, so a heap yields every node before those that feed it.
next_order = itertools.count(0, -1).__next__


class Node:
    """A step of a computation that gradients can flow back through: a tensor's `grad_fn`."""

    __slots__ = ("__dict__", "__weakref__", "edges", "order", "outputs")

    hooks: "Hooks | None" = None

    def __init__(self, edges: Sequence[Edge | None], outputs: Sequence[Spec | None]) -> None:
        self.edges = edges
        self.outputs = outputs
        self.order = next_order()

    def propagate(self, grads: list[Any], wanted: tuple[bool, ...], keep: bool) -> Sequence[Any]:
        """Turn the outputs' gradients, of which some may be None, into one for each wanted edge.

        Unless `keep` is set, the node lets go of what it saved.
        """
        raise NotImplementedError

    def outline(self) -> Hashable:
        """Return all that `propagate` depends on, if that only records kernels, or else None."""
        return None

    def name(self) -> str:
        """Return the name of the step."""
        return type(self).__name__

    @property
    def next_functions(self) -> tuple[tuple["Node | None", int], ...]:
        """The node and output index that each input came from."""
        return tuple(edge or (None, 0) for edge in self.edges)

    def register_prehook(self, hook: Callable[..., Any]) -> "RemovableHook":
        """Call `hook(grad_outputs)` before this node runs. It may return replacements."""
        return RemovableHook(self.ensure_hooks().before, hook)

    def register_hook(self, hook: Callable[..., Any]) -> "RemovableHook":
        """Call `hook(grad_inputs, grad_outputs)` after this node runs. It may replace the first."""
        return RemovableHook(self.ensure_hooks().after, hook)

    def ensure_hooks(self) -> "Hooks":
        """Return this node's hooks, which most nodes never need."""
        if self.hooks is None:
            self.hooks = Hooks()
        return self.hooks

    def __repr__(self) -> str:
        return f"<{self.name()} object at {id(self):#x}>"


class AccumulateGrad(Node):
    """The end of a path: it stands for a leaf tensor, without keeping that alive."""

    __slots__ = ("leaf",)

    def __init__(self, leaf: Any) -> None:
        super().__init__((), (leaf._spec,))
        self.leaf = weakref.ref(leaf)

    def outline(self) -> Hashable:
        return self.outputs[0]

    @property
    def variable(self) -> Any:
        """The leaf."""
        return self.leaf()


class Hooks:
    """The callbacks on one node."""

    def __init__(self) -> None:
        self.on_output: dict[int, dict[Any, Any]] = {}
        self.before: dict[Any, Any] = {}
        self.after: dict[Any, Any] = {}
        self.accumulated: dict[Any, Any] = {}
        self.retained: dict[int, weakref.ref[Any]] = {}


class RemovableHook:
    """A registered hook. As a context manager, it removes the hook on exit."""

    def __init__(self, hooks: dict[Any, Any], hook: Callable[..., Any]) -> None:
        self._hooks, self.id = hooks, -next_order()
        hooks[self.id] = hook

    def remove(self) -> None:
        """Stop calling the hook."""
        self._hooks.pop(self.id, None)

    def __enter__(self) -> "RemovableHook":
        return self

    def __exit__(self, *exception: object) -> None:
        self.remove()
