"""Every call into Orbax, which is imported on first use because that takes a while."""

import os
import pickle
import shutil
import subprocess
import sys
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
    if jax.process_index():  # On any process of a run but the first, Orbax skips NumPy arrays.
        _write_from_another_process(directory, arrays)
        return
    try:
        ocp, handler, alone = _handler()
        with ocp.Checkpointer(handler, multiprocessing_options=alone) as checkpointer:
            checkpointer.save(directory, arrays)
    except RuntimeError as error:
        if "shutdown" not in str(error):
            raise
        _write_from_another_process(directory, arrays)


def _write_from_another_process(directory: Path, arrays: dict[str, np.ndarray]) -> None:
    """Write from a new interpreter, for when Orbax cannot work in this one.

    It needs new threads, which an `atexit` hook cannot have. Before Python 3.12.3, neither can a
    save that is still running when the script ends.
    """
    fresh = directory.with_name("retry")  # Threads of the first attempt may still be writing.
    script = (
        "import pickle, sys; sys.path[:] = pickle.load(sys.stdin.buffer); "
        f"from {__name__} import write_arrays; write_arrays(*pickle.load(sys.stdin.buffer))"
    )
    command, env = [sys.executable, "-P", "-c", script], {**os.environ, "JAX_PLATFORMS": "cpu"}
    with subprocess.Popen(command, stdin=subprocess.PIPE, env=env) as child:
        assert child.stdin
        for message in (sys.path, (fresh, arrays)):
            pickle.dump(message, child.stdin, protocol=5)
    if child.returncode:
        raise OSError(f"checkpoint: the process that was writing {directory} failed.")
    for partial in directory.parent.glob(f"{directory.name}*"):
        shutil.rmtree(partial, ignore_errors=True)
    fresh.rename(directory)


def read_tree(directory: Path, values: bool = True) -> Any:
    """Return a saved tree with NumPy arrays, or with a `ShapeDtypeStruct` for each of them."""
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
        args = ocp.args.PyTreeRestore(restore_args=jax.tree.map(how, tree))
        return handler.restore(directory, args=args)
    except (MemoryError, PermissionError):
        raise
    except Exception as error:  # Orbax reports some failures as a bare Exception.
        raise DamagedFileError(f"checkpoint: Orbax cannot read {directory}: {error}") from error
    finally:
        handler.close()
