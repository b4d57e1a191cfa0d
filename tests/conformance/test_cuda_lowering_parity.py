"""Every op of PyTorch's table, and its gradient, lowers for CUDA. That needs no GPU or plugin."""

import contextlib
import functools

import jax
import pytest
import torch

import jtorch
from jtorch._core.settings import settings
from jtorch._engine import events
from jtorch._engine.symbolic_trace import abstract, tracing
from jtorch._engine.xla_backend.passes.rewrite import rewrite
from tests.conformance.calls import invoke, public_call
from tests.conformance.compare import Skip, leaves, reference
from tests.conformance.known_failures import KNOWN_FAILURES
from tests.conformance.suites import SUITES, summary

SHARDS = 4


def kernels_of(call):
    """Return the kernels that a call and its gradient run on a GPU."""
    seen = []
    events.observers.append(seen.append)
    try:
        with jtorch.engine.mode("host"):
            result, _ = invoke(jtorch, *call, prepare=lambda tensor: tensor.cuda())
            tracked = [each for each in leaves(result) if getattr(each, "requires_grad", False)]
            with contextlib.suppress(NotImplementedError):
                jtorch.autograd.backward(tracked, [*map(jtorch.ones_like, tracked)])
            jtorch.engine.flush()
    finally:
        events.observers.pop()
    ran = [each for each in seen if each.work is not None and each.work.device.type == "cuda"]
    return [
        kernel for each in ran for kernel in (each.graph.kernels if each.graph else [each.work])
    ]


def lower(kernels):
    def program(*operands):
        return [
            rewrite(jax.make_jaxpr(kernel.function)(*arrays), "gpu", arrays)
            for kernel, arrays in zip(kernels, operands)
        ]

    with tracing(settings()):
        types = [[*map(abstract, kernel.inputs)] for kernel in kernels]
        jax.jit(program).trace(*types).lower(lowering_platforms=("cuda",))


def call_of(op):
    """Return a call whose first tensor has several elements, if there is one."""
    dtypes = [each for each in (torch.float32, torch.int64) if each in op.supported_dtypes("cpu")]
    for dtype in dtypes[:1]:
        grad = op.supports_autograd and dtype in op.supported_backward_dtypes("cpu")
        for sample in op.sample_inputs("cpu", dtype, requires_grad=grad):
            if not torch.is_tensor(sample.input) or sample.input.numel() > 1:
                call = public_call(op, sample)
                reference(functools.partial(invoke, torch, *call))  # Skips what PyTorch refuses.
                return call
    raise Skip


@pytest.mark.parametrize("shard", range(SHARDS))
def test_every_op_lowers_for_cuda(shard):
    failures, lowered = [], set()
    for label, op in SUITES["ops"].entries()[shard::SHARDS]:
        try:
            if label not in KNOWN_FAILURES["ops"]:
                kernels = [each for each in kernels_of(call_of(op)) if each not in lowered]
                lowered.update(kernels)
                lower(kernels)
        except Skip:
            continue
        except Exception as error:
            failures.append(f"{label}: {summary(error)}")
    assert not failures, "\n".join(failures)
    assert len(lowered) > 100
