"""What is known of the BLAS library through which NumPy multiplies matrices."""

import functools

import numpy as np

# OpenBLAS's kernels for AVX2. It falls back on them for a CPU that it does not know.
_AVX2_KERNELS = ("Haswell", "Zen")
_AVX512 = {"AVX512F", "X86_V4"}


@functools.cache
def slowdown() -> float:
    """Return how many times as long as XLA it takes: twice, if it leaves AVX-512 unused."""
    import threadpoolctl

    extensions = np.show_config("dicts")["SIMD Extensions"]
    has_avx512 = _AVX512 & {*extensions.get("baseline", ()), *extensions.get("found", ())}
    kernels = (each.get("architecture") for each in threadpoolctl.threadpool_info())
    return 2.0 if has_avx512 and any(each in _AVX2_KERNELS for each in kernels) else 1.0
