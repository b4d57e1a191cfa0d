"""Numbered checkpoints of one training run."""

import operator
import os
from collections.abc import Callable
from functools import partial
from typing import Any, Literal, SupportsFloat

from jtorch.checkpoint import _background, _layout, _steps
from jtorch.checkpoint._background import PendingSave
from jtorch.checkpoint._functions import load, local_directory
from jtorch.checkpoint._io_thread import wait_for_jobs
from jtorch.checkpoint._snapshot import Snapshot
from jtorch.serialization._locations import MapLocation


class Manager:
    """Saves a checkpoint per step, and keeps only the last few and the best.

    All that it knows is in `directory`, so a new process carries on where the last one stopped.
    Saving a step lower than others is a rollback: the run goes on from that step.

    Args:
        directory: Holds one `step_<number>` directory per checkpoint.
        keep_last: How many of the run's last steps to keep; None keeps all.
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
        self._start(obj, step, metric, block=True)

    def async_save(self, obj: Any, step: int, metric: SupportsFloat | None = None) -> PendingSave:
        """Do what `save` does in the background, like `jtorch.checkpoint.async_save`."""
        return self._start(obj, step, metric, block=False)

    def load(
        self,
        step: int | None = None,
        map_location: MapLocation = None,
        *,
        weights_only: bool | None = None,
    ) -> Any:
        """Return what was saved at `step`, or at the latest one."""
        chosen = self.latest_step() if step is None else operator.index(step)
        while chosen is not None:
            path = _steps.step_path(self.directory, chosen)
            try:
                return load(path, map_location, weights_only=weights_only)
            except FileNotFoundError:
                if _layout.has_manifest(path):
                    raise
            chosen = self.latest_step() if step is None else None  # A later save has deleted it.
        wanted = "checkpoint" if step is None else f"step {step}"
        raise FileNotFoundError(
            f"Manager: {self.directory} has no {wanted}; it has {self.steps()}."
        )

    def steps(self) -> list[int]:
        """Return the steps that can be loaded, in order, once any running save has ended."""
        wait_for_jobs()
        return list(_steps.finished(self.directory))

    def latest_step(self) -> int | None:
        """Return the step to resume from: the one saved last, or None before the first save."""
        wait_for_jobs()
        return _steps.latest(self.directory)

    def best_step(self) -> int | None:
        """Return the step with the best metric, or None if no step has one."""
        wait_for_jobs()
        return next(iter(_steps.best_first(self.directory, self.mode)), None)

    def wait(self) -> None:
        """Wait for the running save, and raise its error if it had one."""
        _background.wait()

    def _start(self, obj: Any, step: int, metric: SupportsFloat | None, block: bool) -> PendingSave:
        step = operator.index(step)
        if step < 0:
            raise ValueError(f"Manager: step must not be negative, got {step}.")
        score = None if metric is None else float(metric)
        _layout.check_target(_steps.step_path(self.directory, step))
        retention = _steps.Retention(self.keep_last, self.keep_best, self.mode)

        def prepare() -> Callable[[], None]:
            write = partial(Snapshot(obj).write, metric=score)
            return partial(_steps.add, self.directory, step, write, retention)

        return _background.start(prepare, f"step {step} of {self.directory}", block)
