import collections
import contextlib
import os
import signal
import subprocess
import sys
import threading
import time
import types
from pathlib import Path

import jax
import numpy as np
import pytest

import jtorch as torch
from jtorch.utils import data

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

LARGE = 20_000  # Elements enough to go through shared memory.


def computed(length, read):
    # Local, so that it goes by value and workers need not import this file.
    class Computed:
        def __len__(self):
            return length

        def __getitem__(self, index):
            return read(index)

    return Computed()


def loader(dataset, **options):
    return data.DataLoader(dataset, **{"num_workers": 2, "timeout": 60, **options})


def state(pid):
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
    return "Z"


def all_reach(wanted, pids):
    deadline = time.monotonic() + 20
    while time.monotonic() < deadline:
        if all(state(pid) == wanted for pid in pids):
            return True
        time.sleep(0.02)
    return False


def all_stop(pids):
    return all_reach("Z", pids)


def test_workers_do_not_change_the_order():
    def epochs(**options):
        torch.manual_seed(3)
        batches = data.DataLoader(range(23), 4, shuffle=True, **options)
        return [batch.tolist() for _ in range(2) for batch in batches]

    assert epochs(num_workers=3, prefetch_factor=1) == epochs()


def test_local_class_comes_back_as_itself():
    pair = collections.namedtuple("Pair", "left right")
    (batch,) = loader(computed(2, lambda i: pair(i, pair(i, "x"))), batch_size=2)
    assert (type(batch), type(batch.right), batch.left.tolist()) == (pair, pair, [0, 1])


def test_module_that_cannot_be_imported_goes_by_value(monkeypatch):
    module = types.ModuleType("made_at_run_time")
    exec("def total(samples):\n    return sum(samples)", vars(module))
    monkeypatch.setitem(sys.modules, module.__name__, module)
    assert list(loader(range(4), batch_size=2, collate_fn=module.total)) == [1, 5]


def test_pytree_registered_only_in_this_process_is_collated():
    class Wrapped:
        def __init__(self, value):
            self.value = value

    jax.tree_util.register_pytree_node(
        Wrapped, lambda w: ([w.value], None), lambda _, c: Wrapped(*c)
    )
    (batch,) = loader(computed(2, Wrapped), batch_size=2)
    assert (type(batch), batch.value.tolist()) == (Wrapped, [0, 1])


