"""With `weights_only`, a file gets plain data and nothing more, however it is put together."""

import argparse
import collections
import dataclasses
import datetime
import enum
import io
import os
import pathlib
import pickle
import struct
import sys
import tracemalloc
import types
import zipfile

import ml_dtypes
import numpy as np
import pytest

import jtorch as torch
from jtorch.serialization import DamagedFileError, safe_globals
from tests.helpers import saved

NONE, EMPTY_LIST, EMPTY_DICT = pickle.NONE, pickle.EMPTY_LIST, pickle.EMPTY_DICT


def archive(program, compression=zipfile.ZIP_STORED, **records):
    buffer = io.BytesIO()
    records = {"data.pkl": b"\x80\x04" + program + b".", "data/0": bytes(range(16)), **records}
    with zipfile.ZipFile(buffer, "w", compression) as file:
        for name, data in records.items():
            file.writestr(f"archive/{name}", data)
    buffer.seek(0)
    return buffer


def value(obj):
    return obj if type(obj) is Code else pickle.dumps(obj, 3)[2:-1]


class Code(bytes):
    """Opcodes, as opposed to a value that is still to be pickled."""


def name(full_name):
    module, _, last = full_name.rpartition(".")
    return Code(f"c{module}\n{last}\n".encode())


def group(*items):
    return Code(pickle.MARK + b"".join(map(value, items)) + pickle.TUPLE)


def call(full_name, *args):
    return Code(name(full_name) + group(*args) + pickle.REDUCE)


def build(target, state):
    return Code(target + value(state) + pickle.BUILD)


def storage(count=4):
    return Code(group("storage", name("torch.FloatStorage"), "0", "cpu", count) + pickle.BINPERSID)


def tensor(offset=0, size=(4,), stride=(1,), count=4, metadata=None):
    parts = storage(count), offset, size, stride, False, None, metadata
    return call("torch._utils._rebuild_tensor_v2", *parts)


@dataclasses.dataclass
class Settings:
    rate: float


@dataclasses.dataclass(slots=True)
class Slotted:
    rate: float


class Phase(enum.Enum):
    TRAIN = 1


@pytest.mark.parametrize("protocol", [1, 2, 4, 5])
def test_plain_data_loads_by_default(protocol):
    data = [
        collections.Counter("aab"),
        collections.deque([1, 2], maxlen=3),
        collections.defaultdict(list, a=[1]),
        datetime.datetime(2020, 1, 2, 3, tzinfo=datetime.UTC),
        datetime.timedelta(1, 2),
        pathlib.Path("runs/a"),
        pathlib.PureWindowsPath("C:/runs"),
        types.SimpleNamespace(a=1),
        *(bytearray(b"\xff"), b"", 1j, range(1, 9, 2), slice(1, None), ..., {(1, (2,))}),
        *(np.float32(0.5), np.bool_(True), np.str_("cat"), np.str_(""), np.dtype(">i2")),
        argparse.Namespace(lr=0.1),
    ]
    loaded = torch.load(saved(data, pickle_protocol=protocol))
    assert loaded == data
    assert list(map(type, loaded)) == list(map(type, data))


@pytest.mark.parametrize("protocol", [2, 5])
def test_numpy_arrays_keep_their_dtype_and_can_be_written(protocol):
    grid = np.arange(24).reshape(2, 3, 4)
    arrays = [grid.T, grid.transpose(1, 0, 2), grid[:0], np.array(["a", "bc"])]
    arrays += [grid.astype(ml_dtypes.bfloat16), np.array(2.5), grid.astype(">f4")]
    for got, want in zip(torch.load(saved(arrays, pickle_protocol=protocol)), arrays):
        assert (got.dtype.name, got.shape) == (want.dtype.name, want.shape)
        assert got.tolist() == want.tolist()
        assert got.flags.writeable


NUMPY_VALUES = {
    "scalar": np.float64(0.25),
    "uint32": np.arange(4, dtype=np.uint32),
    "object": np.array(["cat", "dog"], object),
    "datetime": np.array(["2020-01-01"], "datetime64[D]"),
    "duration": np.timedelta64(3, "10ms"),
    "record": np.ones(2, [("a", "f4"), ("b", ">i8", (2,)), ("c", [("d", "U2")])]),
}


