"""The operators of `ops.torchvision`, which detection models call."""

from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

import jtorch
from jtorch._core.settings import local
from jtorch._tensor import SAME_REAL_FLOATING, Scalar, Tensor, from_host, op
from jtorch.nn.functional import embedding_bag, pad

# How many boxes `nms` compares with all the others at once.
_CPU_STEP, _GPU_STEP = 64, 1024


def function_for(name: str) -> Callable[..., Any] | None:
    """Return an operator's function, if there is one."""
    found = {each.__name__: each for each in (_cuda_version, deform_conv2d, nms, roi_align)}
    return found.get(name)


def _cuda_version() -> int:
    return -1  # No version of CUDA needs to match.


def _widened(*tensors: Tensor) -> list[Tensor]:
    """Return tensors of one dtype, in at least float32. Under autocast they may have several."""
    if len({each.dtype for each in tensors}) > 1 and not local.autocast:
        found = ", ".join(str(each.dtype) for each in tensors)
        raise RuntimeError(f"Expected all tensors to have the same type, but got {found}")
    if not tensors[0].is_floating_point():
        raise NotImplementedError(f"Expected a floating-point tensor, not {tensors[0].dtype}")
    return [each.to(jtorch.promote_types(tensors[0].dtype, jtorch.float32)) for each in tensors]


@op(dtypes=SAME_REAL_FLOATING, widen=False)
def _overlaps(first: Array, second: Array, threshold: Scalar) -> Array:
    """Say which pairs overlap by more than a share of their union. Each column is a box."""
    first, second = first[:, :, None], second[:, None]
    width, height = (
        jnp.maximum(
            jnp.minimum(first[axis + 2], second[axis + 2]) - jnp.maximum(first[axis], second[axis]),
            0,
        )
        for axis in (0, 1)
    )
    areas = [(each[2] - each[0]) * (each[3] - each[1]) for each in (first, second)]
    shared = width * height
    return (shared / (areas[0] + areas[1] - shared)).astype("float64") > threshold


def nms(dets: Tensor, scores: Tensor, iou_threshold: float) -> Tensor:
    """Return the indices, best first, of the boxes that overlap no better survivor too much."""
    if dets.ndim != 2 or dets.shape[1] != 4 or scores.shape != dets.shape[:1]:
        raise RuntimeError(
            "nms: boxes should be a 2d tensor of 4 columns, and scores should have one element for "
            f"each, but their sizes are {list(dets.shape)} and {list(scores.shape)}"
        )
    dets, scores = _widened(dets.detach(), scores.detach())
    rest, columns = scores.argsort(descending=True, stable=True)._host(), dets.t().contiguous()
    kept, step = [rest[:0]], _CPU_STEP if dets.is_cpu else _GPU_STEP
    while count := len(rest):  # The best boxes left are settled, and then thin out the others.
        # On a GPU each new size is a new program.
        wanted = rest.copy() if dets.is_cpu else np.resize(rest, 1 << (count - 1).bit_length())
        boxes = columns.index_select(1, from_host(wanted, dets.device))
        overlaps = _overlaps(boxes[:, :step], boxes, iou_threshold)._host()[:count, :count]
        among_best = np.triu(overlaps[:, :step], 1)
        survives = np.ones(len(among_best), bool)
        for box in np.flatnonzero(among_best.any(1)):
            if survives[box]:
                survives &= ~among_best[box]
        kept.append(rest[:step][survives])
        rest = rest[step:][~overlaps[survives, step:].any(0)]
    return from_host(np.concatenate(kept), dets.device)


def _taps(places: Array, size: int) -> tuple[Array, Array]:
    """Return the two pixels around each place along an axis, and their linear weights."""
    low = jnp.floor(places)
    pixels = lax.stop_gradient(jnp.stack([low, low + 1], -1))
    weights = jnp.stack([1 - (places - low), places - low], -1)
    is_inside = (pixels >= 0) & (pixels < size)
    return jnp.where(is_inside, pixels, 0).astype("int64"), jnp.where(is_inside, weights, 0)


