"""Batch normalisation over the batches of all processes together."""

import math
from typing import Any

import jax.numpy as jnp
from jax import Array, lax

import jtorch
from jtorch import distributed as dist
from jtorch._ops.nn.layer_helpers import FLOATS, accumulator
from jtorch._tensor import Exact, Tensor, op, overridable
from jtorch.distributed.nn.functional import all_gather
from jtorch.nn.modules.batchnorm import _BatchNorm
from jtorch.nn.modules.module import Module


@overridable
@op(dtypes=FLOATS, widen=False, symbolic=False)
def _local_moments(input: Array) -> Array:
    """Return each channel's count, mean and sum of squared deviations."""
    x = jnp.moveaxis(input, 1, -1).astype(accumulator(input))
    axes, count = tuple(range(x.ndim - 1)), math.prod(x.shape[:-1])
    mean = x.sum(axes) / max(count, 1)
    return jnp.stack([jnp.full_like(mean, count), mean, jnp.square(x - mean).sum(axes)])


@overridable
@op(dtypes=FLOATS, widen=False)
def _normalize_by_all(
    input: Array, moments: Exact, weight: Exact | None, bias: Exact | None, eps: float
) -> Any:
    """Return the result, and the mean and unbiased variance, from every rank's moments."""
    counts, means, squares = jnp.unstack(moments, axis=1)
    counts = lax.stop_gradient(counts)
    total = counts.sum(0)
    mean = (counts * means).sum(0) / total
    spread = (squares + counts * jnp.square(means - mean)).sum(0)
    gain = lax.rsqrt(spread / total + eps) * (1 if weight is None else weight)
    result = (jnp.moveaxis(input, 1, -1) - mean) * gain + (0 if bias is None else bias)
    return jnp.moveaxis(result.astype(input.dtype), -1, 1), mean, spread / (total - 1)


class SyncBatchNorm(_BatchNorm):
    """A batch norm whose training statistics cover the batches of all ranks of `process_group`.

    Those batches may differ in size. In evaluation, or with one process, nothing is sent.
    """

    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float | None = 0.1,
        affine: bool = True,
        track_running_stats: bool = True,
        process_group: Any = None,
        device: Any = None,
        dtype: Any = None,
        *,
        bias: bool = True,
    ) -> None:
        super().__init__(
            num_features, eps, momentum, affine, track_running_stats, device, dtype, bias=bias
        )
        self.process_group = process_group

    def _check_input_dim(self, input: Tensor) -> None:
        if input.dim() < 2:
            raise ValueError(f"expected at least 2D input (got {input.dim()}D input)")

    def forward(self, input: Tensor) -> Tensor:
        group = self.process_group
        if not (self.training and dist.is_initialized() and dist.get_world_size(group) > 1):
            return super().forward(input)
        self._check_input_dim(input)
        if input.shape[1] != self.num_features:
            raise RuntimeError(
                f"SyncBatchNorm: expected {self.num_features} channels, got {list(input.shape)}."
            )
        *running, _, momentum = self._statistics()
        moments = jtorch.stack(all_gather(_local_moments(input), group))
        result, *seen = _normalize_by_all(input, moments, self.weight, self.bias, self.eps)
        for average, value in zip(running, seen):
            if average is not None:
                average.lerp_(value.detach().to(average.dtype), momentum)
        return result

    @classmethod
    def convert_sync_batchnorm(cls, module: Module, process_group: Any = None) -> Module:
        """Return `module` with a SyncBatchNorm, on the same tensors, for each batch norm."""
        converted = module
        if isinstance(module, _BatchNorm):
            settings = (module.eps, module.momentum, module.affine, module.track_running_stats)
            converted = cls(module.num_features, *settings, process_group, device="meta")
            converted._parameters.update(module._parameters)
            converted._buffers.update(module._buffers)
            converted.training = module.training
        for name, child in list(module.named_children()):
            converted.add_module(name, cls.convert_sync_batchnorm(child, process_group))
        return converted
