"""`describe` lists a checkpoint without loading it."""

import io
import pickle

import pytest

import jtorch as torch
from jtorch.serialization import describe, get_unsafe_globals_in_checkpoint
from tests.helpers import saved


class Trap:
    def __reduce__(self):
        return pickle.loads, (b"running this would raise",)


def rows(source):
    return [" ".join(line.split()) for line in describe(source).splitlines()]


@pytest.mark.parametrize("zipped", [True, False], ids=["zip", "legacy"])
def test_keys_shapes_dtypes_devices_and_sizes_are_listed(zipped):
    state = {"net": {"w": torch.ones(25, 20)}, "ids": [torch.ones(2, dtype=torch.uint16)], "n": 3}
    lines = rows(saved(state, _use_new_zipfile_serialization=zipped))
    assert "tensors: 2; elements: 502" in lines[0]
    assert lines[3:] == ["net.w [25, 20] float32 cpu 2.0 kB", "ids.0 [2] uint16 cpu 4 B", "n 3"]


def test_safetensors_are_listed(tmp_path):
    torch.save({"w": torch.ones(3, dtype=torch.bfloat16)}, tmp_path / "a.safetensors")
    assert rows(tmp_path / "a.safetensors")[3:] == ["w [3] bfloat16 cpu 6 B"]


def test_a_whole_module_is_listed_by_its_state_dict_keys():
    net = torch.nn.Sequential(torch.nn.Linear(2, 3, bias=False))
    assert "0.weight [3, 2] float32 cpu 24 B" in rows(saved(net))
    assert get_unsafe_globals_in_checkpoint(saved(net)) == [
        "torch.nn.modules.container.Sequential",
        "torch.nn.modules.linear.Linear",
    ]


def test_tensor_data_is_not_read():
    data = saved(torch.tensor(list(b"weights"), dtype=torch.uint8)).getvalue()
    assert rows(io.BytesIO(data.replace(b"weights", b"damaged")))[3] == "(root) [7] uint8 cpu 7 B"


def test_code_is_named_and_not_run():
    assert rows(saved({"trap": Trap()}))[-1] == "pickle.loads"


def test_keys_cannot_drive_the_terminal():
    assert rows(saved({"\x1b[2J\n": 1}))[3] == r"\x1b[2J\n 1"


def test_shared_containers_are_listed_once():
    tree = [torch.ones(1)]
    for _ in range(25):
        tree = [tree, tree]
    assert len(rows(saved(tree))) < 40
