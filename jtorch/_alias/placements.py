"""Descriptions of how a tensor would be sharded, which packages make when they are imported."""

import dataclasses


class Placement:
    """How a tensor lies along one dimension of a mesh of devices."""

    def is_shard(self, dim: int | None = None) -> bool:
        """Return whether the tensor is split: along `dim`, if that is given."""
        return isinstance(self, Shard) and dim in (None, self.dim)

    def is_replicate(self) -> bool:
        """Return whether each device has all of the tensor."""
        return isinstance(self, Replicate)

    def is_partial(self) -> bool:
        """Return whether each device has one term of the tensor."""
        return isinstance(self, Partial)


@dataclasses.dataclass(frozen=True)
class Shard(Placement):
    """Split along a dimension."""

    dim: int


@dataclasses.dataclass(frozen=True)
class Replicate(Placement):
    """Whole on each device."""


@dataclasses.dataclass(frozen=True)
class Partial(Placement):
    """Not yet reduced over the devices."""

    reduce_op: str = "sum"
