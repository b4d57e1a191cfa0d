"""The path that every call of an op takes: find its kernel, queue it, extend the tape."""

import functools
import itertools
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from jtorch._core.devices import device
from jtorch._core.settings import local, process
from jtorch._engine import policy
from jtorch._engine.capture import captures
from jtorch._engine.engine import engine
from jtorch._engine.kernel import TracedKernel
from jtorch._engine.tables import InternTable
from jtorch._engine.value import NUMBER_SPECS, Spec, Value
from jtorch._tensor import views
from jtorch._tensor.autograd.node import Edge
from jtorch._tensor.autograd.op_node import record_with_history
from jtorch._tensor.base import Tensor, from_host, wrap
from jtorch._tensor.dispatch import op_modes
from jtorch._tensor.dispatch.layout_rules import Order
from jtorch._tensor.dispatch.registry import REPEATED_FORMS, Op
from jtorch._tensor.dispatch.variant import Variant, variant_of

Statics = tuple[Any, ...]

kernels: InternTable[TracedKernel] = InternTable(8192)
_PLAIN_STATICS = {int, float, bool, str, type(None)}
_KEY_PREFIX = 4  # The items of a kernel's key that come before its operands' specs.
# Only a view of more elements than this is offered to one of the REPEATED_FORMS.
LARGE_VIEW = 1 << 24


def call(op: Op, operands: Sequence[Any], statics: Statics) -> Any:
    """Apply an op to its operands, which are tensors, numbers or None, and its static arguments."""
    key: list[Any] = [op, statics, local.autocast, process.settings]
    values: list[Value] = []
    edges: list[Edge | None] = []
    is_borrowed = is_strided = False
    for each in operands:
        if isinstance(each, Tensor):
            value = each._storage._value
            if value.spec is not each._whole_spec:
                if each._dispatches:
                    return each._dispatch_op(op.function, op.arguments(operands, statics))
                if each._spec.numel > LARGE_VIEW and op.name in REPEATED_FORMS:
                    found = _by_repeated_form(op, operands, statics)
                    if found is not None:
                        return found
                value = each._read_view(False)
                is_borrowed = is_borrowed or value.borrowed
                is_strided = is_strided or each._strides is not None
            key.append(value.spec)
            values.append(value)
            edges.append(each._edge if each._base is None else each._history())
        elif each is None:
            key.append(None)
        else:
            try:
                spec: Any = NUMBER_SPECS[each.__class__]
                values.append(Value(spec, spec.dtype.numpy.type(each)))
            except (KeyError, OverflowError):
                spec = None
            if spec is None:
                return call(op, [*map(_as_operand, itertools.repeat(op), operands)], statics)
            key.append(spec)
            edges.append(None)
    try:
        kernel = kernels.get(tuple(key))
    except TypeError:  # A list among the static arguments.
        kernel = kernels.get((op, statics := _frozen(statics), *key[2:]))
    if kernel is None and key[3].has_op_modes:
        if op_modes.state.handlers:
            return op_modes.offer_op(call, op, operands, statics)
        key[1:3] = _frozen(statics), (key[2],)  # Under the usual key, the next call would find it.
        kernel = kernels.get(tuple(key))
    is_tracked = any(edges) and local.grad_enabled and op.differentiable
    if kernel is not None:
        at_once = kernel.runs_at_call
    else:
        key[1] = statics = _frozen(statics)
        variant = variant_of(op, key[_KEY_PREFIX:], statics)
        if variant.moves:
            return call(op, _moved(operands, variant.device), statics)
        kernel, at_once = _new_kernel(
            variant, tuple(key), is_tracked or any(map(Value.is_pending, values))
        )

    if is_borrowed and (is_tracked or captures):
        values, is_borrowed = [*map(_owned, values)], False
    if is_tracked:
        results = record_with_history(kernel, values, edges)
    elif is_borrowed:
        results = [*map(wrap, engine.run_now(kernel, values))]
    else:
        outputs = engine.record(kernel, values, None, at_once)
        results = [wrap(outputs[0])] if len(outputs) == 1 else [*map(wrap, outputs)]
    if op.layout is not None and (is_strided or op.layout.always):
        results = laid_out(op, results, operands, statics)
    structure = kernel.definition.structure
    return results[0] if structure is None else structure.unflatten(results)


