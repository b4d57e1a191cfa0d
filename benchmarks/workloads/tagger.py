"""A bidirectional LSTM that tags every token."""

import torch
import torch.nn.functional as F
from torch import nn

from workloads.loop import training


class Tagger(nn.Module):
    def __init__(self):
        super().__init__()
        self.embedding = nn.Embedding(2000, 32)
        self.lstm = nn.LSTM(32, 64, batch_first=True, bidirectional=True)
        self.head = nn.Linear(128, 12)

    def forward(self, tokens):
        return self.head(self.lstm(self.embedding(tokens))[0])


def loss_of(model, tokens, tags):
    return F.cross_entropy(model(tokens).flatten(0, 1), tags.flatten())


def train(device, compile):
    sentences = [torch.randint(2000, (16, 24)) for _ in range(64)]
    return training(Tagger(), loss_of, [(s, s % 12) for s in sentences], device, compile)
