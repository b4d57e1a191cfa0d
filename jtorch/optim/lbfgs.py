"""Limited-memory BFGS."""

from collections.abc import Callable
from typing import Any

import jtorch
from jtorch._tensor import Tensor
from jtorch.autograd.grad_mode import enable_grad, no_grad
from jtorch.distributed.tensor._dtensor import DTensor, sharded_like, stacked, whole_of
from jtorch.optim._line_search import Point, strong_wolfe
from jtorch.optim._update_rules import check_options
from jtorch.optim.optimizer import Optimizer, ParamsT

_LEAST_CURVATURE = 1e-10


class LBFGS(Optimizer):
    """A quasi-Newton method that treats all parameters as one vector. `step` needs a closure."""

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 1,
        max_iter: int = 20,
        max_eval: int | None = None,
        tolerance_grad: float = 1e-7,
        tolerance_change: float = 1e-9,
        history_size: int = 100,
        line_search_fn: str | None = None,
    ) -> None:
        defaults = {
            "lr": lr,
            "max_iter": max_iter,
            "max_eval": max_iter * 5 // 4 if max_eval is None else max_eval,
            "tolerance_grad": tolerance_grad,
            "tolerance_change": tolerance_change,
            "history_size": history_size,
            "line_search_fn": line_search_fn,
        }
        check_options(defaults)
        super().__init__(params, defaults)

    def add_param_group(self, param_group: dict[str, Any]) -> None:
        """Add the one group that this optimizer can have."""
        if self.param_groups:
            raise ValueError("LBFGS doesn't support per-parameter options (parameter groups)")
        super().add_param_group(param_group)

    @property
    def _params(self) -> list[Tensor]:
        return self.param_groups[0]["params"]

    @no_grad()
    def step(self, closure: Callable[[], Any]) -> Any:  # type: ignore[override]
        """Iterate up to `max_iter` times, and return the loss from before the first."""
        (group,), state = self.param_groups, self.state[self._params[0]]
        if group["line_search_fn"] not in (None, "strong_wolfe"):
            raise RuntimeError(f"only 'strong_wolfe' is supported, not {group['line_search_fn']!r}")
        last_allowed = state.setdefault("func_evals", 0) + group["max_eval"]
        state.setdefault("n_iter", 0)
        tolerance = group["tolerance_change"]

        def evaluate() -> tuple[Any, Tensor]:
            state["func_evals"] += 1
            with enable_grad():
                loss = closure()
            return self._shared_loss(loss), self._flat_grad()

        first_loss, grad = evaluate()
        loss = float(first_loss)
        for remaining in reversed(range(group["max_iter"])):
            if _largest(grad) <= group["tolerance_grad"]:
                break
            state["n_iter"] += 1
            direction, size = _direction(state, grad, group["history_size"]), float(group["lr"])
            if state["n_iter"] == 1:
                size /= max(1, grad.abs().sum().item())
            state.update(d=direction, t=size, prev_flat_grad=grad, prev_loss=loss)
            origin = Point(0, loss, grad.dot(direction).item(), grad)
            if origin.slope > -tolerance:
                break
            if group["line_search_fn"]:
                budget = last_allowed - state["func_evals"]
                state["t"], loss, _, grad = self._search(evaluate, origin, direction, size, budget)
            self._move(direction, state["t"])
            if remaining and not group["line_search_fn"]:
                loss, grad = evaluate()
                loss = float(loss)
            stalled = _largest(direction) * state["t"] <= tolerance
            if (
                stalled
                or abs(loss - origin.loss) < tolerance
                or state["func_evals"] >= last_allowed
            ):
                break
        return first_loss

    def _search(
        self,
        evaluate: Callable[[], Any],
        origin: Point,
        direction: Tensor,
        size: float,
        budget: int,
    ) -> Point:
        start = [param.clone() for param in self._params]

        def probe(step: float) -> Point:
            self._move(direction, step)
            loss, grad = evaluate()
            for param, before in zip(self._params, start):
                param.copy_(before)
            return Point(step, float(loss), grad.dot(direction).item(), grad)

        return strong_wolfe(probe, origin, size, _largest(direction), budget)

    def _shared_loss(self, loss: Any) -> Any:
        """Return the mean loss of the ranks that share the parameters, so that all step alike."""
        mesh = next((p.device_mesh for p in self._params if isinstance(p, DTensor)), None)
        if mesh is not None:
            loss = jtorch.tensor(float(loss), dtype=jtorch.float64, device=mesh.device_type)
            for axis in range(mesh.ndim):
                loss = stacked(loss, mesh, axis).mean()
        return loss

    def _flat_grad(self) -> Tensor:
        grads = [jtorch.zeros_like(p) if p.grad is None else p.grad for p in self._params]
        dense = [grad.to_dense() if grad.is_sparse else whole_of(grad) for grad in grads]
        return jtorch.cat([_as_real(grad).reshape(-1) for grad in dense])

    def _move(self, direction: Tensor, size: float) -> None:
        params = [p if isinstance(p, DTensor) else _as_real(p) for p in self._params]
        for param, part in zip(params, direction.split([param.numel() for param in params])):
            param.add_(sharded_like(part.view(param.shape), param), alpha=size)


def _as_real(tensor: Tensor) -> Tensor:
    return jtorch.view_as_real(tensor) if tensor.is_complex() else tensor


def _largest(vector: Tensor) -> float:
    return vector.abs().max().item()


def _direction(state: dict[str, Any], grad: Tensor, capacity: int) -> Tensor:
    """Add the last step to the history, and return minus the inverse Hessian times `grad`."""
    if state["n_iter"] == 1:
        state.update(old_dirs=[], old_stps=[], ro=[], H_diag=1)
        return -grad
    change, moved = grad - state["prev_flat_grad"], state["d"] * state["t"]
    curvature = change.dot(moved)
    if curvature.item() > _LEAST_CURVATURE:
        for name, newest in {"old_dirs": change, "old_stps": moved, "ro": 1 / curvature}.items():
            state[name] = [*state[name], newest][-capacity:]
        state["H_diag"] = curvature / change.dot(change)
    history = list(zip(state["old_dirs"], state["old_stps"], state["ro"]))
    weights: list[Any] = [None] * max(capacity, len(history))
    state["al"], direction = weights, -grad
    for index, (change, moved, scale) in reversed(list(enumerate(history))):
        weights[index] = moved.dot(direction) * scale
        direction = direction - weights[index] * change
    direction = direction * state["H_diag"]
    for weight, (change, moved, scale) in zip(weights, history):
        direction = direction + (weight - change.dot(direction) * scale) * moved
    return direction
