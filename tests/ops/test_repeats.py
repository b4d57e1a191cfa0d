"""Reductions, gathers and products read large views of `expand` and `unfold` where they lie."""

import pytest

import jtorch as torch
import jtorch.nn.functional as F
from tests.helpers import assert_close, randn

# Each has the shape (6, 8, 7).
VIEWS = {
    "unfold": lambda x: x[3:].unfold(0, 15, 2).unfold(1, 7, 1)[:6, :8],
    "expand": lambda x: x[1:57].view(7, 8).t().expand(6, -1, -1),
}
INDEX = torch.arange(6 * 3 * 7).view(6, 3, 7) * 5 % 8
CALLS = {
    "sum": lambda x: x.sum((0, 2), keepdim=True, dtype=torch.float64),
    "mean of all": lambda x: x.mean(),
    "norm": lambda x: x.norm(3, -1),
    "var_mean": lambda x: torch.stack(torch.var_mean(x, 1)),
    "max": lambda x: x.max(1).values * x.argmin(1),
    "median": lambda x: x.median(2, keepdim=True).values,
    "gather": lambda x: x.gather(1, INDEX[:5]),
    "take_along_dim": lambda x: x.take_along_dim(INDEX[:1] - 4, 1),
    "index": lambda x: x[:, [[-1], [2]]].sum(2) + x[[0, 1], :, [3, -2]].sum(),
    "index_select": lambda x: x.index_select(1, INDEX[0, 0]),
    "matmul": lambda x: (randn(2, 1, 3, 8) @ x) @ randn(7) + (x @ x.mT)[..., 0, :3],
    "linear": lambda x: F.linear(x, randn(2, 7), randn(2)),
    "einsum": lambda x: torch.einsum("abc,dc,b->da", x, randn(2, 7), randn(8)),
}


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("name", CALLS)
def test_values_and_gradients_are_those_of_a_copy(name, view, small_blocks):
    def program(prepare):
        x = randn(60).requires_grad_()
        result = CALLS[name](prepare(VIEWS[view](x * 2)))
        result.sin().sum().backward()
        return result, x.grad

    expected = program(torch.Tensor.contiguous)
    small_blocks()
    assert_close(program(lambda x: x), expected, 1e-4)


@pytest.mark.parametrize("dtype", [torch.uint8, torch.bool, torch.bfloat16])
def test_dtypes_are_those_of_a_copy(dtype, small_blocks):
    def program(x):
        return x.sum(1), x.any(0), x.max(), x.logsumexp(2), x.mean(1, dtype=torch.float32)

    view = VIEWS["unfold"]((torch.arange(60) % 7).to(dtype))
    expected = program(view.contiguous())
    small_blocks()
    assert_close(program(view), expected)


def test_transforms_see_through_it(small_blocks):
    slopes = torch.func.vmap(torch.func.grad(lambda x: VIEWS["unfold"](x).std(1).sum()))
    expected = slopes(randn(2, 60))
    small_blocks()
    assert_close(slopes(randn(2, 60)), expected, 1e-4)


def test_bad_arguments_still_raise(small_blocks):
    small_blocks()
    view = VIEWS["expand"](randn(60))
    with pytest.raises(IndexError):
        view.sum(3)
    with pytest.raises(RuntimeError, match="out of bounds"):
        view.gather(1, INDEX + 1)
    with pytest.raises(RuntimeError, match="mismatch"):
        view @ randn(8)


def test_the_gradient_of_the_view_itself_is_right_or_refused(small_blocks):
    small_blocks()
    hooked, plain = (VIEWS["expand"](randn(60).requires_grad_()) for _ in range(2))
    hooked.retain_grad()
    hooked.sum(0).sum().backward()
    assert hooked.grad.tolist() == torch.ones(6, 8, 7).tolist()
    loss = plain.sum(0).sum() + (plain * 2).sum()
    with pytest.raises(RuntimeError, match="contiguous"):
        torch.autograd.grad(loss, plain)
    with pytest.raises(RuntimeError, match="contiguous"):
        plain.retain_grad()
