"""Discrete Fourier transforms."""

from jtorch._ops.signal.fourier import *
