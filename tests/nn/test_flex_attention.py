import pytest

import jtorch as torch
import jtorch.nn.functional as F
from jtorch.nn.attention.flex_attention import (
    AuxRequest,
    BlockMask,
    create_block_mask,
    flex_attention,
)
from tests.helpers import assert_close, randn

X = randn(1, 2, 4, 3)


def causal(b, h, q, kv):
    return q >= kv


@pytest.mark.usefixtures("engine")
def test_a_causal_mask_gives_causal_attention_and_sees_new_closures():
    mask = create_block_mask(causal, None, None, 4, 4, "cpu", 2)
    for factor in (1.0, 2.0):
        result = flex_attention(X, X, X, lambda s, *_, by=factor: s * by, mask, scale=1.0)
        assert_close(result, F.scaled_dot_product_attention(X, X, X, is_causal=True, scale=factor))


def test_listed_blocks_limit_what_the_function_allows():
    counts, first = torch.tensor([1, 1]), torch.tensor([[0, 1], [1, 0]])
    mask = BlockMask.from_kv_blocks(counts, first, torch.tensor([0, 1]), first * 0, 2, causal)
    expected = F.scaled_dot_product_attention(X, X, X, is_causal=True)
    assert_close(flex_attention(X, X, X, block_mask=mask), expected)
    mask.full_kv_num_blocks.zero_()
    expected = F.scaled_dot_product_attention(*[X.view(2, 2, 2, 3)] * 3, is_causal=True)
    assert_close(flex_attention(X, X, X, block_mask=mask), expected.view_as(X))


def test_statistics_are_wide_on_a_gpu_under_autocast():
    x = X.cuda()
    with torch.autocast("cuda", torch.bfloat16):
        result, aux = flex_attention(x, x, x, scale=1.0, return_aux=AuxRequest(max_scores=True))
    assert (result.dtype, result.is_cuda, aux.lse) == (torch.bfloat16, True, None)
    assert_close(aux.max_scores.cpu(), (X @ X.mT).amax(-1), tol=0.05)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"score_mod": lambda s, b, h, q, kv: s if q > kv else -s}, RuntimeError, "torch.where"),
        ({"score_mod": lambda s, b, h, q, kv: s + torch.rand(())}, RuntimeError, "random"),
        ({"score_mod": lambda s, b, h, q, kv: s + torch.ones(2)}, RuntimeError, "one element"),
        ({"score_mod": lambda s, b, h, q, kv: X[0, 0, q + kv, 0]}, IndexError, "out of bounds"),
        (
            {"block_mask": BlockMask.from_kv_blocks(torch.ones(1), torch.ones(1, 1))},
            ValueError,
            "size",
        ),
    ],
)
def test_a_function_or_mask_that_cannot_work_says_why(options, error, message):
    with pytest.raises(error, match=message):
        flex_attention(X, X, X, **options)
