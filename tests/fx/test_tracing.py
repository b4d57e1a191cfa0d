import collections
import math
import threading

import pytest

import jtorch as torch
from jtorch import fx, nn

Pair = collections.namedtuple("Pair", "low high")

fx.wrap("len")


@fx.wrap
def magnitude(x):
    return x if x.sum() > 0 else -x


class Scaled(nn.Module):
    def __init__(self):
        super().__init__()
        self.gain = nn.Parameter(torch.full((2,), 2.0))

    def forward(self, x):
        return x * (self.gain + 1)


def targets(module):
    return [node.target for node in module.graph.nodes if node.op == "call_function"]


def test_a_parameter_stays_live_even_if_the_module_has_run_before():
    model = nn.Sequential(Scaled())
    model(torch.ones(2))
    traced = fx.symbolic_trace(model)
    model[0].gain.data.fill_(4)
    assert traced(torch.ones(2)).tolist() == model(torch.ones(2)).tolist() == [5, 5]


def test_wrapped_functions_stay_whole_through_a_second_trace():
    traced = fx.symbolic_trace(lambda x: magnitude(x) / math.sqrt(len(x)))
    again = fx.symbolic_trace(traced)
    assert targets(again) == targets(traced)
    assert {magnitude, len, math.sqrt} < set(targets(again))
    assert again(-torch.ones(4)).tolist() == [0.5] * 4


@pytest.mark.parametrize(
    ("function", "error", "message"),
    [
        (lambda x: x if x > 0 else -x, fx.proxy.TraceError, "control flow"),
        (lambda x: [*x], fx.proxy.TraceError, "cannot be iterated"),
        (lambda x: nn.ReLU()(x), NameError, "not installed as a submodule"),
        (lambda x: x + object(), NotImplementedError, "argument of type"),
    ],
)
def test_a_trace_that_fails_says_why_and_leaves_nothing_patched(function, error, message):
    before = nn.Module.__call__, nn.Module.__getattr__, math.sqrt, magnitude
    with pytest.raises(error, match=message):
        fx.symbolic_trace(function)
    assert before == (nn.Module.__call__, nn.Module.__getattr__, math.sqrt, magnitude)
    assert not fx._symbolic_trace.is_fx_tracing()


def test_another_thread_runs_its_modules_during_a_trace():
    results = []

    def function(x):
        thread = threading.Thread(target=lambda: results.append(Scaled()(torch.ones(2))))
        thread.start()
        thread.join()
        return x

    fx.symbolic_trace(function)
    assert results[0].tolist() == [3, 3]


def test_concrete_arguments_are_guarded():
    def function(x, flag, options):
        return x + options["shift"] if flag and options["mode"] == "add" else x

    fixed = {"flag": True, "options": {"mode": "add", "shift": fx.PH}}
    traced = fx.symbolic_trace(function, fixed)
    assert traced(1, flag=True, options={"mode": "add", "shift": 5}) == 6
    with pytest.raises(AssertionError, match="flag has been specialized"):
        traced(1, False, {"mode": "add", "shift": 5})


def test_every_kind_of_parameter_keeps_its_meaning():
    def function(a, b=2, *rest, c, d=4, **more):
        return Pair(a + b + rest[0], c * d * more["e"])

    assert fx.symbolic_trace(function)(1, 2, 3, c=5, e=7) == function(1, 2, 3, c=5, e=7)
    assert fx.symbolic_trace(lambda a=1, *, b: a - b)(b=3) == -2


def test_a_tracer_chooses_its_leaves():
    class Shallow(fx.Tracer):
        def is_leaf_module(self, m, module_qualified_name):
            return isinstance(m, Scaled)

    graph = Shallow().trace(nn.Sequential(Scaled()))
    assert [node.op for node in graph.nodes] == ["placeholder", "call_module", "output"]


def test_an_interpreter_takes_given_values_and_names_a_failing_node():
    traced = fx.symbolic_trace(lambda x, y=3: (x + 1).view(y))
    (add,) = (node for node in traced.graph.nodes if node.name == "add")
    interpreter = fx.Interpreter(traced)
    assert interpreter.run(torch.ones(3)).tolist() == [2, 2, 2]
    assert interpreter.run(None, initial_env={add: torch.zeros(3)}).tolist() == [0, 0, 0]
    assert len(interpreter.env) == 1
    with pytest.raises(RuntimeError, match="While executing %view"):
        interpreter.run(torch.ones(2))


def test_a_transformer_keeps_modules_and_parameters():
    class Doubling(fx.Transformer):
        def call_module(self, target, args, kwargs):
            return super().call_module(target, args, kwargs) * 2

    model = nn.Sequential(Scaled(), nn.ReLU())
    changed = Doubling(fx.symbolic_trace(model)).transform()
    changed(torch.ones(2)).sum().backward()
    assert model[0].gain.grad.tolist() == [2, 2]
