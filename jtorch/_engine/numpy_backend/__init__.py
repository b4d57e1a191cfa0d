"""The NumPy backend: turns a jaxpr into straight-line NumPy. It knows primitives, never ops."""

# Each of these registers its rules.
from jtorch._engine.numpy_backend import (  # noqa: F401
    arithmetic,
    contraction,
    control,
    convolution,
    gather_scatter,
    linalg,
    ordering,
    precision,
    reduction,
    selection,
    shaping,
    sliding_windows,
)
