"""Meshes, DTensor, `fully_shard` and sharded checkpoints, each launched once for all its checks."""

import functools
import re
from pathlib import Path

import pytest

HERE = Path(__file__).parent
CHECKS = [
    name
    for path in sorted(HERE.glob("*_checks.py"))
    for name in re.findall(r"^def check_(\w+)", path.read_text(), re.MULTILINE)
]
# These compile the most, so only the slow launches have them.
COSTLY = {
    "full_and_sharded_state_dicts_load_into_a_sharded_model",
    "sharded_training_on_gpus_and_with_shards_on_the_cpu",
    "training_resumes_on_another_mesh_and_in_one_process",
    "whole_parameters_are_freed_until_the_backward_pass",
}
QUICK = [name for name in CHECKS if name not in COSTLY]


@pytest.fixture(scope="module")
def outcome_of(launch, tmp_path_factory):
    @functools.cache
    def outcome(ranks, *checks):
        arguments = HERE / "sharded_on_ranks.py", tmp_path_factory.mktemp("ranks"), *checks
        return launch(f"--nproc-per-node={ranks}", *arguments).finish()

    return outcome


def assert_passed(check, ranks, status, output):
    assert output.count(f"passed check_{check} ") == ranks, output
    assert status == 0, output


@pytest.mark.parametrize("check", QUICK)
def test_on_two_ranks(outcome_of, check):
    assert_passed(check, 2, *outcome_of(2, *QUICK))


@pytest.mark.slow
@pytest.mark.parametrize("check", CHECKS)
@pytest.mark.parametrize("ranks", [2, 3, 4])
def test_on_any_number_of_ranks(outcome_of, ranks, check):
    assert_passed(check, ranks, *outcome_of(ranks))
