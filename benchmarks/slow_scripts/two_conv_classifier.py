"""The classic MNIST script's costs: converting samples, a wide step, and large test batches."""

import numpy as np
import torch
import torch.nn.functional as F
from _timing import timed
from torch import nn


def convert(image):
    channels_first = torch.from_numpy(image.copy()).permute(2, 0, 1).contiguous()
    return channels_first.float().div(255).sub_(0.1).div_(0.3)


def step():
    optimizer.zero_grad()
    loss = F.cross_entropy(model(x), y)
    loss.backward()
    optimizer.step()
    return loss.item()


torch.manual_seed(0)
image = np.zeros((28, 28, 1), np.uint8)
with timed("converting samples"):
    for _ in range(50):
        torch.stack([convert(image) for _ in range(64)]).sum().item()

model = nn.Sequential(
    *(nn.Conv2d(1, 32, 3), nn.ReLU(), nn.Conv2d(32, 64, 3), nn.ReLU()),
    *(nn.MaxPool2d(2), nn.Dropout(0.25), nn.Flatten()),
    *(nn.Linear(9216, 128), nn.ReLU(), nn.Dropout(0.5), nn.Linear(128, 10)),
)
optimizer = torch.optim.Adadelta(model.parameters())
x, y = torch.randn(64, 1, 28, 28), torch.randint(10, (64,))
for _ in range(40):
    step()
with timed("steady steps"):
    losses = [step() for _ in range(30)]
print(f"loss {losses[-1]:.4f}")

model.eval()
with timed("evaluation"), torch.no_grad():
    for _ in range(2):
        model(torch.randn(1000, 1, 28, 28)).sum().item()
