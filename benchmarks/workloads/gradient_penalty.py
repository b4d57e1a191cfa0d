"""A critic trained with a penalty on its gradient, which takes a double backward pass."""

import torch
from torch import nn

from workloads.loop import training


def loss_of(critic, real, fake):
    mixed = torch.lerp(real, fake, torch.rand(len(real), 1, device=real.device)).requires_grad_()
    (slope,) = torch.autograd.grad(critic(mixed).sum(), mixed, create_graph=True)
    penalty = (slope.norm(dim=1) - 1).pow(2).mean()
    return critic(fake).mean() - critic(real).mean() + 10 * penalty


def train(device, compile):
    layers = nn.Linear(16, 64), nn.Tanh(), nn.Linear(64, 64), nn.Tanh(), nn.Linear(64, 1)
    batches = [(torch.randn(64, 16) + 1, torch.randn(64, 16)) for _ in range(64)]
    return training(nn.Sequential(*layers), loss_of, batches, device, compile)
