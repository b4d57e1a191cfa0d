"""Time unchanged training code on jtorch and on its peers, each in a process of its own."""

import argparse
import importlib
import itertools
import json
import math
import re
import resource
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import harness


class Workload(NamedTuple):
    title: str
    builder: str
    group: str
    steps: int


WORKLOADS = [
    Workload("MLP 8-64-64-4", "mlp.small", "light", 2000),
    Workload("MLP 784-512-256-10", "mlp.large", "light", 600),
    Workload("LSTMCell loop", "lstm_cell.train", "light", 900),
    Workload("LSTM tagger", "tagger.train", "light", 600),
    Workload("VAE", "vae.train", "light", 1500),
    Workload("Gradient penalty", "gradient_penalty.train", "light", 1500),
    Workload("In-place simulation", "simulation.run", "light", 1500),
    Workload("DataLoader epoch", "epoch.train", "light", 30),
    Workload("CNN", "cnn.train", "heavy", 90),
    Workload("CNN inference", "cnn.infer", "heavy", 120),
    Workload("ResNet", "resnet.train", "heavy", 90),
    Workload("ResNet inference", "resnet.infer", "heavy", 150),
    Workload("GPT", "gpt.train", "heavy", 240),
    Workload("GPT inference", "gpt.infer", "heavy", 300),
    Workload("GPT, ragged batches", "gpt.train_ragged", "changing shapes", 400),
    Workload("GPT, 16 generated tokens", "gpt.generate", "changing shapes", 200),
    Workload("GPT-2 124M", "gpt.train_124m", "gpu", 30),
]
SIDES = ("torch", "jtorch", "torch.compile", "jtorch.compile", "jax")


def measure(builder, side, device, steps):
    """Run one workload here. Return each step's time and loss, and the memory that it took."""
    sys.path.append(str(harness.ROOT / "examples"))
    if side == "jax":
        build = getattr(importlib.import_module("by_hand"), builder.replace(".", "_"))
    else:
        if side.startswith("jtorch"):
            importlib.import_module("jtorch").install_as_torch()
        module, name = builder.split(".")
        torch, make = (
            __import__("torch"),
            getattr(__import__(f"workloads.{module}", fromlist=[name]), name),
        )
        torch.manual_seed(0)
        best = {} if device == "cpu" else {"mode": "reduce-overhead"}
        compile = (lambda f: torch.compile(f, **best)) if "compile" in side else (lambda f: f)

        def build(device):
            return make(device, compile)

    baseline = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    step, times, losses = build(device), [], []
    for _ in range(steps):
        start = time.perf_counter()
        losses.append(step())
        times.append(time.perf_counter() - start)
    memory = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - baseline) / 1024
    if device != "cpu" and side != "jax":
        memory = torch.cuda.max_memory_allocated() / 2**20
    return {"times": times, "losses": losses, "memory": memory}


