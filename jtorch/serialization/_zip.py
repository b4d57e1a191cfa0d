"""PyTorch's default container: an uncompressed zip of one pickle and one record per storage."""

import struct
import zipfile
import zlib
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from jtorch.serialization._errors import DamagedFileError
from jtorch.serialization._source import ALIGNMENT, CHUNK, Source, aligned_bytes

_LOCAL = struct.Struct("<4s5H3I2H")
_CENTRAL = struct.Struct("<4s6H3I5H2I")
_END64 = struct.Struct("<4sQ2H2I4Q")
_LOCATOR64 = struct.Struct("<4sIQI")
_END = struct.Struct("<4s4H2IH")
_OVERFLOW = 0xFFFFFFFF  # In a 32-bit field: the value is in the zip64 extra field.
_VERSION, _UTF8_NAMES, _EPOCH = 45, 0x800, 0x21
_MAX_DEFLATE_RATIO = 1032

_compute_crc32 = True


def get_crc32_options() -> bool:
    """Return whether `save` writes checksums."""
    return _compute_crc32


def set_crc32_options(compute_crc32: bool) -> None:
    """Choose whether `save` writes checksums. Without them, `load` cannot notice damage."""
    global _compute_crc32
    _compute_crc32 = compute_crc32


class ZipArchive:
    """Reads the records of a zip checkpoint and checks them against their CRCs."""

    def __init__(self, source: Source) -> None:
        self._source = source
        try:
            with zipfile.ZipFile(source) as directory:
                entries = directory.infolist()
        except (zipfile.BadZipFile, NotImplementedError, ValueError, struct.error) as error:
            raise DamagedFileError(
                "load: the file is truncated or damaged: failed finding the central directory at "
                f"the end of the zip archive ({error}). Copy or download it again."
            ) from None
        # Records that overlap would let a small file fill any amount of memory.
        source.require(0, sum(entry.compress_size for entry in entries), "the records")
        self._entries = _records_beside_the_pickle(entries)
        self._has_checksums = any(entry.CRC for entry in entries)
        self.pickled = self._record("data.pkl").tobytes()
        order = self._record("byteorder").tobytes() if "byteorder" in self._entries else b"little"
        if order not in (b"little", b"big"):
            raise DamagedFileError(f"load: the file has an unknown byte order, {order[:16]!r}.")
        self.big_endian = order == b"big"

    def read(self, key: str, nbytes: int) -> np.ndarray:
        """Return the bytes of one storage."""
        name = f"data/{key}"
        entry = self._entries.get(name)
        if entry is None or entry.file_size != nbytes:
            found = "is missing" if entry is None else f"has {entry.file_size}"
            raise DamagedFileError(
                f"load: the file is damaged: record {name!r} should have {nbytes} bytes, "
                f"but it {found}."
            )
        # Checking a mapped record would read all of it, which is what mapping avoids.
        return self._record(name, verify=self._has_checksums and not self._source.is_mapped)

    def _record(self, name: str, verify: bool = True) -> np.ndarray:
        entry, what = self._entries[name], f"record {name!r}"
        header = _LOCAL.unpack(self._source.exactly(entry.header_offset, _LOCAL.size, what))
        if header[0] != b"PK\x03\x04":
            raise DamagedFileError(f"load: the file is damaged: {what} has no header.")
        start = entry.header_offset + _LOCAL.size + header[-2] + header[-1]
        if entry.flag_bits & 1:
            raise DamagedFileError(f"load: {what} is encrypted. Unzip it and zip it again.")
        if entry.compress_type == zipfile.ZIP_STORED and entry.file_size == entry.compress_size:
            if not verify:
                return self._source.array(start, entry.file_size, what)
            data, crc = self._source.array_and_crc(start, entry.file_size, what)
        elif entry.compress_type == zipfile.ZIP_DEFLATED:
            data = self._inflate(entry, start, what)
            crc = zlib.crc32(data.data)
        else:
            raise DamagedFileError(f"load: {what} is damaged, or compressed but not by deflate.")
        if self._has_checksums:
            verify_crc(crc, entry.CRC, what)
        return data

    def _inflate(self, entry: zipfile.ZipInfo, start: int, what: str) -> np.ndarray:
        damaged = f"load: the file is damaged: {what} does not inflate to {entry.file_size} bytes."
        if entry.file_size > entry.compress_size * _MAX_DEFLATE_RATIO:
            raise DamagedFileError(damaged)
        data, filled = aligned_bytes(entry.file_size), 0
        inflater, end = zlib.decompressobj(-zlib.MAX_WBITS), start + entry.compress_size
        step = CHUNK // 16
        try:
            for position in range(start, end, step):
                piece = self._source.exactly(position, min(step, end - position), what)
                piece = inflater.decompress(piece)
                data.data[filled : filled + len(piece)] = piece
                filled += len(piece)
        except (zlib.error, ValueError):
            raise DamagedFileError(damaged) from None
        if filled != entry.file_size:
            raise DamagedFileError(damaged)
        return data


