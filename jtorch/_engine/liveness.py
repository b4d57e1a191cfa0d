"""Tells from reference counts what is still needed. No other module reads them.

A value is live if anything outside the work that is about to run refers to it: a storage, the
tape, another queue or a running frame. A live result must be stored, and a live input must be left
intact. This rests on three invariants:

1. A queued call holds its values in tuples of its own, which it shares with no one. A list that
   both the call and the tape held would count once, and hide the tape's need.
2. Whoever will use a value refers to it, not only to its array or its id.
3. A stray reference, such as a debugger's or a traceback's, only makes a value look live. That
   costs memory or a copy, and never changes a result.

What the interpreter itself holds during a count differs between versions, so each function
measures that on an object that nothing else refers to.
"""

import operator
import types
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from sys import getrefcount
from typing import TypeVar

import numpy as np

_Result = TypeVar("_Result")


def _counts(objects: Iterable[object]) -> Iterable[int]:
    return map(getrefcount, objects)


def _count_of_first(objects: Sequence[object]) -> int:
    return getrefcount(objects[0])


def _count_of_attribute(owner: object, name: str) -> int:
    return getrefcount(getattr(owner, name))


_probe = [object()]
(_ONLY_IN_CONTAINER,) = _counts(_probe)
_ONLY_FIRST = _count_of_first(_probe)
_ONLY_IN_ATTRIBUTE = _count_of_attribute(types.SimpleNamespace(probe=object()), "probe")


def thresholds(uses: Iterable[int]) -> tuple[int, ...]:
    """Prepare for `live_mask` the number of references that the work itself has to each value."""
    return tuple([_ONLY_IN_CONTAINER + count for count in uses])


def live_mask(values: Sequence[object], thresholds: Sequence[int]) -> bytes:
    """Return, for each value, whether more than the work and this sequence refer to it."""
    return bytes(map(operator.gt, _counts(values), thresholds))


def is_first_dead(values: Sequence[object], other_uses: int = 0) -> bool:
    """Return whether only this sequence, and some known others, refer to its first item."""
    return _count_of_first(values) <= _ONLY_FIRST + other_uses


def owns_memory(owner: object, name: str) -> bool:
    """Return whether only `owner` can reach the memory of the NumPy array in an attribute."""
    while _count_of_attribute(owner, name) <= _ONLY_IN_ATTRIBUTE:
        array = getattr(owner, name)
        if array.__class__ is not np.ndarray:
            break
        if array.base is None:
            return bool(array.flags.owndata)
        owner, name = array, "base"
    return False


def with_bases(array: np.ndarray) -> list[object]:
    """Return an array, and those whose memory it views, each of which the one before refers to."""
    return [array, *with_bases(array.base)] if isinstance(array.base, np.ndarray) else [array]


def watch(chain: Sequence[object], other_uses: int) -> Iterator[bool]:
    """Tell, when asked, whether only known uses reach some objects, of which each holds the next.

    The count is made in C, so `True in watch(...)` still holds for the rest of its statement.
    """
    known = len(chain) * (_ONLY_IN_CONTAINER + 1) - 1 + other_uses
    return map(known.__ge__, map(sum, [_counts(chain)]))


# Generators that are kept suspended for ever, since one that ends is linked to its last caller.
_idle_runners: list[Generator[None, Callable[[], None], None]] = []


def _runner() -> Generator[None, Callable[[], None], None]:
    while True:
        (yield)()


def isolated(function: Callable[..., _Result], *arguments: object) -> _Result:
    """Return `function(*arguments)`, where no frame that it leaves behind leads to its caller's.

    JAX's tracing leaves frames in reference cycles. Through them, every value that any caller held
    would look live until the garbage collector happened to run. A suspended generator's frame has
    no caller, so the function is called from one.
    """
    results: list[_Result] = []
    errors: list[Exception] = []

    def run() -> None:
        try:
            results.append(function(*arguments))
        except Exception as error:
            errors.append(error)

    try:
        runner = _idle_runners.pop()
    except IndexError:
        next(runner := _runner())
    runner.send(run)
    _idle_runners.append(runner)
    if errors:
        raise errors.pop()
    return results[0]
