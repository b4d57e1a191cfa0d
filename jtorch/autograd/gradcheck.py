"""Checks gradients against finite differences."""

import contextlib
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

import jtorch
from jtorch._tensor import Tensor
from jtorch.autograd.differentiate import grad
from jtorch.autograd.grad_mode import enable_grad
from jtorch.engine.control import current_mode, mode

# These choose how PyTorch spends its time, or test parts of it that have no counterpart here.
_WITHOUT_EFFECT = {
    "check_batched_grad",
    "check_grad_dtypes",
    "check_undefined_grad",
    "fast_mode",
    "masked",
}
_FORWARD_MODE = {"check_batched_forward_grad", "check_forward_ad", "check_fwd_over_rev"}
_REVERSE_MODE = {"check_backward_ad", "check_rev_over_rev"}


class GradcheckError(RuntimeError):
    """A gradient disagrees with finite differences."""


def _listed(given: Any) -> tuple[Any, ...]:
    return tuple(given) if isinstance(given, tuple | list) else (given,)


def _varies(each: Any) -> bool:
    return isinstance(each, Tensor) and each.requires_grad


def _components(x: Tensor) -> np.ndarray:
    """Return the elements as a vector of doubles, with two for each complex one."""
    wide = np.complex128 if x.is_complex() else np.float64
    return np.array(x.detach().to_dense()._host(), wide, order="C").reshape(-1).view(np.float64)


def _like(x: Tensor, components: np.ndarray) -> Tensor:
    elements = components.view(np.complex128) if x.is_complex() else components
    return jtorch.tensor(elements.reshape(x.shape), dtype=x.dtype, device=x.device)


def _analytical(output: Tensor, x: Tensor) -> np.ndarray:
    jacobian = np.zeros((len(_components(output)), len(_components(x))))
    for row, seed in enumerate(np.eye(len(jacobian)) if output.requires_grad else ()):
        (found,) = grad(output, x, _like(output, seed), retain_graph=True, allow_unused=True)
        jacobian[row] = 0 if found is None else _components(found)
    return jacobian


def _numerical(evaluate: Callable[[], Sequence[Tensor]], x: Tensor, eps: float) -> list[np.ndarray]:
    """Return each output's Jacobian. `x` is nudged in place, as the function may close over it."""
    center = _components(x)
    jacobians = [np.zeros((len(_components(output)), len(center))) for output in evaluate()]
    try:
        for column in range(len(center)):
            for step in (eps, -eps):
                nudged = center.copy()
                nudged[column] += step
                x.data.copy_(_like(x, nudged))
                for jacobian, output in zip(jacobians, evaluate()):
                    jacobian[:, column] += _components(output) / (2 * step)
    finally:
        x.data.copy_(_like(x, center))
    return jacobians


def _on_one_path(tensors: Sequence[Tensor]) -> contextlib.AbstractContextManager[None]:
    """Keep the check's loops from being compiled halfway, which would change their low bits."""
    if current_mode() != "auto":
        return contextlib.nullcontext()
    return mode("host" if all(x.is_cpu for x in tensors) else "op")


def _first_problem(
    evaluate: Callable[[], Sequence[Tensor]],
    varying: Sequence[tuple[int, Tensor]],
    eps: float,
    atol: float,
    rtol: float,
    nondet_tol: float,
) -> str | None:
    outputs = evaluate()
    any_tracked = any(map(_varies, outputs))
    for position, x in varying:
        for index, (output, numerical) in enumerate(zip(outputs, _numerical(evaluate, x, eps))):
            if any_tracked and not output.requires_grad:
                continue
            analytical = _analytical(output, x)
            if not np.allclose(analytical, numerical, rtol, atol):
                problem = f"Jacobian mismatch for output {index} with respect to input {position}"
            elif not np.allclose(analytical, _analytical(output, x), 0, nondet_tol):
                problem = f"Backward is not reentrant: two runs differ by over {nondet_tol}"
            else:
                continue
            return f"{problem},\nnumerical:{numerical}\nanalytical:{analytical}"
    return None


def _check_options(options: dict[str, Any]) -> None:
    for name, value in options.items():
        if name not in _WITHOUT_EFFECT | _FORWARD_MODE | _REVERSE_MODE:
            raise TypeError(f"gradcheck() got an unexpected keyword argument {name!r}")
        if name in (_FORWARD_MODE if value else _REVERSE_MODE):
            raise NotImplementedError(f"gradcheck: {name}={value} needs forward-mode autograd")


@enable_grad()
def gradcheck(
    func: Callable[..., Any],
    inputs: Any,
    *,
    eps: float = 1e-6,
    atol: float = 1e-5,
    rtol: float = 1e-3,
    raise_exception: bool = True,
    nondet_tol: float = 0.0,
    **options: Any,
) -> bool:
    """Return whether `func`'s whole Jacobian matches finite differences. Use double precision."""
    _check_options(options)
    inputs = _listed(inputs)
    varying = [(position, x) for position, x in enumerate(inputs) if _varies(x)]
    if not varying:
        raise ValueError("gradcheck expects at least one input tensor to require gradient")
    if any(x.dtype.to_real().itemsize < 8 for _, x in varying):
        warnings.warn("gradcheck will likely fail on inputs below double precision", stacklevel=3)

    def evaluate() -> list[Tensor]:
        results = [each for each in _listed(func(*inputs)) if isinstance(each, Tensor)]
        return [result for result in results if result.dtype.is_inexact]

    with _on_one_path([x for _, x in varying]):
        problem = _first_problem(evaluate, varying, eps, atol, rtol, nondet_tol)
    if problem and raise_exception:
        raise GradcheckError(problem)
    return problem is None


@enable_grad()
def gradgradcheck(
    func: Callable[..., Any],
    inputs: Any,
    grad_outputs: Any = None,
    *,
    gen_non_contig_grad_outputs: bool = False,
    **options: Any,
) -> bool:
    """Apply `gradcheck` to the gradient of `func`, by the inputs and by `grad_outputs`."""
    inputs = _listed(inputs)

    def tracked(arguments: Sequence[Any]) -> list[Tensor]:
        return [*filter(_varies, _listed(func(*arguments)))]

    if grad_outputs is None:
        random, grad_outputs = np.random.default_rng(0), []
        for output in tracked(inputs):
            seed = _like(output, random.uniform(-1, 1, len(_components(output))))
            if gen_non_contig_grad_outputs:
                seed = seed.new_zeros(*seed.shape, 2)[..., 0].copy_(seed).detach()
            grad_outputs.append(seed.requires_grad_())

    def gradient(*arguments: Any) -> tuple[Any, ...]:
        own, seeds = arguments[: len(inputs)], arguments[len(inputs) :]
        varying = [*filter(_varies, own)]
        return grad(tracked(own), varying, seeds, create_graph=True, allow_unused=True)

    return gradcheck(gradient, (*inputs, *_listed(grad_outputs)), **options)
