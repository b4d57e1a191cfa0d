"""The graph: a list of kernel calls. Queues, programs and transforms all work on this one type."""

import collections
import functools
import itertools
import operator
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from jtorch._core.devices import CPU, device
from jtorch._engine.costs import Work
from jtorch._engine.kernel import Kernel, Pullback, linearize
from jtorch._engine.platform import jax_compat
from jtorch._engine.value import OFFSET, JaxArray, Spec, Value

# Takes the values that a write replaced, and puts them back.
Undo = Callable[[Sequence[Value]], None]
# A kernel, its inputs, its pending results and, if it only marks a write, how to undo that.
# One is made for every op, so it is a plain tuple.
Call = tuple[Kernel, tuple[Value, ...], tuple[Value, ...], Undo | None]
kernel_of, _INPUTS, _RESULTS = map(operator.itemgetter, range(3))


class Node(NamedTuple):
    """A kernel applied to a graph's variables."""

    kernel: Kernel
    inputs: tuple[int, ...]
    outputs: range

    def variables(self, places: Iterable[int]) -> tuple[int, ...]:
        """Return some of its inputs and outputs, counted in that order."""
        return tuple(map([*self.inputs, *self.outputs].__getitem__, places))


@dataclass(frozen=True, repr=False)
class Graph:
    """A pure function, as kernel calls in order. Equal graphs compute the same function.

    Variables are numbers: first each node's results in turn, then the graph's inputs. A graph is
    built and looked up at every flush, so it is stored flat. `nodes` is the form to read.
    """

    kernels: tuple[Kernel, ...]
    # The input variables of all the nodes, one node after another.
    wiring: tuple[int, ...]
    variable_count: int
    outputs: tuple[int, ...] = ()
    # Offsets of views that are fixed, and so are not inputs: pairs of a variable and its value.
    constants: tuple[tuple[int, int], ...] = ()

    @staticmethod
    def of(
        calls: Sequence[Call], inputs: Iterable[Value] = (), outputs: Iterable[Value] = ()
    ) -> tuple["Graph", list[Value]]:
        """Return the graph of some calls, and the value for which each variable stands.

        The graph's inputs are `inputs`, then any other value that is read but not computed.
        """
        kernels, operands, results = (
            map(kernel_of, calls),
            map(_INPUTS, calls),
            map(_RESULTS, calls),
        )
        flatten = itertools.chain.from_iterable
        variables = dict(zip(itertools.chain(flatten(results), inputs), itertools.count()))
        next_variable = map(len, itertools.repeat(variables))
        wiring = tuple(map(variables.setdefault, flatten(operands), next_variable))
        returned = tuple(map(variables.setdefault, outputs, next_variable))
        return Graph(tuple(kernels), wiring, len(variables), returned), list(variables)

    @functools.cached_property
    def nodes(self) -> list[Node]:
        """The calls, in an order in which they can run."""
        nodes, wiring, first = [], iter(self.wiring), 0
        for kernel in self.kernels:
            inputs = tuple(itertools.islice(wiring, len(kernel.inputs)))
            nodes.append(Node(kernel, inputs, range(first, first + len(kernel.outputs))))
            first += len(kernel.outputs)
        return nodes

    @functools.cached_property
    def result_count(self) -> int:
        """The number of variables that nodes compute."""
        return sum(len(kernel.outputs) for kernel in self.kernels)

    @functools.cached_property
    def inputs(self) -> list[int]:
        """The variables that a caller supplies, in order."""
        fixed = dict(self.constants)
        return [each for each in range(self.result_count, self.variable_count) if each not in fixed]

    @functools.cached_property
    def specs(self) -> dict[int, Spec]:
        """The spec of each variable that some node reads or computes."""
        specs: dict[int, Spec] = {}
        for kernel, inputs, outputs in self.nodes:
            specs.update(zip((*inputs, *outputs), (*kernel.inputs, *kernel.outputs)))
        return specs

    def use_counts(self) -> list[int]:
        """Return how many times the calls mention each variable, as an input or a result."""
        counts = collections.Counter(self.wiring)
        return [counts[each] + (each < self.result_count) for each in range(self.variable_count)]

    def calls(self, values: Sequence[Value]) -> Iterator[Call]:
        """Yield the calls that the nodes stand for, given a value for each variable."""
        for kernel, inputs, outputs in self.nodes:
            results = tuple(values[outputs.start : outputs.stop])
            yield kernel, tuple(map(values.__getitem__, inputs)), results, None

    def simplified(self, wanted: Iterable[int]) -> tuple["Graph", list[int | None]]:
        """Return the graph of only what the `wanted` variables need, with subgraphs inlined.

        Also return, for each of its variables, the one here that it stands for, if any.
        """
        stand_ins = [Value(OFFSET) for _ in range(self.variable_count)]
        outputs = [stand_ins[each] for each in wanted]
        needed, kept = set(outputs), []
        for call in reversed(inlined(self.calls(stand_ins))):
            _, inputs, results, _ = call
            if not needed.isdisjoint(results):
                needed.update(inputs)
                kept.append(call)
        graph, values = Graph.of(kept[::-1], outputs=outputs)
        origins = {value: variable for variable, value in enumerate(stand_ins)}
        return graph, [*map(origins.get, values)]

    def evaluate(self, *arrays: JaxArray) -> list[JaxArray]:
        """Compute the outputs from the inputs with JAX operations."""
        known: dict[int, JaxArray] = {**dict(self.constants), **dict(zip(self.inputs, arrays))}
        pullbacks = self._pair_pullbacks()
        transposes: dict[int, Callable[..., Sequence[JaxArray]]] = {}
        for position, (kernel, inputs, outputs) in enumerate(self.nodes):
            arguments = [known[each] for each in inputs]
            if kernel.overwrites:
                arguments[1:] = map(jax_compat.materialized, arguments[1:])
            if position in pullbacks:
                later, pullback = pullbacks[position]
                results, transposes[later] = linearize(
                    kernel.function, arguments, pullback.wanted, pullback.present
                )
            elif isinstance(kernel, Pullback) and position in transposes:
                results = transposes.pop(position)(*arguments[len(kernel.reads) :])
            else:
                results = kernel.function(*arguments)
            known.update(zip(outputs, results))
        return [known[each] for each in self.outputs]

    def _pair_pullbacks(self) -> dict[int, tuple[int, Pullback]]:
        """Match nodes with their pullbacks, which then need not run the forward pass again."""
        unpaired: dict[Kernel, list[int]] = collections.defaultdict(list)
        pairs = {}
        for position, (kernel, inputs, _) in enumerate(self.nodes):
            if isinstance(kernel, Pullback) and kernel.reads:
                saved = inputs[: len(kernel.reads)]
                candidates = (
                    earlier
                    for earlier in reversed(unpaired[kernel.forward])
                    if self.nodes[earlier].variables(kernel.reads) == saved
                )
                if (earlier := next(candidates, None)) is not None:
                    pairs[earlier] = (position, kernel)
                    unpaired[kernel.forward].remove(earlier)
                    continue
            unpaired[kernel].append(position)
        return pairs

    def __repr__(self) -> str:
        names = {variable: str(offset) for variable, offset in self.constants}
        names.update({variable: f"%in{at}" for at, variable in enumerate(self.inputs)})
        names.update({variable: f"%{variable}" for variable in range(self.result_count)})

        def listed(variables: Iterable[int]) -> str:
            return ", ".join(names[each] for each in variables)

        def declared(variables: Iterable[int]) -> str:
            return ", ".join(f"{names[v]}: {self.specs.get(v, 'unused')}" for v in variables)

        lines = [
            f"{declared(outputs)}{' = ' if outputs else ''}{kernel.name}({listed(inputs)})"
            for kernel, inputs, outputs in self.nodes
        ]
        body = "".join(f"\n  {line}" for line in [*lines, f"return {listed(self.outputs)}"])
        return f"graph({declared(self.inputs)}):{body}"


