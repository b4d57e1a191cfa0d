"""Assertions in the forms that PyTorch's compilers can trace."""

from typing import Any

from jtorch._tensor import Tensor, require

__all__ = [
    "_assert", "_assert_async", "_check", "_check_index", "_check_not_implemented",
    "_check_tensor_all", "_check_tensor_all_with", "_check_type", "_check_value", "_check_with",
]  # fmt: skip


def _text(message: Any) -> str:
    return str(message() if callable(message) else message or "Expected cond to be True")


def _assert(condition: Any, message: str) -> None:
    """Raise AssertionError unless `condition` is true."""
    if not condition:
        raise AssertionError(message)


def _assert_async(tensor: Tensor, assert_msg: str = "Assertion is failed") -> None:
    """Raise RuntimeError unless a tensor is true: on a GPU, at the next read."""
    if tensor.numel() != 1:
        raise RuntimeError(f"Boolean value of Tensor with {tensor.numel()} values is ambiguous")
    _check_tensor_all(tensor != 0, assert_msg)


def _check_with(error_type: type[Exception], cond: bool, message: Any = None) -> None:
    """Raise `error_type(message())` unless `cond` is true."""
    if not isinstance(cond, bool):
        raise TypeError(f"cond must be a bool, but got {type(cond)}")
    if not cond:
        raise error_type(_text(message))


def _check_tensor_all_with(error_type: type[Exception], cond: Tensor, message: Any = None) -> None:
    """Raise `error_type(message())` unless every element is true: on a GPU, at the next read."""
    if not isinstance(cond, Tensor) or cond.dtype.kind != "b":
        raise TypeError(f"cond must be a tensor of bool, but got {getattr(cond, 'dtype', cond)}")
    require(cond, lambda: error_type(_text(message)))


def _check_tensor_all(cond: Tensor, message: Any = None) -> None:
    """Raise RuntimeError unless every element is true."""
    _check_tensor_all_with(RuntimeError, cond, message)


def _check(cond: bool, message: Any = None) -> None:
    """Raise RuntimeError unless `cond` is true."""
    _check_with(RuntimeError, cond, message)


def _check_index(cond: bool, message: Any = None) -> None:
    """Raise IndexError unless `cond` is true."""
    _check_with(IndexError, cond, message)


def _check_not_implemented(cond: bool, message: Any = None) -> None:
    """Raise NotImplementedError unless `cond` is true."""
    _check_with(NotImplementedError, cond, message)


def _check_type(cond: bool, message: Any = None) -> None:
    """Raise TypeError unless `cond` is true."""
    _check_with(TypeError, cond, message)


def _check_value(cond: bool, message: Any = None) -> None:
    """Raise ValueError unless `cond` is true."""
    _check_with(ValueError, cond, message)
