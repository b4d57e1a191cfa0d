"""Exchanging arrays with other libraries through DLPack."""

from jtorch.interop.arrays import from_dlpack as from_dlpack
from jtorch.interop.arrays import to_dlpack as to_dlpack
