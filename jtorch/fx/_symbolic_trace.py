"""Runs a module's `forward` on proxies to make its graph."""

import functools
import inspect
import itertools
import math
import threading
from collections.abc import Callable, Iterable
from types import FunctionType, ModuleType
from typing import Any

import jtorch
from jtorch import Tensor
from jtorch.fx._patching import Patcher as _Patcher
from jtorch.fx._patching import autowrap_check as _autowrap_check
from jtorch.fx._patching import patch_wrapped_functions as _patch_wrapped_functions
from jtorch.fx._patching import wrap
from jtorch.fx.graph import Graph
from jtorch.fx.graph_module import GraphModule
from jtorch.fx.node import Argument, has_side_effect
from jtorch.fx.proxy import ParameterProxy, Proxy, TracerBase
from jtorch.nn import Module, Parameter, Sequential

# Packages that write their own `Tracer.trace` take its parts from here, the private ones too.
__all__ = ["PH", "Tracer", "is_fx_tracing", "symbolic_trace", "wrap"]

_Function = Callable[..., Any]

_STARS: dict[Any, str] = {
    inspect.Parameter.VAR_POSITIONAL: "*",
    inspect.Parameter.VAR_KEYWORD: "**",
}

_orig_module_call: _Function = Module.__call__
_orig_module_getattr = Module.__getattr__
# A trace patches Module for the whole process, so two threads take turns.
_lock = threading.RLock()
_tracing_threads: list[int] = []


class PHBase:
    """Marks the part of a concrete argument that stays symbolic."""

    def __repr__(self) -> str:
        return "PH"


PH = PHBase()


class ScriptObject:
    """An instance of a native class. There are none."""


def compatibility(is_backward_compatible: bool) -> Callable[[Any], Any]:
    """Return a decorator that leaves its function as it is. It labels PyTorch's stable API."""
    return lambda function: function


def is_fx_tracing() -> bool:
    """Return whether this thread is tracing."""
    return threading.get_ident() in _tracing_threads


is_fx_symbolic_tracing = is_fx_tracing


@has_side_effect
def _assert_is_none(value: Any, message: str) -> None:
    jtorch._assert(value is None, message)


