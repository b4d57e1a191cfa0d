import pytest

import jtorch


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    """On a machine with one real GPU, skip the tests that turn out to need a second."""
    try:
        return (yield)
    except RuntimeError as error:
        if jtorch.cuda.device_count() == 1 and "invalid device ordinal 1" in str(error):
            pytest.skip("needs two GPUs")
        raise
