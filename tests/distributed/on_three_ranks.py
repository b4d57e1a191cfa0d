"""Checks that three ranks run in turn. They share one launch, because starting takes seconds."""

import contextlib
import copy
import datetime
import os
import socket
import sys
from pathlib import Path

import pytest
import torch
import torch.distributed as dist
import torch.distributed.checkpoint as dcp
import torch.distributed.nn.functional as differentiable
from ranks import run_checks
from torch import nn
from torch.distributed.algorithms.ddp_comm_hooks import default_hooks
from torch.distributed.checkpoint.state_dict import get_state_dict, set_state_dict
from torch.nn.parallel import DistributedDataParallel
from torch.testing import assert_close
from torch.utils.checkpoint import checkpoint

RANK, FOLDER = int(os.environ["RANK"]), Path(sys.argv[1])
OWN_GPU = torch.device("cuda", RANK % 2)


def check_tensors_and_programs_from_before_the_group_still_work():
    assert EARLY.tolist() == [2.0] * 4
    with torch.engine.mode("fused"):
        assert (EARLY + 1).tolist() == [3.0] * 4
        assert (EARLY_ON_GPU + 1).tolist() == [3.0] * 4


def check_everything_listens_on_loopback():
    if sys.platform != "linux":
        return
    ours = {os.path.realpath(link).rpartition("/")[2] for link in Path("/proc/self/fd").iterdir()}
    tables = [path.read_text() for path in Path("/proc/self/net").glob("tcp*")]
    rows = [line.split() for table in tables for line in table.splitlines()[1:]]
    listening = [row[1] for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in ours]
    assert len(listening) >= 1 + (RANK == 0)
    assert all(address.partition(":")[0].endswith("0100007F") for address in listening)


def check_reductions():
    expected = {"SUM": 14, "PRODUCT": 90, "MIN": 3, "MAX": 6, "BAND": 0, "BOR": 7, "BXOR": 0}
    for name, value in expected.items():
        tensor = torch.tensor([3, 5, 6][RANK])
        dist.all_reduce(tensor, getattr(dist.ReduceOp, name))
        assert tensor.item() == value, name
    mean = torch.tensor([float(RANK)], requires_grad=True)
    dist.all_reduce(mean, dist.ReduceOp.AVG)
    assert mean.item() == 1
    total = torch.tensor(RANK + 1)
    dist.reduce(total, dst=1)
    assert total.item() == [1, 6, 3][RANK]


def check_dtypes_keep_their_values():
    for dtype, value, total in [
        (torch.int64, 2**40 + 1, 3 * 2**40 + 3),
        (torch.float64, 1 + 2**-40, 3 + 3 * 2**-40),
        (torch.bfloat16, 1.5, 4.5),
        (torch.complex64, 1 + 2j, 3 + 6j),
        (torch.bool, True, True),
    ]:
        tensor = torch.tensor([value * (RANK == 2)], dtype=dtype)
        dist.broadcast(tensor, 2)
        assert tensor.item() == value
        dist.all_reduce(tensor)
        assert (tensor.item(), tensor.dtype) == (total, dtype)
    dist.all_reduce(torch.empty(0, 2))


def check_results_reach_views_numpy_and_gpus():
    base = torch.ones(2, 2)
    array = base.numpy()
    dist.all_reduce(base[:, 1])
    assert array.tolist() == [[1, 3], [1, 3]]
    dist.all_reduce(tensor := torch.ones(2, device=OWN_GPU))
    assert (tensor.tolist(), tensor.device) == ([3, 3], OWN_GPU)


def check_a_rank_keeps_the_tensors_of_other_gpus_on_its_own():
    assert torch.cuda.device_count() == 2
    with torch.engine.mode("fused"), pytest.warns(match=f"opened only {OWN_GPU}"):
        own = torch.ones(2, device=OWN_GPU) + 1
        other = own.cuda(1 - OWN_GPU.index).add_(1)
        dist.all_reduce(other)
        array = torch.interop.to_jax(other)
    assert (own.tolist(), other.tolist(), other.device.index) == ([2, 2], [9, 9], 1 - OWN_GPU.index)
    assert array.device.local_hardware_id == 1 + OWN_GPU.index
    assert torch.interop.from_jax(array).device == OWN_GPU


