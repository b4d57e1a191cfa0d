"""The versions of jtorch and of the GPU software under it."""

import re
from typing import TYPE_CHECKING

from jtorch import __version__ as __version__
from jtorch._engine.platform import jax_devices

debug = False
git_version = hip = rocm = xpu = None
cuda: str | None


if not TYPE_CHECKING:

    def __getattr__(name: str) -> str | None:
        if name != "cuda":
            raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
        for gpu in jax_devices.gpus():
            if found := re.search(r"cuda (\d+)", gpu.client.platform_version):
                return f"{int(found[1]) // 1000}.{int(found[1]) % 1000 // 10}"
        return None
