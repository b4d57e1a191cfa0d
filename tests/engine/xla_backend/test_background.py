"""Compiles run beside the loop, and their timing changes nothing."""

import builtins
import threading
import time

import jax

import jtorch as torch
from jtorch._engine import policy
from jtorch._engine.engine import engine
from jtorch._engine.program_cache import ProgramCache
from jtorch._engine.xla_backend import compilation
from tests.helpers import script


def elementwise(x):
    return (x * 1.01).tanh().add(x).mul(0.6)


def paths_of_a_loop(after_each=lambda: None, turn=elementwise):
    """Return how many steps ran before the compile and before its program, and the result."""
    engine.programs = ProgramCache()
    engine.thread.queues[torch.device("cpu")].ledger = policy.Ledger()
    x, ordered = torch.linspace(0, 1, 200_000).clone(), None
    for step in range(5000):
        with torch.engine.report() as report:
            x = turn(x)
        if report.total.counts["fused"]:
            return ordered, step, x.sum().item()
        ordered = step if report.total.counts["compile"] else ordered
        after_each()
    raise AssertionError("The loop was never compiled.")


def test_a_program_takes_over_at_the_same_run_however_slow_the_compiler(monkeypatch, capsys):
    monkeypatch.setenv("JTORCH_CACHE_DIR", "")
    paths_of_a_loop()  # The first calls of new kernels skip the queue.
    ordered, takeover, _ = fast = paths_of_a_loop(compilation.finish_all)
    assert 0 < ordered < takeover

    compile, threads = jax.stages.Lowered.compile, []

    def slow(*arguments):
        threads.append(threading.current_thread())
        time.sleep(1)
        return compile(*arguments)

    monkeypatch.setattr(jax.stages.Lowered, "compile", slow)
    monkeypatch.setattr(compilation, "_NOTICE_SECONDS", 0.1)
    monkeypatch.setattr(builtins, "get_ipython", lambda: None, raising=False)
    assert paths_of_a_loop() == fast
    assert threads and threading.main_thread() not in threads
    assert "jtorch is compiling 4 ops" in capsys.readouterr().err


def test_a_loop_of_large_products_waits_for_its_program_at_once():
    weight = torch.eye(400)

    def layer(x):
        return elementwise((x.view(500, 400) @ weight).view(-1))

    ordered, takeover, _ = paths_of_a_loop(turn=layer)
    assert takeover > 0 and ordered is None


def test_keeping_one_result_fewer_needs_no_other_program():
    x = torch.tensor([[1.0] * 7] * 300)
    with torch.engine.mode("fused"), torch.engine.report() as report:
        for is_kept in (True, False):
            shifted = x + 1
            total = shifted.sum()
            shifted = shifted if is_kept else None
            assert total.item() == 4200
    assert report.total.counts["compile"] <= 1


def test_the_launcher_reports_at_exit(tmp_path):
    program = "import torch\ntorch.ones(300, 300).cumsum(0).sum().item()\n"
    script(tmp_path, program, prelude="", launcher=["-m", "jtorch", "--report"])
    assert "main.py:2" in (tmp_path / "errors").read_text()
