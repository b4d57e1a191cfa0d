import io

import numpy as np
import pytest
import torch as pytorch

import jtorch
from tests.helpers import assert_close, both

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

OPTIMIZERS = [
    ("SGD", {"lr": 0.01, "momentum": 0.9, "dampening": 0.5, "weight_decay": 0.1}),
    ("SGD", {"lr": 0.01, "momentum": 0.9, "nesterov": True, "maximize": True}),
    ("Adam", {"lr": 0.1, "amsgrad": True, "weight_decay": 0.1, "eps": 0.01}),
    ("AdamW", {"lr": 0.1, "weight_decay": 0.5}),
    ("Adamax", {"lr": 0.1, "weight_decay": 0.1}),
    ("NAdam", {"lr": 0.1, "weight_decay": 0.1, "decoupled_weight_decay": True}),
    ("RAdam", {"lr": 0.1, "betas": (0.8, 0.9), "eps": 0.01}),
    ("Adagrad", {"lr": 0.1, "lr_decay": 0.1, "initial_accumulator_value": 0.5}),
    ("Adadelta", {"weight_decay": 0.1}),
    ("RMSprop", {"momentum": 0.5, "centered": True}),
    ("Rprop", {"lr": 0.4}),
    ("ASGD", {"t0": 2, "lambd": 0.1}),
    ("Adafactor", {"lr": 0.1, "weight_decay": 0.1}),
    ("Muon", {"lr": 0.1, "adjust_lr_fn": "match_rms_adamw"}),
    ("LBFGS", {"lr": 0.1, "max_iter": 3, "history_size": 2}),
    ("LBFGS", {"max_iter": 2, "max_eval": 8, "line_search_fn": "strong_wolfe"}),
]


def start(torch, name, options, dtype="float64"):
    random = np.random.default_rng(0)
    shapes = [(3, 2), (3, 2) if name == "Muon" else (2,)]
    values = [random.standard_normal(shape) for shape in shapes]
    values = [v + 1j * v[::-1] if "complex" in dtype else v for v in values]
    params = [torch.tensor(v, dtype=getattr(torch, dtype), requires_grad=True) for v in values]
    return params, getattr(torch.optim, name)(params, **options)


def train(params, optimizer, steps):
    for step in steps:

        def closure(step=step):
            optimizer.zero_grad()
            # The second parameter misses a step, and so falls behind the first.
            factor = params[1].detach() if step == 1 else params[1]
            loss = (params[0] * factor - 1).abs().pow(2).sum()
            loss.backward()
            return loss

        optimizer.step(closure)
    return params


@pytest.mark.parametrize(("name", "options"), OPTIMIZERS)
def test_parameters_and_state_after_some_steps(name, options):
    def program(torch):
        params, optimizer = start(torch, name, options)
        train(params, optimizer, range(9))
        saved = optimizer.state_dict()
        states = [dict(sorted(state.items())) for state in saved["state"].values()]
        return params, saved["param_groups"], [*map(list, states)] if name == "LBFGS" else states

    assert_close(*both(program))


@pytest.mark.parametrize("name", ["Adam", "Adagrad", "Rprop", "LBFGS"])
def test_complex_parameters_are_pairs_of_real_ones(name):
    options = {"max_iter": 2} if name == "LBFGS" else {}
    assert_close(*both(lambda t: train(*start(t, name, options, "complex128"), range(3))))


@pytest.mark.parametrize(("name", "options"), OPTIMIZERS)
def test_training_resumes_in_the_other_library(name, options):
    results = []
    for first, second in [(jtorch, pytorch), (pytorch, jtorch)]:
        params, optimizer = start(first, name, options)
        file = io.BytesIO()
        first.save([train(params, optimizer, range(3)), optimizer.state_dict()], file)
        params, saved = second.load(io.BytesIO(file.getvalue()))
        optimizer = getattr(second.optim, name)(params)
        optimizer.load_state_dict(saved)
        results.append(train(params, optimizer, range(3, 5)))
    assert_close(*reversed(results))


def test_a_differentiable_step_has_a_gradient():
    def program(torch):
        leaf, grad = (torch.tensor([1.0, -2.0], requires_grad=True) for _ in range(2))
        param = leaf.clone()
        param.grad = grad * 3
        torch.optim.SGD([param], lr=0.1, weight_decay=0.5, differentiable=True).step()
        return torch.autograd.grad(param.square().sum(), [leaf, grad])

    assert_close(*both(program))


@pytest.mark.parametrize(
    ("name", "options"),
    [("SGD", {}), ("SGD", {"momentum": 0.9}), ("Adagrad", {}), ("SparseAdam", {"eps": 0.1})],
)
@pytest.mark.parametrize("layer", ["Embedding", "EmbeddingBag"])
def test_training_with_sparse_gradients(layer, name, options):
    def program(torch):
        torch.manual_seed(0)
        table = getattr(torch.nn, layer)(6, 2, padding_idx=1, sparse=True)
        optimizer = getattr(torch.optim, name)(table.parameters(), lr=0.1, **options)
        for rows in ([[0, 1, 4], [4, 4, 2]], [[5, 0, 1]], [[2, 2, 3]]):
            optimizer.zero_grad()
            for _ in range(2):
                (table(torch.tensor(rows)) - 1).square().sum().backward()
            optimizer.step()
        return table.weight, table.weight.grad.coalesce().indices()

    assert_close(*both(program))


