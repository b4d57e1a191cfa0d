"""Written by tools/generate.py from the declarations. Do not edit."""
# mypy: disable-error-code="misc, overload-overlap, override"

from collections.abc import Callable, Sequence
from typing import Any, Literal, overload

from jtorch._core.dtypes import DTypeLike
from jtorch._tensor.tensor import Tensor


__all__ = [
    "adaptive_avg_pool1d", "adaptive_avg_pool2d", "adaptive_avg_pool3d", "adaptive_max_pool1d",
    "adaptive_max_pool1d_with_indices", "adaptive_max_pool2d", "adaptive_max_pool2d_with_indices",
    "adaptive_max_pool3d", "adaptive_max_pool3d_with_indices", "affine_grid", "alpha_dropout",
    "avg_pool1d", "avg_pool2d", "avg_pool3d", "batch_norm", "bilinear", "binary_cross_entropy",
    "binary_cross_entropy_with_logits", "celu", "celu_", "channel_shuffle", "conv1d", "conv2d",
    "conv3d", "conv_tbc", "conv_transpose1d", "conv_transpose2d", "conv_transpose3d",
    "cosine_embedding_loss", "cosine_similarity", "cross_entropy", "ctc_loss", "dropout",
    "dropout1d", "dropout2d", "dropout3d", "elu", "elu_", "embedding", "embedding_bag",
    "feature_alpha_dropout", "fold", "fractional_max_pool2d", "fractional_max_pool2d_with_indices",
    "fractional_max_pool3d", "fractional_max_pool3d_with_indices", "gaussian_nll_loss", "gelu",
    "glu", "grid_sample", "group_norm", "gumbel_softmax", "hardshrink", "hardsigmoid", "hardswish",
    "hardtanh", "hardtanh_", "hinge_embedding_loss", "huber_loss", "instance_norm", "interpolate",
    "kl_div", "l1_loss", "layer_norm", "leaky_relu", "leaky_relu_", "linear",
    "linear_cross_entropy", "local_response_norm", "log_softmax", "logsigmoid", "lp_pool1d",
    "lp_pool2d", "lp_pool3d", "margin_ranking_loss", "max_pool1d", "max_pool1d_with_indices",
    "max_pool2d", "max_pool2d_with_indices", "max_pool3d", "max_pool3d_with_indices",
    "max_unpool1d", "max_unpool2d", "max_unpool3d", "mish", "mse_loss",
    "multi_head_attention_forward", "multi_margin_loss", "multilabel_margin_loss",
    "multilabel_soft_margin_loss", "native_channel_shuffle", "nll_loss", "normalize", "one_hot",
    "pad", "pairwise_distance", "pdist", "pixel_shuffle", "pixel_unshuffle", "poisson_nll_loss",
    "prelu", "relu", "relu6", "relu_", "rms_norm", "rrelu", "rrelu_",
    "scaled_dot_product_attention", "selu", "selu_", "sigmoid", "silu", "smooth_l1_loss",
    "soft_margin_loss", "softmax", "softmin", "softplus", "softshrink", "softsign", "tanh",
    "tanhshrink", "threshold", "threshold_", "triplet_margin_loss",
    "triplet_margin_with_distance_loss", "unfold", "upsample", "upsample_bilinear",
    "upsample_nearest",
]

def adaptive_avg_pool1d(input: Tensor, output_size: Any, *, out: Tensor | None = None) -> Tensor:
    """Resize to `output_size` by averaging. A size of None keeps the input's."""
def adaptive_avg_pool2d(input: Tensor, output_size: Any, *, out: Tensor | None = None) -> Tensor:
    """Resize to `output_size` by averaging. A size of None keeps the input's."""
def adaptive_avg_pool3d(input: Tensor, output_size: Any, *, out: Tensor | None = None) -> Tensor:
    """Resize to `output_size` by averaging. A size of None keeps the input's."""
@overload
def adaptive_max_pool1d(
    input: Tensor, output_size: Any, return_indices: Literal[False] = False, *,
    out: Tensor | Sequence[Tensor] | None = None,
) -> Tensor:
    """Shrink to `output_size` by maxima and, if asked, give their flat positions."""
@overload
def adaptive_max_pool1d(
    input: Tensor, output_size: Any, *, return_indices: Literal[True],
    out: Tensor | Sequence[Tensor] | None = None,
) -> tuple[Tensor, Tensor]: ...
@overload
def adaptive_max_pool1d(
    input: Tensor, output_size: Any, return_indices: bool = False, *,
    out: Tensor | Sequence[Tensor] | None = None,
) -> Any: ...
def adaptive_max_pool1d_with_indices(
    input: Tensor, output_size: Any, return_indices: bool = False, *,
    out: Tensor | Sequence[Tensor] | None = None,
) -> tuple[Tensor, Tensor]:
    """Shrink to `output_size` by maxima and, if asked, give their flat positions."""
@overload
def adaptive_max_pool2d(
    input: Tensor, output_size: Any, return_indices: Literal[False] = False, *,
    out: Tensor | Sequence[Tensor] | None = None,
) -> Tensor:
    """Shrink to `output_size` by maxima and, if asked, give their flat positions."""
@overload
def adaptive_max_pool2d(
    input: Tensor, output_size: Any, *, return_indices: Literal[True],
    out: Tensor | Sequence[Tensor] | None = None,
) -> tuple[Tensor, Tensor]: ...
@overload
def adaptive_max_pool2d(
    input: Tensor, output_size: Any, return_indices: bool = False, *,
    out: Tensor | Sequence[Tensor] | None = None,
) -> Any: ...
def adaptive_max_pool2d_with_indices(
    input: Tensor, output_size: Any, return_indices: bool = False, *,
    out: Tensor | Sequence[Tensor] | None = None,
) -> tuple[Tensor, Tensor]:
    """Shrink to `output_size` by maxima and, if asked, give their flat positions."""
