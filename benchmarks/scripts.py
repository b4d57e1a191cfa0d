"""Times unmodified PyTorch scripts as whole processes, on PyTorch and twice on jtorch.

jtorch's first run has an empty disk cache, and its second has what the first left. The jtorch that
runs is the one on PYTHONPATH, or else this checkout's.

A PATH is a script, a folder of scripts, or a text file with one command on each line:

    # NAME  WORKING_FOLDER  [VARIABLE=VALUE ...] ARGUMENTS OF PYTHON
    mnist   examples/mnist  main.py --epochs 2
    dqn     cleanrl         WANDB_MODE=disabled -m cleanrl.dqn

Working folders are relative to that file. A script may also print the times of its parts, as
slow_scripts/_timing.py does; they get a table of their own.
"""

import argparse
import compileall
import contextlib
import os
import re
import shlex
import signal
import subprocess
import sys
import tempfile
import threading
import time
from importlib.machinery import PathFinder
from itertools import takewhile
from pathlib import Path
from statistics import geometric_mean, median
from typing import NamedTuple

import harness

PART = re.compile(r"^timed (.+): (\S+) s, CPU (\S+) s$", re.MULTILINE)
SIDES = {"pytorch": [], "first": ["-m", "jtorch"], "second": ["-m", "jtorch"]}
MAXRSS_PER_MIB = 2**20 if sys.platform == "darwin" else 2**10
SEARCH_PATH = [
    os.path.abspath(entry)  # Scripts run in other folders.
    for entry in [*os.environ.get("PYTHONPATH", "").split(os.pathsep), harness.ROOT]
    if entry
]


class Script(NamedTuple):
    name: str
    folder: Path
    arguments: list[str]
    variables: dict[str, str]


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mib: float = 0


class ScriptFailed(Exception):
    pass


def scripts_at(path):
    """Return the scripts that a file, a folder or a list names."""
    if path.is_dir():
        return [script for file in sorted(path.glob("[!_]*.py")) for script in scripts_at(file)]
    text = path.read_text()
    if path.suffix == ".py":
        return [Script(path.stem, Path.cwd(), [str(path.resolve())], {})]
    scripts = []
    for number, line in enumerate(text.splitlines(), 1):
        if words := shlex.split(line, comments=True):
            settings = list(takewhile(re.compile(r"\w+=").match, words[2:]))
            arguments = words[2 + len(settings) :]
            if not arguments or not (path.parent / words[1]).is_dir():
                raise ValueError(f"{path}:{number}: expected a name, a folder and a command")
            variables = dict(setting.split("=", 1) for setting in settings)
            scripts.append(Script(words[0], path.parent / words[1], arguments, variables))
    return scripts


def run(script, side, env, options):
    """Run a script once. Return the cost of each part by name, and of the process under None."""
    log = options.logs / f"{script.name}.{side}.log"
    paths = [*SEARCH_PATH, script.variables.get("PYTHONPATH")]
    with log.open("wb") as output:
        start = time.perf_counter()
        process = subprocess.Popen(
            [sys.executable, *SIDES[side], *script.arguments],
            cwd=script.folder,
            env=env | script.variables | {"PYTHONPATH": os.pathsep.join(filter(None, paths))},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )

    def kill():
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)

    timer = threading.Timer(options.timeout, kill)
    timer.start()
    try:
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    finally:
        timer.cancel()
        kill()  # Workers that outlive the script would slow the next one.
    process.returncode = os.waitstatus_to_exitcode(status)
    printed = log.read_text(errors="replace")
    if process.returncode:
        cause = "timed out" if seconds >= options.timeout else f"exit status {process.returncode}"
        print(f"{script.name} ended with:\n{printed[-2000:]}", file=sys.stderr)
        raise ScriptFailed(f"{side} run: {cause}")
    whole = Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / MAXRSS_PER_MIB)
    parts = {name: Cost(float(wall), float(cpu)) for name, wall, cpu in PART.findall(printed)}
    return {None: whole} | parts


def measure(script, options):
    """Return the median cost on each side, for the whole script and for each of its parts."""
    runs = {side: [] for side in SIDES}
    for number in range(options.rounds):
        groups = [["pytorch"], ["first", "second"]]
        for group in groups[::-1] if number % 2 else groups:
            with harness.empty_caches() as env:
                for side in group:
                    runs[side].append(run(script, side, env, options))
    parts = runs["pytorch"][0].keys()
    if any(costs.keys() != parts for side in runs.values() for costs in side):
        raise ScriptFailed("its runs timed different parts")
    return {
        part: [Cost(*map(median, zip(*(costs[part] for costs in side)))) for side in runs.values()]
        for part in parts
    }


