import pytest

import jtorch as torch


def product_dtype(device):
    ones = torch.ones(2, 2, device=device)
    return (ones @ ones).dtype


def test_regions_nest_for_each_type_of_device():
    with torch.autocast("cuda", torch.bfloat16):
        assert (product_dtype("cuda"), product_dtype("cpu")) == (torch.bfloat16, torch.float32)
        with torch.cuda.amp.autocast(enabled=False):
            assert not torch.is_autocast_enabled()
            assert product_dtype("cuda") == torch.float32
        assert torch.autocast("cuda")(product_dtype)("cuda") == torch.bfloat16
    assert product_dtype("cuda") == torch.float32
    assert torch.get_autocast_dtype("cuda") == torch.float16


@pytest.mark.parametrize(("cast", "dtype"), [(None, torch.bfloat16), (torch.float32,) * 2])
def test_custom_functions_keep_their_precision_in_backward(cast, dtype):
    seen = []

    class Probe(torch.autograd.Function):
        @staticmethod
        @torch.amp.custom_fwd(device_type="cpu", cast_inputs=cast)
        def forward(ctx, x):
            seen.append(x.dtype)
            return x * 1

        @staticmethod
        @torch.amp.custom_bwd(device_type="cpu")
        def backward(ctx, grad):
            seen.append(product_dtype("cpu"))
            return grad

    with torch.autocast("cpu"):
        y = Probe.apply(torch.ones(1, dtype=torch.bfloat16, requires_grad=True))
    y.backward()
    assert seen == [dtype, dtype]


def test_scaler_skips_an_overflow_and_grows_back():
    weight = torch.zeros(1, device="cuda", requires_grad=True)
    optimizer = torch.optim.SGD([weight], lr=1)
    scaler, seen = torch.amp.GradScaler(growth_interval=2), []
    for _ in range(4):
        optimizer.zero_grad()
        scaler.scale(weight.half().sum()).backward()
        scaler.step(optimizer)
        scaler.update()
        seen.append((weight.item(), scaler.get_scale()))
    assert seen == [(0, 2**15), (-1, 2**15), (-2, 2**16), (-2, 2**15)]
    resumed = torch.cuda.amp.GradScaler()
    resumed.load_state_dict(scaler.state_dict())
    assert (resumed.get_scale(), resumed.get_growth_interval()) == (2**15, 2)


def test_gradients_are_unscaled_only_once():
    table = torch.nn.Embedding(3, 1, sparse=True)
    optimizer, scaler = torch.optim.SGD(table.parameters()), torch.amp.GradScaler("cpu")
    scaler.scale(table(torch.tensor([1, 1])).sum()).backward()
    scaler.unscale_(optimizer)
    with pytest.raises(RuntimeError, match="already been called"):
        scaler.unscale_(optimizer)
    scaler.step(optimizer)
    assert table.weight.grad.to_dense().tolist() == [[0], [2], [0]]


def test_the_scale_is_a_tensor_that_scripts_may_change():
    scaler = torch.amp.GradScaler("cpu")
    scaler.scale(torch.ones(1))
    assert scaler._scale == 65536
    scaler._scale.fill_(8)
    assert scaler.scale(torch.ones(1)).item() == scaler.state_dict()["scale"] == 8
    scaler._scale = torch.tensor(4.0)
    assert scaler.get_scale() == 4
