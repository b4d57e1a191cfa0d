import pytest

from tests.helpers import assert_close, both


@pytest.mark.parametrize("options", [(1,), (1111,), (3, True), (40, True, 7)], ids=str)
def test_sobol_points_are_the_same(options):
    def program(torch):
        torch.manual_seed(1)
        engine = torch.quasirandom.SobolEngine(*options)
        points = [engine.draw(5, dtype=torch.float64), engine.draw(), engine.draw(0)]
        points += [engine.fast_forward(1000).draw(30), engine.reset().draw_base2(3)]
        return points, engine.draw(2, out=torch.empty(0)), repr(engine), torch.rand(1)

    assert_close(*both(program), tol=0)
