"""What the engine did, by the line of the user's code that caused it."""

import builtins
import collections
import contextlib
import html
import linecache
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from jtorch._engine import events
from jtorch._engine.engine import engine
from jtorch._engine.graph import Graph

_TIMED = ("host", "op", "fused", "trace", "compile")
_SHOWN_LINES = 20
_SHOWN_CAUSES = 3
_CELL = "padding:.3em .5em;vertical-align:top;text-align:"


@dataclass
class Activity:
    """Counts and seconds for each kind of event, and the causes of compiles.

    The kinds are `flush`, `trace` and `compile`, and the three paths: `host` (NumPy), `op` (one op
    through XLA) and `fused` (a sequence as one XLA program). A compile's seconds are those for
    which it held the script up.
    """

    counts: collections.Counter[str] = field(default_factory=collections.Counter)
    seconds: dict[str, float] = field(default_factory=lambda: collections.defaultdict(float))
    causes: collections.Counter[str] = field(default_factory=collections.Counter)

    def add(self, event: events.Event) -> None:
        """Count an event."""
        self.counts[event.kind] += 1
        self.seconds["compile" if event.kind == "wait" else event.kind] += event.seconds
        if event.cause:
            self.causes[event.cause] += 1


@dataclass
class ProgramActivity:
    """One program that was compiled or run: where that first was, and its runs in the block."""

    graph: Graph
    file: str
    line: int
    cause: str = ""  # Why it was compiled, if that was in the block.
    runs: int = 0
    seconds: float = 0.0

    def __repr__(self) -> str:
        cause = f", compiled for {self.cause}" if self.cause else ""
        where = f"{_short_name(self.file)}:{self.line}"
        return f"{where}: {len(self.graph.nodes)} ops, {self.runs} runs{cause}"


class Report:
    """The `total` activity in a block, and that of its `lines`, keyed by file and line number.

    It also lists the `programs`, each of which has a `graph` that can be printed.
    """

    def __init__(self) -> None:
        self.total = Activity()
        self.lines: dict[tuple[str, int], Activity] = collections.defaultdict(Activity)
        self.programs: list[ProgramActivity] = []
        self._by_graph: dict[Graph, ProgramActivity] = {}

    def _add(self, event: events.Event) -> None:
        self.total.add(event)
        self.lines[event.file, event.line].add(event)
        if event.graph is not None:
            program = self._by_graph.get(event.graph)
            if program is None:
                program = ProgramActivity(event.graph, event.file, event.line)
                self.programs.append(self._by_graph.setdefault(event.graph, program))
            if event.kind == "compile":
                program.cause = event.cause
            else:
                program.runs, program.seconds = program.runs + 1, program.seconds + event.seconds

    def _slowest_programs(self) -> dict[str, ProgramActivity]:
        """Return the programs that ran longest, each under a line that describes it."""
        slowest = sorted(enumerate(self.programs), key=lambda pair: -pair[1].seconds)
        return {f"programs[{at}] at {each!r}": each for at, each in slowest[:_SHOWN_LINES]}

    def _rows(self) -> list[list[str]]:
        slowest = sorted(self.lines.items(), key=lambda item: -sum(item[1].seconds.values()))
        rows = [
            ["Line", "Code", "Flushes", "Compiles", *(f"{k} ms" for k in _TIMED), "Compiled for"]
        ]
        for (file, line), found in slowest[:_SHOWN_LINES]:
            code = linecache.getline(file, line).strip()[:48]
            causes = [f"{n} x {cause}" for cause, n in found.causes.most_common(_SHOWN_CAUSES)]
            rows.append([f"{_short_name(file)}:{line}", code, *_cells(found), "; ".join(causes)])
        return [*rows, ["Total", "", *_cells(self.total), ""]]

    def __repr__(self) -> str:
        rows = self._rows()
        widths = [max(map(len, column)) for column in zip(*rows)]
        aligners = _by_column(widths, str.ljust, str.rjust)
        table = [
            "  ".join(align(*pair) for align, pair in zip(aligners, zip(row, widths))).rstrip()
            for row in rows
        ]
        return "\n".join([*table, *self._slowest_programs()])

    def _repr_html_(self) -> str:
        header, *rows = self._rows()

        def tagged(tag: str, row: list[str]) -> str:
            cells = zip(map(html.escape, row), _by_column(row, "left", "right"))
            inner = (f'<{tag} style="{_CELL}{side}">{cell}</{tag}>' for cell, side in cells)
            return f"<tr>{''.join(inner)}</tr>"

        body = "".join(tagged("td", row) for row in rows)
        table = f"<table><thead>{tagged('th', header)}</thead><tbody>{body}</tbody></table>"
        graphs = "".join(
            f"<details><summary>{html.escape(line)}</summary>"
            f"<pre>{html.escape(str(program.graph))}</pre></details>"
            for line, program in self._slowest_programs().items()
        )
        return f'<div style="overflow-x:auto;font-size:12px">{table}{graphs}</div>'


def _by_column(row: list[Any], for_text: Any, for_numbers: Any) -> list[Any]:
    return [for_text] * 2 + [for_numbers] * (len(row) - 3) + [for_text]


def _short_name(file: str) -> str:
    """Return a file's name, or the prompt of the notebook cell that it stands for."""
    shell = getattr(builtins, "get_ipython", None)
    cell = shell and shell().compile.format_code_name(file)
    return cell[1] if cell else os.path.basename(file)


def _cells(found: Activity) -> list[str]:
    times = (f"{found.seconds.get(kind, 0) * 1e3:.1f}" for kind in _TIMED)
    return [str(found.counts["flush"]), str(found.counts["compile"]), *times]


@contextlib.contextmanager
def report() -> Iterator[Report]:
    """Watch the engine during a block. Each program is waited for, so that its time is its own."""
    made = Report()
    engine.flush()
    events.observers.append(made._add)
    try:
        yield made
        engine.flush()
    finally:
        events.observers.remove(made._add)
