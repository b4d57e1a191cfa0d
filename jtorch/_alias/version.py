"""The PyTorch version that jtorch answers to, and the package metadata that states it."""

import importlib.metadata
import operator
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any


def _release(version: Any) -> tuple[int, ...]:
    text = ".".join(map(str, version)) if isinstance(version, tuple | list) else str(version)
    found = re.match(r"v?(\d+(?:\.\d+)*)", text)
    return tuple(map(int, found[1].split("."))) if found else ()


def _comparison(compare: Callable[[Any, Any], bool]) -> Callable[[Any, Any], bool]:
    def method(self: str, other: Any) -> bool:
        mine, theirs = _release(self), _release(other)
        if not theirs:
            return compare(str(self), other)
        return compare(
            mine + (0,) * (len(theirs) - len(mine)), (*theirs, 0, 0)[: max(3, len(theirs))]
        )

    return method


class TorchVersion(str):
    """A string that compares by release number, so that `"2.13.0"` is above `"2.8"`."""

    __eq__, __ne__ = _comparison(operator.eq), _comparison(operator.ne)
    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)
    __hash__ = str.__hash__

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (str(self),)


VERSION = TorchVersion("2.13.0+jtorch")


class TorchDistribution(importlib.metadata.Distribution):
    """An installed package named `torch`, which exists only in memory."""

    def read_text(self, filename: str) -> str | None:
        return {
            "METADATA": f"Metadata-Version: 2.1\nName: torch\nVersion: {VERSION}\n",
            "top_level.txt": "torch\n",
        }.get(filename)

    def locate_file(self, path: Any) -> Any:
        return Path(__file__).parents[2] / path
