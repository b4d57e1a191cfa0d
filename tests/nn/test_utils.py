"""Gradient clipping, parametrizations and the other tools of `nn.utils`."""

import copy
import pickle

import pytest

import jtorch as torch
from jtorch import nn
from jtorch.nn.utils import parametrize
from tests.helpers import with_grad


def test_clipping_spans_dtypes_and_devices_without_overflow(engine):
    half, far = (
        with_grad(torch.tensor([3000.0], dtype=torch.float16)),
        with_grad(torch.tensor([4000.0], device="cuda:1")),
    )
    alias = far.grad[:]
    assert nn.utils.clip_grad_norm_([half, far, nn.Parameter()], 5).item() == pytest.approx(5000)
    assert [half.grad.item(), alias.item()] == pytest.approx([3, 4])


def test_a_norm_that_is_not_finite_can_be_an_error():
    parameter = with_grad(torch.tensor([1.0, torch.nan]))
    with pytest.raises(RuntimeError, match="non-finite"):
        nn.utils.clip_grad_norm_(parameter, 1, error_if_nonfinite=True)
    assert parameter.grad[0].item() == 1


class Doubled(nn.Module):
    calls = 0

    def forward(self, x):
        self.calls += 1
        return x * 2

    def right_inverse(self, x):
        return x / 2


def test_a_parametrized_weight_is_assignable_and_keeps_its_parameter():
    layer = nn.Linear(1, 1)
    parameter = layer.weight
    parametrize.register_parametrization(layer, "weight", Doubled())
    layer.weight = torch.tensor([[6.0]])
    assert (layer.weight.item(), parameter.item()) == (6, 3)
    parametrize.remove_parametrizations(layer, "weight")
    assert type(layer) is nn.Linear and layer.weight is parameter and parameter.item() == 6


def test_cached_computes_a_weight_once():
    layer = parametrize.register_parametrization(nn.Linear(1, 1), "bias", doubled := Doubled())
    doubled.calls = 0
    with parametrize.cached():
        assert layer.bias is layer.bias
    assert layer.bias is not layer.bias and doubled.calls == 3


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copy_of_a_parametrized_module_is_independent(duplicate):
    layer = nn.utils.parametrizations.weight_norm(nn.Linear(2, 2))
    twin = parametrize.remove_parametrizations(duplicate(layer), "weight")
    assert parametrize.is_parametrized(layer) and torch.equal(layer.weight, twin.weight)


def test_the_newer_weight_norm_loads_the_older_ones_state():
    old = nn.utils.weight_norm(nn.Linear(2, 3))
    new = nn.utils.parametrizations.weight_norm(nn.Linear(2, 3))
    new.load_state_dict(old.state_dict())
    assert torch.equal(new.weight, old.weight)


def test_spectral_norm_loads_its_first_format():
    saved = nn.utils.spectral_norm(nn.Linear(2, 3))
    expected = saved(torch.ones(2)).tolist()
    state = dict(saved.state_dict(), weight=saved.weight.detach())
    del state["weight_v"]
    loaded = nn.utils.spectral_norm(nn.Linear(2, 3)).eval()
    loaded.load_state_dict(state)
    assert loaded(torch.ones(2)).tolist() == pytest.approx(expected, abs=1e-5)


def test_parameters_make_the_round_trip_through_a_vector():
    layer = nn.Linear(2, 2)
    nn.utils.vector_to_parameters(torch.arange(6.0), layer.parameters())
    assert layer.bias.tolist() == [4, 5]
    assert nn.utils.parameters_to_vector(layer.parameters()).tolist() == [0, 1, 2, 3, 4, 5]


def test_skip_init_draws_no_random_numbers():
    before = torch.get_rng_state()
    assert nn.utils.skip_init(nn.Linear, 2, 3).weight.device.type == "cpu"
    assert torch.equal(before, torch.get_rng_state())
