"""Threads and processes lose none of each other's writes."""

import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import jax
import numpy as np
import pytest

import jtorch as torch
from jtorch import nn
from jtorch._tensor import in_place
from jtorch.nn import functional as F
from tests.helpers import randn, script, with_grad


@pytest.fixture
def busy_threads():
    """Only makes the races quicker to meet: they also occur at the default interval."""
    before = sys.getswitchinterval()
    sys.setswitchinterval(1e-4)
    yield
    sys.setswitchinterval(before)


def test_threads_fill_separate_rows(busy_threads):
    layer, x, out = nn.Linear(32, 8), randn(3000, 32), torch.zeros(3000, 8)

    def fill(row):
        with torch.no_grad():
            out[row] = layer(x[row])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(fill, range(3000)))
    assert (out.abs().sum(1) == 0).sum().item() == 0


def test_a_clone_keeps_its_values_while_another_thread_writes_rows(busy_threads):
    table = torch.tensor(np.zeros((4, 20_000), "float32"))
    rows = [torch.tensor(np.full(20_000, each, "float32")) for each in range(7)]

    def fill():
        for index in range(10_000):
            table[index % 4] = rows[index % 7]

    with ThreadPoolExecutor(1) as pool:
        filling = pool.submit(fill)
        while not filling.done():
            clone = table.clone()
            ends = clone[:, [0, -1]].tolist()
            time.sleep(1e-4)
            assert clone[:, [0, -1]].tolist() == ends and all(a == b for a, b in ends)
        filling.result()


def test_a_slow_in_place_op_finishes_although_another_writer_always_comes_between():
    table = torch.zeros(2, 3)

    def slowly(x):
        result = x.index_add(0, torch.tensor([0]), torch.ones(1, 3))
        with ThreadPoolExecutor(1) as pool:
            pool.submit(table.__setitem__, 1, next(turns)).result()
        return result

    turns = iter(range(100))
    in_place(slowly)(table)
    assert table[:, 0].tolist() == [1, next(turns) - 1]


def test_a_thread_that_only_reads_weights_does_not_change_training(busy_threads):
    def train(watched):
        torch.manual_seed(0)
        model = nn.Sequential(nn.Linear(32, 64), nn.Tanh(), nn.Linear(64, 1))
        optimizer = torch.optim.SGD(model.parameters(), 0.01)
        x, y, done = randn(64, 32), randn(64, 1, seed=1), threading.Event()

        def watch():
            while watched and not done.wait(1e-4):
                for each in model.parameters():
                    each.detach().numpy().mean()

        with ThreadPoolExecutor(1) as pool:
            watcher = pool.submit(watch)
            try:
                for _ in range(300):
                    optimizer.zero_grad()
                    F.mse_loss(model(x), y).backward()
                    optimizer.step()
            finally:
                done.set()
            watcher.result()
        return model[2].weight.detach().numpy()

    np.testing.assert_allclose(train(True), train(False), atol=1e-5)


def test_processes_that_share_a_weight_keep_each_others_updates(tmp_path):
    script(tmp_path, """
        def work(weight, barrier):
            optimizer, other = torch.optim.SGD([weight], lr=1.0), torch.randn(400, 400)
            barrier.wait()
            for _ in range(60):
                optimizer.zero_grad()
                (-(weight * ((other @ other @ other).sum() * 0 + 1)).sum()).backward()
                optimizer.step()
        if __name__ == "__main__":
            context = torch.multiprocessing.get_context("spawn")
            weight, barrier = nn.Parameter(torch.zeros(8)).share_memory_(), context.Barrier(2)
            workers = [context.Process(target=work, args=(weight, barrier)) for _ in range(2)]
            [each.start() for each in workers], [each.join() for each in workers]
            assert weight[0].item() >= 118, weight
        """)  # fmt: skip


def in_threads(work, count=4):
    with ThreadPoolExecutor(count) as pool:
        list(pool.map(lambda _: work(), range(count)))


@pytest.mark.parametrize("size", [4, 40_000])
@pytest.mark.parametrize("is_exported", [False, True])
def test_in_place_ops_of_threads_all_count(busy_threads, size, is_exported):
    total = torch.zeros(size)
    array = total.numpy() if is_exported else None
    in_threads(lambda: [total.add_(1)[:2].sub_(1) for _ in range(200)])
    assert total[:3].tolist() == [0, 0, 800]
    assert array is None or array[2] == 800


def unscale(x):
    scaler = torch.GradScaler("cpu", init_scale=2.0)
    scaler.unscale_(torch.optim.SGD([with_grad(x)]))


def halve_running_mean(x):
    F.batch_norm(torch.zeros(2, 1), x, torch.ones(1), training=True, momentum=0.5)


HALVINGS = {
    "activation": lambda x: F.leaky_relu(x, 0.5, inplace=True),
    "foreach": lambda x: torch._foreach_mul_([x], 0.5),
    "addbmm": lambda x: x[None].addbmm_(torch.zeros(1, 1, 1), torch.zeros(1, 1, 1), beta=0.5),
    "clipping": lambda x: nn.utils.clip_grads_with_norm_(with_grad(x), 64, torch.tensor(128.0)),
    "unscaling": unscale,
    "batch_norm": halve_running_mean,
    "averaging": lambda x: torch.optim.swa_utils.get_ema_multi_avg_fn(0.5)([x], [x * 0], 1),
}


@pytest.mark.parametrize("halve", HALVINGS.values(), ids=HALVINGS)
def test_every_kind_of_in_place_form_keeps_the_writes_of_other_threads(busy_threads, halve):
    x = torch.full((1,), -(2.0**100))
    in_threads(lambda: [halve(x) for _ in range(50)])
    assert x.item() == -(2.0**-100)


def test_threads_accumulate_every_gradient(busy_threads):
    w = torch.ones(8, requires_grad=True)
    in_threads(lambda: [(w * 2).sum().backward() for _ in range(200)])
    assert w.grad.tolist() == [1600] * 8


def test_threads_that_step_one_weight_keep_each_others_updates(busy_threads):
    shared = torch.zeros(8)

    def train():
        w = nn.Parameter(shared)
        optimizer = torch.optim.SGD([w], 1.0)
        for _ in range(200):
            optimizer.zero_grad()
            w.sum().backward()
            optimizer.step()

    in_threads(train)
    assert shared.tolist() == [-800] * 8


def test_a_compile_in_one_thread_does_not_block_another(monkeypatch):
    compiling, finished, compile_ = threading.Event(), threading.Event(), jax.stages.Lowered.compile

    def slow_compile(*arguments):
        compiling.set()
        assert finished.wait(30)
        return compile_(*arguments)

    monkeypatch.setenv("JTORCH_CACHE_DIR", "")
    monkeypatch.setattr(jax.stages.Lowered, "compile", slow_compile)
    function = torch.compile(lambda x: (x.cos() * 3).sum())
    with ThreadPoolExecutor(1) as pool:
        result = pool.submit(lambda: function(torch.zeros(54_321)).item())
        assert compiling.wait(30)
        x = torch.ones(50_000)
        assert x.add_(1).sum().item() == 100_000
        finished.set()
        assert result.result() == 3 * 54_321
