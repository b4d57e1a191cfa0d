"""The precision of matrix products on a GPU."""

from jtorch._engine import backend
from jtorch.backends._flags import tf32_flags


class _Matmul:
    __slots__ = (
        "allow_bf16_reduced_precision_reduction",
        "allow_fp16_accumulation",
        "allow_fp16_reduced_precision_reduction",
    )
    allow_tf32, fp32_precision = tf32_flags("matmul_tf32")

    def __init__(self) -> None:
        # Permissions to sum in 16 bits, which XLA does not take up.
        self.allow_bf16_reduced_precision_reduction = True
        self.allow_fp16_reduced_precision_reduction = True
        self.allow_fp16_accumulation = False


matmul = _Matmul()


def is_built() -> bool:
    """Return whether JAX has a GPU to use."""
    return bool(backend.gpus())
