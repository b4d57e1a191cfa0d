"""The older interface of `jtorch.profiler`."""

from typing import Any

from jtorch import profiler
from jtorch.profiler import record_function as record_function
from jtorch.profiler._events import EventList


class profile(profiler.profile):
    """Like `profiler.profile` with no schedule. It does nothing unless `enabled`."""

    def __init__(
        self,
        enabled: bool = True,
        *,
        use_cuda: bool = False,
        use_device: str | None = None,
        use_kineto: bool = False,
        **options: Any,
    ) -> None:
        kinds = profiler.ProfilerActivity
        on_gpu = use_cuda or use_device is not None
        super().__init__(activities=[kinds.CPU, kinds.CUDA] if on_gpu else [kinds.CPU], **options)
        self.enabled = enabled

    def __enter__(self) -> Any:
        return super().__enter__() if self.enabled else None

    @property
    def function_events(self) -> EventList:
        """The events."""
        return self.events()

    @property
    def self_cpu_time_total(self) -> float:
        """The time of all the events, in microseconds."""
        return self.events().self_cpu_time_total

    def table(self, *args: Any, **kwargs: Any) -> str:
        """Return the events as text."""
        return self.events().table(*args, **kwargs)

    __str__ = table
