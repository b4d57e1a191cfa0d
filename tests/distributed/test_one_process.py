import copy
import datetime
import socket

import pytest

import jtorch as torch
import jtorch.distributed as dist
import jtorch.distributed.checkpoint as dcp
from jtorch import nn
from jtorch.distributed.fsdp import fully_shard
from jtorch.nn.parallel import DistributedDataParallel
from jtorch.testing import assert_close

two_gpus = pytest.mark.skipif(torch.cuda.device_count() < 2, reason="needs two GPUs")


@pytest.fixture
def world(alone):
    dist.init_process_group("gloo")


def two_layers():
    torch.manual_seed(0)
    return nn.Sequential(nn.Linear(2, 2), nn.Linear(2, 1))


def on_the_cpu(module):
    return fully_shard(module, mesh=dist.init_device_mesh("cpu", (1,)))


def test_collectives_need_a_group():
    with pytest.raises(ValueError, match="has not been initialized"):
        dist.all_reduce(torch.ones(1))


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"backend": "mpi"}, ValueError, "Invalid backend"),
        ({"init_method": "file:///shared"}, NotImplementedError, "must be env:// or tcp://"),
        ({"init_method": "tcp://127.0.0.1"}, ValueError, "port number missing"),
        ({"rank": 1}, ValueError, "outside a world of size 1"),
        ({"timeout": 5}, TypeError, "timedelta"),
        ({"timeout": datetime.timedelta(0)}, ValueError, "must be positive"),
        ({"store": object()}, NotImplementedError, "store"),
    ],
)
def test_bad_arguments_of_init_process_group(alone, arguments, error, message):
    with pytest.raises(error, match=message):
        dist.init_process_group(**arguments)
    assert not dist.is_initialized()


def test_a_missing_variable_is_named(alone, monkeypatch):
    monkeypatch.delenv("MASTER_PORT")
    with pytest.raises(ValueError, match="MASTER_PORT expected, but not set"):
        dist.init_process_group()


def test_a_port_that_is_in_use_is_refused(alone):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"tcp://127.0.0.1:{taken.getsockname()[1]}"
        with pytest.raises(dist.DistNetworkError, match="cannot listen on port"):
            dist.init_process_group("gloo", address, world_size=2)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: dist.all_reduce([x]), TypeError, "expected a Tensor"),
        (lambda x: dist.all_reduce(x, "sum"), TypeError, "must be a ReduceOp"),
        (lambda x: dist.all_reduce(x, dist.ReduceOp.BOR), RuntimeError, "non-integral"),
        (lambda x: dist.all_reduce(x.to("meta")), RuntimeError, "hold no data"),
        (lambda x: dist.broadcast(x, 1), ValueError, "not part of group"),
        (lambda x: dist.all_gather([x, x], x), RuntimeError, "each of 1 ranks"),
        (lambda x: dist.all_gather([x.long()], x), ValueError, "one dtype"),
        (lambda x: dist.all_gather_into_tensor(x[:1], x), RuntimeError, "invalid tensor size"),
        (lambda x: dist.gather(x), ValueError, "gather_list must be specified"),
        (lambda x: dist.send(x, 0), ValueError, "its own peer"),
        (lambda x: dist.new_group([0, 1]), ValueError, "below 1"),
        (lambda x: dist.init_device_mesh("cpu", (2,)), RuntimeError, "not all ranks of 1"),
        (lambda x: dist.init_device_mesh("cuda:0", (1,)), RuntimeError, "with no index"),
        (lambda x: dist.init_device_mesh("cpu", (1, 1)).get_group(), RuntimeError, "mesh_dim"),
        (lambda x: dist.init_device_mesh("cpu", (1,))["a"], KeyError, "no dimension 'a'"),
        (lambda x: fully_shard(nn.ModuleList()), ValueError, "do not implement forward"),
        (lambda x: fully_shard(nn.ParameterList([x[0]])), ValueError, "scalar parameters"),
        (lambda x: fully_shard(nn.LazyLinear(1)), RuntimeError, "uninitialized"),
        (lambda x: fully_shard(fully_shard(nn.ReLU())), RuntimeError, "already been applied"),
        (lambda x: fully_shard(fully_shard(two_layers())[0]), RuntimeError, "outermost last"),
        (lambda x: fully_shard(nn.ReLU(), mesh=dist.group.WORLD), TypeError, "be a DeviceMesh"),
        (lambda x: DistributedDataParallel(fully_shard(two_layers())), RuntimeError, "sharded"),
        (lambda x: fully_shard(nn.ReLU(), reshard_after_forward=2), ValueError, "factor of 1"),
        (lambda x: copy.deepcopy(fully_shard(nn.ReLU())), NotImplementedError, "deepcopy"),
        (lambda x: dist.init_process_group(), ValueError, "twice"),
        (lambda x: DistributedDataParallel(nn.ReLU()), RuntimeError, "not needed"),
        (lambda x: DistributedDataParallel(nn.LazyLinear(1)), RuntimeError, "uninitialized"),
        (lambda x: DistributedDataParallel(nn.Linear(1, 1), [0]), ValueError, "on one GPU"),
    ],
)
def test_bad_calls(world, call, error, message):
    with pytest.raises(error, match=message):
        call(torch.ones(2))


def test_a_compiled_block_can_be_sharded(world):
    model, x = two_layers(), torch.ones(2)
    model[0] = on_the_cpu(torch.compile(model[0]))
    assert_close(on_the_cpu(model)(x), two_layers()(x))


def test_calls_see_writes_to_unsharded_parameters_until_they_are_resharded(world):
    model, x = on_the_cpu(two_layers()), torch.ones(2)
    model.unshard()
    with torch.no_grad():
        model[1].weight.zero_()
    assert_close(model(x), two_layers()[1].bias)
    model.reshard()
    assert_close(model(x), two_layers()(x))


