import gc
import importlib.util
import os
import signal

# Two virtual GPUs let device logic be tested anywhere. Set it to 0 to test on real ones.
os.environ.setdefault("JTORCH_VIRTUAL_GPUS", "2")
# Tests leave the user's own cache of compiled programs alone.
os.environ.setdefault("JTORCH_CACHE_DIR", os.path.abspath(".pytest_cache/jtorch"))

import hypothesis
import pytest

import jtorch
from jtorch._engine import policy
from jtorch._engine.engine import engine as the_engine
from tests import shards

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")

# A shell ignores Ctrl-C in its background jobs, and the scripts of tests would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Files named *_parity.py compare with PyTorch, and many of them import it.
collect_ignore_glob = [] if importlib.util.find_spec("torch") else ["*_parity.py"]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    if "slow" not in config.option.markexpr:
        items[:] = [item for item in items if not item.get_closest_marker("slow")]
    for item in items:
        if item.path.stem.endswith("_parity"):
            item.add_marker("pytorch")
    if workers := os.environ.get("PYTEST_XDIST_WORKER_COUNT"):
        shards.assign(items, int(workers))


@pytest.fixture(params=["auto", "host", "op", "fused"])
def engine(request):
    """Run a test on every execution path. `op` and `fused` compile, so use it sparingly."""
    with jtorch.engine.mode(request.param):
        yield request.param


@pytest.fixture
def small_blocks(monkeypatch):
    """Return a function after which even small intermediate arrays are made in blocks."""

    def shrink():
        for name in ("blocks._CPU_MOST", "blocks._CPU_BLOCK", "repeats._LEAST_BYPASSED"):
            monkeypatch.setattr(f"jtorch._ops.{name}", 40)
        monkeypatch.setattr("jtorch._ops.nn.attention_tiles._LEAST_QUERIES", 1)
        monkeypatch.setattr("jtorch._tensor.dispatch.call.LARGE_VIEW", 40)

    return shrink


@pytest.fixture(autouse=True)
def _fresh_credit():
    """Let each test's loops be compiled as soon as they would be in a new process."""
    for queue in the_engine.all_queues():
        queue.ledger = policy.Ledger()


@pytest.fixture(autouse=True, scope="module")
def _short_collections():
    """Keep the garbage collector from walking, again and again, all that earlier files left."""
    gc.collect()
    gc.freeze()
