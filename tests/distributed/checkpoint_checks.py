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
from torch import nn
from torch.checkpoint import _chunks
from torch.distributed.checkpoint.state_dict import StateDictOptions, get_state_dict, set_state_dict
from torch.distributed.fsdp import fully_shard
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


def stepped(model, optimizer):
    optimizer.zero_grad()
    model(numbers(4, 5)).square().sum().backward()
    optimizer.step()
    return whole(model.state_dict().values())


def layer(width=5):
    return fully_shard(nn.Linear(5, width), mesh=line())


def check_a_model_on_meta_keeps_its_parameters_when_loaded():
    def tied(device):
        torch.manual_seed(0)
        model = nn.Sequential(nn.Linear(5, 5, device=device), nn.Linear(5, 5, device=device))
        model[1].weight = model[0].weight
        return model

    for shards in (True, False):
        source, blank = with_adam(tied("cpu")), tied("meta")
        for module in (blank[0], blank) if shards else ():
            fully_shard(module, mesh=line())
        stepped(*source)
        (weights, moments), pair = get_state_dict(*source), with_adam(blank)
        with pytest.raises(ValueError, match="Load the model first"):
            dcp.state_dict.set_optimizer_state_dict(*pair, moments)
        set_state_dict(*pair, model_state_dict=weights, optim_state_dict=moments)
        assert blank[0].weight is blank[1].weight is pair[1].param_groups[0]["params"][0]
        close(stepped(*pair), stepped(*source))


def check_each_ranks_entries_in_lists_and_optimizers_are_saved():
    rank, path = dist.get_rank(), FOLDER / "stages"

    def stage():
        model = nn.Sequential()
        model.add_module(f"stage{rank}", nn.Linear(5, 5))
        return model, torch.optim.AdamW(model.parameters(), 0.01)

    first, second = stage(), stage()
    first[1].param_groups[0]["lr"] *= rank + 1
    stepped(*first)
    own = {"rng": [({f"r{rank}": torch.tensor(rank + 1)},)], "log": [rank] * (rank + 1)}
    dcp.save(own | dict(zip("mo", get_state_dict(*first))), checkpoint_id=path)
    state = {"rng": [({f"r{rank}": torch.tensor(0)},)], "log": []}
    dcp.load(state := state | dict(zip("mo", get_state_dict(*second))), checkpoint_id=path)
    assert (state["rng"], state["log"]) == (own["rng"], [0])
    set_state_dict(*second, model_state_dict=state["m"], optim_state_dict=state["o"])
    close(stepped(*second), stepped(*first))
    with pytest.raises(dcp.CheckpointException, match="different kinds of value under x"):
        dcp.save({"x": {"y": 1} if rank else None}, checkpoint_id=path)


def check_optimizer_state_that_does_not_fit_changes_nothing():
    path, (source, saved) = FOLDER / "misfit", with_adam(layer())
    stepped(source, saved)
    dcp.save({"step": torch.ones(1), "o": saved}, checkpoint_id=path)
    model, optimizer = with_adam(layer(7))
    for steps in range(2):
        state = {"step": torch.zeros(1), "o": optimizer}
        with pytest.raises(dcp.CheckpointException, match=r"saved \[5, 5\] and current: \[7, 5\]"):
            dcp.load(state, checkpoint_id=path)
        with pytest.raises(ValueError, match="Size mismatch"):
            dcp.state_dict.set_optimizer_state_dict(
                model, optimizer, get_state_dict(source, saved)[1]
            )
        assert (state["step"].item(), len(optimizer.state)) == (0, 2 * steps)
        stepped(model, optimizer)


def check_a_partial_load_keeps_optimizer_state_that_was_not_saved():
    model, optimizer = with_adam(layer())
    stepped(model, optimizer)
    before = whole(each["exp_avg"].clone() for each in optimizer.state.values())
    for saved in ({}, {"state": {0: {"step": torch.tensor(9.0)}}}):
        dcp.save({"o": saved}, checkpoint_id=FOLDER / "partial")
        planner = dcp.DefaultLoadPlanner(allow_partial_load=True, flatten_state_dict=True)
        dcp.load({"o": optimizer}, checkpoint_id=FOLDER / "partial", planner=planner)
        close(whole(each["exp_avg"] for each in optimizer.state.values()), before)
        dist.barrier()
    assert [each["step"].item() for each in optimizer.state.values()] == [9, 1]


def check_optimizer_state_is_matched_by_name():
    stepped(*(first := with_adam(layer())))
    (weights, moments), model = get_state_dict(*first), layer()
    optimizer = torch.optim.AdamW([{"params": [model.bias]}, {"params": [model.weight]}], 1.0)
    set_state_dict(model, optimizer, model_state_dict=weights, optim_state_dict=moments)
    close(stepped(model, optimizer), stepped(*first))
    fewer = get_state_dict(model, torch.optim.AdamW([model.bias], 0.5))[1]
    with pytest.raises(ValueError, match="weight"):
        dcp.state_dict.set_optimizer_state_dict(model, optimizer, fewer)
    lenient = StateDictOptions(strict=False)
    dcp.state_dict.set_optimizer_state_dict(model, optimizer, fewer, options=lenient)
    assert [group["lr"] for group in optimizer.param_groups] == [0.5, 0.01]
    assert [each["step"].item() for each in optimizer.state.values()] == [2]


def check_a_save_leaves_the_files_beside_it_alone():
    path = FOLDER / "beside"
    files = [path / f"rng{dist.get_rank()}.pt", path / f"data-{dist.get_rank():016}" / "rows.csv"]
    for file in files:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("mine")
    dist.barrier()
    for step in (1, 2):
        dcp.save_state_dict({"step": step}, dcp.FileSystemWriter(path))
    dcp.load_state_dict(state := {"step": 0}, dcp.FileSystemReader(path))
    assert state == {"step": 2} and [file.read_text() for file in files] == ["mine"] * 2


def check_unsupported_checkpoint_options_raise_by_name():
    for function, argument, value in (
        (StateDictOptions, "flatten_optimizer_state_dict", True),
        (StateDictOptions, "keep_submodule_prefixes", False),
        (dcp.DefaultLoadPlanner, "flatten_state_dict", False),
        (dcp.DefaultSavePlanner, "flatten_sharded_tensors", False),
        (lambda **given: get_state_dict(nn.Module(), [], **given), "submodules", set()),
        (lambda **given: dcp.save_state_dict({}, None, **given), "coordinator_rank", 1),
    ):
        with pytest.raises(NotImplementedError, match=argument):
            function(**{argument: value})
