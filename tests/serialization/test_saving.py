"""`save` round-trips, and never loses the previous file."""

import collections
import errno
import io
import os
import pickle
import signal
import stat
import tempfile
import threading
import types
import zipfile

import cloudpickle
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import jtorch as torch
from tests.helpers import posix_only, python, saved

both_formats = pytest.mark.parametrize("zipped", [True, False], ids=["zip", "legacy"])


def round_trip(obj, zipped=True, **options):
    buffer = io.BytesIO()
    torch.save(obj, buffer, _use_new_zipfile_serialization=zipped, **options)
    buffer.seek(0)
    return torch.load(buffer)


class Tagged(torch.Tensor):
    pass


atoms = st.none() | st.booleans() | st.integers() | st.text() | st.binary() | st.floats(0, 1)
plain_data = st.recursive(
    atoms | st.frozensets(atoms) | st.sets(atoms),
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(atoms, inner),
    max_leaves=12,
)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(plain_data, st.integers(1, 5), st.booleans())
def test_plain_data_beside_a_tensor_survives_every_protocol(data, protocol, zipped):
    before, tensor, after = round_trip(
        [data, torch.ones(2), data], zipped, pickle_protocol=protocol
    )
    assert before == after == data
    assert tensor.tolist() == [1, 1]


@both_formats
def test_views_keep_their_geometry_and_their_sharing(zipped):
    base = torch.arange(24.0).reshape(4, 6)
    whole, view = round_trip([base, base.t()[1::2, 1:]], zipped)
    assert (view.shape, view.stride(), view.storage_offset()) == ((3, 3), (2, 6), 7)
    view.zero_()
    assert whole[1].tolist() == [6, 0, 8, 0, 10, 0]


def test_one_storage_may_be_saved_under_two_dtypes():
    floats = torch.tensor([1.0, -2.0])
    first, second = round_trip([floats, floats.view(torch.int32)])
    assert second.tolist() == np.array([1, -2], np.float32).view(np.int32).tolist()
    second.zero_()
    assert first.tolist() == [0, 0]


def test_a_storage_saved_beside_its_tensor_stays_shared():
    tensor = torch.arange(3)
    tensor, typed, untyped = round_trip([tensor, tensor.storage(), torch.UntypedStorage([7])])
    tensor.add_(1)
    assert (typed.dtype, typed.tolist(), untyped.tolist()) == (torch.int64, [1, 2, 3], [7])


def test_attributes_of_tensors_and_parameters_survive():
    tensor, parameter = torch.ones(2), torch.nn.Parameter(torch.ones(2))
    tensor.note, parameter.group = "kept", 3
    tensor, parameter = round_trip([tensor, parameter])
    assert (tensor.note, parameter.group, type(parameter)) == ("kept", 3, torch.nn.Parameter)


def test_a_subclass_of_tensor_loads_once_it_is_allowed():
    with torch.serialization.safe_globals([Tagged]):
        tagged = round_trip(torch.ones(2).as_subclass(Tagged))
    assert (type(tagged), tagged.tolist()) == (Tagged, [1, 1])


@pytest.mark.parametrize("protocol", [2, 4])
def test_text_that_looks_like_a_global_is_not_renamed(protocol):
    texts = ["cjtorch.nn.modules.linear\nLinear\n", "jtorch", torch.float32.__class__.__module__]
    assert round_trip([*texts, torch.float32], pickle_protocol=protocol) == [*texts, torch.float32]


def test_a_pickle_module_does_the_pickling_and_the_unpickling():
    buffer, used = io.BytesIO(), []

    class Unpickler(pickle.Unpickler):
        def load(self):
            used.append(self)
            return super().load()

    torch.save([lambda x: x + 1, torch.ones(1)], buffer, pickle_module=cloudpickle)
    buffer.seek(0)
    function, tensor = torch.load(buffer, pickle_module=types.SimpleNamespace(Unpickler=Unpickler))
    assert (function(tensor).tolist(), len(used)) == ([2], 1)


