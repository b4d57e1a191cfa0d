"""Workers that are not forked. Each takes a second to start, so a test checks several things."""

import collections
import functools
import multiprocessing
import sys

import jax
import numpy as np
import pytest

import jtorch as torch
from tests import helpers
from tests.helpers import script

LARGE = 20_000  # Elements enough to go through shared memory.


loader = functools.partial(helpers.loader, num_workers=1, multiprocessing_context="spawn")


def test_local_code_and_shared_state_reach_the_workers(tmp_path):
    np.save(tmp_path / "mapped.npy", np.zeros((4, 3)))
    mapped = np.load(tmp_path / "mapped.npy", mmap_mode="r+")[::-1, 1]
    shared, private = torch.zeros(2).share_memory_(), torch.zeros(LARGE)
    reads = multiprocessing.get_context("spawn").Value("i")
    placed = torch.ones(1, device="cuda" if torch.cuda.is_available() else "cpu")
    pair = collections.namedtuple("Pair", "left right")

    class Wrapped:
        def __init__(self, value):
            self.value = value

    class Samples:
        def __getitem__(self, index):
            with reads.get_lock():
                reads.value += 1
            shared[index] = mapped[index] = 7
            return pair(Wrapped(private.add_(1)[0].item()), placed)

    jax.tree_util.register_pytree_node(
        Wrapped, lambda w: ([w.value], None), lambda _, c: Wrapped(*c)
    )
    for batch in loader(Samples(), sampler=range(2), num_workers=2):
        assert (type(batch), type(batch.left), batch.left.value.tolist()) == (pair, Wrapped, [1])
        assert batch.right.device == placed.device
    assert (reads.value, shared.tolist(), mapped.tolist()) == (2, [7, 7], [7, 7, 0, 0])
    assert not private.any() and not private.is_shared()


def test_dataset_that_cannot_be_pickled_says_what_to_do():
    with pytest.raises(TypeError, match="num_workers=0"):
        iter(loader([(i for i in range(3))]))


def test_dataset_that_cannot_be_unpickled_is_reported():
    class Broken(list):
        def __reduce__(self):
            return int, ("not a number",)

    with pytest.raises(ValueError, match="not a number"):
        iter(loader(Broken([0])))


@pytest.mark.skipif(sys.platform == "win32", reason="uses forkserver")
def test_script_that_sets_the_start_method(tmp_path):
    output = script(tmp_path, """
        import multiprocessing, threading, torch
        LOCK, OFFSET = threading.Lock(), 0
        class Point:
            pass
        class Points:
            def __getitem__(self, index):
                with LOCK:
                    return Point(), index + OFFSET, type(multiprocessing.current_process()).__name__
        def start(worker_id):
            global OFFSET
            OFFSET = 10
        if __name__ == "__main__":
            torch.multiprocessing.set_start_method("forkserver")
            def merge(samples):
                return *samples[0], torch.ones(1).dtype
            torch.set_default_dtype(torch.float64)
            ((point, *rest),) = torch.utils.data.DataLoader(
                Points(), sampler=[1], num_workers=1, worker_init_fn=start,
                collate_fn=lambda samples: merge(samples),
            )
            print(type(point) is Point, *rest)
        """, prelude="", launcher=("-m", "jtorch"))  # fmt: skip
    assert output == "True 11 ForkServerProcess torch.float64"


def test_script_without_a_guard_fails_and_does_not_hang(tmp_path):
    with pytest.raises(AssertionError, match=r"worker 0 .* exited unexpectedly"):
        script(tmp_path, """
            from jtorch.utils.data import DataLoader
            samples = list(range(500_000))
            iter(DataLoader(samples, num_workers=1, multiprocessing_context="spawn"))
            """)  # fmt: skip
