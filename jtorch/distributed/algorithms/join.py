"""Uneven inputs: a rank that has run out goes on answering the collectives of the others."""

import abc
from collections.abc import Sequence
from types import TracebackType
from typing import Any, NamedTuple

import jtorch
from jtorch.distributed._collectives import all_reduce
from jtorch.distributed._work import Work

__all__ = ["Join", "JoinHook", "Joinable"]


class JoinHook:
    """What a rank that has joined does for one Joinable."""

    def main_hook(self) -> None:
        """Take part in the collectives of one iteration of the ranks that have not."""

    def post_hook(self, is_last_joiner: bool) -> None:
        """Finish, once all have joined. The last joiners are those that ran the most iterations."""


class _JoinConfig(NamedTuple):
    enable: bool = False
    throw_on_early_termination: bool = False
    is_first_joinable: bool = False


class Joinable(abc.ABC):
    """Something with collectives in each iteration, before which it calls `notify_join_context`."""

    _join_config = _JoinConfig()

    @abc.abstractmethod
    def join_hook(self, **kwargs: Any) -> JoinHook:
        """Return the hook for one `Join`, which passes on its other keywords."""

    @property
    @abc.abstractmethod
    def join_device(self) -> jtorch.device:
        """The device of the tensors by which the ranks count those that have not joined."""

    @property
    @abc.abstractmethod
    def join_process_group(self) -> Any:
        """The group of the collectives."""


class Join:
    """A context around a loop that the ranks may run different numbers of times.

    Args:
        joinables: Those that have collectives in the loop, in the order in which they have them.
        enable: False makes this do nothing.
        throw_on_early_termination: Raise on every rank as soon as one has run out.
        kwargs: Passed to each `join_hook`.
    """

    def __init__(
        self,
        joinables: Sequence[Joinable],
        enable: bool = True,
        throw_on_early_termination: bool = False,
        **kwargs: Any,
    ) -> None:
        if not joinables:
            raise ValueError("The join context manager requires at least one joinable")
        if any(
            each.join_process_group is not joinables[0].join_process_group for each in joinables
        ):
            raise ValueError("Using join context manager with multiple process groups")
        self._joinables, self._enable, self._throws = joinables, enable, throw_on_early_termination
        self._hooks = [each.join_hook(**kwargs) for each in joinables]

    def __enter__(self) -> None:
        for position, each in enumerate(self._joinables):
            each._join_config = _JoinConfig(self._enable, self._throws, position == 0)

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        try:
            if self._enable and kind is None:
                self._answer_the_others()
        finally:
            for each in self._joinables:
                each._join_config = _JoinConfig()

    def _answer_the_others(self) -> None:
        is_last = True
        while _count_active(self._joinables[0], is_active=False).result()[0].item():
            if self._throws:
                raise RuntimeError(f"Rank {jtorch.distributed.get_rank()} exhausted all inputs.")
            is_last = False
            for hook in self._hooks:
                hook.main_hook()
        for hook in self._hooks:
            hook.post_hook(is_last)

    @staticmethod
    def notify_join_context(joinable: Joinable) -> Work | None:
        """Tell the ranks that have joined that this one begins another iteration.

        For the first joinable, return a handle whose result is the number of ranks that do.
        """
        config = joinable._join_config
        if not (config.enable and config.is_first_joinable):
            return None
        work = _count_active(joinable, is_active=True)
        size = joinable.join_process_group.size()
        if config.throw_on_early_termination and work.result()[0].item() < size:
            raise RuntimeError(
                "Detected at least one rank that exhausted inputs. Throwing across all ranks."
            )
        return work


def _count_active(joinable: Joinable, is_active: bool) -> Any:
    count = jtorch.full((1,), float(is_active), device=joinable.join_device)
    return all_reduce(count, group=joinable.join_process_group, async_op=True)
