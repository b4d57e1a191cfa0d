"""Loss scaling, which keeps float16 gradients from underflowing."""

import dataclasses
import warnings
from collections.abc import Iterable, Sequence
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array

from jtorch._core import dtypes
from jtorch._tensor import (
    Exact,
    Scalar,
    Tensor,
    from_host,
    gpu_count,
    is_dense,
    op,
    overridable,
    update_untracked,
)

_LARGEST = float(np.finfo(np.float32).max)


@op(symbolic=False, differentiable=False)
def _unscale(grads: Sequence[Exact], factor: Scalar) -> list[Array]:
    """Return the gradients times `factor`, and then whether they are all finite."""
    finite = jnp.stack([jnp.isfinite(grad).all() for grad in grads]).all()
    return [*(grad * factor for grad in grads), finite]


@overridable
def _unscale_in_place(grads: list[Tensor], factor: float) -> Tensor:
    """Multiply gradients on one device by `factor`, and return whether they are all finite."""
    return update_untracked(grads, lambda: _unscale(grads, factor))[0]


@dataclasses.dataclass
class _Progress:
    """What has happened to one optimizer since the last `update`, from `unscale_` on."""

    finite: list[Tensor]  # One flag for each device.
    stepped: bool = False


class GradScaler:
    """Multiplies the loss by a large scale, which falls at an overflow and otherwise creeps up."""

    # Made from `_factor` at first use. Training scripts read it, fill it and assign to it.
    _scale: Tensor | None = None

    def __init__(
        self,
        device: str = "cuda",
        init_scale: float = 2.0**16,
        growth_factor: float = 2.0,
        backoff_factor: float = 0.5,
        growth_interval: int = 2000,
        enabled: bool = True,
    ) -> None:
        if enabled and device == "cuda" and not gpu_count():
            warnings.warn(
                "GradScaler is enabled, but CUDA is not available. Disabling.", stacklevel=2
            )
            enabled = False
        if enabled and not backoff_factor < 1 < growth_factor:
            raise AssertionError("The growth factor must be > 1.0, and the backoff factor < 1.0.")
        self._enabled, self._factor, self._growth_tracker = enabled, float(init_scale), 0
        self._growth_factor, self._backoff_factor = growth_factor, backoff_factor
        self._growth_interval = growth_interval
        self._progress: dict[int, _Progress] = {}

    def scale(self, outputs: Any) -> Any:
        """Return a loss, or each of several, times the scale."""
        if not self._enabled:
            return outputs
        if isinstance(outputs, Tensor):
            if self._scale is None:
                self._scale = from_host(np.array(self._factor, np.float32), outputs.device)
            # As a float32 tensor, the scale widens a half-precision loss that it would overflow.
            return outputs * self._scale.to(outputs.device)
        if not isinstance(outputs, Iterable):
            raise ValueError("outputs must be a Tensor or an iterable of Tensors")
        scaled = map(self.scale, outputs)
        return type(outputs)(scaled) if isinstance(outputs, list | tuple) else scaled

    def unscale_(self, optimizer: Any) -> None:
        """Divide an optimizer's gradients by the scale, so that they can be clipped."""
        if not self._enabled:
            return
        if progress := self._progress.get(id(optimizer)):
            raise RuntimeError(
                "unscale_() is being called after step()."
                if progress.stepped
                else "unscale_() has already been called on this optimizer since the last update()."
            )
        by_device: dict[Any, list[Tensor]] = {}
        for group in optimizer.param_groups:
            for grad in (param.grad for param in group["params"] if param.grad is not None):
                if grad.dtype is dtypes.float16:
                    raise ValueError("Attempting to unscale FP16 gradients.")
                by_device.setdefault(grad.device, []).append(
                    grad if is_dense(grad) else grad._values()
                )
        flags: list[Tensor] = []
        factor = 1 / scale if (scale := self.get_scale()) else float("inf")
        for grads in by_device.values():
            flags.append(_unscale_in_place(grads, factor))
        self._progress[id(optimizer)] = _Progress(flags)

    def step(self, optimizer: Any, *args: Any, **kwargs: Any) -> Any:
        """Unscale the gradients if need be, and step the optimizer unless one has overflowed."""
        if not self._enabled:
            return optimizer.step(*args, **kwargs)
        if "closure" in kwargs:
            raise RuntimeError("Closure use is not currently supported if GradScaler is enabled.")
        if id(optimizer) not in self._progress:
            self.unscale_(optimizer)
        progress = self._progress[id(optimizer)]
        if progress.stepped:
            raise RuntimeError("step() has already been called since the last update().")
        if not progress.finite:
            raise AssertionError("No inf checks were recorded for this optimizer: it has no grads.")
        progress.stepped = True
        return optimizer.step(*args, **kwargs) if all(progress.finite) else None

    def update(self, new_scale: Any = None) -> None:
        """Adjust the scale for the next iteration, or set it."""
        if not self._enabled:
            return
        flags = [flag for progress in self._progress.values() for flag in progress.finite]
        if new_scale is not None:
            self._set_scale(float(new_scale))
        elif not flags:
            raise AssertionError("No inf checks were recorded prior to update. Call step() first.")
        elif not all(flags):
            self._set_scale(self.get_scale() * self._backoff_factor)
            self._growth_tracker = 0
        else:
            self._growth_tracker += 1
            if self._growth_tracker >= self._growth_interval:
                grown, self._growth_tracker = self.get_scale() * self._growth_factor, 0
                if grown <= _LARGEST:
                    self._set_scale(grown)
        self._progress.clear()

    def _set_scale(self, scale: float) -> None:
        self._factor = scale
        if self._scale is not None:
            self._scale.fill_(scale)

    def is_enabled(self) -> bool:
        """Return whether this scaler does anything."""
        return self._enabled

    def get_scale(self) -> float:
        """Return the present scale."""
        if not self._enabled:
            return 1.0
        return self._factor if self._scale is None else self._scale.item()

    def get_growth_factor(self) -> float:
        """Return what the scale is multiplied by when it grows."""
        return self._growth_factor

    def set_growth_factor(self, new_factor: float) -> None:
        """Set what the scale is multiplied by when it grows."""
        self._growth_factor = new_factor

    def get_backoff_factor(self) -> float:
        """Return what the scale is multiplied by at an overflow."""
        return self._backoff_factor

    def set_backoff_factor(self, new_factor: float) -> None:
        """Set what the scale is multiplied by at an overflow."""
        self._backoff_factor = new_factor

    def get_growth_interval(self) -> int:
        """Return how many steps without an overflow make the scale grow."""
        return self._growth_interval

    def set_growth_interval(self, new_interval: int) -> None:
        """Set how many steps without an overflow make the scale grow."""
        self._growth_interval = new_interval

    def state_dict(self) -> dict[str, Any]:
        """Return the scale and the settings, or nothing if this scaler is disabled."""
        settings = {key: getattr(self, name) for key, name in _SAVED.items()}
        return {"scale": self.get_scale(), **settings} if self._enabled else {}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        """Resume from a `state_dict()`."""
        if not self._enabled:
            return
        if not state_dict:
            raise RuntimeError("The source state dict is empty: a disabled GradScaler saved it.")
        vars(self).update({name: state_dict[key] for key, name in _SAVED.items()})
        self._set_scale(state_dict["scale"])


_SAVED = {
    "growth_factor": "_growth_factor",
    "backoff_factor": "_backoff_factor",
    "growth_interval": "_growth_interval",
    "_growth_tracker": "_growth_tracker",
}
