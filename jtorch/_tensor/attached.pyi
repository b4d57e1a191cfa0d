"""Written by tools/stubs.py from the declarations. Do not edit."""

import builtins
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy

import jtorch
from jtorch._tensor.tensor import Tensor

class Attached:
    def __new__(cls, *args: Any, **kwargs: Any) -> Any: ...
    def __getattr__(self, name: str) -> Any: ...
    def __setattr__(self, name: str, value: Any) -> None: ...
    H: Tensor
    """The conjugate transpose of a matrix."""
    T: Tensor
    """A view with the dimensions reversed."""
    def __abs__(self) -> Tensor:
        """Return the absolute values."""
    def __add__(self, other: Any) -> Tensor: ...
    def __and__(self, other: Any) -> Tensor: ...
    def __array__(self, dtype: Any = None, copy: builtins.bool | None = None) -> numpy.ndarray: ...
    def __array_wrap__(self, array: Any, context: Any = None, scalar: builtins.bool = False) -> Tensor:
        """Make the result of a NumPy function of tensors a tensor, with bytes for booleans."""
    def __bool__(self) -> builtins.bool: ...
    def __complex__(self) -> complex: ...
    def __contains__(self, element: Any) -> builtins.bool: ...
    def __copy__(self) -> Tensor: ...
    def __deepcopy__(self, memo: dict[builtins.int, Any]) -> Tensor: ...
    def __div__(self, other: Any) -> Tensor: ...
    def __dlpack__(self, **requests: Any) -> Any: ...
    def __dlpack_device__(self) -> tuple[builtins.int, builtins.int]: ...
    def __eq__(self, other: Any) -> Tensor: ...  # type: ignore[override]
    def __float__(self) -> builtins.float: ...
    def __floordiv__(self, other: Any) -> Tensor: ...
    def __format__(self, format_spec: str) -> str: ...
    def __ge__(self, other: Any) -> Tensor: ...
    def __getitem__(self, index: Any) -> Tensor: ...
    def __getstate__(self) -> Any: ...
    def __gt__(self, other: Any) -> Tensor: ...
    def __iadd__(self, other: Any) -> Tensor: ...
    def __iand__(self, other: Any) -> Tensor: ...
    def __idiv__(self, other: Any) -> Tensor: ...
    def __ifloordiv__(self, other: Any) -> Tensor: ...
    def __ilshift__(self, other: Any) -> Tensor: ...
    def __imod__(self, other: Any) -> Tensor: ...
    def __imul__(self, other: Any) -> Tensor: ...
    def __index__(self) -> builtins.int: ...
    def __int__(self) -> builtins.int: ...
    def __invert__(self) -> Tensor:
        """Return `~input`."""
    def __ior__(self, other: Any) -> Tensor: ...
    def __ipow__(self, other: Any) -> Tensor: ...
    def __irshift__(self, other: Any) -> Tensor: ...
    def __isub__(self, other: Any) -> Tensor: ...
    def __iter__(self) -> Iterator[Tensor]: ...
    def __itruediv__(self, other: Any) -> Tensor: ...
    def __ixor__(self, other: Any) -> Tensor: ...
    def __le__(self, other: Any) -> Tensor: ...
    def __len__(self) -> builtins.int: ...
    def __lshift__(self, other: Any) -> Tensor: ...
    def __lt__(self, other: Any) -> Tensor: ...
    def __matmul__(self, other: Any) -> Tensor: ...
    def __mod__(self, other: Any) -> Tensor: ...
    def __mul__(self, other: Any) -> Tensor: ...
    def __ne__(self, other: Any) -> Tensor: ...  # type: ignore[override]
    def __neg__(self) -> Tensor:
        """Return `-input`."""
    def __or__(self, other: Any) -> Tensor: ...
    def __pos__(self) -> Tensor:
        """Return `input` itself."""
    def __pow__(self, other: Any) -> Tensor: ...
    def __radd__(self, other: Any) -> Tensor: ...
    def __rand__(self, other: Any) -> Tensor: ...
    def __rdiv__(self, other: Any) -> Tensor: ...
    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]: ...
    def __repr__(self) -> str: ...
    def __reversed__(self) -> Tensor: ...
    def __rfloordiv__(self, other: Any) -> Tensor: ...
    def __rlshift__(self, other: Any) -> Tensor: ...
    def __rmatmul__(self, other: Any) -> Tensor: ...
    def __rmod__(self, other: Any) -> Tensor: ...
    def __rmul__(self, other: Any) -> Tensor: ...
    def __ror__(self, other: Any) -> Tensor: ...
    def __rpow__(self, other: Any) -> Tensor: ...
    def __rrshift__(self, other: Any) -> Tensor: ...
    def __rshift__(self, other: Any) -> Tensor: ...
    def __rsub__(self, other: Any) -> Tensor: ...
    def __rtruediv__(self, other: Any) -> Tensor: ...
    def __rxor__(self, other: Any) -> Tensor: ...
    def __setitem__(self, index: Any, value: Any) -> None: ...
    def __sub__(self, other: Any) -> Tensor: ...
    def __truediv__(self, other: Any) -> Tensor: ...
    def __xor__(self, other: Any) -> Tensor: ...
    def abs(self) -> Tensor:
        """Return the absolute values."""
    def abs_(self) -> Tensor:
        """Apply `abs` in place, and return this tensor."""
    def absolute(self) -> Tensor:
        """Return the absolute values."""
    def absolute_(self) -> Tensor:
        """Apply `abs` in place, and return this tensor."""
    def acos(self) -> Tensor:
        """Return the inverse cosines."""
    def acos_(self) -> Tensor:
        """Apply `acos` in place, and return this tensor."""
    def acosh(self) -> Tensor:
        """Return the inverse hyperbolic cosines."""
    def acosh_(self) -> Tensor:
        """Apply `acosh` in place, and return this tensor."""
    def add(self, other: Tensor | complex, *, alpha: Tensor | complex | None = None) -> Tensor:
        """Return `input + alpha * other`."""
    def add_(self, other: Tensor | complex, *, alpha: Tensor | complex | None = None) -> Tensor:
        """Apply `add` in place, and return this tensor."""
    def addbmm(self, batch1: Tensor, batch2: Tensor, *, beta: Tensor | complex | None = None, alpha: Tensor | complex | None = None) -> Tensor:
        """Return `beta * input + alpha * bmm(batch1, batch2).sum(0)`."""
    def addbmm_(self, batch1: Tensor, batch2: Tensor, **factors: Any) -> Tensor:
        """Apply `addbmm` in place. Unlike other in-place ops, it grows the tensor to fit."""
    def addcdiv(self, tensor1: Tensor, tensor2: Tensor, *, value: Tensor | complex | None = None) -> Tensor:
        """Return `input + value * tensor1 / tensor2`."""
    def addcdiv_(self, tensor1: Tensor, tensor2: Tensor, *, value: Tensor | complex | None = None) -> Tensor:
        """Apply `addcdiv` in place, and return this tensor."""
    def addcmul(self, tensor1: Tensor, tensor2: Tensor, *, value: Tensor | complex | None = None) -> Tensor:
        """Return `input + value * tensor1 * tensor2`."""
    def addcmul_(self, tensor1: Tensor, tensor2: Tensor, *, value: Tensor | complex | None = None) -> Tensor:
        """Apply `addcmul` in place, and return this tensor."""
    def addmm(self, mat1: Tensor, mat2: Tensor, *, beta: Tensor | complex | None = None, alpha: Tensor | complex | None = None) -> Tensor:
        """Return `beta * input + alpha * (mat1 @ mat2)`."""
    def addmm_(self, mat1: Tensor, mat2: Tensor, *, beta: Tensor | complex | None = None, alpha: Tensor | complex | None = None) -> Tensor:
        """Apply `addmm` in place, and return this tensor."""
    def addmv(self, mat: Tensor, vec: Tensor, *, beta: Tensor | complex | None = None, alpha: Tensor | complex | None = None) -> Tensor:
        """Return `beta * input + alpha * (mat @ vec)`."""
    def addmv_(self, mat: Tensor, vec: Tensor, *, beta: Tensor | complex | None = None, alpha: Tensor | complex | None = None) -> Tensor:
        """Apply `addmv` in place, and return this tensor."""
    def addr(self, vec1: Tensor, vec2: Tensor, *, beta: Tensor | complex | None = None, alpha: Tensor | complex | None = None) -> Tensor:
        """Return `beta * input + alpha * outer(vec1, vec2)`."""
    def addr_(self, vec1: Tensor, vec2: Tensor, *, beta: Tensor | complex | None = None, alpha: Tensor | complex | None = None) -> Tensor:
        """Apply `addr` in place, and return this tensor."""
    def adjoint(self) -> Tensor:
        """Return the conjugate, with the last two dimensions swapped."""
    def all(self, dim: builtins.int | Sequence[builtins.int] | None = None, keepdim: builtins.bool = False) -> Tensor:
        """Return whether every element over `dim` is nonzero."""
    def allclose(self, other: Tensor, rtol: builtins.float = 1e-05, atol: builtins.float = 1e-08, equal_nan: builtins.bool = False) -> builtins.bool:
        """Return whether `isclose` holds everywhere."""
    def amax(self, dim: builtins.int | Sequence[builtins.int] | None = (), keepdim: builtins.bool = False) -> Tensor:
        """Return the greatest values over `dim`. Ties share the gradient."""
    def amin(self, dim: builtins.int | Sequence[builtins.int] | None = (), keepdim: builtins.bool = False) -> Tensor:
        """Return the least values over `dim`. Ties share the gradient."""
    def aminmax(self, *, dim: builtins.int | None = None, keepdim: builtins.bool = False) -> Any:
        """Return the least and the greatest values along `dim`, or of all elements."""
    def angle(self) -> Tensor:
        """Return the angles in the complex plane, which are 0 or pi for real numbers."""
    def any(self, dim: builtins.int | Sequence[builtins.int] | None = None, keepdim: builtins.bool = False) -> Tensor:
        """Return whether any element over `dim` is nonzero."""
    def apply_(self, callable: Callable[[Any], Any]) -> Tensor:
        """Replace each element by a Python function of it."""
    def arccos(self) -> Tensor:
        """Return the inverse cosines."""
    def arccos_(self) -> Tensor:
        """Apply `acos` in place, and return this tensor."""
    def arccosh(self) -> Tensor:
        """Return the inverse hyperbolic cosines."""
    def arccosh_(self) -> Tensor:
        """Apply `acosh` in place, and return this tensor."""
    def arcsin(self) -> Tensor:
        """Return the inverse sines."""
    def arcsin_(self) -> Tensor:
        """Apply `asin` in place, and return this tensor."""
    def arcsinh(self) -> Tensor:
        """Return the inverse hyperbolic sines."""
    def arcsinh_(self) -> Tensor:
        """Apply `asinh` in place, and return this tensor."""
    def arctan(self) -> Tensor:
        """Return the inverse tangents."""
    def arctan2(self, other: Tensor) -> Tensor:
        """Return the angle of each point `(other, input)`, between -pi and pi."""
    def arctan2_(self, other: Tensor) -> Tensor:
        """Apply `atan2` in place, and return this tensor."""
    def arctan_(self) -> Tensor:
        """Apply `atan` in place, and return this tensor."""
    def arctanh(self) -> Tensor:
        """Return the inverse hyperbolic tangents."""
    def arctanh_(self) -> Tensor:
        """Apply `atanh` in place, and return this tensor."""
    def argmax(self, dim: builtins.int | None = None, keepdim: builtins.bool = False) -> Tensor:
        """Return the index of the first greatest element along `dim`, or in the flattened tensor."""
    def argmin(self, dim: builtins.int | None = None, keepdim: builtins.bool = False) -> Tensor:
        """Return the index of the first least element along `dim`, or in the flattened tensor."""
    def argsort(self, dim: builtins.int = -1, descending: builtins.bool = False, stable: builtins.bool | None = False) -> Tensor:
        """Return the indices that sort along a dimension. Equal elements always keep their order."""
    def argwhere(self) -> Tensor:
        """Return a row with the indices of each element that is not zero."""
    def as_strided(self, size: Any, stride: Any, storage_offset: builtins.int | None = None) -> Tensor:
        """Return any view of the tensor's storage."""
    def as_strided_(self, size: Any, stride: Any, storage_offset: builtins.int | None = None) -> Tensor:
        """Become the view that `as_strided` gives."""
    def as_strided_scatter(self, src: Tensor, size: Any, stride: Any, storage_offset: builtins.int | None = None) -> Tensor:
        """Return a copy that holds `src` in any strided window on its storage."""
    def as_subclass(self, cls: builtins.type) -> Any:
        """Return a view of the whole tensor that is an instance of `cls`."""
    def asin(self) -> Tensor:
        """Return the inverse sines."""
    def asin_(self) -> Tensor:
        """Apply `asin` in place, and return this tensor."""
    def asinh(self) -> Tensor:
        """Return the inverse hyperbolic sines."""
    def asinh_(self) -> Tensor:
        """Apply `asinh` in place, and return this tensor."""
    def atan(self) -> Tensor:
        """Return the inverse tangents."""
    def atan2(self, other: Tensor) -> Tensor:
        """Return the angle of each point `(other, input)`, between -pi and pi."""
    def atan2_(self, other: Tensor) -> Tensor:
        """Apply `atan2` in place, and return this tensor."""
    def atan_(self) -> Tensor:
        """Apply `atan` in place, and return this tensor."""
    def atanh(self) -> Tensor:
        """Return the inverse hyperbolic tangents."""
    def atanh_(self) -> Tensor:
        """Apply `atanh` in place, and return this tensor."""
    def backward(self, gradient: Tensor | None = None, retain_graph: builtins.bool | None = None, create_graph: builtins.bool = False, inputs: Any = None) -> None:
        """Add this tensor's gradient to the `.grad` of every leaf, or only of `inputs`."""
    def baddbmm(self, batch1: Tensor, batch2: Tensor, *, beta: Tensor | complex | None = None, alpha: Tensor | complex | None = None) -> Tensor:
        """Return `beta * input + alpha * bmm(batch1, batch2)`."""
    def baddbmm_(self, batch1: Tensor, batch2: Tensor, *, beta: Tensor | complex | None = None, alpha: Tensor | complex | None = None) -> Tensor:
        """Apply `baddbmm` in place, and return this tensor."""
    def bernoulli(self, p: builtins.float | None = None, *, generator: Any = None) -> Tensor:
        """Return ones and zeros. The chances of a one are the elements of `input`, or else `p`."""
    def bernoulli_(self, p: Any = 0.5, *, generator: jtorch.Generator | None = None) -> Tensor:
        """Fill this tensor with ones, each by chance `p`, and zeros. `p` may be a tensor."""
    def bfloat16(self, memory_format: jtorch.memory_format = ...) -> Tensor:
        """Return this tensor as bfloat16."""
    def bincount(self, weights: Tensor | None = None, minlength: builtins.int = 0) -> Tensor:
        """Return how often each integer from 0 up occurs, or the sum of its weights."""
    def bitwise_and(self, other: Tensor | complex) -> Tensor:
        """Return `input & other`."""
    def bitwise_and_(self, other: Tensor | complex) -> Tensor:
        """Apply `bitwise_and` in place, and return this tensor."""
    def bitwise_left_shift(self, other: Tensor | complex) -> Tensor:
        """Return `input << other`."""
    def bitwise_left_shift_(self, other: Tensor | complex) -> Tensor:
        """Apply `bitwise_left_shift` in place, and return this tensor."""
    def bitwise_not(self) -> Tensor:
        """Return `~input`."""
    def bitwise_not_(self) -> Tensor:
        """Apply `bitwise_not` in place, and return this tensor."""
    def bitwise_or(self, other: Tensor | complex) -> Tensor:
        """Return `input | other`."""
    def bitwise_or_(self, other: Tensor | complex) -> Tensor:
        """Apply `bitwise_or` in place, and return this tensor."""
    def bitwise_right_shift(self, other: Tensor | complex) -> Tensor:
        """Return `input >> other`."""
    def bitwise_right_shift_(self, other: Tensor | complex) -> Tensor:
        """Apply `bitwise_right_shift` in place, and return this tensor."""
    def bitwise_xor(self, other: Tensor | complex) -> Tensor:
        """Return `input ^ other`."""
    def bitwise_xor_(self, other: Tensor | complex) -> Tensor:
        """Apply `bitwise_xor` in place, and return this tensor."""
    def bmm(self, mat2: Tensor, out_dtype: Any = None) -> Tensor:
        """Return the products of two equally long batches of matrices."""
    def bool(self, memory_format: jtorch.memory_format = ...) -> Tensor:
        """Return this tensor as bool."""
    def broadcast_to(self, size: Sequence[builtins.int]) -> Tensor:
        """Return a view expanded to `size`."""
    def byte(self, memory_format: jtorch.memory_format = ...) -> Tensor:
        """Return this tensor as uint8."""
    def cauchy_(self, median: builtins.float = 0, sigma: builtins.float = 1, *, generator: jtorch.Generator | None = None) -> Tensor:
        """Fill this tensor with Cauchy numbers."""
    def cdouble(self, memory_format: jtorch.memory_format = ...) -> Tensor:
        """Return this tensor as complex128."""
    def ceil(self) -> Tensor:
        """Round up."""
    def ceil_(self) -> Tensor:
        """Apply `ceil` in place, and return this tensor."""
    def cfloat(self, memory_format: jtorch.memory_format = ...) -> Tensor:
        """Return this tensor as complex64."""
    def char(self, memory_format: jtorch.memory_format = ...) -> Tensor:
        """Return this tensor as int8."""
    def cholesky(self, upper: builtins.bool = False) -> Tensor:
        """Return the Cholesky factor of a positive-definite matrix."""
    def cholesky_inverse(self, upper: builtins.bool = False) -> Tensor:
        """Return the inverse of a matrix, given its Cholesky factor."""
    def cholesky_solve(self, input2: Tensor, upper: builtins.bool = False) -> Tensor:
        """Solve `A @ X = input`, given the Cholesky factor `input2` of `A`."""
    def chunk(self, chunks: builtins.int, dim: builtins.int = 0) -> tuple[Tensor, ...]:
        """Return at most `chunks` consecutive views along a dimension, equal but for the last."""
    def clamp(self, min: Tensor | complex | None = None, max: Tensor | complex | None = None) -> Tensor:
        """Return `input` raised to at least `min`, then lowered to at most `max`."""
    def clamp_(self, min: Tensor | complex | None = None, max: Tensor | complex | None = None) -> Tensor:
        """Apply `clamp` in place, and return this tensor."""
    def clamp_max(self, max: Tensor | complex) -> Tensor:
        """Return `input` lowered to at most `max`."""
    def clamp_max_(self, max: Tensor | complex) -> Tensor:
        """Apply `clamp_max` in place, and return this tensor."""
    def clamp_min(self, min: Tensor | complex) -> Tensor:
        """Return `input` raised to at least `min`."""
    def clamp_min_(self, min: Tensor | complex) -> Tensor:
        """Apply `clamp_min` in place, and return this tensor."""
    def clip(self, min: Tensor | complex | None = None, max: Tensor | complex | None = None) -> Tensor:
        """Return `input` raised to at least `min`, then lowered to at most `max`."""
    def clip_(self, min: Tensor | complex | None = None, max: Tensor | complex | None = None) -> Tensor:
        """Apply `clamp` in place, and return this tensor."""
    def clone(self, *, memory_format: jtorch.memory_format = ...) -> Tensor:
        """Return a copy."""
    def coalesce(self) -> Any:
        """Only sparse tensors have this."""
    def conj(self) -> Tensor:
        """Return a view of the complex conjugates, or a real tensor itself."""
    def conj_physical(self) -> Tensor:
        """Return a copy that holds the complex conjugates, or a real tensor itself."""
    def conj_physical_(self) -> Tensor:
        """Apply `conj_physical` in place, and return this tensor."""
    def contiguous(self, memory_format: jtorch.memory_format = ...) -> Tensor:
        """Return this tensor if it is contiguous in the given format, or else a copy that is."""
    def copy_(self, src: Any, non_blocking: builtins.bool = False) -> Tensor:
        """Write `src`, broadcast and converted as needed, into this tensor."""
    def copysign(self, other: Tensor | complex) -> Tensor:
        """Return the magnitudes of `input` with the signs of `other`."""
    def copysign_(self, other: Tensor | complex) -> Tensor:
        """Apply `copysign` in place, and return this tensor."""
    def corrcoef(self) -> Tensor:
        """Return the Pearson correlations of the rows."""
    def cos(self) -> Tensor:
        """Return the cosines."""
    def cos_(self) -> Tensor:
        """Apply `cos` in place, and return this tensor."""
    def cosh(self) -> Tensor:
        """Return the hyperbolic cosines."""
    def cosh_(self) -> Tensor:
        """Apply `cosh` in place, and return this tensor."""
    def count_nonzero(self, dim: builtins.int | Sequence[builtins.int] | None = None) -> Tensor:
        """Return how many elements over `dim` are nonzero."""
    def cov(self, *, correction: builtins.int = 1, fweights: Tensor | None = None, aweights: Tensor | None = None) -> Tensor:
        """Return the covariances of the rows, with optional frequency and importance weights."""
    def cpu(self, memory_format: jtorch.memory_format = ...) -> Tensor:
        """Return this tensor on the CPU."""
    def cross(self, other: Tensor, dim: builtins.int | None = None) -> Tensor:
        """Return the cross products along `dim`, which defaults to the first of size 3."""
    def cuda(self, device: Any = None, non_blocking: builtins.bool = False, memory_format: jtorch.memory_format = ...) -> Tensor:
        """Return this tensor on a GPU, by default the current one."""
    def cummax(self, dim: builtins.int) -> Any:
        """Return the running maxima along `dim`, and the last index at which each was seen."""
    def cummin(self, dim: builtins.int) -> Any:
        """Return the running minima along `dim`, and the last index at which each was seen."""
    def cumprod(self, dim: builtins.int, *, dtype: jtorch.dtype | None = None) -> Tensor:
        """Return the running products along `dim`."""
    def cumprod_(self, dim: builtins.int, *, dtype: Any = None) -> Tensor:
        """Apply `cumprod` in place, and return this tensor."""
    def cumsum(self, dim: builtins.int, *, dtype: jtorch.dtype | None = None) -> Tensor:
        """Return the running sums along `dim`."""
    def cumsum_(self, dim: builtins.int, *, dtype: Any = None) -> Tensor:
        """Apply `cumsum` in place, and return this tensor."""
    data: Any
    """This tensor's memory without its history. Assigning swaps the memory."""
    def data_ptr(self) -> builtins.int:
        """Return the address of the first element. It stays valid until the next write."""
    def deg2rad(self) -> Tensor:
        """Convert degrees to radians."""
    def deg2rad_(self) -> Tensor:
        """Apply `deg2rad` in place, and return this tensor."""
    def dense_dim(self) -> builtins.int:
        """Return the number of dimensions that are not sparse."""
    def det(self) -> Tensor:
        """Return the determinant of a square matrix."""
    def detach(self) -> Tensor:
        """Return a tensor on the same memory that has no history."""
    def detach_(self) -> Tensor:
        """Drop this tensor's history."""
    def diag(self, diagonal: builtins.int = 0) -> Tensor:
        """Return the matrix with a vector on a diagonal, or a copy of a matrix's diagonal."""
    def diag_embed(self, offset: builtins.int = 0, dim1: builtins.int = -2, dim2: builtins.int = -1) -> Tensor:
        """Return matrices that hold the last dimension on a diagonal, and zeros elsewhere."""
    def diagflat(self, offset: builtins.int = 0) -> Tensor:
        """Return the matrix with all of a tensor's elements on a diagonal."""
    def diagonal(self, offset: builtins.int = 0, dim1: builtins.int = 0, dim2: builtins.int = 1) -> Tensor:
        """Return a view of the diagonal of two dimensions, as the last dimension."""
    def diagonal_scatter(self, src: Tensor, offset: builtins.int = 0, dim1: builtins.int = 0, dim2: builtins.int = 1) -> Tensor:
        """Return a copy that holds `src` on a diagonal."""
    def diff(self, n: builtins.int = 1, dim: builtins.int = -1, prepend: Tensor | None = None, append: Tensor | None = None) -> Tensor:
        """Return the `n`th differences along `dim`, after joining `prepend` and `append` on."""
    def digamma(self) -> Tensor:
        """Return the derivative of `lgamma`."""
    def digamma_(self) -> Tensor:
        """Apply `digamma` in place, and return this tensor."""
    def dim(self) -> builtins.int:
        """Return the number of dimensions."""
    def dim_order(self) -> tuple[builtins.int, ...]:
        """Return the dimensions from the outermost in memory to the innermost."""
    def dist(self, other: Tensor, p: builtins.float = 2) -> Tensor:
        """Return the `p`-norm of `input - other`."""
    def div(self, other: Any, *, rounding_mode: str | None = None) -> Tensor:
        """Return `input / other`, rounded to a whole number if the mode is "floor" or "trunc"."""
    def div_(self, other: Any, *, rounding_mode: str | None = None) -> Tensor:
        """Apply `div` in place, and return this tensor."""
    def divide(self, other: Any, *, rounding_mode: str | None = None) -> Tensor:
        """Return `input / other`, rounded to a whole number if the mode is "floor" or "trunc"."""
    def divide_(self, other: Any, *, rounding_mode: str | None = None) -> Tensor:
        """Apply `div` in place, and return this tensor."""
    def dot(self, tensor: Tensor) -> Tensor:
        """Return the sum of the products of two vectors' elements."""
    def double(self, memory_format: jtorch.memory_format = ...) -> Tensor:
        """Return this tensor as float64."""
    def dsplit(self, indices_or_sections: Any = None, **named: Any) -> tuple[Tensor, ...]:
        """Return views that divide the third dimension."""
    def element_size(self) -> builtins.int:
        """Return the size of one element in bytes."""
    def eq(self, other: Tensor | complex) -> Tensor:
        """Return where `input == other`."""
    def eq_(self, other: Tensor | complex) -> Tensor:
        """Apply `eq` in place, and return this tensor."""
    def equal(self, other: Tensor) -> builtins.bool:
        """Return whether two tensors have the same shape and the same values."""
    def erf(self) -> Tensor:
        """Return the error function."""
    def erf_(self) -> Tensor:
        """Apply `erf` in place, and return this tensor."""
    def erfc(self) -> Tensor:
        """Return `1 - erf(input)`, accurately for large inputs."""
    def erfc_(self) -> Tensor:
        """Apply `erfc` in place, and return this tensor."""
    def erfinv(self) -> Tensor:
        """Return the inverse of the error function."""
    def erfinv_(self) -> Tensor:
        """Apply `erfinv` in place, and return this tensor."""
    def exp(self) -> Tensor:
        """Return `e ** input`."""
    def exp2(self) -> Tensor:
        """Return `2 ** input`."""
    def exp2_(self) -> Tensor:
        """Apply `exp2` in place, and return this tensor."""
    def exp_(self) -> Tensor:
        """Apply `exp` in place, and return this tensor."""
    def expand(self, *sizes: Any, size: Any = None) -> Tensor:
        """Return a view that repeats dimensions of size one. A size of -1 keeps a dimension."""
    def expand_as(self, other: Tensor) -> Tensor:
        """Return a view expanded to the shape of another tensor."""
    def expm1(self) -> Tensor:
        """Return `exp(input) - 1`, accurately near 0."""
    def expm1_(self) -> Tensor:
        """Apply `expm1` in place, and return this tensor."""
    def exponential_(self, lambd: builtins.float = 1, *, generator: jtorch.Generator | None = None) -> Tensor:
        """Fill this tensor with exponential numbers of rate `lambd`."""
    def fill_(self, value: Any) -> Tensor:
        """Set every element to `value`, a number or a tensor with no dimensions."""
    def fill_diagonal_(self, fill_value: Any, wrap: builtins.bool = False) -> Tensor:
        """Fill the main diagonal. With `wrap`, it starts again below itself in a tall matrix."""
    def fix(self) -> Tensor:
        """Round towards zero."""
    def fix_(self) -> Tensor:
        """Apply `trunc` in place, and return this tensor."""
    def flatten(self, start_dim: builtins.int = 0, end_dim: builtins.int = -1) -> Tensor:
        """Merge the dimensions from `start_dim` to `end_dim`."""
    def flip(self, *order: Any, dims: Any = None) -> Tensor:
        """Return a copy that is reversed along the given dimensions."""
    def fliplr(self) -> Tensor:
        """Return a copy with the columns reversed."""
    def flipud(self) -> Tensor:
        """Return a copy with the rows reversed."""
    def float(self, memory_format: jtorch.memory_format = ...) -> Tensor:
        """Return this tensor as float32."""
    def float_power(self, exponent: Any) -> Tensor:
        """Return `input` raised to `exponent`, in double precision."""
    def float_power_(self, exponent: Any) -> Tensor:
        """Apply `float_power` in place, and return this tensor."""
    def floor(self) -> Tensor:
        """Round down."""
    def floor_(self) -> Tensor:
        """Apply `floor` in place, and return this tensor."""
    def floor_divide(self, other: Tensor | complex) -> Tensor:
        """Return `input / other` rounded down, as Python's `//` does."""
    def floor_divide_(self, other: Tensor | complex) -> Tensor:
        """Apply `floor_divide` in place, and return this tensor."""
    def fmax(self, other: Tensor) -> Tensor:
        """Return the greater of each pair, ignoring NaN."""
    def fmin(self, other: Tensor) -> Tensor:
        """Return the lesser of each pair, ignoring NaN."""
    def fmod(self, other: Tensor | complex) -> Tensor:
        """Return the remainder with the sign of `input`."""
    def fmod_(self, other: Tensor | complex) -> Tensor:
        """Apply `fmod` in place, and return this tensor."""
    def frac(self) -> Tensor:
        """Return the fractional parts, with the signs of `input`."""
    def frac_(self) -> Tensor:
        """Apply `frac` in place, and return this tensor."""
    def frexp(self) -> Any:
        """Return mantissas in (-1, 1) and exponents such that `input == mantissa * 2 ** exponent`."""
    def gather(self, dim: builtins.int, index: Tensor, *, sparse_grad: builtins.bool = False) -> Tensor:
        """Return, for each element of `index`, the input's element at that position along `dim`."""
    def gcd(self, other: Tensor) -> Tensor:
        """Return the greatest common divisors."""
    def gcd_(self, other: Tensor) -> Tensor:
        """Apply `gcd` in place, and return this tensor."""
    def ge(self, other: Tensor | complex) -> Tensor:
        """Return where `input >= other`."""
    def ge_(self, other: Tensor | complex) -> Tensor:
        """Apply `ge` in place, and return this tensor."""
    def geometric_(self, p: builtins.float, *, generator: jtorch.Generator | None = None) -> Tensor:
        """Fill this tensor with counts of the trials up to a first success, of chance `p`."""
    def geqrf(self) -> Any:
        """Return `R` and the reflections that make `Q`, packed as LAPACK does. It has no gradient."""
    def ger(self, vec2: Tensor) -> Tensor:
        """Return the matrix of every product of an element of each vector."""
    def get_device(self) -> builtins.int:
        """Return the index of the tensor's GPU, or -1."""
    grad: Any
    """The gradient that `backward` has accumulated, or None."""
    grad_fn: Any | None
    """The step that made this tensor, or None for a leaf."""
    def greater(self, other: Tensor | complex) -> Tensor:
        """Return where `input > other`."""
    def greater_(self, other: Tensor | complex) -> Tensor:
        """Apply `gt` in place, and return this tensor."""
    def greater_equal(self, other: Tensor | complex) -> Tensor:
        """Return where `input >= other`."""
    def greater_equal_(self, other: Tensor | complex) -> Tensor:
        """Apply `ge` in place, and return this tensor."""
    def gt(self, other: Tensor | complex) -> Tensor:
        """Return where `input > other`."""
    def gt_(self, other: Tensor | complex) -> Tensor:
        """Apply `gt` in place, and return this tensor."""
    def half(self, memory_format: jtorch.memory_format = ...) -> Tensor:
        """Return this tensor as float16."""
    def hardshrink(self, lambd: builtins.float = 0.5) -> Tensor:
        """Zero the elements that are within `lambd` of zero."""
    def hash_tensor(self, dim: builtins.int | Sequence[builtins.int] | None = None, *, keepdim: builtins.bool = False, mode: builtins.int = 0) -> Tensor:
        """Return the exclusive or over `dim` of the elements' bits, once widened to 64."""
    def heaviside(self, values: Tensor) -> Tensor:
        """Return 0 below zero, `values` at zero and 1 above it."""
    def heaviside_(self, values: Tensor) -> Tensor:
        """Apply `heaviside` in place, and return this tensor."""
    def histc(self, bins: builtins.int = 100, min: builtins.float = 0, max: builtins.float = 0) -> Tensor:
        """Count the elements in equal bins from `min` to `max`, or if those are equal, of all."""
    def histogram(self, bins: Any = 100, *, range: Sequence[builtins.float] | None = None, weight: Tensor | None = None, density: builtins.bool = False) -> Any:
        """Return the counts of the elements in a number of equal bins, or between edges, and those."""
    def hsplit(self, indices_or_sections: Any = None, **named: Any) -> tuple[Tensor, ...]:
        """Return views that divide a vector, or the second dimension of any other tensor."""
    def hypot(self, other: Tensor) -> Tensor:
        """Return `sqrt(input ** 2 + other ** 2)`, with no overflow on the way."""
    def hypot_(self, other: Tensor) -> Tensor:
        """Apply `hypot` in place, and return this tensor."""
    def i0(self) -> Tensor:
        """Return the modified Bessel function of the first kind, of order 0."""
    def i0_(self) -> Tensor:
        """Apply `i0` in place, and return this tensor."""
    def igamma(self, other: Tensor) -> Tensor:
        """Return the regularised lower incomplete gamma function."""
    def igamma_(self, other: Tensor) -> Tensor:
        """Apply `igamma` in place, and return this tensor."""
    def igammac(self, other: Tensor) -> Tensor:
        """Return the regularised upper incomplete gamma function."""
    def igammac_(self, other: Tensor) -> Tensor:
        """Apply `igammac` in place, and return this tensor."""
    imag: Tensor
    """Return a view of the imaginary parts."""
    def index_add(self, dim: builtins.int, index: Tensor, source: Tensor, *, alpha: Tensor | complex | None = None) -> Tensor:
        """Add `alpha` times each slice of `source` at its index along `dim`."""
    def index_add_(self, dim: builtins.int, index: Tensor, source: Tensor, *, alpha: Tensor | complex | None = None) -> Tensor:
        """Apply `index_add` in place, and return this tensor."""
    def index_copy(self, dim: builtins.int, index: Tensor, source: Tensor) -> Tensor:
        """Write each slice of `source` at its index along `dim`."""
    def index_copy_(self, dim: builtins.int, index: Tensor, source: Tensor) -> Tensor:
        """Apply `index_copy` in place, and return this tensor."""
    def index_fill(self, dim: builtins.int, index: Tensor, value: Tensor | complex) -> Tensor:
        """Write one number throughout the listed positions of a dimension."""
    def index_fill_(self, dim: builtins.int, index: Tensor, value: Tensor | complex) -> Tensor:
        """Apply `index_fill` in place, and return this tensor."""
    def index_put(self, indices: Sequence[Tensor | None], values: Tensor, accumulate: builtins.bool = False) -> Tensor:
        """Return a copy with `values` written, or added, at `input[indices]`."""
    def index_put_(self, indices: Sequence[Tensor | None], values: Tensor, accumulate: builtins.bool = False) -> Tensor:
        """Apply `index_put` in place, and return this tensor."""
    def index_reduce(self, dim: builtins.int, index: Tensor, source: Tensor, reduce: str, *, include_self: builtins.bool = True) -> Tensor:
        """Reduce the slices of `source` that share an index: "prod", "mean", "amax" or "amin"."""
    def index_reduce_(self, dim: builtins.int, index: Tensor, source: Tensor, reduce: str, *, include_self: builtins.bool = True) -> Tensor:
        """Apply `index_reduce` in place, and return this tensor."""
    def index_select(self, dim: builtins.int, index: Tensor) -> Tensor:
        """Return the positions of a dimension that a vector of indices lists."""
    def indices(self) -> Any:
        """Only sparse tensors have this."""
    def inner(self, other: Tensor) -> Tensor:
        """Return the dot products over the last dimension of both tensors."""
    def int(self, memory_format: jtorch.memory_format = ...) -> Tensor:
        """Return this tensor as int32."""
    def inverse(self) -> Tensor:
        """Return the inverse of a square matrix."""
    def is_coalesced(self) -> Any:
        """Only sparse tensors have this."""
    def is_complex(self) -> builtins.bool:
        """Return whether the dtype is complex."""
    def is_conj(self) -> builtins.bool:
        """Return whether `input` is a conjugate view."""
    def is_contiguous(self, memory_format: jtorch.memory_format = ...) -> builtins.bool:
        """Return whether the elements lie in memory, with no gaps, in the given format."""
    is_cpu: builtins.bool
    """Whether the tensor lives on the CPU."""
    is_cuda: builtins.bool
    """Whether the tensor lives on a GPU."""
    def is_floating_point(self) -> builtins.bool:
        """Return whether the dtype is a real floating one."""
    is_leaf: builtins.bool
    """Whether no recorded step made this tensor."""
    is_meta: builtins.bool
    """Whether the tensor has a shape but no data."""
    def is_neg(self) -> builtins.bool:
        """Return False: negations are computed when they are asked for."""
    def is_nonzero(self) -> builtins.bool:
        """Return whether a tensor's only element is not zero."""
    def is_pinned(self) -> builtins.bool:
        """Return whether this tensor's memory came from `pin_memory`."""
    def is_same_size(self, other: Tensor) -> builtins.bool:
        """Return whether two tensors have one shape."""
    def is_set_to(self, tensor: Tensor) -> builtins.bool:
        """Return whether two tensors are the same window on the same storage."""
    def is_shared(self) -> builtins.bool:
        """Return whether `share_memory_` has nothing left to do."""
    def is_signed(self) -> builtins.bool:
        """Return whether the dtype holds negative numbers."""
    def isclose(self, other: Tensor, rtol: builtins.float = 1e-05, atol: builtins.float = 1e-08, equal_nan: builtins.bool = False) -> Tensor:
        """Return where `abs(input - other) <= atol + rtol * abs(other)`."""
    def isfinite(self) -> Tensor:
        """Return where `input` is neither infinite nor NaN."""
    def isinf(self) -> Tensor:
        """Return where `input` is infinite."""
    def isnan(self) -> Tensor:
        """Return where `input` is NaN."""
    def isneginf(self) -> Tensor:
        """Return where `input` is negative infinity."""
    def isposinf(self) -> Tensor:
        """Return where `input` is positive infinity."""
    def isreal(self) -> Tensor:
        """Return where the imaginary part is zero."""
    def istft(self, n_fft: builtins.int, hop_length: builtins.int | None = None, win_length: builtins.int | None = None, window: Tensor | None = None, center: builtins.bool = True, normalized: builtins.bool = False, onesided: builtins.bool | None = None, length: builtins.int | None = None, return_complex: builtins.bool = False) -> Tensor:
        """Return the signal whose `stft` is nearest to the given spectra."""
    def item(self) -> Any:
        """Return the only element as a Python number."""
    itemsize: builtins.int
    """Return the size of one element in bytes."""
    def kron(self, other: Tensor) -> Tensor:
        """Return the Kronecker product: a copy of `other` scaled by each element of `input`."""
    def kthvalue(self, k: builtins.int, dim: builtins.int = -1, keepdim: builtins.bool = False) -> Any:
        """Return the k-th smallest value along a dimension, counting from 1, and its index."""
    def lcm(self, other: Tensor) -> Tensor:
        """Return the least common multiples."""
    def lcm_(self, other: Tensor) -> Tensor:
        """Apply `lcm` in place, and return this tensor."""
    def ldexp(self, other: Tensor) -> Tensor:
        """Return `input * 2 ** other`."""
    def ldexp_(self, other: Tensor) -> Tensor:
        """Apply `ldexp` in place, and return this tensor."""
    def le(self, other: Tensor | complex) -> Tensor:
        """Return where `input <= other`."""
    def le_(self, other: Tensor | complex) -> Tensor:
        """Apply `le` in place, and return this tensor."""
    def lerp(self, end: Tensor, weight: Tensor | complex) -> Tensor:
        """Return `input + weight * (end - input)`."""
    def lerp_(self, end: Tensor, weight: Tensor | complex) -> Tensor:
        """Apply `lerp` in place, and return this tensor."""
    def less(self, other: Tensor | complex) -> Tensor:
        """Return where `input < other`."""
    def less_(self, other: Tensor | complex) -> Tensor:
        """Apply `lt` in place, and return this tensor."""
    def less_equal(self, other: Tensor | complex) -> Tensor:
        """Return where `input <= other`."""
    def less_equal_(self, other: Tensor | complex) -> Tensor:
        """Apply `le` in place, and return this tensor."""
    def lgamma(self) -> Tensor:
        """Return the logarithm of the gamma function's absolute value."""
    def lgamma_(self) -> Tensor:
        """Apply `lgamma` in place, and return this tensor."""
    def log(self) -> Tensor:
        """Return the natural logarithms."""
    def log10(self) -> Tensor:
        """Return the logarithms to base 10."""
    def log10_(self) -> Tensor:
        """Apply `log10` in place, and return this tensor."""
    def log1p(self) -> Tensor:
        """Return `log(1 + input)`, accurately near 0."""
    def log1p_(self) -> Tensor:
        """Apply `log1p` in place, and return this tensor."""
    def log2(self) -> Tensor:
        """Return the logarithms to base 2."""
    def log2_(self) -> Tensor:
        """Apply `log2` in place, and return this tensor."""
    def log_(self) -> Tensor:
        """Apply `log` in place, and return this tensor."""
    def log_normal_(self, mean: builtins.float = 1, std: builtins.float = 2, *, generator: jtorch.Generator | None = None) -> Tensor:
        """Fill this tensor with numbers whose logarithm is normal, with `mean` and `std`."""
    def log_softmax(self, dim: builtins.int, dtype: jtorch.dtype | None = None) -> Tensor:
        """Return the logarithm of the softmax along `dim`, without overflow."""
    def logaddexp(self, other: Tensor) -> Tensor:
        """Return `log(exp(input) + exp(other))`, with no overflow on the way."""
    def logaddexp2(self, other: Tensor) -> Tensor:
        """Return `log2(2 ** input + 2 ** other)`, with no overflow on the way."""
    def logcumsumexp(self, dim: builtins.int) -> Tensor:
        """Return `log(cumsum(exp(input)))` along `dim`, with no overflow on the way."""
    def logdet(self) -> Tensor:
        """Return the logarithm of the determinant, which is NaN if that is negative."""
    def logical_and(self, other: Tensor) -> Tensor:
        """Return where both operands are nonzero."""
    def logical_and_(self, other: Tensor) -> Tensor:
        """Apply `logical_and` in place, and return this tensor."""
    def logical_not(self) -> Tensor:
        """Return where `input` is zero."""
    def logical_not_(self) -> Tensor:
        """Apply `logical_not` in place, and return this tensor."""
    def logical_or(self, other: Tensor) -> Tensor:
        """Return where either operand is nonzero."""
    def logical_or_(self, other: Tensor) -> Tensor:
        """Apply `logical_or` in place, and return this tensor."""
    def logical_xor(self, other: Tensor) -> Tensor:
        """Return where exactly one operand is nonzero."""
    def logical_xor_(self, other: Tensor) -> Tensor:
        """Apply `logical_xor` in place, and return this tensor."""
    def logit(self, eps: builtins.float | None = None) -> Tensor:
        """Return `log(input / (1 - input))`, after clamping `input` to `[eps, 1 - eps]`."""
    def logit_(self, eps: builtins.float | None = None) -> Tensor:
        """Apply `logit` in place, and return this tensor."""
    def logsumexp(self, dim: builtins.int | Sequence[builtins.int] | None, keepdim: builtins.bool = False) -> Tensor:
        """Return `log(sum(exp(input)))` over `dim`, with no overflow on the way."""
    def long(self, memory_format: jtorch.memory_format = ...) -> Tensor:
        """Return this tensor as int64."""
    def lt(self, other: Tensor | complex) -> Tensor:
        """Return where `input < other`."""
    def lt_(self, other: Tensor | complex) -> Tensor:
        """Apply `lt` in place, and return this tensor."""
    def lu(self, pivot: builtins.bool = True, get_infos: builtins.bool = False) -> tuple[Tensor, ...]:
        """Return the packed LU factors and their pivots, and with `get_infos` the first zero pivot."""
    def lu_solve(self, LU_data: Tensor, LU_pivots: Tensor) -> Tensor:
        """Solve `A @ X = input`, given `lu(A)`."""
    mH: Tensor
    """The conjugate, with the last two dimensions swapped."""
    mT: Tensor
    """A view with the last two dimensions swapped."""
    def map_(self, other: Tensor, callable: Callable[[Any, Any], Any]) -> Tensor:
        """Replace each element by a Python function of it and the matching element of `other`."""
    def masked_fill(self, mask: Tensor, value: Tensor | complex) -> Tensor:
        """Return `input` with `value` where `mask` is true."""
    def masked_fill_(self, mask: Tensor, value: Tensor | complex) -> Tensor:
        """Apply `masked_fill` in place, and return this tensor."""
    def masked_scatter(self, mask: Tensor, source: Tensor) -> Tensor:
        """Write the elements of `source`, in order, where `mask` is true."""
    def masked_scatter_(self, mask: Tensor, source: Tensor) -> Tensor:
        """Apply `masked_scatter` in place, and return this tensor."""
    def masked_select(self, mask: Tensor) -> Tensor:
        """Return a vector of the elements where `mask` is true. The two broadcast."""
    def matmul(self, other: Tensor) -> Tensor:
        """Return the matrix product. Leading dimensions broadcast, and vectors count as matrices."""
    def matrix_exp(self) -> Tensor:
        """Return the exponential of a square matrix."""
    def matrix_power(self, n: builtins.int) -> Tensor:
        """Return a square matrix multiplied by itself `n` times, or its inverse if `n` is negative."""
    def max(self, dim: Any = None, keepdim: builtins.bool = False, *, other: Any = None) -> Any:
        """Return the greatest element, the greatest along `dim` with their indices, or `maximum`."""
    def maximum(self, other: Tensor) -> Tensor:
        """Return the greater of each pair, or NaN if either is. Ties share the gradient."""
    def mean(self, dim: builtins.int | Sequence[builtins.int] | None = None, keepdim: builtins.bool = False, *, dtype: jtorch.dtype | None = None) -> Tensor:
        """Return the mean over `dim`, or of all elements."""
    def median(self, dim: builtins.int | None = None, keepdim: builtins.bool = False) -> Any:
        """Return the lower middle value, or NaN if there is one. With `dim`, also its index."""
    def min(self, dim: Any = None, keepdim: builtins.bool = False, *, other: Any = None) -> Any:
        """Return the least element, the least along `dim` with their indices, or `minimum`."""
    def minimum(self, other: Tensor) -> Tensor:
        """Return the lesser of each pair, or NaN if either is. Ties share the gradient."""
    def mm(self, mat2: Tensor, out_dtype: Any = None) -> Tensor:
        """Return the product of two matrices."""
    def mode(self, dim: builtins.int = -1, keepdim: builtins.bool = False) -> Any:
        """Return the least of the commonest values along a dimension, and its last index."""
    def moveaxis(self, source: Any, destination: Any) -> Tensor:
        """Return a view with some dimensions moved to new places."""
    def movedim(self, source: Any, destination: Any) -> Tensor:
        """Return a view with some dimensions moved to new places."""
    def msort(self) -> Tensor:
        """Return the values sorted along the first dimension."""
    def mul(self, other: Tensor | complex) -> Tensor:
        """Return `input * other`."""
    def mul_(self, other: Tensor | complex) -> Tensor:
        """Apply `mul` in place, and return this tensor."""
    def multinomial(self, num_samples: builtins.int, replacement: builtins.bool = False, *, generator: Any = None) -> Tensor:
        """Return, for each row of weights, the indices of `num_samples` draws."""
    def multiply(self, other: Tensor | complex) -> Tensor:
        """Return `input * other`."""
    def multiply_(self, other: Tensor | complex) -> Tensor:
        """Apply `mul` in place, and return this tensor."""
    def mv(self, vec: Tensor) -> Tensor:
        """Return the product of a matrix and a vector."""
    def mvlgamma(self, p: builtins.int) -> Tensor:
        """Return the logarithm of the multivariate gamma function of dimension `p`."""
    def mvlgamma_(self, p: builtins.int) -> Tensor:
        """Apply `mvlgamma` in place, and return this tensor."""
    def nan_to_num(self, nan: Tensor | complex | None = 0.0, posinf: Tensor | complex | None = None, neginf: Tensor | complex | None = None) -> Tensor:
        """Replace NaN and the infinities. By default they become 0 and the extreme finite values."""
    def nan_to_num_(self, nan: Tensor | complex | None = 0.0, posinf: Tensor | complex | None = None, neginf: Tensor | complex | None = None) -> Tensor:
        """Apply `nan_to_num` in place, and return this tensor."""
    def nanmean(self, dim: builtins.int | Sequence[builtins.int] | None = None, keepdim: builtins.bool = False, *, dtype: jtorch.dtype | None = None) -> Tensor:
        """Return the mean over `dim` of the elements that are not NaN."""
    def nanmedian(self, dim: builtins.int | None = None, keepdim: builtins.bool = False) -> Any:
        """Like `median`, but leaving out NaNs."""
    def nanquantile(self, q: Any, dim: builtins.int | None = None, keepdim: builtins.bool = False, *, interpolation: str = 'linear') -> Tensor:
        """Like `quantile`, but leaving out NaNs."""
    def nansum(self, dim: builtins.int | Sequence[builtins.int] | None = None, keepdim: builtins.bool = False, *, dtype: jtorch.dtype | None = None) -> Tensor:
        """Return the sum over `dim`, counting NaN as zero."""
    def narrow(self, dim: builtins.int, start: builtins.int, length: builtins.int) -> Tensor:
        """Return the view of `length` positions of a dimension, from `start`."""
    def narrow_copy(self, dim: builtins.int, start: builtins.int, length: builtins.int) -> Tensor:
        """Like `narrow`, but return a contiguous copy in place of a view."""
    nbytes: builtins.int
    """The size of all the elements in bytes."""
    def ndimension(self) -> builtins.int:
        """Return the number of dimensions."""
    def ne(self, other: Tensor | complex) -> Tensor:
        """Return where `input != other`."""
    def ne_(self, other: Tensor | complex) -> Tensor:
        """Apply `ne` in place, and return this tensor."""
    def neg(self) -> Tensor:
        """Return `-input`."""
    def neg_(self) -> Tensor:
        """Apply `neg` in place, and return this tensor."""
    def negative(self) -> Tensor:
        """Return `-input`."""
    def negative_(self) -> Tensor:
        """Apply `neg` in place, and return this tensor."""
    def nelement(self) -> builtins.int:
        """Return the number of elements."""
    def new(self, *arguments: Any, device: Any = None, size: Any = None) -> Tensor:
        """Like calling `Tensor`, but with this tensor's dtype and device."""
    def new_empty(self, *sizes: Any, size: Any = None, dtype: jtorch.dtype | None = None, device: Any = None, layout: Any = None, requires_grad: builtins.bool | None = None, pin_memory: builtins.bool | None = None, memory_format: Any = None, options: jtorch.TensorOptions | None = None) -> Tensor:
        """Return an unspecified tensor, by default with this one's dtype and device."""
    def new_empty_strided(self, size: Any, stride: Any, *, dtype: jtorch.dtype | None = None, device: Any = None, layout: Any = None, requires_grad: builtins.bool | None = None, pin_memory: builtins.bool | None = None, memory_format: Any = None, options: jtorch.TensorOptions | None = None) -> Tensor:
        """Return an unspecified tensor with the given strides, and this one's dtype and device."""
    def new_full(self, size: Any, fill_value: Any, *, dtype: jtorch.dtype | None = None, device: Any = None, layout: Any = None, requires_grad: builtins.bool | None = None, pin_memory: builtins.bool | None = None, memory_format: Any = None, options: jtorch.TensorOptions | None = None) -> Tensor:
        """Return a tensor of one number, by default with this one's dtype and device."""
    def new_ones(self, *sizes: Any, size: Any = None, dtype: jtorch.dtype | None = None, device: Any = None, layout: Any = None, requires_grad: builtins.bool | None = None, pin_memory: builtins.bool | None = None, memory_format: Any = None, options: jtorch.TensorOptions | None = None) -> Tensor:
        """Return ones, by default with this tensor's dtype and device."""
    def new_tensor(self, data: Any, *, dtype: jtorch.dtype | None = None, device: Any = None, layout: Any = None, requires_grad: builtins.bool | None = None, pin_memory: builtins.bool | None = None, memory_format: Any = None, options: jtorch.TensorOptions | None = None) -> Tensor:
        """Return a copy of `data`, by default with this tensor's dtype and device."""
    def new_zeros(self, *sizes: Any, size: Any = None, dtype: jtorch.dtype | None = None, device: Any = None, layout: Any = None, requires_grad: builtins.bool | None = None, pin_memory: builtins.bool | None = None, memory_format: Any = None, options: jtorch.TensorOptions | None = None) -> Tensor:
        """Return zeros, by default with this tensor's dtype and device."""
    def nextafter(self, other: Tensor) -> Tensor:
        """Return the floating-point neighbours of `input` in the direction of `other`."""
    def nextafter_(self, other: Tensor) -> Tensor:
        """Apply `nextafter` in place, and return this tensor."""
    def nonzero(self, *, as_tuple: builtins.bool = False) -> Any:
        """Return the indices of the elements that are not zero: as rows, or a vector a dimension."""
    def nonzero_static(self, *, size: builtins.int, fill_value: builtins.int = -1) -> Tensor:
        """Like `nonzero`, but cut or filled to `size` rows, so that no value need be read."""
    def norm(self, p: builtins.float | str | None = 'fro', dim: builtins.int | Sequence[builtins.int] | None = None, keepdim: builtins.bool = False, dtype: jtorch.dtype | None = None) -> Tensor:
        """Return the `p`-norm over `dim`, or of all elements. "nuc" is the nuclear norm of matrices."""
    def normal_(self, mean: Any = 0, std: Any = 1, *, generator: jtorch.Generator | None = None) -> Tensor:
        """Fill this tensor with normal numbers."""
    def not_equal(self, other: Tensor | complex) -> Tensor:
        """Return where `input != other`."""
    def not_equal_(self, other: Tensor | complex) -> Tensor:
        """Apply `ne` in place, and return this tensor."""
    def numel(self) -> builtins.int:
        """Return the number of elements."""
    def numpy(self, *, force: builtins.bool = False) -> numpy.ndarray:
        """Return a NumPy array on the same memory. `force` detaches and moves to the CPU first."""
    def options(self) -> jtorch.TensorOptions:
        """Return this tensor's dtype, device and layout, as factories take them."""
    def orgqr(self, input2: Tensor) -> Tensor:
        """Return the `Q` that `geqrf` packed."""
    def ormqr(self, input2: Tensor, input3: Tensor, left: builtins.bool = True, transpose: builtins.bool = False) -> Tensor:
        """Multiply `input3` by the `Q` that `geqrf` packed as `input` and `input2`."""
    def outer(self, vec2: Tensor) -> Tensor:
        """Return the matrix of every product of an element of each vector."""
    output_nr: builtins.int
    """Which of its `grad_fn`'s results this tensor is."""
    def permute(self, *order: Any, dims: Any = None) -> Tensor:
        """Return a view with the dimensions reordered."""
    def pin_memory(self) -> Tensor:
        """Return this tensor if it is pinned, or else a copy that is."""
    def pinverse(self, rcond: builtins.float = 1e-15) -> Tensor:
        """Return the pseudoinverse, dropping singular values below `rcond` times the largest."""
    def polygamma(self, n: builtins.int) -> Tensor:
        """Return the `n`th derivative of `digamma`."""
    def polygamma_(self, n: builtins.int) -> Tensor:
        """Apply `polygamma` in place, and return this tensor."""
    def positive(self) -> Tensor:
        """Return `input` itself."""
    def pow(self, exponent: Any) -> Tensor:
        """Return `input` raised to `exponent`. Either may be a number."""
    def pow_(self, exponent: Any) -> Tensor:
        """Apply `pow` in place, and return this tensor."""
    def prelu(self, weight: Tensor) -> Tensor:
        """Multiply the negative elements by a learnt slope: one in all, or one for each channel."""
    def prod(self, dim: builtins.int | Sequence[builtins.int] | None = None, keepdim: builtins.bool = False, *, dtype: jtorch.dtype | None = None) -> Tensor:
        """Return the product over `dim`, or of all elements."""
    def put(self, index: Tensor, source: Tensor, accumulate: builtins.bool = False) -> Tensor:
        """Write or add `source` at `index`, counting through the input as if it were one row."""
    def put_(self, index: Tensor, source: Tensor, accumulate: builtins.bool = False) -> Tensor:
        """Apply `put` in place, and return this tensor."""
    def qr(self, some: builtins.bool = True) -> Any:
        """Return the QR factorisation: reduced with `some`, or else complete."""
    def quantile(self, q: Any, dim: builtins.int | None = None, keepdim: builtins.bool = False, *, interpolation: str = 'linear') -> Tensor:
        """Return the values below which the shares `q` of the elements lie."""
    def rad2deg(self) -> Tensor:
        """Convert radians to degrees."""
    def rad2deg_(self) -> Tensor:
        """Apply `rad2deg` in place, and return this tensor."""
    def random_(self, *bounds: Any, generator: jtorch.Generator | None = None, **named: Any) -> Tensor:
        """Fill this tensor with integers: below `to`, from `from` up to `to`, or any from 0 up."""
    def ravel(self) -> Tensor:
        """Return the elements as one contiguous dimension."""
    real: Tensor
    """Return a view of the real parts."""
    def reciprocal(self) -> Tensor:
        """Return `1 / input`."""
    def reciprocal_(self) -> Tensor:
        """Apply `reciprocal` in place, and return this tensor."""
    def record_stream(self, stream: Any) -> None:
        """Keep this memory until a stream has finished with it, which JAX does in any case."""
    def register_hook(self, hook: Callable[[Tensor], Any]) -> Any:
        """Call `hook(grad)` when this tensor's gradient is known. It may return a replacement."""
    def register_post_accumulate_grad_hook(self, hook: Callable[..., None]) -> Any:
        """Call `hook(leaf)` after each addition to this leaf's `.grad`."""
    def relu(self, inplace: builtins.bool = False) -> Tensor:
        """Return `max(input, 0)`."""
    def relu_(self, inplace: builtins.bool = False) -> Tensor:
        """Apply `relu` in place, and return this tensor."""
    def remainder(self, other: Tensor | complex) -> Tensor:
        """Return the remainder with the sign of `other`, as Python's `%` does."""
    def remainder_(self, other: Tensor | complex) -> Tensor:
        """Apply `remainder` in place, and return this tensor."""
    def renorm(self, p: builtins.float, dim: builtins.int, maxnorm: Tensor | complex) -> Tensor:
        """Scale down each slice along `dim` whose `p`-norm exceeds `maxnorm`."""
    def renorm_(self, p: builtins.float, dim: builtins.int, maxnorm: Tensor | complex) -> Tensor:
        """Apply `renorm` in place, and return this tensor."""
    def repeat(self, *sizes: Any, repeats: Any = None) -> Tensor:
        """Return the tensor laid end to end the given number of times along each dimension."""
    def repeat_interleave(self, repeats: Any = None, dim: builtins.int | None = None, *, output_size: builtins.int | None = None) -> Tensor:
        """Repeat each position of a dimension, all equally or each by its own count."""
    def requires_grad_(self, requires_grad: builtins.bool = True) -> Tensor:
        """Set whether operations on this tensor are recorded, and return it."""
    def reshape(self, *sizes: Any, shape: Any = None) -> Tensor:
        """Return the elements in another shape: a view if the layout allows, or else a copy."""
    def reshape_as(self, other: Tensor) -> Tensor:
        """Return the elements in the shape of another tensor."""
    def resize_(self, *sizes: Any) -> Tensor:
        """Take a new contiguous shape, keeping the storage's contents and growing it if need be."""
    def resize_as_(self, the_template: Tensor, *, memory_format: Any = None) -> Tensor:
        """Take the shape of another tensor, as `resize_` does."""
    def resolve_conj(self) -> Tensor:
        """Return a copy of a conjugate view, or any other tensor itself."""
    def resolve_neg(self) -> Tensor:
        """Return `input`, which never has a negation pending."""
    def retain_grad(self) -> None:
        """Have `backward` fill in `.grad` although this tensor is not a leaf."""
    retains_grad: builtins.bool
    """Whether `retain_grad` has been called on this tensor, which is not a leaf."""
    def roll(self, shifts: Any, dims: Any = None) -> Tensor:
        """Shift elements along dimensions, wrapping round. Without `dims`, shift them as one row."""
    def rot90(self, k: builtins.int = 1, dims: Sequence[builtins.int] = (0, 1)) -> Tensor:
        """Rotate by `k` quarter turns, from the first of two dimensions towards the second."""
    def round(self, *, decimals: builtins.int = 0) -> Tensor:
        """Round to `decimals` places, with halves going to the even neighbour."""
    def round_(self, *, decimals: builtins.int = 0) -> Tensor:
        """Apply `round` in place, and return this tensor."""
    def rsqrt(self) -> Tensor:
        """Return `1 / sqrt(input)`."""
    def rsqrt_(self) -> Tensor:
        """Apply `rsqrt` in place, and return this tensor."""
    def scatter(self, dim: builtins.int, index: Tensor, src: Any = None, *, value: Any = None, reduce: str | None = None) -> Tensor:
        """Write each element of `src`, or one number, at its index along `dim`. It undoes `gather`."""
    def scatter_(self, dim: builtins.int, index: Tensor, src: Any = None, *, value: Any = None, reduce: str | None = None) -> Tensor:
        """Apply `scatter` in place, and return this tensor."""
    def scatter_add(self, dim: builtins.int, index: Tensor, src: Tensor) -> Tensor:
        """Add each element of `src` at its index along `dim`."""
    def scatter_add_(self, dim: builtins.int, index: Tensor, src: Tensor) -> Tensor:
        """Apply `scatter_add` in place, and return this tensor."""
    def scatter_reduce(self, dim: builtins.int, index: Tensor, src: Tensor, reduce: str, *, include_self: builtins.bool = True) -> Tensor:
        """Reduce the elements of `src` that share an index along `dim`, and write the results there."""
    def scatter_reduce_(self, dim: builtins.int, index: Tensor, src: Tensor, reduce: str, *, include_self: builtins.bool = True) -> Tensor:
        """Apply `scatter_reduce` in place, and return this tensor."""
    def select(self, dim: builtins.int, index: builtins.int) -> Tensor:
        """Return the view at one position of a dimension, without that dimension."""
    def select_scatter(self, src: Tensor, dim: builtins.int, index: builtins.int) -> Tensor:
        """Return a copy that holds `src` at one position of a dimension."""
    def set_(self, source: Any = None, storage_offset: builtins.int = 0, size: Any = None, stride: Any = None) -> Tensor:
        """Become a window on the memory of a tensor or a storage, or become empty."""
    def sgn(self) -> Tensor:
        """Return `input / abs(input)`, or 0 at 0. This is `sign` extended to complex numbers."""
    def sgn_(self) -> Tensor:
        """Apply `sgn` in place, and return this tensor."""
    def share_memory_(self) -> Tensor:
        """Move to memory that stays shared when `multiprocessing` sends it to another process."""
    def short(self, memory_format: jtorch.memory_format = ...) -> Tensor:
        """Return this tensor as int16."""
    def sigmoid(self) -> Tensor:
        """Return `1 / (1 + exp(-input))`."""
    def sigmoid_(self) -> Tensor:
        """Apply `sigmoid` in place, and return this tensor."""
    def sign(self) -> Tensor:
        """Return -1, 0 or 1 for negative, zero or positive elements."""
    def sign_(self) -> Tensor:
        """Apply `sign` in place, and return this tensor."""
    def signbit(self) -> Tensor:
        """Return whether each element's sign bit is set, as that of `-0.0` is."""
    def sin(self) -> Tensor:
        """Return the sines."""
    def sin_(self) -> Tensor:
        """Apply `sin` in place, and return this tensor."""
    def sinc(self) -> Tensor:
        """Return `sin(pi * input) / (pi * input)`, or 1 at 0."""
    def sinc_(self) -> Tensor:
        """Apply `sinc` in place, and return this tensor."""
    def sinh(self) -> Tensor:
        """Return the hyperbolic sines."""
    def sinh_(self) -> Tensor:
        """Apply `sinh` in place, and return this tensor."""
    def size(self, dim: builtins.int | None = None) -> Any:
        """Return the shape, or the size of one dimension."""
    def slice_scatter(self, src: Tensor, dim: builtins.int = 0, start: Any = None, end: Any = None, step: builtins.int = 1) -> Tensor:
        """Return a copy that holds `src` in a slice of a dimension."""
    def slogdet(self) -> Any:
        """Return the determinant's sign, and the logarithm of its magnitude."""
    def softmax(self, dim: builtins.int, dtype: jtorch.dtype | None = None) -> Tensor:
        """Return `exp(input)`, scaled to sum to 1 along `dim`."""
    def sort(self, dim: builtins.int = -1, descending: builtins.bool = False, stable: builtins.bool | None = False) -> Any:
        """Return the values sorted along a dimension, and their indices. The sort is always stable."""
    def sparse_dim(self) -> builtins.int:
        """Return the number of sparse dimensions."""
    def sparse_mask(self, mask: Any) -> Tensor:
        """Return the sparse tensor with this one's elements at the coordinates of `mask`."""
    def split(self, split_size_or_sections: Any = None, dim: builtins.int = 0, *, split_size: Any = None) -> tuple[Tensor, ...]:
        """Return consecutive views along a dimension, of one size or of listed sizes."""
    def split_with_sizes(self, split_sizes: Any, dim: builtins.int = 0) -> tuple[Tensor, ...]:
        """Return consecutive views of the given sizes along a dimension."""
    def sqrt(self) -> Tensor:
        """Return the square roots."""
    def sqrt_(self) -> Tensor:
        """Apply `sqrt` in place, and return this tensor."""
    def square(self) -> Tensor:
        """Return `input ** 2`."""
    def square_(self) -> Tensor:
        """Apply `square` in place, and return this tensor."""
    def squeeze(self, dim: Any = None, *more: builtins.int) -> Tensor:
        """Return a view without those of the given dimensions, or of all, that have size one."""
    def squeeze_(self, dim: Any = None, *more: builtins.int) -> Tensor:
        """Become the view that `squeeze` gives."""
    def std(self, dim: builtins.int | Sequence[builtins.int] | None = None, unbiased: builtins.bool | None = None, keepdim: builtins.bool = False, *, correction: builtins.float | None = None) -> Tensor:
        """Return the square root of `var`."""
    def stft(self, n_fft: builtins.int, hop_length: builtins.int | None = None, win_length: builtins.int | None = None, window: Tensor | None = None, center: builtins.bool = True, pad_mode: str = 'reflect', normalized: builtins.bool = False, onesided: builtins.bool | None = None, return_complex: builtins.bool | None = None, align_to_window: builtins.bool | None = None) -> Tensor:
        """Return the spectra of overlapping frames, with shape `(batch, frequency, frame)`."""
    def storage(self) -> jtorch.TypedStorage:
        """Return the memory that this tensor shares with its views, as elements of its dtype."""
    def storage_offset(self) -> builtins.int:
        """Return the position of the first element in the storage."""
    def stride(self, dim: builtins.int | None = None) -> Any:
        """Return the distance in elements between neighbours, along each dimension or along one."""
    def sub(self, other: Tensor | complex, *, alpha: Tensor | complex | None = None) -> Tensor:
        """Return `input - alpha * other`."""
    def sub_(self, other: Tensor | complex, *, alpha: Tensor | complex | None = None) -> Tensor:
        """Apply `sub` in place, and return this tensor."""
    def subtract(self, other: Tensor | complex, *, alpha: Tensor | complex | None = None) -> Tensor:
        """Return `input - alpha * other`."""
    def subtract_(self, other: Tensor | complex, *, alpha: Tensor | complex | None = None) -> Tensor:
        """Apply `sub` in place, and return this tensor."""
    def sum(self, dim: builtins.int | Sequence[builtins.int] | None = None, keepdim: builtins.bool = False, *, dtype: jtorch.dtype | None = None) -> Tensor:
        """Return the sum over `dim`, or of all elements."""
    def sum_to_size(self, *sizes: Any, size: Any = None) -> Tensor:
        """Undo a broadcast from the given shape, by summing."""
    def svd(self, some: builtins.bool = True, compute_uv: builtins.bool = True) -> Any:
        """Return `U`, `S` and `V` with `input = U @ diag(S) @ V.mH`, reduced with `some`."""
    def swapaxes(self, dim0: builtins.int, dim1: builtins.int) -> Tensor:
        """Return a view with two dimensions swapped."""
    def swapaxes_(self, dim0: builtins.int, dim1: builtins.int) -> Tensor:
        """Become the view that `transpose` gives."""
    def swapdims(self, dim0: builtins.int, dim1: builtins.int) -> Tensor:
        """Return a view with two dimensions swapped."""
    def swapdims_(self, dim0: builtins.int, dim1: builtins.int) -> Tensor:
        """Become the view that `transpose` gives."""
    def t(self) -> Tensor:
        """Return the transpose of a tensor with at most two dimensions."""
    def t_(self) -> Tensor:
        """Become the view that `t` gives."""
    def take(self, index: Tensor) -> Tensor:
        """Return the elements at `index`, counting through the input as if it were one row."""
    def take_along_dim(self, indices: Tensor, dim: builtins.int | None = None) -> Tensor:
        """Like `gather`, but other dimensions broadcast. Without `dim`, both are taken as rows."""
    def tan(self) -> Tensor:
        """Return the tangents."""
    def tan_(self) -> Tensor:
        """Apply `tan` in place, and return this tensor."""
    def tanh(self) -> Tensor:
        """Return the hyperbolic tangents."""
    def tanh_(self) -> Tensor:
        """Apply `tanh` in place, and return this tensor."""
    def tensor_split(self, indices_or_sections: Any = None, dim: builtins.int = 0, **named: Any) -> tuple[Tensor, ...]:
        """Return views along a dimension: a number of nearly equal ones, or cut at given indices."""
    def tile(self, *sizes: Any, dims: Any = None) -> Tensor:
        """Like `repeat`, but leading dimensions that get no count are left as they are."""
    def to(self, *targets: Any, device: Any = None, dtype: Any = None, non_blocking: builtins.bool = False, copy: builtins.bool = False, memory_format: jtorch.memory_format | None = None, options: jtorch.TensorOptions | None = None) -> Tensor:
        """Return this tensor with another device, dtype or memory format, copied only if need be."""
    def to_dense(self, dtype: Any = None, *, masked_grad: builtins.bool | None = None) -> Tensor:
        """Return this tensor, which is dense already."""
    def to_sparse(self, sparse_dim: builtins.int | None = None, *, layout: Any = None, blocksize: Any = None, dense_dim: builtins.int | None = None) -> Tensor:
        """Return a sparse copy, whose first `sparse_dim` dimensions, by default all, are sparse."""
    def to_sparse_coo(self) -> Tensor:
        """Return this tensor in the sparse layout."""
    def to_string(self) -> str:
        """Return the backend and the dtype in one word, such as `CUDALongType`."""
    def tolist(self) -> Any:
        """Return the elements as nested lists of Python numbers."""
    def topk(self, k: builtins.int, dim: builtins.int = -1, largest: builtins.bool = True, sorted: builtins.bool = True) -> Any:
        """Return the `k` largest or smallest values along a dimension, and their indices, in order."""
    def trace(self) -> Tensor:
        """Return the sum of a matrix's diagonal."""
    def transpose(self, dim0: builtins.int, dim1: builtins.int) -> Tensor:
        """Return a view with two dimensions swapped."""
    def transpose_(self, dim0: builtins.int, dim1: builtins.int) -> Tensor:
        """Become the view that `transpose` gives."""
    def triangular_solve(self, A: Tensor, upper: builtins.bool = True, transpose: builtins.bool = False, unitriangular: builtins.bool = False) -> Any:
        """Solve `A @ X = input` for a triangular `A`. Also return a broadcast copy of `A`."""
    def tril(self, diagonal: Tensor | complex = 0) -> Tensor:
        """Return the matrices with zeros above a diagonal."""
    def tril_(self, diagonal: Tensor | complex = 0) -> Tensor:
        """Apply `tril` in place, and return this tensor."""
    def triu(self, diagonal: Tensor | complex = 0) -> Tensor:
        """Return the matrices with zeros below a diagonal."""
    def triu_(self, diagonal: Tensor | complex = 0) -> Tensor:
        """Apply `triu` in place, and return this tensor."""
    def true_divide(self, other: Any, *, rounding_mode: str | None = None) -> Tensor:
        """Return `input / other`, rounded to a whole number if the mode is "floor" or "trunc"."""
    def true_divide_(self, other: Any, *, rounding_mode: str | None = None) -> Tensor:
        """Apply `div` in place, and return this tensor."""
    def trunc(self) -> Tensor:
        """Round towards zero."""
    def trunc_(self) -> Tensor:
        """Apply `trunc` in place, and return this tensor."""
    def type(self, dtype: Any = None, non_blocking: builtins.bool = False) -> Any:
        """Return the name of this tensor's legacy type, or convert it to a dtype or legacy type."""
    def type_as(self, other: Tensor) -> Tensor:
        """Return this tensor with the dtype and device of another."""
    def unbind(self, dim: builtins.int = 0) -> tuple[Tensor, ...]:
        """Return the view at every position of a dimension."""
    def unflatten(self, dim: builtins.int, sizes: Sequence[builtins.int]) -> Tensor:
        """Split one dimension into several."""
    def unfold(self, dimension: builtins.int, size: builtins.int, step: builtins.int) -> Tensor:
        """Return a view of every window of `size` along a dimension, `step` apart."""
    def uniform_(self, low: Any = 0, to: Any = 1, *, generator: jtorch.Generator | None = None, **named: Any) -> Tensor:
        """Fill this tensor with numbers from `low`, which may be named `from`, up to `to`."""
    def unique(self, sorted: builtins.bool = True, return_inverse: builtins.bool = False, return_counts: builtins.bool = False, dim: builtins.int | None = None) -> Any:
        """Return the distinct elements, or slices along `dim`, always in ascending order."""
    def unique_consecutive(self, return_inverse: builtins.bool = False, return_counts: builtins.bool = False, dim: builtins.int | None = None) -> Any:
        """Like `unique`, but merge only neighbours that are equal."""
    def unsafe_chunk(self, chunks: builtins.int, dim: builtins.int = 0) -> tuple[Tensor, ...]:
        """Return at most `chunks` consecutive views along a dimension, equal but for the last."""
    def unsafe_split(self, split_size_or_sections: Any = None, dim: builtins.int = 0, *, split_size: Any = None) -> tuple[Tensor, ...]:
        """Return consecutive views along a dimension, of one size or of listed sizes."""
    def unsafe_split_with_sizes(self, split_sizes: Any, dim: builtins.int = 0) -> tuple[Tensor, ...]:
        """Return consecutive views of the given sizes along a dimension."""
    def unsqueeze(self, dim: builtins.int) -> Tensor:
        """Return a view with a dimension of size one inserted."""
    def unsqueeze_(self, dim: builtins.int) -> Tensor:
        """Become the view that `unsqueeze` gives."""
    def untyped_storage(self) -> jtorch.UntypedStorage:
        """Return the memory that this tensor shares with its views."""
    def values(self) -> Any:
        """Only sparse tensors have this."""
    def var(self, dim: builtins.int | Sequence[builtins.int] | None = None, unbiased: builtins.bool | None = None, keepdim: builtins.bool = False, *, correction: builtins.float | None = None) -> Tensor:
        """Return the variance over `dim`, dividing by the count less `correction` (by default 1)."""
    def vdot(self, other: Tensor) -> Tensor:
        """Return the dot product of the conjugate of `input` with `other`."""
    def view(self, *sizes: Any, size: Any = None, dtype: Any = None) -> Tensor:
        """Return a view with another shape, or one that reads the same bytes as another dtype."""
    def view_as(self, other: Tensor) -> Tensor:
        """Return a view with the shape of another tensor."""
    def vsplit(self, indices_or_sections: Any = None, **named: Any) -> tuple[Tensor, ...]:
        """Return views that divide the first dimension."""
    def where(self, condition: Tensor, other: Any) -> Tensor:
        """Return this tensor where `condition` holds, else `other`."""
    def xlogy(self, other: Tensor | complex) -> Tensor:
        """Return `input * log(other)`, or 0 where `input` is 0."""
    def xlogy_(self, other: Tensor | complex) -> Tensor:
        """Apply `xlogy` in place, and return this tensor."""
    def zero_(self) -> Tensor:
        """Set every element to zero."""
