"""The host runner: turns a jaxpr into straight-line NumPy. It knows primitives, never ops."""

# Each of these registers its rules.
from jtorch._engine.host import (  # noqa: F401
    arithmetic,
    contraction,
    control,
    indexing,
    linalg,
    ordering,
    reduction,
    shaping,
    windows,
)
