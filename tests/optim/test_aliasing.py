"""Optimizers write to parameters as any in-place op does."""

import pytest

import jtorch as torch
from jtorch import nn


@pytest.mark.parametrize("kind", ["SGD", "Adam"])
def test_parameters_tied_through_data_get_both_updates(kind):
    a, b = nn.Parameter(torch.zeros(4)), nn.Parameter(torch.zeros(4))
    b.data = a.data
    optimizer = getattr(torch.optim, kind)([a, b], lr=1.0)
    for _ in range(3):
        optimizer.zero_grad()
        (a + b).sum().backward()
        optimizer.step()
    assert a[0].item() == pytest.approx(-6, abs=1e-3)


def test_optimizer_step_bumps_the_version():
    w = nn.Parameter(torch.zeros(4))
    optimizer = torch.optim.SGD([w], 0.1)
    for _ in range(3):
        w.grad, before = torch.ones(4), w._version
        optimizer.step()
        assert w._version > before


def test_a_parameter_takes_a_step_each_time_that_it_is_listed():
    weight = torch.ones(1, requires_grad=True)
    with pytest.warns(UserWarning, match="duplicate"):
        optimizer = torch.optim.SGD([weight] * 3, lr=0.25)
    weight.sum().backward()
    optimizer.step()
    assert weight.item() == 0.25
