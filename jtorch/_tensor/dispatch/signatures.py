"""The signatures that `help()` and the stubs show: of tensors, where ops are written on arrays."""

import functools
import inspect
import operator
import types
import typing
from collections.abc import Callable, Sequence
from inspect import Parameter, Signature
from typing import Annotated, Any, TypeVar

from jax import Array

from jtorch._core.dtypes import DTypeLike
from jtorch._tensor.base import Tensor, TensorBase
from jtorch._tensor.dispatch.operands import Role

_Function = TypeVar("_Function", bound=Callable[..., Any])


class DeferredSignature(Signature):
    """A signature that is worked out when it is first looked at, which keeps the import fast."""

    def __init__(self, make: Callable[[], Signature]) -> None:
        self._make = make

    @functools.cached_property
    def _made(self) -> Signature:
        return self._make()

    parameters = property(lambda self: self._made.parameters)
    return_annotation = property(lambda self: self._made.return_annotation)

    def replace(self, **changes: Any) -> Any:
        return self._made.replace(**changes)

    def __reduce__(self) -> Any:
        return self._made.__reduce__()


def signed_like(
    function: _Function,
    model: Callable[..., Any] | Signature,
    *,
    out: bool = False,
    in_place: bool = False,
    keywords_of: Callable[..., Any] | None = None,
) -> _Function:
    """Give `function` the signature of `model` in users' terms, and return it.

    Args:
        out: add `out=`.
        in_place: drop `out=`, and return a tensor.
        keywords_of: the function whose keyword-only parameters stand for `**keywords`.
    """

    def make() -> Signature:
        tensor = TensorBase._plain_class
        found = model if isinstance(model, Signature) else inspect.signature(model, eval_str=True)
        parameters = dict(found.parameters)
        if keywords_of is not None:
            parameters = {n: p for n, p in parameters.items() if p.kind is not p.VAR_KEYWORD}
            for name, each in inspect.signature(keywords_of).parameters.items():
                if each.kind is each.KEYWORD_ONLY:
                    parameters.setdefault(name, each)
        result = tensor if in_place else _for_users(found.return_annotation)
        if in_place:
            parameters.pop("out", None)
        elif out:
            kind = tensor | None if result is tensor else tensor | Sequence[Tensor] | None
            parameters["out"] = Parameter(
                "out", Parameter.KEYWORD_ONLY, default=None, annotation=kind
            )
        ordered = sorted(parameters.values(), key=operator.attrgetter("kind"))
        return Signature([*map(_parameter_for_users, ordered)], return_annotation=result)

    function.__signature__ = DeferredSignature(make)  # type: ignore[attr-defined]
    return function


def _parameter_for_users(parameter: Parameter) -> Parameter:
    if parameter.name == "dtype" and parameter.annotation is Any and parameter.default is None:
        return parameter.replace(annotation=DTypeLike | None)
    return parameter.replace(annotation=_for_users(parameter.annotation))


def _for_users(hint: Any) -> Any:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    tensor = TensorBase._plain_class
    if hint is Array or hint is TensorBase:
        return tensor
    if origin is Annotated:
        return tensor | complex if arguments[1] in (Role.OPERAND, Role.SCALAR) else tensor
    if origin in (typing.Union, types.UnionType):
        return functools.reduce(operator.or_, map(_for_users, arguments))
    if origin in (tuple, list, Sequence):
        return origin[tuple(map(_for_users, arguments))]
    return hint
