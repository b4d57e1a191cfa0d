"""Aliasing, promotion and errors: PyTorch's results, on every execution path."""

import math

import numpy as np
import pytest

import jtorch as torch
from tests.helpers import close, normal

pytestmark = pytest.mark.usefixtures("engine")


def test_write_through_chained_views_reaches_the_base():
    base = torch.zeros(3, 4)
    base.t()[1:].unsqueeze(0)[0, ::2, 1].add_(5)
    base.diagonal().sub_(1)
    assert base.tolist() == [[-1, 0, 0, 0], [0, 4, 0, 5], [0, 0, -1, 0]]


def test_views_see_later_writes_to_the_base():
    base = torch.arange(6.0)
    grid, tail, spread = base.view(2, 3), base[4:], base[:1].expand(3)
    assert tail.tolist() == [4, 5]
    base.add_(10)
    assert grid.tolist() == [[10, 11, 12], [13, 14, 15]]
    assert tail.tolist() == [14, 15]
    assert spread.tolist() == [10, 10, 10]


def test_reshape_aliases_only_when_the_layout_allows():
    base = torch.zeros(2, 3)
    base.reshape(6)[1] = 1
    base.t().reshape(6)[0] = 2
    base[[0, 1]].add_(3)
    assert base.tolist() == [[0, 1, 0], [0, 0, 0]]
    with pytest.raises(RuntimeError):
        base.t().view(6)


def test_result_is_unaffected_by_a_later_write_to_its_input():
    x = torch.tensor([2.0, 3.0])
    square, same, clone = x * x, x + 0, x.clone()
    x.neg_()
    assert (square.tolist(), same.tolist(), clone.tolist()) == ([4, 9], [2, 3], [2, 3])


def test_from_numpy_shares_memory_both_ways():
    array = np.zeros(3, dtype=np.float32)
    tensor = torch.from_numpy(array)
    array[0] = 1
    assert (tensor * 2).tolist() == [2, 0, 0]
    tensor[1:].add_(7)
    assert array.tolist() == [1, 7, 7]


def test_numpy_shares_memory_both_ways():
    tensor = torch.ones(3) * 2
    array = tensor.numpy()
    array[0] = 5
    assert tensor.sum().item() == 9
    tensor.mul_(10)
    assert array.tolist() == [50, 20, 20]


def test_tensor_copies_its_numpy_input():
    array = np.ones((64, 256), dtype=np.float32)
    tensor = torch.tensor(array)
    array[:] = 9
    assert tensor.sum().item() == 64 * 256
    tensor.zero_()
    assert tensor.sum().item() == 0
    assert array.min() == 9


def test_type_promotion():
    def ones(dtype):
        return torch.ones(2, dtype=dtype)

    assert (ones(torch.int64) + 0.5).dtype == torch.float32
    assert (ones(torch.int64) / ones(torch.int64)).dtype == torch.float32
    assert (ones(torch.int64) + ones(torch.float16)).dtype == torch.float16
    assert (ones(torch.uint8) + ones(torch.int8)).dtype == torch.int16
    assert (ones(torch.bool) + 1).dtype == torch.int64
    assert ones(torch.int64).exp().dtype == torch.float32
    assert ones(torch.int32).sum().dtype == torch.int64


def test_scalars_do_not_widen_a_tensor():
    half = torch.ones(2, dtype=torch.bfloat16)
    assert (half + 1.0).dtype == torch.bfloat16
    assert (half * np.float64(0.5)).dtype == torch.bfloat16
    assert (half * torch.tensor(2.0, dtype=torch.float64)).dtype == torch.bfloat16
    with pytest.raises(RuntimeError):
        torch.ones(2, dtype=torch.int64).mul_(0.5)


def test_int64_keeps_all_its_bits():
    big = torch.tensor([2**53 + 1, -(2**40)])
    assert big.dtype == torch.int64
    assert (big + 2).tolist() == [2**53 + 3, 2 - 2**40]
    assert (torch.arange(3) * 3_000_000_000).sum().item() == 9_000_000_000
    assert torch.tensor(np.array([2**35 + 1])).item() == 2**35 + 1


