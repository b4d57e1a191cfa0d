"""Random programs, with a failure, a signal handler or a second thread cutting in at a random line.

Afterwards each tensor must hold what it would after some of the calls, had they run at once.
"""

import itertools
import linecache
import random
import signal
import sys
import threading

import jax
import numpy as np
import pytest

import jtorch as torch
from jtorch._engine import policy
from jtorch.interop import from_jax_function

SHAPE = (4, 6000)  # Large enough to be queued.
ROWS = [0, 2, 2]
# Each works on tensors and on NumPy arrays, and gives small whole numbers, which are exact.
CALLS = {
    "add": lambda a, b: a.__iadd__(1),
    "mix": lambda a, b: a.__setitem__(..., (a * 3 + b) % 11),
    "row": lambda a, b: a.__setitem__(1, b[2] + 1),
    "columns": lambda a, b: a[:, ::2].__isub__(1),
    "rows": lambda a, b: a.__setitem__([0, 3], b[1:3] % 5),
    "accumulate": lambda a, b: (
        a.index_add_(0, torch.tensor(ROWS), b[1:] % 3)
        if torch.is_tensor(a)
        else np.add.at(a, ROWS, b[1:] % 3)
    ),
    "read": lambda a, b: a.sum().item(),
}


def random_program(seed, length=7):
    rng = random.Random(seed)
    return [(rng.choice([*CALLS]), rng.randrange(2)) for _ in range(length)]


def run(program, state):
    for name, target in program:
        CALLS[name](state[target], state[1 - target])


def arrays_of(state):
    return [each.clone().numpy() for each in state]


def histories(program, start):
    """Return the state before the program, and after each of its calls."""
    states = [start]
    for call in program:
        states.append([each.copy() for each in states[-1]])
        run([call], states[-1])
    return states


def is_among(found, states):
    return any(all(map(np.array_equal, found, state)) for state in states)


def cut_in(line, intruder, action):
    """Run `action`, and `intruder` before its nth line in the package. Return the lines left."""

    def trace(frame, event, argument):
        nonlocal line
        if not frame.f_globals.get("__name__", "").startswith("jtorch"):
            return None
        # Python handles no signal between the end of a `with` block and the release of its lock.
        if (
            not linecache.getline(frame.f_code.co_filename, frame.f_lineno)
            .strip()
            .startswith("with ")
        ):
            line -= 1
            if line == 0:
                intruder()
        return trace

    outer = sys.gettrace()
    try:
        sys.settrace(trace)
        action()
    finally:
        sys.settrace(outer)
    return line


class Preempted(Exception):
    pass


@pytest.mark.parametrize("mode", ["host", "fused"])
@pytest.mark.parametrize("intruder", ["reads", "raises", "thread"])
@pytest.mark.parametrize("seed", range(2))
def test_an_intruder_at_any_line(mode, intruder, seed):
    program, seen, threads = random_program(seed), [], []
    state = [torch.zeros(SHAPE), torch.ones(SHAPE)]

    def whole_run():
        run(program, state)
        torch.engine.flush()

    def read_all():
        seen.append([each.numpy() + 0 for each in state])

    def handle(*_):
        if intruder == "raises":
            raise Preempted
        if intruder == "reads":
            seen.append(arrays_of(state))
            return
        threads.append(threading.Thread(target=read_all, daemon=True))
        threads[-1].start()
        threads[-1].join(0.02)  # It may have to wait for this thread.

    outer = signal.signal(signal.SIGINT, handle)
    try:
        with torch.engine.mode(mode):
            whole_run(), whole_run()
            lines = -cut_in(0, None, whole_run)
            for line in random.Random(seed).sample(range(1, lines), 150 if mode == "host" else 25):
                states = histories(program, arrays_of(state))
                try:
                    cut_in(line, lambda: signal.raise_signal(signal.SIGINT), whole_run)
                    allowed = states[-1:]
                except Preempted:
                    allowed = states
                while threads:
                    threads[-1].join(60)
                    assert not threads.pop().is_alive(), line
                assert is_among(arrays_of(state), allowed), line
                while seen:  # A thread reads the two tensors at different moments.
                    for at, array in enumerate(seen.pop()):
                        assert is_among([array], [[each[at]] for each in states]), line
    finally:
        signal.signal(signal.SIGINT, outer)


