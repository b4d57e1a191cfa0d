"""Objects that either library can build, and exact comparison, for the checkpoint tests."""

import argparse
import collections
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
import torch

import jtorch

CLASSIC_DTYPES = ["bool", "uint8", "int8", "int16", "int32", "int64", "float16", "bfloat16"]
CLASSIC_DTYPES += ["float32", "float64", "complex64", "complex128"]
NEWER_DTYPES = ["uint16", "uint32", "uint64", "float8_e4m3fn", "float8_e5m2", "float8_e4m3fnuz"]
NEWER_DTYPES += ["float8_e5m2fnuz", "float8_e8m0fnu"]


def assert_same(got, want, at="root", own=jtorch):
    """Assert that `got`, made of `own`'s classes, exactly equals PyTorch's `want`."""
    if isinstance(want, torch.Tensor):
        _assert_same_tensor(got, want, at, own)
    elif isinstance(want, torch.dtype):
        assert got is getattr(own, str(want).split(".")[-1]), at
    elif isinstance(want, torch.device):
        assert isinstance(got, own.device) and str(got) == str(want), at
    elif isinstance(want, torch.Size):
        assert isinstance(got, own.Size) and tuple(got) == tuple(want), at
    elif isinstance(want, torch.nn.Module):
        assert (type(got), got.training) == (getattr(own.nn, type(want).__name__), want.training)
        for part in ("named_children", "named_parameters", "named_buffers"):
            members = [dict(getattr(module, part)()) for module in (got, want)]
            assert_same(*members, f"{at}.{part}", own)
    elif isinstance(want, (dict, list, tuple)):
        assert (type(got), len(got)) == (type(want), len(want)), at
        assert not isinstance(want, dict) or list(got) == list(want), at
        assert getattr(got, "_metadata", None) == getattr(want, "_metadata", None), at
        for key in want if isinstance(want, dict) else range(len(want)):
            assert_same(got[key], want[key], f"{at}[{key!r}]", own)
    else:
        assert (type(got), getattr(got, "dtype", 0)) == (type(want), getattr(want, "dtype", 0)), at
        np.testing.assert_equal(got, want, at)


def _assert_same_tensor(got, want, at, own):
    assert isinstance(got, own.Tensor), at
    assert isinstance(got, own.nn.Parameter) == isinstance(want, torch.nn.Parameter), at
    for field in ("dtype", "shape", "device", "requires_grad", "is_sparse"):
        assert_same(getattr(got, field), getattr(want, field), f"{at}.{field}", own)
    if want.device.type != "meta":  # repr tells -0.0 from 0.0 and equates NaNs.
        ours, theirs = (repr((t.to_dense() if t.is_sparse else t).tolist()) for t in (got, want))
        assert ours.split() == theirs.split(), at


def load_like_pytorch(path, **options):
    """Load `path`, assert that PyTorch loads the same, and return our result."""
    got = jtorch.load(path, **options)
    assert_same(got, torch.load(path, **options))
    return got


class CheckpointFiles:
    """Fixtures for test classes that have PyTorch write their files."""

    @pytest.fixture
    def path(self, tmp_path):
        torch.manual_seed(0)
        return tmp_path / "model.pt"

    @pytest.fixture(params=["zip", "legacy"])
    def write(self, request, path):
        """Save with PyTorch, optionally as if the storages were on the given devices."""

        def save(obj, tags=torch.serialization.location_tag, **options):
            zipped = request.param == "zip"
            with mock.patch("torch.serialization.location_tag", side_effect=tags):
                torch.save(obj, path, _use_new_zipfile_serialization=zipped, **options)
            return path

        return save


def extremes(lib, name):
    dtype = getattr(lib, name)
    if name == "bool" or "float8" in name:
        return lib.tensor([0.25, 0.0 if name == "bool" else 1.0, 16.0]).to(dtype)
    if "int" in name:
        return lib.tensor([np.iinfo(name).min, 1, np.iinfo(name).max], dtype=dtype)
    info, first = torch.finfo(getattr(torch, name)), 0.1 - 2j if "complex" in name else 0.1
    return lib.tensor([first, -0.0, info.max, info.tiny, -np.inf, np.nan], dtype=dtype)


def with_a_view(tensor):
    return [tensor, tensor[1:]]


def grid(lib):
    return lib.arange(48.0).reshape(2, 2, 3, 4)


def network(lib):
    nn = lib.nn
    features = nn.Conv2d(2, 2, 3, padding=1), nn.BatchNorm2d(2), nn.ReLU(), nn.Flatten()
    return nn.Sequential(*features, nn.Linear(24, 3))


def train(lib, steps, states=()):
    """Return the states of a model, its optimizer and its scheduler after more steps."""
    net = lib.nn.Linear(4, 2)
    net.load_state_dict({"weight": lib.ones(2, 4), "bias": lib.zeros(2)})
    optimizer = lib.optim.AdamW(net.parameters(), lr=0.1)
    scheduler = lib.optim.lr_scheduler.MultiStepLR(optimizer, [1, 3])
    parts = net, optimizer, scheduler
    for part, state in zip(parts, states):
        part.load_state_dict(state)
    for _ in range(steps):
        optimizer.zero_grad()
        net(grid(lib)).square().mean().backward()
        optimizer.step()
        scheduler.step()
    return [part.state_dict() for part in parts]


# Each builds the same object on either library, so it serves both directions.
VIEWS = {
    "offset": lambda m: grid(m)[1, :, 1:, 1::2],
    "permuted": lambda m: grid(m).permute(3, 0, 2, 1),
    "channels_last": lambda m: grid(m).contiguous(memory_format=m.channels_last),
    "expanded": lambda m: m.arange(3).reshape(3, 1).expand(2, 3, 4),
}
OBJECTS = {
    **VIEWS,
    **{n: lambda m, n=n: with_a_view(extremes(m, n)) for n in CLASSIC_DTYPES + NEWER_DTYPES},
    "zero_dim": lambda m: [m.tensor(2.5), m.tensor(7), m.tensor(True), grid(m)[1, 1, 1, 1]],
    "empty": lambda m: [m.zeros(0), m.zeros(2, 0, 3, dtype=m.int64), grid(m)[:0], m.ones(1)],
    "meta": lambda m: m.empty(2, 3, device="meta").t(),
    "conjugate": lambda m: m.tensor([1 + 2j, 4 - 3j]).conj(),
    "parameters": lambda m: [m.nn.Parameter(grid(m), requires_grad=r) for r in (True, False)],
    "requires_grad": lambda m: [grid(m).requires_grad_(), grid(m).requires_grad_() * 2],
    "sparse_coo": lambda m: m.sparse_coo_tensor([[0, 2, 0], [1, 0, 1]], [1.0, 2.0, 4.0], (3, 2)),
    "descriptors": lambda m: [m.Size([2, 3]), m.bfloat16, m.device("cpu"), m.device("cuda", 1)],
    "python": lambda m: {1: (None, {3, 4}), (2, "é"): [b"\x00\xff", bytearray(b"a"), 2**70, 1j]},
}
# PyTorch refuses these by default, although rebuilding them runs no code from the file.
PLAIN_DATA = {
    "namespace": lambda: {"args": argparse.Namespace(lr=0.1, out=Path("run")), "w": torch.ones(2)},
    "numpy_scalars": lambda: {"best": np.float64(0.9), "epoch": np.int64(3), "w": torch.ones(2)},
    "numpy_array": lambda: [np.arange(6, dtype=np.int16).reshape(2, 3).T, torch.ones(2)],
    "containers": lambda: [collections.defaultdict(list, a=[1]), frozenset({2}), range(3), b""],
}
