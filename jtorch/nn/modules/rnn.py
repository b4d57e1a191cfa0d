"""Recurrent layers, and the cells that take one of their steps."""

from __future__ import annotations

import itertools
import math
import operator
import warnings
from collections.abc import Sequence
from typing import Any

import jtorch
from jtorch import Tensor
from jtorch._core.devices import DeviceLike
from jtorch._core.dtypes import DTypeLike
from jtorch._ops.nn.recurrent import GATES, recurrent_cell, recurrent_layer
from jtorch.nn import functional as F
from jtorch.nn import init
from jtorch.nn.modules.module import Module
from jtorch.nn.modules.utils import _changed_settings
from jtorch.nn.parameter import (
    Parameter,
    _empty_parameter,
)
from jtorch.nn.utils.rnn import PackedSequence, _Grid


class _Recurrent(Module):
    """What layers and cells share. Their state is a hidden tensor, and for an LSTM a cell too."""

    input_size: int
    hidden_size: int

    def reset_parameters(self) -> None:
        """Draw new initial values."""
        bound = 1 / math.sqrt(self.hidden_size) if self.hidden_size else 0
        for parameter in self.parameters():
            init.uniform_(parameter, -bound, bound)

    def _add_weights(
        self, suffix: str, gates: int, inputs: int, projected: int, device: Any, dtype: Any
    ) -> list[str]:
        """Register the weights of one cell, and return their names."""
        rows = gates * self.hidden_size
        shapes: dict[str, tuple[int, ...]] = {
            "weight_ih": (rows, inputs),
            "weight_hh": (rows, projected or self.hidden_size),
        }
        if self.bias:
            shapes |= {"bias_ih": (rows,), "bias_hh": (rows,)}
        if projected:
            shapes["weight_hr"] = projected, self.hidden_size
        for name, shape in shapes.items():
            self.register_parameter(name + suffix, _empty_parameter(shape, device, dtype))
        return [name + suffix for name in shapes]

    def _check_recurrent_input(self, input: Tensor, batched_rank: int) -> None:
        shape = input.shape
        if len(shape) not in (batched_rank - 1, batched_rank):
            raise ValueError(
                f"{type(self).__name__}: Expected input to be {batched_rank - 1}D or "
                f"{batched_rank}D, got {len(shape)}D instead"
            )
        if shape[-1] != self.input_size:
            raise RuntimeError(
                f"{type(self).__name__}: input.size(-1) must be equal to input_size. "
                f"Expected {self.input_size}, got {shape[-1]}"
            )

    def _checked_state(self, hx: Any, leading: tuple[int, ...], widths: Sequence[int]) -> Any:
        """Return the parts of the state `hx`, whose shapes must be `(*leading, width)`."""
        parts = (hx,) if isinstance(hx, Tensor) else tuple(hx)
        expected = [(*leading, width) for width in widths]
        if (shapes := [part.shape for part in parts]) != expected:
            raise RuntimeError(
                f"{type(self).__name__}: Expected hidden size {' and '.join(map(str, expected))}, "
                f"got {' and '.join(str(tuple(shape)) for shape in shapes)}"
            )
        return parts


