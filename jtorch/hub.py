"""Downloading weights, into the same cache as PyTorch's."""

import hashlib
import os
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlparse as urlparse
from urllib.request import Request, urlopen

from jtorch import serialization
from jtorch._core.lazy import submodule
from jtorch.serialization._atomic_files import replacing

__all__ = ["download_url_to_file", "get_dir", "load_state_dict_from_url", "set_dir", "tqdm"]

# Finds the start of a SHA-256 digest in a name such as `resnet18-f37072fd.pth`.
HASH_REGEX = re.compile(r"-([a-f0-9]*)\.")
_CHUNK = 1 << 20

_chosen_dir: str | None = None


class tqdm:
    """Counts bytes on a terminal. Packages import this name for their own downloads."""

    def __init__(self, total: int | None = None, disable: bool = False, **style: Any) -> None:
        self.total, self.n = total, 0
        self.disable = disable or not sys.stderr.isatty()

    def update(self, n: int = 1) -> None:
        """Add `n` bytes."""
        self.n += n
        if not self.disable:
            whole = f" of {self.total / 1e6:.1f}" if self.total else ""
            print(f"\r{self.n / 1e6:.1f}{whole} MB", end="", file=sys.stderr, flush=True)

    def close(self) -> None:
        """End the line."""
        if not self.disable:
            print(file=sys.stderr)

    def __enter__(self) -> "tqdm":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _get_torch_home() -> str:
    cache = os.environ.get("XDG_CACHE_HOME", "~/.cache")
    return os.path.expanduser(os.environ.get("TORCH_HOME", os.path.join(cache, "torch")))


def get_dir() -> str:
    """Return the folder for downloads: the one given to `set_dir`, or `$TORCH_HOME/hub`."""
    return _chosen_dir or os.path.join(_get_torch_home(), "hub")


def set_dir(d: str | os.PathLike[str]) -> None:
    """Keep downloads in another folder."""
    global _chosen_dir
    _chosen_dir = os.path.expanduser(d)


def download_url_to_file(
    url: str, dst: str | os.PathLike[str], hash_prefix: str | None = None, progress: bool = True
) -> None:
    """Download a file. It appears only if it is whole and its SHA-256 starts with `hash_prefix`."""
    digest = hashlib.sha256()
    with urlopen(Request(url, headers={"User-Agent": "jtorch.hub"})) as response:
        size = int(response.headers.get("Content-Length", 0))
        with replacing(os.path.expanduser(dst)) as file, tqdm(size, not progress) as counter:
            while chunk := response.read(_CHUNK):
                file.write(chunk)
                digest.update(chunk)
                counter.update(len(chunk))
            if counter.n < size:
                raise OSError(f"the download of {url} ended after {counter.n} of {size} bytes")
            if not digest.hexdigest().startswith(hash_prefix or ""):
                raise RuntimeError(
                    f'invalid hash value (expected "{hash_prefix}", got "{digest.hexdigest()}")'
                )


def load_state_dict_from_url(
    url: str,
    model_dir: str | None = None,
    map_location: Any = None,
    progress: bool = True,
    check_hash: bool = False,
    file_name: str | None = None,
    weights_only: bool = True,
) -> Any:
    """Load a checkpoint, downloading it unless the cache has it.

    `check_hash` verifies the download against the digest in the file's name.
    """
    folder = Path(model_dir or Path(get_dir(), "checkpoints"))
    path = folder / (file_name or os.path.basename(urlparse(url).path))
    if not path.is_file():
        folder.mkdir(parents=True, exist_ok=True)
        print(f'Downloading: "{url}" to {path}', file=sys.stderr)
        found = HASH_REGEX.search(path.name) if check_hash else None
        download_url_to_file(url, path, found[1] if found else None, progress)
    return serialization.load(path, map_location=map_location, weights_only=weights_only)


if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        return submodule(__name__, name)
