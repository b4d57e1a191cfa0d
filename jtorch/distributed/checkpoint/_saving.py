"""Saving. A distributed checkpoint is an ordinary `jtorch.checkpoint` directory.

The first rank makes a new data folder, and tells the others where their shards go. It commits the
folder only once they have all reported, so a save is atomic. They talk through the coordinator,
since a collective from the background would fall among those of training.
"""

import functools
import pathlib
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from typing import Any

import numpy as np

from jtorch.checkpoint import _background, _chunks, _layout
from jtorch.checkpoint._background import PendingSave
from jtorch.checkpoint._functions import local_directory
from jtorch.checkpoint._snapshot import Snapshot, storable
from jtorch.distributed._communicator import Communicator
from jtorch.distributed._groups import communicator_of, is_initialized
from jtorch.distributed.checkpoint._arguments import (
    CheckpointException,
    DefaultSavePlanner,
    FileSystemWriter,
    Keys,
    Path,
    directory_of,
    require,
)
from jtorch.distributed.checkpoint._plan import Plan, Run
from jtorch.serialization._checksums import crc32, joined_crc
from jtorch.serialization._source import bytes_of

__all__ = ["async_save", "save", "save_state_dict"]

# For each run that a rank has written: its tensor, its first row, its CRC and its size in bytes.
Report = list[tuple[Keys, int, int, int]]


class _Save:
    """One rank's part in one save."""

    def __init__(self, name: str, comm: Communicator | None, runs: dict[Keys, Run]) -> None:
        self.name, self.comm, self.runs = name, comm, runs
        self.others = range(1, len(comm.ranks) if comm else 1)
        self._topic = comm and comm.runtime.next_key("save", comm.ranks)
        self._sent = self._taken = 0

    def _post(self, label: str, message: Any) -> None:
        assert self.comm is not None
        self.comm.runtime.put(f"{self._topic}:{label}", message)

    def _take(self, label: str, sender: int) -> Any:
        comm, key = self.comm, f"{self._topic}:{label}"
        assert comm is not None
        return comm.runtime.take(self.name, key, comm.ranks[sender], comm.timeout)

    def _tell_others(self, message: Any) -> None:
        self._sent += 1
        for rank in self.others:
            self._post(f"to {rank}:{self._sent}", message)

    def _hear_from_first(self, rank: int) -> Any:
        self._taken += 1
        return self._take(f"to {rank}:{self._taken}", 0)

    def _write_runs(self, paths: dict[Keys, pathlib.Path]) -> Report:
        report: Report = []

        def runs() -> Iterator[tuple[pathlib.Path, int, np.ndarray]]:
            while self.runs:  # Each is freed once it is written.
                keys, (start, rows) = self.runs.popitem()
                if keys in paths:
                    array = rows._host().view(storable(rows.dtype))
                    report.append((keys, start, crc32(bytes_of(array).data), array.nbytes))
                    yield paths[keys], start, array

        _chunks.write(runs())
        return report

    def lead(self, directory: Path, tree: Any, overwrites: bool) -> Callable[[], None]:
        """Take the first rank's snapshot, and return the function that writes it."""
        path = self._announcing(local_directory, directory)
        self._announcing(_check_target, path, overwrites)
        snapshot = self._announcing(Snapshot, tree)

        def write() -> None:
            self._announcing(snapshot.write, path, None, self._write_shards)
            self._tell_others("")

        return write

    def _announcing(self, action: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return action(*arguments)
        except Exception as error:
            self._tell_others(repr(error))
            raise

    def _write_shards(self, paths: dict[Keys, pathlib.Path]) -> dict[Keys, int]:
        """Have all the ranks write their runs, and return the CRC of each whole tensor."""
        self._tell_others(paths)
        try:
            report = self._write_runs(paths)
        finally:  # The folder must not be swept away while others write to it.
            reports = [self._take(f"from {rank}", rank) for rank in self.others]
        for rank, each in zip(self.others, reports):
            if isinstance(each, str):
                raise CheckpointException(f"{self.name}: rank {rank} of the group failed: {each}")
            report += each
        crcs: dict[Keys, int] = {}
        for keys, _, crc, nbytes in sorted(report, key=lambda run: run[1]):
            crcs[keys] = joined_crc(crcs.get(keys, 0), crc, nbytes)
        return crcs

    def follow(self, rank: int) -> None:
        """Write this rank's runs where the first says, and wait until it has finished."""
        message = self._hear_from_first(rank)
        if isinstance(message, dict):
            report: Report | str
            try:
                report = self._write_runs(message)
            except Exception as error:
                report = repr(error)
            self._post(f"from {rank}", report)
            message = self._hear_from_first(rank)
        if message:
            raise CheckpointException(f"{self.name}: the group's first rank failed: {message}")


def _check_target(path: pathlib.Path, overwrites: bool) -> None:
    _layout.check_target(path, allows_other_files=True)
    if not overwrites and _layout.has_manifest(path):
        raise CheckpointException(f"Checkpoint already exists at {path}, and overwrite is False.")


def _start(
    name: str, state: Any, path: Path, writer: Any, group: Any, no_dist: bool, block: bool
) -> PendingSave:
    comm = None if no_dist or not is_initialized() else communicator_of(group)
    comm = None if comm is None or comm.alone else comm

    def prepare() -> Callable[[], None]:
        plan = Plan(name, state, comm)
        saving = _Save(name, comm, plan.runs)
        if comm is not None and comm.group_rank:
            return functools.partial(saving.follow, comm.group_rank)
        return saving.lead(path, plan.tree, getattr(writer, "overwrite", True))

    return _background.start(prepare, str(path), block, stays_here=True)


def save(
    state_dict: dict[str, Any],
    *,
    checkpoint_id: Path | None = None,
    storage_writer: FileSystemWriter | None = None,
    planner: DefaultSavePlanner | None = None,
    process_group: Any = None,
    no_dist: bool = False,
) -> None:
    """Write the ranks' states to the directory `checkpoint_id`. With `no_dist`, save alone.

    Each rank writes its own shards of any DTensors, so all must be able to reach the directory.
    A checkpoint that is there stays until the new one is whole. Other files are left alone.
    """
    path = directory_of(name := "checkpoint.save", checkpoint_id, storage_writer, planner)
    _start(name, state_dict, path, storage_writer, process_group, no_dist, block=True)


def save_state_dict(
    state_dict: dict[str, Any],
    storage_writer: FileSystemWriter,
    process_group: Any = None,
    coordinator_rank: int = 0,
    no_dist: bool = False,
    planner: DefaultSavePlanner | None = None,
) -> None:
    """The older spelling of `save`."""
    require("checkpoint.save_state_dict", "coordinator_rank", coordinator_rank, 0)
    save(
        state_dict,
        storage_writer=storage_writer,
        planner=planner,
        process_group=process_group,
        no_dist=no_dist,
    )


def async_save(
    state_dict: dict[str, Any],
    *,
    checkpoint_id: Path | None = None,
    storage_writer: FileSystemWriter | None = None,
    planner: DefaultSavePlanner | None = None,
    process_group: Any = None,
    no_dist: bool = False,
) -> Future[None]:
    """Take a snapshot and do what `save` does in the background. The future ends with the write."""
    path = directory_of(name := "checkpoint.async_save", checkpoint_id, storage_writer, planner)
    pending = _start(name, state_dict, path, storage_writer, process_group, no_dist, block=False)
    future: Future[None] = Future()
    future.set_running_or_notify_cancel()

    def watch() -> None:
        try:
            pending.result()
            future.set_result(None)
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=watch, name=__package__).start()
    return future
