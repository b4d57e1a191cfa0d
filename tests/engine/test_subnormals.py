"""Subnormal numbers do not turn into inf, NaN or another branch once a program is compiled."""

import numpy as np
import pytest

import jtorch as torch
from jtorch._engine.platform import jax_compat
from jtorch.nn import functional as F
from tests.helpers import every_step, randn

# Large enough to be split among threads, and for only a part of a program to be emulated.
SHAPE = (256, 512)
# A subnormal, and the logarithm of another.
SUBNORMALS = {
    torch.float32: (1e-40, -95),
    torch.float64: (1e-310, -720),
    torch.bfloat16: (1e-39, -89),
}

# Each takes probabilities of which half are 0, a tensor of subnormals, and logits with wide gaps.
HELD = {
    "log": lambda p, tiny, logits: tiny.log(),
    "log of a sum": lambda p, tiny, logits: (p * 0.5 + tiny).log(),
    "epsilon in a tensor": lambda p, tiny, logits: (p + tiny[0, 0]).log2(),
    "clamp": lambda p, tiny, logits: p.maximum(tiny).log(),
    "division": lambda p, tiny, logits: p / (p + tiny),
    "normalisation": lambda p, tiny, logits: tiny / tiny.sum(1, keepdim=True),
    "rescaling": lambda p, tiny, logits: tiny / tiny.amax(),
    "comparison": lambda p, tiny, logits: torch.where(tiny * 3 > tiny, 1.0, 2.0),
    "truth": lambda p, tiny, logits: tiny.bool(),
    "sign": lambda p, tiny, logits: (-tiny).sign() + 2 * tiny.ceil(),
    "roots": lambda p, tiny, logits: tiny.sqrt() * tiny.rsqrt(),
    "power": lambda p, tiny, logits: tiny**0.01,
    "widened": lambda p, tiny, logits: tiny.double().log(),
    "product that underflows": lambda p, tiny, logits: tiny.sqrt().square() > 0,
    "exp": lambda p, tiny, logits: logits.exp() > 0,
    "log of softmax": lambda p, tiny, logits: logits[:, :4].softmax(1).log(),
    "log of a sum of exps": lambda p, tiny, logits: logits[:, 1:].exp().sum(1).log(),
    "sums far below the peak": lambda p, tiny, logits: (logits - logits.max()).exp().sum(0).log(),
    "softplus": lambda p, tiny, logits: logits.exp().log1p().log(),
}


def operands(dtype):
    tiny, gap = SUBNORMALS[dtype]
    logits = np.full(SHAPE, float(gap))
    logits[:, 0] = 0
    arrays = (randn(*SHAPE) > 0).numpy() / 64, np.full(SHAPE, tiny), logits
    return [torch.tensor(each, dtype=dtype) for each in arrays]


def assert_compiled_matches_host(functions, dtype, mode="fused"):
    def results(mode):
        with torch.engine.mode(mode):
            found = [function(*operands(dtype)) for function in functions.values()]
            torch.engine.flush()
        with torch.engine.mode("host"):
            return [each.double().numpy() for each in found]

    for name, compiled, host in zip(functions, results(mode), results("host")):
        assert np.isfinite(host).all(), name
        tolerance = 2e-2 if dtype is torch.bfloat16 else 1e-4
        np.testing.assert_allclose(compiled, host, tolerance, err_msg=name)


@pytest.mark.parametrize("dtype", SUBNORMALS, ids=str)
def test_subnormals_reach_what_amplifies_them(dtype):
    assert_compiled_matches_host(HELD, dtype)


@pytest.mark.parametrize("mode", ["op", "fused"])
@pytest.mark.parametrize(("dtype", "number"), [(torch.float32, 1e-45), (torch.float64, 1e-310)])
def test_a_subnormal_number_is_not_zero(dtype, number, mode):
    functions = {
        "log": lambda p, *_: (p + number).log(),
        "clamp": lambda p, *_: p.clamp(min=number).log(),
        "division": lambda p, *_: p / (p + number),
    }
    assert_compiled_matches_host(functions, dtype, mode)


def test_a_program_is_not_launched_on_a_number_that_it_would_flush():
    p = operands(torch.float32)[0]
    with torch.engine.mode("fused"), torch.engine.report() as report:
        lowest = [(p + epsilon).log().min().item() for epsilon in (1e-8, 1e-40, 1e-300, 1e-9)]
    np.testing.assert_allclose(lowest, [np.log(1e-8), np.log(1e-40), -np.inf, np.log(1e-9)], 1e-6)
    assert report.total.counts["fused"] == 4 - jax_compat.FLUSHES_SUBNORMALS


def test_an_epsilon_that_is_compiled_in():
    functions = {"normalize": lambda p, *_: F.normalize(p * 0, eps=1e-40)}
    assert_compiled_matches_host(functions, torch.float32)


def test_a_softmax_keeps_its_subnormals_for_a_later_program():
    functions = {"softmax": lambda p, tiny, logits: (logits @ torch.eye(512)).softmax(1).log()}
    assert_compiled_matches_host(functions, torch.float32, "op")


def test_a_subnormal_epsilon_guards_a_logarithm_in_a_loop():
    mask = randn(64, 128) > 0

    def entropy():
        p = mask.float() / 64
        return (p * (p + 1e-40).log()).sum(1)

    for result in every_step(entropy, 300):
        assert np.isfinite(result).all()


def test_a_loop_whose_numbers_underflow_keeps_its_value():
    moves, chances = torch.rand(64, 64).softmax(1), torch.full((256, 64), 1e-7)
    vanishing = torch.full((256, 256), 5e-20)

    def likelihood():
        forward = torch.full((256, 64), 1 / 64)
        for _ in range(6):
            forward = (forward @ moves) * chances
        return forward.sum(1).log().mean().item()

    def direction():
        return (vanishing / vanishing.norm(dim=1, keepdim=True)).tanh().mean().item()

    for function in (likelihood, direction):
        values = [function() for _ in range(300)]
        assert values == pytest.approx([values[0]] * 300, rel=1e-2)
