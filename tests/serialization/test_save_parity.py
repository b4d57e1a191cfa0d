"""What jtorch saves, PyTorch loads; and models cross in both directions."""

import io
import pickle

import numpy as np
import pytest
import safetensors.torch
import torch

import jtorch
from tests.serialization.checkpoint_cases import (
    CLASSIC_DTYPES,
    NEWER_DTYPES,
    OBJECTS,
    CheckpointFiles,
    assert_same,
    extremes,
    grid,
    network,
    train,
)

LAYERS = {
    "lstm": lambda nn: nn.LSTM(4, 3),
    "transformer": lambda nn: nn.TransformerEncoderLayer(4, 2, 8, activation="gelu"),
}


class TestSave(CheckpointFiles):
    @pytest.mark.parametrize("name", OBJECTS)
    def test_pytorch_reads_it_safely(self, path, name):
        jtorch.save(OBJECTS[name](jtorch), path)
        for mmap in (False, True):
            got = torch.load(path, weights_only=True, mmap=mmap)
            assert_same(got, OBJECTS[name](torch), own=torch)

    @pytest.mark.parametrize("protocol", [1, 4, 5])
    def test_pytorch_reads_other_protocols(self, path, protocol):
        def state(lib):
            return [lib.nn.Parameter(grid(lib)), lib.int8, grid(lib).shape, "x" * 100_000]

        jtorch.save(state(jtorch), path, pickle_protocol=protocol)
        assert_same(torch.load(path, weights_only=False), state(torch), own=torch)

    def test_aliases_survive_in_a_buffer(self):
        base, buffer = grid(jtorch), io.BytesIO()
        jtorch.save([base, base[1], base.view(jtorch.int32)], buffer)
        whole, part, bits = torch.load(io.BytesIO(buffer.getvalue()), weights_only=True)
        assert part.data_ptr() == whole[1].data_ptr()
        assert (bits.dtype, bits.data_ptr()) == (torch.int32, whole.data_ptr())

    @pytest.mark.parametrize("name", CLASSIC_DTYPES[:-1] + NEWER_DTYPES[:5])
    def test_the_safetensors_package_reads_it(self, tmp_path, name):
        def state(lib):
            return {"a": extremes(lib, name), "b": grid(lib).mT, "empty": lib.ones(0, 2)}

        jtorch.save(state(jtorch), path := tmp_path / "m.safetensors")
        got = dict(sorted(safetensors.torch.load_file(path).items()))
        assert_same(got, state(torch), own=torch)

    def test_a_failed_save_keeps_the_previous_file(self, path):
        jtorch.save(grid(jtorch), path)
        with pytest.raises((pickle.PicklingError, TypeError)):
            jtorch.save([jtorch.ones(3), (i for i in ())], path)
        assert_same(jtorch.load(path), grid(torch))
        assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize(
    ("writer", "reader"), [(torch, jtorch), (jtorch, torch)], ids=["load", "save"]
)
class TestBothDirections(CheckpointFiles):
    def test_training_resumes(self, path, writer, reader):
        writer.save(train(writer, 2), path)
        got, want = train(reader, 2, reader.load(path))[0], train(torch, 4)[0]
        np.testing.assert_allclose(got["weight"].tolist(), want["weight"].tolist(), rtol=1e-5)

    @pytest.mark.parametrize("zipped", [True, False], ids=["zip", "legacy"])
    def test_a_state_dict_and_a_whole_module_run(self, path, writer, reader, zipped):
        net, rebuilt = network(writer), network(reader)
        net(grid(writer))
        writer.save([net.eval(), net.state_dict()], path, _use_new_zipfile_serialization=zipped)
        whole, state = reader.load(path, weights_only=False)
        rebuilt.load_state_dict(state)
        assert state._metadata["1"] == {"version": 2}
        assert type(whole) is reader.nn.Sequential
        for got in (whole(grid(reader)), rebuilt.eval()(grid(reader))):
            np.testing.assert_allclose(got.tolist(), net(grid(writer)).tolist(), atol=1e-3)

    @pytest.mark.parametrize("layer", LAYERS)
    def test_whole_layers_run(self, path, writer, reader, layer):
        def output(lib, module):
            result = module(grid(lib)[0] / 48)
            return (result[0] if isinstance(result, tuple) else result).tolist()

        module = LAYERS[layer](writer.nn).eval()
        writer.save(module, path)
        got = output(reader, reader.load(path, weights_only=False))
        np.testing.assert_allclose(got, output(writer, module), atol=1e-4)

    def test_a_generator_carries_on(self, path, writer, reader):
        generator = writer.Generator().manual_seed(3)
        writer.rand(5, generator=generator)
        writer.save(generator, path)
        got = reader.rand(5, generator=reader.load(path, weights_only=False))
        assert got.tolist() == writer.rand(5, generator=generator).tolist()

    def test_a_named_result_keeps_its_fields(self, path, writer, reader):
        writer.save(writer.tensor([1, 5]).max(0), path)
        got = reader.load(path, weights_only=reader is jtorch)
        assert (type(got), got.values.item(), got.indices.item()) == (reader.return_types.max, 5, 1)
