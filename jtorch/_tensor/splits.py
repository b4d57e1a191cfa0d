"""Views that tile a tensor, so that one concatenation gives its gradient."""

from collections.abc import Hashable, Sequence

import jax.numpy as jnp
from jax import Array

from jtorch._core import geometry
from jtorch._engine.value import Spec
from jtorch._tensor import views
from jtorch._tensor.autograd.node import Edge, Grads, Mask, Node
from jtorch._tensor.base import Tensor, view_on
from jtorch._tensor.dispatch.declaration import op


def pieces(
    tensor: Tensor, dim: int, sizes: Sequence[int], drop: bool = False
) -> tuple[Tensor, ...]:
    """Return consecutive views along `dim`. With `drop`, each has size one and loses `dim`."""
    parts, start, edge = [], 0, None
    step = views.strides_of(tensor)[dim]
    lead = ((None, None, None),) * dim
    for size in sizes:
        index = ((*lead, 0 if drop else (0, size, None)),)
        spec, strides, _ = views.relative_place(
            geometry.subscript, tensor._spec, tensor._strides, index
        )
        parts.append(view_on(tensor._storage, spec, strides, tensor._offset + start * step))
        edge = views.link(parts[-1], tensor)
        start += size
    if edge is not None:
        node = SplitNode(edge, [view._spec for view in parts], dim, drop)
        for position, view in enumerate(parts):
            view._edge = (node, position)
    return tuple(parts)


class SplitNode(Node):
    """A split, or with `drop` an unbind."""

    def __init__(self, edge: Edge, specs: list[Spec], dim: int, drop: bool) -> None:
        super().__init__([edge], specs)
        self.specs, self.dim, self.drop = specs, dim, drop

    def structure(self) -> Hashable:
        return SplitNode, self.dim, self.drop, *self.specs

    def name(self) -> str:
        return "UnbindBackward0" if self.drop else "SplitBackward0"

    def propagate(self, grads: Grads, wanted: Mask, keep: bool) -> Grads:
        parts = [views.filled(spec, 0) if g is None else g for g, spec in zip(grads, self.specs)]
        return [_join(parts, self.dim, self.drop)]


@op(widen=False)
def _join(parts: Sequence[Array], dim: int, stack: bool) -> Array:
    return (jnp.stack if stack else jnp.concatenate)(parts, dim)
