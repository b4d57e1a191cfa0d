"""Modules and functions of tensors as pure JAX functions."""

import functools
import itertools
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jtorch import tensor
from jtorch._core import dtypes
from jtorch._core.containers import with_records
from jtorch._core.devices import CPU, device
from jtorch._core.pytree import TreeSpec, flatten
from jtorch._core.settings import local
from jtorch._engine.capture import Capture
from jtorch._engine.engine import engine
from jtorch._engine.graph import Graph
from jtorch._engine.platform import jax_devices
from jtorch._engine.platform.jax_compat import eval_context
from jtorch._engine.symbolic_trace import Function
from jtorch._engine.value import Value, spec_of
from jtorch._ops.random import keys
from jtorch._tensor import Tensor
from jtorch._tensor.tape import placeholder, undo_outside_writes
from jtorch.autograd.grad_mode import enable_grad
from jtorch.func import functional_call
from jtorch.interop.arrays import to_jax
from jtorch.interop.x64_primitive import call_with_x64
from jtorch.nn import Module

_UNREADABLE = (
    "The values of a tensor cannot be read inside a function that JAX traces, nor after it has "
    "escaped from one. That rules out .item(), branching on a tensor and ops with a dynamic shape, "
    "such as nonzero and boolean masks. Use torch.where, or return the tensor."
)
_BAD_VALUE = "An op got a bad value, such as an index out of range. Run on tensors to find it."
_TOO_WIDE = "An integer result does not fit in 32 bits. Turn on jax_enable_x64."

Arrays = dict[str, jax.Array]


def to_jax_module(module: Module) -> tuple[Callable[..., Any], Arrays, Arrays]:
    """Return `apply`, and the module's parameters and buffers as dicts of JAX arrays.

    `apply(params, buffers, *args, rng=None, **kwargs)` is a pure JAX function that returns the
    module's output and the updated buffers. Random layers draw from the JAX key `rng`.
    """
    if not isinstance(module, Module):
        raise TypeError(f"to_jax_module takes an nn.Module, not {type(module).__name__}")
    parameters, buffers = dict(module.named_parameters()), dict(module.named_buffers())
    where = next((each.device for each in (parameters | buffers).values()), CPU)

    def call(params: Any, state: Any, /, *args: Any, **kwargs: Any) -> Any:
        own = dict(itertools.chain(module.named_parameters(), module.named_buffers()))
        given = params | state
        for name in given.keys() & own.keys():
            if not own[name].dtype.is_inexact:  # JAX cannot tell an int32 from a narrowed int64.
                given[name] = given[name].to(own[name].dtype)
        output = functional_call(module, given, args, kwargs, strict=True)
        return output, {name: given[name] for name in state}

    params, state = ({k: to_jax(v) for k, v in d.items()} for d in (parameters, buffers))
    return to_jax_function(call, where), params, state


def to_jax_function(function: Callable[..., Any], device: Any = "cpu") -> Callable[..., Any]:
    """Return a function of tensors as a pure function of JAX arrays, with a keyword `rng` added.

    Arrays in its arguments reach it as tensors on `device`, and other values as they are. Unless
    JAX has 64-bit types on, int32 arrays reach it as int64, and int64 results return as int32.
    """

    @functools.wraps(function, updated=())
    def pure(*args: Any, rng: Any = None, **kwargs: Any) -> Any:
        structure: Any
        leaves, structure = jax.tree.flatten((args, kwargs))
        leaves = [_as_array(each) if _is_numpy(each) else each for each in leaves]
        arrays = [each for each in leaves if isinstance(each, jax.Array)]
        if rng is not None:
            arrays.append(jax.random.bits(rng, (2,), "uint32"))
        # The tensors' own work, on values that are known, must not join the caller's trace.
        with eval_context(), _Trace(jax_devices.resolve(device)) as trace:
            leaves = [trace.input(x) if isinstance(x, jax.Array) else x for x in leaves]
            if rng is not None:
                trace.seed_from(trace.input(arrays[-1]))
            kept, output = trace.run(function, *structure.unflatten(leaves))
            traced = trace.as_function()
        found = call_with_x64(traced, *arrays)
        return output.unflatten(found[x.position] if isinstance(x, _Result) else x for x in kept)

    return pure


def _is_numpy(leaf: Any) -> bool:
    return isinstance(leaf, np.ndarray | np.generic)


def _as_array(array: Any) -> jax.Array:
    """Return NumPy data by the rule for tensors: what does not fit JAX's types is an error."""
    with eval_context():
        return to_jax(tensor(array, device=CPU))


class _Result:
    """Stands for a tensor that the function returned."""

    def __init__(self, position: int) -> None:
        self.position = position


