"""Private functions of PyTorch that packages really call."""

import functools
import math
import sys
import traceback
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NoReturn

import jtorch
from jtorch._tensor import tape


class LauncherError(Exception):
    """What packages catch from PyTorch's launcher. jtorch's exits with a status instead."""


class ExceptionWrapper:
    """The exception being handled, as its type and text, to be raised again somewhere else."""

    exc_type: Any

    def __init__(self, exc_info: Any = None, where: str = "in background") -> None:
        self.exc_type, error, trace = exc_info or sys.exc_info()
        self.exc_msg = "".join(traceback.format_exception(self.exc_type, error, trace))
        self.where = where

    def reraise(self) -> NoReturn:
        """Raise an exception of the same type, or RuntimeError if that takes no message."""
        kind = self.exc_type
        report = f"Caught {kind.__name__} {self.where}.\nOriginal {self.exc_msg}"
        try:
            error = kind(report)
        except TypeError:
            error = RuntimeError(report)
        raise error


def lacks_gpu() -> bool:
    """Return whether there is no GPU."""
    return not jtorch.cuda.is_available()


def share_storage(first: jtorch.Tensor, second: jtorch.Tensor) -> bool:
    """Return whether two tensors lie in the same storage."""
    return first.untyped_storage() is second.untyped_storage()


def is_in_function_mode() -> bool:
    """Return whether a `TorchFunctionMode` is active."""
    return jtorch.overrides.has_torch_function(())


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


def are_transforms_active() -> bool:
    """Return whether a transform of `func` is running a function."""
    return bool(tape.captures)


def is_batched(tensor: jtorch.Tensor) -> bool:
    """Return whether a tensor stands for a whole batch, inside `vmap`."""
    from jtorch.func._batching import is_batch

    return is_batch(tensor)


def available_device_type() -> str | None:
    """Return the type of the accelerator, if there is one."""
    return "cuda" if jtorch.cuda.is_available() else None


def device_module(device_type: str) -> Any:
    """Return the module for a type of device, such as `jtorch.cuda`."""
    return getattr(jtorch, device_type)


def device_index(device: Any, optional: bool = False, allow_cpu: bool = False) -> int:
    """Return the index of a GPU, or -1 for the CPU. An `optional` one defaults to the current."""
    if isinstance(device, int):
        return device
    device = jtorch.device(device or "cuda")
    if device.type == "cpu":
        if not allow_cpu:
            raise ValueError(f"Expected a non cpu device, but got: {device}")
        return -1
    if device.index is None and not optional:
        raise ValueError(f"Expected a device with a specified index, but got: {device}")
    return jtorch.cuda.current_device() if device.index is None else device.index


def flatten_tensors(tensors: Iterable[jtorch.Tensor]) -> jtorch.Tensor:
    """Return the elements of several tensors, end to end."""
    return jtorch.cat([each.reshape(-1) for each in tensors])


def unflatten_tensors(flat: jtorch.Tensor, tensors: Iterable[jtorch.Tensor]) -> tuple[Any, ...]:
    """Undo `flatten_tensors`, with views that have the shapes of `tensors`."""
    shapes = [each.shape for each in tensors]
    sizes = [shape.numel() for shape in shapes]
    return tuple(map(jtorch.Tensor.view, flat[: sum(sizes)].split(sizes), shapes))


def group_tensors(lists: Sequence[Sequence[Any]], with_indices: bool = False) -> dict[Any, Any]:
    """Split parallel lists by the device and dtype of the first one's tensors."""
    positions: dict[Any, list[int]] = {}
    for at, tensor in enumerate(lists[0]):
        positions.setdefault((tensor.device, tensor.dtype), []).append(at)
    return {
        key: ([[each[at] for at in found if each] for each in lists], found * with_indices)
        for key, found in positions.items()
    }


def swap_tensor(module: Any, name: str, tensor: Any) -> Any:
    """Put a tensor in place of a module's own, with no checks or hooks, and return the old one."""
    before = getattr(module, name)
    stores = module._parameters, module._buffers
    next((store for store in stores if name in store), vars(module))[name] = tensor
    return before


def additive_mask(
    mask: jtorch.Tensor | None,
    mask_name: str,
    other_type: Any,
    other_name: str,
    target_type: Any,
    check_other: bool = True,
) -> jtorch.Tensor | None:
    """Return an attention mask as numbers to add: -inf where a boolean one is true."""
    if mask is None or mask.is_floating_point():
        return mask
    if mask.dtype is not jtorch.bool:
        raise AssertionError(f"only bool and floating types of {mask_name} are supported")
    return jtorch.zeros_like(mask, dtype=target_type).masked_fill(mask, -math.inf)


def dtype_if_any(input: jtorch.Tensor | None) -> Any:
    """Return a tensor's dtype, or None for None."""
    return None if input is None else input.dtype


def is_any_autocast_enabled() -> bool:
    """Return whether autocast is on for some type of device."""
    return any(map(jtorch.is_autocast_enabled, ("cpu", "cuda")))


def step_without_grad(step: Callable[..., Any]) -> Callable[..., Any]:
    """Decorate an optimizer's `step`, which records gradients only if it is `differentiable`."""

    @functools.wraps(step)
    def wrapper(self: Any, *args: Any, **kwargs: Any) -> Any:
        with jtorch.set_grad_enabled(self.defaults["differentiable"]):
            return step(self, *args, **kwargs)

    return wrapper


def number_in(x: Any) -> Any:
    """Return a number, or the one that a tensor holds."""
    return x.item() if isinstance(x, jtorch.Tensor) else x
