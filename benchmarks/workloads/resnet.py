"""A residual network of six blocks for CIFAR-sized images."""

import torch.nn.functional as F
from torch import nn

from workloads.loop import classification_loss, inference, labelled, training


def normalised(inputs, outputs, size, stride=1):
    convolution = nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs))


class Block(nn.Module):
    def __init__(self, inputs, outputs):
        super().__init__()
        self.first = normalised(inputs, outputs, 3, outputs // inputs)
        self.second = normalised(outputs, outputs, 3)
        self.shortcut = nn.Identity() if inputs == outputs else normalised(inputs, outputs, 1, 2)

    def forward(self, x):
        return F.relu(self.second(F.relu(self.first(x))) + self.shortcut(x))


def network(width):
    widths = [width * times for times in (1, 1, 1, 2, 2, 4, 4)]
    return nn.Sequential(
        *(normalised(3, width, 3), nn.ReLU(), *map(Block, widths, widths[1:])),
        *(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(4 * width, 10)),
    )


def train(device, compile, loop=training):
    width, batch = (16, 32) if device == "cpu" else (64, 128)
    model = network(width)
    return loop(model, classification_loss, labelled((batch, 3, 32, 32), 10), device, compile)


def infer(device, compile):
    return train(device, compile, inference)
