"""Every call into Orbax, which is imported on first use because that takes a while."""

import functools
import math
from pathlib import Path
from typing import Any

import jax
import numpy as np

from jtorch.checkpoint._layout import size_on_disk
from jtorch.checkpoint._process import NeedsNewProcess
from jtorch.serialization._budget import check_expansion
from jtorch.serialization._errors import DamagedFileError

TREE_MARKER = "_METADATA"


@functools.cache
def _start() -> Any:
    import orbax.checkpoint as ocp

    jax.devices()
    return ocp


def has_started() -> bool:
    """Return whether Orbax has been imported, and JAX started for it."""
    return bool(_start.cache_info().currsize)


def _handler() -> tuple[Any, Any, Any]:
    ocp = _start()
    # Tensors are local, so a process saves alone instead of waiting for the others.
    rank = jax.process_index()
    alone = ocp.options.MultiprocessingOptions(primary_host=rank, active_processes={rank})
    # Trained weights hardly compress.
    handler = ocp.PyTreeCheckpointHandler(use_compression=False, multiprocessing_options=alone)
    return ocp, handler, alone


def write_arrays(directory: Path, arrays: dict[str, np.ndarray]) -> None:
    """Write a flat dict of non-empty arrays to a directory that does not exist yet."""
    if jax.process_index():
        raise NeedsNewProcess("Orbax skips NumPy arrays on any process of a run but the first")
    ocp, handler, alone = _handler()
    with ocp.Checkpointer(handler, multiprocessing_options=alone) as checkpointer:
        checkpointer.save(directory, arrays)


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
