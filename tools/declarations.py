"""Turns a function's signatures and docstring into source text, for `generate.py`."""

import ast
import inspect
import math
import re
import sys
import textwrap
import types
import typing
from inspect import Parameter, Signature
from typing import Any, Literal

import jtorch
from jtorch._core.devices import DeviceLike
from jtorch._core.dtypes import DTypeLike
from jtorch._core.size import ShapeLike, SizeOrShape
from jtorch._ops.creation.factory_options import target
from jtorch._tensor.base import TensorBase
from jtorch._tensor.dispatch.signatures import signed_like

WIDTH = 100
# The names that a generated file may use without their module.
BARE_NAMES = {
    "collections.abc": ["Callable", "Iterable", "Iterator", "Sequence"],
    "typing": [
        *(
            "TYPE_CHECKING",
            "Any",
            "Literal",
            "NamedTuple",
            "Self",
        ),
        *("SupportsIndex", "TypeGuard", "TypeVar", "overload"),
    ],
    "jtorch._core.devices": ["DeviceLike"],
    "jtorch._core.dtypes": ["DTypeLike"],
    "jtorch._core.size": ["ShapeLike", "SizeOrShape"],
}
UNIONS = {"DeviceLike": DeviceLike, "DTypeLike": DTypeLike, "SizeOrShape": SizeOrShape}


# Overloads


def signatures_of(function):
    """Return the ways to call a function: its hand-written overloads, or else its signature."""
    whole, source = inspect.signature(function, eval_str=True), inspect.unwrap(function)
    # `typing` files overloads under the name that the function had before it was published.
    key = types.SimpleNamespace(
        __module__=source.__globals__["__name__"], __qualname__=source.__code__.co_qualname
    )
    written = [_completed(each, whole) for each in typing.get_overloads(key)]
    if "return_indices" in whole.parameters and not written:
        return _pooling_signatures(whole, function.__name__.endswith("_with_indices"))
    return written or [whole]


def _completed(overload, whole):
    """Return an overload's signature, with the keywords that decorators add to its function."""
    found = inspect.signature(overload, eval_str=True)
    is_factory = any(each.kind is each.VAR_KEYWORD for each in found.parameters.values())
    keywords = {"out": "out" in whole.parameters, "keywords_of": target if is_factory else None}
    return inspect.signature(signed_like(lambda: None, found, **keywords))


def _pooling_signatures(whole, always_indices):
    """Poolings are made in a loop over ranks, where overloads cannot be written."""
    pair = tuple[jtorch.Tensor, jtorch.Tensor]
    if always_indices:
        return [whole.replace(return_annotation=pair)]
    flag = whole.parameters["return_indices"]
    without = _replaced(whole, flag.name, flag.replace(annotation=Literal[False]))
    asked = _as_keyword(whole, flag.name, annotation=Literal[True], default=flag.empty)
    results = (without, jtorch.Tensor), (asked, pair), (whole, Any)
    return [each.replace(return_annotation=result) for each, result in results]


def with_numpy_keywords(signatures):
    """Add the overloads that take `axis` and `keepdims`, which `overridable` respells."""
    for ours, numpys in (("keepdim", "keepdims"), ("dim", "axis")):
        signatures = signatures + [
            _as_keyword(each, ours, name=numpys, default=Parameter.empty)
            for each in signatures
            if ours in each.parameters and numpys not in each.parameters
        ]
    return signatures


def _replaced(signature, old, new):
    parameters = signature.parameters.values()
    return signature.replace(parameters=[new if each.name == old else each for each in parameters])


def _as_keyword(signature, old, /, **changes):
    """Change a parameter that is given by keyword, as all after it must then be."""
    parameters = list(signature.parameters.values())
    at = list(signature.parameters).index(old)
    parameters[at] = parameters[at].replace(**changes)
    later = [
        each.replace(kind=max(each.kind, each.KEYWORD_ONLY))
        for each in parameters[at:]
        if each.kind is not each.VAR_POSITIONAL
    ]
    return signature.replace(parameters=[*parameters[:at], *later])


