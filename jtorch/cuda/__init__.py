"""GPUs. `cuda:N` is JAX's Nth accelerator, whoever made it."""

from typing import TYPE_CHECKING, Any

from jtorch._core.errors import OutOfMemoryError as OutOfMemoryError
from jtorch._core.lazy import submodule as _submodule
from jtorch._core.naming import publish as _publish
from jtorch._ops.creation.legacy_types import legacy_types as _legacy_types
from jtorch._tensor import legacy_storages as _legacy_storages
from jtorch.cuda._devices import *
from jtorch.cuda.memory import *
from jtorch.cuda.random import *
from jtorch.cuda.streams import *

(
    BFloat16Tensor, BoolTensor, ByteTensor, CharTensor, DoubleTensor,
    FloatTensor, HalfTensor, IntTensor, LongTensor, ShortTensor,
) = _legacy_types(__name__, "cuda")  # fmt: skip
globals().update(_legacy_storages(__name__, "cuda"))


if TYPE_CHECKING:
    from jtorch._ops.random.generators import Generator
    from jtorch._tensor import TypedStorage
    from jtorch.cuda import amp as amp
    from jtorch.cuda import memory as memory
    from jtorch.cuda import nvtx as nvtx
    from jtorch.cuda import random as random
    from jtorch.cuda import sparse as sparse
    from jtorch.cuda import streams as streams

    default_generators: tuple[Generator, ...]
    BFloat16Storage = BoolStorage = ByteStorage = CharStorage = ComplexDoubleStorage = TypedStorage
    ComplexFloatStorage = DoubleStorage = FloatStorage = HalfStorage = IntStorage = TypedStorage
    LongStorage = ShortStorage = TypedStorage
else:

    def __getattr__(name: str) -> Any:
        if name == "default_generators":
            return tuple(map(_submodule(__name__, "random").generator_of, range(device_count())))
        return _submodule(__name__, name)


_publish(__name__)
