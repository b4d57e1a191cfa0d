import pytest

import jtorch as torch
from jtorch.quasirandom import SobolEngine


def test_first_points():
    assert torch.quasirandom.SobolEngine(2).draw(2).tolist() == [[0, 0], [0.5, 0.5]]


def test_scrambled_points_fill_every_interval_once():
    cells = (SobolEngine(5, True).draw_base2(6, dtype=torch.float64) * 64).long()
    assert cells.sort(0).values.T.tolist() == [[*range(64)]] * 5


def test_bad_sizes():
    with pytest.raises(ValueError, match="dimensionality"):
        SobolEngine(0)
    with pytest.raises(ValueError, match="power of 2"):
        SobolEngine(1).fast_forward(3).draw_base2(2)
    with pytest.raises(RuntimeError, match="cannot draw"):
        SobolEngine(1).fast_forward(2**30).draw()
