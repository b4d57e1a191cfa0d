"""Top-level functions that PyTorch also offers under this name."""

from jtorch import atleast_1d as atleast_1d
from jtorch import atleast_2d as atleast_2d
from jtorch import atleast_3d as atleast_3d
from jtorch import block_diag as block_diag
from jtorch import broadcast_shapes as broadcast_shapes
from jtorch import broadcast_tensors as broadcast_tensors
from jtorch import cartesian_prod as cartesian_prod
from jtorch import cdist as cdist
from jtorch import chain_matmul as chain_matmul
from jtorch import einsum as einsum
from jtorch import istft as istft
from jtorch import lu as lu
from jtorch import meshgrid as meshgrid
from jtorch import norm as norm
from jtorch import pca_lowrank as pca_lowrank
from jtorch import split as split
from jtorch import stft as stft
from jtorch import svd_lowrank as svd_lowrank
from jtorch import tensordot as tensordot
from jtorch import unique as unique
from jtorch import unique_consecutive as unique_consecutive
from jtorch import unravel_index as unravel_index
