"""Making DTensors: from a whole tensor, or from a shape."""

from collections.abc import Sequence
from typing import Any

import jtorch
from jtorch import Tensor
from jtorch._core.size import as_shape
from jtorch.distributed.device_mesh import DeviceMesh
from jtorch.distributed.tensor._dtensor import DTensor, assembled, on_mesh_device
from jtorch.distributed.tensor._sharding import Sharding
from jtorch.distributed.tensor.placement_types import Placement

__all__ = ["distribute_tensor", "empty", "full", "ones", "rand", "randn", "zeros"]


def distribute_tensor(
    tensor: Tensor,
    device_mesh: DeviceMesh | None = None,
    placements: Sequence[Placement] | None = None,
    *,
    src_data_rank: int | None = 0,
) -> DTensor:
    """Return a DTensor with the values of a whole tensor. It is a leaf.

    Args:
        tensor: A leaf, with the same shape and dtype on every rank.
        device_mesh: The ranks, by default those of the enclosing `with mesh`.
        placements: `Shard(dim)` or `Replicate()` for each dimension of the mesh.
        src_data_rank: The position, along each of those, of the rank whose values count. With
            None, each rank takes its part of its own tensor, and nothing is sent.
    """
    sharding = Sharding.of(device_mesh, placements, tensor.ndim)
    if isinstance(tensor, DTensor):
        if tensor._sharding != sharding:
            raise ValueError(
                f"Cannot distribute a DTensor with placements {tensor.placements} on "
                f"{tensor.device_mesh} in another way. Call redistribute instead."
            )
        return tensor
    if not tensor.is_leaf:
        raise RuntimeError("`distribute_tensor` should be used to distribute leaf tensors!")
    whole = tensor.detach()
    if src_data_rank is not None:
        axes = range(sharding.mesh.ndim)
        if not all(0 <= src_data_rank < size for size in sharding.mesh.shape):
            raise ValueError(f"src_data_rank={src_data_rank} is outside {sharding.mesh}.")
        whole = sharding.from_first_ranks(on_mesh_device(whole, sharding.mesh), axes, src_data_rank)
    local = on_mesh_device(sharding.cut(whole), sharding.mesh)
    made = assembled(local, sharding, tensor._spec.shape)
    made.requires_grad = tensor.requires_grad
    return made


def empty(
    *size: Any,
    dtype: jtorch.dtype | None = None,
    layout: jtorch.layout = jtorch.strided,
    requires_grad: bool = False,
    device_mesh: DeviceMesh | None = None,
    placements: Sequence[Placement] | None = None,
) -> DTensor:
    """Return a DTensor whose values are not set. Each rank makes only its shard."""
    shape = as_shape(size)
    sharding = Sharding.of(device_mesh, placements, len(shape))
    where = sharding.mesh.device_type
    local = jtorch.empty(sharding.local_shape(shape), dtype=dtype, layout=layout, device=where)
    made = assembled(local, sharding, shape)
    made.requires_grad = requires_grad
    return made


def full(size: Any, fill_value: complex, *, dtype: Any = None, **options: Any) -> DTensor:
    """Return a DTensor that holds one number throughout. The options are those of `empty`."""
    made = empty(size, dtype=jtorch.full((), fill_value, dtype=dtype).dtype, **options)
    made.detach().fill_(fill_value)
    return made


def zeros(*size: Any, **options: Any) -> DTensor:
    """Return a DTensor of zeros. The options are those of `empty`."""
    return full(as_shape(size), 0.0, **options)


def ones(*size: Any, **options: Any) -> DTensor:
    """Return a DTensor of ones. The options are those of `empty`."""
    return full(as_shape(size), 1.0, **options)


def rand(*size: Any, **options: Any) -> DTensor:
    """Return a DTensor that is uniform on `[0, 1)`. The options are those of `empty`."""
    (made := empty(*size, **options)).detach().uniform_()
    return made


def randn(*size: Any, **options: Any) -> DTensor:
    """Return a DTensor of standard normal numbers. The options are those of `empty`."""
    (made := empty(*size, **options)).detach().normal_()
    return made