def test_records_are_aligned_and_pass_an_independent_check(tmp_path):
    sizes = 50, 51, 52, 2_500_001
    torch.save([torch.full((n,), 7, dtype=torch.uint8) for n in sizes], tmp_path / "a.pt")
    data = (tmp_path / "a.pt").read_bytes()
    assert [data.index(b"\7" * n) % 64 for n in sizes] == [0] * 4
    with zipfile.ZipFile(tmp_path / "a.pt") as archive:
        assert archive.testzip() is None


def test_saves_into_one_file_load_one_after_another():
    inner = torch.tensor(list(saved("a checkpoint within").getvalue()), dtype=torch.uint8)
    objects, file = [torch.zeros(2), torch.ones(2), inner, torch.ones(300_000), inner], io.BytesIO()
    for index, obj in enumerate(objects):
        torch.save(obj, file, _use_new_zipfile_serialization=index != 3)
    file.write(b"and some other text")
    file.seek(0)
    assert [torch.load(file).tolist() for _ in objects] == [obj.tolist() for obj in objects]
    assert file.read() == b"and some other text"


def test_a_save_over_a_longer_one_that_was_not_cut_off_loads():
    torch.save(torch.zeros(2), file := saved(torch.ones(2000)))
    file.seek(0)
    assert torch.load(file).tolist() == [0, 0]


def test_an_unfinished_save_is_not_taken_for_the_one_after_it():
    data = saved(torch.zeros(2)).getvalue()[:-30] + saved(torch.ones(2)).getvalue()
    with pytest.raises(RuntimeError, match="truncated"):
        torch.load(io.BytesIO(data))


def test_memory_that_changes_during_a_save_does_not_damage_the_file():
    values = np.zeros(1_000_000, np.float32)

    class Busy(io.BytesIO):
        def write(self, data):
            values[:] += 1
            return super().write(data)

    torch.save(torch.from_numpy(values), file := Busy())
    assert torch.load(io.BytesIO(file.getvalue())).shape == values.shape


def test_an_entry_of_map_location_is_checked_only_if_it_is_used():
    assert torch.load(saved(torch.ones(1)), {"cuda:0": "mps"}).device.type == "cpu"
    with pytest.raises(ValueError, match="mps"):
        torch.load(saved(torch.ones(1)), {"cpu": "mps"})


def test_files_without_checksums_load():
    torch.serialization.set_crc32_options(False)
    try:
        assert round_trip(torch.ones(2)).tolist() == [1, 1]
    finally:
        torch.serialization.set_crc32_options(True)


def test_an_unbuffered_file_that_takes_a_little_at_a_time_gets_everything():
    received = io.BytesIO()

    class Trickle(io.RawIOBase):
        def write(self, data):
            return received.write(data[:7])

    torch.save(torch.arange(100), Trickle())
    assert torch.load(io.BytesIO(received.getvalue())).tolist() == list(range(100))


class TestSafetensors:
    def test_the_suffix_chooses_the_format_and_views_are_written_in_order(self, tmp_path):
        grid = torch.arange(6).reshape(2, 3)
        state = collections.OrderedDict(z=torch.tensor([True]), t=grid.t(), grid=grid, e=grid[:0])
        torch.save(state, path := tmp_path / "m.safetensors")
        assert path.read_bytes()[8:9] == b"{"
        for source, mmap in ((path, True), (io.BytesIO(path.read_bytes()), False)):
            loaded = torch.load(source, mmap=mmap)
            assert [(k, t.tolist()) for k, t in loaded.items()] == [
                (k, t.tolist()) for k, t in state.items()
            ]

    def test_what_it_cannot_hold_is_named(self, tmp_path):
        path = tmp_path / "m.safetensors"
        with pytest.raises(TypeError, match="epoch"):
            torch.save({"epoch": 3}, path)
        with pytest.raises(ValueError, match="complex128"):
            torch.save({"w": torch.ones(1, dtype=torch.complex128)}, path)
        assert not list(tmp_path.iterdir())


