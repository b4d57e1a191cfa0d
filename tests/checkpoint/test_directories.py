"""`jtorch.checkpoint`: what goes in comes back, and no failure costs the last checkpoint."""

import collections
import json
import os
import shutil
import signal
import threading

import jax
import numpy as np
import orbax.checkpoint as ocp
import pytest

import jtorch as torch
from jtorch import checkpoint
from jtorch.serialization import DamagedFileError, describe
from tests.helpers import python

Pair = collections.namedtuple("Pair", "left right")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "checkpoint"


@pytest.fixture
def full_disk(monkeypatch):
    def fail(*args, **kwargs):
        raise OSError("no space left")

    return lambda: monkeypatch.setattr(ocp.Checkpointer, "save", fail)


def test_structure_comes_back_exactly(path):
    state = collections.OrderedDict(z={3: (1, "a"), 1: {b"x"}}, a=Pair([], None), empty={})
    checkpoint.save(state, path)
    loaded = torch.load(path)
    assert loaded == state
    assert (type(loaded), type(loaded["a"]), list(loaded["z"])) == (type(state), Pair, [3, 1])


def test_tensors_come_back_exactly(path):
    grid = torch.arange(6.0).reshape(2, 3)
    state = {"a.b": grid, "a": {"b": grid + 1}, "tied": grid.t(), "empty": torch.ones(0, 2)}
    state |= {"big": torch.tensor(2**40 + 1), "p": torch.nn.Parameter(torch.ones(1))}
    state |= {name: grid.to(getattr(torch, name)) for name in ("bfloat16", "float8_e5m2", "bool")}
    checkpoint.save(state, path)
    loaded = checkpoint.load(path)
    assert loaded.pop("a")["b"].tolist() == state.pop("a")["b"].tolist()
    for name, want in state.items():
        got = loaded[name]
        assert (type(got), got.dtype, got.shape) == (type(want), want.dtype, want.shape)
        assert got.tolist() == want.tolist()
    loaded["tied"].zero_()
    assert loaded["a.b"].sum().item() == 0


def test_jax_and_numpy_arrays_keep_their_types(path):
    key = jax.random.key(7)
    checkpoint.save([jax.numpy.arange(3), np.array([2**40 + 1]), key], path)
    array, wide, loaded_key = checkpoint.load(path)
    assert isinstance(array, jax.Array) and array.tolist() == [0, 1, 2]
    assert isinstance(wide, np.ndarray) and wide.tolist() == [2**40 + 1]
    assert loaded_key == key


def test_a_namedtuple_whose_class_is_gone_keeps_its_fields(path):
    checkpoint.save(collections.namedtuple("Local", "x y")(1, 2), path)
    assert checkpoint.load(path)._asdict() == {"x": 1, "y": 2}


