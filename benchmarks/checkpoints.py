"""Times `load` and `save` of 500 MB and of 10,000 small tensors, with files and with `BytesIO`.

A load includes reading every value, and for jtorch checking every CRC. A save to a
file includes an fsync. Files go to the temporary directory, which TMPDIR can move.
"""

import io
import os
import resource
import tempfile
from functools import partial
from pathlib import Path

import harness
import numpy as np

SIZES = {"500 MB": (100, 1_250_000), "10,000 small tensors": (10_000, 64)}


def state_dict(torch, count, length):
    values = np.random.default_rng(0).standard_normal(length, np.float32)
    return {f"layers.{index}.weight": torch.tensor(values + index) for index in range(count)}


def peak_bytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024


def time_save(count, length, in_memory, torch):
    state = state_dict(torch, count, length)
    if in_memory:
        return harness.seconds(lambda: torch.save(state, io.BytesIO()))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.pt")

        def save():
            torch.save(state, path)
            with path.open("rb") as file:
                os.fsync(file.fileno())

        return harness.seconds(save)


def time_load(count, length, in_memory, torch):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.pt")
        # Another process writes the file, so that the peak of memory here is the load's.
        write = (
            "import sys, torch; from checkpoints import state_dict; "
            f"torch.save(state_dict(torch, {count}, {length}), sys.argv[1]); print(0)"
        )
        harness.in_process("-c", write, str(path))
        data = path.read_bytes() if in_memory else None

        def load():
            state = torch.load(io.BytesIO(data) if in_memory else path)
            return [tensor.sum().item() for tensor in state.values()]

        torch.ones(length).sum().item()
        before = peak_bytes()
        figures = {"seconds": harness.seconds(load)}
        if path.stat().st_size > 10**8:
            figures["peak memory over file size"] = (peak_bytes() - before) / path.stat().st_size
        return figures


if __name__ == "__main__":
    timers = {"load": time_load, "save": time_save}
    harness.main(
        {
            f"{action} {name}, {place}": partial(timer, *size, place == "memory")
            for action, timer in timers.items()
            for name, size in SIZES.items()
            for place in ("file", "memory")
        }
    )
