"""`fill_uninitialized_memory`: whether `use_deterministic_algorithms` fills new memory."""

import sys
from types import ModuleType

from jtorch._core.settings import process

fill_uninitialized_memory: bool


class _Settings(ModuleType):
    @property
    def fill_uninitialized_memory(self) -> bool:
        return process.fill_uninitialized_memory

    @fill_uninitialized_memory.setter
    def fill_uninitialized_memory(self, mode: bool) -> None:
        process.fill_uninitialized_memory = bool(mode)


sys.modules[__name__].__class__ = _Settings
