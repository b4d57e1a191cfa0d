"""Runs a function in several processes, and stops them all when one fails."""

import contextlib
import os
import signal
import time
import traceback
from collections.abc import Callable, Sequence
from multiprocessing import connection, get_context
from typing import Any

__all__ = [
    "ProcessContext", "ProcessException", "ProcessExitedException", "ProcessRaisedException",
    "SpawnContext", "spawn", "start_processes",
]  # fmt: skip

_GRACE_SECONDS = 30


class ProcessException(Exception):
    """A child process has failed."""

    def __init__(self, msg: str, error_index: int, pid: int) -> None:
        super().__init__(msg, error_index, pid)
        self.msg, self.error_index, self.pid = msg, error_index, pid
        self.error_pid = pid

    def __str__(self) -> str:
        return self.msg


class ProcessRaisedException(ProcessException):
    """The function raised an exception in a child. The message has its traceback."""


class ProcessExitedException(ProcessException):
    """A child was killed, or exited with a status other than 0."""

    def __init__(
        self, msg: str, error_index: int, pid: int, exit_code: int, signal_name: str | None = None
    ) -> None:
        super().__init__(msg, error_index, pid)
        self.args += (exit_code, signal_name)
        self.exit_code, self.signal_name = exit_code, signal_name


def _run(fn: Callable[..., Any], index: int, args: Sequence[Any], failures: Any) -> None:
    """Call the function. A failure is reported at once, since exiting may wait for the others."""
    pid = os.getpid()  # A child that the function forks also leaves through here.
    try:
        fn(index, *args)
    except SystemExit as request:
        if request.code and os.getpid() == pid:
            failures.send(request.code if isinstance(request.code, int) else 1)
        raise
    except Exception:
        if os.getpid() != pid:
            raise
        failures.send(traceback.format_exc())
        raise SystemExit(1) from None


class ProcessContext:
    """The processes that `spawn` has started."""

    def __init__(self, processes: Sequence[Any], failures: Sequence[Any]) -> None:
        self.processes = list(processes)
        self.sentinels = {process.sentinel: index for index, process in enumerate(processes)}
        self._failures = {pipe: index for index, pipe in enumerate(failures)}

    def pids(self) -> list[int]:
        """Return the process ids."""
        return [process.pid for process in self.processes]

    def join(self, timeout: float | None = None, grace_period: float | None = None) -> bool:
        """Wait for some process to end, and return whether all have.

        If it failed, give the others `grace_period` seconds, stop them and raise.
        """
        if self.sentinels:
            ready = connection.wait([*self._failures, *self.sentinels], timeout)
            # Reports come first: a process that ended without one may only have lost its peer.
            for each in sorted(ready, key=self.sentinels.__contains__):
                index, outcome = self._outcome(each)
                if outcome:
                    self._stop(grace_period or 0)
                    raise _exception(index, self.processes[index].pid, outcome)
        return not self.sentinels

    def _outcome(self, ready: Any) -> tuple[int, Any]:
        """Return a process's index, and its traceback or exit code if there is one."""
        if ready in self.sentinels:
            index = self.sentinels.pop(ready)
            self.processes[index].join()
            return index, self.processes[index].exitcode
        index = self._failures.pop(ready)
        with ready, contextlib.suppress(EOFError):
            return index, ready.recv()
        return index, None

    def _stop(self, grace_period: float) -> None:
        for patience, end in ((grace_period, "terminate"), (_GRACE_SECONDS, "kill")):
            deadline = time.monotonic() + patience
            for process in self.processes:
                process.join(max(0, deadline - time.monotonic()))
            for process in self.processes:
                getattr(process, end)()
        for process in self.processes:
            process.join()
        self.sentinels.clear()


SpawnContext = ProcessContext


def _exception(index: int, pid: int, outcome: str | int) -> ProcessException:
    if isinstance(outcome, str):
        message = f"\n\n-- Process {index} terminated with the following error:\n{outcome}"
        return ProcessRaisedException(message, index, pid)
    name = {-each.value: each.name for each in signal.Signals}.get(outcome)
    message = f"process {index} terminated with " + (
        f"signal {name}" if name else f"exit code {outcome}"
    )
    return ProcessExitedException(message, index, pid, outcome, name)


def start_processes(
    fn: Callable[..., Any],
    args: Sequence[Any] = (),
    nprocs: int = 1,
    join: bool = True,
    daemon: bool = False,
    start_method: str = "spawn",
) -> ProcessContext | None:
    """Call `fn(index, *args)` in each of `nprocs` new processes.

    With `join`, wait for them all and raise if one fails. Otherwise return their context.
    """
    starter: Any = get_context(start_method)
    processes, failures = [], []
    try:
        for index in range(nprocs):
            reader, writer = starter.Pipe(duplex=False)
            with writer:
                process = starter.Process(target=_run, args=(fn, index, args, writer))
                process.daemon = daemon
                process.start()
            processes.append(process)
            failures.append(reader)
        context = ProcessContext(processes, failures)
        while join and not context.join():
            pass
    except BaseException:
        for process in processes:
            process.kill()
            process.join()
        raise
    return None if join else context


spawn = start_processes
