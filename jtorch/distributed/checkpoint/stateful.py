"""The protocol of objects that a checkpoint saves and restores through their own methods."""

from typing import Any, Protocol, runtime_checkable


@runtime_checkable
class Stateful(Protocol):
    """Anything with `state_dict` and `load_state_dict`, such as a module or an optimizer."""

    def state_dict(self) -> dict[str, Any]:
        """Return what is to be saved."""

    def load_state_dict(self, state_dict: dict[str, Any]) -> Any:
        """Take on what was loaded."""
