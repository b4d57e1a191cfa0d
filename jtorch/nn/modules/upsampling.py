"""Layers that resize their input."""

from __future__ import annotations

from typing import Any

from jtorch import Tensor
from jtorch.nn import functional as F
from jtorch.nn.common_types import _ratio_any_t, _size_any_t
from jtorch.nn.modules.module import Module

__all__ = ["Upsample", "UpsamplingBilinear2d", "UpsamplingNearest2d"]


class Upsample(Module):
    """Resizes the spatial axes to `size`, or by `scale_factor`, with `F.interpolate`."""

    def __init__(
        self,
        size: _size_any_t | None = None,
        scale_factor: _ratio_any_t | None = None,
        mode: str = "nearest",
        align_corners: bool | None = None,
        recompute_scale_factor: bool | None = None,
    ) -> None:
        super().__init__()
        self.name, self.size, self.mode = type(self).__name__, size, mode
        if isinstance(scale_factor, tuple | list):
            self.scale_factor: Any = tuple(map(float, scale_factor))
        else:
            self.scale_factor = float(scale_factor) if scale_factor else None
        self.align_corners, self.recompute_scale_factor = align_corners, recompute_scale_factor

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Before there was a choice, the scale was always recomputed from the rounded size.
        had_scale = state.get("scale_factor") is not None
        super().__setstate__({"recompute_scale_factor": had_scale or None} | state)

    def forward(self, input: Tensor) -> Tensor:
        return F.interpolate(
            input,
            self.size,
            self.scale_factor,
            self.mode,
            self.align_corners,
            self.recompute_scale_factor,
        )

    def extra_repr(self) -> str:
        name = "size" if self.scale_factor is None else "scale_factor"
        return f"{name}={getattr(self, name)!r}, mode={self.mode!r}"


class UpsamplingNearest2d(Upsample):
    """Resizes images by repeating the nearest pixel."""

    def __init__(
        self, size: _size_any_t | None = None, scale_factor: _ratio_any_t | None = None
    ) -> None:
        super().__init__(size, scale_factor, "nearest")


class UpsamplingBilinear2d(Upsample):
    """Resizes images bilinearly, with the corner pixels aligned."""

    def __init__(
        self, size: _size_any_t | None = None, scale_factor: _ratio_any_t | None = None
    ) -> None:
        super().__init__(size, scale_factor, "bilinear", align_corners=True)
