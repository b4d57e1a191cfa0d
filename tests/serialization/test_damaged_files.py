"""A file that is not whole gets an error that says so, quickly and in little memory."""

import argparse
import gzip
import io
import pickle
import random
import time
import tracemalloc
import zipfile

import numpy as np
import pytest

import jtorch as torch
from jtorch.serialization import DamagedFileError, describe
from tests.helpers import saved

MUTATIONS = 300
MAX_SECONDS, MAX_BYTES = 1.0, 8 << 20
CLEAN = DamagedFileError, pickle.UnpicklingError, EOFError, NotImplementedError


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    grid = torch.arange(12.0).reshape(3, 4)
    tensors = {"grid": grid, "column": grid[:, 1], "p": torch.nn.Parameter(torch.ones(2))}
    extras = {"args": argparse.Namespace(lr=0.1), "array": np.arange(3), "set": {(1, 2)}}
    extras |= {"dtype": torch.int8, "size": grid.shape, "device": grid.device}
    folder = tmp_path_factory.mktemp("whole")
    torch.save(tensors | extras, folder / "zip")
    torch.save(tensors | extras, folder / "legacy", _use_new_zipfile_serialization=False)
    torch.save(tensors, folder / "a.safetensors")
    return {path.name.removeprefix("a."): path.read_bytes() for path in folder.iterdir()}


def mutated(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 5])):
        at, length = rng.randrange(len(data)), rng.choice([1, 2, 4, 8])
        other = rng.randrange(len(data))
        data[at : at + length] = rng.choice(
            [
                bytes([data[at] ^ 1 << rng.randrange(8)]) + data[at + 1 : at + length],
                rng.randbytes(length),
                b"\xff" * length,
                data[other : other + length],
                b"",
            ]
        )
    return bytes(data)


def with_mutated_pickle(data, rng):
    """Checksums would stop every mutation before the unpickler saw it, so they are made anew."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(buffer, "w") as new:
        for name in old.namelist():
            record = old.read(name)
            new.writestr(name, mutated(record, rng) if name.endswith(".pkl") else record)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("kind", "mutate"),
    [("zip", mutated), ("zip", with_mutated_pickle), ("legacy", mutated), ("safetensors", mutated)],
)
def test_mutations_give_only_clean_errors(files, kind, mutate):
    rng, refused = random.Random(0), 0
    describe(io.BytesIO(files[kind]))
    for trial in range(MUTATIONS):
        data = mutate(files[kind], rng)
        read = describe if trial % 4 == 0 else lambda file: torch.load(file, map_location="cpu")
        tracemalloc.start()
        start = time.thread_time()
        try:
            read(io.BytesIO(data))
        except CLEAN:
            refused += 1
        finally:
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
        assert time.thread_time() - start < MAX_SECONDS and peak < MAX_BYTES, trial
    assert refused > MUTATIONS / 4


def test_a_mutated_zip_that_loads_has_the_right_values(files):
    rng, loaded = random.Random(1), 0
    for _ in range(MUTATIONS):
        try:
            state = torch.load(io.BytesIO(mutated(files["zip"], rng)))
        except CLEAN:
            continue
        loaded += 1
        assert state["grid"].flatten().tolist() == list(range(12))
    assert loaded


@pytest.mark.parametrize("kind", ["zip", "legacy", "safetensors"])
def test_every_truncation_is_called_one(files, kind):
    for length in range(1, len(files[kind]), 7):
        with pytest.raises(DamagedFileError, match="truncated"):
            torch.load(io.BytesIO(files[kind][:length]))


def other_zip(*names):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in names:
            archive.writestr(name, "")
    return buffer.getvalue()


IMPOSTORS = {
    "Git LFS": b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n",
    "HTML": b"\n<!DOCTYPE html><p>404</p>",
    "TorchScript": other_zip("m/data.pkl", "m/constants.pkl"),
    "no data.pkl": other_zip("arr_0.npy"),
    "plain pickle": pickle.dumps({"epoch": 3}),
    "compressed": gzip.compress(b"weights"),
}


@pytest.mark.parametrize("cause", IMPOSTORS)
def test_a_file_of_another_kind_is_named(cause):
    with pytest.raises(DamagedFileError, match=cause):
        torch.load(io.BytesIO(IMPOSTORS[cause]))


def test_an_empty_file_is_named():
    with pytest.raises(EOFError, match="empty"):
        torch.load(io.BytesIO())


def test_a_sparse_index_outside_its_size_is_refused():
    buffer = io.BytesIO()
    sparse = torch.sparse_coo_tensor([[77]], [1.0], (100,))
    torch.save(sparse, buffer, _use_new_zipfile_serialization=False)
    inside, outside = (index.to_bytes(8, "little") for index in (77, 100))
    with pytest.raises(DamagedFileError, match="100"):
        torch.load(io.BytesIO(buffer.getvalue().replace(inside, outside)))


def test_one_flipped_bit_in_a_large_tensor_is_noticed():
    buffer, values = io.BytesIO(), np.arange(700_001, dtype=np.int32)
    torch.save(torch.from_numpy(values), buffer)
    data = bytearray(buffer.getvalue())
    assert np.array_equal(torch.load(io.BytesIO(data)).numpy(), values)
    data[-5000] ^= 1
    with pytest.raises(DamagedFileError, match="CRC"):
        torch.load(io.BytesIO(data))


def test_a_mapped_tensor_is_checked_when_it_is_first_used(tmp_path):
    torch.save([torch.arange(5000), torch.arange(5000), torch.arange(5000)], path := tmp_path / "a")
    data = bytearray(path.read_bytes())
    data[-5000] ^= 1
    path.write_bytes(data)
    whole, unused, damaged = torch.load(path, mmap=True)
    assert (whole[-1].item(), damaged.shape) == (4999, (5000,))
    assert torch.load(saved(unused.untyped_storage())).nbytes() == 40_000
    for use in (damaged.tolist, lambda: saved(damaged), lambda: (damaged + 1).sum().item()):
        with pytest.raises(DamagedFileError, match="CRC"):
            use()
