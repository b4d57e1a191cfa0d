"""Calling a module with other tensors in place of its own. `func` offers this too."""

import collections
from collections.abc import Sequence
from typing import Any

from jtorch._tensor import Tensor
from jtorch.nn.modules.module import Module

__all__ = ["functional_call"]

# The dict in which a module keeps a tensor, and its key there.
Place = tuple[dict[str, Any], str]

_ABSENT = object()


def functional_call(
    module: Module,
    parameter_and_buffer_dicts: dict[str, Tensor] | Sequence[dict[str, Tensor]],
    args: Any = None,
    kwargs: dict[str, Any] | None = None,
    *,
    tie_weights: bool = True,
    strict: bool = False,
) -> Any:
    """Call a module with other tensors in place of the named parameters and buffers.

    Writes reach the tensors given. With `tie_weights`, a tensor that has several names is replaced
    under all of them. With `strict`, the names must be exactly the module's.
    """
    given = _merged(parameter_and_buffer_dicts)
    places: dict[str, Place] = {}
    _find_places(module, "", places)
    tensors = _with_ties(given, places) if tie_weights else given
    if strict:
        missing = [n for n, (held, key) in places.items() if held[key] is not None]
        missing = [name for name in missing if name not in tensors]
        unexpected = [name for name in tensors if name not in places]
        if missing or unexpected:
            raise RuntimeError(
                f"Error(s) in reparametrizing for {type(module).__name__}: Missing key(s): "
                f"{missing}. Unexpected key(s): {unexpected}."
            )
    swaps = []
    for name, tensor in tensors.items():
        if tensor is not None and not isinstance(tensor, Tensor):
            raise TypeError(f"functional_call: {name} is not an instance of torch.Tensor")
        held, key = places.get(name) or _attribute_place(module, name)
        swaps.append((name, held, key, held.get(key, _ABSENT)))
    try:
        for name, held, key, _ in swaps:
            held[key] = tensors[name]
        args = () if args is None else args if isinstance(args, tuple) else (args,)
        return module(*args, **kwargs or {})
    finally:
        if isinstance(parameter_and_buffer_dicts, dict):
            # The module may have assigned a new tensor to a buffer.
            given.update({name: held.get(key) for name, held, key, _ in swaps if name in given})
        for _, held, key, original in swaps:
            if original is _ABSENT:
                held.pop(key, None)
            else:
                held[key] = original


def _merged(dicts: Any) -> dict[str, Any]:
    if isinstance(dicts, dict):
        return dicts
    if not isinstance(dicts, Sequence) or not all(isinstance(each, dict) for each in dicts):
        raise ValueError(
            "Expected parameter_and_buffer_dicts to be a dict, or a list or tuple of dicts, but "
            f"got {type(dicts).__name__}"
        )
    merged = {name: tensor for each in dicts for name, tensor in each.items()}
    if len(merged) < sum(map(len, dicts)):
        counts = collections.Counter(name for each in dicts for name in each)
        repeated = [name for name, count in counts.items() if count > 1]
        raise ValueError(f"{repeated} appeared in multiple dictionaries, which is ambiguous")
    return merged


def _find_places(module: Module, prefix: str, places: dict[str, Place]) -> None:
    for held in (module._parameters, module._buffers):
        for key in held:
            places[prefix + key] = (held, key)
    for key, child in module._modules.items():
        if child is not None:
            _find_places(child, f"{prefix}{key}.", places)


def _attribute_place(module: Module, name: str) -> Place:
    path, _, key = name.rpartition(".")
    return vars(module.get_submodule(path)), key


def _with_ties(given: dict[str, Any], places: dict[str, Place]) -> dict[str, Any]:
    """Add the other names of each tensor that is replaced."""
    identities = {n: id(held[key]) for n, (held, key) in places.items() if held[key] is not None}
    if len(set(identities.values())) == len(identities):
        return given
    chosen: dict[int, str] = {}
    for name in filter(identities.__contains__, given):
        first = chosen.setdefault(identities[name], name)
        if given[first] is not given[name]:
            raise ValueError(
                f"functional_call got multiple values for keys {[first, name]}, which are tied. "
                "Pass one of them, or use tie_weights=False."
            )
    return given | {n: given[chosen[found]] for n, found in identities.items() if found in chosen}
