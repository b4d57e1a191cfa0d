"""Special functions."""

from jtorch._core.naming import publish as _publish
from jtorch._ops.elementwise.special import *

_publish(__name__)
