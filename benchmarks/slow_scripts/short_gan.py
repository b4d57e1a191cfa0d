"""A short convolutional GAN that reads values in mid-step, so each step is several programs."""

import torch
import torch.nn.functional as F
from _timing import timed
from torch import nn


def up(inputs, outputs):
    convolution = nn.ConvTranspose2d(inputs, outputs, 4, 2, 1, bias=False)
    return convolution, nn.BatchNorm2d(outputs), nn.ReLU(True)


def down(inputs, outputs):
    convolution = nn.Conv2d(inputs, outputs, 4, 2, 1, bias=False)
    return convolution, nn.BatchNorm2d(outputs), nn.LeakyReLU(0.2, True)


def judge(images, label):
    scores = discriminator(images)
    F.binary_cross_entropy(scores, torch.full_like(scores, label)).backward()
    return scores.mean().item()


torch.manual_seed(0)
generator = nn.Sequential(*up(32, 32), *up(32, 16), nn.ConvTranspose2d(16, 3, 4, 2, 1), nn.Tanh())
discriminator = nn.Sequential(
    *down(3, 16), *down(16, 32), *down(32, 64), nn.Conv2d(64, 1, 4), nn.Sigmoid(), nn.Flatten(0)
)
generator_optimizer = torch.optim.Adam(generator.parameters(), 2e-4)
discriminator_optimizer = torch.optim.Adam(discriminator.parameters(), 2e-4)
with timed("training"):
    for _ in range(30):
        discriminator.zero_grad()
        judge(torch.rand(64, 3, 32, 32), 1.0)
        fake = generator(torch.randn(64, 32, 4, 4))
        judge(fake.detach(), 0.0)
        discriminator_optimizer.step()
        generator.zero_grad()
        score = judge(fake, 1.0)
        generator_optimizer.step()
print(f"score {score:.4f}")
