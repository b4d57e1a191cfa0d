"""Transforms of functions, which nest freely: gradients, Jacobians and vectorisation."""

from jtorch._core.naming import publish as _publish
from jtorch.func._batching import vmap as vmap
from jtorch.func._derivatives import grad as grad
from jtorch.func._derivatives import grad_and_value as grad_and_value
from jtorch.func._derivatives import jvp as jvp
from jtorch.func._derivatives import linearize as linearize
from jtorch.func._derivatives import vjp as vjp
from jtorch.func._jacobians import hessian as hessian
from jtorch.func._jacobians import jacfwd as jacfwd
from jtorch.func._jacobians import jacrev as jacrev
from jtorch.func._modules import functional_call as functional_call
from jtorch.func._modules import replace_all_batch_norm_modules_ as replace_all_batch_norm_modules_
from jtorch.func._modules import stack_module_state as stack_module_state

_publish(__name__)