def test_float64_keeps_all_its_bits():
    one = torch.ones(2, dtype=torch.float64)
    assert (one + 2.0**-40).tolist() == [1 + 2.0**-40] * 2
    assert (one * 0.1).tolist() == [0.1, 0.1]
    assert (one * 1e300).sum().item() == 2e300
    assert torch.tensor(np.zeros(2)).dtype == torch.float64
    assert torch.tensor([0.1]).dtype == torch.float32


def test_index_out_of_range_raises_at_the_call():
    x = torch.arange(4.0)
    computed = torch.arange(3) * 2
    for index in (4, -5, [0, 4], torch.tensor([-5]), computed):
        with pytest.raises(IndexError):
            x[index]
    with pytest.raises(IndexError):
        x[torch.tensor([4])] = 1.0
    assert x.tolist() == [0, 1, 2, 3]


def test_shape_mismatch_raises_at_the_call():
    x = torch.ones(2, 3)
    for call in (
        lambda: x + torch.ones(2),
        lambda: x @ x,
        lambda: x.view(4, -1),
        lambda: torch.cat([x, torch.ones(2, 4)]),
        lambda: torch.ones(3).add_(x),
    ):
        with pytest.raises(RuntimeError):
            call()
    assert (x + 1).sum().item() == 12


def test_integer_division_by_zero_raises_at_the_call():
    x = torch.tensor([6, 7])
    for call in (lambda: x // 0, lambda: x % 0, lambda: x // (x - 7)):
        with pytest.raises(RuntimeError):
            call()
    assert (x / 0).tolist() == [math.inf, math.inf]


def test_max_and_min_of_a_large_tensor_propagate_nan():
    for size, position in ((4096, 0), (4096, 4095), (20000, 7777)):
        values = normal(size)
        values[position] = np.nan
        x = torch.tensor(values)
        assert math.isnan(x.max().item())
        assert math.isnan(x.min().item())
        assert x.argmax().item() == position


def test_division_by_a_scalar_is_correctly_rounded():
    values = np.arange(1, 5000, dtype=np.float32)
    for divisor in (3, 7.0, 255):
        expected = values / np.float32(divisor)
        assert (torch.tensor(values) / divisor).tolist() == expected.tolist()


def test_rounding_of_negative_quotients():
    x = torch.tensor([-7, 7, -(2**60) - 1])
    assert (x // 2).tolist() == [-4, 3, -(2**59) - 1]
    assert torch.div(x, 2, rounding_mode="trunc").tolist() == [-3, 3, -(2**59)]
    assert (x % 2).tolist() == [1, 1, 1]
    assert torch.fmod(x, 2).tolist() == [-1, 1, -1]


def test_repeated_indices_accumulate_only_when_asked():
    x, index = torch.zeros(3), torch.tensor([2, 0, 2, 2])
    x[index] += 1
    assert x.tolist() == [1, 0, 1]
    x.index_put_((index,), torch.ones(4), accumulate=True)
    assert x.tolist() == [2, 0, 4]


def test_half_precision_reductions_accumulate_in_float32():
    assert torch.ones(4096, dtype=torch.bfloat16).sum().item() == 4096
    mean = torch.full((4096,), 100.0, dtype=torch.float16).mean()
    assert (mean.dtype, mean.item()) == (torch.float16, 100)


def test_seeded_random_numbers():
    torch.manual_seed(7)
    close(torch.rand(3), [0.5349225, 0.1988032, 0.6592117], tol=1e-6)
    close(torch.randn(3), [-0.032552, 1.011054, 1.771494])
    assert torch.randint(0, 100, (4,)).tolist() == [31, 8, 17, 62]
    assert torch.randperm(6).tolist() == [4, 2, 1, 3, 0, 5]
    close(torch.randn(20)[::8], [0.198445, 2.511603, -0.100734])


def test_devices():
    x = torch.ones(2, device="cpu")
    assert x.device == torch.device("cpu")
    assert x.to("cpu") is x
    assert x.to(x.device, copy=True) is not x
    second = torch.device("cuda:1")
    assert (second.type, second.index, str(second)) == ("cuda", 1, "cuda:1")
    assert second == torch.device("cuda", 1)
    with pytest.raises(RuntimeError):
        torch.device("abacus")


def test_int_times_size_is_a_size():
    assert isinstance(2 * torch.Size([3]), torch.Size)
