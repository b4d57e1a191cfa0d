"""Checks gradients against finite differences."""

import contextlib
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

import jtorch
from jtorch._tensor import Tensor, is_dense
from jtorch.autograd import forward_ad
from jtorch.autograd.differentiate import grad
from jtorch.autograd.grad_mode import enable_grad
from jtorch.engine.control import current_mode, mode

# Gives a function's outputs, with other tensors in place of the inputs at some positions.
Evaluate = Callable[[dict[int, Tensor]], Sequence[Tensor]]

# These choose how PyTorch spends its time, or test parts of it that have no counterpart here.
_WITHOUT_EFFECT = {
    "check_batched_grad",
    "check_grad_dtypes",
    "check_undefined_grad",
    "fast_mode",
    "check_batched_forward_grad",
}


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


def _by_tangents(evaluate: Evaluate, position: int, x: Tensor) -> list[np.ndarray]:
    """Return each output's Jacobian in forward mode, a column at a time."""
    columns = []
    for seed in np.eye(len(_components(x))):
        with forward_ad.dual_level():
            outputs = evaluate({position: forward_ad.make_dual(x.detach(), _like(x, seed))})
            pairs = [*map(forward_ad.unpack_dual, outputs)]
        columns.append([0 * _components(y) if t is None else _components(t) for y, t in pairs])
    return [np.stack(each, -1) for each in zip(*columns)]


def _numerical(evaluate: Evaluate, x: Tensor, eps: float) -> list[np.ndarray]:
    """Return each output's Jacobian. `x` is nudged in place, as the function may close over it."""
    center, unmoved = _components(x), evaluate({})
    jacobians = [np.zeros((len(_components(output)), len(center))) for output in unmoved]
    try:
        for column in range(len(center)):
            for step in (eps, -eps):
                nudged = center.copy()
                nudged[column] += step
                x.data.copy_(_like(x, nudged))
                for jacobian, output, usual in zip(jacobians, evaluate({}), unmoved):
                    if output._spec is not usual._spec:
                        raise AssertionError(
                            "Expected `func` to return outputs with the same shape and dtype when "
                            f"inputs are perturbed, but got {output.dtype}{list(output.shape)} "
                            f"for {usual.dtype}{list(usual.shape)}"
                        )
                    jacobian[:, column] += _components(output) / (2 * step)
    finally:
        x.data.copy_(_like(x, center))
    return jacobians


def _dense_source(x: Tensor, masked: bool) -> tuple[Tensor, Callable[[Tensor], Tensor]]:
    """Return a dense leaf that can be nudged, and a function that makes a sparse input of it."""
    pattern = x.detach() if masked else jtorch.ones(x.shape, dtype=x.dtype, device=x.device)
    if not masked:
        pattern = pattern.to_sparse(layout=x.layout, dense_dim=x.dense_dim())
    return x.detach().to_dense().requires_grad_(), lambda dense: dense.sparse_mask(pattern)


def _on_one_path(tensors: Sequence[Tensor]) -> contextlib.AbstractContextManager[None]:
    """Keep the check's loops from being compiled halfway, which would change their low bits."""
    if current_mode() != "auto":
        return contextlib.nullcontext()
    return mode("host" if all(x.is_cpu for x in tensors) else "op")


class _Check(NamedTuple):
    """The settings of one `gradcheck`."""

    eps: float
    atol: float
    rtol: float
    nondet_tol: float
    forward: bool
    backward: bool

    def problems(self, evaluate: Evaluate, position: int, x: Tensor) -> Iterator[str]:
        """Yield each way in which a derivative by one input is wrong."""
        outputs, numericals = evaluate({}), _numerical(evaluate, x, self.eps)
        any_tracked = any(map(_varies, outputs))
        for index, output in enumerate(outputs if self.backward else ()):
            if output.requires_grad or not any_tracked:
                found = _analytical(output, x)
                yield from self._mismatch("Jacobian", index, position, numericals[index], found)
                if not np.allclose(found, _analytical(output, x), 0, self.nondet_tol):
                    yield f"Backward is not reentrant: two runs differ by over {self.nondet_tol}"
        for index, found in enumerate(_by_tangents(evaluate, position, x) if self.forward else ()):
            what = "Jacobian computed with forward mode"
            yield from self._mismatch(what, index, position, numericals[index], found)

    def _mismatch(
        self, what: str, output: int, input: int, numerical: np.ndarray, analytical: np.ndarray
    ) -> Iterator[str]:
        if not np.allclose(analytical, numerical, self.rtol, self.atol):
            yield (
                f"{what} mismatch for output {output} with respect to input {input},\n"
                f"numerical:{numerical}\nanalytical:{analytical}"
            )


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
    check_forward_ad: bool = False,
    check_backward_ad: bool = True,
    masked: bool | None = None,
    **options: Any,
) -> bool:
    """Return whether `func`'s whole Jacobian matches finite differences. Use double precision.

    With `masked`, only the stored elements of a sparse input count.
    """
    if unknown := options.keys() - _WITHOUT_EFFECT:
        raise TypeError(f"gradcheck() got an unexpected keyword argument {min(unknown)!r}")
    if not (check_forward_ad or check_backward_ad):
        raise AssertionError("Expected at least one of check_forward_ad or check_backward_ad")
    inputs = _listed(inputs)
    varying = {position: x for position, x in enumerate(inputs) if _varies(x)}
    if not varying:
        raise ValueError("gradcheck expects at least one input tensor to require gradient")
    if any(x.dtype.to_real().itemsize < 8 for x in varying.values()):
        warnings.warn("gradcheck will likely fail on inputs below double precision", stacklevel=3)
    to_sparse = {}
    for position, x in varying.items():
        if not is_dense(x):
            varying[position], to_sparse[position] = _dense_source(x, bool(masked))

    def evaluate(replaced: dict[int, Tensor]) -> list[Tensor]:
        given = dict(enumerate(inputs)) | varying | replaced
        arguments = [to_sparse[at](x) if at in to_sparse else x for at, x in given.items()]
        results = [each for each in _listed(func(*arguments)) if isinstance(each, Tensor)]
        return [result.to_dense() for result in results if result.dtype.is_inexact]

    check = _Check(eps, atol, rtol, nondet_tol, check_forward_ad, check_backward_ad)
    with _on_one_path([*varying.values()]):
        problem = next(
            (p for pair in varying.items() for p in check.problems(evaluate, *pair)), None
        )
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
    check_fwd_over_rev: bool = False,
    check_rev_over_rev: bool = True,
    **options: Any,
) -> bool:
    """Apply `gradcheck` to the gradient of `func`, by the inputs and by `grad_outputs`."""
    if check_fwd_over_rev or not check_rev_over_rev:
        raise NotImplementedError("gradgradcheck: gradients carry no tangents to check")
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
