"""Replaces JAX's backends under a running program, as joining other processes requires."""

import contextlib
import gc
from collections.abc import Iterator

import jax.extend.backend

from jtorch._engine import queue
from jtorch._engine.platform import jax_devices, jax_fork
from jtorch._engine.sequences import Sequences, sequences
from jtorch._engine.value import Value


@contextlib.contextmanager
def without_backends() -> Iterator[None]:
    """Stop the backends for the length of a block. Tensors wait in host memory meanwhile."""
    jax_fork.require_xla("A process group")
    with queue.lock:
        queue.flush()
        # A search made once costs less than a register that every op would have to keep.
        for each in gc.get_objects():
            if type(each) is Value and each.array is not None:
                if not each.array.is_deleted():
                    each.computed_host()
                each.array = None
        vars(sequences).update(vars(Sequences()))
        jax_devices.gpus.cache_clear()
        jax_devices._start.cache_clear()
        jax.extend.backend.clear_backends()
        yield
        jax_devices._start()
