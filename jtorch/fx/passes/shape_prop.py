"""Notes on each node the shape and dtype that it has for some inputs."""

from typing import Any, NamedTuple

import jtorch
from jtorch.fx.interpreter import Interpreter
from jtorch.fx.node import Node, map_aggregate

_FORMATS = (jtorch.contiguous_format, jtorch.channels_last, jtorch.channels_last_3d)


class TensorMetadata(NamedTuple):
    """All about a tensor but its elements."""

    shape: jtorch.Size
    dtype: jtorch.dtype
    requires_grad: bool
    stride: tuple[int, ...]
    memory_format: jtorch.memory_format | None
    is_quantized: bool
    qparams: dict[str, Any]


def _extract_tensor_metadata(result: jtorch.Tensor) -> TensorMetadata:
    order = next((each for each in _FORMATS if result.is_contiguous(memory_format=each)), None)
    stride = result.stride() if result.layout is jtorch.strided else ()
    return TensorMetadata(
        result.shape, result.dtype, result.requires_grad, stride, order, result.is_quantized, {}
    )


class ShapeProp(Interpreter):
    """Runs a module, and sets `meta["type"]` of each node, and `meta["tensor_meta"]` of tensors."""

    def __init__(self, gm: jtorch.nn.Module) -> None:
        super().__init__(gm)

    def run_node(self, n: Node) -> Any:
        """Run a node, and describe its result."""
        result = super().run_node(n)

        def describe(each: Any) -> Any:
            if not isinstance(each, jtorch.Tensor):
                return each
            n.meta["tensor_meta"] = None
            return _extract_tensor_metadata(each)

        described = map_aggregate(result, describe)
        if "tensor_meta" in n.meta:
            n.meta["tensor_meta"] = described
        n.meta["type"] = type(result)
        return result

    def propagate(self, *args: Any) -> Any:
        """Run the module on these inputs, and return its result."""
        return self.run(*args)
