"""The host runner: turns a jaxpr into straight-line NumPy. It knows primitives, never ops."""
