"""Fill tensors with initial weights, in place and outside autograd.

Each function takes the same numbers from the generator as PyTorch's, so a seed gives the same
model in both.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from statistics import NormalDist

import jtorch
from jtorch import Tensor
from jtorch._tensor import overridable as _overridable

_GAINS = {"tanh": 5 / 3, "relu": math.sqrt(2), "selu": 3 / 4, "linear": 1, "sigmoid": 1} | {
    f"conv{kind}{rank}d": 1 for kind in ("", "_transpose") for rank in (1, 2, 3)
}
# With less of the normal's mass than this inside the bounds, uniform proposals waste fewer draws.
_NORMAL_PROPOSAL_MASS = 0.3


def calculate_gain(nonlinearity: str, param: float | None = None) -> float:
    """Return the factor that keeps the variance steady through `nonlinearity`."""
    if nonlinearity in _GAINS:
        return _GAINS[nonlinearity]
    if nonlinearity != "leaky_relu":
        known = ", ".join([*_GAINS, "leaky_relu"])
        raise ValueError(f"Unsupported nonlinearity {nonlinearity}. Choose from {known}.")
    slope = 0.01 if param is None else param
    if isinstance(slope, bool) or not isinstance(slope, int | float):
        raise ValueError(f"negative_slope {slope} not a valid number")
    return math.sqrt(2 / (1 + slope**2))


@_overridable
def uniform_(
    tensor: Tensor, a: float = 0.0, b: float = 1.0, generator: jtorch.Generator | None = None
) -> Tensor:
    """Fill `tensor` from the uniform distribution on `[a, b)`."""
    return _no_grad_uniform_(tensor, a, b, generator)


@_overridable
def normal_(
    tensor: Tensor, mean: float = 0.0, std: float = 1.0, generator: jtorch.Generator | None = None
) -> Tensor:
    """Fill `tensor` from a normal distribution, unseen by autograd, and return it.

    Args:
        tensor: A floating tensor or parameter of any shape.
        mean: The distribution's mean.
        std: Its standard deviation.
        generator: The source of the numbers, by default the device's.

    Example:
        >>> weight = nn.init.normal_(nn.Linear(100, 100).weight, std=0.02)
        >>> round(weight.std().item(), 2)
        0.02
    """
    return _no_grad_normal_(tensor, mean, std, generator)


def trunc_normal_(
    tensor: Tensor,
    mean: float = 0.0,
    std: float = 1.0,
    a: float = -2.0,
    b: float = 2.0,
    generator: jtorch.Generator | None = None,
) -> Tensor:
    """Fill `tensor` from a normal distribution cut to `[a, b]`, by rejection."""
    if not a <= b:
        raise ValueError(f"trunc_normal_: the bounds must be in order, got a={a} and b={b}")
    if tensor.is_meta:
        return tensor

    def from_normal() -> tuple[Tensor, Tensor]:
        draw = jtorch.empty_like(tensor).normal_(mean, std, generator=generator)
        low, high = draw.new_tensor(a), draw.new_tensor(b)
        return draw, (draw < low) | (draw > high)

    def from_uniform() -> tuple[Tensor, Tensor]:
        draw = jtorch.empty_like(tensor).uniform_(a, b, generator=generator)
        likeliest = (min(max(mean, a), b) - mean) / std
        log_odds = (likeliest**2 - ((draw - mean) / std) ** 2) / 2
        return draw, jtorch.empty_like(draw).uniform_(generator=generator).log() > log_odds

    cdf = NormalDist(mean, std).cdf
    propose = from_normal if cdf(b) - cdf(a) > _NORMAL_PROPOSAL_MASS else from_uniform
    with jtorch.no_grad():
        return tensor.copy_(_first_accepted(propose))


def _first_accepted(propose: Callable[[], tuple[Tensor, Tensor]]) -> Tensor:
    values, rejected = propose()
    while rejected.any():
        retry, rejected_again = propose()
        values, rejected = jtorch.where(rejected, retry, values), rejected & rejected_again
    return values


@_overridable
def constant_(tensor: Tensor, val: float) -> Tensor:
    """Fill `tensor` with `val`."""
    return _no_grad_fill_(tensor, val)


def ones_(tensor: Tensor) -> Tensor:
    """Fill `tensor` with ones."""
    return _no_grad_fill_(tensor, 1)


def zeros_(tensor: Tensor) -> Tensor:
    """Fill `tensor` with zeros, unseen by autograd, and return it.

    Example:
        >>> layer = nn.Linear(3, 2)
        >>> nn.init.zeros_(layer.bias).tolist()
        [0.0, 0.0]
    """
    return _no_grad_fill_(tensor, 0)


def eye_(tensor: Tensor) -> Tensor:
    """Make a matrix the identity, as far as its shape allows."""
    _require_rank("eye_", tensor, tensor.dim() == 2, "2")
    with jtorch.no_grad():
        return tensor.copy_(jtorch.eye(*tensor.shape, dtype=tensor.dtype, device=tensor.device))


def dirac_(tensor: Tensor, groups: int = 1) -> Tensor:
    """Make a convolution's weight pass each group's channels through unchanged."""
    _require_rank("dirac_", tensor, tensor.dim() in (3, 4, 5), "3, 4, or 5")
    outputs, inputs, *kernel = tensor.shape
    if outputs % groups:
        raise ValueError(f"dirac_: dim 0 must be divisible by groups, got {outputs} and {groups}")
    identity = jtorch.eye(outputs // groups, inputs, dtype=tensor.dtype, device=tensor.device)
    with jtorch.no_grad():
        tensor.zero_()[:, :, *(size // 2 for size in kernel)] = identity.repeat(groups, 1)
    return tensor


def xavier_uniform_(
    tensor: Tensor, gain: float = 1.0, generator: jtorch.Generator | None = None
) -> Tensor:
    """Fill `tensor` uniformly, with variance `gain**2 * 2 / (fan_in + fan_out)`."""
    bound = math.sqrt(3) * _xavier_std(tensor, gain)
    return _no_grad_uniform_(tensor, -bound, bound, generator)


def xavier_normal_(
    tensor: Tensor, gain: float = 1.0, generator: jtorch.Generator | None = None
) -> Tensor:
    """Fill `tensor` normally, with variance `gain**2 * 2 / (fan_in + fan_out)`."""
    return _no_grad_normal_(tensor, 0.0, _xavier_std(tensor, gain), generator)


@_overridable
def kaiming_uniform_(
    tensor: Tensor,
    a: float = 0,
    mode: str = "fan_in",
    nonlinearity: str = "leaky_relu",
    generator: jtorch.Generator | None = None,
) -> Tensor:
    """Fill `tensor` uniformly, with variance `gain**2 / fan`; `a` is the leaky ReLU's slope."""
    bound = math.sqrt(3) * _kaiming_std(tensor, a, mode, nonlinearity)
    return _no_grad_uniform_(tensor, -bound, bound, generator)


