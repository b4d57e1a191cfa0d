"""An LSTMCell stepped by a Python loop."""

from torch import nn

from workloads.loop import classification_loss, labelled, training


class Reader(nn.Module):
    def __init__(self):
        super().__init__()
        self.cell = nn.LSTMCell(64, 64)
        self.head = nn.Linear(64, 10)

    def forward(self, sequences):
        state = None
        for t in range(sequences.size(1)):
            state = self.cell(sequences[:, t], state)
        return self.head(state[0])


def train(device, compile):
    return training(Reader(), classification_loss, labelled((32, 32, 64), 10), device, compile)
