"""Convolutions of random geometry, which take different forms on the CPU."""

import random

import numpy as np
import pytest
import torch

import jtorch
from tests.helpers import assert_close, both


def random_case(seed):
    """Return a function's name, the shapes of its input and weight, and its options."""
    pick = random.Random(seed)
    rank, groups = pick.choice([1, 2, 2, 3]), pick.choice([1, 3])

    def sizes(low, high):
        return [pick.randint(low, high) for _ in range(rank)]

    taken, made, window = pick.choice([1, 1, 2]), pick.randint(1, 2), sizes(1, pick.choice([1, 4]))
    options = {"stride": sizes(1, 3), "dilation": sizes(1, 2), "groups": groups}
    if seed % 2:
        shapes = (2, taken * groups, *sizes(7, 9)), (made * groups, taken, *window)
        return f"conv{rank}d", shapes, {**options, "padding": sizes(0, 3)}
    lengths = sizes(1, 5)
    options["padding"] = [pick.randint(0, (n + k - 2) // 2) for n, k in zip(lengths, window)]
    options["output_padding"] = [*map(pick.randrange, options["stride"])]
    shapes = (2, taken * groups, *lengths), (taken * groups, made, *window)
    return f"conv_transpose{rank}d", shapes, options


@pytest.mark.parametrize(
    ("seed", "mode"), [*((n, "host") for n in range(30)), *((n, "fused") for n in range(30, 36))]
)
def test_values_and_two_derivatives_match(seed, mode):
    name, shapes, options = random_case(seed)
    arrays = [np.random.default_rng(seed).standard_normal(shape) for shape in shapes]

    def run(library):
        leaves = [library.tensor(array, requires_grad=True) for array in arrays]
        result = getattr(library.nn.functional, name)(*leaves, **options)
        slopes = library.autograd.grad(result.sin().sum(), leaves, create_graph=True)
        curvatures = library.autograd.grad(sum(slope.square().sum() for slope in slopes), leaves)
        return [each.detach().numpy() for each in (result, *slopes, *curvatures)]

    with jtorch.engine.mode(mode):
        for ours, theirs in zip(run(jtorch), run(torch)):
            np.testing.assert_allclose(ours, theirs, atol=1e-7)


def test_the_host_convolves_a_large_image_some_lines_at_a_time():
    def program(torch):
        torch.manual_seed(0)
        return torch.conv2d(torch.randn(2, 4, 200, 150), torch.randn(2, 2, 5, 5), groups=2)

    with jtorch.engine.mode("host"):
        assert_close(*both(program), tol=1e-4)
