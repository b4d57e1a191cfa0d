"""The choice of attention kernels, which `backends.cuda` and `nn.attention` both offer."""

import contextlib
from collections.abc import Iterable, Iterator

from jtorch._ops.nn.attention import SDPBackend, enabled_backends


@contextlib.contextmanager
def sdpa_kernel(
    backends: SDPBackend | Iterable[SDPBackend], set_priority: bool = False
) -> Iterator[None]:
    """Allow only these backends. `MATH` alone turns cuDNN's kernel off.

    With `set_priority`, those listed after `MATH` are never reached. Attention that cuDNN cannot
    compute uses the plain formula, whatever is listed.
    """
    chosen = [backends] if isinstance(backends, SDPBackend) else list(backends)
    if not all(isinstance(each, SDPBackend) for each in chosen):
        raise AssertionError(f"Backend must be an SDPBackend or a list of them, not {backends!r}")
    if set_priority and SDPBackend.MATH in chosen:
        chosen = chosen[: chosen.index(SDPBackend.MATH) + 1]
    before = set(enabled_backends)
    _enable_only(chosen)
    try:
        yield
    finally:
        _enable_only(before)


def _enable_only(backends: Iterable[SDPBackend]) -> None:
    enabled_backends.clear()
    enabled_backends.update(backends)
