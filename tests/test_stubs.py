"""What editors and `help()` show of ops."""

import inspect
import pydoc

import pytest

import jtorch
from tests.helpers import ROOT, python


def test_the_stubs_match_the_declarations():
    done = python(ROOT / "tools/generate.py", "--check")
    assert done.returncode == 0, done.stderr


def test_help_speaks_of_tensors_and_shows_out():
    text = pydoc.plain(pydoc.render_doc(jtorch.sin))
    assert "input: jtorch.Tensor" in text
    assert "out: jtorch.Tensor | None = None" in text
    assert "Array" not in text


@pytest.mark.parametrize(
    ("function", "names"),
    [
        (jtorch.cumsum, "input dim dtype out"),
        (jtorch.ones(1).cumsum, "dim dtype"),
        (jtorch.ones(1).add_, "other alpha"),
        (jtorch.ones(1).transpose_, "dim0 dim1"),
        (jtorch.narrow_copy, "input dim start length out"),
    ],
)
def test_each_form_has_its_own_signature(function, names):
    assert list(inspect.signature(function).parameters) == names.split()


def test_a_factory_names_its_keywords():
    assert {"dtype", "device", "requires_grad"} < set(inspect.signature(jtorch.zeros).parameters)
