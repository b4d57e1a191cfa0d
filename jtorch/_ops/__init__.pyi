"""Written by tools/generate.py from the declarations. Do not edit."""
# mypy: disable-error-code="misc, overload-overlap, override"

import builtins
from collections.abc import Sequence
from typing import Any, Literal, SupportsIndex, TypeGuard, overload

import numpy
import jtorch
from jtorch._core.devices import DeviceLike
from jtorch._core.dtypes import DTypeLike
from jtorch._core.size import ShapeLike, SizeOrShape
from jtorch._tensor.tensor import Tensor

from jtorch._ops.random.generators import Generator as Generator
BFloat16Tensor = Tensor
BoolTensor = Tensor
ByteTensor = Tensor
CharTensor = Tensor
DoubleTensor = Tensor
FloatTensor = Tensor
HalfTensor = Tensor
IntTensor = Tensor
LongTensor = Tensor
ShortTensor = Tensor

__all__ = [
    "BFloat16Tensor", "BoolTensor", "ByteTensor", "CharTensor", "DoubleTensor", "FloatTensor",
    "Generator", "HalfTensor", "IntTensor", "LongTensor", "ShortTensor", "_foreach_abs",
    "_foreach_abs_", "_foreach_acos", "_foreach_acos_", "_foreach_add", "_foreach_add_",
    "_foreach_addcdiv", "_foreach_addcdiv_", "_foreach_addcmul", "_foreach_addcmul_",
    "_foreach_asin", "_foreach_asin_", "_foreach_atan", "_foreach_atan_", "_foreach_ceil",
    "_foreach_ceil_", "_foreach_clamp_max", "_foreach_clamp_max_", "_foreach_clamp_min",
    "_foreach_clamp_min_", "_foreach_clone", "_foreach_copy_", "_foreach_cos", "_foreach_cos_",
    "_foreach_cosh", "_foreach_cosh_", "_foreach_div", "_foreach_div_", "_foreach_erf",
    "_foreach_erf_", "_foreach_erfc", "_foreach_erfc_", "_foreach_exp", "_foreach_exp_",
    "_foreach_expm1", "_foreach_expm1_", "_foreach_floor", "_foreach_floor_", "_foreach_frac",
    "_foreach_frac_", "_foreach_lerp", "_foreach_lerp_", "_foreach_lgamma", "_foreach_lgamma_",
    "_foreach_log", "_foreach_log10", "_foreach_log10_", "_foreach_log1p", "_foreach_log1p_",
    "_foreach_log2", "_foreach_log2_", "_foreach_log_", "_foreach_max", "_foreach_maximum",
    "_foreach_maximum_", "_foreach_minimum", "_foreach_minimum_", "_foreach_mul", "_foreach_mul_",
    "_foreach_neg", "_foreach_neg_", "_foreach_norm", "_foreach_pow", "_foreach_pow_",
    "_foreach_reciprocal", "_foreach_reciprocal_", "_foreach_round", "_foreach_round_",
    "_foreach_rsqrt", "_foreach_rsqrt_", "_foreach_sigmoid", "_foreach_sigmoid_", "_foreach_sign",
    "_foreach_sign_", "_foreach_sin", "_foreach_sin_", "_foreach_sinh", "_foreach_sinh_",
    "_foreach_sqrt", "_foreach_sqrt_", "_foreach_sub", "_foreach_sub_", "_foreach_tan",
    "_foreach_tan_", "_foreach_tanh", "_foreach_tanh_", "_foreach_trunc", "_foreach_trunc_",
    "_foreach_zero_", "abs", "abs_", "absolute", "acos", "acos_", "acosh", "acosh_",
    "adaptive_avg_pool1d", "adaptive_max_pool1d", "add", "addbmm", "addcdiv", "addcmul", "addmm",
    "addmv", "addmv_", "addr", "adjoint", "alias_copy", "all", "allclose", "alpha_dropout",
    "alpha_dropout_", "amax", "amin", "aminmax", "angle", "any", "arange", "arccos", "arccos_",
    "arccosh", "arccosh_", "arcsin", "arcsin_", "arcsinh", "arcsinh_", "arctan", "arctan2",
    "arctan_", "arctanh", "arctanh_", "argmax", "argmin", "argsort", "argwhere", "as_strided",
    "as_strided_copy", "as_strided_scatter", "as_tensor", "asarray", "asin", "asin_", "asinh",
    "asinh_", "atan", "atan2", "atan_", "atanh", "atanh_", "atleast_1d", "atleast_2d", "atleast_3d",
    "avg_pool1d", "baddbmm", "bartlett_window", "batch_norm", "batch_norm_update_stats",
    "bernoulli", "bilinear", "bincount", "binomial", "bitwise_and", "bitwise_left_shift",
    "bitwise_not", "bitwise_or", "bitwise_right_shift", "bitwise_xor", "blackman_window",
    "block_diag", "bmm", "broadcast_shapes", "broadcast_tensors", "broadcast_to", "bucketize",
    "cartesian_prod", "cat", "cdist", "ceil", "ceil_", "celu", "celu_", "chain_matmul",
    "channel_shuffle", "cholesky", "cholesky_inverse", "cholesky_solve", "chunk", "clamp", "clamp_",
    "clamp_max", "clamp_max_", "clamp_min", "clamp_min_", "clip", "clip_", "clone", "column_stack",
    "combinations", "complex", "concat", "concatenate", "conj", "conj_physical", "conj_physical_",
    "constant_pad_nd", "conv1d", "conv2d", "conv3d", "conv_tbc", "conv_transpose1d",
    "conv_transpose2d", "conv_transpose3d", "convolution", "copysign", "corrcoef", "cos", "cos_",
    "cosh", "cosh_", "cosine_similarity", "count_nonzero", "cov", "cross", "cummax", "cummin",
    "cumprod", "cumsum", "cumulative_trapezoid", "deg2rad", "deg2rad_", "dequantize", "det",
    "detach", "detach_", "detach_copy", "diag", "diag_embed", "diagflat", "diagonal",
    "diagonal_copy", "diagonal_scatter", "diff", "digamma", "dist", "div", "divide", "dot",
    "dropout", "dropout_", "dsplit", "dstack", "einsum", "embedding", "empty", "empty_like",
    "empty_permuted", "empty_strided", "eq", "equal", "erf", "erf_", "erfc", "erfc_", "erfinv",
    "exp", "exp2", "exp2_", "exp_", "expand_copy", "expm1", "expm1_", "eye",
    "feature_alpha_dropout", "feature_alpha_dropout_", "feature_dropout", "feature_dropout_",
    "fill", "fill_", "fix", "fix_", "flatten", "flip", "fliplr", "flipud", "float_power", "floor",
    "floor_", "floor_divide", "fmax", "fmin", "fmod", "frac", "frac_", "frexp", "frobenius_norm",
    "from_file", "from_numpy", "frombuffer", "full", "full_like", "gather", "gcd", "gcd_", "ge",
    "geqrf", "ger", "get_default_device", "get_device", "gradient", "greater", "greater_equal",
    "grid_sampler", "grid_sampler_2d", "grid_sampler_3d", "group_norm", "gt", "hamming_window",
    "hann_window", "hardshrink", "hash_tensor", "heaviside", "histc", "histogram", "histogramdd",
    "hsplit", "hstack", "hypot", "i0", "i0_", "igamma", "igammac", "imag", "index_add",
    "index_copy", "index_fill", "index_put", "index_put_", "index_reduce", "index_select", "inner",
    "instance_norm", "int_repr", "inverse", "is_complex", "is_conj", "is_floating_point",
    "is_inference", "is_neg", "is_nonzero", "is_same_size", "is_signed", "is_storage", "is_tensor",
    "isclose", "isfinite", "isin", "isinf", "isnan", "isneginf", "isposinf", "isreal", "istft",
    "kaiser_window", "kron", "kthvalue", "layer_norm", "lcm", "lcm_", "ldexp", "ldexp_", "le",
    "lerp", "less", "less_equal", "lgamma", "linspace", "log", "log10", "log10_", "log1p", "log1p_",
    "log2", "log2_", "log_", "log_softmax", "logaddexp", "logaddexp2", "logcumsumexp", "logdet",
    "logical_and", "logical_not", "logical_or", "logical_xor", "logit", "logit_", "logspace",
    "logsumexp", "lt", "lu", "lu_solve", "lu_unpack", "masked_fill", "masked_scatter",
    "masked_select", "matmul", "matrix_exp", "matrix_power", "max", "max_pool1d",
    "max_pool1d_with_indices", "max_pool2d", "max_pool3d", "maximum", "mean", "median", "meshgrid",
    "min", "minimum", "mm", "mode", "moveaxis", "movedim", "msort", "mul", "multinomial",
    "multiply", "mv", "mvlgamma", "nan_to_num", "nan_to_num_", "nanmean", "nanmedian",
    "nanquantile", "nansum", "narrow", "narrow_copy", "native_channel_shuffle", "ne", "neg", "neg_",
    "negative", "negative_", "nextafter", "nonzero", "nonzero_static", "norm", "normal",
    "not_equal", "nuclear_norm", "numel", "ones", "ones_like", "orgqr", "ormqr", "outer",
    "pairwise_distance", "pca_lowrank", "pdist", "permute", "permute_copy", "pinverse",
    "pixel_shuffle", "pixel_unshuffle", "poisson", "polar", "polygamma", "positive", "pow", "prelu",
    "prod", "put", "qr", "quantile", "quantize_per_channel", "quantize_per_tensor", "rad2deg",
    "rad2deg_", "rand", "rand_like", "randint", "randint_like", "randn", "randn_like", "randperm",
    "range", "ravel", "real", "reciprocal", "reciprocal_", "relu", "relu_", "remainder", "renorm",
    "repeat_interleave", "reshape", "resize_as_", "resolve_conj", "resolve_neg", "result_type",
    "rms_norm", "roll", "rot90", "round", "round_", "row_stack", "rrelu", "rrelu_", "rsqrt",
    "rsqrt_", "rsub", "scalar_tensor", "scatter", "scatter_add", "scatter_reduce", "searchsorted",
    "select", "select_copy", "select_scatter", "selu", "selu_", "set_default_device",
    "set_default_tensor_type", "sgn", "sigmoid", "sigmoid_", "sign", "signbit", "sin", "sin_",
    "sinc", "sinc_", "sinh", "sinh_", "slice_copy", "slice_scatter", "slogdet", "softmax", "sort",
    "sparse_compressed_tensor", "sparse_coo_tensor", "sparse_csc_tensor", "sparse_csr_tensor",
    "split", "split_copy", "split_with_sizes", "split_with_sizes_copy", "spmm", "sqrt", "sqrt_",
    "square", "square_", "squeeze", "squeeze_copy", "stack", "std", "std_mean", "stft", "sub",
    "subtract", "sum", "svd", "svd_lowrank", "swapaxes", "swapdims", "t", "t_copy", "take",
    "take_along_dim", "tan", "tan_", "tanh", "tanh_", "tensor", "tensor_split", "tensordot",
    "threshold", "threshold_", "tile", "topk", "trace", "transpose", "transpose_copy", "trapezoid",
    "trapz", "triangular_solve", "tril", "tril_indices", "triu", "triu_indices", "true_divide",
    "trunc", "trunc_", "typename", "unbind", "unbind_copy", "unflatten", "unfold_copy", "unique",
    "unique_consecutive", "unravel_index", "unsafe_chunk", "unsafe_split",
    "unsafe_split_with_sizes", "unsqueeze", "unsqueeze_copy", "vander", "var", "var_mean", "vdot",
    "view_as_complex", "view_as_complex_copy", "view_as_real", "view_as_real_copy", "view_copy",
    "vsplit", "vstack", "where", "xlogy", "xlogy_", "zero_", "zeros", "zeros_like",
]

def _foreach_abs(*arguments: Any, **options: Any) -> Any:
    """Apply `abs` to each tensor of a list."""
def _foreach_abs_(*arguments: Any, **options: Any) -> Any:
    """Apply `abs_` to each tensor of a list."""
def _foreach_acos(*arguments: Any, **options: Any) -> Any:
    """Apply `acos` to each tensor of a list."""
def _foreach_acos_(*arguments: Any, **options: Any) -> Any:
    """Apply `acos_` to each tensor of a list."""
def _foreach_add(*arguments: Any, **options: Any) -> Any:
    """Apply `add` to each tensor of a list."""
def _foreach_add_(*arguments: Any, **options: Any) -> Any:
    """Apply `add_` to each tensor of a list."""
def _foreach_addcdiv(*arguments: Any, **options: Any) -> Any:
    """Apply `addcdiv` to each tensor of a list."""
def _foreach_addcdiv_(*arguments: Any, **options: Any) -> Any:
    """Apply `addcdiv_` to each tensor of a list."""
def _foreach_addcmul(*arguments: Any, **options: Any) -> Any:
    """Apply `addcmul` to each tensor of a list."""
def _foreach_addcmul_(*arguments: Any, **options: Any) -> Any:
    """Apply `addcmul_` to each tensor of a list."""
def _foreach_asin(*arguments: Any, **options: Any) -> Any:
    """Apply `asin` to each tensor of a list."""
def _foreach_asin_(*arguments: Any, **options: Any) -> Any:
    """Apply `asin_` to each tensor of a list."""
def _foreach_atan(*arguments: Any, **options: Any) -> Any:
    """Apply `atan` to each tensor of a list."""
def _foreach_atan_(*arguments: Any, **options: Any) -> Any:
    """Apply `atan_` to each tensor of a list."""
def _foreach_ceil(*arguments: Any, **options: Any) -> Any:
    """Apply `ceil` to each tensor of a list."""
def _foreach_ceil_(*arguments: Any, **options: Any) -> Any:
    """Apply `ceil_` to each tensor of a list."""
def _foreach_clamp_max(*arguments: Any, **options: Any) -> Any:
    """Apply `clamp_max` to each tensor of a list."""
def _foreach_clamp_max_(*arguments: Any, **options: Any) -> Any:
    """Apply `clamp_max_` to each tensor of a list."""
def _foreach_clamp_min(*arguments: Any, **options: Any) -> Any:
    """Apply `clamp_min` to each tensor of a list."""
def _foreach_clamp_min_(*arguments: Any, **options: Any) -> Any:
    """Apply `clamp_min_` to each tensor of a list."""
def _foreach_clone(*arguments: Any, **options: Any) -> Any:
    """Apply `clone` to each tensor of a list."""
def _foreach_copy_(*arguments: Any, **options: Any) -> Any:
    """Apply `copy_` to each tensor of a list."""
def _foreach_cos(*arguments: Any, **options: Any) -> Any:
    """Apply `cos` to each tensor of a list."""
def _foreach_cos_(*arguments: Any, **options: Any) -> Any:
    """Apply `cos_` to each tensor of a list."""
def _foreach_cosh(*arguments: Any, **options: Any) -> Any:
    """Apply `cosh` to each tensor of a list."""
def _foreach_cosh_(*arguments: Any, **options: Any) -> Any:
    """Apply `cosh_` to each tensor of a list."""
def _foreach_div(*arguments: Any, **options: Any) -> Any:
    """Apply `div` to each tensor of a list."""
def _foreach_div_(*arguments: Any, **options: Any) -> Any:
    """Apply `div_` to each tensor of a list."""
def _foreach_erf(*arguments: Any, **options: Any) -> Any:
    """Apply `erf` to each tensor of a list."""
def _foreach_erf_(*arguments: Any, **options: Any) -> Any:
    """Apply `erf_` to each tensor of a list."""
def _foreach_erfc(*arguments: Any, **options: Any) -> Any:
    """Apply `erfc` to each tensor of a list."""
def _foreach_erfc_(*arguments: Any, **options: Any) -> Any:
    """Apply `erfc_` to each tensor of a list."""
def _foreach_exp(*arguments: Any, **options: Any) -> Any:
    """Apply `exp` to each tensor of a list."""
def _foreach_exp_(*arguments: Any, **options: Any) -> Any:
    """Apply `exp_` to each tensor of a list."""
def _foreach_expm1(*arguments: Any, **options: Any) -> Any:
    """Apply `expm1` to each tensor of a list."""
def _foreach_expm1_(*arguments: Any, **options: Any) -> Any:
    """Apply `expm1_` to each tensor of a list."""
def _foreach_floor(*arguments: Any, **options: Any) -> Any:
    """Apply `floor` to each tensor of a list."""
def _foreach_floor_(*arguments: Any, **options: Any) -> Any:
    """Apply `floor_` to each tensor of a list."""
def _foreach_frac(*arguments: Any, **options: Any) -> Any:
    """Apply `frac` to each tensor of a list."""
def _foreach_frac_(*arguments: Any, **options: Any) -> Any:
    """Apply `frac_` to each tensor of a list."""
def _foreach_lerp(*arguments: Any, **options: Any) -> Any:
    """Apply `lerp` to each tensor of a list."""
def _foreach_lerp_(*arguments: Any, **options: Any) -> Any:
    """Apply `lerp_` to each tensor of a list."""
def _foreach_lgamma(*arguments: Any, **options: Any) -> Any:
    """Apply `lgamma` to each tensor of a list."""
def _foreach_lgamma_(*arguments: Any, **options: Any) -> Any:
    """Apply `lgamma_` to each tensor of a list."""
def _foreach_log(*arguments: Any, **options: Any) -> Any:
    """Apply `log` to each tensor of a list."""
def _foreach_log10(*arguments: Any, **options: Any) -> Any:
    """Apply `log10` to each tensor of a list."""
def _foreach_log10_(*arguments: Any, **options: Any) -> Any:
    """Apply `log10_` to each tensor of a list."""
def _foreach_log1p(*arguments: Any, **options: Any) -> Any:
    """Apply `log1p` to each tensor of a list."""
def _foreach_log1p_(*arguments: Any, **options: Any) -> Any:
    """Apply `log1p_` to each tensor of a list."""
def _foreach_log2(*arguments: Any, **options: Any) -> Any:
    """Apply `log2` to each tensor of a list."""
def _foreach_log2_(*arguments: Any, **options: Any) -> Any:
    """Apply `log2_` to each tensor of a list."""
def _foreach_log_(*arguments: Any, **options: Any) -> Any:
    """Apply `log_` to each tensor of a list."""
def _foreach_max(*arguments: Any, **options: Any) -> Any:
    """Apply `max` to each tensor of a list."""
def _foreach_maximum(*arguments: Any, **options: Any) -> Any:
    """Apply `maximum` to each tensor of a list."""
def _foreach_maximum_(*arguments: Any, **options: Any) -> Any:
    """Apply `maximum_` to each tensor of a list."""
def _foreach_minimum(*arguments: Any, **options: Any) -> Any:
    """Apply `minimum` to each tensor of a list."""
def _foreach_minimum_(*arguments: Any, **options: Any) -> Any:
    """Apply `minimum_` to each tensor of a list."""
def _foreach_mul(*arguments: Any, **options: Any) -> Any:
    """Apply `mul` to each tensor of a list."""
def _foreach_mul_(*arguments: Any, **options: Any) -> Any:
    """Apply `mul_` to each tensor of a list."""
def _foreach_neg(*arguments: Any, **options: Any) -> Any:
    """Apply `neg` to each tensor of a list."""
def _foreach_neg_(*arguments: Any, **options: Any) -> Any:
    """Apply `neg_` to each tensor of a list."""
def _foreach_norm(*arguments: Any, **options: Any) -> Any:
    """Apply `norm` to each tensor of a list."""
def _foreach_pow(*arguments: Any, **options: Any) -> Any:
    """Apply `pow` to each tensor of a list."""
def _foreach_pow_(*arguments: Any, **options: Any) -> Any:
    """Apply `pow_` to each tensor of a list."""
def _foreach_reciprocal(*arguments: Any, **options: Any) -> Any:
    """Apply `reciprocal` to each tensor of a list."""
def _foreach_reciprocal_(*arguments: Any, **options: Any) -> Any:
    """Apply `reciprocal_` to each tensor of a list."""
def _foreach_round(*arguments: Any, **options: Any) -> Any:
    """Apply `round` to each tensor of a list."""
def _foreach_round_(*arguments: Any, **options: Any) -> Any:
    """Apply `round_` to each tensor of a list."""
def _foreach_rsqrt(*arguments: Any, **options: Any) -> Any:
    """Apply `rsqrt` to each tensor of a list."""
def _foreach_rsqrt_(*arguments: Any, **options: Any) -> Any:
    """Apply `rsqrt_` to each tensor of a list."""
def _foreach_sigmoid(*arguments: Any, **options: Any) -> Any:
    """Apply `sigmoid` to each tensor of a list."""
def _foreach_sigmoid_(*arguments: Any, **options: Any) -> Any:
    """Apply `sigmoid_` to each tensor of a list."""
def _foreach_sign(*arguments: Any, **options: Any) -> Any:
    """Apply `sign` to each tensor of a list."""
def _foreach_sign_(*arguments: Any, **options: Any) -> Any:
    """Apply `sign_` to each tensor of a list."""
def _foreach_sin(*arguments: Any, **options: Any) -> Any:
    """Apply `sin` to each tensor of a list."""
def _foreach_sin_(*arguments: Any, **options: Any) -> Any:
    """Apply `sin_` to each tensor of a list."""
def _foreach_sinh(*arguments: Any, **options: Any) -> Any:
    """Apply `sinh` to each tensor of a list."""
