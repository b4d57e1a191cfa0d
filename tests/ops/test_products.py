"""Products, and joining and rearranging."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import jtorch

EQUATIONS = ["ij,jk", "bij,bkj->kb", "iij,j->i", "...j,j...->...", "i,j,k->kji", "jii"]


@settings(max_examples=40)
@given(st.sampled_from(EQUATIONS), st.tuples(*[st.integers(1, 3)] * 4))
def test_einsum_agrees_with_numpy(equation, sizes):
    size, rng = dict(zip("bijk", sizes)), np.random.default_rng(0)
    terms = equation.replace("...", "b").split("->")[0].split(",")
    arrays = [rng.random([size[letter] for letter in term]) for term in terms]
    found = jtorch.einsum(equation, *map(jtorch.tensor, arrays))
    np.testing.assert_allclose(found.numpy(), np.einsum(equation, *arrays), strict=True)


def test_an_einsum_that_only_rearranges_is_a_view():
    x = jtorch.zeros(2, 2)
    jtorch.einsum("ii->i", x).fill_(1)
    assert x.tolist() == [[1, 0], [0, 1]]


def test_a_zero_beta_hides_nan():
    one = jtorch.ones(1, 1)
    assert jtorch.addmm(one * math.nan, one, one, beta=0, alpha=3).item() == 3


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: x @ x, r"shapes cannot be multiplied \(2x3 and 2x3\)"),
        (lambda x: x @ x.T.double(), "same dtype"),
        (lambda x: x.bmm(x), "must be a 3D tensor"),
        (lambda x: jtorch.einsum("ij,jk", x, x), "does not broadcast"),
        (lambda x: jtorch.cat([x, x.T]), "Expected size 3 but got size 2 for tensor number 1"),
        (lambda x: jtorch.stack([x, x[0]]), r"\[2, 3\] at entry 0 and \[3\] at entry 1"),
    ],
)
def test_shape_errors_name_the_sizes(call, message):
    with pytest.raises(RuntimeError, match=message):
        call(jtorch.ones(2, 3))


def test_cat_promotes_and_skips_an_empty_vector():
    joined = jtorch.cat([jtorch.tensor([]), jtorch.tensor([[1, 2]]), jtorch.tensor([[True] * 2])])
    assert (joined.dtype, joined.tolist()) == (jtorch.float32, [[1, 2], [1, 1]])


@settings(max_examples=25)
@given(st.integers(1, 6), st.integers(1, 6), st.sampled_from([-4, 1]))
def test_rearrangements_agree_with_numpy_as_shapes_change(rows, columns, k):
    values = np.arange(rows * columns).reshape(rows, columns)
    x = jtorch.tensor(values)
    assert x.roll(k, 1).tolist() == np.roll(values, k, 1).tolist()
    assert x.tril(k).tolist() == np.tril(values, k).tolist()
    assert x.repeat(2, 1, 3).tolist() == np.tile(values, (2, 1, 3)).tolist()
    assert x.repeat_interleave(2, 0).tolist() == values.repeat(2, 0).tolist()
    assert x[0].diag(k).tolist() == np.diag(values[0], k).tolist()
    assert x.kron(x.T).tolist() == np.kron(values, values.T).tolist()


@pytest.mark.parametrize("mode", ["use_mm_for_euclid_dist", "donot_use_mm_for_euclid_dist"])
def test_a_zero_distance_has_a_zero_gradient(mode):
    x = jtorch.tensor([[0.0, 0.0], [3.0, 4.0]], requires_grad=True)
    (jtorch.cdist(x, x, compute_mode=mode).sum() + jtorch.pdist(x).sum()).backward()
    np.testing.assert_allclose(x.grad.numpy(), [[-1.8, -2.4], [1.8, 2.4]], rtol=1e-6)


def test_a_diagonal_far_outside_keeps_or_clears_everything():
    x = jtorch.ones(2, 2)
    assert (x.tril(2**40).sum(), x.triu(2**40).sum()) == (4, 0)


def test_an_empty_piece_at_the_end_can_be_read_and_differentiated(engine):
    x = jtorch.ones(2, 3, requires_grad=True)
    empty = (x * 2)[2:] * 2
    empty.sum().backward()
    assert (empty.tolist(), x.grad.tolist()) == ([], [[0] * 3] * 2)
