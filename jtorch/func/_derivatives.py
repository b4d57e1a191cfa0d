"""Gradients and Jacobian products of functions.

They walk the tape, whose steps are `jax.vjp`s. So the function may read values and branch on them,
and `detach`, hooks and a Function's `backward` mean what they always do.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from jtorch._core.pytree import aligned, leaves_of, map_leaves, rebuilt
from jtorch._core.settings import local
from jtorch._tensor import Tensor, filled
from jtorch._tensor.tape import CopyNode, next_order, wrap
from jtorch.autograd.differentiate import vector_products
from jtorch.autograd.grad_mode import enable_grad

Argnums = int | tuple[int, ...]


class Call:
    """One call of a function, with the tape between its `inputs` and its `outputs`."""

    def __init__(self, name: str, func: Callable[..., Any], primals: Any, has_aux: bool) -> None:
        self.name, self.primals, self.has_aux = name, primals, has_aux
        self.start = next_order()
        self.inputs = [self._watched(x) for x in tensors_of(primals, name, "the inputs")]
        # The function may write to its inputs, which gives them other edges.
        self.edges: list[Any] = [each._history() for each in self.inputs]
        with enable_grad():
            result = func(rebuilt(primals, self.inputs))
        if has_aux and not (isinstance(result, tuple) and len(result) == 2):
            raise RuntimeError(
                f"{name}: output of function f should be a tuple: (output, aux) if has_aux is True"
            )
        self._aux: Any
        self.result, self._aux = result if has_aux else (result, None)
        self.outputs = tensors_of(self.result, name, "the output of f")
        # Whether an enclosing transform, or a later `backward`, can differentiate the results.
        self.is_nested = self._reaches_outside(self.outputs)

    def _watched(self, tensor: Tensor) -> Tensor:
        if not tensor.dtype.is_inexact:
            raise RuntimeError(
                f"{self.name}: only Tensors of floating point and complex dtype can require "
                f"gradients, not {tensor.dtype}"
            )
        if local.dual_level is not None:
            local.dual_level.refuse(tensor)
        edge = tensor._history() if local.grad_enabled else None
        return wrap(tensor._read(), (CopyNode([edge], [tensor._spec]), 0))

    def _reaches_outside(self, tensors: Sequence[Tensor]) -> bool:
        edges, seen = [each._history() for each in tensors] if local.grad_enabled else [], set()
        while edges:
            edge = edges.pop()
            if edge is not None and edge[0] not in seen:
                if edge[0].order > self.start:
                    return True
                seen.add(edge[0])
                edges += edge[0].edges
        return False

    def detached(self, tree: Any) -> Any:
        """Return results with no history, unless something outside this call needs theirs."""

        def release(leaf: Any) -> Any:
            is_kept = not isinstance(leaf, Tensor) or self._reaches_outside([leaf])
            return leaf if is_kept else leaf.detach()

        return map_leaves(release, tree)

    def with_aux(self, *results: Any) -> tuple[Any, ...]:
        """Return the results, followed by the auxiliary one if the function has it."""
        return (*results, self.detached(self._aux)) if self.has_aux else results

    def pull_back(
        self, cotangents: Sequence[Any], create_graph: bool | None = None, keep: bool = True
    ) -> list[Tensor]:
        """Return each input's gradient. A cotangent of None stands for zeros."""
        if create_graph is None:
            create_graph = self._records(cotangents)
        found = vector_products(self.outputs, cotangents, self.edges, create_graph, keep)
        return _or_zeros(found, self.inputs)

    def _records(self, vectors: Sequence[Any]) -> bool:
        varies = any(each is not None and each.requires_grad for each in vectors)
        return local.grad_enabled and (self.is_nested or varies)

    def linear_map(self) -> Callable[[Sequence[Any]], list[Tensor]]:
        """Return the map from the inputs' tangents to the outputs': the pullback's transpose."""
        seeds = [filled(y._spec, 0).requires_grad_(y.requires_grad) for y in self.outputs]
        grads, edges = self.pull_back(seeds, True), [seed._history() for seed in seeds]

        def push_forward(tangents: Sequence[Any]) -> list[Tensor]:
            found = vector_products(grads, tangents, edges, self._records(tangents), True)
            return _or_zeros(found, self.outputs)

        return push_forward


def _or_zeros(found: list[Tensor | None], likes: list[Tensor]) -> list[Tensor]:
    # The clone is for two inputs that were given one and the same tensor.
    with enable_grad():
        return [filled(x._spec, 0) if y is None else y.clone() for y, x in zip(found, likes)]


def call_on(
    name: str, func: Callable[..., Any], args: Any, kwargs: Any, argnums: Argnums, has_aux: bool
) -> Call:
    """Call a function, watching the arguments at `argnums`."""
    chosen = argnums if isinstance(argnums, tuple) else (argnums,)
    if not chosen or not all(isinstance(at, int) for at in chosen):
        raise RuntimeError(f"argnums must be int or a non-empty tuple of ints, got: {argnums!r}")
    for at in chosen:
        if not -len(args) <= at < len(args):
            raise RuntimeError(f"Got argnum={at}, but only {len(args)} positional inputs")
    positions = [at % len(args) for at in chosen]
    if len(set(positions)) < len(positions):
        raise RuntimeError(f"argnums elements must be unique, got {argnums}")

    def of_chosen(given: Any) -> Any:
        replaced = dict(zip(positions, given if chosen is argnums else (given,)))
        return func(*[replaced.get(at, arg) for at, arg in enumerate(args)], **kwargs)

    primals = tuple([args[at] for at in positions])
    return Call(name, of_chosen, primals if chosen is argnums else primals[0], has_aux)