def _foreach_sinh_(*arguments: Any, **options: Any) -> Any:
    """Apply `sinh_` to each tensor of a list."""
def _foreach_sqrt(*arguments: Any, **options: Any) -> Any:
    """Apply `sqrt` to each tensor of a list."""
def _foreach_sqrt_(*arguments: Any, **options: Any) -> Any:
    """Apply `sqrt_` to each tensor of a list."""
def _foreach_sub(*arguments: Any, **options: Any) -> Any:
    """Apply `sub` to each tensor of a list."""
def _foreach_sub_(*arguments: Any, **options: Any) -> Any:
    """Apply `sub_` to each tensor of a list."""
def _foreach_tan(*arguments: Any, **options: Any) -> Any:
    """Apply `tan` to each tensor of a list."""
def _foreach_tan_(*arguments: Any, **options: Any) -> Any:
    """Apply `tan_` to each tensor of a list."""
def _foreach_tanh(*arguments: Any, **options: Any) -> Any:
    """Apply `tanh` to each tensor of a list."""
def _foreach_tanh_(*arguments: Any, **options: Any) -> Any:
    """Apply `tanh_` to each tensor of a list."""
def _foreach_trunc(*arguments: Any, **options: Any) -> Any:
    """Apply `trunc` to each tensor of a list."""
def _foreach_trunc_(*arguments: Any, **options: Any) -> Any:
    """Apply `trunc_` to each tensor of a list."""
def _foreach_zero_(*arguments: Any, **options: Any) -> Any:
    """Apply `zero_` to each tensor of a list."""
