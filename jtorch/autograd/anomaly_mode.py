"""Finding the step of a backward pass that first gives NaN. The switch is per thread."""

import threading
from collections.abc import Sequence
from typing import Any

from jtorch._tensor import is_dense
from jtorch._tensor.tape import Node, backward


class _Mode(threading.local):
    enabled = False
    check_nan = True


_mode = _Mode()


def is_anomaly_enabled() -> bool:
    """Return whether anomaly detection is on."""
    return _mode.enabled


def is_anomaly_check_nan_enabled() -> bool:
    """Return whether anomaly detection, when on, looks for NaN."""
    return _mode.check_nan


def set_anomaly_enabled(enabled: bool, check_nan: bool = True) -> None:
    """Turn anomaly detection on or off."""
    _mode.enabled, _mode.check_nan = enabled, check_nan
    backward.current.inspector = _refuse_nan if enabled and check_nan else None


def _refuse_nan(node: Node, grads: Sequence[Any], wanted: Sequence[bool]) -> None:
    for position, grad in enumerate(grads):
        if grad is not None and (grad if is_dense(grad) else grad._values()).isnan().any():
            raise RuntimeError(
                f"Function '{node.name()}' returned nan values in its {position}th output."
            )


class detect_anomaly:
    """Within the block, a backward pass raises at the first step that gives a NaN gradient."""

    def __init__(self, check_nan: bool = True) -> None:
        self._check_nan = check_nan

    def __enter__(self) -> None:
        self._before = _mode.enabled, _mode.check_nan
        set_anomaly_enabled(True, self._check_nan)

    def __exit__(self, *exception: object) -> None:
        set_anomaly_enabled(*self._before)


class set_detect_anomaly(detect_anomaly):
    """Turn anomaly detection on or off: for good if simply called, or else for a block."""

    def __init__(self, mode: bool, check_nan: bool = True) -> None:
        self._before = _mode.enabled, _mode.check_nan
        set_anomaly_enabled(mode, check_nan)

    def __enter__(self) -> None:
        pass
