"""Times the cases of one benchmark file on jtorch and on PyTorch, in alternating processes.

A benchmark file defines functions that take the library and return seconds, or a dict of figures
that has "seconds". It ends with `harness.main(cases)`.
"""

import argparse
import contextlib
import importlib
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def seconds(action, repeats=5, warmup=1):
    """Return the median time of `action()`."""
    times = []
    for _ in range(warmup + repeats):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return statistics.median(times[warmup:])


@contextlib.contextmanager
def empty_caches():
    """Yield the environment for processes whose disk caches start empty."""
    with tempfile.TemporaryDirectory() as cache:
        yield os.environ | dict.fromkeys(["JTORCH_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR"], cache)


def in_process(*arguments):
    """Run a script in a new process with empty disk caches, and return its last line as JSON."""
    with empty_caches() as env:
        env["PYTHONPATH"] = os.pathsep.join(map(str, [ROOT, ROOT / "benchmarks"]))
        done = subprocess.run(
            [sys.executable, *arguments], env=env, stdout=subprocess.PIPE, text=True, check=True
        )
    return json.loads(done.stdout.splitlines()[-1])


def duration(time):
    """Return a time in a readable unit."""
    scale, unit = (1, "s") if time >= 1 else (1e3, "ms") if time >= 1e-3 else (1e6, "µs")
    return f"{time * scale:.3g} {unit}"


def main(cases):
    """Print a Markdown table of each case's time on both libraries, and their ratio."""
    parser = argparse.ArgumentParser(description=sys.modules["__main__"].__doc__)
    parser.add_argument("-k", default="", help="regular expression on case names")
    parser.add_argument("--rounds", type=int, default=3, help="processes per case and library")
    parser.add_argument("--run", nargs=2, metavar=("CASE", "LIBRARY"), help="run one, here")
    args = parser.parse_args()
    if args.run:
        found = cases[args.run[0]](importlib.import_module(args.run[1]))
        print(json.dumps(found if isinstance(found, dict) else {"seconds": found}))
        return
    print("| Case | PyTorch | jtorch | Speed, times PyTorch's |\n|---|---|---|---|")
    for name in filter(re.compile(args.k).search, cases):
        rounds = [
            [in_process(sys.argv[0], "--run", name, library) for library in ("torch", "jtorch")]
            for _ in range(args.rounds)
        ]
        sides = [
            {k: statistics.median(r[k] for r in runs) for k in runs[0]} for runs in zip(*rounds)
        ]
        theirs, ours = (side.pop("seconds") for side in sides)
        notes = "".join(f"; {k} {v:.3g} against {sides[0][k]:.3g}" for k, v in sides[1].items())
        print(
            f"| {name} | {duration(theirs)} | {duration(ours)} | {theirs / ours:.2f}{notes} |",
            flush=True,
        )
