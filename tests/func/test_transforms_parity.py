"""`func` against `torch.func`."""

import pytest

import jtorch
from tests.helpers import assert_close, both


def data(torch, *shape, seed=0):
    return torch.randn(shape, generator=torch.Generator().manual_seed(seed))


def network(torch):
    torch.manual_seed(0)
    return torch.nn.Sequential(torch.nn.Linear(3, 4), torch.nn.Tanh(), torch.nn.Linear(4, 2))


def agrees(program, tol=1e-4):
    """Compare the results, and which of them require grad."""

    def with_flags(torch):
        result = program(torch)
        return result, [leaf.requires_grad for leaf in _leaves(result)]

    assert_close(*both(with_flags), tol)


def _leaves(tree):
    if isinstance(tree, dict | list | tuple):
        items = tree.values() if isinstance(tree, dict) else tree
        return [leaf for item in items for leaf in _leaves(item)]
    return [tree] if hasattr(tree, "requires_grad") else []


def per_sample_gradients(torch):
    model = network(torch)

    def loss(params, x, label):
        logits = torch.func.functional_call(model, params, (x[None],))
        return torch.nn.functional.cross_entropy(logits, label[None])

    params = {name: value.detach() for name, value in model.named_parameters()}
    labels = torch.tensor([0, 1, 1, 0, 1])
    return torch.vmap(torch.func.grad(loss), (None, 0, 0))(params, data(torch, 5, 3), labels)


@pytest.mark.usefixtures("engine")
def test_per_sample_gradients():
    agrees(per_sample_gradients)


def fill(torch, x, w):
    out = x.new_zeros(3)
    out[0], out[1], out[2] = x[0] * w[0], w[1], x.detach()[2]
    return out * x


def overwrite(torch, x, w):
    y = x * w
    with torch.no_grad():
        y.clamp_(-0.1, 0.1)
    y[1:] *= x[:2]
    return y * y


def without_history(torch, x, w):
    with torch.no_grad():
        scale = x.exp()
    return x * scale + x.detach() * w