def test_kept_batches_are_never_overwritten():
    def read(index):
        return np.full(LARGE + 5000 * (index // 50), index, "f"), index

    kept = [batch for batch in loader(computed(200, read)) if batch[1].item() % 4 != 3]
    assert len(kept) == 150
    assert all(set(values.numpy().ravel()) == {index.item()} for values, index in kept)


def test_shared_memory_is_reused_and_released():
    def segments():
        return Path("/proc/self/maps").read_text().count("memfd:jtorch")

    before = segments()
    batches = loader(computed(60, lambda i: np.full(LARGE, i, "f")))
    assert before < max(segments() for _ in batches) <= before + 10
    assert segments() <= before


@pytest.mark.parametrize("size", [3, 4 * LARGE])
def test_tensors_arrive_whole_and_writable(size):
    source = torch.ones(2, size, dtype=torch.bfloat16).t()
    (tensor,) = loader([source], batch_size=None, num_workers=1)
    assert (tensor.dtype, tensor.shape) == (torch.bfloat16, (size, 2))
    assert tensor.add_(1)[-1].tolist() == [2, 2]


def test_writes_to_the_dataset_stay_in_the_worker():
    table = np.zeros(LARGE)

    def read(_):
        table[0] += 1
        return table[0]

    assert [batch.item() for batch in loader(computed(4, read))] == [1, 1, 2, 2]
    assert table[0] == 0


def test_shared_tensor_stays_shared_both_ways():
    state = torch.zeros(2, dtype=torch.int64).share_memory_()
    epoch, reads = state[0], state[1]

    def read(_):
        reads.add_(1)
        return epoch.item()

    batches = loader(computed(1, read), batch_size=None, num_workers=1, persistent_workers=True)
    assert list(batches) == [0]
    epoch.fill_(5)
    assert (list(batches), state.tolist()) == ([5], [5, 2])


def test_mapped_files_open_files_and_locks_reach_workers(tmp_path):
    np.save(tmp_path / "table.npy", np.arange(12).reshape(4, 3))
    table, lock = np.load(tmp_path / "table.npy", mmap_mode="r")[::-1, 1], threading.Lock()
    (tmp_path / "bytes").write_bytes(b"abcd")
    with open(tmp_path / "bytes", "rb") as file:

        def read(index):
            with lock:
                return int(table[index]), table.flags.writeable, os.pread(file.fileno(), 1, index)

        rows = list(loader(computed(2, read), batch_size=None))
    assert rows == [[10, False, b"a"], [7, False, b"b"]]


def test_workers_follow_the_environment_but_see_no_gpu(monkeypatch, tmp_path):
    list(loader([0]))
    monkeypatch.setenv("JTORCH_TEST_COLOUR", "teal")
    monkeypatch.chdir(tmp_path)

    def read(_):
        return os.environ["JTORCH_TEST_COLOUR"], os.getcwd(), torch.cuda.is_available()

    assert list(loader(computed(1, read), batch_size=None)) == [["teal", str(tmp_path), False]]


def test_init_function_sees_the_workers_own_dataset():
    def start(worker_id):
        data.get_worker_info().dataset[worker_id] = 10 + worker_id

    assert [batch.item() for batch in loader([0, 0, 0], worker_init_fn=start)] == [10, 11, 0]


def test_persistent_workers_restart_a_stream_that_was_left_early():
    class Stream(data.IterableDataset):
        def __iter__(self):
            return ((os.getpid(), i) for i in range(data.get_worker_info().id, 7, 2))

    batches = loader(Stream(), batch_size=None, persistent_workers=True)
    first_pid, _ = next(iter(batches))
    for _ in range(2):
        pids, values = zip(*batches)
        assert (pids[0], values) == (first_pid, tuple(range(7)))
    del batches
    assert all_stop(pids)


def test_out_of_order_does_not_wait_for_a_slow_batch(tmp_path):
    def read(index):
        while index == 0 and not (tmp_path / "go").exists():
            time.sleep(0.01)
        return index

    batches = iter(loader(computed(6, read), batch_size=None, in_order=False))
    assert [next(batches) for _ in range(4)] == [1, 3, 4, 5]
    (tmp_path / "go").touch()
    assert list(batches) == [0, 2]


def test_exception_keeps_its_type_attributes_and_traceback():
    class Awkward(Exception):
        def __init__(self, first, second):
            super().__init__(f"{first} and {second}")

    def read(index):
        if index == 0:
            raise Awkward("this", "that")
        return os.stat("no such file") if index == 1 else None

    batches = iter(loader(computed(3, read)))
    with pytest.raises(
        Awkward, match=r"(?s)worker process 0.*test_workers.py.*in read.*this and that"
    ):
        next(batches)
    with pytest.raises(FileNotFoundError) as caught:
        next(batches)
    assert caught.value.filename == "no such file"
    with pytest.raises(TypeError, match="default_collate"):
        next(batches)


def test_failing_init_function_is_reported():
    with pytest.raises(ZeroDivisionError, match="worker process 0"):
        list(loader([0], worker_init_fn=lambda worker_id: 1 / worker_id))


def test_dataset_that_cannot_be_pickled_says_what_to_do():
    with pytest.raises(TypeError, match="num_workers=0"):
        iter(loader([(i for i in range(3))]))


def test_dataset_that_cannot_be_unpickled_is_reported():
    class Broken(list):
        def __reduce__(self):
            return int, ("not a number",)

    with pytest.raises(ValueError, match="not a number"):
        iter(loader(Broken([0])))


@pytest.mark.parametrize(
    ("end", "cause"),
    [
        (lambda: os.kill(os.getpid(), signal.SIGKILL), "killed by signal"),
        (lambda: sys.exit(7), "exit code 7"),
    ],
)
def test_death_of_a_worker_is_reported_and_stops_the_others(end, cause):
    batches = iter(loader(computed(9, lambda i: end() if i == 5 else os.getpid()), batch_size=None))
    pids = [next(batches), next(batches)]
    with pytest.raises(RuntimeError, match=f"worker 1 .* exited unexpectedly: {cause}"):
        list(batches)
    assert all_stop(pids)


def test_timeout_kills_a_stuck_worker():
    dataset = computed(2, lambda i: time.sleep(600) if i else os.getpid())
    batches = iter(loader(dataset, batch_size=None, num_workers=1, timeout=2))
    pid = next(batches)
    with pytest.raises(RuntimeError, match="timed out after 2 seconds"):
        next(batches)
    assert all_stop([pid])


SCRIPT = """
import os, time
import jtorch

jtorch.install_as_torch()
import torch.utils.data as data

class Slow(data.Dataset):
    def __getitem__(self, index):
        assert __import__("torch") is jtorch
        time.sleep(600 * (index > 1))
        return os.getpid(), os.getppid()

print("started", flush=True)
batches = data.DataLoader(
    Slow(), None, sampler=range(9), num_workers=2, timeout=60, persistent_workers=True
)
for _ in range(2):
    try:
        for pids in batches:
            print(*pids, flush=True)
    except KeyboardInterrupt:
        print("interrupted", flush=True)
"""


def test_unguarded_script_survives_ctrl_c_and_leaves_nothing_when_killed(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    environment = {**os.environ, "PYTHONPATH": str(Path(torch.__file__).parents[1])}
    with subprocess.Popen(
        [sys.executable, tmp_path / "script.py"],
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    ) as script:

        def read_pids():
            return [int(pid) for _ in range(2) for pid in script.stdout.readline().split()]

        try:
            assert script.stdout.readline() == "started\n"
            pids = read_pids()
            assert all_reach("S", [script.pid])  # Waiting for a batch.
            os.killpg(script.pid, signal.SIGINT)
            assert script.stdout.readline() == "interrupted\n"
            pids += read_pids()
        finally:
            script.kill()
        assert script.stdout.read() == ""
    assert len(set(pids)) == 5
    assert all_stop(pids)
