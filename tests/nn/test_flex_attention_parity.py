"""PyTorch has no gradient of `flex_attention` on the CPU, so dense attention stands in for it."""

import importlib

import pytest

import jtorch
from tests.helpers import assert_close, both, normal

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
B, H, L, S = 2, 4, 10, 12


def flex(torch):
    return importlib.import_module(f"{torch.__name__}.nn.attention.flex_attention")


def masks(torch):
    document = torch.tensor([[0] * 5 + [1] * 7, [0] * 2 + [1] * 10])
    return {
        "window": lambda b, h, q, kv: (q >= kv) & (q - kv < 3 + h),
        "documents": lambda b, h, q, kv: document[b, q] == document[b][kv],
        "blind rows": lambda b, h, q, kv: q > kv + 4,
    }


@pytest.mark.parametrize(("name", "is_tiled"), [("window", 0), ("documents", 1), ("blind rows", 0)])
def test_values_and_gradients_are_those_of_dense_attention(name, is_tiled, small_blocks):
    def program(torch):
        shapes = (B, H, L, 3), (B, 2, S, 3), (B, 2, S, 5), (H,), (L + S,)
        leaves = [
            torch.tensor(normal(*x, seed=i), requires_grad=True) for i, x in enumerate(shapes)
        ]
        query, key, value, slopes, table = leaves
        mask_mod = masks(torch)[name]

        def score_mod(score, b, h, q, kv):
            return 5 * torch.tanh(score / 5) + slopes[h] * (q - kv) + table[q - kv + S]

        if torch is jtorch:
            mask = flex(torch).create_block_mask(mask_mod, B, H, L, S, "cpu", 2)
            options = {"enable_gqa": True, "return_lse": True}
            result, lse = flex(torch).flex_attention(query, key, value, score_mod, mask, **options)
        else:
            scores = query @ key.repeat_interleave(2, 1).mT / 3**0.5
            scores = score_mod(
                scores, *torch.meshgrid(*map(torch.arange, scores.shape), indexing="ij")
            )
            seen = flex(torch).create_mask(mask_mod, B, H, L, S, "cpu")
            scores, sees = scores.masked_fill(~seen, -1e30), seen.any(-1)
            result = scores.softmax(-1) * sees[..., None] @ value.repeat_interleave(2, 1)
            lse = scores.logsumexp(-1).where(sees, -torch.inf)
        (result.square().sum() + lse.exp().log1p().sum()).backward()
        return result, lse, [each.grad for each in leaves]

    if is_tiled:
        small_blocks()
    assert_close(*both(program), tol=1e-4)


@pytest.mark.parametrize("name", ["window", "documents"])
def test_block_masks_list_the_same_blocks(name):
    def program(torch):
        module = flex(torch)
        mask_mod = module.or_masks(
            masks(torch)[name], module.and_masks(lambda b, h, q, kv: kv == 0)
        )
        mask = module.create_block_mask(mask_mod, B, H, L, S, "cpu", (4, 2))
        parts = ("kv_num_blocks", "kv_indices", "q_num_blocks", "q_indices")
        lists = [getattr(mask, kind + part) for kind in ("", "full_") for part in parts]
        dense = module.create_mask(mask_mod, B, H, L, S, "cpu")
        return lists, mask.shape, mask.sparsity(), mask[1, :, :2].to_dense(), dense

    assert_close(*both(program))
