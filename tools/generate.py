"""Write the methods of Tensor that come from ops, and the stubs that tell editors about ops."""

import argparse
import importlib
import importlib.util
import inspect
import re
import subprocess
import sys
from pathlib import Path
from typing import Self

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))

import numpy  # noqa: E402
from declarations import (  # noqa: E402
    BARE_NAMES,
    default_text,
    docstring_lines,
    header,
    indented,
    signatures_of,
    with_numpy_keywords,
    wrapped,
)

import jtorch  # noqa: E402
from jtorch import Tensor, return_types  # noqa: E402
from jtorch._alias import shims, table  # noqa: E402
from jtorch._ops.creation.legacy_types import tensortype  # noqa: E402
from jtorch._tensor.dispatch.declaration import call_source  # noqa: E402
from jtorch._tensor.dispatch.registry import METHODS, op_of, ops  # noqa: E402

MODULES = ["_ops", "fft", "linalg", "special", "nn.functional"]
STUB_TITLE = '"""Written by tools/generate.py from the declarations. Do not edit."""'
# A name may overload a builtin or a method of `object`, and a flag's last overload is `bool`.
STUB_CHECKS = '# mypy: disable-error-code="misc, overload-overlap, override"'
METHODS_TITLE = '''"""Tensor's methods that call ops. Written by tools/generate.py. Do not edit.

Type checkers read `generated.pyi`, which has their overloads.
"""'''
METHODS_IMPORTS = [
    "from jtorch._core import dtypes, layouts",
    "from jtorch._tensor.base import Tensor, TensorBase",
    "from jtorch._tensor.dispatch.hook import (PROCEED, intercept_operator, modes, "
    "overridable_methods, overridable_property, plain_operands)",
    "from jtorch._tensor.dispatch.registry import ops",
    "from jtorch._tensor.dispatch.specialization import calls",
    "from jtorch._tensor.writes import update",
]
# Handlers of `__torch_function__` see these operators as the methods that they stand for.
SHOWN_AS = {
    **{f"__{name}__": name for name in ("add", "sub", "mul", "matmul", "lt", "le", "gt", "ge")},
    **{f"__i{name}__": f"{name}_" for name in ("add", "sub", "mul")},
    "__radd__": "add",
    "__rmul__": "mul",
    "__truediv__": "div",
    "__itruediv__": "div_",
}
ADVICE_DECLARATIONS = """\
_T = TypeVar("_T")

@overload
def _unchanged(target: _T, /, *args: Any, **kwargs: Any) -> _T: ...
@overload
def _unchanged(**kwargs: Any) -> Callable[[_T], _T]: ...
def _never(*args: Any, **kwargs: Any) -> bool: ...

"""


def imports_for(lines, modules, always):
    """Return `always`, and the imports of those `modules` and bare names that some lines use."""
    code = re.sub(r'(?s)""".*?"""', "", "\n".join(lines))
    found = [f"import {name}" for name in modules if re.search(rf"(?<!from )\b{name}\.", code)]
    named = list(always)
    for module, names in BARE_NAMES.items():
        if used := [name for name in names if re.search(rf"\b{name}\b", code)]:
            named.append(f"from {module} import {', '.join(used)}")
    found += sorted(named)
    is_standard = {line: re.split("[ .]", line)[1] in sys.stdlib_module_names for line in found}
    groups = [[line for line in found if is_standard[line] is kind] for kind in (True, False)]
    return [line for group in groups if group for line in (*group, "")]


def stub_file(lines, own_imports=("from jtorch._tensor.tensor import Tensor",)):
    imports = imports_for(lines, ["builtins", "numpy", "jtorch"], own_imports)
    return wrapped([STUB_TITLE, STUB_CHECKS, "", *imports, *lines])


def stub_lines(name, signatures, hidden, doc=None):
    """Return the lines that declare a function. Editors show one docstring for all overloads."""
    lines, decorators = [], ["@overload"] * (len(signatures) > 1)
    for signature in signatures:
        head, body = header(name, signature, hidden, is_stub=True), docstring_lines(doc)
        lines += [*decorators, head, *body] if body else [*decorators, f"{head} ..."]
        doc = None
    return lines


