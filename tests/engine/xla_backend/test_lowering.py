"""Programs that the lowering rewrites give what the host runner gives."""

import numpy as np
import pytest

import jtorch as torch
from jtorch import nn
from jtorch.nn import functional as F


def assert_fused_matches_host(function, *shapes, tol=1e-4):
    def run(mode):
        torch.manual_seed(0)
        with torch.engine.mode(mode):
            leaves = [torch.randn(shape, requires_grad=True) for shape in shapes]
            results = function(*leaves)
            sum(result.sin().sum() for result in results).backward()
            return [each.detach().numpy() for each in (*results, *(x.grad for x in leaves))]

    for fused, host in zip(run("fused"), run("host"), strict=True):
        np.testing.assert_allclose(fused, host, rtol=tol, atol=tol)


def test_strided_and_transposed_convolutions():
    def function(x, w):
        options = [(2, 0, 1), (2, 1, 0), ((3, 1), (2, 1), (1, 0)), (4, 3, 2)]
        results = [F.conv_transpose2d(x, w, None, *each) for each in options]
        results += [F.conv2d(x, w, None, stride, pad) for stride, pad, _ in options]
        return [
            *results,
            F.conv2d(x, w[..., :1, :1], None, 2),
            F.conv1d(x[..., 0], w[..., 0], None, 2),
        ]

    assert_fused_matches_host(function, (2, 3, 7, 3), (3, 3, 3, 2))


def test_convolutions_that_have_no_kernel_in_xla():
    def function(x, w):
        volume, tiny = x.view(2, 1, 6, 5, 4), x[..., :2, :2]
        return [
            F.conv2d(x, w[:, :1], None, 2, 1, groups=6),
            F.conv2d(x, w[:, :3], groups=2),
            F.conv3d(volume, w[:2, None, :3], padding=1),
            F.conv2d(tiny.repeat(2, 1, 1, 1), w, padding=1),
        ]

    assert_fused_matches_host(function, (2, 6, 5, 4), (6, 6, 3, 3), tol=1e-3)


def test_layout_is_carried_through_elementwise_ops_joins_and_sums():
    def function(x, w, gain):
        y = F.conv2d(x, w, padding=1)
        z = torch.cat([(y * gain).relu() + x, y], 1)
        return z, z.mean((2, 3)), z.amax((0, 2, 3)), y.sum(1), torch.cat([y, x], 3), y.sum()

    assert_fused_matches_host(function, (2, 3, 4, 5), (3, 3, 3, 3), (3, 1, 1))


@pytest.mark.parametrize("shape", [(70, 3, 33), (2, 1, 8209)])
def test_reductions_over_any_axes(shape):
    def function(x):
        axes = [0, 1, 2, (0, 1), (0, 2), (0, 1, 2)]
        return [reduce(x, dim) for reduce in (torch.mean, torch.amax, torch.amin) for dim in axes]

    assert_fused_matches_host(function, shape)


def test_long_sums_do_not_drift_and_extremes_keep_nan():
    with torch.engine.mode("fused"):
        x = torch.full((1 << 22, 2), 0.1)
        np.testing.assert_allclose([x.sum() / 2, *x.sum(0)], 0.1 * (1 << 22), rtol=1e-5)
        x[77] = torch.nan
        assert x.max().isnan() and x.amin(0).isnan().all()


def test_a_weight_shared_by_the_steps_of_a_loop():
    def function(x, w):
        cell, state = nn.LSTMCell(4, 4), None
        for t in range(12):
            state = cell(F.linear(x[:, t], w) @ w, state)
        return state

    assert_fused_matches_host(function, (3, 12, 4), (4, 4))


def test_a_write_that_reads_its_own_buffer():
    def function(x):
        y = x * 2
        y.view(4, 3, 2)[:2] = y.view(4, 3, 2)[:2].flip(0) + 1
        return y, y.view(4, 3, 2).permute(2, 1, 0) * 0.5

    assert_fused_matches_host(function, (24,))


def test_running_totals_along_any_axis():
    def function(x):
        near_one = x / 100 + 1
        results = [x.cumsum(0), x.cumsum(2), near_one.cumprod(1), x.cummin(0).values]
        return [*results, x.cummax(2).values, x.cummax(2).indices.float(), (x > 0).cumsum(1) / 2]

    assert_fused_matches_host(function, (9, 20, 31))


