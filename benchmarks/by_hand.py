"""Some of the workloads, hand-written as one jitted JAX step: the speed of free recording."""

import itertools

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

random = np.random.default_rng(0)
jax.config.update("jax_default_matmul_precision", "highest")


def _weights(*shape):
    return random.standard_normal(shape, np.float32) / np.float32(np.prod(shape[:-1]) ** 0.5)


def _dense(inputs, outputs):
    return _weights(inputs, outputs), np.zeros(outputs, np.float32)


def _affine(width):
    return np.ones(width, np.float32), np.zeros(width, np.float32)


def _linear(x, layer):
    return x @ layer[0] + layer[1]


def _normalise(x, axes, layer):
    return jax.nn.standardize(x, axes) * layer[0] + layer[1]


def _convolve(x, kernel, stride=1, padding="SAME"):
    return lax.conv_general_dilated(
        x, kernel, (stride, stride), padding, dimension_numbers=("NHWC", "HWIO", "NHWC")
    )


def _training(forward, params, inputs, label_shape, classes):
    """Return a step of clipping and AdamW, as the workloads' loop does."""

    def loss_of(params, x, y):
        logs = jax.nn.log_softmax(forward(params, x))
        return -jnp.take_along_axis(logs, y[..., None], -1).mean()

    @jax.jit(donate_argnums=0)
    def update(state, x, y):
        params, means, squares, count = state
        loss, grads = jax.value_and_grad(loss_of)(params, x, y)
        norm = jnp.sqrt(sum(jnp.sum(grad**2) for grad in jax.tree.leaves(grads)))
        grads = jax.tree.map(lambda grad: grad * jnp.minimum(1, 1 / (norm + 1e-6)), grads)
        means = jax.tree.map(lambda mean, grad: 0.9 * mean + 0.1 * grad, means, grads)
        squares = jax.tree.map(lambda old, grad: 0.999 * old + 0.001 * grad**2, squares, grads)
        rate = 1e-3 * 0.999**count
        size = rate * jnp.sqrt(1 - 0.999 ** (count + 1)) / (1 - 0.9 ** (count + 1))
        params = jax.tree.map(
            lambda p, m, s: p * (1 - 0.01 * rate) - size * m / (jnp.sqrt(s) + 1e-8),
            *(params, means, squares),
        )
        return (params, means, squares, count + 1), loss

    zeros = [jax.tree.map(jnp.zeros_like, params) for _ in range(2)]
    state = jax.tree.map(jnp.array, params), *zeros, jnp.zeros(())
    batches = [(inputs(), random.integers(classes, size=label_shape, dtype="i")) for _ in range(64)]
    batches = itertools.cycle(batches)

    def step():
        nonlocal state
        state, loss = update(state, *next(batches))
        return loss.item()

    return step


def _noise(*shape):
    return lambda: random.standard_normal(shape, np.float32)


def _perceptron(batch, *sizes):
    def forward(layers, x):
        for layer in layers[:-1]:
            x = jax.nn.relu(_linear(x, layer))
        return _linear(x, layers[-1])

    layers = [_dense(*pair) for pair in itertools.pairwise(sizes)]
    return _training(forward, layers, _noise(batch, sizes[0]), batch, sizes[-1])


def mlp_small(device):
    return _perceptron(64, 8, 64, 64, 4)


def mlp_large(device):
    return _perceptron(128, 784, 512, 256, 10)


def lstm_cell_train(device):
    def forward(params, sequences):
        def cell(state, x):
            i, f, g, o = jnp.split(_linear(x, params[0]) + _linear(state[0], params[1]), 4, -1)
            memory = jax.nn.sigmoid(f) * state[1] + jax.nn.sigmoid(i) * jnp.tanh(g)
            return (jax.nn.sigmoid(o) * jnp.tanh(memory), memory), None

        state, _ = lax.scan(cell, (jnp.zeros((32, 64)),) * 2, sequences.swapaxes(0, 1))
        return _linear(state[0], params[2])

    params = [_dense(64, 256), _dense(64, 256), _dense(64, 10)]
    return _training(forward, params, _noise(32, 32, 64), 32, 10)


def cnn_train(device):
    def forward(params, x):
        for kernel, bias in params[:2]:
            x = jax.nn.relu(_convolve(x, kernel, padding="VALID") + bias)
        x = x.reshape(64, 12, 2, 12, 2, 64).max((2, 4)).reshape(64, -1)
        return _linear(jax.nn.relu(_linear(x, params[2])), params[3])

    params = [(_weights(3, 3, a, b), np.zeros(b, np.float32)) for a, b in ((1, 32), (32, 64))]
    params += [_dense(9216, 128), _dense(128, 10)]
    return _training(forward, params, _noise(64, 28, 28, 1), 64, 10)


def resnet_train(device):
    def unit(inputs, outputs, size=3):
        return _weights(size, size, inputs, outputs), _affine(outputs)

    def apply(x, unit):
        widens = x.shape[-1] * 2 == unit[0].shape[-1]
        return _normalise(_convolve(x, unit[0], 1 + widens), (0, 1, 2), unit[1])

    def forward(params, x):
        stem, blocks, head = params
        x = jax.nn.relu(apply(x, stem))
        for first, second, shortcut in blocks:
            skipped = apply(x, shortcut) if shortcut else x
            x = jax.nn.relu(apply(jax.nn.relu(apply(x, first)), second) + skipped)
        return _linear(x.mean((1, 2)), head)

    width, batch = (16, 32) if device == "cpu" else (64, 128)
    widths = itertools.pairwise(width * times for times in (1, 1, 1, 2, 2, 4, 4))
    blocks = [(unit(a, b), unit(b, b), unit(a, b, 1) if a != b else None) for a, b in widths]
    params = unit(3, width), blocks, _dense(4 * width, 10)
    return _training(forward, params, _noise(batch, 32, 32, 3), batch, 10)


def gpt_train(device):
    layers, width, heads, *shape = (4, 128, 4, 12, 64) if device == "cpu" else (6, 384, 6, 64, 256)

    def forward(params, tokens):
        if device != "cpu":
            params = jax.tree.map(lambda p: p.astype(jnp.bfloat16), params)
        table, positions, blocks, norm, head = params
        x = table[tokens] + positions
        for first, qkv, mix, second, up, down in blocks:
            parts = jnp.split(
                _linear(_normalise(x, -1, first), qkv).reshape(*shape, 3 * heads, -1), 3, 2
            )
            x += _linear(jax.nn.dot_product_attention(*parts, is_causal=True).reshape(x.shape), mix)
            x += _linear(jax.nn.gelu(_linear(_normalise(x, -1, second), up), False), down)
        return (_normalise(x, -1, norm) @ head).astype(jnp.float32)

    def block():
        attention = _affine(width), _dense(width, 3 * width), _dense(width, width)
        return *attention, _affine(width), _dense(width, 4 * width), _dense(4 * width, width)

    blocks = [block() for _ in range(layers)]
    params = (
        _weights(96, width),
        _weights(shape[1], width),
        blocks,
        _affine(width),
        _weights(width, 96),
    )
    return _training(forward, params, lambda: random.integers(96, size=shape, dtype="i"), shape, 96)
