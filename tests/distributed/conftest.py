import contextlib
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def python():
    """Return a function that runs Python to its end, and leaves none of its processes behind."""

    def run(*arguments, **variables):
        with subprocess.Popen(
            [sys.executable, *map(str, arguments)],
            env={**os.environ, "PYTHONPATH": str(ROOT), **variables},
            cwd=ROOT,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        ) as process:
            try:
                output, _ = process.communicate(timeout=240)
            finally:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
        return process.returncode, output

    return run


@pytest.fixture(scope="session")
def launch(python):
    return lambda count, *arguments: python(
        "-m", "jtorch.distributed.run", f"--nproc-per-node={count}", *arguments
    )
