"""Every call into Orbax, which is imported on first use because that takes a while."""

import functools
import math
from pathlib import Path
from typing import Any

import jax
import numpy as np

from jtorch._tensor import start_jax
from jtorch.checkpoint import _chunks
from jtorch.checkpoint._chunks import Blank
from jtorch.checkpoint._layout import size_on_disk
from jtorch.serialization._budget import check_expansion
from jtorch.serialization._errors import DamagedFileError

TREE_MARKER = "_METADATA"


@functools.cache
def _start() -> Any:
    start_jax()  # Before Orbax does, which would let JAX take most of a GPU's memory.
    import orbax.checkpoint as ocp

    return ocp


def has_started() -> bool:
    """Return whether Orbax has been imported, and JAX started for it."""
    return bool(_start.cache_info().currsize)


def _handler(is_chunked: bool = False) -> tuple[Any, Any, Any]:
    ocp = _start()
    # Tensors are local, so a process saves alone instead of waiting for the others.
    rank = jax.process_index()
    alone = ocp.options.MultiprocessingOptions(primary_host=rank, active_processes={rank})
    # Trained weights hardly compress.
    options = {"use_compression": False} | (_chunked_options() if is_chunked else {})
    handler = ocp.PyTreeCheckpointHandler(multiprocessing_options=alone, **options)
    if is_chunked:
        handler.finalize = lambda directory: None  # It would warn of having no databases to merge.
    return ocp, handler, alone


def write_arrays(directory: Path, arrays: dict[str, np.ndarray | Blank]) -> None:
    """Write a flat dict of non-empty arrays to a directory that does not exist yet."""
    start_jax()
    whole = {name: each for name, each in arrays.items() if not isinstance(each, Blank)}
    # Orbax skips NumPy arrays on any process of a run but the first.
    is_chunked = len(whole) < len(arrays) or jax.process_index() > 0
    if is_chunked:
        arrays = arrays | {
            name: Blank(each.shape, each.dtype, len(each) if each.ndim else 1)
            for name, each in whole.items()
        }
    ocp, handler, alone = _handler(is_chunked)
    with ocp.Checkpointer(handler, multiprocessing_options=alone) as checkpointer:
        checkpointer.save(directory, arrays)
    if is_chunked:
        _chunks.write((directory / name, 0, each) for name, each in whole.items())


@functools.cache
def _chunked_options() -> dict[str, Any]:
    """Return the options under which each Blank is saved as a NumPy array with no chunks yet."""
    types = _start().type_handlers

    class BlankHandler(types.NumpyHandler):  # type: ignore[name-defined]
        async def serialize(self, values: Any, infos: Any, args: Any = None) -> list[Any]:
            paths = [Path(info.parent_dir, info.name) for info in infos]
            for creation in [*map(_chunks.create, paths, values)]:
                await creation
            return []

    handlers = (Blank, BlankHandler()), (jax.Array, types.ArrayHandler())
    registry = types.create_type_handler_registry(*handlers)
    return {"use_ocdbt": False, "use_zarr3": True, "type_handler_registry": registry}


def read_tree(directory: Path, values: bool, limited: bool) -> Any:
    """Return a saved tree with NumPy arrays, or with a `ShapeDtypeStruct` for each of them.

    If `limited`, arrays that are far larger than the files that hold them are refused.
    """
    ocp, handler, _ = _handler()

    def is_array(leaf: Any) -> bool:
        return type(leaf) is ocp.metadata.ArrayMetadata

    def outline(leaf: Any) -> Any:
        return jax.ShapeDtypeStruct(leaf.shape, leaf.dtype) if is_array(leaf) else ...

    def how(leaf: Any) -> Any:
        # As NumPy, an array keeps 64 bits and does not need the devices that it was saved from.
        return ocp.RestoreArgs(restore_type=np.ndarray if is_array(leaf) else None)

    try:
        tree = handler.metadata(directory).tree
        if not values:
            return jax.tree.map(outline, tree)
        if limited:
            arrays = filter(is_array, jax.tree.leaves(tree))
            claimed = sum(math.prod(each.shape) * each.dtype.itemsize for each in arrays)
            check_expansion(claimed, size_on_disk(directory))
        args = ocp.args.PyTreeRestore(restore_args=jax.tree.map(how, tree))
        return handler.restore(directory, args=args)
    except (DamagedFileError, MemoryError, PermissionError):
        raise
    except Exception as error:  # Orbax reports some failures as a bare Exception.
        raise DamagedFileError(f"checkpoint: Orbax cannot read {directory}: {error}") from error
    finally:
        handler.close()
