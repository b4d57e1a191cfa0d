"""Describes a call of one of jtorch's ops as the ATen operator that PyTorch would run."""

from typing import Any

from jtorch._tensor import Tensor
from jtorch.ops._operators import OpOverload, packet

_RENAMED = {
    "batch_norm": "native_batch_norm", "dropout": "native_dropout", "einsum": "bmm",
    "group_norm": "native_group_norm", "layer_norm": "native_layer_norm",
    "log_softmax": "_log_softmax", "multi_head_attention": "_native_multi_head_attention",
    "softmax": "_softmax",
}  # fmt: skip
# The usual overload of these is named for its second operand.
_BINARY = {"add", "sub", "mul", "div", "eq", "ne", "lt", "le", "gt", "ge"}


def operator_for(name: str, arguments: dict[str, Any]) -> OpOverload:
    """Return the operator of an op. The arguments may be tensors or their specs."""
    if name == "linear":
        name = "mm" if arguments["bias"] is None else "addmm"
    elif name == "matmul":
        least, most = sorted(len(each.shape) for each in arguments.values())
        name = "bmm" if least > 2 else "mm" if least == 2 else "mv" if most > 1 else "dot"
    elif name == "scaled_dot_product_attention":
        query = arguments["query"]
        is_flash = query.dtype.itemsize == 2 and arguments["mask"] is None
        kernel = "flash_attention" if is_flash else "efficient_attention"
        name = "flash_attention_for_cpu" if query.device.type == "cpu" else kernel
        name = f"_scaled_dot_product_{name}"
    return getattr(
        packet("aten", _RENAMED.get(name, name)), "Tensor" if name in _BINARY else "default"
    )


def arguments_for(name: str, arguments: dict[str, Any]) -> list[Any]:
    """Return the operator's arguments: for a product, PyTorch's, and otherwise the op's own."""

    def as_matrix(tensor: Tensor) -> Tensor:
        return tensor.flatten(0, -2) if tensor.ndim > 1 else tensor[None]

    if name == "linear":
        bias = [] if arguments["bias"] is None else [arguments["bias"]]
        return [*bias, as_matrix(arguments["input"]), arguments["weight"].t()]
    if name == "matmul" and arguments["other"].ndim == 2:
        return [as_matrix(arguments["input"]), arguments["other"]]
    given = list(arguments.values())
    while given and given[-1] is None:
        given.pop()
    return given
