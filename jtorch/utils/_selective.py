"""Selective checkpointing: the results of chosen ops are kept, and not computed again."""

import collections
import contextlib
import enum
from collections.abc import Callable
from typing import Any, NamedTuple

from jtorch._core.pytree import instances_in, map_leaves
from jtorch._core.settings import local
from jtorch._tensor import OpCall, Tensor, op_mode, tape
from jtorch.ops._operators import OpOverload
from jtorch.utils._aten_calls import arguments_for, operator_for


class CheckpointPolicy(enum.Enum):
    """Whether an op's result is kept for the backward pass, or computed again."""

    MUST_SAVE = 0
    PREFER_SAVE = 1
    MUST_RECOMPUTE = 2
    PREFER_RECOMPUTE = 3


class SelectiveCheckpointContext:
    """The first argument of a policy, which is asked once about each op, after it has run."""

    def __init__(self, *, is_recompute: bool, op_output: Any = None) -> None:
        self.is_recompute, self.op_output = is_recompute, op_output


class _Kept(NamedTuple):
    """A call's result without history, and its node without the operands."""

    specs: list[Any]
    result: Any
    kernel: Any
    values: list[Any]


class _Region:
    """The calls of each op in order. Those that are to be computed again are None."""

    def __init__(self, policy: Callable[..., Any]) -> None:
        self.policy = policy
        self.calls: dict[Any, collections.deque[_Kept | None]]
        self.calls = collections.defaultdict(collections.deque)

    def keep(self, call: OpCall) -> Any:
        result, name = call.run(), call.op.name
        arguments = call.op.arguments(call.operands, call.statics)
        context = SelectiveCheckpointContext(is_recompute=False, op_output=result)
        choice = self.policy(
            context, operator_for(name, arguments), *arguments_for(name, arguments)
        )
        is_kept = choice in (True, CheckpointPolicy.MUST_SAVE, CheckpointPolicy.PREFER_SAVE)
        self.calls[call.op].append(_kept(call, result) if is_kept else None)
        return result

    def replay(self, call: OpCall) -> Any:
        kept = self.calls[call.op].popleft() if self.calls[call.op] else None
        if kept is None or kept.specs != _specs(call):  # `checkpoint` reports what has changed.
            return call.run()
        if kept.kernel is not None:
            given = [each for each in call.operands if each is not None]
            values = list(kept.values)
            edges = [each._history() if isinstance(each, Tensor) else None for each in given]
            for at, each in enumerate(given):
                values[at] = each._read() if isinstance(each, Tensor) else values[at]
            node = tape.OpNode(kept.kernel, values, edges)
            for at, each in enumerate(instances_in(kept.result, Tensor)):
                tape.set_history(each, (node, at) if each.dtype.is_inexact else None)
        return kept.result


def _specs(call: OpCall) -> list[Any]:
    return [isinstance(x, Tensor) and x._spec for x in call.operands if x is not None]


def _kept(call: OpCall, result: Any) -> _Kept | None:
    """Return what replays a call, or None if it was not recorded as one plain node."""
    edges = [edge for each in instances_in(result, Tensor) if (edge := each._history())]
    specs, kernel = _specs(call), None
    values: list[Any] = []
    if edges:
        node = edges[0][0]
        if local.saved_hooks or not isinstance(node, tape.OpNode):
            return None
        kernel, values = node.kernel, list(node.values)
        is_whole = getattr(kernel.definition, "op", None) is call.op
        if not is_whole or specs != [each.number is None and each for each in kernel.inputs]:
            return None
        values[: len(specs)] = [None if spec else each for spec, each in zip(specs, values)]
    copies = map_leaves(lambda x: x if x is None else tape.copy_with_history(x, None), result)
    return _Kept(specs, copies, kernel, values)


class _Mode(contextlib.ExitStack):
    def __init__(self, handler: Callable[[OpCall], Any]) -> None:
        super().__init__()
        self.handler = handler

    def __enter__(self) -> Any:
        self.enter_context(op_mode(self.handler))


def create_selective_checkpoint_contexts(
    policy_fn_or_list: Callable[..., Any] | list[Any], allow_cache_entry_mutation: bool = False
) -> tuple[Any, Any]:
    """Return the contexts, for `checkpoint`'s `context_fn`, that keep some ops' results.

    Args:
        policy_fn_or_list: the operators to keep, such as `ops.aten.mm.default`, or a function of
            `(ctx, operator, *args)` that gives a `CheckpointPolicy`.
        allow_cache_entry_mutation: a hint. A later write never changes what was kept.
    """
    policy = policy_fn_or_list
    if not callable(policy):
        listed = set(policy)
        if not all(isinstance(each, OpOverload) for each in listed):
            raise ValueError(f"Expected overloads such as ops.aten.mm.default, but got {policy}")
        policy = lambda ctx, operator, *args: operator in listed  # noqa: E731
    region = _Region(policy)
    return _Mode(region.keep), _Mode(region.replay)
