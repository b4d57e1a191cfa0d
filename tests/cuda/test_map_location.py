"""Loading tensors onto other devices."""

import pytest

import jtorch
from tests.helpers import saved

GRID = [[1.0, 2.0], [3.0, 4.0]]


def test_to_the_cpu():
    for target in (lambda storage, _: storage, {"cuda:0": "cpu"}, "cpu", jtorch.device("cpu")):
        tensor = jtorch.load(saved(jtorch.tensor(GRID).cuda()), map_location=target)
        assert isinstance(tensor, jtorch.FloatTensor)
        assert tensor.tolist() == GRID


def test_to_the_gpu():
    for target in (
        lambda storage, _: storage.cuda(0),
        {"cpu": "cuda:0"},
        "cuda:0",
        jtorch.device("cuda"),
        jtorch.device("cuda", 0),
    ):
        tensor = jtorch.load(saved(jtorch.tensor(GRID)), map_location=target)
        assert isinstance(tensor, jtorch.cuda.FloatTensor)
        assert (tensor.get_device(), tensor.tolist()) == (0, GRID)


def test_a_missing_gpu_is_named():
    with pytest.raises(RuntimeError, match="map_location"):
        jtorch.load(saved(jtorch.ones(1)), map_location="cuda:63")


def test_each_tensor_returns_to_its_own_device_unless_mapped():
    tensors = [jtorch.ones(1, device=name) for name in ("cpu", "cuda:0", "cuda:1")]
    assert [t.get_device() for t in jtorch.load(saved(tensors))] == [-1, 0, 1]
    moved = jtorch.load(saved(tensors), map_location={"cuda:1": "cuda:0"})
    assert [t.get_device() for t in moved] == [-1, 0, 0]
