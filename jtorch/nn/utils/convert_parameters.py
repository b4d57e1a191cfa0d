"""Parameters as one flat vector, and back."""

from __future__ import annotations

from collections.abc import Iterable

import jtorch
from jtorch import Tensor


def parameters_to_vector(parameters: Iterable[Tensor]) -> Tensor:
    """Return the values of all `parameters`, end to end."""
    return jtorch.cat([parameter.reshape(-1) for parameter in parameters])


def vector_to_parameters(vec: Tensor, parameters: Iterable[Tensor]) -> None:
    """Make each of `parameters` a view of its stretch of `vec`."""
    if not isinstance(vec, Tensor):
        raise TypeError(f"vector_to_parameters: expected a Tensor, got {type(vec).__name__}")
    targets = list(parameters)
    sizes = [target.numel() for target in targets]
    for target, piece in zip(targets, vec.detach()[: sum(sizes)].split(sizes)):
        target.data = piece.view(target.shape)
