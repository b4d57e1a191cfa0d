"""Compile training steps for an H100 that is not there, and hold them to limits.

It needs JAX's CUDA plugin, but no driver. Nothing runs: a virtual GPU records each step, and its
programs return zeros. The exit status is 1 if a step passes a limit.
"""

import argparse
import functools
import importlib
import inspect
import os
import re
import sys
from typing import NamedTuple
from unittest import mock

os.environ.update(JAX_PLATFORMS="cpu", JTORCH_VIRTUAL_GPUS="1", JTORCH_CACHE_DIR="")

import harness
import jax
import numpy as np
from jax.experimental import topologies
from training import WORKLOADS, by_hand_names

import jtorch as torch
from jtorch._core.settings import settings
from jtorch._engine.platform import jax_compat, jax_devices
from jtorch._engine.xla_backend import program
from jtorch._ops.nn import attention_cudnn

GIB = 2**30
ATTENTION_SCRATCH = 4 * GIB
# The most of a hand-written step's scratch memory and kernels, beyond a small allowance.
MOST_SCRATCH, MOST_KERNELS = 2.0, 2.0
# Timing kernels would need the card.
OPTIONS = {"xla_gpu_autotune_level": 0, "xla_gpu_enable_triton_gemm": False}


class Figures(NamedTuple):
    scratch: int
    kernels: int
    cudnn: int

    def __str__(self):
        return f"{self.scratch / GIB:.2f} GiB, {self.kernels} kernels, {self.cudnn} of cuDNN"


@functools.cache
def h100():
    config = (harness.ROOT / "benchmarks/h100.txtpb").read_text()
    found = topologies.get_topology_desc(platform="cuda", target_config=config, topology="1x1x1")
    return found.devices[0]


def figures(lowered):
    compiled = lowered.compile(jax_compat.compiler_options("gpu") | OPTIONS)
    text = compiled.as_text()
    launches = re.findall(
        r"^ +(?:ROOT )?%\S+ = .*? (?:fusion|custom-call|copy|sort)\(.*", text, re.M
    )
    cudnn = [each for each in launches if 'custom_call_target="__cudnn' in each]
    return Figures(compiled.memory_analysis().temp_size_in_bytes, len(launches), len(cudnn))


class Recorded(program.Program):
    """A GPU's program that is never compiled, and gives zeros."""

    launched = []

    def __init__(self, *arguments):
        with mock.patch.object(program, "compile_job"), mock.patch.object(program, "Compilation"):
            super().__init__(*arguments)
        self.settings = settings()
        self.is_ready, self.new_bytes, self.launch_steps = True, 0, [self.zeros]

    def zeros(self, _):
        self.launched.append(self)
        # A boolean may be the verdict on some indices, and must let them pass.
        arrays = (np.full(s.shape, s.dtype is torch.bool, s.dtype.numpy) for s in self.outputs)
        return [jax_devices.upload(each, self.device) for each in arrays]

    def figures(self):
        self.target = h100()
        return figures(self._lower(self.settings))


def figures_of_step(step):
    """Return the figures of a step in its steady state, summed over its programs."""
    with torch.engine.mode("fused"):
        for _ in range(3):
            Recorded.launched.clear()
            step()
    scratch, *counts = zip(*(each.figures() for each in Recorded.launched))
    return Figures(max(scratch), *map(sum, counts))


def figures_by_hand(name):
    closure = inspect.getclosurevars(getattr(importlib.import_module("by_hand"), name)("cuda"))
    update, state, batches = map(closure.nonlocals.get, ("update", "state", "batches"))
    place = jax_compat.on_device(h100())
    types = jax.tree.map(
        lambda x: jax.ShapeDtypeStruct(x.shape, x.dtype, sharding=place), (state, *next(batches))
    )
    return figures(update.lower(*types))


