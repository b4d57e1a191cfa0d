"""A step that fails is undone, and its error is raised once."""

import pytest

from tests.helpers import linux_only, script

pytestmark = linux_only

OVERSIZED = """
cap(4)
model = nn.Linear(8, 8); optimizer = torch.optim.Adam(model.parameters())
def step(rows):
    z = model(torch.randn(rows, 8)); loss = (z @ z.T).logsumexp(1).mean()
    optimizer.zero_grad(); loss.backward(); optimizer.step()
    return loss.item()
step(32)
"""


def test_running_out_of_memory_is_a_runtime_error_that_the_weights_survive(tmp_path):
    script(tmp_path, OVERSIZED, """
        before = model.weight.tolist()
        try: step(200_000)
        except RuntimeError: pass
        assert model.weight.tolist() == before
        step(32)
        """)  # fmt: skip


LATE = """
torch.manual_seed(0)
model = nn.Sequential(nn.Linear(8, 8), nn.BatchNorm1d(8)).to(device)
optimizer = torch.optim.Adam(model.parameters())
def step(rows, copies):
    x = torch.randn(rows, 8).to(device)
    # Each of these fits, so the failure comes only when the queue is flushed.
    kept = [(x @ x.T) * scale for scale in range(copies)]
    optimizer.zero_grad()
    loss = model(x + sum(each[0, 0] for each in kept)).square().mean()
    loss.backward(); optimizer.step()
    return loss.item()
def state():
    return [v.tolist() for s in (model.state_dict(), *optimizer.state.values()) for v in s.values()]
step(16, 1)
before = state()
cap(data_gb() + 0.5)
try:
    step(6000, 8)
    raise SystemExit("no error")
except torch.OutOfMemoryError:
    pass
assert state() == before
assert all(each.grad is None or each.grad.isfinite().all() for each in model.parameters())
torch.save(model.state_dict(), "last.pt")
step(16, 1)
assert state() != before
"""


@pytest.mark.parametrize(
    ("mode", "device"), [("auto", "cpu"), ("op", "cpu"), ("fused", "cpu"), ("auto", "cuda")]
)
def test_a_step_that_fails_at_its_flush_is_undone(tmp_path, mode, device):
    script(tmp_path, f"device = {device!r}", LATE, JTORCH_MODE=mode)


def test_a_compiled_step_that_no_longer_fits_keeps_its_weights(tmp_path):
    script(tmp_path, """
        w = torch.ones(20_000_000)
        def step():
            w.add_(1)
            kept = [w * scale for scale in (2, 3, 4, 5)]
            torch.engine.flush()
            return kept, kept[0][0].item()
        with torch.engine.mode("fused"):
            held = step(), step()  # XLA frees late, which would make room after the measure.
            used = int(data_gb() * 2**30)
            hard = resource.RLIM_INFINITY
            resource.setrlimit(resource.RLIMIT_DATA, (used + (100 << 20), hard))
            try:
                step()
                raise SystemExit("no error")
            except torch.OutOfMemoryError:
                resource.setrlimit(resource.RLIMIT_DATA, (hard, hard))
            assert w.min().item() == w.max().item() in (3, 4)
            step()
        """, MALLOC_MMAP_THRESHOLD_="1000000")  # fmt: skip


def test_a_failed_step_lets_go_of_its_memory_without_the_collector(tmp_path):
    script(tmp_path, """
        import gc
        gc.disable()
        x = torch.randn(6000, 8)
        def step():
            kept = [(x @ x.T) * scale for scale in range(8)]
            return kept[0].sum().item()
        before = data_gb()
        cap(before + 0.6)
        try: step()
        except torch.OutOfMemoryError: pass
        else: raise SystemExit("no error")
        assert data_gb() < before + 0.2
        """, MALLOC_MMAP_THRESHOLD_="1000000")  # fmt: skip


def test_a_loop_under_a_tight_limit_stays_on_the_host(tmp_path):
    script(tmp_path, """
        x = torch.randn(512, 512)
        step = lambda: ((x * 2 + 1).tanh() * x).sum().item()
        step()
        cap(data_gb() + 0.1)
        with torch.engine.report() as report:
            assert len({step() for _ in range(200)}) == 1
        assert not report.total.counts["compile"]
        """)  # fmt: skip