class _Trace(Capture):
    """One call of a function on placeholders."""

    def __init__(self, where: device) -> None:
        super().__init__(_UNREADABLE)
        self.where, self.is_narrow = where, not jax.enable_x64.value
        self.types: list[Any] = []
        self.results: list[tuple[Value, Any]] = []
        self.seed: Tensor | None = None
        self.draws = itertools.count()

    def input(self, array: jax.Array) -> Tensor:
        """Return the tensor that stands for an array."""
        if jnp.issubdtype(array.dtype, jax.dtypes.prng_key):
            raise TypeError("A tensor cannot hold a JAX key. Pass it by the keyword rng.")
        dtype = dtypes.from_numpy_dtype(array.dtype)
        dtype = dtypes.int64 if self.is_narrow and dtype is dtypes.int32 else dtype
        self.types.append(dtype.numpy)
        return placeholder(self, spec_of(array.shape, dtype, self.where), True)

    def seed_from(self, words: Tensor) -> None:
        """Have random ops draw from two words."""
        words = words.to(dtypes.int64)
        self.seed = words[0] * 2**31 ^ words[1]

    def _next_key(self, where: device, generator: Any) -> Tensor:
        if generator is not None:
            raise NotImplementedError("A pure function draws from rng, and not from a Generator.")
        if self.seed is None:
            raise RuntimeError(
                "A random op, such as dropout, ran in a pure function that was given no key. Pass "
                "rng=jax.random.key(...), or put the module in eval() mode."
            )
        return keys.folded(keys.folded(self.seed, 0).to(where), next(self.draws))

    def _taken(self, leaf: Any) -> Any:
        if not isinstance(leaf, Tensor):
            return leaf
        self.results.append((leaf._read(), leaf._history()))
        return _Result(len(self.results) - 1)

    def run(self, function: Callable[..., Any], args: Any, kwargs: Any) -> tuple[Any, TreeSpec]:
        """Return the leaves and structure of the function's result. Its tensors go to `results`."""
        was_traced, local.traced = local.traced, True
        try:
            with enable_grad(), keys.keys_from(self._next_key):
                leaves, structure = flatten(function(*args, **kwargs), opens=with_records)
                leaves = [*map(self._taken, leaves)]
        finally:
            local.traced = was_traced
            escaped = undo_outside_writes(self)
        if escaped:
            raise RuntimeError(
                "A pure function wrote to a tensor from outside it. Pass that tensor in and return "
                "it, or make it a buffer of the module."
            )
        return leaves, structure

    def as_function(self) -> Function:
        """Return the JAX function from the arrays to the results."""
        results = self.results
        for dtype in {value.spec.dtype for value, _ in results} if self.is_narrow else ():
            if dtype.is_inexact and jax.dtypes.canonicalize_dtype(dtype.numpy) != dtype.numpy:
                raise TypeError(
                    f"JAX would round a result of {dtype}. Turn on jax_enable_x64, or convert the "
                    "result to 32 bits yourself."
                )
        checks = [(passed, None) for passed, _ in self.checks]
        graph, others, _ = self.finish(results + checks)
        with jax.enable_x64(True):
            known = [np.asarray(engine.to_host(x)) for x in others]
        constants = tuple([(each.tobytes(), each.dtype, each.shape) for each in known])
        return _function(graph, tuple(self.types), constants, len(results), self.is_narrow)


@functools.lru_cache(64)
def _function(
    graph: Graph, types: tuple[Any, ...], constants: Any, count: int, narrows: bool
) -> Function:
    """Return the first `count` results of a graph. The others say whether its checks passed."""
    known = [np.frombuffer(data, dtype).reshape(shape) for data, dtype, shape in constants]

    def jtorch(*arrays: Any) -> list[Any]:
        converted = map(lax.convert_element_type, arrays, types)
        results = graph.evaluate(*converted, *map(jnp.asarray, known))
        given = dict(zip(graph.inputs, arrays))

        def finished(result: Any, variable: int) -> Any:
            if variable in given:  # It needs no call to the host, which `jax.export` would refuse.
                return result.astype(given[variable].dtype)
            if checks := results[count:]:
                result = _checked(result, jnp.stack(checks).all())
            return _narrowed(result) if narrows else result

        return [*map(finished, results[:count], graph.outputs)]

    return jtorch


def _checked(array: Any, passed: Any) -> Any:
    """After a failed check, make floats and their gradients NaN, as `jnp.take` does, or raise."""
    if jnp.issubdtype(array.dtype, jnp.inexact):
        return array * jnp.where(passed, 1, jnp.nan).astype(array.dtype)
    return _required(array, passed, RuntimeError, _BAD_VALUE)


def _narrowed(array: Any) -> Any:
    """Return 64-bit integers in 32 bits."""
    if array.dtype not in ("int64", "uint64"):
        return array
    narrow = array.astype(array.dtype.name.replace("64", "32"))
    return _required(narrow, jnp.all(narrow.astype(array.dtype) == array), OverflowError, _TOO_WIDE)


def _required(array: Any, condition: Any, error: type[Exception], message: str) -> Any:
    """Return an array that depends on a condition. The host is called only if that is false."""

    def check(found: Any) -> Any:
        if not np.all(found):
            raise error(message)
        return np.asarray(found)

    def refuse() -> Any:
        return jax.pure_callback(check, jax.typeof(condition), condition, vmap_method="expand_dims")

    return jnp.where(lax.cond(condition, lambda: condition, refuse), array, jnp.zeros_like(array))