def _spans(rois: Any, scale: Any, aligned: bool) -> tuple[Any, Any]:
    """Return each region's corner and extent in pixels, as x and y. It takes arrays or tensors."""
    corners = rois[:, 1:] * scale - 0.5 * aligned
    extents = corners[:, 2:] - corners[:, :2]
    return corners[:, :2], extents if aligned else extents.clip(min=1)


@op(dtypes=SAME_REAL_FLOATING, differentiable=False)
def _region_taps(
    rois: Array,
    scale: Scalar,
    image: tuple[int, int],
    bins: tuple[int, int],
    most: tuple[int, int],
    is_adaptive: bool,
    aligned: bool,
) -> tuple[Array, Array]:
    """Return, for each bin of each region, the pixels that it averages and their weights."""
    corners, extents = _spans(rois, scale, aligned)

    def along(axis: int) -> tuple[Array, Array]:
        start = corners[:, 1 - axis, None, None]
        step = extents[:, 1 - axis, None, None] / bins[axis]
        count = jnp.ceil(step) if is_adaptive else jnp.full_like(step, most[axis])
        bin, sample = (jnp.arange(each[axis], dtype=step.dtype) for each in (bins, most))
        places = start + bin[:, None] * step + (sample + 0.5) * step / jnp.maximum(count, 1)
        # A sample up to one pixel outside the image takes the value at the edge.
        counts = (sample < count) & (places >= -1) & (places <= image[axis])
        places, shares = jnp.clip(places, 0, image[axis] - 1), jnp.where(counts, 1 / count, 0)
        if is_adaptive:  # Samples are at most a pixel apart, so most of their pixels coincide.
            pixels = jnp.floor(places[..., :1]) + jnp.arange(most[axis] + 1, dtype=step.dtype)
            nearness = jnp.maximum(1 - abs(pixels[..., None] - places[:, :, None]), 0)
            pixels = jnp.minimum(pixels, image[axis] - 1).astype("int64")
            return pixels, (nearness * shares[:, :, None]).sum(-1)
        pixels, weights = _taps(places, image[axis])
        shape = rois.shape[0], bins[axis], 2 * most[axis]
        return pixels.reshape(shape), (weights * shares[..., None]).reshape(shape)

    (rows, row_weights), (columns, column_weights) = along(0), along(1)
    rows = (rois[:, :1, None].astype("int64") * image[0] + rows) * image[1]
    down, across = (..., None, slice(None), None), (slice(None), None, slice(None), None)
    shape = rois.shape[0] * bins[0] * bins[1], rows.shape[2] * columns.shape[2]
    pixels, weights = rows[down] + columns[across], row_weights[down] * column_weights[across]
    return pixels.reshape(shape), weights.reshape(shape)


def roi_align(
    input: Tensor,
    rois: Tensor,
    spatial_scale: float,
    pooled_height: int,
    pooled_width: int,
    sampling_ratio: int,
    aligned: bool,
) -> Tensor:
    """Return each region `(image, x1, y1, x2, y2)` as a grid of averages of bilinear samples."""
    if input.ndim != 4 or rois.ndim != 2 or rois.shape[1] != 5:
        raise RuntimeError(
            "roi_align: input must be [N, C, H, W] and rois must have shape as Tensor[K, 5], but "
            f"they are {list(input.shape)} and {list(rois.shape)}"
        )
    images, rois = _widened(input, rois.detach())
    bins, most = (pooled_height, pooled_width), (sampling_ratio, sampling_ratio)
    if sampling_ratio <= 0:  # A sample for each pixel of the bin.
        extents = pad(_spans(rois, spatial_scale, aligned)[1], (0, 0, 0, 1), value=1).amax(0)
        most = tuple((extents.flip(0) / extents.new_tensor(bins)).ceil().long().tolist())
    size = tuple(input.shape[2:])
    pixels, weights = _region_taps(
        rois, spatial_scale, size, bins, most, sampling_ratio <= 0, aligned
    )
    table = images.permute(0, 2, 3, 1).flatten(0, 2)
    pooled = embedding_bag(pixels, table, mode="sum", per_sample_weights=weights)
    pooled = pooled.view(len(rois), *bins, input.shape[1]).permute(0, 3, 1, 2)
    return pooled.contiguous().to(input.dtype)


