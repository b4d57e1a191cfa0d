"""Every path rounds as NumPy does, and gives each array one value."""

import itertools
import os
import random
from typing import NamedTuple

import jax
import numpy as np
import pytest

import jtorch as torch
from jtorch._engine.platform import jax_compat
from jtorch.interop import to_jax_function
from tests.helpers import every_step, randn

DTYPES = [torch.float32, torch.float64, torch.float32, torch.bfloat16, torch.float16]
ROWS, COLUMNS = 70, 60  # Enough for XLA to hand reductions to its library.

# These must give the host's bits. Each takes two tensors and a Python number.
EXACT = {
    "x + y": lambda x, y, n: x + y,
    "x - y": lambda x, y, n: x - y,
    "x * y": lambda x, y, n: x * y,
    "x / y": lambda x, y, n: x / y,
    "x + n": lambda x, y, n: x + n,
    "n - x": lambda x, y, n: n - x,
    "x * n": lambda x, y, n: x * n,
    "x / n": lambda x, y, n: x / n,
    "-x": lambda x, y, n: -x,
    "abs": lambda x, y, n: x.abs(),
    "square": lambda x, y, n: x.square(),
    "sqrt": lambda x, y, n: x.sqrt(),
    "rsqrt": lambda x, y, n: x.rsqrt(),
    "reciprocal": lambda x, y, n: x.reciprocal(),
    "add with alpha": lambda x, y, n: x.add(y, alpha=0.3),
    "addcmul": lambda x, y, n: x.addcmul(x, y, value=0.7),
    "lerp": lambda x, y, n: x.lerp(y, 0.3),
    "softsign": lambda x, y, n: torch.nn.functional.softsign(x),
    "hardsigmoid": lambda x, y, n: torch.nn.functional.hardsigmoid(x),
    "leaky_relu": lambda x, y, n: torch.nn.functional.leaky_relu(x),
    "sign": lambda x, y, n: x.sign(),
    "ceil": lambda x, y, n: x.ceil(),
    "x * mask": lambda x, y, n: x * (y > 0),
    "x >= y": lambda x, y, n: (x >= y).to(x.dtype),
    "where": lambda x, y, n: torch.where(x == y, x, y),
    "masked_fill": lambda x, y, n: x * y.masked_fill(y < 0, 0),
    "through bfloat16": lambda x, y, n: x.bfloat16().to(x.dtype),
    "through float32": lambda x, y, n: x.float().to(x.dtype),
    "amax": lambda x, y, n: x.abs().amax(1, keepdim=True),
    "flip": lambda x, y, n: x.flip(0),
    "column": lambda x, y, n: x[:, 3:4],
    "outer": lambda x, y, n: x[:, 0].outer(y[0]),
}
# The low bits of these may differ, so the host is given what XLA found.
INEXACT = {
    "exp": lambda x, y, n: x.exp(),
    "log": lambda x, y, n: x.log(),
    "tanh": lambda x, y, n: x.tanh(),
    "sigmoid": lambda x, y, n: x.sigmoid(),
    "pow": lambda x, y, n: x.abs() ** y,
    "sum": lambda x, y, n: x.abs().sum(1, keepdim=True),
}


class Step(NamedTuple):
    name: str
    x: int
    y: int
    number: float
    is_kept: bool


def extreme_values(rng, dtype, with_subnormals):
    info = torch.finfo(dtype)
    special = [0, 1, 2, 100, np.inf, np.nan, info.max, info.max**0.6, info.tiny**0.4, 1 / info.eps]
    if with_subnormals:
        special += [info.tiny * factor for factor in (info.eps, 0.01, 0.7, 1, 3, 1e3)]
        special += [info.tiny**0.52, -np.log(info.tiny) + 3]
    shape = (ROWS, COLUMNS)
    values = np.where(rng.random(shape) < 0.3, rng.choice(special, shape), 3 * rng.random(shape))
    return torch.tensor(values * rng.choice([-1, 1], shape), dtype=dtype)


