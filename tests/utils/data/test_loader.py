import pytest

import jtorch as torch
from jtorch.utils import data
from jtorch.utils.data import DataLoader, Subset, TensorDataset


class Counting(data.IterableDataset):
    def __init__(self, count):
        self.count = count

    def __iter__(self):
        return iter(range(self.count))

    def __len__(self):
        return self.count


def lists(loader):
    return [batch.tolist() for batch in loader]


def columns(loader):
    return [[column.tolist() for column in batch] for batch in loader]


@pytest.mark.parametrize("dataset", [range(5), Counting(5)])
def test_batches_and_their_count(dataset):
    kept, dropped = DataLoader(dataset, 2), DataLoader(dataset, 2, drop_last=True)
    assert (lists(kept), len(kept)) == ([[0, 1], [2, 3], [4]], 3)
    assert (lists(dropped), len(dropped)) == ([[0, 1], [2, 3]], 2)
    assert list(DataLoader(dataset, None)) == [0, 1, 2, 3, 4]


def test_keys_may_be_anything_that_the_sampler_yields():
    assert lists(DataLoader({"a": 1, "b": 2}, batch_sampler=[["b", "a"], ["b"]])) == [[2, 1], [2]]


def test_batched_lookup_is_used_through_a_subset():
    class Doubling(data.Dataset):
        def __getitems__(self, keys):
            return [2 * key for key in keys]

    assert lists(DataLoader(Subset(Doubling(), [5, 6, 7]), 2)) == [[10, 12], [14]]


def test_tensor_dataset_gives_the_same_batches_as_sample_by_sample():
    rows = torch.arange(24.0).view(3, 8).t()
    whole = TensorDataset(rows, torch.arange(8))
    dataset = Subset(Subset(whole, torch.tensor([7, 5, 3, 1, -2])), [4, 0, 2])
    one_by_one = DataLoader(dataset, 2, collate_fn=lambda samples: data.default_collate(samples))
    assert columns(DataLoader(dataset, 2)) == columns(one_by_one)
    assert columns(one_by_one)[0][1] == [6, 7]


def test_tensor_dataset_sees_later_writes_and_is_not_written_by_its_batches():
    values = torch.zeros(4)
    batches = iter(DataLoader(TensorDataset(values), 2))
    next(batches)[0].add_(5)
    values.add_(1)
    assert (next(batches)[0].tolist(), values.tolist()) == ([1, 1], [1, 1, 1, 1])


def test_tensor_dataset_passes_gradients():
    leaf = torch.ones(3, requires_grad=True)
    ((batch,),) = DataLoader(TensorDataset(leaf), batch_sampler=[[0, 0, 2]])
    batch.sum().backward()
    assert leaf.grad.tolist() == [2, 0, 1]


@pytest.mark.parametrize("base", [TensorDataset, Subset, data.StackDataset])
def test_overridden_getitem_is_honoured(base):
    class Shifted(base):
        def __getitem__(self, index):
            return (super().__getitem__(index)[0] + 10,)

    values = torch.arange(2)
    arguments = (TensorDataset(values), [0, 1]) if base is Subset else (values,)
    assert columns(DataLoader(Shifted(*arguments), 2)) == [[[10, 11]]]


def test_index_outside_a_tensor_dataset_is_an_error():
    with pytest.raises(IndexError, match="3"):
        list(DataLoader(TensorDataset(torch.zeros(3)), sampler=[3]))


def test_combinators():
    joined = data.ConcatDataset([[0, 1], [], [2]]) + data.ConcatDataset([[3]])
    assert (list(joined), joined[-1]) == ([0, 1, 2, 3], 3)
    chained = Counting(2) + Counting(1)
    assert (list(chained), len(chained)) == ([0, 1, 0], 3)
    (batch,) = DataLoader(data.StackDataset(x=[1, 2], y="ab"), 2)
    assert (batch["x"].tolist(), batch["y"]) == ([1, 2], ["a", "b"])


def test_random_split_shares_out_every_sample():
    parts = data.random_split(range(11), [0.5, 0.25, 0.25])
    assert [len(part) for part in parts] == [6, 3, 2]
    assert sorted(sample for part in parts for sample in part) == list(range(11))


@pytest.mark.parametrize(("drop_last", "each"), [(False, 4), (True, 3)])
def test_ranks_get_equal_shares_that_change_with_the_epoch(drop_last, each):
    samplers = [data.DistributedSampler(range(10), 3, r, drop_last=drop_last) for r in range(3)]
    shares = [list(sampler) for sampler in samplers]
    assert [len(share) for share in shares] == [len(samplers[0])] * 3 == [each] * 3
    assert len(set().union(*shares)) == min(3 * each, 10)
    samplers[0].set_epoch(1)
    assert list(samplers[0]) != shares[0]


@pytest.mark.parametrize(
    ("dataset", "options"),
    [
        ([1], {"batch_size": 0}),
        ([1], {"num_workers": -1}),
        ([1], {"timeout": -1}),
        ([1], {"prefetch_factor": 2}),
        ([1], {"persistent_workers": True}),
        ([1], {"num_workers": 1, "multiprocessing_context": "telepathy"}),
        ([1], {"shuffle": True, "sampler": [0]}),
        ([1], {"batch_size": 2, "batch_sampler": [[0]]}),
        ([1], {"batch_size": None, "drop_last": True}),
        ([], {"shuffle": True}),
        (Counting(1), {"shuffle": True}),
        (Counting(1), {"sampler": [0]}),
    ],
)
def test_contradictory_options_are_refused(dataset, options):
    with pytest.raises(ValueError):
        DataLoader(dataset, **options)


def test_batch_size_cannot_be_changed_later():
    with pytest.raises(ValueError, match="should not be set after"):
        DataLoader([1]).batch_size = 2
