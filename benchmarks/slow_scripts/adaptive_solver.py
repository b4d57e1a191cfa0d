"""An adaptive Heun solver: tiny tensors, and a branch on a computed value in every step."""

import torch
from _timing import timed
from torch import nn


def solve(field, y):
    t, dt = torch.tensor(0.0), torch.tensor(0.05)
    while t < 1:
        k1 = field(y)
        k2 = field(y + dt * k1)
        error = ((k2 - k1) * dt / 2).detach().pow(2).mean().sqrt() / 1e-4
        if error <= 1:
            y, t = y + dt * (k1 + k2) / 2, t + dt
        dt = dt * (0.9 / error.sqrt()).clamp(0.2, 5)
    return y


torch.manual_seed(0)
field = nn.Sequential(nn.Linear(2, 50), nn.Tanh(), nn.Linear(50, 2))
optimizer = torch.optim.RMSprop(field.parameters(), 1e-3)
with timed("training"):
    for _ in range(100):
        y = solve(field, torch.randn(20, 2))
        optimizer.zero_grad()
        loss = (y - 1).abs().mean()
        loss.backward()
        optimizer.step()
    print(f"loss {loss.item():.4f}")
