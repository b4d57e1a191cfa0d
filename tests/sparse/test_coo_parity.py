import copy
import pickle

import numpy as np
import pytest

from tests.helpers import assert_close, both

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def normal(torch, *shape, seed=0):
    values = np.random.default_rng(seed).standard_normal(shape)
    return torch.tensor(values, requires_grad=True)


def plain(tensor):
    return tensor.is_sparse, tensor.to_dense()


PROGRAMS = {
    "to_dense": lambda torch, a, b, dense: a.to_dense(),
    "values": lambda torch, a, b, dense: a.coalesce().values(),
    "add": lambda torch, a, b, dense: torch.add(a, b, alpha=2),
    "sub": lambda torch, a, b, dense: a - b,
    "add to dense": lambda torch, a, b, dense: dense + a,
    "add in place": lambda torch, a, b, dense: dense.clone().add_(a, alpha=-3),
    "scale": lambda torch, a, b, dense: -(3 * a / 2),
    "scale in place": lambda torch, a, b, dense: a.clone().mul_(3),
    "mul": lambda torch, a, b, dense: a * b,
    "mul by dense": lambda torch, a, b, dense: a * dense.detach(),
    "mul by a row": lambda torch, a, b, dense: a * dense[0].detach(),
    "sparse.mm": lambda torch, a, b, dense: torch.sparse.mm(a, dense.t()),
    "matmul": lambda torch, a, b, dense: dense.t() @ a,
    "mv": lambda torch, a, b, dense: a.detach() @ dense[0],
    "sparse product": lambda torch, a, b, dense: torch.sparse.mm(a, b.t()),
    "addmm": lambda torch, a, b, dense: torch.sparse.addmm(dense[:, :3], a, dense.t(), beta=2),
    "sum": lambda torch, a, b, dense: torch.sparse.sum(a),
    "sum a dim": lambda torch, a, b, dense: torch.sparse.sum(a, 1),
    "softmax": lambda torch, a, b, dense: torch.sparse.softmax(a, 1),
    "log_softmax": lambda torch, a, b, dense: torch.sparse.log_softmax(a, 0),
    "to_sparse": lambda torch, a, b, dense: dense.relu().to_sparse(1),
    "sparse_mask": lambda torch, a, b, dense: dense.sparse_mask(a.detach().coalesce()),
    "transpose": lambda torch, a, b, dense: torch.transpose(a, 0, 1).float(),
    "unary": lambda torch, a, b, dense: a.detach().abs().sqrt().pow(3),
    "norm": lambda torch, a, b, dense: a.detach().norm(),
    "cat": lambda torch, a, b, dense: torch.cat([a.detach(), b.detach()], 1),
    "stack": lambda torch, a, b, dense: torch.stack([a.detach(), b.detach()], 1),
    "select": lambda torch, a, b, dense: a.detach()[2],
    "index_select": lambda torch, a, b, dense: a.detach().index_select(1, torch.tensor([1, 1, 3])),
    "zeros_like": lambda torch, a, b, dense: torch.zeros_like(a),
    "copies": lambda torch, a, b, dense: pickle.loads(pickle.dumps(copy.deepcopy(a.detach()))),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_values_layout_and_gradients(name):
    def program(torch):
        leaves = normal(torch, 5), normal(torch, 3, seed=1), normal(torch, 3, 4, seed=2)
        a = torch.sparse_coo_tensor([[2, 0, 2, 0, 2], [1, 3, 1, 0, 2]], leaves[0], (3, 4))
        b = torch.sparse_coo_tensor([[0, 1, 2], [3, 1, 1]], leaves[1], (3, 4))
        result = plain(PROGRAMS[name](torch, a, b, leaves[2]))
        if result[1].requires_grad:
            (result[1] * normal(torch, *result[1].shape, seed=3)).sum().backward()
        return result, [leaf.grad for leaf in leaves]

    assert_close(*both(program))


@pytest.mark.parametrize("dim", [0, 2, (0, 1), (1, 2), (0, 1, 2)])
def test_sum_of_a_tensor_with_dense_dimensions(dim):
    def program(torch):
        hybrid = torch.sparse_coo_tensor([[1, 0, 1], [2, 2, 2]], normal(torch, 3, 4))
        return plain(torch.sparse.sum(hybrid, dim))

    assert_close(*both(program))


def test_printed_form_and_legacy_class():
    def program(torch):
        made = torch.sparse.FloatTensor(torch.tensor([[0, 2]]), torch.ones(2), torch.Size([3]))
        return repr(made), made.type(), repr(torch.sparse_coo_tensor(size=(2, 3)))

    assert_close(*both(program))
