"""PyTorch's `.distcp` folders load, its launcher starts jtorch, and sharded training agrees."""

import contextlib
import pickle
import shutil

import numpy as np
import pytest

import jtorch as torch
import jtorch.distributed as dist
import jtorch.distributed.checkpoint as dcp
from jtorch.distributed._addresses import free_port
from jtorch.distributed.checkpoint.state_dict import get_state_dict, set_state_dict
from jtorch.distributed.fsdp import fully_shard
from jtorch.serialization import DamagedFileError, describe

# Resumes if there is a second folder, and takes two steps with a save between them.
TRAINS = """
import os, sys
import torch
import torch.distributed as dist
import torch.distributed.checkpoint as dcp
from torch.distributed.checkpoint.state_dict import get_state_dict, set_state_dict
from torch.distributed.fsdp import fully_shard
from torch.distributed.tensor import Shard, distribute_tensor

dist.init_process_group("gloo")
mesh = dist.device_mesh.init_device_mesh("cpu", (dist.get_world_size(),))
torch.manual_seed(0)
model = torch.nn.Sequential(torch.nn.Linear(3, 5), torch.nn.Tanh(), torch.nn.Linear(5, 1))
for module in (model[0], model):
    fully_shard(module, mesh=mesh)
optimizer = torch.optim.AdamW(model.parameters(), 0.1)

def step():
    optimizer.zero_grad()
    model(torch.arange(18.0).view(6, 3).sin().chunk(mesh.size())[dist.get_rank()]).mean().backward()
    torch.nn.utils.clip_grad_norm_(model.parameters(), 0.1)
    optimizer.step()

if sys.argv[2:]:
    state = dict(zip(("model", "optimizer"), get_state_dict(model, optimizer)))
    dcp.load(state, checkpoint_id=sys.argv[2])
    weights, moments = state.values()
    set_state_dict(model, optimizer, model_state_dict=weights, optim_state_dict=moments)
else:
    step()
    state = dict(zip(("model", "optimizer"), get_state_dict(model, optimizer)))
    columns = distribute_tensor(torch.arange(6.0).view(2, 3).bfloat16(), mesh, [Shard(1)])
    others = {"columns": columns, "list": [torch.ones(0), {"n": 1}], "raw": optimizer.state_dict()}
    dcp.save(state | others | {"note": ("text", 2)}, checkpoint_id=sys.argv[1] + "/first")
step()
dcp.save({"model": model.state_dict()}, checkpoint_id=sys.argv[1] + "/second")
dist.barrier()
if "jtorch" not in sys.modules:  # PyTorch sometimes aborts while it stops its threads.
    os._exit(0)
"""


@pytest.fixture(scope="module")
def torchrun(python):
    def run(ranks, *arguments):
        flags = (
            f"--nproc-per-node={ranks}",
            "--master-addr=127.0.0.1",
            f"--master-port={free_port()}",
        )
        launch = python("-m", "torch.distributed.run", *flags, *arguments, GLOO_SOCKET_IFNAME="lo")
        status, output = launch.finish()
        assert status == 0, output

    return run


@pytest.fixture(scope="module")
def theirs(torchrun, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pytorch")
    (folder / "train.py").write_text(TRAINS)
    torchrun(2, folder / "train.py", folder)
    return folder


def test_a_distcp_folder_loads_whole(theirs):
    state = torch.load(theirs / "first")
    assert state["columns"].tolist() == [[0, 1, 2], [3, 4, 5]]
    assert state["columns"].dtype is torch.bfloat16 and state["note"] == ("text", 2)
    assert state["list"][0].shape == (0,) and state["list"][1] == {"n": 1}
    assert state["optimizer"]["param_groups"][0]["lr"] == 0.1
    assert torch.load(theirs / "first", "meta")["model"]["0.weight"].is_meta
    assert "model.0.weight" in describe(theirs / "first")


@pytest.mark.parametrize("is_named", [True, False])
def test_training_goes_on_from_a_distcp_folder_as_it_did_in_pytorch(theirs, alone, is_named):
    dist.init_process_group("gloo")
    model = torch.nn.Sequential(torch.nn.Linear(3, 5), torch.nn.Tanh(), torch.nn.Linear(5, 1))
    fully_shard(model, mesh=dist.init_device_mesh("cpu", (1,)))
    optimizer = torch.optim.AdamW(model.parameters())
    weights, moments = get_state_dict(model, optimizer)
    state = (
        {"model": weights, "optimizer": moments} if is_named else {"model": model, "raw": optimizer}
    )
    dcp.load(state, checkpoint_id=theirs / "first")
    if is_named:
        set_state_dict(model, optimizer, model_state_dict=weights, optim_state_dict=moments)
    model(torch.arange(18.0).view(6, 3).sin()).mean().backward()
    torch.nn.utils.clip_grad_norm_(model.parameters(), 0.1)
    optimizer.step()
    found = {name: each.full_tensor() for name, each in model.state_dict().items()}
    torch.testing.assert_close(found, torch.load(theirs / "second")["model"])


@pytest.mark.slow
def test_jtorch_starts_under_torchrun_and_resumes_on_more_ranks(theirs, torchrun, tmp_path):
    torchrun(3, "-m", "jtorch", theirs / "train.py", tmp_path, theirs / "first")
    assert (tmp_path / "second" / "jtorch.json").exists()
    torch.testing.assert_close(torch.load(tmp_path / "second"), torch.load(theirs / "second"))


class Creates:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def test_no_code_in_a_distcp_folder_runs(theirs, tmp_path):
    folder = shutil.copytree(theirs / "second", tmp_path / "copy")
    (folder / ".metadata").write_bytes(pickle.dumps(Creates(tmp_path / "ran")))
    with pytest.raises(DamagedFileError, match="where a Metadata belongs"):
        torch.load(folder)
    assert not (tmp_path / "ran").exists()


def test_a_damaged_distcp_folder_says_what_is_wrong(theirs, tmp_path):
    folder = shutil.copytree(theirs / "second", tmp_path / "copy")
    metadata, shard = (folder / ".metadata").read_bytes(), folder / "__1_0.distcp"
    for position in np.random.default_rng(0).integers(len(metadata), size=60):
        (folder / ".metadata").write_bytes(metadata[:position] + b"\x7f" + metadata[position + 1 :])
        with contextlib.suppress(DamagedFileError, NotImplementedError, pickle.UnpicklingError):
            assert isinstance(torch.load(folder), dict)
    (folder / ".metadata").write_bytes(metadata)
    shard.write_bytes(shard.read_bytes()[:-1])
    with pytest.raises(DamagedFileError, match="is truncated"):
        torch.load(folder)
    shard.unlink()
    with pytest.raises(DamagedFileError, match="is missing"):
        torch.load(folder)
    (folder / ".metadata").unlink()
    with pytest.raises(FileNotFoundError, match="did not finish"):
        torch.load(folder)
