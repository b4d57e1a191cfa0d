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


# The shapes of the input and the weight, then the options. Each takes another algorithm.
LAYERS = {
    "colour": ((2, 3, 12, 12), (5, 3, 3, 3), {"padding": 1}),
    "unpadded": ((8, 18, 18, 18), (20, 18, 3, 3), {}),
    "same": ((8, 18, 9, 9), (18, 18, 3, 3), {"padding": 1}),
    "halving": ((3, 6, 9, 8), (4, 6, 4, 3), {"stride": 2, "padding": 1}),
    "tiny": ((2, 5, 2, 1), (9, 5, 3, 3), {"padding": 1}),
    "depthwise": ((2, 6, 9, 8), (6, 1, 3, 3), {"stride": 2, "padding": 1, "groups": 6}),
    "grouped": ((2, 48, 7), (64, 6, 3), {"dilation": 2, "groups": 8}),
    "volume": ((1, 2, 6, 7, 8), (3, 2, 3, 2, 3), {"padding": 1}),
}
# The host works through these in several blocks.
LARGE_LAYERS = {
    "lines": ((2, 4, 200, 150), (2, 2, 5, 5), {"groups": 2}),
    "samples": ((37, 8, 14, 14), (8, 8, 3, 3), {"padding": 2, "dilation": 2}),
    "strided": ((3, 8, 150, 150), (40, 8, 3, 3), {"stride": 2}),
    "signal": ((2, 6, 30000), (4, 6, 5), {"dilation": 3, "padding": 1}),
    "channels": ((5, 40, 36, 36), (40, 1, 3, 3), {"padding": 1, "groups": 40}),
    "planes": ((1, 8, 4, 70, 70), (4, 8, 3, 3, 3), {"padding": 1}),
}


@pytest.mark.parametrize(
    ("name", "mode"),
    [*((name, "fused") for name in LAYERS), *((name, "host") for name in LAYERS | LARGE_LAYERS)],
)
def test_layers_and_their_gradients_are_exact_on_small_integers(name, mode):
    *shapes, options = (LAYERS | LARGE_LAYERS)[name]

    def program(torch):
        generator = np.random.default_rng(0)

        def integers(shape):
            return torch.tensor(generator.integers(-3, 4, shape).astype("f"), requires_grad=True)

        leaves = [*map(integers, shapes)]
        result = getattr(torch, f"conv{len(shapes[0]) - 2}d")(*leaves, **options)
        return result, *torch.autograd.grad(result, leaves, integers(tuple(result.shape)))

    with jtorch.engine.mode(mode):
        assert_close(*both(program), tol=0)


@pytest.mark.parametrize("mode", ["host", "fused"])
def test_a_nan_reaches_only_the_outputs_whose_windows_hold_it(mode):
    def program(torch):
        x, weight = torch.ones(2, 6, 12, 12), torch.ones(6, 6, 3, 3)
        x[1, 2, 5, 11] = torch.nan
        return [torch.conv2d(x, weight[:, : 6 // n], None, 1, 1, 1, n).isnan() for n in (1, 2, 6)]

    with jtorch.engine.mode(mode):
        assert_close(*both(program))
