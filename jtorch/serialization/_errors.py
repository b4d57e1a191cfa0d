"""The error for files that are not what they claim to be, and safe text for its message."""

import pickle
import reprlib
from typing import Any


class DamagedFileError(RuntimeError, pickle.UnpicklingError):
    """The file is not a checkpoint, or is not whole.

    PyTorch raises one base class or the other, depending on where it notices.
    """


class SourceChangeWarning(Warning):
    """For programs that filter it. It is never given, since saved source text is not compared."""


class _Brief(reprlib.Repr):
    def repr_int(self, x: int, level: int) -> str:
        return repr(x) if x.bit_length() <= 256 else f"<int of {x.bit_length()} bits>"

    def repr_instance(self, x: Any, level: int) -> str:
        if x is None or isinstance(x, (bool, float, bytes, type)):
            return super().repr_instance(x, level)
        return f"<{type(x).__name__}>"


def brief(value: Any) -> str:
    """Return a short repr of a value from a file, whose full one could take forever to make."""
    shortener = _Brief()
    shortener.maxlevel = 2
    return shortener.repr(value)
