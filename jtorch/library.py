"""Custom operators: Python functions of tensors, with a name and a gradient of their own."""

import ast
import functools
import inspect
import re
from collections.abc import Callable
from typing import Any

from jtorch._tensor import Tensor
from jtorch.autograd import Function
from jtorch.autograd.grad_mode import is_grad_enabled

__all__ = [
    "CustomOpDef",
    "Library",
    "custom_op",
    "define",
    "impl",
    "impl_abstract",
    "register_autograd",
    "register_fake",
    "register_kernel",
]

_Function = Callable[..., Any]

_DEVICE_TYPES = {
    **{key: key.lower() for key in ("CPU", "CUDA", "Meta")},
    **dict.fromkeys(("CompositeExplicitAutograd", "CompositeImplicitAutograd")),
}

registry: dict[str, "CustomOpDef"] = {}


class CustomOpDef:
    """An operator made by `custom_op`. Autograd does not look inside it."""

    def __init__(self, name: str, function: _Function, device_types: Any, mutates: bool) -> None:
        functools.update_wrapper(self, function)
        self._name, self._signature = name, inspect.signature(function)
        self._mutates = mutates
        self._is_composite = False  # Whether autograd looks inside its kernel after all.
        self._kernels: dict[str | None, _Function] = {}
        self._backward: _Function | None = None
        self._setup_context: _Function | None = None
        self.default = self
        self.register_kernel(device_types, function)

    def register_kernel(self, device_types: Any, fn: _Function | None = None) -> Any:
        """Run `fn` on one type of device, on several, or with None on all others."""
        if fn is None:
            return functools.partial(self.register_kernel, device_types)
        many = isinstance(device_types, list | tuple)
        self._kernels |= dict.fromkeys(device_types if many else [device_types], fn)
        return fn

    def register_fake(self, fn: _Function) -> _Function:
        """Run `fn` on meta tensors, to give the results' shapes."""
        return self.register_kernel("meta", fn)

    def register_autograd(self, backward: _Function, *, setup_context: Any = None) -> None:
        """Differentiate by `backward(ctx, *grads)`, after `setup_context(ctx, inputs, output)`."""
        if self._mutates:
            raise RuntimeError(
                f"Cannot register autograd formula for non-functional operator {self._name}: the "
                "tape would miss its writes. Have it return new tensors."
            )
        self._backward, self._setup_context = backward, setup_context

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        bound = self._signature.bind(*args, **kwargs)
        bound.apply_defaults()
        tensors = [each for each in bound.args if isinstance(each, Tensor)]
        where = tensors[0].device.type if tensors else "cpu"
        kernel = self._kernels.get(where) or self._kernels.get(None)
        if kernel is None:
            raise NotImplementedError(f"{self._name} has no kernel for the device type '{where}'")
        is_opaque = not self._is_composite or self._backward is not None
        if is_opaque and is_grad_enabled() and any(each.requires_grad for each in tensors):
            return _CustomStep.apply(self, kernel, bound.kwargs, *bound.args)
        return kernel(*bound.args, **bound.kwargs)


class _CustomStep(Function):
    @staticmethod
    def forward(ctx: Any, op: CustomOpDef, kernel: _Function, keywords: Any, *inputs: Any) -> Any:
        output = kernel(*inputs, **keywords)
        ctx._op, ctx.needs_input_grad = op, ctx.needs_input_grad[3:]
        if op._setup_context is not None:
            extra = {"keyword_only_inputs": keywords} if keywords else {}
            op._setup_context(ctx=ctx, inputs=inputs, output=output, **extra)
        return output

    @staticmethod
    def backward(ctx: Any, *grads: Any) -> Any:
        if ctx._op._backward is None:
            raise RuntimeError(
                f"Trying to backward through {ctx._op._name} but no autograd formula was "
                "registered. Add one with register_autograd."
            )
        results = ctx._op._backward(ctx, *grads)
        return None, None, None, *(results if isinstance(results, tuple) else (results,))


def custom_op(
    name: str,
    fn: _Function | None = None,
    /,
    *,
    mutates_args: Any,
    device_types: Any = None,
    schema: str | None = None,
    tags: Any = None,
) -> Any:
    """Make a function the operator `namespace::name`, which `jtorch.ops` then also has.

    `mutates_args` names the arguments that it writes to, or is "unknown". An operator that has any
    cannot have a gradient. A `schema` must mark the same ones. `tags` are hints for a compiler.
    """
    if name.count("::") != 1:
        raise ValueError(f"custom_op: expected a name of the form 'namespace::name', not {name!r}")

    def define(function: _Function) -> CustomOpDef:
        mutated = _mutated(function, mutates_args, schema)
        registry[name] = CustomOpDef(name, function, device_types, bool(mutated))
        return registry[name]

    return define if fn is None else define(fn)


