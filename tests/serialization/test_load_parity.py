"""What PyTorch saves, jtorch loads.

Set CHECKPOINT_DIR to a folder of real checkpoints to compare the two libraries on those too.
"""

import io
import os
import pickle
import pickletools
import random
import re
import zipfile
from pathlib import Path
from unittest import mock

import pytest
import safetensors.torch
import torch

import jtorch
from tests.serialization.checkpoint_cases import (
    CLASSIC_DTYPES,
    NEWER_DTYPES,
    OBJECTS,
    PLAIN_DATA,
    VIEWS,
    CheckpointFiles,
    assert_same,
    extremes,
    grid,
    load_like_pytorch,
    network,
    train,
)

TAGS = ["cuda:0", "cuda:1", "mps", "cpu"]
UNTRUSTED = {  # Keyed by the name that the refusal must mention.
    "Sequential": lambda: network(torch),
    "Random": lambda: [random.Random, torch.ones(2)],
}


class Marker:
    made = 0

    def __reduce__(self):
        return Marker, ()

    def __init__(self):
        Marker.made += 1


class TestContents(CheckpointFiles):
    @pytest.mark.parametrize("name", OBJECTS)
    def test_objects_load_exactly(self, write, name):
        want = OBJECTS[name](torch)
        assert_same(jtorch.load(write(want)), want)

    @pytest.mark.parametrize("name", VIEWS)
    def test_views_keep_their_strides(self, write, name):
        want = VIEWS[name](torch)
        got = jtorch.load(write(want))
        assert (got.stride(), got.storage_offset()) == (want.stride(), want.storage_offset())

    def test_storages_stay_shared(self, write):
        base = grid(torch)
        want = [base, base, base[1], base.mT[:, 0], base.clone()]
        got = load_like_pytorch(write(want))
        for views in (got, want):
            views[2].add_(100)
            views[3].mul_(3)
        assert_same(got, want)
        assert got[0] is got[1]

    def test_weights_stay_tied(self, write):
        net = torch.nn.Sequential(torch.nn.Embedding(5, 3), torch.nn.Linear(3, 5, bias=False))
        net[1].weight = net[0].weight
        state = load_like_pytorch(write(net.state_dict()))
        whole = load_like_pytorch(write(net), weights_only=False)
        state["0.weight"].fill_(2)
        assert state["1.weight"].tolist() == [[2.0] * 3] * 5
        assert whole[0].weight is whole[1].weight

    @pytest.mark.parametrize("protocol", [1, 2, 3, 4, 5])
    def test_every_pickle_protocol_loads(self, write, protocol):
        path = write(train(torch, 1), pickle_protocol=protocol)
        load_like_pytorch(path, weights_only=protocol in (2, 3))

    def test_attributes_storages_and_the_version_load(self, write):
        tensor = torch.ones(2)
        tensor.note = "kept"
        path = write(
            [tensor, torch.arange(3, dtype=torch.uint8).untyped_storage(), torch.__version__]
        )
        got, storage, version = jtorch.load(path)
        assert (got.note, storage.nbytes(), version) == ("kept", 3, str(torch.__version__))

    def test_functions_resolve_to_ours(self, write):
        path = write([torch.nn.functional.relu, torch.nn.functional.gelu, torch.tanh])
        functional = jtorch.nn.functional
        want = [functional.relu, functional.gelu, jtorch.tanh]
        assert jtorch.load(path, weights_only=False) == want