def digits(ratio):
    return f"{ratio:.2f}" if ratio >= 0.1 else f"{ratio:#.2g}"


class Table:
    """A Markdown table, printed by rows: each figure on PyTorch, then a ratio for each run."""

    HEADINGS = {
        "seconds": ["PyTorch", "Speed, first run", "Speed, second run"],
        "cpu_seconds": ["PyTorch's CPU time", "By CPU time, first", "By CPU time, second"],
        "peak_mib": ["PyTorch's memory", "Memory, first", "Memory, second"],
    }

    def __init__(self, title, figures):
        self.figures = figures
        self.ratios = {figure: [] for figure in figures}
        headings = [title, *(heading for figure in figures for heading in self.HEADINGS[figure])]
        self.print_row(*headings)
        self.print_row(*["---"] * len(headings))

    def print_row(self, *cells):
        blanks = [""] * (1 + 3 * len(self.figures) - len(cells))
        print("|", " | ".join([*cells, *blanks]), "|", flush=True)

    def add(self, name, costs):
        cells = []
        for figure in self.figures:
            theirs, *ours = (getattr(cost, figure) for cost in costs)
            if figure == "peak_mib":
                reference, ratios = f"{theirs:.0f} MiB", [each / theirs for each in ours]
            else:
                reference, ratios = harness.duration(theirs), [theirs / each for each in ours]
            self.ratios[figure].append(ratios)
            cells += [reference, *map(digits, ratios)]
        self.print_row(name, *cells)

    def summarize(self):
        means, extremes = [], []
        for figure, rows in self.ratios.items():
            worst = max if figure == "peak_mib" else min
            means += ["", *(f"**{digits(geometric_mean(run))}**" for run in zip(*rows))]
            extremes += ["", *(f"**{digits(worst(run))}**" for run in zip(*rows))]
        if rows:
            self.print_row(f"**Geometric mean of {len(rows)}**", *means)
            self.print_row("**Worst**", *extremes)


def compare(scripts, options):
    """Print the tables, and return the names of the scripts that failed."""
    times = ["seconds", "cpu_seconds"] if options.cpu else ["seconds"]
    table, parts, failed = Table("Script", [*times, "peak_mib"]), [], []
    for script in scripts:
        try:
            costs = measure(script, options)
        except ScriptFailed as error:
            table.print_row(script.name, f"**failed** ({error})")
            failed.append(script.name)
        else:
            table.add(script.name, costs.pop(None))
            parts += [(f"{script.name}: {part}", each) for part, each in costs.items()]
    table.summarize()
    if parts:
        print()
        table = Table("Part", times)
        for part in parts:
            table.add(*part)
        table.summarize()
    return failed


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    default = [harness.ROOT / "benchmarks/slow_scripts"]
    parser.add_argument("paths", nargs="*", type=Path, default=default, metavar="PATH")
    parser.add_argument("-k", default="", help="regular expression on script names")
    parser.add_argument("--rounds", type=int, default=3, help="runs per script and side")
    parser.add_argument("--cpu", action="store_true", help="compare CPU time too")
    parser.add_argument("--timeout", type=float, default=600, help="seconds allowed for a run")
    parser.add_argument("--logs", type=Path, help="folder that keeps the last round's output")
    options = parser.parse_args()
    try:
        found = [script for path in options.paths for script in scripts_at(path)]
        scripts = [script for script in found if re.search(options.k, script.name)]
    except (OSError, ValueError, re.error) as error:
        parser.error(str(error))
    if not scripts or options.rounds < 1:
        parser.error("nothing to run: check the paths, -k and --rounds")

    # What pip installs has bytecode. A checkout, or what uv installs, might be parsed in every run.
    package = Path(PathFinder.find_spec("jtorch", SEARCH_PATH).origin).parent
    libraries = filter(None, map(PathFinder.find_spec, ["jax", "jaxlib", "numpy", "torch"]))
    for folder in [package, *(Path(each.origin).parent for each in libraries)]:
        compileall.compile_dir(folder, quiet=2)
    limits = [f"{name}={value}" for name, value in os.environ.items() if "_NUM_THREADS" in name]
    print(f"Timing {package}", *limits, sep=", ", file=sys.stderr)

    with tempfile.TemporaryDirectory() as folder:
        options.logs = options.logs or Path(folder)
        options.logs.mkdir(parents=True, exist_ok=True)
        if failed := compare(scripts, options):
            sys.exit(f"Failed, and left out of the means: {', '.join(failed)}")


if __name__ == "__main__":
    main()
