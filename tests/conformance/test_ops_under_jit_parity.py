"""Entries of PyTorch's op table, and their gradients, under `jax.jit` with 64-bit types off.

This takes every 30th entry. Set `JIT_STRIDE=1` to take them all.
"""

import os
import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import torch

import jtorch
from jtorch.interop import from_jax, to_jax, to_jax_function
from tests.conformance.calls import UNINITIALISED, invoke, public_call
from tests.conformance.compare import Skip, leaves, lookup, rebuild, reference, to_numpy
from tests.conformance.suites import SUITES

# A pure function cannot read values, return 64 bits, or be handed int32 as int32.
REFUSALS = re.compile("cannot be read inside|Turn on jax_enable_x64|pivots must be torch.int32")
# The mathematics leaves the signs or the order of their results open.
AMBIGUOUS = re.compile("eig|svd|pca")


def as_function(dotted, args, kwargs):
    """Return a call as a function of its tensors, and those tensors."""
    found, nesting = jax.tree.flatten(rebuild(jtorch, [args, kwargs], []))

    def function(*tensors):
        given = iter(tensors)
        filled = (next(given) if isinstance(each, jtorch.Tensor) else each for each in found)
        args, kwargs = nesting.unflatten(filled)
        if dotted.endswith(".__get__"):
            return [getattr(args[0], dotted.split(".")[2])]
        results = leaves(lookup(jtorch, dotted)(*args, **kwargs))
        return [each for each in results if isinstance(each, jtorch.Tensor)]

    return function, [each for each in found if isinstance(each, jtorch.Tensor)]


def weighted_sum(results):
    def weights(y):
        return np.cos(np.arange(y.size, dtype="f")).reshape(y.shape)

    return sum(((y.real * weights(y)).sum() for y in results if y.dtype.kind in "fc"), 0.0)


def check(op, sample):
    call = public_call(op, sample)
    reference(lambda: invoke(torch, *call))
    function, tensors = as_function(*call)
    state, expected = jtorch.get_rng_state(), function(*tensors)
    is_repeatable = jtorch.equal(state, jtorch.get_rng_state())
    varying = {at: each for at, each in enumerate(tensors) if each.requires_grad}

    def total(chosen, arrays):
        merged = [chosen.get(at, each) for at, each in enumerate(arrays)]
        results = to_jax_function(function)(*merged, rng=jax.random.key(0))
        return weighted_sum(results), results

    arrays = [*map(to_jax, tensors)]
    grads, results = jax.jit(jax.grad(total, has_aux=True))({i: arrays[i] for i in varying}, arrays)
    assert [each.shape for each in results] == [each.shape for each in expected]
    if not is_repeatable or AMBIGUOUS.search(op.name):
        return
    pairs = list(zip(results, expected))
    if outputs := [each for each in expected if each.requires_grad]:
        seeds = jax.grad(weighted_sum)([jnp.zeros_like(to_jax(each)) for each in outputs])
        wanted = jtorch.autograd.grad(
            outputs, [*varying.values()], [*map(from_jax, seeds)], materialize_grads=True
        )
        pairs += zip(grads.values(), wanted)
    for have, want in pairs:
        np.testing.assert_allclose(to_numpy(from_jax(have)), to_numpy(want), 2e-3, 2e-3)


@pytest.mark.filterwarnings("ignore")
def test_ops_give_what_they_give_on_tensors_or_refuse_clearly():
    agreed, refused, failed = [], [], []
    for name, op in SUITES["ops"].entries()[:: int(os.environ.get("JIT_STRIDE", 30))]:
        if torch.float32 not in op.supported_dtypes("cpu") or UNINITIALISED.search(name):
            continue
        torch.manual_seed(0)
        samples = list(op.sample_inputs("cpu", torch.float32, requires_grad=op.supports_autograd))
        try:
            check(op, samples[len(samples) // 2])
            agreed.append(name)
        except Skip:
            continue
        except Exception as error:
            (refused if REFUSALS.search(str(error)) else failed).append(f"{name}: {error}"[:300])
    print(f"{len(agreed)} agree, and {len(refused)} are refused")
    assert not failed, "\n".join(failed)
    assert len(agreed) > 4 * len(refused)
