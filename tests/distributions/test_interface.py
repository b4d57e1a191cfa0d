import copy
import importlib
import math
import pickle

import numpy as np
import pytest

import jtorch as torch
from jtorch import distributions as d
from jtorch.distributions import constraints


def test_families_import_from_pytorchs_paths():
    from jtorch.distributions.normal import Normal

    assert Normal is d.normal.Normal is d.Normal
    relaxed = importlib.import_module("jtorch.distributions.relaxed_categorical")
    assert issubclass(relaxed.ExpRelaxedCategorical, d.Distribution)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: d.Normal(0.0, torch.tensor([1.0, -1.0])), r"parameter scale .* GreaterThan"),
        (lambda: d.Normal(math.nan, 1.0), "parameter loc"),
        (lambda: d.Uniform(1.0, 0.0), "parameter low"),
        (lambda: d.Geometric(0.0), "parameter probs"),
        (lambda: d.LogNormal(0.0, 0.0), "scale .* of distribution LogNormal"),
        (lambda: d.Categorical(logits=torch.tensor([math.nan, 0.0])), "parameter logits"),
        (lambda: d.Categorical(torch.tensor([-1.0, 2.0])), "parameter probs .* Simplex"),
        (lambda: d.Categorical(torch.zeros(2)), "parameter probs .* Simplex"),
        (lambda: d.Bernoulli(), "Either `probs` or `logits`"),
        (lambda: d.Normal([0.0], 1.0), "Number or Tensor"),
        (lambda: d.MultivariateNormal(torch.zeros(2), -torch.eye(2)), "PositiveDefinite"),
        (lambda: d.Poisson(1.0).log_prob(torch.tensor(0.5)), "within the support"),
        (lambda: d.Normal(0.0, 1.0).log_prob(0.5), "must be a Tensor"),
        (lambda: d.Normal(torch.zeros(2), 1.0).log_prob(torch.zeros(3)), "not broadcastable"),
        (lambda: d.Dirichlet(torch.ones(2)).log_prob(torch.ones(1)), "event_shape"),
    ],
)
def test_invalid_arguments_are_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_validation_can_be_turned_off():
    p = d.HalfNormal(1.0, validate_args=False).expand((2,))
    assert p.log_prob(torch.tensor(-1.0)).tolist() == [-math.inf] * 2


def test_masked_class_adds_nothing_to_entropy_or_divergence():
    logits = torch.tensor([0.0, 0.0, -math.inf], requires_grad=True)
    masked, even = d.Categorical(logits=logits), d.Categorical(torch.ones(3))
    divergence = d.kl_divergence(masked, even)
    assert masked.entropy().item() == pytest.approx(math.log(2))
    assert divergence.item() == pytest.approx(math.log(1.5))
    assert d.kl_divergence(even, masked).item() == math.inf
    (masked.entropy() + divergence).backward()
    assert logits.grad.isfinite().all()


def test_lazy_parameter_keeps_its_gradient_when_first_read_without_one():
    logits = torch.zeros(1, requires_grad=True)
    p = d.Bernoulli(logits=logits)
    with torch.no_grad():
        p.sample()
    p.mean.sum().backward()
    assert logits.grad.tolist() == [0.25]


def test_cached_transform_inverts_a_saturated_value():
    squashed = d.TransformedDistribution(d.Normal(30.0, 1.0), d.TanhTransform(cache_size=1))
    assert squashed.log_prob(squashed.rsample()).isfinite()


def test_inverse_of_the_inverse_is_the_transform():
    for transform in (d.ExpTransform(), d.ComposeTransform([d.AffineTransform(1, 2)])):
        assert transform.inv.inv is transform
        assert transform.inv == copy.deepcopy(transform).inv != transform


def test_distribution_survives_pickling():
    p, value = d.Gumbel(1.0, 2.0), torch.tensor(0.3)
    assert pickle.loads(pickle.dumps(p)).icdf(value).item() == p.icdf(value).item()


@pytest.mark.parametrize("registry", [d.biject_to, d.transform_to])
@pytest.mark.parametrize(
    "constraint",
    [
        constraints.real_vector,
        constraints.positive,
        constraints.less_than(-2.0),
        constraints.interval(3.0, 4.0),
        constraints.simplex,
        constraints.corr_cholesky,
        constraints.stack([constraints.positive, constraints.unit_interval]),
        constraints.cat([constraints.positive, constraints.less_than(0)], -1, [1, 2]),
    ],
    ids=repr,
)
def test_registry_maps_into_the_constraint(registry, constraint):
    free = torch.tensor(np.random.default_rng(0).normal(size=(2, 3)))
    assert constraint.check(registry(constraint)(free)).all()


def test_custom_exponential_family_gets_entropy_and_divergence():
    class Waiting(d.ExponentialFamily):
        arg_constraints = {"rate": constraints.positive}
        _mean_carrier_measure = 0

        def __init__(self, rate):
            self.rate = rate
            super().__init__(rate.shape)

        _natural_params = property(lambda self: (-self.rate,))

        def _log_normalizer(self, natural):
            return -(-natural).log()

    slow, fast = torch.tensor([0.5, 1.0]), torch.tensor([2.0, 3.0])
    expected = d.kl_divergence(d.Exponential(slow), d.Exponential(fast))
    assert d.kl_divergence(Waiting(slow), Waiting(fast)).tolist() == pytest.approx(
        expected.tolist()
    )
    assert Waiting(slow).entropy().tolist() == pytest.approx([1 + math.log(2), 1])


def test_most_specific_divergence_rule_wins():
    class Special(d.Normal):
        pass

    assert d.kl_divergence(Special(0.0, 1.0), d.Normal(1.0, 1.0)).item() == 0.5
    d.register_kl(Special, d.Normal)(lambda p, q: "special")
    assert d.kl_divergence(Special(0.0, 1.0), d.Normal(1.0, 1.0)) == "special"
    with pytest.raises(NotImplementedError, match="Special and q type Poisson"):
        d.kl_divergence(Special(0.0, 1.0), d.Poisson(1.0))


def test_subclass_with_its_own_state_must_define_expand():
    class Tempered(d.Normal):
        def __init__(self, heat):
            super().__init__(0.0, heat)

    with pytest.raises(NotImplementedError, match=r"custom \.expand"):
        Tempered(1.0).expand((2,))


def test_validation_flushes_once_and_only_for_pending_values():
    def flushes(parameters, validate_args):
        loc = torch.tensor([0.5, 1.0])
        with torch.engine.mode("fused"), torch.engine.report() as report:
            d.Normal(*parameters(loc, loc.exp()), validate_args).log_prob(loc)
        return report.total.counts["flush"]

    unchecked = flushes(lambda loc, pending: (pending, pending + 1), False)
    assert flushes(lambda loc, pending: (loc, 2.0), True) == unchecked
    assert flushes(lambda loc, pending: (pending, pending + 1), True) == unchecked + 1


def test_invalid_parameter_on_a_gpu_is_reported_by_the_next_read():
    scale = torch.ones(2, device="cuda") - 2
    with pytest.raises(ValueError, match="parameter scale"):
        d.Normal(0.0, scale).mean.tolist()
