"""Turns a user's function of one score or one position into a JAX function of whole tiles."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, NoReturn

import jax.numpy as jnp
from jax import Array

import jtorch
from jtorch._core.devices import device
from jtorch._core.dtypes import dtype
from jtorch._engine.capture import Capture
from jtorch._engine.graph import Graph
from jtorch._ops.random.keys import keys_from
from jtorch._tensor import Tensor, declare_bounds, require, spec_of, tape

_UNREADABLE = (
    "flex_attention: the arguments of a score_mod or a mask_mod stand for all positions at once, "
    "so they cannot be read or branched on. Use torch.where, & and |."
)


class Mod:
    """A captured function. Its graph gives the result, and whether each of its checks passed."""

    def __init__(self, graph: Graph, is_number: tuple[bool, ...]) -> None:
        self.graph, self.is_number = graph, is_number

    def __hash__(self) -> int:
        return hash(self.graph)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Mod) and vars(self) == vars(other)

    def __call__(
        self, arguments: Sequence[Array], tensors: Sequence[Array], numbers: Sequence[Array]
    ) -> tuple[Array, Array]:
        """Apply it to arguments that broadcast, given the values that it closes over."""
        pools = iter(tensors), iter(numbers)
        closure = [next(pools[is_number]) for is_number in self.is_number]
        signature = ",".join(["()"] * len(arguments)) + "->(),()"
        scalar = lambda *given: tuple(self.graph.evaluate(*given, *closure))  # noqa: E731
        return jnp.vectorize(scalar, signature=signature)(*arguments)


class Closure(NamedTuple):
    """A captured function with what it closes over, and the errors that it may meet."""

    mod: Mod | None = None
    tensors: Sequence[Tensor] = ()
    numbers: Sequence[Any] = ()
    errors: Sequence[Callable[[], Exception]] = ()

    def verify(self, passed: Tensor) -> None:
        """Raise if an index that the function computed was out of range, or the like."""
        if self.errors:
            require(passed, self.errors[0])


def _refuse_randomness(*request: Any) -> NoReturn:
    raise RuntimeError("flex_attention: a score_mod or a mask_mod cannot draw random numbers")


def captured(
    function: Callable[..., Any],
    score: dtype | None,
    sizes: Sequence[int],
    index: dtype,
    where: device,
) -> Closure:
    """Run a function on placeholders: a score if it has a dtype, then an index for each size."""
    with Capture(_UNREADABLE) as capture, keys_from(_refuse_randomness):
        given = [tape.placeholder(capture, spec_of((), index, where), False) for _ in sizes]
        for each, size in zip(given, sizes):
            declare_bounds(each, 0, size - 1)
        scores = [tape.placeholder(capture, spec_of((), score, where), True)] if score else []
        try:
            result = jtorch.as_tensor(function(*scores, *given), device=where)
        finally:
            has_escaped = tape.undo_outside_writes(capture)
        if has_escaped or result.numel() != 1:
            raise RuntimeError(
                "flex_attention: a score_mod or a mask_mod must return one element, and write to "
                f"no other tensor. It returned the size {list(result.shape)}."
            )
        result = result.reshape(()).to(score or jtorch.bool)
        checks = [tape.wrap(passed) for passed, _ in capture.checks]
        passed = functools.reduce(
            jtorch.logical_and, checks, result.new_ones((), dtype=jtorch.bool)
        )
        errors = [error for _, error in capture.checks]
        outputs = [(each._read(), each._history()) for each in (result, passed)]
        graph, values, edges = capture.finish(outputs)
    is_number = tuple([each.spec.number is not None for each in values])
    pairs: Any = zip(values, edges)
    tensors = [tape.wrap(value, edge) for value, edge in pairs if value.spec.number is None]
    numbers = [each.host.item() for each, keep in zip(values, is_number) if keep]
    return Closure(Mod(graph, is_number), tensors, numbers, errors)
