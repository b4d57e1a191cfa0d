"""Whole runs of `examples/fsdp.py`: stopped, killed, resumed, and spread over two hosts."""

import contextlib
import os
import runpy
import shutil
import subprocess
import sys

import pytest

import jtorch as torch
from tests.helpers import ROOT

pytestmark = pytest.mark.slow

EXAMPLE = ROOT / "examples" / "fsdp.py"

# The last rank dies in the second save, once it has written some of its shards.
KILLED_WHILE_SAVING = f"""
import itertools, os, runpy, signal
from jtorch.checkpoint import _chunks

write, saves = _chunks.write, itertools.count()

def dying(runs):
    if next(saves):
        write(itertools.islice(runs, 5))
        os.kill(os.getpid(), signal.SIGKILL)
    write(runs)

if os.environ["RANK"] == "2":
    _chunks.write = dying
runpy.run_path({str(EXAMPLE)!r}, run_name="__main__")
"""


def assert_equals_one_plain_process(checkpoint, steps, monkeypatch):
    """Compare with the example's result when its `fully_shard` does nothing."""
    plain = checkpoint.with_name("plain")
    monkeypatch.setattr("jtorch.distributed.fsdp.fully_shard", lambda module, mesh: module)
    monkeypatch.setattr(torch.nn.Module, "to_empty", to_empty_with_ties)
    arguments = f"--checkpoint={plain}", f"--steps={steps}", f"--save-every={steps}"
    monkeypatch.setattr(sys, "argv", ["fsdp.py", *arguments])
    with torch.random.fork_rng():
        runpy.run_path(str(EXAMPLE), run_name="__main__")
    found, expected = (torch.load(each, map_location="cpu") for each in (checkpoint, plain))
    assert found["step"] == expected["step"] == steps
    torch.testing.assert_close(found["model"], expected["model"], rtol=0, atol=1e-4)


def to_empty_with_ties(model, device, to_empty=torch.nn.Module.to_empty):
    to_empty(model, device=device)
    model.head.weight = model.embedding.weight


@pytest.mark.parametrize("gpus", [2, 0])
def test_a_run_killed_while_saving_on_three_ranks_resumes_on_two(
    python, alone, tmp_path, monkeypatch, gpus
):
    def launch(ranks, *arguments):
        flags = "-m", "jtorch.distributed.run", f"--nproc-per-node={ranks}"
        options = f"--checkpoint={tmp_path / 'run'}", "--save-every=20"
        return python(*flags, *arguments, *options, JTORCH_VIRTUAL_GPUS=gpus).finish()

    (script := tmp_path / "script.py").write_text(KILLED_WHILE_SAVING)
    status, output = launch(3, script)
    assert status == 1 and "rank 2 failed with signal 9" in output, output
    assert len(list(tmp_path.glob("run/data-*"))) == 2
    status, output = launch(2, EXAMPLE)
    assert status == 0 and "resuming after step 20 on 2 processes" in output, output
    assert len(list(tmp_path.glob("run/data-*"))) == 1
    if not gpus:
        monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert_equals_one_plain_process(tmp_path / "run", 80, monkeypatch)


@pytest.fixture
def hosts():
    """Two new network namespaces, each with one end of a cable and no other way out."""
    if sys.platform != "linux" or os.geteuid() or not shutil.which("ip"):
        pytest.skip("needs root and iproute2")
    found = {f"jtorch-{os.getpid()}-{n}": f"192.0.2.{n + 1}" for n in range(2)}

    def ip(command):
        subprocess.run(["ip", *command.split()], check=True)

    with contextlib.ExitStack() as made:
        for name in found:
            ip(f"netns add {name}")
            made.callback(ip, f"netns delete {name}")
        ip("-n {} link add cable type veth peer name cable netns {}".format(*found))
        for name, address in found.items():
            ip(f"-n {name} address add {address}/30 dev cable")
            for link in ("lo", "cable"):
                ip(f"-n {name} link set {link} up")
        yield found


def test_two_hosts_train_together_and_listen_only_on_their_own_addresses(
    hosts, python, alone, tmp_path, monkeypatch
):
    inside = "-c", "import os, sys; os.execvp('ip', ['ip', 'netns', 'exec', *sys.argv[1:]])"
    launcher = sys.executable, "-m", "jtorch.distributed.run", "--nnodes=2", "--nproc-per-node=2"
    master, run = f"--master-addr={next(iter(hosts.values()))}", f"--checkpoint={tmp_path / 'run'}"
    nodes = [
        python(*inside, name, *launcher, master, f"--node-rank={node}", EXAMPLE, run)
        for node, name in enumerate(hosts)
    ]
    nodes[0].read_until("step 20:")
    for name, address in hosts.items():
        table = subprocess.check_output(["ip", "netns", "exec", name, "ss", "-ltnH"], text=True)
        listening = [line.split()[3].rpartition(":")[0] for line in table.splitlines()]
        assert {each.removeprefix("[::ffff:").rstrip("]") for each in listening} == {address}
    for status, output in [node.finish() for node in nodes]:
        assert status == 0, output
    assert_equals_one_plain_process(tmp_path / "run", 80, monkeypatch)
