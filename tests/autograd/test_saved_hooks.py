import pytest

import jtorch
from jtorch.autograd.graph import save_on_cpu, saved_tensors_hooks
from jtorch.utils.checkpoint import checkpoint


class Square(jtorch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        ctx.save_for_backward(x, None)
        return x * x

    @staticmethod
    def backward(ctx, grad):
        return 2 * ctx.saved_tensors[0] * grad


@pytest.mark.parametrize("square", [jtorch.square, Square.apply])
def test_the_gradient_uses_what_the_hooks_give_back(square):
    x = jtorch.tensor([1.2, 2.7], requires_grad=True)
    with saved_tensors_hooks(lambda t: t.round().tolist(), jtorch.tensor):
        y = square(x)
    (y + square(x)).sum().backward()
    assert x.grad.tolist() == pytest.approx([2 + 2.4, 6 + 5.4])


def test_only_needed_tensors_are_packed_and_by_the_innermost_hooks():
    x, factor = jtorch.ones(2, requires_grad=True), jtorch.tensor([3.0, 4])
    outer, inner = [], []
    with saved_tensors_hooks(outer.append, None):
        with saved_tensors_hooks(inner.append, None):
            y = (x + 1) * factor
        y.sin()
    assert [t.tolist() for t in inner] == [[3, 4]]
    assert [t.tolist() for t in outer] == [[6, 8]]


@pytest.mark.parametrize("run", [lambda f, x: f(x), checkpoint])
def test_save_on_cpu_gives_first_and_second_derivatives(run):
    x = jtorch.tensor([1.0, 2], device="cuda", requires_grad=True)
    with save_on_cpu(pin_memory=True):
        (grad,) = jtorch.autograd.grad(run(lambda x: x * x * x, x).sum(), x, create_graph=True)
    grad.sum().backward()
    assert (grad.tolist(), x.grad.tolist(), x.grad.is_cuda) == ([3, 12], [6, 12], True)


@pytest.mark.parametrize(
    ("unpack", "error"), [(lambda t: None, TypeError), (lambda t: t[:1], RuntimeError)]
)
def test_unpacking_something_else_raises(unpack, error):
    with saved_tensors_hooks(lambda t: t, unpack):
        y = jtorch.ones(2, requires_grad=True).sin()
    with pytest.raises(error, match="unpack_hook"):
        y.sum().backward()