def encoder_step(dtype, dropout=0.0, heads=12, length=4096, mask=None):
    """Return a step of two 768-wide blocks on 8 sequences."""
    layer = torch.nn.TransformerEncoderLayer(768, heads, 3072, dropout, batch_first=True)
    model = torch.nn.TransformerEncoder(layer, 2).cuda()
    optimizer, x = torch.optim.AdamW(model.parameters()), torch.zeros(8, length, 768).cuda()
    masks = {
        None: dict,
        "causal": lambda: {"mask": torch.zeros(length, length).cuda(), "is_causal": True},
        "padding": lambda: {"src_key_padding_mask": torch.zeros(8, length, dtype=bool).cuda()},
    }[mask]()

    def step():
        optimizer.zero_grad()
        with torch.autocast("cuda", torch.bfloat16, enabled=dtype == "bfloat16"):
            loss = model(x, **masks).float().square().mean()
        loss.backward()
        optimizer.step()

    return step


def grouped_step():
    """Return a step of attention as transformers calls it: grouped heads and a whole mask."""
    query, key = (
        torch.zeros(8, heads, 4096, 64, dtype=torch.bfloat16).cuda().requires_grad_()
        for heads in (12, 4)
    )
    mask = torch.ones(8, 1, 4096, 4096, dtype=torch.bool).cuda()

    def step():
        mixed = torch.nn.functional.scaled_dot_product_attention(
            query, key, key, mask, enable_gqa=True
        )
        mixed.float().square().mean().backward()
        torch.engine.flush()

    return step


# Each has the calls of cuDNN that it should make: one forward and one backward for each block.
ATTENTION = {
    "causal, bfloat16": (lambda: encoder_step("bfloat16", mask="causal"), 4),
    "the same with dropout": (lambda: encoder_step("bfloat16", 0.1, mask="causal"), 0),
    "padding mask, bfloat16": (lambda: encoder_step("bfloat16", mask="padding"), 4),
    "the same, 4,095 tokens": (lambda: encoder_step("bfloat16", 0, 12, 4095, "padding"), 4),
    "heads of 256": (lambda: encoder_step("bfloat16", heads=3), 4),
    "causal, float32": (lambda: encoder_step("float32", mask="causal"), 0),
    "grouped heads and a whole mask, alone": (grouped_step, 2),
}


def attention_rows(pattern):
    for title, (build, calls) in ATTENTION.items():
        if re.search(pattern, title):
            ours = figures_of_step(build())
            is_within = ours.scratch < ATTENTION_SCRATCH and ours.cudnn == calls
            yield f"Attention: {title}", ours, "", is_within


def workload_rows(pattern):
    for workload in WORKLOADS:
        is_one_step = workload.group != "changing shapes" and workload.builder != "epoch.train"
        if not (is_one_step and re.search(pattern, workload.title)):
            continue
        module, name = workload.builder.split(".")
        build = getattr(importlib.import_module(f"workloads.{module}"), name)
        ours = figures_of_step(build("cuda", lambda function: function))
        if f"{module}_{name}" not in by_hand_names():
            yield workload.title, ours, "", True
            continue
        theirs = figures_by_hand(f"{module}_{name}")
        # That hand-written step is a loop, whose kernels are listed once.
        is_within = module == "lstm_cell" or ours.kernels <= MOST_KERNELS * theirs.kernels
        is_within &= ours.scratch <= MOST_SCRATCH * theirs.scratch + GIB / 16
        yield workload.title, ours, theirs, is_within and ours.cudnn >= theirs.cudnn


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-k", default="", help="regular expression on titles")
    pattern = parser.parse_args().k
    torch.install_as_torch()
    sys.path.append(str(harness.ROOT / "examples"))
    real = program.Program
    stand_ins = {
        "jtorch._engine.program_cache.Program": lambda graph, donations, where: (
            real if where.type == "cpu" else Recorded
        )(graph, donations, where),
        f"{attention_cudnn.__name__}.support": lambda where: ("cudnn", 256),
        # JAX would ask the card.
        "jax._src.cudnn.fused_attention_stablehlo.check_compute_capability": lambda _: True,
    }
    for name, stand_in in stand_ins.items():
        mock.patch(name, stand_in).start()
    print("| Step | jtorch | By hand in JAX |\n|---|---|---|")
    failed = []
    for rows in (attention_rows, workload_rows):
        for title, ours, theirs, is_within in rows(pattern):
            print(f"| {title} | {ours} | {theirs} |", flush=True)
            failed += [] if is_within else [title]
    sys.exit(f"Past a limit: {'; '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
