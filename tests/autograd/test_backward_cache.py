"""A tape that recurs has its backward pass looked up, which must change nothing."""

import numpy as np
import pytest

import jtorch as torch

TURNS = 4


def leaves(*shapes):
    return [torch.randn(shape, requires_grad=True) for shape in shapes]


def gradients(loss_of, inputs):
    for each in inputs:
        each.grad = None
    loss_of(*inputs).backward()
    return [None if each.grad is None else each.grad.numpy().copy() for each in inputs]


def unequal_uses(x, y, turn):
    # One outline, in which the saved values are sometimes one and the same.
    return (x * (x.detach() if turn < 2 else y.detach())).sum() + y.sum()


LOSSES = {
    "changing numbers": lambda x, y, turn: ((x * (turn + 2.0)).sin() / (turn + 1) - y).sum(),
    "saved values that coincide at first": unequal_uses,
    "other wiring": lambda x, y, turn: (x.exp() * y if turn < 2 else y.exp() * x).sum(),
    "moving slices": lambda x, y, turn: (x[:, turn // 2 :][:, :2] * y[:, 1:3]).sum(),
    "an unused piece": lambda x, y, turn: (x.chunk(2, 1)[1].T @ y.clone().unbind(1)[2]).sum(),
    "a gradient that two leaves share": lambda x, y, turn: torch.cat([x + y]).view(-1).sum(),
    "an unused result": lambda x, y, turn: torch.var_mean(x * y, 0)[turn // 2].sum(),
}


@pytest.mark.parametrize("name", LOSSES)
@pytest.mark.parametrize("mode", ["auto", "fused"])
def test_it_gives_the_gradients_of_a_walk(name, mode):
    for turn in range(TURNS):
        inputs = leaves((3, 4), (3, 4))

        def loss_of(x, y, turn=turn):
            return LOSSES[name](x, y, turn)

        with torch.engine.mode("host"):
            walked = gradients(loss_of, inputs)
        with torch.engine.mode(mode):
            np.testing.assert_allclose(gradients(loss_of, inputs), walked, rtol=1e-4, atol=1e-5)


def test_gradients_accumulate_and_stay_apart():
    x, y = leaves(3, 3)
    for _ in range(TURNS):
        (x + y).clone().backward(torch.ones(3))
        x.grad.mul_(2)
    assert (x.grad.tolist(), y.grad.tolist()) == ([30] * 3, [4] * 3)


def test_saved_values_are_freed_unless_the_graph_is_retained():
    (x,) = leaves(3)
    for _ in range(TURNS):
        loss = x.exp().sum()
        loss.backward(retain_graph=True)
        loss.backward()
        with pytest.raises(RuntimeError, match="a second time"):
            loss.backward()


def test_a_hook_added_later_is_called():
    (x,) = leaves(3)
    for _ in range(TURNS):
        gradients(lambda x: (2 * x).sum(), [x])
    x.register_hook(lambda grad: grad * 5)
    assert gradients(lambda x: (2 * x).sum(), [x])[0].tolist() == [10] * 3


def test_a_tensor_that_is_its_own_loss_gets_the_seed():
    (x,) = leaves(())
    for _ in range(TURNS):
        x.backward()
        x.clone().backward()
    assert x.grad.item() == 2 * TURNS