# Methods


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
        return indented(
            [f"return update(self, lambda: {called})" if in_place else f"return {called}"]
        )
    lines = indented([f"result = {called}", check, "return result"])
    if not in_place:
        return lines
    return indented(["def compute() -> Tensor:", *lines, "", "return update(self, compute)"])


def as_method(name, signature, form):
    """Return the signature that a function has as a member of Tensor."""
    first, *rest = (each for each in signature.parameters.values() if each.name != "out")
    result = {"in_place": Tensor, "in_place_operator": Self}.get(form, signature.return_annotation)
    if "operator" in form:
        is_equality = name in ("__eq__", "__ne__")
        operand = object if is_equality else Tensor | complex | numpy.ndarray | numpy.generic
        rest = [inspect.Parameter("other", first.POSITIONAL_OR_KEYWORD, annotation=operand)]
    own = first.replace(name="self", annotation=first.empty, default=first.empty)
    return inspect.Signature([own, *rest], return_annotation=result)


def method_doc(name, function, form):
    """Return a function's docstring, with its first parameter called `self` in prose."""
    if form == "in_place":
        return f"Apply `{name[:-1]}` in place, and return this tensor."
    first = re.compile(rf"(?<![\w.]){parameters_of(function)[0].name}(?![\w(])")
    return re.sub(r"`[^`\n]+`", lambda code: first.sub("self", code[0]), function.__doc__ or "")


def method_lines(name, function, form):
    """Return the lines of a method or a property, after its header."""
    first, *rest = parameters_of(function)
    values = {first.name: "self"} | {each.name: each.name for each in rest}
    doc = docstring_lines(method_doc(name, function, form))
    return [*doc, *body_lines(function, values, form == "in_place")]


def operator_lines(name, function, form):
    """Return the lines of a binary operator, after its header."""
    left, right, *rest = parameters_of(function)
    operands = ("other", "self") if form == "reflected_operator" else ("self", "other")
    values = dict(zip((left.name, right.name), operands))
    values |= {each.name: default_text(each.default) for each in rest}
    return [
        "    if type(self) not in plain_operands or type(other) not in plain_operands or modes:",
        f'        taken = intercept_operator("{SHOWN_AS.get(name, name)}", self, other)',
        "        if taken is not PROCEED:",
        "            return taken",
        *body_lines(function, values, form == "in_place_operator"),
    ]


def setter_lines(name):
    return [f"@{name}.setter", f"def {name}(self, value: Tensor | complex) -> None:"]


def member_source(name, function, form):
    signature = as_method(name, inspect.signature(function, eval_str=True), form)
    body = (operator_lines if "operator" in form else method_lines)(name, function, form)
    lines = ["", *["@overridable_property"] * form.endswith("property")]
    lines += [header(name, signature, METHODS, is_stub=False), *body]
    if form == "writable_property":
        lines += ["", *setter_lines(name), f"    self.{name}.copy_(value)"]
    return lines


def takes_tensor_first(signature):
    return next(iter(signature.parameters.values())).annotation is not complex


def member_stub(name, function, form):
    signatures = [
        as_method(name, each, form) for each in signatures_of(function) if takes_tensor_first(each)
    ]
    lines = stub_lines(name, with_numpy_keywords(signatures), METHODS)
    if form == "writable_property":
        lines += [*setter_lines(name), "    ..."]
    return ["@property", *lines] if form.endswith("property") else lines


def mixins(write):
    """Return the bodies of the two mixins that the registry describes."""
    methods, aliases, operators = [], [], []
    first_names = {member: name for name, member in reversed(METHODS.items())}
    for name, (function, form) in sorted(METHODS.items()):
        if "operator" in form:
            operators += write(name, function, form)
        elif (first := first_names[function, form]) != name:
            aliases.append(f"{name} = {first}")
        else:
            methods += write(name, function, form)
    return indented([*methods, "", *aliases]), indented(operators)


