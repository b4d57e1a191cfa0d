"""A process that is forked after XLA has run computes on the host, and never hangs."""

import multiprocessing
import os
import threading

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jtorch as torch
from tests.helpers import TRAINING, script

pytestmark = [
    pytest.mark.skipif(not hasattr(os, "fork"), reason="forks"),
    pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning"),
]


def in_child(function):
    """Return what `function` returns or raises in a process that is forked while XLA runs."""
    torch.to_jax(torch.ones(1))
    reader, writer = multiprocessing.Pipe(duplex=False)

    def report():
        try:
            writer.send(function())
        except Exception as error:
            writer.send(error)

    child = multiprocessing.get_context("fork").Process(target=report)
    child.start()
    try:
        assert reader.poll(60), "the child hangs"
        return reader.recv()
    finally:
        child.kill()
        child.join()


def test_child_goes_on_from_work_that_was_pending(engine):
    x = torch.full((300, 300), 0.5)
    pending = x @ x
    assert in_child(lambda: (pending @ x).mean().item()) == 11250
    assert pending[0, 0].item() == 75


def test_child_samples_and_takes_empty_inputs():
    def compute():
        drawn = torch.multinomial(torch.tensor([0.0, 1.0, 0.0]), 3, replacement=True)
        return drawn.tolist(), torch.ones(2, 0).softmax(1).tolist()

    assert in_child(compute) == ([1, 1, 1], [[], []])


def test_child_stays_on_the_host_whatever_the_mode():
    def compute():
        with torch.engine.mode("fused"):
            return torch.compile(lambda x: x @ x + 1)(torch.ones(300, 300))[0, 0].item()

    assert in_child(compute) == 301


def test_threads_of_the_child_are_not_locked_out():
    x, stop = torch.ones(300, 300), threading.Event()

    def keep_busy():
        while not stop.is_set():
            (x @ x).sum().item()

    def compute_on_a_thread():
        found = []
        thread = threading.Thread(target=lambda: found.append((x @ x)[0, 0].item()))
        thread.start()
        thread.join()
        return found

    (x @ x)[0, 0].item()
    busy = threading.Thread(target=keep_busy)
    busy.start()
    try:
        assert [in_child(compute_on_a_thread) for _ in range(3)] == [[300]] * 3
    finally:
        stop.set()
        busy.join()


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_child_has_no_gpu():
    small, computed = torch.arange(3, device="cuda"), torch.ones(300, 300, device="cuda").exp()
    for use in (small.tolist, small.cpu, lambda: (computed + 1).cpu(), torch.ones(1).cuda):
        assert "'spawn' start method" in str(in_child(use))
    assert in_child(lambda: (torch.cuda.is_available(), computed.shape)) == (False, (300, 300))


def test_what_needs_xla_raises():
    square, array = jax.jit(lambda x: x @ x), jnp.ones((300, 300))
    result = square(array)
    mixed = torch.interop.from_jax_function(lambda x: jax.random.permutation(jax.random.key(0), x))
    exported = torch.rand(2)
    torch.to_jax(exported)
    for use in (
        lambda: torch.to_jax(torch.ones(2)),
        lambda: torch.to_jax(exported),
        lambda: mixed(torch.ones(2)).tolist(),
        lambda: square(array),
        lambda: jnp.sin(array),
    ):
        error = in_child(use)
        assert isinstance(error, RuntimeError) and "'spawn' start method" in str(error)
    assert in_child(lambda: np.asarray(result)[0, 0]) == 300


def test_standard_pool_and_bare_fork_after_training(tmp_path):
    output = script(tmp_path, "import warnings; warnings.simplefilter('error')", TRAINING, """
        import multiprocessing
        warnings.simplefilter("ignore", DeprecationWarning)
        def work(_):
            torch.set_num_threads(1)
            return [step() for _ in range(3)]
        with multiprocessing.get_context("fork").Pool(1) as pool:
            (losses,) = pool.map_async(work, [0]).get(15)
        if os.fork() == 0:
            step()
            sys.exit(3)
        print(os.waitstatus_to_exitcode(os.wait()[1]))
        np.testing.assert_allclose(losses, [step() for _ in range(3)], rtol=1e-3)
        """)  # fmt: skip
    assert (output, (tmp_path / "errors").read_text()) == ("3", "")


def test_child_may_use_xla_unless_anyone_had_started_it(tmp_path):
    output = script(tmp_path, """
        import jax.numpy as jnp
        for _ in range(2):
            if os.fork() == 0:
                try:
                    print(torch.to_jax(torch.ones(2)).sum(), flush=True)
                except RuntimeError:
                    print("refused", flush=True)
                sys.exit()
            assert os.wait()[1] == 0
            jnp.ones(2).sum()
        """)  # fmt: skip
    assert output.split() == ["2.0", "refused"]
    assert "RuntimeWarning" not in (tmp_path / "errors").read_text()


def test_child_of_a_rank_cannot_use_its_group_and_exits_normally(tmp_path):
    output = script(tmp_path, """
        import jtorch.distributed as dist
        from jtorch.distributed._addresses import free_port
        def rank(index, port):
            dist.init_process_group("gloo", f"tcp://127.0.0.1:{port}", rank=index, world_size=2)
            if os.fork() == 0:
                try:
                    dist.barrier()
                except RuntimeError as error:
                    sys.exit(7 * ("'spawn' start method" in str(error)))
            total = torch.tensor(os.waitstatus_to_exitcode(os.wait()[1]))
            dist.all_reduce(total)
            assert total.item() == 14
        if __name__ == "__main__":
            torch.multiprocessing.spawn(rank, (free_port(),), nprocs=2)
            print("done")
        """)  # fmt: skip
    assert output.endswith("done")
