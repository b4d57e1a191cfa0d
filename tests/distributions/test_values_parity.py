import contextlib
import itertools

import numpy as np
import pytest
import torch

import jtorch
from tests.distributions.catalog import COUNTS, FAMILIES, SCALARS, TRANSFORMS

# PyTorch's are approximate or wrong, so tests/distributions checks ours against the density.
NO_ORACLE = {"ContinuousBernoulli": ("cdf", "icdf"), "Kumaraswamy": ("mode",)}


@pytest.fixture(autouse=True)
def float64_constants_in_pytorch():
    torch.set_default_dtype(torch.float64)
    yield
    torch.set_default_dtype(torch.float32)


class Side:
    """One library, with the parameters that have been made in it."""

    def __init__(self, library):
        self.library, self.d, self.leaves = library, library.distributions, []

    def build(self, recipe, stretch=1.0):
        def leaf(values):
            self.leaves.append(
                self.library.tensor(np.multiply(values, stretch), requires_grad=True)
            )
            return self.leaves[-1]

        return recipe(self.d, leaf)

    def gradients(self, result):
        if not (result.requires_grad and self.leaves):
            return {}
        weights = self.library.tensor(np.cos(np.arange(result.numel())).reshape(result.shape))
        found = self.library.autograd.grad(result, self.leaves, weights, allow_unused=True)
        return {f"gradient {i}": g for i, g in enumerate(found) if g is not None and g.any()}


def attempt(**calls):
    results = {}
    for name, call in calls.items():
        with contextlib.suppress(NotImplementedError):
            results[name] = call()
    return results


def assert_same(program, tolerance=1e-6):
    ours, theirs = program(Side(jtorch)), program(Side(torch))
    assert ours.keys() >= theirs.keys()
    for name, expected in theirs.items():
        if isinstance(expected, torch.Tensor):
            actual, expected = ours[name].detach().numpy(), expected.detach().numpy()
            np.testing.assert_allclose(actual, expected, tolerance, tolerance, err_msg=name)
            assert actual.shape == expected.shape, name
        else:
            assert ours[name] == expected, name


@pytest.mark.parametrize("name", FAMILIES)
def test_family_matches(name):
    torch.manual_seed(0)
    points = Side(torch).build(FAMILIES[name]).sample((3,)).numpy()

    def program(side):
        p, value = side.build(FAMILIES[name]), side.library.tensor(points)
        log_prob = p.log_prob(value)
        results = attempt(
            mean=lambda: p.mean,
            mode=lambda: p.mode,
            stddev=lambda: p.stddev,
            entropy=p.entropy,
            cdf=lambda: p.cdf(value),
            icdf=lambda: p.icdf(side.library.tensor(np.array([0.1, 0.8]))),
            values=p.enumerate_support,
            expanded=lambda: p.expand((4, 1, 2)).log_prob(value),
        )
        for unreliable in NO_ORACLE.get(name, ()):
            del results[unreliable]
        shapes = {"batch": tuple(p.batch_shape), "event": tuple(p.event_shape)}
        return {"log_prob": log_prob, **results, **shapes, **side.gradients(log_prob)}

    assert_same(program)


@pytest.mark.parametrize(
    "name",
    [
        "Bernoulli",
        "Categorical",
        "Exponential",
        "Gumbel",
        "Laplace",
        "MultivariateNormal",
        "Normal",
    ],
)
def test_seed_gives_pytorchs_samples(name):
    def program(side):
        side.library.manual_seed(5)
        return {"sample": side.build(FAMILIES[name]).sample((10,))}

    assert_same(program)


def divergences():
    scalars = {**SCALARS, **COUNTS}
    gaussians = ("LowRank", "MultivariateNormal")
    for first, second in itertools.product(FAMILIES, repeat=2):
        kinds = [getattr(torch.distributions, name, None) for name in (first, second)]
        is_listed = first in scalars and tuple(kinds) in torch.distributions.kl._KL_REGISTRY
        if is_listed or (first in gaussians and second in gaussians):
            yield first, second
    for name in ("Dirichlet", "Independent", "LogNormal", "OneHotCategorical"):
        yield name, name


@pytest.mark.parametrize(("first", "second"), list(divergences()))
def test_kl_divergence_matches(first, second):
    def program(side):
        p, q = side.build(FAMILIES[first]), side.build(FAMILIES[second], stretch=0.9)
        return {"divergence": side.d.kl_divergence(p, q)}

    assert_same(program)


@pytest.mark.parametrize("name", TRANSFORMS)
def test_transform_matches(name):
    def program(side):
        transform = side.build(TRANSFORMS[name])
        x = side.library.tensor(np.random.default_rng(0).uniform(0.1, 0.9, (2, 3, 3)))
        y = transform(x)
        return {
            "y": y,
            "x": transform.inv(y),
            "shapes": (
                tuple(transform.forward_shape(x.shape)),
                tuple(transform.inverse_shape(y.shape)),
            ),
            "dimensions": (transform.domain.event_dim, transform.codomain.event_dim),
            "bijective": transform.bijective,
            **attempt(jacobian=lambda: transform.log_abs_det_jacobian(x, y)),
        }

    assert_same(program)
