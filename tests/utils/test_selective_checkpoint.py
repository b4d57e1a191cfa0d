import functools

import pytest

import jtorch as torch
import jtorch.nn.functional as F
from jtorch.utils.checkpoint import (
    CheckpointPolicy,
    checkpoint,
    create_selective_checkpoint_contexts,
)
from jtorch.utils.flop_counter import FlopCounterMode
from tests.helpers import assert_close, randn

aten = torch.ops.aten


def block(x, weight, bias):
    hidden = F.linear(x, weight, bias).mul_(2)  # The write must not reach what was kept.
    return (F.dropout(hidden.sort(-1).values.tanh(), 0.5) @ weight).exp()


def gradients(policy):
    torch.manual_seed(0)
    leaves = [randn(*shape).div(3).requires_grad_() for shape in ((2, 3, 4), (4, 4), (4,))]
    contexts = functools.partial(create_selective_checkpoint_contexts, policy)
    with FlopCounterMode(display=False) as counter:
        run = block if policy is None else functools.partial(checkpoint, block, context_fn=contexts)
        grads = torch.autograd.grad(run(*leaves).sum(), leaves)
    return grads, counter.get_total_flops()


@pytest.mark.parametrize(
    ("policy", "repeated"),
    [
        ([], 2),
        ([aten.addmm.default], 1),
        ([aten.addmm.default, aten.mm.default], 0),
        (lambda ctx, op, *args, **kwargs: CheckpointPolicy.MUST_SAVE, 0),
    ],
)
def test_kept_products_are_not_computed_again_and_gradients_are_the_same(policy, repeated):
    (expected, flops), (grads, counted) = gradients(None), gradients(policy)
    assert_close(grads, expected)
    assert counted == flops + repeated * 2 * 6 * 4 * 4


def test_a_policy_sees_products_as_matrices():
    seen = {}
    gradients(lambda ctx, op, *args: seen.update({op: [getattr(x, "shape", x) for x in args]}))
    assert seen[aten.addmm.default] == [(4,), (6, 4), (4, 4)]
    assert seen[aten.mul.Tensor] == [(2, 3, 4), 2]
    with pytest.raises(ValueError, match="overloads"):
        create_selective_checkpoint_contexts([aten.mm])
