"""PyTorch's API on JAX: `import jtorch as torch`."""

import types as _types
from math import e as e
from math import inf as inf
from math import nan as nan
from math import pi as pi
from typing import TYPE_CHECKING, Any

# First, so that it speeds the rest of the import.
from jtorch._engine.platform import collector as _collector  # noqa: F401

# isort: split
from jtorch import __future__ as __future__
from jtorch import _ops
from jtorch import _stable as _stable
from jtorch import multiprocessing as multiprocessing
from jtorch import overrides as overrides
from jtorch import storage as storage
from jtorch._alias import install_as_torch as install_as_torch
from jtorch._alias import serve_moved_names as _serve_moved_names
from jtorch._alias import serve_table as _serve_table
from jtorch._core import dtypes as _dtypes
from jtorch._core import naming as _naming
from jtorch._core.devices import device as device
from jtorch._core.dtypes import *
from jtorch._core.errors import OutOfMemoryError as OutOfMemoryError
from jtorch._core.errors import is_warn_always_enabled as is_warn_always_enabled
from jtorch._core.errors import set_warn_always as set_warn_always
from jtorch._core.layouts import *
from jtorch._core.lazy import submodule as _submodule
from jtorch._core.limits import finfo as finfo
from jtorch._core.limits import iinfo as iinfo
from jtorch._core.options import TensorOptions as TensorOptions
from jtorch._core.promotion import can_cast as can_cast
from jtorch._core.promotion import promote_types as promote_types
from jtorch._core.quantization import *
from jtorch._core.settings import get_default_dtype as get_default_dtype
from jtorch._core.settings import set_default_dtype as set_default_dtype
from jtorch._core.size import Size as Size
from jtorch._engine import fork as _fork
from jtorch._ops.assertions import *
from jtorch._ops.random.distribution_samplers import _sample_dirichlet as _sample_dirichlet
from jtorch._ops.random.distribution_samplers import _standard_gamma as _standard_gamma
from jtorch._tensor import Tensor as Tensor
from jtorch._tensor import TypedStorage as TypedStorage
from jtorch._tensor import UntypedStorage as UntypedStorage
from jtorch._tensor import export_overridable as _export_overridable
from jtorch._tensor import set_printoptions as set_printoptions
from jtorch.amp.autocast_mode import *
from jtorch.amp.grad_scaler import GradScaler as GradScaler
from jtorch.autograd.anomaly_mode import (
    is_anomaly_check_nan_enabled as is_anomaly_check_nan_enabled,
)
from jtorch.autograd.anomaly_mode import is_anomaly_enabled as is_anomaly_enabled
from jtorch.autograd.anomaly_mode import set_anomaly_enabled as set_anomaly_enabled
from jtorch.autograd.grad_mode import enable_grad as enable_grad
from jtorch.autograd.grad_mode import inference_mode as inference_mode
from jtorch.autograd.grad_mode import is_grad_enabled as is_grad_enabled
from jtorch.autograd.grad_mode import is_inference_mode_enabled as is_inference_mode_enabled
from jtorch.autograd.grad_mode import no_grad as no_grad
from jtorch.autograd.grad_mode import set_grad_enabled as set_grad_enabled
from jtorch.backends._flags import *
from jtorch.random import default_generator as default_generator
from jtorch.random import get_rng_state as get_rng_state
from jtorch.random import initial_seed as initial_seed
from jtorch.random import manual_seed as manual_seed
from jtorch.random import seed as seed
from jtorch.random import set_rng_state as set_rng_state

