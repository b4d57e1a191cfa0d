"""Reading and writing by index."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import jtorch

BAD_INDEX = {
    "gather": (RuntimeError, lambda x, i: x.gather(0, i)),
    "scatter": (RuntimeError, lambda x, i: x.scatter_(0, i, 1.0)),
    "scatter_add": (RuntimeError, lambda x, i: x.scatter_add_(0, i, x[:2] + 1)),
    "index_select": (IndexError, lambda x, i: x.index_select(0, i)),
    "index_add": (IndexError, lambda x, i: x.index_add_(0, i, x[:2] + 1)),
    "index_fill": (IndexError, lambda x, i: x.index_fill_(0, i, 1)),
    "index_put": (IndexError, lambda x, i: x.index_put_((i,), x[:2] + 1)),
    "take": (IndexError, lambda x, i: x.take(i)),
    "put": (IndexError, lambda x, i: x.put_(i, x[:2] + 1)),
}


@pytest.mark.parametrize("name", BAD_INDEX)
def test_a_bad_index_raises_at_the_call_and_writes_nothing(name):
    (error, call), x = BAD_INDEX[name], jtorch.zeros(3)
    with pytest.raises(error, match="index 3"):
        call(x, jtorch.tensor([0, 3]))
    assert x.tolist() == [0, 0, 0]


@settings(max_examples=20)
@given(st.tuples(*[st.integers(2, 4)] * 3), st.integers(-3, 2), st.integers(0, 1))
def test_gather_and_scatter_add_agree_with_numpy_as_shapes_change(shape, dim, spare):
    rng = np.random.default_rng(0)
    values, index = rng.random([size + spare for size in shape]), rng.integers(2, size=shape)
    places = list(np.indices(shape))
    places[dim] = index
    x = jtorch.tensor(values)
    picked = x.gather(dim, jtorch.tensor(index))
    np.testing.assert_array_equal(picked.numpy(), values[tuple(places)])
    np.add.at(values, tuple(places), values[tuple(places)])
    np.testing.assert_allclose(x.scatter_add(dim, jtorch.tensor(index), picked).numpy(), values)


def test_repeated_indices_accumulate_or_keep_the_last(engine):
    index, values = jtorch.tensor([1, 1, 0]), jtorch.tensor([1.0, 2.0, 4.0])
    assert jtorch.zeros(2).index_put_((index,), values, accumulate=True).tolist() == [4, 3]
    assert jtorch.zeros(2).scatter(0, index, values).tolist() == [4, 2]


def test_a_scattered_product_has_a_gradient_at_zero():
    source = jtorch.tensor([0.0, 3.0, 0.0, 0.0], requires_grad=True)
    product = jtorch.tensor([2.0, 5.0]).scatter_reduce(
        0, jtorch.tensor([0, 0, 1, 1]), source, "prod"
    )
    product.sum().backward()
    assert source.grad.tolist() == [6, 0, 0, 0]


def test_masked_scatter_refuses_too_short_a_source():
    with pytest.raises(RuntimeError, match="Number of elements of source"):
        jtorch.zeros(3).masked_scatter(jtorch.tensor([True, False, True]), jtorch.ones(1))


def test_results_whose_shape_depends_on_data_stay_on_their_device():
    x = jtorch.tensor([0, 2, 2], device="cuda:1")
    found = [x.nonzero(), x.unique(), x.bincount(), x.masked_select(x > 0), x.repeat_interleave(x)]
    assert [each.tolist() for each in found] == [[[1], [2]], [0, 2], [1, 0, 2], [2, 2], [2] * 4]
    assert {each.device for each in found} == {x.device}


def test_as_strided_scatter_gives_no_gradient_to_what_it_overwrites():
    x = jtorch.zeros(4, requires_grad=True)
    x.as_strided_scatter(jtorch.ones(2), (2,), (2,), 1).sum().backward()
    assert x.grad.tolist() == [1, 0, 1, 0]


@pytest.mark.parametrize("factors", [[2.0, 0, 3, 5], [0.0, 0, 3, 0], [2.0, 7, 3, 5]])
def test_a_scattered_product_has_second_derivatives_at_zeros(factors):
    index = jtorch.tensor([0, 0, 0, 1])
    leaves = [jtorch.tensor(each).double().requires_grad_() for each in ([1.5, 4], factors)]
    assert jtorch.autograd.gradgradcheck(lambda x, y: x.scatter_reduce(0, index, y, "prod"), leaves)


def test_gather_with_sparse_grad():
    x = jtorch.ones(2, 3, requires_grad=True)
    picked = x.gather(-1, jtorch.tensor([[2, 2], [0, 1]]), sparse_grad=True)
    (picked * jtorch.tensor([[1.0, 2], [3, 4]])).sum().backward()
    assert x.grad.is_sparse
    assert x.grad.to_dense().tolist() == [[0, 0, 3], [3, 4, 0]]


def test_nonzero_refuses_out_of_the_wrong_dtype():
    with pytest.raises(RuntimeError, match="dtype"):
        jtorch.nonzero(jtorch.ones(2), out=jtorch.empty(0))
    assert jtorch.nonzero(jtorch.ones(2), out=jtorch.empty(0).long()).tolist() == [[0], [1]]
