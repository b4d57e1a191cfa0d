"""Top-level functions that PyTorch also offers under this name."""

from jtorch._ops import atleast_1d as atleast_1d
from jtorch._ops import atleast_2d as atleast_2d
from jtorch._ops import atleast_3d as atleast_3d
from jtorch._ops import block_diag as block_diag
from jtorch._ops import broadcast_shapes as broadcast_shapes
from jtorch._ops import broadcast_tensors as broadcast_tensors
from jtorch._ops import cartesian_prod as cartesian_prod
from jtorch._ops import cdist as cdist
from jtorch._ops import chain_matmul as chain_matmul
from jtorch._ops import einsum as einsum
from jtorch._ops import istft as istft
from jtorch._ops import lu as lu
from jtorch._ops import meshgrid as meshgrid
from jtorch._ops import norm as norm
from jtorch._ops import pca_lowrank as pca_lowrank
from jtorch._ops import split as split
from jtorch._ops import stft as stft
from jtorch._ops import svd_lowrank as svd_lowrank
from jtorch._ops import tensordot as tensordot
from jtorch._ops import unique as unique
from jtorch._ops import unique_consecutive as unique_consecutive
from jtorch._ops import unravel_index as unravel_index
