"""Helpers for the tests of what reimplementations and lazy back ends tend to get wrong."""

import collections
import io
import os
import pickle
import struct
import sys
import zipfile

import numpy as np
import pytest

import jtorch as torch

STEPS = 40  # Long enough for an executor to notice a loop and start replaying it.
TIMEOUT = 120

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

Sample = collections.namedtuple("Sample", "box label")
Box = collections.namedtuple("Box", "corner score")


def close(tensor, expected, tol=1e-5):
    actual, expected = np.array(tensor.tolist()), np.asarray(expected)
    assert actual.shape == expected.shape
    np.testing.assert_allclose(actual, expected, rtol=tol, atol=tol)


def normal(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape).astype(np.float32)


def leaf(values):
    return torch.tensor(values, requires_grad=True)


def grad_of(function, values):
    x = leaf(values)
    function(x).sum().backward()
    return x.grad.tolist()


def linear(weight):
    layer = torch.nn.Linear(len(weight[0]), len(weight), bias=False)
    with torch.no_grad():
        layer.weight.copy_(torch.tensor(weight))
    return layer


def descend(optimizer, loss):
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()


def loader(dataset, **options):
    if options.get("num_workers"):
        options["timeout"] = TIMEOUT
    return torch.utils.data.DataLoader(dataset, **options)


def saved(obj):
    file = io.BytesIO()
    torch.save(obj, file)
    file.seek(0)
    return file


def pytorch_file(storage, *, size, stride, offset=0, location="cpu"):
    """One float32 tensor in PyTorch's file format, built without the library under test."""

    def text(value):
        return pickle.BINUNICODE + struct.pack("<I", len(value)) + value.encode()

    def number(value):
        return pickle.BININT + struct.pack("<i", value)

    def group(*items):
        return pickle.MARK + b"".join(items) + pickle.TUPLE

    def name(module, attribute):
        return pickle.GLOBAL + f"{module}\n{attribute}\n".encode()

    kind = name("torch", "FloatStorage")
    reference = group(text("storage"), kind, text("0"), text(location), number(len(storage)))
    arguments = group(
        reference + pickle.BINPERSID,
        number(offset),
        group(*map(number, size)),
        group(*map(number, stride)),
        pickle.NEWFALSE,
        name("collections", "OrderedDict") + group() + pickle.REDUCE,
    )
    call = name("torch._utils", "_rebuild_tensor_v2") + arguments + pickle.REDUCE
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("weights/data.pkl", pickle.PROTO + b"\x02" + call + pickle.STOP)
        archive.writestr("weights/byteorder", "little")
        archive.writestr("weights/data/0", np.array(storage, dtype="<f4").tobytes())
        archive.writestr("weights/version", "3\n")
    file.seek(0)
    return file


def resident_mib():
    with open("/proc/self/statm") as file:
        return int(file.read().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20


class Computed:
    """A map-style dataset whose items come from a function of the index."""

    def __init__(self, length, function):
        self.length, self.function = length, function

    def __len__(self):
        return self.length

    def __getitem__(self, index):
        return self.function(index)
