"""Special functions."""

from jtorch._ops.special import *
