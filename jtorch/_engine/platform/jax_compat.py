"""Everything that differs between JAX versions, and every name from its unstable modules."""

import contextlib
import functools
import gc
import operator
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import jax
import jaxlib
import numpy as np
from jax.core import Tracer as Tracer
from jax.core import eval_context as eval_context
from jax.core import max_dim as max_dim
from jax.core import min_dim as min_dim
from jax.experimental import serialize_executable as serialize_executable
from jax.experimental.xla_metadata import set_xla_metadata
from jax.extend.core import Literal as Literal
from jax.extend.core import Primitive as Primitive
from jax.extend.core import jaxpr_as_fun as jaxpr_as_fun
from jax.interpreters import ad as ad
from jax.interpreters import batching as batching
from jax.interpreters import mlir as mlir
from jaxlib import _jax, gpu_solver, lapack, xla_client
from jaxlib.mlir import ir as ir

from jtorch._core.settings import process

_VERSION = jax.__version_info__[:2]
VERSIONS = jax.__version__, jaxlib.__version__

# Whether reductions on the CPU are XLA's own loops, because its library for them is turned off.
REDUCES_IN_LOOPS = _VERSION < (0, 12)
# Whether that library runs convolutions.
CONVOLVES_BY_LIBRARY = not REDUCES_IN_LOOPS
# Whether the CPU calls the C library for each element's sine, cosine or inverse of one.
CALLS_FOR_EACH_ANGLE = _VERSION < (0, 12)
# Whether dividing by a broadcast array multiplies by its reciprocal. A barrier, which stops that,
# is then gone before fusion and so costs nothing.
INVERTS_REPEATED_DIVISORS = _VERSION < (0, 12)
# The dtype in which the CPU multiplies one row by a matrix several times more slowly than two.
SLOW_FOR_ONE_ROW = "bfloat16" if _VERSION < (0, 12) else "float32"
# Whether a bfloat16 product on the CPU fails as it runs, once XLA has folded a transpose into it.
NEEDS_PLAIN_BFLOAT16_PRODUCTS = _VERSION < (0, 12)
# Whether the CPU's runtime treats subnormal floats as zero, whatever a program's options say.
FLUSHES_SUBNORMALS = _VERSION < (0, 12)

# The magnitudes that become subnormal as a float32, and the least normal float64.
_LEAST_SINGLE, _NORMAL_SINGLE, _NORMAL_DOUBLE = 2.0**-150, 2.0**-126, 2.0**-1022


def _collect_without_a_frame() -> None:
    """Replace JAX's hook on the collector, where a signal handler's exception would be lost."""
    collections = map(id, iter(_jax.collect_garbage, 0))
    # Handlers run only in Python's frames. This is all C, and collects for each of its arguments.
    hook = functools.partial(max, key=functools.partial(next, collections))
    names = [getattr(each, "__name__", None) for each in gc.callbacks]
    if "_xla_gc_callback" in names:
        gc.callbacks[names.index("_xla_gc_callback")] = hook


_collect_without_a_frame()


def link_libraries(code: bytes, device: Any) -> None:
    """Prepare the libraries that a serialized executable calls, which lowering it would have done.

    It would otherwise call LAPACK through a null pointer.
    """
    # A GPU's code may be compressed, so it cannot be searched.
    if device.platform != "cpu":
        gpu_solver.initialize_hybrid_kernels()
    elif b"lapack_" in code:
        lapack.prepare_lapack_call("getrf_ffi", np.dtype("float32"))


def on_device(device: Any) -> Any:
    """Return the sharding that keeps an array whole on one JAX device."""
    if hasattr(jax.sharding, "make_single_device_sharding"):
        return jax.sharding.make_single_device_sharding(device)
    return jax.sharding.SingleDeviceSharding(device)


@contextlib.contextmanager
def outside_user_settings() -> Iterator[None]:
    """Work on concrete arrays, whatever trace, mesh, guard or 64-bit setting the user has."""
    with (
        jax.enable_x64(True),
        eval_context(),
        jax.transfer_guard("allow"),
        jax.disable_jit(False),
        jax.set_mesh(None),
    ):
        yield


