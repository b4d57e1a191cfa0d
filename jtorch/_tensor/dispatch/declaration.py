"""The declarations, `@op` first, which make every form of an op from its one definition."""

import functools
import inspect
import types
from collections.abc import Callable
from typing import Any, TypeVar

from jtorch._core.generated_code import compile_with_source
from jtorch._tensor.base import Tensor
from jtorch._tensor.dispatch.hook import overridable
from jtorch._tensor.dispatch.layout_rules import Layout
from jtorch._tensor.dispatch.operands import ANY, Dtypes, Role
from jtorch._tensor.dispatch.registry import (
    METHODS,
    OPS,
    Autocast,
    Function,
    Method,
    Op,
    register_method,
)
from jtorch._tensor.dispatch.signatures import signed_like
from jtorch._tensor.dispatch.specialization import call_listed, calls
from jtorch._tensor.methods.generated import OpMethods
from jtorch._tensor.writes import deliver, update

_Function = TypeVar("_Function", bound=Function)
# What the source of an op's function can name.
_NAMES = {"__name__": __name__, "calls": calls, "call_listed": call_listed, "deliver": deliver}


def op(
    *,
    dtypes: Dtypes = ANY,
    method: bool = False,
    inplace: bool = False,
    widen: bool = True,
    autocast: Autocast = None,
    check: Callable[..., None] | None = None,
    symbolic: bool = True,
    differentiable: bool = True,
    layout: Layout | None = None,
    takes_padding: Callable[..., bool] | None = None,
) -> Callable[[Function], Function]:
    """Declare a pure JAX function as an op on tensors. Its annotations give each argument's role.

    Args:
        dtypes: the dtypes accepted, and the one to which operands are converted. A `dtype`
            argument of the op that is not None overrides the operands' own.
        method: also make it a method of Tensor.
        inplace: also make the method whose name ends in an underscore.
        widen: compute 16-bit floats in float32 and round the results once.
        autocast: the precision to run at inside an autocast region.
        check: raises errors that depend on values. It gets the arguments that it names, which may
            include `result`.
        symbolic: False if the function compares a size with `==` to choose what it computes.
        differentiable: False if its floating results never require grad.
        layout: the rule for its results' strides. Without one they are contiguous.
        takes_padding: gets a flag for each dimension of each operand, and returns whether the
            function is right if the flagged ones are padded with zeros. It may read
            `real_shapes()`, and raise to refuse. Only an op that needs its sizes uses this.
    """

    def declare(source: Function) -> Function:
        name = source.__name__.strip("_")
        options = widen, autocast, check, symbolic, differentiable, layout, takes_padding
        declared = Op(name, source, dtypes, *options)
        OPS[f"{source.__module__}.{source.__name__}"] = declared
        declared.function = _function_of(declared)
        return _declare_methods(declared.function, name, method, inplace)

    return declare


def composite(
    *, method: bool = False, inplace: bool = False, out: bool = False
) -> Callable[[Function], Function]:
    """Give a function of tensors the same forms as an op. `out` adds the `out=` argument."""

    def declare(function: Function) -> Function:
        _declare_methods(function, function.__name__, method, inplace)
        if not out:
            return function

        @functools.wraps(function)
        def with_out(*args: Any, out: Any = None, **kwargs: Any) -> Any:
            result = function(*args, **kwargs)
            return result if out is None else deliver(result, out)

        return signed_like(with_out, function, out=True)

    return declare


def method(function: _Function, name: str | None = None) -> _Function:
    """Make a function of tensors a method of Tensor, by default under its own name."""
    _declare(name or function.__name__, Method(function, "method"))
    return function


def attribute(getter: _Function, writable: bool = False) -> _Function:
    """Make a function that returns a view a property of Tensor. Assigning copies into the view."""
    register_method(
        getter.__name__, Method(getter, "writable_property" if writable else "property")
    )
    if not hasattr(OpMethods, getter.__name__):
        setattr(OpMethods, getter.__name__, property(getter))
    return getter


