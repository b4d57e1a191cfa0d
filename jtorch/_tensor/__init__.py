"""Tensors, their storage and their tape, and the declaration that makes ops on them.

What is exported here is the interface for the layers above. Two modules extend it for those that
need more: `tape` for autograd's nodes, and `host_memory` for a tensor's bytes.

Those layers may also use PyTorch's own underscore members of Tensor, such as `_version`, and these:

- `_spec`: the shape, dtype and device as one interned object, which compares by identity.
- `_grad`: `grad`, without its checks.
- `_host()`: the elements as a NumPy array, which must not be written to or kept.
- `_read()`: the elements as an engine value, which later writes do not affect.
- `_history()`: the tensor's edge on the tape, or None.
- `_assign(result)`: write a result that does not depend on the tensor. If it does, use `update`.
- `_rebind(other)`: view another tensor's memory, on any device, and keep all hooks and attributes.
"""

# Tensors and storages
from jtorch._engine.padding.kernels import real_shapes as real_shapes
from jtorch._engine.value import Spec as Spec
from jtorch._engine.value import spec_of as spec_of
from jtorch._tensor.base import from_host as from_host
from jtorch._tensor.base import from_storage as from_storage
from jtorch._tensor.base import is_dense as is_dense
from jtorch._tensor.base import note_weight as note_weight
from jtorch._tensor.methods.subclassing import set_state as set_state
from jtorch._tensor.methods.subclassing import swap_tensors as swap_tensors
from jtorch._tensor.printing import set_printoptions as set_printoptions
from jtorch._tensor.storage.by_dtype import LEGACY_TYPES as LEGACY_TYPES
from jtorch._tensor.storage.by_dtype import legacy_storages as legacy_storages
from jtorch._tensor.storage.typed import TypedStorage as TypedStorage
from jtorch._tensor.storage.untyped import UntypedStorage as UntypedStorage
from jtorch._tensor.tensor import Tensor as Tensor
from jtorch._tensor.variants.uninitialized import UninitializedTensor as UninitializedTensor
from jtorch._tensor.variants.wrapper import WrapperTensor as WrapperTensor

# isort: split
# Declaring ops
from jtorch._tensor.dispatch.declaration import alias as alias
from jtorch._tensor.dispatch.declaration import attribute as attribute
from jtorch._tensor.dispatch.declaration import composite as composite
from jtorch._tensor.dispatch.declaration import in_place as in_place
from jtorch._tensor.dispatch.declaration import method as method
from jtorch._tensor.dispatch.declaration import op as op
from jtorch._tensor.dispatch.hook import NUMPY_KEYWORDS as NUMPY_KEYWORDS
from jtorch._tensor.dispatch.hook import export_overridable as export_overridable
from jtorch._tensor.dispatch.hook import is_overridable as is_overridable
from jtorch._tensor.dispatch.hook import overridable as overridable
from jtorch._tensor.dispatch.layout_rules import BINARY as BINARY
from jtorch._tensor.dispatch.layout_rules import ELEMENTWISE as ELEMENTWISE
from jtorch._tensor.dispatch.layout_rules import LIKE_IMAGES as LIKE_IMAGES
from jtorch._tensor.dispatch.layout_rules import LIKE_INPUT as LIKE_INPUT
from jtorch._tensor.dispatch.op_modes import OpCall as OpCall
from jtorch._tensor.dispatch.op_modes import op_mode as op_mode
from jtorch._tensor.dispatch.operands import ANY as ANY
from jtorch._tensor.dispatch.operands import FLOATING as FLOATING
from jtorch._tensor.dispatch.operands import INTEGRAL as INTEGRAL
from jtorch._tensor.dispatch.operands import NUMERIC as NUMERIC
from jtorch._tensor.dispatch.operands import REAL as REAL
from jtorch._tensor.dispatch.operands import REAL_FLOATING as REAL_FLOATING
from jtorch._tensor.dispatch.operands import SAME as SAME
from jtorch._tensor.dispatch.operands import SAME_FLOATING as SAME_FLOATING
from jtorch._tensor.dispatch.operands import SAME_REAL_FLOATING as SAME_REAL_FLOATING
from jtorch._tensor.dispatch.operands import Dtypes as Dtypes
from jtorch._tensor.dispatch.operands import Exact as Exact
from jtorch._tensor.dispatch.operands import Index as Index
from jtorch._tensor.dispatch.operands import Operand as Operand
from jtorch._tensor.dispatch.operands import Scalar as Scalar
from jtorch._tensor.dispatch.registry import Function as Function
from jtorch._tensor.dispatch.signatures import DeferredSignature as DeferredSignature
from jtorch._tensor.dispatch.signatures import signed_like as signed_like
from jtorch._tensor.dispatch.variant import convert as convert

# isort: split
# Errors that depend on values
from jtorch._tensor.placeholders import is_placeholder as is_placeholder
from jtorch._tensor.value_checks import check_indices as check_indices
from jtorch._tensor.value_checks import declare_bounds as declare_bounds
from jtorch._tensor.value_checks import is_cheap_to_read as is_cheap_to_read
from jtorch._tensor.value_checks import require as require

# isort: split
# Views and copies
from jtorch._tensor.indexing import put as put
from jtorch._tensor.methods.converting import dimension_order as dimension_order
from jtorch._tensor.splits import are_dense as are_dense
from jtorch._tensor.splits import joined as joined
from jtorch._tensor.splits import pieces as pieces
from jtorch._tensor.variants.sparse import rows_with_sparse_gradient as rows_with_sparse_gradient
from jtorch._tensor.views import conjugate_view as conjugate_view
from jtorch._tensor.views import copy_of as copy_of
from jtorch._tensor.views import filled as filled
from jtorch._tensor.views import is_conjugate as is_conjugate
from jtorch._tensor.views import is_row_major as is_row_major
from jtorch._tensor.views import offset_of as offset_of
from jtorch._tensor.views import place_of as place_of
from jtorch._tensor.views import rebind as rebind
from jtorch._tensor.views import reshaped_copy as reshaped_copy
from jtorch._tensor.views import strided_view as strided_view
from jtorch._tensor.views import strides_of as strides_of
from jtorch._tensor.views import view_of as view_of
from jtorch._tensor.views import without_repeats as without_repeats

# isort: split
# Writes
from jtorch._tensor.writes import are_separate as are_separate
from jtorch._tensor.writes import checked_number as checked_number
from jtorch._tensor.writes import deliver as deliver
from jtorch._tensor.writes import overwrite as overwrite
from jtorch._tensor.writes import update as update
from jtorch._tensor.writes import update_all as update_all
from jtorch._tensor.writes import update_untracked as update_untracked

# isort: split
# Devices and the queue
from jtorch._engine.engine import engine as _engine
from jtorch._engine.platform.jax_devices import gpu_count as gpu_count
from jtorch._engine.platform.jax_devices import resolve as _resolve
from jtorch._engine.platform.jax_devices import start as _start

flush, resolve_device, start_jax = _engine.flush, _resolve, _start
