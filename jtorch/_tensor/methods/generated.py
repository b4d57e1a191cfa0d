"""Tensor's methods that call ops. Written by tools/generate.py. Do not edit.

Type checkers read `generated.pyi`, which has their overloads.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

from jtorch._core import dtypes, layouts
from jtorch._core.devices import DeviceLike
from jtorch._core.dtypes import DTypeLike
from jtorch._core.size import ShapeLike, SizeOrShape
from jtorch._tensor.base import Tensor, TensorBase
from jtorch._tensor.dispatch.hook import (
    PROCEED, intercept_operator, modes, overridable_methods, overridable_property, plain_operands,
)
from jtorch._tensor.dispatch.registry import ops
from jtorch._tensor.dispatch.specialization import calls
from jtorch._tensor.writes import update

if TYPE_CHECKING:
    import numpy

    import jtorch


@overridable_methods
class OpMethods(TensorBase):
    """Ops as methods."""

    __slots__ = ()

    @overridable_property
    def H(self) -> Tensor:
        """The conjugate transpose of a matrix."""
        return ops.H(self)

    @overridable_property
    def T(self) -> Tensor:
        """A view with the dimensions reversed.

        For a matrix, that is its transpose. For a batch of matrices, use `mT`.

        Example:
            >>> torch.tensor([[1, 2], [3, 4]]).T
            tensor([[1, 3],
                    [2, 4]])
        """
        return ops.T(self)

    def __contains__(self, element: Any) -> bool:
        return ops.__contains__(self, element)

    def _indices(self) -> Any:
        """Only sparse tensors have this."""
        return ops._indices(self)

    def _nnz(self) -> Any:
        """Only sparse tensors have this."""
        return ops._nnz(self)

    def _values(self) -> Any:
        """Only sparse tensors have this."""
        return ops._values(self)

    def abs(self) -> Tensor:
        """Return the absolute values.

        A complex tensor gives its magnitudes, which are real. The gradient at zero is zero.

        Example:
            >>> torch.tensor([-2, 0, 3]).abs()
            tensor([2, 0, 3])
        """
        return calls[type(self)](ops.abs, (), self)

    def abs_(self) -> Tensor:
        """Apply `abs` in place, and return this tensor."""
        return update(self, lambda: calls[type(self)](ops.abs, (), self))

    def acos(self) -> Tensor:
        """Return the inverse cosines."""
        return calls[type(self)](ops.acos, (), self)

    def acos_(self) -> Tensor:
        """Apply `acos` in place, and return this tensor."""
        return update(self, lambda: calls[type(self)](ops.acos, (), self))

    def acosh(self) -> Tensor:
        """Return the inverse hyperbolic cosines."""
        return calls[type(self)](ops.acosh, (), self)

    def acosh_(self) -> Tensor:
        """Apply `acosh` in place, and return this tensor."""
        return update(self, lambda: calls[type(self)](ops.acosh, (), self))

    def add(self, other: Tensor | complex, *, alpha: Tensor | complex | None = None) -> Tensor:
        """Return `self + alpha * other`.

        The operands broadcast to one shape, and are promoted to one dtype.

        Args:
            other: A tensor or a number.
            alpha: A factor for `other`, by default 1.

        Example:
            >>> torch.tensor([1, 2]).add(torch.tensor([[1], [2]]), alpha=10)
            tensor([[11, 12],
                    [21, 22]])
        """
        return calls[type(self), type(other), type(alpha)](ops.add, (), self, other, alpha)

    def add_(self, other: Tensor | complex, *, alpha: Tensor | complex | None = None) -> Tensor:
        """Apply `add` in place, and return this tensor."""
        return update(
            self,
            lambda: calls[type(self), type(other), type(alpha)](ops.add, (), self, other, alpha),
        )

    def addbmm(
        self, batch1: Tensor, batch2: Tensor, *, beta: Tensor | complex | None = None,
        alpha: Tensor | complex | None = None,
    ) -> Tensor:
        """Return `beta * self + alpha * bmm(batch1, batch2).sum(0)`."""
        return calls[
            type(self), type(batch1), type(batch2), type(beta), type(alpha),
        ](ops.addbmm, (), self, batch1, batch2, beta, alpha)

    def addbmm_(self, batch1: Tensor, batch2: Tensor, **factors: Any) -> Tensor:
        """Apply `addbmm` in place. Unlike other in-place ops, it grows the tensor to fit."""
        return ops.addbmm_(self, batch1, batch2, **factors)

    def addcdiv(
        self, tensor1: Tensor, tensor2: Tensor, *, value: Tensor | complex | None = None,
    ) -> Tensor:
        """Return `self + value * tensor1 / tensor2`."""
        return calls[
            type(self), type(tensor1), type(tensor2), type(value),
        ](ops.addcdiv, (), self, tensor1, tensor2, value)

    def addcdiv_(
        self, tensor1: Tensor, tensor2: Tensor, *, value: Tensor | complex | None = None,
    ) -> Tensor:
        """Apply `addcdiv` in place, and return this tensor."""
        return update(
            self,
            lambda: calls[
                type(self), type(tensor1), type(tensor2), type(value),
            ](ops.addcdiv, (), self, tensor1, tensor2, value),
        )

    def addcmul(
        self, tensor1: Tensor, tensor2: Tensor, *, value: Tensor | complex | None = None,
    ) -> Tensor:
        """Return `self + value * tensor1 * tensor2`."""
        return calls[
            type(self), type(tensor1), type(tensor2), type(value),
        ](ops.addcmul, (), self, tensor1, tensor2, value)

    def addcmul_(
        self, tensor1: Tensor, tensor2: Tensor, *, value: Tensor | complex | None = None,
    ) -> Tensor:
        """Apply `addcmul` in place, and return this tensor."""
        return update(
            self,
            lambda: calls[
                type(self), type(tensor1), type(tensor2), type(value),
            ](ops.addcmul, (), self, tensor1, tensor2, value),
        )

    def addmm(
        self, mat1: Tensor, mat2: Tensor, *, beta: Tensor | complex | None = None,
        alpha: Tensor | complex | None = None,
    ) -> Tensor:
        """Return `beta * self + alpha * (mat1 @ mat2)`."""
        return calls[
            type(self), type(mat1), type(mat2), type(beta), type(alpha),
        ](ops.addmm, (), self, mat1, mat2, beta, alpha)

    def addmm_(
        self, mat1: Tensor, mat2: Tensor, *, beta: Tensor | complex | None = None,
        alpha: Tensor | complex | None = None,
    ) -> Tensor:
        """Apply `addmm` in place, and return this tensor."""
        return update(
            self,
            lambda: calls[
                type(self), type(mat1), type(mat2), type(beta), type(alpha),
            ](ops.addmm, (), self, mat1, mat2, beta, alpha),
        )

    def addmv(
        self, mat: Tensor, vec: Tensor, *, beta: Tensor | complex | None = None,
        alpha: Tensor | complex | None = None,
    ) -> Tensor:
        """Return `beta * self + alpha * (mat @ vec)`."""
        return calls[
            type(self), type(mat), type(vec), type(beta), type(alpha),
        ](ops.addmv, (), self, mat, vec, beta, alpha)

    def addmv_(
        self, mat: Tensor, vec: Tensor, *, beta: Tensor | complex | None = None,
        alpha: Tensor | complex | None = None,
    ) -> Tensor:
        """Apply `addmv` in place, and return this tensor."""
        return update(
            self,
            lambda: calls[
                type(self), type(mat), type(vec), type(beta), type(alpha),
            ](ops.addmv, (), self, mat, vec, beta, alpha),
        )

    def addr(
        self, vec1: Tensor, vec2: Tensor, *, beta: Tensor | complex | None = None,
        alpha: Tensor | complex | None = None,
    ) -> Tensor:
        """Return `beta * self + alpha * outer(vec1, vec2)`."""
        return calls[
            type(self), type(vec1), type(vec2), type(beta), type(alpha),
        ](ops.addr, (), self, vec1, vec2, beta, alpha)

    def addr_(
        self, vec1: Tensor, vec2: Tensor, *, beta: Tensor | complex | None = None,
        alpha: Tensor | complex | None = None,
    ) -> Tensor:
        """Apply `addr` in place, and return this tensor."""
        return update(
            self,
            lambda: calls[
                type(self), type(vec1), type(vec2), type(beta), type(alpha),
            ](ops.addr, (), self, vec1, vec2, beta, alpha),
        )

    def adjoint(self) -> Tensor:
        """Return the conjugate, with the last two dimensions swapped."""
        return ops.adjoint(self)

    def all(self, dim: int | Sequence[int] | None = None, keepdim: bool = False) -> Tensor:
        """Return whether every element over `dim` is nonzero."""
        return calls[type(self)](ops.all, (dim, keepdim, dim.__class__), self)

    def allclose(
        self, other: Tensor, rtol: float = 1e-05, atol: float = 1e-08, equal_nan: bool = False,
    ) -> bool:
        """Return whether `isclose` holds everywhere."""
        return ops.allclose(self, other, rtol, atol, equal_nan)

    def amax(self, dim: int | Sequence[int] | None = (), keepdim: bool = False) -> Tensor:
        """Return the greatest values over `dim`. Ties share the gradient."""
        return calls[type(self)](ops.amax, (dim, keepdim, dim.__class__), self)

    def amin(self, dim: int | Sequence[int] | None = (), keepdim: bool = False) -> Tensor:
        """Return the least values over `dim`. Ties share the gradient."""
        return calls[type(self)](ops.amin, (dim, keepdim, dim.__class__), self)

    def aminmax(
        self, *, dim: int | None = None, keepdim: bool = False,
    ) -> jtorch.return_types.aminmax:
        """Return the least and the greatest values along `dim`, or of all elements."""
        result = calls[type(self)](ops.aminmax, (dim, keepdim, dim.__class__), self)
        ops.aminmax.check(result, None)
        return result

    def angle(self) -> Tensor:
        """Return the angles in the complex plane, which are 0 or pi for real numbers."""
        return calls[type(self)](ops.angle, (), self)

    def any(self, dim: int | Sequence[int] | None = None, keepdim: bool = False) -> Tensor:
        """Return whether any element over `dim` is nonzero."""
        return calls[type(self)](ops.any, (dim, keepdim, dim.__class__), self)

    def argmax(self, dim: int | None = None, keepdim: bool = False) -> Tensor:
        """Return the index of the first greatest element along `dim`, or in the flattened tensor.

        The result is int64, and has no gradient. NaN counts as the greatest.

        Args:
            dim: The dimension to search, which the result lacks.
            keepdim: Keep it with size one.

        Example:
            >>> logits = torch.tensor([[0.1, 2.0, 0.3], [4.0, 0.5, 0.6]])
            >>> logits.argmax(dim=1), torch.argmax(logits)
            (tensor([1, 0]), tensor(3))
        """
        return calls[type(self)](ops.argmax, (dim, keepdim, dim.__class__), self)

    def argmin(self, dim: int | None = None, keepdim: bool = False) -> Tensor:
        """Return the index of the first least element along `dim`, or in the flattened tensor."""
        return calls[type(self)](ops.argmin, (dim, keepdim, dim.__class__), self)

    def argsort(
        self, dim: int = -1, descending: bool = False, stable: bool | None = False,
    ) -> Tensor:
        """Return the indices that sort along a dimension. Equal elements always keep their
        order."""
        return ops.argsort(self, dim, descending, stable)

    def argwhere(self) -> Tensor:
        """Return a row with the indices of each element that is not zero."""
        return ops.argwhere(self)

    def as_strided(
        self, size: ShapeLike, stride: ShapeLike, storage_offset: int | None = None,
    ) -> Tensor:
        """Return any view of the tensor's storage."""
        return ops.as_strided(self, size, stride, storage_offset)

    def as_strided_(
        self, size: ShapeLike, stride: ShapeLike, storage_offset: int | None = None,
    ) -> Tensor:
        """Become the view that `as_strided` gives."""
        return ops.as_strided_(self, size, stride, storage_offset)

    def as_strided_scatter(
        self, src: Tensor, size: ShapeLike, stride: ShapeLike, storage_offset: int | None = None,
    ) -> Tensor:
        """Return a copy that holds `src` in any strided window on its storage."""
        return ops.as_strided_scatter(self, src, size, stride, storage_offset)

    def asin(self) -> Tensor:
        """Return the inverse sines."""
        return calls[type(self)](ops.asin, (), self)

    def asin_(self) -> Tensor:
        """Apply `asin` in place, and return this tensor."""
        return update(self, lambda: calls[type(self)](ops.asin, (), self))

    def asinh(self) -> Tensor:
        """Return the inverse hyperbolic sines."""
        return calls[type(self)](ops.asinh, (), self)

    def asinh_(self) -> Tensor:
        """Apply `asinh` in place, and return this tensor."""
        return update(self, lambda: calls[type(self)](ops.asinh, (), self))

    def atan(self) -> Tensor:
        """Return the inverse tangents."""
        return calls[type(self)](ops.atan, (), self)

    def atan2(self, other: Tensor) -> Tensor:
        """Return the angle of each point `(other, self)`, between -pi and pi."""
        return calls[type(self), type(other)](ops.atan2, (), self, other)

    def atan2_(self, other: Tensor) -> Tensor:
        """Apply `atan2` in place, and return this tensor."""
        return update(self, lambda: calls[type(self), type(other)](ops.atan2, (), self, other))

    def atan_(self) -> Tensor:
        """Apply `atan` in place, and return this tensor."""
        return update(self, lambda: calls[type(self)](ops.atan, (), self))

    def atanh(self) -> Tensor:
        """Return the inverse hyperbolic tangents."""
        return calls[type(self)](ops.atanh, (), self)

    def atanh_(self) -> Tensor:
        """Apply `atanh` in place, and return this tensor."""
        return update(self, lambda: calls[type(self)](ops.atanh, (), self))

    def baddbmm(
        self, batch1: Tensor, batch2: Tensor, *, beta: Tensor | complex | None = None,
        alpha: Tensor | complex | None = None,
    ) -> Tensor:
        """Return `beta * self + alpha * bmm(batch1, batch2)`."""
        return calls[
            type(self), type(batch1), type(batch2), type(beta), type(alpha),
        ](ops.baddbmm, (), self, batch1, batch2, beta, alpha)

    def baddbmm_(
        self, batch1: Tensor, batch2: Tensor, *, beta: Tensor | complex | None = None,
        alpha: Tensor | complex | None = None,
    ) -> Tensor:
        """Apply `baddbmm` in place, and return this tensor."""
        return update(
            self,
            lambda: calls[
                type(self), type(batch1), type(batch2), type(beta), type(alpha),
            ](ops.baddbmm, (), self, batch1, batch2, beta, alpha),
        )

    def bernoulli(
        self, p: float | None = None, *, generator: jtorch.Generator | None = None,
    ) -> Tensor:
        """Return ones and zeros. The chances of a one are the elements of `self`, or else `p`."""
        return ops.bernoulli(self, p, generator=generator)

    def bernoulli_(self, p: Any = 0.5, *, generator: jtorch.Generator | None = None) -> Tensor:
        """Fill this tensor with ones, each by chance `p`, and zeros. `p` may be a tensor."""
        return ops.bernoulli_(self, p, generator=generator)

    def bincount(self, weights: Tensor | None = None, minlength: int = 0) -> Tensor:
        """Return how often each integer from 0 up occurs, or the sum of its weights."""
        return ops.bincount(self, weights, minlength)

    def bitwise_and(self, other: Tensor | complex) -> Tensor:
        """Return `self & other`."""
        result = calls[type(self), type(other)](ops.bitwise_and, (), self, other)
        ops.bitwise_and.check(self, other)
        return result

    def bitwise_and_(self, other: Tensor | complex) -> Tensor:
        """Apply `bitwise_and` in place, and return this tensor."""
        def compute() -> Tensor:
            result = calls[type(self), type(other)](ops.bitwise_and, (), self, other)
            ops.bitwise_and.check(self, other)
            return result

        return update(self, compute)

    def bitwise_left_shift(self, other: Tensor | complex) -> Tensor:
        """Return `self << other`."""
        result = calls[type(self), type(other)](ops.bitwise_left_shift, (), self, other)
        ops.bitwise_left_shift.check(self, other)
        return result

    def bitwise_left_shift_(self, other: Tensor | complex) -> Tensor:
        """Apply `bitwise_left_shift` in place, and return this tensor."""
        def compute() -> Tensor:
            result = calls[type(self), type(other)](ops.bitwise_left_shift, (), self, other)
            ops.bitwise_left_shift.check(self, other)
            return result

        return update(self, compute)

    def bitwise_not(self) -> Tensor:
        """Return `~self`."""
        return calls[type(self)](ops.bitwise_not, (), self)

    def bitwise_not_(self) -> Tensor:
        """Apply `bitwise_not` in place, and return this tensor."""
        return update(self, lambda: calls[type(self)](ops.bitwise_not, (), self))

    def bitwise_or(self, other: Tensor | complex) -> Tensor:
        """Return `self | other`."""
        result = calls[type(self), type(other)](ops.bitwise_or, (), self, other)
        ops.bitwise_or.check(self, other)
        return result

    def bitwise_or_(self, other: Tensor | complex) -> Tensor:
        """Apply `bitwise_or` in place, and return this tensor."""
        def compute() -> Tensor:
            result = calls[type(self), type(other)](ops.bitwise_or, (), self, other)
            ops.bitwise_or.check(self, other)
            return result

        return update(self, compute)

    def bitwise_right_shift(self, other: Tensor | complex) -> Tensor:
        """Return `self >> other`."""
        result = calls[type(self), type(other)](ops.bitwise_right_shift, (), self, other)
        ops.bitwise_right_shift.check(self, other)
        return result

    def bitwise_right_shift_(self, other: Tensor | complex) -> Tensor:
        """Apply `bitwise_right_shift` in place, and return this tensor."""
        def compute() -> Tensor:
            result = calls[type(self), type(other)](ops.bitwise_right_shift, (), self, other)
            ops.bitwise_right_shift.check(self, other)
            return result

        return update(self, compute)

    def bitwise_xor(self, other: Tensor | complex) -> Tensor:
        """Return `self ^ other`."""
        result = calls[type(self), type(other)](ops.bitwise_xor, (), self, other)
        ops.bitwise_xor.check(self, other)
        return result

    def bitwise_xor_(self, other: Tensor | complex) -> Tensor:
        """Apply `bitwise_xor` in place, and return this tensor."""
        def compute() -> Tensor:
            result = calls[type(self), type(other)](ops.bitwise_xor, (), self, other)
            ops.bitwise_xor.check(self, other)
            return result

        return update(self, compute)

    def bmm(self, mat2: Tensor, out_dtype: Any = None) -> Tensor:
        """Return the products of two equally long batches of matrices."""
        return calls[type(self), type(mat2)](ops.bmm, (out_dtype,), self, mat2)

    def broadcast_to(self, size: Sequence[int]) -> Tensor:
        """Return a view expanded to `size`."""
        return ops.broadcast_to(self, size)

    def cauchy_(
        self, median: float = 0, sigma: float = 1, *, generator: jtorch.Generator | None = None,
    ) -> Tensor:
        """Fill this tensor with Cauchy numbers."""
        return ops.cauchy_(self, median, sigma, generator=generator)

    def ccol_indices(self) -> Any:
        """Only sparse tensors have this."""
        return ops.ccol_indices(self)

    def ceil(self) -> Tensor:
        """Round up."""
        return calls[type(self)](ops.ceil, (), self)

    def ceil_(self) -> Tensor:
        """Apply `ceil` in place, and return this tensor."""
        return update(self, lambda: calls[type(self)](ops.ceil, (), self))

    def cholesky(self, upper: bool = False) -> Tensor:
        """Return the Cholesky factor of a positive-definite matrix."""
        return ops.cholesky(self, upper)

    def cholesky_inverse(self, upper: bool = False) -> Tensor:
        """Return the inverse of a matrix, given its Cholesky factor."""
        return calls[type(self)](ops.cholesky_inverse, (upper,), self)

    def cholesky_solve(self, input2: Tensor, upper: bool = False) -> Tensor:
        """Solve `A @ X = self`, given the Cholesky factor `input2` of `A`."""
        return calls[type(self), type(input2)](ops.cholesky_solve, (upper,), self, input2)

    def chunk(self, chunks: int, dim: int = 0) -> tuple[Tensor, ...]:
        """Return at most `chunks` consecutive views along a dimension, equal but for the last."""
        return ops.chunk(self, chunks, dim)

    def clamp(
        self, min: Tensor | complex | None = None, max: Tensor | complex | None = None,
    ) -> Tensor:
        """Return `self` raised to at least `min`, then lowered to at most `max`.

        That is `minimum(maximum(self, min), max)`. An element gets a gradient only if it lies
        within
        the bounds, or on one.

        Args:
            min: A number, a tensor that broadcasts with `self`, or None for no lower bound.
            max: Likewise for the upper bound. At least one bound must be given.

        Example:
            >>> x = torch.tensor([-2, 0, 5])
            >>> x.clamp(-1, 1), torch.clamp(x, min=0)
            (tensor([-1,  0,  1]), tensor([0, 0, 5]))
        """
        result = calls[type(self), type(min), type(max)](ops.clamp, (), self, min, max)
        ops.clamp.check(result, min, max)
        return result

    def clamp_(
        self, min: Tensor | complex | None = None, max: Tensor | complex | None = None,
    ) -> Tensor:
        """Apply `clamp` in place, and return this tensor."""
        def compute() -> Tensor:
            result = calls[type(self), type(min), type(max)](ops.clamp, (), self, min, max)
            ops.clamp.check(result, min, max)
            return result

        return update(self, compute)

    def clamp_max(self, max: Tensor | complex) -> Tensor:
        """Return `self` lowered to at most `max`."""
        result = calls[type(self), type(max)](ops.clamp_max, (), self, max)
        ops.clamp_max.check(result, max)
        return result

    def clamp_max_(self, max: Tensor | complex) -> Tensor:
        """Apply `clamp_max` in place, and return this tensor."""
        def compute() -> Tensor:
            result = calls[type(self), type(max)](ops.clamp_max, (), self, max)
            ops.clamp_max.check(result, max)
            return result

        return update(self, compute)

    def clamp_min(self, min: Tensor | complex) -> Tensor:
        """Return `self` raised to at least `min`."""
        result = calls[type(self), type(min)](ops.clamp_min, (), self, min)
        ops.clamp_min.check(result, min)
        return result

    def clamp_min_(self, min: Tensor | complex) -> Tensor:
        """Apply `clamp_min` in place, and return this tensor."""
        def compute() -> Tensor:
            result = calls[type(self), type(min)](ops.clamp_min, (), self, min)
            ops.clamp_min.check(result, min)
            return result

        return update(self, compute)

    def coalesce(self) -> Any:
        """Only sparse tensors have this."""
        return ops.coalesce(self)

    def col_indices(self) -> Any:
        """Only sparse tensors have this."""
        return ops.col_indices(self)

    def conj(self) -> Tensor:
        """Return a view of the complex conjugates, or a real tensor itself."""
        return ops.conj(self)

    def conj_physical(self) -> Tensor:
        """Return a copy that holds the complex conjugates, or a real tensor itself."""
        return ops.conj_physical(self)

    def conj_physical_(self) -> Tensor:
        """Apply `conj_physical` in place, and return this tensor."""
        return update(self, lambda: ops.conj_physical(self))

    def copysign(self, other: Tensor | complex) -> Tensor:
        """Return the magnitudes of `self` with the signs of `other`."""
        return calls[type(self), type(other)](ops.copysign, (), self, other)

    def copysign_(self, other: Tensor | complex) -> Tensor:
        """Apply `copysign` in place, and return this tensor."""
        return update(self, lambda: calls[type(self), type(other)](ops.copysign, (), self, other))

    def corrcoef(self) -> Tensor:
        """Return the Pearson correlations of the rows."""
        return calls[type(self)](ops.corrcoef, (), self)

    def cos(self) -> Tensor:
        """Return the cosines of angles in radians. Integers give floats.

        Example:
            >>> torch.cos(torch.tensor([0.0, torch.pi / 3, torch.pi]))
            tensor([ 1.0000,  0.5000, -1.0000])
        """
        return calls[type(self)](ops.cos, (), self)

    def cos_(self) -> Tensor:
        """Apply `cos` in place, and return this tensor."""
        return update(self, lambda: calls[type(self)](ops.cos, (), self))

    def cosh(self) -> Tensor:
        """Return the hyperbolic cosines."""
        return calls[type(self)](ops.cosh, (), self)

    def cosh_(self) -> Tensor:
        """Apply `cosh` in place, and return this tensor."""
        return update(self, lambda: calls[type(self)](ops.cosh, (), self))

    def count_nonzero(self, dim: int | Sequence[int] | None = None) -> Tensor:
        """Return how many elements over `dim` are nonzero."""
        return calls[type(self)](ops.count_nonzero, (dim, dim.__class__), self)

    def cov(
        self, *, correction: int = 1, fweights: Tensor | None = None,
        aweights: Tensor | None = None,
    ) -> Tensor:
        """Return the covariances of the rows, with optional frequency and importance weights."""
        result = calls[
            type(self), type(fweights), type(aweights),
        ](ops.cov, (correction,), self, fweights, aweights)
        ops.cov.check(fweights, aweights)
        return result

    def cross(self, other: Tensor, dim: int | None = None) -> Tensor:
        """Return the cross products along `dim`, which defaults to the first of size 3."""
        return ops.cross(self, other, dim)

    def crow_indices(self) -> Any:
        """Only sparse tensors have this."""
        return ops.crow_indices(self)

    def cummax(self, dim: int) -> jtorch.return_types.cummax:
        """Return the running maxima along `dim`, and the last index at which each was seen."""
        return calls[type(self)](ops.cummax, (dim, dim.__class__), self)

    def cummin(self, dim: int) -> jtorch.return_types.cummin:
        """Return the running minima along `dim`, and the last index at which each was seen."""
        return calls[type(self)](ops.cummin, (dim, dim.__class__), self)

    def cumprod(self, dim: int, *, dtype: DTypeLike | None = None) -> Tensor:
        """Return the running products along `dim`."""
        return calls[type(self)](ops.cumprod, (dim, dtype, dim.__class__), self)

    def cumprod_(self, dim: int, *, dtype: DTypeLike | None = None) -> Tensor:
        """Apply `cumprod` in place, and return this tensor."""
        return ops.cumprod_(self, dim, dtype=dtype)

    def cumsum(self, dim: int, *, dtype: DTypeLike | None = None) -> Tensor:
        """Return the running sums along `dim`."""
        return calls[type(self)](ops.cumsum, (dim, dtype, dim.__class__), self)

    def cumsum_(self, dim: int, *, dtype: DTypeLike | None = None) -> Tensor:
        """Apply `cumsum` in place, and return this tensor."""
        return ops.cumsum_(self, dim, dtype=dtype)

    def deg2rad(self) -> Tensor:
        """Convert degrees to radians."""
        return calls[type(self)](ops.deg2rad, (), self)

    def deg2rad_(self) -> Tensor:
        """Apply `deg2rad` in place, and return this tensor."""
        return update(self, lambda: calls[type(self)](ops.deg2rad, (), self))

    def dense_dim(self) -> int:
        """Return the number of dimensions that are not sparse."""
        return ops.dense_dim(self)

    def dequantize(self) -> Tensor:
        """Return the numbers that a quantized tensor stands for, or any other tensor in float32."""
        return ops.dequantize(self)

    def det(self) -> Tensor:
        """Return the determinant of a square matrix."""
        return ops.det(self)

    def diag(self, diagonal: int = 0) -> Tensor:
        """Return the matrix with a vector on a diagonal, or a copy of a matrix's diagonal."""
        return ops.diag(self, diagonal)

    def diag_embed(self, offset: int = 0, dim1: int = -2, dim2: int = -1) -> Tensor:
        """Return matrices that hold the last dimension on a diagonal, and zeros elsewhere."""
        return calls[type(self)](ops.diag_embed, (offset, dim1, dim2), self)

    def diagflat(self, offset: int = 0) -> Tensor:
        """Return the matrix with all of a tensor's elements on a diagonal."""
        return ops.diagflat(self, offset)

    def diagonal(self, offset: int = 0, dim1: int = 0, dim2: int = 1) -> Tensor:
        """Return a view of the diagonal of two dimensions, as the last dimension."""
        return ops.diagonal(self, offset, dim1, dim2)

    def diagonal_scatter(
        self, src: Tensor, offset: int = 0, dim1: int = 0, dim2: int = 1,
    ) -> Tensor:
        """Return a copy that holds `src` on a diagonal."""
        return ops.diagonal_scatter(self, src, offset, dim1, dim2)

    def diff(
        self, n: int = 1, dim: int = -1, prepend: Tensor | None = None,
        append: Tensor | None = None,
    ) -> Tensor:
        """Return the `n`th differences along `dim`, after joining `prepend` and `append` on."""
        return ops.diff(self, n, dim, prepend, append)

    def digamma(self) -> Tensor:
        """Return the derivative of `lgamma`."""
        return calls[type(self)](ops.digamma, (), self)

    def digamma_(self) -> Tensor:
        """Apply `digamma` in place, and return this tensor."""
        return update(self, lambda: calls[type(self)](ops.digamma, (), self))

    def dist(self, other: Tensor, p: float = 2) -> Tensor:
        """Return the `p`-norm of `self - other`."""
        return calls[type(self), type(other)](ops.dist, (p,), self, other)

    def div(self, other: Tensor | complex, *, rounding_mode: str | None = None) -> Tensor:
        """Return `self / other`, rounded to a whole number if the mode is "floor" or "trunc"."""
        return ops.div(self, other, rounding_mode=rounding_mode)

    def div_(self, other: Tensor | complex, *, rounding_mode: str | None = None) -> Tensor:
        """Apply `div` in place, and return this tensor."""
        return update(self, lambda: ops.div(self, other, rounding_mode=rounding_mode))

    def dot(self, tensor: Tensor) -> Tensor:
        """Return the sum of the products of two vectors' elements."""
        return calls[type(self), type(tensor)](ops.dot, (), self, tensor)

    def dsplit(
        self, indices_or_sections: SizeOrShape | None = None, **named: Any,
    ) -> tuple[Tensor, ...]:
        """Return views that divide the third dimension."""
        return ops.dsplit(self, indices_or_sections, **named)

    def eq(self, other: Tensor | complex) -> Tensor:
        """Return where `self == other`."""
        return calls[type(self), type(other)](ops.eq, (), self, other)

    def eq_(self, other: Tensor | complex) -> Tensor:
        """Apply `eq` in place, and return this tensor."""
        return update(self, lambda: calls[type(self), type(other)](ops.eq, (), self, other))

    def equal(self, other: Tensor) -> bool:
        """Return whether two tensors have the same shape and the same values.

        NaN equals nothing. `eq` compares element by element, and `allclose` allows for rounding.

        Example:
            >>> x = torch.tensor([1, 2])
            >>> torch.equal(x, x.clone()), torch.equal(x, x.unsqueeze(0))
            (True, False)
        """
        return ops.equal(self, other)

    def erf(self) -> Tensor:
        """Return the error function."""
        return calls[type(self)](ops.erf, (), self)

    def erf_(self) -> Tensor:
        """Apply `erf` in place, and return this tensor."""
        return update(self, lambda: calls[type(self)](ops.erf, (), self))

    def erfc(self) -> Tensor:
        """Return `1 - erf(self)`, accurately for large inputs."""
        return calls[type(self)](ops.erfc, (), self)

    def erfc_(self) -> Tensor:
        """Apply `erfc` in place, and return this tensor."""
        return update(self, lambda: calls[type(self)](ops.erfc, (), self))

    def erfinv(self) -> Tensor:
        """Return the inverse of the error function."""
        return calls[type(self)](ops.erfinv, (), self)

    def erfinv_(self) -> Tensor:
        """Apply `erfinv` in place, and return this tensor."""
        return update(self, lambda: calls[type(self)](ops.erfinv, (), self))

    def exp(self) -> Tensor:
        """Return `e ** self`.

        Integers give floats. In float32 it overflows to infinity from about 88.7.

        Example:
            >>> torch.exp(torch.tensor([0.0, 1.0]))
            tensor([1.0000, 2.7183])
        """
        return calls[type(self)](ops.exp, (), self)

    def exp2(self) -> Tensor:
        """Return `2 ** self`."""
        return calls[type(self)](ops.exp2, (), self)

    def exp2_(self) -> Tensor:
        """Apply `exp2` in place, and return this tensor."""
        return update(self, lambda: calls[type(self)](ops.exp2, (), self))

    def exp_(self) -> Tensor:
        """Apply `exp` in place, and return this tensor."""
        return update(self, lambda: calls[type(self)](ops.exp, (), self))

    def expand(self, *sizes: SizeOrShape, size: ShapeLike | None = None) -> Tensor:
        """Return a view that repeats dimensions of size one. A size of -1 keeps a dimension.

        It takes no memory, since the repeats are one element. So `clone` it before writing to it.

        Args:
            sizes: The new shape, as integers or as one sequence. Extra dimensions go in front.

        Example:
            >>> torch.tensor([[1], [2]]).expand(-1, 3)
            tensor([[1, 1, 1],
                    [2, 2, 2]])
        """
        return ops.expand(self, *sizes, size=size)

    def expand_as(self, other: Tensor) -> Tensor:
        """Return a view expanded to the shape of another tensor.

        Args:
            other: The tensor whose shape is passed to `expand`.

        Example:
            >>> torch.tensor([1, 2]).expand_as(torch.zeros(2, 2))
            tensor([[1, 2],
                    [1, 2]])
        """
        return ops.expand_as(self, other)

    def expm1(self) -> Tensor:
        """Return `exp(self) - 1`, accurately near 0."""
        return calls[type(self)](ops.expm1, (), self)

    def expm1_(self) -> Tensor:
        """Apply `expm1` in place, and return this tensor."""
        return update(self, lambda: calls[type(self)](ops.expm1, (), self))

    def exponential_(
        self, lambd: float = 1, *, generator: jtorch.Generator | None = None,
    ) -> Tensor:
        """Fill this tensor with exponential numbers of rate `lambd`."""
        return ops.exponential_(self, lambd, generator=generator)

    def fill_diagonal_(self, fill_value: Tensor | complex, wrap: bool = False) -> Tensor:
        """Fill the main diagonal. With `wrap`, it starts again below itself in a tall matrix."""
        return ops.fill_diagonal_(self, fill_value, wrap)

    def flatten(self, start_dim: int = 0, end_dim: int = -1) -> Tensor:
        """Merge the dimensions from `start_dim` to `end_dim`.

        The result is a view if the layout allows, as with `reshape`.

        Args:
            start_dim: The first dimension to merge. Pass 1 to keep a batch dimension.
            end_dim: The last one, which is included.

        Example:
            >>> images = torch.zeros(8, 3, 4, 4)
            >>> torch.flatten(images, 1).shape, images.flatten().shape
            (torch.Size([8, 48]), torch.Size([384]))
        """
        return ops.flatten(self, start_dim, end_dim)

    def flip(self, *order: SizeOrShape, dims: ShapeLike | None = None) -> Tensor:
        """Return a copy that is reversed along the given dimensions."""
        return ops.flip(self, *order, dims=dims)

    def fliplr(self) -> Tensor:
        """Return a copy with the columns reversed."""
        return ops.fliplr(self)

    def flipud(self) -> Tensor:
        """Return a copy with the rows reversed."""
        return ops.flipud(self)

    def float_power(self, exponent: Tensor | complex) -> Tensor:
        """Return `self` raised to `exponent`, in double precision."""
        return ops.float_power(self, exponent)

    def float_power_(self, exponent: Tensor | complex) -> Tensor:
        """Apply `float_power` in place, and return this tensor."""
        return ops.float_power_(self, exponent)

    def floor(self) -> Tensor:
        """Round down."""
        return calls[type(self)](ops.floor, (), self)

    def floor_(self) -> Tensor:
        """Apply `floor` in place, and return this tensor."""
        return update(self, lambda: calls[type(self)](ops.floor, (), self))

    def floor_divide(self, other: Tensor | complex) -> Tensor:
        """Return `self / other` rounded down, as Python's `//` does."""
        result = calls[type(self), type(other)](ops.floor_divide, (), self, other)
        ops.floor_divide.check(result, other)
        return result

    def floor_divide_(self, other: Tensor | complex) -> Tensor:
        """Apply `floor_divide` in place, and return this tensor."""
        def compute() -> Tensor:
            result = calls[type(self), type(other)](ops.floor_divide, (), self, other)
            ops.floor_divide.check(result, other)
            return result

        return update(self, compute)

    def fmax(self, other: Tensor) -> Tensor:
        """Return the greater of each pair, ignoring NaN."""
        return calls[type(self), type(other)](ops.fmax, (), self, other)

    def fmin(self, other: Tensor) -> Tensor:
        """Return the lesser of each pair, ignoring NaN."""
        return calls[type(self), type(other)](ops.fmin, (), self, other)

    def fmod(self, other: Tensor | complex) -> Tensor:
        """Return the remainder with the sign of `self`."""
        result = calls[type(self), type(other)](ops.fmod, (), self, other)
        ops.fmod.check(result, other)
        return result

    def fmod_(self, other: Tensor | complex) -> Tensor:
        """Apply `fmod` in place, and return this tensor."""
        def compute() -> Tensor:
            result = calls[type(self), type(other)](ops.fmod, (), self, other)
            ops.fmod.check(result, other)
            return result

        return update(self, compute)

    def frac(self) -> Tensor:
        """Return the fractional parts, with the signs of `self`."""
        return calls[type(self)](ops.frac, (), self)

    def frac_(self) -> Tensor:
        """Apply `frac` in place, and return this tensor."""
        return update(self, lambda: calls[type(self)](ops.frac, (), self))

    def frexp(self) -> jtorch.return_types.frexp:
        """Return mantissas in (-1, 1) and exponents such that `self == mantissa * 2 **
        exponent`."""
        return calls[type(self)](ops.frexp, (), self)

    def gather(self, dim: int, index: Tensor, *, sparse_grad: bool = False) -> Tensor:
        """Return, for each element of `index`, the input's element at that position along `dim`.

        The result has the shape of `index`. For a matrix and `dim=1`, `result[i, j]` is
        `self[i, index[i, j]]`. Nothing is broadcast.

        Args:
            dim: The dimension that `index` points into.
            index: Integers from 0, in as many dimensions as `self` has. Apart from `dim`, none may
                be larger than the input's.
            sparse_grad: Make the input's gradient a sparse tensor.

        Example:
            >>> scores = torch.tensor([[10, 11, 12], [20, 21, 22]])
            >>> torch.gather(scores, 1, torch.tensor([[2], [0]]))
            tensor([[12],
                    [20]])
        """
        return ops.gather(self, dim, index, sparse_grad=sparse_grad)

    def gcd(self, other: Tensor) -> Tensor:
        """Return the greatest common divisors."""
        return calls[type(self), type(other)](ops.gcd, (), self, other)

    def gcd_(self, other: Tensor) -> Tensor:
        """Apply `gcd` in place, and return this tensor."""
        return update(self, lambda: calls[type(self), type(other)](ops.gcd, (), self, other))

    def ge(self, other: Tensor | complex) -> Tensor:
        """Return where `self >= other`."""
        return calls[type(self), type(other)](ops.ge, (), self, other)

    def ge_(self, other: Tensor | complex) -> Tensor:
        """Apply `ge` in place, and return this tensor."""
        return update(self, lambda: calls[type(self), type(other)](ops.ge, (), self, other))

    def geometric_(self, p: float, *, generator: jtorch.Generator | None = None) -> Tensor:
        """Fill this tensor with counts of the trials up to a first success, of chance `p`."""
        return ops.geometric_(self, p, generator=generator)

    def geqrf(self) -> jtorch.return_types.geqrf:
        """Return `R` and the reflections that make `Q`, packed as LAPACK does. It has no
        gradient."""
        return ops.geqrf(self)

    def gt(self, other: Tensor | complex) -> Tensor:
        """Return where `self > other`."""
        return calls[type(self), type(other)](ops.gt, (), self, other)

    def gt_(self, other: Tensor | complex) -> Tensor:
        """Apply `gt` in place, and return this tensor."""
        return update(self, lambda: calls[type(self), type(other)](ops.gt, (), self, other))

    def hardshrink(self, lambd: float = 0.5) -> Tensor:
        """Zero the elements that are within `lambd` of zero."""
        return calls[type(self)](ops.hardshrink, (lambd,), self)

    def hash_tensor(
        self, dim: int | Sequence[int] | None = None, *, keepdim: bool = False, mode: int = 0,
    ) -> Tensor:
        """Return the exclusive or over `dim` of the elements' bits, once widened to 64."""
        return calls[type(self)](ops.hash_tensor, (dim, keepdim, mode, dim.__class__), self)

    def heaviside(self, values: Tensor) -> Tensor:
        """Return 0 below zero, `values` at zero and 1 above it."""
        return calls[type(self), type(values)](ops.heaviside, (), self, values)

    def heaviside_(self, values: Tensor) -> Tensor:
        """Apply `heaviside` in place, and return this tensor."""
        return update(
            self, lambda: calls[type(self), type(values)](ops.heaviside, (), self, values),
        )

    def histc(self, bins: int = 100, min: float = 0, max: float = 0) -> Tensor:
        """Count the elements in equal bins from `min` to `max`, or if those are equal, of all."""
        return ops.histc(self, bins, min, max)

    def histogram(
        self, bins: Any = 100, *, range: Sequence[float] | None = None,
        weight: Tensor | None = None, density: bool = False,
    ) -> jtorch.return_types.histogram:
        """Return the counts of the elements in a number of equal bins, or between edges, and
        those."""
        return ops.histogram(self, bins, range=range, weight=weight, density=density)

    def hsplit(
        self, indices_or_sections: SizeOrShape | None = None, **named: Any,
    ) -> tuple[Tensor, ...]:
        """Return views that divide a vector, or the second dimension of any other tensor."""
        return ops.hsplit(self, indices_or_sections, **named)

    def hypot(self, other: Tensor) -> Tensor:
        """Return `sqrt(self ** 2 + other ** 2)`, with no overflow on the way."""
        return calls[type(self), type(other)](ops.hypot, (), self, other)

    def hypot_(self, other: Tensor) -> Tensor:
        """Apply `hypot` in place, and return this tensor."""
        return update(self, lambda: calls[type(self), type(other)](ops.hypot, (), self, other))

    def i0(self) -> Tensor:
        """Return the modified Bessel function of the first kind, of order 0."""
        return calls[type(self)](ops.i0, (), self)

    def i0_(self) -> Tensor:
        """Apply `i0` in place, and return this tensor."""
        return update(self, lambda: calls[type(self)](ops.i0, (), self))

    def igamma(self, other: Tensor) -> Tensor:
        """Return the regularised lower incomplete gamma function."""
        return calls[type(self), type(other)](ops.igamma, (), self, other)

    def igamma_(self, other: Tensor) -> Tensor:
        """Apply `igamma` in place, and return this tensor."""
        return update(self, lambda: calls[type(self), type(other)](ops.igamma, (), self, other))

    def igammac(self, other: Tensor) -> Tensor:
        """Return the regularised upper incomplete gamma function."""
        return calls[type(self), type(other)](ops.igammac, (), self, other)

    def igammac_(self, other: Tensor) -> Tensor:
        """Apply `igammac` in place, and return this tensor."""
        return update(self, lambda: calls[type(self), type(other)](ops.igammac, (), self, other))

    @overridable_property
    def imag(self) -> Tensor:
        """Return a view of the imaginary parts."""
        return ops.imag(self)

    @imag.setter
    def imag(self, value: Tensor | complex) -> None:
        self.imag.copy_(value)

    def index_add(
        self, dim: int, index: Tensor, source: Tensor, *, alpha: Tensor | complex | None = None,
    ) -> Tensor:
        """Add `alpha` times each slice of `source` at its index along `dim`."""
        result = calls[
            type(self), type(index), type(source), type(alpha),
        ](ops.index_add, (dim, dim.__class__), self, index, source, alpha)
        ops.index_add.check(self, dim, index)
        return result

    def index_add_(
        self, dim: int, index: Tensor, source: Tensor, *, alpha: Tensor | complex | None = None,
    ) -> Tensor:
        """Apply `index_add` in place, and return this tensor."""
        def compute() -> Tensor:
            result = calls[
                type(self), type(index), type(source), type(alpha),
            ](ops.index_add, (dim, dim.__class__), self, index, source, alpha)
            ops.index_add.check(self, dim, index)
            return result

        return update(self, compute)

    def index_copy(self, dim: int, index: Tensor, source: Tensor) -> Tensor:
        """Write each slice of `source` at its index along `dim`."""
        result = calls[
            type(self), type(index), type(source),
        ](ops.index_copy, (dim, dim.__class__), self, index, source)
        ops.index_copy.check(self, dim, index)
        return result

    def index_copy_(self, dim: int, index: Tensor, source: Tensor) -> Tensor:
        """Apply `index_copy` in place, and return this tensor."""
        def compute() -> Tensor:
            result = calls[
                type(self), type(index), type(source),
            ](ops.index_copy, (dim, dim.__class__), self, index, source)
            ops.index_copy.check(self, dim, index)
            return result

        return update(self, compute)

    def index_fill(self, dim: int, index: Tensor, value: Tensor | complex) -> Tensor:
        """Write one number throughout the listed positions of a dimension."""
        result = calls[
            type(self), type(index), type(value),
        ](ops.index_fill, (dim, dim.__class__), self, index, value)
        ops.index_fill.check(self, dim, index)
        return result

    def index_fill_(self, dim: int, index: Tensor, value: Tensor | complex) -> Tensor:
        """Apply `index_fill` in place, and return this tensor."""
        def compute() -> Tensor:
            result = calls[
                type(self), type(index), type(value),
            ](ops.index_fill, (dim, dim.__class__), self, index, value)
            ops.index_fill.check(self, dim, index)
            return result

        return update(self, compute)

    def index_put(
        self, indices: Sequence[Tensor | None], values: Tensor, accumulate: bool = False,
    ) -> Tensor:
        """Return a copy with `values` written, or added, at `self[indices]`."""
        return ops.index_put(self, indices, values, accumulate)

    def index_put_(
        self, indices: Sequence[Tensor | None], values: Tensor, accumulate: bool = False,
    ) -> Tensor:
        """Apply `index_put` in place, and return this tensor."""
        return update(self, lambda: ops.index_put(self, indices, values, accumulate))

    def index_reduce(
        self, dim: int, index: Tensor, source: Tensor, reduce: str, *, include_self: bool = True,
    ) -> Tensor:
        """Reduce the slices of `source` that share an index: "prod", "mean", "amax" or "amin"."""
        result = calls[
            type(self), type(index), type(source),
        ](ops.index_reduce, (dim, reduce, include_self, dim.__class__), self, index, source)
        ops.index_reduce.check(self, dim, index)
        return result

    def index_reduce_(
        self, dim: int, index: Tensor, source: Tensor, reduce: str, *, include_self: bool = True,
    ) -> Tensor:
        """Apply `index_reduce` in place, and return this tensor."""
        def compute() -> Tensor:
            result = calls[
                type(self), type(index), type(source),
            ](ops.index_reduce, (dim, reduce, include_self, dim.__class__), self, index, source)
            ops.index_reduce.check(self, dim, index)
            return result

        return update(self, compute)

    def index_select(self, dim: int, index: Tensor) -> Tensor:
        """Return the positions of a dimension that a vector of indices lists."""
        result = calls[type(self), type(index)](ops.index_select, (dim, dim.__class__), self, index)
        ops.index_select.check(self, dim, index)
        return result

    def indices(self) -> Any:
        """Only sparse tensors have this."""
        return ops.indices(self)

    def inner(self, other: Tensor) -> Tensor:
        """Return the dot products over the last dimension of both tensors."""
        return ops.inner(self, other)

    def int_repr(self) -> Tensor:
        """Return the integers of a quantized tensor."""
        return ops.int_repr(self)

    def inverse(self) -> Tensor:
        """Return the inverse of a square matrix."""
        return ops.inverse(self)

    def is_coalesced(self) -> Any:
        """Only sparse tensors have this."""
        return ops.is_coalesced(self)

    def is_conj(self) -> bool:
        """Return whether `self` is a conjugate view."""
        return ops.is_conj(self)

    def is_neg(self) -> bool:
        """Return False: negations are computed when they are asked for."""
        return ops.is_neg(self)

    def isclose(
        self, other: Tensor, rtol: float = 1e-05, atol: float = 1e-08, equal_nan: bool = False,
    ) -> Tensor:
        """Return where `abs(self - other) <= atol + rtol * abs(other)`."""
        return calls[type(self), type(other)](ops.isclose, (rtol, atol, equal_nan), self, other)

    def isfinite(self) -> Tensor:
        """Return where `self` is neither infinite nor NaN."""
        return calls[type(self)](ops.isfinite, (), self)

    def isinf(self) -> Tensor:
        """Return where `self` is infinite."""
        return calls[type(self)](ops.isinf, (), self)

    def isnan(self) -> Tensor:
        """Return where `self` is NaN."""
        return calls[type(self)](ops.isnan, (), self)

    def isneginf(self) -> Tensor:
        """Return where `self` is negative infinity."""
        return calls[type(self)](ops.isneginf, (), self)

    def isposinf(self) -> Tensor:
        """Return where `self` is positive infinity."""
        return calls[type(self)](ops.isposinf, (), self)

    def isreal(self) -> Tensor:
        """Return where the imaginary part is zero."""
        return calls[type(self)](ops.isreal, (), self)

    def istft(
        self, n_fft: int, hop_length: int | None = None, win_length: int | None = None,
        window: Tensor | None = None, center: bool = True, normalized: bool = False,
        onesided: bool | None = None, length: int | None = None, return_complex: bool = False,
    ) -> Tensor:
        """Return the signal whose `stft` is nearest to the given spectra."""
        return ops.istft(
            self, n_fft, hop_length, win_length, window, center, normalized, onesided, length,
            return_complex,
        )

    def kron(self, other: Tensor) -> Tensor:
        """Return the Kronecker product: a copy of `other` scaled by each element of `self`."""
        return calls[type(self), type(other)](ops.kron, (), self, other)

    def kthvalue(
        self, k: int, dim: int = -1, keepdim: bool = False,
    ) -> jtorch.return_types.kthvalue:
        """Return the k-th smallest value along a dimension, counting from 1, and its index."""
        return ops.kthvalue(self, k, dim, keepdim)

    def lcm(self, other: Tensor) -> Tensor:
        """Return the least common multiples."""
        return calls[type(self), type(other)](ops.lcm, (), self, other)

    def lcm_(self, other: Tensor) -> Tensor:
        """Apply `lcm` in place, and return this tensor."""
        return update(self, lambda: calls[type(self), type(other)](ops.lcm, (), self, other))

    def ldexp(self, other: Tensor) -> Tensor:
        """Return `self * 2 ** other`."""
        return calls[type(self), type(other)](ops.ldexp, (), self, other)

    def ldexp_(self, other: Tensor) -> Tensor:
        """Apply `ldexp` in place, and return this tensor."""
        return update(self, lambda: calls[type(self), type(other)](ops.ldexp, (), self, other))

    def le(self, other: Tensor | complex) -> Tensor:
        """Return where `self <= other`."""
        return calls[type(self), type(other)](ops.le, (), self, other)

    def le_(self, other: Tensor | complex) -> Tensor:
        """Apply `le` in place, and return this tensor."""
        return update(self, lambda: calls[type(self), type(other)](ops.le, (), self, other))

    def lerp(self, end: Tensor, weight: Tensor | complex) -> Tensor:
        """Return `self + weight * (end - self)`."""
        return calls[type(self), type(end), type(weight)](ops.lerp, (), self, end, weight)

    def lerp_(self, end: Tensor, weight: Tensor | complex) -> Tensor:
        """Apply `lerp` in place, and return this tensor."""
        return update(
            self,
            lambda: calls[type(self), type(end), type(weight)](ops.lerp, (), self, end, weight),
        )

    def lgamma(self) -> Tensor:
        """Return the logarithm of the gamma function's absolute value."""
        return calls[type(self)](ops.lgamma, (), self)

    def lgamma_(self) -> Tensor:
        """Apply `lgamma` in place, and return this tensor."""
        return update(self, lambda: calls[type(self)](ops.lgamma, (), self))

    def log(self) -> Tensor:
        """Return the natural logarithms.

        Zero gives `-inf`, and a negative element NaN. Integers give floats. For `log(1 + x)` with a
        small `x`, `log1p` is more accurate.

        Example:
            >>> torch.log(torch.tensor([1.0, 2.0, 0.0]))
            tensor([0.0000, 0.6931,   -inf])
        """
        return calls[type(self)](ops.log, (), self)

    def log10(self) -> Tensor:
        """Return the logarithms to base 10."""
        return calls[type(self)](ops.log10, (), self)

    def log10_(self) -> Tensor:
        """Apply `log10` in place, and return this tensor."""
        return update(self, lambda: calls[type(self)](ops.log10, (), self))

    def log1p(self) -> Tensor:
        """Return `log(1 + self)`, accurately near 0."""
        return calls[type(self)](ops.log1p, (), self)

    def log1p_(self) -> Tensor:
        """Apply `log1p` in place, and return this tensor."""
        return update(self, lambda: calls[type(self)](ops.log1p, (), self))

    def log2(self) -> Tensor:
        """Return the logarithms to base 2."""
        return calls[type(self)](ops.log2, (), self)

    def log2_(self) -> Tensor:
        """Apply `log2` in place, and return this tensor."""
        return update(self, lambda: calls[type(self)](ops.log2, (), self))

    def log_(self) -> Tensor:
        """Apply `log` in place, and return this tensor."""
        return update(self, lambda: calls[type(self)](ops.log, (), self))

    def log_normal_(
        self, mean: float = 1, std: float = 2, *, generator: jtorch.Generator | None = None,
    ) -> Tensor:
        """Fill this tensor with numbers whose logarithm is normal, with `mean` and `std`."""
        return ops.log_normal_(self, mean, std, generator=generator)

    def log_softmax(self, dim: int, dtype: DTypeLike | None = None) -> Tensor:
        """Return the logarithm of the softmax along `dim`, without overflow."""
        return calls[type(self)](ops._log_softmax, (dim, dtype, dim.__class__), self)

    def logaddexp(self, other: Tensor) -> Tensor:
        """Return `log(exp(self) + exp(other))`, with no overflow on the way."""
        return calls[type(self), type(other)](ops.logaddexp, (), self, other)

    def logaddexp2(self, other: Tensor) -> Tensor:
        """Return `log2(2 ** self + 2 ** other)`, with no overflow on the way."""
        return calls[type(self), type(other)](ops.logaddexp2, (), self, other)

    def logcumsumexp(self, dim: int) -> Tensor:
        """Return `log(cumsum(exp(self)))` along `dim`, with no overflow on the way."""
        return calls[type(self)](ops.logcumsumexp, (dim, dim.__class__), self)

    def logdet(self) -> Tensor:
        """Return the logarithm of the determinant, which is NaN if that is negative."""
        return calls[type(self)](ops.logdet, (), self)

    def logical_and(self, other: Tensor) -> Tensor:
        """Return where both operands are nonzero."""
        return calls[type(self), type(other)](ops.logical_and, (), self, other)

    def logical_and_(self, other: Tensor) -> Tensor:
        """Apply `logical_and` in place, and return this tensor."""
        return update(
            self, lambda: calls[type(self), type(other)](ops.logical_and, (), self, other),
        )

    def logical_not(self) -> Tensor:
        """Return where `self` is zero."""
        return calls[type(self)](ops.logical_not, (), self)

    def logical_not_(self) -> Tensor:
        """Apply `logical_not` in place, and return this tensor."""
        return update(self, lambda: calls[type(self)](ops.logical_not, (), self))

    def logical_or(self, other: Tensor) -> Tensor:
        """Return where either operand is nonzero."""
        return calls[type(self), type(other)](ops.logical_or, (), self, other)

    def logical_or_(self, other: Tensor) -> Tensor:
        """Apply `logical_or` in place, and return this tensor."""
        return update(self, lambda: calls[type(self), type(other)](ops.logical_or, (), self, other))

    def logical_xor(self, other: Tensor) -> Tensor:
        """Return where exactly one operand is nonzero."""
        return calls[type(self), type(other)](ops.logical_xor, (), self, other)

    def logical_xor_(self, other: Tensor) -> Tensor:
        """Apply `logical_xor` in place, and return this tensor."""
        return update(
            self, lambda: calls[type(self), type(other)](ops.logical_xor, (), self, other),
        )

    def logit(self, eps: float | None = None) -> Tensor:
        """Return `log(self / (1 - self))`, after clamping `self` to `[eps, 1 - eps]`."""
        return calls[type(self)](ops.logit, (eps,), self)

    def logit_(self, eps: float | None = None) -> Tensor:
        """Apply `logit` in place, and return this tensor."""
        return update(self, lambda: calls[type(self)](ops.logit, (eps,), self))

    def logsumexp(self, dim: int | Sequence[int] | None, keepdim: bool = False) -> Tensor:
        """Return `log(sum(exp(self)))` over `dim`, with no overflow on the way."""
        return calls[type(self)](ops.logsumexp, (dim, keepdim, dim.__class__), self)

    def lt(self, other: Tensor | complex) -> Tensor:
        """Return where `self < other`."""
        return calls[type(self), type(other)](ops.lt, (), self, other)

    def lt_(self, other: Tensor | complex) -> Tensor:
        """Apply `lt` in place, and return this tensor."""
        return update(self, lambda: calls[type(self), type(other)](ops.lt, (), self, other))

    def lu(self, pivot: bool = True, get_infos: bool = False) -> tuple[Tensor, ...]:
        """Return the packed LU factors and their pivots, and with `get_infos` the first zero
        pivot."""
        return ops.lu(self, pivot, get_infos)

    def lu_solve(self, LU_data: Tensor, LU_pivots: Tensor) -> Tensor:
        """Solve `A @ X = self`, given `lu(A)`."""
        return ops.lu_solve(self, LU_data, LU_pivots)

    @overridable_property
    def mH(self) -> Tensor:
        """The conjugate, with the last two dimensions swapped."""
        return ops.mH(self)

    @overridable_property
    def mT(self) -> Tensor:
        """A view with the last two dimensions swapped."""
        return ops.mT(self)

    def masked_fill(self, mask: Tensor, value: Tensor | complex) -> Tensor:
        """Return `self` with `value` where `mask` is true.

        Args:
            mask: A bool tensor that broadcasts with `self`.
            value: A number, or a tensor with no dimensions.

        Example:
            >>> scores = torch.zeros(3)
            >>> scores.masked_fill(torch.tensor([False, False, True]), -torch.inf).softmax(0)
            tensor([0.5000, 0.5000, 0.0000])
        """
        result = calls[type(self), type(mask), type(value)](ops.masked_fill, (), self, mask, value)
        ops.masked_fill.check(self, value)
        return result

    def masked_fill_(self, mask: Tensor, value: Tensor | complex) -> Tensor:
        """Apply `masked_fill` in place, and return this tensor. It may be an expanded one."""
        return ops.masked_fill_(self, mask, value)

    def masked_scatter(self, mask: Tensor, source: Tensor) -> Tensor:
        """Write the elements of `source`, in order, where `mask` is true."""
        result = calls[
            type(self), type(mask), type(source),
        ](ops.masked_scatter, (), self, mask, source)
        ops.masked_scatter.check(self, mask, source)
        return result

    def masked_scatter_(self, mask: Tensor, source: Tensor) -> Tensor:
        """Apply `masked_scatter` in place, and return this tensor."""
        def compute() -> Tensor:
            result = calls[
                type(self), type(mask), type(source),
            ](ops.masked_scatter, (), self, mask, source)
            ops.masked_scatter.check(self, mask, source)
            return result

        return update(self, compute)

    def masked_select(self, mask: Tensor) -> Tensor:
        """Return a vector of the elements where `mask` is true. The two broadcast."""
        return ops.masked_select(self, mask)

    def matmul(self, other: Tensor) -> Tensor:
        """Return the matrix product. Leading dimensions broadcast, and vectors count as matrices.

        This is the operator `@`. Shapes `(..., n, k)` and `(..., k, m)` give `(..., n, m)`. A
        vector
        is a row on the left and a column on the right, and the result lacks that dimension, so two
        vectors give their dot product.

        Args:
            other: The right factor, which must have the dtype of `self`.

        Example:
            >>> torch.matmul(torch.tensor([[1.0, 2.0], [3.0, 4.0]]), torch.tensor([1.0, 10.0]))
            tensor([21., 43.])
            >>> (torch.ones(8, 2, 3) @ torch.ones(3, 5)).shape
            torch.Size([8, 2, 5])
        """
        return calls[type(self), type(other)](ops.matmul, (), self, other)

    def matrix_exp(self) -> Tensor:
        """Return the exponential of a square matrix."""
        return ops.matrix_exp(self)

    def matrix_power(self, n: int) -> Tensor:
        """Return a square matrix multiplied by itself `n` times, or its inverse if `n` is
        negative."""
        return ops.matrix_power(self, n)

    def max(
        self, dim: int | Tensor | None = None, keepdim: bool = False, *,
        other: Tensor | None = None,
    ) -> Any:
        """Return the greatest element, the greatest along `dim` with their indices, or `maximum`.

        With `dim`, the result is a named tuple `(values, indices)`. The first of equal elements is
        chosen, and gets the gradient. NaN counts as the greatest. `amax` takes several dimensions.

        Args:
            dim: The dimension to reduce, which the results lack.
            keepdim: Keep it with size one.
            other: A tensor to compare with, element by element. It may be given in place of `dim`.

        Example:
            >>> x = torch.tensor([[1, 5], [7, 3]])
            >>> x.max()
            tensor(7)
            >>> values, indices = torch.max(x, dim=1)
            >>> values, indices
            (tensor([5, 7]), tensor([1, 0]))
        """
        return ops.max(self, dim, keepdim, other=other)

    def maximum(self, other: Tensor) -> Tensor:
        """Return the greater of each pair, or NaN if either is. Ties share the gradient."""
        return calls[type(self), type(other)](ops.maximum, (), self, other)

    def mean(
        self, dim: int | Sequence[int] | None = None, keepdim: bool = False, *,
        dtype: DTypeLike | None = None,
    ) -> Tensor:
        """Return the mean over `dim`, or of all elements.

        That is the sum divided by the count, so the mean of no elements is NaN.

        Args:
            dim: One dimension or several, which the result lacks.
            keepdim: Keep them with size one, so that the result broadcasts with `self`.
            dtype: The dtype to convert to first. Bools and integers need a floating one.

        Example:
            >>> x = torch.tensor([[1.0, 2.0], [3.0, 4.0]])
            >>> x.mean(), torch.mean(x, dim=1)
            (tensor(2.5000), tensor([1.5000, 3.5000]))
        """
        return calls[type(self)](ops.mean, (dim, keepdim, dtype, dim.__class__), self)

    def median(self, dim: int | None = None, keepdim: bool = False) -> Any:
        """Return the lower middle value, or NaN if there is one. With `dim`, also its index."""
        return ops.median(self, dim, keepdim)

    def min(
        self, dim: int | Tensor | None = None, keepdim: bool = False, *,
        other: Tensor | None = None,
    ) -> Any:
        """Return the least element, the least along `dim` with their indices, or `minimum`."""
        return ops.min(self, dim, keepdim, other=other)

    def minimum(self, other: Tensor) -> Tensor:
        """Return the lesser of each pair, or NaN if either is. Ties share the gradient."""
        return calls[type(self), type(other)](ops.minimum, (), self, other)

    def mm(self, mat2: Tensor, out_dtype: Any = None) -> Tensor:
        """Return the product of two matrices."""
        return calls[type(self), type(mat2)](ops.mm, (out_dtype,), self, mat2)

    def mode(self, dim: int = -1, keepdim: bool = False) -> jtorch.return_types.mode:
        """Return the least of the commonest values along a dimension, and its last index."""
        return ops.mode(self, dim, keepdim)

    def movedim(self, source: int | Sequence[int], destination: int | Sequence[int]) -> Tensor:
        """Return a view with some dimensions moved to new places."""
        return ops.movedim(self, source, destination)

    def msort(self) -> Tensor:
        """Return the values sorted along the first dimension."""
        return ops.msort(self)

    def mul(self, other: Tensor | complex) -> Tensor:
        """Return `self * other`."""
        return calls[type(self), type(other)](ops.mul, (), self, other)

    def mul_(self, other: Tensor | complex) -> Tensor:
        """Apply `mul` in place, and return this tensor."""
        return update(self, lambda: calls[type(self), type(other)](ops.mul, (), self, other))

    def multinomial(
        self, num_samples: int, replacement: bool = False, *,
        generator: jtorch.Generator | None = None,
    ) -> Tensor:
        """Return, for each row of weights, the indices of `num_samples` draws.

        An index is drawn with a chance in proportion to its weight. Weights need not add up to 1,
        but
        must be finite, not negative and not all zero. Shapes `(n,)` and `(rows, n)` give int64
        results of shapes `(num_samples,)` and `(rows, num_samples)`.

        Args:
            num_samples: The number of draws from each row.
            replacement: Let an index be drawn more than once.
            generator: The source of the draws, by default the device's.

        Example:
            >>> weights = torch.tensor([[0.0, 5.0, 0.0], [0.0, 0.0, 0.2]])
            >>> torch.multinomial(weights, 2, replacement=True)
            tensor([[1, 1],
                    [2, 2]])
        """
        return ops.multinomial(self, num_samples, replacement, generator=generator)

    def mv(self, vec: Tensor) -> Tensor:
        """Return the product of a matrix and a vector."""
        return calls[type(self), type(vec)](ops.mv, (), self, vec)

    def mvlgamma(self, p: int) -> Tensor:
        """Return the logarithm of the multivariate gamma function of dimension `p`."""
        return calls[type(self)](ops.mvlgamma, (p,), self)

    def mvlgamma_(self, p: int) -> Tensor:
        """Apply `mvlgamma` in place, and return this tensor."""
        return update(self, lambda: calls[type(self)](ops.mvlgamma, (p,), self))

    def nan_to_num(
        self, nan: Tensor | complex | None = 0.0, posinf: Tensor | complex | None = None,
        neginf: Tensor | complex | None = None,
    ) -> Tensor:
        """Replace NaN and the infinities. By default they become 0 and the extreme finite
        values."""
        return calls[
            type(self), type(nan), type(posinf), type(neginf),
        ](ops.nan_to_num, (), self, nan, posinf, neginf)

    def nan_to_num_(
        self, nan: Tensor | complex | None = 0.0, posinf: Tensor | complex | None = None,
        neginf: Tensor | complex | None = None,
    ) -> Tensor:
        """Apply `nan_to_num` in place, and return this tensor."""
        return update(
            self,
            lambda: calls[
                type(self), type(nan), type(posinf), type(neginf),
            ](ops.nan_to_num, (), self, nan, posinf, neginf),
        )

    def nanmean(
        self, dim: int | Sequence[int] | None = None, keepdim: bool = False, *,
        dtype: DTypeLike | None = None,
    ) -> Tensor:
        """Return the mean over `dim` of the elements that are not NaN."""
        return calls[type(self)](ops.nanmean, (dim, keepdim, dtype, dim.__class__), self)

    def nanmedian(self, dim: int | None = None, keepdim: bool = False) -> Any:
        """Like `median`, but leaving out NaNs."""
        return ops.nanmedian(self, dim, keepdim)

    def nanquantile(
        self, q: Tensor | float, dim: int | None = None, keepdim: bool = False, *,
        interpolation: str = "linear",
    ) -> Tensor:
        """Like `quantile`, but leaving out NaNs."""
        return ops.nanquantile(self, q, dim, keepdim, interpolation=interpolation)

    def nansum(
        self, dim: int | Sequence[int] | None = None, keepdim: bool = False, *,
        dtype: DTypeLike | None = None,
    ) -> Tensor:
        """Return the sum over `dim`, counting NaN as zero."""
        return calls[type(self)](ops.nansum, (dim, keepdim, dtype, dim.__class__), self)

    def narrow(self, dim: int, start: int, length: int) -> Tensor:
        """Return the view of `length` positions of a dimension, from `start`."""
        return ops.narrow(self, dim, start, length)

    def narrow_copy(self, dim: int, start: int, length: int) -> Tensor:
        """Like `narrow`, but return a contiguous copy in place of a view."""
        return ops.narrow_copy(self, dim, start, length)

    def ne(self, other: Tensor | complex) -> Tensor:
        """Return where `self != other`."""
        return calls[type(self), type(other)](ops.ne, (), self, other)

    def ne_(self, other: Tensor | complex) -> Tensor:
        """Apply `ne` in place, and return this tensor."""
        return update(self, lambda: calls[type(self), type(other)](ops.ne, (), self, other))

    def neg(self) -> Tensor:
        """Return `-self`."""
        return calls[type(self)](ops.neg, (), self)

    def neg_(self) -> Tensor:
        """Apply `neg` in place, and return this tensor."""
        return update(self, lambda: calls[type(self)](ops.neg, (), self))

    def new(self, *arguments: Any, device: Any = None, size: Any = None) -> Tensor:
        """Like calling `Tensor`, but with this tensor's dtype and device."""
        return ops.new(self, *arguments, device=device, size=size)

    def new_empty(
        self, *sizes: SizeOrShape, size: ShapeLike | None = None, dtype: DTypeLike | None = None,
        device: DeviceLike | None = None, layout: jtorch.layout | None = None,
        requires_grad: bool | None = None, pin_memory: bool | None = None,
        memory_format: jtorch.memory_format | None = None,
        options: jtorch.TensorOptions | None = None,
    ) -> Tensor:
        """Return an unspecified tensor, by default with this one's dtype and device."""
        return ops.new_empty(
            self, *sizes, size=size, dtype=dtype, device=device, layout=layout,
            requires_grad=requires_grad, pin_memory=pin_memory, memory_format=memory_format,
            options=options,
        )

    def new_empty_strided(
        self, size: ShapeLike, stride: ShapeLike, *, dtype: DTypeLike | None = None,
        device: DeviceLike | None = None, layout: jtorch.layout | None = None,
        requires_grad: bool | None = None, pin_memory: bool | None = None,
        memory_format: jtorch.memory_format | None = None,
        options: jtorch.TensorOptions | None = None,
    ) -> Tensor:
        """Return an unspecified tensor with the given strides, and this one's dtype and device."""
        return ops.new_empty_strided(
            self, size, stride, dtype=dtype, device=device, layout=layout,
            requires_grad=requires_grad, pin_memory=pin_memory, memory_format=memory_format,
            options=options,
        )

    def new_full(
        self, size: ShapeLike, fill_value: Tensor | complex, *, dtype: DTypeLike | None = None,
        device: DeviceLike | None = None, layout: jtorch.layout | None = None,
        requires_grad: bool | None = None, pin_memory: bool | None = None,
        memory_format: jtorch.memory_format | None = None,
        options: jtorch.TensorOptions | None = None,
    ) -> Tensor:
        """Return a tensor of one number, by default with this one's dtype and device."""
        return ops.new_full(
            self, size, fill_value, dtype=dtype, device=device, layout=layout,
            requires_grad=requires_grad, pin_memory=pin_memory, memory_format=memory_format,
            options=options,
        )

    def new_ones(
        self, *sizes: SizeOrShape, size: ShapeLike | None = None, dtype: DTypeLike | None = None,
        device: DeviceLike | None = None, layout: jtorch.layout | None = None,
        requires_grad: bool | None = None, pin_memory: bool | None = None,
        memory_format: jtorch.memory_format | None = None,
        options: jtorch.TensorOptions | None = None,
    ) -> Tensor:
        """Return ones, by default with this tensor's dtype and device."""
        return ops.new_ones(
            self, *sizes, size=size, dtype=dtype, device=device, layout=layout,
            requires_grad=requires_grad, pin_memory=pin_memory, memory_format=memory_format,
            options=options,
        )

    def new_tensor(
        self, data: Any, *, dtype: DTypeLike | None = None, device: DeviceLike | None = None,
        layout: jtorch.layout | None = None, requires_grad: bool | None = None,
        pin_memory: bool | None = None, memory_format: jtorch.memory_format | None = None,
        options: jtorch.TensorOptions | None = None,
    ) -> Tensor:
        """Return a copy of `data`, by default with this tensor's dtype and device."""
        return ops.new_tensor(
            self, data, dtype=dtype, device=device, layout=layout, requires_grad=requires_grad,
            pin_memory=pin_memory, memory_format=memory_format, options=options,
        )

    def new_zeros(
        self, *sizes: SizeOrShape, size: ShapeLike | None = None, dtype: DTypeLike | None = None,
        device: DeviceLike | None = None, layout: jtorch.layout | None = None,
        requires_grad: bool | None = None, pin_memory: bool | None = None,
        memory_format: jtorch.memory_format | None = None,
        options: jtorch.TensorOptions | None = None,
    ) -> Tensor:
        """Return zeros, by default with this tensor's dtype and device.

        Args:
            sizes: The shape, as integers or as one sequence. The keywords are those of `zeros`.

        Example:
            >>> torch.ones(5, dtype=torch.float64).new_zeros(1, 2)
            tensor([[0., 0.]], dtype=torch.float64)
        """
        return ops.new_zeros(
            self, *sizes, size=size, dtype=dtype, device=device, layout=layout,
            requires_grad=requires_grad, pin_memory=pin_memory, memory_format=memory_format,
            options=options,
        )

    def nextafter(self, other: Tensor) -> Tensor:
        """Return the floating-point neighbours of `self` in the direction of `other`."""
        return calls[type(self), type(other)](ops.nextafter, (), self, other)

    def nextafter_(self, other: Tensor) -> Tensor:
        """Apply `nextafter` in place, and return this tensor."""
        return update(self, lambda: calls[type(self), type(other)](ops.nextafter, (), self, other))

    def nonzero(self, *, as_tuple: bool = False) -> Any:
        """Return the indices of the elements that are not zero: as rows, or a vector a
        dimension."""
        return ops.nonzero(self, as_tuple=as_tuple)

    def nonzero_static(self, *, size: int, fill_value: int = -1) -> Tensor:
        """Like `nonzero`, but cut or filled to `size` rows, so that no value need be read."""
        return calls[type(self)](ops.nonzero_static, (size, fill_value), self)

    def norm(
        self, p: float | str | None = "fro", dim: int | Sequence[int] | None = None,
        keepdim: bool = False, dtype: DTypeLike | None = None,
    ) -> Tensor:
        """Return the `p`-norm over `dim`, or of all elements. "nuc" is the nuclear norm of
        matrices.

        For elements `x`, it is `sum(abs(x) ** p) ** (1 / p)`. They must be floating or complex.

        Args:
            p: The order. `"fro"` means 2, `inf` gives the greatest magnitude, and 0 counts the
                elements that are not zero.
            dim: One dimension or several, which the result lacks.
            keepdim: Keep them with size one.
            dtype: A wider dtype to compute in.

        Example:
            >>> x = torch.tensor([[3.0, -4.0], [0.0, 1.0]])
            >>> x.norm(dim=1), x.norm(p=1)
            (tensor([5., 1.]), tensor(8.))
        """
        return ops.norm(self, p, dim, keepdim, dtype)

    def normal_(
        self, mean: Tensor | float = 0, std: Tensor | float = 1, *,
        generator: jtorch.Generator | None = None,
    ) -> Tensor:
        """Fill this tensor with normal numbers.

        Args:
            mean: Their mean.
            std: Their standard deviation, which cannot be negative.
            generator: The source of the numbers, by default the device's.

        Example:
            >>> torch.empty(3).normal_(10, 0.1, generator=torch.Generator().manual_seed(0))
            tensor([10.1541,  9.9707,  9.7821])
        """
        return ops.normal_(self, mean, std, generator=generator)

    def orgqr(self, input2: Tensor) -> Tensor:
        """Return the `Q` that `geqrf` packed."""
        return ops.orgqr(self, input2)

    def ormqr(
        self, input2: Tensor, input3: Tensor, left: bool = True, transpose: bool = False,
    ) -> Tensor:
        """Multiply `input3` by the `Q` that `geqrf` packed as `self` and `input2`."""
        return calls[
            type(self), type(input2), type(input3),
        ](ops.ormqr, (left, transpose), self, input2, input3)

    def outer(self, vec2: Tensor) -> Tensor:
        """Return the matrix of every product of an element of each vector."""
        return calls[type(self), type(vec2)](ops.outer, (), self, vec2)

    def permute(self, *order: SizeOrShape, dims: ShapeLike | None = None) -> Tensor:
        """Return a view with the dimensions reordered.

        Args:
            order: Each dimension once, as integers or as one sequence. Dimension `i` of the result
                is dimension `order[i]` of `self`.

        Example:
            >>> torch.zeros(8, 32, 24, 3).permute(0, 3, 1, 2).shape
            torch.Size([8, 3, 32, 24])
        """
        return ops.permute(self, *order, dims=dims)

    def pinverse(self, rcond: float = 1e-15) -> Tensor:
        """Return the pseudoinverse, dropping singular values below `rcond` times the largest."""
        return ops.pinverse(self, rcond)

    def polygamma(self, n: int) -> Tensor:
        """Return the `n`th derivative of `digamma`."""
        return calls[type(self)](ops._polygamma, (n,), self)

    def polygamma_(self, n: int) -> Tensor:
        """Apply `polygamma` in place, and return this tensor."""
        return update(self, lambda: calls[type(self)](ops._polygamma, (n,), self))

    def positive(self) -> Tensor:
        """Return `self` itself."""
        return ops.positive(self)

    def pow(self, exponent: Any) -> Tensor:
        """Return `self` raised to `exponent`. Either may be a number.

        The operands broadcast to one shape. A negative base with a fractional exponent gives NaN.

        Args:
            exponent: A tensor or a number. For an integer tensor, it cannot be a negative `int`.

        Example:
            >>> x = torch.tensor([1, 2, 3])
            >>> x.pow(2), torch.pow(2, x)
            (tensor([1, 4, 9]), tensor([2, 4, 8]))
        """
        return ops.pow(self, exponent)

    def pow_(self, exponent: Any) -> Tensor:
        """Apply `pow` in place, and return this tensor."""
        return update(self, lambda: ops.pow(self, exponent))

    def prelu(self, weight: Tensor) -> Tensor:
        """Multiply the negative elements by a learnt slope: one in all, or one for each channel."""
        return calls[type(self), type(weight)](ops.prelu, (), self, weight)

    def prod(
        self, dim: int | Sequence[int] | None = None, keepdim: bool = False, *,
        dtype: DTypeLike | None = None,
    ) -> Tensor:
        """Return the product over `dim`, or of all elements."""
        return calls[type(self)](ops.prod, (dim, keepdim, dtype, dim.__class__), self)

    def put(self, index: Tensor, source: Tensor, accumulate: bool = False) -> Tensor:
        """Write or add `source` at `index`, counting through the input as if it were one row."""
        result = calls[
            type(self), type(index), type(source),
        ](ops.put, (accumulate,), self, index, source)
        ops.put.check(self, index)
        return result

    def put_(self, index: Tensor, source: Tensor, accumulate: bool = False) -> Tensor:
        """Apply `put` in place, and return this tensor."""
        def compute() -> Tensor:
            result = calls[
                type(self), type(index), type(source),
            ](ops.put, (accumulate,), self, index, source)
            ops.put.check(self, index)
            return result

        return update(self, compute)

    def qr(self, some: bool = True) -> jtorch.return_types.qr:
        """Return the QR factorisation: reduced with `some`, or else complete."""
        return ops.qr(self, some)

    def quantile(
        self, q: Tensor | float, dim: int | None = None, keepdim: bool = False, *,
        interpolation: str = "linear",
    ) -> Tensor:
        """Return the values below which the shares `q` of the elements lie."""
        return ops.quantile(self, q, dim, keepdim, interpolation=interpolation)

    def rad2deg(self) -> Tensor:
        """Convert radians to degrees."""
        return calls[type(self)](ops.rad2deg, (), self)

    def rad2deg_(self) -> Tensor:
        """Apply `rad2deg` in place, and return this tensor."""
        return update(self, lambda: calls[type(self)](ops.rad2deg, (), self))

    def random_(
        self, *bounds: Any, generator: jtorch.Generator | None = None, **named: Any,
    ) -> Tensor:
        """Fill this tensor with integers: below `to`, from `from` up to `to`, or any from 0 up."""
        return ops.random_(self, *bounds, generator=generator, **named)

    def ravel(self) -> Tensor:
        """Return the elements as one contiguous dimension."""
        return ops.ravel(self)

    @overridable_property
    def real(self) -> Tensor:
        """Return a view of the real parts."""
        return ops.real(self)

    @real.setter
    def real(self, value: Tensor | complex) -> None:
        self.real.copy_(value)

    def reciprocal(self) -> Tensor:
        """Return `1 / self`."""
        return calls[type(self)](ops.reciprocal, (), self)

    def reciprocal_(self) -> Tensor:
        """Apply `reciprocal` in place, and return this tensor."""
        return update(self, lambda: calls[type(self)](ops.reciprocal, (), self))

    def relu(self, inplace: bool = False) -> Tensor:
        """Return `max(self, 0)`.

        The gradient is 1 for positive elements and 0 for the rest.

        Args:
            inplace: Write the result into `self`.

        Example:
            >>> F.relu(torch.tensor([-1.0, 0.0, 2.0]))
            tensor([0., 0., 2.])
        """
        return ops.relu(self, inplace)

    def relu_(self, inplace: bool = False) -> Tensor:
        """Apply `relu` in place, and return this tensor."""
        return update(self, lambda: ops.relu(self, inplace))

    def remainder(self, other: Tensor | complex) -> Tensor:
        """Return the remainder with the sign of `other`, as Python's `%` does."""
        result = calls[type(self), type(other)](ops.remainder, (), self, other)
        ops.remainder.check(result, self, other)
        return result

    def remainder_(self, other: Tensor | complex) -> Tensor:
        """Apply `remainder` in place, and return this tensor."""
        def compute() -> Tensor:
            result = calls[type(self), type(other)](ops.remainder, (), self, other)
            ops.remainder.check(result, self, other)
            return result

        return update(self, compute)

    def renorm(self, p: float, dim: int, maxnorm: Tensor | complex) -> Tensor:
        """Scale down each slice along `dim` whose `p`-norm exceeds `maxnorm`."""
        result = calls[
            type(self), type(maxnorm),
        ](ops.renorm, (p, dim, dim.__class__), self, maxnorm)
        ops.renorm.check(maxnorm)
        return result

    def renorm_(self, p: float, dim: int, maxnorm: Tensor | complex) -> Tensor:
        """Apply `renorm` in place, and return this tensor."""
        def compute() -> Tensor:
            result = calls[
                type(self), type(maxnorm),
            ](ops.renorm, (p, dim, dim.__class__), self, maxnorm)
            ops.renorm.check(maxnorm)
            return result

        return update(self, compute)

    def repeat(self, *sizes: SizeOrShape, repeats: ShapeLike | None = None) -> Tensor:
        """Return the tensor laid end to end the given number of times along each dimension.

        The result is a copy, in which each size is multiplied by its count. `expand` gives a view,
        and `repeat_interleave` repeats each element in its place.

        Args:
            sizes: A count for each dimension. Extra counts add dimensions in front.

        Example:
            >>> torch.tensor([1, 2]).repeat(2, 2)
            tensor([[1, 2, 1, 2],
                    [1, 2, 1, 2]])
        """
        return ops.repeat(self, *sizes, repeats=repeats)

    def repeat_interleave(
        self, repeats: Tensor | int | None = None, dim: int | None = None, *,
        output_size: int | None = None,
    ) -> Tensor:
        """Repeat each position of a dimension, all equally or each by its own count.

        Given counts alone, return each one's index that many times.

        Args:
            repeats: One count, or a vector with a count for each position. A vector has to be read,
                which runs the queued work.
            dim: The dimension that grows. Without it, `self` is flattened first.
            output_size: The size that the result must have along `dim`.

        Example:
            >>> x = torch.tensor([1, 2, 3])
            >>> x.repeat_interleave(2)
            tensor([1, 1, 2, 2, 3, 3])
            >>> torch.repeat_interleave(x, torch.tensor([2, 0, 1]))
            tensor([1, 1, 3])
        """
        return ops.repeat_interleave(self, repeats, dim, output_size=output_size)

    def reshape(self, *sizes: SizeOrShape, shape: ShapeLike | None = None) -> Tensor:
        """Return the elements in another shape: a view if the layout allows, or else a copy.

        The elements keep their row-major order.

        Args:
            sizes: The new shape, as integers or as one sequence. One size may be -1, and is then
                worked out from the number of elements.

        Example:
            >>> torch.arange(6).reshape(-1, 3)
            tensor([[0, 1, 2],
                    [3, 4, 5]])
        """
        return ops.reshape(self, *sizes, shape=shape)

    def reshape_as(self, other: Tensor) -> Tensor:
        """Return the elements in the shape of another tensor."""
        return ops.reshape_as(self, other)

    def resolve_conj(self) -> Tensor:
        """Return a copy of a conjugate view, or any other tensor itself."""
        return ops.resolve_conj(self)

    def resolve_neg(self) -> Tensor:
        """Return `self`, which never has a negation pending."""
        return ops.resolve_neg(self)

    def roll(self, shifts: int | Sequence[int], dims: int | Sequence[int] | None = None) -> Tensor:
        """Shift elements along dimensions, wrapping round. Without `dims`, shift them as one
        row."""
        return calls[type(self)](ops.roll, (shifts, dims), self)

    def rot90(self, k: int = 1, dims: Sequence[int] = (0, 1)) -> Tensor:
        """Rotate by `k` quarter turns, from the first of two dimensions towards the second."""
        return calls[type(self)](ops.rot90, (k, dims), self)

    def round(self, *, decimals: int = 0) -> Tensor:
        """Round to `decimals` places, with halves going to the even neighbour."""
        return calls[type(self)](ops.round, (decimals,), self)

    def round_(self, *, decimals: int = 0) -> Tensor:
        """Apply `round` in place, and return this tensor."""
        return update(self, lambda: calls[type(self)](ops.round, (decimals,), self))

    def row_indices(self) -> Any:
        """Only sparse tensors have this."""
        return ops.row_indices(self)

    def rsqrt(self) -> Tensor:
        """Return `1 / sqrt(self)`."""
        return calls[type(self)](ops.rsqrt, (), self)

    def rsqrt_(self) -> Tensor:
        """Apply `rsqrt` in place, and return this tensor."""
        return update(self, lambda: calls[type(self)](ops.rsqrt, (), self))

    def scatter(
        self, dim: int, index: Tensor, src: Tensor | complex | None = None, *,
        value: Tensor | complex | None = None, reduce: str | None = None,
    ) -> Tensor:
        """Write each element of `src`, or one number, at its index along `dim`. It undoes
        `gather`."""
        return ops.scatter(self, dim, index, src, value=value, reduce=reduce)

    def scatter_(
        self, dim: int, index: Tensor, src: Tensor | complex | None = None, *,
        value: Tensor | complex | None = None, reduce: str | None = None,
    ) -> Tensor:
        """Apply `scatter` in place, and return this tensor."""
        return update(self, lambda: ops.scatter(self, dim, index, src, value=value, reduce=reduce))

    def scatter_add(self, dim: int, index: Tensor, src: Tensor) -> Tensor:
        """Add each element of `src` at its index along `dim`."""
        result = calls[
            type(self), type(index), type(src),
        ](ops.scatter_add, (dim, dim.__class__), self, index, src)
        ops.scatter_add.check(self, dim, index)
        return result

    def scatter_add_(self, dim: int, index: Tensor, src: Tensor) -> Tensor:
        """Apply `scatter_add` in place, and return this tensor."""
        def compute() -> Tensor:
            result = calls[
                type(self), type(index), type(src),
            ](ops.scatter_add, (dim, dim.__class__), self, index, src)
            ops.scatter_add.check(self, dim, index)
            return result

        return update(self, compute)

    def scatter_reduce(
        self, dim: int, index: Tensor, src: Tensor, reduce: str, *, include_self: bool = True,
    ) -> Tensor:
        """Reduce the elements of `src` that share an index along `dim`, and write the results
        there.

        `reduce` is "sum", "prod", "mean", "amax" or "amin".
        """
        result = calls[
            type(self), type(index), type(src),
        ](ops.scatter_reduce, (dim, reduce, include_self, dim.__class__), self, index, src)
        ops.scatter_reduce.check(self, dim, index)
        return result

    def scatter_reduce_(
        self, dim: int, index: Tensor, src: Tensor, reduce: str, *, include_self: bool = True,
    ) -> Tensor:
        """Apply `scatter_reduce` in place, and return this tensor."""
        def compute() -> Tensor:
            result = calls[
                type(self), type(index), type(src),
            ](ops.scatter_reduce, (dim, reduce, include_self, dim.__class__), self, index, src)
            ops.scatter_reduce.check(self, dim, index)
            return result

        return update(self, compute)

    def select(self, dim: int, index: int) -> Tensor:
        """Return the view at one position of a dimension, without that dimension."""
        return ops.select(self, dim, index)

    def select_scatter(self, src: Tensor, dim: int, index: int) -> Tensor:
        """Return a copy that holds `src` at one position of a dimension."""
        return ops.select_scatter(self, src, dim, index)

    def sgn(self) -> Tensor:
        """Return `self / abs(self)`, or 0 at 0. This is `sign` extended to complex numbers."""
        return calls[type(self)](ops.sgn, (), self)

    def sgn_(self) -> Tensor:
        """Apply `sgn` in place, and return this tensor."""
        return update(self, lambda: calls[type(self)](ops.sgn, (), self))

    def sigmoid(self) -> Tensor:
        """Return `1 / (1 + exp(-self))`.

        It turns logits into probabilities, element by element. `logit` is its inverse.

        Example:
            >>> torch.sigmoid(torch.tensor([-2.0, 0.0, 2.0]))
            tensor([0.1192, 0.5000, 0.8808])
        """
        return calls[type(self)](ops.sigmoid, (), self)

    def sigmoid_(self) -> Tensor:
        """Apply `sigmoid` in place, and return this tensor."""
        return update(self, lambda: calls[type(self)](ops.sigmoid, (), self))

    def sign(self) -> Tensor:
        """Return -1, 0 or 1 for negative, zero or positive elements."""
        return calls[type(self)](ops.sign, (), self)

    def sign_(self) -> Tensor:
        """Apply `sign` in place, and return this tensor."""
        return update(self, lambda: calls[type(self)](ops.sign, (), self))

    def signbit(self) -> Tensor:
        """Return whether each element's sign bit is set, as that of `-0.0` is."""
        return calls[type(self)](ops.signbit, (), self)

    def sin(self) -> Tensor:
        """Return the sines of angles in radians. Integers give floats.

        Example:
            >>> torch.sin(torch.tensor([0.0, torch.pi / 6, torch.pi / 2]))
            tensor([0.0000, 0.5000, 1.0000])
        """
        return calls[type(self)](ops.sin, (), self)

    def sin_(self) -> Tensor:
        """Apply `sin` in place, and return this tensor."""
        return update(self, lambda: calls[type(self)](ops.sin, (), self))

    def sinc(self) -> Tensor:
        """Return `sin(pi * self) / (pi * self)`, or 1 at 0."""
        return calls[type(self)](ops.sinc, (), self)

    def sinc_(self) -> Tensor:
        """Apply `sinc` in place, and return this tensor."""
        return update(self, lambda: calls[type(self)](ops.sinc, (), self))

    def sinh(self) -> Tensor:
        """Return the hyperbolic sines."""
        return calls[type(self)](ops.sinh, (), self)

    def sinh_(self) -> Tensor:
        """Apply `sinh` in place, and return this tensor."""
        return update(self, lambda: calls[type(self)](ops.sinh, (), self))

    def slice_scatter(
        self, src: Tensor, dim: int = 0, start: int | None = None, end: int | None = None,
        step: int = 1,
    ) -> Tensor:
        """Return a copy that holds `src` in a slice of a dimension."""
        return ops.slice_scatter(self, src, dim, start, end, step)

    def slogdet(self) -> jtorch.return_types.slogdet:
        """Return the determinant's sign, and the logarithm of its magnitude."""
        return ops.slogdet(self)

    def softmax(self, dim: int, dtype: DTypeLike | None = None) -> Tensor:
        """Return `exp(self)`, scaled to sum to 1 along `dim`.

        Each element is `exp(x) / sum(exp(x))`. The maximum is subtracted first, so nothing
        overflows.

        Args:
            dim: The dimension along which the result adds up to 1.
            dtype: The dtype to convert to first.

        Example:
            >>> torch.softmax(torch.tensor([[0.0, 0.0], [1.0, 3.0]]), dim=1)
            tensor([[0.5000, 0.5000],
                    [0.1192, 0.8808]])
        """
        return calls[type(self)](ops._softmax, (dim, dtype, dim.__class__), self)

    def sort(
        self, dim: int = -1, descending: bool = False, stable: bool | None = False,
    ) -> jtorch.return_types.sort:
        """Return the values sorted along a dimension, and their indices. The sort is always stable.

        The result is a named tuple `(values, indices)` of two tensors with the shape of `self`, and
        `values` is `gather(self, dim, indices)`. NaN counts as the greatest.

        Args:
            dim: The dimension to sort along.
            descending: Put the greatest first.
            stable: Has no effect: equal elements always keep their order.

        Example:
            >>> values, indices = torch.tensor([30, 10, 20]).sort()
            >>> values, indices
            (tensor([10, 20, 30]), tensor([1, 2, 0]))
        """
        return ops.sort(self, dim, descending, stable)

    def sparse_dim(self) -> int:
        """Return the number of sparse dimensions."""
        return ops.sparse_dim(self)

    def sparse_mask(self, mask: Any) -> Tensor:
        """Return the sparse tensor with this one's elements at the coordinates of `mask`."""
        return ops.sparse_mask(self, mask)

    def split(
        self, split_size_or_sections: SizeOrShape | None = None, dim: int = 0, *,
        split_size: SizeOrShape | None = None,
    ) -> tuple[Tensor, ...]:
        """Return consecutive views along a dimension, of one size or of listed sizes.

        To ask for a number of pieces instead, use `chunk`.

        Args:
            split_size_or_sections: The size of each piece, of which the last may be smaller, or a
                list of sizes that add up to the dimension's.
            dim: The dimension to cut.

        Example:
            >>> torch.arange(5).split(2)
            (tensor([0, 1]), tensor([2, 3]), tensor([4]))
            >>> torch.arange(5).split([1, 4])
            (tensor([0]), tensor([1, 2, 3, 4]))
        """
        return ops.split(self, split_size_or_sections, dim, split_size=split_size)

    def split_with_sizes(self, split_sizes: ShapeLike, dim: int = 0) -> tuple[Tensor, ...]:
        """Return consecutive views of the given sizes along a dimension."""
        return ops.split_with_sizes(self, split_sizes, dim)

    def sqrt(self) -> Tensor:
        """Return the square roots.

        A negative element gives NaN, and the gradient at zero is infinite. Integers give floats.

        Example:
            >>> torch.sqrt(torch.tensor([4.0, 2.0, -1.0]))
            tensor([2.0000, 1.4142,    nan])
        """
        return calls[type(self)](ops.sqrt, (), self)

    def sqrt_(self) -> Tensor:
        """Apply `sqrt` in place, and return this tensor."""
        return update(self, lambda: calls[type(self)](ops.sqrt, (), self))

    def square(self) -> Tensor:
        """Return `self ** 2`."""
        return ops.square(self)

    def square_(self) -> Tensor:
        """Apply `square` in place, and return this tensor."""
        return update(self, lambda: ops.square(self))

    def squeeze(self, dim: int | Sequence[int] | None = None, *more: int) -> Tensor:
        """Return a view without those of the given dimensions, or of all, that have size one.

        Args:
            dim: One dimension or several. Any whose size is not one stays. Without `dim`, a batch
                of one loses its batch dimension too.

        Example:
            >>> x = torch.zeros(1, 3, 1)
            >>> x.squeeze().shape, x.squeeze(-1).shape
            (torch.Size([3]), torch.Size([1, 3]))
        """
        return ops.squeeze(self, dim, *more)

    def squeeze_(self, dim: int | Sequence[int] | None = None, *more: int) -> Tensor:
        """Become the view that `squeeze` gives."""
        return ops.squeeze_(self, dim, *more)

    def std(
        self, dim: int | Sequence[int] | None = None, unbiased: bool | None = None,
        keepdim: bool = False, *, correction: float | None = None,
    ) -> Tensor:
        """Return the standard deviation over `dim`, or of all elements.

        For `n` elements `x`, it is `sqrt(sum((x - mean(x)) ** 2) / (n - correction))`.

        Args:
            dim: One dimension or several, which the result lacks.
            unbiased: Another way to give a correction of 1 (True) or 0 (False).
            keepdim: Keep the dimensions with size one.
            correction: By default 1, where NumPy's is 0.

        Example:
            >>> x = torch.tensor([1.0, 3.0])
            >>> x.std(), x.std(correction=0)
            (tensor(1.4142), tensor(1.))
        """
        return ops.std(self, dim, unbiased, keepdim, correction=correction)

    def stft(
        self, n_fft: int, hop_length: int | None = None, win_length: int | None = None,
        window: Tensor | None = None, center: bool = True, pad_mode: str = "reflect",
        normalized: bool = False, onesided: bool | None = None, return_complex: bool | None = None,
        align_to_window: bool | None = None,
    ) -> Tensor:
        """Return the spectra of overlapping frames, with shape `(batch, frequency, frame)`."""
        return ops.stft(
            self, n_fft, hop_length, win_length, window, center, pad_mode, normalized, onesided,
            return_complex, align_to_window,
        )

    def sub(self, other: Tensor | complex, *, alpha: Tensor | complex | None = None) -> Tensor:
        """Return `self - alpha * other`."""
        result = calls[type(self), type(other), type(alpha)](ops.sub, (), self, other, alpha)
        ops.sub.check(self, other)
        return result

    def sub_(self, other: Tensor | complex, *, alpha: Tensor | complex | None = None) -> Tensor:
        """Apply `sub` in place, and return this tensor."""
        def compute() -> Tensor:
            result = calls[type(self), type(other), type(alpha)](ops.sub, (), self, other, alpha)
            ops.sub.check(self, other)
            return result

        return update(self, compute)

    def sum(
        self, dim: int | Sequence[int] | None = None, keepdim: bool = False, *,
        dtype: DTypeLike | None = None,
    ) -> Tensor:
        """Return the sum over `dim`, or of all elements.

        Args:
            dim: One dimension or several, which the result lacks.
            keepdim: Keep them with size one, so that the result broadcasts with `self`.
            dtype: The dtype to convert to first. Without it, bools and integers add up in int64.

        Example:
            >>> x = torch.tensor([[1, 2], [3, 4]])
            >>> x.sum(), torch.sum(x, 0), x.sum(1, keepdim=True).shape
            (tensor(10), tensor([4, 6]), torch.Size([2, 1]))
        """
        return calls[type(self)](ops.sum, (dim, keepdim, dtype, dim.__class__), self)

    def sum_to_size(self, *sizes: SizeOrShape, size: ShapeLike | None = None) -> Tensor:
        """Undo a broadcast from the given shape, by summing."""
        return ops.sum_to_size(self, *sizes, size=size)

    def svd(self, some: bool = True, compute_uv: bool = True) -> jtorch.return_types.svd:
        """Return `U`, `S` and `V` with `self = U @ diag(S) @ V.mH`, reduced with `some`.

        Without `compute_uv`, `U` and `V` are zeros.
        """
        return ops.svd(self, some, compute_uv)

    def t(self) -> Tensor:
        """Return the transpose of a tensor with at most two dimensions.

        The result is a view: `(rows, columns)` becomes `(columns, rows)`, and a vector stays as it
        is.

        Example:
            >>> torch.tensor([[1, 2, 3]]).t()
            tensor([[1],
                    [2],
                    [3]])
        """
        return ops.t(self)

    def t_(self) -> Tensor:
        """Become the view that `t` gives."""
        return ops.t_(self)

    def take(self, index: Tensor) -> Tensor:
        """Return the elements at `index`, counting through the input as if it were one row."""
        result = calls[type(self), type(index)](ops.take, (), self, index)
        ops.take.check(self, index)
        return result

    def take_along_dim(self, indices: Tensor, dim: int | None = None) -> Tensor:
        """Like `gather`, but other dimensions broadcast. Without `dim`, both are taken as rows."""
        return ops.take_along_dim(self, indices, dim)

    def tan(self) -> Tensor:
        """Return the tangents."""
        return calls[type(self)](ops.tan, (), self)

    def tan_(self) -> Tensor:
        """Apply `tan` in place, and return this tensor."""
        return update(self, lambda: calls[type(self)](ops.tan, (), self))

    def tanh(self) -> Tensor:
        """Return the hyperbolic tangents.

        Each is `(exp(x) - exp(-x)) / (exp(x) + exp(-x))`, which lies between -1 and 1.

        Example:
            >>> torch.tanh(torch.tensor([-1.0, 0.0, 20.0]))
            tensor([-0.7616,  0.0000,  1.0000])
        """
        return calls[type(self)](ops.tanh, (), self)

    def tanh_(self) -> Tensor:
        """Apply `tanh` in place, and return this tensor."""
        return update(self, lambda: calls[type(self)](ops.tanh, (), self))

    def tensor_split(
        self, indices_or_sections: SizeOrShape | None = None, dim: int = 0, **named: Any,
    ) -> tuple[Tensor, ...]:
        """Return views along a dimension: a number of nearly equal ones, or cut at given
        indices."""
        return ops.tensor_split(self, indices_or_sections, dim, **named)

    def tile(self, *sizes: SizeOrShape, dims: ShapeLike | None = None) -> Tensor:
        """Like `repeat`, but leading dimensions that get no count are left as they are."""
        return ops.tile(self, *sizes, dims=dims)

    def to_dense(
        self, dtype: DTypeLike | None = None, *, masked_grad: bool | None = None,
    ) -> Tensor:
        """Return this tensor, which is dense already."""
        return ops.to_dense(self, dtype, masked_grad=masked_grad)

    def to_sparse(
        self, sparse_dim: int | None = None, *, layout: jtorch.layout | None = None,
        blocksize: Any = None, dense_dim: int | None = None,
    ) -> Tensor:
        """Return a sparse copy, whose first `sparse_dim` dimensions, by default all, are sparse."""
        return ops.to_sparse(
            self, sparse_dim, layout=layout, blocksize=blocksize, dense_dim=dense_dim,
        )

    def to_sparse_coo(self) -> Tensor:
        """Return this tensor in the COO layout."""
        return ops.to_sparse_coo(self)

    def to_sparse_csc(self, dense_dim: int | None = None) -> Tensor:
        """Return this matrix, or batch of them, compressed by columns."""
        return ops.to_sparse_csc(self, dense_dim)

    def to_sparse_csr(self, dense_dim: int | None = None) -> Tensor:
        """Return this matrix, or batch of them, compressed by rows."""
        return ops.to_sparse_csr(self, dense_dim)

    def topk(
        self, k: int, dim: int = -1, largest: bool = True, sorted: bool = True,
    ) -> jtorch.return_types.topk:
        """Return the `k` largest or smallest values along a dimension, and their indices, in order.

        The result is a named tuple `(values, indices)`. Both have the shape of `self`, but with
        size
        `k` along `dim`.

        Args:
            k: How many to take, at most the size of `dim`.
            dim: The dimension to search.
            largest: False takes the smallest.
            sorted: Has no effect: the most extreme always comes first.

        Example:
            >>> best = torch.topk(torch.tensor([1.0, 9.0, 4.0, 7.0]), 2)
            >>> best.values, best.indices
            (tensor([9., 7.]), tensor([1, 3]))
        """
        return ops.topk(self, k, dim, largest, sorted)

    def trace(self) -> Tensor:
        """Return the sum of a matrix's diagonal."""
        return calls[type(self)](ops.trace, (), self)

    def transpose(self, dim0: int, dim1: int) -> Tensor:
        """Return a view with two dimensions swapped.

        No memory moves, so the result is usually not contiguous.

        Args:
            dim0: One dimension. A negative one counts from the end.
            dim1: The other.

        Example:
            >>> torch.zeros(2, 3, 4).transpose(-2, -1).shape
            torch.Size([2, 4, 3])
        """
        return ops.transpose(self, dim0, dim1)

    def transpose_(self, dim0: int, dim1: int) -> Tensor:
        """Become the view that `transpose` gives."""
        return ops.transpose_(self, dim0, dim1)

    def triangular_solve(
        self, A: Tensor, upper: bool = True, transpose: bool = False, unitriangular: bool = False,
    ) -> jtorch.return_types.triangular_solve:
        """Solve `A @ X = self` for a triangular `A`. Also return a broadcast copy of `A`."""
        return ops.triangular_solve(self, A, upper, transpose, unitriangular)

    def tril(self, diagonal: Tensor | complex = 0) -> Tensor:
        """Return the matrices with zeros above a diagonal.

        The element in row `i` and column `j` of the last two dimensions is kept if
        `j - i <= diagonal`.

        Args:
            diagonal: 0 is the main diagonal, 1 the one above it and -1 the one below.

        Example:
            >>> torch.tril(torch.ones(3, 3))
            tensor([[1., 0., 0.],
                    [1., 1., 0.],
                    [1., 1., 1.]])
        """
        return calls[type(self), type(diagonal)](ops.tril, (), self, diagonal)

    def tril_(self, diagonal: Tensor | complex = 0) -> Tensor:
        """Apply `tril` in place, and return this tensor."""
        return update(self, lambda: calls[type(self), type(diagonal)](ops.tril, (), self, diagonal))

    def triu(self, diagonal: Tensor | complex = 0) -> Tensor:
        """Return the matrices with zeros below a diagonal."""
        return calls[type(self), type(diagonal)](ops.triu, (), self, diagonal)

    def triu_(self, diagonal: Tensor | complex = 0) -> Tensor:
        """Apply `triu` in place, and return this tensor."""
        return update(self, lambda: calls[type(self), type(diagonal)](ops.triu, (), self, diagonal))

    def trunc(self) -> Tensor:
        """Round towards zero."""
        return calls[type(self)](ops.trunc, (), self)

    def trunc_(self) -> Tensor:
        """Apply `trunc` in place, and return this tensor."""
        return update(self, lambda: calls[type(self)](ops.trunc, (), self))

    def type(self, dtype: Any = None, non_blocking: bool = False) -> Any:
        """Return the name of this tensor's legacy type, or convert it to a dtype or legacy type.

        Args:
            dtype: A dtype, a class such as `FloatTensor`, or its name. Those last two also choose
                the type of device.
            non_blocking: Has no effect: any transfer may overlap other work.

        Example:
            >>> x = torch.ones(2)
            >>> x.type(), x.type(torch.int64)
            ('torch.FloatTensor', tensor([1, 1]))
        """
        return ops._type(self, dtype, non_blocking)

    def unbind(self, dim: int = 0) -> tuple[Tensor, ...]:
        """Return the view at every position of a dimension."""
        return ops.unbind(self, dim)

    def unflatten(self, dim: int, sizes: Sequence[int]) -> Tensor:
        """Split one dimension into several."""
        return ops.unflatten(self, dim, sizes)

    def unfold(self, dimension: int, size: int, step: int) -> Tensor:
        """Return a view of every window of `size` along a dimension, `step` apart."""
        return ops.unfold(self, dimension, size, step)

    def uniform_(
        self, low: Tensor | float = 0, to: Tensor | float = 1, *,
        generator: jtorch.Generator | None = None, **named: Any,
    ) -> Tensor:
        """Fill this tensor with numbers from `low`, which may be named `from`, up to `to`.

        Args:
            low: The lower bound, which may be drawn.
            to: The upper bound, which is never drawn.
            generator: The source of the numbers, by default the device's.

        Example:
            >>> torch.empty(3).uniform_(-1, 1, generator=torch.Generator().manual_seed(0))
            tensor([-0.0075,  0.5364, -0.8230])
        """
        return ops.uniform_(self, low, to, generator=generator, **named)

    def unique(
        self, sorted: bool = True, return_inverse: bool = False, return_counts: bool = False,
        dim: int | None = None,
    ) -> Any:
        """Return the distinct elements, or slices along `dim`, always in ascending order.

        If asked, also return where each of the input's went, and how often each occurs.
        """
        return ops.unique(self, sorted, return_inverse, return_counts, dim)

    def unique_consecutive(
        self, return_inverse: bool = False, return_counts: bool = False, dim: int | None = None,
    ) -> Any:
        """Like `unique`, but merge only neighbours that are equal."""
        return ops.unique_consecutive(self, return_inverse, return_counts, dim)

    def unsqueeze(self, dim: int) -> Tensor:
        """Return a view with a dimension of size one inserted.

        Args:
            dim: The new dimension's position in the result, so -1 puts it last.

        Example:
            >>> x = torch.zeros(3)
            >>> x.unsqueeze(0).shape, x.unsqueeze(-1).shape
            (torch.Size([1, 3]), torch.Size([3, 1]))
        """
        return ops.unsqueeze(self, dim)

    def unsqueeze_(self, dim: int) -> Tensor:
        """Become the view that `unsqueeze` gives."""
        return ops.unsqueeze_(self, dim)

    def values(self) -> Any:
        """Only sparse tensors have this."""
        return ops.values(self)

    def var(
        self, dim: int | Sequence[int] | None = None, unbiased: bool | None = None,
        keepdim: bool = False, *, correction: float | None = None,
    ) -> Tensor:
        """Return the variance over `dim`, dividing by the count less `correction` (by default
        1)."""
        return ops.var(self, dim, unbiased, keepdim, correction=correction)

    def vdot(self, other: Tensor) -> Tensor:
        """Return the dot product of the conjugate of `self` with `other`."""
        return calls[type(self), type(other)](ops.vdot, (), self, other)

    def view(self, *sizes: Any, size: Any = None, dtype: Any = None) -> Tensor:
        """Return a view with another shape, or one that reads the same bytes as another dtype.

        The elements keep their row-major order, and nothing is copied. If the strides do not allow
        that, as often after `transpose`, it raises: `reshape` copies instead.

        Args:
            sizes: The new shape, as integers or as one sequence. One size may be -1, and is then
                worked out from the number of elements.
            dtype: The dtype to read the bytes as. The last dimension grows or shrinks to fit.

        Example:
            >>> torch.arange(6).view(2, -1)
            tensor([[0, 1, 2],
                    [3, 4, 5]])
            >>> torch.tensor([1.0]).view(torch.int32)
            tensor([1065353216], dtype=torch.int32)
        """
        return ops.view(self, *sizes, size=size, dtype=dtype)

    def view_as(self, other: Tensor) -> Tensor:
        """Return a view with the shape of another tensor."""
        return ops.view_as(self, other)

    def vsplit(
        self, indices_or_sections: SizeOrShape | None = None, **named: Any,
    ) -> tuple[Tensor, ...]:
        """Return views that divide the first dimension."""
        return ops.vsplit(self, indices_or_sections, **named)

    def where(self, condition: Tensor, other: Tensor | complex) -> Tensor:
        """Return this tensor where `condition` holds, else `other`."""
        return ops._where_method(self, condition, other)

    def xlogy(self, other: Tensor | complex) -> Tensor:
        """Return `self * log(other)`, or 0 where `self` is 0."""
        result = calls[type(self), type(other)](ops.xlogy, (), self, other)
        ops.xlogy.check(self, other)
        return result

    def xlogy_(self, other: Tensor | complex) -> Tensor:
        """Apply `xlogy` in place, and return this tensor."""
        def compute() -> Tensor:
            result = calls[type(self), type(other)](ops.xlogy, (), self, other)
            ops.xlogy.check(self, other)
            return result

        return update(self, compute)

    __abs__ = abs
    __invert__ = bitwise_not
    __neg__ = neg
    __pos__ = positive
    absolute = abs
    absolute_ = abs_
    arccos = acos
    arccos_ = acos_
    arccosh = acosh
    arccosh_ = acosh_
    arcsin = asin
    arcsin_ = asin_
    arcsinh = asinh
    arcsinh_ = asinh_
    arctan = atan
    arctan2 = atan2
    arctan2_ = atan2_
    arctan_ = atan_
    arctanh = atanh
    arctanh_ = atanh_
    clip = clamp
    clip_ = clamp_
    divide = div
    divide_ = div_
    fix = trunc
    fix_ = trunc_
    ger = outer
    greater = gt
    greater_ = gt_
    greater_equal = ge
    greater_equal_ = ge_
    less = lt
    less_ = lt_
    less_equal = le
    less_equal_ = le_
    moveaxis = movedim
    multiply = mul
    multiply_ = mul_
    negative = neg
    negative_ = neg_
    not_equal = ne
    not_equal_ = ne_
    subtract = sub
    subtract_ = sub_
    swapaxes = transpose
    swapaxes_ = transpose_
    swapdims = transpose
    swapdims_ = transpose_
    true_divide = div
    true_divide_ = div_
    unsafe_chunk = chunk
    unsafe_split = split
    unsafe_split_with_sizes = split_with_sizes


