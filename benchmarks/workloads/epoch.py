"""A whole epoch of a shuffled DataLoader."""

from torch.utils.data import DataLoader, TensorDataset

from workloads.loop import classification_loss, labelled, training
from workloads.mlp import perceptron


def train(device, compile):
    loader = DataLoader(TensorDataset(*labelled((4096, 32), 10, 1)[0]), 64, shuffle=True)
    step = training(perceptron(32, 64, 64, 10), classification_loss, loader, device, compile)
    return lambda: sum(step() for _ in range(len(loader))) / len(loader)
