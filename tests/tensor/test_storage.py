"""Storages and mapped files."""

import copy

import numpy as np
import pytest

import jtorch


def test_writes_to_a_storage_reach_its_tensors():
    tensor = jtorch.zeros(3, dtype=jtorch.int16)
    tensor.storage()[1] = 7
    tensor.untyped_storage()[4:] = 255
    assert tensor.tolist() == [0, 7, -1]
    assert isinstance(tensor.storage(), jtorch.ShortStorage)


def test_set_shares_memory_and_grows_it_when_needed():
    source, tensor = jtorch.ones(2), jtorch.empty(0)
    tensor.set_(source.untyped_storage(), 1, (3,)).fill_(4)
    assert (source.tolist(), tensor.tolist()) == ([1, 4], [4, 4, 4])


def test_version_counts_writes_through_any_view():
    tensor = jtorch.zeros(2)
    tensor[0].add_(1)
    tensor.tolist()
    assert tensor._version == 1


@pytest.mark.parametrize("shared", [False, True])
def test_writes_reach_a_mapped_file_only_if_it_is_shared(tmp_path, shared):
    path = tmp_path / "numbers"
    np.arange(3, dtype="float32").tofile(path)
    tensor = jtorch.from_file(str(path), shared, size=3)
    tensor[0] = 9
    assert tensor.tolist() == [9, 1, 2]
    assert np.fromfile(path, "float32")[0] == 9 * shared


def test_an_unaligned_slice_of_a_file_reads_as_any_dtype(tmp_path):
    path = tmp_path / "weights"
    path.write_bytes(b"abc" + np.array([1.5, 2], "float32").tobytes())
    storage = jtorch.UntypedStorage.from_file(path, nbytes=11)
    tensor = jtorch.asarray(storage[3:], dtype=jtorch.uint8).view(jtorch.float32)
    assert (tensor * 2).tolist() == [3, 4]
    with pytest.raises(RuntimeError, match="smaller than"):
        jtorch.UntypedStorage.from_file(path, nbytes=12)


def test_a_copy_of_a_storage_is_separate():
    tensor = jtorch.ones(2)
    storage = tensor.untyped_storage()
    assert storage.resizable() and copy.copy(storage).nbytes() == storage.cpu().nbytes() == 8
    for each in (storage, tensor.storage()):
        copy.copy(each).fill_(0)
    assert tensor.tolist() == [1, 1]


def test_a_storage_that_numpy_sees_is_not_resizable():
    array = np.ones(2)
    assert not jtorch.from_numpy(array).storage().resizable()


def test_frombuffer_shares_a_writable_buffer_and_spares_bytes():
    writable, fixed = bytearray(2), bytes(2)
    for buffer in (writable, fixed):
        jtorch.frombuffer(buffer, dtype=jtorch.uint8)[0] = 1
    assert (writable, fixed) == (b"\1\0", b"\0\0")
