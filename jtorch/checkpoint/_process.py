"""Makes one call in a new interpreter, for when Orbax cannot work in this one."""

import contextlib
import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from typing import Any

# The answer gets the child's standard output to itself.
_CHILD = f"""
import os, pickle, sys
answer = os.fdopen(os.dup(1), "wb")
os.dup2(2, 1)
sys.path[:] = pickle.load(sys.stdin.buffer)
from {__name__} import _serve
_serve(answer)
"""


def call_in_new_process(work: Callable[[], Any]) -> Any:
    """Return or raise what `work()` does in a child process."""
    with subprocess.Popen(
        [sys.executable, "-P", "-c", _CHILD],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env={**os.environ, "JAX_PLATFORMS": "cpu"},
        start_new_session=True,  # A signal for the whole group is meant for the program.
    ) as child:
        assert child.stdin and child.stdout
        with contextlib.suppress(BrokenPipeError), child.stdin:
            for message in (list(map(str, sys.path)), work):
                pickle.dump(message, child.stdin, protocol=5)
        try:
            value, error = pickle.load(child.stdout)
        except (EOFError, pickle.UnpicklingError):
            raise OSError(f"checkpoint: its process ended with status {child.wait()}.") from None
    if error:
        raise error
    return value


def _serve(answer: Any) -> None:
    work = pickle.load(sys.stdin.buffer)
    outcome: tuple[Any, Exception | None]
    try:
        outcome = work(), None
    except Exception as error:
        outcome = None, error
    with answer:
        pickle.dump(outcome, answer, protocol=5)
