"""Dropout's masks come from a hash of jtorch's own, so they are tested as a generator would be."""

import numpy as np
import pytest
from scipy import stats

import jtorch as torch
import jtorch.nn.functional as F

# Seeds are fixed. A true generator would fail one test in about this many.
LEVEL = 1e-4


def masks(count, size, p=0.5, seeds=None):
    ones, rows = torch.ones(size), []
    torch.manual_seed(0)
    for at in range(count):
        if seeds is not None:
            torch.manual_seed(seeds[at])
        rows.append(F.dropout(ones, p).numpy() != 0)
    return np.stack(rows)


def assert_standard_normal(scores):
    assert stats.kstest(scores, "norm").pvalue > LEVEL
    assert np.abs(scores).max() < stats.norm.isf(LEVEL / len(scores))


@pytest.mark.parametrize("p", [0.01, 0.1, 0.5, 0.9])
def test_each_element_and_each_mask_drops_its_share(p):
    dropped = ~masks(1024, 1024, p)
    for axis in (0, 1):
        spread = np.square(dropped.sum(axis) - 1024 * p).sum() / (1024 * p * (1 - p))
        assert LEVEL < stats.chi2.cdf(spread, 1024) < 1 - LEVEL


def test_elements_are_uncorrelated_at_every_distance():
    signs = 2.0 * masks(1, 1 << 18)[0] - 1
    correlations = np.fft.irfft(np.abs(np.fft.rfft(signs)) ** 2)
    assert_standard_normal(correlations[1 : len(signs) // 2] / len(signs) ** 0.5)


@pytest.mark.parametrize("step", [1, 3, 64, 768, 4096])
def test_patterns_along_any_dimension_are_equally_likely(step):
    bits = masks(1, 3 << 18)[0].reshape(-1, 8, step)
    counts = np.bincount(np.packbits(bits, axis=1).ravel(), minlength=256)
    assert LEVEL < stats.chisquare(counts).pvalue < 1 - LEVEL


@pytest.mark.parametrize("seeds", [None, range(64)], ids=["one seed", "consecutive seeds"])
def test_no_mask_follows_another_at_any_shift(seeds):
    spectra = np.fft.rfft(2.0 * masks(64, 1 << 14, seeds=seeds) - 1)
    correlations = np.fft.irfft(spectra[1:] * spectra[:-1].conj())
    assert np.abs(correlations).max() / 2**7 < stats.norm.isf(LEVEL / correlations.size)
    assert correlations.std() / 2**7 == pytest.approx(1, abs=0.01)
