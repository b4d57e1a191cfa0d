"""Working with JAX in both directions."""

from jtorch.interop.arrays import from_dlpack as from_dlpack
from jtorch.interop.arrays import from_jax as from_jax
from jtorch.interop.arrays import to_dlpack as to_dlpack
from jtorch.interop.arrays import to_jax as to_jax
