"""Memory statistics, streams, events and the process-wide flags."""

import gc
import time

import pytest

import jtorch
from jtorch import cuda


def test_memory_follows_the_tensors_on_a_gpu():
    gc.collect()
    with jtorch.engine.mode("fused"):
        before = cuda.memory_allocated(1)
        tensor = jtorch.ones(2**18, device="cuda:1")
        assert cuda.memory_allocated(1) - before >= tensor.nbytes
        del tensor
    assert cuda.max_memory_allocated(1) - cuda.memory_allocated(1) >= 2**20
    cuda.reset_peak_memory_stats(1)
    assert cuda.max_memory_allocated(1) == cuda.memory_allocated(1)


def test_an_impossible_allocation_raises_and_spares_other_tensors():
    kept = jtorch.ones(2, device="cuda")
    with pytest.raises(cuda.OutOfMemoryError), jtorch.engine.mode("fused"):
        huge = jtorch.ones(2**50, device="cuda")
        cuda.synchronize()
        del huge
    assert (kept + 1).tolist() == [2, 2]


def test_synchronize_raises_a_deferred_error():
    weights = jtorch.zeros(10_000, device="cuda")
    with pytest.raises(RuntimeError, match="invalid multinomial"):
        weights.multinomial(1)
        cuda.synchronize()


def test_events_time_what_lies_between_them():
    start, end = cuda.Event(enable_timing=True), cuda.Event(enable_timing=True)
    start.record()
    with pytest.raises(ValueError, match="must be recorded"):
        start.elapsed_time(end)
    time.sleep(0.01)
    end.record()
    assert start.elapsed_time(end) >= 10


def test_a_stream_and_its_gpu_are_current_inside_its_block():
    side = cuda.Stream(1)
    with cuda.stream(side):
        assert (cuda.current_stream(), cuda.current_device()) == (side, 1)
    assert (cuda.current_stream(1), cuda.current_device()) == (cuda.default_stream(1), 0)


def test_the_tf32_flags_are_views_of_one_setting():
    matmul = jtorch.backends.cuda.matmul
    assert (matmul.allow_tf32, jtorch.backends.cudnn.allow_tf32) == (False, True)
    jtorch.set_float32_matmul_precision("high")
    try:
        assert (matmul.allow_tf32, matmul.fp32_precision) == (True, "tf32")
    finally:
        matmul.allow_tf32 = False
    assert jtorch.get_float32_matmul_precision() == "highest"


def test_cudnn_flags_are_restored_after_their_block():
    cudnn = jtorch.backends.cudnn
    with cudnn.flags(deterministic=True, allow_tf32=False):
        assert (cudnn.deterministic, cudnn.conv.fp32_precision) == (True, "ieee")
    assert (cudnn.enabled, cudnn.deterministic, cudnn.allow_tf32) == (True, False, True)


def test_setting_threads_too_late_warns():
    cuda.is_available()
    threads = jtorch.get_num_threads()
    with pytest.warns(UserWarning, match="no effect"):
        jtorch.set_num_threads(threads + 1)
    assert jtorch.get_num_threads() == threads
