"""Complex numbers."""

import math

import jax.numpy as jnp
from jax import Array, lax

from jtorch._ops.arguments import refuse_out_of_another_dtype
from jtorch._ops.numerics import derivative, squared_magnitude
from jtorch._tensor import (
    ELEMENTWISE,
    FLOATING,
    SAME_REAL_FLOATING,
    Tensor,
    attribute,
    composite,
    conjugate_view,
    is_conjugate,
    is_dense,
    op,
)

__all__ = [
    "adjoint", "angle", "complex", "conj", "conj_physical", "is_conj", "is_neg", "polar",
    "resolve_conj", "resolve_neg",
]  # fmt: skip


def _from_parts(name: str, real: Array, imag: Array) -> Array:
    if real.dtype not in ("float32", "float64"):
        raise NotImplementedError(f"{name}: expected float32 or float64 parts, not {real.dtype}")
    return lax.complex(*jnp.broadcast_arrays(real, imag))


@op(dtypes=SAME_REAL_FLOATING, widen=False, check=refuse_out_of_another_dtype, layout=ELEMENTWISE)
def complex(real: Array, imag: Array) -> Array:
    """Return `real + 1j * imag`."""
    return _from_parts("complex", real, imag)


@op(dtypes=SAME_REAL_FLOATING, widen=False, autocast="cpu_float32", layout=ELEMENTWISE)
def polar(abs: Array, angle: Array) -> Array:
    """Return the complex numbers with the given magnitudes and angles."""
    return _from_parts("polar", abs * jnp.cos(angle), abs * jnp.sin(angle))


@op(dtypes=FLOATING, method=True, layout=ELEMENTWISE)
def angle(input: Array) -> Array:
    """Return the angles in the complex plane, which are 0 or pi for real numbers."""
    if jnp.iscomplexobj(input):
        return _angle(input)
    fixed = lax.stop_gradient(input)
    return jnp.where(fixed < 0, math.pi, jnp.where(fixed != fixed, fixed, 0))


@derivative(lambda t, _, z: jnp.imag(t * z.conj()) / jnp.where(z == 0, 1, squared_magnitude(z)))
def _angle(z: Array) -> Array:
    return lax.atan2(z.imag, z.real)


@composite(method=True)
def conj(input: Tensor) -> Tensor:
    """Return a view of the complex conjugates, or a real tensor itself."""
    if input.dtype.is_complex and is_dense(input):
        return conjugate_view(input)
    return conj_physical(input)


@composite(method=True, inplace=True, out=True)
def conj_physical(input: Tensor) -> Tensor:
    """Return a copy that holds the complex conjugates, or a real tensor itself."""
    return _conj(input) if input.dtype.is_complex else input


@op(layout=ELEMENTWISE)
def _conj(input: Array) -> Array:
    return jnp.conj(input)


@composite(method=True)
def resolve_conj(input: Tensor) -> Tensor:
    """Return a copy of a conjugate view, or any other tensor itself."""
    return input.clone() if is_conj(input) else input


@composite(method=True)
def resolve_neg(input: Tensor) -> Tensor:
    """Return `input`, which never has a negation pending."""
    return input


@composite(method=True)
def is_conj(input: Tensor) -> bool:
    """Return whether `input` is a conjugate view."""
    return input.dtype.is_complex and is_conjugate(input)


@composite(method=True)
def is_neg(input: Tensor) -> bool:
    """Return False: negations are computed when they are asked for."""
    return False


@composite(method=True)
def adjoint(input: Tensor) -> Tensor:
    """Return the conjugate, with the last two dimensions swapped."""
    return conj(input).mT


@attribute
def mH(self: Tensor) -> Tensor:
    """The conjugate, with the last two dimensions swapped."""
    return adjoint(self)


@attribute
def H(self: Tensor) -> Tensor:
    """The conjugate transpose of a matrix."""
    if self.ndim not in (0, 2):
        raise RuntimeError(
            f"tensor.H is only supported on matrices, but this one is {self.ndim}-D. "
            "For batches of matrices, use tensor.mH."
        )
    return adjoint(self)
