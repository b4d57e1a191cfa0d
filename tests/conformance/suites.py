"""The suites: which of PyTorch's tables each reads, and the checks that it makes of an entry."""

import importlib
import random
import re
import warnings
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import torch

import jtorch

from .calls import check_error, check_method, check_op
from .compare import Skip
from .large import check_large
from .training import check_module, check_optimizer

INTERNAL = re.compile(
    r"^(_[a-z]|torch\.|jiterator|masked\.|native_|unsafe_|chalf)|_backward|triton"
)
# For each path, the samples of each entry and dtype that the long form takes. Each one that XLA
# runs is compiled.
SAMPLES = {"host": 5, "op": 1, "fused": 2}


def _table(file, name):
    """Import a table only when it is needed, since that takes seconds."""
    return getattr(importlib.import_module(f"torch.testing._internal.{file}"), name)


def _ops():
    ops = _table("common_methods_invocations", "op_db")
    return [(op.full_name, op) for op in ops if not INTERNAL.search(op.full_name)]


def _named(file, name):
    return [(info.name, info) for info in _table(file, name)]


def _op_checks(op, dtypes, some):
    methods = [name for name in (op.name, op.name + "_") if hasattr(torch.Tensor, name)]
    for dtype in (each for each in dtypes if each in op.supported_dtypes("cpu")):
        grad = op.supports_autograd and dtype in op.supported_backward_dtypes("cpu")
        samples = some(op.sample_inputs("cpu", dtype, requires_grad=grad))
        yield from (partial(check_op, op, sample) for sample in samples)
        yield from (partial(check_method, op.name, m, s) for m in methods for s in samples[:1])


def _large_checks(op, dtypes, some):
    for dtype in [each for each in dtypes if each in op.supported_dtypes("cpu")][:1]:
        grad = op.supports_autograd and dtype in op.supported_backward_dtypes("cpu")
        samples = some(op.sample_inputs("cpu", dtype, requires_grad=grad), every=True)
        yield partial(check_large, op, samples)


def _error_checks(op, dtypes, some):
    cases = op.error_inputs("cpu") if op.error_inputs_func else []
    return [partial(check_error, op, case) for case in some(cases)]


def _module_checks(info, dtypes, some):
    return [
        partial(check_module, info.module_cls, case, dtype, training)
        for dtype in dtypes
        for training in (False, True)
        for case in some(info.module_inputs_func(info, "cpu", dtype, True, training))
        if case.forward_input is not None
    ]


def _optimizer_checks(info, dtypes, some):
    cases = info.optim_inputs_func(device="cpu")
    return [partial(check_optimizer, info.optim_cls, case.kwargs) for case in cases]


class Suite(NamedTuple):
    """A table of entries, and how each is checked."""

    title: str
    entries: Callable
    checks: Callable
    dtypes: tuple = ()

    def run(self, entry, path, samples=None, seed=0):
        """Return how many of an entry's checks ran, and the first failure or None.

        For one seed, fewer samples are a subset of more, whatever has run before.
        """

        def some(cases, every=False):
            cases = list(cases)
            random.Random(seed).shuffle(cases)
            return cases if every else cases[: samples or SAMPLES[path]]

        for set_seed in (random.seed, np.random.seed, torch.manual_seed):
            set_seed(seed)
        with warnings.catch_warnings(action="ignore"), jtorch.engine.mode(path):
            return _first_failure(list(self.checks(entry, self.dtypes, some)))


def _first_failure(checks):
    ran = 0
    for check in checks:
        try:
            check()
        except Skip:
            continue
        except Exception as error:
            return ran + 1, error
        ran += 1
    return ran, None


def summary(error):
    """Return an error on one short line."""
    return f"{type(error).__name__}: {' '.join(str(error).split())[:240]}"


SUITES = {
    "ops": Suite("Ops in float32 and int64", _ops, _op_checks, (torch.float32, torch.int64)),
    "dtypes": Suite(
        "Ops in float64, bfloat16, int32, bool and complex64",
        _ops,
        _op_checks,
        (torch.float64, torch.bfloat16, torch.int32, torch.bool, torch.complex64),
    ),
    "large": Suite(
        "Ops on 131,072 elements or more",
        _ops,
        _large_checks,
        (torch.float32, torch.int64, torch.complex64, torch.bool),
    ),
    "errors": Suite("Errors for bad arguments", _ops, _error_checks),
    "modules": Suite(
        "Modules", partial(_named, "common_modules", "module_db"), _module_checks, (torch.float32,)
    ),
    "optim": Suite(
        "Optimizers", partial(_named, "common_optimizers", "optim_db"), _optimizer_checks
    ),
}
