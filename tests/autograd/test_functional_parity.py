import pytest

from tests.helpers import assert_close, both


def inputs(torch):
    return torch.tensor([[1.0, 2.0], [0.5, -1.0]], requires_grad=True), torch.tensor([3.0, 4.0])


def vector_valued(a, b):
    return (a * b).sin(), b.square().sum()


def scalar_valued(a, b):
    return (a.square() @ b.exp()).sum()


CALLS = {
    "jacobian": lambda x: (vector_valued, x),
    "hessian": lambda x: (scalar_valued, x),
    "vjp": lambda x: (vector_valued, x, (x[0] + 1, x[1][0])),
    "jvp": lambda x: (vector_valued, x, x),
    "vhp": lambda x: (scalar_valued, x, x),
    "hvp": lambda x: (scalar_valued, x, x),
}


@pytest.mark.parametrize("create_graph", [False, True])
@pytest.mark.parametrize("name", CALLS)
def test_derivatives_of_a_function(name, create_graph):
    def program(torch):
        x = inputs(torch)
        found = getattr(torch.autograd.functional, name)(*CALLS[name](x), create_graph=create_graph)
        part = found[0 if name in ("jacobian", "hessian") else 1][0]
        return found, part.requires_grad and torch.autograd.grad(part.square().sum(), x[0])

    assert_close(*both(program), tol=1e-4)


def test_a_batch_of_output_gradients():
    def program(torch):
        a, b = inputs(torch)
        return torch.autograd.grad(a.exp() @ b, a, torch.eye(2), is_grads_batched=True)

    assert_close(*both(program))