def check_sparse_sum():
    tensor = torch.eye(3)[RANK].to_sparse()
    dist.all_reduce(tensor)
    assert tensor.to_dense().tolist() == [1, 1, 1]


def check_gathers_and_scatters():
    uneven = [torch.zeros(n) for n in range(3)]
    dist.all_gather(uneven, torch.full((RANK,), float(RANK)))
    assert [each.tolist() for each in uneven] == [[], [1], [2, 2]]
    joined = torch.zeros(6)
    dist.all_gather_into_tensor(joined, torch.tensor([RANK, -1.0]))
    assert joined.tolist() == [0, -1, 1, -1, 2, -1]
    pieces = [torch.zeros(2) for _ in range(3)] if RANK == 1 else None
    dist.gather(torch.full((2,), RANK + 1.0), pieces, dst=1)
    dist.scatter(mine := torch.zeros(2), pieces and pieces[::-1], src=1)
    assert mine.tolist() == [3 - RANK] * 2
    dist.reduce_scatter_tensor(mine, torch.arange(6.0))
    assert mine.tolist() == [6 * RANK, 6 * RANK + 3]
    dist.reduce_scatter(mine, list(torch.arange(6.0).view(3, 2) + RANK), dist.ReduceOp.MAX)
    assert mine.tolist() == [2 * RANK + 2, 2 * RANK + 3]


def check_reduce_scatter_leaves_the_send_buffers_large():
    dist.reduce_scatter_tensor(torch.zeros(2000), torch.ones(6000))
    for descriptor in map(int, os.listdir("/dev/fd")):
        with contextlib.suppress(OSError), socket.socket(fileno=os.dup(descriptor)) as found:
            if found.family != socket.AF_UNIX and found.getpeername():
                assert found.getsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF) > 2**16


def check_all_to_all():
    dist.all_to_all_single(even := torch.zeros(3), torch.arange(3.0) + 10 * RANK)
    assert even.tolist() == [RANK, 10 + RANK, 20 + RANK]
    uneven = torch.zeros(3 * RANK)
    dist.all_to_all_single(uneven, torch.arange(3.0) + 10 * RANK, [RANK] * 3, [0, 1, 2])
    assert uneven.tolist() == [[], [0, 10, 20], [1, 2, 11, 12, 21, 22]][RANK]
    with pytest.raises(RuntimeError, match="but expect"):
        dist.all_to_all_single(torch.zeros(6 if RANK else 3), torch.zeros(3))


def check_objects():
    dist.all_gather_object(everyone := [None] * 3, {"text": "x" * 3000 * RANK})
    assert [len(each["text"]) for each in everyone] == [0, 3000, 6000]
    dist.broadcast_object_list(objects := [RANK, torch.tensor(RANK)], src=2)
    assert objects == [2, 2]
    dist.scatter_object_list(mine := [None], list("abc") if RANK == 0 else None)
    dist.gather_object(mine[0], letters := [None] * 3 if RANK == 1 else None, dst=1)
    assert letters == (list("abc") if RANK == 1 else None)


def check_async_op_returns_before_the_others_join():
    tensor, signal = torch.ones(2), torch.zeros(1)
    if RANK:
        dist.recv(signal, 0)
    work = dist.all_reduce(tensor, async_op=True)
    if RANK == 0:
        with torch.engine.mode("fused"):
            assert (EARLY + 1).sum().item() == 12
        assert not work.is_completed()
        dist.send(signal, 1)
        dist.send(signal, 2)
    assert work.wait() and work.is_completed()
    assert tensor.tolist() == [3, 3]


def check_messages_pass_round_a_ring():
    received = torch.zeros(2)
    operations = [
        dist.P2POp(dist.irecv, received, (RANK - 1) % 3),
        dist.P2POp(dist.isend, torch.full((2,), float(RANK)), (RANK + 1) % 3),
    ]
    for work in dist.batch_isend_irecv(operations):
        work.wait()
    assert received.tolist() == [(RANK - 1) % 3] * 2
    dist.monitored_barrier()