if TYPE_CHECKING:
    import builtins as _builtins

    from jtorch import __config__ as __config__
    from jtorch import _dynamo as _dynamo
    from jtorch import _inductor as _inductor
    from jtorch import accelerator as accelerator
    from jtorch import amp as amp
    from jtorch import autograd as autograd
    from jtorch import backends as backends
    from jtorch import checkpoint as checkpoint
    from jtorch import compiler as compiler
    from jtorch import cpu as cpu
    from jtorch import cuda as cuda
    from jtorch import distributed as distributed
    from jtorch import distributions as distributions
    from jtorch import engine as engine
    from jtorch import fft as fft
    from jtorch import func as func
    from jtorch import functional as functional
    from jtorch import futures as futures
    from jtorch import fx as fx
    from jtorch import hub as hub
    from jtorch import interop as interop
    from jtorch import jit as jit
    from jtorch import library as library
    from jtorch import linalg as linalg
    from jtorch import mps as mps
    from jtorch import mtia as mtia
    from jtorch import nn as nn
    from jtorch import ops as ops
    from jtorch import optim as optim
    from jtorch import options as options
    from jtorch import profiler as profiler
    from jtorch import quasirandom as quasirandom
    from jtorch import random as random
    from jtorch import return_types as return_types
    from jtorch import serialization as serialization
    from jtorch import signal as signal
    from jtorch import sparse as sparse
    from jtorch import special as special
    from jtorch import testing as testing
    from jtorch import types as types
    from jtorch import utils as utils
    from jtorch import version as version
    from jtorch import xpu as xpu
    from jtorch._ops import *
    from jtorch._VF import gru as gru
    from jtorch._VF import gru_cell as gru_cell
    from jtorch._VF import lstm as lstm
    from jtorch._VF import lstm_cell as lstm_cell
    from jtorch._VF import rnn_relu as rnn_relu
    from jtorch._VF import rnn_relu_cell as rnn_relu_cell
    from jtorch._VF import rnn_tanh as rnn_tanh
    from jtorch._VF import rnn_tanh_cell as rnn_tanh_cell
    from jtorch.compiler import compile as compile
    from jtorch.cuda import Event as Event
    from jtorch.cuda import Stream as Stream
    from jtorch.func import vmap as vmap
    from jtorch.interop import from_dlpack as from_dlpack
    from jtorch.interop import from_jax as from_jax
    from jtorch.interop import to_dlpack as to_dlpack
    from jtorch.interop import to_jax as to_jax

    # `_alias/table.py` serves these.
    SymBool = _builtins.bool
    SymFloat = sym_float = _builtins.float
    SymInt = sym_int = _builtins.int
    sym_max, sym_min, sym_sum = _builtins.max, _builtins.min, _builtins.sum
    sym_ite: Any
    sym_not: Any

    Storage = ComplexDoubleStorage = ComplexFloatStorage = TypedStorage
    BFloat16Storage = BoolStorage = ByteStorage = CharStorage = DoubleStorage = TypedStorage
    FloatStorage = HalfStorage = IntStorage = LongStorage = ShortStorage = TypedStorage
else:
    # A star import would also bring the files of `_ops`, which would hide `jtorch.nn` and others.
    globals().update(
        (name, value)
        for name, value in vars(_ops).items()
        if not name.startswith("__") and not isinstance(value, _types.ModuleType)
    )

__version__ = "0.1.0"

newaxis = None
legacy_contiguous_format = contiguous_format
bool, short, int, long = _dtypes.bool_, _dtypes.int16, _dtypes.int32, _dtypes.int64
half, float, double = _dtypes.float16, _dtypes.float32, _dtypes.float64
cfloat, cdouble = _dtypes.complex64, _dtypes.complex128

# Top-level names whose submodule is imported on first use.
_LAZY_NAMES = {
    "Event": "cuda",
    "Stream": "cuda",
    "from_dlpack": "interop",
    "from_jax": "interop",
    "to_dlpack": "interop",
    "to_jax": "interop",
    "vmap": "func",
    "compile": "compiler",
    **dict.fromkeys(("gru", "lstm", "rnn_relu", "rnn_tanh"), "_VF"),
    **dict.fromkeys(("gru_cell", "lstm_cell", "rnn_relu_cell", "rnn_tanh_cell"), "_VF"),
}

_serve_table()
_fork.register_hooks()
globals().update(storage.LEGACY_TYPES)
_export_overridable(__name__)
_naming.publish_methods(Tensor)
_naming.publish_methods(UntypedStorage)
_serve_moved_names()

# Not on first use: a signal handler or an `atexit` hook may save where it could not import.
from jtorch import checkpoint as checkpoint  # noqa: E402
from jtorch.serialization import load as load  # noqa: E402
from jtorch.serialization import save as save  # noqa: E402


def __dir__() -> list[str]:
    """List what is imported on first use too, for tab completion."""
    import pkgutil

    submodules = (found.name for found in pkgutil.iter_modules(__path__))
    return sorted({*globals(), *_LAZY_NAMES, *submodules, "Storage"} - {"__main__"})


if not TYPE_CHECKING:  # A checker would take every misspelt name for a submodule.

    def __getattr__(name: str) -> Any:
        if name == "Storage":
            return storage.LEGACY_TYPES[f"{get_default_dtype().title}Storage"]
        # `install_as_torch` changes `__name__`.
        if name in _LAZY_NAMES:
            return getattr(_submodule("jtorch", _LAZY_NAMES[name]), name)
        return _submodule("jtorch", name)
