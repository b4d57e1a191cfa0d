"""Checks of `fully_shard`, for any number of ranks that divides 12."""

import functools
import gc

import jax
import pytest
import torch
import torch.distributed as dist
from dtensor_checks import grid, line, numbers
from torch import nn
from torch.distributed.algorithms._checkpoint.checkpoint_wrapper import (
    apply_activation_checkpointing,
)
from torch.distributed.fsdp import CPUOffloadPolicy, MixedPrecisionPolicy, fully_shard
from torch.distributed.tensor import DTensor, Shard
from torch.testing import assert_close
from torch.utils.checkpoint import checkpoint

close = functools.partial(assert_close, rtol=1e-4, atol=1e-5, check_device=False)


class Block(nn.Module):
    recomputes = False

    def __init__(self):
        super().__init__()
        self.wide, self.narrow = nn.Linear(5, 7), nn.Linear(7, 5)

    def forward(self, x):
        return checkpoint(self.change, x) if self.recomputes else self.change(x)

    def change(self, x):
        return x + self.narrow(self.wide(x).tanh())


class Network(nn.Module):
    """Its shards are uneven, and some are empty. One weight is tied, and one is frozen."""

    recomputes = False

    def __init__(self, device="cpu"):
        super().__init__()
        torch.manual_seed(0)
        with torch.device(device):
            self.first, self.last = nn.Linear(5, 5), nn.Linear(5, 5)
            self.blocks, self.head = nn.Sequential(Block(), Block()), nn.Linear(5, 1)
        self.last.weight = self.first.weight
        self.blocks[0].wide.bias.requires_grad_(False)

    def forward(self, x):
        x = self.first(x)
        x = checkpoint(self.blocks, x) if self.recomputes else self.blocks(x)
        return self.head(self.last(x))


def sharded(model=None, mesh=None, **options):
    model = model or Network()
    for module in (*model.blocks, model):
        fully_shard(module, mesh=mesh or line(), **options)
    return model


def loss_of(model, seed):
    """Return the loss of a batch, or for a sharded model that of this rank's part of it."""
    batch = numbers(12, 5, seed=seed)
    if hasattr(model, "unshard"):
        batch = batch.chunk(dist.get_world_size())[dist.get_rank()]
    return (model(batch).float().cpu() - batch[:, :1].sin()).square().mean()


def whole(tensors):
    return [each.full_tensor() if isinstance(each, DTensor) else each for each in tensors]


def grads(model):
    return whole(each.grad for each in model.parameters())


def train(model, optimizer, steps):
    for step in steps:
        optimizer.zero_grad(set_to_none=step % 2 == 0)
        loss_of(model, step).backward()
        nn.utils.clip_grad_norm_(model.parameters(), 0.5)
        optimizer.step()
    return whole(model.state_dict().values())


def assert_trains_like_one_process(model, steps=3):
    results = [
        train(each, torch.optim.AdamW(each.parameters(), 0.01), range(steps))
        for each in (model, Network())
    ]
    close(*results)


def assert_gradients_of_one_process(model, plain=None):
    for each in (model, plain := plain or Network()):
        loss_of(each, 0).backward()
    close(grads(model), grads(plain))


def check_sharded_training_equals_one_process():
    model = sharded()
    assert model.last.weight is model.first.weight and isinstance(model, Network)
    assert len(model.head.weight.to_local()) == (dist.get_rank() == 0)
    assert_trains_like_one_process(model, 80)


def check_sharded_training_on_gpus_and_with_shards_on_the_cpu():
    assert_trains_like_one_process(model := sharded(mesh=line("cuda")))
    assert model.head.weight.device.index == dist.get_rank() % torch.cuda.device_count()
    model = sharded(mesh=line("cuda"), offload_policy=CPUOffloadPolicy())
    assert_trains_like_one_process(model)
    assert model.head.weight.is_cpu and model(torch.ones(5)).is_cuda


def check_hybrid_sharding():
    assert_trains_like_one_process(sharded(mesh=grid()))


def check_every_way_of_resharding():
    for setting in (True, False, 2) if dist.get_world_size() % 2 == 0 else (True, False):
        assert_gradients_of_one_process(model := sharded(reshard_after_forward=setting))
        model(torch.ones(5))
        assert isinstance(model.blocks[0].wide.weight, DTensor) == bool(setting)
    assert_gradients_of_one_process(sharded(shard_placement_fn=lambda p: Shard(p.ndim - 1)))


