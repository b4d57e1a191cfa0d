"""Forms of `call` that are unrolled for the types of their operands.

Looping over operands and building lists is half of a tiny op's time. So each combination of types
gets a function without either, which serves the usual call and hands any other to `call`.
"""

import functools
from collections.abc import Callable, Sequence
from types import NoneType
from typing import Any

import numpy as np

from jtorch._core.generated_code import compile_with_source
from jtorch._core.settings import local, process
from jtorch._engine.engine import engine
from jtorch._engine.events import observers
from jtorch._engine.numpy_backend.runner import quiet_context
from jtorch._engine.value import NUMBER_SPECS, Value
from jtorch._tensor.autograd.op_node import OpNode
from jtorch._tensor.base import Tensor, wrap
from jtorch._tensor.dispatch.call import Statics, call, kernels, laid_out
from jtorch._tensor.dispatch.registry import Op

_MAX_COMBINATIONS = 1024
_MAX_LISTED = 4

_CALL = """\
def specialized(op, statics, {operands}):
    try:
        kernel = find_kernel((op, statics, local.autocast, process.settings, {specs}))
    except TypeError:
        kernel = None
    if kernel is None or not kernel.is_plain{overflows}:
        return call(op, ({operands}), statics)
    is_strided = False
{reads}
    is_tracked = ({any_edge}) and local.grad_enabled and op.differentiable
    runs_now = kernel.skips_queue or (kernel.runs_at_call and not is_tracked)
    if runs_now and {all_on_host} and engine.mode.uses_host and not observers:
        value = Value(kernel.outputs[0], quiet_context().run(kernel.host, {arrays})[0])
    else:
        edges = ({edges}) if is_tracked else None
        (value,) = engine.record(kernel, ({values}), edges, runs_now)
    if is_tracked and value.spec.dtype.is_inexact:
        result = wrap(value, (OpNode(kernel, [{values} value], [{edges}]), 0))
    else:
        result = wrap(value)
    return laid_out(op, [result], ({operands}), statics)[0] if is_strided else result
"""
_READ = """\
    value{at} = x{at}._storage._value
    if value{at}.spec is not x{at}._whole_spec:
        value{at} = x{at}._read_view(False)
        if value{at}.borrowed:
            return call(op, ({operands}), statics)
        is_strided = is_strided or (x{at}._strides and op.layout)
    edge{at} = x{at}._edge if x{at}._base is None else x{at}._history()"""

_NAMES = {
    **{each.__name__: each for each in (call, laid_out, wrap, OpNode, Value)},
    **{f"{kind.__name__}_spec": spec for kind, spec in NUMBER_SPECS.items()},
    **{f"{kind.__name__}_scalar": np.dtype(kind).type for kind in NUMBER_SPECS},
    "__name__": __name__, "engine": engine, "find_kernel": kernels.get, "local": local,
    "observers": observers, "process": process, "quiet_context": quiet_context,
}  # fmt: skip


class _Calls(dict[Any, Callable[..., Any]]):
    """By the type of one operand, or those of several, a function of an op, statics and them."""

    def __missing__(self, types: Any) -> Callable[..., Any]:
        if len(self) > _MAX_COMBINATIONS:
            self.clear()
        kinds = tuple(map(_kind, types if isinstance(types, tuple) else [types]))
        is_usual = Tensor in kinds and None not in kinds
        return self.setdefault(types, _specialize(kinds) if is_usual else _call_any)


calls = _Calls()


def call_listed(op: Op, statics: Statics, *operands: Any) -> Any:
    """Apply an op that takes any number of operands."""
    if len(operands) > _MAX_LISTED:
        return call(op, operands, statics)
    return calls[*map(type, operands)](op, statics, *operands)


def _call_any(op: Op, statics: Statics, *operands: Any) -> Any:
    return call(op, operands, statics)


def _kind(operand: type) -> type | None:
    if issubclass(operand, Tensor):
        return None if operand._dispatches else Tensor
    return operand if operand in NUMBER_SPECS or operand is NoneType else None


@functools.cache
def _specialize(kinds: Sequence[type]) -> Callable[..., Any]:
    def listed(tensor: str, number: str = "", absent: str = "", separator: str = ", ") -> str:
        """Join a piece of source for each operand, chosen by its kind."""
        forms = [tensor if k is Tensor else absent if k is NoneType else number for k in kinds]
        pieces = [
            form.format(at=at, kind=kind.__name__, operands=operands)
            for at, (kind, form) in enumerate(zip(kinds, forms))
        ]
        return separator.join(filter(None, pieces)) + "," * (separator == ", ")

    operands = "".join(f"x{at}, " for at in range(len(kinds))).strip()
    integers = [at for at, kind in enumerate(kinds) if kind is int]
    text = _CALL.format(
        operands=operands,
        specs=listed("x{at}._spec", "{kind}_spec", "None"),
        overflows="".join(f" or not -(2**63) <= x{at} < 2**63" for at in integers),
        reads=listed(_READ, separator="\n"),
        any_edge=listed("edge{at}", separator=" or "),
        all_on_host=listed("(host{at} := value{at}.host) is not None", separator=" and "),
        arrays=listed("host{at}", "{kind}_scalar(x{at})"),
        values=listed("value{at}", "Value({kind}_spec, {kind}_scalar(x{at}))"),
        edges=listed("edge{at}", "None"),
    )
    name = f"<jtorch call({', '.join(kind.__name__ for kind in kinds)})>"
    scope: dict[str, Any] = {}
    exec(compile_with_source(text, name), _NAMES, scope)
    return scope["specialized"]
