"""The precision of matrix products, and the choice of attention kernels, on a GPU."""

from contextlib import AbstractContextManager
from typing import Any

from jtorch._engine.platform import jax_devices
from jtorch._ops.nn.attention import SDPBackend, enabled_backends
from jtorch.backends._flags import tf32_flags
from jtorch.backends._sdpa import sdpa_kernel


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
    return bool(jax_devices.gpus())


def _switch(kernel: SDPBackend) -> tuple[Any, Any]:
    def enable(enabled: bool) -> None:
        """Allow or forbid one of the backends that `nn.attention.sdpa_kernel` names."""
        (enabled_backends.add if enabled else enabled_backends.discard)(kernel)

    def is_enabled() -> bool:
        """Return whether that backend is allowed."""
        return kernel in enabled_backends

    return enable, is_enabled


enable_cudnn_sdp, cudnn_sdp_enabled = _switch(SDPBackend.CUDNN_ATTENTION)
enable_flash_sdp, flash_sdp_enabled = _switch(SDPBackend.FLASH_ATTENTION)
enable_math_sdp, math_sdp_enabled = _switch(SDPBackend.MATH)
enable_mem_efficient_sdp, mem_efficient_sdp_enabled = _switch(SDPBackend.EFFICIENT_ATTENTION)


def sdp_kernel(
    enable_flash: bool = True,
    enable_math: bool = True,
    enable_mem_efficient: bool = True,
    enable_cudnn: bool = True,
) -> AbstractContextManager[None]:
    """The older form of `nn.attention.sdpa_kernel`."""
    allowed = {
        SDPBackend.FLASH_ATTENTION: enable_flash,
        SDPBackend.MATH: enable_math,
        SDPBackend.EFFICIENT_ATTENTION: enable_mem_efficient,
        SDPBackend.CUDNN_ATTENTION: enable_cudnn,
    }
    return sdpa_kernel(filter(allowed.get, allowed))
