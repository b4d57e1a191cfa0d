"""Function transforms against torch.func. With `--pure`: modules as JAX functions against JAX."""

import itertools
import statistics
import sys

import harness

_STEPS = 100


def steady(step, warmup=300):
    """Return the time of one call, once every path has settled."""

    def many():
        for _ in range(_STEPS):
            step()

    return harness.seconds(many, warmup=warmup // _STEPS) / _STEPS


def finished(result):
    """Wait for a tensor or a dict of them. All are still held, so none can be left uncomputed."""
    last = result
    while isinstance(last, dict):
        *_, last = last.values()
    return last[(0,) * last.ndim].item()


def classifier(torch, model):
    """Return a model's loss as a function of its parameters, and those."""

    def loss(params, x, labels):
        logits = torch.func.functional_call(model, params, (x,))
        return torch.nn.functional.cross_entropy(logits, labels)

    return loss, {name: value.detach() for name, value in model.named_parameters()}


def mlp(torch, *widths):
    layers = []
    for before, after in itertools.pairwise(widths):
        layers += [torch.nn.Linear(before, after), torch.nn.Tanh()]
    return torch.nn.Sequential(*layers[:-1])


def per_sample_gradients(*widths, batch):
    def case(torch):
        loss, params = classifier(torch, mlp(torch, *widths))
        x, labels = torch.randn(batch, 1, widths[0]), torch.randint(widths[-1], (batch, 1))
        gradients = torch.vmap(torch.func.grad(loss), (None, 0, 0))
        return steady(lambda: finished(gradients(params, x, labels)))

    return case


def clipped_gradients(torch):
    """Take the step of differentially private training: clip each sample's gradient, and sum."""
    loss, params = classifier(torch, mlp(torch, 64, 128, 10))
    x, labels = torch.randn(64, 1, 64), torch.randint(10, (64, 1))
    gradients = torch.vmap(torch.func.grad(loss), (None, 0, 0))

    def step():
        found = gradients(params, x, labels)
        norms = sum(each.flatten(1).square().sum(1) for each in found.values()).sqrt()
        scales = norms.clamp(min=1).reciprocal()
        return {name: torch.tensordot(scales, each, 1) for name, each in found.items()}

    return steady(lambda: finished(step()))


def hessian_by_parameters(torch):
    loss, params = classifier(torch, mlp(torch, 8, 16, 4))
    x, labels = torch.randn(32, 8), torch.randint(4, (32,))
    hessian = torch.func.hessian(loss)
    return steady(lambda: finished(hessian(params, x, labels)))


def hessian_by_input(torch):
    model, x = mlp(torch, 16, 64, 64, 1).requires_grad_(False), torch.randn(16)
    hessian = torch.func.hessian(lambda x: model(x).sum())
    return steady(lambda: finished(hessian(x)))


def written_in_jax():
    """Return an MLP and a transformer as functions of the parameters that their modules have."""
    import jax
    import jax.numpy as jnp

    def linear(params, name, x):
        return x @ params[f"{name}weight"].T + params[f"{name}bias"]

    def norm(params, name, x):
        return jax.nn.standardize(x, epsilon=1e-5) * params[f"{name}weight"] + params[f"{name}bias"]

    def perceptron(params, x):
        for name in ("0.", "2."):
            x = jnp.tanh(linear(params, name, x))
        return linear(params, "4.", x)

    def transformer(params, x):
        for layer in ("0.", "1."):
            packed = linear(params, f"{layer}self_attn.in_proj_", x)
            heads = [part.reshape(*x.shape[:2], 4, -1) for part in jnp.split(packed, 3, -1)]
            mixed = jax.nn.dot_product_attention(*heads).reshape(x.shape)
            x = x + linear(params, f"{layer}self_attn.out_proj.", mixed)
            x = norm(params, f"{layer}norm1.", x)
            hidden = jax.nn.relu(linear(params, f"{layer}linear1.", x))
            x = norm(params, f"{layer}norm2.", x + linear(params, f"{layer}linear2.", hidden))
        return x

    return perceptron, transformer


def compare_with_jax(name, module, by_hand, shape):
    """Print the time of a jitted value and gradient both ways, taken in alternation."""
    import jax
    import numpy as np

    import jtorch

    apply, params, buffers = jtorch.interop.to_jax_module(module)
    x, target = jax.random.normal(jax.random.key(0), shape), jax.random.key(1)
    target = jax.random.normal(target, jax.eval_shape(by_hand, params, x).shape)

    def step_of(model):
        step = jax.jit(jax.value_and_grad(lambda p, x, y: ((model(p, x) - y) ** 2).mean()))
        return lambda: jax.block_until_ready(step(params, x, target))

    steps = step_of(by_hand), step_of(lambda p, x: apply(p, buffers, x)[0])
    jax.tree.map(lambda *both: np.testing.assert_allclose(*both, 1e-3, 1e-4), *(s() for s in steps))
    rounds = [[harness.seconds(step, repeats=9) for step in steps] for _ in range(15)]
    theirs, ours = map(statistics.median, zip(*rounds))
    times = " | ".join(map(harness.duration, (theirs, ours)))
    print(f"| {name} | {times} | {ours / theirs:.2f} |", flush=True)


def pure():
    sys.path.insert(0, str(harness.ROOT))
    import jtorch

    perceptron, transformer = written_in_jax()
    layers = [jtorch.nn.TransformerEncoderLayer(128, 4, 512, 0, batch_first=True) for _ in range(2)]
    print("| Case | JAX by hand | jtorch module | Time, times JAX's |\n|---|---|---|---|")
    compare_with_jax("MLP 784-512-256-10", mlp(jtorch, 784, 512, 256, 10), perceptron, (128, 784))
    module = jtorch.nn.Sequential(*layers)
    compare_with_jax("Transformer, 2 layers, 128 wide", module, transformer, (8, 64, 128))


CASES = {
    "Per-sample gradients, MLP 16-32-32-4, batch 32": per_sample_gradients(16, 32, 32, 4, batch=32),
    "Per-sample gradients, MLP 64-128-10, batch 64": per_sample_gradients(64, 128, 10, batch=64),
    "The same, clipped and summed": clipped_gradients,
    "Hessian by parameters, MLP 8-16-4, batch 32": hessian_by_parameters,
    "Hessian by input, MLP 16-64-64-1": hessian_by_input,
}

if __name__ == "__main__":
    pure() if sys.argv[1:] == ["--pure"] else harness.main(CASES)
