import importlib

import pytest

import jtorch
from jtorch.autograd import forward_ad
from tests.helpers import assert_close, both, normal


def written(torch, x, w):
    buffer = torch.zeros(3, 4)
    earlier = buffer.t()
    buffer[1:] = x[:2].sin()
    buffer[0].add_(x[2] * w[0])
    earlier[3].zero_()
    return earlier


def overwritten(torch, x, w):
    y = x * w
    first, _ = y[:1], y.mul_(x).relu_()
    y[:, 0] = 1.0
    return first


def layers(torch, x, w):
    torch.manual_seed(0)
    nn = torch.nn
    return nn.Sequential(nn.Linear(4, 4), nn.GELU(), nn.GRUCell(4, 2))(x * w)


def unrecorded(torch, x, w):
    with torch.no_grad():
        return (x * w)[1:].exp() + x[1:]


def own_function(torch, x, w):
    class Scaled(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x, w, by):
            ctx.save_for_forward(w)
            return x * w * by, x.argmax()

        @staticmethod
        def backward(ctx, grad, _):
            return grad, -grad, None

        @staticmethod
        def jvp(ctx, x, w, by):
            return 7 * x * ctx.saved_tensors[0] + w, by

    return Scaled.apply(x, w, 2)[0]


PROGRAMS = {
    "arithmetic": lambda torch, x, w: (x * w + x.detach() * x).sigmoid() @ x.T,
    "views": lambda torch, x, w: torch.cat(x.t().chunk(2)[::-1]).reshape(-1)[1::2] * w[0, 0],
    "view": lambda torch, x, w: (x * w).unbind(1)[2].expand(2, 3),
    "several": lambda torch, x, w: (x * w).sort(1).values.double()[[0, 2]],
    "complex": lambda torch, x, w: torch.fft.rfft(x * w).conj().imag,
    **{f.__name__: f for f in (written, overwritten, layers, unrecorded, own_function)},
}


@pytest.mark.parametrize("requires_grad", [False, True])
@pytest.mark.parametrize("name", PROGRAMS)
def test_tangents_and_their_gradients(name, requires_grad):
    def program(torch):
        ad = importlib.import_module(f"{torch.__name__}.autograd.forward_ad")
        x, w, v = (torch.tensor(normal(3, 4, seed=seed)) for seed in range(3))
        leaves = [each.requires_grad_(requires_grad) for each in (x, w, v)]
        with ad.dual_level():
            result = PROGRAMS[name](torch, ad.make_dual(x, v), w)
            primal, tangent = ad.unpack_dual(result)
            untouched = [ad.unpack_dual(each).tangent for each in (x, primal, result.detach())]
        if requires_grad and name not in ("overwritten", "unrecorded"):
            (primal.square().sum() + tangent.square().sum()).backward()
        flags = primal.requires_grad, tangent.requires_grad, ad.unpack_dual(result).tangent
        return primal, tangent, untouched, flags, [each.grad for each in leaves]

    assert_close(*both(program), tol=1e-4)


def test_what_has_no_tangent_says_so():
    x = jtorch.ones(2, requires_grad=True)
    with pytest.raises(RuntimeError, match="no level exists"):
        forward_ad.make_dual(x, x)
    with forward_ad.dual_level():
        dual = forward_ad.make_dual(x, jtorch.ones(2))
        with pytest.raises(RuntimeError, match="different size"):
            forward_ad.make_dual(x, jtorch.ones(3))
        with pytest.raises(RuntimeError, match="Nested"):
            forward_ad.enter_dual_level()
        (grad,) = jtorch.autograd.grad(dual.exp().sum(), x)
        with pytest.raises(NotImplementedError, match="Gradients carry no tangents"):
            forward_ad.unpack_dual(dual - grad)
        with pytest.raises(NotImplementedError, match="Gradients carry no tangents"):
            jtorch.func.grad(jtorch.sum)(dual)
        with pytest.raises(RuntimeError, match="must match"):
            dual + jtorch.ones(3)
        assert forward_ad.unpack_dual(dual * 2).tangent.tolist() == [2, 2]


def test_the_gradient_of_a_tangent_agrees_with_differences_where_pytorchs_does_not():
    def tangent(x):
        with forward_ad.dual_level():
            y = jtorch.nn.functional.layer_norm(forward_ad.make_dual(x, x.cos()), (4,)).softmax(1)
            return forward_ad.unpack_dual(y).tangent

    assert jtorch.autograd.gradcheck(tangent, jtorch.tensor(normal(1, 4)).double().requires_grad_())
