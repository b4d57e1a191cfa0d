"""The steps in a manager's directory: which is the latest or the best, and which are kept."""

import math
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from jtorch.checkpoint import _layout
from jtorch.serialization._errors import DamagedFileError

_STEP = re.compile(r"step_(\d+)")


class Retention(NamedTuple):
    """Which steps a manager keeps."""

    keep_last: int | None
    keep_best: int
    mode: str


def step_path(root: Path, step: int) -> Path:
    """Return the directory of a step's checkpoint."""
    return root / f"step_{step:08d}"


def _listed(root: Path) -> dict[int, Path]:
    """Return the directory of every step, finished or not, in order."""
    matches = (_STEP.fullmatch(name) for name in (os.listdir(root) if root.is_dir() else ()))
    return {step: step_path(root, step) for step in sorted(int(m[1]) for m in matches if m)}


def finished(root: Path) -> dict[int, Path]:
    """Return the directory of every step that can be loaded, in order."""
    while True:
        listed = _listed(root)
        found = {step: path for step, path in listed.items() if _layout.has_manifest(path)}
        if _listed(root) == listed:  # Otherwise a new step may have taken the place of all these.
            return found


def latest(root: Path) -> int | None:
    """Return the highest step that no rollback has left behind."""
    steps = finished(root)
    current = (step for step in reversed(steps) if not _layout.is_abandoned(steps[step]))
    return next(current, max(steps, default=None))


def best_first(root: Path, mode: str) -> list[int]:
    """Return the steps that have a metric, from the best to the worst."""
    sign, scores = 1 if mode == "min" else -1, {}
    for step, path in finished(root).items():
        try:
            metric = _layout.read_manifest(path).metric
        except (DamagedFileError, FileNotFoundError):  # An old step must not stop training.
            continue
        if metric is not None and not math.isnan(metric):
            scores[step] = sign * metric
    return sorted(scores, key=scores.__getitem__)


def add(root: Path, step: int, write: Callable[[Path], None], retention: Retention) -> None:
    """Write a step, make it the latest, and delete the lower ones that are no longer kept."""
    write(step_path(root, step))
    steps = finished(root)
    # In rising order, so that the latest step changes only once, with the last mark.
    for other, path in steps.items():
        if other > step:
            _layout.abandon(path)
    if retention.keep_last is None:
        return
    run = [each for each in steps if each <= step and not _layout.is_abandoned(steps[each])]
    kept = {*run[-retention.keep_last :], *best_first(root, retention.mode)[: retention.keep_best]}
    for other, path in _listed(root).items():
        if other < step and other not in kept and path.is_dir():
            _layout.remove(path)