class Operators(TensorBase):
    """Ops as binary operators."""

    __slots__ = ()

    def __add__(self, other: Tensor | complex | numpy.ndarray | numpy.generic) -> Tensor:
        if type(self) not in plain_operands or type(other) not in plain_operands or modes:
            taken = intercept_operator("add", self, other)
            if taken is not PROCEED:
                return taken
        return calls[type(self), type(other), type(None)](ops.add, (), self, other, None)

    def __and__(self, other: Tensor | complex | numpy.ndarray | numpy.generic) -> Tensor:
        if type(self) not in plain_operands or type(other) not in plain_operands or modes:
            taken = intercept_operator("__and__", self, other)
            if taken is not PROCEED:
                return taken
        result = calls[type(self), type(other)](ops.bitwise_and, (), self, other)
        ops.bitwise_and.check(self, other)
        return result

    def __div__(self, other: Tensor | complex | numpy.ndarray | numpy.generic) -> Tensor:
        if type(self) not in plain_operands or type(other) not in plain_operands or modes:
            taken = intercept_operator("__div__", self, other)
            if taken is not PROCEED:
                return taken
        return calls[type(self), type(other)](ops._div, (), self, other)

    def __eq__(self, other: object) -> Tensor:
        if type(self) not in plain_operands or type(other) not in plain_operands or modes:
            taken = intercept_operator("__eq__", self, other)
            if taken is not PROCEED:
                return taken
        return calls[type(self), type(other)](ops.eq, (), self, other)

    def __floordiv__(self, other: Tensor | complex | numpy.ndarray | numpy.generic) -> Tensor:
        if type(self) not in plain_operands or type(other) not in plain_operands or modes:
            taken = intercept_operator("__floordiv__", self, other)
            if taken is not PROCEED:
                return taken
        result = calls[type(self), type(other)](ops.floor_divide, (), self, other)
        ops.floor_divide.check(result, other)
        return result

    def __ge__(self, other: Tensor | complex | numpy.ndarray | numpy.generic) -> Tensor:
        if type(self) not in plain_operands or type(other) not in plain_operands or modes:
            taken = intercept_operator("ge", self, other)
            if taken is not PROCEED:
                return taken
        return calls[type(self), type(other)](ops.ge, (), self, other)

    def __gt__(self, other: Tensor | complex | numpy.ndarray | numpy.generic) -> Tensor:
        if type(self) not in plain_operands or type(other) not in plain_operands or modes:
            taken = intercept_operator("gt", self, other)
            if taken is not PROCEED:
                return taken
        return calls[type(self), type(other)](ops.gt, (), self, other)

    def __iadd__(self, other: Tensor | complex | numpy.ndarray | numpy.generic) -> Self:
        if type(self) not in plain_operands or type(other) not in plain_operands or modes:
            taken = intercept_operator("add_", self, other)
            if taken is not PROCEED:
                return taken
        return update(
            self,
            lambda: calls[type(self), type(other), type(None)](ops.add, (), self, other, None),
        )

    def __iand__(self, other: Tensor | complex | numpy.ndarray | numpy.generic) -> Self:
        if type(self) not in plain_operands or type(other) not in plain_operands or modes:
            taken = intercept_operator("__iand__", self, other)
            if taken is not PROCEED:
                return taken
        def compute() -> Tensor:
            result = calls[type(self), type(other)](ops.bitwise_and, (), self, other)
            ops.bitwise_and.check(self, other)
            return result

        return update(self, compute)

    def __idiv__(self, other: Tensor | complex | numpy.ndarray | numpy.generic) -> Self:
        if type(self) not in plain_operands or type(other) not in plain_operands or modes:
            taken = intercept_operator("__idiv__", self, other)
            if taken is not PROCEED:
                return taken
        return update(self, lambda: calls[type(self), type(other)](ops._div, (), self, other))

    def __ifloordiv__(self, other: Tensor | complex | numpy.ndarray | numpy.generic) -> Self:
        if type(self) not in plain_operands or type(other) not in plain_operands or modes:
            taken = intercept_operator("__ifloordiv__", self, other)
            if taken is not PROCEED:
                return taken
        def compute() -> Tensor:
            result = calls[type(self), type(other)](ops.floor_divide, (), self, other)
            ops.floor_divide.check(result, other)
            return result

        return update(self, compute)

    def __ilshift__(self, other: Tensor | complex | numpy.ndarray | numpy.generic) -> Self:
        if type(self) not in plain_operands or type(other) not in plain_operands or modes:
            taken = intercept_operator("__ilshift__", self, other)
            if taken is not PROCEED:
                return taken
        def compute() -> Tensor:
            result = calls[type(self), type(other)](ops.bitwise_left_shift, (), self, other)
            ops.bitwise_left_shift.check(self, other)
            return result

        return update(self, compute)

    def __imod__(self, other: Tensor | complex | numpy.ndarray | numpy.generic) -> Self:
        if type(self) not in plain_operands or type(other) not in plain_operands or modes:
            taken = intercept_operator("__imod__", self, other)
            if taken is not PROCEED:
                return taken
        def compute() -> Tensor:
            result = calls[type(self), type(other)](ops.remainder, (), self, other)
            ops.remainder.check(result, self, other)
            return result

        return update(self, compute)

    def __imul__(self, other: Tensor | complex | numpy.ndarray | numpy.generic) -> Self:
        if type(self) not in plain_operands or type(other) not in plain_operands or modes:
            taken = intercept_operator("mul_", self, other)
            if taken is not PROCEED:
                return taken
        return update(self, lambda: calls[type(self), type(other)](ops.mul, (), self, other))

    def __ior__(self, other: Tensor | complex | numpy.ndarray | numpy.generic) -> Self:
        if type(self) not in plain_operands or type(other) not in plain_operands or modes:
            taken = intercept_operator("__ior__", self, other)
            if taken is not PROCEED:
                return taken
        def compute() -> Tensor:
            result = calls[type(self), type(other)](ops.bitwise_or, (), self, other)
            ops.bitwise_or.check(self, other)
            return result

        return update(self, compute)

    def __ipow__(self, other: Tensor | complex | numpy.ndarray | numpy.generic) -> Self:
        if type(self) not in plain_operands or type(other) not in plain_operands or modes:
            taken = intercept_operator("__ipow__", self, other)
            if taken is not PROCEED:
                return taken
        return update(self, lambda: ops.pow(self, other))

    def __irshift__(self, other: Tensor | complex | numpy.ndarray | numpy.generic) -> Self:
        if type(self) not in plain_operands or type(other) not in plain_operands or modes:
            taken = intercept_operator("__irshift__", self, other)
            if taken is not PROCEED:
                return taken
        def compute() -> Tensor:
            result = calls[type(self), type(other)](ops.bitwise_right_shift, (), self, other)
            ops.bitwise_right_shift.check(self, other)
            return result

        return update(self, compute)

    def __isub__(self, other: Tensor | complex | numpy.ndarray | numpy.generic) -> Self:
        if type(self) not in plain_operands or type(other) not in plain_operands or modes:
            taken = intercept_operator("sub_", self, other)
            if taken is not PROCEED:
                return taken
        def compute() -> Tensor:
            result = calls[type(self), type(other), type(None)](ops.sub, (), self, other, None)
            ops.sub.check(self, other)
            return result

        return update(self, compute)

    def __itruediv__(self, other: Tensor | complex | numpy.ndarray | numpy.generic) -> Self:
        if type(self) not in plain_operands or type(other) not in plain_operands or modes:
            taken = intercept_operator("div_", self, other)
            if taken is not PROCEED:
                return taken
        return update(self, lambda: calls[type(self), type(other)](ops._div, (), self, other))

    def __ixor__(self, other: Tensor | complex | numpy.ndarray | numpy.generic) -> Self:
        if type(self) not in plain_operands or type(other) not in plain_operands or modes:
            taken = intercept_operator("__ixor__", self, other)
            if taken is not PROCEED:
                return taken
        def compute() -> Tensor:
            result = calls[type(self), type(other)](ops.bitwise_xor, (), self, other)
            ops.bitwise_xor.check(self, other)
            return result

        return update(self, compute)

    def __le__(self, other: Tensor | complex | numpy.ndarray | numpy.generic) -> Tensor:
        if type(self) not in plain_operands or type(other) not in plain_operands or modes:
            taken = intercept_operator("le", self, other)
            if taken is not PROCEED:
                return taken
        return calls[type(self), type(other)](ops.le, (), self, other)

    def __lshift__(self, other: Tensor | complex | numpy.ndarray | numpy.generic) -> Tensor:
        if type(self) not in plain_operands or type(other) not in plain_operands or modes:
            taken = intercept_operator("__lshift__", self, other)
            if taken is not PROCEED:
                return taken
        result = calls[type(self), type(other)](ops.bitwise_left_shift, (), self, other)
        ops.bitwise_left_shift.check(self, other)
        return result

    def __lt__(self, other: Tensor | complex | numpy.ndarray | numpy.generic) -> Tensor:
        if type(self) not in plain_operands or type(other) not in plain_operands or modes:
            taken = intercept_operator("lt", self, other)
            if taken is not PROCEED:
                return taken
        return calls[type(self), type(other)](ops.lt, (), self, other)

    def __matmul__(self, other: Tensor | complex | numpy.ndarray | numpy.generic) -> Tensor:
        if type(self) not in plain_operands or type(other) not in plain_operands or modes:
            taken = intercept_operator("matmul", self, other)
            if taken is not PROCEED:
                return taken
        return calls[type(self), type(other)](ops.matmul, (), self, other)

    def __mod__(self, other: Tensor | complex | numpy.ndarray | numpy.generic) -> Tensor:
        if type(self) not in plain_operands or type(other) not in plain_operands or modes:
            taken = intercept_operator("__mod__", self, other)
            if taken is not PROCEED:
                return taken
        result = calls[type(self), type(other)](ops.remainder, (), self, other)
        ops.remainder.check(result, self, other)
        return result

    def __mul__(self, other: Tensor | complex | numpy.ndarray | numpy.generic) -> Tensor:
        if type(self) not in plain_operands or type(other) not in plain_operands or modes:
            taken = intercept_operator("mul", self, other)
            if taken is not PROCEED:
                return taken
        return calls[type(self), type(other)](ops.mul, (), self, other)

    def __ne__(self, other: object) -> Tensor:
        if type(self) not in plain_operands or type(other) not in plain_operands or modes:
            taken = intercept_operator("__ne__", self, other)
            if taken is not PROCEED:
                return taken
        return calls[type(self), type(other)](ops.ne, (), self, other)

    def __or__(self, other: Tensor | complex | numpy.ndarray | numpy.generic) -> Tensor:
        if type(self) not in plain_operands or type(other) not in plain_operands or modes:
            taken = intercept_operator("__or__", self, other)
            if taken is not PROCEED:
                return taken
        result = calls[type(self), type(other)](ops.bitwise_or, (), self, other)
        ops.bitwise_or.check(self, other)
        return result

    def __pow__(self, other: Tensor | complex | numpy.ndarray | numpy.generic) -> Tensor:
        if type(self) not in plain_operands or type(other) not in plain_operands or modes:
            taken = intercept_operator("__pow__", self, other)
            if taken is not PROCEED:
                return taken
        return ops.pow(self, other)

    def __radd__(self, other: Tensor | complex | numpy.ndarray | numpy.generic) -> Tensor:
        if type(self) not in plain_operands or type(other) not in plain_operands or modes:
            taken = intercept_operator("add", self, other)
            if taken is not PROCEED:
                return taken
        return calls[type(other), type(self), type(None)](ops.add, (), other, self, None)

    def __rand__(self, other: Tensor | complex | numpy.ndarray | numpy.generic) -> Tensor:
        if type(self) not in plain_operands or type(other) not in plain_operands or modes:
            taken = intercept_operator("__rand__", self, other)
            if taken is not PROCEED:
                return taken
        result = calls[type(other), type(self)](ops.bitwise_and, (), other, self)
        ops.bitwise_and.check(other, self)
        return result

    def __rdiv__(self, other: Tensor | complex | numpy.ndarray | numpy.generic) -> Tensor:
        if type(self) not in plain_operands or type(other) not in plain_operands or modes:
            taken = intercept_operator("__rdiv__", self, other)
            if taken is not PROCEED:
                return taken
        return calls[type(other), type(self)](ops._div, (), other, self)

    def __rfloordiv__(self, other: Tensor | complex | numpy.ndarray | numpy.generic) -> Tensor:
        if type(self) not in plain_operands or type(other) not in plain_operands or modes:
            taken = intercept_operator("__rfloordiv__", self, other)
            if taken is not PROCEED:
                return taken
        result = calls[type(other), type(self)](ops.floor_divide, (), other, self)
        ops.floor_divide.check(result, self)
        return result

    def __rlshift__(self, other: Tensor | complex | numpy.ndarray | numpy.generic) -> Tensor:
        if type(self) not in plain_operands or type(other) not in plain_operands or modes:
            taken = intercept_operator("__rlshift__", self, other)
            if taken is not PROCEED:
                return taken
        result = calls[type(other), type(self)](ops.bitwise_left_shift, (), other, self)
        ops.bitwise_left_shift.check(other, self)
        return result

    def __rmatmul__(self, other: Tensor | complex | numpy.ndarray | numpy.generic) -> Tensor:
        if type(self) not in plain_operands or type(other) not in plain_operands or modes:
            taken = intercept_operator("__rmatmul__", self, other)
            if taken is not PROCEED:
                return taken
        return calls[type(other), type(self)](ops.matmul, (), other, self)

    def __rmod__(self, other: Tensor | complex | numpy.ndarray | numpy.generic) -> Tensor:
        if type(self) not in plain_operands or type(other) not in plain_operands or modes:
            taken = intercept_operator("__rmod__", self, other)
            if taken is not PROCEED:
                return taken
        result = calls[type(other), type(self)](ops.remainder, (), other, self)
        ops.remainder.check(result, other, self)
        return result

    def __rmul__(self, other: Tensor | complex | numpy.ndarray | numpy.generic) -> Tensor:
        if type(self) not in plain_operands or type(other) not in plain_operands or modes:
            taken = intercept_operator("mul", self, other)
            if taken is not PROCEED:
                return taken
        return calls[type(other), type(self)](ops.mul, (), other, self)

    def __ror__(self, other: Tensor | complex | numpy.ndarray | numpy.generic) -> Tensor:
        if type(self) not in plain_operands or type(other) not in plain_operands or modes:
            taken = intercept_operator("__ror__", self, other)
            if taken is not PROCEED:
                return taken
        result = calls[type(other), type(self)](ops.bitwise_or, (), other, self)
        ops.bitwise_or.check(other, self)
        return result

    def __rpow__(self, other: Tensor | complex | numpy.ndarray | numpy.generic) -> Tensor:
        if type(self) not in plain_operands or type(other) not in plain_operands or modes:
            taken = intercept_operator("__rpow__", self, other)
            if taken is not PROCEED:
                return taken
        return ops.pow(other, self)

    def __rrshift__(self, other: Tensor | complex | numpy.ndarray | numpy.generic) -> Tensor:
        if type(self) not in plain_operands or type(other) not in plain_operands or modes:
            taken = intercept_operator("__rrshift__", self, other)
            if taken is not PROCEED:
                return taken
        result = calls[type(other), type(self)](ops.bitwise_right_shift, (), other, self)
        ops.bitwise_right_shift.check(other, self)
        return result

    def __rshift__(self, other: Tensor | complex | numpy.ndarray | numpy.generic) -> Tensor:
        if type(self) not in plain_operands or type(other) not in plain_operands or modes:
            taken = intercept_operator("__rshift__", self, other)
            if taken is not PROCEED:
                return taken
        result = calls[type(self), type(other)](ops.bitwise_right_shift, (), self, other)
        ops.bitwise_right_shift.check(self, other)
        return result

    def __rsub__(self, other: Tensor | complex | numpy.ndarray | numpy.generic) -> Tensor:
        if type(self) not in plain_operands or type(other) not in plain_operands or modes:
            taken = intercept_operator("__rsub__", self, other)
            if taken is not PROCEED:
                return taken
        result = calls[type(other), type(self), type(None)](ops.sub, (), other, self, None)
        ops.sub.check(other, self)
        return result

    def __rtruediv__(self, other: Tensor | complex | numpy.ndarray | numpy.generic) -> Tensor:
        if type(self) not in plain_operands or type(other) not in plain_operands or modes:
            taken = intercept_operator("__rtruediv__", self, other)
            if taken is not PROCEED:
                return taken
        return calls[type(other), type(self)](ops._div, (), other, self)

    def __rxor__(self, other: Tensor | complex | numpy.ndarray | numpy.generic) -> Tensor:
        if type(self) not in plain_operands or type(other) not in plain_operands or modes:
            taken = intercept_operator("__rxor__", self, other)
            if taken is not PROCEED:
                return taken
        result = calls[type(other), type(self)](ops.bitwise_xor, (), other, self)
        ops.bitwise_xor.check(other, self)
        return result

    def __sub__(self, other: Tensor | complex | numpy.ndarray | numpy.generic) -> Tensor:
        if type(self) not in plain_operands or type(other) not in plain_operands or modes:
            taken = intercept_operator("sub", self, other)
            if taken is not PROCEED:
                return taken
        result = calls[type(self), type(other), type(None)](ops.sub, (), self, other, None)
        ops.sub.check(self, other)
        return result

    def __truediv__(self, other: Tensor | complex | numpy.ndarray | numpy.generic) -> Tensor:
        if type(self) not in plain_operands or type(other) not in plain_operands or modes:
            taken = intercept_operator("div", self, other)
            if taken is not PROCEED:
                return taken
        return calls[type(self), type(other)](ops._div, (), self, other)

    def __xor__(self, other: Tensor | complex | numpy.ndarray | numpy.generic) -> Tensor:
        if type(self) not in plain_operands or type(other) not in plain_operands or modes:
            taken = intercept_operator("__xor__", self, other)
            if taken is not PROCEED:
                return taken
        result = calls[type(self), type(other)](ops.bitwise_xor, (), self, other)
        ops.bitwise_xor.check(self, other)
        return result
