"""The layers that are top-level functions too. Some take their arguments in another order there."""

from collections.abc import Sequence

from jtorch._ops.nn import dropout as noise
from jtorch._ops.nn import embedding as tables
from jtorch._ops.nn import normalization, padding
from jtorch._ops.nn.activation import (
    celu,
    celu_,
    hardshrink,
    prelu,
    relu,
    relu_,
    selu,
    selu_,
    threshold,
    threshold_,
)
from jtorch._ops.nn.convolution import (
    conv1d,
    conv2d,
    conv3d,
    conv_tbc,
    conv_transpose1d,
    conv_transpose2d,
    conv_transpose3d,
)
from jtorch._ops.nn.dropout import feature_dropout, rrelu, rrelu_
from jtorch._ops.nn.grid_sampling import grid_sampler
from jtorch._ops.nn.linear import bilinear
from jtorch._ops.nn.normalization import rms_norm
from jtorch._ops.nn.patches import (
    channel_shuffle,
    native_channel_shuffle,
    pixel_shuffle,
    pixel_unshuffle,
)
from jtorch._ops.nn.pooling import (
    adaptive_avg_pool1d,
    avg_pool1d,
    max_pool1d,
    max_pool1d_with_indices,
    max_pool2d,
    max_pool3d,
)
from jtorch._ops.nn.pooling import adaptive_max_pool1d_with_indices as adaptive_max_pool1d
from jtorch._ops.nn.similarity import cosine_similarity, pairwise_distance
from jtorch._ops.nn.softmax import _log_softmax as log_softmax
from jtorch._ops.nn.softmax import _softmax as softmax
from jtorch._tensor import Tensor, in_place

__all__ = [
    "adaptive_avg_pool1d", "adaptive_max_pool1d", "alpha_dropout", "alpha_dropout_", "avg_pool1d",
    "batch_norm", "batch_norm_update_stats", "bilinear", "celu", "celu_", "channel_shuffle",
    "constant_pad_nd", "conv1d", "conv2d", "conv3d", "conv_tbc", "conv_transpose1d",
    "conv_transpose2d", "conv_transpose3d", "convolution", "cosine_similarity", "dropout",
    "dropout_", "embedding", "feature_alpha_dropout", "feature_alpha_dropout_", "feature_dropout",
    "feature_dropout_", "grid_sampler", "grid_sampler_2d", "grid_sampler_3d", "group_norm",
    "hardshrink", "instance_norm", "layer_norm", "log_softmax", "max_pool1d",
    "max_pool1d_with_indices", "max_pool2d", "max_pool3d", "native_channel_shuffle",
    "pairwise_distance", "pixel_shuffle", "pixel_unshuffle", "prelu", "relu", "relu_", "rms_norm",
    "rrelu", "rrelu_", "selu", "selu_", "softmax", "threshold", "threshold_",
]  # fmt: skip


def batch_norm(
    input: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    training: bool,
    momentum: float,
    eps: float,
    cudnn_enabled: bool,
) -> Tensor:
    """Apply `nn.functional.batch_norm`."""
    return normalization.batch_norm(
        input, running_mean, running_var, weight, bias, training, momentum, eps
    )


def batch_norm_update_stats(
    input: Tensor, running_mean: Tensor | None, running_var: Tensor | None, momentum: float
) -> tuple[Tensor, Tensor]:
    """Return each channel's mean and biased variance, and move the running ones towards them."""
    if not input.numel():
        raise RuntimeError(f"input tensor must have at least one element, not {list(input.shape)}")
    channels = input.detach().movedim(1, 0).flatten(1)
    if running_mean is not None:
        running_mean.lerp_(channels.mean(1), momentum)
    if running_var is not None:
        running_var.lerp_(channels.var(1), momentum)
    return channels.mean(1), channels.var(1, correction=0)


def instance_norm(
    input: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    use_input_stats: bool,
    momentum: float,
    eps: float,
    cudnn_enabled: bool,
) -> Tensor:
    """Apply `nn.functional.instance_norm`."""
    return normalization.instance_norm(
        input, running_mean, running_var, weight, bias, use_input_stats, momentum, eps
    )


def layer_norm(
    input: Tensor,
    normalized_shape: Sequence[int],
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
    cudnn_enable: bool = True,
) -> Tensor:
    """Apply `nn.functional.layer_norm`."""
    return normalization.layer_norm(input, normalized_shape, weight, bias, eps)


def group_norm(
    input: Tensor,
    num_groups: int,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
    cudnn_enabled: bool = True,
) -> Tensor:
    """Apply `nn.functional.group_norm`."""
    return normalization.group_norm(input, num_groups, weight, bias, eps)


def convolution(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    stride: Sequence[int],
    padding: Sequence[int],
    dilation: Sequence[int],
    transposed: bool,
    output_padding: Sequence[int],
    groups: int,
) -> Tensor:
    """Apply the convolution, or the transposed one, whose rank is that of `weight`."""
    if weight.ndim not in (3, 4, 5):
        raise RuntimeError(f"convolution: weight should have 3 to 5 dimensions, not {weight.ndim}")
    if transposed:
        spread = (conv_transpose1d, conv_transpose2d, conv_transpose3d)[weight.ndim - 3]
        return spread(input, weight, bias, stride, padding, output_padding, groups, dilation)
    convolve = (conv1d, conv2d, conv3d)[weight.ndim - 3]
    return convolve(input, weight, bias, stride, padding, dilation, groups)


def embedding(
    weight: Tensor,
    indices: Tensor,
    padding_idx: int = -1,
    scale_grad_by_freq: bool = False,
    sparse: bool = False,
) -> Tensor:
    """Apply `nn.functional.embedding`. A negative `padding_idx` means none."""
    padding = None if padding_idx < 0 else padding_idx
    return tables.embedding(indices, weight, padding, None, 2.0, scale_grad_by_freq, sparse)


def constant_pad_nd(input: Tensor, pad: Sequence[int], value: float = 0) -> Tensor:
    """Apply `nn.functional.pad` with a constant."""
    return padding.pad(input, pad, "constant", value)


def dropout(input: Tensor, p: float, train: bool) -> Tensor:
    """Apply `nn.functional.dropout`."""
    return noise.dropout(input, p, train)


def alpha_dropout(input: Tensor, p: float, train: bool) -> Tensor:
    """Apply `nn.functional.alpha_dropout`."""
    return noise.alpha_dropout(input, p, train)


def feature_alpha_dropout(input: Tensor, p: float, train: bool) -> Tensor:
    """Apply `nn.functional.feature_alpha_dropout`."""
    return noise.feature_alpha_dropout(input, p, train)


grid_sampler_2d = grid_sampler_3d = grid_sampler
alpha_dropout_ = in_place(alpha_dropout)
dropout_ = in_place(dropout)
feature_alpha_dropout_ = in_place(feature_alpha_dropout)
feature_dropout_ = in_place(feature_dropout)