def _scalar_gradient(call: Call) -> Any:
    output = call.result
    if not isinstance(output, Tensor):
        raise RuntimeError(f"{call.name}: Expected f(*args) to return a Tensor, got {type(output)}")
    if output.ndim or output.dtype.is_complex:
        raise RuntimeError(
            f"{call.name}: Expected f(*args) to return a scalar Tensor that is real, got "
            f"{output.dtype} of shape {list(output.shape)}. Use vjp or jacrev."
        )
    return rebuilt(call.primals, call.pull_back([filled(output._spec, 1)]))


def grad(func: Callable[..., Any], argnums: Argnums = 0, has_aux: bool = False) -> Any:
    """Return a function that gives the gradient of the scalar `func` by the `argnums`.

    With `has_aux`, `func` returns `(output, aux)`, and the new function `(gradient, aux)`.
    """

    @functools.wraps(func, updated=())
    def gradient(*args: Any, **kwargs: Any) -> Any:
        call = call_on("grad", func, args, kwargs, argnums, has_aux)
        found = _scalar_gradient(call)
        return call.with_aux(found) if has_aux else found

    return gradient


def grad_and_value(func: Callable[..., Any], argnums: Argnums = 0, has_aux: bool = False) -> Any:
    """Like `grad`, but give `(gradient, value)`, or `(gradient, (value, aux))`."""

    @functools.wraps(func, updated=())
    def gradient_and_value(*args: Any, **kwargs: Any) -> Any:
        call = call_on("grad_and_value", func, args, kwargs, argnums, has_aux)
        found, value = _scalar_gradient(call), call.detached(call.result)
        return found, call.with_aux(value) if has_aux else value

    return gradient_and_value


def _matching(name: str, what: str, given: Any, tree: Any) -> list[Tensor]:
    """Return the vector for each tensor of a tree, checked."""
    tensors_of(given, name, f"the {what}")
    vectors = aligned(given, tree, False)
    if vectors is None:
        raise RuntimeError(f"{name}: the {what} must have the same structure as their primals")
    for vector, primal in zip(vectors, leaves_of(tree)):
        if vector.shape != primal.shape:
            raise RuntimeError(
                f"{name}: Mismatch in shape: one of the {what} has shape {list(vector.shape)}, but "
                f"its primal has shape {list(primal.shape)}"
            )
    return vectors


def vjp(func: Callable[..., Any], *primals: Any, has_aux: bool = False) -> tuple[Any, ...]:
    """Return `func(*primals)`, a function from its cotangents to theirs, and any `aux`."""
    call = Call("vjp", lambda given: func(*given), primals, has_aux)
    for output in call.outputs:
        if not output.dtype.is_inexact:
            raise RuntimeError(
                f"vjp: All outputs of f must be floating-point or complex, got {output.dtype}"
            )

    def pull_back(
        cotangents: Any, retain_graph: bool = True, create_graph: bool | None = None
    ) -> Any:
        vectors = _matching("vjp", "cotangents", cotangents, call.result)
        return rebuilt(primals, call.pull_back(vectors, create_graph, retain_graph))

    return call.with_aux(call.detached(call.result), pull_back)


def jvp(
    func: Callable[..., Any],
    primals: tuple[Any, ...],
    tangents: tuple[Any, ...],
    *,
    strict: bool = False,
    has_aux: bool = False,
) -> tuple[Any, ...]:
    """Return `func(*primals)`, its derivative along `tangents`, and any `aux`.

    With `strict`, an output that does not depend on the inputs is an error.
    """
    if not isinstance(primals, tuple):
        raise RuntimeError(f"jvp: Expected primals to be a tuple, not {type(primals).__name__}")
    vectors = _matching("jvp", "tangents", tangents, primals)
    call = Call("jvp", lambda given: func(*given), primals, has_aux)
    if strict and not all(output.requires_grad for output in call.outputs):
        raise RuntimeError("jvp: The output of f is independent of the inputs, but strict=True")
    found = rebuilt(call.result, call.linear_map()(vectors))
    return call.with_aux(call.detached(call.result), found)


def linearize(func: Callable[..., Any], *primals: Any) -> tuple[Any, Callable[..., Any]]:
    """Return `func(*primals)`, and a function that gives its derivative along any tangents."""
    call = Call("linearize", lambda given: func(*given), primals, False)
    linear = call.linear_map()

    def push_forward(*tangents: Any) -> Any:
        return rebuilt(call.result, linear(_matching("linearize", "tangents", tangents, primals)))

    return call.detached(call.result), push_forward


def tensors_of(tree: Any, name: str, what: str) -> list[Tensor]:
    """Return the leaves of a tree that must hold tensors, and at least one."""
    leaves = leaves_of(tree)
    if not leaves:
        raise RuntimeError(f"{name}: expected {what} to hold at least one Tensor, but it is empty")
    for leaf in leaves:
        if not isinstance(leaf, Tensor):
            raise RuntimeError(f"{name}: expected {what} to hold only Tensors, got {type(leaf)}")
    return leaves