def compiler_options(platform: str, convolves: bool = True) -> dict[str, Any]:
    """Return the XLA options under which results are right."""
    # Without this a bfloat16 result that is widened afterwards skips its rounding.
    options: dict[str, Any] = {"xla_allow_excess_precision": False}
    # XLA has no such option for convolutions alone, so it is for the programs that hold one.
    wishes = process.settings
    if platform != "cpu" and (wishes.deterministic or (wishes.cudnn_deterministic and convolves)):
        options["xla_gpu_deterministic_ops"] = True
    if platform == "cpu" and not FLUSHES_SUBNORMALS:
        options["xla_cpu_ftz"] = False
    if platform == "cpu" and REDUCES_IN_LOOPS:
        # Fused library reductions lose NaNs, give wrong sums or crash (JAX 39103 and 39257).
        # Its convolutions are right, but slower than the ones that they replace.
        options["xla_cpu_experimental_ynn_fusion_type"] = "LIBRARY_FUSION_TYPE_INDIVIDUAL_DOT"
        # Our `reductions` pass splits long reductions better than this one does.
        options["xla_disable_hlo_passes"] = "tree_reduction_rewriter"
    return options


def would_flush(numbers: Iterable[Any]) -> bool:
    """Return whether a program on the CPU would take one of these Python numbers for zero."""
    if FLUSHES_SUBNORMALS:
        for size in map(abs, filter(None, numbers)):
            if size < _NORMAL_SINGLE and (size > _LEAST_SINGLE or size < _NORMAL_DOUBLE):
                return True
    return False


def scan_counts(params: dict[str, Any]) -> tuple[int, int]:
    """Return how many of a `scan` equation's inputs are fixed, and how many are carried."""
    if "num_consts" in params:
        return params["num_consts"], params["num_carry"]
    fixed, carried, _ = params["ft_in"].unpack()
    return len(fixed), len(carried)


def fence(array: Any) -> Any:
    """Return an array that XLA computes once and stores, and does not fuse into its users."""
    if _VERSION >= (0, 12):
        return jax.lax.optimization_barrier(array)
    with set_xla_metadata(inlineable="false"):  # Barriers are gone before fusion, but calls stay.
        return _fence(array)


@jax.jit
def _fence(array: Any) -> Any:
    return jax.lax.optimization_barrier(array)


def is_fence(equation: Any) -> bool:
    """Return whether a jaxpr equation is a call that `fence` made."""
    return bool(equation.params.get("name") == "_fence")


def materialized(update: Any) -> Any:
    """Return the data for an in-place write so that it is computed before the write begins.

    Before 0.12, XLA's CPU backend can fuse the two although the data is read from the very buffer
    that is written, as in `x[:2] = x[:2].flip(0)`.
    """
    return fence(update) if _VERSION < (0, 12) and getattr(update, "ndim", 0) else update


def uploader(kind: jax.ShapeDtypeStruct, device: Any) -> Callable[[np.ndarray], jax.Array]:
    """Return a function that puts NumPy arrays of one type on a device.

    It takes a sixth of the time of `jax.device_put`, and heeds none of the user's JAX settings.
    """
    aval, sharding = jax.core.ShapedArray(kind.shape, kind.dtype), on_device(device)
    put: Any = xla_client.batched_device_put

    def upload(host: np.ndarray) -> Any:
        if jax.config.jax_transfer_guard_host_to_device is None:  # type: ignore[attr-defined, unused-ignore]
            return put(aval, sharding, [host], [device], enable_x64=True)
        with jax.transfer_guard_host_to_device("allow"):
            return put(aval, sharding, [host], [device], enable_x64=True)

    return upload


def launch_steps(compiled: jax.stages.Compiled, count: int) -> list[Callable[[Any], Any]] | None:
    """Return C functions that, applied in turn to a list of `count` arrays, run a program.

    Calling `compiled` runs Python after the inputs are donated, where a signal handler could lose
    the results. Return None for a program that needs JAX's help, as one with callbacks does.
    """
    call = compiled._executable.unsafe_call  # type: ignore[attr-defined]
    needs_help = call.has_host_callbacks or call.has_unordered_effects or call.ordered_effects
    if needs_help or len(call.kept_var_idx) != count:
        return None
    as_arrays = operator.methodcaller("consume_with_handlers", call.out_handler.handlers)
    return [call.xla_executable.execute_sharded, as_arrays]


@contextlib.contextmanager
def making_gloo_with(make: Callable[[Callable[..., Any], Any], Any]) -> Iterator[None]:
    """Have JAX get its CPU collectives from `make(its own factory, the coordinator's client)`."""
    factory = _jax.make_gloo_tcp_collectives

    def replacement(distributed_client: Any) -> Any:
        return make(factory, distributed_client)

    jax.config.update("jax_cpu_collectives_implementation", "gloo")
    _jax.make_gloo_tcp_collectives = replacement
    try:
        yield
    finally:
        _jax.make_gloo_tcp_collectives = factory
