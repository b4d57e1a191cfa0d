"""The host runner's translation of each primitive gives what XLA gives."""

import warnings

import jax
import jax.numpy as jnp
import ml_dtypes
import numpy as np
import pytest
import scipy.special
from jax import lax

import jtorch
from jtorch._core.devices import CPU
from jtorch._engine.kernel import Definition
from jtorch._engine.numpy_backend.runner import Overwrite, run_on_host
from jtorch._engine.platform import jax_compat
from jtorch._engine.value import Value
from jtorch._tensor.storage.cell import value_from_host

EDGES = [np.nan, np.inf, -np.inf, 0.0, -0.0, 3e38, -3e38, 0.5, 1.5, -2.5, 1.0, -1.0]
UNARY = """neg abs sign floor ceil round is_finite sqrt rsqrt cbrt exp exp2 expm1 log log1p tanh
logistic sinh asin acos atan asinh acosh atanh erf erfc erf_inv square bessel_i0e"""
BINARY = "add sub mul div rem max min pow atan2 eq ne lt le gt ge"
BITWISE = """add sub mul div rem bitwise_and bitwise_or bitwise_xor shift_left shift_right_logical
shift_right_arithmetic"""


def normal(*shape, dtype="float32"):
    return np.random.default_rng(sum(shape)).standard_normal(shape).astype(dtype)


def assert_paths_agree(function, *arrays, tol=2e-5):
    def flat(*arguments):
        return jax.tree.leaves(function(*arguments))

    values = [value_from_host(array.copy(), CPU) for array in arrays]
    kernel = Definition("case", flat, CPU).kernel([value.spec for value in values])
    assert kernel.host is not None
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        if kernel.overwrites:
            Overwrite(kernel, values, output := Value(kernel.outputs[0]), is_dead=True).finish()
        actual = [output.host] if kernel.overwrites else run_on_host(kernel, values)
    with jax.enable_x64(True):
        expected = jax.jit(flat, compiler_options=jax_compat.compiler_options("cpu"))(*arrays)
    for index, (got, want) in enumerate(zip(actual, expected, strict=True)):
        assert (got.dtype, got.shape) == (want.dtype, want.shape), index
        wide = np.complex128 if "float" in got.dtype.name else got.dtype
        got, want = np.asarray(got).astype(wide), np.asarray(want).astype(wide)
        np.testing.assert_allclose(got, want, tol, tol, err_msg=str(index))


def test_erf_of_many_floats_is_accurate_to_their_last_bits():
    points = np.concatenate([np.linspace(-6, 6, 50_000), np.geomspace(1e-30, 1, 988), EDGES])
    x = points.astype("float32").reshape(2, -1).T
    with jtorch.engine.mode("host"):
        actual = jtorch.tensor(x.T).T.erf().numpy()
    np.testing.assert_allclose(actual, scipy.special.erf(x.astype(float)), 4e-7)
    assert (abs(actual[abs(x) > 4.1]) == 1).all()


@pytest.mark.parametrize("rows", [1, 3, 40])
def test_a_large_bfloat16_weight_is_multiplied_in_blocks(rows):
    x, weight = (normal(count, 130).astype(ml_dtypes.bfloat16) for count in (rows, 2100))
    assert_paths_agree(lambda x, weight: x @ weight.T, x, weight, tol=1e-2)


def with_gradients(function):
    def both(*arrays):
        result, pullback = jax.vjp(function, *arrays)
        return result, pullback(jax.tree.map(jnp.cos, result))

    return both


@pytest.mark.parametrize(("dtype", "tol"), [("f4", 2e-5), ("f8", 1e-9), (ml_dtypes.bfloat16, 2e-2)])
def test_elementwise_on_nan_infinity_and_overflow(dtype, tol):
    x = np.array(EDGES, dtype)
    assert_paths_agree(lambda x: [getattr(lax, name)(x) for name in UNARY.split()], x, tol=tol)
    x = np.delete(x, [5, 6])  # Their reciprocals are denormal, which XLA flushes.
    pairs = np.meshgrid(x, x)
    assert_paths_agree(lambda *p: [getattr(lax, n)(*p) for n in BINARY.split()], *pairs, tol=tol)


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int64"])
def test_integers_wrap_and_divide_towards_zero(dtype):
    limits = np.iinfo(dtype)
    x, y = np.meshgrid(np.array([limits.min, limits.max, 7, 100], dtype), np.array([1, 3], dtype))
    assert_paths_agree(lambda *p: [getattr(lax, n)(*p) for n in BITWISE.split()], -x, y, tol=0)


@pytest.mark.parametrize("shape", [(3, 4), (0, 4), (3, 0), (1500, 3), (5, 700)])
@pytest.mark.parametrize(("dtype", "tol"), [("f4", 2e-4), (ml_dtypes.bfloat16, 1e-1)])
def test_reductions_and_rearrangements(shape, dtype, tol):
    def function(x):
        sums = [x.sum(), x.sum(0), x.sum(1), x.T.sum(0), (x > 0).any(0), lax.cummax(x, 1, True)]
        padded = lax.pad(x, x.dtype.type(2), [(1, 2, 1), (-1, 3, 0)])
        return sums, padded, x[::-1, 1::2], jnp.tril(x), jnp.tile(x, 2), jnp.stack([x, x]), x.T @ x

    assert_paths_agree(function, normal(*shape, dtype=dtype), tol=tol)


def test_long_column_sums_do_not_drift():
    assert_paths_agree(lambda x: x.sum(0), np.full((1 << 20, 2), 0.125 + 2**-12, "f4"), tol=1e-4)


