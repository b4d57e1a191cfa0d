"""Optimizers: PyTorch's results, on every execution path."""

import numpy as np
import pytest

import jtorch as torch
from tests.helpers import close, descend, leaf, linear, normal

pytestmark = pytest.mark.usefixtures("engine")


def test_adam_updates_a_transposed_parameter():
    start = normal(2, 3)
    w = torch.nn.Parameter(torch.tensor(start).t())
    descend(torch.optim.Adam([w], lr=0.1), (w * w).sum())
    close(w, start.T - 0.1 * np.sign(start.T))


def test_parameter_without_gradient_is_not_decayed():
    used, unused = leaf([1.0]), leaf([1.0])
    optimizer = torch.optim.AdamW([used, unused], lr=0.1, weight_decay=0.5)
    descend(optimizer, (used * 0).sum())
    close(used, [0.95])
    assert unused.item() == 1
    assert unused not in optimizer.state


def test_momentum_buffer_is_not_the_gradient():
    w = leaf([0.0])
    optimizer = torch.optim.SGD([w], lr=1.0, momentum=0.5)
    for _ in range(3):
        (w * 4).sum().backward()
        optimizer.step()
        optimizer.zero_grad(set_to_none=False)
    assert w.item() == -(4 + 6 + 7)
    assert w.grad.item() == 0


def test_optimizer_made_before_the_model_is_converted():
    layer = linear([[1.0]])
    optimizer = torch.optim.SGD(layer.parameters(), lr=0.25)
    layer.to("cpu", torch.float64)
    descend(optimizer, layer(torch.ones(1, dtype=torch.float64)).sum())
    assert layer.weight.dtype == torch.float64
    assert layer.weight.item() == 0.75


def test_clip_grad_norm_returns_the_norm_before_clipping():
    a, b = leaf([1.0]), leaf([1.0])
    (3 * a + 4 * b).sum().backward()
    norm = torch.nn.utils.clip_grad_norm_([a, b], 1.0)
    close(torch.cat([a.grad, b.grad]), [0.6, 0.8])
    close(norm, 5)


def test_user_defined_optimizer_that_writes_to_data():
    class SignDescent(torch.optim.Optimizer):
        def __init__(self, params):
            super().__init__(params, {"lr": 0.5})

        def step(self):
            for group in self.param_groups:
                for p in group["params"]:
                    p.data.add_(p.grad.data.sign(), alpha=-group["lr"])

    a, b = leaf([2.0]), leaf([-2.0])
    optimizer = SignDescent([{"params": [a]}, {"params": [b], "lr": 0.25}])
    for _ in range(3):
        descend(optimizer, (a * a + b * b).sum())
    assert (a.item(), b.item()) == (0.5, -1.25)


def test_scheduler_step_with_epoch_warns():
    optimizer = torch.optim.SGD([leaf([1.0])], lr=0.1)
    scheduler = torch.optim.lr_scheduler.StepLR(optimizer, 2)
    optimizer.step()
    with pytest.warns(UserWarning, match="epoch"):
        scheduler.step(3)
