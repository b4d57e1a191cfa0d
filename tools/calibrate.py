"""Measure the engine's costs on this machine, and print them beside the profile in use.

The policy's profiles are constants in `jtorch/_engine/costs.py`, so that runs repeat.
"""

import argparse
import os
import time
import timeit
from collections.abc import Callable

os.environ["JTORCH_CACHE_DIR"] = ""

import numpy as np

import jtorch as torch
from jtorch import nn
from jtorch._engine import costs

WIDTH, ELEMENTS, CHAIN = 512, 1 << 20, 8


def microseconds(mode: str, action: Callable[[], object], repeats: int = 200) -> float:
    """Return the least time of an action, with its work finished."""
    with torch.engine.mode(mode):
        action()
        return min(timeit.repeat(action, number=1, repeat=repeats)) * 1e6


def running_costs(device: torch.device) -> dict[str, float]:
    """Return the fields of a profile that concern running."""

    def chain(size: int, length: int) -> Callable[[], object]:
        start = torch.randn(size).to(device)

        def run() -> object:
            x = start
            for _ in range(length):
                x = x * start
            return x.sum().item()

        return run

    def many(count: int) -> Callable[[], object]:
        inputs = [torch.randn(4).to(device) for _ in range(count)]
        return lambda: torch.cat(inputs).sum().item()

    def per_op(mode: str, size: int) -> float:
        short, long = (microseconds(mode, chain(size, length), 30) for length in (1, 1 + CHAIN))
        return (long - short) / CHAIN

    alone = "host" if device.type == "cpu" else "op"
    matrix, array = torch.randn(WIDTH, WIDTH).to(device), np.ones(ELEMENTS, "float32")
    product = microseconds("fused", lambda: (matrix @ matrix).sum().item(), 20)
    return {
        "call": per_op("fused", 4),
        "launch": microseconds("fused", chain(4, 1)),
        "buffer": (microseconds("fused", many(24)) - microseconds("fused", many(4))) / 20,
        "copied_byte": microseconds(alone, lambda: torch.tensor(array).to(device)) / array.nbytes,
        "flop": product / (2 * WIDTH**3),
        "element": per_op(alone, ELEMENTS) / ELEMENTS,
        "saved_element": (per_op(alone, ELEMENTS) - per_op("fused", ELEMENTS)) / ELEMENTS,
    }


def models() -> dict[str, tuple[nn.Module, tuple[int, ...]]]:
    """Return some models, each with the shape of its input."""
    layer = nn.TransformerEncoderLayer(64, 4, 128, batch_first=True)
    units = [[nn.Conv2d(n, 2 * n, 3), nn.BatchNorm2d(2 * n), nn.ReLU()] for n in (4, 8, 16)]
    return {
        "MLP": (nn.Sequential(nn.Linear(32, 64), nn.Tanh(), nn.Linear(64, 8)), (16, 32)),
        "CNN": (nn.Sequential(*(each for unit in units for each in unit)), (8, 4, 16, 16)),
        "1 transformer block": (layer, (4, 16, 64)),
        "6 transformer blocks": (nn.TransformerEncoder(layer, 6), (4, 24, 64)),
    }


def compile_times(model: nn.Module, x: torch.Tensor) -> tuple[float, float]:
    """Return the seconds that a training step took to compile, and the estimate of them."""
    optimizer = torch.optim.Adam(model.parameters())
    for mode in ("host", "fused"):
        with torch.engine.mode(mode), torch.engine.report() as report:
            start = time.perf_counter()
            model(x).square().mean().backward()
            optimizer.step()
            optimizer.zero_grad()
    estimates = [costs.compile_time(each.graph.kernels, x.device) for each in report.programs]
    return time.perf_counter() - start, sum(estimates) / 1e6


def main() -> None:
    """Print both tables."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    device = torch.empty(0, device=parser.parse_args().device).device
    print("| Cost, in microseconds | Measured | In use |\n|---|---|---|")
    for name, measured in running_costs(device).items():
        print(f"| {name} | {measured:.2g} | {getattr(costs.costs_on(device), name):.2g} |")
    print("\n| Compile of a step, in seconds | Measured | Estimated |\n|---|---|---|")
    for name, (model, shape) in models().items():
        measured, estimated = compile_times(model.to(device), torch.randn(shape).to(device))
        print(f"| {name} | {measured:.2f} | {estimated:.2f} |")


if __name__ == "__main__":
    main()
