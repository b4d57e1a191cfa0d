"""Values and gradients at zeros, ties, poles and non-finite numbers, which random inputs miss."""

from math import inf, nan

import numpy as np
import pytest

from tests.helpers import assert_close, both

AWKWARD = np.array([0, 1, -1, 0.5, -0.5, 2, -2.5, 3, -7.3, 20, inf, -inf, nan], np.float32)
PAIRS = np.stack(np.meshgrid(AWKWARD, AWKWARD)).reshape(2, -1)

UNARY = """
    abs sign reciprocal sqrt rsqrt exp exp2 log log2 log10 sigmoid logit tanh sinc round frac erfinv
    lgamma i0 angle nan_to_num special.entr special.erfcx special.log_ndtr special.ndtri special.i1
"""
BINARY = """
    div remainder fmod pow atan2 hypot copysign maximum minimum fmax clamp_min logaddexp xlogy
    special.xlog1py
"""
REDUCTIONS = "max min amin logsumexp var std cummax cummin nanmean linalg.vector_norm"


def compare(name, arrays, **options):
    def program(torch):
        package, _, last = name.rpartition(".")
        leaves = [torch.tensor(array, requires_grad=True) for array in arrays]
        result = getattr(getattr(torch, package) if package else torch, last)(*leaves, **options)
        values = result[0] if isinstance(result, tuple) else result
        grads = torch.autograd.grad(values, leaves, torch.ones_like(values))
        is_finite = torch.tensor(np.isfinite(np.vstack(arrays)).all(0))
        return result, [grad[..., is_finite] for grad in grads]

    assert_close(*both(program), tol=1e-4)


@pytest.mark.parametrize("name", UNARY.split())
def test_unary_functions(name):
    compare(name, [AWKWARD])


@pytest.mark.parametrize("name", BINARY.split())
def test_binary_functions(name):
    compare(name, PAIRS)


@pytest.mark.parametrize("name", REDUCTIONS.split())
def test_reductions(name):
    compare(name, [PAIRS], dim=0)
