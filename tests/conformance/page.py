"""Writes the manual's coverage page."""

from pathlib import Path

import torch

from jtorch._alias.table import _REASONS

from .known_failures import KNOWN_FAILURES
from .suites import SUITES

TEMPLATE = Path(__file__).with_name("page.md")


def _left_out(reason):
    names = (f"`{name}`" for name in _REASONS[reason].split() if not name.startswith("_"))
    return f"| {', '.join(names)} | {reason[0].upper()}{reason[1:]} |"


def page(scores, samples):
    """Return the page, given the names that passed and failed in each suite."""
    totals, failures = [], []
    for name, (passed, failed) in scores.items():
        count = len(passed) + len(failed)
        totals.append(
            f"| `{name}` | {SUITES[name].title} | {len(passed)} of {count} "
            f"| {len(passed) / count:.1%} |"
        )
        by_reason = {}
        for label in failed:
            reason = KNOWN_FAILURES[name].get(label, "Not explained.")
            by_reason.setdefault(reason, []).append(f"`{label}`")
        failures += [f"| `{name}` | {', '.join(v)} | {k} |" for k, v in by_reason.items()]
    return TEMPLATE.read_text().format(
        version=torch.__version__.partition("+")[0],
        samples=samples,
        totals="\n".join(totals),
        failures="\n".join(failures),
        left_out="\n".join(map(_left_out, _REASONS)),
    )
