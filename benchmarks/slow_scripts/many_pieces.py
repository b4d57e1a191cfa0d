"""Hundreds of ragged tensors joined, thousands of scalars stacked, a table filled by element."""

import torch
from _timing import timed


def cat():
    weight = torch.ones(4, requires_grad=True)
    for _ in range(5):
        lengths = torch.randint(2, 500, (512,)).tolist()
        torch.cat([torch.ones(length, 4) * weight for length in lengths]).sum().backward()
    return weight.grad.sum()


def stack():
    return torch.stack([torch.tensor(float(i)) for i in range(20_000)]).mean()


def fill():
    index, weight, total = torch.randint(2500, (20_000,)), torch.rand(20_000), torch.zeros(2500)
    for i in range(20_000):
        total[index[i]] += weight[i]
    return total.sum()


torch.manual_seed(0)
for work in (cat, stack, fill):
    with timed(work.__name__):
        print(f"{work.__name__} {work().item():.1f}")
