"""Discrete Fourier transforms."""

from jtorch._ops.signal.fourier import *
from jtorch._tensor import export_overridable as _export_overridable

_export_overridable(__name__)
