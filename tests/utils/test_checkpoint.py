import tracemalloc

import pytest

import jtorch as torch
from jtorch.utils.checkpoint import CheckpointError, checkpoint, checkpoint_sequential


class Cube(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        ctx.save_for_backward(x)
        return x**3

    @staticmethod
    def backward(ctx, grad):
        return 3 * grad * ctx.saved_tensors[0] ** 2


def directly(function, *args, **kwargs):
    return function(*args, **kwargs)


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_gradients_and_random_numbers_are_those_of_a_plain_call(device):
    def run(call):
        torch.manual_seed(0)
        layer = torch.nn.Linear(4, 4, device=device)

        def block(x, gain):
            hidden = call(Cube.apply, torch.nn.functional.dropout(layer(x)))
            return {"out": [hidden.float().sin() * gain], "number": 1}

        x = torch.rand(3, 4, device=device)
        with torch.autocast(device, torch.bfloat16):
            loss = call(block, x, gain=2)["out"][0].sum()
        x.zero_()
        torch.rand(1, device=device)
        (slope,) = torch.autograd.grad(loss, layer.weight, create_graph=True)
        slope.square().sum().backward()
        return slope.tolist(), layer.bias.grad.tolist(), torch.rand(2, device=device).tolist()

    with torch.engine.mode("host"):
        assert run(checkpoint) == run(directly)


def test_activations_are_not_kept():
    def held(segments):
        x = torch.ones(1 << 16, requires_grad=True)
        tracemalloc.start()
        y = checkpoint_sequential([torch.sin] * 36, segments, x).sum()
        y.item()
        size = tracemalloc.get_traced_memory()[0]
        tracemalloc.stop()
        y.backward()
        return size, x.grad[0].item()

    with torch.engine.mode("host"):
        (plain, expected), (saving, actual) = held(1), held(6)
    assert actual == expected
    assert saving < plain / 2


def test_the_second_run_is_not_fused_with_the_first():
    x = torch.ones(2, requires_grad=True)
    with torch.engine.mode("fused"), torch.engine.report() as report:
        checkpoint(torch.sin, x * 2).sum().backward()
        x.grad.tolist()
    assert report.total.counts["fused"] + report.total.counts["op"] == 2


def test_a_function_that_changes_is_reported():
    steps = [torch.sin, torch.cos]
    y = checkpoint(lambda x: steps.pop()(x), torch.ones(1, requires_grad=True))
    with pytest.raises(CheckpointError, match="CosBackward0"):
        y.backward()
