"""Sorting, selecting, searching and counting, against NumPy and plain Python."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import jtorch

awkward = st.sampled_from([0.0, -0.0, 1.5, -1.5, math.inf, -math.inf, math.nan, -math.nan])
rows = st.lists(awkward | st.floats(width=32), min_size=2, max_size=12)
float_dtypes = st.sampled_from([jtorch.float32, jtorch.float64])


def stable_order(values, descending):
    keys = [(True, 0) if math.isnan(value) else (False, value) for value in values]
    return sorted(range(len(values)), key=keys.__getitem__, reverse=descending)


@given(rows, st.booleans(), float_dtypes)
def test_sort_is_stable_and_takes_nan_as_the_greatest(values, descending, dtype):
    found = jtorch.tensor(values, dtype=dtype).sort(descending=descending)
    order = stable_order(values, descending)
    assert found.indices.tolist() == order
    np.testing.assert_array_equal(found.values.numpy(), np.array(values)[order])


@given(rows, st.booleans(), float_dtypes)
def test_topk_is_the_start_of_a_sort(values, largest, dtype):
    found = jtorch.tensor(values, dtype=dtype).topk(2, largest=largest)
    expected = np.array(values)[stable_order(values, largest)[:2]]
    np.testing.assert_array_equal(found.values.numpy(), expected)


@pytest.mark.parametrize("distinct", [50, 10**6])
def test_topk_of_long_rows_takes_the_earliest_of_equal_values(distinct):
    values = np.random.default_rng(0).integers(distinct, size=(300, 4)).astype("float32")
    found = jtorch.tensor(values).topk(5, 0).indices
    np.testing.assert_array_equal(found.numpy(), np.argsort(-values, 0, stable=True)[:5])


def test_selections_agree_on_every_path(engine):
    x = jtorch.tensor([2.0, math.nan, -1.0, 2.0, math.inf])
    assert x.argsort(descending=True).tolist() == [1, 4, 0, 3, 2]
    assert x.topk(4, largest=False).indices.tolist() == [2, 0, 3, 4]


def test_gathering_by_sorted_indices_needs_no_flush():
    with jtorch.engine.mode("fused"), jtorch.engine.report() as report:
        x = jtorch.randn(4, 6).sin()
        x.gather(1, x.topk(2).indices)
        assert report.total.counts["flush"] == 0


def test_the_median_shares_its_gradient_among_equal_values():
    x = jtorch.tensor([1.0, 2.0, 2.0, 5.0], requires_grad=True)
    x.median().backward()
    assert x.grad.tolist() == [0, 0.5, 0.5, 0]


def test_nan_wins_the_median_unless_it_is_left_out():
    x = jtorch.tensor([[3.0, math.nan, 1.0, 2.0]])
    assert x.median(1).indices.tolist() == [1]
    assert x.nanmedian(1).values.tolist() == [2]
    assert x.quantile(0.5).isnan() and x.nanquantile(0.25) == 1.5


def test_mode_gives_the_least_commonest_value_and_its_last_index():
    assert [each.item() for each in jtorch.tensor([7, 2, 7, 9, 2]).mode()] == [2, 4]


integers = st.lists(st.integers(-5, 5), max_size=9)


@settings(max_examples=25)
@given(integers, st.sampled_from(["left", "right"]))
def test_searchsorted_finds_either_side_of_equal_values(known, side):
    known, values = np.sort(np.array(known, "int64")), np.arange(-6, 7)
    found = jtorch.searchsorted(jtorch.tensor(known), jtorch.tensor(values), side=side)
    assert found.tolist() == known.searchsorted(values, side).tolist()


def test_isin_looks_past_a_nan_among_many_candidates():
    known = jtorch.cat([jtorch.arange(40.0), jtorch.full((60,), math.nan)])
    found = jtorch.isin(jtorch.tensor([39.0, 0.5, math.nan]), known)
    assert found.tolist() == [True, False, False]


@given(integers)
def test_unique_values_and_their_inverse_rebuild_the_input(values):
    x = jtorch.tensor(values, dtype=jtorch.int64)
    distinct, inverse, counts = x.unique(return_inverse=True, return_counts=True)
    assert distinct.tolist() == x.unique().tolist() == sorted(set(values))
    assert distinct[inverse].tolist() == values
    assert counts.tolist() == [values.count(each) for each in distinct.tolist()]


def test_the_last_bin_includes_its_upper_edge():
    x = jtorch.tensor([0.0, 1.0, 2.0, 3.0, 3.5])
    assert x.histc(3, 0, 3).tolist() == x.histogram(3, range=(0, 3)).hist.tolist() == [1, 1, 2]
