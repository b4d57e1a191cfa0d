"""Checks, in a process with four devices, that sharded parameters give the same gradients."""

import jax
import numpy as np
from jax.sharding import AxisType, NamedSharding
from jax.sharding import PartitionSpec as P

import jtorch
from jtorch import nn
from jtorch.interop import to_jax, to_jax_module

jtorch.manual_seed(0)
x = to_jax(jtorch.randn(8, 4, 8))
MODELS = {
    AxisType.Auto: nn.Sequential(nn.Linear(8, 16), nn.ReLU(), nn.Linear(16, 4), nn.BatchNorm1d(4)),
    AxisType.Explicit: nn.TransformerEncoderLayer(8, 2, 16),
}
for kind, model in MODELS.items():
    apply, params, buffers = to_jax_module(model)

    @jax.jit
    def gradient(params, buffers, x, apply=apply):
        def loss(params):
            output, updated = apply(params, buffers, x, rng=jax.random.key(0))
            return jax.numpy.sin(output).sum(), updated

        return jax.grad(loss, has_aux=True)(params)

    expected = gradient(params, buffers, x)
    mesh = jax.make_mesh((4,), ("devices",), (kind,))
    rows = NamedSharding(mesh, P("devices"))
    with jax.set_mesh(mesh):
        whole = jax.device_put(buffers, NamedSharding(mesh, P()))
        found = gradient(jax.device_put(params, rows), whole, jax.device_put(x, rows))
    assert any(not grad.sharding.is_fully_replicated for grad in found[0].values())
    jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, 1e-3, 1e-4), found, expected)
