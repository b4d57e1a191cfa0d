"""Checks of sharded checkpoints, for any number of ranks that divides 12."""

import sys
from pathlib import Path
from unittest import mock

import pytest
import torch
import torch.distributed as dist
import torch.distributed.checkpoint as dcp
from dtensor_checks import grid, line, numbers, spread
from fsdp_checks import Network, close, sharded, train, whole
from torch.checkpoint import _chunks
from torch.distributed.checkpoint.state_dict import StateDictOptions, get_state_dict, set_state_dict
from torch.distributed.tensor import DTensor, Replicate, Shard
from torch.serialization import DamagedFileError, describe

FOLDER = Path(sys.argv[1])


def with_adam(model):
    return model, torch.optim.AdamW(model.parameters(), 0.01)


def check_training_resumes_on_another_mesh_and_in_one_process():
    expected, first = train(*with_adam(Network()), range(4)), with_adam(sharded())
    train(*first, range(2))
    saving = dcp.async_save(dict(zip("mo", first)), checkpoint_id=FOLDER / "resumed")
    close(train(*first, range(2, 4)), expected)
    saving.result()
    columns = sharded(mesh=line("cuda"), shard_placement_fn=lambda p: Shard(p.ndim - 1))
    for pair in (first, with_adam(sharded(mesh=grid())), with_adam(columns), with_adam(Network())):
        dcp.load(dict(zip("mo", pair)), checkpoint_id=FOLDER / "resumed")
        moment = pair[1].state[pair[0].first.weight]["exp_avg"]
        assert type(moment) is type(pair[0].first.weight.detach())
        close(train(*pair, range(2, 4)), expected)
    if dist.get_rank() == 0:
        model, optimizer = with_adam(Network())
        state = torch.load(FOLDER / "resumed", map_location="cpu")
        assert state["m"]["first.weight"] is state["m"]["last.weight"]
        model.load_state_dict(state["m"])
        optimizer.load_state_dict(state["o"])
        close(train(model, optimizer, range(2, 4)), expected)
        assert "m.head.weight" in describe(FOLDER / "resumed")


def check_full_and_sharded_state_dicts_load_into_a_sharded_model():
    plain, first = with_adam(Network()), with_adam(sharded())
    train(*plain, range(1))
    train(*first, range(1))
    full = StateDictOptions(full_state_dict=True)
    close(get_state_dict(*first, options=full)[0], get_state_dict(*plain)[0])
    on_first = StateDictOptions(full_state_dict=True, cpu_offload=True, broadcast_from_rank0=True)
    states = [(each, get_state_dict(*first, options=each)) for each in (None, full, on_first)]
    assert isinstance(states[0][1][0]["head.bias"], DTensor)
    assert bool(states[2][1][0]) == (dist.get_rank() == 0)
    expected = train(*plain, range(1, 2))
    for options, (weights, moments) in states:
        other = with_adam(sharded(mesh=grid()))
        set_state_dict(*other, model_state_dict=weights, optim_state_dict=moments, options=options)
        close(train(*other, range(1, 2)), expected)
    blank = sharded(Network("meta"))
    dcp.state_dict.set_model_state_dict(blank, plain[0].state_dict(), options=full)
    assert blank.last.weight is blank.first.weight
    close(whole(blank.state_dict().values()), expected)


def check_each_rank_writes_and_reads_only_its_share():
    size, path = dist.get_world_size(), FOLDER / "shares"
    wholes = {
        "rows": numbers(24, 2),
        "half": numbers(5).bfloat16(),
        "eighth": numbers(5).to(torch.float8_e5m2),
        "wide": torch.arange(5) + 2**40,
        "none": torch.ones(0, 2),
        "ROWS": torch.zeros(3),
    }
    state = {name: spread(each, line(), Shard(0)) for name, each in wholes.items()}
    wholes["copies"] = wholes["columns"] = numbers(3, 5)
    state["copies"] = spread(wholes["copies"], grid(), Replicate(), Shard(0))
    state["columns"] = spread(wholes["columns"], line(), Shard(1))
    runs, write = [], _chunks.write

    def watched(given):
        write(runs.append(run) or run for run in given)

    with mock.patch.object(_chunks, "write", watched):
        dcp.save({"list": [state], f"own{dist.get_rank()}": torch.ones(1)}, checkpoint_id=path)
    assert [rows.shape for at, _, rows in runs if at.name == "list.0.rows"] == [(24 // size, 2)]
    loaded = torch.load(path)
    assert len(loaded) == 1 + size
    assert {name: each.tolist() for name, each in loaded["list"][0].items()} == {
        name: each.tolist() for name, each in wholes.items()
    }
    dist.barrier()
    if dist.get_rank() == 0:
        (chunk,) = path.glob("*/arrays/list.0.rows/c/0/0")
        chunk.write_bytes(b"1" + chunk.read_bytes()[1:])
    dist.barrier()
    blank = {"list": [{"rows": torch.zeros_like(state["rows"])}]}
    if dist.get_rank() == 0:
        with pytest.raises(DamagedFileError, match=r"list\.0\.rows is damaged"):
            dcp.load(blank, checkpoint_id=path)
    else:
        dcp.load(blank, checkpoint_id=path)
        close(blank["list"][0]["rows"].to_local(), state["rows"].to_local())


def check_a_save_that_fails_on_one_rank_raises_on_all_and_keeps_the_last():
    path, tensor = FOLDER / "failed", spread(torch.ones(12), line(), Shard(0))
    dcp.save({"x": tensor}, checkpoint_id=path)
    write = mock.Mock(side_effect=OSError("no space")) if dist.get_rank() == 1 else _chunks.write
    with mock.patch.object(_chunks, "write", write), pytest.raises(RuntimeError, match="no space"):
        dcp.save({"x": tensor * 2}, checkpoint_id=path)
    assert torch.load(path)["x"].tolist() == [1] * 12 and len(list(path.glob("data-*"))) == 1
    with pytest.raises(dcp.CheckpointException, match="Every rank of its mesh must take part"):
        dcp.save({"x": tensor}, checkpoint_id=path, no_dist=True)
    with pytest.raises(NotImplementedError, match="only part of it"):
        torch.save({"x": tensor}, FOLDER / "part.pt")
