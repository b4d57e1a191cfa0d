"""Every call into Orbax, which is imported on first use because that takes a while."""

from pathlib import Path
from typing import Any

import jax
import numpy as np

from jtorch.serialization._errors import DamagedFileError

TREE_MARKER = "_METADATA"


def _handler() -> tuple[Any, Any, Any]:
    import orbax.checkpoint as ocp

    # Tensors are local, so a process saves alone instead of waiting for the others.
    rank = jax.process_index()
    alone = ocp.options.MultiprocessingOptions(primary_host=rank, active_processes={rank})
    # Trained weights hardly compress.
    handler = ocp.PyTreeCheckpointHandler(use_compression=False, multiprocessing_options=alone)
    return ocp, handler, alone


def write_arrays(directory: Path, arrays: dict[str, np.ndarray]) -> None:
    """Write a flat dict of non-empty arrays to a directory that does not exist yet."""
    ocp, handler, alone = _handler()
    with ocp.Checkpointer(handler, multiprocessing_options=alone) as checkpointer:
        checkpointer.save(directory, arrays)


def read_tree(directory: Path, values: bool = True) -> Any:
    """Return a saved tree with NumPy arrays, or with a `ShapeDtypeStruct` for each of them."""
    from etils.epath import Path as OrbaxPath

    ocp, handler, _ = _handler()

    def is_array(leaf: Any) -> bool:
        return type(leaf) is ocp.metadata.ArrayMetadata

    def outline(leaf: Any) -> Any:
        return jax.ShapeDtypeStruct(leaf.shape, leaf.dtype) if is_array(leaf) else ...

    def how(leaf: Any) -> Any:
        # As NumPy, an array keeps 64 bits and does not need the devices that it was saved from.
        return ocp.RestoreArgs(restore_type=np.ndarray if is_array(leaf) else None)

    try:
        tree = handler.metadata(OrbaxPath(directory)).tree
        if not values:
            return jax.tree.map(outline, tree)
        args = ocp.args.PyTreeRestore(restore_args=jax.tree.map(how, tree))
        return handler.restore(OrbaxPath(directory), args=args)
    except (MemoryError, PermissionError):
        raise
    except Exception as error:  # Orbax reports some failures as a bare Exception.
        raise DamagedFileError(f"checkpoint: Orbax cannot read {directory}: {error}") from error
    finally:
        handler.close()
