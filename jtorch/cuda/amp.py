"""`jtorch.amp`, with the device fixed as a GPU."""

import functools
from typing import Any

from jtorch import amp
from jtorch._core import dtypes


class autocast(amp.autocast):
    """Mixed precision on a GPU."""

    def __init__(
        self, enabled: bool = True, dtype: Any = dtypes.float16, cache_enabled: bool = True
    ) -> None:
        super().__init__("cuda", dtype, enabled, cache_enabled)


class GradScaler(amp.GradScaler):
    """Loss scaling on a GPU. It takes the arguments of `amp.GradScaler` after `device`."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__("cuda", *args, **kwargs)


custom_fwd = functools.partial(amp.custom_fwd, device_type="cuda")
custom_bwd = functools.partial(amp.custom_bwd, device_type="cuda")
