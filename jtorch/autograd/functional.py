"""Derivatives of a function as a whole: Jacobians, Hessians and their products with vectors."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

import jtorch
from jtorch._tensor import Tensor
from jtorch.autograd.differentiate import grad
from jtorch.autograd.grad_mode import enable_grad

Function = Callable[..., Any]
Tensors = tuple[Tensor, ...]


def _as_tuple(given: Any, what: str) -> Tensors:
    items = given if isinstance(given, tuple) else (given,)
    for item in items:
        if not isinstance(item, Tensor):
            raise TypeError(
                f"The {what} must be either a Tensor or a tuple of Tensors, but found "
                + type(item).__name__
            )
    return items


class _Call:
    """A recorded call of a function, on inputs that nothing else depends on."""

    def __init__(self, func: Function, inputs: Any, create_graph: bool, strict: bool) -> None:
        self.given, self.create_graph, self.strict = inputs, create_graph, strict
        self.inputs = tuple(
            x.clone() if create_graph and x.requires_grad else x.detach().requires_grad_()
            for x in _as_tuple(inputs, "inputs")
        )
        self.returned = func(*self.inputs)
        self.outputs = _as_tuple(self.returned, "outputs of the user-provided function")

    def pull(
        self, outputs: Tensors, inputs: Tensors, seeds: Tensors, record: bool = False
    ) -> Tensors:
        """Return the product of `seeds` and the Jacobian, with zeros where nothing depends."""
        live = [(output, seed) for output, seed in zip(outputs, seeds) if output.requires_grad]
        found: Sequence[Any] = [None] * len(inputs)
        if live:
            roots, weights = zip(*live)
            record = record or self.create_graph
            found = grad(roots, inputs, weights, True, record, allow_unused=True)
        if self.strict and (len(live) < len(outputs) or any(each is None for each in found)):
            raise RuntimeError(
                "An output of the user-provided function, or a derivative of it, is independent "
                "of an input. This is not allowed in strict mode."
            )
        return tuple(
            jtorch.zeros_like(x) if each is None else each for x, each in zip(inputs, found)
        )

    def push(self, outputs: Tensors, tangents: Tensors) -> Tensors:
        """Return the Jacobian times `tangents`: `pull` is linear, and this is its transpose."""
        seeds = tuple(jtorch.zeros_like(output, requires_grad=True) for output in outputs)
        return self.pull(self.pull(outputs, self.inputs, seeds, record=True), seeds, tangents)

    def gradient(self) -> Tensors:
        """Return the recorded gradient of a scalar function."""
        if not isinstance(self.returned, Tensor) or self.returned.numel() != 1:
            raise RuntimeError("The function should return a single Tensor with a single element")
        return self.pull(self.outputs, self.inputs, (jtorch.ones_like(self.returned),), record=True)

    def jacobian(self, output: Tensor) -> Any:
        """Return the Jacobians of one output, packed like the inputs."""
        rows = []
        for index in np.ndindex(*output.shape):
            seed = jtorch.zeros_like(output)
            seed[index] = 1
            rows.append(self.pull((output,), self.inputs, (seed,)))
        blocks = [
            (jtorch.stack([row[at] for row in rows]) if rows else x.new_zeros(0)).view(
                output.shape + x.shape
            )
            for at, x in enumerate(self.inputs)
        ]
        return self.packed(blocks, self.given)

    def packed(self, results: Sequence[Any], like: Any) -> Any:
        """Return results as one or as a tuple, as `like` is, without history unless wanted."""
        if not self.create_graph:
            results = [each.detach() if isinstance(each, Tensor) else each for each in results]
        return tuple(results) if isinstance(like, tuple) else results[0]

    def with_output(self, products: Tensors, like: Any) -> tuple[Any, Any]:
        """Return the function's result, and a product packed as `like` is."""
        return self.packed(self.outputs, self.returned), self.packed(products, like)


def _vector(v: Any, like: Tensors) -> Tensors:
    if v is None:
        if len(like) != 1 or like[0].numel() != 1:
            raise RuntimeError("The vector v can only be None if it stands for a single element.")
        return (jtorch.ones_like(like[0]),)
    given = _as_tuple(v, "vector v")
    shapes, wanted = ([list(each.shape) for each in group] for group in (given, like))
    if shapes != wanted:
        raise RuntimeError(f"v has invalid size: should be {wanted} but got {shapes}")
    return given


@enable_grad()
def vjp(
    func: Function, inputs: Any, v: Any = None, create_graph: bool = False, strict: bool = False
) -> tuple[Any, Any]:
    """Return `func(*inputs)`, and `v` times the Jacobian there."""
    call = _Call(func, inputs, create_graph, strict)
    return call.with_output(call.pull(call.outputs, call.inputs, _vector(v, call.outputs)), inputs)


@enable_grad()
def jvp(
    func: Function, inputs: Any, v: Any = None, create_graph: bool = False, strict: bool = False
) -> tuple[Any, Any]:
    """Return `func(*inputs)`, and the Jacobian there times `v`."""
    call = _Call(func, inputs, create_graph, strict)
    return call.with_output(call.push(call.outputs, _vector(v, call.inputs)), call.returned)


@enable_grad()
def vhp(
    func: Function, inputs: Any, v: Any = None, create_graph: bool = False, strict: bool = False
) -> tuple[Any, Any]:
    """Return the scalar `func(*inputs)`, and `v` times the Hessian there."""
    call = _Call(func, inputs, create_graph, strict)
    return call.with_output(
        call.pull(call.gradient(), call.inputs, _vector(v, call.inputs)), inputs
    )


@enable_grad()
def hvp(
    func: Function, inputs: Any, v: Any = None, create_graph: bool = False, strict: bool = False
) -> tuple[Any, Any]:
    """Return the scalar `func(*inputs)`, and the Hessian there times `v`."""
    call = _Call(func, inputs, create_graph, strict)
    return call.with_output(call.push(call.gradient(), _vector(v, call.inputs)), inputs)


def _check_strategy(strategy: str) -> None:
    if strategy not in ("reverse-mode", "forward-mode"):
        raise AssertionError(f"Expected 'reverse-mode' or 'forward-mode', not {strategy!r}")


@enable_grad()
def jacobian(
    func: Function,
    inputs: Any,
    create_graph: bool = False,
    strict: bool = False,
    vectorize: bool = False,
    strategy: str = "reverse-mode",
) -> Any:
    """Return the derivative of each output by each input, a row at a time for any strategy."""
    _check_strategy(strategy)
    call = _Call(func, inputs, create_graph, strict)
    return call.packed([*map(call.jacobian, call.outputs)], call.returned)


@enable_grad()
def hessian(
    func: Function,
    inputs: Any,
    create_graph: bool = False,
    strict: bool = False,
    vectorize: bool = False,
    outer_jacobian_strategy: str = "reverse-mode",
) -> Any:
    """Return the second derivatives of a scalar function, by each pair of inputs."""
    _check_strategy(outer_jacobian_strategy)
    call = _Call(func, inputs, create_graph, strict)
    return call.packed([*map(call.jacobian, call.gradient())], inputs)
