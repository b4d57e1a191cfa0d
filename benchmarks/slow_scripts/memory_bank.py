"""A large table is read, then partly overwritten before `backward`, as in contrastive learning."""

import torch
from _timing import timed

torch.manual_seed(0)
bank, weight = torch.zeros(50_000, 1000), torch.zeros(1000, requires_grad=True)
optimizer = torch.optim.SGD([weight], 0.01)
with timed("training"):
    for _ in range(200):
        rows = torch.randint(len(bank), (32,))
        loss = (bank[rows] @ weight).sum()
        bank[rows] = torch.randn(32, 1000)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    print(f"sum {weight.sum().item():.4f}")
