"""Time a distributed training step on two local processes, beside PyTorch's with gloo.

Each library starts this file with its own launcher, in turns, and each process gets half of the
cores. Speeds are multiples of PyTorch's.
"""

import argparse
import importlib
import itertools
import json
import math
import os
import re
import socket
import statistics
import sys
import time

import harness

# The function in `workloads` that builds each step, and how many steps to run.
WORKLOADS = {
    "MLP 8-64-64-4": ("mlp.small", 1000),
    "MLP 784-512-256-10": ("mlp.large", 400),
    "VAE": ("vae.train", 600),
    "CNN": ("cnn.train", 160),
    "GPT": ("gpt.train", 100),
}


def replicated(model):
    from torch.nn.parallel import DistributedDataParallel

    return DistributedDataParallel(model)


def sharded(model):
    """Make a unit of each block or, if there are none, of each layer."""
    from torch.distributed.device_mesh import init_device_mesh
    from torch.distributed.fsdp import fully_shard

    mesh = init_device_mesh("cpu", (2,))
    for part in getattr(model, "blocks", None) or model.children():
        if list(part.parameters()):
            fully_shard(part, mesh=mesh)
    return fully_shard(model, mesh=mesh)


WRAPPERS = {"DistributedDataParallel": replicated, "fully_shard": sharded}


def train(wrapper, title):
    """Be one rank. The first prints its steady time for a step, and its first losses."""
    import torch
    import torch.distributed as dist

    sys.path.append(str(harness.ROOT / "examples"))
    builder, steps = WORKLOADS[title]
    module, name = builder.split(".")
    dist.init_process_group("gloo")
    torch.manual_seed(dist.get_rank())
    build = getattr(importlib.import_module(f"workloads.{module}"), name)
    step = build("cpu", WRAPPERS[wrapper])
    times, busy, losses = [], [], []
    for _ in range(steps):
        start, cpu_start = time.perf_counter(), time.process_time()
        losses.append(step())
        times.append(time.perf_counter() - start)
        busy.append(time.process_time() - cpu_start)
    dist.barrier()
    if dist.get_rank() == 0:
        steady = slice(-steps // 4, None)
        found = {"seconds": statistics.median(times[steady]), "cpu": statistics.fmean(busy[steady])}
        print(json.dumps(found | {"total": sum(times), "losses": losses[:3]}))
    dist.destroy_process_group()


def launch(library, *case):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    flags = ["--nproc-per-node=2", "--master-addr=127.0.0.1", f"--master-port={port}"]
    return harness.in_process("-m", f"{library}.distributed.run", *flags, __file__, "--be", *case)


def compare(wrapper, title, rounds):
    """Return a table's cells, from the medians of runs that alternate."""
    runs = [[launch(each, wrapper, title) for each in ("torch", "jtorch")] for _ in range(rounds)]
    pairs = list(zip(*(side["losses"] for side in runs[0])))
    if not all(math.isclose(*pair, rel_tol=2e-3) for pair in pairs):
        raise AssertionError(f"{title}: the first losses differ: {pairs}")
    theirs, ours = (
        {key: statistics.median(run[key] for run in side) for key in ("seconds", "cpu", "total")}
        for side in zip(*runs)
    )
    cells = [harness.duration(side["seconds"]) for side in (theirs, ours)]
    cells += [f"{theirs[key] / ours[key]:.2f}" for key in ("seconds", "cpu")]
    return [*cells, f"{theirs['total'] / ours['total']:.2f} over {WORKLOADS[title][1]} steps"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-k", default="", help="regular expression on 'wrapper: workload'")
    parser.add_argument("--rounds", type=int, default=1, help="runs for each case and library")
    parser.add_argument("--be", nargs=2, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.be:
        train(*args.be)
        return
    os.environ.setdefault("OMP_NUM_THREADS", str(max(len(os.sched_getaffinity(0)) // 2, 1)))
    os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo")
    print("| Workload | PyTorch | jtorch | Speed | By CPU time | Whole run, with compiles |")
    print("|---|---|---|---|---|---|")
    for wrapper, title in itertools.product(WRAPPERS, WORKLOADS):
        if re.search(args.k, name := f"{wrapper}: {title}"):
            print(f"| {name} | {' | '.join(compare(wrapper, title, args.rounds))} |", flush=True)


if __name__ == "__main__":
    main()
