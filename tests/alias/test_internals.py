"""Names outside PyTorch's manual that packages call. They exist only under the name `torch`."""

import json

import pytest

from tests.helpers import python

PRELUDE = """
import json, sys, types, functorch, torch
from torch import _utils
from torch.nn import functional as F
from torch.optim.optimizer import _use_grad_for_differentiable
from torch.utils.data import dataloader

def error_of(call):
    try:
        call()
    except Exception as error:
        return type(error).__name__

def raised_elsewhere():
    try:
        {}["key"]
    except KeyError:
        return error_of(_utils.ExceptionWrapper().reraise)

def without_state():
    layer = torch.nn.Linear(2, 1, bias=False)
    function, (weight,) = functorch.make_functional(layer)
    return function([torch.ones(1, 2)], torch.ones(2)).item(), torch.equal(weight, layer.weight)

def duck_typed_loader():
    settings = vars(dataloader.DataLoader([1, 2, 3], 2)) | {
        "_auto_collation": True, "_dataset_kind": dataloader._DatasetKind.Map,
        "_index_sampler": [[0, 1], [2]],
    }
    batches = dataloader._SingleProcessDataLoaderIter(types.SimpleNamespace(**settings))
    return [batch.tolist() for batch in batches]

def inside_vmap(question):
    seen = []
    torch.vmap(lambda row: seen.append(question(row)) or row)(torch.ones(2))
    return seen[0], question(torch.ones(2))

def filtered():
    output = torch.zeros(1, 1, 4)
    torch.ops.torchaudio._lfilter_core_loop(torch.ones(1, 1, 3), torch.tensor([[-0.5, 1]]), output)
    return output.flatten().tolist()

x = torch.arange(4.0)
print(json.dumps({code: error_of(lambda: eval(code)) or eval(code) for code in sys.argv[1:]}))
"""
EXPECTED = {
    "torch.__name__": "torch",
    "isinstance(x.shape[0], torch.SymInt)": False,
    "torch.complex32.is_complex, x.dtype == torch.uint4": [True, False],
    "torch.ones(1, dtype=torch.complex32)": "NotImplementedError",
    "raised_elsewhere()": "KeyError",
    "without_state()": [2, True],
    "duck_typed_loader()": [[1, 2], [3]],
    "inside_vmap(torch._C._functorch.is_batchedtensor)": [True, False],
    "inside_vmap(lambda _: torch._C._are_functorch_transforms_active())": [True, False],
    "_utils._flatten_dense_tensors([x.view(2, 2), x[1]]).tolist()": [0, 1, 2, 3, 1],
    "_utils._unflatten_dense_tensors(x, [x[:1], x[1:, None]])[1].tolist()": [[1], [2], [3]],
    "_utils._get_device_index('cuda:1'), _utils._get_device_index('cpu', allow_cpu=True)": [1, -1],
    "torch._C._is_alias_of(x, x[1:]), torch._C._is_alias_of(x, x.clone())": [True, False],
    "isinstance(x, torch._C._distributed_rpc.PyRRef)": False,
    "torch.jit.wait(torch.jit.fork(max, 1, 2))": 2,
    "F._canonical_mask(x > 2, 'mask', None, '', torch.half).exp().tolist()": [1, 1, 1, 0],
    "_use_grad_for_differentiable(lambda _: torch.is_grad_enabled())(torch.optim.SGD([x]))": False,
    "torch.autocast('cpu')(torch._C._is_any_autocast_enabled)()": True,
    "filtered()": [0, 1, 1.5, 1.75],
}


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    path = tmp_path_factory.mktemp("script") / "script.py"
    path.write_text(PRELUDE)
    done = python("-m", "jtorch", path, *EXPECTED)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize("code", EXPECTED)
def test_an_internal_name_works(seen, code):
    assert seen[code] == EXPECTED[code]
