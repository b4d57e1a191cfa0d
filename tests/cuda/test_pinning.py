"""Pinned tensors and batches."""

import collections

import pytest

import jtorch

Pair = collections.namedtuple("Pair", "anchor other")
Example = collections.namedtuple("Example", "pair name")


def test_nested_namedtuples_are_pinned_and_keep_their_types():
    examples = [Example(Pair(i, jtorch.tensor([-i])), f"n{i}") for i in range(2)]
    (batch,) = jtorch.utils.data.DataLoader(examples, batch_size=2, pin_memory=True)
    assert (type(batch), type(batch.pair), list(batch.name)) == (Example, Pair, ["n0", "n1"])
    assert batch.pair.anchor.is_pinned() and batch.pair.other.is_pinned()
    assert batch.pair.other.to("cuda", non_blocking=True).tolist() == [[0], [-1]]


def test_custom_batch_pins_itself():
    class Rows:
        def __init__(self, rows):
            self.rows = jtorch.tensor(rows)

        def pin_memory(self):
            self.rows = self.rows.pin_memory()
            return self

    (batch,) = jtorch.utils.data.DataLoader([1, 2], 2, collate_fn=Rows, pin_memory=True)
    assert batch.rows.is_pinned()


def test_only_dense_cpu_tensors_can_be_pinned():
    pinned = jtorch.ones(1).pin_memory()
    assert pinned.pin_memory() is pinned
    assert (pinned + jtorch.ones(1)).tolist() == [2]
    with pytest.raises(RuntimeError, match="only dense CPU tensors can be pinned"):
        jtorch.ones(1, device="cuda").pin_memory()


@pytest.mark.parametrize("dtype", [jtorch.float32, jtorch.int64, jtorch.bfloat16])
@pytest.mark.parametrize("gpu", ["cuda:0", "cuda:1"])
def test_a_pinned_tensor_and_its_transfers_stay_independent(engine, dtype, gpu):
    pinned = jtorch.arange(4, dtype=dtype).pin_memory()
    for _ in range(3):
        assert pinned.to(gpu, non_blocking=True).add_(1).mul_(2).tolist() == [2, 4, 6, 8]
    before = pinned.to(gpu)
    pinned[0] = 9
    assert (before.tolist(), pinned.to(gpu).tolist()) == ([0, 1, 2, 3], [9, 1, 2, 3])