def test_a_long_running_sum_does_not_drift_and_a_running_maximum_keeps_nan():
    with torch.engine.mode("fused"):
        x = torch.full((1 << 20,), 0.1)
        assert x.cumsum(0)[-1].item() == pytest.approx(0.1 * (1 << 20), rel=1e-6)
        x[77] = torch.nan
        assert x.cummax(0).values.isnan().sum() == len(x) - 77


@pytest.mark.parametrize(("dtype", "tol"), [(torch.float32, 1e-3), (torch.bfloat16, 0.1)])
def test_one_row_or_a_few_by_a_large_matrix(dtype, tol):
    x, weight = (torch.randn(shape).to(dtype) for shape in ((3, 180), (200, 180)))

    def products(mode):
        with torch.engine.mode(mode):
            rows = x[0], x[:1].sigmoid(), x[None, :1], x
            found = [F.linear(each, weight) for each in rows] + [each @ weight.T for each in rows]
            return [each.float().numpy() for each in found]

    for fused, host in zip(products("fused"), products("host"), strict=True):
        np.testing.assert_allclose(fused, host, rtol=tol / 10, atol=tol, strict=True)


def test_bfloat16_products_in_any_layout():
    def function(x, y):
        x, y = x.bfloat16(), y.bfloat16()
        formulas = ["abi,abk->ik", "abi,abk->kai", "abi,cbk->kica", "abi,abk->k", "abi,ack->bkc"]
        products = [*(torch.einsum(each, x, y) for each in formulas), x[0, 0] @ x[1, 1]]
        return [each.float() / 64 for each in products]

    assert_fused_matches_host(function, (4, 5, 12), (4, 5, 6), tol=0.05)


def test_batches_of_tiny_products():
    def function(x, y):
        return x @ y, x.mT @ x, torch.einsum("abij,abki->bajk", y, x)

    assert_fused_matches_host(function, (9, 8, 3, 4), (9, 8, 4, 5))


@pytest.mark.parametrize("name", ["sin", "cos"])
def test_sines_are_accurate_for_every_size_of_angle(name):
    anything = np.random.default_rng(0).integers(0, 2**32, 1 << 15, np.uint32).view(np.float32)
    angles = np.r_[anything[abs(anything) > 1e-30], np.float32(np.arange(4096) * np.pi / 2)]
    with torch.engine.mode("fused"):
        found = getattr(torch, name)(torch.tensor(angles)).numpy()
    np.testing.assert_allclose(found, getattr(np, name)(angles.astype(float)), rtol=3e-7)


def test_many_powers_of_two_are_exact():
    whole = np.tile(np.float32(np.arange(-126, 128)), 20)
    others = np.float32([-np.inf, -300, -20.3, 0.5, 127.9, 300, np.inf, np.nan] * 600)
    with torch.engine.mode("fused"), np.errstate(over="ignore"):
        powers = torch.tensor(whole).exp2()
        np.testing.assert_array_equal(powers.numpy(), 2.0 ** whole.astype(float))
        np.testing.assert_array_equal(powers.clone().log2().numpy(), whole)
        np.testing.assert_allclose(torch.tensor(others).exp2().numpy(), np.exp2(others), rtol=3e-7)


def test_a_pass_can_be_switched_off_by_name(monkeypatch):
    def running_sum(length):
        with torch.engine.mode("fused"):
            return (torch.full((length,), 0.1).cumsum(0) / length).numpy()

    def is_exact(found):
        exact = np.full(len(found), 0.1, "f").cumsum(dtype="d").astype("f") / len(found)
        return np.array_equal(found, exact)

    assert is_exact(running_sum(1 << 13))
    monkeypatch.setenv("JTORCH_DISABLE_PASSES", "sines,cumulative")
    assert not is_exact(running_sum(1 << 14))  # XLA's own form adds in single precision.
    monkeypatch.setenv("JTORCH_DISABLE_PASSES", "cumulativ")
    with pytest.raises(ValueError, match=r"'cumulativ', but the passes are .*cumulative"):
        running_sum(1 << 15)
