import copy
import inspect
import operator
import pickle

import pytest

import jtorch as torch
from jtorch import fx, nn
from tests.helpers import saved

AWKWARD = ['a"b', "a'); 1 / 0; ('", "two\nlines", "back\\slash", "class", "0", "ﬁ", "{x}", "é"]


class Deep(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = nn.Linear(2, 2)

    def forward(self, x):
        for _ in range(1200):  # More nodes than Python allows nested calls.
            x = x + 0
        return self.layer(x).to(torch.float64) + torch.ones(2)


@pytest.mark.parametrize("text", AWKWARD)
def test_names_and_strings_stay_text(text):
    root, graph = nn.Module(), fx.Graph()
    root.add_module(text, nn.Identity())
    root.get_submodule(text).register_buffer(text, torch.ones(1))
    x = graph.placeholder(text, type_expr=text, default_value=text)
    x.name = text
    module = graph.get_attr(text)
    results = [
        graph.call_module(text, (x,)),
        graph.get_attr(f"{text}.{text}"),
        graph.call_function(getattr, (module, text)),
        graph.call_function(dict, kwargs={text: {text: text}}),
        graph.call_method(text, (graph.get_attr("holder"), x)),
    ]
    graph.output(results)
    root.holder = nn.ModuleDict({text: nn.Identity()})
    called, read, fetched, keywords, method = fx.GraphModule(root, graph, text)()
    assert called == method == text
    assert read is fetched is root.get_buffer(f"{text}.{text}")
    assert keywords == {text: {text: text}}


def test_no_repr_of_a_constant_is_run():
    class Sly(str):
        def __repr__(self):
            return "1 / 0"

    constants = [Sly("a"), float("-inf"), 2j, range(3), torch.device("cpu"), torch.int8, b"'", ...]
    assert fx.symbolic_trace(lambda: constants)() == constants


def test_arguments_may_have_the_names_that_generated_code_uses():
    graph = fx.Graph()
    a, b, c = map(graph.placeholder, ("torch", "slice", "self"))
    picked = graph.call_function(operator.getitem, (a, (slice(b, None),)))
    graph.output(graph.call_function(torch.add, (picked, c)))
    assert fx.GraphModule({}, graph)(torch.arange(3), 2, 5).tolist() == [7]


def test_a_negative_base_keeps_its_sign():
    assert fx.symbolic_trace(lambda x: (-2) ** x)(2) == 4


def test_generated_code_is_readable_and_can_be_inspected():
    traced = fx.symbolic_trace(lambda x: nn.functional.gelu(x[..., 1:]).to(dtype=torch.int8))
    assert traced.code.splitlines() == [
        "def forward(self, x):",
        "    getitem = x[..., 1:];  x = None",
        "    gelu = torch.nn.functional.gelu(getitem);  getitem = None",
        "    to = gelu.to(dtype = torch.int8);  gelu = None",
        "    return to",
    ]
    assert inspect.getsource(traced.forward) == traced.code


@pytest.mark.parametrize(
    "duplicate",
    [
        copy.deepcopy,
        lambda module: pickle.loads(pickle.dumps(module)),
        lambda module: torch.load(saved(module), weights_only=False),
    ],
)
def test_a_copy_is_whole_and_independent(duplicate):
    traced, x = fx.symbolic_trace(Deep()).eval(), torch.ones(2)
    twin = duplicate(traced)
    assert (twin.code, type(twin).__name__, twin.training) == (traced.code, "Deep", False)
    assert torch.equal(twin(x), traced(x))
    assert twin.layer.weight is not traced.layer.weight
    twin.graph.output_node().args = (None,)
    assert twin.graph.eliminate_dead_code()
    twin.recompile()
    assert twin(x) is None
    assert traced(x) is not None


def test_safe_loading_refuses_a_graph():
    with pytest.raises(pickle.UnpicklingError):
        torch.load(saved(fx.symbolic_trace(nn.Sequential(nn.ReLU()))))


def test_edits_that_would_break_a_graph_raise():
    graph = fx.symbolic_trace(lambda x: torch.cat([x.neg(), x])).graph
    x, neg, cat, _ = graph.nodes
    with pytest.raises(RuntimeError, match="still had 1 users"):
        graph.erase_node(neg)
    with pytest.raises(TypeError, match="does not support mutation"):
        cat.args[0].append(x)
    cat.append(neg)
    with pytest.raises(RuntimeError, match="used before it has been defined"):
        graph.lint()


def test_submodules_are_added_and_dropped_by_path():
    traced = fx.symbolic_trace(nn.Sequential(nn.Sequential(nn.ReLU())))
    assert traced.add_submodule("a.b", nn.Tanh())
    assert isinstance(traced.a.b, nn.Tanh)
    traced.delete_all_unused_submodules()
    assert [path for path, _ in traced.named_modules()] == ["", "0", "0.0"]
