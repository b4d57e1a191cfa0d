"""Results lie in memory as PyTorch's do, so the same views are possible afterwards."""

import pytest

from tests.helpers import assert_close, both

ONE = """abs neg sin exp sqrt sigmoid round erf isnan logical_not square nan_to_num
nn.functional.relu nn.functional.gelu nn.functional.silu nn.functional.logsigmoid tril"""
TWO = "add mul div pow lt maximum remainder logical_and atan2"
CALLS = {
    "clamp": lambda torch, x: x.clamp(0.2, 0.6),
    "where": lambda torch, x: torch.where(x > 0.5, x, 0),
    "masked_fill": lambda torch, x: x.masked_fill(x > 0.5, 0),
    "softmax": lambda torch, x: x.softmax(1),
    "dropout": lambda torch, x: torch.nn.functional.dropout(x, 1.0) * 0,
    "chain": lambda torch, x: (2 - x * 3).tanh() + 1,
    "after a vector": lambda torch, x: torch.ones(3) * x,
    "after a matrix": lambda torch, x: torch.ones(x.shape) * x,
    "before a matrix": lambda torch, x: x * torch.ones(x.shape),
    "sliced": lambda torch, x: -x[:, 1:3],
    "expanded": lambda torch, x: x[:1].expand(x.shape[0], -1, -1)[:, :, :1].exp(),
    "in place": lambda torch, x: x.clone().mul_(2),
}


def assert_same_layout(call):
    def program(torch):
        torch.manual_seed(0)
        leaf = torch.rand(2, 3, 4, requires_grad=True)
        result = call(torch, leaf.transpose(1, 2))
        if result.requires_grad:
            (result * torch.arange(result.numel()).view(result.shape)).sum().backward()
        return result, leaf.grad, [n for n, size in zip(result.stride(), result.shape) if size > 1]

    assert_close(*both(program), tol=1e-4)


@pytest.mark.parametrize("name", [*ONE.split(), *TWO.split()])
def test_functions_of_a_transposed_tensor(name):
    def call(torch, x):
        for part in name.split("."):
            torch = getattr(torch, part)
        return torch(x, x.detach() + 1) if name in TWO.split() else torch(x)

    assert_same_layout(call)


@pytest.mark.parametrize("name", CALLS)
def test_expressions_of_a_transposed_tensor(name):
    assert_same_layout(CALLS[name])


def test_heads_are_joined_by_a_view_that_shares_memory():
    def program(torch):
        torch.manual_seed(0)
        heads = torch.randn(2, 5, 12).view(2, 5, 3, 4).transpose(1, 2)
        mixed = torch.nn.functional.scaled_dot_product_attention(heads * 2, heads, heads).relu()
        mixed.transpose(1, 2).view(2, 5, 12)[:, 0, 3:6] = 7
        return mixed

    assert_close(*both(program))
