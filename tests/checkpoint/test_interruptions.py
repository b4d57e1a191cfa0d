"""Saves and loads work from a signal handler or at exit, and survive one at any line."""

import os
import random
import sys

import pytest

import jtorch as torch
from jtorch import checkpoint
from tests.helpers import posix_only, script

# Set it higher to try more lines.
LINES_TRIED = int(os.environ.get("JTORCH_TEST_LINES", 3))


class Preempted(BaseException):
    pass


def interrupt(action, line, handler):
    """Run `action`, call `handler` when it first gets to `line`, and return the lines it ran."""
    ran = {}

    def trace(frame, event, argument):
        here = frame.f_code.co_filename, frame.f_lineno
        if event == "line" and here not in ran:
            ran[here] = True
            if here == line:
                handler()
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        action()
    except Preempted:
        pass
    finally:
        sys.settrace(before)
    return list(ran)


def state(version):
    return {"version": version, "w": torch.full((40_000,), version).clone()}


def version_of(found):
    assert found["w"].numpy().min() == found["w"].numpy().max() == found["version"]
    return found["version"]


def to_manager(method):
    return lambda obj, path: method(checkpoint.Manager(path, keep_last=1), obj, obj["version"])


SAVERS = {
    "file": torch.save,
    "directory": checkpoint.save,
    "async": checkpoint.async_save,
    "manager": to_manager(checkpoint.Manager.async_save),
}


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")  # In a __del__.
@pytest.mark.parametrize("raises", [False, True], ids=["returns", "raises"])
@pytest.mark.parametrize("interrupted", ["save", "load"])
@pytest.mark.parametrize("kind", SAVERS)
def test_a_handler_saves_and_loads_at_any_line(tmp_path, kind, interrupted, raises):
    save, path, seen = SAVERS[kind], tmp_path / "last", []
    old, outer, inner = states = [state(version) for version in range(3)]
    assert list(map(version_of, states)) == [0, 1, 2]

    def load():
        checkpoint.wait()
        seen.append(version_of(torch.load(path)))

    def handler():
        save(inner, path)
        load()
        assert seen.pop() == 2
        if raises:
            raise Preempted

    action = load if interrupted == "load" else lambda: save(outer, path)
    save(old, path)
    load()
    lines = interrupt(action, None, handler)
    tried = min(len(lines), LINES_TRIED * (10 if kind == "file" else 1))
    for line in random.Random(f"{kind}{raises}").sample(lines, tried):
        save(old, path)
        checkpoint.wait()
        seen.clear()
        if line not in interrupt(action, line, handler):
            continue  # There was less to wait for this time.
        load()
        assert seen[-1] in ({2} if raises or interrupted == "load" else {1, 2}), line
        assert set(seen) <= {0, 1, 2}


def test_nothing_is_imported_on_the_callers_thread(tmp_path):
    """A handler that interrupted an import would find that module half made."""
    script(tmp_path, """
        state = {"w": torch.ones(100_000), "s": torch.eye(2).to_sparse(), "n": np.ones(2)}
        state["w"].numpy(), state["s"].to_dense().numpy()
        imported, main = [], threading.get_ident()
        sys.addaudithook(lambda event, args: event == "import"
                         and threading.get_ident() == main and imported.append(args[0]))
        for zipped in (True, False):
            torch.save(state, "a.pt", _use_new_zipfile_serialization=zipped)
            torch.load("a.pt"), torch.load("a.pt", mmap=True, weights_only=False)
        torch.checkpoint.Manager("run").save(state, 1)
        torch.load("run")
        assert not imported, imported
        """)  # fmt: skip


@posix_only
def test_directory_save_from_a_handler_during_a_save(tmp_path):
    script(tmp_path, """
        import glob
        from jtorch import checkpoint
        state = {"w": torch.ones(5_000_000)}
        signal.signal(signal.SIGTERM, lambda *_: checkpoint.save(state, "last"))
        def preempt():
            while not glob.glob("last/data-*"): time.sleep(0.001)
            os.kill(os.getpid(), signal.SIGTERM); signal.alarm(60)
        threading.Thread(target=preempt).start()
        checkpoint.save(state, "last")
        """)  # fmt: skip
    assert checkpoint.load(tmp_path / "last")["w"].numpy().all()


def test_first_saves_and_loads_from_an_atexit_hook(tmp_path):
    printed = script(tmp_path, """
        import atexit
        model = nn.Linear(300, 300)
        @atexit.register
        def finish():
            torch.save(model.state_dict(), "last.pt")
            torch.checkpoint.Manager("run").async_save(torch.load("last.pt"), 7)
            print(torch.load("run")["weight"].tolist() == model.weight.tolist())
        """)  # fmt: skip
    assert (tmp_path / "last.pt").exists()
    assert printed == "True"


@posix_only
def test_a_child_forked_during_a_save_can_save_and_blocks_nobody(tmp_path):
    script(tmp_path, """
        import glob
        from jtorch import checkpoint
        state = {"w": torch.ones(2_000_000)}
        pending = checkpoint.async_save(state, "parent")
        while not glob.glob("parent/data-*"): time.sleep(0.001)
        release, hold = os.pipe()
        if not (child := os.fork()):
            checkpoint.save(state, "child"); os.read(release, 1); os._exit(0)
        checkpoint.save(state, "parent")
        os.write(hold, b"1")
        assert os.waitpid(child, 0)[1] == 0
        """)  # fmt: skip
    assert checkpoint.load(tmp_path / "child")["w"].numpy().all()
