"""Automatic differentiation."""

from typing import TYPE_CHECKING, Any

from jtorch._core.lazy import submodule as _submodule
from jtorch._core.naming import publish as _publish
from jtorch.autograd.anomaly_mode import detect_anomaly as detect_anomaly
from jtorch.autograd.anomaly_mode import set_detect_anomaly as set_detect_anomaly
from jtorch.autograd.differentiate import backward as backward
from jtorch.autograd.differentiate import grad as grad
from jtorch.autograd.function import Function as Function
from jtorch.autograd.grad_mode import enable_grad as enable_grad
from jtorch.autograd.grad_mode import inference_mode as inference_mode
from jtorch.autograd.grad_mode import is_multithreading_enabled as is_multithreading_enabled
from jtorch.autograd.grad_mode import no_grad as no_grad
from jtorch.autograd.grad_mode import set_grad_enabled as set_grad_enabled
from jtorch.autograd.grad_mode import set_multithreading_enabled as set_multithreading_enabled
from jtorch.autograd.gradcheck import gradcheck as gradcheck
from jtorch.autograd.gradcheck import gradgradcheck as gradgradcheck
from jtorch.autograd.variable import Variable as Variable


def kineto_available() -> bool:
    """Return False: the profiler is jtorch's own."""
    return False


if TYPE_CHECKING:
    from jtorch.autograd import anomaly_mode as anomaly_mode
    from jtorch.autograd import forward_ad as forward_ad
    from jtorch.autograd import function as function
    from jtorch.autograd import functional as functional
    from jtorch.autograd import grad_mode as grad_mode
    from jtorch.autograd import graph as graph
    from jtorch.autograd import profiler as profiler
    from jtorch.autograd import variable as variable
else:

    def __getattr__(name: str) -> Any:
        return _submodule(__name__, name)


_publish(__name__)
