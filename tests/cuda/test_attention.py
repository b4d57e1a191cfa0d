"""A GPU's attention gives the CPU's results. A virtual one stands in for cuDNN with XLA's form."""

import jax
import numpy as np
import pytest

import jtorch as torch
from jtorch._engine.padding import masking
from jtorch._engine.xla_backend import resizing
from jtorch.nn import functional as F
from jtorch.nn.attention import SDPBackend, sdpa_kernel


@pytest.fixture(autouse=True)
def kernel_calls(monkeypatch):
    """Hold JAX's attention to the limits of cuDNN's, and count its traces."""
    calls, attention = [], jax.nn.dot_product_attention

    def checked(query, key, value, bias, *, is_causal, **options):
        assert query.dtype.itemsize == 2 and query.shape[3] % 8 == 0 and key.shape == value.shape
        assert not is_causal or query.shape[1] == key.shape[1]
        if bias is not None:
            assert bias.shape[2:] == (query.shape[1], key.shape[1]) and bias.dtype == query.dtype
            assert query.shape[1] % 2 == key.shape[1] % 2 == 0
        calls.append(query.shape)
        return attention(query, key, value, bias, is_causal=is_causal, **options)

    monkeypatch.setattr(jax.nn, "dot_product_attention", checked)
    return calls


def padding(queries, keys):
    return (torch.arange(keys) < torch.tensor([keys, 3, 0])[:, None])[:, None, None]


def additive(queries, keys):
    return torch.randn(4, queries, keys).masked_fill(torch.rand(keys) < 0.3, -torch.inf)


# The leading sizes of queries and of keys, both lengths, both widths, a mask and keywords.
CASES = {
    "odd padding": ((3, 2), (3, 2), 7, 9, 16, 16, padding, {}),
    "additive": ((2, 4), (2, 4), 6, 6, 12, 20, additive, {"scale": 0.3}),
    "grouped": ((3, 4), (3, 2), 5, 5, 8, 8, padding, {"enable_gqa": True}),
    "causal": ((2,), (2,), 5, 5, 256, 256, None, {"is_causal": True}),
    "causal, shared keys": ((2, 3), (1, 1), 7, 4, 8, 8, None, {"is_causal": True}),
}


def close(ours, theirs):
    for found, expected in zip(ours, theirs, strict=True):
        found, expected = (each.detach().float().cpu().numpy() for each in (found, expected))
        np.testing.assert_allclose(found, expected, atol=0.04 * abs(expected).max())


def attended(case, device, dtype):
    lead, key_lead, queries, keys, width, value_width, mask, keywords = CASES[case]
    torch.manual_seed(0)
    shapes = (*lead, queries, width), (*key_lead, keys, width), (*key_lead, keys, value_width)
    inputs = [torch.randn(each).bfloat16().to(device, dtype).requires_grad_() for each in shapes]
    if mask is not None:
        mask = mask(queries, keys).to(device)
        inputs.append(mask if mask.dtype == torch.bool else mask.to(dtype).requires_grad_())
    result = F.scaled_dot_product_attention(*inputs, **keywords)
    varying = [each for each in inputs if each.requires_grad]
    return result, *torch.autograd.grad(result.float().sin().sum(), varying)


@pytest.mark.parametrize("case", CASES)
def test_the_kernel_gives_the_formulas_values_and_gradients(case, kernel_calls):
    close(attended(case, "cuda", torch.bfloat16), attended(case, "cpu", torch.float32))
    assert kernel_calls


def test_the_kernel_can_be_turned_off(kernel_calls):
    x = torch.ones(1, 1, 2, 24, device="cuda", dtype=torch.bfloat16)
    with sdpa_kernel(SDPBackend.MATH):
        assert F.scaled_dot_product_attention(x, x, x).sum().item() == 48
    assert not kernel_calls


def test_every_derivative_and_vmap_work():
    def derivatives(device, dtype):
        torch.manual_seed(0)
        x, direction = (torch.randn(1, 2, 4, 8).bfloat16().to(device, dtype) for _ in range(2))

        def attend(query):
            return F.scaled_dot_product_attention(query, x, query, is_causal=True)

        leaf = x.clone().requires_grad_()
        (grad,) = torch.autograd.grad((attend(leaf) * direction).sum(), leaf, create_graph=True)
        (second,) = torch.autograd.grad(grad.square().sum(), leaf)
        batched = torch.func.vmap(attend)(torch.stack([x, direction]))
        return grad, second, batched, *torch.func.jvp(attend, (x,), (direction,))

    close(derivatives("cuda", torch.bfloat16), derivatives("cpu", torch.float32))


@pytest.mark.parametrize("case", ["plain", "mask", "dropout", "blocks"])
def test_one_padded_program_serves_many_lengths(case, monkeypatch, small_blocks):
    monkeypatch.setattr(masking, "poisons", True)
    monkeypatch.setattr(resizing, "float_filler", np.nan)
    if case == "blocks":
        small_blocks()
        monkeypatch.setattr("jtorch._ops.blocks._GPU_MOST", 40)
        monkeypatch.setattr("jtorch._ops.blocks._GPU_BLOCK", 256)
    dropout = 0.25 if case in ("dropout", "blocks") else 0
    layer = torch.nn.MultiheadAttention(16, 2, dropout, batch_first=True).cuda().bfloat16()

    def step(length):
        torch.manual_seed(length)
        x = torch.randn(3, length, 16).cuda().bfloat16().requires_grad_()
        mask = None if case == "plain" else ~padding(0, length)[:, 0, 0].cuda()
        y, _ = layer(x, x, x, mask, need_weights=False)
        found = y, *torch.autograd.grad(y.float().sin().sum(), [x, layer.in_proj_weight])
        torch.engine.flush()
        return found

    for length in (9, 10, 11):
        step(length)
    with torch.engine.report() as report:
        found = step(13)
    assert report.total.counts["compile"] == 0
    with torch.engine.mode("fused"):
        close(found, step(13))