class Subgraph(Kernel):
    """A graph that is queued as one call, such as a cached backward pass.

    Its outputs are distinct, and each is computed by one of its nodes.
    """

    is_polymorphic = True

    def __init__(self, name: str, graph: Graph, where: device) -> None:
        inputs = [graph.specs.get(each, OFFSET) for each in graph.inputs]
        outputs = [graph.specs[each] for each in graph.outputs]
        super().__init__(name, graph.evaluate, None, inputs, outputs, where, Work(0, 0))
        self.graph, self.time_alone = graph, sum(each.time_alone for each in graph.kernels)
        self.saving = sum(each.saving for each in graph.kernels)
        self.result_specs = [graph.specs[each] for each in range(graph.result_count)]

    @property
    def parts(self) -> Sequence[Kernel]:
        return self.graph.kernels

    @functools.cached_property
    def dims(self) -> Sequence[int]:
        return [size for kernel in self.graph.kernels for size in kernel.dims]

    def _family(self) -> Hashable:
        return self.graph.wiring, self.graph.outputs, *(each.family for each in self.graph.kernels)

    def expand(self, inputs: Sequence[Value], outputs: Sequence[Value]) -> Iterator[Call]:
        """Yield the calls that compute `outputs` one node at a time."""
        values = [*map(Value, self.result_specs), *inputs]
        for variable, output in zip(self.graph.outputs, outputs):
            values[variable] = output
        return self.graph.calls(values)


def inlined(calls: Iterable[Call]) -> list[Call]:
    """Return calls with each subgraph replaced by its nodes."""
    flat: list[Call] = []
    for call in calls:
        kernel = call[0]
        if isinstance(kernel, Subgraph):
            _, inputs, outputs, _ = call
            flat += kernel.expand(inputs, outputs)
        else:
            flat.append(call)
    return flat


@functools.lru_cache(256)
def write_marker(count: int) -> Kernel:
    """Return the kernel that marks where `count` values were replaced. It computes nothing."""
    return Kernel("replaced", lambda *_: (), None, (OFFSET,) * count, (), CPU, Work(0, 0))