def steady(run):
    """Return the median time of the last quarter of the steps."""
    return statistics.median(run["times"][-len(run["times"]) // 4 :])


def break_even(ours, theirs):
    """Return the seconds of training after which we stay ahead, extrapolated if need be."""
    lags = list(itertools.accumulate(a - b for a, b in zip(ours["times"], theirs["times"])))
    if lags[-1] > 0:
        gain = steady(theirs) - steady(ours)
        return sum(ours["times"]) + lags[-1] / gain * steady(ours) if gain > 0 else math.inf
    behind = max((step for step, lag in enumerate(lags) if lag > 0), default=-1)
    return sum(ours["times"][: behind + 1])


def check_losses(title, ours, theirs, exact_start):
    """Both sides start alike. Rounding makes them drift, so later only their averages agree."""
    ends = [statistics.fmean(run["losses"][-len(run["losses"]) // 4 :]) for run in (ours, theirs)]
    starts = zip(ours["losses"][:3], theirs["losses"][:3]) if exact_start else ()
    alike = all(math.isclose(*pair, rel_tol=2e-3) for pair in starts)
    if not (alike and math.isclose(*ends, rel_tol=0.1, abs_tol=0.02)):
        raise AssertionError(
            f"{title}: losses differ: {ours['losses'][:3]}, {theirs['losses'][:3]}, {ends}"
        )


def compare(workload, sides, args):
    """Return each side's median round. A side that cannot run the workload is left out."""
    rounds = {side: [] for side in sides}
    for turn, side in itertools.product(range(args.rounds), sides):
        if side == "torch.compile" and turn:  # Its compiles would take most of the time.
            continue
        if side == "jax" and workload.builder.replace(".", "_") not in by_hand_names():
            continue
        steps = str(max(int(workload.steps * args.scale), 12))
        try:
            rounds[side].append(
                harness.in_process(__file__, "--run", workload.builder, side, args.device, steps)
            )
        except subprocess.CalledProcessError:
            if side != "torch.compile":  # It has no double backward.
                raise
    runs = {
        side: sorted(found, key=steady)[len(found) // 2] for side, found in rounds.items() if found
    }
    for side in runs.keys() & {"jtorch", "jtorch.compile"}:
        check_losses(workload.title, runs[side], runs["torch"], args.device == "cpu")
    return runs


def by_hand_names():
    return re.findall(r"^def (\w+)", (harness.ROOT / "benchmarks/by_hand.py").read_text(), re.M)


def row(workload, runs, sides):
    theirs, ours = runs["torch"], runs["jtorch"]
    speeds = [f"{steady(theirs) / steady(runs[s]):.2f}" if s in runs else "" for s in sides[1:]]
    even = break_even(ours, theirs)
    firsts = [f"{runs[s]['times'][0]:.1f}" if s in runs else "none" for s in sides[1:]]
    cells = [workload.title, harness.duration(steady(theirs)), *speeds]
    cells += ["never" if even == math.inf else f"{even:.0f} s", " / ".join(firsts) + " s"]
    return [*cells, f"{theirs['memory']:.0f} / {ours['memory']:.0f} MiB"]


def means(results, sides):
    for group in dict.fromkeys(workload.group for workload in results):
        runs = [found for workload, found in results.items() if workload.group == group]
        speeds = [[steady(r["torch"]) / steady(r[s]) for r in runs if s in r] for s in sides[1:]]
        # A mean of only some of the workloads could not be compared with the others.
        cells = [
            f"**{statistics.geometric_mean(s):.2f}**" if len(s) == len(runs) else "" for s in speeds
        ]
        yield [f"**Geometric mean, {group}**", "", *cells, "", "", ""]


def plot(results, path):
    from matplotlib import pyplot

    figure, axes = pyplot.subplots(figsize=(7, 0.32 * len(results) + 1), layout="constrained")
    speeds = [steady(runs["torch"]) / steady(runs["jtorch"]) for runs in results.values()]
    bars = axes.barh([workload.title for workload in results], speeds, color="#3b74b8")
    axes.bar_label(bars, fmt="%.2f", padding=3)
    axes.axvline(1, color="black", linewidth=1)
    axes.set_xlabel("jtorch's speed on unchanged code, as a multiple of PyTorch eager's")
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=120)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-k", default="", help="regular expression on workload titles")
    parser.add_argument("--device", default="cpu", choices=["cpu", "cuda"])
    parser.add_argument("--peers", nargs="*", default=SIDES[2:], choices=SIDES[2:])
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--scale", type=float, default=1, help="multiplies the number of steps")
    parser.add_argument(
        "--write", type=Path, help="the page for the table, beside which the plot goes"
    )
    parser.add_argument("--run", nargs=4, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.run:
        print(json.dumps(measure(*args.run[:3], int(args.run[3]))))
        return
    sides, results, lines = [*SIDES[:2], *args.peers], {}, []

    def emit(cells):
        lines.append(f"| {' | '.join(cells)} |")
        print(lines[-1], flush=True)

    extras = [
        "Break-even",
        f"First step: {' / '.join(sides[1:])}",
        "Memory: PyTorch / jtorch",
    ]
    emit(["Workload", "PyTorch step", *sides[1:], *extras])
    emit(["---"] * (len(sides) + 4))
    for workload in WORKLOADS:
        if re.search(args.k, workload.title) and (workload.group != "gpu" or args.device != "cpu"):
            results[workload] = compare(workload, sides, args)
            emit(row(workload, results[workload], sides))
    for cells in means(results, sides):
        emit(cells)
    if args.write:
        name = f"training-{args.device}"
        mark = f"<!-- {name} -->"
        before, _, after = args.write.read_text().split(mark)
        args.write.write_text("\n".join([before + mark, *lines, mark + after]))
        plot(results, args.write.with_name(f"{name}.png"))


if __name__ == "__main__":
    main()
