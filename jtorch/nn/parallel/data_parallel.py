"""Splits each batch among this process's GPUs."""

import itertools
from collections.abc import Sequence
from typing import Any

import jtorch
from jtorch.nn.modules.module import Module
from jtorch.nn.parallel.parallel_apply import parallel_apply
from jtorch.nn.parallel.replicate import replicate
from jtorch.nn.parallel.scatter_gather import as_device, gather, scatter


class DataParallel(Module):
    """Runs a module on a chunk of the batch on each GPU, and joins the results on one of them.

    The module must be on the first of `device_ids`, and only that copy's buffers keep their
    updates. With no GPU, it is simply called.
    """

    def __init__(
        self,
        module: Module,
        device_ids: Sequence[Any] | None = None,
        output_device: Any = None,
        dim: int = 0,
    ) -> None:
        super().__init__()
        self.module, self.dim = module, dim
        if device_ids is None or not jtorch.cuda.is_available():
            device_ids = range(jtorch.cuda.device_count())
        self.device_ids = [as_device(device).index for device in device_ids]
        if self.device_ids:
            self.src_device_obj = as_device(self.device_ids[0])
            target = self.src_device_obj if output_device is None else as_device(output_device)
            self.output_device = -1 if target.index is None else target.index
        if len(self.device_ids) == 1:
            module.to(self.src_device_obj)

    def forward(self, *inputs: Any, **kwargs: Any) -> Any:
        if not self.device_ids:
            return self.module(*inputs, **kwargs)
        for tensor in itertools.chain(self.module.parameters(), self.module.buffers()):
            if tensor.device != self.src_device_obj:
                raise RuntimeError(
                    f"module must have its parameters and buffers on device {self.src_device_obj} "
                    f"(device_ids[0]) but found one of them on device: {tensor.device}"
                )
        devices = self.device_ids if inputs or kwargs else self.device_ids[:1]
        args, keywords = zip(*scatter((inputs, kwargs), devices, self.dim))
        if len(self.device_ids) == 1:
            return self.module(*args[0], **keywords[0])
        replicas = replicate(self.module, devices[: len(args)])
        results = parallel_apply(replicas, args, keywords, devices)
        return gather(results, self.output_device, self.dim)


def data_parallel(
    module: Module,
    inputs: Any,
    device_ids: Sequence[Any] | None = None,
    output_device: Any = None,
    dim: int = 0,
    module_kwargs: dict[str, Any] | None = None,
) -> Any:
    """Call a module once as `DataParallel` would."""
    if not isinstance(inputs, tuple):
        inputs = () if inputs is None else (inputs,)
    return DataParallel(module, device_ids, output_device, dim)(*inputs, **(module_kwargs or {}))