@op(dtypes=SAME_REAL_FLOATING, symbolic=False)
def _deformed_taps(
    offset: Array, mask: Array | None, image: tuple[int, int], windows: tuple[Any, ...]
) -> tuple[Array, Array]:
    """Return four pixels and weights for each place of `offset`: (group, ky, kx, 2, y, x)."""

    def along(axis: int) -> tuple[Array, Array]:
        stride, padding, dilation = windows[axis]
        shift = offset[:, :, :, axis]
        tap, output = (lax.broadcasted_iota(shift.dtype, shift.shape, d + axis) for d in (1, 3))
        return _taps(output * stride - padding + tap * dilation + shift, image[axis])

    (rows, row_weights), (columns, column_weights) = along(0), along(1)
    rows = (lax.broadcasted_iota("int64", rows.shape, 0) * image[0] + rows) * image[1]
    if mask is not None:
        row_weights *= mask[..., None]
    pixels = rows[..., None] + columns[..., None, :]
    weights = row_weights[..., None] * column_weights[..., None, :]
    return pixels.reshape(-1, 4), weights.reshape(-1, 4)


def deform_conv2d(
    input: Tensor,
    weight: Tensor,
    offset: Tensor,
    mask: Tensor,
    bias: Tensor,
    stride_h: int,
    stride_w: int,
    pad_h: int,
    pad_w: int,
    dilation_h: int,
    dilation_w: int,
    groups: int,
    offset_groups: int,
    use_mask: bool,
) -> Tensor:
    """Convolve with each tap moved by its `offset`, and scaled by its `mask` if `use_mask`."""
    images, weight, offset, mask, bias = _widened(input, weight, offset, mask, bias)
    (batch, channels, *size), (filters, _, *kernel) = input.shape, weight.shape
    windows = (stride_h, pad_h, dilation_h), (stride_w, pad_w, dilation_w)
    grid = [
        (n + 2 * p - d * (k - 1) - 1) // s + 1 for n, k, (s, p, d) in zip(size, kernel, windows)
    ]
    taps, sets = kernel[0] * kernel[1], batch * offset_groups
    expected = {"offset": (offset, (batch, offset_groups * taps * 2, *grid))}
    expected |= {"mask": (mask, (batch, offset_groups * taps, *grid))} if use_mask else {}
    expected |= {"weight": (weight, (filters - filters % groups, -(-channels // groups), *kernel))}
    for name, (given, shape) in expected.items():
        if given.shape != shape:
            raise RuntimeError(
                f"deform_conv2d: {name} should have the size {list(shape)}, not {list(given.shape)}"
            )
    scales = mask.reshape(sets, *kernel, *grid) if use_mask else None
    shifts = offset.reshape(sets, *kernel, 2, *grid)
    pixels, weights = _deformed_taps(shifts, scales, tuple(size), windows)
    table = images.unflatten(1, (offset_groups, -1)).permute(0, 1, 3, 4, 2).flatten(0, 3)
    sampled = embedding_bag(pixels, table, mode="sum", per_sample_weights=weights)
    places = grid[0] * grid[1]
    patches = sampled.view(batch, offset_groups, taps, places, table.shape[1]).movedim(4, 2)
    patches = patches.reshape(batch, groups, channels // groups * taps, places)
    result = weight.reshape(groups, filters // groups, -1) @ patches
    return (result.reshape(batch, filters, *grid) + bias[:, None, None]).to(input.dtype)
