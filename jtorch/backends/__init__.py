"""Flags for precision and determinism, under the names of the libraries that PyTorch uses."""

from typing import TYPE_CHECKING, Any

from jtorch._core.lazy import submodule as _submodule

if TYPE_CHECKING:
    from jtorch.backends import cpu as cpu
    from jtorch.backends import cuda as cuda
    from jtorch.backends import cudnn as cudnn
    from jtorch.backends import mha as mha
    from jtorch.backends import mkl as mkl
    from jtorch.backends import mkldnn as mkldnn
    from jtorch.backends import mps as mps
    from jtorch.backends import openmp as openmp
    from jtorch.backends import opt_einsum as opt_einsum
else:

    def __getattr__(name: str) -> Any:
        return _submodule(__name__, name)
