"""Special functions."""

from jtorch._ops.elementwise.special import *
