"""Tensors, their storage and their tape, and the declaration that makes ops on them.

What is exported here is the interface for the layers above.
"""

from jtorch._engine.value import Spec as Spec
from jtorch._engine.value import spec_of as spec_of
from jtorch._tensor.base import from_host as from_host
from jtorch._tensor.base import from_storage as from_storage
from jtorch._tensor.dispatch.declaration import alias as alias
from jtorch._tensor.dispatch.declaration import attribute as attribute
from jtorch._tensor.dispatch.declaration import composite as composite
from jtorch._tensor.dispatch.declaration import in_place as in_place
from jtorch._tensor.dispatch.declaration import method as method
from jtorch._tensor.dispatch.declaration import op as op
from jtorch._tensor.dispatch.hook import export_overridable as export_overridable
from jtorch._tensor.dispatch.layout_rules import ELEMENTWISE as ELEMENTWISE
from jtorch._tensor.dispatch.layout_rules import LIKE_IMAGES as LIKE_IMAGES
from jtorch._tensor.dispatch.layout_rules import LIKE_INPUT as LIKE_INPUT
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
from jtorch._tensor.storage.untyped import UntypedStorage as UntypedStorage
from jtorch._tensor.tensor import Tensor as Tensor
from jtorch._tensor.writes import are_separate as are_separate
from jtorch._tensor.writes import deliver as deliver
from jtorch._tensor.writes import overwrite as overwrite
from jtorch._tensor.writes import update as update
from jtorch._tensor.writes import update_all as update_all
from jtorch._tensor.writes import update_untracked as update_untracked
