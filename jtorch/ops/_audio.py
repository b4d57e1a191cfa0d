"""The operators of `ops.torchaudio`: the loops of its recursive filters."""

from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
from jax import Array, lax

import jtorch
from jtorch._tensor import SAME_REAL_FLOATING, Tensor, op


def function_for(name: str) -> Callable[..., Any] | None:
    """Return an operator's function, if there is one."""
    functions: dict[str, Callable[..., Any]] = {
        "_lfilter_core_loop": _lfilter_core_loop,
        "_overdrive_core_loop": _overdrive_core_loop,
        "cuda_version": lambda: None,  # No version of CUDA needs to match.
        "is_align_available": lambda: False,
    }
    return functions.get(name)


@op(dtypes=SAME_REAL_FLOATING, symbolic=False)
def _fed_back(signal: Array, weights: Array, earlier: Array) -> Array:
    """Return each sample less the weighted outputs before it. The first of those are `earlier`."""

    def step(window: Array, sample: Array) -> tuple[Array, Array]:
        output = sample - (window * weights).sum(-1)
        return jnp.concatenate([window, output[..., None]], -1)[..., 1:], output

    return jnp.moveaxis(lax.scan(step, earlier, jnp.moveaxis(signal, -1, 0))[1], 0, -1)


def _lfilter_core_loop(signal: Tensor, a_coeff_flipped: Tensor, padded_output: Tensor) -> Tensor:
    order = a_coeff_flipped.shape[1] - 1
    earlier = padded_output[..., :order]
    padded_output[..., order:] = _fed_back(signal, a_coeff_flipped[:, :order], earlier)
    return padded_output


def _overdrive_core_loop(
    waveform: Tensor, temp: Tensor, last_in: Tensor, last_out: Tensor, output: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """Mix a waveform with `temp`, its distorted form, once a filter has removed the offset."""
    changes = jtorch.diff(temp, prepend=last_in[:, None])
    centred = _fed_back(changes, temp.new_tensor([-0.995]), last_out[:, None])
    output.copy_(waveform * 0.5 + centred * 0.75)
    return last_in.copy_(temp[:, -1]), last_out.copy_(centred[:, -1]), output
