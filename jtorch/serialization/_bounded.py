"""A pickle reader that calls nothing itself and uses memory in proportion to its input.

The C unpickler offers no hook on calls or on setting state, and allocates whatever a length
field asks for. This takes the standard library's Python one and replaces those opcodes.
"""

import pickle
import struct
from collections.abc import Callable, Iterable
from typing import Any, ClassVar

from jtorch.serialization._budget import ENTRY, OBJECT, REFERENCE, Budget
from jtorch.serialization._errors import DamagedFileError

MAX_KEY_DEPTH = 100
# Opcodes that push a reference or a small number, or only move what is on the stack.
_LIGHT = frozenset(
    pickle.NONE + pickle.NEWTRUE + pickle.NEWFALSE + pickle.BININT1 + pickle.EMPTY_TUPLE
    + pickle.BINGET + pickle.LONG_BINGET + pickle.APPEND + pickle.APPENDS
)  # fmt: skip
_NUMBERS = frozenset(pickle.BININT2 + pickle.BININT + pickle.BINFLOAT)
_MALFORMED = (
    ArithmeticError,
    AttributeError,
    LookupError,
    RecursionError,
    TypeError,
    ValueError,
    pickle.UnpicklingError,
)


class RefusedError(pickle.UnpicklingError):
    """The pickle asks for something that safe loading does not do."""


def _metered(code: int, handle: Callable[[Any], None]) -> Callable[[Any], None]:
    cost = REFERENCE if code in _LIGHT else 2 * REFERENCE if code in _NUMBERS else OBJECT

    def spend_and_handle(unpickler: Any) -> None:
        unpickler.spend(cost)
        handle(unpickler)

    return spend_and_handle


class BoundedUnpickler(pickle._Unpickler):
    """Parses a pickle within a budget. Subclasses say what globals, calls and state mean."""

    stack: list[Any]
    proto: int
    read: Any
    pop_mark: Any
    dispatch: ClassVar[dict[int, Any]] = dict(pickle._Unpickler.dispatch)

    def __init__(self, file: Any, budget: Budget, **options: Any) -> None:
        super().__init__(file, **options)
        self._unframed_read = file.read
        self.spend = budget.spend
        if budget.needs_metering:
            metered = {code: _metered(code, handle) for code, handle in self.dispatch.items()}
            vars(self)["dispatch"] = metered
        self.foreign_error: BaseException | None = None

    def call(self, function: Any, args: tuple[Any, ...]) -> Any:
        """Return what stands for `function(*args)`."""
        raise NotImplementedError

    def create(self, cls: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """Return what stands for `cls.__new__(cls, *args, **kwargs)`."""
        raise NotImplementedError

    def set_state(self, target: Any, state: Any) -> None:
        """Give `target` its pickled state."""
        raise NotImplementedError

    def container(self, target: Any, items: list[Any]) -> Any:
        """Return the container that receives the `items` meant for `target`."""
        raise NotImplementedError

    def load(self) -> Any:
        """Read one pickle; whatever is wrong with it is reported as damage."""
        try:
            return super().load()
        except (DamagedFileError, RefusedError):
            raise
        except (EOFError, struct.error, *_MALFORMED) as error:
            if error is self.foreign_error:
                raise
            if isinstance(error, UnicodeDecodeError):
                cause = "has text in another encoding. If Python 2 wrote it, pass encoding='latin1'"
            elif isinstance(error, (EOFError, struct.error)) or not self.read(1):
                cause = "is truncated: its pickle ends early. Copy or download it again"
            else:
                cause = f"is damaged: its pickle is malformed ({type(error).__name__}: {error})"
            raise DamagedFileError(f"load: the file {cause}.") from error

    def check_keys(self, keys: Iterable[Any], depth: int = 0) -> None:
        """Refuse keys whose hash would overflow the C stack or take exponential time."""
        for key in keys:
            if isinstance(key, (tuple, frozenset)):
                if depth == MAX_KEY_DEPTH:
                    raise DamagedFileError(f"load: a key is nested more than {depth} levels deep.")
                self.spend(ENTRY * len(key))
                self.check_keys(key, depth + 1)

    def get_extension(self, code: int) -> None:
        raise RefusedError(f"load: the pickle uses extension code {code}, which hides a global.")

    def _instantiate(self, cls: Any, args: list[Any]) -> None:
        self.stack.append(self.call(cls, tuple(args)))

    def _protocol(self) -> None:
        self.load_proto()  # type: ignore[attr-defined]
        if self.proto < 4:  # There are no frames, so skip the layer that costs a call per read.
            self.read = self._unframed_read

    def _arguments(self) -> tuple[Any, ...]:
        args = self.stack.pop()
        if type(args) is not tuple:
            raise TypeError(f"arguments must be a tuple, not {type(args).__name__}")
        return args

    def _reduce(self) -> None:
        args = self._arguments()
        self.stack[-1] = self.call(self.stack[-1], args)

    def _new(self) -> None:
        args = self._arguments()
        self.stack[-1] = self.create(self.stack[-1], args, {})

    def _new_with_keywords(self) -> None:
        kwargs, args = self.stack.pop(), self._arguments()
        self.stack[-1] = self.create(self.stack[-1], args, kwargs)

    def _build(self) -> None:
        state = self.stack.pop()
        self.set_state(self.stack[-1], state)

    def _extend(self, items: list[Any]) -> None:
        target = self.container(self.stack[-1], items)
        type(target).extend(target, items)  # The file may have given the instance an attribute.

    def _update(self, items: list[Any]) -> None:
        keys = items[::2]
        self.check_keys(keys)
        target = self.container(self.stack[-1], items)
        if not hasattr(target, "keys"):
            raise TypeError(f"a {type(target).__name__} has no keys")
        for key, value in zip(keys, items[1::2], strict=True):
            target[key] = value

    def _dict(self) -> None:
        items = self.pop_mark()
        self.stack.append({})
        self._update(items)

    def _members(self) -> list[Any]:
        items = self.pop_mark()
        self.check_keys(items)
        return items

    def _add_items(self) -> None:
        items = self._members()
        set.update(self.container(self.stack[-1], items), items)

    def _frozenset(self) -> None:
        items = self._members()
        self.stack.append(frozenset(items))

    def _bytearray(self) -> None:
        (length,) = struct.unpack("<Q", self.read(8))
        self.stack.append(bytearray(self.read(length)))

    dispatch[pickle.PROTO[0]] = _protocol
    dispatch[pickle.REDUCE[0]] = _reduce
    dispatch[pickle.NEWOBJ[0]] = _new
    dispatch[pickle.NEWOBJ_EX[0]] = _new_with_keywords
    dispatch[pickle.BUILD[0]] = _build
    dispatch[pickle.APPEND[0]] = lambda self: self._extend([self.stack.pop()])
    dispatch[pickle.APPENDS[0]] = lambda self: self._extend(self.pop_mark())
    dispatch[pickle.SETITEM[0]] = lambda self: self._update([self.stack.pop(-2), self.stack.pop()])
    dispatch[pickle.SETITEMS[0]] = lambda self: self._update(self.pop_mark())
    dispatch[pickle.DICT[0]] = _dict
    dispatch[pickle.ADDITEMS[0]] = _add_items
    dispatch[pickle.FROZENSET[0]] = _frozenset
    dispatch[pickle.BYTEARRAY8[0]] = _bytearray
    # Out-of-band buffers are never part of a checkpoint.
    del dispatch[pickle.NEXT_BUFFER[0]], dispatch[pickle.READONLY_BUFFER[0]]
