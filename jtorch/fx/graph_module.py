"""A module whose `forward` is generated from a graph."""

from __future__ import annotations

import copy
import itertools
import pickle
import sys
import textwrap
import weakref
from collections.abc import Callable, Mapping
from typing import Any, Self

from jtorch import Tensor
from jtorch._core.generated_code import compile_with_source, forget_source
from jtorch.fx.graph import Graph, PythonCode, fetch_attribute
from jtorch.nn import Module, Parameter

_USER_PRESERVED_ATTRIBUTES_KEY = "_user_preserved_attributes"

_file_numbers = itertools.count()


class GraphModule(Module):
    """Runs a graph. After editing the graph, call `recompile`.

    Args:
        root: a module, or a dict by dotted path, with the modules and tensors that the graph names.
            They are shared, not copied.
        graph: what `forward` does.
        class_name: the name under which the module prints.
    """

    _graph: Graph

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        # `forward` belongs to a class, where tracers look for it, so each instance has its own.
        base = vars(cls).get("_declared_class", cls)
        own = type(base.__name__, (base,), {"_declared_class": base, "__module__": base.__module__})
        return object.__new__(own)

    def __init__(
        self, root: Module | Mapping[str, Any], graph: Graph, class_name: str = "GraphModule"
    ) -> None:
        super().__init__()
        type(self).__name__ = class_name
        paths = [node.target for node in graph.nodes if node.op in ("get_attr", "call_module")]
        if isinstance(root, Module):
            self.training = root.training
            for path in paths:
                _copy_attr(root, self, path)
        elif isinstance(root, Mapping):
            if missing := [path for path in paths if path not in root]:
                raise RuntimeError(f"The graph has the targets {missing}, which `root` lacks")
            for path in sorted(paths, key=lambda path: path.count(".")):  # Parents come first.
                _assign_attr(root[path], self, path)
        else:
            raise RuntimeError(f"Unsupported type {type(root).__name__} passed for root!")
        self.graph = graph
        self.meta: dict[str, Any] = {}

    @property
    def graph(self) -> Graph:
        """The graph. Assigning one recompiles."""
        return self._graph

    @graph.setter
    def graph(self, graph: Graph) -> None:
        if not isinstance(graph, Graph):
            raise AssertionError(f"Expected a Graph instance, but got {type(graph)}")
        self._graph, graph.owning_module = graph, self
        self.recompile()

    @property
    def code(self) -> str:
        """The source of `forward`."""
        return self._code

    def recompile(self) -> PythonCode:
        """Generate `forward` again from the graph."""
        code = self._graph.python_code("self")
        self._code, type(self).forward = code.src, _compiled(code)
        return code

    def add_submodule(self, target: str, m: Module) -> bool:
        """Put a module at a dotted path. Return False if something else is in the way."""
        found = _parent_at(self, target)
        if found is not None:
            found.add_module(target.rpartition(".")[2], m)
        return found is not None

    def delete_submodule(self, target: str) -> bool:
        """Remove the module at a dotted path, and return whether there was one."""
        path, _, name = target.rpartition(".")
        try:
            self.get_submodule(target)
        except AttributeError:
            return False
        delattr(self.get_submodule(path), name)
        return True

    def delete_all_unused_submodules(self) -> None:
        """Remove the modules that no node calls, reads, or reaches through."""
        used = [f"{n.target}." for n in self._graph.nodes if n.op in ("get_attr", "call_module")]
        for path, _ in list(self.named_modules(remove_duplicate=False))[1:]:
            if not any(each.startswith(f"{path}.") or path.startswith(each) for each in used):
                self.delete_submodule(path)

    def print_readable(self, print_output: bool = True) -> str:
        """Return the code as a class, with those of the graph modules inside it, and print it."""
        inner = [m.print_readable(False) for m in self.children() if isinstance(m, GraphModule)]
        body = textwrap.indent("\n".join([self.code, *inner]), "    ")
        text = f"class {type(self).__name__}(torch.nn.Module):\n{body}"
        if print_output:
            print(text)
        return text

    def __str__(self) -> str:
        return f"{self!r}\n\n{self.code}"

    def __reduce__(self) -> tuple[Any, ...]:
        return _blank, (self._declared_class, type(self).__name__), self.__getstate__()

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self.graph = self._graph

    def __copy__(self) -> Self:
        twin = _blank(self._declared_class, type(self).__name__)
        state = self.__getstate__()
        stores = {name: copy.copy(state[name]) for name in ("_parameters", "_buffers", "_modules")}
        twin.__setstate__(state | stores)
        return twin


def _blank(cls: type[GraphModule], name: str) -> Any:
    made = cls.__new__(cls)
    type(made).__name__ = name
    return made


def _compiled(code: PythonCode) -> Callable[..., Any]:
    """Return the function, with its lines on record for tracebacks and `inspect`."""
    name, namespace = f"<fx forward {next(_file_numbers)}>", dict(code.globals)
    exec(compile_with_source(code.src, name), namespace)
    weakref.finalize(namespace["forward"], forget_source, name)
    return namespace["forward"]


def _parent_at(root: Module, path: str) -> Module | None:
    """Return the module that holds the end of a dotted path, adding empty ones on the way."""
    for name in path.split(".")[:-1]:
        if getattr(root, name, None) is None:
            setattr(root, name, Module())
        root = getattr(root, name)
        if not isinstance(root, Module):
            return None
    return root


def _assign_attr(from_obj: Any, to_module: Module, target: str) -> None:
    parent, name = _parent_at(to_module, target), target.rpartition(".")[2]
    if parent is None or getattr(parent, name, None) is from_obj:  # It came with its parent.
        return
    if isinstance(from_obj, Tensor) and not isinstance(from_obj, Parameter):
        parent.register_buffer(name, from_obj)
    else:
        setattr(parent, name, from_obj)


def _copy_attr(from_module: Module, to_module: Module, target: str) -> None:
    """Share what one module has at a dotted path with another."""
    _assign_attr(fetch_attribute(from_module, target), to_module, target)


class _CodeOnlyModule(Module):
    """A module with given attributes, from which a GraphModule can be made."""

    def __init__(self, body: dict[str, Any]) -> None:
        self.__setstate__(body)


def reduce_graph_module(body: dict[str, Any], import_block: str) -> GraphModule:
    """Rebuild a module that PyTorch pickled as source. This runs it, so safe loading refuses."""
    from jtorch.fx._symbolic_trace import Tracer

    if sys.modules.get("torch") is not sys.modules["jtorch"]:
        raise pickle.UnpicklingError(
            "load: PyTorch saves a GraphModule as source that imports torch. Call "
            "install_as_torch() first."
        )
    namespace: dict[str, Any] = {}
    # The source begins by calling `wrap` on the functions that are to stay whole.
    exec(f"{import_block}\n{body['_code']}", namespace)
    root = type("Source", (_CodeOnlyModule,), {"forward": namespace["forward"]})(body)
    tracer = type("Shallow", (Tracer,), {"is_leaf_module": lambda *_: True})()
    tracer.proxy_buffer_attributes = True
    made = _blank(GraphModule, body.get("_graphmodule_cls_name", "GraphModule"))
    made.__setstate__(vars(root) | {"_graph": tracer.trace(root), "meta": {}})
    return made