def test_a_sharded_embedding_is_initialised_with_its_padding_row(world):
    table = on_the_cpu(nn.Embedding(3, 2, padding_idx=1, device="meta")).to_empty(device="cpu")
    table.reset_parameters()
    assert table.weight.full_tensor().any(1).tolist() == [True, False, True]


def test_sync_batch_norm_alone_is_batch_norm():
    plain, x = nn.Sequential(nn.BatchNorm2d(3, momentum=0.3)), torch.randn(4, 3, 2, 2)
    converted = nn.SyncBatchNorm.convert_sync_batchnorm(copy.deepcopy(plain))
    assert type(converted[0]) is nn.SyncBatchNorm
    assert_close(converted(x), plain(x))
    assert_close(converted.state_dict(), plain.state_dict())


def test_a_checkpoint_that_does_not_fit_changes_nothing(tmp_path):
    dcp.save({"a": torch.ones(2), "b": torch.ones(2)}, checkpoint_id=tmp_path)
    for extra, message in (({"b": torch.zeros(3)}, "Size mismatch"), ({"c": 0}, "Missing key")):
        state = {"a": torch.zeros(2), **extra}
        with pytest.raises(dcp.CheckpointException, match=message):
            dcp.load(state, checkpoint_id=tmp_path)
        assert state["a"].tolist() == [0, 0]
    state = {"a": torch.zeros(2), "c": 0}
    dcp.load(state, checkpoint_id=tmp_path, planner=dcp.DefaultLoadPlanner(allow_partial_load=True))
    assert (state["a"].tolist(), state["c"]) == ([1, 1], 0)


def test_a_resumed_scheduler_keeps_its_milestones(tmp_path):
    optimizer = torch.optim.SGD(two_layers().parameters())
    state = {"schedule": torch.optim.lr_scheduler.MultiStepLR(optimizer, [2, 5])}
    dcp.save(state, checkpoint_id=tmp_path)
    dcp.load(state, checkpoint_id=tmp_path)
    assert state["schedule"].milestones == {2: 1, 5: 1}


def test_dots_in_a_checkpoints_keys_are_levels_of_nesting(tmp_path):
    dcp.save({"model": {"layer.weight": 1, "layer.bias": 2}}, checkpoint_id=tmp_path)
    dcp.load(state := {"model.layer.bias": 0}, checkpoint_id=tmp_path)
    assert state == {"model.layer.bias": 2}
    dcp.load(state := {"model": {"layer": {"weight": 0}}}, checkpoint_id=tmp_path)
    assert state == {"model": {"layer": {"weight": 1}}}


def test_a_writer_can_refuse_to_overwrite(tmp_path):
    writer = dcp.FileSystemWriter(tmp_path, thread_count=2, overwrite=False)
    dcp.save({"step": 1}, storage_writer=writer)
    with pytest.raises(dcp.CheckpointException, match="already exists"):
        dcp.save({"step": 2}, storage_writer=writer)
    assert torch.load(tmp_path) == {"step": 1}


@two_gpus
def test_a_checkpoint_loads_onto_other_devices(tmp_path):
    dcp.save({"a": torch.ones(2, device="cuda:1"), "b": torch.ones(2)}, checkpoint_id=tmp_path)
    state = {"a": torch.zeros(2), "b": torch.zeros(2, device="cuda:0")}
    dcp.load(state, storage_reader=dcp.FileSystemReader(tmp_path))
    assert [(t.device.type, t.tolist()) for t in state.values()] == [
        ("cpu", [1, 1]),
        ("cuda", [1, 1]),
    ]


class Recorder(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.second, self.seen = nn.Linear(3, 3), nn.Linear(3, 3), []
        self.second.weight = self.first.weight

    def forward(self, x, *, scale):
        self.seen.append((str(x.device), len(x)))
        return {"y": self.second(self.first(x).tanh()) * scale, "sum": x.sum()}


@two_gpus
@pytest.mark.parametrize(("rows", "chunks"), [(5, [3, 2]), (1, [1])])
def test_data_parallel_gives_the_result_of_one_device(rows, chunks):
    plain, x = Recorder(), torch.randn(rows, 3)
    split = nn.DataParallel(copy.deepcopy(plain).cuda(), [0, 1], output_device=1)
    expected, found = plain(x, scale=2), split(x, scale=2)
    assert split.module.seen == [(f"cuda:{index}", size) for index, size in enumerate(chunks)]
    assert found["y"].device.index == 1
    assert_close(found["y"].cpu(), expected["y"])
    assert_close(found["sum"].sum().cpu(), expected["sum"])
    for result in (expected, found):
        result["y"].square().sum().backward()
    assert_close([p.grad.cpu() for p in split.parameters()], [p.grad for p in plain.parameters()])


@two_gpus
def test_data_parallel_keeps_the_first_devices_statistics():
    split = nn.DataParallel(nn.BatchNorm1d(1, momentum=1).cuda(), [0, 1])
    split(torch.tensor([[1.0], [3.0], [10.0], [30.0]]))
    assert split.module.running_mean.item() == 2


@two_gpus
def test_data_parallel_runs_recurrent_layers_on_each_device():
    plain, x = nn.GRU(2, 3), torch.randn(3, 4, 2)
    found = nn.DataParallel(copy.deepcopy(plain).cuda(), [0, 1], dim=1)(x)
    assert_close(found, plain(x), check_device=False)


@two_gpus
def test_data_parallel_refuses_a_module_on_another_device():
    with pytest.raises(RuntimeError, match="must have its parameters and buffers on device cuda:0"):
        nn.DataParallel(nn.Linear(1, 1))(torch.ones(2, 1))
