"""Which path work takes, as reports show it."""

import numpy as np
import pytest

import jtorch as torch
from jtorch.nn import functional as F


def make_step(width, device="cpu", wrap=lambda model: model):
    layers = torch.nn.Linear(width, 16), torch.nn.Tanh(), torch.nn.Linear(16, 3)
    model = wrap(torch.nn.Sequential(*layers).to(device))
    optimizer = torch.optim.Adam(model.parameters())

    def step(batch=8):
        x, y = torch.randn(batch, width).to(device), torch.randint(3, (batch,)).to(device)
        optimizer.zero_grad()
        loss = F.cross_entropy(model(x), y)
        loss.backward()
        optimizer.step()
        return loss.item()

    return step


def counts(action):
    with torch.engine.report() as report:
        action()
    return report.total.counts


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_a_short_loop_compiles_nothing_and_a_long_one_is_one_program(device):
    step = make_step(11, device)
    if device == "cuda":
        assert counts(step)["op"]  # A GPU has no host path, so its first step compiles each op.
    assert counts(lambda: [step() for _ in range(10)])["compile"] == 0
    assert any(counts(step)["fused"] for _ in range(5000))
    steady = counts(lambda: [step() for _ in range(20)])
    assert (steady["flush"], steady["fused"], steady["compile"]) == (20, 20, 0)


def test_new_shapes_need_neither_a_compile_nor_a_trace():
    step = make_step(13)
    step(5), step(6)
    found = counts(lambda: [step(batch) for batch in range(20, 60)])
    assert (found["compile"], found["trace"]) == (0, 0)


def test_a_gpu_serves_new_shapes_from_padded_programs():
    step = make_step(13, "cuda")
    step(61), step(62), step(63)
    found = counts(lambda: [step(batch) for batch in range(20, 60)])
    assert (found["compile"], found["trace"], found["fused"]) == (0, 0, 40)


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_decoding_with_a_growing_cache_does_not_compile_on_every_step(device):
    def decode():
        cache = x = torch.ones(1, 2, 1, 8, device=device)
        for _ in range(100):
            x = F.scaled_dot_product_attention(x @ weight, cache, cache)
            cache = torch.cat([cache, x], 2)
            x.argmax().item()

    weight = torch.randn(8, 8).to(device)
    # A GPU compiles each op of the first steps, and then one program for each power of two.
    assert counts(decode)["compile"] <= (2 if device == "cpu" else 12)


def test_scalar_loops_and_sample_indexing_never_reach_xla():
    def loop():
        x, data = torch.tensor([0.5, 1.0]), torch.randn(500, 3)
        for index in range(500):
            x = (x * 0.9 + data[index].sum()).tanh()
            x[0].item()

    found = counts(loop)
    assert found["host"] and not (found["op"] or found["fused"])


def test_a_loop_that_reads_nothing_is_cut_in_phase_and_compiled():
    def loop():
        for _ in range(6000):
            grid[1:-1] += 0.1 * (grid[2:] + grid[:-2] - 2 * grid[1:-1])

    grid = torch.rand(256, 256)
    found = counts(loop)
    assert found["fused"] and found["compile"] == 1


@pytest.mark.parametrize("rows", [50, 5000])
def test_a_loop_that_fills_a_table_writes_its_rows_at_once(rows):
    table, row = torch.zeros(rows, 8), torch.arange(8.0)
    earlier = table.clone()

    def fill():
        for index in range(2000):
            table[index % rows] = row

    assert counts(fill)["flush"] <= 1
    assert table.sum().item() == min(rows, 2000) * 28 and not earlier.any()


def test_op_mode_sends_each_call_to_xla():
    x = torch.ones(3)
    with torch.engine.mode("op"):
        assert counts(lambda: (x * 2).sin())["op"] == 2


def test_compile_fuses_the_first_step_and_keeps_the_result():
    torch.manual_seed(0)
    expected = make_step(17)()
    torch.manual_seed(0)
    step, losses = make_step(17, wrap=torch.compile), []
    assert counts(lambda: losses.append(step()))["fused"] == 1
    assert losses == [pytest.approx(expected)]


def test_compile_makes_one_program_for_the_first_step_and_the_rest():
    step = make_step(300, wrap=torch.compile)
    assert counts(lambda: [step() for _ in range(4)])["compile"] == 1


def test_compiled_python_runs_on_every_call():
    scales = [1.0]
    scaled = torch.compile(lambda x: (x * scales[-1]).exp().sum())
    for scale in (1.0, 2.0):
        scales.append(scale)
        assert scaled(torch.ones(99)).item() == pytest.approx(99 * np.exp(scale))


def test_fullgraph_refuses_a_read():
    with pytest.raises(RuntimeError, match="fullgraph"):
        torch.compile(lambda x: (x * 2).sum().item(), fullgraph=True)(torch.ones(100_000))


def test_a_bad_computed_index_under_compile_raises_at_the_next_read():
    picked = torch.compile(lambda x: x[(x * 1e6).long()])(torch.ones(100_000))
    with pytest.raises(IndexError):
        picked.tolist()


def test_a_report_names_the_line_and_the_cause_and_escapes_its_html():
    x = torch.ones(7, 3)
    with torch.engine.mode("fused"), torch.engine.report() as report:
        (x<x.cos()).sum().item()  # fmt: skip
    assert "test_paths.py:" in repr(report) and "JTORCH_MODE" in repr(report)
    assert "(x&lt;x.cos())" in report._repr_html_()
