"""The nodes of the autograd tape."""

import collections
import functools
import itertools
import weakref
from collections.abc import Callable, Hashable, Sequence
from typing import TYPE_CHECKING, Any

from jtorch._core.hooks import HookTable, RemovableHandle, add_hook
from jtorch._engine.kernel import Mask
from jtorch._engine.value import Spec

if TYPE_CHECKING:
    from jtorch._tensor.tensor import Tensor

# A gradient for each of a node's outputs, or for each wanted input. Some may be None.
Grads = Sequence[Any]

# Later nodes get smaller numbers, so a heap yields every node before those that feed it.
next_order = itertools.count(0, -1).__next__


class Node:
    """A step of a computation that gradients can flow back through: a tensor's `grad_fn`."""

    __slots__ = ("__dict__", "__weakref__", "edges", "order", "outputs")

    hooks: "Hooks | None" = None
    # Set on a huge view whose user gives its gradient straight to the view's base.
    is_bypassed = False

    def __init__(self, edges: "Sequence[Edge | None]", outputs: Sequence[Spec | None]) -> None:
        self.edges = edges
        self.outputs = outputs
        self.order = next_order()

    def propagate(self, grads: Grads, wanted: Mask, keep: bool) -> Grads:
        """Turn the outputs' gradients, of which some may be None, into one for each wanted edge.

        Unless `keep` is set, the node lets go of what it saved.
        """
        raise NotImplementedError

    def structure(self) -> Hashable:
        """Return all that `propagate` depends on, if that only records kernels, or else None."""
        return None

    def name(self) -> str:
        """Return the name of the step."""
        return type(self).__name__

    @property
    def next_functions(self) -> tuple[tuple["Node | None", int], ...]:
        """The node and output index that each input came from."""
        return tuple((named(edge[0]), edge[1]) if edge else (None, 0) for edge in self.edges)

    @functools.cached_property
    def metadata(self) -> dict[Any, Any]:
        """A dict for the user's notes on this step."""
        return {}

    def __call__(self, *grads: Any) -> Any:
        """Return the gradient of each input, or of the only one, given those of the outputs."""
        if len(grads) != len(self.outputs):
            raise TypeError(f"expected {len(self.outputs)} arguments, got {len(grads)} instead")
        wanted = tuple(map(bool, self.edges))
        found = iter(self.propagate(grads, wanted, True))
        results = tuple([next(found) if want else None for want in wanted])
        return results[0] if len(results) == 1 else results

    def register_prehook(self, hook: Callable[..., Any]) -> RemovableHandle:
        """Call `hook(grad_outputs)` before this node runs. It may return replacements."""
        return add_hook(self.ensure_hooks().before, hook)

    def register_hook(self, hook: Callable[..., Any]) -> RemovableHandle:
        """Call `hook(grad_inputs, grad_outputs)` after this node runs. It may replace the first."""
        return add_hook(self.ensure_hooks().after, hook)

    def ensure_hooks(self) -> "Hooks":
        """Return this node's hooks, which most nodes never need."""
        self.check_observable()
        if self.hooks is None:
            self.hooks = Hooks()
        return self.hooks

    def check_observable(self) -> None:
        """Raise if part of this node's gradient never passes through it."""
        if self.is_bypassed:
            raise RuntimeError(
                "The gradient of this view is never formed, because it repeats its elements too "
                "often. Ask for that of its base, or call contiguous() on the view before using it."
            )

    def __repr__(self) -> str:
        return f"<{self.name()} object at {id(self):#x}>"


# The node that made a tensor, and which of its outputs the tensor is.
Edge = tuple[Node, int]


class AccumulateGrad(Node):
    """The end of a path: it stands for a leaf tensor, without keeping that alive."""

    __slots__ = ("leaf",)

    def __init__(self, leaf: "Tensor") -> None:
        super().__init__((), (leaf._spec,))
        self.leaf = weakref.ref(leaf)

    def structure(self) -> Hashable:
        return self.outputs[0]

    @property
    def variable(self) -> "Tensor | None":
        """The leaf."""
        return self.leaf()


class Hooks:
    """The callbacks on one node."""

    def __init__(self) -> None:
        self.on_output: dict[int, HookTable] = collections.defaultdict(HookTable)
        self.before, self.after, self.accumulated = HookTable(), HookTable(), HookTable()
        self.retained: dict[int, weakref.ref[Tensor]] = {}


class ErrorNode(Node):
    """A step that cannot be differentiated. Trying to raises its message."""

    def __init__(self, edges: Sequence[Edge | None], outputs: int, message: str) -> None:
        super().__init__(edges, [None] * outputs)
        self.message = message

    def name(self) -> str:
        return "Error"

    def propagate(self, grads: Grads, wanted: Mask, keep: bool) -> Grads:
        raise RuntimeError(self.message)


def named(node: Node) -> Node:
    """Give a node that users will see a class of its own name, by which they tell nodes apart."""
    if type(node).__name__ != (name := node.name()):
        node.__class__ = _named_class(type(node), name)  # type: ignore[arg-type]
    return node


@functools.lru_cache(1024)
def _named_class(kind: type[Node], name: str) -> type[Node]:
    return type(name, (kind,), {"__slots__": ()})
