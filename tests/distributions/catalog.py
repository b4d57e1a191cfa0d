"""An instance of every family, built from either library. `t` makes a float64 tensor."""

REAL, POSITIVE, LARGER, CHANCE = [-0.7, 1.3], [0.6, 1.7], [5.5, 9.0], [0.2, 0.65]
WEIGHTS = [[0.2, 0.5, 0.3], [3.0, 1.0, 2.0]]
MATRIX = [[2.0, 0.6], [0.6, 1.0]]


def _simple(name, *parameters, **named):
    def build(d, t):
        return getattr(d, name)(*map(t, parameters), **{k: t(v) for k, v in named.items()})

    return build


SCALARS = {
    name: _simple(name, *parameters)
    for name, parameters in {
        "Beta": (POSITIVE, LARGER),
        "Cauchy": (REAL, POSITIVE),
        "Chi2": (LARGER,),
        "ContinuousBernoulli": ([0.5002, 0.9],),
        "Exponential": (POSITIVE,),
        "FisherSnedecor": (LARGER, [12.0, 20.0]),
        "Gamma": (POSITIVE, LARGER),
        "GeneralizedPareto": (REAL, POSITIVE, [-0.3, 0.1]),
        "Gumbel": (REAL, POSITIVE),
        "HalfCauchy": (POSITIVE,),
        "HalfNormal": (POSITIVE,),
        "InverseGamma": (LARGER, POSITIVE),
        "Kumaraswamy": ([1.5, 3.0], POSITIVE),
        "Laplace": (REAL, POSITIVE),
        "LogNormal": (REAL, CHANCE),
        "Normal": (REAL, POSITIVE),
        "Pareto": (POSITIVE, LARGER),
        "RelaxedBernoulli": (0.7, CHANCE),
        "StudentT": (LARGER, REAL, POSITIVE),
        "Uniform": (CHANCE, [0.9, 0.8]),
        "VonMises": (REAL, POSITIVE),
        "Weibull": (POSITIVE, [1.5, 3.0]),
    }.items()
}
COUNTS = {
    "Bernoulli": _simple("Bernoulli", logits=REAL),
    "Binomial": lambda d, t: d.Binomial(6, t(CHANCE)),
    "Categorical": _simple("Categorical", logits=WEIGHTS),
    "Geometric": _simple("Geometric", CHANCE),
    "NegativeBinomial": _simple("NegativeBinomial", LARGER, CHANCE),
    "Poisson": _simple("Poisson", LARGER),
}
OTHERS = {
    "Dirichlet": _simple("Dirichlet", WEIGHTS),
    "Independent": lambda d, t: d.Independent(d.Normal(t(WEIGHTS), t(2.0)), 1),
    "LKJCholesky": lambda d, t: d.LKJCholesky(3, t(POSITIVE)),
    "LogisticNormal": _simple("LogisticNormal", WEIGHTS, 0.5),
    "LowRank": _simple("LowRankMultivariateNormal", [REAL, CHANCE], [[0.5], [-1.0]], POSITIVE),
    "Mixture": lambda d, t: d.MixtureSameFamily(
        d.Categorical(t(WEIGHTS)), d.Normal(t(WEIGHTS), t(0.4))
    ),
    "Multinomial": lambda d, t: d.Multinomial(5, t(WEIGHTS)),
    "MultivariateNormal": _simple("MultivariateNormal", [REAL, CHANCE], MATRIX),
    "OneHotCategorical": _simple("OneHotCategorical", WEIGHTS),
    "Precision": _simple("MultivariateNormal", [REAL, CHANCE], precision_matrix=MATRIX),
    "RelaxedOneHotCategorical": _simple("RelaxedOneHotCategorical", 0.7, WEIGHTS),
    "Squashed": lambda d, t: d.TransformedDistribution(
        d.Normal(t(0.1), t(0.5)), [d.TanhTransform(), d.AffineTransform(t(REAL), t([-2.0, 3.0]))]
    ),
    "StraightThrough": _simple("OneHotCategoricalStraightThrough", WEIGHTS),
    "Wishart": _simple("Wishart", LARGER, MATRIX),
}
FAMILIES = SCALARS | COUNTS | OTHERS

# Each takes a 2 by 3 by 3 input that lies in (0, 1).
TRANSFORMS = {
    "Affine": lambda d, t: d.AffineTransform(t(WEIGHTS[0]), t([-2.0, 3.0, 0.5]), event_dim=1),
    "Cat": lambda d, t: d.CatTransform([d.ExpTransform(), d.TanhTransform()], -1, [1, 2]),
    "Cdf": lambda d, t: d.CumulativeDistributionTransform(d.Normal(t(0.0), t(2.0))),
    "Compose": lambda d, t: d.ComposeTransform(
        [d.AffineTransform(1, -2), d.StickBreakingTransform(), d.ExpTransform().inv]
    ),
    "Independent": lambda d, t: d.IndependentTransform(d.SigmoidTransform(), 2),
    "Power": lambda d, t: d.PowerTransform(t(-1.5)),
    "Reshape": lambda d, t: d.ReshapeTransform((3, 3), (9,)),
    "Stack": lambda d, t: d.StackTransform([d.ExpTransform(), d.SoftplusTransform()]),
} | {
    name: _simple(f"{name}Transform")
    for name in (
        *("Abs", "CorrCholesky", "Exp", "LowerCholesky", "PositiveDefinite"),
        *("Sigmoid", "Softmax", "Softplus", "StickBreaking", "Tanh"),
    )
}
