"""Meshes, DTensor, `fully_shard` and sharded checkpoints, each launched once for all its checks."""

import re
from pathlib import Path

import pytest

HERE = Path(__file__).parent
CHECKS = [
    name
    for path in sorted(HERE.glob("*_checks.py"))
    for name in re.findall(r"^def check_(\w+)", path.read_text(), re.MULTILINE)
]


@pytest.fixture(
    scope="module", params=[2, *(pytest.param(n, marks=pytest.mark.slow) for n in (3, 4))]
)
def outcome(request, launch, tmp_path_factory):
    arguments = HERE / "sharded_on_ranks.py", tmp_path_factory.mktemp("ranks")
    return request.param, *launch(f"--nproc-per-node={request.param}", *arguments).finish()


@pytest.mark.parametrize("check", CHECKS)
def test_on_every_rank(outcome, check):
    ranks, _, output = outcome
    assert output.count(f"passed check_{check} ") == ranks, output


def test_the_run_ends_cleanly(outcome):
    assert outcome[1] == 0, outcome[2]
