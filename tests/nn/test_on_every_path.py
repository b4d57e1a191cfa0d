"""Layers: PyTorch's results, on every execution path."""

import copy
import math

import numpy as np
import pytest

import jtorch as torch
from tests.helpers import close, grad_of, leaf, linear

pytestmark = pytest.mark.usefixtures("engine")


def test_seeded_linear_initialisation():
    torch.manual_seed(3)
    layer = torch.nn.Linear(3, 2)
    close(layer.weight[1], [-0.546225, -0.032777, -0.507934])
    close(layer.bias, [0.313924, 0.2814])


def test_tied_weights_survive_conversion_and_copying():
    model = torch.nn.Sequential(linear([[2.0]]), linear([[9.0]]))
    model[1].weight = model[0].weight
    model = copy.deepcopy(model.to("cpu").double())
    assert model[1].weight is model[0].weight
    assert len(list(model.parameters())) == 1
    assert list(model.state_dict()) == ["0.weight", "1.weight"]
    model(torch.tensor([3.0], dtype=torch.float64)).backward()
    assert model[0].weight.grad.item() == 12


def test_initialiser_applied_to_a_slice():
    layer = linear([[1.0, 1.0], [1.0, 1.0]])
    torch.nn.init.uniform_(layer.weight[:, 0], 5, 6)
    layer.weight.data[1, 1] = 0
    assert all(5 <= value <= 6 for value in layer.weight[:, 0].tolist())
    assert layer(torch.tensor([0.0, 1.0])).tolist() == [1, 0]


def test_embedding_gradient_sums_repeats_and_skips_padding():
    table = torch.nn.Embedding(4, 1, padding_idx=1)
    table(torch.tensor([[3, 1, 3], [3, 1, 0]])).sum().backward()
    assert table.weight.grad.flatten().tolist() == [1, 0, 0, 3]
    assert table.weight[1].item() == 0


def test_bad_token_or_class_raises_at_the_call():
    table = torch.nn.Embedding(4, 2)
    for token in (4, -1):
        with pytest.raises(IndexError):
            table(torch.tensor([0, token]))
    with pytest.raises(IndexError):
        torch.nn.functional.cross_entropy(torch.zeros(2, 3), torch.tensor([0, 3]))


def test_layer_rejects_input_of_another_dtype():
    with pytest.raises(RuntimeError):
        torch.nn.Linear(2, 2)(torch.tensor(np.ones((1, 2))))


def test_backward_through_batch_norm_in_eval_mode():
    norm = torch.nn.BatchNorm1d(2).eval()
    norm.running_var.copy_(torch.tensor([4.0, 16.0]))
    np.testing.assert_allclose(grad_of(norm, [[1.0, 2.0]]), [[0.5, 0.25]], rtol=1e-4)
    assert norm.running_mean.tolist() == [0, 0]


def test_cross_entropy_with_weights_ignored_rows_and_masked_logits():
    logits = leaf([[0.0, 0.0, -math.inf], [1000.0, 0.0, 0.0], [5.0, 6.0, 7.0]])
    target, weight = torch.tensor([0, 1, -100]), torch.tensor([1.0, 3.0, 9.0])
    loss = torch.nn.functional.cross_entropy(logits, target, weight=weight)
    loss.backward()
    close(loss, (math.log(2) + 3000) / 4)
    close(logits.grad, [[-0.125, 0.125, 0], [0.75, -0.75, 0], [0, 0, 0]])


def test_checkpoint_replays_the_same_dropout_mask():
    checkpoint = torch.utils.checkpoint.checkpoint
    x = torch.ones(256, requires_grad=True)
    y = checkpoint(torch.nn.Dropout(0.5), x, use_reentrant=False)
    y.sum().backward()
    assert set(y.tolist()) == {0, 2}
    assert x.grad.tolist() == y.tolist()


def test_instance_norm_with_running_statistics_of_another_dtype():
    layer = torch.nn.InstanceNorm1d(2, track_running_stats=True)
    assert layer(torch.rand(1, 2, 4).double()).dtype == torch.float64
    assert layer.running_mean.dtype == torch.float32


def test_encoder_zeroes_padding_in_inference():
    layer = torch.nn.TransformerEncoderLayer(8, 2, 16, batch_first=True)
    encoder = torch.nn.TransformerEncoder(layer, 1).eval()
    padding = torch.tensor([[False] * 4, [False, False, True, True]])
    with torch.no_grad():
        out = encoder(torch.randn(2, 4, 8), src_key_padding_mask=padding)
    assert out[1, 2:].abs().sum().item() == 0


def test_view_after_convolving_an_hwc_image():
    images = torch.zeros(2, 8, 8, 3).permute(0, 3, 1, 2)
    assert torch.nn.Conv2d(3, 4, 1)(images).permute(0, 2, 3, 1).view(-1, 4).shape == (128, 4)
