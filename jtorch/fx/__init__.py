"""Traces a module into a graph of its calls, which can be edited and turned back into Python."""

from typing import TYPE_CHECKING, Any

from jtorch._core.lazy import submodule as _submodule
from jtorch._core.naming import publish as _publish
from jtorch.fx._patching import wrap as wrap
from jtorch.fx._symbolic_trace import PH as PH
from jtorch.fx._symbolic_trace import Tracer as Tracer
from jtorch.fx._symbolic_trace import symbolic_trace as symbolic_trace
from jtorch.fx.graph import Graph as Graph
from jtorch.fx.graph_module import GraphModule as GraphModule
from jtorch.fx.interpreter import Interpreter as Interpreter
from jtorch.fx.interpreter import Transformer as Transformer
from jtorch.fx.node import Node as Node
from jtorch.fx.node import has_side_effect as has_side_effect
from jtorch.fx.node import map_arg as map_arg
from jtorch.fx.proxy import Proxy as Proxy
from jtorch.fx.subgraph_rewriter import replace_pattern as replace_pattern

_publish(__name__)

if TYPE_CHECKING:
    from jtorch.fx import passes as passes
else:

    def __getattr__(name: str) -> Any:
        return _submodule(__name__, name)
