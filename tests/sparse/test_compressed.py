import pytest

import jtorch as torch
from tests.helpers import leaf


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        (([0, 1], [2], [1.0], (1, 2)), "plain_indices < 2"),
        (([0, 1], [-1], [1.0], (1, 2)), "plain_indices < 2"),
        (([0, 2], [0], [1.0], (1, 2)), "must rise from 0 to nnz"),
        (([0, 2, 1], [0], [1.0], (2, 2)), "must rise from 0 to nnz"),
        (([0, 1], [0], [1.0], (3, 2)), "does not fit"),
        (([0, 1], [0], [1.0, 2.0], (1, 2)), "Expected compressed indices"),
        ((torch.tensor([0.0, 1.0]), [0], [1.0], (1, 2)), "int32"),
    ],
)
def test_parts_that_do_not_fit_are_refused(parts, message):
    with pytest.raises(RuntimeError, match=message):
        torch.sparse_csr_tensor(*parts)


def test_repeated_entries_add_up_and_each_gets_its_gradient():
    values = leaf([1.0, 2.0, 3.0])
    with pytest.raises(RuntimeError, match="sorted and distinct"):
        torch.sparse_csr_tensor([0, 3], [1, 0, 1], values, check_invariants=True)
    a = torch.sparse_csr_tensor([0, 3], [1, 0, 1], values)
    assert a.to_dense().tolist() == [[2, 4]]
    (a.to_dense().sum() + a @ torch.tensor([10.0, 100.0]) + (a * 2).sum()).backward()
    assert values.grad.tolist() == [103, 13, 103]


def test_writes_to_the_parts_reach_the_tensor():
    a = torch.eye(2).to_sparse_csr()
    a.to_dense()
    a.values().mul_(3)
    a.col_indices()[0] = 1
    assert a.to_dense().tolist() == [[0, 3], [0, 3]]


def test_a_parameter_is_trained_and_moved_in_its_layout():
    model = torch.nn.Module()
    model.weight = torch.nn.Parameter(torch.eye(2).to_sparse_csc())
    torch.sparse.mm(model.weight, torch.ones(2, 1)).sum().backward()
    torch.optim.SGD(model.parameters(), lr=0.25).step()
    weight = model.to("cuda", torch.float64).weight
    assert (weight.layout, weight.row_indices().device.type) == (torch.sparse_csc, "cuda")
    assert weight.to_dense().tolist() == [[0.75, 0], [0, 0.75]]


def test_a_large_product_has_first_and_second_derivatives():
    torch.manual_seed(0)
    mask = torch.rand(60, 50) < 0.5
    source = mask.double().to_sparse_csr()
    values = torch.randn(source._nnz(), dtype=torch.float64, requires_grad=True)
    x = torch.randn(50, 64, dtype=torch.float64, requires_grad=True)

    def derivatives(matrix):
        first = torch.autograd.grad((matrix @ x).sin().sum(), (values, x), create_graph=True)
        return *first, *torch.autograd.grad(sum(each.square().sum() for each in first), (values, x))

    sparse = torch.sparse_csr_tensor(source.crow_indices(), source.col_indices(), values, (60, 50))
    dense = torch.zeros(60, 50, dtype=torch.float64).masked_scatter(mask, values)
    torch.testing.assert_close(derivatives(sparse), derivatives(dense))
