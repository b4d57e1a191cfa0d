"""Doubtful calls get the error or the warning that PyTorch gives them."""

import numpy as np
import pytest

from tests.helpers import reactions


def leaf(torch, dtype=None):
    return torch.ones(2, dtype=dtype, requires_grad=True)


def mismatched_inverse(torch):
    class Summed(torch.nn.Identity):
        def right_inverse(self, value):
            return value.sum()

    layer = torch.nn.Linear(2, 2)
    for each in (torch.nn.Identity(), Summed()):
        torch.nn.utils.parametrize.register_parametrization(layer, "bias", each)


ERRORS = {
    "a size past 64 bits": lambda t: t.empty(2**40, 2**40),
    "a resize past 64 bits": lambda t: t.ones(1).resize_(2**40, 2**40),
    "an offset past the storage": lambda t: t.ones(1).set_(t.ones(1).untyped_storage(), 9, (1,)),
    "a check of a number": lambda t: t._check(1),
    "a check of floats": lambda t: t._check_tensor_all(t.ones(1)),
    "an assertion of two values": lambda t: t._assert_async(t.ones(2)),
    "a storage of another dtype": lambda t: t.tensor(t.ones(1).storage(), dtype=t.int32),
    "sharing a NumPy scalar": lambda t: t.asarray(np.float32(1), copy=False),
    "a tensor and a device": lambda t: t.Tensor(t.ones(1), device="cpu"),
    "a subclass of FloatTensor": lambda t: type("Mine", (t.FloatTensor,), {}),
    "integers beyond a half": lambda t: t.ones(1).half().random_(0, 10**6),
    "hstack of one tensor": lambda t: t.hstack(t.ones(2, 2)),
    "a real gradient of a complex": lambda t: leaf(t, t.cfloat).mul(2).backward(t.ones(2)),
    "a node with too many gradients": lambda t: leaf(t).exp().grad_fn(t.ones(2), t.ones(2)),
    "a complex as a float": lambda t: float(t.tensor(1j)),
    "deleting an element": lambda t: t.ones(2).__delitem__(0),
    "mapping a leaf": lambda t: t.ones(2).map_(leaf(t), max),
    "reading meta memory": lambda t: t.ones(2, device="meta").untyped_storage().tolist(),
    "an order that is not unique": lambda t: t.ones(2, 1, 3).dim_order(ambiguity_check=True),
    "a copy of a module by to": lambda t: t.nn.Linear(1, 1).to("cpu", copy=True),
    "padding a number": lambda t: t.nn.utils.rnn.pad_sequence(5),
    "an inverse of another shape": mismatched_inverse,
}
WARNINGS = {
    "a read-only array": lambda t: t.from_numpy(np.broadcast_to(np.ones(1), 1)),
    "a read-only buffer": lambda t: t.frombuffer(b"ab", dtype=t.uint8),
    "a resized out": lambda t: t.add(t.ones(2), 1, out=t.ones(3)),
    "meshgrid with no indexing": lambda t: t.meshgrid(t.ones(2), t.ones(2)),
    "a graph kept in grad": lambda t: leaf(t).sum().backward(create_graph=True),
    "integers that a half rounds": lambda t: t.ones(1).half().random_(0, 5000),
    "a grid of one point": lambda t: t.nn.functional.affine_grid(
        t.ones(1, 2, 3), [1, 1, 1, 1], True
    ),
    "an unused feature count": lambda t: t.nn.InstanceNorm1d(3)(t.ones(1, 2, 2)),
    "no_grad on a class": lambda t: t.no_grad()(type("Mine", (), {})),
    "far more workers than cores": lambda t: t.utils.data.DataLoader([], num_workers=10**4),
}


@pytest.mark.parametrize("name", ERRORS)
def test_a_wrong_call_raises_the_same_type(name):
    ours, theirs = reactions(ERRORS[name])
    assert ours == theirs not in (None, "warning", "AttributeError")


@pytest.mark.parametrize("name", WARNINGS)
def test_a_doubtful_call_warns(name):
    assert reactions(WARNINGS[name]) == ("warning", "warning")
