"""Writes PyTorch's default container: an uncompressed zip, with one record per storage."""

import struct
import zipfile
from collections.abc import Callable, Iterable
from typing import Any

from jtorch.serialization import _zip_format as headers
from jtorch.serialization._checksums import LEAST_SHARED, Checksummer, crc32, pieces_of
from jtorch.serialization._source import ALIGNMENT
from jtorch.serialization._storages import StorageBytes
from jtorch.serialization._zip import get_crc32_options

_OVERFLOW = 0xFFFFFFFF  # In a 32-bit field: the value is in the zip64 extra field.
_UTF8_NAMES, _CRC_AFTER_DATA = 0x800, 0x8
_VERSION, _EPOCH = 45, 0x21
_COMMON = _VERSION, _UTF8_NAMES | _CRC_AFTER_DATA, zipfile.ZIP_STORED, 0, _EPOCH
_DESCRIPTOR, _DESCRIPTOR64 = struct.Struct("<4s3I"), struct.Struct("<4sI2Q")
_PADDINGS = [struct.pack(f"<2sH{size}x", b"FB", size) for size in range(ALIGNMENT)]


def write_zip(
    write: Callable[[Any], object],
    pickled: bytes,
    storages: Iterable[StorageBytes],
    record_byte_order: bool = True,
) -> None:
    """Write a zip checkpoint from front to back, so that the target need not seek."""
    with Checksummer() as checksummer:
        writer = _ZipWriter(write, checksummer if get_crc32_options() else None)
        writer.add("data.pkl", pickled)
        writer.add(".storage_alignment", b"%d" % ALIGNMENT)
        if record_byte_order:
            writer.add("byteorder", b"little")
        for key, data, is_volatile in storages:
            writer.add(f"data/{key}", data, is_volatile)
        writer.add("version", b"3\n")
        writer.finish()


class _ZipWriter:
    """`zipfile` cannot align records, and spends several times longer on each small one."""

    def __init__(self, write: Callable[[Any], object], checksummer: Checksummer | None) -> None:
        self._write, self._checksummer = write, checksummer
        self._position = 0
        self._directory: list[bytes] = []

    def add(self, name: str, data: Any, is_volatile: bool = False) -> None:
        path, size, start = b"archive/" + name.encode(), len(data), self._position
        size32, extra, descriptor = size, b"", _DESCRIPTOR
        if size >= _OVERFLOW:
            size32, extra, descriptor = _OVERFLOW, _zip64_field(size, size), _DESCRIPTOR64
        extra += _PADDINGS[-(start + headers.LOCAL.size + len(path) + len(extra) + 4) % ALIGNMENT]
        fields = *_COMMON, 0, size32, size32, len(path), len(extra)
        header = headers.LOCAL.pack(headers.LOCAL_MARK, *fields) + path + extra
        self._position += len(header) + size + descriptor.size

        if size < LEAST_SHARED:
            unwritten = b"".join((header, data))
            crc = crc32(unwritten[len(header) :]) if self._checksummer else 0
        else:
            self._write(header)
            unwritten, crc = b"", self._stream(data, is_volatile)
        self._write(unwritten + descriptor.pack(headers.DESCRIPTOR_MARK, crc, size, size))

        extra = _zip64_field(size, size, start) if self._position >= _OVERFLOW else b""
        place = len(path), len(extra), 0, 0, 0, 0, min(start, _OVERFLOW)
        entry = headers.CENTRAL_MARK, _VERSION, *_COMMON, crc, size32, size32, *place
        self._directory.append(headers.CENTRAL.pack(*entry) + path + extra)

    def _stream(self, data: Any, is_volatile: bool) -> int:
        """Write many bytes, and return their CRC."""
        if not self._checksummer:
            self._write(memoryview(data))
            return 0
        started = []
        for piece in pieces_of(data):
            # The checksum must be that of the very bytes that are written.
            frozen = bytes(piece) if is_volatile else piece
            started.append(self._checksummer.start(frozen))
            self._write(frozen)
        return self._checksummer.finish(started)

    def finish(self) -> None:
        directory, count, start = b"".join(self._directory), len(self._directory), self._position
        size, count16 = len(directory), min(count, 0xFFFF)
        wide = headers.END64.size - 12, _VERSION, _VERSION, 0, 0, count, count, size, start
        narrow = 0, 0, count16, count16, min(size, _OVERFLOW), min(start, _OVERFLOW), 0
        self._write(directory)
        self._write(headers.END64.pack(headers.END64_MARK, *wide))
        self._write(headers.LOCATOR64.pack(headers.LOCATOR64_MARK, 0, start + size, 1))
        self._write(headers.END.pack(headers.END_MARK, *narrow))


def _zip64_field(*values: int) -> bytes:
    if max(values) < _OVERFLOW:
        return b""
    large = [value for value in values if value >= _OVERFLOW]
    return struct.pack(f"<2H{len(large)}Q", 1, 8 * len(large), *large)
