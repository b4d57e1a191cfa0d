"""What the built-in optimizers share: a pure rule for one parameter, applied to many as one op."""

import collections
import functools
import itertools
from collections.abc import Callable, Sequence
from operator import attrgetter, itemgetter
from typing import Any, ClassVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

import jtorch
from jtorch._core import dtypes
from jtorch._core.settings import get_default_dtype, local
from jtorch._tensor import (
    Exact,
    Scalar,
    Tensor,
    are_separate,
    from_host,
    is_dense,
    op,
    overwrite,
    update_all,
)
from jtorch.distributed.tensor._dtensor import DTensor, local_of, sharded_like, whole_of
from jtorch.optim.optimizer import Group, Optimizer, ParamsT

State = dict[str, Array]
Names = tuple[str, ...]
# `rule(param, grad, state, *numbers, *flags)` returns the new parameter and the new state.
Rule = Callable[..., tuple[Array, State]]
# Numbers may change on every step without a compile. None turns a term off, and flags are static.
Arguments = tuple[tuple[Any, ...], tuple[Any, ...]]

_GRAD, _SPEC, _STEP = attrgetter("_grad"), attrgetter("_spec"), itemgetter("step")

_NOT_NEGATIVE = {
    "lr": "learning rate",
    "eps": "epsilon value",
    **{
        name: f"{name} value"
        for name in (
            *("alpha", "initial_accumulator_value", "lr_decay", "momentum", "momentum_decay"),
            *("rho", "weight_decay"),
        )
    },
}


