"""Multilayer perceptrons."""

from torch import nn

from workloads.loop import classification_loss, labelled, training


def perceptron(a, b, c, d):
    return nn.Sequential(nn.Linear(a, b), nn.ReLU(), nn.Linear(b, c), nn.ReLU(), nn.Linear(c, d))


def small(device, compile):
    model = perceptron(8, 64, 64, 4)
    return training(model, classification_loss, labelled((64, 8), 4), device, compile)


def large(device, compile):
    model = perceptron(784, 512, 256, 10)
    return training(model, classification_loss, labelled((128, 784), 10), device, compile)
