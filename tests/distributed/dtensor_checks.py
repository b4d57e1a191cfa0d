"""Checks of meshes and DTensor, for any number of ranks above one."""

import copy
import math
import pickle

import pytest
import torch
import torch.distributed as dist
from torch import nn
from torch.distributed.device_mesh import DeviceMesh, init_device_mesh
from torch.distributed.tensor import DTensor, Partial, Replicate, Shard, distribute_tensor, randn
from torch.testing import assert_close


def line(device="cpu"):
    return init_device_mesh(device, (dist.get_world_size(),))


def grid(device="cpu"):
    size = dist.get_world_size()
    copies = 2 if size % 2 == 0 else size
    return init_device_mesh(device, (copies, size // copies), mesh_dim_names=("copy", "part"))


def numbers(*shape, seed=0):
    return torch.randn(shape, generator=torch.Generator().manual_seed(seed))


def spread(whole, mesh, *placements):
    return distribute_tensor(whole, mesh, placements, src_data_rank=None)


def check_a_mesh_gives_each_rank_its_groups():
    mesh, rank = grid(), dist.get_rank()
    row, column = divmod(rank, mesh.size("part"))
    assert mesh.get_coordinate() == (row, column) and mesh.get_local_rank("copy") == row
    assert mesh["part"].mesh.tolist() == mesh.mesh[row].tolist()
    assert dist.get_process_group_ranks(mesh.get_group("copy")) == mesh.mesh[:, column].tolist()
    assert mesh["copy", "part"] == mesh
    assert mesh["copy", "part"]._flatten("all") == mesh["all"] == line()
    assert DeviceMesh.from_group(mesh.get_group("part"), "cpu") == mesh["part"]
    assert (DeviceMesh("cpu", [0]).get_coordinate() is None) == (rank > 0)


def check_shards_are_chunks_of_the_first_ranks_tensor():
    mesh, rank, whole = line(), dist.get_rank(), numbers(5, 2)
    for dim in (0, 1):
        tensor = distribute_tensor(whole + rank, mesh, [Shard(dim)])
        chunks = [*whole.chunk(mesh.size(), dim), *[whole.narrow(dim, 0, 0)] * mesh.size()]
        assert tensor.shape == whole.shape and tensor.placements == (Shard(dim),)
        assert_close(tensor.to_local(), chunks[rank])
        assert_close(tensor.full_tensor(), whole)
    joined = DTensor.from_local(torch.full((1, 2), rank), mesh, [Shard(0)])
    assert joined.full_tensor()[:, 0].tolist() == list(range(mesh.size()))
    checked = DTensor.from_local(torch.tensor([rank]), mesh, [Replicate()], run_check=True)
    assert checked.item() == 0


def check_redistributing_keeps_values_and_gradients():
    whole, weights = numbers(5, 2), numbers(5, 2, seed=1)
    tensor = spread(whole.clone().requires_grad_(), grid(), Replicate(), Shard(0))
    moved = tensor.redistribute(placements=[Shard(0), Shard(1)])
    assert_close(moved.full_tensor(), whole)
    (moved.full_tensor() * weights + tensor.full_tensor()).sum().backward()
    assert tensor.grad.placements == tensor.placements
    assert_close(tensor.grad.full_tensor(), weights + 1)


def check_ops_and_their_gradients_equal_those_of_whole_tensors():
    def program(x, y, row, scale):
        z = (x * row).tanh() + torch.addcmul(y, x, y, value=2).clamp(-1, 1) / scale
        z.mul_(y).sub_(1 - x)
        z = torch.where(z > 0, z, z**2)
        norms = [z.norm(), torch.linalg.vector_norm(z, 1, dim=0).sum(), z.norm(math.inf)]
        return z, torch.stack([*norms, z.mean(), z.min(), z.sum(1).amax(), x.norm(0)])

    mesh, wholes = line(), [numbers(5, 2), numbers(5, 2, seed=1), numbers(2), torch.tensor(3.0)]
    plain = [each.clone().requires_grad_() for each in wholes]
    placements = Shard(0), Shard(1), Replicate()
    sharded = [spread(each, mesh, placement) for each, placement in zip(plain, placements)]
    sharded.append(wholes[3].clone().requires_grad_())
    expected, found = program(*plain), program(*sharded)
    assert [each.placements for each in found] == [(Shard(0),), (Replicate(),)]
    assert_close([each.full_tensor() for each in found], list(expected))
    expected[1].sum().backward()
    found[1].sum().backward()
    grads = [each.grad.full_tensor() for each in sharded[:3]] + [sharded[3].grad]
    assert_close(grads, [each.grad for each in plain])


def check_a_rank_with_an_empty_shard_takes_part_in_reductions():
    tensor = spread(torch.tensor([[-2.0, -4.0]]), line(), Shard(0))
    found = [tensor.max(), tensor.norm(-1), tensor.norm(-math.inf), tensor.mean(), tensor.all()]
    assert [each.item() for each in found] == pytest.approx([-2, 4 / 3, 2, -3, True])


def check_reductions_take_numpys_keywords():
    plain = numbers(5, 3)
    for name in ("sum", "mean", "amax", "any"):
        found = getattr(spread(plain, line(), Shard(0)), name)(axis=0, keepdims=True)
        torch.testing.assert_close(found.full_tensor(), getattr(plain, name)(0, True))


def check_writes_reach_every_alias_of_a_dtensor():
    tensor = nn.Parameter(spread(torch.ones(5, 2), line(), Shard(0)))
    local, twin = tensor.detach().to_local(), copy.deepcopy(tensor)
    with pytest.raises(RuntimeError, match="leaf Variable"):
        tensor.add_(1)
    tensor.data.add_(1)
    with torch.no_grad():
        torch._foreach_mul_([tensor], [twin + 2])
    assert tensor._version == 2 and (local == 6).all() and (twin == 1).all()
    tensor.data = twin.double()
    assert isinstance(tensor, nn.Parameter) and tensor.to_local().dtype is torch.float64


def check_a_number_can_be_written_to_any_elements():
    tensor, whole = spread(numbers(5, 2), line(), Shard(0)), numbers(5, 2)
    for each in (tensor, whole):
        each[-1], each[1:4, 0] = 0, 7.0
    assert_close(tensor, spread(whole, line(), Shard(0)))
    with pytest.raises(AssertionError, match="not close"):
        assert_close(tensor, spread(numbers(5, 2), line(), Shard(0)))


def check_a_seed_gives_the_numbers_of_one_process():
    def draw(tensor):
        torch.manual_seed(3)
        nn.init.kaiming_uniform_(tensor)
        return tensor + nn.init.trunc_normal_(torch.empty_like(tensor)) + torch.rand_like(tensor)

    found = draw(spread(torch.empty(5, 2), line(), Shard(0)))
    assert_close(found.full_tensor(), draw(torch.empty(5, 2)))
    torch.manual_seed(dist.get_rank())
    copies = randn(2, device_mesh=line(), placements=[Replicate()]).to_local()
    assert_close(copies, numbers(2))


def check_what_a_dtensor_lacks_raises_by_name():
    mesh = line()
    tensor = spread(torch.ones(4, 4), mesh, Shard(0))
    for name, call in {
        "matmul": lambda: tensor @ tensor,
        "view": lambda: tensor.view(-1),
        "T": lambda: tensor.T,
        "__getitem__": lambda: tensor[0],
        "cumsum": lambda: torch.cumsum(tensor, 0),
        "tolist": tensor.tolist,
        "norm": lambda: torch.linalg.norm(tensor, 2),
        "max": lambda: tensor.max(0),
        "all_reduce": lambda: dist.all_reduce(tensor),
    }.items():
        with pytest.raises(NotImplementedError, match=f"^{name} is not implemented for a DTensor"):
            call()
    with pytest.raises(RuntimeError, match=r"add: got mixed torch\.Tensor and DTensor"):
        tensor + torch.ones(4, 4)
    with pytest.raises(RuntimeError, match="incompatible tensor type"):
        torch.ones(4, 4).data = tensor
    with pytest.raises(NotImplementedError, match="Partial"):
        tensor.redistribute(placements=[Partial()])
    with pytest.raises(NotImplementedError, match="only part of it"):
        pickle.dumps(tensor)
    with pytest.raises(ValueError, match="not the shape of this rank's part"):
        DTensor.from_local(torch.ones(9), mesh, [Shard(0)], shape=(5,))
    assert pickle.loads(pickle.dumps(tensor.sum())).item() == 16
