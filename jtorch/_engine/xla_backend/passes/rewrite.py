"""The list of passes, and the function that runs them.

Each edits a flat jaxpr in place. The program is then traced once more, however many have run.
"""

import enum
import os
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import jax

from jtorch._engine.flat_jaxpr import FlatJaxpr
from jtorch._engine.xla_backend.passes import (
    channels_last,
    convolutions,
    cumulative,
    duplicates,
    fusions,
    guards,
    products,
    reductions,
    shared_weights,
    sines,
    subnormals,
)
from jtorch._engine.xla_backend.passes.editing import Edit


class Scope(enum.IntEnum):
    """What is being rewritten. A pass that suits one of these also suits those before it."""

    PROGRAM = 0
    BODY = 1  # A loop or a branch in a program.
    FOREIGN = 2  # Part of a JAX program of the user's, which may be sharded or have other options.


class Pass(NamedTuple):
    """An edit of a program, with the name that switches it off."""

    name: str
    edit: Edit
    platform: Literal["cpu", "any"]
    scope: Scope = Scope.BODY


# In order. Those that pick a lowering by shapes or axes follow `channels_last`, which changes both.
PASSES = (
    Pass("duplicates", duplicates.eliminate, "any", Scope.FOREIGN),
    Pass("shared_weights", shared_weights.merge_products, "any"),
    Pass("subnormals", subnormals.keep_where_amplified, "cpu", Scope.PROGRAM),
    Pass("rounding", guards.guard_operands, "any", Scope.FOREIGN),
    Pass("division", guards.divide_exactly, "cpu", Scope.FOREIGN),
    Pass("fusions", fusions.store_costly_expressions, "cpu"),
    Pass("channels_last", channels_last.propagate, "any"),
    Pass("convolutions", convolutions.lower, "cpu", Scope.FOREIGN),
    Pass("cumulative", cumulative.as_loops, "cpu"),
    Pass("products", products.lower, "cpu"),
    Pass("reductions", reductions.in_stages, "cpu"),
    Pass("sines", sines.as_polynomials, "cpu"),
)

# The parameters that hold the jaxprs of loops and branches.
_BODIES = {"scan": ("jaxpr",), "while": ("cond_jaxpr", "body_jaxpr"), "cond": ("branches",)}


def rewrite(
    closed: Any,
    platform: str,
    arrays: Sequence[Any],
    numbers: int = 0,
    scope: Scope = Scope.PROGRAM,
) -> list[Any]:
    """Return the results of a jaxpr, by the operations that the platform's passes make of it.

    The last `numbers` arrays hold Python numbers, which `jax_compat.would_flush` must have passed.
    """
    jaxpr = FlatJaxpr(closed, keep_identities=True)
    jaxpr.numbers.update(jaxpr.inputs[len(arrays) - numbers :])
    for at, equation in enumerate(jaxpr.equations):
        if keys := _BODIES.get(equation.name):
            inner = max(scope, Scope.BODY)
            bodies = {key: _rewritten(equation.params[key], platform, inner) for key in keys}
            jaxpr.equations[at] = equation._replace(params=equation.params | bodies)
    disabled = disabled_passes()
    for each in PASSES:
        if each.platform in (platform, "any") and each.scope >= scope and each.name not in disabled:
            each.edit(jaxpr)
    return jaxpr.evaluate(arrays)


def disabled_passes() -> list[str]:
    """Return the names of the passes that the user has switched off."""
    names = [each.name for each in PASSES]
    disabled = os.environ.get("JTORCH_DISABLE_PASSES", "").replace(",", " ").split()
    if unknown := [name for name in disabled if name not in names]:
        raise ValueError(
            f"JTORCH_DISABLE_PASSES names {unknown[0]!r}, but the passes are {', '.join(names)}"
        )
    return disabled


def _rewritten(body: Any, platform: str, scope: Scope) -> Any:
    if isinstance(body, tuple):
        return tuple(_rewritten(branch, platform, scope) for branch in body)
    return jax.make_jaxpr(lambda *arrays: rewrite(body, platform, arrays, scope=scope))(
        *body.in_avals
    )
