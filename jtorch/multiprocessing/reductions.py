"""How `multiprocessing` pickles a CPU tensor: as a handle on memory that both sides then share."""

import contextlib
import os
import secrets
import sys
import weakref
from multiprocessing import reduction, util
from multiprocessing.reduction import ForkingPickler as ForkingPickler
from typing import Any

from jtorch._core.devices import CPU
from jtorch._tensor import Tensor, UntypedStorage, host_memory
from jtorch._tensor.host_memory import SharedFile, unlink

__all__ = [
    "get_all_sharing_strategies", "get_sharing_strategy", "init_reductions", "set_sharing_strategy",
]  # fmt: skip

# Storages that were sent or received, so that one that comes again is not mapped again.
_known: weakref.WeakValueDictionary[tuple[int, int, int], UntypedStorage]
_known = weakref.WeakValueDictionary()


def get_all_sharing_strategies() -> set[str]:
    """Return the names that `set_sharing_strategy` accepts."""
    return {"file_system"} if sys.platform == "win32" else {"file_descriptor", "file_system"}


def get_sharing_strategy() -> str:
    """Return how tensors in shared memory reach another process."""
    return "file_system" if SharedFile.are_named else "file_descriptor"


def set_sharing_strategy(new_strategy: str) -> None:
    """Share memory by `"file_descriptor"`, or by `"file_system"`, whose sender may exit first."""
    if new_strategy not in get_all_sharing_strategies():
        raise AssertionError(
            f"invalid sharing strategy {new_strategy!r}, expected one of "
            f"{sorted(get_all_sharing_strategies())}"
        )
    SharedFile.are_named = new_strategy == "file_system"
    if SharedFile.are_named:
        util.get_temp_dir()  # Made now, it is inherited, and so outlasts the children.


def reduce_tensor(tensor: Tensor) -> Any:
    """Move a tensor to shared memory, and return how to pickle it as a view of that."""
    if tensor.requires_grad and not tensor.is_leaf:
        raise RuntimeError(
            "Cowardly refusing to serialize non-leaf tensor which requires_grad: its history "
            "cannot go to another process. Call detach() before sending it."
        )
    storage = host_memory.storage_of(tensor)
    if type(storage) is UntypedStorage:  # A conjugate view has no memory of its own.
        storage.share_memory_()
    return tensor.__reduce_ex__(2)


def reduce_storage(storage: UntypedStorage) -> Any:
    """Move a storage to shared memory, and return how to pickle it. A GPU's is copied."""
    file = host_memory.file_of(storage.share_memory_())
    if storage.device is not CPU or file is None:
        return storage.__reduce__()
    _known[_identity(file.descriptor, storage.nbytes())] = storage
    return _rebuild_storage, (_handle_on(file), storage.nbytes())


def _handle_on(file: SharedFile) -> Any:
    """Return a further name for a file, which the receiver will own, or else a descriptor."""
    if file.name is not None:
        name = os.path.join(os.path.dirname(file.name), secrets.token_hex(16))
        with contextlib.suppress(FileNotFoundError):  # A parent may have dropped the name.
            os.link(file.name, name)
            return name
    if sys.platform == "win32":
        raise RuntimeError("On Windows, a tensor that maps a file cannot be sent. clone() it.")
    return reduction.DupFd(file.descriptor)


def _identity(descriptor: int, nbytes: int) -> tuple[int, int, int]:
    status = os.fstat(descriptor)
    return status.st_dev, status.st_ino, nbytes


def _rebuild_storage(handle: Any, nbytes: int) -> UntypedStorage:
    name = handle if isinstance(handle, str) else None
    try:
        descriptor = handle.detach() if name is None else os.open(name, os.O_RDWR)
    except (ConnectionError, EOFError, FileNotFoundError) as error:
        error.add_note(
            "The process that sent this tensor has exited. Keep it alive until the tensor is "
            "received, or call set_sharing_strategy('file_system') in both processes."
        )
        raise
    identity = _identity(descriptor, nbytes)
    storage = _known.get(identity)
    if storage is None or (file := host_memory.file_of(storage)) is None:
        storage = _known[identity] = host_memory.mapping(SharedFile(descriptor, name), nbytes)
    elif descriptor != file.descriptor:
        os.close(descriptor)
        if name is not None:
            unlink(name)
    return storage


def init_reductions() -> None:
    """Teach `multiprocessing` to send tensors. Importing jtorch does this."""
    ForkingPickler.register(Tensor, reduce_tensor)
    ForkingPickler.register(UntypedStorage, reduce_storage)
