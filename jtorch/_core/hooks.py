"""Tables of hooks, and the handle that removes one."""

import weakref
from collections import OrderedDict
from collections.abc import Callable
from typing import Any, Self

Hook = Callable[..., Any]
HookTable = OrderedDict[int, Hook]
# The keys of the hooks that have some option.
HookFlags = OrderedDict[int, bool]


class RemovableHandle:
    """Owns the key `id` in a table of hooks, and in any tables that describe those hooks.

    The tables are held weakly, so they must be `OrderedDict`s. As a context manager, the
    handle removes its hook on exit.
    """

    __module__ = "jtorch.utils.hooks"

    next_id = 0

    def __init__(self, hooks_dict: Any, *, extra_dict: Any = None) -> None:
        # An unpickled table holds keys that were counted by another process.
        while RemovableHandle.next_id in hooks_dict:
            RemovableHandle.next_id += 1
        extras = [extra_dict] if isinstance(extra_dict, dict) else extra_dict or []
        self.__setstate__((hooks_dict, RemovableHandle.next_id, extras))

    def remove(self) -> None:
        """Unregister the hook. Removing it again does nothing."""
        for reference in (self.hooks_dict_ref, *self.extra_dict_ref):
            if (table := reference()) is not None:
                table.pop(self.id, None)

    def __getstate__(self) -> tuple[Any, ...]:
        return self.hooks_dict_ref(), self.id, tuple(ref() for ref in self.extra_dict_ref)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        tables = [state[0], *(state[2] if len(state) > 2 else ())]
        references: list[weakref.ref[Any]] = [
            weakref.ref(OrderedDict() if t is None else t) for t in tables
        ]
        self.hooks_dict_ref, self.extra_dict_ref = references[0], tuple(references[1:])
        self.id: int = state[1]
        RemovableHandle.next_id = max(RemovableHandle.next_id, self.id + 1)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.remove()


def add_hook(
    table: HookTable, hook: Hook, *flags: tuple[HookFlags, bool], prepend: bool = False
) -> RemovableHandle:
    """Put a hook last in a table, or first, and return the handle that removes it.

    Its key also goes into each table of `flags` that is paired with True.
    """
    raised = [flag for flag, wanted in flags if wanted]
    handle = RemovableHandle(table, extra_dict=raised)
    table[handle.id] = hook
    table.move_to_end(handle.id, last=not prepend)
    for flag in raised:
        flag[handle.id] = True
    return handle
