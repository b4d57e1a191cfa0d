"""The list of passes, and the function that runs them.

A pass edits a flat jaxpr and traces nothing. The result is traced once, however many there are.
"""

import os
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import jax

from jtorch._engine.flat_jaxpr import FlatJaxpr
from jtorch._engine.xla_backend.passes import (
    channels_last,
    convolutions,
    cumulative,
    fusions,
    products,
    reductions,
    shared_weights,
    sines,
)
from jtorch._engine.xla_backend.passes.editing import Edit


class Pass(NamedTuple):
    """An edit of a program, with the name that switches it off."""

    name: str
    edit: Edit
    platform: Literal["cpu", "any"]


# In order. Those that pick a lowering by shapes or axes follow `channels_last`, which changes both.
PASSES = (
    Pass("shared_weights", shared_weights.merge_products, "any"),
    Pass("fusions", fusions.store_costly_expressions, "cpu"),
    Pass("channels_last", channels_last.propagate, "any"),
    Pass("convolutions", convolutions.split_into_phases, "cpu"),
    Pass("cumulative", cumulative.as_loops, "cpu"),
    Pass("products", products.lower_batches, "cpu"),
    Pass("reductions", reductions.in_stages, "cpu"),
    Pass("sines", sines.as_polynomials, "cpu"),
)

# The parameters that hold the jaxprs of loops and branches.
_BODIES = {"scan": ("jaxpr",), "while": ("cond_jaxpr", "body_jaxpr"), "cond": ("branches",)}


def rewrite(closed: Any, platform: str, arrays: Sequence[Any]) -> list[Any]:
    """Return the results of a jaxpr, by the operations that the platform's passes make of it."""
    return _run(_enabled(platform), closed, arrays)


def _enabled(platform: str) -> list[Pass]:
    names = [each.name for each in PASSES]
    disabled = os.environ.get("JTORCH_DISABLE_PASSES", "").replace(",", " ").split()
    if unknown := [name for name in disabled if name not in names]:
        raise ValueError(
            f"JTORCH_DISABLE_PASSES names {unknown[0]!r}, but the passes are {', '.join(names)}"
        )
    return [p for p in PASSES if p.platform in (platform, "any") and p.name not in disabled]


def _run(passes: list[Pass], closed: Any, arrays: Sequence[Any]) -> list[Any]:
    jaxpr = FlatJaxpr(closed, keep_identities=True)
    for at, equation in enumerate(jaxpr.equations):
        if keys := _BODIES.get(equation.name):
            bodies = {key: _rewritten(passes, equation.params[key]) for key in keys}
            jaxpr.equations[at] = equation._replace(params=equation.params | bodies)
    for each in passes:
        each.edit(jaxpr)
    return jaxpr.evaluate(arrays)


def _rewritten(passes: list[Pass], body: Any) -> Any:
    if isinstance(body, tuple):
        return tuple(_rewritten(passes, branch) for branch in body)
    return jax.make_jaxpr(lambda *arrays: _run(passes, body, arrays))(*body.in_avals)
