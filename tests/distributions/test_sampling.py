"""Samplers are tested against their own densities and moments, which parity tests pin down."""

import contextlib

import numpy as np
import pytest
from scipy import stats

import jtorch as torch
from jtorch import distributions
from tests.distributions.catalog import COUNTS, FAMILIES, OTHERS, SCALARS

DRAWS = 4000
SIGNIFICANCE = 1e-4


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def tensor(values):
    return torch.tensor(np.array(values, np.float64))


def build(name):
    return FAMILIES[name](distributions, tensor)


def assert_mean(samples, expected):
    error = np.abs(samples.mean(0) - expected)
    assert np.all(error <= 5 * samples.std(0) / np.sqrt(len(samples)) + 1e-9)


@pytest.mark.parametrize("name", SCALARS)
def test_samples_follow_the_density(name):
    p = build(name)
    ordered = np.sort(p.sample((DRAWS,)).numpy(), 0)
    # The mass between order statistics, by the midpoint rule, is what their ranks say it is.
    inner = ordered[DRAWS // 20 : -DRAWS // 20]
    density = np.exp(p.log_prob(tensor((inner[1:] + inner[:-1]) / 2)).numpy())
    mass = np.cumsum(density * np.diff(inner, axis=0), 0)
    expected = np.arange(1, len(inner))[:, None] / DRAWS
    assert np.abs(mass - expected).max() < stats.kstwo.isf(SIGNIFICANCE, DRAWS)


@pytest.mark.parametrize("name", COUNTS)
def test_frequencies_follow_the_mass(name):
    p = build(name)
    samples = p.sample((DRAWS,)).numpy()
    values = np.arange(samples.max() + 1, dtype=samples.dtype)[:, None]
    mass = np.exp(p.log_prob(torch.tensor(values)).numpy())
    counts = (samples[:, None] == values).sum(0)
    tail = np.minimum(stats.binom.cdf(counts, DRAWS, mass), stats.binom.sf(counts - 1, DRAWS, mass))
    assert tail.min() > SIGNIFICANCE / counts.size


@pytest.mark.parametrize("name", OTHERS)
def test_samples_have_the_stated_moments_and_entropy(name):
    p = build(name)
    samples = p.sample((DRAWS,))
    assert samples.shape == (DRAWS, *p.batch_shape, *p.event_shape)
    assert p.support.check(samples).all()
    with contextlib.suppress(NotImplementedError):
        assert_mean(samples.numpy(), p.mean.numpy())
        assert_mean((samples.numpy() - p.mean.numpy()) ** 2, p.variance.numpy())
        assert_mean(-p.log_prob(samples).numpy(), p.entropy().numpy())


def test_every_lkj_correlation_is_beta_distributed():
    lower = distributions.LKJCholesky(4, tensor(1.5)).sample((DRAWS,)).numpy()
    correlations = (lower @ lower.swapaxes(1, 2))[:, *np.tril_indices(4, -1)]
    marginal = stats.beta(2.5, 2.5, -1, 2)
    assert stats.kstest(correlations, marginal.cdf).pvalue.min() > SIGNIFICANCE


def test_relaxed_categorical_picks_each_class_as_often_as_its_weight():
    p = build("RelaxedOneHotCategorical")
    winners = p.sample((DRAWS,)).numpy().argmax(-1)
    assert_mean(np.eye(3)[winners], p.probs.numpy())


def test_tiny_concentrations_do_not_underflow():
    samples = distributions.Beta(1e-4, 3e-4).sample((DRAWS,)).numpy()
    assert np.all((samples > 0) & (samples < 1))
    assert_mean(samples, 0.25)


@pytest.mark.parametrize("name", ["Beta", "Gamma", "Normal", "StudentT", "Weibull"])
def test_rsample_gradient_averages_to_the_gradient_of_the_mean(name):
    leaves = []

    def repeated(values):
        leaves.append(torch.tensor(np.tile(values, (DRAWS, 1)), requires_grad=True))
        return leaves[-1]

    p = SCALARS[name](distributions, repeated)
    drawn = torch.autograd.grad(p.rsample().sum(), leaves, retain_graph=True)
    exact = torch.autograd.grad(p.mean.sum(), leaves, allow_unused=True)
    for estimate, expected in zip(drawn, exact):
        assert_mean(estimate.numpy(), 0 if expected is None else expected.numpy()[0])
    assert not p.sample().requires_grad


def test_continuous_bernoulli_quantiles_invert_its_exact_distribution_function():
    logits, x = np.array([-40, -2, -1e-3, 1e-4, 0.2, 40]), np.array([[0.02], [0.1]])
    p = distributions.ContinuousBernoulli(logits=tensor(logits))
    exact = np.expm1(logits * x) / np.expm1(logits)
    np.testing.assert_allclose(p.cdf(tensor(x)).numpy(), exact, rtol=1e-8)
    np.testing.assert_allclose(p.cdf(p.icdf(tensor(x))).numpy(), x + 0 * logits, rtol=1e-8)


def test_continuous_bernoulli_is_an_exponential_distribution_at_large_logits():
    p = distributions.ContinuousBernoulli(logits=torch.tensor(-200.0))
    q, x = distributions.Exponential(200.0), torch.tensor([0.0, 0.01, 0.3])
    torch.testing.assert_close(p.log_prob(x), q.log_prob(x))
    torch.testing.assert_close((p.mean, p.stddev, p.entropy()), (q.mean, q.stddev, q.entropy()))


def test_kumaraswamy_density_is_flat_at_its_mode():
    p = distributions.Kumaraswamy(tensor(3.0), tensor(1.7))
    mode = p.mode.requires_grad_()
    assert torch.autograd.grad(p.log_prob(mode), mode)[0].item() == pytest.approx(0, abs=1e-9)


def test_wishart_divergence_is_the_mean_log_ratio():
    p, q = build("Wishart"), distributions.Wishart(4.0, tensor(np.eye(2)))
    samples = p.sample((DRAWS,))
    log_ratios = p.log_prob(samples) - q.log_prob(samples)
    assert_mean(log_ratios.numpy(), distributions.kl_divergence(p, q).numpy())
