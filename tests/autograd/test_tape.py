"""What users can see of the tape, and ask of it."""

import pytest

import jtorch as torch
from tests.helpers import leaf


def test_class_name_of_grad_fn():
    assert type((leaf([1.0]) * 2).grad_fn).__name__ == "MulBackward0"


def test_grad_has_the_strides_of_its_leaf():
    w = torch.ones(2, 3, 4, 4).contiguous(memory_format=torch.channels_last).requires_grad_()
    (w * torch.ones(2, 3, 4, 4)).sum().backward()
    assert w.grad.stride() == w.stride()


def test_autograd_grad_does_not_run_the_accumulators_prehook():
    x = leaf([1.0])
    y = x * 1
    accumulator = y.grad_fn.next_functions[0][0]
    seen = []
    accumulator.register_prehook(lambda grads: seen.append(grads))
    torch.autograd.grad(y.sum(), x)
    assert seen == []


def test_function_returning_one_tensor_twice():
    class Twice(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            y = x + 1
            return y, y

        @staticmethod
        def backward(ctx, a, b):
            return a + b

    a, b = Twice.apply(leaf([1.0]))
    assert a is b


def test_ctx_saved_variables():
    class Old(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            ctx.save_for_backward(x)
            return x * x

        @staticmethod
        def backward(ctx, grad):
            return 2 * grad * ctx.saved_variables[0]

    Old.apply(leaf([1.0])).sum().backward()


def test_gradient_edge_as_output_or_input():
    x = leaf([1.0])
    edge = torch.autograd.graph.get_gradient_edge(x * 2)
    assert torch.autograd.grad(edge, x, torch.ones(1))[0].item() == 2


def test_autograd_switches():
    with (
        torch.autograd.set_multithreading_enabled(False),
        torch.autograd.graph.disable_saved_tensors_hooks("no"),
    ):
        pass


def test_grad_of_non_leaf_warns():
    with pytest.warns(UserWarning, match="leaf"):
        assert (leaf([1.0]) * 2).grad is None


def test_post_accumulate_hook_must_return_none():
    x = leaf([1.0])
    x.register_post_accumulate_grad_hook(lambda t: t.grad * 2)
    with pytest.raises(RuntimeError):
        x.sum().backward()
