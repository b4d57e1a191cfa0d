"""Rewrites the names of jtorch's globals in a finished pickle to PyTorch's.

A pickler insists on importing every name that it writes, so it cannot be told to write
`torch.*`. Renaming afterwards works with any pickler, and leaves the C one at full speed.
"""

import pickle
import pickletools
from collections.abc import Iterator

from jtorch.serialization._names import is_inside, torch_name

_PREFIX_WIDTHS = {
    pickletools.TAKEN_FROM_ARGUMENT1: 1,
    pickletools.TAKEN_FROM_ARGUMENT4: 4,
    pickletools.TAKEN_FROM_ARGUMENT4U: 4,
    pickletools.TAKEN_FROM_ARGUMENT8U: 8,
}
_ARGUMENT_SIZES = {ord(op.code): op.arg.n if op.arg else 0 for op in pickletools.opcodes}
_GLOBAL, _STACK_GLOBAL, _FRAME, _MEMOIZE = (
    pickle.GLOBAL + pickle.STACK_GLOBAL + pickle.FRAME + pickle.MEMOIZE
)
_GETS = pickle.BINGET + pickle.LONG_BINGET


def _opcodes(data: bytes) -> Iterator[tuple[int, int, int]]:
    """Yield each opcode, its start and its end; `pickletools.genops` also decodes, slowly."""
    start, length = 0, len(data)
    while start < length:
        code, end = data[start], start + 1
        size = _ARGUMENT_SIZES[code]
        if size >= 0:
            end += size
        elif size == pickletools.UP_TO_NEWLINE:
            for _ in range(2 if code == _GLOBAL else 1):
                end = data.index(b"\n", end) + 1
        else:
            width = _PREFIX_WIDTHS[size]
            end += width + int.from_bytes(data[end : end + width], "little")
        yield code, start, end
        start = end


def _global(module: str, name: str) -> bytes:
    return pickle.GLOBAL + "{}\n{}\n".format(*torch_name(module, name)).encode()


def _textual_edits(data: bytes) -> Iterator[tuple[int, int, bytes]]:
    """Up to protocol 3, a global is two lines of text."""
    last = data.rfind(pickle.GLOBAL + b"jtorch")
    for code, start, end in _opcodes(data):
        if start > last:
            return
        if code == _GLOBAL:
            module, name = data[start + 1 : end].decode().split()
            if is_inside(module, "jtorch"):
                yield start, end, _global(module, name)


def _stack_edits(data: bytes) -> Iterator[tuple[int, int, bytes]]:
    """From protocol 4, a global is two strings on the stack, which may come from the memo."""
    memo: list[slice] = []
    below = top = slice(0)
    for code, start, end in _opcodes(data):
        if code == _FRAME:  # Frames are optional, and their lengths would no longer be right.
            yield start, end, b""
        elif code == _MEMOIZE:
            memo.append(top)
        elif code in _GETS:
            below, top = top, memo[int.from_bytes(data[start + 1 : end], "little")]
        else:
            if code == _STACK_GLOBAL:
                module, name = (str(next(pickletools.genops(data[at]))[1]) for at in (below, top))
                if is_inside(module, "jtorch"):
                    yield start, end, pickle.POP * 2 + _global(module, name)
            below, top = top, slice(start, end)


def with_torch_names(data: bytes, protocol: int) -> bytes:
    """Return the pickle `data` with each global of jtorch replaced by PyTorch's name for it."""
    pieces: list[bytes] = []
    copied = 0
    for start, end, replacement in (_stack_edits if protocol >= 4 else _textual_edits)(data):
        pieces += data[copied:start], replacement
        copied = end
    return b"".join([*pieces, data[copied:]])
