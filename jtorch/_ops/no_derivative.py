"""Results whose derivative is not implemented. They stay on the tape, so that `backward` raises."""

import functools
from collections.abc import Sequence
from typing import Any

import jax
from jax import Array

from jtorch._tensor import Exact, Tensor, op


@functools.partial(jax.custom_jvp, nondiff_argnums=(0,))
def _opaque(name: str, result: Array, sources: Sequence[Array]) -> Array:
    return result


@_opaque.defjvp
def _opaque_jvp(name: str, primals: Any, tangents: Any) -> Any:
    raise NotImplementedError(
        f"the derivative for '{name}' is not implemented. Call detach() on its input if no "
        "gradient should flow through it."
    )


@op()
def _not_implemented(result: Exact, sources: Sequence[Exact], name: str) -> Array:
    return _opaque(name, result, sources)


def without_derivative(name: str, result: Tensor, *sources: Any) -> Tensor:
    """Return a result that has no history as a function of `sources` that refuses a gradient."""
    tracked = [each for each in sources if isinstance(each, Tensor) and each.requires_grad]
    return _not_implemented(result, tracked, name) if tracked else result