SCHEDULERS = {
    "lambda": lambda s, o: s.LambdaLR(o, [lambda e: 1 / (1 + e), lambda e: 0.9**e]),
    "multiplicative": lambda s, o: s.MultiplicativeLR(o, lambda e: 1 - e / 50),
    "step": lambda s, o: s.StepLR(o, 3),
    "multi step": lambda s, o: s.MultiStepLR(o, [0, 2, 2, 7], 0.5),
    "constant": lambda s, o: s.ConstantLR(o),
    "linear": lambda s, o: s.LinearLR(o, 0.5, 0.0, 8),
    "exponential": lambda s, o: s.ExponentialLR(o, 0.9),
    "polynomial": lambda s, o: s.PolynomialLR(o, 9, 2),
    "cosine": lambda s, o: s.CosineAnnealingLR(o, 4, 0.01),
    "restarts": lambda s, o: s.CosineAnnealingWarmRestarts(o, 2, 2, 0.01),
    "cyclic": lambda s, o: s.CyclicLR(o, 0.1, [1, 2], 2, 3, "triangular2"),
    "cyclic range": lambda s, o: s.CyclicLR(o, 0.1, 1, 3, mode="exp_range", gamma=0.9),
    "one cycle": lambda s, o: s.OneCycleLR(o, [1, 2], 14),
    "three phases": lambda s, o: s.OneCycleLR(o, 1, 14, anneal_strategy="linear", three_phase=True),
    "plateau": lambda s, o: s.ReduceLROnPlateau(o, patience=1, cooldown=1, min_lr=[0.02, 0]),
    "chained": lambda s, o: s.ChainedScheduler([s.LinearLR(o), s.CosineAnnealingLR(o, 9)]),
    "sequential": lambda s, o: s.SequentialLR(
        o, [s.LinearLR(o), s.CosineAnnealingLR(o, 5), s.CosineAnnealingWarmRestarts(o, 3)], [3, 8]
    ),
}


def schedule(torch, name):
    groups = [{"params": torch.ones(1), "lr": 0.5}, {"params": torch.ones(1)}]
    optimizer = torch.optim.SGD(groups, lr=0.1, momentum=0.5)
    return SCHEDULERS[name](torch.optim.lr_scheduler, optimizer)


def follow(scheduler, epochs):
    seen = []
    for epoch in epochs:
        seen.append([scheduler.get_last_lr(), scheduler.optimizer.state_dict()["param_groups"]])
        scheduler.step(*[abs(epoch - 2)] * hasattr(scheduler, "patience"))
    return seen


@pytest.mark.parametrize("name", SCHEDULERS)
def test_schedule(name):
    assert_close(*both(lambda torch: follow(schedule(torch, name), range(14))), tol=1e-12)


@pytest.mark.parametrize("name", SCHEDULERS)
@pytest.mark.parametrize(("first", "second"), [(jtorch, pytorch), (pytorch, jtorch)])
def test_schedule_resumes_in_the_other_library(name, first, second):
    before, after = schedule(first, name), schedule(second, name)
    follow(before, range(5))
    after.optimizer.load_state_dict(before.optimizer.state_dict())
    after.load_state_dict(before.state_dict())
    assert_close(follow(after, range(5, 13)), follow(before, range(5, 13)), tol=1e-12)


@pytest.mark.parametrize("name", ["step", "multi step", "linear", "cosine", "restarts"])
def test_jumping_to_an_epoch(name):
    def program(torch):
        scheduler = schedule(torch, name)
        return [scheduler.step(epoch) or scheduler.get_last_lr() for epoch in (7, 2, None, 10.5)]

    assert_close(*both(program), tol=1e-12)


@pytest.mark.parametrize("exponential", [False, True])
def test_weight_averaging(exponential):
    def program(torch):
        swa = torch.optim.swa_utils
        torch.manual_seed(0)
        model = torch.nn.Sequential(torch.nn.Linear(2, 2), torch.nn.BatchNorm1d(2))
        average = swa.AveragedModel(
            model, multi_avg_fn=swa.get_ema_multi_avg_fn(0.8) if exponential else None
        )
        optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
        scheduler, batches = swa.SWALR(optimizer, 0.01, 3), torch.rand(5, 4, 2)
        for batch in batches:
            model(batch)[0].sum().backward()
            optimizer.step()
            scheduler.step()
            average.update_parameters(model)
        swa.update_bn(batches, average)
        return dict(average.state_dict()), scheduler.get_last_lr()

    assert_close(*both(program), tol=1e-4)


def test_an_optimizer_written_with_foreach_functions():
    def program(torch):
        params, grads = ([torch.arange(1.0, n) / k for n in (3, 4)] for k in (1, 4))
        roots = torch._foreach_sqrt(torch._foreach_maximum(grads, 0.3))
        torch._foreach_lerp_(grads, params, 0.25)
        torch._foreach_mul_(params, [0.5, 2])
        torch._foreach_addcdiv_(params, grads, roots, torch.tensor([-0.1, 0.2]))
        torch._foreach_add_(params, grads, alpha=3)
        torch._foreach_zero_(grads)
        return params, grads, torch._foreach_norm(params, 1), torch._foreach_pow(2, roots)

    assert_close(*both(program))


def test_line_search_follows_a_curved_valley():
    def program(torch):
        x = torch.tensor([-1.2, 2.0, 0.5], dtype=torch.float64, requires_grad=True)
        optimizer = torch.optim.LBFGS([x], history_size=3, line_search_fn="strong_wolfe")

        def closure():
            optimizer.zero_grad()
            loss = (100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2).sum()
            loss.backward()
            return loss

        optimizer.step(closure)
        return x, optimizer.state[x]["func_evals"]

    assert_close(*both(program))
