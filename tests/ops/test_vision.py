"""The operators of `ops.torchvision`, against their definitions."""

import itertools
import math

import pytest

import jtorch as torch
import jtorch.nn.functional as F
from tests.helpers import assert_close, randn

vision = torch.ops.torchvision


def boxes(count, size):
    corners = torch.rand(count, 2, generator=torch.Generator().manual_seed(count)) * size - 2
    return torch.cat([corners, corners + randn(count, 2).abs() * size / 3], 1)


def overlap(a, b):
    shared = math.prod(max(0, min(a[i + 2], b[i + 2]) - max(a[i], b[i])) for i in (0, 1))
    return shared / (sum((x[2] - x[0]) * (x[3] - x[1]) for x in (a, b)) - shared)


@pytest.mark.parametrize(("count", "device"), [(0, "cpu"), (200, "cpu"), (30, "cuda")])
def test_nms_keeps_boxes_greedily_and_breaks_ties_by_position(count, device):
    found, scores = boxes(count, 50), randn(count).round(decimals=1)
    kept, listed = [], found.tolist()
    for at in sorted(range(count), key=(-scores).tolist().__getitem__):
        kept += [at] * all(overlap(listed[at], listed[other]) <= 0.3 for other in kept)
    result = vision.nms(found.to(device), scores.to(device), 0.3)
    assert (result.tolist(), result.dtype, result.device.type) == (kept, torch.int64, device)


def aligned_region(images, roi, bins, ratio, aligned):
    """Sample with `grid_sample`, and average."""
    index, *corners = roi.tolist()
    corners, axes = [each * 0.5 - 0.5 * aligned for each in corners], []
    for axis, (size, count) in enumerate(zip(images.shape[:1:-1], bins[::-1])):
        extent = max(corners[axis + 2] - corners[axis], 0 if aligned else 1)
        samples = count * (ratio if ratio > 0 else math.ceil(extent / count))
        places = corners[axis] + (torch.arange(samples) + 0.5) * extent / samples
        axes.append((2 * places / (size - 1) - 1, (places >= -1) & (places <= size)))
    (x, x_counts), (y, y_counts) = axes
    grid = torch.stack(torch.meshgrid(x, y, indexing="xy"), -1)[None]
    sampled = F.grid_sample(images[None, int(index)], grid, "bilinear", "border", True)
    return F.adaptive_avg_pool2d(sampled * x_counts * y_counts[:, None], bins)


@pytest.mark.parametrize(("ratio", "aligned"), [*itertools.product((-1, 2), (False, True))])
def test_roi_align_averages_bilinear_samples(ratio, aligned):
    images, weights = randn(2, 3, 9, 12).requires_grad_(), randn(4, 3, 2, 3)
    rois = torch.cat([torch.tensor([[0.0], [1], [1], [0]]), boxes(4, 25)], 1)
    results = [
        vision.roi_align(images, rois, 0.5, 2, 3, ratio, aligned),
        torch.cat([aligned_region(images, roi, (2, 3), ratio, aligned) for roi in rois]),
    ]
    assert_close(*[(each, torch.autograd.grad(each, images, weights)) for each in results], 1e-4)


def test_roi_align_refuses_an_image_that_is_not_there():
    with pytest.raises(RuntimeError):
        vision.roi_align(torch.ones(1, 1, 2, 2), torch.ones(1, 5), 1.0, 1, 1, 1, False).tolist()


def test_a_deformed_convolution_blends_shifted_ones():
    x, weight, bias = randn(2, 4, 6, 5), randn(6, 2, 3, 3), randn(6)
    share = torch.tensor(0.25, requires_grad=True)
    offset = (share * torch.tensor([0.0, 1.0]).repeat(18)).view(1, 36, 1, 1).expand(2, 36, 3, 5)
    mask = torch.full((2, 18, 3, 5), 2.0)
    result = vision.deform_conv2d(x, weight, offset, mask, bias, 2, 1, 1, 1, 1, 1, 2, 2, True)
    still, moved = (
        F.conv2d(F.pad(x, (n, 2 - n, 1, 1)), weight, None, (2, 1), groups=2) for n in (1, 0)
    )
    expected = 2 * torch.lerp(still, moved, share) + bias[:, None, None]
    assert_close(
        *[(y, torch.autograd.grad(y.square().sum(), share)) for y in (result, expected)], 1e-4
    )


def test_only_an_extension_whose_operators_exist_is_accepted(tmp_path):
    (tmp_path / "known.so").write_bytes(b"\0torchvision::nms\0")
    (tmp_path / "other.so").write_bytes(b"\0other::nms\0")
    torch.ops.load_library(tmp_path / "known.so")
    with pytest.raises(OSError, match="cannot load"):
        torch.ops.load_library(tmp_path / "other.so")
    with pytest.raises(NotImplementedError, match=r"torchvision\.roi_pool"):
        vision.roi_pool()