class TestSafety(CheckpointFiles):
    @pytest.mark.parametrize("name", PLAIN_DATA)
    def test_plain_data_loads_without_the_allow_list(self, write, name):
        load_like_pytorch(write(PLAIN_DATA[name]()), weights_only=False)

    @pytest.mark.parametrize("protocol", [2, 4])
    @pytest.mark.parametrize("name", PLAIN_DATA)
    def test_plain_data_loads_by_default(self, write, name, protocol):
        want = PLAIN_DATA[name]()
        assert_same(jtorch.load(write(want, pickle_protocol=protocol)), want)

    @pytest.mark.parametrize("name", UNTRUSTED)
    def test_other_classes_are_refused_by_default(self, write, name):
        path = write(UNTRUSTED[name]())
        with pytest.raises(pickle.UnpicklingError, match="weights_only") as error:
            jtorch.load(path)
        assert name in str(error.value).replace(str(path), "")
        load_like_pytorch(path, weights_only=False)

    def test_an_unlisted_class_is_never_instantiated(self, write):
        path, made = write([torch.ones(1), Marker()]), Marker.made
        with pytest.raises(pickle.UnpicklingError, match="Marker"):
            jtorch.load(path)
        assert Marker.made == made

    def test_a_flipped_byte_is_noticed(self, path):
        torch.save(torch.tensor(list(b"weights"), dtype=torch.uint8), path)
        path.write_bytes(path.read_bytes().replace(b"weights", b"weighss"))
        with pytest.raises(RuntimeError, match=r"CRC|[Cc]hecksum"):
            jtorch.load(path)

    @pytest.mark.parametrize("cause", ["empty", "truncated", "LFS", "HTML", "TorchScript"])
    def test_the_error_names_the_cause(self, write, cause):
        path = write(torch.ones(999))
        contents = {
            "truncated": path.read_bytes()[:2000],
            "LFS": b"version https://git-lfs.github.com/spec/v1\noid sha256:%064d\nsize 9\n" % 7,
            "HTML": b"<!DOCTYPE html><p>404</p>",
        }
        path.write_bytes(contents.get(cause, b""))
        if cause == "TorchScript":
            torch.jit.trace(torch.nn.Linear(2, 2), torch.ones(2)).save(str(path))
        with pytest.raises((RuntimeError, EOFError)) as error:
            jtorch.load(path)
        message = str(error.value).replace(str(path), "")
        assert cause.lower() in message.lower()
        assert set(re.findall("LFS|HTML|TorchScript", message)) <= {cause}


class TestMapLocation(CheckpointFiles):
    @pytest.fixture
    def tagged(self, write):
        return write([torch.arange(i + 1.0) for i in range(len(TAGS))], TAGS)

    @pytest.mark.parametrize("form", ["str", "device", "dict", "callable", "meta", "mixed"])
    def test_every_form_works(self, tagged, form):
        def where(lib):
            return {
                "str": "cpu",
                "device": lib.device("cpu"),
                "dict": dict.fromkeys(TAGS, "cpu"),
                "callable": lambda storage, tag: storage,
                "meta": "meta",
                "mixed": {"cuda:0": "meta", "cuda:1": "cpu", "mps": "meta"},
            }[form]

        assert_same(jtorch.load(tagged, where(jtorch)), torch.load(tagged, where(torch)))

    def test_a_function_sees_each_storage_once_and_may_return_none(self, write):
        base, seen = torch.arange(4.0), []
        want = [base, base[1:], torch.ones(1)]

        def where(storage, tag):
            seen.append(tag)
            return None if tag == "cpu" else storage

        assert_same(jtorch.load(write(want, ["cuda:1", "cuda:1", "cpu"]), where), want)
        assert seen == ["cuda:1", "cpu"]

    @pytest.mark.parametrize("where", [None, {"cuda:1": "cpu"}, lambda s, tag: None, "cuda:0"])
    def test_an_absent_gpu_is_explained(self, tagged, where, monkeypatch):
        monkeypatch.setattr(jtorch.cuda, "device_count", lambda: 0)
        with pytest.raises(RuntimeError, match=r"(?is)cuda.*map_location"):
            jtorch.load(tagged, map_location=where)

    def test_everything_can_go_to_a_gpu(self, tagged):
        if not jtorch.cuda.is_available():
            pytest.skip("needs a GPU, real or virtual")
        for where in ("cuda:0", jtorch.device("cuda"), dict.fromkeys(TAGS, "cuda:0")):
            got = jtorch.load(tagged, map_location=where)
            assert {str(tensor.device) for tensor in got} == {"cuda:0"}
            assert_same([tensor.cpu() for tensor in got], torch.load(tagged, "cpu"))

    def test_an_unsupported_device_is_named(self, write):
        with pytest.raises(ValueError, match="vulkan"):
            jtorch.load(write(torch.ones(2)), map_location=jtorch.device("vulkan"))
        with pytest.raises(RuntimeError, match="mps"):
            jtorch.load(write(torch.ones(2), ["mps"]))


