"""`testing.assert_close` and `testing.make_tensor`."""

import numpy as np
import pytest

import jtorch
from jtorch.testing import assert_close, make_tensor

ONE = jtorch.ones(2)


@pytest.mark.parametrize(
    ("actual", "expected", "options", "message"),
    [
        (ONE + 1e-4, ONE, {"rtol": 1e-3, "atol": 0}, r"Mismatched elements: 2 / 2 \(100.0%\)"),
        (ONE.double(), ONE, {"check_dtype": False}, "'dtype' do not match"),
        (ONE.cuda(), ONE, {"check_device": False}, "'device' do not match"),
        (ONE * jtorch.nan, ONE * jtorch.nan, {"equal_nan": True}, "not close"),
        ({"a": [1.0, 2.0]}, {"a": [1.0, 2.5]}, {"rtol": 0, "atol": 1}, r"item \['a'\]\[1\]"),
        (np.array([1, 5]), np.array([1, 3]), {"rtol": 0, "atol": 2}, r"2.0 at index \(1,\)"),
    ],
)
def test_a_difference_is_reported_unless_it_is_allowed(actual, expected, options, message):
    with pytest.raises(AssertionError, match=message):
        assert_close(actual, expected)
    assert_close(actual, expected, **options)


@pytest.mark.parametrize(
    ("actual", "expected"),
    [(ONE, ONE[:1]), ([ONE], []), ({"a": 1}, {"b": 1}), (None, ONE), (2**60, 2**60 + 1)],
)
def test_unlike_inputs_fail(actual, expected):
    with pytest.raises(AssertionError):
        assert_close(actual, expected)


def test_the_default_tolerance_follows_the_dtype():
    assert_close((ONE + 0.01).bfloat16(), ONE.bfloat16())
    with pytest.raises(AssertionError, match=r"^context: Tensor-likes"):
        assert_close(ONE.double() + 1e-6, ONE.double(), msg=lambda text: f"context: {text}")


def test_make_tensor_keeps_to_its_bounds_and_layout():
    made = make_tensor(50, 2, dtype=jtorch.uint8, device="cpu", high=3, noncontiguous=True)
    assert (set(made.flatten().tolist()), made.is_contiguous()) == ({0, 1, 2}, False)
