"""The process that workers are forked from.

A process that has run JAX cannot fork, and a new interpreter takes a second to import it. So one
server imports jtorch, runs nothing, and forks on request. Unlike multiprocessing's, it never runs
the user's script. Each worker has a lifeline to the server: its exit code is reported there, and
it is killed when that closes. When the training process ends, however it does, so do they all.
"""

from __future__ import annotations

import atexit
import contextlib
import importlib
import os
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Sequence
from multiprocessing.connection import wait
from typing import NamedTuple, NoReturn

import jtorch
from jtorch.utils.data._utils import worker
from jtorch.utils.data._utils.channel import Channel

# Ctrl-C reaches the whole process group, and is for the training process alone to act on.
_BOOT = """
import signal, sys
signal.signal(signal.SIGINT, lambda *_: None)
fd, sys.path[:] = int(sys.argv[1]), sys.argv[2:]
from jtorch.utils.data._utils.server import serve
serve(fd)
"""


class _Request(NamedTuple):
    """What a forked worker would have inherited from the training process."""

    path: list[str]
    argv: list[str]
    directory: str
    environment: dict[str, str]
    as_torch: bool
    preload: list[str]


def _environment() -> dict[str, str]:
    one_thread = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
    environment = {**one_thread, **os.environ, "JAX_PLATFORMS": "cpu", "CUDA_VISIBLE_DEVICES": ""}
    environment.pop("JTORCH_VIRTUAL_GPUS", None)
    return environment


class _Server:
    """The training process's handle on the server, which starts on first use."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._running: tuple[subprocess.Popen[bytes], Channel] | None = None
        self._owner = os.getpid()
        self.preload: list[str] = []

    def fork_worker(self) -> tuple[Channel, Channel]:
        """Ask for a worker. Return the channel to it, and its lifeline."""
        if sys.platform == "win32":
            raise NotImplementedError("DataLoader workers need Linux or macOS: set num_workers=0.")
        (channel, workers_end), (lifeline, servers_end) = Channel.pair(), Channel.pair()
        with self._lock, contextlib.closing(workers_end), contextlib.closing(servers_end):
            preload, self.preload = self.preload, []
            as_torch = sys.modules.get("torch") is jtorch
            path = list(map(str, sys.path))
            request = _Request(path, sys.argv, os.getcwd(), _environment(), as_torch, preload)
            try:
                self._control().send(request, [workers_end.fileno(), servers_end.fileno(), 1, 2])
            except BaseException:
                self.stop()  # It may have been left with half a message.
                raise
        return channel, lifeline

    def _control(self) -> Channel:
        if self._running and self._owner == os.getpid() and self._running[0].poll() is None:
            return self._running[1]
        self.stop()
        ours, theirs = Channel.pair()
        with contextlib.closing(theirs):
            process = subprocess.Popen(
                [sys.executable, "-c", _BOOT, str(theirs.fileno()), *map(str, sys.path)],
                env=_environment(),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
            )
        self._running, self._owner = (process, ours), os.getpid()
        atexit.register(self.stop)
        return ours

    def stop(self) -> None:
        """End the server and its workers."""
        running, self._running = self._running, None
        if running is None or self._owner != os.getpid():
            return
        process, control = running
        control.hang_up()
        try:
            process.wait(timeout=1)
        except subprocess.TimeoutExpired:  # Still importing.
            process.kill()
            process.wait()


server = _Server()


def serve(fd: int) -> NoReturn:
    """Fork, kill and reap workers until the training process goes."""
    control = Channel(fd)
    lifelines: dict[int, Channel] = {}
    wakeup, alarm = os.pipe()
    os.set_blocking(alarm, False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.set_wakeup_fd(alarm, warn_on_full_buffer=False)
    while True:
        ready = wait([control, wakeup, *lifelines.values()])  # type: ignore[list-item]
        if wakeup in ready:
            os.read(wakeup, 4096)
        _reap(lifelines, abandoned=ready)
        if control not in ready:
            continue
        try:
            request, (channel_fd, lifeline_fd, *output_fds) = control.receive()
        except ConnectionError:
            _reap(lifelines, abandoned=list(lifelines.values()))
            os._exit(0)
        _adopt(request)
        lifeline = Channel(lifeline_fd)
        pid = os.fork()
        if pid == 0:
            signal.set_wakeup_fd(-1)
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            for inherited in (control, lifeline, *lifelines.values()):
                inherited.close()
            _become_worker(Channel(channel_fd), output_fds)
        for passed_on in (channel_fd, *output_fds):
            os.close(passed_on)
        lifelines[pid] = lifeline


def _reap(lifelines: dict[int, Channel], abandoned: Sequence[object]) -> None:
    for pid, lifeline in list(lifelines.items()):
        if lifeline in abandoned:
            os.kill(pid, signal.SIGKILL)
        ended, status = os.waitpid(pid, 0 if lifeline in abandoned else os.WNOHANG)
        if ended:
            with contextlib.closing(lifelines.pop(pid)), contextlib.suppress(ConnectionError):
                lifeline.send((pid, os.waitstatus_to_exitcode(status)))


def _adopt(request: _Request) -> None:
    sys.path[:], sys.argv[:] = request.path, request.argv
    os.chdir(request.directory)
    os.environ.clear()
    os.environ.update(request.environment)
    importlib.invalidate_caches()
    if request.as_torch and sys.modules.get("torch") is not jtorch:
        jtorch.install_as_torch()
    for name in request.preload:
        # Only a saving of time: a worker that needs the module imports it, and reports an error.
        with contextlib.suppress(Exception):
            importlib.import_module(name)


def _become_worker(channel: Channel, output_fds: list[int]) -> NoReturn:
    code = 1
    try:
        for target, fd in enumerate(output_fds, 1):
            os.dup2(fd, target)
            os.close(fd)
        sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
        with contextlib.suppress(ConnectionError):
            worker.run(channel)
        code = 0
    except SystemExit as stop:
        code = stop.code if isinstance(stop.code, int) else 1
    except BaseException:
        traceback.print_exc()
    finally:
        with contextlib.suppress(Exception):
            sys.stdout.flush()
            sys.stderr.flush()
        os._exit(code)
