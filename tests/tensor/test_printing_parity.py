"""Tensors print character for character as in PyTorch."""

import hypothesis
import numpy as np
import pytest
from hypothesis import strategies as st

from tests.helpers import both


@hypothesis.settings(max_examples=150)
@hypothesis.given(
    shape=st.lists(st.sampled_from([0, 1, 2, 3, 7, 12, 30]), max_size=3),
    dtype=st.sampled_from(["float32", "float64", "bfloat16", "int64", "int32", "bool", "cfloat"]),
    scale=st.sampled_from([0, 1e-5, 1, 30, 1e9]),
    whole=st.booleans(),
    odd=st.sampled_from([None, 0, np.nan, -np.inf]),
    options=st.sampled_from(
        [
            {},
            {"profile": "short", "threshold": 10},
            {"linewidth": 40, "precision": 1},
            {"sci_mode": True},
            {"sci_mode": False},
        ]
    ),
)
def test_any_values_print_alike(shape, dtype, scale, whole, odd, options):
    rng = np.random.default_rng(0)
    values = np.array(rng.normal(size=shape) * scale)
    values = np.array(values.round() if whole else values)
    if odd is not None and "float" in dtype:
        values.flat[:1] = odd
    if dtype == "cfloat":
        values = np.array(values + 1j * rng.normal(size=shape))

    def program(torch):
        torch.set_printoptions(**options)
        try:
            clipped = values.clip(-1e9, 1e9) if "int" in dtype else values
            return repr(torch.tensor(np.array(clipped), dtype=getattr(torch, dtype)))
        finally:
            torch.set_printoptions(profile="default")

    ours, theirs = both(program)
    assert ours == theirs


@pytest.mark.parametrize(
    "make",
    [
        lambda t: t.ones(17, requires_grad=True),
        lambda t: t.ones(2, requires_grad=True) * 2,
        lambda t: t.ones(2, 3, device="meta", dtype=t.int64),
        lambda t: t.nn.Parameter(t.ones(2, 2, dtype=t.float64)),
        lambda t: t.ones(2, 2).as_subclass(type("Image", (t.Tensor,), {})),
        lambda t: t.arange(2000)[::2].view(10, 100).t(),
    ],
)
def test_remarks_after_the_values_are_alike(make):
    ours, theirs = both(lambda torch: repr(make(torch)))
    assert ours == theirs
