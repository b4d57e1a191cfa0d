import math

import numpy as np
import pytest

import jtorch as torch
import jtorch.nn.functional as F
from jtorch.nn.attention import SDPBackend, sdpa_kernel
from tests.helpers import grad_of


@pytest.mark.parametrize(
    ("function", "kink", "slope"),
    [
        (F.relu, 0.0, 0),
        (F.relu6, 6.0, 0),
        (F.hardtanh, -1.0, 0),
        (F.leaky_relu, 0.0, 0.01),
        (lambda x: F.elu(x, 2.0), 0.0, 2),
        (F.softshrink, 0.5, 0),
        (F.logsigmoid, 0.0, 0.5),
        (F.softplus, 1000.0, 1),
        (lambda x: F.l1_loss(x, torch.zeros(1)), 0.0, 0),
    ],
)
def test_gradient_at_a_kink(function, kink, slope):
    assert grad_of(function, [kink]) == pytest.approx([slope])


@pytest.mark.usefixtures("engine")
def test_max_pooling_sends_a_tied_gradient_to_the_first_maximum():
    image = [[[0.0, 5.0, 1.0, 1.0], [5.0, 5.0, 1.0, 1.0]]]
    assert grad_of(lambda x: F.max_pool2d(x, 2), image) == [[[0, 1, 1, 0], [0, 0, 0, 0]]]


def test_max_pooling_keeps_a_nan():
    values, indices = F.max_pool1d(
        torch.tensor([[math.nan, math.nan, 3, 2]]), 2, return_indices=True
    )
    assert math.isnan(values[0, 0]) and indices.tolist() == [[1, 2]]


def test_in_place_activation_writes_through_a_view():
    base = torch.tensor([[-1.0, 2.0], [-3.0, 4.0]])
    row = base[1]
    assert F.relu(row, inplace=True) is row
    assert base.tolist() == [[-1, 2], [0, 4]]


def test_batch_norm_updates_its_statistics_without_giving_them_history():
    mean, variance = torch.zeros(1), torch.ones(1)
    x = torch.tensor([[1.0], [5.0]], requires_grad=True)
    F.batch_norm(x, mean, variance, training=True, momentum=0.5)
    assert (mean.item(), variance.item(), mean.requires_grad) == (1.5, 4.5, False)


def test_layer_norm_is_accurate_far_from_zero():
    result = F.layer_norm(torch.tensor([9999.0, 10001.0]), [2], eps=0.0)
    assert result.tolist() == pytest.approx([-1, 1])


def test_query_that_may_attend_to_nothing_gives_zeros_and_finite_gradients():
    x = torch.ones(2, 3, requires_grad=True)
    mask = torch.tensor([[True, True], [False, False]])
    result = F.scaled_dot_product_attention(x, x, x, mask)
    result.sum().backward()
    assert result.tolist() == [[1] * 3, [0] * 3]
    assert x.grad.tolist() == [[0.5] * 3] * 2


def test_attention_works_under_any_choice_of_backend():
    x = torch.eye(2)
    with sdpa_kernel(SDPBackend.FLASH_ATTENTION):
        assert F.scaled_dot_product_attention(x, x, x, is_causal=True)[0].tolist() == [1, 0]


@pytest.mark.parametrize("p", [0.1, 0.75])
def test_dropout_drops_its_share_and_the_gradient_follows_the_mask(p):
    torch.manual_seed(0)
    x = torch.ones(20_000, requires_grad=True)
    y = F.dropout(x, p)
    y.sum().backward()
    assert (y == 0).float().mean().item() == pytest.approx(p, abs=0.01)
    assert y.max().item() == pytest.approx(1 / (1 - p))
    assert torch.equal(x.grad, y)


def test_channel_dropout_drops_whole_channels():
    torch.manual_seed(0)
    sums = F.dropout2d(torch.ones(4, 8, 3, 3)).sum((2, 3))
    assert set(sums.flatten().tolist()) == {0, 18}


