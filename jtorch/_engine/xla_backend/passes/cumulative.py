"""Running sums, products and extremes as loops, which beat XLA's own form on the CPU."""

import functools
import math

import jax.numpy as jnp
from jax import Array, lax

from jtorch._engine.flat_jaxpr import Equation
from jtorch._engine.platform import jax_compat
from jtorch._engine.xla_backend.passes.editing import Lowering, lowers

_COMBINERS = {"cumsum": lax.add, "cumprod": lax.mul, "cummax": lax.max, "cummin": lax.min}
# With fewer elements, a loop is not worth its time to compile.
_MIN_SIZE = 4096


@lowers(*_COMBINERS)
def as_loops(equation: Equation) -> Lowering | None:
    """Lower a large running total to a loop."""
    if math.prod(equation.inputs[0].shape) < _MIN_SIZE:
        return None
    axis, reverse = equation.params["axis"], equation.params["reverse"]
    return functools.partial(_accumulate, equation.name, axis, reverse)


def _accumulate(name: str, axis: int, reverse: bool, x: Array) -> Array:
    """Combine whole slices in turn. As on the host, floats accumulate in double precision."""
    slices = jnp.moveaxis(jax_compat.fence(x), axis, 0)
    drifts = name in ("cumsum", "cumprod") and jnp.issubdtype(x.dtype, jnp.floating)
    wide = jnp.float64 if drifts else x.dtype
    if name in ("cumsum", "cumprod"):
        start = jnp.full(slices.shape[1:], name == "cumprod", wide)
    else:
        start = slices[-1 if reverse else 0]

    def step(total: Array, term: Array) -> tuple[Array, Array]:
        total = _COMBINERS[name](total, term.astype(wide))
        return total, total.astype(x.dtype)

    _, totals = lax.scan(step, start, slices, reverse=reverse)
    # A transpose is several times slower when it is fused with other work.
    return jax_compat.fence(jnp.moveaxis(totals, 0, axis))