@pytest.mark.parametrize("protocol", [2, 5])
@pytest.mark.parametrize("kind", NUMPY_VALUES)
def test_numpy_values_load_with_the_globals_that_pytorch_asks_for(kind, protocol):
    want, core = NUMPY_VALUES[kind], np._core.multiarray
    if kind in ("object", "record"):
        with pytest.raises(pickle.UnpicklingError, match=type(want.dtype).__name__):
            torch.load(saved(want))
    with safe_globals([core.scalar, core._reconstruct, np.ndarray, np.dtype, type(want.dtype)]):
        got = torch.load(saved({"best": want}, pickle_protocol=protocol))["best"]
    assert got.dtype == want.dtype and np.array_equal(got, want)


def test_allowed_numpy_dtypes_never_take_bytes_for_objects():
    objects, record = (call("numpy.dtype", code, False, True) for code in ("O8", "V8"))
    fields = Code(b"}" + value("a") + group(objects, 0) + b"s")
    programs = [
        build(BLANK_ARRAY, group(1, (1,), objects, False, b"12345678")),
        build(BLANK_ARRAY, group(1, (9,), objects, False, [])),
        build(record, group(3, "|", None, ("a",), fields, 8, 1, 27)),
    ]
    for program in programs:
        allowed = safe_globals([np.dtypes.ObjectDType, np.dtypes.VoidDType])
        with allowed, pytest.raises(pickle.UnpicklingError):
            torch.load(archive(program))


def test_cycles_load():
    loop = []
    loop.append({"loop": loop})
    loaded = torch.load(saved(loop))
    assert loaded[0]["loop"] is loaded


class TestAllowList:
    @pytest.mark.parametrize("obj", [Settings(0.5), Slotted(0.5), Phase.TRAIN])
    def test_a_class_loads_only_while_it_is_allowed(self, obj):
        with safe_globals([type(obj)]):
            assert torch.load(saved(obj)) == obj
        with pytest.raises(pickle.UnpicklingError, match=type(obj).__name__):
            torch.load(saved(obj))

    def test_a_class_may_stand_in_for_another_name(self):
        with safe_globals([(Settings, "old.Config")]):
            assert torch.load(archive(call("old.Config", 2.0))) == Settings(2.0)

    def test_leaving_a_context_keeps_what_was_added_before(self):
        torch.serialization.add_safe_globals([Settings])
        try:
            with safe_globals([Settings, Slotted]):
                pass
            assert torch.serialization.get_safe_globals() == [Settings]
        finally:
            torch.serialization.clear_safe_globals()

    def test_layers_can_be_allowed(self):
        with safe_globals([torch.nn.Linear]):
            assert torch.load(saved(torch.nn.Linear(2, 3)))(torch.ones(2)).shape == (3,)

    def test_the_operating_system_cannot_be_allowed(self):
        with safe_globals([os.getpid]), pytest.raises(pickle.UnpicklingError, match="getpid"):
            torch.load(saved(os.getpid))

    def test_the_environment_can_force_safety(self, monkeypatch):
        monkeypatch.setenv("TORCH_FORCE_WEIGHTS_ONLY_LOAD", "1")
        with pytest.raises(pickle.UnpicklingError):
            torch.load(saved(Settings(1)), weights_only=False)

    def test_a_pickle_module_cannot_be_combined_with_safety(self):
        with pytest.raises(RuntimeError, match="pickle_module"):
            torch.load(saved(1), pickle_module=pickle, weights_only=True)


def test_a_refused_module_is_not_imported():
    with pytest.raises(pickle.UnpicklingError, match=r"tabnanny\.check"):
        torch.load(archive(name("tabnanny.check")))
    assert "tabnanny" not in sys.modules


