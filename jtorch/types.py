"""Names for annotations."""

import os
from collections.abc import Sequence
from typing import IO, TypeAlias

from jtorch._core import devices, dtypes, layouts
from jtorch._core.size import Size as Size
from jtorch._tensor import Tensor as Tensor
from jtorch.storage import TypedStorage, UntypedStorage

Number: TypeAlias = int | float | bool
Device: TypeAlias = devices.device | str | int | None
FileLike: TypeAlias = str | os.PathLike[str] | IO[bytes]
Storage: TypeAlias = TypedStorage | UntypedStorage

# PyTorch's own signatures use these, so other packages import them.
_bool, _int, _float, _complex, _str = bool, int, float, complex, str
_device, _dtype, _layout = devices.device, dtypes.dtype, layouts.layout
_size: TypeAlias = Size | list[int] | tuple[int, ...]
_TensorOrTensors: TypeAlias = Tensor | Sequence[Tensor]
