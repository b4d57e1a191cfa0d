import re
from pathlib import Path

import pytest

SCRIPT = Path(__file__).with_name("on_three_ranks.py")
CHECKS = re.findall(r"^def check_(\w+)", SCRIPT.read_text(), re.MULTILINE)


@pytest.fixture(scope="module")
def outcome(python, tmp_path_factory):
    launcher = "-m", "jtorch", "-m", "torch.distributed.run", "--standalone", "--nproc_per_node=3"
    return python(*launcher, SCRIPT, tmp_path_factory.mktemp("ranks")).finish()


@pytest.mark.parametrize("check", CHECKS)
def test_on_every_rank(outcome, check):
    assert outcome[1].count(f"passed check_{check} ") == 3, outcome[1]


def test_the_run_ends_cleanly(outcome):
    assert outcome[0] == 0, outcome[1]
