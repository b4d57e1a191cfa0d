"""Resizing, versions and the older forms of in-place ops."""

import ctypes
import warnings

import jax
import pytest

import jtorch as torch


def test_resize_as_same_shape_keeps_values():
    x = torch.arange(6.0).view(2, 3).t()
    before = x.tolist()
    assert x.resize_as_(torch.empty(3, 2)).tolist() == before


def test_version_is_kept_when_data_is_assigned():
    x = torch.zeros(2)
    x.add_(1)
    before = x._version
    x.data = torch.ones(2)
    assert x._version == before


def test_old_positional_alpha():
    x = torch.ones(2)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        assert torch.add(x, 2, x).tolist() == torch.addcmul(x, 2, x, x).tolist() == [3, 3]


def test_masked_fill_on_expanded_tensor():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        assert torch.ones(1).expand(3).masked_fill_(torch.ones(3).bool(), 0).tolist() == [0, 0, 0]


def test_resize_after_data_ptr():
    x = torch.tensor([1.0, 2.0])
    x.data_ptr()
    assert x.resize_(5).shape == (5,)


def test_resize_with_memory_format():
    assert torch.empty(0).resize_(1, 2, 3, 3, memory_format=torch.channels_last).stride(1) == 1


def test_uint8_mask_warns():
    with pytest.warns(UserWarning, match="uint8"):
        torch.ones(2)[torch.tensor([1, 0], dtype=torch.uint8)]


def test_float_as_dim():
    torch.ones(2, 2).sum(0)
    with pytest.raises(TypeError):
        torch.ones(2, 2).sum(0.0)


def test_overflowing_resize_raises_instead_of_aborting():
    x = torch.empty((), dtype=torch.float64)
    with pytest.raises(RuntimeError):
        x.resize_(2**31, 2**30)
    assert x.shape == ()


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_a_dlpack_consumer_writes_to_the_tensor_and_to_no_clone(dtype):
    x = torch.ones(4, dtype=dtype)
    before, capsule = x.clone(), x.__dlpack__()
    after = x.clone()
    pointer_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )
    address = ctypes.c_void_p.from_address(pointer_of(capsule, b"dltensor")).value
    ctypes.memset(address, 0, x.nbytes)
    assert (x.sum().item(), before.sum().item(), after.sum().item()) == (0, 4, 4)
    assert str(jax.dlpack.from_dlpack(x).dtype) == str(dtype).removeprefix("torch.")
