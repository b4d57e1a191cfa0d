"""Time a DistributedDataParallel step on two local processes, beside PyTorch's with gloo.

Each library starts this file with its own launcher, and each process gets half of the cores.
Speeds are multiples of PyTorch's.
"""

import argparse
import importlib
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
    "CNN": ("cnn.train", 60),
    "GPT": ("gpt.train", 100),
}


def train(title):
    """Be one rank. The first prints its steady time for a step, and its first losses."""
    import torch
    import torch.distributed as dist

    sys.path.append(str(harness.ROOT / "examples"))
    builder, steps = WORKLOADS[title]
    module, name = builder.split(".")
    dist.init_process_group("gloo")
    torch.manual_seed(dist.get_rank())
    build = getattr(importlib.import_module(f"workloads.{module}"), name)
    step = build("cpu", torch.nn.parallel.DistributedDataParallel)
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


def launch(library, title):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    flags = ["--nproc-per-node=2", "--master-addr=127.0.0.1", f"--master-port={port}"]
    return harness.in_process("-m", f"{library}.distributed.run", *flags, __file__, "--be", title)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-k", default="", help="regular expression on workload titles")
    parser.add_argument("--be", choices=WORKLOADS, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.be:
        train(args.be)
        return
    os.environ.setdefault("OMP_NUM_THREADS", str(max(len(os.sched_getaffinity(0)) // 2, 1)))
    os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo")
    print("| Workload | PyTorch | jtorch | Speed | By CPU time | Whole run, with compiles |")
    print("|---|---|---|---|---|---|")
    for title in filter(re.compile(args.k).search, WORKLOADS):
        theirs, ours = launch("torch", title), launch("jtorch", title)
        pairs = list(zip(theirs["losses"], ours["losses"]))
        if not all(math.isclose(*pair, rel_tol=2e-3) for pair in pairs):
            raise AssertionError(f"{title}: the first losses differ: {pairs}")
        cells = [harness.duration(side["seconds"]) for side in (theirs, ours)]
        cells += [f"{theirs[key] / ours[key]:.2f}" for key in ("seconds", "cpu")]
        cells.append(f"{theirs['total'] / ours['total']:.2f} over {WORKLOADS[title][1]} steps")
        print(f"| {title} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
