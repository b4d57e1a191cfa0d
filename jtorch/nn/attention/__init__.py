"""Chooses how attention is computed."""

from jtorch._core.naming import publish as _publish
from jtorch._ops.nn.attention import SDPBackend
from jtorch.backends._sdpa import sdpa_kernel

__all__ = ["SDPBackend", "sdpa_kernel"]


_publish(__name__)
