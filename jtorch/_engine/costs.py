"""Estimates, in microseconds, by which paths are chosen. No timer is ever consulted."""

# NumPy calls, elements written (weighted by their expense), and operations inside matrix products.
Work = tuple[float, float, float]

RECORD = 4.0  # Queueing a call and flushing it.
HOST_AT_ONCE = 100.0  # The most to lose by running a call at once, where that has other merits.
LAUNCH = 25.0  # Starting an XLA program.
BUFFER = 1.0  # Each array that enters or leaves one.
COMPILE = 25_000.0  # Compiling the smallest one.
COPIED_BYTE = 2e-4

# Compiling ahead of need is paid from a credit, which compiled programs earn back as they run.
CREDIT = 8e6
_PROVEN_RUNS = 24
_MAX_FORESIGHT = 100
_PATIENCE = 20e6

_HOST_CALL = 1.0
_HOST_ELEMENT = 3e-4
_HOST_FLOP = 1e-5
_COMPILED_CALL = 2_000.0


def estimate(work: Work, on_cpu: bool) -> tuple[float, float]:
    """Return the time that XLA saves over the host on each run, and the time to compile."""
    calls, elements, flops = work
    if on_cpu:  # Both sides multiply matrices equally fast.
        return calls * _HOST_CALL + elements * _HOST_ELEMENT, calls * _COMPILED_CALL
    saving = calls * _HOST_CALL + abs(elements) * _HOST_ELEMENT + flops * _HOST_FLOP
    return saving, calls * _COMPILED_CALL * 3


def foresight(runs: int, compile_time: float) -> float:
    """Return how many times as long as it has run so far a loop is trusted to go on.

    The trust grows with its runs, and shrinks with what a wrong guess would cost.
    """
    return min(runs, _MAX_FORESIGHT, _PATIENCE / compile_time) if runs >= _PROVEN_RUNS else 1
