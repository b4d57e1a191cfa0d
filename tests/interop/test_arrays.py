"""Arrays to and from JAX and DLPack."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jtorch


def test_a_round_trip_makes_no_copy():
    array = jnp.arange(4.0)
    back = jtorch.to_jax(jtorch.from_jax(array))
    assert back.unsafe_buffer_pointer() == array.unsafe_buffer_pointer()


@pytest.mark.usefixtures("engine")
def test_later_writes_spare_arrays_that_jax_has_seen():
    given = jnp.ones(100_000)
    tensor = jtorch.from_jax(given)
    tensor[0] = 2
    taken = jtorch.to_jax(tensor)
    tensor[0] = 3
    assert (tensor[0].item(), np.asarray(taken)[0], np.asarray(given)[0]) == (3, 2, 1)


def test_an_array_returns_to_the_device_it_came_from():
    tensor = jtorch.from_jax(jtorch.to_jax(jtorch.ones(2, device="cuda:1")))
    assert ((tensor + 1).device, tensor.tolist()) == (jtorch.device("cuda:1"), [1, 1])


def test_64_bit_values_never_narrow_silently():
    assert jtorch.to_jax(jtorch.tensor([-5])).tolist() == [-5]
    with pytest.raises(OverflowError, match="jax_enable_x64"):
        jtorch.to_jax(jtorch.tensor([2**40]))
    with pytest.raises(TypeError, match="jax_enable_x64"):
        jtorch.to_jax(jtorch.ones(1, dtype=jtorch.float64))
    with jax.enable_x64(True):
        assert jtorch.to_jax(jtorch.tensor([2**40])).tolist() == [2**40]


def test_dlpack_shares_cpu_memory_both_ways():
    tensor = jtorch.zeros(2, 2)
    np.from_dlpack(tensor.t())[0, 1] = 1
    jtorch.from_dlpack(jtorch.utils.dlpack.to_dlpack(tensor))[0, 0] = 2
    assert tensor.tolist() == [[2, 0], [1, 0]]


def test_dlpack_carries_bfloat16():
    array = jnp.from_dlpack(jtorch.ones(2, dtype=jtorch.bfloat16))
    assert (array.dtype, jtorch.from_dlpack(array).tolist()) == (jnp.bfloat16, [1, 1])


def test_legacy_constructor_shares_an_array_of_its_own_dtype():
    array = np.zeros(3, "float32")
    shared, converted = jtorch.Tensor(array), jtorch.DoubleTensor(array)
    array += 1
    assert shared.tolist() == jtorch.Tensor(array[::-1]).tolist() == [1, 1, 1]
    assert converted.tolist() == [0, 0, 0]
