"""Gradients: PyTorch's results, on every execution path."""

import numpy as np
import pytest

import jtorch as torch
from tests.helpers import close, grad_of, leaf, linear

pytestmark = pytest.mark.usefixtures("engine")


def test_factories_honour_requires_grad():
    for factory in (torch.zeros, torch.ones, torch.rand, torch.randn):
        x = factory(2, requires_grad=True)
        (x * 3).sum().backward()
        assert x.is_leaf
        assert x.grad.tolist() == [3, 3]


def test_gradients_at_kinks():
    assert grad_of(torch.relu, [-1.0, 0.0, 1.0]) == [0, 0, 1]
    assert grad_of(torch.abs, [-1.0, 0.0, 1.0]) == [-1, 0, 1]
    assert grad_of(torch.nn.functional.relu6, [0.0, 3.0, 6.0]) == [0, 1, 0]
    assert grad_of(lambda x: x.clamp(0, 1), [-1.0, 0.0, 1.0, 2.0]) == [0, 1, 1, 0]


def test_gradients_at_ties():
    tied = [2.0, 1.0, 2.0]
    assert grad_of(lambda x: x.max(), tied) == [0.5, 0, 0.5]
    assert grad_of(lambda x: x.amax(0), tied) == [0.5, 0, 0.5]
    assert grad_of(lambda x: x.max(0).values, tied) == [1, 0, 0]
    assert grad_of(lambda x: torch.maximum(x, torch.ones(3)), tied) == [1, 0.5, 1]


def test_norm_of_zero_has_zero_gradient():
    assert grad_of(lambda x: x.norm(), [0.0, 0.0]) == [0, 0]
    rows = grad_of(lambda x: torch.linalg.norm(x, dim=1), [[0.0, 0.0], [0.0, -2.0]])
    assert rows == [[0, 0], [0, -1]]


def test_gradient_through_a_write_to_a_view():
    x, patch = leaf([1.0, 2.0, 3.0, 4.0]), leaf([5.0])
    y = x * 1
    y[:2].mul_(3)
    y[3:] = patch * 2
    (y * torch.tensor([1.0, 10.0, 100.0, 1000.0])).sum().backward()
    assert x.grad.tolist() == [3, 30, 100, 0]
    assert patch.grad.tolist() == [2000]


def test_write_to_a_saved_tensor_raises_or_gives_the_right_gradient():
    x = leaf([1.0, 2.0])
    y = x + 1
    loss = (y * y).sum()
    try:
        y.add_(100)
        loss.backward()
    except RuntimeError:
        assert x.grad is None
    else:
        assert x.grad.tolist() == [4, 6]


def test_leaves_do_not_share_one_gradient_buffer():
    a, b = leaf([1.0, 1.0]), leaf([1.0, 1.0])
    upstream = torch.tensor([2.0, 3.0])
    (a + b).backward(upstream)
    a.grad.zero_()
    assert b.grad.tolist() == [2, 3]
    assert upstream.tolist() == [2, 3]


def test_no_grad_and_detach_cut_only_their_own_path():
    x = leaf([3.0])
    with torch.no_grad():
        constant = x * 2
        with torch.enable_grad():
            tracked = x * 2
    (constant * x + tracked + x.detach() * x).sum().backward()
    assert (constant.requires_grad, constant.grad_fn) == (False, None)
    assert x.grad.item() == 6 + 2 + 3


def test_misuse_raises():
    x = leaf([1.0, 2.0])
    used = x.exp().sum()
    used.backward()
    for call in (
        used.backward,
        (x * 2).backward,
        torch.ones(()).backward,
        x.numpy,
        lambda: x.add_(1),
    ):
        with pytest.raises(RuntimeError):
            call()


def test_hook_gets_the_summed_gradient_once_and_can_replace_it():
    x, seen = leaf([1.0, 2.0]), []
    y = x * 2

    def hook(grad):
        seen.append(grad.tolist())
        return -grad

    y.register_hook(hook)
    (y * 3 + y * 4).sum().backward()
    assert seen == [[7, 7]]
    assert x.grad.tolist() == [-14, -14]


def test_custom_function_uses_its_own_backward():
    class RoundThrough(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x, gain):
            ctx.save_for_backward(x)
            ctx.gain = gain
            return torch.from_numpy(np.round(x.detach().numpy()))

        @staticmethod
        def backward(ctx, grad):
            (x,) = ctx.saved_tensors
            return grad * ctx.gain * (x.abs() < 2), None

    x = leaf([0.4, 1.6, 2.7])
    y = RoundThrough.apply(x, 5.0)
    y.sum().backward()
    assert y.tolist() == [0, 2, 3]
    assert x.grad.tolist() == [5, 5, 0]


def test_gradient_penalty_needs_double_backward():
    layer, x = linear([[0.5, -1.0]]), leaf([[1.0, 2.0]])
    (slope,) = torch.autograd.grad(layer(x).pow(2).sum(), x, create_graph=True)
    assert x.grad is None
    slope.pow(2).sum().backward()
    # The penalty is 4 (w.x)^2 |w|^2.
    w, point = np.array([0.5, -1.0]), np.array([1.0, 2.0])
    close(layer.weight.grad[0], 8 * (w @ point) * (w @ w) * point + 8 * (w @ point) ** 2 * w)


def test_backward_through_a_deep_graph():
    x = leaf([0.0])
    y = x
    for _ in range(3000):
        y = y + x
    y.backward()
    assert x.grad.item() == 3001
