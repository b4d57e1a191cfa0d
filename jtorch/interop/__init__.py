"""Working with JAX in both directions."""

from jtorch.interop.arrays import from_dlpack as from_dlpack
from jtorch.interop.arrays import from_jax as from_jax
from jtorch.interop.arrays import to_dlpack as to_dlpack
from jtorch.interop.arrays import to_jax as to_jax
from jtorch.interop.ops import from_jax_function as from_jax_function
from jtorch.interop.pure import to_jax_function as to_jax_function
from jtorch.interop.pure import to_jax_module as to_jax_module
