"""Traces have PyTorch's nodes, and the modules made from them its values and gradients."""

import importlib
import inspect
import io
import math

import pytest
import torch as pytorch

import jtorch
from tests.helpers import assert_close, both, script


def network(torch):
    nn, F = torch.nn, torch.nn.functional

    class Block(nn.Module):
        def __init__(self):
            super().__init__()
            self.layers = nn.Sequential(nn.Linear(4, 4), nn.ReLU())
            self.gain = nn.Parameter(torch.rand(4))
            self.register_buffer("shift", torch.rand(4))

        def forward(self, x):
            return self.shift + self.layers(x) * self.gain

    class Network(nn.Module):
        def __init__(self):
            super().__init__()
            self.blocks = nn.ModuleDict({"first-One": Block(), "secondOne": Block()})
            self.table = torch.rand(4)

        def forward(self, input, scale=2.0, *, bias=None):
            rows, columns = input.shape
            for block in self.blocks.values():
                input = block(input) + self.table
            y = F.layer_norm(input, (4,)) / math.sqrt(columns) + torch.arange(4)
            y = torch.einsum("ij,kj->ik", [y, y]).T[..., :rows, None]
            y = torch.cat([F.softmax(y, 0), -abs(y)], dim=1).view(rows, -1)
            return {"y": F.dropout(y, 0.0) * scale, "norm": torch.linalg.vector_norm(y)}

    torch.manual_seed(0)
    return Network()


def outline(graph):
    def plain(node):
        target = node.target if isinstance(node.target, str) else None
        return node.op, node.name, target, str(node.args), str(node.kwargs), str(list(node.users))

    return [*map(plain, graph.nodes)]


def test_a_trace_has_the_same_nodes_state_values_and_gradients():
    def program(torch):
        traced = torch.fx.symbolic_trace(network(torch))
        result = traced(torch.rand(3, 4), scale=3.0)
        (result["y"].square().sum() + result["norm"]).backward()
        grads = {name: each.grad for name, each in traced.named_parameters()}
        stacks = [list(node.meta.get("nn_module_stack", ())) for node in traced.graph.nodes]
        return outline(traced.graph), stacks, traced.state_dict(), result, grads

    assert_close(*both(program), tol=1e-4)


def test_a_graph_prints_alike():
    def program(torch):
        def function(x: torch.Tensor, y=1):
            return torch.add(x, y).clamp(min=0.5)[0], [x.shape]

        return str(torch.fx.symbolic_trace(function).graph)

    assert_close(*both(program))


def test_the_layer_functions_take_the_same_arguments_by_keyword():
    def keywords(torch, name):
        function = getattr(torch.nn.functional, name)
        parameters = inspect.signature(getattr(jtorch.nn.functional, name)).parameters.values()
        _, *rest = (each for each in parameters if each.kind is each.POSITIONAL_OR_KEYWORD)
        defaults = [1 if each.default is each.empty else each.default for each in rest]
        graph = torch.fx.symbolic_trace(lambda x: function(x, *defaults)).graph
        return list(list(graph.nodes)[1].kwargs)

    for name in ("dropout", "relu", "softmax", "interpolate", "pad", "layer_norm", "cross_entropy"):
        assert sorted(keywords(jtorch, name)) == sorted(keywords(pytorch, name)), name


def test_edits_give_the_same_graph():
    def program(torch):
        traced = torch.fx.symbolic_trace(lambda x, y: (x.neg(), torch.sin(x + y) * 2)[1])
        graph = traced.graph
        for node in graph.nodes:
            if node.target is torch.sin:
                with graph.inserting_after(node):
                    new = graph.call_function(torch.cos, node.args)
                node.replace_all_uses_with(new)
                graph.erase_node(node)
        changed = graph.eliminate_dead_code()
        traced.recompile()
        return changed, outline(graph), traced(torch.ones(2), torch.zeros(2))

    assert_close(*both(program))


def test_patterns_are_replaced_alike():
    def program(torch):
        def function(x, y):
            kept = x + y
            chained = torch.relu(torch.relu(x + 1) + y)
            return chained, torch.relu(kept), kept

        traced = torch.fx.symbolic_trace(function)
        found = torch.fx.replace_pattern(traced, lambda a, b: torch.relu(a + b), lambda a, b: a * b)
        return len(found), traced(torch.tensor([-2.0, 3.0]), torch.tensor([5.0, -7.0]))

    assert_close(*both(program))


def test_shapes_are_propagated_alike():
    def program(torch):
        passes = importlib.import_module(f"{torch.__name__}.fx.passes.shape_prop")
        traced = torch.fx.symbolic_trace(network(torch))
        passes.ShapeProp(traced).propagate(torch.rand(3, 4))
        found = [node.meta.get("tensor_meta") for node in traced.graph.nodes]
        return [
            (tuple(m.shape), str(m.dtype), m.requires_grad) for m in found if hasattr(m, "shape")
        ]

    assert_close(*both(program))


def test_a_module_that_pytorch_saved_loads_only_with_trust(tmp_path):
    traced = pytorch.fx.symbolic_trace(network(pytorch))
    x = pytorch.rand(3, 4)
    pytorch.save(traced, tmp_path / "module.pt")
    pytorch.save((x, traced(x)["y"]), tmp_path / "example.pt")
    with pytest.raises(Exception, match="reduce_graph_module"):
        jtorch.load(io.BytesIO((tmp_path / "module.pt").read_bytes()))
    program = """
        torch.install_as_torch()
        module, (x, y) = torch.load("module.pt", weights_only=False), torch.load("example.pt")
        print(torch.allclose(module(x)["y"], y, atol=1e-4), type(module).__name__)
    """
    assert script(tmp_path, program) == "True GraphModule"