def verify_crc(found: int, expected: int, what: str) -> None:
    """Raise unless the CRC-32 that was found for `what` is the expected one."""
    if found != expected:
        raise DamagedFileError(
            f"load: the file is damaged: {what} does not match its CRC checksum. "
            "Copy or download it again."
        )


def _records_beside_the_pickle(entries: list[zipfile.ZipInfo]) -> dict[str, zipfile.ZipInfo]:
    names = [entry.filename for entry in entries]
    found = next((name for name in names if name.partition("/")[2] == "data.pkl"), None)
    if found is None:
        raise DamagedFileError(
            f"load: this zip archive is not a checkpoint: it has no data.pkl, only {names[:5]}."
        )
    folder = found.removesuffix("data.pkl")
    if folder + "constants.pkl" in names:
        raise DamagedFileError(
            "load: the file is a TorchScript archive, which holds a program that only PyTorch can "
            "run. Export its weights there: torch.save(torch.jit.load(path).state_dict(), other)."
        )
    return {
        name.removeprefix(folder): entry
        for name, entry in zip(names, entries)
        if name.startswith(folder)
    }


def write_zip(
    write: Callable[[Any], object],
    pickled: bytes,
    storages: Iterable[tuple[str, np.ndarray]],
    record_byte_order: bool = True,
) -> None:
    """Write a zip checkpoint from front to back, so that the target need not seek."""
    writer = _ZipWriter(write)
    writer.add("data.pkl", pickled)
    writer.add(".storage_alignment", b"%d" % ALIGNMENT)
    if record_byte_order:
        writer.add("byteorder", b"little")
    for key, data in storages:
        writer.add(f"data/{key}", data.data)
    writer.add("version", b"3\n")
    writer.finish()


class _ZipWriter:
    """`zipfile` cannot align records, and spends several times longer on each small one."""

    def __init__(self, write: Callable[[Any], object]) -> None:
        self._write = write
        self._position = 0
        self._directory: list[bytes] = []

    def add(self, name: str, data: bytes | memoryview) -> None:
        path, size, start = b"archive/" + name.encode(), len(data), self._position
        crc = zlib.crc32(data) if _compute_crc32 else 0
        size32, start32 = min(size, _OVERFLOW), min(start, _OVERFLOW)
        shared = _VERSION, _UTF8_NAMES, zipfile.ZIP_STORED, 0, _EPOCH, crc, size32, size32

        extra = _zip64_field(size, size)
        padding = -(start + _LOCAL.size + len(path) + len(extra) + 4) % ALIGNMENT
        extra += struct.pack(f"<2sH{padding}x", b"FB", padding)
        header = _LOCAL.pack(b"PK\x03\x04", *shared, len(path), len(extra)) + path + extra
        self._write(header)
        self._write(data)
        self._position += len(header) + size

        extra = _zip64_field(size, size, start)
        fields = *shared, len(path), len(extra), 0, 0, 0, 0, start32
        self._directory.append(_CENTRAL.pack(b"PK\x01\x02", _VERSION, *fields) + path + extra)

    def finish(self) -> None:
        directory, count, start = b"".join(self._directory), len(self._directory), self._position
        size, count16 = len(directory), min(count, 0xFFFF)
        wide = _END64.size - 12, _VERSION, _VERSION, 0, 0, count, count, size, start
        narrow = 0, 0, count16, count16, min(size, _OVERFLOW), min(start, _OVERFLOW), 0
        self._write(directory)
        self._write(_END64.pack(b"PK\x06\x06", *wide))
        self._write(_LOCATOR64.pack(b"PK\x06\x07", 0, start + size, 1))
        self._write(_END.pack(b"PK\x05\x06", *narrow))


def _zip64_field(*values: int) -> bytes:
    if max(values) < _OVERFLOW:
        return b""
    large = [value for value in values if value >= _OVERFLOW]
    return struct.pack(f"<2H{len(large)}Q", 1, 8 * len(large), *large)
