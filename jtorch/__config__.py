"""How jtorch is built, as text for bug reports."""

from importlib import metadata

import jtorch


def show() -> str:
    """Return the versions of jtorch and of the libraries that it computes with."""
    return (
        f"jtorch {jtorch.__version__} built with:\n"
        f"  - JAX {metadata.version('jax')}\n"
        f"  - NumPy {metadata.version('numpy')}\n"
        "  - Build settings: USE_MKL=OFF\n"
    )


def parallel_info() -> str:
    """Return how many threads an op may use."""
    return f"jtorch.get_num_threads() : {jtorch.get_num_threads()}\n"
