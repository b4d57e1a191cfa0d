"""Each sampler has the distribution that it claims, on the CPU's stream and on a GPU's keys."""

import numpy as np
import pytest
from scipy import stats

import jtorch

COUNT = 20_000
# The seed is fixed, so this only has to be small enough for the tests as a whole.
LEVEL = 1e-4

CONTINUOUS = {
    "rand": (lambda x: jtorch.rand_like(x), stats.uniform()),
    "rand float64": (lambda x: jtorch.rand_like(x, dtype=jtorch.float64), stats.uniform()),
    "uniform_": (lambda x: x.uniform_(-2, 3), stats.uniform(-2, 5)),
    "normal_": (lambda x: x.normal_(1, 2), stats.norm(1, 2)),
    "normal": (lambda x: jtorch.normal(x.fill_(3), 2), stats.norm(3, 2)),
    "exponential_": (lambda x: x.exponential_(4), stats.expon(scale=0.25)),
    "cauchy_": (lambda x: x.cauchy_(1, 2), stats.cauchy(1, 2)),
    "log_normal_": (lambda x: x.log_normal_(0, 0.5), stats.lognorm(0.5)),
    "gamma": (lambda x: jtorch._standard_gamma(x.fill_(0.6)), stats.gamma(0.6)),
    "dirichlet": (
        lambda x: jtorch._sample_dirichlet(x.new_tensor([2, 5]).expand(COUNT, 2))[:, 0],
        stats.beta(2, 5),
    ),
}
WEIGHTS = [0.1, 0, 0.6, 0.3]
CATEGORIES = stats.rv_discrete(values=(range(4), WEIGHTS))
DISCRETE = {
    "random_": (lambda x: x.random_(-2, 5), stats.randint(-2, 5)),
    "bernoulli_": (lambda x: x.bernoulli_(0.3), stats.bernoulli(0.3)),
    "bernoulli": (lambda x: x.fill_(0.8).bernoulli(), stats.bernoulli(0.8)),
    "geometric_": (lambda x: x.geometric_(0.4), stats.geom(0.4)),
    "poisson": (lambda x: jtorch.poisson(x.fill_(4.5)), stats.poisson(4.5)),
    "binomial": (lambda x: jtorch.binomial(x.fill_(9), x / 30), stats.binom(9, 0.3)),
    "multinomial": (lambda x: x.new_tensor(WEIGHTS).multinomial(COUNT, True), CATEGORIES),
    "multinomial, first of two": (
        lambda x: x.new_tensor(WEIGHTS).expand(COUNT, 4).multinomial(2)[:, 0],
        CATEGORIES,
    ),
}


@pytest.fixture(params=["cpu", "cuda"])
def blank(request):
    jtorch.manual_seed(0)
    return jtorch.empty(COUNT, device=request.param)


@pytest.mark.parametrize("name", CONTINUOUS)
def test_continuous_sampler_fits_its_distribution(name, blank):
    draw, law = CONTINUOUS[name]
    sample = draw(blank)
    assert sample.device == blank.device
    assert stats.kstest(sample.tolist(), law.cdf).pvalue > LEVEL


@pytest.mark.parametrize("name", DISCRETE)
def test_discrete_sampler_fits_its_distribution(name, blank):
    draw, law = DISCRETE[name]
    values, counts = np.unique(draw(blank).tolist(), return_counts=True)
    expected = law.pmf(values) * COUNT
    assert expected.all(), "an impossible value was drawn"
    common = expected > 10
    statistic = ((counts - expected) ** 2 / expected)[common].sum()
    assert stats.chi2.sf(statistic, common.sum()) > LEVEL


def test_permutation_is_complete_and_unrelated_to_position(blank):
    order = jtorch.randperm(COUNT, device=blank.device).tolist()
    assert sorted(order) == list(range(COUNT))
    assert stats.pearsonr(order, range(COUNT)).pvalue > LEVEL


def test_gpu_numbers_are_independent_of_their_neighbours_and_of_the_next_call():
    jtorch.manual_seed(0)
    first, second = (np.array(jtorch.rand(1 << 17, device="cuda").tolist()) for _ in range(2))
    pairs = [(first, second), *((first[:-lag], first[lag:]) for lag in (1, 2, 64, 1024))]
    for pair in pairs:
        assert stats.chisquare(np.histogram2d(*pair, bins=32)[0].ravel()).pvalue > LEVEL


@pytest.mark.parametrize("dtype", [jtorch.float16, jtorch.bfloat16])
def test_rounding_never_reaches_the_upper_bound(blank, dtype):
    assert max(jtorch.rand_like(blank, dtype=dtype).tolist()) < 1


def test_gamma_and_dirichlet_gradients_average_to_the_slope_of_the_mean():
    jtorch.manual_seed(0)
    concentration = jtorch.tensor([2.0, 3.0], requires_grad=True)
    many = concentration.expand(COUNT, 2)
    for sample, slope in [
        (jtorch._standard_gamma, [1, 0]),
        (jtorch._sample_dirichlet, [3 / 25, -2 / 25]),
    ]:
        (found,) = jtorch.autograd.grad(sample(many)[:, 0].mean(), concentration)
        assert found.tolist() == pytest.approx(slope, rel=0.02)


def test_bernoulli_into_integer_out():
    out = jtorch.zeros(2, dtype=jtorch.long)
    assert jtorch.bernoulli(jtorch.ones(2), out=out) is out
    assert out.tolist() == [1, 1]