class RuleOptimizer(Optimizer):
    """An optimizer made of a pure `_rule`, its `_arguments` and the `_slots` of its state."""

    _rule: ClassVar[Rule]
    _counts_steps = True
    # Whether the rule may be applied to just the rows that a sparse gradient names.
    _takes_sparse = False
    # Whether the rule may be applied to a shard of a parameter.
    _is_elementwise = True

    def __init__(self, params: ParamsT, **defaults: Any) -> None:
        check_options(defaults)
        super().__init__(params, defaults)

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        # Checkpoints from earlier versions of PyTorch lack some options, and count in integers.
        for group in self.param_groups:
            for name, default in self.defaults.items():
                group.setdefault(name, default)
        for held in self.state.values():
            if isinstance(held, dict) and isinstance(held.get("step"), int | float):
                held["step"] = host_number(held["step"])

    def _slots(self, group: Group) -> Names:
        """Return the names of the tensors that each parameter of the group keeps."""
        raise NotImplementedError

    def _arguments(self, group: Group, step: float) -> Arguments:
        """Return what the rule needs for a step, counted from one."""
        raise NotImplementedError

    def _initial(self, name: str, param: Tensor, group: Group) -> Tensor:
        """Return the value that a slot starts with."""
        return filled_like(param, 0)

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        """Update each parameter that has a gradient. A `closure` recomputes the returned loss."""
        outer = local.grad_enabled
        try:
            local.grad_enabled = True
            loss = None if closure is None else closure()
            local.grad_enabled = bool(self.defaults.get("differentiable"))
            for group in self.param_groups:
                self._step_group(group)
            return loss
        finally:
            local.grad_enabled = outer

    def _step_group(self, group: Group) -> None:
        self._advance(group, group["params"], self._slots(group))

    def _advance(self, group: Group, params: list[Tensor], names: Names) -> None:
        """Update parameters with one op for each bucket: those on one device and at one step."""
        buckets: dict[tuple[float, Any, bool], list[Tensor]] = {}
        distinct = dict.fromkeys(params)
        for param in distinct:
            if (grad := param._grad) is None:
                continue
            if not is_dense(grad):
                self._advance_sparse(group, param, grad, names)
            else:
                step = self._prepare(group, param, names) + 1
                key = step, param._spec.device, param.__class__ is DTensor
                buckets.setdefault(key, []).append(param)
        for (step, _, is_sharded), bucket in buckets.items():
            if is_sharded and not self._is_elementwise:
                for param in bucket:
                    self._advance_whole(group, param, names, step)
                continue
            # Tied parameters must each see the others' updates, and shared ones those of others.
            is_separate = are_separate([*map(local_of, bucket)] if is_sharded else bucket)
            for part in [bucket] if is_separate else [[param] for param in bucket]:
                self._advance_dense(group, part, names, step)
        if len(distinct) < len(params):  # A parameter takes a step each time that it is listed.
            repeats = collections.Counter(params) - collections.Counter([*distinct])
            self._advance(group, [p for p in repeats for _ in range(repeats[p])], names)

    def _advance_dense(self, group: Group, params: list[Tensor], names: Names, step: float) -> None:
        held, counters = self._held(params, names)
        grads: Any = [*map(_GRAD, params)]
        if params[0].__class__ is DTensor:
            held, grads = _shards(held, params), _shards(grads, params)
        update_all(
            held + counters,
            lambda: self._updated(group, held, grads, names, step) + _step_tensors(counters, step),
        )

    def _advance_whole(self, group: Group, param: Any, names: Names, step: float) -> None:
        """Gather one sharded parameter with its state, and keep this rank's part of the update."""
        held, counters = self._held([param], names)
        results = self._updated(group, [*map(whole_of, held)], [whole_of(param._grad)], names, step)
        shards = [*map(local_of, map(sharded_like, results, held))]
        update_all(
            [*map(local_of, held), *counters], lambda: shards + _step_tensors(counters, step)
        )

    def _held(self, params: list[Tensor], names: Names) -> tuple[list[Tensor], list[Tensor]]:
        """Return the parameters followed by each of their slots in turn, and their counters."""
        if not (names or self._counts_steps):
            return params, []
        states = [*map(self.state.__getitem__, params)]
        counters = [*map(_STEP, states)] if self._counts_steps else []
        return params + [state[name] for name in names for state in states], counters

    def _advance_sparse(self, group: Group, param: Tensor, grad: Tensor, names: Names) -> None:
        kind = type(self).__name__
        if not self._takes_sparse:
            raise RuntimeError(
                f"{kind} does not support sparse gradients. SparseAdam, Adagrad and SGD do."
            )
        if group.get("weight_decay"):
            raise RuntimeError(f"{kind}: weight_decay is not compatible with sparse gradients")
        step = self._prepare(group, param, names) + 1
        targets, counters = self._held([param], names)
        grad = grad.to_sparse().coalesce()
        index = tuple(grad._indices())
        rows = [target[index] for target in targets]
        for target, new in zip(targets, self._updated(group, rows, [grad._values()], names, step)):
            target[index] = new
        for counter, count in zip(counters, _step_tensors(counters, step)):
            overwrite(counter, count)

    def _updated(
        self, group: Group, held: list[Tensor], grads: list[Tensor], names: Names, step: float
    ) -> list[Tensor]:
        numbers, flags = self._arguments(group, step)
        rule = type(self)._rule
        return _optimizer_step(held, grads, numbers, rule, names, flags, group.get("maximize"))

    def _prepare(self, group: Group, param: Tensor, names: Names) -> float:
        """Create whatever state a parameter lacks, and return how many steps it has taken.

        Without a counter, any number of steps counts as one.
        """
        if not (names or self._counts_steps):
            return 1
        state = self.state[param]
        if self._counts_steps and not isinstance(state.get("step"), Tensor):
            state["step"] = host_number(state.get("step", 0))
        is_new = False
        for name in names:
            if state.get(name) is None:
                state[name], is_new = self._initial(name, param, group), True
        return state["step"]._host().item() if self._counts_steps else int(not is_new)


def _shards(tensors: list[Tensor], params: list[Any]) -> list[Tensor]:
    """Return the shards of some tensors, which belong to each of the parameters in turn."""
    if local.grad_enabled:
        raise NotImplementedError("An optimizer with differentiable=True does not take DTensors.")
    for tensor, param in zip(tensors, itertools.cycle(params)):
        if tensor._spec.shape and getattr(tensor, "_sharding", None) != param._sharding:
            raise RuntimeError(
                f"optimizer step: a parameter has the placements {param.placements}, but its "
                f"gradient or state has {getattr(tensor, 'placements', 'none')}."
            )
    return [*map(local_of, tensors)]


def _step_tensors(counters: list[Tensor], step: float) -> list[Tensor]:
    """Return a tensor like each counter that holds `step`."""
    specs = [*map(_SPEC, counters)]
    made = {
        s: from_host(np.array(step, s.dtype.numpy, ndmin=len(s.shape)), s.device)
        for s in set(specs)
    }
    return [*map(made.__getitem__, specs)]


