import gc
import weakref

import pytest

import jtorch as torch
from jtorch.autograd import Function, gradcheck, gradgradcheck
from jtorch.autograd.function import once_differentiable


def leaf(*values):
    return torch.tensor(values, dtype=torch.float64, requires_grad=True)


def function(forward, backward):
    methods = {"forward": staticmethod(forward), "backward": staticmethod(backward)}
    return type("Custom", (Function,), methods).apply


class ScaledExp(Function):
    @staticmethod
    def forward(x, scale=2.0):
        return x.exp() * scale

    @staticmethod
    def setup_context(ctx, inputs, output):
        ctx.save_for_backward(output)

    @staticmethod
    def backward(ctx, grad):
        return grad * ctx.saved_tensors[0], None


def test_a_saved_output_is_differentiable_again():
    assert gradcheck(ScaledExp.apply, leaf(0.5, -1.0))
    assert gradgradcheck(lambda x: ScaledExp.apply(x, scale=3.0), leaf(0.5, -1.0))


def test_gradcheck_finds_a_wrong_gradient():
    wrong = function(lambda ctx, x: x * 2, lambda ctx, grad: grad * 2.1)
    assert not gradcheck(wrong, leaf(1.0), raise_exception=False)
    z = torch.tensor([1 + 2j], dtype=torch.complex128, requires_grad=True)
    assert gradcheck(lambda z: z * z.conj().exp(), z)
    with pytest.raises(RuntimeError, match="Jacobian mismatch"):
        gradcheck(function(lambda ctx, z: z * 1j, lambda ctx, grad: grad * 1j), z)


def test_saved_tensors_ignore_later_writes_and_are_freed():
    x = leaf(0.0)
    y = ScaledExp.apply(x)
    loss = y.sum()
    y.detach().fill_(100)
    loss.backward()
    assert x.grad.tolist() == [2]
    with pytest.raises(RuntimeError, match="second time"):
        y.backward(torch.ones_like(y))


def test_a_saved_output_makes_no_reference_cycle():
    gc.disable()
    try:
        node = weakref.ref(ScaledExp.apply(leaf(0.0)).grad_fn)
        assert node() is None
    finally:
        gc.enable()


def test_returning_the_input_leaves_it_a_leaf():
    x = leaf(1.0)
    function(lambda ctx, x: x, lambda ctx, grad: -grad)(x).backward()
    assert (x.is_leaf, x.grad.item()) == (True, -1)


def test_a_dirty_view_changes_the_history_of_its_base():
    def forward(ctx, x):
        ctx.mark_dirty(x)
        return x.mul_(2)

    double, x = function(forward, lambda ctx, grad: grad * 7), leaf(1.0, 1.0)
    base = x * 1
    double(base[1:])
    base.sum().backward()
    assert (base.tolist(), x.grad.tolist()) == ([1, 2], [1, 7])
    with pytest.raises(RuntimeError, match="leaf"):
        double(x)


@pytest.mark.parametrize("materialize", [True, False])
def test_unused_and_non_differentiable_outputs(materialize):
    seen = []

    def forward(ctx, x, constant, number):
        ctx.set_materialize_grads(materialize)
        ctx.outputs = ctx.order = ctx.name = "the user's own"
        mask = x * 0
        ctx.mark_non_differentiable(mask)
        return x * 2, mask, "text"

    def backward(ctx, grad, mask_grad, text_grad):
        seen.extend([ctx.needs_input_grad, mask_grad is None, text_grad])
        return grad, None, None

    y, mask, text = function(forward, backward)(leaf(1.0), torch.ones(1), 3)
    y.backward()
    assert (mask.requires_grad, text) == (False, "text")
    assert seen == [(True, False, False), not materialize, None]


def test_a_broadcast_gradient_is_summed_and_a_misfit_is_refused():
    x = leaf(1.0, 2.0)
    function(lambda ctx, x: x.float().repeat(3, 1), lambda ctx, g: g)(x).sum().backward()
    assert (x.grad.tolist(), x.grad.dtype) == ([3, 3], torch.float64)
    for backward in (lambda ctx, g: torch.ones(3), lambda ctx, g: (g, g)):
        with pytest.raises(RuntimeError, match="CustomBackward"):
            function(lambda ctx, x: x * 1, backward)(x).sum().backward()


def test_once_differentiable_refuses_a_second_derivative():
    x = leaf(1.0)
    y = function(lambda ctx, x: x * x, once_differentiable(lambda ctx, grad: grad * 2))(x)
    (slope,) = torch.autograd.grad(y + x * x, x, create_graph=True)
    with pytest.raises(RuntimeError, match="once_differentiable"):
        torch.autograd.grad(slope, x)


def test_anomaly_detection_names_the_step():
    x = leaf(0.0)
    with torch.autograd.detect_anomaly(), pytest.raises(RuntimeError, match="SqrtBackward0"):
        (x.sqrt() * 0).backward()
    (x.sqrt() * 0).backward()
    assert x.grad.isnan().item()


def test_multi_grad_hook_reports_once_per_pass():
    a, b, seen = leaf(1.0), leaf(2.0), []
    handle = torch.autograd.graph.register_multi_grad_hook([a, b], seen.append)
    (a * b).backward()
    (a * 5).backward()
    handle.remove()
    (a * b).backward()
    assert [[grad and grad.item() for grad in grads] for grads in seen] == [[2, 1], [5, None]]
