import contextlib
import os
import signal
import subprocess
import sys
import threading

import pytest

import jtorch.distributed as dist
from jtorch.distributed._addresses import free_port
from tests.helpers import ROOT, TIMEOUT

LIFETIME = 2 * TIMEOUT


class Python(subprocess.Popen):
    """A Python process whose descendants end with it, at the latest after `LIFETIME` seconds."""

    def __init__(self, *arguments, **variables):
        variables = {name: str(value) for name, value in variables.items()}
        super().__init__(
            [sys.executable, "-u", *map(str, arguments)],
            env={**os.environ, "PYTHONPATH": str(ROOT), **variables},
            cwd=ROOT,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )
        self.was_killed = False
        self.alarm = threading.Timer(LIFETIME, self.kill_all)
        self.alarm.start()

    def kill_all(self):
        self.was_killed = True
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.pid, signal.SIGKILL)

    def read_until(self, text):
        """Return the output up to the first line that has `text`."""
        output = ""
        while text not in output:
            line = self.stdout.readline()
            assert line, output
            output += line
        return output

    def finish(self):
        """Return the exit status and the rest of the output, which ends with the last child."""
        output = self.stdout.read()
        assert not self.was_killed, f"hung:\n{output}"
        return self.wait(), output

    def __exit__(self, *error):
        self.alarm.cancel()
        self.kill_all()
        super().__exit__(*error)


@pytest.fixture(scope="module")
def python():
    """Return a function that starts Python. Nothing that it starts outlives the module."""
    with contextlib.ExitStack() as started:
        yield lambda *arguments, **variables: started.enter_context(Python(*arguments, **variables))


@pytest.fixture(scope="module")
def launch(python):
    return lambda *arguments: python("-m", "jtorch.distributed.run", *arguments)


@pytest.fixture
def port():
    return free_port()


@pytest.fixture
def alone(monkeypatch):
    """Give this process the variables of a world of one, which opens no socket."""
    variables = {"RANK": "0", "WORLD_SIZE": "1", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": "1"}
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    yield
    if dist.is_initialized():
        dist.destroy_process_group()