@op(symbolic=False)
def _optimizer_step(
    held: Sequence[Exact],
    grads: Sequence[Exact],
    numbers: Sequence[Scalar | None],
    rule: Any,
    names: Names,
    flags: tuple[Any, ...],
    maximize: bool,
) -> list[Array]:
    """Return the new value of each held tensor: the parameters, then each of their slots."""
    results = list(held)
    for position, grad in enumerate(grads):
        own = slice(position, None, len(grads))
        results[own] = _apply_rule(rule, names, flags, maximize, held[own], grad, numbers)
    return results


# Jitted so that parameters of one shape share a trace.
@functools.partial(jax.jit, static_argnums=(0, 1, 2, 3))
def _apply_rule(
    rule: Rule, names: Names, flags: Any, maximize: bool, own: Any, grad: Array, numbers: Any
) -> list[Array]:
    param, *slots = map(_as_wide_real, own)
    grad = _as_wide_real(-grad if maximize else grad)
    param, state = rule(param, grad, dict(zip(names, slots)), *numbers, *flags)
    results = [param, *(state[name] for name in names)]
    for name, old, new in zip(("the parameter", *names), map(_as_wide_real, own), results):
        if old.shape != new.shape:
            raise RuntimeError(
                f"optimizer step: {name} has shape {list(old.shape)}, but the gradient and the "
                f"state give {list(new.shape)}. Was the state saved for another model?"
            )
    return [*map(_restore, results, own)]


def _as_wide_real(array: Array) -> Array:
    """Treat a complex number as two real ones, and compute 16-bit floats in float32."""
    if jnp.iscomplexobj(array):
        return jnp.stack([array.real, array.imag], axis=-1)
    return array.astype("float32") if array.dtype.itemsize < 4 else array


def _restore(array: Array, like: Array) -> Array:
    if jnp.iscomplexobj(like):
        array = lax.complex(array[..., 0], array[..., 1])
    return array.astype(like.dtype)


def blend(average: Array, sample: Array, weight: Any) -> Array:
    """Return a running average, moved towards `sample` by `weight`."""
    return average + weight * (sample - average)


def decayed(param: Array, grad: Array, decay: Any, decoupled: bool = False) -> tuple[Array, Array]:
    """Apply weight decay: as a factor on the parameter if `decoupled`, or else to the gradient."""
    if decay is None:
        return param, grad
    return (param * decay, grad) if decoupled else (param, grad + decay * param)


def decay_of(group: Group, decoupled: bool = False) -> Any:
    """Return the `decay` that `decayed` needs for a group."""
    decay = group["weight_decay"]
    if not decay:
        return None
    return 1 - group["lr"] * decay if decoupled else decay


def filled_like(param: Tensor, number: Any) -> Tensor:
    """Return a slot in which each real component of the parameter has `number`."""
    if isinstance(param, DTensor):
        return param._like(filled_like(param._local_tensor, number))
    number = float(number)
    element = complex(number, number) if param.is_complex() else number
    if not is_dense(param) or param.is_meta or not param.is_contiguous():
        return jtorch.full_like(param, element)
    # Made now, so that filling it is no part of the first step's program.
    return from_host(np.full(param.shape, element, param.dtype.numpy), param.device)


def host_number(number: Any) -> Tensor:
    """Return a counter or coefficient as a tensor on the CPU."""
    wide = get_default_dtype() is dtypes.float64
    return jtorch.tensor(
        float(number), dtype=dtypes.float64 if wide else dtypes.float32, device="cpu"
    )


def check_options(options: Group) -> None:
    """Raise ValueError if one of the usual options is out of range."""
    if isinstance(options["lr"], Tensor) and options["lr"].numel() != 1:
        raise ValueError("Tensor lr must be 1-element")
    for name, title in _NOT_NEGATIVE.items():
        given = options.get(name)
        for number in given if isinstance(given, tuple | list) else (given,):
            if number is not None and not number >= 0:
                raise ValueError(f"Invalid {title}: {number}")
    for index, beta in enumerate(options.get("betas", ())):
        if not 0 <= beta < 1:
            raise ValueError(f"Invalid beta parameter at index {index}: {beta}")
