"""Loops and branches, which Python runs."""

from collections.abc import Callable
from typing import Any

import numpy as np

from jtorch._engine.flat_jaxpr import Equation
from jtorch._engine.numpy_backend.rules import helper, invocation, rule
from jtorch._engine.platform import jax_compat

Body = Callable[..., list[Any]]


def _listed(names: Any) -> str:
    return f"[{', '.join(names)}]"


def _results(equation: Equation, call: str) -> str:
    return call if len(equation.outputs) > 1 else f"{call}[0]"


@rule("scan", bodies=("jaxpr",))
def _scan(equation: Equation, body: str, *inputs: str) -> str:
    fixed, carried = jax_compat.scan_counts(equation.params)
    groups = inputs[:fixed], inputs[fixed : fixed + carried], inputs[fixed + carried :]
    stacked = [(each.shape, each.dtype) for each in equation.outputs[carried:]]
    params = equation.params["length"], equation.params["reverse"]
    return _results(equation, invocation(scan, [body, *map(_listed, groups)], stacked, *params))


@helper
def scan(
    body: Body, fixed: Any, carry: Any, inputs: Any, stacked: Any, length: int, reverse: bool
) -> list[Any]:
    outputs = [np.empty(shape, dtype) for shape, dtype in stacked]
    for turn in range(length)[:: -1 if reverse else 1]:
        results = body(*fixed, *carry, *[each[turn] for each in inputs])
        carry = results[: len(carry)]
        for output, result in zip(outputs, results[len(carry) :]):
            output[turn] = result
    return carry + outputs


@rule("while", bodies=("cond_jaxpr", "body_jaxpr"))
def _while(equation: Equation, condition: str, body: str, *inputs: str) -> str:
    first = equation.params["cond_nconsts"]
    second = first + equation.params["body_nconsts"]
    groups = inputs[:first], inputs[first:second], inputs[second:]
    return _results(equation, invocation(repeat, [condition, body, *map(_listed, groups)]))


@helper
def repeat(condition: Body, body: Body, tested: Any, fixed: Any, carry: list[Any]) -> list[Any]:
    while (going := condition(*tested, *carry)[0]).any():
        results = body(*fixed, *carry)
        if going.ndim:  # Under `vmap`, each entry stops at a turn of its own.
            results = [np.where(going.T, new.T, old.T).T for new, old in zip(results, carry)]
        carry = results
    return carry


@rule("cond", bodies=("branches",))
def _cond(equation: Equation, *names: str) -> str:
    count = len(equation.params["branches"])
    which, *inputs = names[count:]
    return _results(equation, f"{_listed(names[:count])}[{which}]({', '.join(inputs)})")


@rule("platform_index", weight=0)
def _platform(equation: Equation) -> str | None:
    """Choose the CPU's branch of `lax.platform_dependent`, or else the default, which is last."""
    for index, platforms in enumerate(equation.params["platforms"]):
        if platforms is None or "cpu" in platforms:
            return f"np.int32({index})"
    return None
