"""Steps that no signal handler and no other thread can see half done.

CPython runs signal handlers, and switches threads, only between bytecodes. A single call into C,
such as `list.extend` on a chain of C iterators, is therefore indivisible.
"""

import itertools
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Generic, TypeVar

_Result = TypeVar("_Result")


class Once(Generic[_Result]):
    """Calls to C functions that destroy their argument, such as a launch that donates its inputs.

    Each function takes the result of the one before. The calls and the storing of the last result
    are one step, so whoever interrupts the first caller can call `run` too, and get that result.
    """

    def __init__(self, argument: object, functions: Iterable[Callable[[Any], Any]]) -> None:
        self._call: Iterator[Any] = iter([argument])
        for function in functions:
            self._call = map(function, self._call)
        self._results: list[_Result] = []

    def run(self) -> _Result:
        """Return the call's result, making the call if no one has."""
        self._results.extend(self._call)
        if not self._results:
            raise RuntimeError("The computation has failed.")
        return self._results[0]


def assign_all(
    owners: Sequence[object], name: str, expected: Iterable[object], **changes: Iterable[object]
) -> bool:
    """Set attributes of all the owners, if each one's `name` is still the expected object.

    Each keyword names an attribute, and gives its new value for each owner. Return whether they
    were set.
    """
    present = map(operator.attrgetter(name), owners)
    is_unchanged = map(all, [map(operator.is_, present, expected)])
    setters = [map(setattr, owners, itertools.repeat(key), new) for key, new in changes.items()]
    # Everything above is lazy, so the comparison and the assignments all happen inside `list`.
    chosen = itertools.compress([itertools.chain(*setters)], is_unchanged)
    return bool(list(itertools.chain.from_iterable(chosen)))
