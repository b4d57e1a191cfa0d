"""The private helper of PyTorch that packages use to read a shard from a file."""

from collections.abc import Sequence

from jtorch._core.size import Shape
from jtorch.distributed.device_mesh import DeviceMesh
from jtorch.distributed.tensor._sharding import Sharding
from jtorch.distributed.tensor.placement_types import Placement


def compute_local_shape_and_global_offset(
    global_shape: Sequence[int], mesh: DeviceMesh, placements: Sequence[Placement]
) -> tuple[Shape, Shape]:
    """Return the shape of this rank's shard, and the position of its first element."""
    sharding = Sharding.of(mesh, placements, len(global_shape))
    starts = tuple([part.start for part in sharding.region(global_shape)])
    return sharding.local_shape(global_shape), starts
