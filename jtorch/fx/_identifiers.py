"""Names for nodes and for the variables of generated code."""

import builtins
import keyword
import pkgutil
import re
import unicodedata
from typing import Any

_RESERVED = {*keyword.kwlist, *dir(builtins), "NoneType", "device", "inf", "nan", "self", "torch"}
# The functions of these packages give their nodes names such as `fft_rfft`.
_PREFIXED = ("fft", "linalg", "special")


class Namespace:
    """Hands out identifiers, each one once."""

    def __init__(self) -> None:
        self.used: set[str] = set()
        self._last_suffix: dict[str, int] = {}

    def create_name(self, hint: str) -> str:
        """Return an unused identifier that resembles any text, and hides no builtin."""
        name = re.sub(r"^(?=\d)", "_", re.sub(r"\W+", "_", hint, flags=re.ASCII)) or "_unnamed"
        stem = re.sub(r"(?<=.)_\d+$", "", name)
        while name in self.used or name in _RESERVED:
            self._last_suffix[stem] = self._last_suffix.get(stem, 0) + 1
            name = f"{stem}_{self._last_suffix[stem]}"
        self.used.add(name)
        return name


def is_identifier(text: object) -> bool:
    """Return whether Python reads some text as just that name."""
    return (
        type(text) is str
        and text.isidentifier()
        and not keyword.iskeyword(text)
        and text != "__debug__"
        and unicodedata.is_normalized("NFKC", text)
    )


def name_for(target: Any) -> str:
    """Return what a node with this target is called by default."""
    if path := public_path(target):
        *_, package, name = path.split(".")
        name = re.sub(r"^(?!linalg_)", f"{package}_", name) if package in _PREFIXED else name
    elif callable(target):
        name = getattr(target, "__name__", type(target).__name__)
    else:
        name = re.sub(r"^__(.*)__$", r"\1", target)
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()


def public_path(obj: Any) -> str | None:
    """Return the dotted name under which jtorch offers a function or a class, if it does."""
    module, name = getattr(obj, "__module__", None), getattr(obj, "__qualname__", None)
    if not (isinstance(module, str) and name and module.partition(".")[0] == "jtorch"):
        return None
    try:
        found = pkgutil.resolve_name(f"{module}:{name}")
    except (AttributeError, ImportError, ValueError):
        return None
    return f"{module[1:]}.{name}" if found is obj and "._" not in module else None


def describe(obj: Any) -> str:
    """Return the dotted name of a function or a class, for people to read."""
    module, name = getattr(obj, "__module__", None), getattr(obj, "__name__", None)
    if name is None or hasattr(obj, "__origin__"):
        return str(obj)
    return public_path(obj) or f"{'operator' if module == '_operator' else module}.{name}"
