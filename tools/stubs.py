"""Write the stubs that tell editors about ops, whose public forms exist only at run time."""

import argparse
import ast
import importlib
import inspect
import re
import sys
import types
import typing
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))

import jtorch  # noqa: E402

MODULES = ["_ops", "fft", "linalg", "special", "nn.functional"]
HEADER = '''"""Written by tools/stubs.py from the declarations. Do not edit."""

import builtins
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy

import jtorch
from jtorch._tensor.tensor import Tensor
'''
# Private methods and the attributes that users set have no declaration.
CLASS_HEADER = """
class Attached:
    def __new__(cls, *args: Any, **kwargs: Any) -> Any: ...
    def __getattr__(self, name: str) -> Any: ...
    def __setattr__(self, name: str, value: Any) -> None: ...
"""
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
    name, package = hint.__name__, hint.__module__.partition(".")[0]
    if name in COMMON or (package == "builtins" and name not in hidden):
        return name
    is_reachable = getattr(sys.modules[package], name, None) is hint
    return f"{package}.{name}" if is_reachable and package != "inspect" else "Any"


class Source(str):
    """Text that a signature shows as it is."""

    __repr__ = str.__str__


def default_text(value):
    try:
        ast.literal_eval(repr(value))
    except (ValueError, SyntaxError):
        return Source("...")
    return value


def definition(name, function, hidden, is_method=False):
    """Return the lines that declare a function."""
    signature = inspect.signature(function)
    parameters = [
        each.replace(
            annotation=Source(type_text(each.annotation, hidden)),
            default=each.default if each.default is each.empty else default_text(each.default),
        )
        for each in signature.parameters.values()
    ]
    result = type_text(signature.return_annotation, hidden)
    if is_method:
        parameters[0] = parameters[0].replace(name="self", annotation=signature.empty)
        if function.__name__ != name or not name.startswith("__"):
            parameters = [each for each in parameters if each.name != "out"]
    head = f"def {name}{inspect.Signature(parameters)} -> {result}:"
    if name in ("__eq__", "__ne__"):  # Those of `object` return a bool.
        return [f"{head} ...  # type: ignore[override]"]
    summary = (function.__doc__ or "").partition("\n")[0]
    return [head, f'    """{summary}"""'] if summary else [f"{head} ..."]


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
            lines += definition(name, value, members)
    return HEADER + "\n".join(lines) + "\n"


def tensor_stub():
    """Declare what other modules attach to Tensor, as a base class of it."""
    source = ast.parse((ROOT / "jtorch/_tensor/tensor.py").read_text())
    body = next(each.body for each in source.body if isinstance(each, ast.ClassDef))
    own = {each.name for each in body if isinstance(each, ast.FunctionDef)}
    members = {
        name: value
        for name, value in sorted(vars(jtorch.Tensor).items())
        if name not in own and (name.startswith("__") or not name.startswith("_"))
    }
    lines = []
    for name, value in members.items():
        if inspect.isfunction(value):
            lines += definition(name, value, members, is_method=True)
        elif isinstance(value, property):
            hint = getattr(value.fget, "__annotations__", {}).get("return", typing.Any)
            lines += [f"{name}: {type_text(hint, members)}"]
            lines += [f'"""{value.__doc__.splitlines()[0]}"""'] if value.__doc__ else []
    return HEADER + CLASS_HEADER + "".join(f"    {line}\n" for line in lines)


def stubs():
    """Return the text that each stub should hold, by its path."""
    found = {ROOT / "jtorch/_tensor/attached.pyi": tensor_stub()}
    for name in MODULES:
        module = importlib.import_module(f"jtorch.{name}")
        found[Path(module.__file__).with_suffix(".pyi")] = module_stub(module)
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="only fail if a stub is out of date")
    check = parser.parse_args().check
    for path, text in stubs().items():
        if not check:
            path.write_text(text)
        elif not path.exists() or path.read_text() != text:
            sys.exit(f"{path.relative_to(ROOT)} is out of date. Run: python tools/stubs.py")


if __name__ == "__main__":
    main()
