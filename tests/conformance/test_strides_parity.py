"""On PyTorch's own samples, stored in other orders, results lie in memory as PyTorch's do."""

import warnings

import torch
from torch.utils._pytree import tree_map_only

import jtorch
from tests.conformance.calls import public_call
from tests.conformance.compare import Skip, leaves, lookup, rebuild, reference
from tests.conformance.suites import SUITES
from tests.helpers import order_of, stored_in

DIFFERENT = {"kron", "ldexp", "stft", "linalg.solve", "linalg.solve_ex"}
DIFFERENT.add("nn.functional.conv_transpose3d")  # With an output padding beyond the stride.


def orders(lib, call, is_reversed):
    def stored(tensor):
        dims = [*range(tensor.ndim)]
        order = dims[::-1] if is_reversed else [*dims[:1], *dims[2:], *dims[1:2]]
        return stored_in(tensor, order) if order else tensor

    args, kwargs = tree_map_only(lib.Tensor, stored, rebuild(lib, call[1:], []))
    results = leaves(lookup(lib, call[0])(*args, **kwargs))
    return [order_of(t) for t in results if lib.is_tensor(t) and t.numel() and not t.is_sparse]


def spread(sample):
    return sum(size > 1 for size in getattr(sample.input, "shape", ()))


def test_the_sample_of_each_op_that_has_most_dimensions():
    torch.manual_seed(0)
    different, compared = set(), 0
    for name, op in SUITES["ops"].entries():
        if torch.float32 not in op.supported_dtypes("cpu") or name.startswith("_"):
            continue
        with warnings.catch_warnings(action="ignore"):
            sample = max(op.sample_inputs("cpu", torch.float32), key=spread, default=None)
            for is_reversed in (False, True) if sample and spread(sample) > 1 else ():
                try:
                    call = public_call(op, sample)
                    wanted, _ = reference(lambda: orders(torch, call, is_reversed))  # noqa: B023
                except Skip:
                    continue
                compared += 1
                if orders(jtorch, call, is_reversed) != wanted:
                    different.add(name)
    assert compared > 600
    assert different <= DIFFERENT
