"""Hooks, where jtorch allows more than PyTorch does or keeps state of its own."""

import copy

import pytest

import jtorch as torch
from jtorch import nn
from jtorch.utils.hooks import RemovableHandle


def double(module, args, output):
    return output * 2


def test_backward_hooks_work_on_a_module_that_writes_to_its_input():
    seen, relu = [], nn.ReLU(inplace=True)
    relu.register_full_backward_hook(lambda _, *grads: seen.extend(g[0].tolist() for g in grads))
    x = torch.tensor([-1.0, 2.0], requires_grad=True)
    hidden = x * 3
    relu(hidden).mul_(5).sum().backward()
    assert hidden.tolist() == [0, 6]
    assert seen == [[0, 5], [5, 5]]
    assert x.grad.tolist() == [0, 15]


def test_a_backward_hook_cannot_change_the_shape_of_a_gradient():
    layer = nn.Tanh()
    layer.register_full_backward_hook(lambda *_: (torch.ones(3),))
    with pytest.raises(RuntimeError, match=r"shape \[3\]"):
        layer(torch.ones(2, requires_grad=True)).sum().backward()


def test_a_new_hook_does_not_evict_one_that_was_unpickled(monkeypatch):
    layer = nn.Identity()
    key = layer.register_forward_hook(double).id
    layer = copy.deepcopy(layer)
    monkeypatch.setattr(RemovableHandle, "next_id", key)
    layer.register_forward_hook(double)
    assert layer(1) == 4


def test_registration_hooks_can_replace_a_parameter():
    def freeze(module, name, parameter):
        return nn.Parameter(parameter, requires_grad=False)

    with nn.modules.module.register_module_parameter_registration_hook(freeze):
        assert not nn.Linear(1, 1).weight.requires_grad
    assert nn.Linear(1, 1).weight.requires_grad


def test_state_dict_hooks_can_rename_keys_both_ways():
    def renaming(old, new):
        return lambda _, state, prefix, *rest: state.update({prefix + new: state.pop(prefix + old)})

    model = nn.Sequential(nn.PReLU())
    model[0].register_state_dict_post_hook(renaming("weight", "slope"))
    model[0].register_load_state_dict_pre_hook(renaming("slope", "weight"))
    assert list(model.state_dict()) == ["0.slope"]
    model.load_state_dict({"0.slope": torch.tensor([0.5])})
    assert model[0].weight.item() == 0.5


def test_old_backward_hook_fires_for_a_dict_output():
    class Net(nn.Module):
        def forward(self, x):
            return {"steps": 1, "loss": (x * 3).sum()}

    net, calls = Net(), []
    with pytest.warns(FutureWarning):
        net.register_backward_hook(lambda _, *grads: calls.extend(g[0].tolist() for g in grads))
    net(torch.ones(1, requires_grad=True))["loss"].backward()
    assert calls == [[3], 1]
