"""Reads PyTorch's default container: a zip of one pickle and one record per storage."""

import struct
import zipfile
import zlib
from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np

from jtorch.serialization import _zip_format as headers
from jtorch.serialization._budget import EXPANSION
from jtorch.serialization._checksums import (
    LEAST_SHARED,
    Checksummer,
    Piece,
    crc32,
    pieces_of,
    verify_crc,
)
from jtorch.serialization._errors import DamagedFileError
from jtorch.serialization._source import Source, aligned_bytes
from jtorch.serialization._storages import Archive

_INFLATED_AT_ONCE = 1 << 14

_compute_crc32 = True


def get_crc32_options() -> bool:
    """Return whether `save` writes checksums."""
    return _compute_crc32


def set_crc32_options(compute_crc32: bool) -> None:
    """Choose whether `save` writes checksums, and whether `load` checks those of mapped tensors."""
    global _compute_crc32
    _compute_crc32 = compute_crc32


class ZipArchive(Archive):
    """Reads the records of the zip at the start of a source, and checks them against their CRCs.

    Storages are read inside a `with` block, whose end raises if a large one was damaged.
    """

    def __init__(self, source: Source) -> None:
        self._source = source
        self._checksummer = Checksummer()
        self._checking: list[tuple[list[Piece], int, str]] = []
        # More may follow it: another save, or the rest of a longer one that it overwrote.
        end = headers.end_at(source, source.size - headers.END.size)
        try:
            self._open(end or headers.first_end(source) or source.size)
        except DamagedFileError:
            if not end or (earlier := headers.first_end(source) or end) == end:
                raise
            self._open(earlier)

    def _open(self, size: int) -> None:
        self.size = self._source.size = size
        try:
            with zipfile.ZipFile(self._source) as directory:
                entries = directory.infolist()
            if min((entry.header_offset for entry in entries), default=0) != 0:
                raise ValueError("it has only that of a later archive")
        except (zipfile.BadZipFile, NotImplementedError, ValueError, struct.error) as error:
            raise DamagedFileError(
                "load: the file is truncated or damaged: failed finding the central directory at "
                f"the end of the zip archive ({error}). Copy or download it again."
            ) from None
        # Records that overlap would let a small file fill any amount of memory.
        self._source.require(0, sum(entry.compress_size for entry in entries), "the records")
        self._entries = _records_beside_the_pickle(entries)
        self._has_checksums = any(entry.CRC for entry in entries)
        self.pickled = self._bytes("data.pkl")
        order = self._bytes("byteorder") if "byteorder" in self._entries else b"little"
        if order not in (b"little", b"big"):
            raise DamagedFileError(f"load: the file has an unknown byte order, {order[:16]!r}.")
        self.big_endian = order == b"big"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: Any, *details: object) -> None:
        with self._checksummer:
            if kind is None or issubclass(kind, Exception):  # Damage may be the error's cause.
                for pieces, expected, what in self._checking:
                    verify_crc(self._checksummer.finish(pieces), expected, what)

    def read(self, key: str, nbytes: int) -> np.ndarray:
        """Return the bytes of one storage."""
        name = f"data/{key}"
        entry, what = self._entries.get(name), f"record {name!r}"
        if entry is None or entry.file_size != nbytes:
            found = "is missing" if entry is None else f"has {entry.file_size}"
            raise DamagedFileError(
                f"load: the file is damaged: {what} should have {nbytes} bytes, but it {found}."
            )
        if entry.compress_type != zipfile.ZIP_STORED:
            return self._checked(entry, what)
        if not self._has_checksums or self._source.maps(nbytes):
            return self._unchecked(entry, what)
        if nbytes < LEAST_SHARED:
            return self._checked(entry, what)
        pieces: list[Piece] = []
        start, begin = self._start(entry, what), self._checksummer.start
        data = self._source.array(start, nbytes, what, lambda piece: pieces.append(begin(piece)))
        self._checking.append((pieces, entry.CRC, what))
        return data

    def postponed_check(self, key: str) -> Callable[[], None] | None:
        """Return the check of a mapped record, which reads all of it."""
        entry = self._entries.get(name := f"data/{key}")
        if entry is None or not self._source.maps(entry.file_size):
            return None
        if (
            entry.compress_type == zipfile.ZIP_STORED
            and self._has_checksums
            and get_crc32_options()
        ):
            what = f"record {name!r}"
            return partial(_verify_mapped, self._unchecked(entry, what), entry.CRC, what)
        return None

    def _bytes(self, name: str) -> bytes:
        return self._checked(self._entries[name], f"record {name!r}").tobytes()

    def _checked(self, entry: zipfile.ZipInfo, what: str) -> np.ndarray:
        data = self._unchecked(entry, what)
        if self._has_checksums:
            verify_crc(crc32(data.data), entry.CRC, what)
        return data

    def _unchecked(self, entry: zipfile.ZipInfo, what: str) -> np.ndarray:
        start = self._start(entry, what)
        if entry.compress_type == zipfile.ZIP_DEFLATED:
            return self._inflate(entry, start, what)
        return self._source.array(start, entry.file_size, what)

    def _start(self, entry: zipfile.ZipInfo, what: str) -> int:
        """Return where a record's data starts, having checked that it can be read."""
        header = self._source.exactly(entry.header_offset, headers.LOCAL.size, what)
        mark, *_, name_size, extra_size = headers.LOCAL.unpack(header)
        if mark != headers.LOCAL_MARK:
            raise DamagedFileError(f"load: the file is damaged: {what} has no header.")
        if entry.flag_bits & 1:
            raise DamagedFileError(f"load: {what} is encrypted. Unzip it and zip it again.")
        is_plain = (
            entry.compress_type == zipfile.ZIP_STORED and entry.file_size == entry.compress_size
        )
        if not is_plain and entry.compress_type != zipfile.ZIP_DEFLATED:
            raise DamagedFileError(f"load: {what} is damaged, or compressed but not by deflate.")
        return entry.header_offset + headers.LOCAL.size + name_size + extra_size

    def _inflate(self, entry: zipfile.ZipInfo, start: int, what: str) -> np.ndarray:
        damaged = f"load: the file is damaged: {what} does not inflate to {entry.file_size} bytes."
        if entry.file_size > entry.compress_size * EXPANSION:
            raise DamagedFileError(damaged)
        data, filled = aligned_bytes(entry.file_size), 0
        inflater, end = zlib.decompressobj(-zlib.MAX_WBITS), start + entry.compress_size
        step = _INFLATED_AT_ONCE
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


def _verify_mapped(data: np.ndarray, expected: int, what: str) -> None:
    with Checksummer() as checksummer:
        found = checksummer.finish([checksummer.start(piece) for piece in pieces_of(data)])
    verify_crc(found, expected, what)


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
