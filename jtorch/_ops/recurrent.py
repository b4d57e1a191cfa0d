"""Recurrent cells, and whole layers as scans.

A state is a list: the hidden values and, for an LSTM, the cell. The weights are those for the
input and for the hidden values, followed by their two biases if there are any.
"""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from jtorch._tensor import SAME_FLOATING, Exact, op

State = list[Array]

GATES = {"RNN_TANH": 1, "RNN_RELU": 1, "GRU": 3, "LSTM": 4}


def _update(mode: str, from_input: Array, from_hidden: Array, state: Sequence[Array]) -> State:
    """Return the next state, given what the input and the hidden values add to the gates."""
    if mode == "GRU":
        by_input, by_hidden = jnp.split(from_input, 3, -1), jnp.split(from_hidden, 3, -1)
        reset, keep = (jax.nn.sigmoid(by_input[gate] + by_hidden[gate]) for gate in (0, 1))
        candidate = jnp.tanh(by_input[2] + reset * by_hidden[2])
        return [candidate + keep * (state[0] - candidate)]
    gates = from_input + from_hidden
    if mode == "LSTM":
        write, keep, candidate, read = jnp.split(gates, 4, -1)
        cell = jax.nn.sigmoid(keep) * state[1] + jax.nn.sigmoid(write) * jnp.tanh(candidate)
        return [jax.nn.sigmoid(read) * jnp.tanh(cell), cell]
    return [jnp.tanh(gates) if mode == "RNN_TANH" else jax.nn.relu(gates)]


def _affine(input: Array, weight: Array, bias: Array | None = None) -> Array:
    product = jnp.inner(input, weight)
    return product if bias is None else product + bias


@op(dtypes=SAME_FLOATING, autocast="cuda_lower")
def recurrent_cell(
    input: Array, state: Sequence[Array], weights: Sequence[Array], mode: str
) -> tuple[Array, ...]:
    """Return the state after one step."""
    from_input, from_hidden = _affine(input, *weights[::2]), _affine(state[0], *weights[1::2])
    return tuple(_update(mode, from_input, from_hidden, state))


@op(dtypes=SAME_FLOATING, autocast="cuda_lower")
def recurrent_layer(
    input: Array,
    state: Sequence[Array],
    weights: Sequence[Array],
    projection: Array | None,
    is_filled: Exact | None,
    mode: str,
    reverse: bool,
) -> tuple[Array, ...]:
    """Return the hidden values at every step of `input`, followed by the final state.

    Where `is_filled[step, sequence]` is False, the sequence's state stays as it is.
    """
    steps = _Steps(_affine(input, *weights[::2]), is_filled)
    history, _ = _scan(mode, reverse, steps, list(state), list(weights[1::2]), projection)
    return history[0], *(part[0 if reverse else -1] for part in history)


class _Steps(NamedTuple):
    """What is known of every step before the scan starts."""

    from_input: Array
    is_filled: Array | None


def _step(mode: str, step: _Steps, from_hidden: Array, state: State, projection: Any) -> State:
    new = _update(mode, step.from_input, from_hidden, state)
    if projection is not None:
        new[0] = _affine(new[0], projection)
    if step.is_filled is None:
        return new
    return [jnp.where(step.is_filled[..., None], *pair) for pair in zip(new, state)]


@functools.partial(jax.custom_jvp, nondiff_argnums=(0, 1))
def _scan(
    mode: str, reverse: bool, steps: _Steps, start: State, weights: list[Array], projection: Any
) -> tuple[State, Array]:
    """Return the state after every step, and what the hidden values added to its gates."""
    matrix = weights[0].T

    def advance(state: State, step: _Steps) -> tuple[State, Any]:
        from_hidden = sum(weights[1:], state[0] @ matrix)
        state = _step(mode, step, from_hidden, state, projection)
        return state, (state, from_hidden)

    return lax.scan(advance, start, steps, reverse=reverse)[1]


@_scan.defjvp
def _scan_jvp(mode: str, reverse: bool, primals: Any, tangents: Any) -> Any:
    """Differentiate the scan from its own results.

    JAX's rule would run a second, different forward loop, and add to the weights' gradient at
    every step. Here XLA can merge the forward loops, and that gradient is one large product.
    """
    steps, start, weights, projection = primals
    d_steps, d_start, d_weights, d_projection = tangents
    history, from_hidden = _scan(mode, reverse, *primals)
    before = [_shifted(*pair, reverse) for pair in zip(history, start)]
    matrix = weights[0].T

    # The gates are cheaper to recompute than to store.
    @functools.partial(jax.checkpoint, prevent_cse=False)
    def d_step(is_filled: Any, point: Any, direction: Any) -> State:
        def step(from_input: Array, *rest: Any) -> State:
            return _step(mode, _Steps(from_input, is_filled), *rest)

        return jax.jvp(step, point, direction)[1]

    def advance(d_state: State, known: Any) -> tuple[State, Any]:
        step, from_hidden, state, d_from_input, d_by_weights = known
        d_from_hidden = d_by_weights + d_state[0] @ matrix
        point = step.from_input, from_hidden, state, projection
        d_state = d_step(
            step.is_filled, point, (d_from_input, d_from_hidden, d_state, d_projection)
        )
        return d_state, (d_state, d_from_hidden)

    known = steps, from_hidden, before, d_steps.from_input, _affine(before[0], *d_weights)
    return (history, from_hidden), lax.scan(advance, d_start, known, reverse=reverse)[1]


def _shifted(history: Array, start: Array, reverse: bool) -> Array:
    """Return the value before each step, given the value after it."""
    parts = [history[1:], start[None]] if reverse else [start[None], history[:-1]]
    return jnp.concatenate(parts)
