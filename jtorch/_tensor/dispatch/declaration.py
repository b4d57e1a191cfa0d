"""The `@op` declaration, which makes every public form of an op from its one definition."""

import functools
import inspect
import types
from collections.abc import Callable
from typing import Any, TypeVar

from jtorch._tensor.dispatch.call import call
from jtorch._tensor.dispatch.layout_rules import Layout
from jtorch._tensor.dispatch.operands import ANY, Dtypes, Role
from jtorch._tensor.dispatch.signatures import signed_like
from jtorch._tensor.dispatch.variant import Autocast, Op
from jtorch._tensor.tensor import Tensor

Public = Callable[..., Any]
_Attached = TypeVar("_Attached")

_NUMPY_KEYWORDS = {"axis": "dim", "keepdims": "keepdim"}
_UNSET = object()
# The body that an op has until its first call, which keeps the import fast.
_FIRST_CALL = eval("lambda *args, **kwargs: build()(*args, **kwargs)").__code__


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
) -> Callable[[Callable[..., Any]], Public]:
    """Declare a pure JAX function as an op on tensors. Its annotations give each argument's role.

    Args:
        dtypes: the dtypes accepted, and the one to which operands are converted. A `dtype`
            argument of the op that is not None overrides the operands' own.
        method: also make it a method of Tensor.
        inplace: also make the method whose name ends in an underscore.
        widen: compute 16-bit floats in float32 and round the results once.
        autocast: the precision to run at inside an autocast region.
        check: raises errors that depend on values. It gets the arguments that it names.
        symbolic: False if the function compares a size with `==` to choose what it computes.
        differentiable: False if its floating results never require grad.
        layout: the rule for its results' strides. Without one they are contiguous.
    """

    def declare(source: Callable[..., Any]) -> Public:
        name = source.__name__.strip("_")
        declared = Op(name, source, dtypes, widen, autocast, symbolic, differentiable, layout)
        scope = {"op": declared, "call": call, "check": check, "unset": _UNSET}
        scope["build"] = lambda: _build(declared, scope)
        declared.public = functools.update_wrapper(types.FunctionType(_FIRST_CALL, scope), source)
        return _attach(signed_like(declared.public, source, out=True), name, method, inplace)

    return declare


def declaration_of(function: Public) -> Op:
    """Return the Op behind a function that `op` has made."""
    return function.__globals__["op"]


def composite(
    *, method: bool = False, inplace: bool = False, out: bool = False
) -> Callable[[Public], Public]:
    """Give a function of tensors the same forms as an op. `out` adds the `out=` argument."""

    def declare(function: Public) -> Public:
        @functools.wraps(function)
        def public(*args: Any, **kwargs: Any) -> Any:
            if not kwargs:
                return function(*args)
            target = kwargs.pop("out", None) if out else None
            for numpy_name, ours in renamed:
                if numpy_name in kwargs:
                    kwargs[ours] = kwargs.pop(numpy_name)
            result = function(*args, **kwargs)
            if target is None:
                return result
            return Tensor._deliver(result, target)  # type: ignore[attr-defined]

        signed_like(public, function, out=out)
        code = inspect.unwrap(function).__code__
        names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
        renamed = [pair for pair in _NUMPY_KEYWORDS.items() if pair[1] in names]
        return _attach(public if out or renamed else function, function.__name__, method, inplace)

    return declare


def alias(function: Public, name: str) -> Public:
    """Give a function's methods a second name, and return the function."""
    for suffix in ("", "_"):
        if found := vars(Tensor).get(function.__name__ + suffix):
            setattr(Tensor, name + suffix, found)
    return function


def method(function: _Attached) -> _Attached:
    """Attach a function to Tensor, under its own name."""
    setattr(Tensor, function.__name__, function)  # type: ignore[attr-defined]
    return function


def attribute(getter: Callable[[Tensor], Any]) -> property:
    """Attach a read-only property to Tensor, under its getter's name."""
    made = property(getter)
    setattr(Tensor, getter.__name__, made)
    return made


def _attach(function: Public, name: str, method: bool, inplace: bool) -> Public:
    def in_place(self: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        return self._update(function(self, *args, **kwargs))

    if method:
        setattr(Tensor, name, function)
    if inplace:
        in_place.__name__, in_place.__qualname__ = f"{name}_", f"Tensor.{name}_"
        in_place.__doc__ = f"Apply `{name}` in place, and return this tensor."
        in_place.__wrapped__ = function  # type: ignore[attr-defined]
        setattr(Tensor, f"{name}_", signed_like(in_place, function, in_place=True))
    return function


def _build(declared: Op, scope: dict[str, Any]) -> Public:
    """Give an op's public function a body with its real signature, which Python binds quickly."""
    header, operands, statics, typed, lines = [], [], [], [], []
    names = [parameter.declared.name for parameter in declared.parameters]
    required = [
        p.declared.name for p in declared.parameters if p.declared.default is p.declared.empty
    ]
    for parameter, role, is_list, _ in declared.parameters:
        name = parameter.name
        if parameter.kind is parameter.KEYWORD_ONLY and "*" not in header:
            header.append("*")
        if name in required and not (name == "dim" == required[-1]):
            header.append(name)
        else:
            scope[f"default_{name}"] = _UNSET if name in required else parameter.default
            header.append(f"{name}=default_{name}")
        if role is not Role.STATIC:
            operands.append(f"*{name}" if is_list else name)
        if role is Role.STATIC or is_list:
            statics.append(f"len({name})" if is_list else name)
        if role is Role.STATIC and parameter.annotation is complex:
            typed.append(f"{name}.__class__")  # 1, 1.0 and True are equal, but promote differently.
    header += ["out=None"] if "*" in header else ["*", "out=None"]
    for numpy_name, name in _NUMPY_KEYWORDS.items():
        if name in names and numpy_name not in names:
            header.append(f"{numpy_name}=unset")
            lines.append(f"if {numpy_name} is not unset: {name} = {numpy_name}")
    if required[-1:] == ["dim"]:
        lines.append("if dim is unset: raise TypeError(f\"{op.name}() needs the argument 'dim'\")")
    groups = ["".join(f"{each}, " for each in group) for group in (operands, statics + typed)]
    lines.append(f"result = call(op, ({groups[0]}), ({groups[1]}))")
    if scope["check"]:
        lines.append(f"check({', '.join(inspect.signature(scope['check']).parameters)})")
    scope["Tensor"] = Tensor
    lines.append("return result if out is None else Tensor._deliver(result, out)")
    text = f"def built({', '.join(header)}):\n" + "".join(f" {line}\n" for line in lines)
    exec(compile(text, f"<jtorch.{declared.name}>", "exec"), scope)
    # While tensor subclasses are in use, an op's own body is kept in a second function.
    public, built = vars(declared.public).get("_body", declared.public), scope["built"]
    public.__defaults__, public.__kwdefaults__ = built.__defaults__, built.__kwdefaults__
    public.__code__ = built.__code__.replace(co_name=declared.name)
    return built
