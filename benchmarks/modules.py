"""The overhead of nn.Module, and training steps of recurrent layers."""

import functools
import itertools

import harness

CALLS = 100_000


def calling_a_module(torch):
    layer = torch.nn.Identity()
    return harness.seconds(lambda: [layer(None) for _ in range(CALLS)]) / CALLS


def reading_a_parameter(torch):
    layer = torch.nn.Linear(2, 2)
    return harness.seconds(lambda: [layer.weight for _ in range(CALLS)]) / CALLS


def recurrent_step(torch, name, width, lengths, warmup):
    layer = getattr(torch.nn, name)(width, width)
    batches = itertools.cycle([torch.randn(length, 32, width) for length in lengths])

    def step():
        layer.zero_grad()
        loss = layer(next(batches))[0].square().mean()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(layer.parameters(), 1.0).item()

    return harness.seconds(step, repeats=30, warmup=warmup)


def recurrent(name, width, lengths, warmup):
    settings = {"name": name, "width": width, "lengths": lengths, "warmup": warmup}
    return functools.partial(recurrent_step, **settings)


if __name__ == "__main__":
    harness.main(
        {
            "calling a module": calling_a_module,
            "reading a parameter": reading_a_parameter,
            "LSTM, 64 wide, 32 steps": recurrent("LSTM", 64, [32], 300),
            "GRU, 64 wide, 32 steps": recurrent("GRU", 64, [32], 300),
            "LSTM, 256 wide, 64 steps": recurrent("LSTM", 256, [64], 60),
            "LSTM, 64 wide, a new length each step": recurrent("LSTM", 64, range(10, 50), 5),
        }
    )
