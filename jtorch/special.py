"""Special functions."""

from jtorch._ops.elementwise.special import *
from jtorch._tensor import export_overridable as _export_overridable

_export_overridable(__name__)