# The kernel kills the process at the moment that a file grows past the limit.
KILLED_PART_WAY = """
import os, resource, signal, sys
import jtorch as torch

state = {"w": torch.ones(1_000_000)}
state["w"].numpy()
save = torch.save
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (2_000_000, 2_000_000))
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
save(state, sys.argv[1], _use_new_zipfile_serialization=sys.argv[2] == "True")
"""


@posix_only
def test_a_temporary_file_that_is_still_open_shows_each_save(tmp_path):
    with tempfile.NamedTemporaryFile(dir=tmp_path) as file:
        for content in ("first" * 999, "second"):
            torch.save(content, file.name)
            with open(file.fileno(), "rb", closefd=False) as same:
                same.seek(0)
                assert torch.load(same) == content
        assert len([*tmp_path.iterdir()]) == 1


class TestPreviousFile:
    @pytest.fixture
    def path(self, tmp_path):
        torch.save("old", tmp_path / "model.pt")
        return tmp_path / "model.pt"

    @posix_only
    @both_formats
    def test_it_survives_a_process_killed_in_the_middle_of_the_data(self, path, zipped):
        assert python("-B", "-c", KILLED_PART_WAY, path, zipped).returncode == -signal.SIGXFSZ
        assert [draft.stat().st_size for draft in path.parent.glob(".*.tmp")] == [2_000_000]
        assert torch.load(path) == "old"

    @pytest.mark.parametrize("error", [OSError(errno.ENOSPC, "full"), KeyboardInterrupt()])
    def test_it_survives_a_full_disk_or_an_interrupt(self, path, monkeypatch, error):
        def fail(descriptor):
            raise error

        monkeypatch.setattr(os, "fsync", fail)
        with pytest.raises(type(error)):
            torch.save("new", path)
        assert (torch.load(path), os.listdir(path.parent)) == ("old", [path.name])

    @posix_only
    def test_a_link_to_it_stays_a_link_and_its_mode_is_kept(self, path):
        path.chmod(0o640)
        (link := path.with_name("latest.pt")).symlink_to(path.name)
        torch.save("new", link)
        assert link.is_symlink()
        assert (torch.load(path), stat.S_IMODE(path.stat().st_mode)) == ("new", 0o640)

    @pytest.mark.skipif(os.name != "posix" or not os.geteuid(), reason="root may write anything")
    def test_it_is_not_replaced_when_read_only(self, path):
        path.chmod(0o444)
        with pytest.raises(PermissionError):
            torch.save("new", path)

    def test_tensors_mapped_from_it_outlive_its_replacement(self, path):
        torch.save(torch.arange(5000), path)
        mapped = torch.load(path, mmap=True)
        torch.save(mapped[:2].clone(), path)
        assert mapped.tolist() == list(range(5000))


@posix_only
def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    received = []
    reader = threading.Thread(target=lambda: received.append(pipe.read_bytes()), daemon=True)
    reader.start()
    torch.save(torch.arange(3), pipe)
    reader.join(30)
    assert pipe.is_fifo()
    assert torch.load(io.BytesIO(received[0])).tolist() == [0, 1, 2]


def test_bad_targets_are_explained(tmp_path):
    with pytest.raises(RuntimeError, match="Parent directory"):
        torch.save(1, tmp_path / "missing" / "a.pt")
    with pytest.raises(IsADirectoryError):
        torch.save(1, tmp_path)
    with pytest.raises(AttributeError, match=r"save\(obj, f\)"):
        torch.save("a.pt", {})


def test_the_storage_class_follows_the_default_dtype():
    assert torch.Storage is torch.FloatStorage
    torch.set_default_dtype(torch.float64)
    try:
        assert torch.Storage(2).dtype is torch.float64
    finally:
        torch.set_default_dtype(torch.float32)
