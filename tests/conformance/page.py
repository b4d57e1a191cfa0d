"""Writes the manual's coverage page."""

from pathlib import Path

import jax
import torch

from jtorch._alias.table import _REASONS

from .known_failures import KNOWN_FAILURES
from .suites import SAMPLES, SUITES

TEMPLATE = Path(__file__).with_name("page.md")


def _left_out(reason):
    names = (f"`{name}`" for name in _REASONS[reason].split() if not name.startswith("_"))
    return f"| {', '.join(names)} | {reason[0].upper()}{reason[1:]} |"


def _share(passed, failed):
    return f"{len(passed)} of {len(passed) + len(failed)}"


def _failures(name, paths):
    by_reason = {}
    for label in sorted({label for _, failed in paths.values() for label in failed}):
        reason = KNOWN_FAILURES[name].get(label, "Not explained.")
        where = ", ".join(f"`{path}`" for path, (_, failed) in paths.items() if label in failed)
        by_reason.setdefault((where, reason), []).append(f"`{label}`")
    return [
        f"| `{name}` | {', '.join(labels)} | {where} | {reason} |"
        for (where, reason), labels in by_reason.items()
    ]


def page(scores):
    """Return the page, given the names that passed and failed in each suite on each path."""
    totals = [
        f"| `{name}` | {SUITES[name].title} | {' | '.join(_share(*paths[p]) for p in SAMPLES)} |"
        for name, paths in scores.items()
    ]
    return TEMPLATE.read_text().format(
        version=torch.__version__.partition("+")[0],
        jax_version=jax.__version__,
        totals="\n".join(totals),
        failures="\n".join(row for each in scores.items() for row in _failures(*each)),
        left_out="\n".join(map(_left_out, _REASONS)),
        **SAMPLES,
    )
