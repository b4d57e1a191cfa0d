"""The model of examples/char_gpt.py, on random tokens."""

import torch
import torch.nn.functional as F
from char_gpt import GPT

from workloads.loop import inference, training


def loss_of(model, tokens):
    with torch.autocast(tokens.device.type, torch.bfloat16, enabled=tokens.is_cuda):
        logits = model(tokens[:, :-1])
        return F.cross_entropy(logits.flatten(0, 1), tokens[:, 1:].flatten())


def build(loop, device, compile, vocabulary, layers, width, heads, batch, length):
    model = GPT(vocabulary, length, layers, width, heads)
    batches = [(torch.randint(vocabulary, (batch, length + 1)),) for _ in range(64)]
    return loop(model, loss_of, batches, device, compile)


def train(device, compile, loop=training):
    sizes = (4, 128, 4, 12, 64) if device == "cpu" else (6, 384, 6, 64, 256)
    return build(loop, device, compile, 96, *sizes)


def infer(device, compile):
    return train(device, compile, inference)


def train_124m(device, compile):
    return build(training, device, compile, 50304, 12, 768, 12, 12, 1024)