class RNNBase(_Recurrent):
    """A stack of recurrent layers, of the kind `mode`. Each direction of each is one scan.

    Inputs are `(length, batch, features)`, `(batch, length, features)` with `batch_first`,
    unbatched, or packed. States are `(layers * directions, batch, features)` whatever
    `batch_first` is, and default to zeros. `dropout` acts between layers.
    """

    def __init__(
        self,
        mode: str,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        bias: bool = True,
        batch_first: bool = False,
        dropout: float = 0.0,
        bidirectional: bool = False,
        proj_size: int = 0,
        device: DeviceLike | None = None,
        dtype: DTypeLike | None = None,
    ) -> None:
        super().__init__()
        self.mode, self.input_size, self.hidden_size = mode, input_size, hidden_size
        self.num_layers, self.bias, self.batch_first = num_layers, bias, batch_first
        self.dropout, self.bidirectional, self.proj_size = dropout, bidirectional, proj_size
        self._check_settings()
        self.dropout = float(dropout)
        joined = (proj_size or hidden_size) * (2 if bidirectional else 1)
        self._all_weights = [
            self._add_weights(
                suffix, GATES[mode], joined if layer else input_size, proj_size, device, dtype
            )
            for layer in range(num_layers)
            for suffix in self._suffixes(layer)
        ]
        self._flat_weights_names = [*itertools.chain(*self._all_weights)]
        self.reset_parameters()

    def _check_settings(self) -> None:
        if self.mode not in GATES:
            raise ValueError(f"Unrecognized RNN mode {self.mode!r}: choose from {[*GATES]}")
        if isinstance(self.dropout, bool) or not 0 <= self.dropout <= 1:
            raise ValueError(f"dropout should be a number in range [0, 1], got {self.dropout}")
        if self.dropout and self.num_layers == 1:
            warnings.warn("dropout acts between layers, so it needs num_layers > 1", stacklevel=4)
        for name in ("input_size", "hidden_size", "num_layers"):
            if operator.index(size := getattr(self, name)) <= 0:
                raise ValueError(f"{name} must be greater than zero, got {size}")
        if self.proj_size and self.mode != "LSTM":
            raise ValueError("proj_size argument is only supported for LSTM, not RNN or GRU")
        if not 0 <= self.proj_size < self.hidden_size:
            raise ValueError(
                f"proj_size has to be in [0, {self.hidden_size}), got {self.proj_size}"
            )

    def _suffixes(self, layer: int) -> list[str]:
        return [f"_l{layer}", f"_l{layer}_reverse"][: 2 if self.bidirectional else 1]

    @property
    def all_weights(self) -> list[list[Parameter]]:
        """The weights of each direction of each layer."""
        return [[getattr(self, name) for name in names] for names in self._all_weights]

    @property
    def _flat_weights(self) -> list[Parameter]:
        return [*itertools.chain(*self.all_weights)]

    def __getstate__(self) -> dict[str, Any]:
        # PyTorch expects to find its cache of the weights.
        return super().__getstate__() | {"_flat_weights": self._flat_weights}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__({"proj_size": 0} | state)
        vars(self).pop("_flat_weights", None)
        if "all_weights" in state:  # The oldest pickles list the tensors, not their names.
            del vars(self)["all_weights"]
            suffixes = itertools.chain(*map(self._suffixes, range(self.num_layers)))
            self._all_weights = [[n for n in self._parameters if n.endswith(s)] for s in suffixes]
        self._flat_weights_names = [*itertools.chain(*self._all_weights)]

    def flatten_parameters(self) -> None:
        """Do nothing: only cuDNN needs the weights to lie side by side."""

    def forward(self, input: Any, hx: Any = None) -> tuple[Any, Any]:
        """Return the last layer's output at every step, and each layer's final state."""
        output: Any
        if isinstance(input, PackedSequence):
            output, state = self._run_packed(input, hx)
        else:
            self._check_recurrent_input(input, 3)
            is_transposed = self.batch_first and input.dim() == 3
            steps = input.transpose(0, 1) if is_transposed else input
            output, state = self._run_layers(steps, self._initial_state(steps, hx), None)
            output = output.transpose(0, 1) if is_transposed else output
        return output, tuple(state) if self.mode == "LSTM" else state[0]

    def _initial_state(self, steps: Tensor, hx: Any) -> Sequence[Tensor]:
        leading = len(self._all_weights), *steps.shape[1:-1]
        widths = [self.proj_size or self.hidden_size, self.hidden_size][: 1 + (self.mode == "LSTM")]
        if hx is None:
            return [steps.new_zeros((*leading, width)) for width in widths]
        return self._checked_state(hx, leading, widths)

    def _run_packed(self, input: PackedSequence, hx: Any) -> tuple[PackedSequence, list[Tensor]]:
        self._check_recurrent_input(input.data, 2)
        grid = _Grid.of(input)
        steps = grid.pad(input.data)
        state = _reorder(self._initial_state(steps, hx), input.sorted_indices)
        output, state = self._run_layers(
            steps, state, jtorch.tensor(grid.is_filled, device=steps.device)
        )
        return input._replace(data=grid.pack(output)), _reorder(state, input.unsorted_indices)

    def _run_layers(
        self, steps: Tensor, state: Sequence[Tensor], is_filled: Tensor | None
    ) -> tuple[Tensor, list[Tensor]]:
        cells = [[getattr(self, name) for name in names] for names in self._all_weights]
        dropout = self.dropout if self.training else 0
        return run_layers(self.mode, steps, state, cells, is_filled, dropout, self.bidirectional)

    def extra_repr(self) -> str:
        return f"{self.input_size}, {self.hidden_size}" + _changed_settings(
            self,
            proj_size=0,
            num_layers=1,
            bias=True,
            batch_first=False,
            dropout=0,
            bidirectional=False,
        )


