import collections
import dataclasses
import types

import jax
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import jtorch as torch
from jtorch.utils.data import default_collate, default_convert
from jtorch.utils.data._utils.collate import default_collate_fn_map
from tests.helpers import Box, Sample


@dataclasses.dataclass(frozen=True)
class Reading:
    value: object
    unit: str


@jax.tree_util.register_pytree_node_class
class Tagged:
    def __init__(self, value, tag):
        self.value, self.tag = value, tag

    def tree_flatten(self):
        return (self.value,), self.tag

    @classmethod
    def tree_unflatten(cls, tag, children):
        return cls(*children, tag)


def test_namedtuples_keep_their_type_at_any_depth():
    batch = default_collate([Sample({"a": [Box(i, -i)]}, f"n{i}") for i in range(2)])
    (box,) = batch.box["a"]
    assert (type(batch), type(box)) == (Sample, Box)
    assert (box.score.tolist(), batch.label) == ([0, -1], ("n0", "n1"))


@pytest.mark.parametrize(
    ("samples", "dtype"),
    [
        ([1, 2], torch.int64),
        ([True, False], torch.bool),
        ([0.5, 1], torch.float64),
        ([1, 0.5], torch.float32),
        ([np.float16(1), np.float16(2)], torch.float16),
        ([np.uint8([1]), np.uint8([2])], torch.uint8),
        ([np.int64([1]), np.float32([2])], torch.float32),
    ],
)
def test_leaves_get_pytorchs_dtype(samples, dtype):
    batch = default_collate(samples)
    assert batch.dtype == dtype
    assert batch.tolist() == np.array(samples).tolist()


def test_dataclass_is_collated_by_field():
    batch = default_collate([Reading(i, "m") for i in range(3)])
    assert type(batch) is Reading
    assert (batch.value.tolist(), batch.unit) == ([0, 1, 2], ["m"] * 3)


def test_pytree_keeps_its_static_part():
    batch = default_collate([Tagged({"x": i}, "t") for i in range(2)])
    assert (type(batch), batch.tag, batch.value["x"].tolist()) == (Tagged, "t", [0, 1])


def test_pytrees_with_different_static_parts_are_refused():
    with pytest.raises(RuntimeError, match="static parts"):
        default_collate([Tagged(1, "a"), Tagged(2, "b")])


def test_mappings_keep_their_type_and_state():
    batch = default_collate([collections.defaultdict(list, a=i) for i in range(2)])
    assert (batch.default_factory, batch["a"].tolist()) == (list, [0, 1])
    frozen = default_collate([types.MappingProxyType({"a": 1})])
    assert type(frozen) is types.MappingProxyType


def test_unequal_shapes_name_the_field_and_both_shapes():
    samples = [Sample({"pixels": np.zeros((2, n))}, 0) for n in (3, 3, 4)]
    expected = r"\[2, 3\] at entry 0 and \[2, 4\] at entry 2 \(in sample.box\['pixels'\]\)"
    with pytest.raises(RuntimeError, match=expected):
        default_collate(samples)


def test_shapes_that_would_broadcast_are_refused_too():
    with pytest.raises(RuntimeError, match="equal size"):
        default_collate([torch.zeros(20_000), torch.zeros(1)])


def test_unequal_lengths_name_the_field():
    with pytest.raises(RuntimeError, match=r"sample\['a'\] has length 1 at entry 0 and 2"):
        default_collate([{"a": [1]}, {"a": [1, 2]}])


@pytest.mark.parametrize("values", [(None, None), (1.0, None), (np.array(["a"]),) * 2])
def test_unsupported_leaf_names_the_field(values):
    with pytest.raises(TypeError, match=r"sample\[1\]"):
        default_collate([(0, value) for value in values])


def test_batch_does_not_share_memory_with_its_only_sample():
    sample = np.zeros(3)
    default_collate([sample]).add_(1)
    assert sample.tolist() == [0, 0, 0]


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.int64, torch.bool])
@pytest.mark.parametrize(
    "cut",
    [
        lambda t, i: t[i],
        lambda t, i: t[:, i],
        lambda t, i: t[i, 1],
        lambda t, i: t.view(-1)[i : i + 3],
    ],
)
def test_views_of_one_tensor_are_stacked(cut, dtype):
    table = (torch.arange(20).view(4, 5) % 7).to(dtype)
    samples = [cut(table, i) for i in (3, 0, 3, 1)]
    batch = default_collate(samples)
    assert (batch.dtype, batch.tolist()) == (dtype, [sample.tolist() for sample in samples])


def test_gradient_flows_through_a_batch():
    leaf = torch.ones(2, requires_grad=True)
    default_collate([leaf, leaf * 3]).sum().backward()
    assert leaf.grad.tolist() == [4, 4]


def test_function_map_can_be_extended(monkeypatch):
    monkeypatch.setitem(default_collate_fn_map, type(None), lambda batch, **_: "nothing")
    assert default_collate([{"a": None}]) == {"a": "nothing"}


def test_convert_makes_tensors_and_adds_no_dimension():
    converted = default_convert(Box(np.ones(2, "f"), Reading(np.int16(3), "m")))
    assert converted.corner.shape == (2,)
    assert (converted.score.value.dtype, converted.score.unit) == (torch.int16, "m")
    assert default_convert((1, None)) == [1, None]


def nestings(inner):
    return st.one_of(
        st.lists(inner, max_size=3),
        st.dictionaries(st.sampled_from("abc"), inner),
        st.builds(Box, inner, inner),
    )


@settings(max_examples=40)
@given(st.recursive(st.integers(-9, 9), nestings, max_leaves=8))
def test_row_of_a_batch_is_its_sample(template):
    samples = [jax.tree.map(lambda leaf, i=i: leaf + i, template) for i in range(3)]
    batch = default_collate(samples)
    assert [jax.tree.map(lambda leaf, i=i: leaf.tolist()[i], batch) for i in range(3)] == samples