def _mutated(function: _Function, given: Any, schema: str | None) -> set[str]:
    """Return the names of the arguments that an operator may write to."""
    names = set(inspect.signature(function).parameters)
    if given == "unknown":
        return names
    if isinstance(given, str) or not (mutated := set(given)) <= names:
        raise ValueError(
            f"mutates_args must be 'unknown' or a sequence of names among {sorted(names)}, but got "
            f"{given!r}"
        )
    if schema is not None and mutated != set(re.findall(r"!\S* +(\w+)", schema.split("->")[0])):
        raise ValueError(f"mutates_args={given!r} and schema={schema!r} mark different arguments")
    return mutated


def _find(op: CustomOpDef | str) -> CustomOpDef | None:
    """Return an operator, or None for one of a native extension, which needs no kernels.

    Either it can never be called, or jtorch's own function for it serves every device.
    """
    found = registry.get(op) if isinstance(op, str) else op
    return found if isinstance(found, CustomOpDef) else None


class Library:
    """Defines the operators of a namespace by their schemas, and gives them kernels."""

    def __init__(self, ns: str, kind: str, dispatch_key: str = "") -> None:
        if kind not in ("DEF", "FRAGMENT", "IMPL"):
            raise ValueError(f"Unsupported kind: {kind}")
        self.ns, self.kind, self.dispatch_key = ns, kind, dispatch_key

    def define(self, schema: str, alias_analysis: str = "", *, tags: Any = ()) -> str:
        """Add the operator of a schema such as `scale(Tensor x, float by=2) -> Tensor`."""
        name, _, rest = schema.partition("(")
        if "." in (name := name.rpartition("::")[2].strip()):
            raise NotImplementedError(f"jtorch has no overloads of operators, such as {name}")
        parameters = rest.rpartition("->")[0].strip().removesuffix(")")
        made = CustomOpDef(f"{self.ns}::{name}", _stub(parameters), (), "!" in parameters)
        registry[made._name] = made
        return name

    def impl(self, op_name: Any, fn: _Function, dispatch_key: str = "") -> None:
        """Give an operator its kernel for a dispatch key."""
        key = dispatch_key or self.dispatch_key or "CompositeImplicitAutograd"
        if isinstance(op_name, str) and "::" not in op_name:
            op_name = f"{self.ns}::{op_name}"
        found = _find(op_name)
        if found is None and self.ns != "aten":
            return
        if found is None or key not in _DEVICE_TYPES:
            raise NotImplementedError(f"jtorch cannot give {op_name} a kernel for {key}")
        found.register_kernel(_DEVICE_TYPES[key], fn)
        found._is_composite |= key == "CompositeImplicitAutograd"


def _stub(parameters: str) -> _Function:
    """Return a function with the signature that a schema's parameters describe."""
    found, kind = [], inspect.Parameter.POSITIONAL_OR_KEYWORD
    for text in filter(None, map(str.strip, re.split(r",(?![^\[(]*[\])])", parameters))):
        declaration, _, default = text.partition("=")
        if text == "*":
            kind = inspect.Parameter.KEYWORD_ONLY  # type: ignore[assignment]
            continue
        value = ast.literal_eval(default.strip()) if default else inspect.Parameter.empty
        found.append(inspect.Parameter(declaration.split()[-1], kind, default=value))

    def stub() -> None:
        """An operator that `Library.define` has made."""

    vars(stub)["__signature__"] = inspect.Signature(found)
    return stub


def register_kernel(op: Any, device_types: Any, func: _Function | None = None, /) -> Any:
    """Give an operator a function for some types of device."""
    if func is None:
        return functools.partial(register_kernel, op, device_types)
    found = _find(op)
    return func if found is None else found.register_kernel(device_types, func)


def register_fake(op: Any, func: _Function | None = None, /) -> Any:
    """Give an operator a function for meta tensors."""
    return register_kernel(op, "meta", func)


impl_abstract = register_fake


def define(qualname: str, schema: str, *, lib: Library | None = None, tags: Any = ()) -> None:
    """Add the operator `namespace::name`, given a schema such as `(Tensor x) -> Tensor`."""
    namespace, _, name = qualname.partition("::")
    if not (name and schema.startswith("(")):
        raise ValueError(f"define: expected 'namespace::name' and a schema, not {qualname}{schema}")
    (lib or Library(namespace, "FRAGMENT")).define(name + schema, tags=tags)


def impl(qualname: Any, types: Any, func: Any = None, *, lib: Library | None = None) -> Any:
    """Give an operator its kernel for some types of device or dispatch keys, or for "default".

    The older form is the decorator `impl(lib, name, dispatch_key)`.
    """
    if isinstance(qualname, Library):
        name = types if "::" in types else f"{qualname.ns}::{types}"
        return impl(name, func or "", lib=qualname)
    if func is None:
        return functools.partial(impl, qualname, types, lib=lib)
    keys = {kind or "default": key for key, kind in reversed(_DEVICE_TYPES.items())}
    lib = lib or Library(qualname.partition("::")[0], "FRAGMENT")
    for each in [types] if isinstance(types, str) else types:
        lib.impl(qualname, func, keys.get(each, each))
    return func


def register_autograd(op: Any, backward: _Function, /, *, setup_context: Any = None) -> None:
    """Give an operator its gradient."""
    if found := _find(op):
        found.register_autograd(backward, setup_context=setup_context)