def test_map_location_and_relative_paths(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    checkpoint.save({"w": torch.ones(2)}, "runs/first")
    assert checkpoint.load("runs/first", {"cpu": "meta"})["w"].device.type == "meta"
    assert "w    [2]    float32  cpu" in describe("runs/first")


def test_plain_orbax_reads_the_arrays_by_name(path):
    checkpoint.save({"net": {"w": torch.ones(2, 3)}}, path)
    (arrays,) = path.glob("*/arrays")
    assert ocp.PyTreeCheckpointer().restore(arrays)["net.w"].tolist() == [[1] * 3] * 2


def test_what_plain_orbax_wrote_loads_as_tensors(path):
    tree = {"w": jax.numpy.ones((2, 3)), "n": 3, "deep": [np.array([2**40 + 1])]}
    with ocp.CheckpointManager(path) as manager:
        manager.save(5, args=ocp.args.StandardSave(tree))
    for source in (path, path / "5", path / "5" / "default"):
        loaded = torch.load(source)
        assert isinstance(loaded["w"], torch.Tensor) and loaded["w"].shape == (2, 3)
        assert (loaded["n"], loaded["deep"][0].tolist()) == (3, [2**40 + 1])
    assert "[2, 3]  float32" in describe(path)


def test_a_changed_value_is_noticed(path):
    checkpoint.save(torch.tensor(list(b"weights" * 999), dtype=torch.uint8), path)
    for file in path.rglob("*"):
        if file.is_file():
            file.write_bytes(file.read_bytes().replace(b"weights", b"weighss", 1))
    with pytest.raises(DamagedFileError):
        checkpoint.load(path)


def test_a_later_format_version_asks_for_an_upgrade(path):
    checkpoint.save(1, path)
    (path / "jtorch.json").write_text(json.dumps({"version": 2}))
    with pytest.raises(RuntimeError, match="Upgrade"):
        checkpoint.load(path)


def test_a_directory_of_other_files_is_left_alone(tmp_path):
    (tmp_path / "notes.txt").touch()
    with pytest.raises(FileExistsError):
        checkpoint.save(1, tmp_path)
    assert os.listdir(tmp_path) == ["notes.txt"]


def test_a_failed_overwrite_keeps_the_old_checkpoint(path, full_disk):
    checkpoint.save(torch.ones(2), path)
    before = sorted(path.rglob("*"))
    full_disk()
    with pytest.raises(OSError, match="no space"):
        checkpoint.save(torch.zeros(2), path)
    assert (checkpoint.load(path).tolist(), sorted(path.rglob("*"))) == ([1, 1], before)


def test_a_directory_loads_while_a_thread_replaces_it(path):
    state, turns = {"w": torch.ones(200_000)}, list(range(5))
    checkpoint.save(state, path)

    def write():
        while turns:
            turns.pop()
            checkpoint.save(state, path)

    writer = threading.Thread(target=write)
    writer.start()
    try:
        while writer.is_alive():
            assert checkpoint.load(path)["w"].numpy().all()
    finally:
        turns.clear()
        writer.join()


@pytest.mark.parametrize("managed", [False, True])
def test_a_load_starts_again_if_another_process_replaces_the_data(tmp_path, monkeypatch, managed):
    for step, name in enumerate(["old", "new"]):
        target = tmp_path / name / f"step_{step:08d}" if managed else tmp_path / name
        checkpoint.save(torch.tensor(step), target)
    restore = ocp.PyTreeCheckpointHandler.restore

    def replace_and_restore(*args, **kwargs):
        if (tmp_path / "new").exists():
            shutil.rmtree(tmp_path / "old")
            (tmp_path / "new").rename(tmp_path / "old")
        return restore(*args, **kwargs)

    monkeypatch.setattr(ocp.PyTreeCheckpointHandler, "restore", replace_and_restore)
    path = tmp_path / "old"
    assert (checkpoint.Manager(path).load() if managed else torch.load(path)).item() == 1


def test_arrays_that_expand_too_far_need_trust(path):
    ocp.PyTreeCheckpointer().save(path, {"w": np.zeros(100 << 20, np.uint8)})
    with pytest.raises(DamagedFileError, match="weights_only=False"):
        torch.load(path)
    assert torch.load(path, weights_only=False)["w"].shape == (100 << 20,)


KILLED_PART_WAY = """
import resource, signal, sys
import jtorch as torch
from jtorch import checkpoint

assert "orbax" not in sys.modules
import orbax.checkpoint

state = torch.ones(1_000_000)
state.numpy()
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (2_000_000, 2_000_000))
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
checkpoint.save(state, sys.argv[1])
"""


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
def test_a_process_killed_in_the_middle_of_the_data_keeps_the_old_checkpoint(path):
    checkpoint.save(torch.ones(2), path)
    assert python("-c", KILLED_PART_WAY, path).returncode == -signal.SIGXFSZ
    assert len(list(path.glob("data-*"))) == 2
    assert checkpoint.load(path).tolist() == [1, 1]
    checkpoint.save("new", path)
    assert len(list(path.glob("data-*"))) == 1


class TestAsyncSave:
    def test_training_goes_on_without_changing_what_is_saved(self, path, monkeypatch):
        go, write = threading.Event(), ocp.Checkpointer.save
        monkeypatch.setattr(ocp.Checkpointer, "save", lambda *args: go.wait(60) and write(*args))
        state = {"shared": torch.from_numpy(np.ones(3)), "own": torch.ones(3) * 1, "log": [1]}
        pending = checkpoint.async_save(state, path)
        state["shared"].add_(1)
        state["own"].add_(1)
        state["log"].append(state["own"].sum().item())
        assert not pending.done()
        go.set()
        loaded = checkpoint.load(path)
        assert loaded["shared"].tolist() == loaded["own"].tolist() == [1, 1, 1]
        assert loaded["log"] == [1]

    def test_a_failure_is_raised_by_the_result(self, path, full_disk):
        full_disk()
        with pytest.raises(OSError, match="no space"):
            checkpoint.async_save(torch.ones(1), path).result()
        checkpoint.wait()

    def test_a_failure_that_nobody_asked_about_is_raised_by_the_next_save(self, path, full_disk):
        full_disk()
        checkpoint.async_save(torch.ones(1), path)
        with pytest.raises(OSError, match="no space"):
            checkpoint.async_save("not lost", path)
        assert checkpoint.load(path) == "not lost"
        checkpoint.save(1, path)

    def test_a_save_that_is_running_at_exit_finishes(self, path):
        script = "import sys, jtorch; jtorch.checkpoint.async_save(jtorch.ones(2), sys.argv[1])"
        assert python("-c", script, path).returncode == 0
        assert checkpoint.load(path).tolist() == [1, 1]


class TestManager:
    @pytest.mark.parametrize(("mode", "best"), [("min", 2), ("max", 1)])
    def test_it_keeps_the_last_and_the_best_across_restarts(self, path, mode, best):
        for step, metric in enumerate([float("nan"), 9, 1, 5, None, 4]):
            checkpoint.Manager(path, keep_last=2, mode=mode).async_save(step * 10, step, metric)
        manager = checkpoint.Manager(path, mode=mode)
        assert (manager.steps(), manager.best_step()) == ([best, 4, 5], best)
        assert (manager.load(), manager.load(best), torch.load(path)) == (50, best * 10, 50)
        assert len(os.listdir(path)) == 3

    def test_an_unfinished_step_is_not_resumed_from(self, path, full_disk):
        manager = checkpoint.Manager(path, keep_last=1)
        assert manager.latest_step() is None
        manager.save("first", 1)
        full_disk()
        with pytest.raises(OSError, match="no space"):
            manager.save(torch.ones(1), 2)
        assert (manager.latest_step(), manager.load()) == (1, "first")
        with pytest.raises(FileNotFoundError, match="step 2"):
            manager.load(2)

    def test_a_step_saved_after_a_rollback_is_kept(self, path):
        manager = checkpoint.Manager(path, keep_last=1)
        manager.save("abandoned", 9)
        manager.save("retried", 3)
        assert manager.load(3) == "retried"

    def test_it_resumes_the_run_that_followed_a_rollback(self, path):
        manager = checkpoint.Manager(path)
        for step in (100, 200, 300):
            manager.save({"run": "diverged"}, step)
        manager.save({"run": "rolled back"}, 250)
        assert manager.load()["run"] == torch.load(path)["run"] == "rolled back"
        assert checkpoint.Manager(path).latest_step() == 250
        assert manager.load(300)["run"] == "diverged"

    def test_abandoned_steps_do_not_count_among_the_last_and_go_once_passed(self, path):
        manager = checkpoint.Manager(path, keep_last=3)
        for step in (10, 20, 30, 15, 25):
            manager.async_save(step, step)
        assert (manager.steps(), manager.latest_step()) == ([10, 15, 25, 30], 25)
        manager.save("again", 30)
        assert (manager.steps(), manager.load()) == ([15, 25, 30], "again")

    def test_a_rollback_whose_save_fails_abandons_nothing(self, path, full_disk):
        manager = checkpoint.Manager(path)
        manager.save("whole", 9)
        full_disk()
        with pytest.raises(OSError, match="no space"):
            manager.save(torch.ones(1), 3)
        assert manager.load() == "whole"
