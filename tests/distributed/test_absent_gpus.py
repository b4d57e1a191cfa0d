"""The collectives compile for eight H100s that are not there. This needs only JAX's CUDA plugin."""

import importlib.util

import pytest

from tests.helpers import ROOT

pytestmark = pytest.mark.skipif(
    not importlib.util.find_spec("jax_cuda13_plugin"), reason="needs the cuda extra"
)

COMPILES = """
import re, sys
import jax, numpy as np
from jax.experimental import topologies
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from jtorch._engine.platform import jax_compat
from jtorch.distributed import ReduceOp, _programs
from jtorch.distributed._communicator import traced

config = open(sys.argv[1]).read()
gpus = topologies.get_topology_desc(platform="cuda", target_config=config, topology="1x1x8").devices
options = jax_compat.compiler_options("gpu")
options |= {"xla_gpu_autotune_level": 0, "xla_gpu_enable_triton_gemm": False}
cases = [("all_gather",), ("all_to_all",), ("broadcast", 1), ("scatter", 1)]
cases += [(name, op) for name in ("all_reduce", "reduce_scatter") for op in list(ReduceOp)[:5]]
# All eight, and the two groups of a mesh of two by four.
for devices, dtype in [(gpus, "float32"), (gpus[4:], "bfloat16"), (gpus[1::4], "int64")]:
    mesh = Mesh(np.array(devices), (_programs.AXIS,))
    sharding = NamedSharding(mesh, PartitionSpec(_programs.AXIS))
    for name, *arguments in cases:
        with jax.enable_x64(True):
            shape = len(devices) ** 2, 4096
            argument = jax.ShapeDtypeStruct(shape, jax.numpy.dtype(dtype), sharding=sharding)
            lowered = traced(getattr(_programs, name), argument, arguments).lower()
            text = lowered.compile(options).as_text()
        found = re.findall(r" (all-(?:gather|reduce|to-all)|reduce-scatter)(?:-start)?\\(", text)
        print("compiled", len(devices), name, *arguments, *set(found))
"""


def test_each_program_compiles_to_its_collective(python):
    config = ROOT / "benchmarks/h100.txtpb"
    status, output = python("-c", COMPILES, config, JAX_PLATFORMS="cpu").finish()
    assert status == 0, output
    lines = [line.split()[1:] for line in output.splitlines() if line.startswith("compiled")]
    assert len(lines) == 3 * 14 and all("-" in line[-1] for line in lines), output
    for size in ("8", "4", "2"):
        assert [size, "all_gather", "all-gather"] in lines
        assert [size, "all_reduce", "ReduceOp.SUM", "all-reduce"] in lines
        assert [size, "reduce_scatter", "ReduceOp.SUM", "reduce-scatter"] in lines
