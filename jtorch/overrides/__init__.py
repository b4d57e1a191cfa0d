"""`__torch_function__`: how tensor subclasses, other types and modes take over calls."""

from jtorch._core.naming import publish as _publish
from jtorch.overrides._guards import TorchFunctionMode as TorchFunctionMode
from jtorch.overrides._guards import get_overridable_functions as get_overridable_functions
from jtorch.overrides._guards import resolve_name as resolve_name
from jtorch.overrides._protocol import disable_subclasses as disable_subclasses
from jtorch.overrides._protocol import disable_torch_function as disable_torch_function
from jtorch.overrides._protocol import get_default_nowrap_functions as get_default_nowrap_functions
from jtorch.overrides._protocol import handle_torch_function as handle_torch_function
from jtorch.overrides._protocol import has_torch_function as has_torch_function
from jtorch.overrides._protocol import has_torch_function_unary as has_torch_function_unary
from jtorch.overrides._protocol import has_torch_function_variadic as has_torch_function_variadic
from jtorch.overrides._protocol import is_tensor_like as is_tensor_like
from jtorch.overrides._protocol import ordinary as ordinary
from jtorch.overrides._protocol import wrap_torch_function as wrap_torch_function

_publish(__name__)