def alias(function: _Function, name: str) -> _Function:
    """Give a function's methods a second name, and return the function."""
    for suffix in ("", "_"):
        if found := METHODS.get(function.__name__ + suffix):
            _declare(name + suffix, found)
    return function


def in_place(function: Function) -> Function:
    """Return the form of a function that writes its result into its first argument."""

    @functools.wraps(function)
    def overwrite(input: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        return update(input, lambda: function(input, *args, **kwargs))

    name = function.__name__.strip("_")
    overwrite.__name__ = overwrite.__qualname__ = f"{name}_"
    overwrite.__doc__ = f"Apply `{name}` in place, and return the tensor."
    return signed_like(overwrite, function, in_place=True)


def _declare_methods(function: Function, name: str, method: bool, inplace: bool) -> Function:
    if method:
        _declare(name, Method(function, "method"))
    if inplace:
        _declare(f"{name}_", Method(function, "in_place"))
    return function


def _declare(name: str, member: Method) -> None:
    """Register a method. Until `tools/generate.py` has written it out, it is attached here."""
    register_method(name, member)
    if not hasattr(OpMethods, name):
        function = in_place(member.function) if member.form == "in_place" else member.function
        setattr(OpMethods, name, overridable(function))


def call_source(declared: Op, reference: str, values: dict[str, str]) -> tuple[str, str | None]:
    """Return the expressions that call an op and then, given its `result`, check the call.

    `reference` is an expression for the Op, and `values` has one for each of its parameters.
    """
    operands, statics, kinds = [], [], []
    for parameter, role, is_list, _ in declared.parameters:
        value = values[parameter.name]
        if role is not Role.STATIC:
            operands.append(f"*{value}" if is_list else value)
        if role is Role.STATIC or is_list:
            statics.append(f"len({value})" if is_list else value)
        # 1, 1.0 and True are equal keys, but they promote differently, and only one is a `dim`.
        if role is Role.STATIC and (parameter.annotation is complex or parameter.name == "dim"):
            kinds.append(f"{value}.__class__")
    fixed = ", ".join(statics + kinds) + "," * (len(statics + kinds) == 1)
    is_listed = not operands or any(each.startswith("*") for each in operands)
    classes = ", ".join(f"type({each})" for each in operands)
    chosen = "call_listed" if is_listed else f"calls[{classes}]"
    called = f"{chosen}({', '.join([reference, f'({fixed})', *operands])})"
    if declared.check is None:
        return called, None
    code = inspect.unwrap(declared.check).__code__
    checked = [values.get(name, name) for name in code.co_varnames[: code.co_argcount]]
    return called, f"{reference}.check({', '.join(checked)})"


def _function_of(declared: Op) -> Function:
    """Return an op's function of tensors. It has the op's own signature, which binds quickly."""
    parameters = [each.declared for each in declared.parameters]
    positional = [each for each in parameters if each.kind is not each.KEYWORD_ONLY]
    keywords = parameters[len(positional) :]
    names = [*(each.name for each in positional), "*", *(each.name for each in keywords), "out"]
    called, check = call_source(declared, "op", {each.name: each.name for each in parameters})
    lines = [f"result = {called}", check, "return result if out is None else deliver(result, out)"]
    text = f"def op({', '.join(names)}):\n" + "".join(f"    {line}\n" for line in lines if line)
    function = types.FunctionType(
        _compiled(text).replace(co_name=declared.name),
        {**_NAMES, "op": declared},
        argdefs=tuple(each.default for each in positional if each.default is not each.empty),
    )
    given = {each.name: each.default for each in keywords if each.default is not each.empty}
    function.__kwdefaults__ = {**given, "out": None}
    functools.update_wrapper(function, declared.source)
    function.op = declared  # type: ignore[attr-defined]
    return signed_like(function, declared.source, out=True)


@functools.cache
def _compiled(text: str) -> types.CodeType:
    """Return the code of the one function that some text defines."""
    module = compile_with_source(text, f"<jtorch op {_compiled.cache_info().currsize}>")
    return next(each for each in module.co_consts if isinstance(each, types.CodeType))