class Tracer(TracerBase):
    """Traces modules and functions. Override `is_leaf_module` to choose which stay whole.

    Args:
        autowrap_modules: Python modules whose functions are recorded, as if under `wrap`.
        autowrap_functions: further such functions.
        param_shapes_constant: give parameters' real sizes, so that code may branch on them.
    """

    root: Module

    def __init__(
        self,
        autowrap_modules: Iterable[ModuleType] = (math,),
        autowrap_functions: Iterable[_Function] = (),
        param_shapes_constant: bool = False,
    ) -> None:
        self._autowrap_search = list(autowrap_modules)
        members = [each for module in self._autowrap_search for each in vars(module).items()]
        functions = [each for name, each in members if callable(each) and name[0] != "_"]
        self._autowrap_function_ids = set(map(id, (*functions, *autowrap_functions)))
        self.param_shapes_constant = param_shapes_constant
        self.submodule_paths: dict[Module, str] | None = None
        self.tensor_attrs: dict[Tensor, str] = {}
        self.module_stack = self.module_stack.copy()

    def is_leaf_module(self, m: Module, module_qualified_name: str) -> bool:
        """Return whether a module's call is one node. Those of `nn` are, except Sequential."""
        return type(m).__module__.startswith("jtorch.nn") and not isinstance(m, Sequential)

    def path_of_module(self, mod: Module) -> str:
        """Return a module's dotted path from the root."""
        paths = self.submodule_paths or {each: path for path, each in self.root.named_modules()}
        if mod not in paths:
            raise NameError(f"The {type(mod).__name__} module is not installed as a submodule")
        return paths[mod]

    def call_module(
        self, m: Module, forward: _Function, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Any:
        """Record the call of a leaf, or trace through any other module by calling `forward`."""
        path, outer = self.path_of_module(m), self.module_stack
        self.module_stack = outer | {path: (path, type(m))}
        try:
            if self.is_leaf_module(m, path):
                return self.create_proxy("call_module", path, args, kwargs)
            return forward(*args, **kwargs)
        finally:
            self.module_stack = outer

    def getattr(self, attr: str, attr_val: Any, parameter_proxy_cache: dict[str, Proxy]) -> Any:
        """Return what traced code gets for a module's member: for a parameter, its proxy."""
        is_proxied = isinstance(attr_val, Tensor if self.proxy_buffer_attributes else Parameter)
        path = self._path_of_tensor(attr_val) if is_proxied else None
        if path is None:
            return attr_val
        if path not in parameter_proxy_cache:
            proxy = self.create_proxy("get_attr", path, (), {})
            if self.param_shapes_constant:
                proxy = ParameterProxy(self, proxy.node, path, attr_val)
            parameter_proxy_cache[path] = proxy
        return parameter_proxy_cache[path]

    def _path_of_tensor(self, tensor: Tensor) -> str | None:
        if tensor not in self.tensor_attrs:
            for path, each in (*self.root.named_parameters(), *self.root.named_buffers()):
                self.tensor_attrs[each] = path
        return self.tensor_attrs.get(tensor)

    def get_fresh_qualname(self, prefix: str) -> str:
        """Return a name that the root has no attribute of."""
        names = (f"{prefix}{count}" for count in itertools.count())
        return next(name for name in names if not hasattr(self.root, name))

    def create_arg(self, a: Any) -> Argument:
        """Also turn a tensor or a module into a read of it. The root gains tensors it lacks."""
        if isinstance(a, Module):
            return self.create_node("get_attr", self.path_of_module(a), (), {})
        if not isinstance(a, Tensor):
            return super().create_arg(a)
        if (path := self._path_of_tensor(a)) is None:
            if isinstance(a, Parameter):
                raise NameError("parameter is not a member of this module")
            path = self.tensor_attrs[a] = self.get_fresh_qualname("_tensor_constant")
            setattr(self.root, path, a)
        return self.create_node("get_attr", path, (), {})

    def create_args_for_root(
        self, root_fn: _Function, is_module: bool, concrete_args: dict[str, Any] | None = None
    ) -> tuple[_Function, list[Any]]:
        """Add a placeholder for each parameter. Return a function, and the arguments to call it."""
        parameters = list(inspect.signature(root_fn).parameters.values())[is_module:]
        concrete = concrete_args or {}
        if not isinstance(concrete, dict):
            concrete = {each.name: value for each, value in zip(parameters, concrete, strict=True)}
        args, kwargs = [self.root] * is_module, {}
        for each in parameters:
            value = self._placeholder(each, each.name in concrete)
            if each.name in concrete:
                value = self._specialized(value, concrete[each.name], each.name)
            if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD):
                args.append(value)
            else:
                kwargs[each.name] = value
        if not kwargs:
            return root_fn, args
        return functools.wraps(root_fn)(functools.partial(_by_name(root_fn), **kwargs)), args

    def _placeholder(self, parameter: inspect.Parameter, is_concrete: bool) -> Any:
        stars = _STARS.get(parameter.kind, "")
        default = () if parameter.default is parameter.empty else (parameter.default,)
        kind = None if parameter.annotation is parameter.empty else parameter.annotation
        name = f"{parameter.name}_1" if is_concrete else None
        proxy = self.create_proxy("placeholder", stars + parameter.name, (), {}, name, kind)
        proxy.node.args = default
        return proxy

    def _specialized(self, proxy: Any, value: Any, name: str) -> Any:
        """Return a concrete argument with proxies for each PH in it, and guard its constants."""
        if isinstance(value, PHBase):
            return proxy
        if isinstance(value, dict):
            return {key: self._specialized(proxy[key], each, name) for key, each in value.items()}
        if isinstance(value, tuple | list):
            items = [self._specialized(proxy[at], each, name) for at, each in enumerate(value)]
            return getattr(value, "_make", type(value))(items)
        message = f"{name} has been specialized to have value {value} but got another value"
        if value is None:
            self.create_proxy("call_function", _assert_is_none, (proxy, message), {})
        elif isinstance(value, int | float | str):
            jtorch._assert(proxy == value, message)
        return value

    def trace(self, root: Module | _Function, concrete_args: dict[str, Any] | None = None) -> Graph:
        """Return the graph of a module or a function. `concrete_args` fixes some arguments."""
        is_module = isinstance(root, Module)
        self.root = root if isinstance(root, Module) else Module()
        function = getattr(type(root), self.traced_func_name) if is_module else root
        self.graph = Graph(tracer_cls=type(self))
        modules = list(self.root.named_modules())
        self.submodule_paths = {module: path for path, module in modules}
        self.tensor_attrs = {
            each: f"{path}.{name}" if path else name
            for path, module in modules
            for name, each in vars(module).items()
            if isinstance(each, Tensor)
        }
        with _lock, _Patcher() as patcher:
            _tracing_threads.append(threading.get_ident())
            patcher.callback(_tracing_threads.pop)
            called, args = self.create_args_for_root(function, is_module, concrete_args)
            self._patch_modules(patcher)
            _patch_wrapped_functions(patcher)
            for namespace in (_globals_of(function), *map(vars, self._autowrap_search)):
                _autowrap_check(patcher, namespace, self._autowrap_function_ids)
            result = self.create_arg(called(*args))
        kind = getattr(function, "__annotations__", {}).get("return")
        self.create_node("output", "output", (result,), {}, type_expr=kind)
        self.submodule_paths = None
        return self.graph

    def _patch_modules(self, patcher: _Patcher) -> None:
        proxies: dict[str, Proxy] = {}

        def read_member(module: Module, name: str) -> Any:
            found = _orig_module_getattr(module, name)
            return self.getattr(name, found, proxies) if is_fx_tracing() else found

        def call(module: Module, /, *args: Any, **kwargs: Any) -> Any:
            forward = functools.partial(_orig_module_call, module)
            if not is_fx_tracing():
                return forward(*args, **kwargs)
            _autowrap_check(patcher, _globals_of(module.forward), self._autowrap_function_ids)
            return self.call_module(module, forward, args, kwargs)

        patcher.patch_method(Module, "__getattr__", read_member)
        patcher.patch_method(Module, "__call__", call)


