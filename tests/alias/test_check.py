"""What `--check` finds. `test_redirect.py` runs it as a command."""

import importlib
import json
import sys
import textwrap

import pytest

from jtorch._alias.check import check


def found(path):
    return [f"{each.place.partition(':')[2]}:{each.line} {each.problem}" for each in check([path])]


def in_notebook(folder, *sources):
    cells = [{"cell_type": "code", "source": each} for each in sources]
    (folder / "n.ipynb").write_text(json.dumps({"cells": cells}))
    return [each.split(" is missing")[0] for each in found(folder / "n.ipynb")]


def test_a_variable_is_not_taken_for_an_import(tmp_path):
    source = """\
        try:
            import torch.nn.functional as F
            from torch import nn, optim
        except ImportError:
            nn = None
        def parameter(F, *nn): return F.a, nn.b, optim.first
        def local():
            optim = optim.second()
            optim.step()
        def importing():
            import torch.fft as late
            from scipy import optim
            return late.third, optim.minimize
        class Settings:
            nn = 3
            def method(self): return nn.fourth, late.c, lambda F: F.d
        [F.e for F in F.fifth], nn.sixth
        for F in []: F.f
    """
    (tmp_path / "a.py").write_text(textwrap.dedent(source))
    names = [each.split()[1].rpartition(".")[2] for each in found(tmp_path / "a.py")]
    assert names == ["first", "second", "third", "fourth", "fifth", "sixth"]


def test_ipythons_syntax_is_read_with_its_line_numbers(tmp_path):
    pytest.importorskip("IPython")
    cells = [
        "\n\n!pip install \\\n  this\nimport torch\nfiles = !ls\ntorch.ones?\ntorch.a",
        "%%bash\nif [ -f x ]; then torch.b; fi",
        "%%time\nx = (1\n  % torch.c)\n%timeit -n 3 y = torch.d(1)",
    ]
    assert in_notebook(tmp_path, *cells) == [
        "cell 1:8 torch.a",
        "cell 3:3 torch.c",
        "cell 3:4 torch.d",
    ]


def test_a_broken_cell_is_reported_and_the_rest_are_checked(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "IPython.core.inputtransformer2", None)
    broken, missing = in_notebook(tmp_path, "import torch\n!ls", "1\nx = !ls", "torch.a")
    assert broken.startswith("cell 2:2 unreadable") and broken.endswith("pip install IPython")
    assert missing == "cell 3:1 torch.a"


def test_a_missing_extra_is_named_with_its_install_line(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "tensorboardX", None)
    for name in ("jtorch.utils.tensorboard", "jtorch.utils.tensorboard.writer"):
        monkeypatch.delitem(sys.modules, name, raising=False)
    monkeypatch.delitem(vars(importlib.import_module("jtorch.utils")), "tensorboard", raising=False)
    (tmp_path / "a.py").write_text("from torch.utils.tensorboard import FileWriter")
    (message,) = found(tmp_path / "a.py")
    assert message.endswith("`tensorboard` extra: pip install tensorboardX")
