import hypothesis.strategies as st
import numpy as np
import pytest
from hypothesis import given, settings

import jtorch as torch


def matrix(**options):
    return torch.sparse_coo_tensor([[1, 0, 1], [2, 0, 2]], [1.0, 2.0, 4.0], (2, 3), **options)


@settings(max_examples=25)
@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 3), st.integers(-9, 9)), max_size=8))
def test_coalescing_sorts_and_adds_up_repeats(entries):
    rows, columns, values = np.array(entries, np.int64).reshape(-1, 3).T
    merged = torch.sparse_coo_tensor(np.stack([rows, columns]), values, (3, 4)).coalesce()
    expected = np.zeros((3, 4), np.int64)
    np.add.at(expected, (rows, columns), values)
    assert merged.to_dense().tolist() == expected.tolist()
    assert [*zip(*merged.indices().tolist())] == sorted({entry[:2] for entry in entries})


@pytest.mark.parametrize(
    "call",
    [
        lambda s: s.exp(),
        lambda s: s.view(6),
        lambda s: s.reshape(3, 2),
        lambda s: s.flatten(),
        lambda s: s.unbind(),
        lambda s: s[:, 1:],
        lambda s: s.numpy(),
        lambda s: s.tolist(),
        lambda s: s.fill_(1),
        lambda s: s + 1,
        lambda s: s.add_(torch.ones(2, 3)),
        lambda s: s.values(),
        lambda s: s.copy_(torch.ones(2, 3)),
        lambda s: torch.ones(2, 3).copy_(s),
        lambda s: torch.ones(2, 3).__setitem__(slice(None), s),
        lambda s: torch.where(torch.ones(2, 3) > 0, s, 0),
    ],
)
def test_what_has_no_sparse_form_raises(call):
    with pytest.raises(RuntimeError):
        call(matrix())


def test_coordinates_outside_the_size_are_refused():
    for index in (-1, 3):
        with pytest.raises(RuntimeError, match=f"found index {index}"):
            torch.sparse_coo_tensor([[index]], [1.0], (3,))


def test_indices_follow_the_values_to_their_device():
    on_gpu = torch.sparse_coo_tensor(torch.tensor([[1]]), torch.ones(1, device="cuda:1"), (2,))
    assert on_gpu._indices().device == on_gpu.device == torch.device("cuda:1")
    assert (on_gpu * 2).cpu().to_dense().tolist() == [0, 2]
    assert on_gpu.cpu()._indices().is_cpu


def test_writes_through_data_are_shared_and_those_to_a_clone_are_not():
    original = matrix()
    clone = torch.clone(original)
    original.t().mul_(10)
    original.clone()._indices().zero_()
    original.data.mul_(2)
    original.data.add_(clone)
    assert original.to_dense().tolist() == [[6, 0, 0], [0, 0, 15]]
    assert clone.to_dense().tolist() == [[2, 0, 0], [0, 0, 5]]


def test_sparse_parameter_gets_a_sparse_gradient():
    weight = torch.nn.Parameter(matrix())
    for _ in range(2):
        torch.sparse.mm(weight, torch.arange(3.0)[:, None] + 1).sum().backward()
    assert isinstance(weight, torch.nn.Parameter)
    assert weight.grad.is_sparse
    assert weight.grad.to_dense().tolist() == [[2, 0, 0], [0, 0, 6]]
    torch.optim.SGD([weight], lr=0.5).step()
    assert weight.to_dense().tolist() == [[1, 0, 0], [0, 0, 2]]


def test_a_huge_matrix_is_never_made_dense():
    size = 10**7
    huge = torch.sparse_coo_tensor([[5, size - 1], [7, 0]], [2.0, 3.0], (size, size))
    assert torch.sparse.sum((huge + huge.t()) * huge * torch.ones(1, 1)).item() == 13


def test_legacy_classes_know_their_device():
    on_gpu = matrix().type(torch.cuda.sparse.FloatTensor)
    assert isinstance(on_gpu, torch.cuda.sparse.FloatTensor)
    assert not isinstance(on_gpu, torch.sparse.FloatTensor | torch.cuda.FloatTensor)
    assert torch.cuda.sparse.DoubleTensor(2, 1).to_dense().tolist() == [[0], [0]]


def test_sparse_minus_sparse_promotes_before_negating():
    a = torch.tensor([1, 0], dtype=torch.int16).to_sparse()
    b = torch.tensor([3, 1], dtype=torch.uint8).to_sparse()
    assert (a - b).to_dense().tolist() == (a.to_dense() - b).tolist() == [-2, -1]


def test_dense_times_sparse_in_place():
    assert torch.eye(2).mul_(torch.eye(2).to_sparse()).sum() == 2
    assert torch.ones(2, 2).mul_(torch.eye(2).to_sparse()).tolist() == [[1, 0], [0, 1]]
