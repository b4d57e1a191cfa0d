import os

# Two virtual GPUs let device logic be tested anywhere. Set it to 0 to test on real ones.
os.environ.setdefault("JTORCH_VIRTUAL_GPUS", "2")
# Tests leave the user's own cache of compiled programs alone.
os.environ.setdefault("JTORCH_CACHE_DIR", os.path.abspath(".pytest_cache/jtorch"))

import hypothesis
import pytest

import jtorch

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(params=["auto", "host", "op", "fused"])
def engine(request):
    """Run a test on every execution path. `op` and `fused` compile, so use it sparingly."""
    with jtorch.engine.mode(request.param):
        yield request.param
