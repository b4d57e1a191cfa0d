"""Whatever walks nested containers opens the same types."""

import collections
import dataclasses

import jax
import pytest

import jtorch as torch
from jtorch.utils import _pytree as pytree
from jtorch.utils.checkpoint import checkpoint
from jtorch.utils.data import default_collate


class Pair:
    def __init__(self, left, right):
        assert isinstance(left, torch.Tensor | int)
        self.left, self.right = left, right


class TorchPair(Pair):
    pass


class JaxPair(Pair):
    pass


class AttributeDict(dict):
    def __init__(self, left, right):
        super().__init__(left=left, right=right)
        self.__dict__ = self


pytree.register_pytree_node(
    TorchPair, lambda pair: (iter([pair.left, pair.right]), None), lambda x, _: TorchPair(*x)
)
jax.tree_util.register_pytree_node(
    JaxPair, lambda pair: ((pair.left, pair.right), None), lambda _, x: JaxPair(*x)
)
NamedPair = collections.namedtuple("NamedPair", "left right")

each_container = pytest.mark.parametrize("kind", [TorchPair, JaxPair, AttributeDict, NamedPair])


def swapped(pair):
    return type(pair)(pair.right * 2, pair.left * pair.left)


def contents(pair):
    return type(pair), pair.left.tolist(), pair.right.tolist()


@each_container
def test_vmap_maps_over_a_container(kind):
    pair = kind(torch.arange(3), torch.tensor(5))
    found = torch.vmap(swapped, in_dims=(kind(0, None),))(pair)
    assert contents(found) == (kind, [10, 10, 10], [0, 1, 4])


@each_container
def test_a_gradient_is_nested_as_its_argument_is(kind):
    found = torch.func.grad(lambda p: p.left * p.right)(kind(torch.tensor(2.0), torch.tensor(3.0)))
    assert contents(found) == (kind, 3, 2)


@each_container
def test_checkpointing_looks_inside_arguments_and_results(kind):
    x, calls = torch.tensor(3.0, requires_grad=True), []
    pair = kind(x * 1, x * 1)
    found = checkpoint(lambda pair: calls.append(None) or swapped(pair), pair)
    pair.left.zero_()
    found.right.backward()
    assert (x.grad.item(), len(calls)) == (6, 2)


@each_container
def test_data_parallel_splits_and_joins_a_container(kind):
    class Swap(torch.nn.Module):
        def forward(self, pair, sizes):
            sizes.append(len(pair.left))
            return swapped(pair)

    sizes, pair = [], kind(torch.arange(4), torch.ones(4))
    found = torch.nn.DataParallel(Swap())(pair, sizes)
    assert (contents(found), sizes) == ((kind, [2] * 4, [0, 1, 4, 9]), [2, 2])


@each_container
def test_collation_merges_containers(kind):
    assert contents(default_collate([kind(1, 2), kind(3, 4)])) == (kind, [1, 3], [2, 4])


@each_container
def test_an_optimizer_copies_state_that_is_nested(kind):
    weight = torch.ones(1, requires_grad=True)
    optimizer = torch.optim.SGD([weight], lr=1)
    saved = kind(torch.ones(1).double(), torch.zeros(1))
    optimizer.load_state_dict(optimizer.state_dict() | {"state": {0: {"pair": saved}}})
    saved.right.add_(1)
    loaded = optimizer.state[weight]["pair"]
    assert (contents(loaded), loaded.left.dtype) == ((kind, [1], [0]), torch.float32)


def test_a_dataclass_is_passed_whole_as_in_pytorch():
    options = dataclasses.make_dataclass("Options", ["scale"])(torch.ones(2))
    assert [share is options for share in torch.nn.parallel.scatter(options, [0, 1])] == [True] * 2
    assert torch.vmap(lambda x, o: x * o.scale, (0, None))(torch.ones(3), options).shape == (3, 2)


@pytest.mark.parametrize("kind", [JaxPair, AttributeDict])
def test_pytorchs_own_functions_open_only_what_it_has_registered(kind):
    pair = kind(1, 2)
    assert pytree.tree_leaves([pair, TorchPair(3, 4)]) == [pair, 3, 4]


@pytest.mark.parametrize("in_dims", [({"a": 0},), ({"a": 0, "b": 0, "c": 0},), ([0, 0],)])
def test_dims_that_are_nested_differently_are_refused(in_dims):
    with pytest.raises(ValueError, match="not compatible"):
        torch.vmap(lambda d: d["a"], in_dims)({"a": torch.ones(2), "b": torch.ones(2)})
