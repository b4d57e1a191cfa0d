"""The model of examples/char_gpt.py, on random tokens."""

import itertools
import random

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


def sizes_on(device):
    return (4, 128, 4, 12, 64) if device == "cpu" else (6, 384, 6, 64, 256)


def train(device, compile, loop=training):
    return build(loop, device, compile, 96, *sizes_on(device))


def infer(device, compile):
    return train(device, compile, inference)


def train_124m(device, compile):
    return build(training, device, compile, 50304, 12, 768, 12, 12, 1024)


def train_ragged(device, compile):
    def cut(model, loss_of, batches, *rest):
        rng = random.Random(0)
        ragged = [(x[:, : rng.randint(x.size(1) // 3, x.size(1))].clone(),) for (x,) in batches]
        return training(model, loss_of, ragged, *rest)

    return train(device, compile, cut)


def generate(device, compile):
    """Return a step that makes 16 tokens after a prompt of another length."""
    layers, width, heads, _, length = sizes_on(device)
    model = compile(GPT(96, length, layers, width, heads).to(device).eval())
    prompts = itertools.cycle([torch.randint(96, (1, n)) for n in range(8, length - 16, 3)])

    def step():
        spreads = []

        def choose(logits):
            spreads.append(logits.std())
            return logits.argmax()

        list(model.generate(next(prompts).to(device), 16, choose))
        return spreads[0].item()

    return step
