"""`gradcheck` runs a function in a loop, which must not change its verdict."""

import pytest

import jtorch as torch
from jtorch.autograd import gradcheck
from tests.helpers import randn


def test_a_correct_function_passes_however_often_it_is_checked():
    torch.manual_seed(0)
    for size in (3, 4, 5):
        identity = torch.eye(size)
        for _ in range(60):
            x = torch.randn(size, dtype=torch.float64, requires_grad=True)
            assert gradcheck(lambda x, shift=identity: (x.outer(x) + shift).logdet(), x)


def test_large_outputs_that_an_input_does_not_reach_have_no_slope():
    x, others = randn(200).double().requires_grad_(), randn(40, 4096).double()
    assert gradcheck(lambda x: (x.sum(), others.exp().exp().sum(1) + 0 * x[0]), x)


def test_a_wrong_gradient_fails_and_later_loops_are_still_compiled():
    x = randn(3).double().requires_grad_()
    with pytest.raises(RuntimeError, match="Jacobian mismatch for output 0"):
        gradcheck(lambda x: x * x.detach(), x)
    y = randn(1000, 1000)
    with torch.engine.report() as report:
        for _ in range(200):
            (y * y + y).sum().item()
    assert report.total.counts["fused"]
