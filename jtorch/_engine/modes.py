"""Which execution paths are allowed."""

import os

from jtorch._engine.platform import jax_fork


class Mode:
    """The value of `JTORCH_MODE`, as the questions that the engine asks of it."""

    def __init__(self, name: str) -> None:
        self.set(name)

    def set(self, name: str) -> None:
        """Switch to `auto`, `op`, `host` or `fused`."""
        if name not in ("auto", "op", "host", "fused"):
            raise ValueError(f"JTORCH_MODE must be auto, op, host or fused, not {name!r}")
        self.name = name
        name = "host" if jax_fork.host_only else name
        self.uses_host = name in ("auto", "host")
        self.fuses = name in ("auto", "fused")
        self.at_once = name == "op"


mode = Mode(os.environ.get("JTORCH_MODE") or "auto")