def check_subgroups():
    tensor = torch.tensor([RANK + 1.0])
    assert dist.get_rank(PAIR) == [0, -1, 1][RANK]
    with pytest.warns(match="not in the given group") if RANK == 1 else contextlib.nullcontext():
        dist.all_reduce(tensor, group=PAIR)
    assert tensor.item() == [4, 2, 4][RANK]
    if RANK != 1:
        assert dist.get_global_rank(PAIR, 1) == 2
        with pytest.raises(ValueError, match="Global rank 1 is not part"):
            dist.broadcast(tensor, 1, PAIR)


def check_collectives_with_gradients():
    x = torch.tensor([RANK + 1.0], requires_grad=True)
    gathered = torch.cat(differentiable.all_gather(x))
    (gathered.square().sum() + differentiable.all_reduce(x) * RANK).backward()
    assert x.grad.item() == 6 * (RANK + 1) + 3


def network(seed=0, middle=nn.Tanh):
    torch.manual_seed(seed)
    return nn.Sequential(nn.Linear(4, 8), middle(), nn.Linear(8, 2))


def batch(seed):
    return torch.randn(6, 4, generator=torch.Generator().manual_seed(seed))


def grads(model):
    return [parameter.grad for parameter in model.parameters()]


def assert_trains_like_one_process(group, **options):
    position, size = dist.get_rank(group), dist.get_world_size(group)
    alone = network()
    shared = DistributedDataParallel(network(position), process_group=group, **options)
    for model, rows in ((alone, slice(None)), (shared, slice(position, None, size))):
        optimizer = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9)
        for step in range(3):
            optimizer.zero_grad(set_to_none=step < 2)
            model(batch(step)[rows]).square().mean().backward()
            optimizer.step()
    assert_close(shared.module.state_dict(), alone.state_dict())


def check_ddp_on_three_ranks_gives_the_single_process_result():
    assert_trains_like_one_process(None, bucket_cap_mb=1e-4)


def check_ddp_on_two_ranks_gives_the_single_process_result():
    if RANK != 1:
        assert_trains_like_one_process(PAIR)


def check_float16_gradients_do_not_overflow():
    model = DistributedDataParallel(nn.Linear(1, 1, bias=False).half())
    model(torch.full((1,), 60_000.0).half()).backward()
    assert model.module.weight.grad.item() == pytest.approx(60_000, rel=2e-3)


def check_a_ddp_step_is_two_local_programs():
    model = DistributedDataParallel(network())
    optimizer, inputs = torch.optim.SGD(model.parameters(), lr=0.1), batch(RANK)
    with torch.engine.mode("fused"), torch.engine.report() as report:
        model(inputs).sum().backward()
        optimizer.step()
    assert report.total.counts["fused"] == 2, report


def check_buckets_leave_while_the_backward_pass_goes_on():
    model, events = DistributedDataParallel(network(), bucket_cap_mb=1e-5), []

    def hook(state, bucket):
        events.append((bucket.index(), bucket.is_last(), bucket.gradients()[-1].shape))
        return default_hooks.allreduce_hook(state, bucket)

    model.register_comm_hook(None, hook)
    model.module[1].register_full_backward_hook(lambda *_: events.append("middle"))
    model(batch(RANK)).sum().backward()
    assert events == [(0, False, (2, 8)), "middle", (1, False, (8,)), (2, True, (8, 4))]
    assert_close(grads(model), mean_grads(network()))


def mean_grads(model):
    (model(torch.cat([batch(seed) for seed in range(3)])).sum() / 3).backward()
    return grads(model)


