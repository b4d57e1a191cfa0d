"""Checkpoints: PyTorch's results, on every execution path."""

import pickle

import pytest

import jtorch as torch
from tests.helpers import STEPS, Box, close, descend, linear, pytorch_file, saved

pytestmark = pytest.mark.usefixtures("engine")


def test_round_trip_keeps_dtypes_and_structure(tmp_path):
    tensors = [
        torch.tensor([2**60 + 1]),
        torch.tensor(0.1, dtype=torch.float64),
        torch.tensor([1.5], dtype=torch.bfloat16),
        torch.tensor([True, False]),
        torch.zeros(0, 3),
    ]
    torch.save({"tensors": tensors, "epoch": (3, None)}, tmp_path / "state.pt")
    loaded = torch.load(tmp_path / "state.pt")
    assert loaded["epoch"] == (3, None)
    assert [(t.dtype, t.shape, t.tolist()) for t in loaded["tensors"]] == [
        (t.dtype, t.shape, t.tolist()) for t in tensors
    ]


def test_views_still_share_memory_after_loading():
    base = torch.zeros(2, 2)
    whole, column = torch.load(saved([base, base[:, 1]]))
    column.add_(1)
    assert whole.tolist() == [[0, 1], [0, 1]]
    assert base.sum().item() == 0


def test_file_from_a_gpu_loads_with_map_location():
    for target in ("cpu", torch.device("cpu"), {"cuda:5": "cpu"}):
        file = pytorch_file([1, 2], size=[2], stride=[1], location="cuda:5")
        tensor = torch.load(file, map_location=target)
        assert (tensor.device.type, tensor.tolist()) == ("cpu", [1, 2])


def test_file_with_strides_and_an_offset():
    file = pytorch_file(range(8), size=[3, 2], stride=[1, 4], offset=1)
    assert torch.load(file).tolist() == [[1, 5], [2, 6], [3, 7]]


def test_arbitrary_objects_need_weights_only_false():
    state = {"best": Box(1, 0.5)}
    with pytest.raises(pickle.UnpicklingError):
        torch.load(saved(state))
    assert torch.load(saved(state), weights_only=False) == state


def test_load_state_dict_copies_in_place_and_checks_keys():
    layer, source = linear([[1.0]]), torch.tensor([[5.0]], dtype=torch.float64)
    weight = layer.weight
    layer.load_state_dict({"weight": source})
    source.zero_()
    assert layer.weight is weight
    assert (weight.item(), weight.dtype) == (5, torch.float32)
    for bad in ({}, {"weight": source, "extra": source}, {"weight": torch.ones(2, 1)}):
        with pytest.raises(RuntimeError):
            layer.load_state_dict(bad)


def test_resumed_training_matches_uninterrupted_training():
    def build():
        layer = linear([[1.0, -2.0]])
        optimizer = torch.optim.Adam(layer.parameters(), lr=0.1)
        return layer, optimizer, torch.optim.lr_scheduler.StepLR(optimizer, 7, gamma=0.5)

    def train(layer, optimizer, scheduler):
        for _ in range(STEPS):
            descend(optimizer, (layer(torch.ones(2)) - 9).pow(2).sum())
            scheduler.step()

    original, resumed = build(), build()
    train(*original)
    file = saved([part.state_dict() for part in original])
    train(*original)
    for part, state in zip(resumed, torch.load(file)):
        part.load_state_dict(state)
    train(*resumed)
    close(resumed[0].weight, original[0].weight.tolist())
    assert resumed[2].get_last_lr() == pytest.approx([0.1 * 0.5**11])
