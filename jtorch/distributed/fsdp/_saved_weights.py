"""Takes whole parameters off the tape, which would otherwise keep them until the backward pass."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from jtorch import Tensor
from jtorch._tensor.tape import Node, OpNode
from jtorch.autograd.function import FunctionNode

Fetch = Callable[[], Sequence[Tensor]]


class _Saved(Sequence[Any]):
    """Stands for the list that a node has saved. Its parameters are fetched when they are read."""

    def __init__(self, saved: list[Any], places: dict[int, int], fetch: Fetch, is_op: bool) -> None:
        self.others = [None if at in places else each for at, each in enumerate(saved)]
        self.places, self.fetch, self.is_op = places, fetch, is_op

    def __len__(self) -> int:
        return len(self.others)

    def __getitem__(self, position: Any) -> Any:
        if position not in self.places:
            return self.others[position]
        whole = self.fetch()[self.places[position]]
        return whole._read() if self.is_op else whole.clone()


def defer_weights(
    nodes: Iterable[Node], start: int, wholes: Sequence[Tensor], fetch: Fetch
) -> None:
    """Have the nodes made since `start`, which lead to these, get `wholes` from `fetch` instead.

    A node that is missed keeps what it has, which costs only memory.
    """
    numbers = {whole._read(): number for number, whole in enumerate(wholes)}
    stack = list(nodes)
    seen = set(stack)
    while stack:
        node = stack.pop()
        for edge in node.edges:
            if edge is not None and edge[0].order < start and edge[0] not in seen:
                seen.add(edge[0])
                stack.append(edge[0])
        if isinstance(node, OpNode | FunctionNode) and type(saved := node.values) is list:
            is_op = isinstance(node, OpNode)
            values = saved if is_op else [_value_of(each) for each in saved]
            if places := {at: numbers[each] for at, each in enumerate(values) if each in numbers}:
                node.values = _Saved(saved, places, fetch, is_op)


def _value_of(saved: Tensor | None) -> Any:
    return saved._read() if type(saved) is Tensor and saved.is_contiguous() else None
