import copy
import io
import pickle

import pytest
import torch as pytorch

import jtorch
from tests.helpers import assert_close, both, normal

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::DeprecationWarning")


def tensors(torch):
    x, scales = torch.tensor(normal(3, 4) * 9), torch.tensor([0.1, 0.03, 0.7])
    whole = torch.quantize_per_tensor(x, 0.1, 10, torch.quint8)
    return {
        "per tensor": whole,
        "view": whole.t()[1:],
        "wide": torch.quantize_per_tensor(x, 1e-4, -3, torch.qint32),
        "per channel": torch.quantize_per_channel(
            x, scales, torch.tensor([0, 1, -5]), 0, torch.qint8
        ),
        "float zeros": torch.quantize_per_channel(
            x.view(4, 3), scales, scales * 9, 1, torch.quint8
        ),
    }


def described(node):
    if isinstance(node, dict | tuple):
        return [*map(described, node.items() if isinstance(node, dict) else node)]
    if not getattr(node, "is_quantized", False):
        return node if hasattr(node, "shape") else str(node)
    return node.int_repr(), node.dequantize(), repr(node)


def exchanged(obj, writer, reader, **options):
    writer.save(obj, file := io.BytesIO(), **options)
    return reader.load(io.BytesIO(file.getvalue()))


def test_tensors_are_made_printed_and_exchanged_alike(tmp_path):
    ours, theirs = both(tensors)
    jtorch.checkpoint.save(ours, tmp_path / "run")
    for each in (
        ours,
        pickle.loads(pickle.dumps(copy.deepcopy(ours))),
        exchanged(ours, jtorch, pytorch),
        exchanged(theirs, pytorch, jtorch),
        exchanged(theirs, pytorch, jtorch, _use_new_zipfile_serialization=False),
        jtorch.checkpoint.load(tmp_path / "run"),
    ):
        assert_close(described(each), described(theirs), tol=1e-6)


@pytest.mark.parametrize("config", ["default_dynamic_qconfig", "per_channel_dynamic_qconfig"])
def test_a_quantized_models_state_dict_loads_safely(config, tmp_path):
    quantization, model = pytorch.ao.quantization, pytorch.nn.Sequential(pytorch.nn.Linear(4, 3))
    chosen = {pytorch.nn.Linear: getattr(quantization, config)}
    state = quantization.quantize_dynamic(model, chosen).state_dict()
    pytorch.save(state, tmp_path / "model.pt")
    loaded = jtorch.load(tmp_path / "model.pt", map_location="cuda")
    weight, _ = loaded["0._packed_params._packed_params"]
    assert weight.dequantize().is_cuda
    assert_close(described(jtorch.load(tmp_path / "model.pt")), described(state), tol=1e-6)
    assert "[3, 4]  qint8" in jtorch.serialization.describe(tmp_path / "model.pt")
    for use in (lambda: weight + 1, weight.float, weight.tolist, lambda: weight.new_zeros(1)):
        with pytest.raises(NotImplementedError, match="dequantize"):
            use()