@overload
def adaptive_max_pool3d(
    input: Tensor, output_size: Any, return_indices: Literal[False] = False, *,
    out: Tensor | Sequence[Tensor] | None = None,
) -> Tensor:
    """Shrink to `output_size` by maxima and, if asked, give their flat positions."""
@overload
def adaptive_max_pool3d(
    input: Tensor, output_size: Any, *, return_indices: Literal[True],
    out: Tensor | Sequence[Tensor] | None = None,
) -> tuple[Tensor, Tensor]: ...
@overload
def adaptive_max_pool3d(
    input: Tensor, output_size: Any, return_indices: bool = False, *,
    out: Tensor | Sequence[Tensor] | None = None,
) -> Any: ...
def adaptive_max_pool3d_with_indices(
    input: Tensor, output_size: Any, return_indices: bool = False, *,
    out: Tensor | Sequence[Tensor] | None = None,
) -> tuple[Tensor, Tensor]:
    """Shrink to `output_size` by maxima and, if asked, give their flat positions."""
def affine_grid(theta: Tensor, size: Sequence[int], align_corners: bool | None = None) -> Tensor:
    """Return the grid at which `grid_sample` applies affine maps, for an output of `size`."""
def alpha_dropout(
    input: Tensor, p: float = 0.5, training: bool = False, inplace: bool = False,
) -> Tensor:
    """Saturate each element with probability `p`, keeping the mean and variance that SELU gives."""
def avg_pool1d(
    input: Tensor, kernel_size: int | Sequence[int], stride: int | Sequence[int] | None = None,
    padding: int | Sequence[int] = 0, ceil_mode: bool = False, count_include_pad: bool = True,
    divisor_override: int | None = None, *, out: Tensor | None = None,
) -> Tensor:
    """Return each window's mean, or its sum over `divisor_override`."""
def avg_pool2d(
    input: Tensor, kernel_size: int | Sequence[int], stride: int | Sequence[int] | None = None,
    padding: int | Sequence[int] = 0, ceil_mode: bool = False, count_include_pad: bool = True,
    divisor_override: int | None = None, *, out: Tensor | None = None,
) -> Tensor:
    """Return each window's mean, or its sum over `divisor_override`."""
def avg_pool3d(
    input: Tensor, kernel_size: int | Sequence[int], stride: int | Sequence[int] | None = None,
    padding: int | Sequence[int] = 0, ceil_mode: bool = False, count_include_pad: bool = True,
    divisor_override: int | None = None, *, out: Tensor | None = None,
) -> Tensor:
    """Return each window's mean, or its sum over `divisor_override`."""
def batch_norm(
    input: Tensor, running_mean: Tensor | None, running_var: Tensor | None,
    weight: Tensor | None = None, bias: Tensor | None = None, training: bool = False,
    momentum: float = 0.1, eps: float = 1e-05,
) -> Tensor:
    """Standardise each channel over the batch. Training also updates the running statistics."""
