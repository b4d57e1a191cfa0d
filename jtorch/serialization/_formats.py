"""Tells from its first bytes which format a file has, or what it is instead."""

import pickle
from typing import Literal

from jtorch.serialization._errors import DamagedFileError
from jtorch.serialization._legacy import MAGIC
from jtorch.serialization._source import Source
from jtorch.serialization._zip_format import LOCAL_MARK

_HEAD = 512
_OTHER_FORMATS = {
    (b"version https://git-lfs",): "a Git LFS pointer. Run `git lfs pull` to fetch the real file",
    (b"<!doctype", b"<html", b"<head", b"<body", b"<?xml", b"<!--"): (
        "an HTML or XML page. The download probably failed, or needs a login or a direct link"
    ),
    (b"\x1f\x8b", b"bzh", b"\xfd7zxz", b"\x28\xb5\x2f\xfd"): "compressed. Decompress it first",
    (b"\x93numpy",): "a NumPy array. Read it with numpy.load",
    (b"\x89hdf",): "an HDF5 file",
    (b"gguf",): "a GGUF file",
}


def detect_format(source: Source) -> Literal["zip", "legacy", "safetensors"]:
    """Return the format of `source`, or raise an error that says what the file is."""
    head = source.read(_HEAD)
    source.seek(0)
    if not head:
        raise EOFError("load: the file is empty, or has already been read to its end.")
    if not isinstance(head, bytes):
        raise TypeError("load: the file must be opened in binary mode ('rb').")
    if head.startswith(LOCAL_MARK):
        return "zip"
    if head[4:9] == b"\0\0\0\0{":
        return "safetensors"
    openings = tuple(pickle.dumps(MAGIC, protocol) for protocol in range(6))
    if head.startswith(openings):
        return "legacy"
    if any(opening.startswith(head) for opening in (LOCAL_MARK, *openings)) or len(head) < 9:
        raise DamagedFileError(f"load: the file is truncated: it has only {len(head)} bytes.")
    raise DamagedFileError(f"load: this is not a checkpoint: the file is {_identify(head)}.")


def _identify(head: bytes) -> str:
    text = head.removeprefix(b"\xef\xbb\xbf").lstrip().lower()
    for openings, description in _OTHER_FORMATS.items():
        if text.startswith(openings):
            return description
    if head[257:262] == b"ustar":
        return "a tar archive. Unpack it, or if PyTorch 0.1 wrote it, save it again with PyTorch"
    if head.startswith(pickle.PROTO):
        return (
            "a plain pickle (invalid magic number). If you trust it, read it with pickle.load, "
            "after install_as_torch() if it holds PyTorch's tensors"
        )
    return f"of an unknown kind that starts with {head[:16]!r}"
