"""Turns an op's function and the types of a call's arguments into a kernel."""

import dis
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax

from jtorch._core import dtypes, promotion
from jtorch._core.devices import device
from jtorch._core.dtypes import dtype
from jtorch._core.errors import is_interruption
from jtorch._core.settings import local, process
from jtorch._core.size import broadcast_shape
from jtorch._engine.kernel import Definition, TracedKernel
from jtorch._engine.tables import InternTable
from jtorch._engine.value import Spec
from jtorch._tensor.dispatch import operands
from jtorch._tensor.dispatch.operands import PROMOTED, Role
from jtorch._tensor.dispatch.registry import Autocast, Op

# What a call passed for a parameter that is not static.
Passed = Spec | None

_WEAK_ZERO = {"i": 0, "u": 0, "f": 0.0, "V": 0.0, "c": 0j}

_variants: InternTable["Variant"] = InternTable(2048)


def variant_of(op: Op, passed: Sequence[Passed], statics: tuple[Any, ...]) -> "Variant":
    """Return the variant of an op that serves a call."""
    families = [each and each.family for each in passed]
    key = (op, statics, local.autocast, process.settings, *families)
    return _variants.get(key) or _variants.add(key, Variant(op, passed, statics))


class Variant(Definition):
    """An op with its static arguments, dtypes, ranks and device chosen."""

    def __init__(self, op: Op, passed: Sequence[Passed], statics: tuple[Any, ...]) -> None:
        self.op, self.statics = op, statics
        self.absent = [each is None for each in passed]
        self.roles = _check_roles(op, passed, statics)
        given = list(zip(self.roles, (each for each in passed if each is not None)))
        tensors = [(role, each) for role, each in given if each.number is None]
        where = operands.common_device(op.name, tensors)
        self.moves = any(spec.device is not where for _, spec in tensors)
        self.dtype = self._choose_dtype([each for role, each in given if role in PROMOTED], where)
        narrow = self.dtype is not None and self.dtype.is_floating_point and self.dtype.itemsize < 4
        self.widens = op.widen and narrow
        super().__init__(op.name, self._compute, where, op.symbolic)
        self.takes_padding = op.takes_padding
        self.recipe = op.source, statics, self.absent, self.dtype, self.widens, self.settings

    def _choose_dtype(self, promoted: list[Spec], where: device) -> dtype | None:
        if not promoted:
            return None
        asked = self.op.arguments(self.absent, self.statics).get("dtype")
        if asked is not None:
            return self.op.dtypes.resolve(self.op.name, [(0, dtypes.as_dtype(asked))])
        tiers = []
        for each in promoted:
            if each.number is None:
                tier = promotion.DIMENSIONED if each.shape else promotion.ZERO_DIM
                tiers.append((tier, _autocast(self.op.autocast, each.dtype, where)))
            else:
                tiers.append((promotion.NUMBER, promotion.number_dtype(each.number)))
        return self.op.dtypes.resolve(self.op.name, tiers)

    def _compute(self, *arrays: Any) -> list[Any]:
        converted = map(self._convert, self.roles, arrays)
        flat = [None if absent else next(converted) for absent in self.absent]
        arguments = self.op.arguments(flat, self.statics)
        if arguments.get("dtype") is not None:
            arguments["dtype"] = dtypes.as_dtype(arguments["dtype"])
        results, structure = jax.tree.flatten(self.op.source(**arguments))
        self.structure = None if jax.tree_util.treedef_is_leaf(structure) and results else structure
        results = [jnp.asarray(result) for result in results]
        if self.widens and self.dtype is not None:
            return [r.astype(self.dtype.numpy) if r.dtype == "float32" else r for r in results]
        return results

    def _convert(self, role: Role, array: Any) -> Any:
        if role is Role.SCALAR and array.dtype != bool:
            return lax.full_like(_WEAK_ZERO[array.dtype.kind], array.reshape(()))
        if role not in PROMOTED or self.dtype is None:
            return array
        return convert(array, dtypes.float32 if self.widens else self.dtype)

    def checked_kernel(self, inputs: Sequence[Spec]) -> TracedKernel:
        """Return a kernel, or raise an error in PyTorch's terms with no trace of JAX."""
        try:
            return self.kernel(inputs)
        except Exception as error:
            if is_interruption(error):
                raise
            failure = error if _raised_by_op(error) else self._translate(error, inputs)
        vars(failure).pop("__notes__", None)
        failure.__context__ = None
        raise failure.with_traceback(None) from None

    def _translate(self, error: Exception, inputs: Sequence[Spec]) -> Exception:
        specs = [each for each in inputs if each.number is None]
        if "broadcast" in str(error):
            try:
                broadcast_shape(*(spec.shape for spec in specs))
            except RuntimeError as mismatch:
                return mismatch
        listed = ", ".join(map(repr, specs))
        return RuntimeError(f"{self.op.name}: invalid arguments ({listed}): {error}")


def convert(array: Any, target: dtype) -> Any:
    """Return a JAX array in another dtype, by PyTorch's rules."""
    before = dtypes.from_numpy_dtype(array.dtype)
    if before.is_complex and target.kind in "if":
        array = array.real
    if before.is_inexact and target.kind == "i" and target is not dtypes.uint64:
        # XLA saturates where PyTorch wraps, and gives 0 for NaN where x86 gives the least integer.
        array = array.astype("float32") if array.dtype.itemsize < 4 else array
        limit = 2.0**31 if target is dtypes.int32 else 2.0**63
        array = jnp.where(abs(array) < limit, array, -limit).astype("int64")
    return lax.convert_element_type(array, target.numpy)


def _check_roles(op: Op, passed: Sequence[Passed], statics: Sequence[Any]) -> list[Role]:
    """Return the role of each argument that is not None, checking that it can fill it."""
    roles, arguments = [], op.arguments(passed, statics)
    for declared, role, is_list, is_optional in op.parameters:
        given = arguments[declared.name]
        for each in given if is_list else () if role is Role.STATIC else (given,):
            if each is None and is_optional:
                continue
            if role is Role.SCALAR:
                fits = each is not None and each.numel == 1
            else:
                fits = each is not None and (each.number is None or role is Role.OPERAND)
            if not fits:
                found = "None" if each is None else repr(each) if each.number else "Tensor"
                raise TypeError(
                    f"{op.name}(): argument '{declared.name}' {role.value}, not {found}"
                )
            roles.append(role)
    return roles


def _autocast(policy: Autocast, before: dtype, where: device) -> dtype:
    lower = dict(local.autocast).get(where.type)
    if not (policy and lower and before.is_floating_point) or before is dtypes.float64:
        return before
    return {"lower": lower, "float32": dtypes.float32}.get(
        policy.removeprefix(f"{where.type}_"), before
    )


def _raised_by_op(error: Exception) -> bool:
    """Return whether the error comes from a `raise` of ours, and not from inside JAX."""
    last = error.__traceback__
    while last and last.tb_next:
        last = last.tb_next
    assert last is not None
    ours = last.tb_frame.f_globals.get("__name__", "").startswith("jtorch")
    return ours and last.tb_frame.f_code.co_code[last.tb_lasti] == dis.opmap["RAISE_VARARGS"]