@pytest.mark.parametrize(
    "target",
    [
        name("argparse.Namespace"),
        name("torch.Tensor"),
        name("torch.float32"),
        name("torch._utils._rebuild_tensor_v2"),
        name("mine.Settings"),
        call("mine.Phase", 1),
        call("torch.serialization._get_layout", "torch.strided"),
    ],
)
@pytest.mark.parametrize("state", [{"planted": 1}, (None, {"planted": 1})])
def test_a_file_cannot_alter_a_shared_object(target, state):
    with safe_globals([(Settings, "mine.Settings"), (Phase, "mine.Phase")]):
        with pytest.raises(pickle.UnpicklingError, match="alters"):
            torch.load(archive(build(target, state)))
        assert not hasattr(torch.load(archive(target)), "planted")


def test_a_numpy_dtype_takes_only_its_byte_order_from_the_file():
    state = (3, ">", None, None, None, 4096, 1, 63)
    dtype = torch.load(archive(build(call("numpy.dtype", "f4", False, False), state)))
    assert (dtype.str, dtype.hasobject, np.dtype("f4").isnative) == (">f4", False, True)


def test_a_file_cannot_swap_the_bytes_of_everyones_bfloat16():
    state = (3, ">", None, None, None, 2, 2, 64)
    torch.load(archive(build(call("numpy.dtype", name("ml_dtypes.bfloat16"), False, True), state)))
    assert np.dtype(ml_dtypes.bfloat16).isnative


BLANK_ARRAY = call("numpy.core.multiarray._reconstruct", name("numpy.ndarray"), (10**12,), b"b")
FLOAT = call("numpy.dtype", "f4", False, True)
FILLED = group(1, (1,), FLOAT, False, b"1234")
DOUBLING = Code(NONE + (pickle.DUP + pickle.TUPLE2) * 80)
DEEP = Code(NONE + pickle.TUPLE1 * 20_000)
LONG_LIST = value([0] * 20_000) + b"q\xff"
TYPED = "torch._tensor._rebuild_from_type_v2", name("torch._utils._rebuild_parameter")
REBUILT = name("torch._utils._rebuild_tensor"), name("torch.Tensor"), group(storage(), 0, (), ())
HOSTILE = {
    "a huge bytearray": call("builtins.bytearray", 10**12),
    "a huge bytes": call("builtins.bytes", 10**12),
    "a huge set": call("builtins.set", call("builtins.range", 10**12)),
    "a huge list": call("builtins.list", call("builtins.range", 10**12)),
    "a huge tensor": call("torch.Tensor", 10**12),
    "a huge legacy tensor": call("torch.FloatTensor", 10**12),
    "a huge ndarray": call("numpy.ndarray", (10**12,)),
    "a huge array state": build(BLANK_ARRAY, group(1, (10**12,), FLOAT, False, b"")),
    "a huge storage": tensor(count=10**12),
    "a huge length": pickle.BYTEARRAY8 + struct.pack("<Q", 2**50),
    "a huge frame": pickle.FRAME + struct.pack("<Q", 2**50) + pickle.BINBYTES8 + b"\0" * 7 + b"\1",
    "repeated copies": LONG_LIST + call("collections.deque", Code(b"h\xff")) * 2000,
    "a view past the end": tensor(offset=1),
    "a view before the start": tensor(offset=3, stride=(-1,)),
    "a size that overflows": tensor(size=(2**40, 2**40), stride=(0, 0)),
    "one storage with two sizes": group(tensor(), tensor(count=8)),
    "an array of objects": call("numpy.dtype", "O8", False, True),
    "an array filled twice": build(build(BLANK_ARRAY, FILLED), FILLED),
    "another codec": call("_codecs.encode", "text", "idna"),
    "a dotted name": value("argparse") + value("Namespace.__init__") + pickle.STACK_GLOBAL,
    "an extension code": pickle.EXT1 + b"\1",
    "a hidden method": build(call("collections.OrderedDict"), {"items": 1}),
    "a tensor's internals": call(TYPED[0], *REBUILT, {"requires_grad": 1}),
    "a call by way of a builder": call(TYPED[0], name("builtins.bytearray"), REBUILT[1], (9,), {}),
    "a write to a tensor": tensor() + value(0) + value(1) + pickle.SETITEM,
    "a deep key": EMPTY_DICT + DEEP + NONE + pickle.SETITEM,
    "a key that takes forever to hash": EMPTY_DICT + DOUBLING + NONE + pickle.SETITEM,
    "a member that takes forever to hash": call("builtins.set", Code(b"]" + DOUBLING + b"a")),
    "a size that takes forever to print": tensor(
        size=build(call("argparse.Namespace"), Code(b"}" + value("a") + DOUBLING + b"s"))
    ),
    "deep lists": EMPTY_LIST * 5000 + pickle.APPEND * 4999,
    "deep deques": (name("collections.deque") + b")R") * 12_000 + pickle.APPEND * 11_999,
}