def run_layers(
    mode: str,
    steps: Tensor,
    state: Sequence[Tensor],
    cells: Sequence[Sequence[Tensor]],
    is_filled: Tensor | None,
    dropout: float,
    bidirectional: bool,
) -> tuple[Tensor, list[Tensor]]:
    """Return the output and the final state, given the weights of each direction of each layer."""
    if not len(steps):
        raise RuntimeError("Expected sequence length to be larger than 0 in RNN")
    finals: list[Sequence[Tensor]] = []
    while len(finals) < len(cells):
        if finals and dropout:
            steps = F.dropout(steps, dropout)
        outputs = []
        for reverse in (False, True) if bidirectional else (False,):
            weights, start = [*cells[len(finals)]], [part[len(finals)] for part in state]
            projection = weights.pop() if len(weights) % 2 else None  # The others come in pairs.
            output, *final = recurrent_layer(
                steps, start, weights, projection, is_filled, mode, reverse
            )
            outputs.append(output)
            finals.append(final)
        steps = jtorch.cat(outputs, -1) if bidirectional else outputs[0]
    return steps, [jtorch.stack(parts) for parts in zip(*finals)]


def _reorder(state: Sequence[Tensor], order: Tensor | None) -> list[Tensor]:
    return [part if order is None else part.index_select(1, order) for part in state]


def _elman_mode(nonlinearity: str) -> str:
    if nonlinearity not in ("tanh", "relu"):
        raise ValueError(f"Unknown nonlinearity {nonlinearity!r}. Select from 'tanh' or 'relu'.")
    return f"RNN_{nonlinearity.upper()}"


