import re
import runpy
import sys
from pathlib import Path

import pytest

import jtorch as torch

pytestmark = pytest.mark.slow

EXAMPLE = Path(__file__).parents[2] / "examples" / "ddp.py"

NEVER_JOINS = """
import datetime, time
import torch
import torch.distributed as dist

dist.init_process_group("gloo", timeout=datetime.timedelta(seconds=2))
if dist.get_rank() == 1:
    time.sleep(3600)
dist.all_reduce(torch.ones(1))
"""


def test_a_killed_rank_ends_the_run_which_resumes_on_more_processes(
    python, launch, port, alone, tmp_path, monkeypatch
):
    # No launcher is there to stop the survivor.
    arguments = EXAMPLE, "--checkpoint", tmp_path / "run", "--epochs"
    survivor, victim = (
        python(*arguments, 10_000, RANK=rank, WORLD_SIZE=2, MASTER_PORT=port) for rank in (0, 1)
    )
    survivor.read_until("epoch 1:")
    victim.kill()
    status, output = survivor.finish()
    assert status != 0
    assert re.search(r"DistBackendError: .* has died|heartbeats", output), output

    saved = torch.load(tmp_path / "run")["epoch"]
    status, output = launch("--nproc-per-node=3", *arguments, saved + 1).finish()
    assert status == 0, output
    assert f"resuming after epoch {saved} on 3 processes" in output

    unbroken = ["--checkpoint", str(tmp_path / "unbroken"), "--epochs", str(saved + 1)]
    monkeypatch.setattr(sys, "argv", ["ddp.py", *unbroken])
    runpy.run_path(str(EXAMPLE), run_name="__main__")
    found, expected = (torch.load(tmp_path / name, "cpu") for name in ("run", "unbroken"))
    assert found["epoch"] == saved + 1
    torch.testing.assert_close(found["model"], expected["model"], rtol=1e-3, atol=1e-4)


def test_a_collective_that_one_machine_never_joins_ends_both(launch, port, tmp_path):
    (script := tmp_path / "script.py").write_text(NEVER_JOINS)
    flags = "--nnodes=2", "--master-addr=127.0.0.1", f"--master-port={port}"
    machines = [launch(*flags, f"--node-rank={node}", script) for node in (0, 1)]
    (first, waited), (second, slept) = (machine.finish() for machine in machines)
    assert first == second == 1
    assert "all_reduce failed on rank 0: Timed out after 2 s" in waited
    assert "rank 1 failed" in slept
