"""`jtorch.amp`, with the device fixed as the CPU."""

from typing import Any

from jtorch import amp
from jtorch._core import dtypes


class autocast(amp.autocast):
    """Mixed precision on the CPU."""

    def __init__(
        self, enabled: bool = True, dtype: Any = dtypes.bfloat16, cache_enabled: bool = True
    ) -> None:
        super().__init__("cpu", dtype, enabled, cache_enabled)


class GradScaler(amp.GradScaler):
    """Loss scaling on the CPU. It takes the arguments of `amp.GradScaler` after `device`."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__("cpu", *args, **kwargs)
