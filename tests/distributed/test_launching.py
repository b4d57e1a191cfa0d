import os
import signal

import pytest

import jtorch.multiprocessing as mp
from jtorch.distributed import launch as older
from jtorch.distributed import run

SHELL = "--no-python", "sh", "-c"

SPAWNS = """
import sys
import torch
import torch.distributed as dist
import torch.multiprocessing as mp

def work(rank, port):
    assert torch is sys.modules["jtorch"]
    dist.init_process_group("gloo", f"tcp://127.0.0.1:{port}", rank=rank, world_size=2)
    dist.all_reduce(total := torch.tensor(rank + 1))
    if rank == 0:
        print(f"total {total.item()}")
        dist.barrier()

if __name__ == "__main__":
    try:
        mp.spawn(work, args=(sys.argv[1],), nprocs=2)
    except mp.ProcessRaisedException as error:
        print("caught from", error.error_index, error)
"""

FORKS = """
import sys, time
import jtorch.distributed as dist
import jtorch.multiprocessing as mp

def work(rank):
    dist.init_process_group("gloo", f"tcp://127.0.0.1:{sys.argv[1]}", rank=rank, world_size=2)
    if rank == 1:
        time.sleep(1)
        print("still here")

mp.start_processes(work, nprocs=2, start_method="fork")
"""


@pytest.fixture
def main(capfd, monkeypatch):
    """Return a function that runs the launcher here, and gives its status and output."""
    monkeypatch.setattr(signal, "signal", lambda *arguments: None)

    def call(*arguments, launcher=run):
        try:
            status = launcher.main(arguments) or 0
        except SystemExit as request:
            status = request.code
        return status, "".join(capfd.readouterr())

    return call


def test_each_process_gets_torchruns_variables(main):
    flags = ["--nnodes=3", "--node_rank=1", "--nproc-per-node=2", "--rdzv-endpoint=127.0.0.1:1234"]
    names = "$RANK $LOCAL_RANK $WORLD_SIZE $LOCAL_WORLD_SIZE $GROUP_RANK $MASTER_ADDR:$MASTER_PORT"
    status, output = main(*flags, *SHELL, f"echo {names}")
    assert status == 0
    assert sorted(output.splitlines()) == ["2 0 6 2 1 127.0.0.1:1234", "3 1 6 2 1 127.0.0.1:1234"]


def test_the_older_launcher_passes_the_local_rank(main):
    assert main("--no-python", "echo", "own", launcher=older) == (0, "--local-rank=0 own\n")
    assert main("--use-env", "--no-python", "echo", "own", launcher=older) == (0, "own\n")


def test_one_machine_meets_on_loopback_whatever_address_is_given(main):
    assert main("--master-addr=unused.invalid", *SHELL, "echo $MASTER_ADDR") == (0, "127.0.0.1\n")


@pytest.mark.parametrize(("restarts", "expected"), [(0, 1), (1, 0)])
def test_a_failure_stops_the_others_and_restarts_all(main, restarts, expected):
    script = "case $TORCHELASTIC_RESTART_COUNT$RANK in 00) exec sleep 3600;; 01) exit 7;; esac"
    status, output = main("--nproc-per-node=2", f"--max-restarts={restarts}", *SHELL, script)
    assert (status, output) == (
        expected,
        "jtorch.distributed.run: rank 1 failed with exit code 7.\n",
    )


def test_output_goes_to_log_files_and_with_tee_to_the_console_too(main, tmp_path):
    flags = "--nproc-per-node=3", f"--log-dir={tmp_path}", "--redirects=0:3,1:1", "--tee=1:2,2:1"
    script = "printf out$RANK; echo err$RANK >&2"
    status, output = main(*flags, "--local-ranks-filter=0,1", "--role=w", *SHELL, script)
    assert status == 0 and output.splitlines()[1:] == ["[w1]:err1"]
    logs = {"/".join(path.parts[-3:]): path.read_text() for path in tmp_path.rglob("*.log")}
    assert logs == {
        "attempt_0/0/stdout.log": "out0",
        "attempt_0/0/stderr.log": "err0\n",
        "attempt_0/1/stdout.log": "out1",
        "attempt_0/1/stderr.log": "err1\n",
        "attempt_0/2/stdout.log": "out2",
    }


def test_rendezvous_settings_reach_the_processes(main):
    flags = "--rdzv-conf=join_timeout=7,last_call_timeout=1", "--local-addr=127.0.0.1"
    script = "echo $JTORCH_JOIN_TIMEOUT $JTORCH_LOCAL_ADDR"
    assert main(*flags, "--start-method=fork", *SHELL, script) == (0, "7 127.0.0.1\n")


def test_stopping_the_launcher_stops_its_processes(launch):
    launcher = launch(*SHELL, "echo started; exec sleep 3600")
    launcher.read_until("started")
    launcher.terminate()
    assert launcher.finish()[0] == 128 + signal.SIGTERM


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--nproc-per-node=0", "gives no processes"),
        ("--nnodes=1:4", "must be fixed"),
        ("--nnodes=two", "must be fixed"),
        ("--nnodes=2", "need --master-addr"),
        ("--node-rank=1", "must be below 1"),
        ("--max-restarts=-1", "must not be negative"),
        ("--tee=4", "must be a number from 0 to 3"),
        ("--rdzv-conf=protocol=https", "does not have the setting protocol"),
        ("--rdzv-conf=timeout=soon", "needs a whole number"),
        ("--standalone", "no such file: absent.py"),
    ],
)
def test_bad_flags_are_refused(main, flags, message):
    status, output = main(flags, "absent.py")
    assert status == 2 and message in output


def test_spawn_reports_a_collective_whose_peer_has_left(python, port, tmp_path):
    (script := tmp_path / "script.py").write_text(SPAWNS)
    status, output = python("-m", "jtorch", script, port).finish()
    assert status == 0, output
    assert "total 3" in output and "caught from 0" in output
    assert "barrier failed on rank 0: rank 1 has exited without joining it" in output


def test_a_forked_rank_can_outlast_the_first(python, port):
    status, output = python("-c", FORKS, port).finish()
    assert status == 0 and "still here" in output, output


def test_spawn_reports_a_killed_process():
    context = mp.spawn(print, join=False)
    os.kill(context.pids()[0], signal.SIGKILL)
    with pytest.raises(mp.ProcessExitedException, match="process 0 terminated with signal SIGKILL"):
        while not context.join():
            pass