# Text


def type_text(hint, hidden):
    """Return the source of a type, in a scope where the names in `hidden` mean something else."""
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if isinstance(hint, list):
        return f"[{', '.join(type_text(each, hidden) for each in hint)}]"
    if origin in (typing.Union, types.UnionType):
        named = {
            member: name
            for name, union in UNIONS.items()
            if set(typing.get_args(union)) <= set(arguments)
            for member in typing.get_args(union)
        }
        return " | ".join(dict.fromkeys(named.get(x) or type_text(x, hidden) for x in arguments))
    if hint == ShapeLike:
        return "ShapeLike"
    if origin is Literal:
        return f"Literal[{', '.join(map(default_text, arguments))}]"
    if origin:
        return type_text(origin, hidden) + type_text(list(arguments), hidden)
    if hint is ...:
        return "..."
    if hint in (None, types.NoneType):
        return "None"
    if hint in (TensorBase, jtorch.Tensor):
        return "Tensor"
    name, module = hint.__name__, hint.__module__
    if name in BARE_NAMES.get(module, ()) or (module == "builtins" and name not in hidden):
        return name
    for package in (module.partition(".")[0], "jtorch.return_types"):
        if getattr(sys.modules[package], name, None) is hint and package != "inspect":
            return f"{package}.{name}"
    return "Any"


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
    return repr(value).replace("'", '"')


class Source(str):
    """Text that a signature shows as it is."""

    __repr__ = str.__str__


def header(name, signature, hidden, is_stub):
    """Return the line that begins a function."""

    def written(parameter):
        default, hint = parameter.default, parameter.annotation
        if default is not parameter.empty:
            text = default_text(default)
            assert text or is_stub, f"{name} has a default that cannot be written: {default!r}"
            is_literal = text and not re.match(r"-?(dtypes|layouts|math)\.", text)
            default = Source(text if is_literal or not is_stub else "...")
        if hint is not parameter.empty:
            hint = Source(type_text(hint, hidden))
        return parameter.replace(annotation=hint, default=default)

    parameters = Signature([*map(written, signature.parameters.values())])
    return f"def {name}{parameters} -> {type_text(signature.return_annotation, hidden)}:"


def docstring_lines(text):
    """Return the lines of a function's docstring."""
    if not text:
        return []
    text = inspect.cleandoc(text)
    prefix, end = "r" * ("\\" in text), "\n" * ("\n" in text)
    return indented(f'{prefix}"""{text}{end}"""'.splitlines())


def indented(lines):
    return [f"    {line}".rstrip() for line in lines]


def wrapped(lines):
    """Return source with its long lines broken: prose between words, code within brackets."""
    result, in_docstring = [], False
    for line in lines:
        is_code = not in_docstring and '"""' not in line
        in_docstring ^= line.count('"""') == 1
        result += (_broken if is_code else _filled)(line)
    return "\n".join(result) + "\n"


def _margin(line):
    return line[: len(line) - len(line.lstrip())]


def _filled(line):
    return textwrap.wrap(line, WIDTH, subsequent_indent=_margin(line)) if line[WIDTH:] else [line]


def _broken(line):
    opening = re.search(r"[(\[]", line)
    if len(line) <= WIDTH or not opening:
        return [line]
    items, start, depth = [], opening.end(), 0
    for mark in re.finditer(r"[][(),]", line):
        depth += (mark[0] in "([") - (mark[0] in ")]")
        if not depth or (depth == 1 and mark[0] == ","):
            items.append(line[start : mark.start()].strip())
            start = mark.end()
        if not depth:
            break
    margin, rows = _margin(line), []
    for item in filter(None, items):
        if rows and len(f"{rows[-1]} {item},") <= WIDTH:
            rows[-1] += f" {item},"
        else:
            rows.append(f"{margin}    {item},")
    inner = [part for row in rows for part in _broken(row)]
    return [line[: opening.end()], *inner, margin + line[start - 1 :]]
