"""What the native reader and writer of safetensors need from tensors."""

import ctypes

import numpy as np

import jtorch as torch


def test_floats_at_any_offset_of_a_file_are_read_and_aligned(tmp_path):
    values = np.arange(20_000, dtype=np.float32)
    (tmp_path / "f").write_bytes(b"abc" + values.tobytes())
    whole = torch.UntypedStorage.from_file(str(tmp_path / "f"), nbytes=3 + values.nbytes)
    tensor = torch.asarray(whole[3:], dtype=torch.uint8).view(torch.float32).reshape(-1, 4)
    assert tensor.T._host().flags.aligned  # NumPy multiplies unaligned arrays far more slowly.
    tensor.add_(1)
    assert tensor[-1].tolist() == (values[-4:] + 1).tolist()
    assert (tmp_path / "f").read_bytes()[3:] == values.tobytes()


def test_an_address_holds_the_elements_and_tells_aliases_from_copies():
    tensor = torch.arange(4, dtype=torch.int32) * 2
    copy, tail = tensor.clone(), tensor[1:]
    assert list((ctypes.c_int32 * 3).from_address(tail.data_ptr())) == [2, 4, 6]
    assert tail.untyped_storage().data_ptr() == tensor.data_ptr() != copy.data_ptr()
