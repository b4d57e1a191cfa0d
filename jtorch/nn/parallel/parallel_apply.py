"""Calls the replicas of a module, each on its device."""

from collections.abc import Sequence
from typing import Any

import jtorch
from jtorch.nn.modules.module import Module


def parallel_apply(
    modules: Sequence[Module],
    inputs: Sequence[Any],
    kwargs_tup: Sequence[dict[str, Any]] | None = None,
    devices: Sequence[Any] | None = None,
) -> list[Any]:
    """Call each module on its inputs. No threads are needed, since each device has its queue."""
    results = []
    for position, (module, args) in enumerate(zip(modules, inputs, strict=True)):
        args = args if isinstance(args, list | tuple) else (args,)
        with jtorch.cuda.device(devices[position] if devices else -1):
            results.append(module(*args, **(kwargs_tup[position] if kwargs_tup else {})))
    return results
