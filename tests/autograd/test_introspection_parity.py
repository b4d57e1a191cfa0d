import pytest

from tests.helpers import assert_close, both


def test_a_node_can_be_called_and_annotated():
    def program(torch):
        x = torch.tensor([1.0, 2.0], requires_grad=True)
        y = x * x.exp()
        y.grad_fn.metadata["note"] = 1
        return [each.detach() for each in y.grad_fn(torch.ones(2))], y.grad_fn.metadata

    assert_close(*both(program))


def test_a_version_can_be_advanced_by_hand():
    def program(torch):
        x = torch.ones(2)
        torch.autograd.graph.increment_version(x[0])
        return x._version, x

    assert_close(*both(program))


def test_a_saved_constant_comes_back_as_itself():
    def program(torch):
        constant, seen = torch.ones(1), []

        class Scale(torch.autograd.Function):
            @staticmethod
            def forward(ctx, x, factor):
                ctx.save_for_backward(factor)
                return x * factor

            @staticmethod
            def backward(ctx, grad):
                seen.append(ctx.saved_tensors[0] is constant)
                return grad, None

        Scale.apply(torch.ones(1, requires_grad=True), constant).backward()
        return seen

    assert_close(*both(program))


@pytest.mark.parametrize("factor", [2, 3])
def test_gradcheck_finds_a_wrong_tangent(factor):
    def program(torch):
        class Double(torch.autograd.Function):
            forward = backward = staticmethod(lambda ctx, x: x * 2)
            jvp = staticmethod(lambda ctx, tangent: tangent * factor)

        x = torch.ones(2, dtype=torch.float64, requires_grad=True)
        options = {"check_forward_ad": True, "raise_exception": False}
        return torch.autograd.gradcheck(Double.apply, x, **options)

    assert both(program) == (factor == 2,) * 2


def test_gradcheck_takes_sparse_inputs():
    def program(torch):
        x = torch.eye(2, dtype=torch.float64).to_sparse().requires_grad_()
        return torch.autograd.gradcheck(lambda x: x.to_dense().sin(), x, masked=True)

    assert both(program) == (True, True)