def test_alpha_dropout_keeps_the_mean_and_the_variance():
    torch.manual_seed(0)
    y = F.alpha_dropout(torch.randn(50_000), 0.3, training=True)
    assert (y.mean().item(), y.var().item()) == pytest.approx((0, 1), abs=0.03)


def test_hard_gumbel_softmax_samples_the_softmax():
    torch.manual_seed(0)
    samples = F.gumbel_softmax(torch.tensor([0.1, 0.6, 0.3]).log().expand(20_000, 3), hard=True)
    assert set(samples.flatten().tolist()) == {0, 1}
    np.testing.assert_allclose(samples.mean(0).tolist(), [0.1, 0.6, 0.3], atol=0.015)


def test_max_norm_shortens_only_the_rows_that_are_looked_up():
    table = torch.tensor([[3.0, 4.0], [6.0, 8.0], [0.0, 0.5]], requires_grad=True)
    F.embedding(torch.tensor([0, 2, 0]), table, max_norm=1.0)
    np.testing.assert_allclose(table.tolist(), [[0.6, 0.8], [6, 8], [0, 0.5]], rtol=1e-6)


ones, tensor = torch.ones, torch.tensor


@pytest.mark.parametrize(
    ("call", "error", "phrase"),
    [
        (lambda: F.linear(ones(2, 3), ones(5, 4)), RuntimeError, r"\(2x3 and 4x5\)"),
        (lambda: F.conv1d(ones(1, 2, 4), ones(1, 3, 2)), RuntimeError, "to have 3 channels"),
        (lambda: F.conv1d(ones(1, 1, 2), ones(1, 1, 3)), RuntimeError, "Kernel size can't"),
        (lambda: F.conv1d(ones(1, 2), ones(1, 1, 1).double()), RuntimeError, "and weight type"),
        (lambda: F.max_pool2d(ones(1, 2, 2), 3), RuntimeError, "too small"),
        (lambda: F.batch_norm(ones(1, 3), None, None, training=True), ValueError, "more than 1"),
        (lambda: F.embedding(tensor([4]), ones(4, 2)), IndexError, "4 is not among"),
        (lambda: F.embedding_bag(tensor([0]), ones(1, 2), tensor([1])), RuntimeError, "offsets"),
        (lambda: F.one_hot(tensor([3]), 3), RuntimeError, "got 3"),
        (lambda: F.cross_entropy(ones(1, 3), tensor([3])), IndexError, "Target 3"),
        (lambda: F.cross_entropy(ones(2, 3), tensor([0])), ValueError, "batch_size"),
        (lambda: F.binary_cross_entropy(tensor([2.0]), ones(1)), RuntimeError, "between 0 and 1"),
        (lambda: F.mse_loss(ones(1), ones(1), reduction="avg"), ValueError, "avg"),
        (lambda: F.ctc_loss(ones(2, 1, 3), tensor([[1]]), [3], [1]), RuntimeError, "at most 2"),
        (lambda: F.pad(ones(1, 2), (2, 0), "reflect"), RuntimeError, "less than"),
    ],
)
def test_bad_arguments_raise_at_the_call(call, error, phrase):
    with pytest.raises(error, match=phrase):
        call()


def test_compiled_batch_norm_keeps_its_digits_over_a_million_values():
    values = np.random.default_rng(0).normal(3, 1, (64, 4, 128, 128))
    axes = {"axis": (0, 2, 3), "keepdims": True}
    with torch.engine.mode("fused"):
        result = F.batch_norm(torch.tensor(values).float(), None, None, training=True, eps=1e-12)
        error = result.numpy() - (values - values.mean(**axes)) / values.std(**axes)
    assert abs(error).max() < 2e-5


def test_grid_sample_of_an_empty_batch():
    y = F.grid_sample(torch.ones(0, 2, 3, 3, 3), torch.zeros(0, 3, 3, 3, 3), align_corners=False)
    assert y.shape == (0, 2, 3, 3, 3)
