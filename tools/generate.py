"""Write the methods of Tensor that come from ops, and the stubs that tell editors about ops."""

import argparse
import ast
import importlib
import inspect
import math
import re
import subprocess
import sys
import types
import typing
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))

import jtorch  # noqa: E402
from jtorch._tensor.dispatch.declaration import call_source  # noqa: E402
from jtorch._tensor.dispatch.registry import METHODS, op_of, ops  # noqa: E402

MODULES = ["_ops", "fft", "linalg", "special", "nn.functional"]
HEADER = '''"""Written by tools/generate.py from the declarations. Do not edit."""

import builtins
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy

import jtorch
from jtorch._tensor.tensor import Tensor
'''
METHODS_HEADER = '''"""Tensor's methods that call ops. Written by tools/generate.py."""

from __future__ import annotations

import builtins
import math
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from jtorch._core import dtypes, layouts
from jtorch._tensor.base import Tensor, TensorBase
from jtorch._tensor.dispatch.call import call
from jtorch._tensor.dispatch.hook import (
    PROCEED,
    intercept_operator,
    modes,
    overridable_methods,
    overridable_property,
    plain_operands,
)
from jtorch._tensor.dispatch.registry import ops
from jtorch._tensor.writes import update

if TYPE_CHECKING:
    import numpy

    import jtorch
'''
# Handlers of `__torch_function__` see these operators as the methods that they stand for.
SHOWN_AS = {
    **{f"__{name}__": name for name in ("add", "sub", "mul", "matmul", "lt", "le", "gt", "ge")},
    **{f"__i{name}__": f"{name}_" for name in ("add", "sub", "mul")},
    "__radd__": "add",
    "__rmul__": "mul",
    "__truediv__": "div",
    "__itruediv__": "div_",
}
COMMON = {"Tensor", "Any", "Callable", "Iterator", "Sequence"}


def type_text(hint, hidden):
    """Return the source of a type, in a scope where the names in `hidden` mean something else."""
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if isinstance(hint, list):
        return f"[{', '.join(type_text(each, hidden) for each in hint)}]"
    if origin in (typing.Union, types.UnionType):
        return " | ".join(type_text(each, hidden) for each in arguments)
    if origin:
        return type_text(origin, hidden) + type_text(list(arguments), hidden)
    if hint is ...:
        return "..."
    if hint in (None, types.NoneType):
        return "None"
    if hint is jtorch.Tensor.__mro__[-2]:
        return "Tensor"
    name, package = hint.__name__, hint.__module__.partition(".")[0]
    if name in COMMON or (package == "builtins" and name not in hidden):
        return name
    is_reachable = getattr(sys.modules[package], name, None) is hint
    return f"{package}.{name}" if is_reachable and package != "inspect" else "Any"


class Source(str):
    """Text that a signature shows as it is."""

    __repr__ = str.__str__


def default_text(value):
    """Return the source of a default value, or None if it has none."""
    if isinstance(value, jtorch.dtype | jtorch.layout | jtorch.memory_format):
        return f"{'dtypes' if isinstance(value, jtorch.dtype) else 'layouts'}.{value.name}"
    if isinstance(value, float) and math.isinf(value):
        return repr(value).replace("inf", "math.inf")
    try:
        ast.literal_eval(repr(value))
    except (ValueError, SyntaxError):
        return None
    return repr(value)


def header(name, parameters, result, hidden, is_stub):
    """Return the line that begins a function."""

    def written(parameter):
        default, hint = parameter.default, parameter.annotation
        if default is not parameter.empty:
            text = default_text(default)
            assert text or is_stub, f"{name} has a default that cannot be written: {default!r}"
            default = Source("..." if is_stub and text != repr(default) else text)
        return parameter.replace(annotation=Source(type_text(hint, hidden)), default=default)

    signature = inspect.Signature([*map(written, parameters)])
    return f"def {name}{signature} -> {type_text(result, hidden)}:"


def summary_lines(text):
    summary = (text or "").partition("\n")[0]
    return [f'    """{summary}"""'] if summary else []


def stub_lines(name, function, hidden):
    """Return the lines that declare a function."""
    signature = inspect.signature(function)
    parameters, result = signature.parameters.values(), signature.return_annotation
    head = header(name, parameters, result, hidden, is_stub=True)
    return [head, *(summary_lines(function.__doc__) or ["    ..."])]


def parameters_of(function):
    return [each for each in inspect.signature(function).parameters.values() if each.name != "out"]


def invocation(function, values):
    """Return an expression that calls a function, and one that checks its `result` or None."""
    declared, reference = op_of(function), f"ops.{function.__name__}"
    assert getattr(ops, function.__name__) in (declared, function), f"two are named {reference}"
    if declared is not None:
        return call_source(declared, reference, values | {"out": "None"})
    spelled = {
        inspect.Parameter.VAR_POSITIONAL: "*{value}",
        inspect.Parameter.KEYWORD_ONLY: "{name}={value}",
        inspect.Parameter.VAR_KEYWORD: "**{value}",
    }
    arguments = [
        spelled.get(each.kind, "{value}").format(name=each.name, value=values[each.name])
        for each in parameters_of(function)
    ]
    return f"{reference}({', '.join(arguments)})", None


