"""Recurrent layers against their own cells, and packing."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import jtorch as torch
from jtorch import nn
from jtorch.nn.utils import rnn


def layer_and_loop_agree(name):
    torch.manual_seed(0)
    layer, cell = getattr(nn, name)(3, 5), getattr(nn, f"{name}Cell")(3, 5)
    cell.load_state_dict({key[:-3]: value for key, value in layer.state_dict().items()})
    x, state, outputs = torch.randn(4, 2, 3), None, []
    for step in x:
        state = cell(step, state)
        outputs.append(state[0] if name == "LSTM" else state)
    scanned, looped = layer(x)[0], torch.stack(outputs)
    ((scanned + looped) * torch.randn(4, 2, 5)).sum().backward()
    grads = [(a.grad, b.grad) for a, b in zip(layer.parameters(), cell.parameters())]
    return all(abs((a - b).detach().numpy()).max() < 1e-5 for a, b in [(scanned, looped), *grads])


def test_a_compiled_lstm_equals_a_loop_over_its_cell():
    with torch.engine.mode("fused"):
        assert layer_and_loop_agree("LSTM")


@pytest.mark.parametrize("name", ["RNN", "GRU", "LSTM"])
def test_a_layer_equals_a_loop_over_its_cell(name):
    assert layer_and_loop_agree(name)


def test_a_state_of_the_wrong_shape_is_not_broadcast():
    with pytest.raises(RuntimeError, match=r"Expected hidden size \(1, 2, 5\), got \(1, 1, 5\)"):
        nn.GRU(3, 5)(torch.ones(4, 2, 3), torch.ones(1, 1, 5))


@settings(max_examples=20)
@given(st.lists(st.lists(st.integers(-9, 9), min_size=1, max_size=5), min_size=1, max_size=4))
def test_unpacking_undoes_packing(rows):
    packed = rnn.pack_sequence([torch.tensor(row) for row in rows], enforce_sorted=False)
    assert len(packed.data) == sum(map(len, rows))
    assert [row.tolist() for row in rnn.unpack_sequence(packed)] == rows


@pytest.mark.parametrize("lengths", [[1, 2], [2, 0], [3, 1], [2]])
def test_bad_lengths_are_refused(lengths):
    with pytest.raises(RuntimeError, match="engths"):
        rnn.pack_padded_sequence(torch.ones(2, 2), lengths)


def test_moving_a_packed_sequence_leaves_its_sizes_on_the_cpu():
    packed = rnn.pack_padded_sequence(torch.ones(2, 2, 3), [1, 2], enforce_sorted=False).cuda()
    output, _ = nn.GRU(3, 2).cuda()(packed)
    assert [field.device.type for field in output] == ["cuda", "cpu", "cuda", "cuda"]
