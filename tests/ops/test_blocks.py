"""Ops whose intermediate arrays would be huge work in blocks, and give the same results."""

import re

import jax
import jax.numpy as jnp
import pytest

import jtorch as torch
import jtorch.nn.functional as F
from tests.helpers import assert_close, linux_only, randn, script

attention = F.scaled_dot_product_attention
HEADS = (2, 4, 7, 3)


def bags(mode, **options):
    indices = torch.arange(21) * 3 % 5

    def call(table):
        by_rows = F.embedding_bag(indices.view(3, 7), table, mode=mode, **options)
        return by_rows + F.embedding_bag(indices, table, torch.tensor([0, 4, 4]), mode=mode)

    return call, (5, 19)


def multihead(x, bias):
    layer = torch.nn.MultiheadAttention(4, 2, 0.3, add_zero_attn=True, dtype=x.dtype)
    return layer(x, x, x, (bias[:2] > 1) * -9.0, False, bias)[0]


CALLS = {
    "attention": (attention, HEADS, (2, 4, 9, 3), (2, 4, 9, 5)),
    "causal": (lambda x: attention(x, x, x, is_causal=True), (1, 258, 2)),
    "boolean mask": (lambda x: attention(x, x, x, randn(2, 1, 7, 7) > 0.7), HEADS),
    "added mask": (lambda x, mask: attention(x, x, x, mask), HEADS, (4, 1, 7)),
    "expanded mask": (lambda x, m: attention(x, x, x, m.expand(2, 4, 7, 7)), HEADS, (7, 7)),
    "dropout": (lambda x: attention(x, x, x, None, 0.4, True), HEADS),
    "grouped heads": (
        lambda *x: attention(*x, dropout_p=0.2, enable_gqa=True),
        *(HEADS, (2, 2, 9, 3), (2, 1, 9, 3), (4, 7, 9)),
    ),
    "shared keys": (lambda x, key: attention(x, key, key), HEADS, (9, 3)),
    "multihead": (multihead, (7, 2, 4), (7, 7)),
    "bag of sums": bags("sum", scale_grad_by_freq=True),
    "bag of means": bags("mean", padding_idx=3),
    "bag of maxima": bags("max"),
    "cdist": (lambda x, y: torch.cdist(x, y, 3), (2, 7, 4), (5, 4)),
    "pdist": (F.pdist, (9, 4)),
    "bilinear": (F.bilinear, (2, 3, 4), (2, 3, 3), (7, 4, 3), (7,)),
    "multilabel": (
        lambda x: F.multilabel_margin_loss(
            x, torch.arange(21).view(3, 7) % 5 - 1, reduction="none"
        ),
        (3, 7),
    ),
}


def with_derivatives(call, shapes, order=1):
    torch.manual_seed(0)
    inputs = [randn(*shape, seed=n).requires_grad_() for n, shape in enumerate(shapes)]
    found = [call(*inputs)]
    for _ in range(order):
        loss = sum(each.sin().sum() for each in found[-len(inputs) :])
        found += torch.autograd.grad(loss, inputs, create_graph=order > 1)
    return found


@pytest.mark.parametrize("name", CALLS)
def test_blocks_give_the_same_values_and_gradients(name, small_blocks):
    call, *shapes = CALLS[name]
    expected = with_derivatives(call, shapes)
    small_blocks()
    assert_close(with_derivatives(call, shapes), expected, 1e-4)


@pytest.mark.parametrize("mode", ["host", "fused"])
def test_attention_in_blocks_has_higher_derivatives(mode, small_blocks):
    def call(x, mask):
        return attention(x, x * 2, x, mask, 0.2)

    def derivatives():
        shapes = HEADS, (7, 7)
        found, point = with_derivatives(call, shapes, 2), tuple(randn(*each) for each in shapes)
        return found, torch.func.jvp(call, point, point)

    expected = derivatives()
    small_blocks()
    with torch.engine.mode(mode):
        assert_close(derivatives(), expected, 1e-3)


def test_causal_bands_drop_the_weights_that_a_mask_would():
    x, mask = randn(2, 256, 2), torch.ones(256, 256).tril().bool()
    results = []
    for options in ({"is_causal": True}, {"attn_mask": mask}):
        torch.manual_seed(0)
        results.append(attention(x, x, x, dropout_p=0.5, **options))
    assert_close(*results, 1e-4)


def test_gradients_that_blocks_share_are_summed_in_float32(small_blocks):
    small_blocks()
    key, value = torch.zeros(40, 2).bfloat16(), torch.ones(40, 2).bfloat16().requires_grad_()
    attention(torch.ones(2000, 2).bfloat16(), key, value).sum().backward()
    assert value.grad.unique().tolist() == [50]


def test_a_mask_of_the_wrong_shape_is_refused_in_blocks(small_blocks):
    small_blocks()
    x = randn(*HEADS)
    with pytest.raises(RuntimeError):
        attention(x, x, x, torch.ones(14, 7).bool())


@linux_only
def test_fits_in_three_gigabytes(tmp_path):
    script(tmp_path, """
        cap(3); torch.set_grad_enabled(False)
        q = torch.randn(1, 8, 12288, 8)
        F.scaled_dot_product_attention(q, q, q).sum().item()
        nn.EmbeddingBag(1000, 512)(torch.randint(1000, (4000, 1000))).sum().item()
        torch.randn(2_000_000).unfold(0, 1000, 1).mean(1).sum().item()
        copies = torch.randn(1, 1000, 1000).expand(2000, -1, -1)
        copies.gather(1, torch.zeros(2000, 1, 1000, dtype=torch.long)).sum().item()

        torch.set_grad_enabled(True)
        x = torch.randn(16384, 2, requires_grad=True)
        y = F.scaled_dot_product_attention(x, x, x, None, 0.1, True).sum()
        (y + x.flatten().unfold(0, 16384, 1).mean(1).sum()).backward()
        assert x.grad.isfinite().all() and peak_mb() < 1000, peak_mb()
        """)  # fmt: skip


def test_the_products_of_narrow_attention_and_its_gradient_stay_narrow():
    loss = torch.interop.to_jax_function(lambda x: attention(x, x, x, None, 0.0, True).sum())
    text = jax.jit(jax.grad(loss)).lower(jnp.ones(HEADS, "bfloat16")).as_text()
    operands = re.findall(r"dot_general.* : \((.*)\) ->", text)
    # The scores, and a gradient for each operand of the two products.
    assert len(operands) >= 5 and not any("xf32" in each for each in operands)
