"""Types that packages list and check for, and of which no value exists here."""

from typing import Any, NoReturn

from jtorch._core import dtypes


class SymInt:
    """A size that a compiler leaves open. Every size is a plain `int`, so none is an instance."""

    def __new__(cls, value: int) -> int:  # type: ignore[misc]
        return int(value)


class SymFloat:
    """Like `SymInt`, for a `float`."""

    def __new__(cls, value: float) -> float:  # type: ignore[misc]
        return float(value)


class SymBool:
    """Like `SymInt`, for a `bool`."""

    def __new__(cls, value: bool) -> bool:  # type: ignore[misc]
        return bool(value)


class AbsentDtype(dtypes.dtype):
    """A dtype that can be compared and used as a key, but that no tensor has."""

    def __init__(self, name: str, kind: str, itemsize: int) -> None:
        self.name, self.title, self.kind, self.itemsize = name, name.title(), kind, itemsize
        self.is_floating_point, self.is_complex = kind == "f", kind == "c"
        self.is_inexact = self.is_signed = kind in "fc"
        self.__module__ = "jtorch"

    def _refuse(self) -> NoReturn:
        raise NotImplementedError(f"jtorch has no tensors of {self}. Use a wider dtype.")

    numpy: Any = property(_refuse)

    def to_real(self) -> dtypes.dtype:
        return self._refuse() if self.is_complex else self


DTYPES = {
    name: AbsentDtype(name, kind, itemsize)
    for names, kind, itemsize in [
        ("complex32", "c", 4),
        ("float4_e2m1fn_x2", "f", 1),
        ("quint2x4 quint4x2", "q", 1),
        ("bits1x8 bits2x4 bits4x2 bits8", "i", 1),
        ("bits16", "i", 2),
        (" ".join(f"int{bits} uint{bits}" for bits in range(1, 8)), "i", 1),
    ]
    for name in names.split()
}
DTYPES["chalf"] = DTYPES["complex32"]
