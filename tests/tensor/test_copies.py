"""Pickling and copying tensors."""

import copy
import pickle

import pytest

import jtorch


class Labelled(jtorch.Tensor):
    pass


def pickled(obj):
    return pickle.loads(pickle.dumps(obj))


each_way = pytest.mark.parametrize("duplicate", [copy.deepcopy, pickled])


@each_way
@pytest.mark.parametrize("device", ["cpu", "cuda:1"])
def test_views_share_with_each_other_but_not_with_the_original(duplicate, device):
    base = jtorch.zeros(2, 3, dtype=jtorch.bfloat16, device=device)
    new_base, column = duplicate((base, base[:, 1]))
    column.fill_(1)
    assert (column.stride(), column.dtype, column.device) == ((3,), base.dtype, base.device)
    assert new_base.tolist() == [[0, 1, 0]] * 2
    assert base.tolist() == [[0, 0, 0]] * 2


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, pickled])
def test_class_attributes_and_requires_grad_are_kept(duplicate):
    original = Labelled([1, 2]).requires_grad_()
    original.label = "cat"
    twin = duplicate(original)
    assert (type(twin), twin.label, twin.requires_grad) == (Labelled, "cat", True)
    assert twin.tolist() == [1, 2]


@each_way
def test_an_attribute_may_refer_back_to_the_tensor(duplicate):
    original = jtorch.ones(1)
    original.owner = [original]
    twin = duplicate(original)
    assert twin.owner[0] is twin


@each_way
def test_a_copy_is_cut_off_from_numpy(duplicate):
    original = jtorch.ones(2)
    array = original.numpy()
    twin = duplicate(original)
    array[0] = 5
    assert twin.tolist() == [1, 1]


@each_way
def test_tied_weights_stay_tied(duplicate):
    model = jtorch.nn.Sequential(jtorch.nn.Linear(2, 2), jtorch.nn.Linear(2, 2))
    model[1].weight = model[0].weight
    twin = duplicate(model)
    assert twin[0].weight is twin[1].weight is not model[0].weight


def test_deepcopy_takes_the_gradient_of_a_tensor_but_not_of_a_parameter():
    leaf, parameter = jtorch.ones(1, requires_grad=True), jtorch.nn.Parameter(jtorch.ones(1))
    (leaf * parameter * 3).backward()
    assert copy.deepcopy(leaf).grad.tolist() == [3]
    assert copy.deepcopy(parameter).grad is None


def test_deepcopy_refuses_a_tensor_with_history():
    with pytest.raises(RuntimeError, match="graph leaves"):
        copy.deepcopy(jtorch.ones(1, requires_grad=True) * 2)


def test_a_row_is_pickled_without_its_dataset():
    row = jtorch.arange(100_000).view(-1, 4)[7]
    assert len(pickle.dumps(row)) < 1000
    assert pickled(row).tolist() == [28, 29, 30, 31]