def check_whole_parameters_are_freed_until_the_backward_pass():
    def whole_weights():
        torch.engine.flush()
        gc.collect()
        return sum(array.shape == (7, 5) for array in jax.live_arrays("cpu"))

    before = whole_weights()
    for reshards, kept in ((True, 0), (False, 2)):
        model = sharded(reshard_after_forward=reshards)
        with torch.engine.mode("fused"):
            loss = loss_of(model, 0)
            assert whole_weights() == before + kept
        del loss, model


def check_the_next_gather_starts_before_a_block_runs():
    model, events = sharded(), []
    loss_of(model, 0).backward()
    comm = dist.group.WORLD._comm
    comm.begin = lambda *a: events.append(a[1].__name__) or type(comm).begin(comm, *a)
    for number, block in enumerate(model.blocks):
        block.narrow.register_forward_hook(lambda *_, n=number: events.append(f"forward {n}"))
        block.narrow.register_full_backward_hook(lambda *_, n=number: events.append(f"back {n}"))
    loss_of(model, 0).backward()
    del comm.begin
    gather, reduce = "all_gather", "reduce_scatter"
    assert events[:5] == [gather, gather, gather, "forward 0", "forward 1"]
    assert events[5:] == [gather, gather, "back 1", reduce, "back 0", reduce, reduce]


def check_accumulating_gradients_with_and_without_collectives():
    plain = Network()
    for seed in range(3):
        loss_of(plain, seed).backward()
    for mesh, setting in ((line(), "gradient_sync"), (grid(), "all_reduce")):
        model = sharded(mesh=mesh)
        for seed in range(3):
            getattr(model, f"set_requires_{setting}")(seed > 0)
            loss_of(model, seed).backward()
            assert (model.head.bias.grad is None) == (seed == 0)
        close(grads(model), grads(plain))


def check_activation_checkpointing_inside_and_around_units():
    for inside in (True, False):
        model = sharded()
        for module in model.blocks if inside else [model]:
            module.recomputes = True
        assert_gradients_of_one_process(model)


def check_wrapped_blocks_keep_their_keys():
    model = Network()
    apply_activation_checkpointing(model, check_fn=lambda module: isinstance(module, Block))
    assert list(sharded(model).state_dict()) == list(Network().state_dict())
    model.load_state_dict(model.state_dict())
    assert_gradients_of_one_process(model)


def check_a_write_between_the_passes_does_not_change_the_gradient():
    model, plain = sharded(), Network()
    for each in (model, plain):
        loss = loss_of(each, 0) + loss_of(each, 1)
        each.blocks[1].narrow.weight.data.zero_()
        loss.backward(retain_graph=True)
        loss.backward()
    close(grads(model), grads(plain))


def check_a_gradient_penalty_passes_through_units():
    model, plain = sharded(), Network()
    for each in (model, plain):
        x = numbers(4, 5).requires_grad_()
        (slope,) = torch.autograd.grad(each(x).sum(), x, create_graph=True)
        assert each is plain or each.head.weight.grad is None
        slope.square().sum().backward()
    close(grads(model)[0], grads(plain)[0])
    close(whole([model.blocks[1].wide.weight.grad]), [plain.blocks[1].wide.weight.grad])


def check_units_of_several_modules_and_weights_tied_across_units():
    model = Network()
    fully_shard([model.first, model.last], mesh=line())
    assert_gradients_of_one_process(sharded(model))
    model = Network()
    fully_shard(model.first, mesh=line())
    assert_gradients_of_one_process(sharded(model))
    assert model.last.weight is model.first.weight


def check_parameters_that_some_ranks_do_not_use():
    class Branches(nn.ParameterList):
        def forward(self, branch):
            return self[branch].sum() * dist.get_world_size()

    model = fully_shard(Branches([torch.ones(5) for _ in range(3)]), mesh=line())
    model(min(dist.get_rank(), 1)).backward()
    first, second, unused = grads(model)
    assert (first[0].item(), second[0].item(), unused) == (1, dist.get_world_size() - 1, None)


def check_mixed_precision_computes_in_the_narrow_dtype():
    policy = MixedPrecisionPolicy(torch.bfloat16, torch.float32, torch.float16)
    model, plain, x = (
        sharded(mp_policy=MixedPrecisionPolicy(torch.bfloat16)),
        Network(),
        numbers(4, 5),
    )
    found, expected = model(x), plain.bfloat16()(x.bfloat16())
    assert_close(found, expected)
    (found.sum() + expected.sum()).backward()
    assert model.head.weight.dtype is model.head.weight.grad.dtype is torch.float32
    assert_close(grads(model), grads(plain), rtol=0.02, atol=0.02, check_dtype=False)
    layer = fully_shard(nn.Linear(1, 1, bias=False), mesh=line(), mp_policy=policy)
    output = layer(torch.tensor([1.0 if dist.get_rank() else 512.0]))
    output.backward()
    size = dist.get_world_size()
    assert output.dtype is torch.float16
    assert grads(layer)[0].item() == pytest.approx((511 + size) / size)  # Beyond bfloat16.


