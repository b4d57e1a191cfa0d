"""Sparse tensors on GPUs."""

import pytest

import jtorch


def sparse(device):
    return jtorch.sparse_coo_tensor([[0, 2]], [5.0, 7.0], (3,), device=device)


def test_backend_and_type_name():
    on_cpu, on_gpu = sparse("cpu"), sparse("cuda")
    assert [t.options().backend() for t in (on_cpu, on_gpu)] == ["SparseCPU", "SparseCUDA"]
    assert on_cpu.to_string() == "SparseCPUFloatType"
    assert not on_gpu.options().type_equal(on_gpu.to_dense().options())


def test_dense_and_sparse_do_not_copy_into_each_other():
    with pytest.raises(RuntimeError):
        jtorch.zeros(3, device="cuda").copy_(sparse("cuda"))


def test_guard_taken_from_a_sparse_tensor():
    with jtorch.cuda.device_of(sparse("cuda:1")):
        assert jtorch.cuda.current_device() == 1
