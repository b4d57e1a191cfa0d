"""Recurrent layers and cells as functions of their weights, under PyTorch's name for the module."""

from collections.abc import Callable, Sequence
from typing import Any

import jtorch
from jtorch._ops.nn.recurrent import GATES, recurrent_cell
from jtorch._tensor import Tensor
from jtorch.nn.modules.rnn import run_layers


def _named(function: Callable[..., Any], name: str) -> Callable[..., Any]:
    function.__name__ = function.__qualname__ = name
    function.__module__ = "jtorch"
    return function


def _cell(mode: str) -> Callable[..., Any]:
    def cell(
        input: Tensor,
        hx: Any,
        w_ih: Tensor,
        w_hh: Tensor,
        b_ih: Tensor | None = None,
        b_hh: Tensor | None = None,
    ) -> Any:
        """Return the state after one step: a tensor, or for an LSTM a pair."""
        state = list(hx) if mode == "LSTM" else [hx]
        rows = GATES[mode] * state[0].shape[-1]
        for name, weight in (("weight_ih", w_ih), ("weight_hh", w_hh)):
            if len(weight) != rows:
                raise RuntimeError(f"{name} has {len(weight)} rows, but the gates need {rows}")
        weights = [w_ih, w_hh]
        if b_ih is not None or b_hh is not None:
            weights += [w_ih.new_zeros(rows) if bias is None else bias for bias in (b_ih, b_hh)]
        found = recurrent_cell(input, state, weights, mode)
        return found if mode == "LSTM" else found[0]

    return _named(cell, f"{mode.lower()}_cell")


def _stack(mode: str) -> Callable[..., Any]:
    def stack(
        input: Tensor,
        hx: Any,
        params: Sequence[Tensor],
        has_biases: bool,
        num_layers: int,
        dropout: float,
        train: bool,
        bidirectional: bool,
        batch_first: bool,
    ) -> tuple[Tensor, ...]:
        """Return the last layer's output at every step, followed by the final state."""
        if not isinstance(has_biases, int):  # Then `hx` holds the batch sizes.
            raise NotImplementedError(f"{mode.lower()}: give a packed sequence to the nn module")
        count = num_layers * (1 + bidirectional)
        size, extra = divmod(len(params), count)
        if extra or size // 2 != 1 + has_biases:
            raise RuntimeError(f"{len(params)} is an incorrect number of RNN parameters")
        cells = [params[start : start + size] for start in range(0, len(params), size)]
        steps = input.transpose(0, 1) if batch_first else input
        state = list(hx) if mode == "LSTM" else [hx]
        output, state = run_layers(mode, steps, state, cells, None, dropout * train, bidirectional)
        return output.transpose(0, 1) if batch_first else output, *state

    return _named(stack, mode.lower())


rnn_tanh, rnn_relu, gru, lstm = map(_stack, GATES)
rnn_tanh_cell, rnn_relu_cell, gru_cell, lstm_cell = map(_cell, GATES)


def __getattr__(name: str) -> Any:
    """In PyTorch this module has every top-level op."""
    if name.startswith("__"):
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    return getattr(jtorch, name)