def body_lines(function, values, in_place):
    called, check = invocation(function, values)
    if not check:
        return [
            f"    return update(self, lambda: {called})" if in_place else f"    return {called}"
        ]
    lines = [f"    result = {called}", f"    {check}", "    return result"]
    if not in_place:
        return lines
    nested = [f"    {line}" for line in lines]
    return ["    def compute() -> Tensor:", *nested, "    return update(self, compute)"]


def method_lines(name, function, form):
    """Return the lines of a method or a property."""
    first, *rest = parameters_of(function)
    parameters = [first.replace(name="self", annotation=jtorch.Tensor), *rest]
    values = {first.name: "self"} | {each.name: each.name for each in rest}
    result, doc = inspect.signature(function).return_annotation, function.__doc__
    if form == "in_place":
        result, doc = jtorch.Tensor, f"Apply `{name[:-1]}` in place, and return this tensor."
    head = header(name, parameters, result, METHODS, is_stub=False)
    lines = [head, *summary_lines(doc), *body_lines(function, values, form == "in_place")]
    if form == "writable_property":
        setter = f"def {name}(self: Tensor, value: Tensor | complex) -> None:"
        lines += [
            "",
            f"@{name}.setter  # type: ignore[no-redef]",
            setter,
            f"    self.{name}.copy_(value)",
        ]
    return ["@overridable_property", *lines] if form.endswith("property") else lines


def operator_lines(name, function, form):
    """Return the lines of a binary operator."""
    left, right, *rest = parameters_of(function)
    operands = ("other", "self") if form == "reflected_operator" else ("self", "other")
    values = dict(zip((left.name, right.name), operands))
    values |= {each.name: default_text(each.default) for each in rest}
    is_equality = name in ("__eq__", "__ne__")  # Those of `object` return a bool.
    operand = "object" if is_equality else "Tensor | complex | numpy.ndarray"
    remark = "  # type: ignore[override]" * is_equality
    return [
        f"def {name}(self: Tensor, other: {operand}) -> Tensor:{remark}",
        "    if type(self) not in plain_operands or type(other) not in plain_operands or modes:",
        f"        taken = intercept_operator({SHOWN_AS.get(name, name)!r}, self, other)",
        "        if taken is not PROCEED:",
        "            return taken",
        *body_lines(function, values, form == "in_place_operator"),
    ]


def methods_file():
    """Return the source of the two mixins that the registry describes."""
    methods = ["@overridable_methods", "class OpMethods(TensorBase):", '    """Ops as methods."""']
    operators = ["class Operators(TensorBase):", '    """Ops as binary operators."""']
    for lines in (methods, operators):
        lines += ["", "    __slots__ = ()"]
    first_names = {member: name for name, member in reversed(METHODS.items())}
    aliases = []
    for name, (function, form) in sorted(METHODS.items()):
        if "operator" not in form and (first := first_names[function, form]) != name:
            aliases.append(f"    {name} = {first}")
            continue
        lines, write = (
            (operators, operator_lines) if "operator" in form else (methods, method_lines)
        )
        lines += ["", *(f"    {line}".rstrip() for line in write(name, function, form))]
    return "\n".join([METHODS_HEADER, "", *methods, "", *aliases, "", "", *operators, ""])


def reexport(name, value):
    """Return the line that declares something other than a function."""
    for module in sorted(each for each in sys.modules if each.startswith("jtorch._")):
        defines = vars(sys.modules[module]).get(name) is value
        if defines and re.search(rf"^class {name}\b", inspect.getsource(sys.modules[module]), re.M):
            return f"from {module} import {name} as {name}"
    return f"{name}: Any"


def module_stub(module):
    members = {
        name: value
        for name, value in sorted(vars(module).items())
        if not name.startswith("_") and not inspect.ismodule(value)
    }
    lines = [reexport(n, v) for n, v in members.items() if not inspect.isfunction(v)] + [""]
    for name, value in members.items():
        if inspect.isfunction(value):
            lines += stub_lines(name, value, members)
    return HEADER + "\n".join(lines) + "\n"


def generated():
    """Return the text that each generated file should hold, by its path."""
    found = {ROOT / "jtorch/_tensor/methods/generated.py": methods_file()}
    for name in MODULES:
        module = importlib.import_module(f"jtorch.{name}")
        found[Path(module.__file__).with_suffix(".pyi")] = module_stub(module)
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="only fail if a file is out of date")
    check = parser.parse_args().check
    for path, text in generated().items():
        if path.exists() and path.read_text() == text:
            continue
        if check:
            sys.exit(f"{path.relative_to(ROOT)} is out of date. Run: python tools/generate.py")
        path.write_text(text)
        if path.suffix == ".py":  # Some stubs are read from the methods, so import those afresh.
            sys.exit(subprocess.call([sys.executable, __file__]))


if __name__ == "__main__":
    main()
