"""Tensors that `multiprocessing` sends are shared."""

import multiprocessing
import os
import pickle
import sys
from multiprocessing.reduction import ForkingPickler

import numpy as np
import pytest

import jtorch as torch
import jtorch.multiprocessing as mp

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="forks")


@pytest.fixture(params=["file_descriptor", "file_system"])
def strategy(request):
    before = mp.get_sharing_strategy()
    mp.set_sharing_strategy(request.param)
    assert mp.get_sharing_strategy() == request.param
    yield request.param
    mp.set_sharing_strategy(before)


def sent(value):
    return pickle.loads(ForkingPickler.dumps(value))


def test_names_are_those_of_the_standard_library():
    assert "spawn" in mp.get_all_start_methods()
    assert all(getattr(mp, n) == getattr(multiprocessing, n) for n in multiprocessing.__all__)
    with pytest.raises(AssertionError, match="invalid sharing strategy"):
        mp.set_sharing_strategy("pigeon")


def add_one(tensor):
    tensor.detach().add_(1)
    return tensor, torch.full((2,), 5)


def test_another_process_writes_to_what_it_is_sent(strategy, monkeypatch):
    monkeypatch.delattr(os, "memfd_create", raising=False)
    table = torch.zeros(200, 200)
    with mp.get_context("fork").Pool(1) as pool:
        for part in (table[:, 3], torch.nn.Parameter(torch.zeros(100_000)[:2])):
            returned, made = pool.apply_async(add_one, [part]).get(60)
            assert (type(returned), returned.stride()) == (type(part), part.stride())
            assert returned.data_ptr() == part.data_ptr() and part.min().item() == 1
            assert made.is_shared() and made.tolist() == [5, 5]
    assert table.is_shared() and table.sum().item() == 200


def test_sender_may_exit_first_only_with_the_file_system(strategy):
    context = mp.get_context("fork")
    queue = context.Queue()
    sender = context.Process(target=lambda: queue.put(torch.ones(2)))
    sender.start()
    sender.join()
    if strategy == "file_system":
        assert queue.get(timeout=60).tolist() == [1, 1]
    else:
        with pytest.raises(OSError, match="has exited"):
            queue.get(timeout=60)


def test_tensors_with_no_memory_to_share_are_copied():
    assert sent(torch.empty(0, 2)).shape == (0, 2)
    assert sent(torch.ones(2, device="meta")).is_meta
    assert sent(torch.eye(2).to_sparse()).to_dense().tolist() == [[1, 0], [0, 1]]
    assert sent(torch.tensor([1j]).conj()).item() == -1j


def test_tensor_on_a_file_stays_on_it(tmp_path):
    tensor = torch.from_file(str(tmp_path / "numbers"), shared=True, size=2)
    sent(tensor).fill_(3)
    assert np.fromfile(tmp_path / "numbers", "float32").tolist() == [3, 3]


def test_history_is_refused():
    with pytest.raises(RuntimeError, match="non-leaf tensor"):
        sent(torch.ones(1, requires_grad=True) * 2)


def test_more_shared_tensors_than_the_soft_limit_on_open_files():
    import resource

    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    soft = len(os.listdir("/dev/fd")) + 64
    resource.setrlimit(resource.RLIMIT_NOFILE, (soft, limits[1]))
    try:
        assert all(
            each.is_shared() for each in [torch.ones(1).share_memory_() for _ in range(soft)]
        )
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