def bilinear(input1: Tensor, input2: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """Return `input1 @ weight[k] @ input2 + bias[k]` for each output feature `k`."""
def binary_cross_entropy(
    input: Tensor, target: Tensor, weight: Tensor | None = None, size_average: bool | None = None,
    reduce: bool | None = None, reduction: str = "mean",
) -> Tensor:
    """Return the cross entropy of probabilities. Each logarithm is at least -100."""
def binary_cross_entropy_with_logits(
    input: Tensor, target: Tensor, weight: Tensor | None = None, size_average: bool | None = None,
    reduce: bool | None = None, reduction: str = "mean", pos_weight: Tensor | None = None,
) -> Tensor:
    """Return the binary cross entropy of `sigmoid(input)`, without overflow."""
def celu(input: Tensor, alpha: float = 1.0, inplace: bool = False) -> Tensor:
    """Return `input` where it is positive, and `alpha * (exp(input / alpha) - 1)` elsewhere."""
def celu_(input: Tensor, alpha: float = 1.0, inplace: bool = False) -> Tensor:
    """Apply `celu` in place, and return the tensor."""
def channel_shuffle(input: Tensor, groups: int, *, out: Tensor | None = None) -> Tensor:
    """Interleave the groups of channels of `(batch, channels, ...)`."""
def conv1d(
    input: Tensor, weight: Tensor, bias: Tensor | None = None, stride: int | Sequence[int] = 1,
    padding: int | Sequence[int] | str = 0, dilation: int | Sequence[int] = 1, groups: int = 1,
) -> Tensor:
    """Slide filters of shape `(out, in / groups, *window)` over `([batch,] in, *space)`."""
def conv2d(
    input: Tensor, weight: Tensor, bias: Tensor | None = None, stride: int | Sequence[int] = 1,
    padding: int | Sequence[int] | str = 0, dilation: int | Sequence[int] = 1, groups: int = 1,
) -> Tensor:
    """Slide filters of shape `(out, in / groups, *window)` over `([batch,] in, *space)`."""
def conv3d(
    input: Tensor, weight: Tensor, bias: Tensor | None = None, stride: int | Sequence[int] = 1,
    padding: int | Sequence[int] | str = 0, dilation: int | Sequence[int] = 1, groups: int = 1,
) -> Tensor:
    """Slide filters of shape `(out, in / groups, *window)` over `([batch,] in, *space)`."""
def conv_tbc(input: Tensor, weight: Tensor, bias: Tensor, pad: int = 0) -> Tensor:
    """Convolve `(time, batch, in)` with filters of shape `(window, in, out)`."""
def conv_transpose1d(
    input: Tensor, weight: Tensor, bias: Tensor | None = None, stride: int | Sequence[int] = 1,
    padding: int | Sequence[int] = 0, output_padding: int | Sequence[int] = 0, groups: int = 1,
    dilation: int | Sequence[int] = 1,
) -> Tensor:
    """Apply the adjoint of a convolution, by filters of shape `(in, out / groups, *window)`."""
def conv_transpose2d(
    input: Tensor, weight: Tensor, bias: Tensor | None = None, stride: int | Sequence[int] = 1,
    padding: int | Sequence[int] = 0, output_padding: int | Sequence[int] = 0, groups: int = 1,
    dilation: int | Sequence[int] = 1,
) -> Tensor:
    """Apply the adjoint of a convolution, by filters of shape `(in, out / groups, *window)`."""
def conv_transpose3d(
    input: Tensor, weight: Tensor, bias: Tensor | None = None, stride: int | Sequence[int] = 1,
    padding: int | Sequence[int] = 0, output_padding: int | Sequence[int] = 0, groups: int = 1,
    dilation: int | Sequence[int] = 1,
) -> Tensor:
    """Apply the adjoint of a convolution, by filters of shape `(in, out / groups, *window)`."""
def cosine_embedding_loss(
    input1: Tensor, input2: Tensor, target: Tensor, margin: float = 0,
    size_average: bool | None = None, reduce: bool | None = None, reduction: str = "mean",
) -> Tensor:
    """Return `1 - cosine` where `target` is 1, and the cosine's excess over `margin` at -1."""
@overload
def cosine_similarity(
    x1: Tensor, x2: Tensor, dim: int = 1, eps: float = 1e-08, *, out: Tensor | None = None,
) -> Tensor:
    """Return the cosine of the angle between vectors along `dim`. Lengths are at least `eps`."""
@overload
def cosine_similarity(
    x1: Tensor, x2: Tensor, *, axis: int, eps: float = 1e-08, out: Tensor | None = None,
) -> Tensor: ...
def cross_entropy(
    input: Tensor, target: Tensor, weight: Tensor | None = None, size_average: bool | None = None,
    ignore_index: int = -100, reduce: bool | None = None, reduction: str = "mean",
    label_smoothing: float = 0.0,
) -> Tensor:
    """Return the cross entropy of logits against classes, or against class probabilities.

    A sample of class `c` has the loss `-weight[c] * log_softmax(input)[c]`. Probabilities weight
    that loss for each class, and add them up.

    Args:
        input: Logits of shape `(classes,)`, `(batch, classes)` or `(batch, classes, ...)`.
        target: Int64 classes, shaped like `input` without its class dimension, or probabilities
            shaped like `input`.
        weight: A factor for each class.
        size_average: Deprecated, as is `reduce`. Use `reduction`.
        ignore_index: A class in `target` whose samples have no loss and are not counted.
        reduction: `"mean"`, `"sum"`, or `"none"` for the loss of each sample. With classes, the
            mean divides by the total weight of the samples counted.
        label_smoothing: The share of each target that is spread evenly over all classes.

    Example:
        >>> logits = torch.tensor([[2.0, 0.0], [0.0, 0.0]])
        >>> F.cross_entropy(logits, torch.tensor([0, 1]), reduction="none")
        tensor([0.1269, 0.6931])
    """
def ctc_loss(
    log_probs: Tensor, targets: Tensor, input_lengths: Tensor | Sequence[int],
    target_lengths: Tensor | Sequence[int], blank: int = 0, reduction: str = "mean",
    zero_infinity: bool = False,
) -> Tensor:
    """Return minus the log-probability of each target, summed over its alignments in time.

    `log_probs` is `(time, [batch,] classes)`. The targets are padded rows, or joined end to end.
    """
def dropout(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    """Zero each element with probability `p`, and divide the rest by `1 - p`."""
def dropout1d(
    input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False,
) -> Tensor:
    """Apply dropout to whole channels of `([batch,] channels, length)`."""
def dropout2d(
    input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False,
) -> Tensor:
    """Apply dropout to whole channels of `(batch, channels, height, width)`."""
def dropout3d(
    input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False,
) -> Tensor:
    """Apply dropout to whole channels of `([batch,] channels, depth, height, width)`."""
def elu(input: Tensor, alpha: float = 1.0, inplace: bool = False) -> Tensor:
    """Return `input` where it is positive, and `alpha * (exp(input) - 1)` elsewhere."""
def elu_(input: Tensor, alpha: float = 1.0, inplace: bool = False) -> Tensor:
    """Apply `elu` in place, and return the tensor."""
def embedding(
    input: Tensor, weight: Tensor, padding_idx: int | None = None, max_norm: float | None = None,
    norm_type: float = 2.0, scale_grad_by_freq: bool = False, sparse: bool = False,
) -> Tensor:
    """Return the rows of `weight` that `input` names. `max_norm` first shortens them in place."""
def embedding_bag(
    input: Tensor, weight: Tensor, offsets: Tensor | None = None, max_norm: float | None = None,
    norm_type: float = 2, scale_grad_by_freq: bool = False, mode: str = "mean",
    sparse: bool = False, per_sample_weights: Tensor | None = None,
    include_last_offset: bool = False, padding_idx: int | None = None,
) -> Tensor:
    """Return the sum, mean or maximum of each bag of rows: a row of `input`, or a run of it."""
def feature_alpha_dropout(
    input: Tensor, p: float = 0.5, training: bool = False, inplace: bool = False,
) -> Tensor:
    """Apply `alpha_dropout` to whole channels of `(batch, channels, ...)`."""
def fold(
    input: Tensor, output_size: int | Sequence[int], kernel_size: int | Sequence[int],
    dilation: int | Sequence[int] = 1, padding: int | Sequence[int] = 0,
    stride: int | Sequence[int] = 1, *, out: Tensor | None = None,
) -> Tensor:
    """Add columns of sliding blocks into an image: the adjoint of `unfold`."""
@overload
def fractional_max_pool2d(
    input: Tensor, kernel_size: int | Sequence[int], output_size: int | Sequence[int] | None = None,
    output_ratio: float | Sequence[float] | None = None, return_indices: Literal[False] = False,
    _random_samples: Tensor | None = None,
) -> Tensor:
    """Shrink to `output_size`, or by `output_ratio`, with maxima of randomly placed windows."""
@overload
def fractional_max_pool2d(
    input: Tensor, kernel_size: int | Sequence[int], output_size: int | Sequence[int] | None = None,
    output_ratio: float | Sequence[float] | None = None, *, return_indices: Literal[True],
    _random_samples: Tensor | None = None,
) -> tuple[Tensor, Tensor]: ...
@overload
def fractional_max_pool2d(
    input: Tensor, kernel_size: int | Sequence[int], output_size: int | Sequence[int] | None = None,
    output_ratio: float | Sequence[float] | None = None, return_indices: bool = False,
    _random_samples: Tensor | None = None,
) -> Any: ...
def fractional_max_pool2d_with_indices(
    input: Tensor, kernel_size: int | Sequence[int], output_size: int | Sequence[int] | None = None,
    output_ratio: float | Sequence[float] | None = None, return_indices: bool = False,
    _random_samples: Tensor | None = None,
) -> tuple[Tensor, Tensor]:
    """Shrink to `output_size`, or by `output_ratio`, with maxima of randomly placed windows."""
@overload
def fractional_max_pool3d(
    input: Tensor, kernel_size: int | Sequence[int], output_size: int | Sequence[int] | None = None,
    output_ratio: float | Sequence[float] | None = None, return_indices: Literal[False] = False,
    _random_samples: Tensor | None = None,
) -> Tensor:
    """Shrink to `output_size`, or by `output_ratio`, with maxima of randomly placed windows."""
@overload
def fractional_max_pool3d(
    input: Tensor, kernel_size: int | Sequence[int], output_size: int | Sequence[int] | None = None,
    output_ratio: float | Sequence[float] | None = None, *, return_indices: Literal[True],
    _random_samples: Tensor | None = None,
) -> tuple[Tensor, Tensor]: ...
@overload
def fractional_max_pool3d(
    input: Tensor, kernel_size: int | Sequence[int], output_size: int | Sequence[int] | None = None,
    output_ratio: float | Sequence[float] | None = None, return_indices: bool = False,
    _random_samples: Tensor | None = None,
) -> Any: ...
def fractional_max_pool3d_with_indices(
    input: Tensor, kernel_size: int | Sequence[int], output_size: int | Sequence[int] | None = None,
    output_ratio: float | Sequence[float] | None = None, return_indices: bool = False,
    _random_samples: Tensor | None = None,
) -> tuple[Tensor, Tensor]:
    """Shrink to `output_size`, or by `output_ratio`, with maxima of randomly placed windows."""
def gaussian_nll_loss(
    input: Tensor, target: Tensor, var: Tensor | float, full: bool = False, eps: float = 1e-06,
    reduction: str = "mean",
) -> Tensor:
    """Return minus the log-likelihood of `target` under a normal of mean `input`."""
def gelu(input: Tensor, approximate: str = "none", *, out: Tensor | None = None) -> Tensor:
    """Return `input` times the normal distribution function, or its `"tanh"` approximation."""
@overload
def glu(input: Tensor, dim: int = -1, *, out: Tensor | None = None) -> Tensor:
    """Return the first half of `input` along `dim`, times the sigmoid of the second half."""
@overload
def glu(input: Tensor, *, axis: int, out: Tensor | None = None) -> Tensor: ...
def grid_sample(
    input: Tensor, grid: Tensor, mode: str = "bilinear", padding_mode: str = "zeros",
    align_corners: bool | None = None,
) -> Tensor:
    """Sample images or volumes at the `(x, y[, z])` points of `grid`, which run from -1 to 1."""
def group_norm(
    input: Tensor, num_groups: int, weight: Tensor | None = None, bias: Tensor | None = None,
    eps: float = 1e-05, *, out: Tensor | None = None,
) -> Tensor:
    """Standardise each group of channels in each sample, then scale and shift each channel."""
@overload
def gumbel_softmax(
    logits: Tensor, tau: Any = 1, hard: bool = False, eps: float = 1e-10, dim: int = -1,
) -> Tensor:
    """Draw relaxed one-hot samples. With `hard` they are one-hot, with the relaxed gradient."""
@overload
def gumbel_softmax(
    logits: Tensor, tau: Any = 1, hard: bool = False, eps: float = 1e-10, *, axis: int,
) -> Tensor: ...
def hardshrink(input: Tensor, lambd: float = 0.5, *, out: Tensor | None = None) -> Tensor:
    """Zero the elements that are within `lambd` of zero."""
def hardsigmoid(input: Tensor, inplace: bool = False) -> Tensor:
    """Return `input / 6 + 1 / 2`, limited to the range from 0 to 1."""
def hardswish(input: Tensor, inplace: bool = False) -> Tensor:
    """Return `input * hardsigmoid(input)`."""
def hardtanh(
    input: Tensor, min_val: float = -1.0, max_val: float = 1.0, inplace: bool = False,
) -> Tensor:
    """Limit `input` to the range from `min_val` to `max_val`."""
def hardtanh_(
    input: Tensor, min_val: float = -1.0, max_val: float = 1.0, inplace: bool = False,
) -> Tensor:
    """Apply `hardtanh` in place, and return the tensor."""
def hinge_embedding_loss(
    input: Tensor, target: Tensor, margin: float = 1.0, size_average: bool | None = None,
    reduce: bool | None = None, reduction: str = "mean",
) -> Tensor:
    """Return the distance `input` where `target` is 1, and its shortfall from `margin` at -1."""
def huber_loss(
    input: Tensor, target: Tensor, reduction: str = "mean", delta: float = 1.0,
    weight: Tensor | None = None,
) -> Tensor:
    """Return half the squared error up to `delta`, and a line of slope `delta` beyond."""
def instance_norm(
    input: Tensor, running_mean: Tensor | None = None, running_var: Tensor | None = None,
    weight: Tensor | None = None, bias: Tensor | None = None, use_input_stats: bool = True,
    momentum: float = 0.1, eps: float = 1e-05,
) -> Tensor:
    """Standardise each channel of each sample, and update any running statistics."""
def interpolate(
    input: Tensor, size: int | Sequence[int] | None = None,
    scale_factor: float | Sequence[float] | None = None, mode: str = "nearest",
    align_corners: bool | None = None, recompute_scale_factor: bool | None = None,
    antialias: bool = False,
) -> Tensor:
    """Resize the dimensions after the batch and the channels, to `size` or by `scale_factor`."""
def kl_div(
    input: Tensor, target: Tensor, size_average: bool | None = None, reduce: bool | None = None,
    reduction: str = "mean", log_target: bool = False,
) -> Tensor:
    """Return `target * (log(target) - input)`. The divergence proper is the `"batchmean"`."""
def l1_loss(
    input: Tensor, target: Tensor, size_average: bool | None = None, reduce: bool | None = None,
    reduction: str = "mean", weight: Tensor | None = None,
) -> Tensor:
    """Return the absolute error."""
def layer_norm(
    input: Tensor, normalized_shape: Sequence[int], weight: Tensor | None = None,
    bias: Tensor | None = None, eps: float = 1e-05, *, out: Tensor | None = None,
) -> Tensor:
    """Standardise over the trailing `normalized_shape`, then scale and shift."""
def leaky_relu(input: Tensor, negative_slope: float = 0.01, inplace: bool = False) -> Tensor:
    """Multiply the negative elements by `negative_slope`."""
def leaky_relu_(input: Tensor, negative_slope: float = 0.01, inplace: bool = False) -> Tensor:
    """Apply `leaky_relu` in place, and return the tensor."""
def linear(
    input: Tensor, weight: Tensor, bias: Tensor | None = None, *, out: Tensor | None = None,
) -> Tensor:
    """Return `input @ weight.T + bias`."""
def linear_cross_entropy(
    input: Tensor, linear_weight: Tensor, target: Tensor, *, linear_bias: Tensor | None = None,
    weight: Tensor | None = None, reduction: str = "mean", ignore_index: int | None = None,
    label_smoothing: float = 0.0, options: Any = None,
) -> Tensor:
    """Return the cross entropy of the logits that a linear layer makes of `input`.

    With a `LinearCrossEntropyOptions`, only the logits of one chunk of rows exist at a time.
    """
def local_response_norm(
    input: Tensor, size: int, alpha: float = 0.0001, beta: float = 0.75, k: float = 1.0, *,
    out: Tensor | None = None,
) -> Tensor:
    """Divide by `(k + alpha * mean square of the nearest size channels) ** beta`."""
@overload
def log_softmax(
    input: Tensor, dim: int | None = None, _stacklevel: int = 3, dtype: DTypeLike | None = None,
) -> Tensor:
    """Return the logarithm of the softmax along `dim`, without overflow.

    Each element is `x - log(sum(exp(x)))`, which stays finite where the softmax rounds to 0.

    Args:
        dim: The dimension of the classes. Leaving it out is deprecated.
        dtype: The dtype to convert to first.

    Example:
        >>> F.log_softmax(torch.tensor([0.0, -200.0]), dim=0)
        tensor([   0., -200.])
    """
@overload
def log_softmax(
    input: Tensor, *, axis: int | None, _stacklevel: int = 3, dtype: DTypeLike | None = None,
) -> Tensor: ...
def logsigmoid(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return `log(sigmoid(input))`."""
def lp_pool1d(
    input: Tensor, norm_type: float, kernel_size: int | Sequence[int],
    stride: int | Sequence[int] | None = None, ceil_mode: bool = False, *,
    out: Tensor | None = None,
) -> Tensor:
    """Return `sum(window ** norm_type) ** (1 / norm_type)` for each window."""
def lp_pool2d(
    input: Tensor, norm_type: float, kernel_size: int | Sequence[int],
    stride: int | Sequence[int] | None = None, ceil_mode: bool = False, *,
    out: Tensor | None = None,
) -> Tensor:
    """Return `sum(window ** norm_type) ** (1 / norm_type)` for each window."""
def lp_pool3d(
    input: Tensor, norm_type: float, kernel_size: int | Sequence[int],
    stride: int | Sequence[int] | None = None, ceil_mode: bool = False, *,
    out: Tensor | None = None,
) -> Tensor:
    """Return `sum(window ** norm_type) ** (1 / norm_type)` for each window."""
def margin_ranking_loss(
    input1: Tensor, input2: Tensor, target: Tensor, margin: float = 0,
    size_average: bool | None = None, reduce: bool | None = None, reduction: str = "mean",
) -> Tensor:
    """Return `max(0, margin - target * (input1 - input2))`."""
@overload
def max_pool1d(
    input: Tensor, kernel_size: int | Sequence[int], stride: int | Sequence[int] | None = None,
    padding: int | Sequence[int] = 0, dilation: int | Sequence[int] = 1, ceil_mode: bool = False,
    return_indices: Literal[False] = False, *, out: Tensor | Sequence[Tensor] | None = None,
) -> Tensor:
    """Return each window's maximum and, if asked, its flat position in its channel."""
@overload
def max_pool1d(
    input: Tensor, kernel_size: int | Sequence[int], stride: int | Sequence[int] | None = None,
    padding: int | Sequence[int] = 0, dilation: int | Sequence[int] = 1, ceil_mode: bool = False, *,
    return_indices: Literal[True], out: Tensor | Sequence[Tensor] | None = None,
) -> tuple[Tensor, Tensor]: ...
@overload
def max_pool1d(
    input: Tensor, kernel_size: int | Sequence[int], stride: int | Sequence[int] | None = None,
    padding: int | Sequence[int] = 0, dilation: int | Sequence[int] = 1, ceil_mode: bool = False,
    return_indices: bool = False, *, out: Tensor | Sequence[Tensor] | None = None,
) -> Any: ...
def max_pool1d_with_indices(
    input: Tensor, kernel_size: int | Sequence[int], stride: int | Sequence[int] | None = None,
    padding: int | Sequence[int] = 0, dilation: int | Sequence[int] = 1, ceil_mode: bool = False,
    return_indices: bool = False, *, out: Tensor | Sequence[Tensor] | None = None,
) -> tuple[Tensor, Tensor]:
    """Return each window's maximum and, if asked, its flat position in its channel."""
@overload
def max_pool2d(
    input: Tensor, kernel_size: int | Sequence[int], stride: int | Sequence[int] | None = None,
    padding: int | Sequence[int] = 0, dilation: int | Sequence[int] = 1, ceil_mode: bool = False,
    return_indices: Literal[False] = False, *, out: Tensor | Sequence[Tensor] | None = None,
) -> Tensor:
    """Return each window's maximum and, if asked, its flat position in its channel."""
@overload
def max_pool2d(
    input: Tensor, kernel_size: int | Sequence[int], stride: int | Sequence[int] | None = None,
    padding: int | Sequence[int] = 0, dilation: int | Sequence[int] = 1, ceil_mode: bool = False, *,
    return_indices: Literal[True], out: Tensor | Sequence[Tensor] | None = None,
) -> tuple[Tensor, Tensor]: ...
@overload
def max_pool2d(
    input: Tensor, kernel_size: int | Sequence[int], stride: int | Sequence[int] | None = None,
    padding: int | Sequence[int] = 0, dilation: int | Sequence[int] = 1, ceil_mode: bool = False,
    return_indices: bool = False, *, out: Tensor | Sequence[Tensor] | None = None,
) -> Any: ...
def max_pool2d_with_indices(
    input: Tensor, kernel_size: int | Sequence[int], stride: int | Sequence[int] | None = None,
    padding: int | Sequence[int] = 0, dilation: int | Sequence[int] = 1, ceil_mode: bool = False,
    return_indices: bool = False, *, out: Tensor | Sequence[Tensor] | None = None,
) -> tuple[Tensor, Tensor]:
    """Return each window's maximum and, if asked, its flat position in its channel."""
@overload
def max_pool3d(
    input: Tensor, kernel_size: int | Sequence[int], stride: int | Sequence[int] | None = None,
    padding: int | Sequence[int] = 0, dilation: int | Sequence[int] = 1, ceil_mode: bool = False,
    return_indices: Literal[False] = False, *, out: Tensor | Sequence[Tensor] | None = None,
) -> Tensor:
    """Return each window's maximum and, if asked, its flat position in its channel."""
@overload
def max_pool3d(
    input: Tensor, kernel_size: int | Sequence[int], stride: int | Sequence[int] | None = None,
    padding: int | Sequence[int] = 0, dilation: int | Sequence[int] = 1, ceil_mode: bool = False, *,
    return_indices: Literal[True], out: Tensor | Sequence[Tensor] | None = None,
) -> tuple[Tensor, Tensor]: ...
@overload
def max_pool3d(
    input: Tensor, kernel_size: int | Sequence[int], stride: int | Sequence[int] | None = None,
    padding: int | Sequence[int] = 0, dilation: int | Sequence[int] = 1, ceil_mode: bool = False,
    return_indices: bool = False, *, out: Tensor | Sequence[Tensor] | None = None,
) -> Any: ...
def max_pool3d_with_indices(
    input: Tensor, kernel_size: int | Sequence[int], stride: int | Sequence[int] | None = None,
    padding: int | Sequence[int] = 0, dilation: int | Sequence[int] = 1, ceil_mode: bool = False,
    return_indices: bool = False, *, out: Tensor | Sequence[Tensor] | None = None,
) -> tuple[Tensor, Tensor]:
    """Return each window's maximum and, if asked, its flat position in its channel."""
def max_unpool1d(
    input: Tensor, indices: Tensor, kernel_size: int | Sequence[int],
    stride: int | Sequence[int] | None = None, padding: int | Sequence[int] = 0,
    output_size: Sequence[int] | None = None,
) -> Tensor:
    """Put pooled maxima back at their `indices`, among zeros."""
def max_unpool2d(
    input: Tensor, indices: Tensor, kernel_size: int | Sequence[int],
    stride: int | Sequence[int] | None = None, padding: int | Sequence[int] = 0,
    output_size: Sequence[int] | None = None,
) -> Tensor:
    """Put pooled maxima back at their `indices`, among zeros."""
def max_unpool3d(
    input: Tensor, indices: Tensor, kernel_size: int | Sequence[int],
    stride: int | Sequence[int] | None = None, padding: int | Sequence[int] = 0,
    output_size: Sequence[int] | None = None,
) -> Tensor:
    """Put pooled maxima back at their `indices`, among zeros."""
def mish(input: Tensor, inplace: bool = False) -> Tensor:
    """Return `input * tanh(softplus(input))`."""
def mse_loss(
    input: Tensor, target: Tensor, size_average: bool | None = None, reduce: bool | None = None,
    reduction: str = "mean", weight: Tensor | None = None,
) -> Tensor:
    """Return the squared error."""
def multi_head_attention_forward(
    query: Tensor, key: Tensor, value: Tensor, embed_dim_to_check: int, num_heads: int,
    in_proj_weight: Tensor | None, in_proj_bias: Tensor | None, bias_k: Tensor | None,
    bias_v: Tensor | None, add_zero_attn: bool, dropout_p: float, out_proj_weight: Tensor,
    out_proj_bias: Tensor | None, training: bool = True, key_padding_mask: Tensor | None = None,
    need_weights: bool = True, attn_mask: Tensor | None = None,
    use_separate_proj_weight: bool = False, q_proj_weight: Tensor | None = None,
    k_proj_weight: Tensor | None = None, v_proj_weight: Tensor | None = None,
    static_k: Tensor | None = None, static_v: Tensor | None = None,
    average_attn_weights: bool = True, is_causal: bool = False,
) -> tuple[Tensor, Tensor | None]:
    """Project `(length, [batch,] features)` inputs, attend with each head, and project back.

    Returns the result and, if `need_weights`, the attention weights. A boolean mask is True where
    attention is forbidden. `is_causal` promises that `attn_mask` is the causal mask.
    """
def multi_margin_loss(
    input: Tensor, target: Tensor, p: int = 1, margin: float = 1.0, weight: Tensor | None = None,
    size_average: bool | None = None, reduce: bool | None = None, reduction: str = "mean",
) -> Tensor:
    """Return the mean over classes of the hinge loss of each wrong one against the target."""
def multilabel_margin_loss(
    input: Tensor, target: Tensor, size_average: bool | None = None, reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """Return the hinge loss of each wrong class against each label. A -1 ends a row of labels."""
def multilabel_soft_margin_loss(
    input: Tensor, target: Tensor, weight: Tensor | None = None, size_average: bool | None = None,
    reduce: bool | None = None, reduction: str = "mean",
) -> Tensor:
    """Return the binary cross entropy of logits, averaged over each sample's classes."""
def native_channel_shuffle(input: Tensor, groups: int, *, out: Tensor | None = None) -> Tensor:
    """Interleave the groups of channels of `(batch, channels, ...)`."""
def nll_loss(
    input: Tensor, target: Tensor, weight: Tensor | None = None, size_average: bool | None = None,
    ignore_index: int = -100, reduce: bool | None = None, reduction: str = "mean",
) -> Tensor:
    """Return minus the log-probability that `input` holds for each target class."""
@overload
def normalize(
    input: Tensor, p: float = 2.0, dim: int | Sequence[int] | None = 1, eps: float = 1e-12, *,
    out: Tensor | None = None,
) -> Tensor:
    """Divide by the `p`-norm along `dim`, or by `eps` if that is greater."""
@overload
def normalize(
    input: Tensor, p: float = 2.0, *, axis: int | Sequence[int] | None, eps: float = 1e-12,
    out: Tensor | None = None,
) -> Tensor: ...
def one_hot(tensor: Tensor, num_classes: int = -1) -> Tensor:
    """Return a 1 at each element's class, among zeros. By default, the greatest class is last."""
def pad(
    input: Tensor, pad: Sequence[int], mode: str = "constant", value: float | None = None,
) -> Tensor:
    """Pad by `(before, after)` pairs, from the last dimension backwards. Negative widths crop.

    The modes are `constant`, `reflect`, `replicate` and `circular`.
    """
@overload
def pairwise_distance(
    x1: Tensor, x2: Tensor, p: float = 2.0, eps: float = 1e-06, keepdim: bool = False, *,
    out: Tensor | None = None,
) -> Tensor:
    """Return the `p`-norm of `x1 - x2 + eps` along the last dimension."""
@overload
def pairwise_distance(
    x1: Tensor, x2: Tensor, p: float = 2.0, eps: float = 1e-06, *, keepdims: bool,
    out: Tensor | None = None,
) -> Tensor: ...
def pdist(input: Tensor, p: float = 2.0) -> Tensor:
    """Return the `p`-norm distance between each pair of rows, in the upper triangle's order."""
def pixel_shuffle(input: Tensor, upscale_factor: int, *, out: Tensor | None = None) -> Tensor:
    """Rearrange `(..., C * r * r, H, W)` as `(..., C, H * r, W * r)`."""
def pixel_unshuffle(input: Tensor, downscale_factor: int, *, out: Tensor | None = None) -> Tensor:
    """Rearrange `(..., C, H * r, W * r)` as `(..., C * r * r, H, W)`."""
def poisson_nll_loss(
    input: Tensor, target: Tensor, log_input: bool = True, full: bool = False,
    size_average: bool | None = None, eps: float = 1e-08, reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """Return minus the Poisson log-likelihood of counts. `full` adds Stirling's `log(target!)`."""
def prelu(input: Tensor, weight: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Multiply the negative elements by a learnt slope: one in all, or one for each channel."""
def relu(input: Tensor, inplace: bool = False) -> Tensor:
    """Return `max(input, 0)`.

    The gradient is 1 for positive elements and 0 for the rest.

    Args:
        inplace: Write the result into `input`.

    Example:
        >>> F.relu(torch.tensor([-1.0, 0.0, 2.0]))
        tensor([0., 0., 2.])
    """
def relu6(input: Tensor, inplace: bool = False) -> Tensor:
    """Limit `input` to the range from 0 to 6."""
def relu_(input: Tensor, inplace: bool = False) -> Tensor:
    """Apply `relu` in place, and return the tensor."""
def rms_norm(
    input: Tensor, normalized_shape: Sequence[int], weight: Tensor | None = None,
    eps: float | None = None, *, out: Tensor | None = None,
) -> Tensor:
    """Divide by the root mean square over the trailing `normalized_shape`, then scale."""
def rrelu(
    input: Tensor, lower: float = 0.125, upper: float = 0.3333333333333333, training: bool = False,
    inplace: bool = False,
) -> Tensor:
    """Give negative elements random slopes between two bounds, or their mean outside training."""
def rrelu_(
    input: Tensor, lower: float = 0.125, upper: float = 0.3333333333333333, training: bool = False,
    inplace: bool = False,
) -> Tensor:
    """Apply `rrelu` in place, and return the tensor."""
def scaled_dot_product_attention(
    query: Tensor, key: Tensor, value: Tensor, attn_mask: Tensor | None = None,
    dropout_p: float = 0.0, is_causal: bool = False, *, scale: float | None = None,
    enable_gqa: bool = False,
) -> Tensor:
    """Return `softmax(query @ key.mT * scale + attn_mask) @ value`.

    A boolean mask is True where attention is allowed. A query that may attend to nothing gives
    zeros. With `enable_gqa`, each head of the keys and values serves several of the query's. Large
    scores are made in blocks, so memory grows with the length and not with its square.
    """
def selu(input: Tensor, inplace: bool = False) -> Tensor:
    """Apply the scaled ELU that keeps a mean of 0 and a variance of 1."""
def selu_(input: Tensor, inplace: bool = False) -> Tensor:
    """Apply `selu` in place, and return the tensor."""
def sigmoid(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return `1 / (1 + exp(-input))`.

    It turns logits into probabilities, element by element. `logit` is its inverse.

    Example:
        >>> torch.sigmoid(torch.tensor([-2.0, 0.0, 2.0]))
        tensor([0.1192, 0.5000, 0.8808])
    """
def silu(input: Tensor, inplace: bool = False) -> Tensor:
    """Return `input * sigmoid(input)`."""
def smooth_l1_loss(
    input: Tensor, target: Tensor, size_average: bool | None = None, reduce: bool | None = None,
    reduction: str = "mean", beta: float = 1.0,
) -> Tensor:
    """Return the absolute error, rounded into a parabola within `beta` of zero."""
def soft_margin_loss(
    input: Tensor, target: Tensor, size_average: bool | None = None, reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """Return `log(1 + exp(-target * input))`, for targets of 1 or -1."""
@overload
def softmax(
    input: Tensor, dim: int | None = None, _stacklevel: int = 3, dtype: DTypeLike | None = None,
) -> Tensor:
    """Return `exp(input)`, scaled to sum to 1 along `dim`.

    Each element is `exp(x) / sum(exp(x))`, and `-inf` gives 0. For a loss, pass the logits
    themselves to `cross_entropy`.

    Args:
        dim: The dimension along which the result adds up to 1. Leaving it out is deprecated.
        dtype: The dtype to convert to first.

    Example:
        >>> F.softmax(torch.tensor([1.0, 1.0, -torch.inf]), dim=-1)
        tensor([0.5000, 0.5000, 0.0000])
    """
@overload
def softmax(
    input: Tensor, *, axis: int | None, _stacklevel: int = 3, dtype: DTypeLike | None = None,
) -> Tensor: ...
@overload
def softmin(
    input: Tensor, dim: int | None = None, _stacklevel: int = 3, dtype: DTypeLike | None = None,
) -> Tensor:
    """Return the softmax of `-input` along `dim`."""
@overload
def softmin(
    input: Tensor, *, axis: int | None, _stacklevel: int = 3, dtype: DTypeLike | None = None,
) -> Tensor: ...
def softplus(
    input: Tensor, beta: float = 1.0, threshold: float = 20.0, *, out: Tensor | None = None,
) -> Tensor:
    """Return `log(1 + exp(beta * input)) / beta`, or `input` past `threshold`."""
def softshrink(input: Tensor, lambd: float = 0.5, *, out: Tensor | None = None) -> Tensor:
    """Move each element towards zero by `lambd`, stopping there."""
def softsign(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return `input / (1 + abs(input))`."""
def tanh(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the hyperbolic tangents.

    Each is `(exp(x) - exp(-x)) / (exp(x) + exp(-x))`, which lies between -1 and 1.

    Example:
        >>> torch.tanh(torch.tensor([-1.0, 0.0, 20.0]))
        tensor([-0.7616,  0.0000,  1.0000])
    """
def tanhshrink(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return `input - tanh(input)`."""
def threshold(input: Tensor, threshold: float, value: float, inplace: bool = False) -> Tensor:
    """Put `value` wherever `input` is at most `threshold`."""
def threshold_(input: Tensor, threshold: float, value: float, inplace: bool = False) -> Tensor:
    """Apply `threshold` in place, and return the tensor."""
def triplet_margin_loss(
    anchor: Tensor, positive: Tensor, negative: Tensor, margin: float = 1.0, p: float = 2,
    eps: float = 1e-06, swap: bool = False, size_average: bool | None = None,
    reduce: bool | None = None, reduction: str = "mean",
) -> Tensor:
    """Return how far `negative` falls short of being `margin` further away than `positive`."""
def triplet_margin_with_distance_loss(
    anchor: Tensor, positive: Tensor, negative: Tensor, *,
    distance_function: Callable[[Tensor, Tensor], Tensor] | None = None, margin: float = 1.0,
    swap: bool = False, reduction: str = "mean",
) -> Tensor:
    """Return `triplet_margin_loss` under any distance."""
def unfold(
    input: Tensor, kernel_size: int | Sequence[int], dilation: int | Sequence[int] = 1,
    padding: int | Sequence[int] = 0, stride: int | Sequence[int] = 1, *, out: Tensor | None = None,
) -> Tensor:
    """Return an image's sliding blocks as the columns of `([batch,] channels * block, blocks)`."""
def upsample(
    input: Tensor, size: int | Sequence[int] | None = None,
    scale_factor: float | Sequence[float] | None = None, mode: str = "nearest",
    align_corners: bool | None = None,
) -> Tensor:
    """Deprecated: use `interpolate`."""
def upsample_bilinear(
    input: Tensor, size: int | Sequence[int] | None = None,
    scale_factor: float | Sequence[float] | None = None,
) -> Tensor:
    """Deprecated: use `interpolate` with `mode="bilinear"` and `align_corners=True`."""
def upsample_nearest(
    input: Tensor, size: int | Sequence[int] | None = None,
    scale_factor: float | Sequence[float] | None = None,
) -> Tensor:
    """Deprecated: use `interpolate`."""
