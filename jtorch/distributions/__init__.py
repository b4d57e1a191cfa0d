"""Probability distributions, their transforms and constraints, and the KL divergence."""

import sys
from typing import TYPE_CHECKING

from jtorch._core.naming import publish as _publish
from jtorch.distributions import transforms
from jtorch.distributions._categorical import (
    Categorical,
    Multinomial,
    OneHotCategorical,
    OneHotCategoricalStraightThrough,
)
from jtorch.distributions._combinators import (
    Independent,
    MixtureSameFamily,
    TransformedDistribution,
)
from jtorch.distributions._counts import (
    Bernoulli,
    Binomial,
    ContinuousBernoulli,
    Geometric,
    NegativeBinomial,
    Poisson,
)
from jtorch.distributions._gamma import Beta, Chi2, Dirichlet, Exponential, FisherSnedecor, Gamma
from jtorch.distributions._location_scale import (
    Cauchy,
    GeneralizedPareto,
    Laplace,
    Normal,
    StudentT,
    Uniform,
    VonMises,
)
from jtorch.distributions._multivariate import (
    LKJCholesky,
    LowRankMultivariateNormal,
    MultivariateNormal,
    Wishart,
)
from jtorch.distributions._relaxed import RelaxedBernoulli, RelaxedOneHotCategorical
from jtorch.distributions._transformed import (
    Gumbel,
    HalfCauchy,
    HalfNormal,
    InverseGamma,
    Kumaraswamy,
    LogisticNormal,
    LogNormal,
    Pareto,
    Weibull,
)
from jtorch.distributions.constraint_registry import biject_to, transform_to
from jtorch.distributions.distribution import Distribution, ExponentialFamily
from jtorch.distributions.kl import kl_divergence, register_kl
from jtorch.distributions.transforms import *

if TYPE_CHECKING:  # Pyright does not see the submodules that an import binds.
    from jtorch.distributions import constraint_registry as constraint_registry
    from jtorch.distributions import constraints as constraints
    from jtorch.distributions import distribution as distribution
    from jtorch.distributions import kl as kl
    from jtorch.distributions import transforms as transforms
    from jtorch.distributions import utils as utils


__all__ = [
    "Bernoulli",
    "Beta",
    "Binomial",
    "Categorical",
    "Cauchy",
    "Chi2",
    "ContinuousBernoulli",
    "Dirichlet",
    "Distribution",
    "Exponential",
    "ExponentialFamily",
    "FisherSnedecor",
    "Gamma",
    "GeneralizedPareto",
    "Geometric",
    "Gumbel",
    "HalfCauchy",
    "HalfNormal",
    "Independent",
    "InverseGamma",
    "Kumaraswamy",
    "LKJCholesky",
    "Laplace",
    "LogNormal",
    "LogisticNormal",
    "LowRankMultivariateNormal",
    "MixtureSameFamily",
    "Multinomial",
    "MultivariateNormal",
    "NegativeBinomial",
    "Normal",
    "OneHotCategorical",
    "OneHotCategoricalStraightThrough",
    "Pareto",
    "Poisson",
    "RelaxedBernoulli",
    "RelaxedOneHotCategorical",
    "StudentT",
    "TransformedDistribution",
    "Uniform",
    "VonMises",
    "Weibull",
    "Wishart",
    "biject_to",
    "kl_divergence",
    "register_kl",
    "transform_to",
]
__all__ += transforms.__all__

# PyTorch has a module for each family. Each of its paths leads to the file that holds that family.
_FAMILY_MODULES = {
    "_categorical": "categorical multinomial one_hot_categorical",
    "_combinators": "independent mixture_same_family transformed_distribution",
    "_counts": "bernoulli binomial continuous_bernoulli geometric negative_binomial poisson",
    "_gamma": "beta chi2 dirichlet exponential fishersnedecor gamma",
    "_location_scale": "cauchy generalized_pareto laplace normal studentT uniform von_mises",
    "_multivariate": "lkj_cholesky lowrank_multivariate_normal multivariate_normal wishart",
    "_relaxed": "relaxed_bernoulli relaxed_categorical",
    "_transformed": "gumbel half_cauchy half_normal inverse_gamma kumaraswamy log_normal "
    "logistic_normal pareto weibull",
    "distribution": "exp_family",
}
for _file, _paths in _FAMILY_MODULES.items():
    for _path in _paths.split():
        globals()[_path] = sys.modules[f"{__name__}.{_path}"] = sys.modules[f"{__name__}.{_file}"]

_publish(__name__)