def methods_file():
    methods, operators = mixins(member_source)
    lines = [
        *["@overridable_methods", "class OpMethods(TensorBase):", '    """Ops as methods."""'],
        *["", "    __slots__ = ()", *methods, "", ""],
        *["class Operators(TensorBase):", '    """Ops as binary operators."""'],
        *["", "    __slots__ = ()", *operators],
    ]
    lines = ["if TYPE_CHECKING:", "    import numpy", "", "    import jtorch", "", "", *lines]
    imports = imports_for(lines, ["builtins", "math"], METHODS_IMPORTS)
    future = "from __future__ import annotations"
    return wrapped([*METHODS_TITLE.splitlines(), "", future, "", *imports, *lines])


def methods_stub():
    methods, operators = mixins(member_stub)
    lines = [
        "class OpMethods(TensorBase):",
        *methods,
        "",
        "class Operators(TensorBase):",
        *operators,
    ]
    return stub_file(lines, ["from jtorch._tensor.base import Tensor, TensorBase"])


# Modules


def reexport(name, value):
    """Return the line that declares something other than a function."""
    if isinstance(value, tensortype):  # Programs use these in annotations, to mean any tensor.
        return f"{name} = Tensor"
    for module in sorted(each for each in sys.modules if each.startswith("jtorch._")):
        defines = vars(sys.modules[module]).get(name) is value
        if defines and re.search(rf"^class {name}\b", inspect.getsource(sys.modules[module]), re.M):
            return f"from {module} import {name} as {name}"
    return f"{name}: Any"


def module_stub(module):
    members = {
        name: value
        for name, value in sorted(vars(module).items())
        if re.match(r"[^_]|_foreach_", name) and not inspect.ismodule(value)
    }
    others = [reexport(n, v) for n, v in members.items() if not inspect.isfunction(v)]
    lines = sorted(others, key=lambda line: not line.startswith("from "))
    lines += ["", f"__all__ = [{', '.join(map(default_text, members))}]", ""]
    for name, value in members.items():
        if inspect.isfunction(value):
            signatures = with_numpy_keywords(signatures_of(value))
            lines += stub_lines(name, signatures, members, value.__doc__)
    return stub_file(lines)


def return_types_stub():
    lines = []
    for name in dir(return_types):
        kinds = {"bin_edges": "tuple[Tensor, ...]"} if name == "histogramdd" else {}
        fields = getattr(return_types, name)._fields
        lines += ["", f"class {name}(NamedTuple):"]
        lines += indented(f"{field}: {kinds.get(field, 'Tensor')}" for field in fields)
    return stub_file(lines[1:])


def advice_stub(package):
    """Return the stub of a package, such as `jit`, that only the table of advice provides."""
    typed = {id(shims.unchanged): " = _unchanged", id(shims.never): " = _never"}
    members = dict(table.COMPILER_HINTS.get(package, {}))
    members |= {
        path.split(".")[1]: None for path in table.COMPILER_HINTS if path.startswith(f"{package}.")
    }
    lines = ["from typing import Final as Final"] if members.pop("Final", None) else []
    lines += [name + typed.get(id(value), ": Any") for name, value in sorted(members.items())]
    helpers = ADVICE_DECLARATIONS.splitlines() if any("=" in line for line in lines) else []
    return stub_file([*helpers, *lines], [])


def generated():
    """Return the text that each generated file should hold, by its path."""
    package = Path(jtorch.__file__).parent
    found = {
        package / "_tensor/methods/generated.py": methods_file(),
        package / "_tensor/methods/generated.pyi": methods_stub(),
        package / "return_types.pyi": return_types_stub(),
    }
    for name in MODULES:
        module = importlib.import_module(f"jtorch.{name}")
        found[Path(module.__file__).with_suffix(".pyi")] = module_stub(module)
    for name in {path.partition(".")[0] for path in table.COMPILER_HINTS if path}:
        if not importlib.util.find_spec(f"jtorch.{name}").has_location:
            found[package / f"{name}.pyi"] = advice_stub(name)
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="only fail if a file is out of date")
    check = parser.parse_args().check
    for path, text in generated().items():
        if path.exists() and path.read_text("utf-8") == text:
            continue
        if check:
            sys.exit(f"{path.relative_to(ROOT)} is out of date. Run: python tools/generate.py")
        path.write_text(text, "utf-8")
        if path.suffix == ".py":  # Some stubs are read from the methods, so import those afresh.
            sys.exit(subprocess.call([sys.executable, __file__]))


if __name__ == "__main__":
    main()
