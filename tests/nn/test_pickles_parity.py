"""Whole modules that one library saves and the other runs."""

import io

import pytest
import torch

import jtorch
from tests.helpers import assert_close

# Each takes inputs of shape (2, 4, 4).
MODELS = {
    "convolutions": lambda nn: nn.Sequential(
        nn.Conv1d(4, 2, 3, padding="same", padding_mode="reflect"),
        nn.InstanceNorm1d(2, affine=True),
        nn.ConvTranspose1d(2, 2, 2, 2),
        nn.AvgPool1d(2),
        nn.Upsample(scale_factor=2),
        nn.ZeroPad1d(1),
        nn.PReLU(),
    ),
    "lstm": lambda nn: nn.LSTM(4, 3, 2, bidirectional=True),
    "rnn": lambda nn: nn.RNN(4, 3, nonlinearity="relu", bias=False),
    "encoder": lambda nn: nn.TransformerEncoder(
        nn.TransformerEncoderLayer(4, 2, 8, activation="gelu", batch_first=True), 2
    ),
    "weight_norm": lambda nn: nn.utils.weight_norm(nn.Linear(4, 3)),
    "spectral_norm": lambda nn: nn.utils.spectral_norm(nn.Linear(4, 3)),
    "lazy": lambda nn: nn.LazyBatchNorm1d(),
}


@pytest.mark.parametrize(
    ("writer", "reader"), [(torch, jtorch), (jtorch, torch)], ids=["in", "out"]
)
@pytest.mark.parametrize("name", MODELS)
@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_a_saved_module_runs_in_the_other_library(name, writer, reader):
    writer.manual_seed(0)
    model, file = MODELS[name](writer.nn).eval(), io.BytesIO()
    writer.save(model, file)
    file.seek(0)
    models = {writer: model, reader: reader.load(file, weights_only=False)}
    results = []
    for lib in (jtorch, torch):
        with lib.no_grad():
            results.append(models[lib](lib.linspace(-2, 2, 32).sin().view(2, 4, 4)))
    assert isinstance(models[reader], reader.nn.Module)
    assert_close(*results, tol=1e-4)
