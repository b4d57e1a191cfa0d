"""Times `load` and `save` of 500 MB and of 10,000 small tensors.

A load includes reading every value, and for jtorch checking every CRC. A save includes an fsync.
Files go to the temporary directory, which TMPDIR can move to the disk of interest.
"""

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


def time_save(count, length, torch):
    state = state_dict(torch, count, length)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.pt")

        def save():
            torch.save(state, path)
            with path.open("rb") as file:
                os.fsync(file.fileno())

        return harness.seconds(save)


def time_load(count, length, torch):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.pt")
        # Another process writes the file, so that the peak of memory here is the load's.
        write = (
            "import sys, torch; from checkpoints import state_dict; "
            f"torch.save(state_dict(torch, {count}, {length}), sys.argv[1]); print(0)"
        )
        harness.in_process("-c", write, str(path))

        def load():
            return [tensor.sum().item() for tensor in torch.load(path).values()]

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
            f"{action} {name}": partial(timer, *size)
            for action, timer in timers.items()
            for name, size in SIZES.items()
        }
    )
