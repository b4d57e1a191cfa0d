"""Checks of one module or one optimizer."""

import numpy as np
import torch

import jtorch

from .compare import assert_same, gradients, rebuild, reference


def check_module(cls, case, dtype, training):
    def build(lib):
        spec = case.constructor_input
        args, kwargs = rebuild(lib, spec.args, []), rebuild(lib, spec.kwargs, [])
        module = getattr(lib.nn, cls.__name__)(*args, **kwargs)
        return module.to(rebuild(lib, dtype, [])).train(training)

    def run(lib, module):
        spec, inputs = case.forward_input, []
        output = module(*rebuild(lib, spec.args, inputs), **rebuild(lib, spec.kwargs, inputs))
        return output, gradients(lib, output, [*inputs, *module.parameters()])

    model, _ = reference(lambda: build(torch))
    twin = build(jtorch)
    if "Lazy" not in cls.__name__:
        assert list(twin.state_dict()) == list(model.state_dict()), "state_dict keys differ"
        twin.load_state_dict(rebuild(jtorch, dict(model.state_dict()), []))
    want, repeatable = reference(lambda: run(torch, model))
    assert_same("output and gradients", want, run(jtorch, twin), repeatable)
    assert_same("state", [*model.state_dict().values()], [*twin.state_dict().values()], repeatable)


def check_optimizer(cls, options):
    def train(lib):
        rng = np.random.default_rng(0)
        params = [lib.tensor(rng.standard_normal((4, 3)), requires_grad=True) for _ in range(2)]
        optimizer = getattr(lib.optim, cls.__name__)(params, **rebuild(lib, options, []))

        def closure():
            optimizer.zero_grad()
            loss = (params[0] * params[1] - 1).pow(2).sum()
            loss.backward()
            return loss

        for _ in range(7):
            optimizer.step(closure)
        return params, [sorted(state) for state in optimizer.state_dict()["state"].values()]

    want, _ = reference(lambda: train(torch))
    assert_same("parameters and state keys", want, train(jtorch))