FUNCTIONS = {
    "pointwise": lambda torch, x, w: (x * w).sin() + 2.5 * x.abs().sqrt(),
    "views": lambda torch, x, w: torch.outer(x, w).t()[1:, ::2].reshape(-1)[:3] * x.flip(0),
    "indexing": lambda torch, x, w: x[torch.tensor([2, 0, 0])] * w.gather(0, x.argsort()),
    "softmax": lambda torch, x, w: (x + w).softmax(0).cumsum(0),
    "solve": lambda torch, x, w: torch.linalg.solve(torch.outer(x, x) + torch.eye(3), w),
    "unbatched": lambda torch, x, w: w * w,
    "fill": fill,
    "overwrite": overwrite,
    "without_history": without_history,
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_backward_through_vmap(name):
    def program(torch):
        x, w = data(torch, 4, 3).requires_grad_(), data(torch, 3, seed=1).requires_grad_()
        y = torch.vmap(lambda row: FUNCTIONS[name](torch, row, w))(x)
        (y * data(torch, 4, 3, seed=2)).sum().backward()
        return y, x.grad, w.grad

    agrees(program)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_jacobians_of_each_row(name):
    def program(torch):
        # PyTorch's own forward mode ignores no_grad, and gets a batch of `solve` wrong.
        transforms = torch.func.jacrev, jtorch.func.jacfwd if torch is jtorch else torch.func.jacrev
        jacobians = [each(lambda *a: FUNCTIONS[name](torch, *a), (0, 1)) for each in transforms]
        x, w = data(torch, 4, 3), data(torch, 3, seed=1)
        return [torch.vmap(jacobian, (0, None))(x, w) for jacobian in jacobians]

    agrees(program)


def test_jacfwd_nests_its_blocks_as_pytorch_does():
    def program(torch):
        def function(x, pair):
            return (x @ pair["m"], {"sum": x.sum() * pair["s"]}), x * 2

        pair = {"s": torch.tensor(2.0), "m": data(torch, 3, 2)}
        return torch.func.jacfwd(function, (1, 0), True)(data(torch, 2, 3), pair)

    agrees(program)


def test_vmap_follows_nested_dims_and_keeps_the_order_of_dicts():
    def program(torch):
        def function(pair, scale, shift):
            return {"z": pair["b"] * scale + shift, "a": (pair["a"].max(0), torch.ones(2))}

        mapped = torch.vmap(function, ({"b": 0, "a": -1}, None), {"z": 1, "a": 0})
        return mapped({"b": data(torch, 4, 3), "a": data(torch, 2, 4)}, 2.0, shift=torch.ones(3))

    agrees(program)


@pytest.mark.parametrize("chunk_size", [None, 3])
def test_nested_vmap_closes_over_the_outer_slice(chunk_size):
    def program(torch):
        xs, ys = data(torch, 4, 3).requires_grad_(), data(torch, 5, 3, seed=1).requires_grad_()
        inner = lambda x: torch.vmap(lambda y: (x.exp() - y).norm())(ys)  # noqa: E731
        distances = torch.vmap(inner, chunk_size=chunk_size)(xs)
        return distances, torch.autograd.grad(distances.square().sum(), (xs, ys))

    agrees(program)


def test_vmap_writes_through_to_its_inputs():
    def program(torch):
        x = data(torch, 3, 4)
        torch.vmap(lambda column: column[1:].mul_(2).sum(), 1)(x)
        return x

    agrees(program)


def test_an_ensemble_trains_and_updates_its_statistics():
    def program(torch):
        torch.manual_seed(0)
        nn = torch.nn
        models = [nn.Sequential(nn.Linear(3, 4), nn.BatchNorm1d(4), nn.ReLU()) for _ in range(2)]
        params, buffers = torch.func.stack_module_state(models)

        def forward(params, buffers, x):
            return torch.func.functional_call(models[0], (params, buffers), x)

        output = torch.vmap(forward, (0, 0, None))(params, buffers, data(torch, 6, 3))
        output.square().sum().backward()
        return output, buffers, [each.grad for each in params.values()]

    agrees(program)


def test_hessian_by_parameters():
    def program(torch):
        model, x = network(torch), data(torch, 5, 3)
        params = {name: value.detach() for name, value in model.named_parameters()}
        loss = lambda p: torch.func.functional_call(model, p, x).square().mean()  # noqa: E731
        return torch.func.hessian(loss)(params)

    agrees(program)


def test_meta_learning_differentiates_through_an_inner_step():
    def program(torch):
        model, tasks = network(torch), data(torch, 2, 5, 3)
        params = dict(model.named_parameters())

        def loss(params, x):
            return torch.func.functional_call(model, params, x).square().mean()

        def adapted(x):
            grads = torch.func.grad(loss)(params, x)
            return loss({name: params[name] - 0.5 * grads[name] for name in params}, x)

        torch.vmap(adapted)(tasks).sum().backward()
        return [each.grad for each in params.values()]

    agrees(program)


def test_gradients_nest_without_confusing_their_variables():
    def program(torch):
        grad, x = torch.func.grad, torch.tensor(0.7)
        return grad(lambda x: x * grad(lambda y: (x + y) ** 3)(x))(x), grad(grad(grad(torch.sin)))(
            x
        )

    agrees(program)


def test_grad_branches_on_values_and_ignores_an_outer_no_grad():
    def program(torch):
        def function(x, unused):
            return (x**3).sum() if x.sum() > 0 else x.sum(), {"twice": 2 * x}

        weight = torch.ones(2, requires_grad=True)
        with torch.no_grad():
            quiet = torch.func.grad(lambda x: (x * x * weight).sum())(torch.ones(2))
        found = torch.func.grad_and_value(function, (1, 0), True)(torch.ones(2), torch.ones(3))
        return quiet, found

    agrees(program)


@pytest.mark.parametrize("dtype", ["float64", "complex64"])
def test_vjp_and_jvp(dtype):
    def program(torch):
        x, y, u, v = (data(torch, 3, seed=n).to(getattr(torch, dtype)) for n in range(4))
        if x.is_complex():
            x, u = x + 1j * y, u - 2j * v

        def function(x, y):
            return {"b": x.exp() * y, "a": (x * x.conj()).sum()}, x + 1

        output, pull_back, aux = torch.func.vjp(function, x, y, has_aux=True)
        pushed = torch.func.jvp(function, (x, y), (u, v), has_aux=True)
        return output, aux, pull_back({"b": u, "a": v[0]}), pushed

    agrees(program)


def test_a_function_keeps_its_backward_under_vmap_to_second_order():
    def program(torch):
        class Odd(torch.autograd.Function):
            generate_vmap_rule = True

            @staticmethod
            def forward(x):
                return x.exp()

            @staticmethod
            def setup_context(ctx, inputs, output):
                ctx.save_for_backward(*inputs, output)

            @staticmethod
            def backward(ctx, grad):
                x, y = ctx.saved_tensors
                return grad * (y * y + x.sin())

        x = data(torch, 4, 3).requires_grad_()
        y = torch.vmap(lambda row: Odd.apply(row) * row)(x)
        (first,) = torch.autograd.grad(y.sum(), x, create_graph=True)
        inner = torch.vmap(torch.func.grad(lambda row: Odd.apply(row).square().sum()))(x)
        return first, torch.autograd.grad(first.sum(), x), torch.autograd.grad(inner.sum(), x)

    agrees(program)


def test_same_randomness_draws_pytorchs_numbers():
    def program(torch):
        torch.manual_seed(3)
        return torch.vmap(lambda x: x + torch.rand(3), randomness="same")(torch.zeros(2, 3))

    agrees(program)


def test_functional_call_replaces_tied_weights_and_restores_them():
    def program(torch):
        torch.manual_seed(0)
        model = torch.nn.Sequential(torch.nn.Linear(2, 2), torch.nn.Linear(2, 2))
        model[1].weight = model[0].weight
        call, x, new = torch.func.functional_call, data(torch, 2), {"0.weight": torch.ones(2, 2)}
        return call(model, new, x), call(model, new, x, tie_weights=False), model(x)

    agrees(program)


MISTAKES = {
    "sizes": lambda t: t.vmap(t.add)(t.ones(2), t.ones(3)),
    "no tensor": lambda t: t.vmap(t.sin, (None,))(t.ones(2)),
    "in_dims nesting": lambda t: t.vmap(t.sin, (0, 0))(t.ones(2)),
    "in_dim": lambda t: t.vmap(t.sin, 1)(t.ones(2)),
    "out_dim": lambda t: t.vmap(t.sin, 0, 2)(t.ones(2)),
    "number in": lambda t: t.vmap(t.add)(t.ones(2), 1),
    "number out": lambda t: t.vmap(lambda x: 1)(t.ones(2)),
    "item": lambda t: t.vmap(lambda x: x * x.item())(t.ones(2)),
    "branch": lambda t: t.vmap(lambda x: x if x > 0 else -x)(t.ones(2)),
    "mask": lambda t: t.vmap(lambda x: x[x > 0])(t.ones(2, 2)),
    "random": lambda t: t.vmap(lambda x: x + t.rand(()))(t.ones(2)),
    "statistics": lambda t: t.vmap(t.nn.BatchNorm1d(2))(t.ones(3, 4, 2)),
    "index": lambda t: t.vmap(lambda i: t.ones(3)[i])(t.tensor([[0], [3]])),
    "not scalar": lambda t: t.func.grad(t.sin)(t.ones(2)),
    "integers": lambda t: t.func.grad(t.sum)(t.tensor([1])),
    "argnums": lambda t: t.func.grad(t.sum, 1)(t.ones(2)),
    "aux": lambda t: t.func.grad(t.sum, has_aux=True)(t.ones(2)),
    "tangents": lambda t: t.func.jvp(t.sin, (t.ones(2),), (t.ones(3),)),
    "cotangents": lambda t: t.func.vjp(t.sin, t.ones(2))[1]((t.ones(2),)),
    "complex": lambda t: t.func.jacrev(t.sin)(t.ones(2, dtype=t.complex64)),
    "strict": lambda t: t.func.functional_call(network(t), {}, t.ones(3), strict=True),
    "no models": lambda t: t.func.stack_module_state([]),
}


@pytest.mark.parametrize("name", MISTAKES)
def test_mistakes_raise_pytorchs_exception(name):
    def program(torch):
        with pytest.raises((RuntimeError, ValueError, IndexError)) as caught:
            MISTAKES[name](torch)
        return caught.type

    ours, theirs = both(program)
    assert ours is theirs
