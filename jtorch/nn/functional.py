"""Layers, activations and losses as functions."""

from jtorch._ops.elementwise.powers import sigmoid as sigmoid
from jtorch._ops.elementwise.trigonometry import tanh as tanh
from jtorch._ops.linalg.distances import pdist as pdist
from jtorch._ops.nn.activation import *
from jtorch._ops.nn.attention import *
from jtorch._ops.nn.classification import *
from jtorch._ops.nn.convolution import *
from jtorch._ops.nn.ctc import *
from jtorch._ops.nn.dropout import *
from jtorch._ops.nn.embedding import *
from jtorch._ops.nn.grid_sampling import *
from jtorch._ops.nn.interpolation import *
from jtorch._ops.nn.linear import *
from jtorch._ops.nn.margins import *
from jtorch._ops.nn.multihead import *
from jtorch._ops.nn.normalization import *
from jtorch._ops.nn.padding import *
from jtorch._ops.nn.patches import *
from jtorch._ops.nn.pooling import *
from jtorch._ops.nn.regression import *
from jtorch._ops.nn.similarity import *
from jtorch._ops.nn.softmax import *
from jtorch._ops.nn.unpooling import *
from jtorch._ops.nn.vocabulary import *
from jtorch._tensor import export_overridable as _export_overridable

_export_overridable(__name__)
