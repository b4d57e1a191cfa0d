import re
import subprocess
import sys

import pytest

from tests.helpers import ROOT


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_each_of_four_ranks_needs_under_two_fifths_of_the_memory(monkeypatch):
    monkeypatch.setenv("JTORCH_VIRTUAL_GPUS", "0")
    command = [sys.executable, ROOT / "benchmarks" / "sharded_memory.py"]
    table = subprocess.check_output(command, text=True, timeout=1200)
    shares = [int(each) for each in re.findall(r"(\d+)% \|", table)]
    assert len(shares) == 3 and max(shares) < 40, table
