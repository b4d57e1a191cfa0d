"""Moves values between devices."""

from jtorch._core.devices import CPU, META, device
from jtorch._engine import policy
from jtorch._engine.capture import capture_of
from jtorch._engine.engine import engine
from jtorch._engine.platform.jax_devices import copied, upload
from jtorch._engine.value import Spec, Value


def pin(value: Value, gpu: device) -> Value:
    """Return a CPU value that also has a copy in page-locked memory, for one GPU to read."""
    pinned = Value(value.spec, engine.to_host(value))
    pinned.page_locked = gpu, upload(pinned.host, gpu, "pinned_host")
    return pinned


def transfer(value: Value, target: Spec) -> Value:
    """Return a value with the spec `target`, which differs only in its device."""
    if (capture := capture_of(value)) is not None:
        return capture.moved(value, target)
    if target.device is META:
        return Value(target)
    if value.page_locked is not None and value.page_locked[0] is target.device:
        # The GPU fetches it while Python goes on. Indices stay checkable on the host.
        host = None if target.dtype.is_inexact else engine.to_host(value)
        return Value(target, host, upload(value.page_locked[1], target.device, "device"))
    if value.spec.device is CPU or target.device is CPU or value.host is not None:
        host = engine.to_host(value)
        if target.device is CPU or not (engine.mode.fuses and policy.uploads_at_once(target)):
            return Value(target, host)
        kept = host if policy.keeps_host_copy(target) else None
        return Value(target, kept, upload(host, target.device))
    moved = upload(source := engine.to_array(value), target.device)
    # Two numbers may stand for a rank's one GPU, and the result's memory may be donated.
    return Value(target, array=copied(moved) if moved.device is source.device else moved)