@pytest.mark.parametrize("case", HOSTILE)
def test_hostile_pickles_are_refused(case):
    with pytest.raises(pickle.UnpicklingError):
        torch.load(archive(HOSTILE[case]))


def repeated(program, kept, times):
    """Return a list of many results of `program`, in which `KEPT` is one and the same object."""
    return kept + b"q\xff0(" + program * times + b"l"


KEPT = Code(b"h\xff")
ZEROS = {"data/0": bytes(400_000)}
EXPANDING = {
    "lists": b"(" + EMPTY_LIST * 2_000_000 + b"l",
    "sets": b"(" + pickle.EMPTY_SET * 2_000_000 + b"l",
    "marks": pickle.MARK * 2_000_000,
    "references": b"(" + NONE * 2_000_000 + b"l",
    "memo entries": NONE + pickle.MEMOIZE * 2_000_000,
    "tensors": repeated(call("torch.nn.parameter.Parameter", KEPT), tensor(count=10**5), 50_000),
    "copied bytes": repeated(call("builtins.bytearray", KEPT), value(bytes(10**5)), 1000),
    "copied entries": repeated(call("builtins.set", KEPT), value(list(range(250))), 10_000),
    "copied numbers": repeated(call("builtins.range", KEPT), value(1 << 800_000), 1000),
    "negated storages": repeated(tensor(0, (10**5,), (1,), 10**5, {"neg": True}), NONE, 1000),
    "a converted expansion": call(
        "torch._utils._rebuild_device_tensor_from_cpu_tensor",
        *(tensor(0, (10**8,), (0,), 10**5), name("torch.float64"), "cpu", False),
    ),
}


@pytest.mark.parametrize("case", EXPANDING)
def test_safe_load_expands_a_file_about_a_thousand_times_at_most(case):
    file = archive(EXPANDING[case], zipfile.ZIP_DEFLATED, **ZEROS)
    tracemalloc.start()
    try:
        with pytest.raises(DamagedFileError, match="expands"):
            torch.load(file)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 5000 * max(len(file.getvalue()), 2000)


def test_real_files_that_compress_well_are_within_the_limits():
    shapes = {f"layers.{index}": torch.empty(3, device="meta") for index in range(2000)}
    for obj in (shapes, [0.0] * 50_000, np.zeros(3_000_000, np.uint8), torch.zeros(1_000_000)):
        buffer = io.BytesIO()
        with zipfile.ZipFile(saved(obj)) as old, zipfile.ZipFile(buffer, "w") as new:
            for record in old.namelist():
                new.writestr(record, old.read(record), zipfile.ZIP_DEFLATED)
        assert len(torch.load(io.BytesIO(buffer.getvalue()))) == len(obj)


def test_the_hand_made_pickles_are_otherwise_sound():
    parts = tensor(), build(BLANK_ARRAY, FILLED), call(TYPED[0], *REBUILT, {"note": 1})
    floats, array, noted = torch.load(archive(group(*parts)))
    assert (floats.numpy().tobytes(), array.tobytes(), noted.note) == (bytes(range(16)), b"1234", 1)


def test_a_huge_memo_index_costs_nothing():
    assert torch.load(archive(value(7) + pickle.LONG_BINPUT + b"\xff" * 4)) == 7


def test_big_endian_files_are_swapped():
    loaded = torch.load(archive(tensor(), byteorder=b"big"))
    assert loaded.tolist() == np.frombuffer(bytes(range(16)), ">f4").tolist()


