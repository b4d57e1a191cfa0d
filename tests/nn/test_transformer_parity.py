"""TransformerEncoder zeroes padded positions exactly when PyTorch does."""

import pytest

from tests.helpers import assert_close, both

ENDS, GAP = [[0, 0, 0, 0], [0, 0, 1, 1]], [[0, 1, 0, 0], [0, 0, 1, 1]]
CASES = {
    "plain": {},
    "gelu and a last norm": {"layer": {"activation": "gelu"}, "norm": True},
    "a soft mask": {"soft": True},
    "all padding": {"padding": [[0, 0, 0, 1], [1, 1, 1, 1]]},
    "frozen with grad enabled": {"grad": True, "frozen": True},
    "a gap, unchecked": {"padding": GAP, "encoder": {"mask_check": False}},
    "a gap": {"padding": GAP},
    "training": {"training": True},
    "grad enabled": {"grad": True},
    "a second mask": {"mask": True},
    "turned off": {"encoder": {"enable_nested_tensor": False}},
    "turned off everywhere": {"fastpath": False},
    "norm first": {"layer": {"norm_first": True}},
    "no bias": {"layer": {"bias": False}},
    "odd heads": {"layer": {"nhead": 1}},
    "another activation": {"layer": {"activation": abs}},
}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", CASES)
def test_padded_positions(name):
    case = CASES[name].get

    def program(torch):
        torch.manual_seed(0)
        options = {"nhead": 2, "dim_feedforward": 4, "dropout": 0, **case("layer", {})}
        layer = torch.nn.TransformerEncoderLayer(8, batch_first=True, **options)
        norm = torch.nn.Linear(8, 8) if case("norm") else None
        encoder = torch.nn.TransformerEncoder(layer, 2, norm, **case("encoder", {}))
        encoder.train(case("training", False)).requires_grad_(not case("frozen"))
        padding = torch.tensor(case("padding", ENDS))
        padding = padding * -1.0 if case("soft") else padding.bool()
        mask = torch.zeros(4, 4).bool() if case("mask") else None
        torch.backends.mha.set_fastpath_enabled(case("fastpath", True))
        try:
            with torch.set_grad_enabled(case("grad", False)):
                return encoder(torch.rand(2, 4, 8), mask, padding)
        finally:
            torch.backends.mha.set_fastpath_enabled(True)

    assert_close(*both(program), tol=1e-4)
