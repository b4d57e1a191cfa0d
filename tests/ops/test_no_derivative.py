"""An op with no derivative never cuts the graph in silence."""

import pytest

import jtorch as torch
from tests.helpers import leaf

CALLS = {
    "unique": torch.unique,
    "unique_consecutive": lambda x: x.unique_consecutive(return_counts=True)[0],
    "bincount": lambda x: torch.tensor([0, 2]).bincount(x),
    "histogram": lambda x: torch.ones(2).histogram(3, weight=x).hist,
    "binomial": lambda x: torch.binomial(x, x / 4),
    "geqrf": lambda x: x.diag().geqrf().a,
    "ldl_factor": lambda x: torch.linalg.ldl_factor(x.diag()).LD,
    "ldl_solve": lambda x: torch.linalg.ldl_solve(*torch.linalg.ldl_factor(torch.eye(2)), x.diag()),
}


@pytest.mark.parametrize("name", CALLS)
def test_backward_raises_and_names_the_op(name):
    x = leaf([1.0, 2.0])
    with pytest.raises(NotImplementedError, match=f"derivative for '.*{name}'"):
        (CALLS[name](x).sum() + x.sum()).backward()
    assert not CALLS[name](x.detach()).requires_grad


def test_the_other_results_of_unique_index_a_gradient():
    x = leaf([2.0, 1.0, 2.0])
    values, inverse = x.unique(return_inverse=True)
    x[inverse].sum().backward()
    assert (values.tolist(), x.grad.tolist()) == ([1, 2], [1, 2, 0])
