import collections
import contextlib
import ctypes
import functools
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
import types
import zipfile
from pathlib import Path

import jax
import numpy as np
import pytest
import threadpoolctl

import jtorch as torch
from jtorch.utils import data
from jtorch.utils.data._utils import channel, worker
from tests import helpers
from tests.helpers import Computed, script

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

LARGE = 20_000  # Elements enough to go through shared memory.


loader = functools.partial(helpers.loader, num_workers=2, multiprocessing_context="fork")


def through_a_worker(function):
    (batch,) = loader([0], num_workers=1, collate_fn=lambda _: function())
    return batch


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
    (batch,) = loader(Computed(2, lambda i: pair(i, pair(i, "x"))), batch_size=2)
    assert (type(batch), type(batch.right), batch.left.tolist()) == (pair, pair, [0, 1])


def test_module_that_cannot_be_imported_is_inherited(monkeypatch):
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
    (batch,) = loader(Computed(2, Wrapped), batch_size=2)
    assert (type(batch), batch.value.tolist()) == (Wrapped, [0, 1])


def test_kept_batches_are_never_overwritten():
    def read(index):
        return np.full(LARGE + 5000 * (index // 50), index, "f"), index

    kept = [batch for batch in loader(Computed(200, read)) if batch[1].item() % 4 != 3]
    assert len(kept) == 150
    assert all(set(values.numpy().ravel()) == {index.item()} for values, index in kept)


def test_shared_memory_is_reused_and_released():
    def segments():
        return Path("/proc/self/maps").read_text().count("memfd:jtorch")

    before = segments()
    batches = loader(Computed(60, lambda i: np.full(LARGE, i, "f")))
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

    assert [batch.item() for batch in loader(Computed(4, read))] == [1, 1, 2, 2]
    assert table[0] == 0


def test_shared_tensor_stays_shared_both_ways():
    state = torch.zeros(2, dtype=torch.int64).share_memory_()
    epoch, reads = state[0], state[1]

    def read(_):
        reads.add_(1)
        return epoch.item()

    batches = loader(Computed(1, read), batch_size=None, num_workers=1, persistent_workers=True)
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

        rows = list(loader(Computed(2, read), batch_size=None))
    assert rows == [[10, False, b"a"], [7, False, b"b"]]


def test_workers_follow_the_environment_but_see_no_gpu(monkeypatch, tmp_path):
    torch.cuda.is_available()
    monkeypatch.setenv("JTORCH_TEST_COLOUR", "teal")
    monkeypatch.chdir(tmp_path)

    def read(_):
        return os.environ["JTORCH_TEST_COLOUR"], os.getcwd(), torch.cuda.is_available()

    assert list(loader(Computed(1, read), batch_size=None)) == [["teal", str(tmp_path), False]]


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

    batches = iter(loader(Computed(6, read), batch_size=None, in_order=False))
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

    batches = iter(loader(Computed(3, read)))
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


SCALE = 1


def test_workers_have_the_hash_seed_and_the_globals_of_their_parent(monkeypatch):
    def read():
        return {word: i * SCALE for i, word in enumerate(set("abcdefghijklmnop"))}

    monkeypatch.setitem(globals(), "SCALE", 255)
    assert through_a_worker(read) == read()


def test_workers_share_the_memory_of_multiprocessing():
    cache = np.ctypeslib.as_array(multiprocessing.RawArray(ctypes.c_float, 4))
    epoch = multiprocessing.Value("i", 3)
    assert through_a_worker(lambda: cache.fill(1) or epoch.value) == 3
    assert cache.sum() == 4


@pytest.mark.parametrize("module", [multiprocessing, torch.multiprocessing])
def test_cache_in_a_manager(module):
    with module.Manager() as manager:
        cache = manager.dict()
        batches = loader(Computed(4, lambda i: cache.setdefault(i, i * 10)), batch_size=2)
        assert [batch.tolist() for batch in batches] == [[0, 10], [20, 30]] and len(cache) == 4


def test_each_worker_has_its_own_position_in_an_open_file(tmp_path):
    (tmp_path / "bytes").write_bytes(b"abcdef")
    barrier = multiprocessing.Barrier(2)
    with open(tmp_path / "bytes", "rb", buffering=0) as file:

        def read(index):
            first = file.read(1)
            file.seek(2 + index)
            barrier.wait(60)
            return first + file.read(1)

        file.seek(1)
        assert list(loader(Computed(2, read), batch_size=None)) == [b"bc", b"bd"]
        assert file.tell() == 1


def test_workers_read_an_open_archive(tmp_path):
    with zipfile.ZipFile(tmp_path / "samples.zip", "w") as archive:
        for index in range(60):
            archive.writestr(str(index), bytes([index]) * LARGE)
    with zipfile.ZipFile(tmp_path / "samples.zip") as archive:
        samples = Computed(60, lambda index: archive.read(str(index))[-1])
        assert list(loader(samples, batch_size=None)) == list(range(60))


@pytest.mark.parametrize(
    "view",
    [
        lambda x: x[:2].contiguous(memory_format=torch.channels_last),
        lambda x: x.permute(3, 0, 2, 1),
        lambda x: x[7].transpose(0, 2),
        lambda x: x[7, :, 2:9, ::3],
        lambda x: x[7, 0].expand(5, -1, -1),
        lambda x: x.view(-1)[:99].unfold(0, 50, 1),
        lambda x: x[7, :0].mT,
    ],
)
def test_strides_survive_the_way_from_a_worker(view):
    images = torch.arange(64 * 3 * 16 * 16).view(64, 3, 16, 16)
    batch, expected = through_a_worker(lambda: view(images)), view(images)
    assert torch.equal(batch, expected)
    assert batch.stride() == expected.stride() or not batch.numel()


def test_a_part_of_a_large_tensor_comes_without_the_rest():
    table = torch.arange(1e6).view(1000, 1000)
    row, column = through_a_worker(lambda: (table[1], table[:, 1]))
    assert torch.equal(row, table[1]) and torch.equal(column, table[:, 1])
    assert row.untyped_storage().nbytes() == column.untyped_storage().nbytes() == 4000


def test_batch_keeps_its_views_attributes_and_kinds_of_tensor():
    def make():
        tokens = torch.zeros(4)
        tokens.source = "book"
        weight, number = torch.nn.Parameter(torch.ones(1)), torch.tensor([1j]).conj()
        return tokens, tokens[3:], weight, number, torch.eye(2).to_sparse(), tokens.to("meta")

    tokens, last, weight, number, sparse, meta = through_a_worker(make)
    last.fill_(1)
    assert (tokens.tolist(), tokens.source) == ([0, 0, 0, 1], "book")
    assert type(weight) is torch.nn.Parameter and weight.requires_grad
    assert (number.item(), sparse.is_sparse, meta.is_meta) == (-1j, True, True)


def test_shared_tensor_comes_back_shared():
    state = torch.zeros(LARGE).share_memory_()
    through_a_worker(lambda: state[:2]).fill_(1)
    assert state.sum().item() == 2


@pytest.mark.parametrize("style", ["flat", "resized", "typed"])
def test_collate_that_stacks_into_new_shared_memory(style):
    def merge(samples):
        first, count = samples[0], sum(sample.numel() for sample in samples)
        if style == "typed":
            out = first.new(first._typed_storage()._new_shared(count, device=first.device))
        else:
            out = first.new(first.storage()._new_shared(count))
        out = out if style == "flat" else out.resize_(len(samples), *first.shape)
        return torch.stack(samples, 0, out=out)

    samples = [torch.full((2,), float(i)) for i in range(2)]
    (batch,) = loader(samples, batch_size=2, collate_fn=merge)
    assert batch.tolist() == [[0, 0], [1, 1]] and batch.is_shared()


def test_batch_that_other_workers_inherit_is_never_overwritten():
    source = iter(loader(Computed(20, lambda i: np.full(LARGE, i, "f")), num_workers=1))
    held = [next(source)]
    reader = loader(Computed(1, lambda _: held[0].max().item()), persistent_workers=True)
    list(reader)
    held.clear()
    assert [batch.max().item() for batch in source] == list(range(1, 20))
    assert [batch.item() for batch in reader] == [0]


@pytest.mark.parametrize("missing", ["memfd_create", "descriptor passing"])
def test_large_batches_on_a_lesser_platform(monkeypatch, missing):
    if missing == "memfd_create":
        monkeypatch.delattr(os, missing, raising=False)
    else:
        monkeypatch.setattr(channel, "PASSES_FILES", False)
        monkeypatch.setattr(worker, "PASSES_FILES", False)
    batches = loader(Computed(6, lambda i: np.full(LARGE, i, "f")))
    assert [batch.mean().item() for batch in batches] == list(range(6))


def test_workers_use_one_thread(monkeypatch):
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        monkeypatch.delenv(name, raising=False)

    def counts():
        pools = threadpoolctl.threadpool_info()
        return {torch.get_num_threads(), *(pool["num_threads"] for pool in pools)}

    with threadpoolctl.threadpool_limits(2):
        assert through_a_worker(counts) == {1}


def test_workers_do_not_run_the_termination_handler_of_their_parent():
    before = signal.signal(signal.SIGTERM, lambda *_: None)
    try:
        with pytest.raises(RuntimeError, match="killed by signal"):
            through_a_worker(lambda: signal.raise_signal(signal.SIGTERM))
    finally:
        signal.signal(signal.SIGTERM, before)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
class TestGPU:
    @pytest.mark.parametrize("workers", [0, 1])
    def test_shuffle_with_a_gpu_as_the_default_device(self, workers):
        with torch.device("cuda"):
            table = data.TensorDataset(torch.arange(6, device="cpu"))
            part, _ = data.random_split(table, [6, 0], generator=torch.Generator("cuda"))
            batches = data.DataLoader(
                part, 2, shuffle=True, generator=torch.Generator("cuda"), num_workers=workers
            )
            assert sorted(i for (batch,) in batches for i in batch.tolist()) == list(range(6))

    def test_factories_give_cpu_tensors(self):
        with torch.device("cuda"):
            assert through_a_worker(lambda: torch.ones(2)).is_cpu

    def test_dataset_on_a_gpu_says_what_to_do(self):
        with pytest.raises(RuntimeError, match="multiprocessing_context='spawn'"):
            list(loader(data.TensorDataset(torch.arange(4, device="cuda"))))


def test_workers_start_quickly_and_outlive_other_children(tmp_path):
    output = script(tmp_path, """
        from functools import partial
        from jtorch.utils.data import DataLoader, TensorDataset
        loader = partial(DataLoader, num_workers=1, multiprocessing_context="fork")
        windows = loader(TensorDataset(torch.randn(300_000).unfold(0, 512, 1)), 64)
        for _ in zip(range(3), windows): pass
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        assert max(peak_mb(), children.ru_maxrss >> 10) < 600
        assert children.ru_utime < 0.2

        kept = loader(range(3), persistent_workers=True)
        list(kept)
        if os.fork() == 0:
            print(len(list(kept)))
            sys.exit()
        assert os.wait()[1] == 0
        print(len(list(kept)))
        """)  # fmt: skip
    assert output.split() == ["3", "3"]
    assert "Traceback" not in (tmp_path / "errors").read_text()


@pytest.mark.parametrize(
    ("end", "cause"),
    [
        (lambda: os.kill(os.getpid(), signal.SIGKILL), "killed by signal"),
        (lambda: sys.exit(7), "exit code 7"),
    ],
)
def test_death_of_a_worker_is_reported_and_stops_the_others(end, cause):
    batches = iter(loader(Computed(9, lambda i: end() if i == 5 else os.getpid()), batch_size=None))
    pids = [next(batches), next(batches)]
    with pytest.raises(RuntimeError, match=f"worker 1 .* exited unexpectedly: {cause}"):
        list(batches)
    assert all_stop(pids)


def test_timeout_kills_a_stuck_worker():
    dataset = Computed(2, lambda i: time.sleep(600) if i else os.getpid())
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
    Slow(), None, sampler=range(9), num_workers=2, timeout=60, persistent_workers=True,
    multiprocessing_context="fork",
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
    ) as child:

        def read_pids():
            return [int(pid) for _ in range(2) for pid in child.stdout.readline().split()]

        try:
            assert child.stdout.readline() == "started\n"
            pids = read_pids()
            assert all_reach("S", [child.pid])  # Waiting for a batch.
            os.killpg(child.pid, signal.SIGINT)
            assert child.stdout.readline() == "interrupted\n"
            pids += read_pids()
        finally:
            child.kill()
        assert child.stdout.read() == ""
    assert len(set(pids)) == 5
    assert all_stop(pids)


@helpers.linux_only
def test_ctrl_c_while_workers_are_forked_is_not_lost(tmp_path):
    program = """
        loader = torch.utils.data.DataLoader(range(4), batch_size=2, num_workers=2)
        presses = [signal.SIGINT]
        os.register_at_fork(after_in_parent=lambda: presses and signal.raise_signal(presses.pop()))
        try:
            list(loader)
        except KeyboardInterrupt:
            print("interrupted")
        print([batch.tolist() for batch in loader])
        """
    assert script(tmp_path, program) == "interrupted\n[[0, 1], [2, 3]]"
