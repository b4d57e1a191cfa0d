import importlib

import pytest

import jtorch
from jtorch.utils.flop_counter import FlopCounterMode
from tests.helpers import both


def network(torch, x):
    nn = torch.nn
    model = nn.Sequential(nn.Sequential(nn.Linear(4, 5), nn.ReLU()), nn.Linear(5, 3, bias=False))
    return model(torch.ones(2, 7, 4))


def checkpointed(torch, x):
    checkpoint = importlib.import_module(f"{torch.__name__}.utils.checkpoint").checkpoint
    return checkpoint(lambda a, b: (a @ b).exp(), x(2, 3), x(3, 4), use_reentrant=False)


PROGRAMS = {
    "network": network,
    "checkpointed": checkpointed,
    "vector": lambda torch, x: x(3, 4) @ x(4),
    "batches": lambda torch, x: x(2, 1, 3, 4) @ x(3, 4, 5).detach(),
    "folded": lambda torch, x: x(2, 3, 4) @ x(4, 5),
    "baddbmm": lambda torch, x: torch.baddbmm(x(5), x(2, 3, 4), x(2, 4, 5)),
    "einsum": lambda torch, x: torch.einsum("abi,ijk->aj", x(2, 3, 4), x(4, 5, 6)),
    "convolution": lambda torch, x: torch.conv2d(x(2, 4, 9, 9), x(6, 4, 3, 3), None, 2, 1),
    "transposed": lambda torch, x: torch.conv_transpose1d(x(2, 4, 9), x(4, 2, 3), None, 2),
    "attention": lambda torch, x: torch.nn.functional.scaled_dot_product_attention(
        x(2, 3, 5, 8), x(2, 3, 6, 8), x(2, 3, 6, 4), dropout_p=0.1
    ),
    "gru": lambda torch, x: torch.nn.GRU(4, 5)(x(3, 2, 4))[0],
    "heads": lambda torch, x: torch.nn.MultiheadAttention(8, 2)(*[x(5, 2, 8)] * 3)[0],
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_both_passes_are_counted_by_module_and_operator(name):
    def program(torch):
        mode = importlib.import_module(f"{torch.__name__}.utils.flop_counter").FlopCounterMode
        with mode(display=False) as counter:
            result = PROGRAMS[name](torch, lambda *shape: torch.ones(shape, requires_grad=True))
            forward = counter.get_total_flops()
            result.sum().backward()
        counts = counter.get_flop_counts().items()
        return forward, {scope: {str(op): n for op, n in each.items()} for scope, each in counts}

    ours, theirs = both(program)
    assert ours == theirs


def test_a_loop_on_meta_is_counted_every_time_and_shown(capsys):
    layer, x = jtorch.nn.Linear(4, 3, device="meta"), jtorch.ones(2, 4, device="meta")
    with FlopCounterMode() as counter:
        for _ in range(50):
            layer(x).sum().backward()
    layer(x)
    assert counter.get_total_flops() == 50 * 2 * 48
    assert capsys.readouterr().out.splitlines()[1].split() == ["Global", "4,800", "100.00%"]
