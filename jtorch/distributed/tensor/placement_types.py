"""How a DTensor lies along each dimension of its mesh."""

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
    """Split along a dimension, as by `chunk`. The last shards may be shorter, or empty."""

    dim: int


@dataclasses.dataclass(frozen=True)
class Replicate(Placement):
    """Whole on each device."""


@dataclasses.dataclass(frozen=True)
class Partial(Placement):
    """Not yet reduced over the devices. DTensor refuses it: its reductions finish at once."""

    reduce_op: str = "sum"