def kaiming_normal_(
    tensor: Tensor,
    a: float = 0,
    mode: str = "fan_in",
    nonlinearity: str = "leaky_relu",
    generator: jtorch.Generator | None = None,
) -> Tensor:
    """Fill `tensor` normally, with variance `gain**2 / fan`; `a` is the leaky ReLU's slope."""
    return _no_grad_normal_(tensor, 0.0, _kaiming_std(tensor, a, mode, nonlinearity), generator)


def orthogonal_(
    tensor: Tensor, gain: float = 1, generator: jtorch.Generator | None = None
) -> Tensor:
    """Fill `tensor`, flattened after its first axis, with a random orthogonal matrix."""
    _require_rank("orthogonal_", tensor, tensor.dim() >= 2, "2 or more")
    if tensor.is_meta or not tensor.numel():
        return tensor
    with jtorch.no_grad():
        draw = tensor.new_empty(tensor.shape).flatten(1).normal_(generator=generator)
        is_wide = draw.shape[0] < draw.shape[1]
        q, r = jtorch.linalg.qr(draw.T if is_wide else draw)
        # Fixing the signs makes the factorisation unique, and the result uniform.
        q = q * r.diagonal().sign() * gain
        return tensor.copy_((q.T if is_wide else q).reshape(tensor.shape))


def sparse_(
    tensor: Tensor, sparsity: float, std: float = 0.01, generator: jtorch.Generator | None = None
) -> Tensor:
    """Fill a matrix normally, then zero the share `sparsity` of each column."""
    _require_rank("sparse_", tensor, tensor.dim() == 2, "2")
    if tensor.is_meta or not tensor.numel():
        return tensor
    rows, columns = tensor.shape
    with jtorch.no_grad():
        tensor.normal_(0, std, generator=generator)
        order = jtorch.stack([jtorch.randperm(rows) for _ in range(columns)], 1)
        return tensor.scatter_(0, order[: math.ceil(sparsity * rows)].to(tensor.device), 0)


def _require_rank(name: str, tensor: Tensor, is_fine: bool, ranks: str) -> None:
    if not is_fine:
        raise ValueError(
            f"{name}: Only tensors with {ranks} dimensions are supported, "
            f"got shape {tuple(tensor.shape)}"
        )


def _calculate_fan_in_and_fan_out(tensor: Tensor) -> tuple[int, int]:
    _require_rank("Fan in and fan out", tensor, tensor.dim() >= 2, "2 or more")
    outputs, inputs, *kernel = tensor.shape
    return inputs * math.prod(kernel), outputs * math.prod(kernel)


def _calculate_correct_fan(tensor: Tensor, mode: str) -> int:
    if mode.lower() not in ("fan_in", "fan_out"):
        raise ValueError(f"Mode {mode} not supported, please use fan_in or fan_out")
    return _calculate_fan_in_and_fan_out(tensor)[mode.lower() == "fan_out"]


def _xavier_std(tensor: Tensor, gain: float) -> float:
    return gain * math.sqrt(2 / max(1, sum(_calculate_fan_in_and_fan_out(tensor))))


def _kaiming_std(tensor: Tensor, slope: float, mode: str, nonlinearity: str) -> float:
    fan = max(1, _calculate_correct_fan(tensor, mode))
    return calculate_gain(nonlinearity, slope) / math.sqrt(fan)


# Other packages replace the public functions while they load weights, so those never call
# one another.
def _no_grad_uniform_(
    tensor: Tensor, a: float, b: float, generator: jtorch.Generator | None = None
) -> Tensor:
    with jtorch.no_grad():
        return tensor.uniform_(a, b, generator=generator)


def _no_grad_normal_(
    tensor: Tensor, mean: float, std: float, generator: jtorch.Generator | None = None
) -> Tensor:
    with jtorch.no_grad():
        return tensor.normal_(mean, std, generator=generator)


def _no_grad_fill_(tensor: Tensor, val: float) -> Tensor:
    with jtorch.no_grad():
        return tensor.fill_(val)


# PyTorch still accepts these spellings, and older models use them.
uniform, normal, constant, eye, dirac = uniform_, normal_, constant_, eye_, dirac_
xavier_uniform, xavier_normal = xavier_uniform_, xavier_normal_
kaiming_uniform, kaiming_normal = kaiming_uniform_, kaiming_normal_
orthogonal, sparse = orthogonal_, sparse_