def check_a_bucket_that_gains_more_after_it_has_left_is_sent_again():
    class Nested(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            return x.clone()

        @staticmethod
        def backward(ctx, grad):
            with torch.enable_grad():
                if RANK == 1:
                    (3 * model.module[2].bias.sum()).backward()
            return grad

    model = DistributedDataParallel(network(), bucket_cap_mb=1e-5)
    model.module[1].register_forward_hook(lambda _, args, output: Nested.apply(output))
    model(batch(RANK)).sum().backward()
    *others, bias = mean_grads(network())
    assert_close(grads(model), [*others, bias + 1])


def check_hooks_compress_and_chain_collectives():
    def twice(state, bucket):
        finished = torch.futures.Future()
        first = dist.all_reduce(bucket.buffer(), async_op=True).get_future()

        def again(future):
            dist.all_reduce(total := future.value()[0] / 9)
            finished.set_result(total)

        first.then(again)
        return finished

    for hook, tolerance in ((default_hooks.fp16_compress_hook, 5e-3), (twice, 1e-6)):
        model = DistributedDataParallel(network(), bucket_cap_mb=1e-4)
        model.register_comm_hook(None, hook)
        model(batch(RANK)).sum().backward()
        assert_close(grads(model), mean_grads(network()), rtol=tolerance, atol=tolerance)


def check_ranks_with_fewer_batches_join():
    counts = 1, 3, 2
    for divides_by_all in (True, False):
        alone, shared = network(), DistributedDataParallel(network(), bucket_cap_mb=1e-4)
        optimizers = [torch.optim.SGD(each.parameters(), lr=0.1) for each in (alone, shared)]
        with shared.join(divide_by_initial_world_size=divides_by_all):
            for step in range(counts[RANK]):
                optimizers[1].zero_grad()
                with shared.no_sync():
                    shared(batch(step)).sum().backward()
                shared(batch(step + RANK)).sum().backward()
                optimizers[1].step()
        for step in range(3):
            optimizers[0].zero_grad()
            active = [rank for rank in range(3) if step < counts[rank]]
            total = sum(alone(batch(step)).sum() + alone(batch(step + r)).sum() for r in active)
            (total / (3 if divides_by_all else len(active))).backward()
            optimizers[0].step()
        assert_close(shared.module.state_dict(), alone.state_dict())
    with pytest.raises(RuntimeError, match="exhausted"), shared.join(True, True, True):
        for _ in range(counts[RANK]):
            shared(batch(0)).sum().backward()


def check_buffers_come_from_the_highest_rank_that_has_not_joined():
    shared = DistributedDataParallel(nn.BatchNorm1d(1, momentum=0.5))
    with shared.join():
        for _ in range((3, 1, 2)[RANK]):
            shared(torch.tensor([[-1.0], [1.0]]) + 8 * 2**RANK).sum().backward()
    # Rank 0 takes 16 from rank 2, and then twice averages it with its own mean of 8.
    assert shared.module.running_mean.item() == 10


def check_no_sync_accumulates_locally():
    alone, shared = network(), DistributedDataParallel(network())
    with shared.no_sync():
        shared(batch(RANK)).sum().backward()
    alone(batch(RANK)).sum().backward()
    assert_close(grads(shared), grads(alone))
    shared(batch(3 + RANK)).sum().backward()
    alone.zero_grad()
    (alone(torch.cat([batch(seed) for seed in range(6)])).sum() / 3).backward()
    assert_close(grads(shared), grads(alone))


class Branches(nn.Module):
    def __init__(self):
        super().__init__()
        self.weights = nn.ParameterList([torch.ones(2) for _ in range(3)])
        self.table = nn.Embedding(4, 1, sparse=True)

    def forward(self, branch):
        return {"loss": 3 * (self.weights[branch].sum() + self.table(torch.tensor([RANK])).sum())}


def check_unused_and_sparse_parameters():
    model = DistributedDataParallel(Branches(), find_unused_parameters=True)
    model(min(RANK, 1))["loss"].backward()
    first, second, unused, table = grads(model)
    assert (first.tolist(), second.tolist(), unused) == ([1, 1], [2, 2], None)
    assert table.is_sparse and table.to_dense().flatten().tolist() == [1, 1, 1, 0]


class Recomputed(nn.Sequential):
    def forward(self, x):
        return checkpoint(self[2], self[1](self[0](x)), use_reentrant=True)


def check_nested_backward_passes_and_input_gradients():
    alone, shared = network(), copy.deepcopy(DistributedDataParallel(Recomputed(*network())))
    shared(batch(RANK)).sum().backward()
    (alone(torch.cat([batch(seed) for seed in range(3)])).sum() / 3).backward()
    assert_close(grads(shared), grads(alone))
    shared = DistributedDataParallel(network())
    if RANK == 0:
        inputs = batch(0).requires_grad_()
        torch.autograd.grad(shared(inputs).sum(), inputs)
    assert grads(shared) == [None] * 4


def check_different_models_are_refused():
    with pytest.raises(RuntimeError, match=r"rank 0 has \(\[1, 2\].* rank 2 has \(\[2, 2\]"):
        DistributedDataParallel(nn.Linear(2, 1 + (RANK == 2)))


def check_sync_batch_norm_sees_uneven_batches_as_one():
    alone = network(middle=lambda: nn.BatchNorm1d(8))
    shared = DistributedDataParallel(nn.SyncBatchNorm.convert_sync_batchnorm(copy.deepcopy(alone)))
    rows = [slice(0, 5), slice(5, 5), slice(5, 6)][RANK]
    expected, found = alone(batch(0)), shared(batch(0)[rows])
    expected.sin().sum().backward()
    (found.sin().sum() * 3).backward()
    assert_close(found, expected[rows])
    assert_close(grads(shared), grads(alone))
    assert_close(shared.module.state_dict(), alone.state_dict())


def check_the_first_rank_can_evaluate_print_and_save_alone():
    model = DistributedDataParallel(network(middle=lambda: nn.BatchNorm1d(8)))
    model(batch(RANK)).sum().backward()
    if RANK == 0:
        repr(model.eval()(batch(0)))
        torch.save(model.state_dict(), FOLDER / "alone.pt")
        torch.checkpoint.save(model.state_dict(), FOLDER / "alone")
    dist.barrier()
    assert_close(model.state_dict(), torch.load(FOLDER / "alone.pt"))


def check_another_rank_can_save_a_directory_alone():
    if RANK == 2:
        dcp.save({"own": torch.tensor([2.0])}, checkpoint_id=FOLDER / "last", no_dist=True)
    dist.barrier()
    if RANK == 0:
        assert torch.load(FOLDER / "last")["own"].item() == 2


def check_checkpoints_hold_every_ranks_entries():
    model = DistributedDataParallel(network())
    optimizer = torch.optim.Adam(model.parameters())
    model(batch(RANK)).sum().backward()
    optimizer.step()
    weights, moments = get_state_dict(model, optimizer)
    state = {"model": weights, "optimizer": moments, "own": {f"rank{RANK}": torch.tensor(RANK)}}
    dcp.async_save(state, checkpoint_id=FOLDER / "together").result()
    if RANK == 0:
        other = network(5)
        fresh = torch.optim.Adam(other.parameters())
        loaded = dict(zip(("model", "optimizer"), get_state_dict(other, fresh)))
        dcp.load(loaded, checkpoint_id=FOLDER / "together")
        set_state_dict(
            other, fresh, model_state_dict=loaded["model"], optim_state_dict=loaded["optimizer"]
        )
        assert_close(other.state_dict(), model.module.state_dict())
        assert_close(fresh.state_dict()["state"], optimizer.state_dict()["state"])


def check_a_failed_save_raises_on_every_rank():
    (FOLDER / "pytorchs").mkdir(exist_ok=True)
    (FOLDER / "pytorchs" / ".metadata").touch()
    with pytest.raises((FileExistsError, dcp.CheckpointException), match="not a jtorch checkpoint"):
        dcp.save({"step": 1}, checkpoint_id=FOLDER / "pytorchs")


def check_the_default_group_can_be_made_again():
    dist.destroy_process_group()
    assert not dist.is_initialized()
    dist.init_process_group("gloo")
    dist.all_reduce(count := torch.ones(1))
    assert count.item() == 3


assert torch.cuda.is_available()
with torch.engine.mode("fused"):
    EARLY, EARLY_ON_GPU = torch.ones(4) + 1, torch.ones(4, device=OWN_GPU) + 1
    torch.cuda.synchronize(OWN_GPU)
    EARLY.tolist()
dist.init_process_group("gloo", timeout=datetime.timedelta(seconds=180))
PAIR = dist.new_group([0, 2])
run_checks(globals(), "|".join(sys.argv[2:]))
dist.destroy_process_group()
