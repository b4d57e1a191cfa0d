import json

import pytest

import jtorch
from tests.helpers import python

SCRIPT = """
import importlib.metadata, importlib.util, json, pickle, sys

import torch
import torch.nn.functional as F
import torch.onnx
from torch._ops import ops
from torch.export import Dim
from torch.nn.parallel.parallel_apply import parallel_apply
from torch.nn.parallel.replicate import replicate
from torch.optim.lr_scheduler import LambdaLR

import jtorch
import neighbour


def error_of(call):
    try:
        call()
    except Exception as error:
        return f"{type(error).__name__}: {error}"


class Workers(torch.utils.data.Dataset):
    def __getitem__(self, index):
        import torch

        return torch.__version__


torch.install_as_torch()
version = torch.__version__
print(json.dumps({
    "command": [__name__, *sys.argv[1:], neighbour.NAME],
    "same": [torch is jtorch, F is jtorch.nn.functional, sys.modules["torch.nn.init"] is
             jtorch.nn.init, LambdaLR is jtorch.optim.lr_scheduler.LambdaLR],
    "homes": [ops is torch.ops, parallel_apply is torch.nn.parallel.parallel_apply,
              replicate is torch.nn.parallel.replicate],
    "found": [bool(importlib.util.find_spec(name)) for name in ("torch.linalg", "torch.nope")],
    "version": [importlib.metadata.version("torch"), pickle.loads(pickle.dumps(version))],
    "order": [version >= "2.8", version < "2.100.1", version == "2.13", version > (2, 13, 0)],
    "worker": next(iter(torch.utils.data.DataLoader(Workers(), None, sampler=[0], num_workers=1))),
    "placeholder": [isinstance(torch.ones(1), Dim | None), error_of(Dim)],
    "onnx": [hasattr(torch.onnx, "export"), error_of(lambda: torch.onnx.export)],
}))
sys.exit(3)
"""


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    folder = tmp_path_factory.mktemp("script")
    (folder / "script.py").write_text(SCRIPT)
    (folder / "neighbour.py").write_text("NAME = 'beside'")
    done = python("-m", "jtorch", folder / "script.py", "--check", "-m")
    assert done.returncode == 3, done.stderr
    return json.loads(done.stdout)


def test_a_script_gets_its_arguments_and_its_folder(seen):
    assert seen["command"] == ["__main__", "--check", "-m", "beside"]


def test_torch_and_its_submodules_are_jtorch_itself(seen):
    assert seen["same"] == [True] * 4
    assert seen["found"] == [True, False]


def test_names_import_from_the_modules_that_define_them_in_pytorch(seen):
    assert seen["homes"] == [True] * 3


def test_the_version_is_pytorchs_and_compares_by_number(seen):
    assert seen["version"] == ["2.13.0+jtorch"] * 2
    assert seen["order"] == [True, True, True, False]


def test_workers_are_redirected_too(seen):
    assert seen["worker"] == "2.13.0+jtorch"


def test_an_imported_name_raises_by_name_when_called(seen):
    assert seen["placeholder"][0] is False
    assert "NotImplementedError: jtorch lacks torch.export.Dim" in seen["placeholder"][1]


def test_an_importable_module_is_truthful_about_its_contents(seen):
    assert seen["onnx"][0] is False
    assert "jtorch lacks torch.onnx.export: ONNX" in seen["onnx"][1]


def test_a_module_runs_as_main_and_its_spawned_processes_are_redirected(tmp_path):
    lines = [
        "import multiprocessing, sys, torch",
        "print(__name__, torch.__spec__.name, sys.argv[1], flush=True)",
        "if __name__ == '__main__': multiprocessing.get_context('spawn').Process().start()",
    ]
    (tmp_path / "tool.py").write_text("\n".join(lines))
    done = python("-m", "jtorch", "-m", "tool", "-h", cwd=tmp_path)
    assert done.stdout == "__main__ jtorch -h\n__mp_main__ jtorch -h\n", done.stderr


@pytest.mark.parametrize("target", ["__main__.py", "."])
def test_a_script_finds_the_weights_beside_it_and_is_still_main_at_exit(tmp_path, target):
    jtorch.save(jtorch.ones(1), tmp_path / "w.pt")
    lines = [
        "import atexit, os, sys, torch",
        "class Net(torch.nn.Module): pass",
        "atexit.register(lambda: torch.save(Net(), 'last.pt'))",
        "print(torch.load(os.path.dirname(__file__) + '/w.pt').item(), sys.argv[0])",
    ]
    (tmp_path / "__main__.py").write_text("\n".join(lines))
    done = python("-m", "jtorch", target, cwd=tmp_path)
    assert (done.stdout, done.stderr) == (f"1.0 {target}\n", "")
    assert (tmp_path / "last.pt").exists()


def test_only_installing_redirects_and_not_once_pytorch_is_imported():
    code = "import sys, jtorch; assert 'torch' not in sys.modules; sys.modules['torch'] = sys"
    done = python("-c", f"{code}; jtorch.install_as_torch()")
    assert "RuntimeError: install_as_torch(): PyTorch is already imported" in done.stderr


def test_check_lists_missing_names_with_their_lines_and_runs_nothing(tmp_path):
    lines = [
        "import torch as t, torch.nn.functional as F",
        "from torch.nn import Linear, Imaginary",
        "open('ran', 'w'); F.relu(t.zeros(1).sum()); t.float32.is_signed",
        "t.jit.load('m.pt'); t.backends.cudnn.benchmark = True",
        "t.cuda.CUDAGraph()",
    ]
    (tmp_path / "a.py").write_text("\n".join(lines))
    (tmp_path / "broken.py").write_text("x = 1\ndef (")
    cells = [{"cell_type": "code", "source": s} for s in ("import torch", "!ls\ntorch.nope()")]
    (tmp_path / "n.ipynb").write_text(json.dumps({"cells": cells}))
    done = python("-m", "jtorch", "--check", ".", cwd=tmp_path)
    assert [line.split(": ")[:2] for line in done.stdout.splitlines()] == [
        ["a.py:2", "torch.nn.Imaginary is missing"],
        ["a.py:4", "torch.jit.load is missing"],
        ["a.py:5", "torch.cuda.CUDAGraph can only be imported"],
        ["broken.py:2", "unreadable"],
        ["n.ipynb:cell 2:2", "torch.nope is missing"],
    ]
    assert done.returncode == 1
    assert not (tmp_path / "ran").exists()


def test_inspect_describes_a_checkpoint(tmp_path):
    jtorch.save({"weight": jtorch.ones(2, 3)}, tmp_path / "w.pt")
    done = python("-m", "jtorch", "--inspect", tmp_path / "w.pt")
    assert done.stdout == f"{jtorch.serialization.describe(tmp_path / 'w.pt')}\n"
