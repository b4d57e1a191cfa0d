"""What the processor can do."""

import numpy as np


def get_cpu_capability() -> str:
    """Return the widest vector instructions in use: "AVX512", "AVX2" or "DEFAULT"."""
    extensions = np.show_config(mode="dicts")["SIMD Extensions"]
    present = {*extensions.get("baseline", ()), *extensions.get("found", ())}
    return "AVX512" if "X86_V4" in present else "AVX2" if "X86_V3" in present else "DEFAULT"
