"""Looped random programs of views, writes, reads and backward passes give PyTorch's results."""

import random

import numpy as np
import pytest

import jtorch
from tests.helpers import assert_close, both

VIEWS = [
    lambda x, n, turn: x.transpose(0, -1),
    lambda x, n, turn: x.unsqueeze(n % (x.ndim + 1)),
    lambda x, n, turn: x[(n + turn) % len(x)] if x.ndim > 1 else x,
    lambda x, n, turn: x[..., n % x.shape[-1] :: 1 + n % 2],
    lambda x, n, turn: x[: 1 + n % len(x)],
    lambda x, n, turn: x.diagonal() if x.ndim > 1 else x.view(-1, 1),
    lambda x, n, turn: x.reshape(-1),
    lambda x, n, turn: x.clone(),
    lambda x, n, turn: (x * 0.5 + turn).contiguous(),
    lambda x, n, turn: x[[n % len(x), 0]].contiguous(),
]
WRITES = [
    lambda x, y, n, turn: x.mul_(0.5),
    lambda x, y, n, turn: x.add_(y.mean().sin(), alpha=0.01 * turn),
    lambda x, y, n, turn: x.__setitem__((n + turn) % len(x), y.mean()),
    lambda x, y, n, turn: x.__setitem__([n % len(x)], float(turn)),
    lambda x, y, n, turn: x.copy_(x.flip(0) + 1),
    lambda x, y, n, turn: x[0].zero_(),
]


def run(torch, seed, turns):
    weight = torch.tensor(np.linspace(-1, 1, 24), requires_grad=True)
    state, reads = torch.arange(24.0, dtype=torch.float64).view(4, 3, 2), []
    exported = state.numpy() if seed % 3 == 0 else None
    for turn in range(turns):
        choose = random.Random(seed)
        plain, tracked = [state], [weight.view(2, 3, 4) + state.permute(2, 1, 0).contiguous()]
        for _ in range(30):
            pool, n, action = choose.choice([plain, tracked]), choose.randrange(60), choose.random()
            x = choose.choice(pool)
            if action < 0.55:
                pool.append(choose.choice(VIEWS)(x, n, turn))
            elif action < 0.95:
                choose.choice(WRITES)(x, choose.choice(pool + plain), n, turn)
            else:
                reads.append(x.tolist())
        sum((x * 0.1).sin().sum() for x in tracked).backward()
        with torch.no_grad():
            weight -= 0.01 * weight.grad
        reads.append(weight.grad[turn % 24].item())
        if seed % 2:
            weight.grad = None
    return reads, weight, state, plain, tracked, exported is None or exported.tolist()


@pytest.mark.parametrize(
    ("mode", "seeds", "turns"), [("host", 60, 3), ("auto", 6, 40), ("fused", 5, 4), ("op", 2, 3)]
)
def test_every_mode_equals_pytorch(mode, seeds, turns):
    for seed in range(seeds):
        with jtorch.engine.mode(mode):
            assert_close(*both(lambda torch, seed=seed: run(torch, seed, turns)), tol=1e-8)
