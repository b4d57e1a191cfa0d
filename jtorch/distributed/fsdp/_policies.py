"""The precision in which a sharded module computes, and where its shards wait."""

import dataclasses

import jtorch


@dataclasses.dataclass(frozen=True)
class MixedPrecisionPolicy:
    """The dtypes of a sharded module. Its shards and the optimizer's state keep their own.

    Args:
        param_dtype: That in which parameters are gathered, and so the module computes.
        reduce_dtype: That in which gradients are summed, by default the one above.
        output_dtype: That to which floating outputs are cast.
        cast_forward_inputs: Whether floating inputs are cast to `param_dtype`.
    """

    param_dtype: jtorch.dtype | None = None
    reduce_dtype: jtorch.dtype | None = None
    output_dtype: jtorch.dtype | None = None
    cast_forward_inputs: bool = True


@dataclasses.dataclass(frozen=True)
class OffloadPolicy:
    """Shards stay on the mesh's device."""


@dataclasses.dataclass(frozen=True)
class CPUOffloadPolicy(OffloadPolicy):
    """Shards of parameters, gradients and optimizer state stay on the CPU, which runs the step.

    Args:
        pin_memory: Has no effect: shards are packed into new memory for each transfer.
    """

    pin_memory: bool = True
