"""Analyses of graphs."""

from jtorch.fx.passes import shape_prop as shape_prop
