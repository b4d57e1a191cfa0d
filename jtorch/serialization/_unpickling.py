"""Turns an archive's pickle and storages into objects, safely or with full trust."""

import io
import os
import pickle
from collections.abc import Mapping
from typing import Any

import numpy as np

from jtorch._tensor import TypedStorage, UntypedStorage
from jtorch.serialization._budget import Budget, charging
from jtorch.serialization._errors import DamagedFileError
from jtorch.serialization._locations import Locator
from jtorch.serialization._names import import_torch_global, is_inside
from jtorch.serialization._rebuild import DEVICE_BUILDERS, DeviceTensorBuilder
from jtorch.serialization._safe import SafeUnpickler, default_globals
from jtorch.serialization._storages import Archive, StorageId, StorageView, parse_storage_id


def _is_set(variable: str) -> bool:
    return os.environ.get(variable, "").lower() in ("1", "y", "yes", "true")


def trusted_module(weights_only: bool | None, pickle_module: Any) -> Any:
    """Return the pickle module that may run the file's code, or None to load it safely."""
    if _is_set("TORCH_FORCE_WEIGHTS_ONLY_LOAD"):
        weights_only = True
    elif weights_only is None:
        weights_only = pickle_module is None and not _is_set("TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD")
    if not weights_only:
        return pickle_module or pickle
    if pickle_module is not None:
        raise RuntimeError(
            "load: Can not safely load weights when explicit pickle_module is specified. "
            "Leave it out, or pass weights_only=False."
        )
    return None


def unpickle(
    archive: Archive,
    locator: Locator,
    pickle_module: Any,
    more_builders: Mapping[str, Any] | None = None,
    /,
    **options: Any,
) -> Any:
    """Return the archive's object: by `pickle_module` if there is one, otherwise safely."""
    builders = dict.fromkeys(DEVICE_BUILDERS, DeviceTensorBuilder(locator))
    builders.update(more_builders or {})
    options.setdefault("encoding", "utf-8")
    storages = _Storages(archive, locator)
    if pickle_module is None:
        budget = Budget(archive.size, len(archive.pickled))
        safe = SafeUnpickler(archive.pickled, budget, storages.load, builders, **options)
        return charging(budget, safe.load)

    known = {**default_globals(), **builders}
    known["torch.nn.backends.thnn._get_thnn_function_backend"] = lambda: None
    known["torch.torch_version.TorchVersion"] = str

    class Unpickler(pickle_module.Unpickler):
        def persistent_load(self, pid: Any) -> Any:
            return storages.load(pid)

        def find_class(self, module: str, name: str) -> Any:
            full_name = f"{module}.{name}"
            if full_name in builders or (is_inside(module, "torch") and full_name in known):
                return known[full_name]
            if is_inside(module, "torch"):
                return import_torch_global(module, name)
            return super().find_class(module, name)

    return charging(None, Unpickler(io.BytesIO(archive.pickled), **options).load)


class _Storages:
    """Loads each storage once, at the pickle's first mention of it."""

    def __init__(self, archive: Archive, locator: Locator) -> None:
        self._archive, self._locator = archive, locator
        self._loaded: dict[str, UntypedStorage] = dict(archive.stand_ins)

    def load(self, pid: Any) -> Any:
        if type(pid) is tuple and len(pid) == 4 and isinstance(pid[1], type):
            return pid[1]  # Legacy files list a Module's source text beside its class.
        stored = parse_storage_id(pid)
        nbytes = stored.nbytes
        storage = self._loaded.get(stored.key)
        if storage is None:
            check = self._archive.postponed_check(stored.key)
            storage = self._locator.place(
                lambda: self._read(stored), nbytes, stored.location, check
            )
            self._loaded[stored.key] = storage
        elif storage.nbytes() != nbytes:
            raise DamagedFileError(f"load: the file gives storage {stored.key!r} two sizes.")
        if stored.dtype is None:
            return storage
        typed = TypedStorage(dtype=stored.dtype, wrap_storage=storage)
        return typed if len(stored.part) == stored.count else StorageView(typed, stored.part)

    def _read(self, stored: StorageId) -> np.ndarray:
        data = self._archive.read(stored.key, stored.nbytes)
        if stored.dtype is None:
            if self._archive.big_endian:
                raise NotImplementedError("load: cannot swap the bytes of an untyped storage.")
            return data
        data = data.view(stored.dtype.numpy)
        return data.byteswap() if self._archive.big_endian else data
