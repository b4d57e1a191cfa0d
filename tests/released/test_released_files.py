"""What a release saved still opens, whole; and what is saved now names nothing that may move."""

import inspect
import operator
import pickle
import pickletools
import pkgutil
import zipfile
from pathlib import Path

import pytest

import jtorch as torch
from jtorch import checkpoint
from jtorch._alias import moved
from tests.released.samples import CODECS, OBJECTS, can_pickle, public_callables, state

RELEASES = sorted(Path(__file__).parent.glob("[0-9]*"))
# The last two are PyTorch's own paths, which other packages import.
STABLE = {"jtorch._stable", "jtorch.utils.data._utils.collate", "jtorch.utils.data._utils.worker"}


def assert_like_new(name, found):
    make, use = OBJECTS[name]
    assert repr(use(found)) == repr(use(make()))


def read_sample(release, name, codec):
    with zipfile.ZipFile(release / "objects.zip") as archive:
        return CODECS[codec][1](archive.read(f"{name}.{codec}"))


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
class TestRelease:
    @pytest.mark.parametrize("name", ["zip.pt", "legacy.pt", "directory"])
    def test_state(self, release, name):
        found = torch.load(release / name)
        assert repr(found) == repr(state())
        found["grid"].zero_()
        assert not found["column"].any()

    def test_safetensors(self, release):
        assert torch.load(release / "flat.safetensors")["column"].tolist() == [1, 5, 9]

    def test_whole_module(self, release):
        assert torch.load(release / "module.pt", weights_only=False)(torch.ones(2)).tolist() == [3]

    def test_manager(self, release):
        manager = checkpoint.Manager(release / "run", keep_last=1, keep_best=1, mode="min")
        assert (manager.latest_step(), manager.best_step()) == (3, 2)
        pair = manager.load(2)
        assert (pair.left.item(), pair.right) == (2, "step")

    @pytest.mark.parametrize("codec", CODECS)
    @pytest.mark.parametrize("name", OBJECTS)
    def test_objects(self, release, name, codec):
        assert_like_new(name, read_sample(release, name, codec))

    def test_objects_in_a_directory(self, release):
        found = checkpoint.load(release / "objects", weights_only=False)
        assert len(found) == 5
        for name, obj in found.items():
            assert_like_new(name, obj)

    @pytest.mark.parametrize("codec", CODECS)
    def test_every_function_and_class_is_itself(self, release, codec):
        found = read_sample(release, "callables", codec)
        assert len(found) > 1000
        assert not [n for n, obj in found.items() if not is_form_of(obj, n)]


def is_form_of(obj, name):
    """Version 0.1.0 had one object for a function, its method and its body."""
    try:
        named = operator.attrgetter(name)(torch)
    except AttributeError:  # A module had only imported it, or has not been imported.
        named = getattr(torch, name.rpartition(".")[2], None) or pkgutil.resolve_name(
            f"jtorch.{name}"
        )
    own = getattr(named, "__name__", name)
    forms = [
        named,
        *(getattr(owner, each, None) for owner in (torch, torch.Tensor) for each in (own, name)),
    ]
    return any(inspect.unwrap(obj) is inspect.unwrap(form) for form in forms if form)


def test_every_moved_name_leads_somewhere():
    for old, new in moved.OBJECTS.items():
        module, _, name = old.rpartition(".")
        found = pickle.loads(f"cjtorch.{module}\n{name}\n.".encode())
        assert is_form_of(found, new), old


def private_modules(obj):
    operations = pickletools.genops(pickle.dumps(obj, 2))
    modules = {argument.split()[0] for op, argument, _ in operations if op.name == "GLOBAL"}
    return {name for name in modules if name.startswith("jtorch") and "._" in name} - STABLE


@pytest.mark.parametrize("name", OBJECTS)
def test_a_pickled_object_names_only_stable_modules(name):
    obj = OBJECTS[name][0]()
    assert not private_modules(obj)
    assert_like_new(name, pickle.loads(pickle.dumps(obj)))


def test_every_function_and_class_pickles_under_a_stable_name():
    found = {name: obj for name, obj in public_callables().items() if can_pickle(obj)}
    assert len(found) > 1000
    assert not {name: modules for name, obj in found.items() if (modules := private_modules(obj))}
