"""Every layer, in files that have PyTorch's names because pickled models refer to them."""

from typing import TYPE_CHECKING

from jtorch.nn.modules.activation import *
from jtorch.nn.modules.adaptive import *
from jtorch.nn.modules.batchnorm import *
from jtorch.nn.modules.channelshuffle import *
from jtorch.nn.modules.container import *
from jtorch.nn.modules.conv import *
from jtorch.nn.modules.distance import *
from jtorch.nn.modules.dropout import *
from jtorch.nn.modules.flatten import *
from jtorch.nn.modules.fold import *
from jtorch.nn.modules.instancenorm import *
from jtorch.nn.modules.linear import *
from jtorch.nn.modules.linear_cross_entropy_options import *
from jtorch.nn.modules.loss import *
from jtorch.nn.modules.module import Module as Module
from jtorch.nn.modules.normalization import *
from jtorch.nn.modules.padding import *
from jtorch.nn.modules.pixelshuffle import *
from jtorch.nn.modules.pooling import *
from jtorch.nn.modules.rnn import *
from jtorch.nn.modules.sparse import *
from jtorch.nn.modules.transformer import *
from jtorch.nn.modules.upsampling import *

if TYPE_CHECKING:  # Pyright does not see the submodules that an import binds.
    from jtorch.nn.modules import activation as activation
    from jtorch.nn.modules import adaptive as adaptive
    from jtorch.nn.modules import batchnorm as batchnorm
    from jtorch.nn.modules import channelshuffle as channelshuffle
    from jtorch.nn.modules import container as container
    from jtorch.nn.modules import conv as conv
    from jtorch.nn.modules import distance as distance
    from jtorch.nn.modules import dropout as dropout
    from jtorch.nn.modules import flatten as flatten
    from jtorch.nn.modules import fold as fold
    from jtorch.nn.modules import instancenorm as instancenorm
    from jtorch.nn.modules import lazy as lazy
    from jtorch.nn.modules import linear as linear
    from jtorch.nn.modules import loss as loss
    from jtorch.nn.modules import module as module
    from jtorch.nn.modules import normalization as normalization
    from jtorch.nn.modules import padding as padding
    from jtorch.nn.modules import pixelshuffle as pixelshuffle
    from jtorch.nn.modules import pooling as pooling
    from jtorch.nn.modules import rnn as rnn
    from jtorch.nn.modules import sparse as sparse
    from jtorch.nn.modules import transformer as transformer
    from jtorch.nn.modules import upsampling as upsampling
    from jtorch.nn.modules import utils as utils


__all__ = [
    "CELU", "ELU", "GELU", "GLU", "GRU", "LSTM", "RNN", "SELU", "AdaptiveAvgPool1d",
    "AdaptiveAvgPool2d", "AdaptiveAvgPool3d", "AdaptiveLogSoftmaxWithLoss", "AdaptiveMaxPool1d",
    "AdaptiveMaxPool2d", "AdaptiveMaxPool3d", "AlphaDropout", "AvgPool1d", "AvgPool2d", "AvgPool3d",
    "BCELoss", "BCEWithLogitsLoss", "BatchNorm1d", "BatchNorm2d", "BatchNorm3d", "Bilinear",
    "CTCLoss", "ChannelShuffle", "CircularPad1d", "CircularPad2d", "CircularPad3d", "ConstantPad1d",
    "ConstantPad2d", "ConstantPad3d", "Conv1d", "Conv2d", "Conv3d", "ConvTranspose1d",
    "ConvTranspose2d", "ConvTranspose3d", "CosineEmbeddingLoss", "CosineSimilarity",
    "CrossEntropyLoss", "CrossMapLRN2d", "Dropout", "Dropout1d", "Dropout2d", "Dropout3d",
    "Embedding", "EmbeddingBag", "FeatureAlphaDropout", "Flatten", "Fold", "FractionalMaxPool2d",
    "FractionalMaxPool3d", "GRUCell", "GaussianNLLLoss", "GroupNorm", "Hardshrink", "Hardsigmoid",
    "Hardswish", "Hardtanh", "HingeEmbeddingLoss", "HuberLoss", "Identity", "InstanceNorm1d",
    "InstanceNorm2d", "InstanceNorm3d", "KLDivLoss", "L1Loss", "LPPool1d", "LPPool2d", "LPPool3d",
    "LSTMCell", "LayerNorm", "LazyBatchNorm1d", "LazyBatchNorm2d", "LazyBatchNorm3d", "LazyConv1d",
    "LazyConv2d", "LazyConv3d", "LazyConvTranspose1d", "LazyConvTranspose2d", "LazyConvTranspose3d",
    "LazyInstanceNorm1d", "LazyInstanceNorm2d", "LazyInstanceNorm3d", "LazyLinear", "LeakyReLU",
    "Linear", "LinearCrossEntropyLoss", "LinearCrossEntropyOptions", "LocalResponseNorm",
    "LogSigmoid", "LogSoftmax", "MSELoss", "MarginRankingLoss", "MaxPool1d", "MaxPool2d",
    "MaxPool3d", "MaxUnpool1d", "MaxUnpool2d", "MaxUnpool3d", "Mish", "Module", "ModuleDict",
    "ModuleList", "MultiLabelMarginLoss", "MultiLabelSoftMarginLoss", "MultiMarginLoss",
    "MultiheadAttention", "NLLLoss", "NLLLoss2d", "PReLU", "PairwiseDistance", "ParameterDict",
    "ParameterList", "PixelShuffle", "PixelUnshuffle", "PoissonNLLLoss", "RMSNorm", "RNNBase",
    "RNNCell", "RNNCellBase", "RReLU", "ReLU", "ReLU6", "ReflectionPad1d", "ReflectionPad2d",
    "ReflectionPad3d", "ReplicationPad1d", "ReplicationPad2d", "ReplicationPad3d", "Sequential",
    "SiLU", "Sigmoid", "SmoothL1Loss", "SoftMarginLoss", "Softmax", "Softmax2d", "Softmin",
    "Softplus", "Softshrink", "Softsign", "Tanh", "Tanhshrink", "Threshold", "Transformer",
    "TransformerDecoder", "TransformerDecoderLayer", "TransformerEncoder",
    "TransformerEncoderLayer", "TripletMarginLoss", "TripletMarginWithDistanceLoss", "Unflatten",
    "Unfold", "Upsample", "UpsamplingBilinear2d", "UpsamplingNearest2d", "ZeroPad1d", "ZeroPad2d",
    "ZeroPad3d",
]  # fmt: skip
