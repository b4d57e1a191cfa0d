import copy

import pytest

import jtorch as torch
from jtorch.optim import SGD, Adam, lr_scheduler


def leaf(*values, **options):
    made = torch.tensor(values, requires_grad=True, **options)
    made.grad = torch.ones_like(made)
    return made


def test_every_path_takes_the_same_steps(engine):
    weight = leaf(1.0, -2.0)
    optimizer = Adam([weight], lr=0.1)
    for _ in range(3):
        optimizer.zero_grad()
        (weight * torch.tensor([3.0, -5.0])).sum().backward()
        optimizer.step()
    assert weight.tolist() == pytest.approx([0.7, -1.7])
    assert optimizer.state[weight]["step"].item() == 3


def test_one_group_may_span_devices_and_dtypes():
    params = [leaf(1.0), leaf(1.0, device="cuda:1"), leaf(1.0, dtype=torch.bfloat16)]
    optimizer = Adam(params, lr=0.25)
    optimizer.step()
    assert [param.item() for param in params] == pytest.approx([0.75] * 3)
    state = optimizer.state[params[1]]
    assert (state["step"].is_cpu, state["exp_avg"].device) == (True, params[1].device)


def test_state_that_the_user_edits_is_used():
    first, second = leaf(0.0), leaf(0.0)
    optimizer = Adam([first, second])
    optimizer.step()
    optimizer.state[first]["step"].fill_(10)
    optimizer.step()
    del optimizer.state[second]
    optimizer.step()
    assert [optimizer.state[param]["step"].item() for param in (first, second)] == [12, 1]


def test_old_checkpoints_load():
    weight = leaf(0.0)
    optimizer = Adam([weight])
    state = {"step": 4, "exp_avg": torch.ones(1).double(), "exp_avg_sq": torch.ones(1)}
    optimizer.load_state_dict({"state": {77: state}, "param_groups": [{"params": [77], "lr": 1}]})
    optimizer.step()
    assert optimizer.state[weight]["step"].item() == 5
    assert optimizer.state[weight]["exp_avg"].dtype == torch.float32


def test_state_of_another_shape_is_refused():
    small, large = Adam([leaf(0.0)]), Adam([leaf(0.0, 1.0)])
    large.step()
    small.load_state_dict(large.state_dict())
    with pytest.raises(RuntimeError, match="another model"):
        small.step()


def test_a_copy_trains_its_own_parameters():
    weight = leaf(0.0)
    twin = copy.deepcopy(SGD([weight], lr=1, momentum=0.5))
    twin.step()
    assert (weight.item(), twin.param_groups[0]["params"][0].item()) == (0, -1)


def test_hooks_run_once_round_a_subclass_step():
    class Logged(SGD):
        def step(self, note=None):
            events.append(note)
            super().step()

    events, optimizer = [], Logged([leaf(0.0)])
    optimizer.register_step_pre_hook(lambda _, args, kwargs: (args, {"note": "changed"}))
    with optimizer.register_step_post_hook(lambda *_: events.append("after")):
        optimizer.step()
    optimizer.step()
    assert events == ["changed", "after", "changed"]


def test_a_tensor_rate_is_scheduled_in_place():
    rate, weight = torch.tensor(1.0), leaf(0.0)
    optimizer = SGD([weight], lr=rate)
    scheduler = lr_scheduler.ExponentialLR(optimizer, 0.5)
    for _ in range(2):
        optimizer.step()
        scheduler.step()
    assert (rate.item(), weight.item(), scheduler.base_lrs[0].item()) == (0.25, -1.5, 1)


def test_a_changing_rate_and_momentum_need_no_new_program():
    weight = leaf(1.0, 2.0, 3.0)
    optimizer = torch.optim.AdamW([weight])
    scheduler = lr_scheduler.OneCycleLR(optimizer, 0.1, 20)

    def run():
        for _ in range(4):
            weight.grad = weight.detach() * 2
            optimizer.step()
            scheduler.step()

    with torch.engine.mode("fused"):
        run()
        with torch.engine.report() as report:
            run()
    assert not report.total.counts["compile"]


@pytest.mark.parametrize(
    ("error", "build"),
    [
        (ValueError, lambda w: SGD([])),
        (TypeError, lambda w: SGD(w)),
        (TypeError, lambda w: SGD([{"params": {w}}])),
        (ValueError, lambda w: SGD([w * 2])),
        (ValueError, lambda w: SGD([w], lr=-1)),
        (ValueError, lambda w: SGD([w], nesterov=True)),
        (ValueError, lambda w: SGD([{"params": w}, {"params": w}])),
        (ValueError, lambda w: Adam([w], betas=(0.9, 1.0))),
        (ValueError, lambda w: torch.optim.Muon([w])),
        (RuntimeError, lambda w: torch.optim.SparseAdam([w]).step()),
        (KeyError, lambda w: lr_scheduler.StepLR(SGD([w]), 1, last_epoch=3)),
    ],
)
def test_bad_arguments(error, build):
    with pytest.raises(error):
        build(leaf(1.0))
