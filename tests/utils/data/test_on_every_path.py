"""Data loading: PyTorch's results, on every execution path."""

import gc
import os
import random
import time

import numpy as np
import pytest

import jtorch as torch
from tests.helpers import Box, Computed, Sample, linux_only, loader

pytestmark = pytest.mark.usefixtures("engine")


def test_collate_keeps_nested_namedtuples():
    samples = [Sample(Box(np.float32([i, -i]), i / 2), {"id": i, "tag": "t"}) for i in (1, 2)]
    (batch,) = loader(samples, batch_size=2)
    assert (type(batch), type(batch.box)) == (Sample, Box)
    assert batch.box.corner.tolist() == [[1, -1], [2, -2]]
    assert (batch.box.corner.dtype, batch.box.score.dtype) == (torch.float32, torch.float64)
    assert batch.label["id"].dtype == torch.int64
    assert batch.label["tag"] == ["t", "t"]


@pytest.mark.filterwarnings("ignore:.*pin_memory")
def test_pin_memory_keeps_the_batch_type():
    samples = [Box(torch.tensor([i]), i) for i in range(2)]
    (batch,) = loader(samples, batch_size=2, pin_memory=True)
    assert type(batch) is Box
    assert batch.corner.tolist() == [[0], [1]]


def test_shuffle_is_seeded_and_differs_between_epochs():
    def two_epochs():
        torch.manual_seed(1)
        batches = loader(list(range(22)), batch_size=5, shuffle=True)
        return [torch.cat(list(batches)).tolist() for _ in range(2)]

    first, second = two_epochs()
    assert sorted(first) == sorted(second) == list(range(22))
    assert first != second
    assert two_epochs() == [first, second]


def test_workers_compute_with_tensors_after_the_parent_has():
    table = torch.arange(12.0).view(6, 2) @ torch.eye(2)
    assert table.sum().item() == 66
    dataset = torch.utils.data.TensorDataset(table * 2)
    batches = loader(dataset, batch_size=2, num_workers=2)
    assert [rows.sum().item() for (rows,) in batches] == [12, 44, 76]


def test_workers_accept_lambdas():
    offset = torch.tensor(100)
    dataset = Computed(5, lambda i: offset + i)
    batches = loader(dataset, batch_size=2, num_workers=2, collate_fn=lambda items: sum(items))
    assert [batch.item() for batch in batches] == [201, 205, 104]


def test_worker_exception_reaches_the_caller_in_order():
    def read(index):
        if index == 2:
            raise FileNotFoundError("sample two is gone")
        return index

    batches = iter(loader(Computed(3, read), num_workers=2))
    assert [next(batches).item(), next(batches).item()] == [0, 1]
    with pytest.raises(FileNotFoundError, match="sample two is gone"):
        next(batches)
    assert list(batches) == []


def test_workers_draw_different_but_repeatable_random_numbers():
    def draw(_):
        return torch.rand(()).item(), np.random.rand(), random.random()

    def epoch():
        return [tuple(row) for row in loader(Computed(4, draw), batch_size=None, num_workers=2)]

    torch.manual_seed(0)
    first, second = epoch(), epoch()
    assert [len(set(column)) for column in zip(*first, *second)] == [8, 8, 8]
    torch.manual_seed(0)
    assert epoch() == first


@linux_only
def test_leaving_the_loop_early_stops_the_workers():
    def alive():
        return [pid for pid in pids if os.path.exists(f"/proc/{pid}")]

    batches = iter(loader(Computed(1000, lambda _: os.getpid()), num_workers=2))
    pids = {next(batches).item(), next(batches).item()}
    assert len(alive()) == 2
    del batches
    gc.collect()
    deadline = time.monotonic() + 20
    while alive() and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not alive()


def test_iterable_dataset_is_sharded_by_worker_info():
    data = torch.utils.data

    class Stream(data.IterableDataset):
        def __iter__(self):
            info = torch.utils.data.get_worker_info()
            return iter(range(info.id, 7, info.num_workers))

    assert data.get_worker_info() is None
    batches = loader(Stream(), batch_size=2, num_workers=2)
    assert [batch.tolist() for batch in batches] == [[0, 2], [1, 3], [4, 6], [5]]
