"""Convolutions."""

import itertools
import math
from typing import Any

import numpy as np

from jtorch._engine.flat_jaxpr import Equation
from jtorch._engine.numpy_backend.rules import helper, invocation, is_narrow, rule, source
from jtorch._engine.numpy_backend.shaping import pad
from jtorch._engine.numpy_backend.sliding_windows import patches

# The most elements of a convolution's patches to hold at once.
_MAX_PATCHES = 1 << 21


def _convolution_work(equation: Equation) -> tuple[Any, Any]:
    _, kernel_order, result_order = equation.params["dimension_numbers"]
    depth = math.prod(equation.inputs[1].shape[dim] for dim in kernel_order[1:])
    result = equation.outputs[0].shape
    places = math.prod(size for dim, size in enumerate(result) if dim != result_order[1])
    groups = equation.params["feature_group_count"] * equation.params["batch_group_count"]
    return 3 * depth * places * groups, 2 * depth * math.prod(result)


@rule("conv_general_dilated", work=_convolution_work)
def _convolution(equation: Equation, x: str, kernel: str) -> str:
    if any(0 in each.shape for each in (*equation.inputs, *equation.outputs)):
        return f"np.zeros{source((equation.outputs[0].shape, equation.outputs[0].dtype))}"
    names = ("dimension_numbers", "window_strides", "padding", "lhs_dilation", "rhs_dilation")
    params = [equation.params[n] for n in (*names, "feature_group_count", "batch_group_count")]
    return invocation(convolve, (x, kernel), *params, equation.outputs[0].dtype)


@helper
def convolve(
    x: Any,
    kernel: Any,
    orders: Any,
    strides: Any,
    padding: Any,
    spacing: Any,
    dilation: Any,
    feature_groups: int,
    batch_groups: int,
    dtype: Any,
) -> Any:
    """Multiply the input's patches by the kernel, channels last, some samples or lines at once."""
    (batch, features, *space), (outputs, inputs, *window), result_order = orders
    wide = np.float32 if is_narrow(np.dtype(dtype)) else dtype
    x = x.transpose(batch, *space, features).astype(wide, copy=False)
    edges = [(*pair, gap - 1) for pair, gap in zip(padding, spacing)]
    x = np.ascontiguousarray(pad(x, wide(0), [(0, 0, 0), *edges, (0, 0, 0)]))
    groups = feature_groups * batch_groups
    if batch_groups > 1:
        x = x.reshape(groups, -1, *x.shape[1:])
    else:
        x = np.moveaxis(x.reshape(*x.shape[:-1], groups, -1), -2, 0)
    kernel = kernel.transpose(*window, inputs, outputs).astype(wide, copy=False)
    view = patches(x, (1, 1, *kernel.shape[:-1]), (1, 1, *strides, 1), (1, 1, *dilation, 1))
    matrices = kernel.reshape(-1, groups, kernel.shape[-1] // groups).transpose(1, 0, 2)
    result = np.empty((*view.shape[1 : x.ndim - 1], kernel.shape[-1]), wide)
    step = max(1, _MAX_PATCHES * len(result) // view.size)
    lines = max(1, _MAX_PATCHES * len(result) * result.shape[1] // view.size)
    lines = lines if window else result.shape[1]
    for start, line in itertools.product(
        range(0, len(result), step), range(0, result.shape[1], lines)
    ):
        block = slice(start, start + step), slice(line, line + lines)
        rows = view[:, *block].reshape(groups, -1, matrices.shape[1])
        part = result[block].reshape(rows.shape[1], groups, -1)
        np.matmul(rows, matrices, out=part.transpose(1, 0, 2))
    order = np.argsort([result_order[0], *result_order[2:], result_order[1]])
    return result.astype(dtype, copy=False).transpose(order)
