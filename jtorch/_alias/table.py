"""Every name that only advises a compiler, or that packages merely import."""

from typing import Any

from jtorch._alias.stand_ins import each, never, unchanged

ADVICE: dict[str, dict[str, Any]] = {
    "jit": {
        **each("export ignore script trace unused", unchanged),
        **each("is_scripting is_tracing", never),
    },
}
EVERYTHING = ADVICE


def reason_for(dotted: str) -> str | None:
    """Return why jtorch lacks a name, if that is deliberate."""
    return None
