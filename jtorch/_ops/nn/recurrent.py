"""Recurrent cells, and whole layers as scans.

A state is a list: the hidden values and, for an LSTM, the cell. The weights are those for the
input and for the hidden values, followed by their two biases if there are any.
"""

import functools
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jtorch._ops.elementwise.trigonometry import _tanh
from jtorch._ops.numerics import derivative
from jtorch._tensor import SAME_FLOATING, Exact, Tensor, op, overridable

State = list[Array]

GATES = {"RNN_TANH": 1, "RNN_RELU": 1, "GRU": 3, "LSTM": 4}


def _terms(mode: str, from_input: Array, from_hidden: Array) -> list[Array]:
    """Return the gates before their activations. Only a GRU needs the two terms apart."""
    return [from_input, from_hidden] if mode == "GRU" else [from_input + from_hidden]


def _gates(mode: str, from_input: Array, from_hidden: Array) -> list[Array]:
    """Return what `_update` needs: the terms, but an LSTM's after their activations."""
    terms = _terms(mode, from_input, from_hidden)
    return [_lstm_gates(terms[0])] if mode == "LSTM" else terms


def _by_gate(gates: Array, for_sigmoid: float, for_tanh: float) -> Array:
    """Return a row with a number for each column of an LSTM's gates."""
    numbers = np.array([for_sigmoid, for_sigmoid, for_tanh, for_sigmoid], gates.dtype)
    return jnp.asarray(numbers.repeat(int(gates.shape[-1]) // 4)[(None,) * (gates.ndim - 1)])


def _lstm_slopes(gates: Array) -> Array:
    return (1 - gates) * (gates + _by_gate(gates, 0, 1))


@derivative(lambda tangent, gates, _: tangent * _lstm_slopes(gates))
def _lstm_gates(terms: Array) -> Array:
    """Activate all four gates at once: a sigmoid is a hyperbolic tangent at half the scale."""
    scale = _by_gate(terms, 0.5, 1)
    return lax.tanh(terms * scale) * scale + _by_gate(terms, 0.5, 0)


def _update(mode: str, gates: Sequence[Array], state: Sequence[Array]) -> State:
    """Return the next state."""
    if mode == "GRU":
        by_input, by_hidden = (jnp.split(term, 3, -1) for term in gates)
        reset, keep = (lax.logistic(by_input[gate] + by_hidden[gate]) for gate in (0, 1))
        candidate = _tanh(by_input[2] + reset * by_hidden[2])
        return [candidate + keep * (state[0] - candidate)]
    if mode == "LSTM":
        write, keep, candidate, read = jnp.split(gates[0], 4, -1)
        cell = keep * state[1] + write * candidate
        return [read * _tanh(cell), cell]
    return [_tanh(gates[0]) if mode == "RNN_TANH" else jax.nn.relu(gates[0])]


def _biases(mode: str, weights: Sequence[Array]) -> Sequence[Array | None]:
    """Return the bias for the input and that for the hidden values, as one if that will do."""
    if len(weights) == 2:
        return None, None
    return weights[2:] if mode == "GRU" else (weights[2] + weights[3], None)


def _affine(input: Array, weight: Array, bias: Array | None = None) -> Array:
    product = jnp.inner(input, weight)
    return product if bias is None else product + bias


@overridable
@op(dtypes=SAME_FLOATING, autocast="cuda_lower")
def recurrent_cell(
    input: Array, state: Sequence[Array], weights: Sequence[Array], mode: str
) -> tuple[Array, ...]:
    """Return the state after one step."""
    terms = map(_affine, (input, state[0]), weights, _biases(mode, weights))
    return tuple(_update(mode, _gates(mode, *terms), state))


@overridable
def recurrent_layer(
    input: Tensor,
    state: Sequence[Tensor],
    weights: Sequence[Tensor],
    projection: Tensor | None,
    is_filled: Tensor | None,
    mode: str,
    reverse: bool,
) -> tuple[Tensor, ...]:
    """Return the hidden values at every step of `input`, followed by the final state.

    Where `is_filled[step, sequence]` is False, the sequence's state stays as it is.
    """
    # XLA does not merge a scan that the gradient recomputes, so the loop is an op of its own,
    # and a second op ties its results to the tape.
    arguments = input, state, weights, projection, is_filled, mode, reverse
    return _recurrent_results(_recurrent_scan(*arguments), *arguments)


def _step(
    mode: str, is_filled: Any, gates: Sequence[Array], state: State, projection: Any
) -> State:
    new = _update(mode, gates, state)
    if projection is not None:
        new[0] = _affine(new[0], projection)
    if is_filled is None:
        return new
    return [jnp.where(is_filled[..., None], *pair) for pair in zip(new, state)]


@op(dtypes=SAME_FLOATING, autocast="cuda_lower", differentiable=False)
def _recurrent_scan(
    input: Array,
    state: Sequence[Array],
    weights: Sequence[Array],
    projection: Array | None,
    is_filled: Exact | None,
    mode: str,
    reverse: bool,
) -> list[Array]:
    """Return the record of a layer: the state after every step, followed by the step's gates."""
    matrix, (input_bias, bias) = weights[1].T, _biases(mode, weights)

    def advance(state: State, known: Any) -> tuple[State, list[Array]]:
        from_input, is_filled = known
        from_hidden = state[0] @ matrix
        gates = _gates(mode, from_input, from_hidden if bias is None else from_hidden + bias)
        state = _step(mode, is_filled, gates, state, projection)
        return state, state + gates

    known = _affine(input, weights[0], input_bias), is_filled
    return lax.scan(advance, list(state), known, reverse=reverse)[1]


@op(dtypes=SAME_FLOATING, autocast="cuda_lower")
def _recurrent_results(
    record: Sequence[Array],
    input: Array,
    state: Sequence[Array],
    weights: Sequence[Array],
    projection: Array | None,
    is_filled: Exact | None,
    mode: str,
    reverse: bool,
) -> tuple[Array, ...]:
    int(weights[0].shape[0])  # The gradient splits the gates, so their width cannot be symbolic.
    sources = input, state, weights, projection
    history = _recorded(mode, reverse, record, is_filled, sources)[: len(state)]
    return history[0], *(part[0 if reverse else -1] for part in history)


@functools.partial(jax.custom_jvp, nondiff_argnums=(0, 1))
def _recorded(mode: str, reverse: bool, record: Any, is_filled: Any, sources: Any) -> list[Array]:
    """Return `record`, with the derivative that it has as a function of `sources`."""
    return record


@_recorded.defjvp
def _recorded_jvp(mode: str, reverse: bool, primals: Any, tangents: Any) -> Any:
    _, is_filled, (input, start, weights, projection) = primals
    d_input, d_start, d_weights, d_projection = tangents[2]
    record = _recorded(mode, reverse, *primals)  # Not the bare record: it has derivatives too.
    history, gates = record[: len(start)], record[len(start) :]
    before = [_shifted(*pair, reverse) for pair in zip(history, start)]
    # All steps' products with the weights' tangents are taken at once, outside the loop.
    d_biases = _biases(mode, d_weights)
    d_from_input = _affine(d_input, weights[0]) + _affine(input, d_weights[0], d_biases[0])
    d_by_weights = _affine(before[0], d_weights[1], d_biases[1])

    # Slopes are cheaper to recompute than to store.
    @functools.partial(jax.checkpoint, prevent_cse=False)
    def d_step(is_filled: Any, gates: State, state: State, d_terms: State, d_state: State) -> Any:
        d_gates = [d_terms[0] * _lstm_slopes(gates[0])] if mode == "LSTM" else d_terms
        point, direction = (gates, state, projection), (d_gates, d_state, d_projection)
        d_state = jax.jvp(functools.partial(_step, mode, is_filled), point, direction)[1]
        return d_state, d_state + d_gates

    def advance(d_state: State, known: Any) -> tuple[State, list[Array]]:
        *point, d_outside = known
        d_terms = [*d_outside[:-1], d_outside[-1] + _affine(d_state[0], weights[1])]
        return d_step(*point, d_terms, d_state)

    known = is_filled, gates, before, _terms(mode, d_from_input, d_by_weights)
    return record, lax.scan(advance, d_start, known, reverse=reverse)[1]


def _shifted(history: Array, start: Array, reverse: bool) -> Array:
    """Return the value before each step, given the value after it."""
    parts = [history[1:], start[None]] if reverse else [start[None], history[:-1]]
    return jnp.concatenate(parts)
