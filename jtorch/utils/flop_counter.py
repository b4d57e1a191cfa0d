"""Counts the floating-point operations of matrix products and convolutions."""

import collections
import contextlib
import weakref
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Self

from jtorch._core.pytree import instances_in
from jtorch._tensor import OpCall, Tensor, is_dense, is_placeholder, op_mode, tape
from jtorch.nn.modules import module as modules
from jtorch.ops._operators import packet
from jtorch.utils._flops import PRODUCTS, Operand, Product

__all__ = ["FlopCounterMode"]

_GLOBAL = "Global"
# The operator that computes the gradients of another, if it is not the same one.
_BACKWARD = {"addmm": "mm", "baddbmm": "bmm", "convolution": "convolution_backward"}


class FlopCounterMode:
    """A block whose forward and backward passes are counted, by operator and by module.

    A multiplication and its addition count as two. Attention counts every score, masked or not.

    Args:
        mods: a hint: modules are found as they are called.
        depth: how many levels of modules the table shows.
        display: print the table at the end of the block.

    Example:
        >>> from jtorch.utils.flop_counter import FlopCounterMode
        >>> with FlopCounterMode(display=False) as counter:
        ...     _ = nn.Linear(4, 3)(torch.ones(2, 4))
        >>> counter.get_total_flops()
        48
    """

    def __init__(
        self,
        mods: Any = None,
        depth: int | None = 2,
        display: bool = True,
        custom_mapping: dict[Any, Any] | None = None,
    ) -> None:
        if custom_mapping:
            raise NotImplementedError("FlopCounterMode: custom_mapping is not supported")
        self.depth, self.display = depth, display
        self.flop_counts: dict[str, dict[Any, int]] = collections.defaultdict(collections.Counter)
        self._paths: dict[Any, str] = {}
        self._called = [_GLOBAL]
        self._callers: Any = weakref.WeakKeyDictionary()  # Of each node of the tape.

    def __enter__(self) -> Self:
        self.flop_counts.clear()
        current = tape.backward.current
        self._contexts = contexts = contextlib.ExitStack()
        contexts.enter_context(op_mode(self._count_forward))
        contexts.enter_context(modules.register_module_forward_pre_hook(self._enter_module))
        contexts.enter_context(
            modules.register_module_forward_hook(self._exit_module, always_call=True)
        )
        contexts.callback(setattr, current, "inspector", current.inspector)
        self._outer_inspector, current.inspector = current.inspector, self._count_backward
        return self

    def __exit__(self, *exception: object) -> None:
        self._contexts.close()
        if self.display:
            print(self.get_table(self.depth))

    def _enter_module(self, module: modules.Module, args: Any) -> None:
        if module not in self._paths:
            for path, each in module.named_modules(prefix=type(module).__name__):
                self._paths.setdefault(each, path)
        self._called.append(self._paths[module])

    def _exit_module(self, module: modules.Module, args: Any, output: Any) -> None:
        if self._called[-1] == self._paths.get(module):
            self._called.pop()

    def _add(self, scopes: Iterable[str], operator: str, flops: int) -> None:
        for scope in dict.fromkeys(scopes) if flops else ():
            self.flop_counts[scope][packet("aten", operator)] += flops

    def _count_forward(self, call: OpCall) -> Any:
        result = call.run()
        if call.op.name not in PRODUCTS or not all(
            map(is_dense, instances_in(call.operands, Tensor))
        ):
            return result
        results = instances_in(result, Tensor)
        if is_placeholder(results[0]):
            raise NotImplementedError("FlopCounterMode cannot count inside vmap or a JAX transform")
        given = [
            Operand(each._spec) if isinstance(each, Tensor) else each for each in call.operands
        ]
        for product in _products(call.op, given, call.statics, results[0]._spec):
            self._add(self._called, product.operator, 2 * product.multiplications)
        if edge := results[0]._history():
            self._callers[edge[0]] = tuple(self._called)
        return result

    def _count_backward(self, node: Any, grads: Sequence[Any], wanted: Sequence[bool]) -> None:
        if self._outer_inspector is not None:
            self._outer_inspector(node, grads, wanted)
        if not isinstance(node, tape.OpNode):
            return
        variant: Any = node.kernel.definition
        if variant.name.partition("_backward")[0] not in PRODUCTS:
            return
        if variant.name not in PRODUCTS:
            raise NotImplementedError("FlopCounterMode cannot count second derivatives")
        operands = map(Operand, node.kernel.inputs, wanted)
        given = [None if is_absent else next(operands) for is_absent in variant.absent]
        for product in _products(variant.op, given, variant.statics, node.kernel.outputs[0]):
            factors = sum(any(x.is_wanted for x in side) for side in (product.left, product.right))
            operator = _BACKWARD.get(product.operator, product.operator)
            self._add(
                self._callers.get(node, [_GLOBAL]), operator, 2 * factors * product.multiplications
            )

    def get_total_flops(self) -> int:
        """Return the count of the whole block."""
        return sum(self.flop_counts[_GLOBAL].values())

    def get_flop_counts(self) -> dict[str, dict[Any, int]]:
        """Return the count of each operator, for "Global" and for the path of each module."""
        return {scope: dict(counts) for scope, counts in self.flop_counts.items()}

    def get_table(self, depth: int | None = None) -> str:
        """Return the counts as text, down to `depth` levels of modules."""
        depth, total = self.depth if depth is None else depth, self.get_total_flops()
        rows = [("Module", "FLOP", "% Total")]
        for scope in sorted(self.flop_counts, key=lambda scope: (scope != _GLOBAL, scope)):
            level, counts = scope.count(".") + (scope != _GLOBAL), self.flop_counts[scope]
            lines = [(scope, sum(counts.values())), *((f" - {op}", n) for op, n in counts.items())]
            if depth is None or level <= depth:
                rows += [(" " * level + x, f"{n:,}", f"{n / (total or 1):.2%}") for x, n in lines]
        widths = [max(map(len, column)) for column in zip(*rows)]
        return "\n".join(
            f"{a:<{widths[0]}}  {b:>{widths[1]}}  {c:>{widths[2]}}" for a, b, c in rows
        )


def _products(op: Any, operands: Sequence[Any], statics: Any, result: Any) -> Iterator[Product]:
    extra = {"result": result} if op.name == "convolution" else {}
    return PRODUCTS[op.name](**op.arguments(operands, statics), **extra)
