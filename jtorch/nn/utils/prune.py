"""Zero out parts of a parameter for good.

Pruning `name` keeps the parameter as `name_orig`, adds the buffer `name_mask`, and computes
`name` as their product before each call. Pruning it again works on what is left. An `amount` is
a share if it is a float, and a count if it is an int.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Self

import numpy as np

import jtorch
from jtorch import Tensor
from jtorch.nn.modules.module import Module
from jtorch.nn.utils._derived import DerivedWeight
from jtorch.nn.utils.convert_parameters import parameters_to_vector


class BasePruningMethod(DerivedWeight):
    """A way to choose a mask. Subclasses define `compute_mask` and set `PRUNING_TYPE`.

    On a second pruning, an "unstructured" method sees only the remaining entries, a "structured"
    one only the remaining slices along its `dim`, and a "global" one the whole tensor.
    """

    PRUNING_TYPE = "global"
    _tensor_name: str

    @property
    def name(self) -> str:  # type: ignore[override]
        """The pruned tensor's name."""
        return self._tensor_name

    def compute_mask(self, t: Tensor, default_mask: Tensor) -> Tensor:
        """Return `default_mask` with more zeros, chosen by the scores `t`."""
        raise NotImplementedError(f"{type(self).__name__} must define compute_mask()")

    def compute_weight(self, module: Module) -> Tensor:
        weight = getattr(module, f"{self.name}_orig")
        return weight * getattr(module, f"{self.name}_mask").to(weight.dtype)

    apply_mask = compute_weight

    def _narrow(self, scores: Tensor, mask: Tensor) -> Tensor:
        """Return `mask` after this method has pruned what it leaves."""
        if self.PRUNING_TYPE == "unstructured":
            remaining: Any = mask != 0
        elif self.PRUNING_TYPE == "structured":
            dim = vars(self)["dim"]
            remaining = (slice(None),) * (dim % mask.dim()) + (_slices(mask, dim).any(1),)
        else:
            remaining = ...
        narrowed = mask.clone()
        narrowed[remaining] = self.compute_mask(scores[remaining], mask[remaining]).to(mask.dtype)
        return narrowed

    def prune(
        self, t: Tensor, default_mask: Tensor | None = None, importance_scores: Tensor | None = None
    ) -> Tensor:
        """Return a pruned copy of `t`."""
        mask = jtorch.ones_like(t) if default_mask is None else default_mask
        return t * self.compute_mask(_scores(t, importance_scores), mask)

    @classmethod
    def apply(
        cls,
        module: Module,
        name: str,
        *args: Any,
        importance_scores: Tensor | None = None,
        **kwargs: Any,
    ) -> Self:
        """Prune the parameter `name` by `cls(*args, **kwargs)`, and return that method."""
        method = cls(*args, **kwargs)
        method._tensor_name = name
        scores = _scores(getattr(module, name), importance_scores)
        if BasePruningMethod.find(module, name) is None:
            weight = cls.take_parameter(module, name)
            mask = method.compute_mask(scores, jtorch.ones_like(weight))
            module.register_parameter(f"{name}_orig", weight)
            delattr(module, name)
            module.register_forward_pre_hook(method)
        else:
            mask = method._narrow(scores, getattr(module, f"{name}_mask"))
        module.register_buffer(f"{name}_mask", mask)
        method(module, ())
        return method


def _scores(tensor: Tensor, scores: Tensor | None) -> Tensor:
    if scores is not None and scores.shape != tensor.shape:
        raise AssertionError(
            f"Expected importance scores of shape {tensor.shape}, got {scores.shape}"
        )
    return (tensor if scores is None else scores).detach()


def _slices(tensor: Tensor, dim: int) -> Tensor:
    if tensor.dim() < 2:
        raise ValueError(f"Structured pruning needs 2 or more dimensions, got shape {tensor.shape}")
    return tensor.movedim(dim, 0).flatten(1)


class _ByAmount(BasePruningMethod):
    PRUNING_TYPE = "unstructured"

    def __init__(self, amount: float) -> None:
        self.amount = amount

    def _keep(self, merits: Tensor) -> Tensor:
        """Return a mask for a vector of merits, with zeros at the `amount` lowest."""
        amount, size = self.amount, len(merits)
        is_count = isinstance(amount, int | np.integer)
        if not 0 <= amount <= (size if is_count else 1):
            raise ValueError(f"amount={amount} should be a float up to 1 or an int up to {size}")
        lowest = merits.argsort()[: int(amount) if is_count else round(amount * size)]
        return jtorch.ones_like(merits, dtype=jtorch.bool).index_fill(0, lowest, False)


class Identity(BasePruningMethod):
    """Prunes nothing, but sets the parameter up as pruned."""

    def compute_mask(self, t: Tensor, default_mask: Tensor) -> Tensor:
        return default_mask