def random_steps(rng, count):
    def operand(at):
        return rng.randrange(at + 3) if rng.random() < 0.4 else at + 2 - rng.randrange(2)

    names, numbers = [*EXACT, *EXACT, *INEXACT], [0.0, 1.0, 0.3, 41.0, -2.0, 1e4]
    return [
        Step(rng.choice(names), operand(at), operand(at), rng.choice(numbers), rng.random() < 0.2)
        for at in range(count)
    ]


def run(steps, inputs, mode, given):
    """Return the results that are kept, by position. Go on from those that are `given`."""
    with torch.engine.mode(mode):
        tensors, kept = list(inputs), {}
        for at, (name, x, y, number, is_kept) in enumerate(steps):
            result = (EXACT | INEXACT)[name](tensors[x], tensors[y], number).expand(ROWS, COLUMNS)
            if is_kept or name in INEXACT or at >= len(steps) - 2 or mode != "fused":
                kept[at] = result
            tensors.append(given.get(at, result))
        del tensors, result
        for each in kept.values():
            each.tolist()
    return kept


def as_doubles(tensor):
    with torch.engine.mode("host"):
        return tensor.double().numpy()


def check_program(seed, mode, count, with_subnormals):
    dtype = DTYPES[seed % len(DTYPES)]
    info, rng = torch.finfo(dtype), np.random.default_rng(seed)
    inputs = [extreme_values(rng, dtype, with_subnormals) for _ in range(3)]
    steps = random_steps(random.Random(seed), count)
    found = run(steps, inputs, mode, {})
    expected = run(steps, inputs, "host", found)
    # What follows from a subnormal that arose on the way may differ, unless they are under test.
    excused = [np.zeros((ROWS, COLUMNS), bool)] * 3
    for at, (name, x, y, *_) in enumerate(steps):
        want = as_doubles(expected[at])
        skipped = excused[x] | excused[y]
        if name in ("flip", "column", "outer", "amax", "sum"):
            skipped = np.full_like(skipped, skipped.any())
        if not with_subnormals:
            limit = torch.finfo(torch.float32).tiny if name.startswith("through") else info.tiny
            skipped = skipped | ((want != 0) & (abs(want) < limit) & (dtype != torch.float16))
        excused.append(skipped)
        if at not in found:
            continue
        have, want = as_doubles(found[at])[~skipped], want[~skipped]
        where = f"seed {seed}, {dtype}, step {at} of {steps}"
        if name in INEXACT:
            slack = 4 * info.tiny * (1 if name == "sigmoid" else info.eps)
            np.testing.assert_allclose(have, want, 8 * info.eps, slack, err_msg=where)
        else:
            # Where it is emulated, a subnormal float64 is rounded twice.
            slack = 5e-324 * (jax_compat.FLUSHES_SUBNORMALS and with_subnormals)
            np.testing.assert_allclose(have, want, 0, slack, err_msg=where)
            assert (np.signbit(have) == np.signbit(want))[want == 0].all(), where


def seeds(count):
    """Set `ARITHMETIC_ROUNDS` to try that many times as many programs."""
    return range(count * int(os.environ.get("ARITHMETIC_ROUNDS", 1)))


@pytest.mark.parametrize("seed", seeds(10))
def test_random_programs_give_the_hosts_bits_when_fused(seed):
    check_program(seed, "fused", 24, with_subnormals=not jax_compat.FLUSHES_SUBNORMALS)


@pytest.mark.parametrize("seed", seeds(4))
def test_random_programs_give_the_hosts_bits_op_by_op(seed):
    check_program(seed, "op", 6, with_subnormals=True)