class TestSources(CheckpointFiles):
    @pytest.mark.parametrize("kind", ["str", "pathlike", "file", "buffer", "offset", "minimal"])
    def test_every_kind_of_source_loads(self, write, kind):
        want = [*train(torch, 1), torch.arange(2000)]
        path = write(want)
        buffer = io.BytesIO(path.read_bytes())
        sources = {
            "str": str(path),
            "pathlike": type("Location", (), {"__fspath__": lambda self: str(path)})(),
            "buffer": buffer,
            "minimal": mock.NonCallableMock(["read", "readline", "tell", "seek"], wraps=buffer),
        }
        prefix = b"thirteen more" if kind == "offset" else b""
        path.write_bytes(prefix + buffer.getvalue())
        with path.open("rb") as file:
            file.seek(len(prefix))
            assert_same(jtorch.load(sources.get(kind, file)), want)
            assert not file.closed

    @pytest.mark.parametrize("copies", [1, 100])
    def test_mmap_never_writes_back(self, path, copies):
        base = grid(torch).repeat(copies, 1, 1, 1)
        torch.save([base, base[1]], path)
        before, got = path.read_bytes(), load_like_pytorch(path, mmap=True)
        got[0].zero_()
        assert got[1].sum().item() == 0
        assert path.read_bytes() == before

    def test_objects_can_follow_each_other_in_a_legacy_stream(self, path):
        want = [grid(torch), {"epoch": 3}, [torch.arange(5)]]
        with path.open("w+b") as file:
            for obj in want:
                torch.save(obj, file, _use_new_zipfile_serialization=False)
            file.seek(0)
            assert_same([jtorch.load(file) for _ in want], want)

    def test_a_file_zipped_again_with_compression_loads(self, path):
        torch.save(network(torch).state_dict(), buffer := io.BytesIO())
        with zipfile.ZipFile(buffer) as old, zipfile.ZipFile(path, "w") as new:
            for name in sorted(old.namelist(), reverse=True):
                new.writestr(name.replace("archive", "x"), old.read(name), zipfile.ZIP_DEFLATED)
        load_like_pytorch(path)

    def test_a_file_without_checksums_loads(self, path):
        with mock.patch("torch.serialization.get_crc32_options", return_value=False):
            torch.save(grid(torch), path)
        load_like_pytorch(path)

    @pytest.mark.parametrize("name", CLASSIC_DTYPES[:-1] + NEWER_DTYPES[:5])
    def test_safetensors_load(self, tmp_path, name):
        want = {"a": extremes(torch, name), "empty": torch.ones(0, 2), "scalar": torch.tensor(3)}
        safetensors.torch.save_file(want, path := tmp_path / "m.safetensors", {"format": "pt"})
        assert_same(dict(sorted(jtorch.load(path, map_location="cpu").items())), want)


VETTED = r"(torch|numpy|collections|argparse|copy_?reg)[. ]|\w*builtin\w* (set|dict|list|tuple)$"


def real_checkpoints():
    folder = os.environ.get("CHECKPOINT_DIR")
    return sorted(path for path in Path(folder).glob("*") if path.suffix != ".md") if folder else []


def opcodes_of(path):
    if not path.read_bytes().startswith(b"PK"):
        with path.open("rb") as file:
            return [op for _ in range(5) for op in pickletools.genops(file)]
    with zipfile.ZipFile(path) as archive:
        name = next(name for name in archive.namelist() if "data.pkl" in name)
        return list(pickletools.genops(archive.read(name)))


@pytest.mark.parametrize("path", real_checkpoints(), ids=os.path.basename)
def test_real_checkpoints_load(path):
    opcodes = opcodes_of(path)
    named = {str(arg) for op, arg, _ in opcodes if re.match(".*GLOBAL|INST|EXT", op.name)}
    if not all(re.match(VETTED, name) for name in named):
        pytest.skip(f"not all of these are vetted: {named}")
    is_plain = opcodes[0][1] in (2, 3) and not re.search("nn.modules|numpy|argparse", str(named))
    load_like_pytorch(path, map_location="cpu", weights_only=is_plain)