def _by_repeated_form(op: Op, operands: Sequence[Any], statics: Statics) -> Any:
    if any(isinstance(each, Tensor) and each._dispatches for each in operands):
        return None
    return REPEATED_FORMS[op.name](op.function, **op.arguments(operands, statics))


def _new_kernel(
    variant: Variant, key: tuple[Any, ...], must_queue: bool
) -> tuple[TracedKernel, bool]:
    """Return the kernel for a key that has none, and whether to run it at once."""
    specs: list[Spec] = [each for each in key[_KEY_PREFIX:] if each is not None]
    kernel = variant.checked_kernel(specs)
    engine.check_room(kernel.outputs)
    # A capture is known by its kernels, so they must be the same objects next time.
    may_run = engine.mode.uses_host and not (must_queue or captures)
    if may_run and policy.runs_first_call_at_once(kernel):
        # Most new shapes never return, and keeping their kernels would wake the garbage collector.
        return kernel, True
    op, is_single = variant.op, variant.structure is None
    is_large = any(spec.numel > LARGE_VIEW for spec in (*specs, *kernel.outputs))
    kernel.is_plain = is_single and not (is_large or (op.layout and op.layout.always))
    kernel = kernels.add(key, kernel)
    return kernel, kernel.runs_at_call


def _moved(operands: Sequence[Any], where: device) -> list[Any]:
    return [each.to(where) if isinstance(each, Tensor) else each for each in operands]


def laid_out(
    op: Op, results: list[Tensor], operands: Sequence[Any], statics: Statics
) -> list[Tensor]:
    """Give the results of a call the strides that the op's layout asks for."""
    given: list[Any] = []
    for each in (*results, *operands):
        if isinstance(each, Tensor):
            given += each._spec, each._strides
    orders = _orders(op, statics, len(results), *given)
    if orders is None:
        return results
    return [t if order is None else views.reordered(t, order) for t, order in zip(results, orders)]


@functools.lru_cache(4096)
def _orders(op: Op, statics: Statics, count: int, *given: Any) -> Sequence[Order | None] | None:
    assert op.layout is not None
    tensors = [(spec.shape, strides) for spec, strides in zip(given[::2], given[1::2])]
    shapes, operands = [shape for shape, _ in tensors[:count]], tensors[count:]
    orders = op.layout.orders(shapes, operands, op.arguments(itertools.repeat(None), statics))
    return orders if any(orders) else None


def _owned(value: Value) -> Value:
    return Value(value.spec, value.host.copy()) if value.borrowed else value


def _as_operand(op: Op, each: Any) -> Any:
    """Return a NumPy value, a subclass of a number or a very large integer in a usual form."""
    if each is None or isinstance(each, Tensor):
        return each
    if isinstance(each, np.ndarray):
        return from_host(each.copy())
    number = each.item() if isinstance(each, np.generic) else each
    for kind in NUMBER_SPECS:
        if isinstance(number, kind):
            if isinstance(number, int) and 2**63 <= number < 2**64:
                return from_host(np.uint64(number))
            if isinstance(number, int) and not -(2**63) <= number < 2**63:
                raise OverflowError(f"{op.name}(): {number} does not fit in 64 bits")
            return kind(number)
    raise TypeError(f"{op.name}(): expected a Tensor or a number, not {type(each).__name__}")


def _frozen(static: Any) -> Any:
    """Return a static argument as plain, hashable Python."""
    if isinstance(static, (tuple, list, range)):
        return tuple(
            [each if each.__class__ in _PLAIN_STATICS else _frozen(each) for each in static]
        )
    if isinstance(static, (Tensor, np.ndarray, np.generic)):
        return _frozen(static.tolist())
    if not isinstance(static, Hashable):
        raise TypeError(
            f"expected a number, a string or a list of them, not {type(static).__name__}"
        )
    return static
