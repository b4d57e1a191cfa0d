"""The layout of a checkpoint directory, and how a new save takes the place of the last.

    jtorch.json              format version, name of the current data folder, checksums
    data-<id>/structure.pkl  everything but the tensors' values, as `jtorch.save` pickles it
    data-<id>/arrays/        an Orbax checkpoint with one array per storage
    data-<id>/abandoned      present if a manager has since saved a lower step

A save fills a new data folder, replaces the manifest atomically, and only then deletes the old
folder. A directory without a manifest is a first save that has not finished.
"""

import contextlib
import dataclasses
import json
import os
import re
import secrets
import shutil
from collections.abc import Iterator
from pathlib import Path

from jtorch.serialization._atomic_files import replacing, sync
from jtorch.serialization._errors import DamagedFileError

VERSION = 1
MANIFEST, STRUCTURE, ARRAYS = "jtorch.json", "structure.pkl", "arrays"
_LOCK, _ABANDONED = ".lock", "abandoned"
_DATA = re.compile(r"data-[0-9a-f]{16}")
_DRAFT = re.compile(rf"\.{MANIFEST}\.[0-9a-f]+\.tmp")
# These mark a checkpoint of PyTorch or Orbax, whose readers would go on loading the stale one.
_OTHER_FORMATS = frozenset({".metadata", "_CHECKPOINT_METADATA", "_METADATA"})


@dataclasses.dataclass
class Manifest:
    """The contents of `jtorch.json`. `arrays` maps a storage's key to its name and its CRC.

    `sharded` has the size in bytes of each storage that several processes wrote, by its key.
    """

    data: str
    structure_crc32: int
    arrays: dict[str, tuple[str, int]]
    metric: float | None = None
    sharded: dict[str, int] = dataclasses.field(default_factory=dict)


def has_manifest(directory: Path) -> bool:
    """Return whether `directory` holds a finished checkpoint of ours."""
    return (directory / MANIFEST).is_file()


def read_manifest(directory: Path) -> Manifest:
    """Return the manifest of a finished checkpoint."""
    try:
        fields = json.loads((directory / MANIFEST).read_bytes())
    except (ValueError, RecursionError):
        fields = None
    match fields:
        case {"version": int(version)} if version > VERSION:
            raise RuntimeError(
                f"checkpoint: {directory} has format version {version}, but this jtorch reads "
                f"only up to {VERSION}. Upgrade jtorch."
            )
        case {
            "version": 1,
            "data": str(data),
            "structure_crc32": int(crc),
            "arrays": dict(arrays),
            "metric": None | float() as metric,
        } if _DATA.fullmatch(data) and all(map(_is_array_entry, arrays.values())):
            sharded = fields.get("sharded", {})
            if isinstance(sharded, dict) and all(
                key in arrays and type(size) is int and size > 0 for key, size in sharded.items()
            ):
                return Manifest(data, crc, arrays, metric, sharded)
    raise DamagedFileError(f"checkpoint: {directory / MANIFEST} is damaged.")


def _is_array_entry(entry: object) -> bool:
    return isinstance(entry, list) and list(map(type, entry)) == [str, int]


def check_target(directory: Path, allows_other_files: bool = False) -> None:
    """Raise if saving to `directory` would hide another checkpoint, or mix with other files."""
    if not directory.exists() or has_manifest(directory):
        return
    names = os.listdir(directory) if directory.is_dir() else None
    if names is None or not (
        _OTHER_FORMATS.isdisjoint(names) if allows_other_files else all(map(_is_ours, names))
    ):
        raise FileExistsError(
            f"checkpoint: {directory} exists and is not a jtorch checkpoint. "
            "Choose a new or empty directory."
        )


def _is_ours(name: str) -> bool:
    return bool(name in (_LOCK, MANIFEST) or _DATA.fullmatch(name) or _DRAFT.fullmatch(name))


@contextlib.contextmanager
def committing(directory: Path, manifest: Manifest) -> Iterator[Path]:
    """Yield an empty data folder, which becomes the checkpoint if the block succeeds."""
    new_directories = [path for path in (directory, *directory.parents) if not path.exists()]
    directory.mkdir(parents=True, exist_ok=True)
    with _locked(directory):
        manifest.data = f"data-{secrets.token_hex(8)}"
        folder = directory / manifest.data
        folder.mkdir()
        try:
            yield folder
            parents = [path.parent for path in new_directories]
            for path in (*folder.rglob("*"), folder, directory, *parents):
                sync(path)
            with replacing(directory / MANIFEST) as file:
                fields = {"version": VERSION, **vars(manifest)}
                file.write(json.dumps(fields).encode())
        finally:
            # The manifest on disk says which folder to keep, wherever a failure struck.
            with contextlib.suppress(OSError, RuntimeError):
                _sweep(directory, read_manifest(directory).data if has_manifest(directory) else "")


@contextlib.contextmanager
def _locked(directory: Path) -> Iterator[None]:
    """Make writers take turns, so that one does not sweep away another's unfinished folder."""
    with open(directory / _LOCK, "ab") as file, contextlib.ExitStack() as stack:
        if os.name == "posix":
            import fcntl

            with contextlib.suppress(OSError):  # Some cluster file systems have no locks.
                fcntl.flock(file, fcntl.LOCK_EX)
                # Closing is not enough: a child that was forked meanwhile has the file open too.
                stack.callback(fcntl.flock, file, fcntl.LOCK_UN)
        yield


def _sweep(directory: Path, keep: str) -> None:
    for path in directory.iterdir():
        if _DATA.fullmatch(path.name) and path.name != keep and _is_data_folder(path):
            shutil.rmtree(path, ignore_errors=True)
        elif _DRAFT.fullmatch(path.name):
            path.unlink(missing_ok=True)


def _is_data_folder(path: Path) -> bool:
    """Tell a save's folder, finished or not, from a user's that happens to have such a name."""
    try:
        return all(name.startswith((STRUCTURE, ARRAYS, _ABANDONED)) for name in os.listdir(path))
    except OSError:
        return False


def remove(directory: Path) -> None:
    """Delete a checkpoint, manifest first, and leave any other files that are beside it."""
    with _locked(directory):
        (directory / MANIFEST).unlink(missing_ok=True)
        _sweep(directory, keep="")
    (directory / _LOCK).unlink(missing_ok=True)
    with contextlib.suppress(OSError):
        directory.rmdir()


def size_on_disk(directory: Path) -> int:
    """Return the bytes in the files under `directory`, while a save may be replacing them."""
    size = 0
    for folder, _, names in os.walk(directory):
        for name in names:
            with contextlib.suppress(FileNotFoundError):
                size += os.path.getsize(os.path.join(folder, name))
    return size


def abandon(directory: Path) -> None:
    """Mark a checkpoint as left behind by a rollback. A save over it removes the mark."""
    for folder in directory.glob("data-*"):
        if not (folder / _ABANDONED).exists():
            (folder / _ABANDONED).touch()
            sync(folder)


def is_abandoned(directory: Path) -> bool:
    """Return whether `abandon` has marked a checkpoint."""
    return any(directory.glob(f"data-*/{_ABANDONED}"))