def refuse_negatives(array):
    if array < 0:
        raise ValueError("negative")
    return array


checked = from_jax_function(lambda x: jax.pure_callback(refuse_negatives, jax.typeof(x), x))


@pytest.mark.parametrize("mode", ["auto", "op", "fused"])
@pytest.mark.parametrize("seed", range(3))
def test_a_failure_undoes_exactly_the_writes_after_it(mode, seed):
    program = [call for call in random_program(seed, 6) if call[0] != "read"]
    with torch.engine.mode(mode):
        for position in range(0, len(program) + 1, 2):
            state = [torch.zeros(SHAPE), torch.ones(SHAPE)]
            expected = histories(program, arrays_of(state))[position]
            with pytest.raises(RuntimeError, match="negative"):
                run(program[:position], state)
                failed = checked(torch.tensor(-1.0))
                run(program[position:], state)
                state[0].add_(failed)
                torch.engine.flush()
            assert is_among(arrays_of(state), [expected]), position


@pytest.mark.parametrize(
    ("intruder", "shape"),
    [("clones", (8, 4096)), ("writes", (8, 4096)), ("writes", (2, 8)), ("flushes", (2, 8))],
)
def test_an_intruder_at_every_line_of_a_write_to_one_row(intruder, shape, monkeypatch):
    monkeypatch.setattr(policy, "loop_calls", lambda where: 2)
    table, clones, turns = torch.tensor(np.zeros(shape, "float32")), [], 0

    def intrude():
        if intruder == "writes":
            table[0] += 1
        elif intruder == "clones":
            clone = table.clone()
            clones.append((clone, clone[:, 0].tolist()))
        else:
            torch.engine.flush()

    def add_to_row():
        nonlocal turns
        for _ in range(3 if intruder == "flushes" else 1):
            table[1] += 1
            turns += 1
        torch.engine.flush()

    with torch.engine.mode("host"):
        for line in itertools.count(1):
            if cut_in(line, intrude, add_to_row) > 0 and line > 50:
                break
    assert (table[1] == turns).all()
    assert all(clone[:, 0].tolist() == column for clone, column in clones)


@pytest.mark.parametrize("intruder", ["assigns", "numpy"])
@pytest.mark.parametrize("memory", ["private", "shared"])
def test_an_indexed_write_keeps_an_intruders_write_to_another_row(intruder, memory):
    table, index, ones = torch.zeros(2, 4), torch.tensor([0]), torch.ones(1, 4)
    if memory == "shared":
        table.share_memory_()

    def intrude():
        (table if intruder == "assigns" else table.numpy())[1] = float(line)

    with torch.engine.mode("host"):
        table.index_add_(0, index, ones).sum().item()
        for line in itertools.count(1):
            if cut_in(line, intrude, lambda: table.index_add_(0, index, ones)) > 0:
                break
            assert table[:, 0].tolist() == [line + 1, line]
    assert line > 20


def test_a_write_during_numpy_does_not_reach_a_clone():
    for line in itertools.count(1):
        table = torch.tensor(np.zeros((2, 4), "float32"))
        clone = table.clone()
        if cut_in(line, lambda: table[1].add_(1), table.numpy) > 0:  # noqa: B023
            break
        assert not clone.any() and table.sum() == 4


@pytest.mark.parametrize(
    "move",
    [
        lambda x: x.share_memory_(),
        lambda x: x.resize_(4, 4),
        lambda x: x.untyped_storage().resize_(64),
    ],
    ids=["share", "resize", "resize_storage"],
)
def test_a_write_while_the_contents_move_is_kept(move):
    for line in itertools.count(1):
        table = torch.tensor(np.zeros((2, 4), "float32"))
        if cut_in(line, lambda: table[1].add_(1), lambda: move(table)) > 0:  # noqa: B023
            break
        assert table[:2].sum() == 4
    assert line > 10
