"""What saving and loading take and raise."""

import dataclasses
import os
from typing import Any

from jtorch.distributed._groups import refuse

__all__ = [
    "CheckpointException", "DefaultLoadPlanner", "DefaultSavePlanner", "FileSystemReader",
    "FileSystemWriter",
]  # fmt: skip

Path = str | os.PathLike[str]
Keys = tuple[Any, ...]


class CheckpointException(RuntimeError):
    """A checkpoint does not fit the state, or another rank failed to write it."""


@dataclasses.dataclass
class FileSystemWriter:
    """Names the directory to save to. Without `overwrite`, a checkpoint there is an error.

    The other arguments tune PyTorch's writer, and have no effect.
    """

    path: Path
    single_file_per_rank: bool = True
    sync_files: bool = True
    thread_count: int = 1
    per_thread_copy_ahead: int = 10_000_000
    cache_staged_state_dict: bool = False
    overwrite: bool = True


@dataclasses.dataclass
class FileSystemReader:
    """Names the directory to load from."""

    path: Path


@dataclasses.dataclass(kw_only=True)
class _Planner:
    flatten_state_dict: bool = True
    flatten_sharded_tensors: bool = True

    def __post_init__(self) -> None:
        require(type(self).__name__, "flatten_state_dict", self.flatten_state_dict, True)
        require(type(self).__name__, "flatten_sharded_tensors", self.flatten_sharded_tensors, True)


@dataclasses.dataclass(kw_only=True)
class DefaultSavePlanner(_Planner):
    """The one way to save: each rank writes its shards, and the first writes the rest.

    These two arguments tune PyTorch's planning, and have no effect.
    """

    dedup_save_to_lowest_rank: bool = False
    enable_plan_caching: bool = False


@dataclasses.dataclass(kw_only=True)
class DefaultLoadPlanner(_Planner):
    """The one way to load. With `allow_partial_load`, keys that were not saved stay as they are."""

    allow_partial_load: bool = False


def require(name: str, argument: str, value: Any, supported: Any) -> None:
    """Raise unless an argument has the one value that is supported."""
    if value != supported:
        raise NotImplementedError(
            f"{name}: jtorch does not support {argument}={value!r}, only {supported!r}."
        )


def directory_of(name: str, checkpoint_id: Path | None, storage: Any, planner: Any) -> Path:
    """Check the arguments of a save or a load, and return the directory that they name."""
    if type(planner) not in (DefaultSavePlanner, DefaultLoadPlanner):
        refuse(name, planner=planner)
    if storage is not None and not isinstance(storage, FileSystemWriter | FileSystemReader):
        raise NotImplementedError(f"{name}: storage must be a FileSystemWriter or Reader.")
    if checkpoint_id is not None:
        return checkpoint_id
    if storage is None:
        raise RuntimeError(f"{name}: checkpoint_id must be specified, as the directory to use.")
    return storage.path


def dotted(keys: Keys) -> str:
    """Return the name of an entry, for an error."""
    return ".".join(map(str, keys))
