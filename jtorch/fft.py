"""Discrete Fourier transforms."""

from jtorch._ops.fourier import *
