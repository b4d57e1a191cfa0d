"""The host runner's factorisations and transforms agree with XLA's, and need no compile."""

import jax.numpy as jnp
import numpy as np
import pytest
from jax import Array

import jtorch
from jtorch import fft, linalg
from jtorch._tensor import op


@op()
def jax_solve(a: Array) -> Array:
    return jnp.linalg.solve(a, a.mT)


def positive(a):
    return a @ a.mH + jtorch.eye(3)


# Vectors are compared by magnitude, since their signs are free.
PROGRAMS = {
    "cholesky": lambda a: [linalg.cholesky(positive(a))],
    "lu": lambda a: linalg.lu(a[..., :2]),
    "qr": lambda a: [*linalg.qr(a[..., :2], "complete"), *jtorch.geqrf(a)],
    "svd": lambda a: [linalg.svdvals(a), *map(abs, linalg.svd(a[..., :2], False))],
    "eigh": lambda a: map(abs, linalg.eigh(a, "U")),
    "eig": lambda a: [linalg.eigvals(a).abs().sort().values],
    "triangular_solve": lambda a: [
        linalg.solve_triangular(a, a[:, :2], upper=True, left=False),
        linalg.solve_triangular(a, a, upper=False, unitriangular=True),
    ],
    "custom_linear_solve": lambda a: [jax_solve(a)],
    "fft": lambda a: [fft.fft2(a), fft.ifft(a), fft.irfft(a, 5), fft.rfft(a.real)],
}


def results(mode, program, values):
    with jtorch.engine.mode(mode):
        return [each.numpy(force=True) for each in program(jtorch.tensor(values))]


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
@pytest.mark.parametrize("name", PROGRAMS)
def test_the_host_agrees_with_xla(name, dtype):
    real, imaginary = np.random.default_rng(0).standard_normal((2, 2, 3, 3))
    values = (real + 1j * imaginary if dtype == "complex128" else real).astype(dtype)
    with jtorch.engine.report() as report:
        on_host = results("host", PROGRAMS[name], values)
    assert report.total.counts["compile"] == 0
    for ours, theirs in zip(on_host, results("op", PROGRAMS[name], values), strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-5, strict=True)


@pytest.mark.parametrize("mode", ["host", "op"])
def test_one_bad_matrix_spoils_only_its_own_result(mode):
    values = np.stack([np.eye(2), np.full((2, 2), np.nan)])
    (found,) = results(mode, lambda a: [linalg.svdvals(a)], values)
    np.testing.assert_array_equal(found, [[1, 1], [np.nan, np.nan]])
