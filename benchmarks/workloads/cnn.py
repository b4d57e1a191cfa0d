"""A two-convolution network for MNIST-sized images."""

from torch import nn

from workloads.loop import classification_loss, inference, labelled, training


def network():
    return nn.Sequential(
        *(nn.Conv2d(1, 32, 3), nn.ReLU(), nn.Conv2d(32, 64, 3), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Flatten(), nn.Linear(9216, 128), nn.ReLU(), nn.Linear(128, 10)),
    )


def train(device, compile, loop=training):
    return loop(network(), classification_loss, labelled((64, 1, 28, 28), 10), device, compile)


def infer(device, compile):
    return train(device, compile, inference)
