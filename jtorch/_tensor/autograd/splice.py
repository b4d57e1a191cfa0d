"""Records one call on a tape of its own, which forward-mode differentiation then transposes."""

from collections.abc import Sequence
from typing import Any

from jtorch._core.settings import local
from jtorch._tensor.autograd.node import AccumulateGrad, Edge, next_order
from jtorch._tensor.base import Tensor
from jtorch._tensor.views import CopyNode

# As a view's `_base_edge`, this has its history rebuilt from its base's.
_STALE: Any = object()


def root_of(tensor: Tensor) -> Tensor:
    """Return the tensor that a view was cut from, or any other tensor itself."""
    return tensor if tensor._base is None else tensor._base


class Splice:
    """Gives the `watched` roots of a call's `arguments` a new history while the call runs.

    Views follow their roots, and writes reach them, as they always do on the tape. Afterwards
    the call is left on the real tape only if it would have been anyway.
    """

    def __init__(self, arguments: Sequence[Tensor], watched: Sequence[Tensor]) -> None:
        self._grad_enabled = local.grad_enabled
        self.is_recorded = self._grad_enabled and any(each.requires_grad for each in arguments)
        self._watched = {id(each) for each in watched}
        self._roots = {id(root): (root, root._edge) for root in map(root_of, arguments)}
        self._views = [(x, x._edge, x._base_edge) for x in arguments if x._base is not None]
        for view, edge, _ in self._views if self.is_recorded else ():
            if edge and self._is_rebuilt(view) and not root_of(view).requires_grad:
                raise NotImplementedError(
                    "A view of a dual tensor cannot require grad unless that tensor does. Call "
                    "requires_grad_() on the tensor, or clone() the view."
                )
        self._start = next_order()
        self.edges: list[Edge] = [
            (CopyNode([each._edge if self.is_recorded else None], [each._spec]), 0)
            for each in watched
        ]
        outer = {key: edge if self.is_recorded else None for key, (_, edge) in self._roots.items()}
        self._given = outer | dict(zip(map(id, watched), self.edges))
        self._results: list[Tensor] = []

    def _is_rebuilt(self, view: Tensor) -> bool:
        return not self.is_recorded or id(view._base) in self._watched

    def __enter__(self) -> "Splice":
        local.grad_enabled = True
        for key, (root, _) in self._roots.items():
            root._edge = self._given[key]
        for view, _, _ in self._views:
            if self._is_rebuilt(view):
                view._edge, view._base_edge = None, _STALE
        return self

    def changed(self, results: Sequence[Tensor]) -> list[Tensor]:
        """Return the roots that the call has made or written to, given the tensors it returned."""
        self._results = list(results)
        roots = {id(root): root for root in map(root_of, results)}
        roots |= {key: root for key, (root, _) in self._roots.items()}
        return [root for key, root in roots.items() if self._is_new(root._edge, key)]

    def _is_new(self, edge: Edge | None, key: int) -> bool:
        if edge is None or edge is self._given.get(key) or isinstance(edge[0], AccumulateGrad):
            return False
        return edge[0].order < self._start

    def __exit__(self, *exception: object) -> None:
        local.grad_enabled = self._grad_enabled
        for root in () if self.is_recorded else self.changed(self._results):
            root._edge = None
        for key, (root, edge) in self._roots.items():
            if not (self.is_recorded and self._is_new(root._edge, key)):
                root._edge = edge
        for view in self._results:
            if view._base is not None and self._is_rebuilt(view):
                view._edge, view._base_edge = None, _STALE if self.is_recorded else view._base._edge
        for view, edge, base_edge in self._views:
            view._edge, view._base_edge = edge, base_edge
