"""Chooses how attention is computed."""

from typing import TYPE_CHECKING, Any

from jtorch._core.lazy import submodule as _submodule
from jtorch._core.naming import publish as _publish
from jtorch._ops.nn.attention import SDPBackend
from jtorch.backends._sdpa import sdpa_kernel

__all__ = ["SDPBackend", "sdpa_kernel"]

if TYPE_CHECKING:
    from jtorch.nn.attention import flex_attention as flex_attention
else:

    def __getattr__(name: str) -> Any:
        return _submodule(__name__, name)


_publish(__name__)
