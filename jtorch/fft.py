"""Discrete Fourier transforms."""

from jtorch._core.naming import publish as _publish
from jtorch._ops.signal.fourier import *

_publish(__name__)
