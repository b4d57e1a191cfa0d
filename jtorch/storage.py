"""The memory behind tensors."""

from jtorch._tensor.storage import UntypedStorage as UntypedStorage
from jtorch._tensor.typed_storage import TypedStorage as TypedStorage
