"""What JAX is told to open on a machine of eight GPUs, whose driver is a stand-in."""

import ctypes
import types

import jax
import pytest

from jtorch._engine.platform import own_gpu


def count_eight(pointer):
    ctypes.cast(pointer, ctypes.POINTER(ctypes.c_int))[0] = 8
    return 0


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({"LOCAL_RANK": "5", "LOCAL_WORLD_SIZE": "8"}, "5"),
        ({"LOCAL_RANK": "9", "WORLD_SIZE": "16"}, "1"),
        ({"LOCAL_RANK": "0", "LOCAL_WORLD_SIZE": "1", "WORLD_SIZE": "2"}, "all"),
        ({"LOCAL_RANK": "1", "LOCAL_WORLD_SIZE": "2", "JTORCH_ALL_GPUS": "1"}, "all"),
        ({"WORLD_SIZE": "2"}, "all"),
    ],
)
def test_a_rank_that_shares_its_machine_opens_one_gpu(monkeypatch, variables, expected):
    driver = types.SimpleNamespace(cuInit=lambda flags: 0, cuDeviceGetCount=count_eight)
    monkeypatch.setattr(ctypes, "CDLL", lambda name: driver)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    with own_gpu.only(own_gpu.chosen(virtual_gpus=0)):
        assert jax.config.read("jax_cuda_visible_devices") == expected
    assert jax.config.read("jax_cuda_visible_devices") == "all"
