"""Numbered checkpoints of one training run."""

import math
import operator
import os
from collections.abc import Callable
from typing import Any, Literal, SupportsFloat

from jtorch.checkpoint import _background, _layout
from jtorch.checkpoint._background import PendingSave
from jtorch.checkpoint._functions import load, local_directory
from jtorch.checkpoint._writing import Snapshot
from jtorch.serialization._errors import DamagedFileError
from jtorch.serialization._locations import MapLocation


class Manager:
    """Saves a checkpoint per step, and keeps only the last few and the best.

    All that it knows is in `directory`, so a new process carries on where the last one stopped.

    Args:
        directory: Holds one `step_<number>` directory per checkpoint.
        keep_last: How many of the highest steps to keep; None keeps all.
        keep_best: How many steps with the best metric to keep as well.
        mode: Whether the best metric is the lowest (`"min"`) or the highest (`"max"`).
    """

    def __init__(
        self,
        directory: str | os.PathLike[str],
        keep_last: int | None = 3,
        keep_best: int = 1,
        mode: Literal["min", "max"] = "min",
    ) -> None:
        if (keep_last is not None and operator.index(keep_last) < 1) or keep_best < 0:
            raise ValueError(
                "Manager: keep_last must be at least 1 or None, and keep_best at least 0, "
                f"got {keep_last} and {keep_best}."
            )
        if mode not in ("min", "max"):
            raise ValueError(f"Manager: mode must be 'min' or 'max', got {mode!r}.")
        self.directory = local_directory(directory)
        self.keep_last, self.keep_best, self.mode = keep_last, operator.index(keep_best), mode

    def save(self, obj: Any, step: int, metric: SupportsFloat | None = None) -> None:
        """Save `obj` as `step`, then delete the checkpoints that are no longer kept."""
        _background.wait()
        self._prepare(obj, step, metric, copy=False)()

    def async_save(self, obj: Any, step: int, metric: SupportsFloat | None = None) -> PendingSave:
        """Do what `save` does in the background, like `jtorch.checkpoint.async_save`."""
        description = f"step {step} of {self.directory}"
        return _background.start(lambda: self._prepare(obj, step, metric, copy=True), description)

    def load(
        self,
        step: int | None = None,
        map_location: MapLocation = None,
        *,
        weights_only: bool | None = None,
    ) -> Any:
        """Return what was saved at `step`, or at the latest one."""
        steps = self.steps()
        if not steps or (step is not None and step not in steps):
            wanted = "checkpoint" if step is None else f"step {step}"
            raise FileNotFoundError(f"Manager: {self.directory} has no {wanted}; it has {steps}.")
        name = _layout.step_name(steps[-1] if step is None else step)
        return load(self.directory / name, map_location, weights_only=weights_only)

    def steps(self) -> list[int]:
        """Return the steps that can be loaded, in order, once any running save has ended."""
        _background.settle()
        return list(_layout.finished_steps(self.directory))

    def latest_step(self) -> int | None:
        """Return the highest step, or None before the first save."""
        return max(self.steps(), default=None)

    def best_step(self) -> int | None:
        """Return the step with the best metric, or None if no step has one."""
        _background.settle()
        return next(iter(self._best_first()), None)

    def wait(self) -> None:
        """Wait for the running save, and raise its error if it had one."""
        _background.wait()

    def _prepare(
        self, obj: Any, step: int, metric: SupportsFloat | None, copy: bool
    ) -> Callable[[], None]:
        step = operator.index(step)
        if step < 0:
            raise ValueError(f"Manager: step must not be negative, got {step}.")
        score = None if metric is None else float(metric)
        path = self.directory / _layout.step_name(step)
        _layout.check_target(path)
        snapshot = Snapshot(obj, copy)

        def write() -> None:
            snapshot.write(path, score)
            self._prune(step)

        return write

    def _best_first(self) -> list[int]:
        sign, scores = 1 if self.mode == "min" else -1, {}
        for step, path in _layout.finished_steps(self.directory).items():
            try:
                metric = _layout.read_manifest(path).metric
            except DamagedFileError:  # An old step that cannot be loaded must not stop training.
                continue
            if metric is not None and not math.isnan(metric):
                scores[step] = sign * metric
        return sorted(scores, key=scores.__getitem__)

    def _prune(self, just_saved: int) -> None:
        if self.keep_last is None:
            return
        # After a rollback, higher steps of the abandoned run must not crowd out the new ones.
        earlier = [step for step in _layout.finished_steps(self.directory) if step <= just_saved]
        kept = {*earlier[-self.keep_last :], *self._best_first()[: self.keep_best]}
        for step, path in _layout.step_directories(self.directory).items():
            if step < just_saved and step not in kept:
                _layout.remove(path)
