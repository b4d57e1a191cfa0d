import math
import pickle

import numpy as np
import pytest

import jtorch


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda x: x.max(), [0.5, 0.5, 0]),
        (lambda x: x.amax(0), [0.5, 0.5, 0]),
        (lambda x: x.max(0).values, [1, 0, 0]),
        (lambda x: x.cummax(0).values, [1, 2, 0]),
        (lambda x: x.prod(), [0, 0, 4]),
        (lambda x: x.cumprod(0), [3, 2, 4]),
        (lambda x: (x * 0).norm(), [0, 0, 0]),
        (lambda x: x[:2].std(), [0, 0, 0]),
    ],
)
def test_gradients_at_ties_and_zeros(function, expected):
    leaf = jtorch.tensor([2.0, 2, 0], requires_grad=True)
    function(leaf).sum().backward()
    assert leaf.grad.tolist() == expected


def test_a_long_maximum_keeps_nan(engine):
    x = jtorch.ones(4096)
    x[5] = math.nan
    value, index = x.max(0)
    assert math.isnan(value.item())
    assert index.item() == 5


def test_a_constant_has_an_exact_mean_and_no_variance(engine):
    assert jtorch.ones(41).mean().item() == 1
    assert jtorch.full((1000,), 0.1).var().item() == 0


def test_variance_has_a_second_derivative():
    x = jtorch.tensor([1.0, 2, 6], requires_grad=True)
    (first,) = jtorch.autograd.grad(x.var(), x, create_graph=True)
    (second,) = jtorch.autograd.grad(first[0], x)
    np.testing.assert_allclose(second.tolist(), [2 / 3, -1 / 3, -1 / 3], 1e-6)


def test_a_boolean_second_argument_of_var_is_not_a_dimension():
    x = jtorch.tensor([[1.0, 3], [5, 7]])
    assert [x.var(0).tolist(), x.var(False).tolist()] == [[8, 8], 5]


def test_integers_accumulate_in_64_bits():
    x = jtorch.full((3,), 200, dtype=jtorch.uint8)
    assert [x.sum().item(), x.prod().item(), x.cumsum(0)[-1].item()] == [600, 200**3, 600]


def test_16_bit_floats_accumulate_in_32_bits():
    assert jtorch.ones(4096, dtype=jtorch.bfloat16).cumsum(0)[-1].item() == 4096


def test_empty_reductions_give_the_identity_or_raise():
    x = jtorch.zeros(0)
    assert [x.sum().item(), x.prod().item(), x.logsumexp(0).item()] == [0, 1, -math.inf]
    with pytest.raises(RuntimeError, match="Expected reduction dim"):
        x.max()
    with pytest.raises(IndexError, match="non-zero size"):
        x.argmax(0)


def test_named_results_print_and_pickle():
    assert repr(jtorch.return_types.max(1, 2)) == "torch.return_types.max(\nvalues=1,\nindices=2)"
    assert pickle.loads(pickle.dumps(jtorch.return_types.aminmax(1, 2))).max == 2


def test_a_long_row_gives_the_first_of_tied_positions(engine):
    x = jtorch.arange(600).remainder(100).view(2, 300)
    assert jtorch.stack([x.argmax(1), x.argmin(1)]).tolist() == [[99, 99], [0, 0]]


@pytest.mark.parametrize("first", [0.0, 5.0])
def test_a_product_has_a_second_derivative_with_or_without_zeros(first):
    x = jtorch.tensor([first, 2, 3], requires_grad=True)
    (slopes,) = jtorch.autograd.grad(x.prod() + x.cumprod(0)[-1], x, create_graph=True)
    (second,) = jtorch.autograd.grad(slopes[1], x)
    np.testing.assert_allclose(second.tolist(), [6, 0, 2 * first], atol=1e-5)


@pytest.mark.parametrize("shape", [(1 << 20,), (3, 1 << 15), (40, 4096), (2, 70_001)])
def test_long_rows_are_summed_accurately(shape):
    with jtorch.engine.mode("host"):
        found = jtorch.full(shape, 0.1).sum(-1).numpy()
    np.testing.assert_allclose(found, np.full(shape[:-1], 0.1 * shape[-1]), rtol=5e-6)


def test_a_complex_running_logarithm_has_a_gradient_beside_a_huge_term():
    leaf = jtorch.tensor([1 + 1j, 10_000, 3], requires_grad=True)
    leaf.logcumsumexp(0).real.sum().backward()
    np.testing.assert_allclose(leaf.grad.numpy(), [1, 2, 0], atol=1e-6)


@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_std_holds_where_the_variance_is_out_of_range(scale):
    deviation = jtorch.tensor([-scale, 0, scale]).std()
    assert deviation.dtype == jtorch.float32
    assert deviation.item() / scale == pytest.approx(1)
