"""Saving and loading. A distributed checkpoint is an ordinary `jtorch.checkpoint` directory.

Ranks that have the same key are taken to have the same value. The first rank writes its own
entries and those that only others have, so each is written once and the save is atomic.
"""

import dataclasses
import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from typing import Any

import jtorch
from jtorch import Tensor, checkpoint
from jtorch.distributed._communicator import Communicator
from jtorch.distributed._groups import communicator_of, is_initialized, refuse
from jtorch.distributed._objects import all_gathered
from jtorch.distributed.checkpoint.stateful import Stateful

__all__ = [
    "CheckpointException", "FileSystemReader", "FileSystemWriter", "async_save", "load", "save",
]  # fmt: skip

Path = str | os.PathLike[str]
Keys = tuple[Any, ...]


class CheckpointException(RuntimeError):
    """A checkpoint does not fit the state, or another rank failed to write it."""


@dataclasses.dataclass
class FileSystemWriter:
    """Names the directory to save to."""

    path: Path


@dataclasses.dataclass
class FileSystemReader:
    """Names the directory to load from."""

    path: Path


def _directory(name: str, checkpoint_id: Path | None, storage: Any) -> Path:
    if storage is not None and not isinstance(storage, FileSystemWriter | FileSystemReader):
        raise NotImplementedError(f"{name}: storage must be a FileSystemWriter or Reader.")
    if checkpoint_id is not None:
        return checkpoint_id
    if storage is None:
        raise RuntimeError(f"{name}: checkpoint_id must be specified, as the directory to use.")
    return storage.path


def _plain(node: Any) -> Any:
    """Return new nested dicts, with the state of each Stateful in its place."""
    if isinstance(node, Stateful):
        node = node.state_dict()
    return {key: _plain(value) for key, value in node.items()} if isinstance(node, dict) else node


def _leaves(tree: dict[Any, Any], above: Keys = ()) -> Iterator[tuple[Keys, Any]]:
    for key, value in tree.items():
        if isinstance(value, dict) and value:
            yield from _leaves(value, (*above, key))
        else:
            yield (*above, key), value


def _merged(name: str, comm: Communicator, tree: dict[Any, Any]) -> dict[Any, Any]:
    """Add to the first rank's tree the entries that it lacks."""
    own = dict(_leaves(tree))
    earlier = set().union(*all_gathered(name, comm, set(own))[: comm.group_rank])
    missing = {keys: own[keys] for keys in own if comm.group_rank and keys not in earlier}
    for entries in all_gathered(name, comm, missing):
        for (*above, last), value in entries.items():
            node = tree
            for key in above:
                node = node.setdefault(key, {})
            node.setdefault(last, value)
    return tree


def _begin(
    name: str, state: Any, path: Path, group: Any, no_dist: bool, write: Callable[..., Any]
) -> Callable[[], None]:
    """Start a save, and return a function that waits for it and raises if it failed."""
    comm = None if no_dist or not is_initialized() else communicator_of(group)
    tree, keys = _plain(state), []
    if comm is not None and not comm.alone:
        tree, runtime = _merged(name, comm, tree), comm.runtime
        keys = [runtime.next_key("saved", comm.ranks, rank) for rank in comm.ranks[1:]]
        if comm.group_rank:

            def await_first_rank() -> None:
                key = keys[comm.group_rank - 1]
                if failure := runtime.take(name, key, comm.ranks[0], comm.timeout):
                    raise CheckpointException(f"{name}: rank {comm.ranks[0]} failed: {failure}")

            return await_first_rank

    def announce(failure: str) -> None:
        for key in keys:
            runtime.put(key, failure)

    def reporting(action: Callable[[], Any]) -> Any:
        try:
            return action()
        except Exception as error:
            announce(repr(error))
            raise

    pending = reporting(lambda: write(tree, path))

    def finish() -> None:
        if pending is not None:
            reporting(pending.result)
        announce("")

    return finish


def save(
    state_dict: dict[str, Any],
    *,
    checkpoint_id: Path | None = None,
    storage_writer: FileSystemWriter | None = None,
    planner: Any = None,
    process_group: Any = None,
    no_dist: bool = False,
) -> None:
    """Write the ranks' states to the directory `checkpoint_id`. With `no_dist`, save alone."""
    refuse(name := "checkpoint.save", planner=planner)
    path = _directory(name, checkpoint_id, storage_writer)
    _begin(name, state_dict, path, process_group, no_dist, checkpoint.save)()


def async_save(
    state_dict: dict[str, Any],
    *,
    checkpoint_id: Path | None = None,
    storage_writer: FileSystemWriter | None = None,
    planner: Any = None,
    process_group: Any = None,
    no_dist: bool = False,
) -> Future[None]:
    """Take a snapshot and do what `save` does in the background. The future ends with the write."""
    refuse(name := "checkpoint.async_save", planner=planner)
    path = _directory(name, checkpoint_id, storage_writer)
    finish = _begin(name, state_dict, path, process_group, no_dist, checkpoint.async_save)
    future: Future[None] = Future()
    future.set_running_or_notify_cancel()

    def watch() -> None:
        try:
            future.set_result(finish())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=watch, name=__package__).start()
    return future


def _restore(target: Any, saved: Any, keys: Keys, writes: list[Callable[[], Any]]) -> Any:
    """Return what takes the place of `target`. Changes to it are left in `writes`."""
    where = ".".join(map(str, keys))
    if isinstance(target, Stateful):
        state = _restore(target.state_dict(), saved, keys, writes)
        writes.append(lambda: target.load_state_dict(state))
    elif isinstance(target, Tensor):
        if not isinstance(saved, Tensor) or saved.shape != target.shape:
            found = saved.shape if isinstance(saved, Tensor) else type(saved).__name__
            raise CheckpointException(
                f"Size mismatch between saved {found} and current: {target.shape} for {where}"
            )
        if target.is_meta:
            return saved
        writes.append(lambda: target.detach().copy_(saved))
    elif isinstance(target, dict) and isinstance(saved, dict):
        new = {}
        for key, value in target.items():
            if key not in saved:
                missing = ".".join(map(str, (*keys, key)))
                raise CheckpointException(f"Missing key in checkpoint state_dict: {missing}.")
            # An optimizer that has not stepped has no tensors to load into.
            whole = key == "state" and "param_groups" in target
            new[key] = saved[key] if whole else _restore(value, saved[key], (*keys, key), writes)
        writes.append(lambda: target.update(new))
    elif type(target) is type(saved) in (list, tuple) and len(target) == len(saved):
        items = enumerate(zip(target, saved))
        return type(target)(_restore(a, b, (*keys, at), writes) for at, (a, b) in items)
    else:
        return saved
    return target


def load(
    state_dict: dict[str, Any],
    *,
    checkpoint_id: Path | None = None,
    storage_reader: FileSystemReader | None = None,
    planner: Any = None,
    process_group: Any = None,
    no_dist: bool = False,
) -> None:
    """Fill a state in place from a checkpoint. If it does not fit, raise and change nothing.

    Each rank reads the directory for itself, so no rank waits for another.
    """
    refuse(name := "checkpoint.load", planner=planner)
    saved = checkpoint.load(_directory(name, checkpoint_id, storage_reader), jtorch.device("cpu"))
    if not isinstance(saved, dict):
        raise CheckpointException(f"{name}: the checkpoint holds a {type(saved)}, not a dict.")
    writes: list[Callable[[], Any]] = []
    _restore(state_dict, saved, (), writes)
    for write in writes:
        write()
