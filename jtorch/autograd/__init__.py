"""Automatic differentiation."""

from jtorch._tensor.gradients import backward as backward
from jtorch.autograd.differentiate import grad as grad
from jtorch.autograd.grad_mode import enable_grad as enable_grad
from jtorch.autograd.grad_mode import inference_mode as inference_mode
from jtorch.autograd.grad_mode import no_grad as no_grad
from jtorch.autograd.grad_mode import set_grad_enabled as set_grad_enabled
