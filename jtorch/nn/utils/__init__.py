"""Tools that work on modules, their parameters and their gradients."""

from typing import TYPE_CHECKING, Any

from jtorch._core.lazy import submodule as _submodule
from jtorch.nn.utils import parametrizations as parametrizations
from jtorch.nn.utils import parametrize as parametrize
from jtorch.nn.utils import rnn as rnn
from jtorch.nn.utils.clip_grad import clip_grad_norm as clip_grad_norm
from jtorch.nn.utils.clip_grad import clip_grad_norm_ as clip_grad_norm_
from jtorch.nn.utils.clip_grad import clip_grad_value_ as clip_grad_value_
from jtorch.nn.utils.clip_grad import clip_grads_with_norm_ as clip_grads_with_norm_
from jtorch.nn.utils.clip_grad import get_total_norm as get_total_norm
from jtorch.nn.utils.convert_parameters import parameters_to_vector as parameters_to_vector
from jtorch.nn.utils.convert_parameters import vector_to_parameters as vector_to_parameters
from jtorch.nn.utils.fusion import fuse_conv_bn_eval as fuse_conv_bn_eval
from jtorch.nn.utils.fusion import fuse_conv_bn_weights as fuse_conv_bn_weights
from jtorch.nn.utils.fusion import fuse_linear_bn_eval as fuse_linear_bn_eval
from jtorch.nn.utils.fusion import fuse_linear_bn_weights as fuse_linear_bn_weights
from jtorch.nn.utils.init import skip_init as skip_init
from jtorch.nn.utils.spectral_norm import remove_spectral_norm as remove_spectral_norm
from jtorch.nn.utils.spectral_norm import spectral_norm as spectral_norm
from jtorch.nn.utils.weight_norm import remove_weight_norm as remove_weight_norm
from jtorch.nn.utils.weight_norm import weight_norm as weight_norm

if TYPE_CHECKING:
    from jtorch.nn.utils import clip_grad as clip_grad
    from jtorch.nn.utils import convert_parameters as convert_parameters
    from jtorch.nn.utils import fusion as fusion
    from jtorch.nn.utils import init as init
    from jtorch.nn.utils import prune as prune
    from jtorch.nn.utils import stateless as stateless
else:

    def __getattr__(name: str) -> Any:
        return _submodule(__name__, name)
