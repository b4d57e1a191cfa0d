"""The headers of a zip file, and where one ends."""

import struct

from jtorch.serialization._checksums import PIECE
from jtorch.serialization._source import Source

LOCAL = struct.Struct("<4s5H3I2H")
CENTRAL = struct.Struct("<4s6H3I5H2I")
END64 = struct.Struct("<4sQ2H2I4Q")
LOCATOR64 = struct.Struct("<4sIQI")
END = struct.Struct("<4s4H2IH")
LOCAL_MARK, CENTRAL_MARK, DESCRIPTOR_MARK = b"PK\x03\x04", b"PK\x01\x02", b"PK\x07\x08"
END64_MARK, LOCATOR64_MARK, END_MARK = b"PK\x06\x06", b"PK\x06\x07", b"PK\x05\x06"


def end_at(source: Source, position: int) -> int | None:
    """Return where the zip at the start of `source` ends, if its end record is at `position`.

    The record of a zip that follows it, or lies within it, counts from another start.
    """
    if not END64.size <= position <= source.size - END.size:
        return None
    tail = source.exactly(position - LOCATOR64.size, LOCATOR64.size + END.size, "the end record")
    locator_mark, _, end64_start, _ = LOCATOR64.unpack_from(tail)
    mark, *_, directory_size, directory_start, comment_size = END.unpack_from(tail, LOCATOR64.size)
    expected = directory_start + directory_size
    if locator_mark == LOCATOR64_MARK:
        expected = end64_start + END64.size + LOCATOR64.size
    if mark != END_MARK or expected != position:
        return None
    return min(position + END.size + comment_size, source.size)


def first_end(source: Source) -> int | None:
    """Search `source` for the end of the zip at its start."""
    for start in range(0, source.size, PIECE):
        count = min(PIECE + len(END_MARK) - 1, source.size - start)
        data, found = source.exactly(start, count, "the records"), -1
        while (found := data.find(END_MARK, found + 1)) >= 0:
            if end := end_at(source, start + found):
                return end
    return None