class RNN(RNNBase):
    """Elman layers, with "tanh" or "relu". The other arguments are described in RNNBase."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        nonlinearity: str = "tanh",
        bias: bool = True,
        batch_first: bool = False,
        dropout: float = 0.0,
        bidirectional: bool = False,
        device: DeviceLike | None = None,
        dtype: DTypeLike | None = None,
        *,
        proj_size: int = 0,
    ) -> None:
        settings = num_layers, bias, batch_first, dropout, bidirectional, proj_size, device, dtype
        super().__init__(_elman_mode(nonlinearity), input_size, hidden_size, *settings)
        self.nonlinearity = nonlinearity


class _Gated(RNNBase):
    _mode: str

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        bias: bool = True,
        batch_first: bool = False,
        dropout: float = 0.0,
        bidirectional: bool = False,
        proj_size: int = 0,
        device: DeviceLike | None = None,
        dtype: DTypeLike | None = None,
    ) -> None:
        settings = num_layers, bias, batch_first, dropout, bidirectional, proj_size, device, dtype
        super().__init__(self._mode, input_size, hidden_size, *settings)


class LSTM(_Gated):
    """Long short-term memory layers. A call returns `output, (hidden, cell)`.

    At each step, with the input `x`, the hidden state `h` and the cell `c`, a layer computes::

        i, f, g, o = (x @ weight_ih.T + bias_ih + h @ weight_hh.T + bias_hh).chunk(4, -1)
        c = sigmoid(f) * c + sigmoid(i) * tanh(g)
        h = sigmoid(o) * tanh(c)

    Layer `k` has the parameters `weight_ih_l{k}` and so on, with `_reverse` added for its second
    direction. All start uniform within `1 / sqrt(hidden_size)` of zero.

    Shape:
        The input is `(length, batch, input_size)`, unbatched, or packed. The output holds the
        last layer's `h` at each step: `(length, batch, directions * hidden_size)`. Both parts
        of the state are `(num_layers * directions, batch, hidden_size)`. An initial state may
        be passed after the input, and defaults to zeros.

    Args:
        input_size: The size of each step's input.
        hidden_size: The size of `h` and `c`.
        num_layers: How many layers are stacked.
        bias: Whether to learn the biases.
        batch_first: The input and the output, but not the state, have the batch axis first.
        dropout: The chance of dropout between layers, in training.
        bidirectional: Also run each layer backwards, and join the two outputs.
        proj_size: If not 0, `h` is projected to this size by `weight_hr`.
        device: Where the parameters live.
        dtype: The parameters' dtype.

    Example:
        >>> lstm = nn.LSTM(3, 8, num_layers=2, batch_first=True)
        >>> output, (hidden, cell) = lstm(torch.ones(4, 5, 3))
        >>> output.shape, hidden.shape
        (torch.Size([4, 5, 8]), torch.Size([2, 4, 8]))
    """

    _mode = "LSTM"


class GRU(_Gated):
    """Gated recurrent unit layers, with the arguments of RNNBase after `mode`."""

    _mode = "GRU"


class RNNCellBase(_Recurrent):
    """One step of a recurrent layer with `num_chunks` gates. The batch axis is optional."""

    nonlinearity = "tanh"

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        bias: bool,
        num_chunks: int,
        device: DeviceLike | None = None,
        dtype: DTypeLike | None = None,
    ) -> None:
        super().__init__()
        self.input_size, self.hidden_size, self.bias = input_size, hidden_size, bias
        self._add_weights("", num_chunks, input_size, 0, device, dtype)
        if not bias:
            self.register_parameter("bias_ih", None)
            self.register_parameter("bias_hh", None)
        self.reset_parameters()

    def _run_cell(self, mode: str, input: Tensor, hx: Any) -> tuple[Tensor, ...]:
        self._check_recurrent_input(input, 2)
        batch, widths = input.shape[:-1], (self.hidden_size,) * (2 if mode == "LSTM" else 1)
        if hx is None:
            state = [input.new_zeros((*batch, self.hidden_size))] * len(widths)
        else:
            state = self._checked_state(hx, batch, widths)
        weights = [self.weight_ih, self.weight_hh]
        if self.bias:
            weights += self.bias_ih, self.bias_hh
        return recurrent_cell(input, state, weights, mode)

    def extra_repr(self) -> str:
        changed = _changed_settings(self, bias=True, nonlinearity="tanh")
        return f"{self.input_size}, {self.hidden_size}{changed}"


class RNNCell(RNNCellBase):
    """One step of an RNN."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        bias: bool = True,
        nonlinearity: str = "tanh",
        device: DeviceLike | None = None,
        dtype: DTypeLike | None = None,
    ) -> None:
        super().__init__(input_size, hidden_size, bias, GATES["RNN_TANH"], device, dtype)
        self.nonlinearity = nonlinearity

    def forward(self, input: Tensor, hx: Tensor | None = None) -> Tensor:
        return self._run_cell(_elman_mode(self.nonlinearity), input, hx)[0]


class LSTMCell(RNNCellBase):
    """One step of an LSTM. It takes and returns the pair `(hidden, cell)`."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        bias: bool = True,
        device: DeviceLike | None = None,
        dtype: DTypeLike | None = None,
    ) -> None:
        super().__init__(input_size, hidden_size, bias, GATES["LSTM"], device, dtype)

    def forward(self, input: Tensor, hx: Sequence[Tensor] | None = None) -> tuple[Tensor, ...]:
        return self._run_cell("LSTM", input, hx)


class GRUCell(RNNCellBase):
    """One step of a GRU."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        bias: bool = True,
        device: DeviceLike | None = None,
        dtype: DTypeLike | None = None,
    ) -> None:
        super().__init__(input_size, hidden_size, bias, GATES["GRU"], device, dtype)

    def forward(self, input: Tensor, hx: Tensor | None = None) -> Tensor:
        return self._run_cell("GRU", input, hx)[0]


__all__ = ["GRU", "LSTM", "RNN", "GRUCell", "LSTMCell", "RNNBase", "RNNCell", "RNNCellBase"]
