"""Measure each rank's peak memory with `fully_shard` and AdamW, beside that of one plain process.

Peaks are resident memory above that after the import, and so need Linux. One launch builds the
model, trains and saves. Another loads into a new model and optimizer, and takes a step.
"""

import argparse
import json
import re
import tempfile
from pathlib import Path

import harness

WIDTH, DEPTH, BATCH = 1408, 16, 8  # 1.02 GB of float32 parameters.


def memory(field):
    status = Path("/proc/self/status").read_text()
    return int(re.search(rf"{field}:\s+(\d+) kB", status)[1]) * 1024


def be(task, folder, steps):
    """Be one process. The first prints the greatest of the ranks' peaks in each phase."""
    import jtorch as torch
    import jtorch.distributed as dist
    import jtorch.distributed.checkpoint as dcp
    from jtorch import nn
    from jtorch.distributed.fsdp import fully_shard

    imported, peaks = memory("VmRSS"), {}

    def end_phase(name):
        peaks[name] = memory("VmHWM") - imported
        Path("/proc/self/clear_refs").write_text("5")  # Starts a new peak.

    def block():
        return nn.Sequential(
            nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 4 * WIDTH), nn.GELU(), nn.Linear(4 * WIDTH, WIDTH)
        )

    def train(count):
        for _ in range(count):
            optimizer.zero_grad()
            model(torch.randn(BATCH, WIDTH)).square().mean().backward()
            optimizer.step()
        torch.cpu.synchronize()

    with torch.device("meta"):
        model = nn.Sequential(*(block() for _ in range(DEPTH)))
    if dist.is_torchelastic_launched():
        dist.init_process_group("gloo")
        for module in (*model, model):
            fully_shard(module)
    model.to_empty(device="cpu")
    optimizer = torch.optim.AdamW(model.parameters())
    state = {"model": model, "optimizer": optimizer}
    if task == "train":
        for module in model.modules():
            getattr(module, "reset_parameters", int)()
        train(steps)
        end_phase("training")
        dcp.save(state, checkpoint_id=folder)
        end_phase("saving")
    else:
        dcp.load(state, checkpoint_id=folder)
        train(1)
        end_phase("loading")
    everyone = [peaks]
    if dist.is_initialized():
        dist.all_gather_object(everyone := [None] * dist.get_world_size(), peaks)
    if not dist.is_initialized() or dist.get_rank() == 0:
        print(json.dumps({name: max(each[name] for each in everyone) for name in peaks}))


def peaks_of(ranks, steps):
    """Return the peak of each phase, in bytes."""
    launcher = ["-m", "jtorch.distributed.run", f"--nproc-per-node={ranks}"] * (ranks > 1)
    with tempfile.TemporaryDirectory() as folder:
        common = [*launcher, __file__, f"--steps={steps}", "--be"]
        first, second = (harness.in_process(*common, task, folder) for task in ("train", "load"))
    return first | second


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ranks", type=int, default=4)
    parser.add_argument("--steps", type=int, default=8)
    parser.add_argument("--be", nargs=2, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.be:
        be(*args.be, args.steps)
        return
    alone, shared = peaks_of(1, args.steps), peaks_of(args.ranks, args.steps)
    print(
        f"| Phase | One process | Each of {args.ranks} ranks, at most | Share |\n|---|---|---|---|"
    )
    for name, peak in alone.items():
        cells = f"{peak / 1e9:.2f} GB | {shared[name] / 1e9:.2f} GB | {shared[name] / peak:.0%}"
        print(f"| {name} | {cells} |")


if __name__ == "__main__":
    main()
