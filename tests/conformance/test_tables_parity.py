"""The short form of the conformance suites. `nox -s conformance` runs the long one."""

import os
import re
import subprocess

import pytest
import torch

import jtorch
from tests.conformance.known_failures import KNOWN_FAILURES
from tests.conformance.suites import SAMPLES, SUITES, summary
from tests.helpers import ROOT, assert_close, both

SHARDS = {"ops": 8, "dtypes": 8, "errors": 1, "modules": 2, "optim": 1}
# Compiling every entry would take too long, so each commit takes one of this many shares.
SHARES = 60
# On the default path, which is quicker, it takes one of this many.
DEFAULT_PATH_SHARES = 3
# One op of each kind that XLA and the host runner compute in different ways.
EVERY_PATH = re.compile(
    r"div.floor_rounding|remainder|pow|log2|clamp|var|prod|max.reduction_with_dim|cumprod|cummax"
    r"|sort|topk|gather|scatter_add|index_put|einsum|linalg.(inv|eigh)|fft.rfft"
    r"|nn.functional.(conv2d|max_pool2d|layer_norm|cross_entropy|interpolate.bilinear)"
)


def share_of_this_commit():
    given = os.environ.get("CONFORMANCE_SHARE")
    if given is not None:
        return int(given) % SHARES
    head = subprocess.run("git rev-parse HEAD", shell=True, cwd=ROOT, capture_output=True).stdout
    return int(head or b"0", 16) % SHARES


def assert_agreement(runs, mode, samples=2):
    """Run some samples of each suite, label and entry, and report all that fail."""
    results = [(label, *suite.run(entry, mode, samples)) for suite, label, entry in runs]
    assert not [f"{label}: {summary(error)}" for label, _, error in results if error]
    assert any(ran for _, ran, _ in results)


@pytest.mark.parametrize(
    ("name", "shard"), [(name, shard) for name, count in SHARDS.items() for shard in range(count)]
)
def test_entries_agree_with_pytorch(name, shard):
    suite, runs, share = SUITES[name], [], share_of_this_commit()
    for position, (label, entry) in enumerate(suite.entries()[shard :: SHARDS[name]]):
        # Each dtype needs traces of its own, so the entries take the less common ones in turn.
        turn = (suite.dtypes[position % len(suite.dtypes)],) if name == "dtypes" else suite.dtypes
        if label not in KNOWN_FAILURES[name] and (position - share) % DEFAULT_PATH_SHARES == 0:
            runs.append((suite._replace(dtypes=turn), label, entry))
    assert_agreement(runs, "auto")


@pytest.mark.parametrize("mode", ["host", "op", "fused"])
def test_a_sample_agrees_on_every_path(mode):
    suite = SUITES["ops"]._replace(dtypes=SUITES["ops"].dtypes[:1])
    runs = [(suite, *pair) for pair in suite.entries() if EVERY_PATH.fullmatch(pair[0])]
    assert_agreement(runs, mode)


@pytest.mark.parametrize("share", [share_of_this_commit()], ids="share{}".format)
@pytest.mark.parametrize("path", ["op", "fused"])
def test_a_share_of_every_suite_agrees_when_compiled(path, share):
    runs = [
        (suite, label, entry)
        for name, suite in SUITES.items()
        for label, entry in suite.entries()[share::SHARES]
        if label not in KNOWN_FAILURES[name]
    ]
    assert_agreement(runs, path, SAMPLES[path])


@pytest.mark.parametrize(
    ("name", "label"), [(name, label) for name in KNOWN_FAILURES for label in KNOWN_FAILURES[name]]
)
def test_a_known_failure_still_fails(name, label):
    _, error = SUITES[name].run(dict(SUITES[name].entries())[label], "host")
    assert error, f"{label} passes now: remove it from known_failures.py"


def test_the_gradient_of_as_strided_scatter_is_right_where_pytorchs_is_not():
    def passes_gradcheck(lib):
        leaves = [lib.ones(size, dtype=lib.float64, requires_grad=True) for size in (4, 2)]
        return lib.autograd.gradcheck(
            lambda x, src: lib.as_strided_scatter(x, src, (2,), (2,)), leaves, raise_exception=False
        )

    assert both(passes_gradcheck) == (True, False)


def test_a_poisson_target_of_zero_has_a_finite_gradient():
    def gradient(lib, full):
        target = lib.tensor([0.0, 0.5], requires_grad=True)
        lib.nn.functional.poisson_nll_loss(lib.ones(2), target, full=full).backward()
        return target.grad

    assert_close(gradient(jtorch, full=True), gradient(torch, full=False))