def test_a_lazy_negation_is_applied():
    plain, negated = torch.load(archive(group(tensor(), tensor(1, (2,), (2,), 4, {"neg": True}))))
    assert negated.tolist() == [-x for x in plain.tolist()[1::2]]


def test_an_error_of_map_location_is_not_blamed_on_the_file():
    with pytest.raises(KeyError, match="cpu"):
        torch.load(saved(torch.ones(1)), lambda storage, location: {}[location])


def test_a_deflated_record_cannot_claim_more_than_deflate_can_give():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr("archive/data.pkl", pickle.dumps(1))
        file.filelist[0].file_size = 2**45
    with pytest.raises(DamagedFileError, match="inflate"):
        torch.load(io.BytesIO(buffer.getvalue()))


class TestPython2:
    """The oldest files that are still about: byte strings, views of storages, class sources."""

    @staticmethod
    def legacy_file(program):
        headers = b"".join(pickle.dumps(x, 2) for x in (0x1950A86A20F9469CFC6C, 1001, {}))
        data = struct.pack("<q4f", 4, 0, 1, 2, 3)
        return io.BytesIO(headers + b"\x80\x02" + program + b"." + pickle.dumps(["77"], 2) + data)

    @staticmethod
    def text(data):
        return Code(pickle.SHORT_BINSTRING + bytes([len(data)]) + data)

    def parameter(self, view=None):
        label, key, location = map(self.text, (b"storage", b"77", b"cuda:0"))
        stored = group(label, name("torch.cuda.FloatStorage"), key, location, 4, view)
        data = call("torch._utils._rebuild_tensor", Code(stored + b"Q"), 0, (1, 2), (2, 1))
        return build(call("torch.nn.parameter.Parameter", data), (False, False, None))

    @pytest.mark.parametrize("weights_only", [True, False])
    def test_a_view_of_a_storage_shares_its_memory(self, weights_only):
        file = self.legacy_file(group(self.parameter(), self.parameter(("78", 1, 3))))
        first, second = torch.load(file, "cpu", weights_only=weights_only)
        assert (second.tolist(), second.requires_grad) == ([[1, 2]], False)
        first.fill_(9)
        assert second.tolist() == [[9, 2]]

    @pytest.mark.parametrize("start", [0, 1])
    def test_a_bare_view_of_a_storage_has_its_own_elements(self, start, tmp_path):
        stored = group("storage", name("torch.FloatStorage"), "77", "cpu", 4, ("78", start, 2))
        view = torch.load(self.legacy_file(Code(stored + pickle.BINPERSID)))
        assert isinstance(view, torch.FloatStorage)
        torch.save(view, tmp_path / "again.pt")
        assert view.tolist() == torch.load(tmp_path / "again.pt").tolist() == [start, start + 1]

    def test_a_whole_module_runs(self):
        cls = group("module", name("torch.nn.modules.linear.Linear"), "linear.py", "class ...")
        pairs = Code(b"(" + group("weight", self.parameter()) + group("bias", None) + b"l")
        state = {
            "_backend": call("torch.nn.backends.thnn._get_thnn_function_backend"),
            "_parameters": call("collections.OrderedDict", pairs),
            **dict.fromkeys(
                ["_buffers", "_modules", "_forward_hooks", "_backward_hooks"],
                call("collections.OrderedDict"),
            ),
            "training": True,
        }
        items = b"".join(value(key) + value(item) for key, item in state.items())
        file = self.legacy_file(cls + b"Q)\x81(" + items + b"db")
        assert torch.load(file, "cpu", weights_only=False)(torch.tensor([5.0, 7.0])).tolist() == [7]

    def test_text_in_another_encoding_asks_for_it(self):
        program = group(self.parameter(), self.text(b"caf\xe9"))
        with pytest.raises(DamagedFileError, match="encoding='latin1'"):
            torch.load(self.legacy_file(program), "cpu")
        assert torch.load(self.legacy_file(program), "cpu", encoding="latin1")[1] == "café"