def check_a_model_built_on_meta_is_initialised_as_on_one_process():
    model, plain = sharded(Network("meta")), Network()
    with pytest.raises(RuntimeError, match="materialized from meta"):
        model(torch.ones(5))
    for each in (model.to_empty(device="cpu"), plain):
        torch.manual_seed(1)
        for module in each.modules():
            getattr(module, "reset_parameters", int)()
    assert model.last.weight is model.first.weight
    assert_gradients_of_one_process(model, plain)


def check_every_optimizer_steps_on_the_shards():
    names = "ASGD Adadelta Adafactor Adagrad Adam Adamax LBFGS Muon NAdam RAdam RMSprop Rprop SGD"
    for name in names.split():
        results = []
        for is_sharded in (True, False):
            torch.manual_seed(0)
            layer = nn.Linear(5, 1 if name == "LBFGS" else 4, bias=False)
            model = fully_shard(layer, mesh=line()) if is_sharded else layer
            options = {"SGD": {"momentum": 0.9}, "LBFGS": {"max_iter": 2}}.get(name, {})
            optimizer = getattr(torch.optim, name)(model.parameters(), lr=0.01, **options)

            def closure(model=model, optimizer=optimizer):
                optimizer.zero_grad()
                (loss := loss_of(model, 0)).backward()
                return loss

            for _ in range(2):
                optimizer.step(closure)
            results.append(whole(model.state_dict().values()))
        close(*results, msg=name)


def check_clipping_and_loss_scaling_see_every_shard():
    assert_gradients_of_one_process(model := sharded(), plain := Network())
    for order in (0, 1, "inf"):
        norms = [nn.utils.clip_grad_norm_(m.parameters(), 0.1, order) for m in (model, plain)]
        close(norms[0].full_tensor(), norms[1])
    for each in (model, plain):
        nn.utils.clip_grad_value_(each.parameters(), 1e-3)
    close(grads(model), grads(plain))
    scaler = torch.amp.GradScaler("cpu", init_scale=4)
    model.head.bias.grad.fill_(float("inf"))  # Only the first rank has any of it.
    scaler.step(torch.optim.SGD(model.parameters(), lr=1))
    scaler.update()
    assert scaler.get_scale() == 2
    close(whole(model.parameters()), list(plain.parameters()))


def check_evaluation_sees_new_weights_and_survives_an_error():
    model, plain, x = sharded(), Network(), numbers(4, 5)
    with pytest.raises(RuntimeError):
        model(torch.ones(3))
    for each in (model, plain):
        each.zero_grad()
        optimizer = torch.optim.SGD(each.parameters(), lr=0.1)
        loss_of(each, 0).backward()
        with torch.no_grad():
            each(x)
        optimizer.step()
    close(model(x), plain(x))
    model.blocks[0].unshard()
    close(model.blocks[0].wide.weight, plain.blocks[0].wide.weight)
    model.blocks[0].reshard()
    assert isinstance(model.blocks[0].wide.weight, DTensor)


def check_freezing_and_clipping_after_evaluation_reach_the_shards():
    def evaluate(model):
        with torch.no_grad():
            model(numbers(4, 5))

    model, plain = sharded(), Network()
    for each in (model, plain):
        evaluate(each)
        optimizer = torch.optim.SGD(each.parameters(), lr=0.1)
        for step in range(2):
            evaluate(each)
            each.head.weight.requires_grad = step > 0
            loss_of(each, step).backward()
            evaluate(each)
            nn.utils.clip_grad_norm_(each.parameters(), 0.1)
            optimizer.step()
    close(whole(model.parameters()), list(plain.parameters()))


def check_the_outermost_weights_can_be_used_after_evaluation():
    model, plain, x = sharded(), Network(), numbers(4, 5)
    kept = sharded(reshard_after_forward=False)
    with torch.no_grad():
        model(x), kept(x)
        assert not isinstance(kept.head.weight, DTensor)
        close(model.head(x), plain.head(x))
        close(x @ model.first.weight.T, x @ plain.first.weight.T)
    for each in (model, plain):
        each.head(x).square().sum().backward()
    close(grads(model), grads(plain))
    with torch.no_grad():
        model(x)
        model.head.weight.mul_(2)
        with pytest.raises(RuntimeError, match="mixed"):
            model.head(x)
