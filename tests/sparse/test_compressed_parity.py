import copy
import io
import pickle

import numpy as np
import pytest
import torch as pytorch

import jtorch
from tests.helpers import assert_close, both, normal

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

PATTERN = np.array([[1, 0, 1, 1], [0, 0, 0, 0], [0, 1, 1, 0]], np.float32)


def matrix(torch, seed=0):
    return torch.tensor(normal(3, 4, seed=seed) * np.roll(PATTERN, seed, 1))


def plain(tensor):
    return str(tensor.layout), tensor.to_dense()


PROGRAMS = {
    "to_dense": lambda torch, a, dense: a.to_dense(),
    "values": lambda torch, a, dense: a.values() * 2,
    "to_sparse": lambda torch, a, dense: a.to_sparse(),
    "to_sparse_csc": lambda torch, a, dense: a.to_sparse_csc(),
    "transpose": lambda torch, a, dense: a.t().double(),
    "add": lambda torch, a, dense: a + a * 2,
    "union": lambda torch, a, dense: a.detach() + matrix(torch, 1).to_sparse_csr(),
    "scale": lambda torch, a, dense: -(a * 3).clone(),
    "mul": lambda torch, a, dense: a * dense.detach(),
    "unary": lambda torch, a, dense: a.detach().sin(),
    "sum": lambda torch, a, dense: a.detach().sum(1, keepdim=True),
    "matmul": lambda torch, a, dense: a @ dense.t(),
    "dense matmul": lambda torch, a, dense: dense.t() @ a,
    "mv": lambda torch, a, dense: a @ dense[0],
    "addmm": lambda torch, a, dense: torch.addmm(dense[:, :3], a, dense.t(), beta=2, alpha=3),
    "linear": lambda torch, a, dense: torch.nn.functional.linear(dense, a),
    "sparse.mm": lambda torch, a, dense: torch.sparse.mm(a, dense.t()),
    "sparse product": lambda torch, a, dense: a.detach() @ a.detach().t(),
    "mean": lambda torch, a, dense: torch.sparse.mm(a, dense.t(), "mean"),
    "amax": lambda torch, a, dense: torch.sparse.mm(a, dense.t().relu(), "amax"),
    "amin": lambda torch, a, dense: torch.sparse.mm(a, dense.t(), "amin"),
    "sampled": lambda torch, a, dense: torch.sparse.sampled_addmm(a, dense[:, :3], dense, beta=2),
    "sparse_mask": lambda torch, a, dense: dense.detach().sparse_mask(a.detach()),
    "select": lambda torch, a, dense: a.detach()[2],
    "ones_like": lambda torch, a, dense: torch.ones_like(a),
    "in place": lambda torch, a, dense: a.detach().clone().mul_(2),
}


@pytest.mark.parametrize("is_leaf", [True, False])
@pytest.mark.parametrize("name", PROGRAMS)
def test_values_layout_and_gradients(name, is_leaf):
    def program(torch):
        a, dense = matrix(torch).to_sparse_csr(), torch.tensor(normal(3, 4), requires_grad=True)
        leaf = a.requires_grad_() if is_leaf else a.values().clone().requires_grad_()
        if not is_leaf:
            a = torch.sparse_csr_tensor(a.crow_indices(), a.col_indices(), leaf, a.shape)
        result = PROGRAMS[name](torch, a, dense)
        if result.requires_grad:
            result.to_dense().sin().sum().backward()
        return plain(result), [each.grad is None or plain(each.grad) for each in (leaf, dense)]

    assert_close(*both(program))


SOURCES = {
    "matrix": lambda torch: (matrix(torch), None),
    "empty": lambda torch: (torch.zeros(2, 0), None),
    "batch": lambda torch: (torch.stack([matrix(torch), matrix(torch, 1)]).double(), None),
    "hybrid": lambda torch: (torch.stack([matrix(torch)] * 2, -1), 1),
}


@pytest.mark.parametrize("layout", ["sparse_csr", "sparse_csc"])
@pytest.mark.parametrize("source", SOURCES)
def test_conversions_print_copy_and_save_alike(source, layout):
    def made(torch):
        dense, dense_dim = SOURCES[source](torch)
        return dense.to_sparse(layout=getattr(torch, layout), dense_dim=dense_dim)

    ours, theirs = both(made)
    assert repr(ours) == repr(theirs) == repr(pickle.loads(pickle.dumps(copy.deepcopy(ours))))
    assert_close(ours.to_dense(), theirs.to_dense())
    for writer, reader, tensor in ((jtorch, pytorch, ours), (pytorch, jtorch, theirs)):
        writer.save(tensor, file := io.BytesIO())
        assert repr(reader.load(io.BytesIO(file.getvalue()))) == repr(theirs)
    assert "sparse float" in jtorch.serialization.describe(io.BytesIO(file.getvalue()))


def test_indices_keep_their_dtype_and_order():
    def program(torch):
        parts = ([0, 2, 3], [2, 0, 2])
        indices = [torch.tensor(each, dtype=torch.int32) for each in parts]
        a = torch.sparse_csc_tensor(*indices, [1.0, 2.0, 3.0])
        coordinates = torch._convert_indices_from_csr_to_coo(*indices)
        starts = torch._convert_indices_from_coo_to_csr(coordinates[0], 3)
        flags = a.is_sparse, a.is_sparse_csr, a.t().is_sparse_csr, a._nnz(), a.sparse_dim()
        return repr(a), a.row_indices(), a @ torch.eye(2), coordinates, starts, flags

    assert_close(*both(program))
