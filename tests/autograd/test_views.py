"""Writes through views give the true gradient, or raise."""

import gc
import weakref

import pytest

import jtorch as torch
from tests.helpers import leaf


def gradient_or_error(compute, right):
    """PyTorch raises in these cases. The true gradient would do too, but no other."""
    try:
        found = compute()
    except RuntimeError:
        return
    assert found == right


class Passthrough(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        return x.view_as(x)

    @staticmethod
    def backward(ctx, grad):
        return grad


def test_view_keeps_its_graph_when_base_is_detached_in_place():
    w = leaf([1.0, 2.0])
    hidden = w * 2
    first = hidden[:1]
    hidden.detach_()
    (first.sum() + w.sum()).backward()
    assert w.grad.tolist() == [3, 1]


def test_write_to_the_input_of_a_function_that_returned_a_view():
    def compute():
        w = leaf([1.0])
        hidden = w * 1
        y = Passthrough.apply(hidden)
        hidden.mul_(2)
        y.sum().backward()
        return y.item(), w.grad.item()

    gradient_or_error(compute, (2, 2))


def test_write_to_a_view_made_under_no_grad():
    def compute():
        w = leaf([1.0, 2.0])
        base = w * 1
        with torch.no_grad():
            part = base[:1]
        part.mul_(leaf([3.0]))
        base.sum().backward()
        return w.grad.tolist()

    gradient_or_error(compute, [3, 1])


def test_retain_grad_on_a_view_survives_a_write_to_its_base():
    base = leaf([1.0, 2.0]) * 1
    part = base[:1]
    part.retain_grad()
    base.mul_(2)
    part.sum().backward()
    assert part.grad is not None


def test_write_through_a_view_frees_the_graph_without_gc():
    class Marker:
        def __call__(self, *args):
            pass

    gc.disable()
    try:
        hidden, marker = leaf([1.0, 2.0]) * 2, Marker()
        hidden.grad_fn.register_hook(marker)
        alive = weakref.ref(marker)
        hidden.view(2, 1).relu_()
        del hidden, marker
        assert alive() is None
    finally:
        gc.enable()


def test_reshape_that_copies_is_not_a_view():
    assert torch.ones(2, 3).t().flatten()._base is None


def test_detach_in_place_on_a_view():
    with pytest.raises(RuntimeError):
        (leaf([1.0, 2.0]) * 1)[:1].detach_()
