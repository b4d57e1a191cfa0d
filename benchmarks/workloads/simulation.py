"""A damped wave on a grid, advanced in place."""

import torch


def advance(height, velocity):
    for _ in range(4):
        sides = height[2:, 1:-1] + height[:-2, 1:-1] + height[1:-1, 2:] + height[1:-1, :-2]
        velocity[1:-1, 1:-1] += 0.2 * (sides - 4 * height[1:-1, 1:-1])
        velocity *= 0.9999
        height += velocity
    return (height**2).mean()


def run(device, compile):
    height = torch.rand(128, 128).to(device)
    velocity, compiled = torch.zeros_like(height), compile(advance)
    return lambda: compiled(height, velocity).item()
