"""The safetensors format: a JSON table of names, dtypes and shapes, then the raw bytes."""

import json
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import jtorch
from jtorch._tensor import Tensor, from_storage, is_dense
from jtorch.serialization._errors import DamagedFileError, brief
from jtorch.serialization._locations import Locator
from jtorch.serialization._rebuild import checked_numel
from jtorch.serialization._source import ALIGNMENT, Source, bytes_of

_LENGTH_BYTES = 8
_MAX_HEADER = 100_000_000  # The format's own limit.
_METADATA = "__metadata__"
_DTYPES = {
    "BOOL": "bool",
    "BF16": "bfloat16",
    "C64": "complex64",
    "F8_E4M3": "float8_e4m3fn",
    "F8_E4M3FNUZ": "float8_e4m3fnuz",
    "F8_E5M2": "float8_e5m2",
    "F8_E5M2FNUZ": "float8_e5m2fnuz",
    "F8_E8M0": "float8_e8m0fnu",
    **{f"F{bits}": f"float{bits}" for bits in (16, 32, 64)},
    **{f"I{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"U{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
}
_CODES = {name: code for code, name in _DTYPES.items()}


class Entry(NamedTuple):
    """One tensor of a safetensors file; `start` counts from the start of the file."""

    dtype: jtorch.dtype
    shape: tuple[int, ...]
    start: int
    nbytes: int


def read_header(source: Source) -> dict[str, Entry]:
    """Return the file's table, having checked that the tensors tile its data exactly."""
    length = int.from_bytes(source.exactly(0, _LENGTH_BYTES, "the header"), "little")
    if length > _MAX_HEADER:
        raise DamagedFileError(f"load: the file is damaged: its header claims {length} bytes.")
    text, end = source.exactly(_LENGTH_BYTES, length, "the header"), _LENGTH_BYTES + length
    try:
        table = json.loads(text.decode())
    except (ValueError, RecursionError) as error:
        raise DamagedFileError(f"load: the safetensors header is damaged: {error}") from None
    entries = {name: _entry(name, row, end) for name, row in table.items() if name != _METADATA}
    for name, entry in sorted(entries.items(), key=lambda item: (item[1].start, item[1].nbytes)):
        if entry.start != end:
            raise DamagedFileError(
                f"load: the file is damaged: tensor {name!r} overlaps another or leaves a gap."
            )
        source.require(entry.start, entry.nbytes, f"tensor {name!r}")
        end += entry.nbytes
    return entries


def _entry(name: str, row: Any, data_start: int) -> Entry:
    match row:
        case {"dtype": str(code), "shape": [*shape], "data_offsets": [int(start), int(end)]}:
            if code not in _DTYPES:
                raise NotImplementedError(f"load: tensor {name!r} has the unknown dtype {code!r}.")
            dtype = getattr(jtorch, _DTYPES[code])
            if end - start == checked_numel(shape) * dtype.itemsize:
                return Entry(dtype, tuple(shape), data_start + start, end - start)
    raise DamagedFileError(
        f"load: the file is damaged: the entry of tensor {name!r} is {brief(row)}."
    )


def read_safetensors(source: Source, locator: Locator) -> dict[str, Tensor]:
    """Return every tensor of the file, by name."""

    def read(name: str, entry: Entry) -> Tensor:
        def contents() -> Any:
            data = source.array(entry.start, entry.nbytes, f"tensor {name!r}")
            return data.view(entry.dtype.numpy)

        storage = locator.place(contents, entry.nbytes, "cpu")
        return from_storage(storage, entry.dtype, entry.shape)

    return {name: read(name, entry) for name, entry in read_header(source).items()}


def check_tensors(tensors: Any) -> None:
    """Raise unless the format can hold `tensors`."""
    advice = "Use another suffix, such as .pt, to save anything else."
    if not isinstance(tensors, Mapping):
        raise TypeError(
            f"save: safetensors holds a dict of tensors, got {type(tensors).__name__}. {advice}"
        )
    for name, tensor in tensors.items():
        if not isinstance(name, str) or name == _METADATA or not isinstance(tensor, Tensor):
            raise TypeError(
                "save: safetensors holds a flat dict from names to tensors, but "
                f"{name!r} maps to a {type(tensor).__name__}. {advice}"
            )
        if tensor.dtype.name not in _CODES or not is_dense(tensor) or tensor.device.type == "meta":
            raise ValueError(
                f"save: safetensors cannot hold {name!r}, a {tensor.layout} tensor of "
                f"{tensor.dtype} on {tensor.device}. {advice}"
            )


def write_safetensors(write: Callable[[Any], object], tensors: Mapping[str, Tensor]) -> None:
    """Write tensors that passed `check_tensors`. Ones that share memory are each written whole."""
    # The format allows no padding, so only this order keeps every element aligned.
    widest_first = sorted(tensors, key=lambda name: -tensors[name].dtype.itemsize)
    table: dict[str, Any] = {_METADATA: {"format": "pt"}, **dict.fromkeys(tensors)}
    end = 0
    for name in widest_first:
        tensor = tensors[name]
        start, end = end, end + tensor.numel() * tensor.dtype.itemsize
        code = _CODES[tensor.dtype.name]
        table[name] = {"dtype": code, "shape": list(tensor.shape), "data_offsets": [start, end]}
    header = json.dumps(table, separators=(",", ":")).encode()
    header += b" " * (-(_LENGTH_BYTES + len(header)) % ALIGNMENT)
    write(len(header).to_bytes(_LENGTH_BYTES, "little") + header)
    for name in widest_first:
        write(bytes_of(tensors[name]._host()).data)
