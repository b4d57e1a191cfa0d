"""`save`."""

import io
import os
import pickle
from collections.abc import Callable
from functools import partial
from typing import Any

from jtorch.serialization._atomic_files import replacing
from jtorch.serialization._legacy import write_legacy
from jtorch.serialization._pickling import Pickled
from jtorch.serialization._safetensors import check_tensors, write_safetensors
from jtorch.serialization._source import FileLike, is_path
from jtorch.serialization._zip_writing import write_zip

DEFAULT_PROTOCOL = 2  # The only one that PyTorch reads with weights_only=True and no warning.


def save(
    obj: object,
    f: FileLike,
    pickle_module: Any = pickle,
    pickle_protocol: int = DEFAULT_PROTOCOL,
    _use_new_zipfile_serialization: bool = True,
    _disable_byteorder_record: bool = False,
) -> None:
    """Write `obj` to a path or a binary file, in a form that PyTorch can load.

    A path is replaced atomically: whatever goes wrong, it holds the old file or the new one.
    One that ends in `.safetensors` gets that format, which takes a flat dict of tensors.

    Args:
        obj: Anything that can be pickled, usually a `state_dict()` or a dict of several. Tensors
            that share memory still do when they are loaded.
        f: A path, or a binary file.
        pickle_module: Supplies the pickler.
        pickle_protocol: The version of the pickle format.

    Example:
        >>> model = nn.Linear(2, 1)
        >>> torch.save({"model": model.state_dict(), "epoch": 3}, "checkpoint.pt")
        >>> model.load_state_dict(torch.load("checkpoint.pt")["model"])
        <All keys matched successfully>
    """
    target: Any = f
    if not is_path(target) and not hasattr(target, "write"):
        raise AttributeError(
            f"save: expected 'f' to be a path or a file with a 'write' method, got a "
            f"{type(f).__name__}. The object comes first: save(obj, f)."
        )
    protocol = pickle.HIGHEST_PROTOCOL if pickle_protocol < 0 else pickle_protocol
    if protocol == 0:
        raise ValueError("save: pickle_protocol=0 cannot refer to storages; use 2 or higher.")

    emit: Callable[[Callable[[Any], object]], None]
    if is_path(target) and os.fsdecode(target).endswith(".safetensors"):
        check_tensors(obj)
        emit = partial(write_safetensors, tensors=obj)  # type: ignore[arg-type]
    else:
        pickled = Pickled(obj, pickle_module, protocol, legacy=not _use_new_zipfile_serialization)
        parts: dict[str, Any] = {"pickled": pickled.data, "storages": pickled.contents()}
        if _use_new_zipfile_serialization:
            emit = partial(write_zip, **parts, record_byte_order=not _disable_byteorder_record)
        else:
            counts = {record.key: record.count for record in pickled.records.values()}
            emit = partial(write_legacy, **parts, protocol=protocol, counts=counts)

    if is_path(target):
        with replacing(target) as file:
            emit(file.write)
    else:
        emit(partial(_write_all, target) if isinstance(target, io.RawIOBase) else target.write)
        if hasattr(target, "flush"):
            target.flush()


def _write_all(file: io.RawIOBase, data: bytes | memoryview) -> None:
    """An unbuffered file may take only part of what it is given."""
    rest = memoryview(data)
    while rest:
        count = file.write(rest)
        if count is None:
            raise BlockingIOError("save: the file is non-blocking and cannot take more data.")
        rest = rest[count:]
