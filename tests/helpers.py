"""What tests in several folders share."""

import collections
import contextlib
import importlib
import io
import os
import pickle
import signal
import struct
import subprocess
import sys
import textwrap
import warnings
import zipfile
from pathlib import Path

import numpy as np
import pytest

import jtorch as torch

ROOT = Path(__file__).parents[1]
STEPS = 40  # Long enough for an executor to notice a loop and start replaying it.
TIMEOUT = 120

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files and signals")

Sample = collections.namedtuple("Sample", "box label")
Box = collections.namedtuple("Box", "corner score")


def close(tensor, expected, tol=1e-5):
    actual, expected = np.array(tensor.tolist()), np.asarray(expected)
    assert actual.shape == expected.shape
    np.testing.assert_allclose(actual, expected, rtol=tol, atol=tol)


def both(program):
    """Return what `program(library)` gives on jtorch, then on PyTorch."""
    return program(torch), program(importlib.import_module("torch"))


def reactions(call):
    """Return what `call(library)` raises, or else whether it warns, on jtorch and on PyTorch."""

    def reaction(library):
        library.set_warn_always(True)
        try:
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always")
                call(library)
        except Exception as error:
            return type(error).__name__
        finally:
            library.set_warn_always(False)
        return "warning" if caught else None

    return both(reaction)


def assert_close(actual, expected, tol=1e-5):
    """Assert that tensors, or nested containers of them, agree in dtype, shape and value."""
    if isinstance(expected, dict):
        assert list(actual) == list(expected)
        assert_close(list(actual.values()), list(expected.values()), tol)
    elif isinstance(expected, list | tuple):
        assert len(actual) == len(expected)
        for pair in zip(actual, expected):
            assert_close(*pair, tol)
    elif hasattr(expected, "is_floating_point"):
        assert (str(actual.dtype), tuple(actual.shape)) == (str(expected.dtype), expected.shape)
        values = np.array(actual.tolist()), np.array(expected.tolist())
        if expected.is_floating_point() or expected.is_complex():
            np.testing.assert_allclose(*values, rtol=tol, atol=tol)
        else:
            np.testing.assert_array_equal(*values)
    elif isinstance(expected, float):
        np.testing.assert_allclose(actual, expected, rtol=tol, atol=tol)
    else:
        assert actual == expected


PRELUDE = """
import gc, io, os, random, resource, signal, sys, threading, time
import numpy as np
import jtorch as torch
nn, F = torch.nn, torch.nn.functional
gc.freeze()  # Shortens the exit.
def cap(gigabytes):
    resource.setrlimit(resource.RLIMIT_DATA, (int(gigabytes * 2**30),) * 2)
def data_gb():
    return int(open("/proc/self/status").read().split("VmData:")[1].split()[0]) / 2**20
def peak_mb():
    status = open("/proc/self/status").read()
    return int(status.split("VmHWM:")[1].split()[0]) >> 10
"""
TRAINING = """
torch.manual_seed(0); random.seed(0)
model = nn.Sequential(nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, 1))
optimizer = torch.optim.Adam(model.parameters())
x, y = torch.randn(64, 64), torch.randn(64, 1)
def step():
    optimizer.zero_grad(); loss = F.mse_loss(model(x), y); loss.backward(); optimizer.step()
    return loss.item()
for _ in range(150): step()
"""


def script(folder, *parts, prelude=PRELUDE, launcher=(), seconds=TIMEOUT, **variables):
    """Run a script in its own process group, which is killed afterwards. Return its output."""
    (folder / "main.py").write_text(prelude + "".join(map(textwrap.dedent, parts)))
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONHASHSEED"}
    environment |= {"PYTHONPATH": str(ROOT), **variables}
    with open(folder / "out", "w") as out, open(folder / "errors", "w") as errors:
        child = subprocess.Popen(
            [sys.executable, *launcher, "main.py"],
            cwd=folder,
            env=environment,
            stdout=out,
            stderr=errors,
            start_new_session=True,
        )
    try:
        code = child.wait(seconds)
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)
    assert code == 0, f"exit {code}: " + (folder / "errors").read_text()[-2000:]
    return (folder / "out").read_text().strip()


def python(*arguments, cwd=None, **variables):
    """Run this Python, with this checkout on its path, and return the completed process."""
    return subprocess.run(
        [sys.executable, *map(str, arguments)],
        capture_output=True,
        text=True,
        timeout=2 * TIMEOUT,
        cwd=cwd,
        env=os.environ | {"PYTHONPATH": str(ROOT), **variables},
    )


def randn(*shape, seed=0):
    return torch.tensor(np.random.RandomState(seed).randn(*shape).astype("float32"))


def normal(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape).astype(np.float32)


def stored_in(tensor, order):
    """Return a tensor's elements with its dimensions in this order in memory, outermost first."""
    return tensor.permute(order).contiguous().permute(np.argsort(order).tolist())


def order_of(tensor):
    """Return the order in memory of the dimensions along which a tensor moves."""
    moving = [dim for dim, size in enumerate(tensor.shape) if size > 1 and tensor.stride(dim)]
    return sorted(moving, key=tensor.stride, reverse=True)


def every_step(function, steps=100):
    """Yield the results of a plain loop, and then that of a step that is certainly compiled."""
    for _ in range(steps):
        yield function().numpy()
    with torch.engine.mode("fused"):
        last = function().numpy()
    yield last


def leaf(values):
    return torch.tensor(values, requires_grad=True)


def with_grad(grad):
    """Return a parameter of zeros that has this gradient."""
    parameter = torch.nn.Parameter(torch.zeros_like(grad))
    parameter.grad = grad
    return parameter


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
        options.setdefault("timeout", TIMEOUT)
    return torch.utils.data.DataLoader(dataset, **options)


def saved(obj, **options):
    file = io.BytesIO()
    torch.save(obj, file, **options)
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
