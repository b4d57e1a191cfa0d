"""Private functions of PyTorch that packages really call."""

from typing import Any

import jtorch


class LauncherError(Exception):
    """What packages catch from PyTorch's launcher. jtorch's exits with a status instead."""


def accelerator() -> Any:
    """Return the type of device that computes fastest here."""
    return jtorch.device("cuda" if jtorch.cuda.is_available() else "cpu")


def parse_to(*args: Any, **kwargs: Any) -> tuple[Any, Any, bool, Any]:
    """Return the device, dtype, `non_blocking` and memory format in the arguments of `to`."""
    found = {"non_blocking": False, **kwargs}
    for each in args:
        if isinstance(each, jtorch.Tensor):
            found.update(device=each.device, dtype=each.dtype)
        elif isinstance(each, bool):
            found["non_blocking"] = each
        else:
            found["dtype" if isinstance(each, jtorch.dtype) else "device"] = each
    device = None if found.get("device") is None else jtorch.device(found["device"])
    return device, found.get("dtype"), found["non_blocking"], found.get("memory_format")


def shape_as_tensor(input: jtorch.Tensor) -> jtorch.Tensor:
    """Return a tensor's sizes."""
    return jtorch.tensor(input.shape, dtype=jtorch.int64, device="cpu")


def softmax_backward(grad_output: Any, output: Any, dim: int, input_dtype: Any) -> jtorch.Tensor:
    """Return the gradient of the input of a softmax that gave `output`."""
    return (output * (grad_output - (grad_output * output).sum(dim, keepdim=True))).to(input_dtype)
