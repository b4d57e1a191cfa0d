"""The way from `load` and `describe` to checkpoint directories, whose package is above this one."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

# `jtorch.checkpoint` sets these, and importing jtorch imports it.
load: Callable[..., Any]
outline: Callable[[Path], Any]
size_on_disk: Callable[[Path], int]
