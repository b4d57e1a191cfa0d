"""Factories, data conversion and the legacy constructors."""

import array
import collections
import enum

import hypothesis
import numpy as np
import pytest
import torch
from hypothesis import strategies as st

import jtorch
from tests.helpers import assert_close, both


class Level(enum.IntEnum):
    HIGH = 3


PROGRAMS = [
    lambda t: [t.tensor(each) for each in (1, 1.5, True, 1j, [], [[]], [[], []], (1, 2), range(3))],
    lambda t: [
        t.tensor(each) for each in ([True, 2], [1, 2.5], [1, 1j], [[1], (2,)], [Level.HIGH])
    ],
    lambda t: [t.tensor([np.float64(1), 2.0]), t.tensor([np.float16(1), 2]), t.tensor(np.int8(3))],
    lambda t: [t.tensor([np.int32(1), 2]), t.tensor([np.float16(1), 2.0]), t.tensor([np.True_])],
    lambda t: [t.tensor([np.ones((2, 3), "int16")] * 2), t.tensor([np.ones(2, "f"), [3, 4]])],
    lambda t: [t.tensor([np.ones(2, "f"), np.ones(2, "d")]), t.tensor(np.array(2.0))],
    lambda t: t.tensor([t.tensor(1), t.tensor(2.5, dtype=t.float64)]),
    lambda t: [t.tensor([t.tensor([1]), t.tensor([2])]), t.tensor([[t.tensor(1.0), 2]])],
    lambda t: [t.tensor(collections.deque([1, 2])), t.tensor(array.array("i", [1]))],
    lambda t: t.tensor(t.Size([2, 3])),
    lambda t: [t.tensor([1.9, -1.9], dtype=t.int32), t.tensor([0, 2, 0.5], dtype=t.bool)],
    lambda t: [t.tensor([1e300]), t.tensor([1e6], dtype=t.float16), t.tensor([2**63 - 1])],
    lambda t: [t.tensor([2**70], dtype=t.float32), t.tensor([2**63], dtype=t.uint64)],
    lambda t: [t.tensor([0.1, 3], dtype=t.bfloat16), t.tensor([1, 2], dtype=float)],
    lambda t: t.tensor([-1], dtype=t.uint8),
    lambda t: t.tensor(np.arange(6).reshape(2, 3).T, dtype=t.float32),
    lambda t: t.tensor([300], dtype=t.uint8),
    lambda t: t.tensor([float("nan")], dtype=t.int64),
    lambda t: t.tensor([2**63]),
    lambda t: t.tensor([1j], dtype=t.float32),
    lambda t: t.tensor([[1, 2], [3]]),
    lambda t: t.tensor([[1], 2]),
    lambda t: t.tensor([1, [2]]),
    lambda t: t.tensor([np.ones(2), np.ones(3)]),
    lambda t: t.tensor([t.ones(2), t.ones(2)]),
    lambda t: t.tensor("12"),
    lambda t: t.tensor(["1"]),
    lambda t: t.tensor([None]),
    lambda t: t.tensor({1: 2}),
    lambda t: t.tensor({1}),
    lambda t: t.tensor(np.array(["a"])),
    lambda t: t.tensor([1], requires_grad=True),
    lambda t: [
        t.asarray(bytearray(b"\1\2"), dtype=t.uint8),
        t.asarray([1.0]),
        t.asarray(np.ones(1)),
    ],
    lambda t: t.asarray([1.0], copy=False),
    lambda t: t.asarray(t.ones(1), dtype=t.int8, copy=False),
    lambda t: t.frombuffer(array.array("h", [1, 2, 3, 4]), dtype=t.int16, count=2, offset=2),
    lambda t: t.frombuffer(bytearray(3), dtype=t.int16),
    lambda t: t.frombuffer(bytearray(), dtype=t.uint8),
    lambda t: [t.zeros(()), t.ones([2]), t.ones(size=(1, 2)), t.zeros(t.tensor(2), np.int64(1))],
    lambda t: t.zeros(),
    lambda t: t.zeros(-1),
    lambda t: t.zeros(2.0),
    lambda t: [t.full((1,), each) for each in (True, 2, 2.0, 2j, np.float64(2), t.tensor(2))],
    lambda t: t.full((1,), 300, dtype=t.int8),
    lambda t: t.ones(2, out=t.zeros(0, dtype=t.int32)),
    lambda t: t.ones(2, dtype=t.int64, out=t.zeros(2)),
    lambda t: [t.scalar_tensor(2), t.eye(2, 3, dtype=t.bool), t.eye(0)],
    lambda t: [t.arange(3), t.arange(5, 0, -2), t.arange(0, 1, 0.3), t.arange(end=2.0)],
    lambda t: [t.arange(2**60, 2**60 + 3), t.arange(t.tensor(3)), t.arange(2, dtype=t.bfloat16)],
    lambda t: t.arange(0.5, 4, 1.5, dtype=t.int32),
    lambda t: t.arange(0.5, 4, 1.5, dtype=t.int64),
    lambda t: t.arange(3, 0),
    lambda t: t.arange(0, 3, 0),
    lambda t: [t.linspace(0, 10, 4, dtype=t.int64), t.linspace(1, 2, 1), t.linspace(0, 1j, 3)],
    lambda t: [t.logspace(0, 2, 5), t.logspace(0, 3, 4, base=2, dtype=t.int32)],
    lambda t: [t.tril_indices(3, 4, -1), t.triu_indices(3, 2, 1, dtype=t.int32)],
    lambda t: [t.hann_window(5), t.hamming_window(4, False), t.kaiser_window(6, True, 3.0)],
    lambda t: [t.bartlett_window(4), t.blackman_window(5), t.hann_window(1), t.hann_window(0)],
    lambda t: [
        getattr(t.signal.windows, name)(size, sym=sym)
        for name in ("cosine", "exponential", "gaussian", "kaiser", "nuttall", "hann", "bartlett")
        for size in (1, 4, 5)
        for sym in (True, False)
    ],
    lambda t: t.empty(2, 3, 4, 5, memory_format=t.channels_last).stride(),
    lambda t: [
        t.empty_strided((2, 3), (1, 4)).stride(),
        t.empty_permuted((2, 3, 4), (2, 0, 1)).stride(),
    ],
    lambda t: [like(t.ones(2, 3).t()).stride() for like in (t.zeros_like, t.randn_like)],
    lambda t: t.ones_like(t.ones(2, 3).t(), memory_format=t.contiguous_format).stride(),
    lambda t: [t.ones(1).int().new_full((2,), 3), t.ones(1).double().new_tensor([1])],
    lambda t: [t.Tensor(), t.Tensor([1, 2]), t.Tensor(np.ones(2)), t.Tensor(t.arange(2))],
    lambda t: [t.Tensor(2, 3).shape, t.Tensor(t.Size([2])).shape, t.Tensor((2, 3))],
    lambda t: [t.LongTensor([1.5]), t.ByteTensor(), t.BoolTensor([1, 0]), t.IntTensor(4).shape],
    lambda t: [t.arange(2).new([3]), t.arange(2).new(), t.ones(1).new(2, 1).shape],
    lambda t: t.Tensor(1.5),
    lambda t: t.FloatTensor(t.arange(2)),
    lambda t: [t.ones(1).type(), t.ones(1).bool().type(), t.ones(1, device="meta").type()],
    lambda t: [t.ones(1).type(each) for each in (t.int8, t.LongTensor, "torch.DoubleTensor")],
    lambda t: t.ones(1).type("torch.Nothing"),
    lambda t: [repr(t.finfo(each)) for each in (t.half, t.bfloat16, t.cdouble, t.float8_e4m3fn)],
    lambda t: [repr(t.iinfo(t.int64)), t.iinfo(t.uint8).max, t.finfo().bits, t.finfo(float).eps],
    lambda t: t.finfo(t.int32),
    lambda t: t.iinfo(t.bool),
    lambda t: t.ones(0).set_(t.arange(6.0).untyped_storage(), 1, (2, 2), (1, 2)),
    lambda t: [
        t.ones(2).set_(),
        t.ones(1).set_(t.arange(4.0)[1:]),
        t.ones(1).resize_as_(t.ones(0)),
    ],
    lambda t: t.ones(1).set_(t.arange(2)),
    lambda t: [t.arange(4)[1:].storage().tolist(), len(t.ones(3).untyped_storage())],
    lambda t: [reversed(t.arange(3)), 2 in t.arange(3), 5 in t.arange(3)],
    lambda t: "a" in t.arange(3),
    lambda t: [t.arange(3).apply_(lambda x: x * x), t.ones(2).map_(t.tensor([2.0]), max)],
    lambda t: [np.sqrt(t.tensor([4.0])), np.isnan(t.ones(1))],
    lambda t: t.empty(2).uniform_(1, 0),
    lambda t: t.empty(2).normal_(0, -1),
    lambda t: t.empty(2, dtype=t.int8).random_(0, 500),
    lambda t: t.randn(2, dtype=t.int64),
    lambda t: t.randint(3, 3, (1,)),
    lambda t: t.bernoulli(t.tensor([1.5])),
    lambda t: t.multinomial(t.zeros(3), 1),
    lambda t: t.multinomial(t.tensor([1.0, -1.0]), 2, True),
    lambda t: t.poisson(t.tensor([-1.0])),
]


@pytest.mark.filterwarnings("ignore::UserWarning", "ignore::DeprecationWarning")
@pytest.mark.parametrize("program", PROGRAMS, ids=lambda f: f"line {f.__code__.co_firstlineno}")
def test_result_or_error_is_pytorchs(program):
    try:
        expected = program(torch)
    except Exception as error:
        with pytest.raises(type(error)):
            program(jtorch)
    else:
        assert_close(program(jtorch), expected)


@hypothesis.settings(max_examples=60)
@hypothesis.given(st.integers(-99, 99), st.integers(-999, 999), st.integers(0, 70))
def test_linspace_rounds_as_pytorch_does(start, end, steps):
    assert_close(*both(lambda torch: torch.linspace(start / 7, end, steps)), 0)
