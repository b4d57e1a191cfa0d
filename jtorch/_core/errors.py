"""Exceptions and warnings of our own, and telling our failures from interruptions."""

import itertools
import traceback
import warnings

from jtorch._core.devices import device


class OutOfMemoryError(RuntimeError):
    """A device could not allocate an array."""

    __module__ = "jtorch"


class _Warned:
    always = False
    messages: set[str] = set()


def warn_once(message: str, stacklevel: int = 3) -> None:
    """Give a warning the first time in a process, or each time after `set_warn_always`."""
    if _Warned.always or message not in _Warned.messages:
        _Warned.messages.add(message)
        warnings.warn(message, stacklevel=stacklevel + 1)


def set_warn_always(b: bool, /) -> None:
    """Choose whether the warnings that usually come once in a process come every time."""
    _Warned.always = bool(b)


def is_warn_always_enabled() -> bool:
    """Return the last choice given to `set_warn_always`."""
    return _Warned.always


def out_of_memory(where: device, detail: object) -> OutOfMemoryError:
    """Return the error for a failed allocation, with the phrase that batch-size finders seek."""
    on_gpu = where.type == "cuda"
    phrase = "CUDA out of memory" if on_gpu else "DefaultCPUAllocator: can't allocate memory"
    return OutOfMemoryError(f"{phrase}. {detail}")


def is_out_of_memory(error: BaseException) -> bool:
    """Return whether an error from NumPy or XLA means that an allocation failed."""
    text = str(error)
    return isinstance(error, MemoryError) or "RESOURCE_EXHAUSTED" in text or "Out of memory" in text


def reraise_out_of_memory(error: BaseException, where: device) -> None:
    """Raise OutOfMemoryError if that is what an error from NumPy or XLA means."""
    if is_out_of_memory(error) and not isinstance(error, OutOfMemoryError):
        raise out_of_memory(where, error) from None


def is_interruption(error: BaseException) -> bool:
    """Return whether an error came from a signal handler, and says nothing of the work it cut into.

    Code that recovers from errors must let these pass. A handler is known by its argument: the
    frame that it interrupted.
    """
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    for outer, frame in itertools.pairwise(frames):
        for argument in frame.f_locals.values():
            if any(each is outer for each in (argument if type(argument) is tuple else [argument])):
                return True
    return not isinstance(error, Exception)