def abs(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the absolute values.

    A complex tensor gives its magnitudes, which are real. The gradient at zero is zero.

    Example:
        >>> torch.tensor([-2, 0, 3]).abs()
        tensor([2, 0, 3])
    """
def abs_(input: Tensor) -> Tensor:
    """Apply `abs` in place, and return this tensor."""
def absolute(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the absolute values.

    A complex tensor gives its magnitudes, which are real. The gradient at zero is zero.

    Example:
        >>> torch.tensor([-2, 0, 3]).abs()
        tensor([2, 0, 3])
    """
def acos(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the inverse cosines."""
def acos_(input: Tensor) -> Tensor:
    """Apply `acos` in place, and return this tensor."""
def acosh(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the inverse hyperbolic cosines."""
def acosh_(input: Tensor) -> Tensor:
    """Apply `acosh` in place, and return this tensor."""
def adaptive_avg_pool1d(input: Tensor, output_size: Any, *, out: Tensor | None = None) -> Tensor:
    """Resize to `output_size` by averaging. A size of None keeps the input's."""
def adaptive_max_pool1d(
    input: Tensor, output_size: Any, return_indices: bool = False, *,
    out: Tensor | Sequence[Tensor] | None = None,
) -> tuple[Tensor, Tensor]:
    """Shrink to `output_size` by maxima and, if asked, give their flat positions."""
def add(
    input: Tensor | builtins.complex, other: Tensor | builtins.complex, *,
    alpha: Tensor | builtins.complex | None = None, out: Tensor | None = None,
) -> Tensor:
    """Return `input + alpha * other`.

    The operands broadcast to one shape, and are promoted to one dtype.

    Args:
        other: A tensor or a number.
        alpha: A factor for `other`, by default 1.

    Example:
        >>> torch.tensor([1, 2]).add(torch.tensor([[1], [2]]), alpha=10)
        tensor([[11, 12],
                [21, 22]])
    """
def addbmm(
    input: Tensor, batch1: Tensor, batch2: Tensor, *, beta: Tensor | builtins.complex | None = None,
    alpha: Tensor | builtins.complex | None = None, out: Tensor | None = None,
) -> Tensor:
    """Return `beta * input + alpha * bmm(batch1, batch2).sum(0)`."""
def addcdiv(
    input: Tensor, tensor1: Tensor, tensor2: Tensor, *,
    value: Tensor | builtins.complex | None = None, out: Tensor | None = None,
) -> Tensor:
    """Return `input + value * tensor1 / tensor2`."""
def addcmul(
    input: Tensor, tensor1: Tensor, tensor2: Tensor, *,
    value: Tensor | builtins.complex | None = None, out: Tensor | None = None,
) -> Tensor:
    """Return `input + value * tensor1 * tensor2`."""
def addmm(
    input: Tensor, mat1: Tensor, mat2: Tensor, *, beta: Tensor | builtins.complex | None = None,
    alpha: Tensor | builtins.complex | None = None, out: Tensor | None = None,
) -> Tensor:
    """Return `beta * input + alpha * (mat1 @ mat2)`."""
def addmv(
    input: Tensor, mat: Tensor, vec: Tensor, *, beta: Tensor | builtins.complex | None = None,
    alpha: Tensor | builtins.complex | None = None, out: Tensor | None = None,
) -> Tensor:
    """Return `beta * input + alpha * (mat @ vec)`."""
def addmv_(
    input: Tensor, mat: Tensor, vec: Tensor, *, beta: Tensor | builtins.complex | None = None,
    alpha: Tensor | builtins.complex | None = None,
) -> Tensor:
    """Apply `addmv` in place, and return this tensor."""
def addr(
    input: Tensor, vec1: Tensor, vec2: Tensor, *, beta: Tensor | builtins.complex | None = None,
    alpha: Tensor | builtins.complex | None = None, out: Tensor | None = None,
) -> Tensor:
    """Return `beta * input + alpha * outer(vec1, vec2)`."""
def adjoint(input: Tensor) -> Tensor:
    """Return the conjugate, with the last two dimensions swapped."""
def alias_copy(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Like `alias`, but return a contiguous copy in place of a view."""
@overload
def all(
    input: Tensor, dim: int | Sequence[int] | None = None, keepdim: bool = False, *,
    out: Tensor | None = None,
) -> Tensor:
    """Return whether every element over `dim` is nonzero."""
@overload
def all(
    input: Tensor, dim: int | Sequence[int] | None = None, *, keepdims: bool,
    out: Tensor | None = None,
) -> Tensor: ...
@overload
def all(
    input: Tensor, *, axis: int | Sequence[int] | None, keepdim: bool = False,
    out: Tensor | None = None,
) -> Tensor: ...
@overload
def all(
    input: Tensor, *, axis: int | Sequence[int] | None, keepdims: bool, out: Tensor | None = None,
) -> Tensor: ...
def allclose(
    input: Tensor, other: Tensor, rtol: float = 1e-05, atol: float = 1e-08, equal_nan: bool = False,
) -> bool:
    """Return whether `isclose` holds everywhere."""
def alpha_dropout(input: Tensor, p: float, train: bool) -> Tensor:
    """Apply `nn.functional.alpha_dropout`."""
def alpha_dropout_(input: Tensor, p: float, train: bool) -> Tensor:
    """Apply `alpha_dropout` in place, and return the tensor."""
@overload
def amax(
    input: Tensor, dim: int | Sequence[int] | None = (), keepdim: bool = False, *,
    out: Tensor | None = None,
) -> Tensor:
    """Return the greatest values over `dim`. Ties share the gradient."""
@overload
def amax(
    input: Tensor, dim: int | Sequence[int] | None = (), *, keepdims: bool,
    out: Tensor | None = None,
) -> Tensor: ...
@overload
def amax(
    input: Tensor, *, axis: int | Sequence[int] | None, keepdim: bool = False,
    out: Tensor | None = None,
) -> Tensor: ...
@overload
def amax(
    input: Tensor, *, axis: int | Sequence[int] | None, keepdims: bool, out: Tensor | None = None,
) -> Tensor: ...
@overload
def amin(
    input: Tensor, dim: int | Sequence[int] | None = (), keepdim: bool = False, *,
    out: Tensor | None = None,
) -> Tensor:
    """Return the least values over `dim`. Ties share the gradient."""
@overload
def amin(
    input: Tensor, dim: int | Sequence[int] | None = (), *, keepdims: bool,
    out: Tensor | None = None,
) -> Tensor: ...
@overload
def amin(
    input: Tensor, *, axis: int | Sequence[int] | None, keepdim: bool = False,
    out: Tensor | None = None,
) -> Tensor: ...
@overload
def amin(
    input: Tensor, *, axis: int | Sequence[int] | None, keepdims: bool, out: Tensor | None = None,
) -> Tensor: ...
@overload
def aminmax(
    input: Tensor, *, dim: int | None = None, keepdim: bool = False,
    out: Tensor | Sequence[Tensor] | None = None,
) -> jtorch.return_types.aminmax:
    """Return the least and the greatest values along `dim`, or of all elements."""
@overload
def aminmax(
    input: Tensor, *, dim: int | None = None, keepdims: bool,
    out: Tensor | Sequence[Tensor] | None = None,
) -> jtorch.return_types.aminmax: ...
@overload
def aminmax(
    input: Tensor, *, axis: int | None, keepdim: bool = False,
    out: Tensor | Sequence[Tensor] | None = None,
) -> jtorch.return_types.aminmax: ...
@overload
def aminmax(
    input: Tensor, *, axis: int | None, keepdims: bool,
    out: Tensor | Sequence[Tensor] | None = None,
) -> jtorch.return_types.aminmax: ...
def angle(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the angles in the complex plane, which are 0 or pi for real numbers."""
@overload
def any(
    input: Tensor, dim: int | Sequence[int] | None = None, keepdim: bool = False, *,
    out: Tensor | None = None,
) -> Tensor:
    """Return whether any element over `dim` is nonzero."""
@overload
def any(
    input: Tensor, dim: int | Sequence[int] | None = None, *, keepdims: bool,
    out: Tensor | None = None,
) -> Tensor: ...
@overload
def any(
    input: Tensor, *, axis: int | Sequence[int] | None, keepdim: bool = False,
    out: Tensor | None = None,
) -> Tensor: ...
@overload
def any(
    input: Tensor, *, axis: int | Sequence[int] | None, keepdims: bool, out: Tensor | None = None,
) -> Tensor: ...
def arange(
    start: Tensor | float = 0, end: Tensor | float | None = None, step: Tensor | float = 1, *,
    dtype: DTypeLike | None = None, device: DeviceLike | None = None,
    layout: jtorch.layout | None = None, requires_grad: bool | None = None,
    pin_memory: bool | None = None, memory_format: jtorch.memory_format | None = None,
    out: Tensor | None = None, options: jtorch.TensorOptions | None = None,
) -> Tensor:
    """Return the numbers from `start` up to, but not including, `end`, `step` apart.

    The result is a vector of `ceil((end - start) / step)` numbers: int64 if all three are
    integers, or else of the default dtype. With a fractional step, rounding may add an element
    at the end, which `linspace` avoids. The keywords are those of `zeros`.

    Args:
        start: The first number. Given alone, it is `end`, and the first number is 0.
        end: The bound.
        step: The difference between neighbours, which may be negative.

    Example:
        >>> torch.arange(4)
        tensor([0, 1, 2, 3])
        >>> torch.arange(1, 0, -0.25)
        tensor([1.0000, 0.7500, 0.5000, 0.2500])
    """
def arccos(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the inverse cosines."""
def arccos_(input: Tensor) -> Tensor:
    """Apply `acos` in place, and return this tensor."""
def arccosh(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the inverse hyperbolic cosines."""
def arccosh_(input: Tensor) -> Tensor:
    """Apply `acosh` in place, and return this tensor."""
def arcsin(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the inverse sines."""
def arcsin_(input: Tensor) -> Tensor:
    """Apply `asin` in place, and return this tensor."""
def arcsinh(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the inverse hyperbolic sines."""
def arcsinh_(input: Tensor) -> Tensor:
    """Apply `asinh` in place, and return this tensor."""
def arctan(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the inverse tangents."""
def arctan2(input: Tensor, other: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the angle of each point `(other, input)`, between -pi and pi."""
def arctan_(input: Tensor) -> Tensor:
    """Apply `atan` in place, and return this tensor."""
def arctanh(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the inverse hyperbolic tangents."""
def arctanh_(input: Tensor) -> Tensor:
    """Apply `atanh` in place, and return this tensor."""
@overload
def argmax(
    input: Tensor, dim: int | None = None, keepdim: bool = False, *, out: Tensor | None = None,
) -> Tensor:
    """Return the index of the first greatest element along `dim`, or in the flattened tensor.

    The result is int64, and has no gradient. NaN counts as the greatest.

    Args:
        dim: The dimension to search, which the result lacks.
        keepdim: Keep it with size one.

    Example:
        >>> logits = torch.tensor([[0.1, 2.0, 0.3], [4.0, 0.5, 0.6]])
        >>> logits.argmax(dim=1), torch.argmax(logits)
        (tensor([1, 0]), tensor(3))
    """
@overload
def argmax(
    input: Tensor, dim: int | None = None, *, keepdims: bool, out: Tensor | None = None,
) -> Tensor: ...
@overload
def argmax(
    input: Tensor, *, axis: int | None, keepdim: bool = False, out: Tensor | None = None,
) -> Tensor: ...
@overload
def argmax(
    input: Tensor, *, axis: int | None, keepdims: bool, out: Tensor | None = None,
) -> Tensor: ...
@overload
def argmin(
    input: Tensor, dim: int | None = None, keepdim: bool = False, *, out: Tensor | None = None,
) -> Tensor:
    """Return the index of the first least element along `dim`, or in the flattened tensor."""
@overload
def argmin(
    input: Tensor, dim: int | None = None, *, keepdims: bool, out: Tensor | None = None,
) -> Tensor: ...
@overload
def argmin(
    input: Tensor, *, axis: int | None, keepdim: bool = False, out: Tensor | None = None,
) -> Tensor: ...
@overload
def argmin(
    input: Tensor, *, axis: int | None, keepdims: bool, out: Tensor | None = None,
) -> Tensor: ...
@overload
def argsort(
    input: Tensor, dim: int = -1, descending: bool = False, stable: bool | None = False, *,
    out: Tensor | None = None,
) -> Tensor:
    """Return the indices that sort along a dimension. Equal elements always keep their order."""
@overload
def argsort(
    input: Tensor, *, axis: int, descending: bool = False, stable: bool | None = False,
    out: Tensor | None = None,
) -> Tensor: ...
def argwhere(input: Tensor) -> Tensor:
    """Return a row with the indices of each element that is not zero."""
def as_strided(
    input: Tensor, size: ShapeLike, stride: ShapeLike, storage_offset: int | None = None,
) -> Tensor:
    """Return any view of the tensor's storage."""
def as_strided_copy(
    input: Tensor, size: ShapeLike, stride: ShapeLike, storage_offset: int | None = None, *,
    out: Tensor | None = None,
) -> Tensor:
    """Like `as_strided`, but return a contiguous copy in place of a view."""
def as_strided_scatter(
    input: Tensor, src: Tensor, size: ShapeLike, stride: ShapeLike,
    storage_offset: int | None = None,
) -> Tensor:
    """Return a copy that holds `src` in any strided window on its storage."""
def as_tensor(
    data: Any, dtype: DTypeLike | None = None, device: DeviceLike | None = None, *,
    options: jtorch.TensorOptions | None = None,
) -> Tensor:
    """Return `data` as a tensor, sharing its memory and history where possible.

    Args:
        data: A tensor or a NumPy array, which is copied only to change its dtype or device, or
            anything else that `tensor` takes.
        dtype: By default that of the data.
        device: By default that of the data, unless a default device has been set.
        options: Gives whichever of those two is not passed.

    Example:
        >>> x = torch.as_tensor([1, 2], dtype=torch.float32)
        >>> x, torch.as_tensor(x) is x
        (tensor([1., 2.]), True)
    """
def asarray(
    obj: Any, *, dtype: jtorch.dtype | None = None, device: DeviceLike | None = None,
    copy: bool | None = None, requires_grad: bool | None = None,
    options: jtorch.TensorOptions | None = None,
) -> Tensor:
    """Return a tensor on the memory of a tensor, array or buffer, or a copy of other data.

    A buffer's bytes are read as `dtype`. `copy` demands a copy, or forbids one.
    """
def asin(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the inverse sines."""
def asin_(input: Tensor) -> Tensor:
    """Apply `asin` in place, and return this tensor."""
def asinh(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the inverse hyperbolic sines."""
def asinh_(input: Tensor) -> Tensor:
    """Apply `asinh` in place, and return this tensor."""
def atan(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the inverse tangents."""
def atan2(input: Tensor, other: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the angle of each point `(other, input)`, between -pi and pi."""
def atan_(input: Tensor) -> Tensor:
    """Apply `atan` in place, and return this tensor."""
def atanh(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the inverse hyperbolic tangents."""
def atanh_(input: Tensor) -> Tensor:
    """Apply `atanh` in place, and return this tensor."""
@overload
def atleast_1d(tensor: Tensor, /) -> Tensor:
    """Return each tensor as a view with at least one dimension."""
@overload
def atleast_1d(*tensors: Tensor | Sequence[Tensor]) -> Any: ...
@overload
def atleast_2d(tensor: Tensor, /) -> Tensor:
    """Return each tensor as a view with at least two dimensions. A vector becomes a row."""
@overload
def atleast_2d(*tensors: Tensor | Sequence[Tensor]) -> Any: ...
@overload
def atleast_3d(tensor: Tensor, /) -> Tensor:
    """Return each tensor as a view with at least three dimensions. A matrix gains a last one."""
@overload
def atleast_3d(*tensors: Tensor | Sequence[Tensor]) -> Any: ...
def avg_pool1d(
    input: Tensor, kernel_size: int | Sequence[int], stride: int | Sequence[int] | None = None,
    padding: int | Sequence[int] = 0, ceil_mode: bool = False, count_include_pad: bool = True,
    divisor_override: int | None = None, *, out: Tensor | None = None,
) -> Tensor:
    """Return each window's mean, or its sum over `divisor_override`."""
def baddbmm(
    input: Tensor, batch1: Tensor, batch2: Tensor, *, beta: Tensor | builtins.complex | None = None,
    alpha: Tensor | builtins.complex | None = None, out: Tensor | None = None,
) -> Tensor:
    """Return `beta * input + alpha * bmm(batch1, batch2)`."""
def bartlett_window(
    window_length: int, periodic: bool = True, *, dtype: DTypeLike | None = None,
    device: DeviceLike | None = None, layout: jtorch.layout | None = None,
    requires_grad: bool | None = None, pin_memory: bool | None = None,
    memory_format: jtorch.memory_format | None = None, out: Tensor | None = None,
    options: jtorch.TensorOptions | None = None,
) -> Tensor:
    """Return a triangle."""
def batch_norm(
    input: Tensor, weight: Tensor | None, bias: Tensor | None, running_mean: Tensor | None,
    running_var: Tensor | None, training: bool, momentum: float, eps: float, cudnn_enabled: bool,
) -> Tensor:
    """Apply `nn.functional.batch_norm`."""
def batch_norm_update_stats(
    input: Tensor, running_mean: Tensor | None, running_var: Tensor | None, momentum: float,
) -> tuple[Tensor, Tensor]:
    """Return each channel's mean and biased variance, and move the running ones towards them."""
def bernoulli(
    input: Tensor, p: float | None = None, *, generator: jtorch.Generator | None = None,
    out: Tensor | None = None,
) -> Tensor:
    """Return ones and zeros. The chances of a one are the elements of `input`, or else `p`."""
def bilinear(input1: Tensor, input2: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """Return `input1 @ weight[k] @ input2 + bias[k]` for each output feature `k`."""
def bincount(input: Tensor, weights: Tensor | None = None, minlength: int = 0) -> Tensor:
    """Return how often each integer from 0 up occurs, or the sum of its weights."""
def binomial(count: Tensor, prob: Tensor, generator: jtorch.Generator | None = None) -> Tensor:
    """Return the number of successes in `count` trials, each of chance `prob`."""
def bitwise_and(
    input: Tensor | builtins.complex, other: Tensor | builtins.complex, *,
    out: Tensor | None = None,
) -> Tensor:
    """Return `input & other`."""
def bitwise_left_shift(
    input: Tensor | builtins.complex, other: Tensor | builtins.complex, *,
    out: Tensor | None = None,
) -> Tensor:
    """Return `input << other`."""
def bitwise_not(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return `~input`."""
def bitwise_or(
    input: Tensor | builtins.complex, other: Tensor | builtins.complex, *,
    out: Tensor | None = None,
) -> Tensor:
    """Return `input | other`."""
def bitwise_right_shift(
    input: Tensor | builtins.complex, other: Tensor | builtins.complex, *,
    out: Tensor | None = None,
) -> Tensor:
    """Return `input >> other`."""
def bitwise_xor(
    input: Tensor | builtins.complex, other: Tensor | builtins.complex, *,
    out: Tensor | None = None,
) -> Tensor:
    """Return `input ^ other`."""
def blackman_window(
    window_length: int, periodic: bool = True, *, dtype: DTypeLike | None = None,
    device: DeviceLike | None = None, layout: jtorch.layout | None = None,
    requires_grad: bool | None = None, pin_memory: bool | None = None,
    memory_format: jtorch.memory_format | None = None, out: Tensor | None = None,
    options: jtorch.TensorOptions | None = None,
) -> Tensor:
    """Return Blackman's sum of three cosines."""
def block_diag(*tensors: Tensor) -> Tensor:
    """Return a matrix with the given ones along its diagonal, and zeros elsewhere."""
def bmm(input: Tensor, mat2: Tensor, out_dtype: Any = None, *, out: Tensor | None = None) -> Tensor:
    """Return the products of two equally long batches of matrices."""
def broadcast_shapes(*shapes: Any) -> jtorch.Size:
    """Return the shape that tensors of the given shapes broadcast to."""
def broadcast_tensors(*tensors: Tensor) -> tuple[Tensor, ...]:
    """Return views of the tensors, all expanded to one shape."""
def broadcast_to(input: Tensor, size: Sequence[int]) -> Tensor:
    """Return a view expanded to `size`."""
def bucketize(
    input: Tensor | float, boundaries: Tensor, *, out_int32: bool = False, right: bool = False,
    out: Tensor | None = None,
) -> Tensor:
    """Return the number of sorted boundaries below each value, or with `right` not above it."""
def cartesian_prod(*tensors: Tensor) -> Tensor:
    """Return a row for every way to pick one element from each vector."""
@overload
def cat(tensors: Sequence[Tensor], dim: int = 0, *, out: Tensor | None = None) -> Tensor:
    """Join tensors along an existing dimension. Those of shape `(0,)` are skipped.

    Along `dim`, the result's size is the sum of theirs. Mixed dtypes are promoted.

    Args:
        tensors: A list or tuple of tensors, whose sizes match in every other dimension.
        dim: The dimension along which they are joined.

    Example:
        >>> x = torch.tensor([[1, 2]])
        >>> torch.cat([x, x])
        tensor([[1, 2],
                [1, 2]])
        >>> torch.cat([x, x], dim=1)
        tensor([[1, 2, 1, 2]])
    """
@overload
def cat(tensors: Sequence[Tensor], *, axis: int, out: Tensor | None = None) -> Tensor: ...
def cdist(
    x1: Tensor, x2: Tensor, p: float = 2.0,
    compute_mode: str = "use_mm_for_euclid_dist_if_necessary",
) -> Tensor:
    """Return the `p`-norm distance from each row of `x1` to each row of `x2`."""
def ceil(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Round up."""
def ceil_(input: Tensor) -> Tensor:
    """Apply `ceil` in place, and return this tensor."""
def celu(input: Tensor, alpha: float = 1.0, inplace: bool = False) -> Tensor:
    """Return `input` where it is positive, and `alpha * (exp(input / alpha) - 1)` elsewhere."""
def celu_(input: Tensor, alpha: float = 1.0, inplace: bool = False) -> Tensor:
    """Apply `celu` in place, and return the tensor."""
def chain_matmul(*matrices: Tensor, out: Tensor | None = None) -> Tensor:
    """Multiply matrices in the cheapest order."""
def channel_shuffle(input: Tensor, groups: int, *, out: Tensor | None = None) -> Tensor:
    """Interleave the groups of channels of `(batch, channels, ...)`."""
def cholesky(input: Tensor, upper: bool = False, *, out: Tensor | None = None) -> Tensor:
    """Return the Cholesky factor of a positive-definite matrix."""
def cholesky_inverse(input: Tensor, upper: bool = False, *, out: Tensor | None = None) -> Tensor:
    """Return the inverse of a matrix, given its Cholesky factor."""
def cholesky_solve(
    input: Tensor, input2: Tensor, upper: bool = False, *, out: Tensor | None = None,
) -> Tensor:
    """Solve `A @ X = input`, given the Cholesky factor `input2` of `A`."""
@overload
def chunk(input: Tensor, chunks: int, dim: int = 0) -> tuple[Tensor, ...]:
    """Return at most `chunks` consecutive views along a dimension, equal but for the last."""
@overload
def chunk(input: Tensor, chunks: int, *, axis: int) -> tuple[Tensor, ...]: ...
def clamp(
    input: Tensor, min: Tensor | builtins.complex | None = None,
    max: Tensor | builtins.complex | None = None, *, out: Tensor | None = None,
) -> Tensor:
    """Return `input` raised to at least `min`, then lowered to at most `max`.

    That is `minimum(maximum(input, min), max)`. An element gets a gradient only if it lies within
    the bounds, or on one.

    Args:
        min: A number, a tensor that broadcasts with `input`, or None for no lower bound.
        max: Likewise for the upper bound. At least one bound must be given.

    Example:
        >>> x = torch.tensor([-2, 0, 5])
        >>> x.clamp(-1, 1), torch.clamp(x, min=0)
        (tensor([-1,  0,  1]), tensor([0, 0, 5]))
    """
def clamp_(
    input: Tensor, min: Tensor | builtins.complex | None = None,
    max: Tensor | builtins.complex | None = None,
) -> Tensor:
    """Apply `clamp` in place, and return this tensor."""
def clamp_max(
    input: Tensor, max: Tensor | builtins.complex, *, out: Tensor | None = None,
) -> Tensor:
    """Return `input` lowered to at most `max`."""
def clamp_max_(input: Tensor, max: Tensor | builtins.complex) -> Tensor:
    """Apply `clamp_max` in place, and return this tensor."""
def clamp_min(
    input: Tensor, min: Tensor | builtins.complex, *, out: Tensor | None = None,
) -> Tensor:
    """Return `input` raised to at least `min`."""
def clamp_min_(input: Tensor, min: Tensor | builtins.complex) -> Tensor:
    """Apply `clamp_min` in place, and return this tensor."""
def clip(
    input: Tensor, min: Tensor | builtins.complex | None = None,
    max: Tensor | builtins.complex | None = None, *, out: Tensor | None = None,
) -> Tensor:
    """Return `input` raised to at least `min`, then lowered to at most `max`.

    That is `minimum(maximum(input, min), max)`. An element gets a gradient only if it lies within
    the bounds, or on one.

    Args:
        min: A number, a tensor that broadcasts with `input`, or None for no lower bound.
        max: Likewise for the upper bound. At least one bound must be given.

    Example:
        >>> x = torch.tensor([-2, 0, 5])
        >>> x.clamp(-1, 1), torch.clamp(x, min=0)
        (tensor([-1,  0,  1]), tensor([0, 0, 5]))
    """
def clip_(
    input: Tensor, min: Tensor | builtins.complex | None = None,
    max: Tensor | builtins.complex | None = None,
) -> Tensor:
    """Apply `clamp` in place, and return this tensor."""
def clone(input: Tensor, *, memory_format: jtorch.memory_format | None = ...) -> Tensor:
    """Return a copy that shares no memory with this tensor.

    Gradients flow back through the copy. For one without history, use `detach().clone()`.

    Args:
        memory_format: The copy's order in memory, by default this tensor's.

    Example:
        >>> x = torch.zeros(2)
        >>> x.clone().add_(1), x
        (tensor([1., 1.]), tensor([0., 0.]))
    """
def column_stack(tensors: Sequence[Tensor], *, out: Tensor | None = None) -> Tensor:
    """Join tensors along their second dimension, taking vectors as columns."""
def combinations(input: Tensor, r: int = 2, with_replacement: bool = False) -> Tensor:
    """Return a row for every way to choose `r` elements of a vector."""
def complex(real: Tensor, imag: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return `real + 1j * imag`."""
@overload
def concat(tensors: Sequence[Tensor], dim: int = 0, *, out: Tensor | None = None) -> Tensor:
    """Join tensors along an existing dimension. Those of shape `(0,)` are skipped.

    Along `dim`, the result's size is the sum of theirs. Mixed dtypes are promoted.

    Args:
        tensors: A list or tuple of tensors, whose sizes match in every other dimension.
        dim: The dimension along which they are joined.

    Example:
        >>> x = torch.tensor([[1, 2]])
        >>> torch.cat([x, x])
        tensor([[1, 2],
                [1, 2]])
        >>> torch.cat([x, x], dim=1)
        tensor([[1, 2, 1, 2]])
    """
@overload
def concat(tensors: Sequence[Tensor], *, axis: int, out: Tensor | None = None) -> Tensor: ...
@overload
def concatenate(tensors: Sequence[Tensor], dim: int = 0, *, out: Tensor | None = None) -> Tensor:
    """Join tensors along an existing dimension. Those of shape `(0,)` are skipped.

    Along `dim`, the result's size is the sum of theirs. Mixed dtypes are promoted.

    Args:
        tensors: A list or tuple of tensors, whose sizes match in every other dimension.
        dim: The dimension along which they are joined.

    Example:
        >>> x = torch.tensor([[1, 2]])
        >>> torch.cat([x, x])
        tensor([[1, 2],
                [1, 2]])
        >>> torch.cat([x, x], dim=1)
        tensor([[1, 2, 1, 2]])
    """
@overload
def concatenate(tensors: Sequence[Tensor], *, axis: int, out: Tensor | None = None) -> Tensor: ...
def conj(input: Tensor) -> Tensor:
    """Return a view of the complex conjugates, or a real tensor itself."""
def conj_physical(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return a copy that holds the complex conjugates, or a real tensor itself."""
def conj_physical_(input: Tensor) -> Tensor:
    """Apply `conj_physical` in place, and return this tensor."""
def constant_pad_nd(input: Tensor, pad: Sequence[int], value: float = 0) -> Tensor:
    """Apply `nn.functional.pad` with a constant."""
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
def convolution(
    input: Tensor, weight: Tensor, bias: Tensor | None, stride: Sequence[int],
    padding: Sequence[int], dilation: Sequence[int], transposed: bool,
    output_padding: Sequence[int], groups: int,
) -> Tensor:
    """Apply the convolution, or the transposed one, whose rank is that of `weight`."""
def copysign(
    input: Tensor, other: Tensor | builtins.complex, *, out: Tensor | None = None,
) -> Tensor:
    """Return the magnitudes of `input` with the signs of `other`."""
def corrcoef(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the Pearson correlations of the rows."""
def cos(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the cosines of angles in radians. Integers give floats.

    Example:
        >>> torch.cos(torch.tensor([0.0, torch.pi / 3, torch.pi]))
        tensor([ 1.0000,  0.5000, -1.0000])
    """
def cos_(input: Tensor) -> Tensor:
    """Apply `cos` in place, and return this tensor."""
def cosh(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the hyperbolic cosines."""
def cosh_(input: Tensor) -> Tensor:
    """Apply `cosh` in place, and return this tensor."""
@overload
def cosine_similarity(
    x1: Tensor, x2: Tensor, dim: int = 1, eps: float = 1e-08, *, out: Tensor | None = None,
) -> Tensor:
    """Return the cosine of the angle between vectors along `dim`. Lengths are at least `eps`."""
@overload
def cosine_similarity(
    x1: Tensor, x2: Tensor, *, axis: int, eps: float = 1e-08, out: Tensor | None = None,
) -> Tensor: ...
@overload
def count_nonzero(
    input: Tensor, dim: int | Sequence[int] | None = None, *, out: Tensor | None = None,
) -> Tensor:
    """Return how many elements over `dim` are nonzero."""
@overload
def count_nonzero(
    input: Tensor, *, axis: int | Sequence[int] | None, out: Tensor | None = None,
) -> Tensor: ...
def cov(
    input: Tensor, *, correction: int = 1, fweights: Tensor | None = None,
    aweights: Tensor | None = None, out: Tensor | None = None,
) -> Tensor:
    """Return the covariances of the rows, with optional frequency and importance weights."""
@overload
def cross(
    input: Tensor, other: Tensor, dim: int | None = None, *, out: Tensor | None = None,
) -> Tensor:
    """Return the cross products along `dim`, which defaults to the first of size 3."""
@overload
def cross(
    input: Tensor, other: Tensor, *, axis: int | None, out: Tensor | None = None,
) -> Tensor: ...
@overload
def cummax(
    input: Tensor, dim: int, *, out: Tensor | Sequence[Tensor] | None = None,
) -> jtorch.return_types.cummax:
    """Return the running maxima along `dim`, and the last index at which each was seen."""
@overload
def cummax(
    input: Tensor, *, axis: int, out: Tensor | Sequence[Tensor] | None = None,
) -> jtorch.return_types.cummax: ...
@overload
def cummin(
    input: Tensor, dim: int, *, out: Tensor | Sequence[Tensor] | None = None,
) -> jtorch.return_types.cummin:
    """Return the running minima along `dim`, and the last index at which each was seen."""
@overload
def cummin(
    input: Tensor, *, axis: int, out: Tensor | Sequence[Tensor] | None = None,
) -> jtorch.return_types.cummin: ...
@overload
def cumprod(
    input: Tensor, dim: int, *, dtype: DTypeLike | None = None, out: Tensor | None = None,
) -> Tensor:
    """Return the running products along `dim`."""
@overload
def cumprod(
    input: Tensor, *, axis: int, dtype: DTypeLike | None = None, out: Tensor | None = None,
) -> Tensor: ...
@overload
def cumsum(
    input: Tensor, dim: int, *, dtype: DTypeLike | None = None, out: Tensor | None = None,
) -> Tensor:
    """Return the running sums along `dim`."""
@overload
def cumsum(
    input: Tensor, *, axis: int, dtype: DTypeLike | None = None, out: Tensor | None = None,
) -> Tensor: ...
@overload
def cumulative_trapezoid(
    y: Tensor, x: Tensor | None = None, dim: int = -1, *,
    dx: Tensor | builtins.complex | None = None, out: Tensor | None = None,
) -> Tensor:
    """Return the running integral that `trapezoid` gives the last value of."""
@overload
def cumulative_trapezoid(
    y: Tensor, x: Tensor | None = None, *, axis: int, dx: Tensor | builtins.complex | None = None,
    out: Tensor | None = None,
) -> Tensor: ...
def deg2rad(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Convert degrees to radians."""
def deg2rad_(input: Tensor) -> Tensor:
    """Apply `deg2rad` in place, and return this tensor."""
def dequantize(self: Tensor) -> Tensor:
    """Return the numbers that a quantized tensor stands for, or any other tensor in float32."""
def det(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the determinant of a square matrix."""
def detach(input: Tensor) -> Tensor:
    """Return a tensor on the same memory that has no history.

    No gradient flows back through the result. A write to either tensor changes both.

    Example:
        >>> x = torch.tensor(3.0, requires_grad=True)
        >>> (x * x.detach()).backward()
        >>> x.grad
        tensor(3.)
    """
def detach_(input: Tensor) -> Tensor:
    """Drop this tensor's history."""
def detach_copy(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Like `detach`, but return a contiguous copy in place of a view."""
def diag(input: Tensor, diagonal: int = 0, *, out: Tensor | None = None) -> Tensor:
    """Return the matrix with a vector on a diagonal, or a copy of a matrix's diagonal."""
def diag_embed(
    input: Tensor, offset: int = 0, dim1: int = -2, dim2: int = -1, *, out: Tensor | None = None,
) -> Tensor:
    """Return matrices that hold the last dimension on a diagonal, and zeros elsewhere."""
def diagflat(input: Tensor, offset: int = 0) -> Tensor:
    """Return the matrix with all of a tensor's elements on a diagonal."""
def diagonal(input: Tensor, offset: int = 0, dim1: int = 0, dim2: int = 1) -> Tensor:
    """Return a view of the diagonal of two dimensions, as the last dimension."""
def diagonal_copy(
    input: Tensor, offset: int = 0, dim1: int = 0, dim2: int = 1, *, out: Tensor | None = None,
) -> Tensor:
    """Like `diagonal`, but return a contiguous copy in place of a view."""
def diagonal_scatter(
    input: Tensor, src: Tensor, offset: int = 0, dim1: int = 0, dim2: int = 1,
) -> Tensor:
    """Return a copy that holds `src` on a diagonal."""
@overload
def diff(
    input: Tensor, n: int = 1, dim: int = -1, prepend: Tensor | None = None,
    append: Tensor | None = None, *, out: Tensor | None = None,
) -> Tensor:
    """Return the `n`th differences along `dim`, after joining `prepend` and `append` on."""
@overload
def diff(
    input: Tensor, n: int = 1, *, axis: int, prepend: Tensor | None = None,
    append: Tensor | None = None, out: Tensor | None = None,
) -> Tensor: ...
def digamma(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the derivative of `lgamma`."""
def dist(input: Tensor, other: Tensor, p: float = 2, *, out: Tensor | None = None) -> Tensor:
    """Return the `p`-norm of `input - other`."""
def div(
    input: Tensor | builtins.complex, other: Tensor | builtins.complex, *,
    rounding_mode: str | None = None, out: Tensor | None = None,
) -> Tensor:
    """Return `input / other`, rounded to a whole number if the mode is "floor" or "trunc"."""
def divide(
    input: Tensor | builtins.complex, other: Tensor | builtins.complex, *,
    rounding_mode: str | None = None, out: Tensor | None = None,
) -> Tensor:
    """Return `input / other`, rounded to a whole number if the mode is "floor" or "trunc"."""
def dot(input: Tensor, tensor: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the sum of the products of two vectors' elements."""
def dropout(input: Tensor, p: float, train: bool) -> Tensor:
    """Apply `nn.functional.dropout`."""
def dropout_(input: Tensor, p: float, train: bool) -> Tensor:
    """Apply `dropout` in place, and return the tensor."""
def dsplit(
    input: Tensor, indices_or_sections: SizeOrShape | None = None, **named: Any,
) -> tuple[Tensor, ...]:
    """Return views that divide the third dimension."""
def dstack(tensors: Sequence[Tensor], *, out: Tensor | None = None) -> Tensor:
    """Join tensors along their third dimension."""
def einsum(*args: Any) -> Tensor:
    """Return a sum of products written in Einstein's notation, such as `"ij,jk->ik"`.

    The equation has a letter for each dimension of each operand, then after `->` for each of the
    result's. Operands are multiplied where their letters match, and letters that the result lacks
    are summed over. A letter repeated in one operand takes its diagonal, and `...` stands for any
    number of dimensions. Without `->`, the result has the letters that occur once, sorted.

    Args:
        args: The equation, then the operands. The operands may instead alternate with lists of
            integers that label their dimensions.

    Example:
        >>> queries, keys = torch.ones(8, 5, 16), torch.ones(8, 7, 16)
        >>> torch.einsum("bqd,bkd->bqk", queries, keys).shape
        torch.Size([8, 5, 7])
        >>> torch.einsum("ii", torch.tensor([[1, 2], [3, 4]]))
        tensor(5)
    """
def embedding(
    weight: Tensor, indices: Tensor, padding_idx: int = -1, scale_grad_by_freq: bool = False,
    sparse: bool = False,
) -> Tensor:
    """Apply `nn.functional.embedding`. A negative `padding_idx` means none."""
def empty(
    *sizes: SizeOrShape, size: ShapeLike | None = None, dtype: DTypeLike | None = None,
    device: DeviceLike | None = None, layout: jtorch.layout | None = None,
    requires_grad: bool | None = None, pin_memory: bool | None = None,
    memory_format: jtorch.memory_format | None = None, out: Tensor | None = None,
    options: jtorch.TensorOptions | None = None,
) -> Tensor:
    """Return a tensor whose contents are unspecified.

    Write to every element before reading it.

    Args:
        sizes: The shape, as integers or as one sequence. The keywords are those of `zeros`.

    Example:
        >>> torch.empty(2, 2).fill_(3)
        tensor([[3., 3.],
                [3., 3.]])
    """
def empty_like(
    input: Tensor, *, dtype: DTypeLike | None = None, device: DeviceLike | None = None,
    layout: jtorch.layout | None = None, requires_grad: bool | None = None,
    pin_memory: bool | None = None, memory_format: jtorch.memory_format | None = None,
    out: Tensor | None = None, options: jtorch.TensorOptions | None = None,
) -> Tensor:
    """Return a tensor like `input` whose contents are unspecified."""
def empty_permuted(
    size: Sequence[int], physical_layout: Sequence[int], *, dtype: DTypeLike | None = None,
    device: DeviceLike | None = None, layout: jtorch.layout | None = None,
    requires_grad: bool | None = None, pin_memory: bool | None = None,
    memory_format: jtorch.memory_format | None = None, out: Tensor | None = None,
    options: jtorch.TensorOptions | None = None,
) -> Tensor:
    """Return an unspecified tensor whose dimensions lie in memory in the order given."""
def empty_strided(
    size: ShapeLike, stride: ShapeLike, *, dtype: DTypeLike | None = None,
    device: DeviceLike | None = None, layout: jtorch.layout | None = None,
    requires_grad: bool | None = None, pin_memory: bool | None = None,
    memory_format: jtorch.memory_format | None = None, out: Tensor | None = None,
    options: jtorch.TensorOptions | None = None,
) -> Tensor:
    """Return a tensor with the given strides, whose contents are unspecified."""
def eq(input: Tensor, other: Tensor | builtins.complex, *, out: Tensor | None = None) -> Tensor:
    """Return where `input == other`."""
def equal(input: Tensor, other: Tensor) -> bool:
    """Return whether two tensors have the same shape and the same values.

    NaN equals nothing. `eq` compares element by element, and `allclose` allows for rounding.

    Example:
        >>> x = torch.tensor([1, 2])
        >>> torch.equal(x, x.clone()), torch.equal(x, x.unsqueeze(0))
        (True, False)
    """
def erf(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the error function."""
def erf_(input: Tensor) -> Tensor:
    """Apply `erf` in place, and return this tensor."""
def erfc(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return `1 - erf(input)`, accurately for large inputs."""
def erfc_(input: Tensor) -> Tensor:
    """Apply `erfc` in place, and return this tensor."""
def erfinv(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the inverse of the error function."""
def exp(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return `e ** input`.

    Integers give floats. In float32 it overflows to infinity from about 88.7.

    Example:
        >>> torch.exp(torch.tensor([0.0, 1.0]))
        tensor([1.0000, 2.7183])
    """
def exp2(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return `2 ** input`."""
def exp2_(input: Tensor) -> Tensor:
    """Apply `exp2` in place, and return this tensor."""
def exp_(input: Tensor) -> Tensor:
    """Apply `exp` in place, and return this tensor."""
def expand_copy(
    self: Tensor, *sizes: SizeOrShape, size: ShapeLike | None = None, out: Tensor | None = None,
) -> Tensor:
    """Like `expand`, but return a contiguous copy in place of a view."""
def expm1(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return `exp(input) - 1`, accurately near 0."""
def expm1_(input: Tensor) -> Tensor:
    """Apply `expm1` in place, and return this tensor."""
def eye(
    n: int, m: int | None = None, *, dtype: DTypeLike | None = None,
    device: DeviceLike | None = None, layout: jtorch.layout | None = None,
    requires_grad: bool | None = None, pin_memory: bool | None = None,
    memory_format: jtorch.memory_format | None = None, out: Tensor | None = None,
    options: jtorch.TensorOptions | None = None,
) -> Tensor:
    """Return a matrix of `n` rows and `m` columns, with ones on its diagonal.

    Args:
        n: The number of rows.
        m: The number of columns, by default `n`. The keywords are those of `zeros`.

    Example:
        >>> torch.eye(2, 3)
        tensor([[1., 0., 0.],
                [0., 1., 0.]])
    """
def feature_alpha_dropout(input: Tensor, p: float, train: bool) -> Tensor:
    """Apply `nn.functional.feature_alpha_dropout`."""
def feature_alpha_dropout_(input: Tensor, p: float, train: bool) -> Tensor:
    """Apply `feature_alpha_dropout` in place, and return the tensor."""
def feature_dropout(input: Tensor, p: float, train: bool) -> Tensor:
    """Apply dropout to whole channels of `(batch, channels, ...)`."""
def feature_dropout_(input: Tensor, p: float, train: bool) -> Tensor:
    """Apply `feature_dropout` in place, and return the tensor."""
def fill(input: Tensor, value: Tensor | builtins.complex) -> Tensor:
    """Return a copy of `input` with every element set to `value`."""
def fill_(input: Tensor, value: Tensor | builtins.complex) -> Tensor:
    """Set every element to `value`, a number or a tensor with no dimensions.

    Example:
        >>> x = torch.zeros(2, 2)
        >>> x[0].fill_(7)
        tensor([7., 7.])
        >>> x
        tensor([[7., 7.],
                [0., 0.]])
    """
def fix(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Round towards zero."""
def fix_(input: Tensor) -> Tensor:
    """Apply `trunc` in place, and return this tensor."""
def flatten(input: Tensor, start_dim: int = 0, end_dim: int = -1) -> Tensor:
    """Merge the dimensions from `start_dim` to `end_dim`.

    The result is a view if the layout allows, as with `reshape`.

    Args:
        start_dim: The first dimension to merge. Pass 1 to keep a batch dimension.
        end_dim: The last one, which is included.

    Example:
        >>> images = torch.zeros(8, 3, 4, 4)
        >>> torch.flatten(images, 1).shape, images.flatten().shape
        (torch.Size([8, 48]), torch.Size([384]))
    """
def flip(input: Tensor, *order: SizeOrShape, dims: ShapeLike | None = None) -> Tensor:
    """Return a copy that is reversed along the given dimensions."""
def fliplr(input: Tensor) -> Tensor:
    """Return a copy with the columns reversed."""
def flipud(input: Tensor) -> Tensor:
    """Return a copy with the rows reversed."""
def float_power(
    input: Tensor | builtins.complex, exponent: Tensor | builtins.complex, *,
    out: Tensor | None = None,
) -> Tensor:
    """Return `input` raised to `exponent`, in double precision."""
def floor(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Round down."""
def floor_(input: Tensor) -> Tensor:
    """Apply `floor` in place, and return this tensor."""
def floor_divide(
    input: Tensor | builtins.complex, other: Tensor | builtins.complex, *,
    out: Tensor | None = None,
) -> Tensor:
    """Return `input / other` rounded down, as Python's `//` does."""
def fmax(input: Tensor, other: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the greater of each pair, ignoring NaN."""
def fmin(input: Tensor, other: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the lesser of each pair, ignoring NaN."""
def fmod(input: Tensor, other: Tensor | builtins.complex, *, out: Tensor | None = None) -> Tensor:
    """Return the remainder with the sign of `input`."""
def frac(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the fractional parts, with the signs of `input`."""
def frac_(input: Tensor) -> Tensor:
    """Apply `frac` in place, and return this tensor."""
def frexp(
    input: Tensor, *, out: Tensor | Sequence[Tensor] | None = None,
) -> jtorch.return_types.frexp:
    """Return mantissas in (-1, 1) and exponents such that `input == mantissa * 2 ** exponent`."""
@overload
def frobenius_norm(
    input: Tensor, dim: int | Sequence[int] | None, keepdim: bool = False, *,
    out: Tensor | None = None,
) -> Tensor:
    """Return the 2-norm over `dim`."""
@overload
def frobenius_norm(
    input: Tensor, dim: int | Sequence[int] | None, *, keepdims: bool, out: Tensor | None = None,
) -> Tensor: ...
@overload
def frobenius_norm(
    input: Tensor, *, axis: int | Sequence[int] | None, keepdim: bool = False,
    out: Tensor | None = None,
) -> Tensor: ...
@overload
def frobenius_norm(
    input: Tensor, *, axis: int | Sequence[int] | None, keepdims: bool, out: Tensor | None = None,
) -> Tensor: ...
def from_file(
    filename: Any, shared: bool | None = None, size: int = 0, *, dtype: DTypeLike | None = None,
    device: DeviceLike | None = None, layout: jtorch.layout | None = None,
    requires_grad: bool | None = None, pin_memory: bool | None = None,
    memory_format: jtorch.memory_format | None = None, out: Tensor | None = None,
    options: jtorch.TensorOptions | None = None,
) -> Tensor:
    """Return the first `size` elements of a file. Writes reach the file only if it is `shared`."""
def from_numpy(array: numpy.ndarray, /) -> Tensor:
    """Return a tensor on the same memory as a NumPy array.

    A write to either changes both. The tensor is on the CPU and has the array's shape and dtype,
    so NumPy's usual floats give float64. An array with a negative stride must be copied first.

    Example:
        >>> array = np.array([1.0, 2.0])
        >>> x = torch.from_numpy(array)
        >>> array[0] = 5
        >>> x
        tensor([5., 2.], dtype=torch.float64)
    """
def frombuffer(
    buffer: Any, *, dtype: DTypeLike, count: int = -1, offset: int = 0, requires_grad: bool = False,
) -> Tensor:
    """Return `count` elements on the memory of a buffer, from byte `offset`."""
def full(
    size: ShapeLike, fill_value: Tensor | builtins.complex, *, dtype: DTypeLike | None = None,
    device: DeviceLike | None = None, layout: jtorch.layout | None = None,
    requires_grad: bool | None = None, pin_memory: bool | None = None,
    memory_format: jtorch.memory_format | None = None, out: Tensor | None = None,
    options: jtorch.TensorOptions | None = None,
) -> Tensor:
    """Return a tensor that holds one number throughout.

    Args:
        size: The shape, as a sequence.
        fill_value: The number. Unless `dtype` is given, a bool gives bool, an integer int64 and
            a float the default dtype. The keywords are those of `zeros`.

    Example:
        >>> torch.full((2, 2), 7)
        tensor([[7, 7],
                [7, 7]])
    """
def full_like(
    input: Tensor, fill_value: Tensor | builtins.complex, *, dtype: DTypeLike | None = None,
    device: DeviceLike | None = None, layout: jtorch.layout | None = None,
    requires_grad: bool | None = None, pin_memory: bool | None = None,
    memory_format: jtorch.memory_format | None = None, out: Tensor | None = None,
    options: jtorch.TensorOptions | None = None,
) -> Tensor:
    """Return a tensor like `input` that holds one number throughout."""
@overload
def gather(
    input: Tensor, dim: int, index: Tensor, *, sparse_grad: bool = False, out: Tensor | None = None,
) -> Tensor:
    """Return, for each element of `index`, the input's element at that position along `dim`.

    The result has the shape of `index`. For a matrix and `dim=1`, `result[i, j]` is
    `input[i, index[i, j]]`. Nothing is broadcast.

    Args:
        dim: The dimension that `index` points into.
        index: Integers from 0, in as many dimensions as `input` has. Apart from `dim`, none may
            be larger than the input's.
        sparse_grad: Make the input's gradient a sparse tensor.

    Example:
        >>> scores = torch.tensor([[10, 11, 12], [20, 21, 22]])
        >>> torch.gather(scores, 1, torch.tensor([[2], [0]]))
        tensor([[12],
                [20]])
    """
@overload
def gather(
    input: Tensor, *, axis: int, index: Tensor, sparse_grad: bool = False,
    out: Tensor | None = None,
) -> Tensor: ...
def gcd(input: Tensor, other: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the greatest common divisors."""
def gcd_(input: Tensor, other: Tensor) -> Tensor:
    """Apply `gcd` in place, and return this tensor."""
def ge(input: Tensor, other: Tensor | builtins.complex, *, out: Tensor | None = None) -> Tensor:
    """Return where `input >= other`."""
def geqrf(
    input: Tensor, *, out: Tensor | Sequence[Tensor] | None = None,
) -> jtorch.return_types.geqrf:
    """Return `R` and the reflections that make `Q`, packed as LAPACK does. It has no gradient."""
def ger(input: Tensor, vec2: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the matrix of every product of an element of each vector."""
def get_default_device() -> jtorch.device:
    """Return where factories put tensors unless they are told otherwise."""
def get_device(input: Tensor) -> int:
    """Return the index of the tensor's GPU, or -1."""
@overload
def gradient(
    input: Tensor, *, spacing: Any = None, dim: Any = None, edge_order: int = 1,
) -> tuple[Tensor, ...]:
    """Estimate the derivative along each of `dim`. Each spacing is a step or the coordinates."""
@overload
def gradient(
    input: Tensor, *, spacing: Any = None, axis: Any, edge_order: int = 1,
) -> tuple[Tensor, ...]: ...
def greater(
    input: Tensor, other: Tensor | builtins.complex, *, out: Tensor | None = None,
) -> Tensor:
    """Return where `input > other`."""
def greater_equal(
    input: Tensor, other: Tensor | builtins.complex, *, out: Tensor | None = None,
) -> Tensor:
    """Return where `input >= other`."""
def grid_sampler(
    input: Tensor, grid: Tensor, interpolation_mode: int, padding_mode: int, align_corners: bool,
) -> Tensor:
    """Apply `nn.functional.grid_sample`, with the modes given by number."""
def grid_sampler_2d(
    input: Tensor, grid: Tensor, interpolation_mode: int, padding_mode: int, align_corners: bool,
) -> Tensor:
    """Apply `nn.functional.grid_sample`, with the modes given by number."""
def grid_sampler_3d(
    input: Tensor, grid: Tensor, interpolation_mode: int, padding_mode: int, align_corners: bool,
) -> Tensor:
    """Apply `nn.functional.grid_sample`, with the modes given by number."""
def group_norm(
    input: Tensor, num_groups: int, weight: Tensor | None = None, bias: Tensor | None = None,
    eps: float = 1e-05, cudnn_enabled: bool = True,
) -> Tensor:
    """Apply `nn.functional.group_norm`."""
def gt(input: Tensor, other: Tensor | builtins.complex, *, out: Tensor | None = None) -> Tensor:
    """Return where `input > other`."""
def hamming_window(
    window_length: int, periodic: bool = True, alpha: float = 0.54, beta: float = 0.46, *,
    dtype: DTypeLike | None = None, device: DeviceLike | None = None,
    layout: jtorch.layout | None = None, requires_grad: bool | None = None,
    pin_memory: bool | None = None, memory_format: jtorch.memory_format | None = None,
    out: Tensor | None = None, options: jtorch.TensorOptions | None = None,
) -> Tensor:
    """Return a cosine of amplitude `beta`, raised by `alpha`."""
def hann_window(
    window_length: int, periodic: bool = True, *, dtype: DTypeLike | None = None,
    device: DeviceLike | None = None, layout: jtorch.layout | None = None,
    requires_grad: bool | None = None, pin_memory: bool | None = None,
    memory_format: jtorch.memory_format | None = None, out: Tensor | None = None,
    options: jtorch.TensorOptions | None = None,
) -> Tensor:
    """Return a raised cosine that falls to zero."""
def hardshrink(input: Tensor, lambd: float = 0.5, *, out: Tensor | None = None) -> Tensor:
    """Zero the elements that are within `lambd` of zero."""
@overload
def hash_tensor(
    input: Tensor, dim: int | Sequence[int] | None = None, *, keepdim: bool = False, mode: int = 0,
    out: Tensor | None = None,
) -> Tensor:
    """Return the exclusive or over `dim` of the elements' bits, once widened to 64."""
@overload
def hash_tensor(
    input: Tensor, dim: int | Sequence[int] | None = None, *, keepdims: bool, mode: int = 0,
    out: Tensor | None = None,
) -> Tensor: ...
@overload
def hash_tensor(
    input: Tensor, *, axis: int | Sequence[int] | None, keepdim: bool = False, mode: int = 0,
    out: Tensor | None = None,
) -> Tensor: ...
@overload
def hash_tensor(
    input: Tensor, *, axis: int | Sequence[int] | None, keepdims: bool, mode: int = 0,
    out: Tensor | None = None,
) -> Tensor: ...
def heaviside(input: Tensor, values: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return 0 below zero, `values` at zero and 1 above it."""
def histc(
    input: Tensor, bins: int = 100, min: float = 0, max: float = 0, *, out: Tensor | None = None,
) -> Tensor:
    """Count the elements in equal bins from `min` to `max`, or if those are equal, of all."""
def histogram(
    input: Tensor, bins: Any = 100, *, range: Sequence[float] | None = None,
    weight: Tensor | None = None, density: bool = False,
    out: Tensor | Sequence[Tensor] | None = None,
) -> jtorch.return_types.histogram:
    """Return the counts of the elements in a number of equal bins, or between edges, and those."""
def histogramdd(
    input: Tensor, bins: Any, range: Sequence[float] | None = None, weight: Tensor | None = None,
    density: bool = False,
) -> jtorch.return_types.histogramdd:
    """Count points, whose coordinates lie along the last dimension, in a grid of bins.

    `bins` is a count, or a count or edges for each coordinate. `range` lists each one's two ends.
    """
def hsplit(
    input: Tensor, indices_or_sections: SizeOrShape | None = None, **named: Any,
) -> tuple[Tensor, ...]:
    """Return views that divide a vector, or the second dimension of any other tensor."""
def hstack(tensors: Sequence[Tensor], *, out: Tensor | None = None) -> Tensor:
    """Join vectors end to end, or other tensors along their second dimension."""
def hypot(input: Tensor, other: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return `sqrt(input ** 2 + other ** 2)`, with no overflow on the way."""
def i0(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the modified Bessel function of the first kind, of order 0."""
def i0_(input: Tensor) -> Tensor:
    """Apply `i0` in place, and return this tensor."""
def igamma(input: Tensor, other: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the regularised lower incomplete gamma function."""
def igammac(input: Tensor, other: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the regularised upper incomplete gamma function."""
def imag(input: Tensor) -> Tensor:
    """Return a view of the imaginary parts."""
@overload
def index_add(
    input: Tensor, dim: int, index: Tensor, source: Tensor, *,
    alpha: Tensor | builtins.complex | None = None, out: Tensor | None = None,
) -> Tensor:
    """Add `alpha` times each slice of `source` at its index along `dim`."""
@overload
def index_add(
    input: Tensor, *, axis: int, index: Tensor, source: Tensor,
    alpha: Tensor | builtins.complex | None = None, out: Tensor | None = None,
) -> Tensor: ...
@overload
def index_copy(
    input: Tensor, dim: int, index: Tensor, source: Tensor, *, out: Tensor | None = None,
) -> Tensor:
    """Write each slice of `source` at its index along `dim`."""
@overload
def index_copy(
    input: Tensor, *, axis: int, index: Tensor, source: Tensor, out: Tensor | None = None,
) -> Tensor: ...
@overload
def index_fill(
    input: Tensor, dim: int, index: Tensor, value: Tensor | builtins.complex, *,
    out: Tensor | None = None,
) -> Tensor:
    """Write one number throughout the listed positions of a dimension."""
@overload
def index_fill(
    input: Tensor, *, axis: int, index: Tensor, value: Tensor | builtins.complex,
    out: Tensor | None = None,
) -> Tensor: ...
def index_put(
    input: Tensor, indices: Sequence[Tensor | None], values: Tensor, accumulate: bool = False,
) -> Tensor:
    """Return a copy with `values` written, or added, at `input[indices]`."""
def index_put_(
    input: Tensor, indices: Sequence[Tensor | None], values: Tensor, accumulate: bool = False,
) -> Tensor:
    """Apply `index_put` in place, and return this tensor."""
@overload
def index_reduce(
    input: Tensor, dim: int, index: Tensor, source: Tensor, reduce: str, *,
    include_self: bool = True, out: Tensor | None = None,
) -> Tensor:
    """Reduce the slices of `source` that share an index: "prod", "mean", "amax" or "amin"."""
@overload
def index_reduce(
    input: Tensor, *, axis: int, index: Tensor, source: Tensor, reduce: str,
    include_self: bool = True, out: Tensor | None = None,
) -> Tensor: ...
@overload
def index_select(input: Tensor, dim: int, index: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the positions of a dimension that a vector of indices lists."""
@overload
def index_select(
    input: Tensor, *, axis: int, index: Tensor, out: Tensor | None = None,
) -> Tensor: ...
def inner(input: Tensor, other: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the dot products over the last dimension of both tensors."""
def instance_norm(
    input: Tensor, weight: Tensor | None, bias: Tensor | None, running_mean: Tensor | None,
    running_var: Tensor | None, use_input_stats: bool, momentum: float, eps: float,
    cudnn_enabled: bool,
) -> Tensor:
    """Apply `nn.functional.instance_norm`."""
def int_repr(self: Tensor) -> Tensor:
    """Return the integers of a quantized tensor."""
def inverse(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the inverse of a square matrix."""
def is_complex(input: Tensor) -> bool:
    """Return whether the dtype is complex."""
def is_conj(input: Tensor) -> bool:
    """Return whether `input` is a conjugate view."""
def is_floating_point(input: Tensor) -> bool:
    """Return whether the dtype is a real floating one."""
def is_inference(input: Tensor) -> bool:
    """Return False: a tensor that is made under `inference_mode` is like any other."""
def is_neg(input: Tensor) -> bool:
    """Return False: negations are computed when they are asked for."""
def is_nonzero(input: Tensor) -> bool:
    """Return whether a tensor's only element is not zero."""
def is_same_size(input: Tensor, other: Tensor) -> bool:
    """Return whether two tensors have one shape."""
def is_signed(input: Tensor) -> bool:
    """Return whether the dtype holds negative numbers."""
def is_storage(obj: Any, /) -> bool:
    """Return whether `obj` is a storage."""
def is_tensor(obj: object, /) -> TypeGuard[Tensor]:
    """Return whether `obj` is a tensor."""
def isclose(
    input: Tensor, other: Tensor, rtol: float = 1e-05, atol: float = 1e-08, equal_nan: bool = False,
    *, out: Tensor | None = None,
) -> Tensor:
    """Return where `abs(input - other) <= atol + rtol * abs(other)`."""
def isfinite(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return where `input` is neither infinite nor NaN."""
def isin(
    elements: Tensor | builtins.complex, test_elements: Tensor | builtins.complex, *,
    assume_unique: bool = False, invert: bool = False, out: Tensor | None = None,
) -> Tensor:
    """Return whether each element is among `test_elements`. Neither need be unique."""
def isinf(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return where `input` is infinite."""
def isnan(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return where `input` is NaN."""
def isneginf(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return where `input` is negative infinity."""
def isposinf(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return where `input` is positive infinity."""
def isreal(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return where the imaginary part is zero."""
def istft(
    input: Tensor, n_fft: int, hop_length: int | None = None, win_length: int | None = None,
    window: Tensor | None = None, center: bool = True, normalized: bool = False,
    onesided: bool | None = None, length: int | None = None, return_complex: bool = False,
) -> Tensor:
    """Return the signal whose `stft` is nearest to the given spectra."""
def kaiser_window(
    window_length: int, periodic: bool = True, beta: float = 12.0, *,
    dtype: DTypeLike | None = None, device: DeviceLike | None = None,
    layout: jtorch.layout | None = None, requires_grad: bool | None = None,
    pin_memory: bool | None = None, memory_format: jtorch.memory_format | None = None,
    out: Tensor | None = None, options: jtorch.TensorOptions | None = None,
) -> Tensor:
    """Return Kaiser's window, which a larger `beta` narrows."""
def kron(input: Tensor, other: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the Kronecker product: a copy of `other` scaled by each element of `input`."""
@overload
def kthvalue(
    input: Tensor, k: int, dim: int = -1, keepdim: bool = False, *,
    out: Tensor | Sequence[Tensor] | None = None,
) -> jtorch.return_types.kthvalue:
    """Return the k-th smallest value along a dimension, counting from 1, and its index."""
@overload
def kthvalue(
    input: Tensor, k: int, dim: int = -1, *, keepdims: bool,
    out: Tensor | Sequence[Tensor] | None = None,
) -> jtorch.return_types.kthvalue: ...
@overload
def kthvalue(
    input: Tensor, k: int, *, axis: int, keepdim: bool = False,
    out: Tensor | Sequence[Tensor] | None = None,
) -> jtorch.return_types.kthvalue: ...
@overload
def kthvalue(
    input: Tensor, k: int, *, axis: int, keepdims: bool,
    out: Tensor | Sequence[Tensor] | None = None,
) -> jtorch.return_types.kthvalue: ...
def layer_norm(
    input: Tensor, normalized_shape: Sequence[int], weight: Tensor | None = None,
    bias: Tensor | None = None, eps: float = 1e-05, cudnn_enable: bool = True,
) -> Tensor:
    """Apply `nn.functional.layer_norm`."""
def lcm(input: Tensor, other: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the least common multiples."""
def lcm_(input: Tensor, other: Tensor) -> Tensor:
    """Apply `lcm` in place, and return this tensor."""
def ldexp(input: Tensor, other: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return `input * 2 ** other`."""
def ldexp_(input: Tensor, other: Tensor) -> Tensor:
    """Apply `ldexp` in place, and return this tensor."""
def le(input: Tensor, other: Tensor | builtins.complex, *, out: Tensor | None = None) -> Tensor:
    """Return where `input <= other`."""
def lerp(
    input: Tensor, end: Tensor, weight: Tensor | builtins.complex, *, out: Tensor | None = None,
) -> Tensor:
    """Return `input + weight * (end - input)`."""
def less(input: Tensor, other: Tensor | builtins.complex, *, out: Tensor | None = None) -> Tensor:
    """Return where `input < other`."""
def less_equal(
    input: Tensor, other: Tensor | builtins.complex, *, out: Tensor | None = None,
) -> Tensor:
    """Return where `input <= other`."""
def lgamma(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the logarithm of the gamma function's absolute value."""
def linspace(
    start: Tensor | builtins.complex, end: Tensor | builtins.complex, steps: int, *,
    dtype: DTypeLike | None = None, device: DeviceLike | None = None,
    layout: jtorch.layout | None = None, requires_grad: bool | None = None,
    pin_memory: bool | None = None, memory_format: jtorch.memory_format | None = None,
    out: Tensor | None = None, options: jtorch.TensorOptions | None = None,
) -> Tensor:
    """Return `steps` evenly spaced numbers from `start` to `end`, both included.

    Element `i` is `start + i * (end - start) / (steps - 1)`. The keywords are those of `zeros`.

    Args:
        start: The first number.
        end: The last number, unless `steps` is 1.
        steps: The length of the result.

    Example:
        >>> torch.linspace(0, 1, 5)
        tensor([0.0000, 0.2500, 0.5000, 0.7500, 1.0000])
    """
def log(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the natural logarithms.

    Zero gives `-inf`, and a negative element NaN. Integers give floats. For `log(1 + x)` with a
    small `x`, `log1p` is more accurate.

    Example:
        >>> torch.log(torch.tensor([1.0, 2.0, 0.0]))
        tensor([0.0000, 0.6931,   -inf])
    """
def log10(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the logarithms to base 10."""
def log10_(input: Tensor) -> Tensor:
    """Apply `log10` in place, and return this tensor."""
def log1p(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return `log(1 + input)`, accurately near 0."""
def log1p_(input: Tensor) -> Tensor:
    """Apply `log1p` in place, and return this tensor."""
def log2(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the logarithms to base 2."""
def log2_(input: Tensor) -> Tensor:
    """Apply `log2` in place, and return this tensor."""
def log_(input: Tensor) -> Tensor:
    """Apply `log` in place, and return this tensor."""
@overload
def log_softmax(
    input: Tensor, dim: int, dtype: DTypeLike | None = None, *, out: Tensor | None = None,
) -> Tensor:
    """Return the logarithm of the softmax along `dim`, without overflow."""
@overload
def log_softmax(
    input: Tensor, *, axis: int, dtype: DTypeLike | None = None, out: Tensor | None = None,
) -> Tensor: ...
def logaddexp(input: Tensor, other: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return `log(exp(input) + exp(other))`, with no overflow on the way."""
def logaddexp2(input: Tensor, other: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return `log2(2 ** input + 2 ** other)`, with no overflow on the way."""
@overload
def logcumsumexp(input: Tensor, dim: int, *, out: Tensor | None = None) -> Tensor:
    """Return `log(cumsum(exp(input)))` along `dim`, with no overflow on the way."""
@overload
def logcumsumexp(input: Tensor, *, axis: int, out: Tensor | None = None) -> Tensor: ...
def logdet(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the logarithm of the determinant, which is NaN if that is negative."""
def logical_and(input: Tensor, other: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return where both operands are nonzero."""
def logical_not(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return where `input` is zero."""
def logical_or(input: Tensor, other: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return where either operand is nonzero."""
def logical_xor(input: Tensor, other: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return where exactly one operand is nonzero."""
def logit(input: Tensor, eps: float | None = None, *, out: Tensor | None = None) -> Tensor:
    """Return `log(input / (1 - input))`, after clamping `input` to `[eps, 1 - eps]`."""
def logit_(input: Tensor, eps: float | None = None) -> Tensor:
    """Apply `logit` in place, and return this tensor."""
def logspace(
    start: Tensor | builtins.complex, end: Tensor | builtins.complex, steps: int,
    base: float = 10.0, *, dtype: DTypeLike | None = None, device: DeviceLike | None = None,
    layout: jtorch.layout | None = None, requires_grad: bool | None = None,
    pin_memory: bool | None = None, memory_format: jtorch.memory_format | None = None,
    out: Tensor | None = None, options: jtorch.TensorOptions | None = None,
) -> Tensor:
    """Return `base` to the power of `steps` evenly spaced numbers from `start` to `end`."""
@overload
def logsumexp(
    input: Tensor, dim: int | Sequence[int] | None, keepdim: bool = False, *,
    out: Tensor | None = None,
) -> Tensor:
    """Return `log(sum(exp(input)))` over `dim`, with no overflow on the way."""
@overload
def logsumexp(
    input: Tensor, dim: int | Sequence[int] | None, *, keepdims: bool, out: Tensor | None = None,
) -> Tensor: ...
@overload
def logsumexp(
    input: Tensor, *, axis: int | Sequence[int] | None, keepdim: bool = False,
    out: Tensor | None = None,
) -> Tensor: ...
@overload
def logsumexp(
    input: Tensor, *, axis: int | Sequence[int] | None, keepdims: bool, out: Tensor | None = None,
) -> Tensor: ...
def lt(input: Tensor, other: Tensor | builtins.complex, *, out: Tensor | None = None) -> Tensor:
    """Return where `input < other`."""
def lu(
    A: Tensor, pivot: bool = True, get_infos: bool = False, *,
    out: Tensor | Sequence[Tensor] | None = None,
) -> tuple[Tensor, ...]:
    """Return the packed LU factors and their pivots, and with `get_infos` the first zero pivot."""
def lu_solve(
    input: Tensor, LU_data: Tensor, LU_pivots: Tensor, *, out: Tensor | None = None,
) -> Tensor:
    """Solve `A @ X = input`, given `lu(A)`."""
def lu_unpack(
    LU_data: Tensor, LU_pivots: Tensor, unpack_data: bool = True, unpack_pivots: bool = True, *,
    out: Tensor | Sequence[Tensor] | None = None,
) -> jtorch.return_types.lu_unpack:
    """Return the `P`, `L` and `U` that `lu_factor` packed. Those not asked for are empty."""
def masked_fill(
    input: Tensor, mask: Tensor, value: Tensor | builtins.complex, *, out: Tensor | None = None,
) -> Tensor:
    """Return `input` with `value` where `mask` is true.

    Args:
        mask: A bool tensor that broadcasts with `input`.
        value: A number, or a tensor with no dimensions.

    Example:
        >>> scores = torch.zeros(3)
        >>> scores.masked_fill(torch.tensor([False, False, True]), -torch.inf).softmax(0)
        tensor([0.5000, 0.5000, 0.0000])
    """
def masked_scatter(
    input: Tensor, mask: Tensor, source: Tensor, *, out: Tensor | None = None,
) -> Tensor:
    """Write the elements of `source`, in order, where `mask` is true."""
def masked_select(input: Tensor, mask: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return a vector of the elements where `mask` is true. The two broadcast."""
def matmul(input: Tensor, other: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the matrix product. Leading dimensions broadcast, and vectors count as matrices.

    This is the operator `@`. Shapes `(..., n, k)` and `(..., k, m)` give `(..., n, m)`. A vector
    is a row on the left and a column on the right, and the result lacks that dimension, so two
    vectors give their dot product.

    Args:
        other: The right factor, which must have the dtype of `input`.

    Example:
        >>> torch.matmul(torch.tensor([[1.0, 2.0], [3.0, 4.0]]), torch.tensor([1.0, 10.0]))
        tensor([21., 43.])
        >>> (torch.ones(8, 2, 3) @ torch.ones(3, 5)).shape
        torch.Size([8, 2, 5])
    """
def matrix_exp(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the exponential of a square matrix."""
def matrix_power(input: Tensor, n: int, *, out: Tensor | None = None) -> Tensor:
    """Return a square matrix multiplied by itself `n` times, or its inverse if `n` is negative."""
@overload
def max(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the greatest element, the greatest along `dim` with their indices, or `maximum`.

    With `dim`, the result is a named tuple `(values, indices)`. The first of equal elements is
    chosen, and gets the gradient. NaN counts as the greatest. `amax` takes several dimensions.

    Args:
        dim: The dimension to reduce, which the results lack.
        keepdim: Keep it with size one.
        other: A tensor to compare with, element by element. It may be given in place of `dim`.

    Example:
        >>> x = torch.tensor([[1, 5], [7, 3]])
        >>> x.max()
        tensor(7)
        >>> values, indices = torch.max(x, dim=1)
        >>> values, indices
        (tensor([5, 7]), tensor([1, 0]))
    """
@overload
def max(
    input: Tensor, dim: int, keepdim: bool = False, *, out: Tensor | Sequence[Tensor] | None = None,
) -> jtorch.return_types.max: ...
@overload
def max(input: Tensor, other: Tensor, *, out: Tensor | None = None) -> Tensor: ...
@overload
def max(
    input: Tensor, dim: int, *, keepdims: bool, out: Tensor | Sequence[Tensor] | None = None,
) -> jtorch.return_types.max: ...
@overload
def max(
    input: Tensor, *, axis: int, keepdim: bool = False,
    out: Tensor | Sequence[Tensor] | None = None,
) -> jtorch.return_types.max: ...
@overload
def max(
    input: Tensor, *, axis: int, keepdims: bool, out: Tensor | Sequence[Tensor] | None = None,
) -> jtorch.return_types.max: ...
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
def maximum(input: Tensor, other: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the greater of each pair, or NaN if either is. Ties share the gradient."""
@overload
def mean(
    input: Tensor, dim: int | Sequence[int] | None = None, keepdim: bool = False, *,
    dtype: DTypeLike | None = None, out: Tensor | None = None,
) -> Tensor:
    """Return the mean over `dim`, or of all elements.

    That is the sum divided by the count, so the mean of no elements is NaN.

    Args:
        dim: One dimension or several, which the result lacks.
        keepdim: Keep them with size one, so that the result broadcasts with `input`.
        dtype: The dtype to convert to first. Bools and integers need a floating one.

    Example:
        >>> x = torch.tensor([[1.0, 2.0], [3.0, 4.0]])
        >>> x.mean(), torch.mean(x, dim=1)
        (tensor(2.5000), tensor([1.5000, 3.5000]))
    """
@overload
def mean(
    input: Tensor, dim: int | Sequence[int] | None = None, *, keepdims: bool,
    dtype: DTypeLike | None = None, out: Tensor | None = None,
) -> Tensor: ...
@overload
def mean(
    input: Tensor, *, axis: int | Sequence[int] | None, keepdim: bool = False,
    dtype: DTypeLike | None = None, out: Tensor | None = None,
) -> Tensor: ...
@overload
def mean(
    input: Tensor, *, axis: int | Sequence[int] | None, keepdims: bool,
    dtype: DTypeLike | None = None, out: Tensor | None = None,
) -> Tensor: ...
@overload
def median(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the lower middle value, or NaN if there is one. With `dim`, also its index."""
@overload
def median(
    input: Tensor, dim: int, keepdim: bool = False, *, out: Tensor | Sequence[Tensor] | None = None,
) -> jtorch.return_types.median: ...
@overload
def median(
    input: Tensor, dim: int, *, keepdims: bool, out: Tensor | Sequence[Tensor] | None = None,
) -> jtorch.return_types.median: ...
@overload
def median(
    input: Tensor, *, axis: int, keepdim: bool = False,
    out: Tensor | Sequence[Tensor] | None = None,
) -> jtorch.return_types.median: ...
@overload
def median(
    input: Tensor, *, axis: int, keepdims: bool, out: Tensor | Sequence[Tensor] | None = None,
) -> jtorch.return_types.median: ...
def meshgrid(
    *tensors: Tensor | Sequence[Tensor], indexing: str | None = None,
) -> tuple[Tensor, ...]:
    """Return views of vectors, each spread over the grid that they span together."""
@overload
def min(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the least element, the least along `dim` with their indices, or `minimum`."""
@overload
def min(
    input: Tensor, dim: int, keepdim: bool = False, *, out: Tensor | Sequence[Tensor] | None = None,
) -> jtorch.return_types.min: ...
@overload
def min(input: Tensor, other: Tensor, *, out: Tensor | None = None) -> Tensor: ...
@overload
def min(
    input: Tensor, dim: int, *, keepdims: bool, out: Tensor | Sequence[Tensor] | None = None,
) -> jtorch.return_types.min: ...
@overload
def min(
    input: Tensor, *, axis: int, keepdim: bool = False,
    out: Tensor | Sequence[Tensor] | None = None,
) -> jtorch.return_types.min: ...
@overload
def min(
    input: Tensor, *, axis: int, keepdims: bool, out: Tensor | Sequence[Tensor] | None = None,
) -> jtorch.return_types.min: ...
def minimum(input: Tensor, other: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the lesser of each pair, or NaN if either is. Ties share the gradient."""
def mm(input: Tensor, mat2: Tensor, out_dtype: Any = None, *, out: Tensor | None = None) -> Tensor:
    """Return the product of two matrices."""
@overload
def mode(
    input: Tensor, dim: int = -1, keepdim: bool = False, *,
    out: Tensor | Sequence[Tensor] | None = None,
) -> jtorch.return_types.mode:
    """Return the least of the commonest values along a dimension, and its last index."""
@overload
def mode(
    input: Tensor, dim: int = -1, *, keepdims: bool, out: Tensor | Sequence[Tensor] | None = None,
) -> jtorch.return_types.mode: ...
@overload
def mode(
    input: Tensor, *, axis: int, keepdim: bool = False,
    out: Tensor | Sequence[Tensor] | None = None,
) -> jtorch.return_types.mode: ...
@overload
def mode(
    input: Tensor, *, axis: int, keepdims: bool, out: Tensor | Sequence[Tensor] | None = None,
) -> jtorch.return_types.mode: ...
def moveaxis(
    input: Tensor, source: int | Sequence[int], destination: int | Sequence[int],
) -> Tensor:
    """Return a view with some dimensions moved to new places."""
def movedim(input: Tensor, source: int | Sequence[int], destination: int | Sequence[int]) -> Tensor:
    """Return a view with some dimensions moved to new places."""
def msort(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the values sorted along the first dimension."""
def mul(
    input: Tensor | builtins.complex, other: Tensor | builtins.complex, *,
    out: Tensor | None = None,
) -> Tensor:
    """Return `input * other`."""
def multinomial(
    input: Tensor, num_samples: int, replacement: bool = False, *,
    generator: jtorch.Generator | None = None, out: Tensor | None = None,
) -> Tensor:
    """Return, for each row of weights, the indices of `num_samples` draws.

    An index is drawn with a chance in proportion to its weight. Weights need not add up to 1, but
    must be finite, not negative and not all zero. Shapes `(n,)` and `(rows, n)` give int64
    results of shapes `(num_samples,)` and `(rows, num_samples)`.

    Args:
        num_samples: The number of draws from each row.
        replacement: Let an index be drawn more than once.
        generator: The source of the draws, by default the device's.

    Example:
        >>> weights = torch.tensor([[0.0, 5.0, 0.0], [0.0, 0.0, 0.2]])
        >>> torch.multinomial(weights, 2, replacement=True)
        tensor([[1, 1],
                [2, 2]])
    """
def multiply(
    input: Tensor | builtins.complex, other: Tensor | builtins.complex, *,
    out: Tensor | None = None,
) -> Tensor:
    """Return `input * other`."""
def mv(input: Tensor, vec: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the product of a matrix and a vector."""
def mvlgamma(input: Tensor, p: int, *, out: Tensor | None = None) -> Tensor:
    """Return the logarithm of the multivariate gamma function of dimension `p`."""
def nan_to_num(
    input: Tensor, nan: Tensor | builtins.complex | None = 0.0,
    posinf: Tensor | builtins.complex | None = None,
    neginf: Tensor | builtins.complex | None = None, *, out: Tensor | None = None,
) -> Tensor:
    """Replace NaN and the infinities. By default they become 0 and the extreme finite values."""
def nan_to_num_(
    input: Tensor, nan: Tensor | builtins.complex | None = 0.0,
    posinf: Tensor | builtins.complex | None = None,
    neginf: Tensor | builtins.complex | None = None,
) -> Tensor:
    """Apply `nan_to_num` in place, and return this tensor."""
@overload
def nanmean(
    input: Tensor, dim: int | Sequence[int] | None = None, keepdim: bool = False, *,
    dtype: DTypeLike | None = None, out: Tensor | None = None,
) -> Tensor:
    """Return the mean over `dim` of the elements that are not NaN."""
@overload
def nanmean(
    input: Tensor, dim: int | Sequence[int] | None = None, *, keepdims: bool,
    dtype: DTypeLike | None = None, out: Tensor | None = None,
) -> Tensor: ...
@overload
def nanmean(
    input: Tensor, *, axis: int | Sequence[int] | None, keepdim: bool = False,
    dtype: DTypeLike | None = None, out: Tensor | None = None,
) -> Tensor: ...
@overload
def nanmean(
    input: Tensor, *, axis: int | Sequence[int] | None, keepdims: bool,
    dtype: DTypeLike | None = None, out: Tensor | None = None,
) -> Tensor: ...
@overload
def nanmedian(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Like `median`, but leaving out NaNs."""
@overload
def nanmedian(
    input: Tensor, dim: int, keepdim: bool = False, *, out: Tensor | Sequence[Tensor] | None = None,
) -> jtorch.return_types.nanmedian: ...
@overload
def nanmedian(
    input: Tensor, dim: int, *, keepdims: bool, out: Tensor | Sequence[Tensor] | None = None,
) -> jtorch.return_types.nanmedian: ...
@overload
def nanmedian(
    input: Tensor, *, axis: int, keepdim: bool = False,
    out: Tensor | Sequence[Tensor] | None = None,
) -> jtorch.return_types.nanmedian: ...
@overload
def nanmedian(
    input: Tensor, *, axis: int, keepdims: bool, out: Tensor | Sequence[Tensor] | None = None,
) -> jtorch.return_types.nanmedian: ...
@overload
def nanquantile(
    input: Tensor, q: Tensor | float, dim: int | None = None, keepdim: bool = False, *,
    interpolation: str = "linear", out: Tensor | None = None,
) -> Tensor:
    """Like `quantile`, but leaving out NaNs."""
@overload
def nanquantile(
    input: Tensor, q: Tensor | float, dim: int | None = None, *, keepdims: bool,
    interpolation: str = "linear", out: Tensor | None = None,
) -> Tensor: ...
@overload
def nanquantile(
    input: Tensor, q: Tensor | float, *, axis: int | None, keepdim: bool = False,
    interpolation: str = "linear", out: Tensor | None = None,
) -> Tensor: ...
@overload
def nanquantile(
    input: Tensor, q: Tensor | float, *, axis: int | None, keepdims: bool,
    interpolation: str = "linear", out: Tensor | None = None,
) -> Tensor: ...
@overload
def nansum(
    input: Tensor, dim: int | Sequence[int] | None = None, keepdim: bool = False, *,
    dtype: DTypeLike | None = None, out: Tensor | None = None,
) -> Tensor:
    """Return the sum over `dim`, counting NaN as zero."""
@overload
def nansum(
    input: Tensor, dim: int | Sequence[int] | None = None, *, keepdims: bool,
    dtype: DTypeLike | None = None, out: Tensor | None = None,
) -> Tensor: ...
@overload
def nansum(
    input: Tensor, *, axis: int | Sequence[int] | None, keepdim: bool = False,
    dtype: DTypeLike | None = None, out: Tensor | None = None,
) -> Tensor: ...
@overload
def nansum(
    input: Tensor, *, axis: int | Sequence[int] | None, keepdims: bool,
    dtype: DTypeLike | None = None, out: Tensor | None = None,
) -> Tensor: ...
@overload
def narrow(input: Tensor, dim: int, start: int, length: int) -> Tensor:
    """Return the view of `length` positions of a dimension, from `start`."""
@overload
def narrow(input: Tensor, *, axis: int, start: int, length: int) -> Tensor: ...
@overload
def narrow_copy(
    input: Tensor, dim: int, start: int, length: int, *, out: Tensor | None = None,
) -> Tensor:
    """Like `narrow`, but return a contiguous copy in place of a view."""
@overload
def narrow_copy(
    input: Tensor, *, axis: int, start: int, length: int, out: Tensor | None = None,
) -> Tensor: ...
def native_channel_shuffle(input: Tensor, groups: int, *, out: Tensor | None = None) -> Tensor:
    """Interleave the groups of channels of `(batch, channels, ...)`."""
def ne(input: Tensor, other: Tensor | builtins.complex, *, out: Tensor | None = None) -> Tensor:
    """Return where `input != other`."""
def neg(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return `-input`."""
def neg_(input: Tensor) -> Tensor:
    """Apply `neg` in place, and return this tensor."""
def negative(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return `-input`."""
def negative_(input: Tensor) -> Tensor:
    """Apply `neg` in place, and return this tensor."""
def nextafter(input: Tensor, other: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the floating-point neighbours of `input` in the direction of `other`."""
@overload
def nonzero(
    input: Tensor, *, as_tuple: Literal[False] = False, out: Tensor | None = None,
) -> Tensor:
    """Return the indices of the elements that are not zero: as rows, or a vector a dimension."""
@overload
def nonzero(
    input: Tensor, *, as_tuple: Literal[True], out: Tensor | Sequence[Tensor] | None = None,
) -> tuple[Tensor, ...]: ...
@overload
def nonzero(
    input: Tensor, *, as_tuple: bool, out: Tensor | Sequence[Tensor] | None = None,
) -> Any: ...
def nonzero_static(
    input: Tensor, *, size: int, fill_value: int = -1, out: Tensor | None = None,
) -> Tensor:
    """Like `nonzero`, but cut or filled to `size` rows, so that no value need be read."""
@overload
def norm(
    input: Tensor, p: float | str | None = "fro", dim: int | Sequence[int] | None = None,
    keepdim: bool = False, out: Tensor | None = None, dtype: DTypeLike | None = None,
) -> Tensor:
    """Return the `p`-norm over `dim`, or of all elements. "nuc" is the nuclear norm of matrices.

    For elements `x`, it is `sum(abs(x) ** p) ** (1 / p)`. They must be floating or complex.

    Args:
        p: The order. `"fro"` means 2, `inf` gives the greatest magnitude, and 0 counts the
            elements that are not zero.
        dim: One dimension or several, which the result lacks.
        keepdim: Keep them with size one.
        dtype: A wider dtype to compute in.

    Example:
        >>> x = torch.tensor([[3.0, -4.0], [0.0, 1.0]])
        >>> x.norm(dim=1), x.norm(p=1)
        (tensor([5., 1.]), tensor(8.))
    """
@overload
def norm(
    input: Tensor, p: float | str | None = "fro", dim: int | Sequence[int] | None = None, *,
    keepdims: bool, out: Tensor | None = None, dtype: DTypeLike | None = None,
) -> Tensor: ...
@overload
def norm(
    input: Tensor, p: float | str | None = "fro", *, axis: int | Sequence[int] | None,
    keepdim: bool = False, out: Tensor | None = None, dtype: DTypeLike | None = None,
) -> Tensor: ...
@overload
def norm(
    input: Tensor, p: float | str | None = "fro", *, axis: int | Sequence[int] | None,
    keepdims: bool, out: Tensor | None = None, dtype: DTypeLike | None = None,
) -> Tensor: ...
def normal(
    mean: Tensor | float, std: Tensor | float = 1.0, size: ShapeLike | None = None, *,
    generator: jtorch.Generator | None = None, dtype: DTypeLike | None = None,
    device: DeviceLike | None = None, layout: jtorch.layout | None = None,
    requires_grad: bool | None = None, pin_memory: bool | None = None,
    memory_format: jtorch.memory_format | None = None, out: Tensor | None = None,
    options: jtorch.TensorOptions | None = None,
) -> Tensor:
    """Return normal numbers. `mean` and `std` are tensors that broadcast, or numbers."""
def not_equal(
    input: Tensor, other: Tensor | builtins.complex, *, out: Tensor | None = None,
) -> Tensor:
    """Return where `input != other`."""
@overload
def nuclear_norm(
    input: Tensor, dim: int | Sequence[int] | None = None, keepdim: bool = False, *,
    dtype: DTypeLike | None = None, out: Tensor | None = None,
) -> Tensor:
    """Return the sum of the singular values of the matrices in two dimensions."""
@overload
def nuclear_norm(
    input: Tensor, dim: int | Sequence[int] | None = None, *, keepdims: bool,
    dtype: DTypeLike | None = None, out: Tensor | None = None,
) -> Tensor: ...
@overload
def nuclear_norm(
    input: Tensor, *, axis: int | Sequence[int] | None, keepdim: bool = False,
    dtype: DTypeLike | None = None, out: Tensor | None = None,
) -> Tensor: ...
@overload
def nuclear_norm(
    input: Tensor, *, axis: int | Sequence[int] | None, keepdims: bool,
    dtype: DTypeLike | None = None, out: Tensor | None = None,
) -> Tensor: ...
def numel(input: Tensor) -> int:
    """Return the number of elements, which is the product of the sizes.

    Example:
        >>> torch.zeros(2, 3).numel(), torch.tensor(5).numel()
        (6, 1)
    """
def ones(
    *sizes: SizeOrShape, size: ShapeLike | None = None, dtype: DTypeLike | None = None,
    device: DeviceLike | None = None, layout: jtorch.layout | None = None,
    requires_grad: bool | None = None, pin_memory: bool | None = None,
    memory_format: jtorch.memory_format | None = None, out: Tensor | None = None,
    options: jtorch.TensorOptions | None = None,
) -> Tensor:
    """Return a tensor of ones.

    Args:
        sizes: The shape, as integers or as one sequence. The keywords are those of `zeros`.

    Example:
        >>> torch.ones(2, 3)
        tensor([[1., 1., 1.],
                [1., 1., 1.]])
    """
def ones_like(
    input: Tensor, *, dtype: DTypeLike | None = None, device: DeviceLike | None = None,
    layout: jtorch.layout | None = None, requires_grad: bool | None = None,
    pin_memory: bool | None = None, memory_format: jtorch.memory_format | None = None,
    out: Tensor | None = None, options: jtorch.TensorOptions | None = None,
) -> Tensor:
    """Return a tensor of ones like `input`.

    It has the shape of `input` and, unless keywords of `zeros` say otherwise, its dtype, device
    and memory format. It has no history.

    Example:
        >>> torch.ones_like(torch.zeros(3), dtype=torch.bool)
        tensor([True, True, True])
    """
def orgqr(input: Tensor, input2: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the `Q` that `geqrf` packed."""
def ormqr(
    input: Tensor, input2: Tensor, input3: Tensor, left: bool = True, transpose: bool = False, *,
    out: Tensor | None = None,
) -> Tensor:
    """Multiply `input3` by the `Q` that `geqrf` packed as `input` and `input2`."""
def outer(input: Tensor, vec2: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the matrix of every product of an element of each vector."""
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
def pca_lowrank(
    A: Tensor, q: int | None = None, center: bool = True, niter: int = 2,
) -> tuple[Tensor, Tensor, Tensor]:
    """Estimate the `q` principal components of the rows of `A`, as `svd_lowrank` gives them."""
def pdist(input: Tensor, p: float = 2.0) -> Tensor:
    """Return the `p`-norm distance between each pair of rows, in the upper triangle's order."""
def permute(input: Tensor, *order: SizeOrShape, dims: ShapeLike | None = None) -> Tensor:
    """Return a view with the dimensions reordered.

    Args:
        order: Each dimension once, as integers or as one sequence. Dimension `i` of the result
            is dimension `order[i]` of `input`.

    Example:
        >>> torch.zeros(8, 32, 24, 3).permute(0, 3, 1, 2).shape
        torch.Size([8, 3, 32, 24])
    """
def permute_copy(
    input: Tensor, *order: SizeOrShape, dims: ShapeLike | None = None, out: Tensor | None = None,
) -> Tensor:
    """Like `permute`, but return a contiguous copy in place of a view."""
def pinverse(input: Tensor, rcond: float = 1e-15, *, out: Tensor | None = None) -> Tensor:
    """Return the pseudoinverse, dropping singular values below `rcond` times the largest."""
def pixel_shuffle(input: Tensor, upscale_factor: int, *, out: Tensor | None = None) -> Tensor:
    """Rearrange `(..., C * r * r, H, W)` as `(..., C, H * r, W * r)`."""
def pixel_unshuffle(input: Tensor, downscale_factor: int, *, out: Tensor | None = None) -> Tensor:
    """Rearrange `(..., C, H * r, W * r)` as `(..., C * r * r, H, W)`."""
def poisson(input: Tensor, generator: jtorch.Generator | None = None) -> Tensor:
    """Return Poisson counts, whose rates are the elements of `input`."""
def polar(abs: Tensor, angle: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the complex numbers with the given magnitudes and angles."""
def polygamma(n: int, input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the `n`th derivative of `digamma`."""
def positive(input: Tensor) -> Tensor:
    """Return `input` itself."""
@overload
def pow(input: Tensor, exponent: Tensor | builtins.complex, *, out: Tensor | None = None) -> Tensor:
    """Return `input` raised to `exponent`. Either may be a number.

    The operands broadcast to one shape. A negative base with a fractional exponent gives NaN.

    Args:
        exponent: A tensor or a number. For an integer tensor, it cannot be a negative `int`.

    Example:
        >>> x = torch.tensor([1, 2, 3])
        >>> x.pow(2), torch.pow(2, x)
        (tensor([1, 4, 9]), tensor([2, 4, 8]))
    """
@overload
def pow(input: builtins.complex, exponent: Tensor, *, out: Tensor | None = None) -> Tensor: ...
def prelu(input: Tensor, weight: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Multiply the negative elements by a learnt slope: one in all, or one for each channel."""
@overload
def prod(
    input: Tensor, dim: int | Sequence[int] | None = None, keepdim: bool = False, *,
    dtype: DTypeLike | None = None, out: Tensor | None = None,
) -> Tensor:
    """Return the product over `dim`, or of all elements."""
@overload
def prod(
    input: Tensor, dim: int | Sequence[int] | None = None, *, keepdims: bool,
    dtype: DTypeLike | None = None, out: Tensor | None = None,
) -> Tensor: ...
@overload
def prod(
    input: Tensor, *, axis: int | Sequence[int] | None, keepdim: bool = False,
    dtype: DTypeLike | None = None, out: Tensor | None = None,
) -> Tensor: ...
@overload
def prod(
    input: Tensor, *, axis: int | Sequence[int] | None, keepdims: bool,
    dtype: DTypeLike | None = None, out: Tensor | None = None,
) -> Tensor: ...
def put(
    input: Tensor, index: Tensor, source: Tensor, accumulate: bool = False, *,
    out: Tensor | None = None,
) -> Tensor:
    """Write or add `source` at `index`, counting through the input as if it were one row."""
def qr(
    input: Tensor, some: bool = True, *, out: Tensor | Sequence[Tensor] | None = None,
) -> jtorch.return_types.qr:
    """Return the QR factorisation: reduced with `some`, or else complete."""
@overload
def quantile(
    input: Tensor, q: Tensor | float, dim: int | None = None, keepdim: bool = False, *,
    interpolation: str = "linear", out: Tensor | None = None,
) -> Tensor:
    """Return the values below which the shares `q` of the elements lie."""
@overload
def quantile(
    input: Tensor, q: Tensor | float, dim: int | None = None, *, keepdims: bool,
    interpolation: str = "linear", out: Tensor | None = None,
) -> Tensor: ...
@overload
def quantile(
    input: Tensor, q: Tensor | float, *, axis: int | None, keepdim: bool = False,
    interpolation: str = "linear", out: Tensor | None = None,
) -> Tensor: ...
@overload
def quantile(
    input: Tensor, q: Tensor | float, *, axis: int | None, keepdims: bool,
    interpolation: str = "linear", out: Tensor | None = None,
) -> Tensor: ...
def quantize_per_channel(
    input: Tensor, scales: Tensor, zero_points: Tensor, axis: int, dtype: jtorch.dtype,
) -> Tensor:
    """Like `quantize_per_tensor`, with a scale and a zero point for each slice along `axis`."""
def quantize_per_tensor(
    input: Tensor, scale: float, zero_point: int, dtype: jtorch.dtype,
) -> Tensor:
    """Return `round(input / scale) + zero_point`, clamped to `qint8`, `quint8` or `qint32`."""
def rad2deg(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Convert radians to degrees."""
def rad2deg_(input: Tensor) -> Tensor:
    """Apply `rad2deg` in place, and return this tensor."""
def rand(
    *sizes: SizeOrShape, size: ShapeLike | None = None, generator: jtorch.Generator | None = None,
    dtype: DTypeLike | None = None, device: DeviceLike | None = None,
    layout: jtorch.layout | None = None, requires_grad: bool | None = None,
    pin_memory: bool | None = None, memory_format: jtorch.memory_format | None = None,
    out: Tensor | None = None, options: jtorch.TensorOptions | None = None,
) -> Tensor:
    """Return a tensor of numbers that are uniform in [0, 1).

    Args:
        sizes: The shape, as integers or as one sequence.
        generator: The source of the numbers, by default the device's, which `manual_seed` seeds.
            The other keywords are those of `zeros`.

    Example:
        >>> torch.rand(3, generator=torch.Generator().manual_seed(0))
        tensor([0.4963, 0.7682, 0.0885])
    """
def rand_like(
    input: Tensor, *, generator: jtorch.Generator | None = None, dtype: DTypeLike | None = None,
    device: DeviceLike | None = None, layout: jtorch.layout | None = None,
    requires_grad: bool | None = None, pin_memory: bool | None = None,
    memory_format: jtorch.memory_format | None = None, out: Tensor | None = None,
    options: jtorch.TensorOptions | None = None,
) -> Tensor:
    """Return a tensor like `input` of numbers that are uniform in [0, 1)."""
@overload
def randint(
    high: SupportsIndex, size: ShapeLike, *, generator: jtorch.Generator | None = None,
    dtype: DTypeLike | None = None, device: DeviceLike | None = None,
    layout: jtorch.layout | None = None, requires_grad: bool | None = None,
    pin_memory: bool | None = None, memory_format: jtorch.memory_format | None = None,
    out: Tensor | None = None, options: jtorch.TensorOptions | None = None,
) -> Tensor:
    """Return integers in [low, high): `randint(high, size)` or `randint(low, high, size)`.

    Args:
        low: The least value, by default 0.
        high: One more than the greatest value.
        size: The shape, as a tuple or a list.
        generator: The source of the numbers, by default the device's. The other keywords are
            those of `zeros`, but the dtype defaults to int64.

    Example:
        >>> torch.randint(1, 7, (2, 3), generator=torch.Generator().manual_seed(0))
        tensor([[3, 4, 6],
                [1, 2, 4]])
    """
@overload
def randint(
    low: SupportsIndex, high: SupportsIndex, size: ShapeLike, *,
    generator: jtorch.Generator | None = None, dtype: DTypeLike | None = None,
    device: DeviceLike | None = None, layout: jtorch.layout | None = None,
    requires_grad: bool | None = None, pin_memory: bool | None = None,
    memory_format: jtorch.memory_format | None = None, out: Tensor | None = None,
    options: jtorch.TensorOptions | None = None,
) -> Tensor: ...
def randint_like(
    input: Tensor, *bounds: SupportsIndex, low: int | None = None, high: int | None = None,
    generator: jtorch.Generator | None = None, dtype: DTypeLike | None = None,
    device: DeviceLike | None = None, layout: jtorch.layout | None = None,
    requires_grad: bool | None = None, pin_memory: bool | None = None,
    memory_format: jtorch.memory_format | None = None, out: Tensor | None = None,
    options: jtorch.TensorOptions | None = None,
) -> Tensor:
    """Return a tensor like `input` of integers below `high`, or from `low` up to `high`."""
def randn(
    *sizes: SizeOrShape, size: ShapeLike | None = None, generator: jtorch.Generator | None = None,
    dtype: DTypeLike | None = None, device: DeviceLike | None = None,
    layout: jtorch.layout | None = None, requires_grad: bool | None = None,
    pin_memory: bool | None = None, memory_format: jtorch.memory_format | None = None,
    out: Tensor | None = None, options: jtorch.TensorOptions | None = None,
) -> Tensor:
    """Return a tensor of standard normal numbers.

    Their mean is 0 and their variance 1. For others, use `mean + std * randn(...)`.

    Args:
        sizes: The shape, as integers or as one sequence.
        generator: The source of the numbers, by default the device's, which `manual_seed` seeds.
            The other keywords are those of `zeros`.

    Example:
        >>> torch.randn(3, generator=torch.Generator().manual_seed(0))
        tensor([ 1.5410, -0.2934, -2.1788])
    """
def randn_like(
    input: Tensor, *, generator: jtorch.Generator | None = None, dtype: DTypeLike | None = None,
    device: DeviceLike | None = None, layout: jtorch.layout | None = None,
    requires_grad: bool | None = None, pin_memory: bool | None = None,
    memory_format: jtorch.memory_format | None = None, out: Tensor | None = None,
    options: jtorch.TensorOptions | None = None,
) -> Tensor:
    """Return a tensor like `input` of standard normal numbers."""
def randperm(
    n: int, *, generator: jtorch.Generator | None = None, dtype: DTypeLike | None = None,
    device: DeviceLike | None = None, layout: jtorch.layout | None = None,
    requires_grad: bool | None = None, pin_memory: bool | None = None,
    memory_format: jtorch.memory_format | None = None, out: Tensor | None = None,
    options: jtorch.TensorOptions | None = None,
) -> Tensor:
    """Return the integers below `n` in random order.

    Args:
        n: The length of the result.
        generator: The source of the order, by default the device's. The other keywords are those
            of `zeros`, but the dtype defaults to int64.

    Example:
        >>> torch.randperm(5, generator=torch.Generator().manual_seed(0))
        tensor([4, 0, 1, 3, 2])
    """
def range(
    start: float, end: float, step: float = 1, *, dtype: DTypeLike | None = None,
    device: DeviceLike | None = None, layout: jtorch.layout | None = None,
    requires_grad: bool | None = None, pin_memory: bool | None = None,
    memory_format: jtorch.memory_format | None = None, out: Tensor | None = None,
    options: jtorch.TensorOptions | None = None,
) -> Tensor:
    """Like `arange`, but `end` is included, and the default dtype is always floating."""
def ravel(input: Tensor) -> Tensor:
    """Return the elements as one contiguous dimension."""
def real(input: Tensor) -> Tensor:
    """Return a view of the real parts."""
def reciprocal(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return `1 / input`."""
def reciprocal_(input: Tensor) -> Tensor:
    """Apply `reciprocal` in place, and return this tensor."""
def relu(input: Tensor, inplace: bool = False) -> Tensor:
    """Return `max(input, 0)`.

    The gradient is 1 for positive elements and 0 for the rest.

    Args:
        inplace: Write the result into `input`.

    Example:
        >>> F.relu(torch.tensor([-1.0, 0.0, 2.0]))
        tensor([0., 0., 2.])
    """
def relu_(input: Tensor, inplace: bool = False) -> Tensor:
    """Apply `relu` in place, and return the tensor."""
def remainder(
    input: Tensor | builtins.complex, other: Tensor | builtins.complex, *,
    out: Tensor | None = None,
) -> Tensor:
    """Return the remainder with the sign of `other`, as Python's `%` does."""
@overload
def renorm(
    input: Tensor, p: float, dim: int, maxnorm: Tensor | builtins.complex, *,
    out: Tensor | None = None,
) -> Tensor:
    """Scale down each slice along `dim` whose `p`-norm exceeds `maxnorm`."""
@overload
def renorm(
    input: Tensor, p: float, *, axis: int, maxnorm: Tensor | builtins.complex,
    out: Tensor | None = None,
) -> Tensor: ...
@overload
def repeat_interleave(
    input: Tensor, repeats: Tensor | int | None = None, dim: int | None = None, *,
    output_size: int | None = None,
) -> Tensor:
    """Repeat each position of a dimension, all equally or each by its own count.

    Given counts alone, return each one's index that many times.

    Args:
        repeats: One count, or a vector with a count for each position. A vector has to be read,
            which runs the queued work.
        dim: The dimension that grows. Without it, `input` is flattened first.
        output_size: The size that the result must have along `dim`.

    Example:
        >>> x = torch.tensor([1, 2, 3])
        >>> x.repeat_interleave(2)
        tensor([1, 1, 2, 2, 3, 3])
        >>> torch.repeat_interleave(x, torch.tensor([2, 0, 1]))
        tensor([1, 1, 3])
    """
@overload
def repeat_interleave(
    input: Tensor, repeats: Tensor | int | None = None, *, axis: int | None,
    output_size: int | None = None,
) -> Tensor: ...
def reshape(input: Tensor, *sizes: SizeOrShape, shape: ShapeLike | None = None) -> Tensor:
    """Return the elements in another shape: a view if the layout allows, or else a copy.

    The elements keep their row-major order.

    Args:
        sizes: The new shape, as integers or as one sequence. One size may be -1, and is then
            worked out from the number of elements.

    Example:
        >>> torch.arange(6).reshape(-1, 3)
        tensor([[0, 1, 2],
                [3, 4, 5]])
    """
def resize_as_(
    input: Tensor, the_template: Tensor, *, memory_format: jtorch.memory_format | None = None,
) -> Tensor:
    """Take the shape of another tensor, as `resize_` does."""
def resolve_conj(input: Tensor) -> Tensor:
    """Return a copy of a conjugate view, or any other tensor itself."""
def resolve_neg(input: Tensor) -> Tensor:
    """Return `input`, which never has a negation pending."""
def result_type(tensor: Any, other: Any) -> jtorch.dtype:
    """Return the dtype that arithmetic on two tensors or numbers would have."""
def rms_norm(
    input: Tensor, normalized_shape: Sequence[int], weight: Tensor | None = None,
    eps: float | None = None, *, out: Tensor | None = None,
) -> Tensor:
    """Divide by the root mean square over the trailing `normalized_shape`, then scale."""
def roll(
    input: Tensor, shifts: int | Sequence[int], dims: int | Sequence[int] | None = None, *,
    out: Tensor | None = None,
) -> Tensor:
    """Shift elements along dimensions, wrapping round. Without `dims`, shift them as one row."""
def rot90(
    input: Tensor, k: int = 1, dims: Sequence[int] = (0, 1), *, out: Tensor | None = None,
) -> Tensor:
    """Rotate by `k` quarter turns, from the first of two dimensions towards the second."""
def round(input: Tensor, *, decimals: int = 0, out: Tensor | None = None) -> Tensor:
    """Round to `decimals` places, with halves going to the even neighbour."""
def round_(input: Tensor, *, decimals: int = 0) -> Tensor:
    """Apply `round` in place, and return this tensor."""
def row_stack(tensors: Sequence[Tensor], *, out: Tensor | None = None) -> Tensor:
    """Join tensors along their first dimension, taking vectors as rows."""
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
def rsqrt(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return `1 / sqrt(input)`."""
def rsqrt_(input: Tensor) -> Tensor:
    """Apply `rsqrt` in place, and return this tensor."""
def rsub(
    input: Tensor, other: Tensor | builtins.complex, alpha: Tensor | builtins.complex | None = None,
    *, out: Tensor | None = None,
) -> Tensor:
    """Return `other - alpha * input`."""
def scalar_tensor(
    s: Tensor | builtins.complex, *, dtype: DTypeLike | None = None,
    device: DeviceLike | None = None, layout: jtorch.layout | None = None,
    requires_grad: bool | None = None, pin_memory: bool | None = None,
    memory_format: jtorch.memory_format | None = None, out: Tensor | None = None,
    options: jtorch.TensorOptions | None = None,
) -> Tensor:
    """Return a number as a tensor with no dimensions, by default of the default dtype."""
@overload
def scatter(
    input: Tensor, dim: int, index: Tensor, src: Tensor | builtins.complex | None = None, *,
    value: Tensor | builtins.complex | None = None, reduce: str | None = None,
    out: Tensor | None = None,
) -> Tensor:
    """Write each element of `src`, or one number, at its index along `dim`. It undoes `gather`."""
@overload
def scatter(
    input: Tensor, *, axis: int, index: Tensor, src: Tensor | builtins.complex | None = None,
    value: Tensor | builtins.complex | None = None, reduce: str | None = None,
    out: Tensor | None = None,
) -> Tensor: ...
@overload
def scatter_add(
    input: Tensor, dim: int, index: Tensor, src: Tensor, *, out: Tensor | None = None,
) -> Tensor:
    """Add each element of `src` at its index along `dim`."""
@overload
def scatter_add(
    input: Tensor, *, axis: int, index: Tensor, src: Tensor, out: Tensor | None = None,
) -> Tensor: ...
@overload
def scatter_reduce(
    input: Tensor, dim: int, index: Tensor, src: Tensor, reduce: str, *, include_self: bool = True,
    out: Tensor | None = None,
) -> Tensor:
    """Reduce the elements of `src` that share an index along `dim`, and write the results there.

    `reduce` is "sum", "prod", "mean", "amax" or "amin".
    """
@overload
def scatter_reduce(
    input: Tensor, *, axis: int, index: Tensor, src: Tensor, reduce: str, include_self: bool = True,
    out: Tensor | None = None,
) -> Tensor: ...
def searchsorted(
    sorted_sequence: Tensor, input: Tensor | float, *, out_int32: bool = False, right: bool = False,
    side: str | None = None, sorter: Tensor | None = None, out: Tensor | None = None,
) -> Tensor:
    """Return where each value would go in a sorted row: before its equals, or after if `right`."""
@overload
def select(input: Tensor, dim: int, index: int) -> Tensor:
    """Return the view at one position of a dimension, without that dimension."""
@overload
def select(input: Tensor, *, axis: int, index: int) -> Tensor: ...
@overload
def select_copy(input: Tensor, dim: int, index: int, *, out: Tensor | None = None) -> Tensor:
    """Like `select`, but return a contiguous copy in place of a view."""
@overload
def select_copy(input: Tensor, *, axis: int, index: int, out: Tensor | None = None) -> Tensor: ...
@overload
def select_scatter(input: Tensor, src: Tensor, dim: int, index: int) -> Tensor:
    """Return a copy that holds `src` at one position of a dimension."""
@overload
def select_scatter(input: Tensor, src: Tensor, *, axis: int, index: int) -> Tensor: ...
def selu(input: Tensor, inplace: bool = False) -> Tensor:
    """Apply the scaled ELU that keeps a mean of 0 and a variance of 1."""
def selu_(input: Tensor, inplace: bool = False) -> Tensor:
    """Apply `selu` in place, and return the tensor."""
def set_default_device(device: DeviceLike | None) -> None:
    """Set where this thread's factories put tensors. None restores the CPU."""
def set_default_tensor_type(t: Any, /) -> None:
    """Set the default dtype, and this thread's default device, from a legacy class or its name."""
def sgn(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return `input / abs(input)`, or 0 at 0. This is `sign` extended to complex numbers."""
def sigmoid(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return `1 / (1 + exp(-input))`.

    It turns logits into probabilities, element by element. `logit` is its inverse.

    Example:
        >>> torch.sigmoid(torch.tensor([-2.0, 0.0, 2.0]))
        tensor([0.1192, 0.5000, 0.8808])
    """
def sigmoid_(input: Tensor) -> Tensor:
    """Apply `sigmoid` in place, and return this tensor."""
def sign(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return -1, 0 or 1 for negative, zero or positive elements."""
def signbit(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return whether each element's sign bit is set, as that of `-0.0` is."""
def sin(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the sines of angles in radians. Integers give floats.

    Example:
        >>> torch.sin(torch.tensor([0.0, torch.pi / 6, torch.pi / 2]))
        tensor([0.0000, 0.5000, 1.0000])
    """
def sin_(input: Tensor) -> Tensor:
    """Apply `sin` in place, and return this tensor."""
def sinc(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return `sin(pi * input) / (pi * input)`, or 1 at 0."""
def sinc_(input: Tensor) -> Tensor:
    """Apply `sinc` in place, and return this tensor."""
def sinh(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the hyperbolic sines."""
def sinh_(input: Tensor) -> Tensor:
    """Apply `sinh` in place, and return this tensor."""
@overload
def slice_copy(
    input: Tensor, dim: int = 0, start: Any = None, end: Any = None, step: int = 1, *,
    out: Tensor | None = None,
) -> Tensor:
    """Like `slice`, but return a contiguous copy in place of a view."""
@overload
def slice_copy(
    input: Tensor, *, axis: int, start: Any = None, end: Any = None, step: int = 1,
    out: Tensor | None = None,
) -> Tensor: ...
@overload
def slice_scatter(
    input: Tensor, src: Tensor, dim: int = 0, start: int | None = None, end: int | None = None,
    step: int = 1,
) -> Tensor:
    """Return a copy that holds `src` in a slice of a dimension."""
@overload
def slice_scatter(
    input: Tensor, src: Tensor, *, axis: int, start: int | None = None, end: int | None = None,
    step: int = 1,
) -> Tensor: ...
def slogdet(
    input: Tensor, *, out: Tensor | Sequence[Tensor] | None = None,
) -> jtorch.return_types.slogdet:
    """Return the determinant's sign, and the logarithm of its magnitude."""
@overload
def softmax(
    input: Tensor, dim: int, dtype: DTypeLike | None = None, *, out: Tensor | None = None,
) -> Tensor:
    """Return `exp(input)`, scaled to sum to 1 along `dim`.

    Each element is `exp(x) / sum(exp(x))`. The maximum is subtracted first, so nothing overflows.

    Args:
        dim: The dimension along which the result adds up to 1.
        dtype: The dtype to convert to first.

    Example:
        >>> torch.softmax(torch.tensor([[0.0, 0.0], [1.0, 3.0]]), dim=1)
        tensor([[0.5000, 0.5000],
                [0.1192, 0.8808]])
    """
@overload
def softmax(
    input: Tensor, *, axis: int, dtype: DTypeLike | None = None, out: Tensor | None = None,
) -> Tensor: ...
@overload
def sort(
    input: Tensor, dim: int = -1, descending: bool = False, stable: bool | None = False, *,
    out: Tensor | Sequence[Tensor] | None = None,
) -> jtorch.return_types.sort:
    """Return the values sorted along a dimension, and their indices. The sort is always stable.

    The result is a named tuple `(values, indices)` of two tensors with the shape of `input`, and
    `values` is `gather(input, dim, indices)`. NaN counts as the greatest.

    Args:
        dim: The dimension to sort along.
        descending: Put the greatest first.
        stable: Has no effect: equal elements always keep their order.

    Example:
        >>> values, indices = torch.tensor([30, 10, 20]).sort()
        >>> values, indices
        (tensor([10, 20, 30]), tensor([1, 2, 0]))
    """
@overload
def sort(
    input: Tensor, *, axis: int, descending: bool = False, stable: bool | None = False,
    out: Tensor | Sequence[Tensor] | None = None,
) -> jtorch.return_types.sort: ...
def sparse_compressed_tensor(
    compressed_indices: Any, plain_indices: Any, values: Any, size: ShapeLike | None = None, *,
    dtype: DTypeLike | None = None, layout: jtorch.layout | None = None,
    device: DeviceLike | None = None, pin_memory: bool = False, requires_grad: bool = False,
    check_invariants: bool | None = None,
) -> Tensor:
    """Return a tensor in the layout `sparse_csr` or `sparse_csc`.

    Indices are always checked against the size. With `check_invariants`, those of each row or
    column must also be sorted and distinct.
    """
def sparse_coo_tensor(
    indices: Any = None, values: Any = None, size: ShapeLike | None = None, *,
    dtype: DTypeLike | None = None, device: DeviceLike | None = None, pin_memory: bool = False,
    requires_grad: bool = False, check_invariants: bool | None = None,
    is_coalesced: bool | None = None, options: Any = None,
) -> Tensor:
    """Return the tensor with `values` at the coordinates that are the columns of `indices`.

    Given only a size, it has no entries. Coordinates are always checked against the size.
    """
def sparse_csc_tensor(
    ccol_indices: Any, row_indices: Any, values: Any, size: ShapeLike | None = None, **options: Any,
) -> Tensor:
    """Like `sparse_csr_tensor`, with the entries listed column by column."""
def sparse_csr_tensor(
    crow_indices: Any, col_indices: Any, values: Any, size: ShapeLike | None = None, **options: Any,
) -> Tensor:
    """Return the matrix whose row `i` has the entries from `crow_indices[i]` to the next start.

    The keywords are those of `sparse_compressed_tensor`.

    Example:
        >>> torch.sparse_csr_tensor([0, 2, 3], [0, 2, 1], [1.0, 2.0, 3.0]).to_dense()
        tensor([[1., 0., 2.],
                [0., 3., 0.]])
    """
@overload
def split(
    tensor: Tensor, split_size_or_sections: SizeOrShape | None = None, dim: int = 0, *,
    split_size: SizeOrShape | None = None,
) -> tuple[Tensor, ...]:
    """Return consecutive views along a dimension, of one size or of listed sizes.

    To ask for a number of pieces instead, use `chunk`.

    Args:
        split_size_or_sections: The size of each piece, of which the last may be smaller, or a
            list of sizes that add up to the dimension's.
        dim: The dimension to cut.

    Example:
        >>> torch.arange(5).split(2)
        (tensor([0, 1]), tensor([2, 3]), tensor([4]))
        >>> torch.arange(5).split([1, 4])
        (tensor([0]), tensor([1, 2, 3, 4]))
    """
@overload
def split(
    tensor: Tensor, split_size_or_sections: SizeOrShape | None = None, *, axis: int,
    split_size: SizeOrShape | None = None,
) -> tuple[Tensor, ...]: ...
@overload
def split_copy(
    tensor: Tensor, split_size_or_sections: SizeOrShape | None = None, dim: int = 0, *,
    split_size: SizeOrShape | None = None, out: Tensor | Sequence[Tensor] | None = None,
) -> tuple[Tensor, ...]:
    """Like `split`, but return a contiguous copy in place of a view."""
@overload
def split_copy(
    tensor: Tensor, split_size_or_sections: SizeOrShape | None = None, *, axis: int,
    split_size: SizeOrShape | None = None, out: Tensor | Sequence[Tensor] | None = None,
) -> tuple[Tensor, ...]: ...
@overload
def split_with_sizes(input: Tensor, split_sizes: ShapeLike, dim: int = 0) -> tuple[Tensor, ...]:
    """Return consecutive views of the given sizes along a dimension."""
@overload
def split_with_sizes(input: Tensor, split_sizes: ShapeLike, *, axis: int) -> tuple[Tensor, ...]: ...
@overload
def split_with_sizes_copy(
    input: Tensor, split_sizes: ShapeLike, dim: int = 0, *,
    out: Tensor | Sequence[Tensor] | None = None,
) -> tuple[Tensor, ...]:
    """Like `split_with_sizes`, but return a contiguous copy in place of a view."""
@overload
def split_with_sizes_copy(
    input: Tensor, split_sizes: ShapeLike, *, axis: int,
    out: Tensor | Sequence[Tensor] | None = None,
) -> tuple[Tensor, ...]: ...
def spmm(left: Any, right: Any) -> Tensor:
    """Return the product of two matrices, which is sparse if both of them are."""
def sqrt(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the square roots.

    A negative element gives NaN, and the gradient at zero is infinite. Integers give floats.

    Example:
        >>> torch.sqrt(torch.tensor([4.0, 2.0, -1.0]))
        tensor([2.0000, 1.4142,    nan])
    """
def sqrt_(input: Tensor) -> Tensor:
    """Apply `sqrt` in place, and return this tensor."""
def square(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return `input ** 2`."""
def square_(input: Tensor) -> Tensor:
    """Apply `square` in place, and return this tensor."""
@overload
def squeeze(input: Tensor, dim: int | Sequence[int] | None = None, *more: int) -> Tensor:
    """Return a view without those of the given dimensions, or of all, that have size one.

    Args:
        dim: One dimension or several. Any whose size is not one stays. Without `dim`, a batch
            of one loses its batch dimension too.

    Example:
        >>> x = torch.zeros(1, 3, 1)
        >>> x.squeeze().shape, x.squeeze(-1).shape
        (torch.Size([3]), torch.Size([1, 3]))
    """
@overload
def squeeze(input: Tensor, *, axis: int | Sequence[int] | None) -> Tensor: ...
@overload
def squeeze_copy(
    input: Tensor, dim: int | Sequence[int] | None = None, *more: int, out: Tensor | None = None,
) -> Tensor:
    """Like `squeeze`, but return a contiguous copy in place of a view."""
@overload
def squeeze_copy(
    input: Tensor, *, axis: int | Sequence[int] | None, out: Tensor | None = None,
) -> Tensor: ...
@overload
def stack(tensors: Sequence[Tensor], dim: int = 0, *, out: Tensor | None = None) -> Tensor:
    """Join tensors of one shape along a new dimension.

    Args:
        tensors: A list or tuple of tensors.
        dim: The new dimension's position in the result. Its size is `len(tensors)`.

    Example:
        >>> x, y = torch.tensor([1, 2, 3]), torch.tensor([4, 5, 6])
        >>> torch.stack([x, y])
        tensor([[1, 2, 3],
                [4, 5, 6]])
        >>> torch.stack([x, y], dim=1).shape
        torch.Size([3, 2])
    """
@overload
def stack(tensors: Sequence[Tensor], *, axis: int, out: Tensor | None = None) -> Tensor: ...
@overload
def std(
    input: Tensor, dim: int | Sequence[int] | None = None, unbiased: bool | None = None,
    keepdim: bool = False, *, correction: float | None = None, out: Tensor | None = None,
) -> Tensor:
    """Return the standard deviation over `dim`, or of all elements.

    For `n` elements `x`, it is `sqrt(sum((x - mean(x)) ** 2) / (n - correction))`.

    Args:
        dim: One dimension or several, which the result lacks.
        unbiased: Another way to give a correction of 1 (True) or 0 (False).
        keepdim: Keep the dimensions with size one.
        correction: By default 1, where NumPy's is 0.

    Example:
        >>> x = torch.tensor([1.0, 3.0])
        >>> x.std(), x.std(correction=0)
        (tensor(1.4142), tensor(1.))
    """
@overload
def std(
    input: Tensor, dim: int | Sequence[int] | None = None, unbiased: bool | None = None, *,
    keepdims: bool, correction: float | None = None, out: Tensor | None = None,
) -> Tensor: ...
@overload
def std(
    input: Tensor, *, axis: int | Sequence[int] | None, unbiased: bool | None = None,
    keepdim: bool = False, correction: float | None = None, out: Tensor | None = None,
) -> Tensor: ...
@overload
def std(
    input: Tensor, *, axis: int | Sequence[int] | None, unbiased: bool | None = None,
    keepdims: bool, correction: float | None = None, out: Tensor | None = None,
) -> Tensor: ...
@overload
def std_mean(
    input: Tensor, dim: int | Sequence[int] | None = None, unbiased: bool | None = None,
    keepdim: bool = False, *, correction: float | None = None,
) -> tuple[Tensor, Tensor]:
    """Return `std` and `mean`."""
@overload
def std_mean(
    input: Tensor, dim: int | Sequence[int] | None = None, unbiased: bool | None = None, *,
    keepdims: bool, correction: float | None = None,
) -> tuple[Tensor, Tensor]: ...
@overload
def std_mean(
    input: Tensor, *, axis: int | Sequence[int] | None, unbiased: bool | None = None,
    keepdim: bool = False, correction: float | None = None,
) -> tuple[Tensor, Tensor]: ...
@overload
def std_mean(
    input: Tensor, *, axis: int | Sequence[int] | None, unbiased: bool | None = None,
    keepdims: bool, correction: float | None = None,
) -> tuple[Tensor, Tensor]: ...
def stft(
    input: Tensor, n_fft: int, hop_length: int | None = None, win_length: int | None = None,
    window: Tensor | None = None, center: bool = True, pad_mode: str = "reflect",
    normalized: bool = False, onesided: bool | None = None, return_complex: bool | None = None,
    align_to_window: bool | None = None,
) -> Tensor:
    """Return the spectra of overlapping frames, with shape `(batch, frequency, frame)`."""
def sub(
    input: Tensor | builtins.complex, other: Tensor | builtins.complex, *,
    alpha: Tensor | builtins.complex | None = None, out: Tensor | None = None,
) -> Tensor:
    """Return `input - alpha * other`."""
def subtract(
    input: Tensor | builtins.complex, other: Tensor | builtins.complex, *,
    alpha: Tensor | builtins.complex | None = None, out: Tensor | None = None,
) -> Tensor:
    """Return `input - alpha * other`."""
@overload
def sum(
    input: Tensor, dim: int | Sequence[int] | None = None, keepdim: bool = False, *,
    dtype: DTypeLike | None = None, out: Tensor | None = None,
) -> Tensor:
    """Return the sum over `dim`, or of all elements.

    Args:
        dim: One dimension or several, which the result lacks.
        keepdim: Keep them with size one, so that the result broadcasts with `input`.
        dtype: The dtype to convert to first. Without it, bools and integers add up in int64.

    Example:
        >>> x = torch.tensor([[1, 2], [3, 4]])
        >>> x.sum(), torch.sum(x, 0), x.sum(1, keepdim=True).shape
        (tensor(10), tensor([4, 6]), torch.Size([2, 1]))
    """
@overload
def sum(
    input: Tensor, dim: int | Sequence[int] | None = None, *, keepdims: bool,
    dtype: DTypeLike | None = None, out: Tensor | None = None,
) -> Tensor: ...
@overload
def sum(
    input: Tensor, *, axis: int | Sequence[int] | None, keepdim: bool = False,
    dtype: DTypeLike | None = None, out: Tensor | None = None,
) -> Tensor: ...
@overload
def sum(
    input: Tensor, *, axis: int | Sequence[int] | None, keepdims: bool,
    dtype: DTypeLike | None = None, out: Tensor | None = None,
) -> Tensor: ...
def svd(
    input: Tensor, some: bool = True, compute_uv: bool = True, *,
    out: Tensor | Sequence[Tensor] | None = None,
) -> jtorch.return_types.svd:
    """Return `U`, `S` and `V` with `input = U @ diag(S) @ V.mH`, reduced with `some`.

    Without `compute_uv`, `U` and `V` are zeros.
    """
def svd_lowrank(
    A: Tensor, q: int | None = 6, niter: int | None = 2, M: Tensor | None = None,
) -> tuple[Tensor, Tensor, Tensor]:
    """Estimate the leading `q` singular triplets `U`, `S`, `V` of `A - M` by random projection."""
def swapaxes(input: Tensor, dim0: int, dim1: int) -> Tensor:
    """Return a view with two dimensions swapped.

    No memory moves, so the result is usually not contiguous.

    Args:
        dim0: One dimension. A negative one counts from the end.
        dim1: The other.

    Example:
        >>> torch.zeros(2, 3, 4).transpose(-2, -1).shape
        torch.Size([2, 4, 3])
    """
def swapdims(input: Tensor, dim0: int, dim1: int) -> Tensor:
    """Return a view with two dimensions swapped.

    No memory moves, so the result is usually not contiguous.

    Args:
        dim0: One dimension. A negative one counts from the end.
        dim1: The other.

    Example:
        >>> torch.zeros(2, 3, 4).transpose(-2, -1).shape
        torch.Size([2, 4, 3])
    """
def t(input: Tensor) -> Tensor:
    """Return the transpose of a tensor with at most two dimensions.

    The result is a view: `(rows, columns)` becomes `(columns, rows)`, and a vector stays as it is.

    Example:
        >>> torch.tensor([[1, 2, 3]]).t()
        tensor([[1],
                [2],
                [3]])
    """
def t_copy(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Like `t`, but return a contiguous copy in place of a view."""
def take(input: Tensor, index: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the elements at `index`, counting through the input as if it were one row."""
@overload
def take_along_dim(
    input: Tensor, indices: Tensor, dim: int | None = None, *, out: Tensor | None = None,
) -> Tensor:
    """Like `gather`, but other dimensions broadcast. Without `dim`, both are taken as rows."""
@overload
def take_along_dim(
    input: Tensor, indices: Tensor, *, axis: int | None, out: Tensor | None = None,
) -> Tensor: ...
def tan(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the tangents."""
def tan_(input: Tensor) -> Tensor:
    """Apply `tan` in place, and return this tensor."""
def tanh(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the hyperbolic tangents.

    Each is `(exp(x) - exp(-x)) / (exp(x) + exp(-x))`, which lies between -1 and 1.

    Example:
        >>> torch.tanh(torch.tensor([-1.0, 0.0, 20.0]))
        tensor([-0.7616,  0.0000,  1.0000])
    """
def tanh_(input: Tensor) -> Tensor:
    """Apply `tanh` in place, and return this tensor."""
def tensor(
    data: Any, *, dtype: DTypeLike | None = None, device: DeviceLike | None = None,
    layout: jtorch.layout | None = None, requires_grad: bool | None = None,
    pin_memory: bool | None = None, memory_format: jtorch.memory_format | None = None,
    out: Tensor | None = None, options: jtorch.TensorOptions | None = None,
) -> Tensor:
    """Return a tensor with a copy of `data`: a number, nested sequences, an array or a tensor.

    The copy has no history. To share memory instead, use `as_tensor` or `from_numpy`.

    Args:
        data: The values. Sequences at one depth must be equally long.
        dtype: By default that of an array or a tensor. Python's bools give bool, its integers
            int64 and its floats the default dtype. The other keywords are those of `zeros`.

    Example:
        >>> torch.tensor([[1, 2], [3, 4]])
        tensor([[1, 2],
                [3, 4]])
        >>> torch.tensor(0.5, requires_grad=True)
        tensor(0.5000, requires_grad=True)
    """
@overload
def tensor_split(
    input: Tensor, indices_or_sections: SizeOrShape | None = None, dim: int = 0, **named: Any,
) -> tuple[Tensor, ...]:
    """Return views along a dimension: a number of nearly equal ones, or cut at given indices."""
@overload
def tensor_split(
    input: Tensor, indices_or_sections: SizeOrShape | None = None, *, axis: int, **named: Any,
) -> tuple[Tensor, ...]: ...
def tensordot(a: Tensor, b: Tensor, dims: Any = 2, *, out: Tensor | None = None) -> Tensor:
    """Contract the last `dims` dimensions of `a` with the first of `b`, or two lists of them."""
def threshold(input: Tensor, threshold: float, value: float, inplace: bool = False) -> Tensor:
    """Put `value` wherever `input` is at most `threshold`."""
def threshold_(input: Tensor, threshold: float, value: float, inplace: bool = False) -> Tensor:
    """Apply `threshold` in place, and return the tensor."""
def tile(input: Tensor, *sizes: SizeOrShape, dims: ShapeLike | None = None) -> Tensor:
    """Like `repeat`, but leading dimensions that get no count are left as they are."""
@overload
def topk(
    input: Tensor, k: int, dim: int = -1, largest: bool = True, sorted: bool = True, *,
    out: Tensor | Sequence[Tensor] | None = None,
) -> jtorch.return_types.topk:
    """Return the `k` largest or smallest values along a dimension, and their indices, in order.

    The result is a named tuple `(values, indices)`. Both have the shape of `input`, but with size
    `k` along `dim`.

    Args:
        k: How many to take, at most the size of `dim`.
        dim: The dimension to search.
        largest: False takes the smallest.
        sorted: Has no effect: the most extreme always comes first.

    Example:
        >>> best = torch.topk(torch.tensor([1.0, 9.0, 4.0, 7.0]), 2)
        >>> best.values, best.indices
        (tensor([9., 7.]), tensor([1, 3]))
    """
@overload
def topk(
    input: Tensor, k: int, *, axis: int, largest: bool = True, sorted: bool = True,
    out: Tensor | Sequence[Tensor] | None = None,
) -> jtorch.return_types.topk: ...
def trace(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the sum of a matrix's diagonal."""
def transpose(input: Tensor, dim0: int, dim1: int) -> Tensor:
    """Return a view with two dimensions swapped.

    No memory moves, so the result is usually not contiguous.

    Args:
        dim0: One dimension. A negative one counts from the end.
        dim1: The other.

    Example:
        >>> torch.zeros(2, 3, 4).transpose(-2, -1).shape
        torch.Size([2, 4, 3])
    """
def transpose_copy(input: Tensor, dim0: int, dim1: int, *, out: Tensor | None = None) -> Tensor:
    """Like `transpose`, but return a contiguous copy in place of a view."""
@overload
def trapezoid(
    y: Tensor, x: Tensor | None = None, dim: int = -1, *,
    dx: Tensor | builtins.complex | None = None, out: Tensor | None = None,
) -> Tensor:
    """Integrate `y` along `dim`, sampled at the points `x` or `dx` apart."""
@overload
def trapezoid(
    y: Tensor, x: Tensor | None = None, *, axis: int, dx: Tensor | builtins.complex | None = None,
    out: Tensor | None = None,
) -> Tensor: ...
@overload
def trapz(
    y: Tensor, x: Tensor | None = None, dim: int = -1, *,
    dx: Tensor | builtins.complex | None = None, out: Tensor | None = None,
) -> Tensor:
    """Integrate `y` along `dim`, sampled at the points `x` or `dx` apart."""
@overload
def trapz(
    y: Tensor, x: Tensor | None = None, *, axis: int, dx: Tensor | builtins.complex | None = None,
    out: Tensor | None = None,
) -> Tensor: ...
def triangular_solve(
    input: Tensor, A: Tensor, upper: bool = True, transpose: bool = False,
    unitriangular: bool = False, *, out: Tensor | Sequence[Tensor] | None = None,
) -> jtorch.return_types.triangular_solve:
    """Solve `A @ X = input` for a triangular `A`. Also return a broadcast copy of `A`."""
def tril(
    input: Tensor, diagonal: Tensor | builtins.complex = 0, *, out: Tensor | None = None,
) -> Tensor:
    """Return the matrices with zeros above a diagonal.

    The element in row `i` and column `j` of the last two dimensions is kept if
    `j - i <= diagonal`.

    Args:
        diagonal: 0 is the main diagonal, 1 the one above it and -1 the one below.

    Example:
        >>> torch.tril(torch.ones(3, 3))
        tensor([[1., 0., 0.],
                [1., 1., 0.],
                [1., 1., 1.]])
    """
def tril_indices(
    row: int, col: int, offset: int = 0, *, dtype: DTypeLike | None = None,
    device: DeviceLike | None = None, layout: jtorch.layout | None = None,
    requires_grad: bool | None = None, pin_memory: bool | None = None,
    memory_format: jtorch.memory_format | None = None, out: Tensor | None = None,
    options: jtorch.TensorOptions | None = None,
) -> Tensor:
    """Return the rows, then the columns, of a matrix's elements on and below a diagonal."""
def triu(
    input: Tensor, diagonal: Tensor | builtins.complex = 0, *, out: Tensor | None = None,
) -> Tensor:
    """Return the matrices with zeros below a diagonal."""
def triu_indices(
    row: int, col: int, offset: int = 0, *, dtype: DTypeLike | None = None,
    device: DeviceLike | None = None, layout: jtorch.layout | None = None,
    requires_grad: bool | None = None, pin_memory: bool | None = None,
    memory_format: jtorch.memory_format | None = None, out: Tensor | None = None,
    options: jtorch.TensorOptions | None = None,
) -> Tensor:
    """Return the rows, then the columns, of a matrix's elements on and above a diagonal."""
def true_divide(
    input: Tensor | builtins.complex, other: Tensor | builtins.complex, *,
    rounding_mode: str | None = None, out: Tensor | None = None,
) -> Tensor:
    """Return `input / other`, rounded to a whole number if the mode is "floor" or "trunc"."""
def trunc(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Round towards zero."""
def trunc_(input: Tensor) -> Tensor:
    """Apply `trunc` in place, and return this tensor."""
def typename(obj: Any, /) -> str:
    """Return the legacy type of a tensor, or the qualified name of anything else's class."""
@overload
def unbind(input: Tensor, dim: int = 0) -> tuple[Tensor, ...]:
    """Return the view at every position of a dimension."""
@overload
def unbind(input: Tensor, *, axis: int) -> tuple[Tensor, ...]: ...
@overload
def unbind_copy(
    input: Tensor, dim: int = 0, *, out: Tensor | Sequence[Tensor] | None = None,
) -> tuple[Tensor, ...]:
    """Like `unbind`, but return a contiguous copy in place of a view."""
@overload
def unbind_copy(
    input: Tensor, *, axis: int, out: Tensor | Sequence[Tensor] | None = None,
) -> tuple[Tensor, ...]: ...
@overload
def unflatten(input: Tensor, dim: int, sizes: Sequence[int]) -> Tensor:
    """Split one dimension into several."""
@overload
def unflatten(input: Tensor, *, axis: int, sizes: Sequence[int]) -> Tensor: ...
def unfold_copy(
    self: Tensor, dimension: int, size: int, step: int, *, out: Tensor | None = None,
) -> Tensor:
    """Like `unfold`, but return a contiguous copy in place of a view."""
@overload
def unique(input: Tensor, sorted: bool = True, *, dim: int | None = None) -> Tensor:
    """Return the distinct elements, or slices along `dim`, always in ascending order.

    If asked, also return where each of the input's went, and how often each occurs.
    """
@overload
def unique(
    input: Tensor, sorted: bool = True, return_inverse: bool = False, return_counts: bool = False,
    dim: int | None = None,
) -> Any: ...
@overload
def unique(input: Tensor, sorted: bool = True, *, axis: int | None) -> Tensor: ...
@overload
def unique(
    input: Tensor, sorted: bool = True, return_inverse: bool = False, return_counts: bool = False,
    *, axis: int | None,
) -> Any: ...
@overload
def unique_consecutive(input: Tensor, *, dim: int | None = None) -> Tensor:
    """Like `unique`, but merge only neighbours that are equal."""
@overload
def unique_consecutive(
    input: Tensor, return_inverse: bool = False, return_counts: bool = False,
    dim: int | None = None,
) -> Any: ...
@overload
def unique_consecutive(input: Tensor, *, axis: int | None) -> Tensor: ...
@overload
def unique_consecutive(
    input: Tensor, return_inverse: bool = False, return_counts: bool = False, *, axis: int | None,
) -> Any: ...
def unravel_index(indices: Tensor, shape: int | Sequence[int]) -> tuple[Tensor, ...]:
    """Return the index along each dimension of `shape` for positions in a flattened tensor."""
@overload
def unsafe_chunk(input: Tensor, chunks: int, dim: int = 0) -> tuple[Tensor, ...]:
    """Return at most `chunks` consecutive views along a dimension, equal but for the last."""
@overload
def unsafe_chunk(input: Tensor, chunks: int, *, axis: int) -> tuple[Tensor, ...]: ...
@overload
def unsafe_split(
    tensor: Tensor, split_size_or_sections: SizeOrShape | None = None, dim: int = 0, *,
    split_size: SizeOrShape | None = None,
) -> tuple[Tensor, ...]:
    """Return consecutive views along a dimension, of one size or of listed sizes.

    To ask for a number of pieces instead, use `chunk`.

    Args:
        split_size_or_sections: The size of each piece, of which the last may be smaller, or a
            list of sizes that add up to the dimension's.
        dim: The dimension to cut.

    Example:
        >>> torch.arange(5).split(2)
        (tensor([0, 1]), tensor([2, 3]), tensor([4]))
        >>> torch.arange(5).split([1, 4])
        (tensor([0]), tensor([1, 2, 3, 4]))
    """
@overload
def unsafe_split(
    tensor: Tensor, split_size_or_sections: SizeOrShape | None = None, *, axis: int,
    split_size: SizeOrShape | None = None,
) -> tuple[Tensor, ...]: ...
@overload
def unsafe_split_with_sizes(
    input: Tensor, split_sizes: ShapeLike, dim: int = 0,
) -> tuple[Tensor, ...]:
    """Return consecutive views of the given sizes along a dimension."""
@overload
def unsafe_split_with_sizes(
    input: Tensor, split_sizes: ShapeLike, *, axis: int,
) -> tuple[Tensor, ...]: ...
@overload
def unsqueeze(input: Tensor, dim: int) -> Tensor:
    """Return a view with a dimension of size one inserted.

    Args:
        dim: The new dimension's position in the result, so -1 puts it last.

    Example:
        >>> x = torch.zeros(3)
        >>> x.unsqueeze(0).shape, x.unsqueeze(-1).shape
        (torch.Size([1, 3]), torch.Size([3, 1]))
    """
@overload
def unsqueeze(input: Tensor, *, axis: int) -> Tensor: ...
@overload
def unsqueeze_copy(input: Tensor, dim: int, *, out: Tensor | None = None) -> Tensor:
    """Like `unsqueeze`, but return a contiguous copy in place of a view."""
@overload
def unsqueeze_copy(input: Tensor, *, axis: int, out: Tensor | None = None) -> Tensor: ...
def vander(x: Tensor, N: int | None = None, increasing: bool = False) -> Tensor:
    """Return a row of `N` powers for each element of a vector, by default the highest first."""
@overload
def var(
    input: Tensor, dim: int | Sequence[int] | None = None, unbiased: bool | None = None,
    keepdim: bool = False, *, correction: float | None = None, out: Tensor | None = None,
) -> Tensor:
    """Return the variance over `dim`, dividing by the count less `correction` (by default 1)."""
@overload
def var(
    input: Tensor, dim: int | Sequence[int] | None = None, unbiased: bool | None = None, *,
    keepdims: bool, correction: float | None = None, out: Tensor | None = None,
) -> Tensor: ...
@overload
def var(
    input: Tensor, *, axis: int | Sequence[int] | None, unbiased: bool | None = None,
    keepdim: bool = False, correction: float | None = None, out: Tensor | None = None,
) -> Tensor: ...
@overload
def var(
    input: Tensor, *, axis: int | Sequence[int] | None, unbiased: bool | None = None,
    keepdims: bool, correction: float | None = None, out: Tensor | None = None,
) -> Tensor: ...
@overload
def var_mean(
    input: Tensor, dim: int | Sequence[int] | None = None, unbiased: bool | None = None,
    keepdim: bool = False, *, correction: float | None = None,
) -> tuple[Tensor, Tensor]:
    """Return `var` and `mean`."""
@overload
def var_mean(
    input: Tensor, dim: int | Sequence[int] | None = None, unbiased: bool | None = None, *,
    keepdims: bool, correction: float | None = None,
) -> tuple[Tensor, Tensor]: ...
@overload
def var_mean(
    input: Tensor, *, axis: int | Sequence[int] | None, unbiased: bool | None = None,
    keepdim: bool = False, correction: float | None = None,
) -> tuple[Tensor, Tensor]: ...
@overload
def var_mean(
    input: Tensor, *, axis: int | Sequence[int] | None, unbiased: bool | None = None,
    keepdims: bool, correction: float | None = None,
) -> tuple[Tensor, Tensor]: ...
def vdot(input: Tensor, other: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Return the dot product of the conjugate of `input` with `other`."""
def view_as_complex(input: Tensor) -> Tensor:
    """Return a complex view of a tensor whose last dimension holds the two parts."""
def view_as_complex_copy(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Like `view_as_complex`, but return a contiguous copy in place of a view."""
def view_as_real(input: Tensor) -> Tensor:
    """Return a view of a complex tensor with its two parts as a last dimension."""
def view_as_real_copy(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Like `view_as_real`, but return a contiguous copy in place of a view."""
def view_copy(input: Tensor, *size: Any, out: Tensor | None = None, **options: Any) -> Tensor:
    """Like `view`, but return a contiguous copy in place of a view."""
def vsplit(
    input: Tensor, indices_or_sections: SizeOrShape | None = None, **named: Any,
) -> tuple[Tensor, ...]:
    """Return views that divide the first dimension."""
def vstack(tensors: Sequence[Tensor], *, out: Tensor | None = None) -> Tensor:
    """Join tensors along their first dimension, taking vectors as rows."""
@overload
def where(
    condition: Tensor, input: Tensor | builtins.complex, other: Tensor | builtins.complex, *,
    out: Tensor | None = None,
) -> Tensor:
    """Return `input` where `condition` holds, else `other`. Alone, return its true positions.

    The three arguments broadcast to one shape. The operand that is not chosen gets a gradient of
    zero, which still becomes NaN if its own derivative is infinite there.

    Args:
        condition: A bool tensor. Given alone, the result has a vector of indices for each of
            its dimensions.
        input: A tensor or a number.
        other: A tensor or a number, which is promoted to one dtype with `input`.

    Example:
        >>> x = torch.tensor([-1.0, 2.0, 3.0])
        >>> torch.where(x > 0, x, 0.0)
        tensor([0., 2., 3.])
        >>> torch.where(x > 0)
        (tensor([1, 2]),)
    """
@overload
def where(
    condition: Tensor, *, out: Tensor | Sequence[Tensor] | None = None,
) -> tuple[Tensor, ...]: ...
def xlogy(
    input: Tensor | builtins.complex, other: Tensor | builtins.complex, *,
    out: Tensor | None = None,
) -> Tensor:
    """Return `input * log(other)`, or 0 where `input` is 0."""
def xlogy_(input: Tensor, other: Tensor | builtins.complex) -> Tensor:
    """Apply `xlogy` in place, and return this tensor."""
def zero_(input: Tensor) -> Tensor:
    """Set every element to zero, and return this tensor.

    Example:
        >>> torch.ones(3).zero_()
        tensor([0., 0., 0.])
    """
def zeros(
    *sizes: SizeOrShape, size: ShapeLike | None = None, dtype: DTypeLike | None = None,
    device: DeviceLike | None = None, layout: jtorch.layout | None = None,
    requires_grad: bool | None = None, pin_memory: bool | None = None,
    memory_format: jtorch.memory_format | None = None, out: Tensor | None = None,
    options: jtorch.TensorOptions | None = None,
) -> Tensor:
    """Return a tensor of zeros.

    Args:
        sizes: The shape, as integers or as one sequence. It may be given as `size=` instead.
        dtype: The type of the elements. It defaults to `get_default_dtype()`, at first float32.
        device: Where the tensor lives. It defaults to `get_default_device()`, at first the CPU.
        layout: `strided`, or `sparse_coo` for a sparse tensor.
        requires_grad: Record operations on the tensor for autograd.
        pin_memory: Use CPU memory that a GPU can read directly.
        memory_format: The order of the dimensions in memory.
        options: TensorOptions, which give whichever of the settings above are not passed.

    Example:
        >>> torch.zeros(2, 3)
        tensor([[0., 0., 0.],
                [0., 0., 0.]])
        >>> torch.zeros((2,), dtype=torch.long)
        tensor([0, 0])
    """
def zeros_like(
    input: Tensor, *, dtype: DTypeLike | None = None, device: DeviceLike | None = None,
    layout: jtorch.layout | None = None, requires_grad: bool | None = None,
    pin_memory: bool | None = None, memory_format: jtorch.memory_format | None = None,
    out: Tensor | None = None, options: jtorch.TensorOptions | None = None,
) -> Tensor:
    """Return a tensor of zeros like `input`.

    It has the shape of `input` and, unless keywords of `zeros` say otherwise, its dtype, device
    and memory format. It has no history.

    Example:
        >>> torch.zeros_like(torch.tensor([[1, 2, 3]]))
        tensor([[0, 0, 0]])
    """