class CustomFromMask(BasePruningMethod):
    """Prunes where `mask` is zero."""

    def __init__(self, mask: Tensor) -> None:
        self.mask = mask

    def compute_mask(self, t: Tensor, default_mask: Tensor) -> Tensor:
        return default_mask * _scores(t, self.mask).to(default_mask.dtype)


class RandomUnstructured(_ByAmount):
    """Prunes entries at random."""

    def compute_mask(self, t: Tensor, default_mask: Tensor) -> Tensor:
        return default_mask * self._keep(-jtorch.rand_like(t).flatten()).view(t.shape)


class L1Unstructured(_ByAmount):
    """Prunes the entries of least magnitude."""

    def compute_mask(self, t: Tensor, default_mask: Tensor) -> Tensor:
        return default_mask * self._keep(t.abs().flatten()).view(t.shape)


class RandomStructured(_ByAmount):
    """Prunes whole slices along `dim` at random."""

    PRUNING_TYPE = "structured"

    def __init__(self, amount: float, dim: int = -1) -> None:
        self.amount, self.dim = amount, dim

    def _merits(self, slices: Tensor) -> Tensor:
        return jtorch.rand(len(slices)).to(slices.device)

    def compute_mask(self, t: Tensor, default_mask: Tensor) -> Tensor:
        keep = self._keep(self._merits(_slices(t, self.dim)))
        return default_mask * keep.view(-1, *(1,) * (t.dim() - 1 - self.dim % t.dim()))


class LnStructured(RandomStructured):
    """Prunes the slices along `dim` of least `n`-norm."""

    def __init__(self, amount: float, n: float, dim: int = -1) -> None:
        super().__init__(amount, dim)
        self.n = n

    def _merits(self, slices: Tensor) -> Tensor:
        return slices.norm(self.n, 1)


def identity(module: Module, name: str) -> Module:
    """Set the parameter `name` up as pruned, with a mask of ones."""
    Identity.apply(module, name)
    return module


def custom_from_mask(module: Module, name: str, mask: Tensor) -> Module:
    """Prune the parameter `name` where `mask` is zero."""
    CustomFromMask.apply(module, name, mask)
    return module


def random_unstructured(module: Module, name: str, amount: float) -> Module:
    """Prune entries of the parameter `name` at random."""
    RandomUnstructured.apply(module, name, amount)
    return module


def l1_unstructured(
    module: Module, name: str, amount: float, importance_scores: Tensor | None = None
) -> Module:
    """Prune the entries of the parameter `name` that have the least magnitude, or score."""
    L1Unstructured.apply(module, name, amount, importance_scores=importance_scores)
    return module


def random_structured(module: Module, name: str, amount: float, dim: int) -> Module:
    """Prune slices along `dim` of the parameter `name` at random."""
    RandomStructured.apply(module, name, amount, dim)
    return module


def ln_structured(
    module: Module,
    name: str,
    amount: float,
    n: float,
    dim: int,
    importance_scores: Tensor | None = None,
) -> Module:
    """Prune the slices along `dim` of the parameter `name` that have the least `n`-norm."""
    LnStructured.apply(module, name, amount, n, dim, importance_scores=importance_scores)
    return module


def global_unstructured(
    parameters: Iterable[tuple[Module, str]],
    pruning_method: type[BasePruningMethod],
    importance_scores: dict[tuple[Module, str], Tensor] | None = None,
    **kwargs: Any,
) -> None:
    """Prune several parameters, given as `(module, name)`, as if they were one."""
    if pruning_method.PRUNING_TYPE != "unstructured":
        raise TypeError(
            f"Global pruning needs an unstructured method, not {pruning_method.__name__}"
        )
    places, given = list(parameters), importance_scores or {}
    scores = [_scores(getattr(*place), given.get(place)) for place in places]
    masks = [
        getattr(module, f"{name}_mask", jtorch.ones_like(score))
        for (module, name), score in zip(places, scores)
    ]
    joint = pruning_method(**kwargs)._narrow(
        parameters_to_vector(scores), parameters_to_vector(masks)
    )
    for place, score, mask in zip(places, scores, joint.split([s.numel() for s in scores])):
        custom_from_mask(*place, mask.view(score.shape))


def remove(module: Module, name: str) -> Module:
    """Make `name` an ordinary parameter again, with its zeros written in."""
    pruned = BasePruningMethod.uninstall(module, name).compute_weight(module)
    parameter = getattr(module, f"{name}_orig")
    parameter.data = pruned.detach()
    for suffix in ("_orig", "_mask"):
        delattr(module, name + suffix)
    setattr(module, name, parameter)
    return module


def is_pruned(module: Module) -> bool:
    """Say whether any parameter of the module, or of one below it, is pruned."""
    hooks = (hook for part in module.modules() for hook in part._forward_pre_hooks.values())
    return any(isinstance(hook, BasePruningMethod) for hook in hooks)