@pytest.mark.parametrize("repeats", [1, 40])
def test_ordering_with_ties_and_nan(repeats):
    def function(x):
        ranks = jnp.argsort(x), jnp.argsort(x, 0, descending=True), x.argmax(1), x.argmin(1)
        return ranks, jnp.sort(x), lax.top_k(x, 3), x.max(1), jnp.lexsort([x[0], x[1]])

    assert_paths_agree(function, np.tile(np.array([EDGES, EDGES[::-1]], "f4"), repeats))


@pytest.mark.parametrize("mode", ["clip", "fill"])
def test_gather_and_scatter_with_repeated_and_stray_indices(mode):
    index = np.array([[0, 2, 9], [-1, 2, -8]])

    def function(x):
        picked = [
            x.at[key].get(mode=mode) for key in (index, np.s_[:, index], np.s_[index, :, index])
        ]
        along = jnp.take_along_axis(x[:2, 0], jnp.asarray(index), 1, mode=mode)
        windows = jax.vmap(lambda at: lax.dynamic_slice_in_dim(x, at, 2, 1))(jnp.asarray(index[0]))
        added = x.at[:, index].add(picked[1], mode=mode)
        return picked, along, windows, added, lax.dynamic_update_slice(x, x[:2, :2], (7, 1, 0))

    assert_paths_agree(with_gradients(function), normal(3, 4, 5))


def test_long_runs_are_added_where_they_overlap():
    starts = np.array([0, 7, 7, 900])
    numbers = lax.ScatterDimensionNumbers((1,), (), (0,))
    assert_paths_agree(
        lambda x, runs: lax.scatter_add(x, starts[:, None], runs, numbers, mode="clip"),
        *(normal(*shape) for shape in ([500], [4, 300])),
    )


def test_a_temporary_is_not_reused_while_a_view_of_it_lives():
    def function(x):
        square, double = x @ x, x + x
        return jnp.exp(square) + square.T, double[1:], double * 3, (x * 5).T + 1, x * 1, x + -x.T

    assert_paths_agree(function, normal(4, 4))


@pytest.mark.parametrize("groups", [1, 2])
def test_convolution_and_its_gradients(groups):
    def function(x, kernel):
        return lax.conv_general_dilated(
            x, kernel, (2, 1), [(1, 2), (-1, 0)], (1, 2), (2, 1), feature_group_count=groups
        )

    assert_paths_agree(with_gradients(function), normal(2, 4, 7, 6), normal(6, 4 // groups, 3, 2))


def test_pooling_and_its_gradients():
    def function(x):
        window = (1, 3, 2), (1, 2, 1), [(0, 0), (1, 1), (0, 1)]
        return [
            lax.reduce_window(x, *pair, *window) for pair in ((-np.inf, lax.max), (0.0, lax.add))
        ]

    assert_paths_agree(with_gradients(function), normal(2, 7, 5).round())


def test_loops_and_branches():
    def step(carry, x):
        return jnp.tanh(carry + x), lax.cond(x[0] > 0, jnp.sin, jnp.exp, carry)

    assert_paths_agree(
        with_gradients(lambda x: lax.scan(step, x[0], x, reverse=True)), normal(4, 3)
    )
    assert_paths_agree(lambda x: lax.while_loop(lambda v: v.sum() < 9, jnp.exp, x), normal(3))


def test_loops_under_vmap_stop_one_by_one():
    def double(x):
        return lax.while_loop(lambda v: abs(v[0]).sum() < 9, lambda v: (2 * v[0], v[1] + 1), (x, 0))

    assert_paths_agree(jax.vmap(jax.vmap(double)), normal(2, 3, 4))


def test_the_branch_for_the_cpu_is_taken():
    def function(x):
        named = lax.platform_dependent(x, cuda=jnp.sin, cpu=jnp.cos, default=jnp.exp)
        return named, lax.platform_dependent(x, cuda=jnp.sin, default=jnp.exp), jnp.diagonal(x)

    assert_paths_agree(function, normal(3, 3))


@pytest.mark.parametrize("dtype", ["f4", "i4", bool])
def test_extremes_of_nothing(dtype):
    def function(x):
        return [each(x, (axis,)) for each in (lax.reduce_max, lax.reduce_min) for axis in (0, 1)]

    assert_paths_agree(function, np.zeros((3, 0), dtype))


def test_convolution_of_an_empty_batch():
    function = with_gradients(lambda x, kernel: lax.conv(x, kernel, (1,), "VALID"))
    assert_paths_agree(function, normal(0, 2, 5), normal(3, 2, 2))


def test_comparing_and_complex_sorting_follow_the_total_order():
    def function(x):
        pairs = jnp.meshgrid(x, x)
        found = [each.bind(*pairs) for each in (lax.eq_to_p, lax.le_to_p, lax.lt_to_p)]
        return found, jnp.argsort(lax.complex(*pairs).ravel())

    assert_paths_agree(function, np.array(EDGES, "f4"))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_reduced_precision_rounds_overflows_and_underflows(dtype):
    def function(x):
        formats = (8, 7), (5, 10), (4, 0), (5, 23)
        return [lax.reduce_precision(each, *bits) for bits in formats for each in (x, x[-1])]

    x = np.concatenate([EDGES, 1 + np.arange(8) / 256, -np.geomspace(1e-7, 1e6, 200)])
    assert_paths_agree(function, x.astype(dtype), tol=0)


@pytest.mark.parametrize("dtype", ["f4", ml_dtypes.bfloat16])
def test_frexp(dtype):
    assert_paths_agree(lambda x: [jnp.frexp(x), jnp.frexp(x[-1])], np.array(EDGES, dtype), tol=0)
