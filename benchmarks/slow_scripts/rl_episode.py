"""Policy gradient: an action sampled per step, then `backward` over an episode of any length."""

import numpy as np
import torch
from _timing import timed
from torch import nn

torch.manual_seed(0)
rng = np.random.default_rng(0)
policy = nn.Sequential(nn.Linear(4, 128), nn.ReLU(), nn.Linear(128, 2), nn.Softmax(-1))
optimizer = torch.optim.Adam(policy.parameters(), 1e-3)
for _ in range(40):
    log_probs = []
    with timed("acting"):
        for _ in range(rng.integers(20, 200)):
            state = torch.from_numpy(rng.normal(size=4)).float()
            distribution = torch.distributions.Categorical(policy(state))
            action = distribution.sample()
            log_probs.append(distribution.log_prob(action))
            action.item()
    with timed("learning"):
        returns = torch.randn(len(log_probs))
        loss = torch.stack([-log_prob * gain for log_prob, gain in zip(log_probs, returns)]).sum()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        loss.item()
print(f"loss {loss.item():.4f}")
