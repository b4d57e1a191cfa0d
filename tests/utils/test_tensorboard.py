import struct

import pytest
from tensorboardX.proto.event_pb2 import Event

import jtorch as torch
from jtorch.utils.tensorboard import SummaryWriter


def logged(folder):
    """Return each tag's step and value. A record is a length, a checksum, data and a checksum."""
    (path,) = folder.glob("events.*")
    data, found = path.read_bytes(), {}
    while data:
        (length,) = struct.unpack_from("<Q", data)
        event, data = Event.FromString(data[12 : 12 + length]), data[16 + length :]
        found |= {value.tag: (event.step, value) for value in event.summary.value}
    return found


def test_tensors_are_logged_as_they_are(tmp_path):
    weight = torch.tensor([1.0, 2.0, 4.0], requires_grad=True)
    with SummaryWriter(tmp_path) as writer:
        writer.add_scalar("loss", weight.sum(), torch.tensor(3))
        writer.add_histogram("weight", values=weight.bfloat16().cuda(), global_step=4)
        writer.add_hparams({"lr": 0.1}, {"best": weight.max()}, run_name="run")
        with pytest.raises(NotImplementedError, match="add_graph"):
            writer.add_graph(torch.nn.ReLU(), weight)
    found = logged(tmp_path)
    assert (found["loss"][0], found["loss"][1].simple_value) == (3, 7)
    assert (found["weight"][0], found["weight"][1].histo.sum_squares) == (4, 21)
    assert logged(tmp_path / "run")["best"][1].simple_value == 4
    assert writer.get_logdir() == str(tmp_path)
