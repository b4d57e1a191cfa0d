"""The declarations of ops, and of the Tensor methods that are made from ops and other functions."""

import itertools
import types
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from jtorch._tensor.dispatch.layout_rules import Layout
from jtorch._tensor.dispatch.operands import Dtypes, Parameter, Role, parameters_of

Function = Callable[..., Any]
Autocast = Literal["lower", "float32", "cuda_lower", "cuda_float32", "cpu_float32"] | None


@dataclass(eq=False, slots=True)
class Op:
    """An op's JAX function, and the options that `@op` documents."""

    name: str
    source: Function
    dtypes: Dtypes
    widen: bool
    autocast: Autocast
    check: Function | None
    symbolic: bool
    differentiable: bool
    layout: Layout | None
    takes_padding: Callable[..., bool] | None
    parameters: list[Parameter] = field(init=False)
    function: Function = field(init=False)  # The function of tensors that `@op` returns.

    def __post_init__(self) -> None:
        self.parameters = parameters_of(self.source)

    def arguments(self, operands: Iterable[Any], statics: Iterable[Any]) -> dict[str, Any]:
        """Regroup a call's operands and static values by parameter."""
        remaining, fixed = iter(operands), iter(statics)
        grouped = {}
        for declared, role, is_list, _ in self.parameters:
            if is_list:
                grouped[declared.name] = list(itertools.islice(remaining, next(fixed)))
            else:
                grouped[declared.name] = next(fixed if role is Role.STATIC else remaining)
        return grouped

    def __repr__(self) -> str:
        return f"<op {self.name}>"


class Method(NamedTuple):
    """A member of Tensor that calls a function with the tensor as an argument."""

    function: Function
    form: Literal[
        "method",
        "in_place",
        "property",
        "writable_property",
        "operator",
        "reflected_operator",
        "in_place_operator",
    ]


# Every op, by the module and name of its function.
OPS: dict[str, Op] = {}
# By an op's name, a function that may compute it without reading a view whole, or return None.
REPEATED_FORMS: dict[str, Function] = {}
# What `tools/generate.py` writes into `methods/generated.py`, by the member's name.
METHODS: dict[str, Method] = {}
# What those methods call, by name: an Op, or a function of tensors. They cannot import it, since
# the ops are written in terms of Tensor.
ops: Any = types.SimpleNamespace()


def op_of(function: Function) -> Op | None:
    """Return the declaration behind a function, if `@op` has made it."""
    found = getattr(function, "op", None)
    return found if found is not None and found.function is function else None


def register_method(name: str, method: Method) -> None:
    """Declare a member of Tensor."""
    METHODS[name] = method
    setattr(ops, method.function.__name__, op_of(method.function) or method.function)