def _globals_of(function: _Function) -> dict[str, Any]:
    return getattr(inspect.unwrap(function), "__globals__", {})


def _by_name(function: _Function) -> _Function:
    """Return a function whose `*args` and `**kwargs` are plain parameters, which take proxies."""
    code = getattr(function, "__code__", None)
    flags = 0 if code is None else code.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS)
    if code is None or not flags:
        return function
    if (inner := inspect.unwrap(function)) is not function:
        if any(each.kind in _STARS for each in inspect.signature(inner).parameters.values()):
            raise NotImplementedError(
                f"{inner.__qualname__} has both a decorator and *args or **kwargs, so it cannot be "
                "the root of a trace. Call it from a function that names its arguments."
            )
        return function
    # Their variables come right after those of the keyword-only parameters.
    count = code.co_kwonlyargcount + flags.bit_count()
    code = code.replace(co_flags=code.co_flags & ~flags, co_kwonlyargcount=count)
    return FunctionType(code, function.__globals__, closure=function.__closure__)


def symbolic_trace(
    root: Module | _Function, concrete_args: dict[str, Any] | None = None
) -> GraphModule:
    """Return a module that does what `root` does, by a graph of its calls.

    Python's own control flow runs once, now, so it cannot depend on the inputs.

    Args:
        root: a module or a function.
        concrete_args: values for the arguments that control flow does depend on. Within a
            container, `PH` marks an item that stays symbolic.

    Example:
        >>> traced = torch.fx.symbolic_trace(lambda x: torch.relu(x + 1))
        >>> print(traced.code.strip())
        def forward(self, x):
            add = x + 1;  x = None
            relu = torch.relu(add);  add = None
            return relu
    """
    tracer = Tracer()
    graph = tracer.trace(root, concrete_args)
    name = type(root).__name__ if isinstance(root, Module) else root.__name__
    return GraphModule(tracer.root, graph, name)
