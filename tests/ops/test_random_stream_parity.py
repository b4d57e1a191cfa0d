"""A seed gives PyTorch's numbers on the CPU, and leaves the stream where PyTorch leaves it."""

import hypothesis
import pytest
import torch
from hypothesis import strategies as st

import jtorch
from tests.helpers import assert_close, both

EXACT = {
    "rand": lambda t, n: t.rand(n),
    "rand float64": lambda t, n: t.rand(n, dtype=t.float64),
    "rand float16": lambda t, n: t.rand(n, dtype=t.float16),
    "rand bfloat16": lambda t, n: t.rand(n, dtype=t.bfloat16),
    "rand complex": lambda t, n: t.rand(n, dtype=t.complex64),
    "uniform_": lambda t, n: t.empty(n).uniform_(-0.3, 0.7),
    "uniform_ transposed": lambda t, n: t.empty(3, n).t().uniform_(-2, 1),
    "rand_like transposed": lambda t, n: t.rand_like(t.empty(3, n).t()),
    "randint": lambda t, n: t.randint(-3, 1000, (n,)),
    "randint wide": lambda t, n: t.randint(2**40, (n,)),
    "randint 2**28": lambda t, n: t.randint(2**28, (n,), dtype=t.int32),
    "randint_like": lambda t, n: t.randint_like(t.empty(n), 2, 9),
    "randperm": lambda t, n: t.randperm(n),
    "random_ int64": lambda t, n: t.empty(n, dtype=t.int64).random_(),
    "random_ int32": lambda t, n: t.empty(n, dtype=t.int32).random_(),
    "random_ float32": lambda t, n: t.empty(n).random_(),
    "random_ float64": lambda t, n: t.empty(n, dtype=t.float64).random_(),
    "random_ bool": lambda t, n: t.empty(n, dtype=t.bool).random_(),
    "random_ to": lambda t, n: t.empty(n, dtype=t.uint8).random_(7),
    "random_ from": lambda t, n: t.empty(n, dtype=t.int64).random_(-5, None),
    "random_ whole range": lambda t, n: t.empty(n, dtype=t.int64).random_(-(2**63), None),
    "bernoulli": lambda t, n: t.bernoulli(t.rand(n)),
    "bernoulli float64": lambda t, n: t.bernoulli(t.rand(n, dtype=t.float64)),
    "bernoulli_": lambda t, n: t.empty(n, dtype=t.bool).bernoulli_(0.3),
    "bernoulli_ tensor": lambda t, n: t.empty(2, n).bernoulli_(t.rand(n)),
    "geometric_": lambda t, n: t.empty(n, dtype=t.int64).geometric_(0.3),
    "multinomial one": lambda t, n: t.multinomial(t.rand(3, n + 1), 1),
    "multinomial distinct": lambda t, n: t.multinomial(t.rand(n + 4), 4),
    "multinomial repeated": lambda t, n: t.multinomial(t.rand(2, 6), n + 2, replacement=True),
}
CLOSE = {
    "randn": lambda t, n: t.randn(n),
    "randn float64": lambda t, n: t.randn(n, dtype=t.float64),
    "randn complex": lambda t, n: t.randn(n, dtype=t.complex64),
    "uniform_ float64": lambda t, n: t.empty(n, dtype=t.float64).uniform_(-0.3, 0.7),
    "normal_": lambda t, n: t.empty(n).normal_(2, 0.5),
    "normal_ transposed": lambda t, n: t.empty(3, n).t().normal_(),
    "normal of numbers": lambda t, n: t.normal(1, 2, (n,)),
    "normal of a mean": lambda t, n: t.normal(t.rand(n), 0.1),
    "normal of tensors": lambda t, n: t.normal(t.rand(2, 1), t.rand(n)),
    "exponential_": lambda t, n: t.empty(n).exponential_(2),
    "cauchy_": lambda t, n: t.empty(n).cauchy_(1, 2),
    "log_normal_": lambda t, n: t.empty(n).log_normal_(),
}


def seeded(seed, draws):
    def program(torch):
        torch.manual_seed(seed)
        return [draw(torch, size) for draw, size in draws], torch.randn(3), torch.rand(2)

    return both(program)


@pytest.mark.parametrize("name", [*EXACT, *CLOSE])
def test_each_sampler_gives_pytorchs_numbers(name):
    draw = {**EXACT, **CLOSE}[name]
    ours, theirs = seeded(3, [(draw, size) for size in (0, 1, 7, 16, 45, 700)])
    assert_close(ours[0], theirs[0], 0 if name in EXACT else 1e-5)
    assert_close(ours[1:], theirs[1:])


@pytest.mark.parametrize("name", ["rand", "uniform_", "randint", "randn", "randn float64"])
def test_large_draws_give_pytorchs_numbers(name):
    assert_close(*seeded(1, [({**EXACT, **CLOSE}[name], 70_003)]))


def test_shuffles_stay_pytorchs_once_lapack_makes_the_swaps():
    assert_close(*seeded(1, [(EXACT["randperm"], size) for size in (530_000, *range(40), 1001)]))


def test_half_precision_normal_numbers_are_pytorchs():
    draws = [(lambda t, n: t.randn(n, dtype=t.bfloat16), size) for size in (5, 32, 45)]
    assert_close(*seeded(2, draws), 1e-2)


@hypothesis.settings(max_examples=25)
@hypothesis.given(
    st.integers(-(2**63), 2**64 - 1),
    st.lists(st.tuples(st.sampled_from(["randn", "rand", "randperm"]), st.integers(0, 900))),
)
def test_any_mix_of_draws_stays_in_step(seed, calls):
    assert_close(*seeded(seed, [({**EXACT, **CLOSE}[name], size) for name, size in calls]))


@pytest.mark.parametrize("drawn", [0, 3, 701])
@pytest.mark.parametrize(("source", "target"), [(jtorch, torch), (torch, jtorch)])
def test_generator_state_moves_between_the_libraries(source, target, drawn):
    source.manual_seed(9)
    source.randn(drawn)
    target.set_rng_state(target.tensor(source.get_rng_state().tolist(), dtype=target.uint8))
    assert target.initial_seed() == 9
    assert_close(*both(lambda torch: (torch.randn(3), torch.rand(700))))


def test_gamma_gradient_is_pytorchs_at_the_same_sample():
    concentration = jtorch.tensor([0.3, 1.0, 4.0, 50.0], requires_grad=True)
    jtorch.manual_seed(0)
    sample = jtorch._standard_gamma(concentration)
    sample.sum().backward()
    arguments = [torch.tensor(each.tolist()) for each in (concentration, sample)]
    assert_close(concentration.grad, torch._standard_gamma_grad(*arguments), 2e-3)
