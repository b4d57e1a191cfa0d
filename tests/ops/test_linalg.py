"""Linear algebra and Fourier transforms, by their defining identities."""

import math

import numpy as np
import pytest

import jtorch
from jtorch import fft, linalg


def random(*shape):
    return jtorch.tensor(np.random.default_rng(0).standard_normal(shape), requires_grad=True)


def assert_close(actual, expected, tol=1e-9):
    np.testing.assert_allclose(actual.tolist(), expected.tolist(), atol=tol, rtol=tol)


def from_svd(a):
    u, s, vh = linalg.svd(a)
    return u[:, : len(s)] * s @ vh[: len(s)]


@pytest.mark.parametrize(
    "rebuild",
    [
        from_svd,
        lambda a: linalg.multi_dot(linalg.qr(a)),
        lambda a: linalg.multi_dot(linalg.lu(a)),
        lambda a: linalg.pinv(linalg.pinv(a)),
    ],
    ids=["svd", "qr", "lu", "pinv"],
)
def test_a_matrix_rebuilt_from_its_factors_keeps_its_gradient_in_every_shape(rebuild):
    for shape in [(4, 2), (2, 4), (3, 3)]:
        a = random(*shape)
        rebuilt = rebuild(a)
        assert_close(rebuilt, a)
        assert_close(*jtorch.autograd.grad(rebuilt, a, a.detach().cos()), a.cos())


SMOOTH = {
    "det": linalg.det,
    "inv": linalg.inv,
    "cholesky": lambda a: linalg.cholesky(a @ a.T),
    "eigh": lambda a: linalg.eigh(a + a.T).eigenvectors[0] ** 2,
    "eig": lambda a: linalg.eigvals(a).abs(),
    "svd": lambda a: linalg.svd(a).U[0] ** 2,
}


@pytest.mark.parametrize("name", SMOOTH)
def test_second_derivatives_match_differences_of_the_first(name):
    def slope(a):
        return jtorch.autograd.grad(SMOOTH[name](a).sin().sum(), a, create_graph=True)[0]

    a = random(3, 3)
    step = a.detach().cos() * 1e-7
    expected = (slope(a + step) - slope(a - step)) / 2e-7
    assert_close(*jtorch.autograd.grad(slope(a), a, step * 1e7), expected, 1e-4)


def test_the_determinant_of_a_singular_matrix_has_its_cofactors_as_gradient():
    a = jtorch.tensor([[1.0, 2.0], [2.0, 4.0]], dtype=jtorch.float64, requires_grad=True)
    a.det().backward()
    assert_close(a.grad, jtorch.tensor([[4, -2], [-2, 1]]))


@pytest.mark.parametrize("device", ["cpu", "cuda"])
@pytest.mark.parametrize(
    ("call", "message"),
    [
        (linalg.inv, r"Batch element 1\): The diagonal element 2 is zero"),
        (linalg.cholesky, r"Batch element 1\).*leading minor of order 2"),
        (lambda a: linalg.solve(a, a), "singular"),
        (lambda a: linalg.svd(a * math.nan).S, "non-finite"),
    ],
)
def test_a_failed_decomposition_raises(call, message, device):
    matrices = jtorch.stack([jtorch.eye(2), jtorch.ones(2, 2)]).to(device)
    with pytest.raises(linalg.LinAlgError, match=message):
        call(matrices).tolist()


def test_the_ex_forms_report_failure_and_do_not_raise():
    matrices = jtorch.stack([jtorch.eye(2), jtorch.ones(2, 2)])
    assert linalg.inv_ex(matrices).info.tolist() == [0, 2]
    assert linalg.cholesky_ex(matrices).info.tolist() == [0, 2]


def test_pivots_out_of_range_are_refused():
    eye, pivots = jtorch.eye(2), jtorch.tensor([1, 3], dtype=jtorch.int32)
    with pytest.raises(RuntimeError, match="pivot 3"):
        linalg.lu_solve(eye, pivots, eye)
    with pytest.raises(RuntimeError, match="pivots"):
        linalg.ldl_solve(eye, -pivots.clamp(max=2) * jtorch.tensor([-1, 1]), eye)


def test_the_exponential_of_a_turn_is_a_rotation_however_large():
    angles = jtorch.tensor([1e-3, 500.0], dtype=jtorch.float64)
    found = (angles[:, None, None] * jtorch.tensor([[0, -1], [1, 0]])).matrix_exp()
    assert_close(found[:, :, 0], jtorch.stack([angles.cos(), angles.sin()], 1))


def test_a_real_transform_has_the_right_gradient_at_odd_and_even_lengths():
    for length in (5, 6, 7):
        x = random(length)
        restored = fft.irfft(fft.rfft(x), length)
        assert_close(restored, x)
        assert_close(*jtorch.autograd.grad(restored, x, x.detach()), x)


@pytest.mark.parametrize("hop", [1, 7, 8])
def test_istft_undoes_stft(hop):
    x, options = random(2, 100), {"window": jtorch.hann_window(32).double(), "hop_length": hop}
    spectra = x.stft(32, return_complex=True, **options)
    assert_close(spectra.istft(32, length=100, **options), x)
