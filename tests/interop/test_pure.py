"""Modules and functions of tensors under JAX's transforms, with its 64-bit types off."""

import dataclasses
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
from jax import lax

import jtorch
import jtorch.nn.functional as F
from jtorch import nn
from jtorch.interop import from_jax, to_jax, to_jax_function, to_jax_module
from tests.helpers import python

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def assert_close(actual, expected):
    plain = lambda x: np.array(x.tolist()) if isinstance(x, jtorch.Tensor) else x  # noqa: E731
    actual, expected = jax.tree.map(plain, (actual, expected))
    jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, 1e-4, 1e-5), actual, expected)


class Recurrent(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed, self.lstm, self.head = nn.Embedding(7, 4), nn.LSTM(4, 4), nn.Linear(4, 7)
        self.head.weight = self.embed.weight

    def forward(self, tokens):
        return self.head(self.lstm(self.embed(tokens))[0])


MODELS = {
    "convolution": lambda: (
        nn.Sequential(nn.Conv2d(2, 3, 3), nn.BatchNorm2d(3), nn.ReLU(True), nn.MaxPool2d(2)),
        jtorch.randn(3, 2, 6, 6),
    ),
    "cumulative average": lambda: (nn.BatchNorm1d(2, momentum=None), jtorch.randn(3, 2)),
    "transformer": lambda: (nn.TransformerEncoderLayer(8, 2, 16, 0), jtorch.randn(3, 2, 8)),
    "tied LSTM": lambda: (Recurrent(), jtorch.randint(7, (5, 2))),
    "spectral norm": lambda: (
        nn.utils.parametrizations.spectral_norm(nn.Linear(3, 4)),
        jtorch.randn(2, 3),
    ),
}


@pytest.mark.parametrize("name", MODELS)
def test_a_module_gives_its_own_outputs_gradients_and_buffers(name):
    jtorch.manual_seed(0)
    module, x = MODELS[name]()
    apply, params, buffers = to_jax_module(module)

    def loss(params):
        output, updated = apply(params, buffers, to_jax(x))
        return jnp.sin(output).sum(), (output, updated)

    grads, (output, updated) = jax.jit(jax.grad(loss, has_aux=True))(params)
    expected = module(x)
    expected.sin().sum().backward()
    assert_close((output, updated), (expected, dict(module.named_buffers())))
    assert_close(grads, {name: each.grad for name, each in module.named_parameters()})


def tensor_form(x, label):
    return F.cross_entropy(x.double().tanh().cumsum(0) * 0.5, label).float() + x[x.argmax()]


def jax_form(x, label):
    return -jax.nn.log_softmax(jnp.tanh(x).cumsum() * 0.5)[label] + x.max()


def scanned(f):
    return lambda x, n: lax.scan(lambda c, _: (c * f(c, n), None), x, length=2)[0].sum()


def batched(f):
    return lambda x, n: jax.vmap(f)(jnp.stack([x, -x]), jnp.stack([n, n + 1]))


TRANSFORMS = {
    "none": lambda f: f,
    "grad": jax.grad,
    "grad of jit": lambda f: jax.grad(jax.jit(f)),
    "vmap of jit": lambda f: batched(jax.jit(f)),
    "vmap of grad": lambda f: jax.jit(batched(jax.grad(f))),
    "grad of scan": lambda f: jax.grad(scanned(f)),
    "grad of remat": lambda f: jax.grad(jax.checkpoint(f)),
    "hessian": lambda f: jax.jit(jax.hessian(f)),
    "reverse twice": lambda f: jax.jit(jax.jacrev(jax.grad(f))),
}


@pytest.mark.parametrize("name", TRANSFORMS)
def test_64_bit_work_inside_survives_the_callers_transforms(name):
    transform, arguments = TRANSFORMS[name], (jnp.array([0.3, -1.0, 0.8]), jnp.array(1))
    expected = jax.jit(transform(jax_form))(*arguments)
    assert_close(transform(to_jax_function(tensor_form))(*arguments), expected)


class Reverse(jtorch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        return x.view_as(x)

    @staticmethod
    def backward(ctx, grad):
        return -grad.clamp(-1, 1)


def clip_weights(x):
    x.data.clamp_(-0.5, 0.5)
    return x * x


def written_into_zeros(x):
    out = jtorch.zeros(2, 4)
    out[0], out[1, :2] = x[0] * 2, x.detach()[1, 2:]
    return out * x[:2]


def own_gradient(x):
    return jtorch.autograd.grad(x.sin().sum(), x, create_graph=True)[0]


SAMPLES = {
    "detach": lambda x: x + (x.round() - x).detach(),
    "Function": lambda x: Reverse.apply(x) * 5,
    "untracked write": clip_weights,
    "written into zeros": written_into_zeros,
    "own gradient": own_gradient,
    "vmap": lambda x: jtorch.vmap(lambda row: row * x[0].detach() + x[1])(x),
    "sort": lambda x: x.sort(1).values * x.topk(4).indices + x.max(0).values,
    "scatter": lambda x: x.scatter_add(1, x.argsort(), x).index_select(0, jtorch.tensor([2, 0])),
    "integers": lambda x: x * ((x * 9).long() // 2 % 3 + F.one_hot(x.argmin(1), 4)),
    "cholesky": lambda x: jtorch.linalg.cholesky(x @ x.T + jtorch.eye(3)).inverse(),
    "matrix_exp": lambda x: jtorch.vmap(jtorch.matrix_exp)(x.reshape(3, 2, 2)),
    "fft": lambda x: jtorch.view_as_real(jtorch.fft.rfft(x)).abs(),
    "interpolate": lambda x: F.interpolate(x[None], scale_factor=1.5, mode="linear"),
    "moments": lambda x: x.var(0) + x.logsumexp(0) + x.median() + x.cummax(0).values,
    "masks": lambda x: x.masked_fill(jtorch.ones(3, 4).triu(1).bool(), -9).softmax(-1),
    "distribution": lambda x: jtorch.distributions.Normal(x[0], x[1].exp()).log_prob(x),
}


@pytest.mark.parametrize("name", SAMPLES)
def test_ops_and_their_gradients_are_the_same_under_jit(name):
    leaf = jtorch.randn(3, 4, generator=jtorch.Generator().manual_seed(1), requires_grad=True)
    pure = to_jax_function(SAMPLES[name])
    found = jax.jit(jax.value_and_grad(lambda x: jnp.sin(pure(x)).sum()))(to_jax(leaf))
    expected = SAMPLES[name](leaf.clone()).sin().sum()
    assert_close(found, (expected, *jtorch.autograd.grad(expected, leaf)))


def test_optax_follows_jtorchs_own_optimizer():
    jtorch.manual_seed(0)
    model, x = nn.Sequential(nn.Linear(3, 8), nn.GELU(), nn.Linear(8, 1)), jtorch.randn(16, 3)
    (apply, params, buffers), adam = to_jax_module(model), optax.adam(0.01)
    optimizer = jtorch.optim.Adam(model.parameters(), 0.01)
    for _ in range(5):  # This must not disturb the arrays that were exported.
        optimizer.zero_grad()
        model(x).square().mean().backward()
        optimizer.step()

    def step(carry, _):
        params, state = carry
        grads = jax.grad(lambda p: (apply(p, buffers, to_jax(x))[0] ** 2).mean())(params)
        updates, state = adam.update(grads, state)
        return (optax.apply_updates(params, updates), state), None

    (params, _), _ = lax.scan(step, (params, adam.init(params)), length=5)
    assert_close(params, dict(model.named_parameters()))


def test_random_ops_depend_on_the_key_alone():
    noise = jax.jit(to_jax_function(lambda x: (F.dropout(x), F.dropout(x), jtorch.randn_like(x))))
    state, x = jtorch.get_rng_state(), jnp.ones(4000)
    first, again, other = (np.array(noise(x, rng=jax.random.key(seed))) for seed in (0, 0, 1))
    np.testing.assert_array_equal(first, again)
    correlations = np.corrcoef([*first, *other]) - np.eye(6)
    assert abs(correlations).max() < 0.06
    np.testing.assert_allclose([first.mean(1), first.std(1)], [[1, 1, 0], [1, 1, 1]], atol=0.06)
    assert jtorch.equal(state, jtorch.get_rng_state())


def test_dropout_needs_a_key_only_in_training():
    module = nn.Dropout()
    apply, _, _ = to_jax_module(module)
    with pytest.raises(RuntimeError, match="rng="):
        apply({}, {}, jnp.ones(2))
    module.eval()
    assert apply({}, {}, jnp.ones(2))[0].tolist() == [1, 1]


@pytest.mark.parametrize("read", [float, bool, jtorch.nonzero, jtorch.Tensor.tolist, to_jax])
def test_reading_a_value_in_a_trace_is_a_clear_error(read):
    with pytest.raises(RuntimeError, match="cannot be read inside a function that JAX traces"):
        jax.jit(to_jax_function(lambda x: read(x.sum())))(jnp.ones(2))
    assert (jtorch.ones(2) + 1).tolist() == [2, 2]


def test_a_write_to_an_outside_tensor_is_refused_and_undone():
    total = jtorch.zeros(2)
    with pytest.raises(RuntimeError, match="from outside"):
        to_jax_function(total.add_)(jnp.ones(2))
    assert total.tolist() == [0, 0]


def test_tensors_come_back_from_inside_dataclasses_and_subclasses_of_dict():
    Output = dataclasses.make_dataclass("Output", ["logits", "extras"], frozen=True)
    Extras = type("Extras", (dict,), {})
    pure = to_jax_function(lambda x: Output(x * 2, Extras(z=x.sum(), a=None)))
    assert jax.grad(lambda x: pure(x).logits[0] + pure(x).extras["z"])(jnp.ones(2)).tolist() == [
        3,
        1,
    ]
    assert list(pure(jnp.ones(2)).extras) == ["z", "a"]


def test_code_can_ask_whether_to_skip_its_reads():
    def scaled(x):
        return x if not jtorch.compiler.is_compiling() and x.max() <= 1 else x / x.max()

    assert jax.jit(to_jax_function(scaled))(jnp.array([1.0, 2.0])).tolist() == [0.5, 1]
    assert not jtorch.compiler.is_compiling()


def test_missing_parameters_are_named():
    apply, params, _ = to_jax_module(nn.Linear(2, 2))
    with pytest.raises(RuntimeError, match=r"Missing.*bias"):
        apply({"weight": params["weight"]}, {}, jnp.ones(2))


def test_64_bit_results_never_narrow_silently():
    square = jax.jit(jax.vmap(to_jax_function(lambda n: n * n)))
    assert square(jnp.array([3, -40000])).tolist() == [9, 1600000000]
    with pytest.raises(Exception, match="does not fit in 32 bits"):
        square(jnp.array([3, 2**20])).tolist()
    with pytest.raises(TypeError, match="jax_enable_x64"):
        to_jax_function(lambda x: x.double())(jnp.ones(1))
    with jax.enable_x64(True):
        assert square(jnp.array([2**20])).tolist() == [2**40]


def test_an_index_out_of_range_never_gives_a_plausible_result():
    apply, params, _ = to_jax_module(nn.Embedding(3, 2))
    found = jax.vmap(jax.value_and_grad(lambda p, i: apply(p, {}, i)[0].sum()), (None, 0))
    values, grads = jax.jit(found)(params, jnp.array([2, 3, -1]))
    assert np.isnan(values).tolist() == [False, True, True]
    assert np.isfinite(grads["weight"][0]).all()
    pick = jax.jit(to_jax_function(lambda table, index: table.gather(0, index) > 0))
    assert pick(jnp.arange(2), jnp.array([1, 0])).tolist() == [True, False]
    with pytest.raises(Exception, match="index out of range"):
        pick(jnp.arange(2), jnp.array([2, 0])).tolist()


def test_a_module_with_integer_buffers_and_inputs_can_be_exported():
    module = nn.Sequential(nn.Embedding(3, 2), nn.BatchNorm1d(2)).eval()
    (apply, *state), tokens = to_jax_module(module), jnp.array([2, 0])
    exported = jax.export.export(jax.jit(apply))(*state, tokens)
    assert_close(exported.call(*state, tokens)[0], module(from_jax(tokens)))


@pytest.mark.usefixtures("engine")
def test_ordinary_tensor_code_runs_inside_a_jax_trace():
    kept = []

    def function(x):
        kept.append(from_jax(outer) @ jtorch.ones(2, 2) + jtorch.arange(2))
        return x * to_jax(kept[0]) * kept[0].sum().item() + to_jax(jtorch.tensor([1, 2]))

    outer = jnp.ones(2)
    assert jax.jit(function)(jnp.ones(2)).tolist() == [11, 17]
    assert (kept[0] * 2).tolist() == [4, 6]


def test_parameters_shard_over_four_devices():
    variables = {"JAX_NUM_CPU_DEVICES": "4", "JAX_PLATFORMS": "cpu"}
    done = python(Path(__file__).with_name("sharded.py"), **variables)
    assert done.returncode == 0, done.stderr
