import math
import operator

import numpy as np
import pytest
import scipy.special
from hypothesis import given, settings
from hypothesis import strategies as st

import jtorch
from tests.helpers import grad_of

inf, nan = math.inf, math.nan


@pytest.fixture(params=["host", "fused"])
def runner(request):
    with jtorch.engine.mode(request.param):
        yield


@pytest.mark.usefixtures("runner")
class TestWhatXlaWouldGetWrong:
    def test_division_is_exact(self):
        x = jtorch.full((2, 8), 41.0)
        results = jtorch.cat([x / 41, x / jtorch.full((2, 1), 41.0), x / jtorch.full_like(x, 41)])
        assert set(results.flatten().tolist()) == {1}

    def test_an_overflow_survives_a_logarithm(self):
        assert jtorch.tensor([100.0, 0]).exp().log().tolist() == [inf, 0]

    def test_nan_survives_a_false_mask(self):
        x = jtorch.tensor([nan, inf, 1])
        np.testing.assert_array_equal((x * (x == 1)).tolist(), [nan, nan, 1])

    def test_whole_powers_have_whole_logarithms(self):
        exponents = jtorch.arange(-30.0, 31)
        assert exponents.exp2().tolist() == [2.0**n for n in range(-30, 31)]
        assert exponents.exp2().log2().tolist() == list(range(-30, 31))
        assert jtorch.tensor([10.0**n for n in range(10)]).log10().tolist() == list(range(10))

    def test_polygamma_counts_every_term_below_zero(self):
        x = np.array([-30.25, -9.5, -0.75, 4])
        expected = scipy.special.polygamma(1, x)
        np.testing.assert_allclose(jtorch.tensor(x).polygamma(1).tolist(), expected, 1e-10)

    def test_incomplete_gamma_is_accurate_for_large_arguments(self):
        a, x = np.array([3, 1e4, 4e6, 4e6, 1e30]), np.array([2, 1.01e4, 4.002e6, 1, 1e30])
        for name in ("gammainc", "gammaincc"):
            found = getattr(jtorch.special, name)(jtorch.tensor(a), jtorch.tensor(x))
            np.testing.assert_allclose(found.tolist(), getattr(scipy.special, name)(a, x), 1e-9)


@settings(max_examples=40)
@given(st.integers(-50, 50), st.integers(-9, 9).filter(bool), st.sampled_from([1, 0.1]))
def test_floor_division_and_remainder_are_pythons(a, b, unit):
    a, b = a * unit, b * unit
    x = jtorch.tensor([a], dtype=type(a))
    assert ((x // b).item(), (x % b).item()) == (a // b, a % b)


@pytest.mark.parametrize("function", [operator.floordiv, operator.mod, jtorch.fmod])
@pytest.mark.parametrize("divisor", [lambda: 0, lambda: jtorch.tensor([1, 0])])
def test_integer_division_by_zero_raises_at_the_call(function, divisor):
    with pytest.raises(RuntimeError, match="ZeroDivisionError"):
        function(jtorch.tensor([7, 7]), divisor())


def test_a_failed_division_in_place_changes_nothing():
    x = jtorch.tensor([7, 8])
    with pytest.raises(RuntimeError, match="ZeroDivisionError"):
        x //= 0
    assert x.tolist() == [7, 8]


def test_integer_powers_are_exact():
    assert (jtorch.tensor([3]) ** 39).item() == 3**39
    bases, exponents = jtorch.tensor([3, -1, -1, 2, 1, 2]), jtorch.tensor([39, 65, -3, -1, -5, 64])
    assert (bases**exponents).tolist() == [3**39, -1, -1, 0, 1, 0]


def test_an_exponent_promotes_by_its_type():
    x = jtorch.tensor([3])
    assert [(x**2).dtype, (x**2.0).dtype] == [jtorch.int64, jtorch.float32]


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (abs, [-1, 0, 1]),
        (lambda x: x.clamp(-1, 0), [1, 1, 0]),
        (lambda x: x.maximum(jtorch.zeros(3)), [0, 0.5, 1]),
        (lambda x: x ** jtorch.zeros(3), [0, 0, 0]),
        (lambda x: x.atan2(jtorch.zeros(3)), [0, 0, 0]),
    ],
)
def test_gradients_at_kinks(function, expected):
    assert grad_of(function, [-1.0, 0, 1]) == expected


def test_lerp_reaches_both_ends_exactly():
    start, end = jtorch.tensor([1e8]), jtorch.tensor([1.0])
    assert [start.lerp(end, 0).item(), start.lerp(end, 1).item()] == [1e8, 1]


def test_in_place_methods_take_the_factor_first_with_a_warning():
    x, y = jtorch.ones(1), jtorch.full((1,), 3.0)
    with pytest.warns(UserWarning, match="deprecated"):
        assert x.add_(2, y).addcmul_(0.5, y, y).item() == 11.5


def test_operators_defer_to_other_types():
    x = jtorch.ones(2)
    assert operator.eq(x, None) is False
    assert (np.float32(2) * x + np.ones(2)).tolist() == [3, 3]
    with pytest.raises(TypeError, match="unsupported operand"):
        x + "one"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: 1 - (x > 0), "bool tensor"),
        (lambda x: x.add(x, alpha=0.5), "must not be a floating point"),
        (lambda x: x**-1, "negative integer powers"),
        (lambda x: x.div_(2), "can't be cast"),
        (lambda x: x.half().masked_fill(x > 0, -1e9), "without overflow"),
        (lambda x: x.byte().clamp(0, 256), "without overflow"),
        (lambda x: x.byte().fill_(-1.0), "without overflow"),
        (lambda x: jtorch.tensor([1.7, -1.7], dtype=jtorch.uint8), "without overflow"),
        (lambda x: x.clamp(), "At least one"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(RuntimeError, match=message):
        call(jtorch.tensor([1, 2]))


def test_floats_that_int32_cannot_hold_become_its_least_value(engine):
    found = jtorch.tensor([jtorch.nan, jtorch.inf, 3e9, -2.5]).int()
    assert found.tolist() == [-(2**31)] * 3 + [-2]


def test_an_integer_of_over_64_bits_may_become_any_float():
    for dtype in (jtorch.bfloat16, jtorch.float32):
        assert jtorch.tensor([2**70], dtype=dtype).item() == 2**70