# Each is a rewrite that XLA would make.
ALGEBRA = {
    "multiply-add": lambda x, y: x * y + x,
    "multiply-add through moves": lambda x, y: -(x * y).t().flip(0)[1:] + x.t()[1:],
    "multiply-add through a choice": lambda x, y: torch.where(x > 0, x * y, 0) + y,
    "outer product": lambda x, y: x[:, :1] @ y[:1] + x,
    "short sum": lambda x, y: (torch.stack([x, -x]) * y).sum(0),
    "factoring": lambda x, y: x * 0.3 + y * 0.3,
    "reciprocal of a number": lambda x, y: x / 41,
    "reciprocal of a column": lambda x, y: x / y[:, :1],
    "quotient of quotients": lambda x, y: (x / y / x) / (y / x),
    "division by a root": lambda x, y: x / y.sqrt() + y / x.rsqrt(),
    "root of a square": lambda x, y: (x * x).sqrt(),
    "mask": lambda x, y: x * (y > 0),
    "mask of integers": lambda x, y: x * (y > 0).long(),
    "extreme of quotients": lambda x, y: (x / y[:, :1]).nan_to_num().abs().sqrt().amax(1),
    "constants": lambda x, y: torch.nn.functional.softsign(torch.nn.functional.softsign(x)),
    "gradient's constants": lambda x, y: torch.func.grad(lambda z: (z**2 * y).mean())(x),
    "round trip": lambda x, y: x.half().float() + y.bfloat16().float(),
}
OVERFLOWS = {
    "log of exp": lambda x, y: x.exp().log().isinf(),
    "product of exps": lambda x, y: (x.exp() * (-x).exp()).isfinite(),
    "quotient of exps": lambda x, y: (x.exp() / (x - 1).exp()).isfinite(),
    "power of exp": lambda x, y: (x.exp() ** y.sigmoid()).isinf(),
    "power of a power": lambda x, y: ((x**4) ** 0.25).isinf(),
}


def test_rewrites_that_would_change_bits_are_not_made():
    rng = np.random.default_rng(0)
    x, y = (extreme_values(rng, torch.float32, False).repeat(8, 8) for _ in range(2))
    x, y = (each.masked_fill(each.abs() < 1e-9, 0) for each in (x, y))
    functions = ALGEBRA | OVERFLOWS

    def results(mode):
        with torch.engine.mode(mode):
            # Copies keep the functions from sharing work, which could hide a rewrite.
            pairs = [[torch.tensor(each.numpy()) for each in (x, y)] for _ in functions]
            found = [function(*pair) for function, pair in zip(functions.values(), pairs)]
            return [each.numpy() for each in found]

    for name, fused, host in zip(functions, results("fused"), results("host")):
        is_normal = ~(abs(host) < 1e-37) | (host == 0)
        np.testing.assert_array_equal(fused[is_normal], host[is_normal], err_msg=name)


@pytest.mark.parametrize(("dtype", "bits"), [(torch.bfloat16, 8), (torch.float16, 11)])
def test_narrowing_rounds_through_single_precision(engine, dtype, bits):
    just_over_a_tie = torch.tensor([1 + 2.0**-bits + 2.0**-40], dtype=torch.float64)
    assert just_over_a_tie.to(dtype).item() == 1


def test_a_pure_function_rounds_in_the_same_way_under_jit():
    def function(x, y):
        z = x * 0.3
        return z - z.max(), z * y + x, x / 41, x.abs().exp().log().isinf()

    x, y = randn(64, 128) * 50, randn(64, 128, seed=1)
    pure = to_jax_function(function)
    for call in (pure, jax.jit(pure)):
        for found, expected in zip(call(x.numpy(), y.numpy()), function(x, y), strict=True):
            np.testing.assert_array_equal(found, expected.numpy())


def test_scaled_softmax_with_a_fully_masked_row_stays_finite():
    scores, mask = randn(64, 128), torch.zeros(64, 128, dtype=torch.bool)
    mask[3] = True
    lowest = torch.finfo(torch.float32).min
    for weights in every_step(lambda: (scores.masked_fill(mask, lowest) * 0.3).softmax(-1), 300):
        assert np.isfinite(weights).all()


def test_min_max_scaling_stays_in_range():
    inputs = itertools.cycle([randn(64, 128, seed=seed) for seed in range(10)])

    def scaled():
        z = next(inputs) * 0.3
        return ((z - z.min()) / (z.max() - z.min())).sqrt()

    for unit in every_step(scaled, 300):
        assert np.isfinite(unit).all()


def test_products_that_cancel():
    a, b, x = (torch.full((64, 256), value) for value in (1e20, -1e20, 1e10))
    for result in every_step(lambda: a * x + b * x):
        assert not result.any()


def test_root_of_a_square_that_overflows():
    x = torch.full((64, 256), 1e30)
    for result in every_step(lambda: x.square().abs().sqrt()):
        assert np.isinf(result).all()
