"""The recorder: collects kernel calls in place of running them."""

from collections.abc import Sequence

from jtorch._engine.graph import Call
from jtorch._engine.kernel import Kernel
from jtorch._engine.value import Value


class Recorder:
    """Collects the calls from which a graph is built.

    A queue runs its graph when a value is read. A capture hands its graph to a JAX transform.
    """

    # The calls so far. Adding one is a single append, so recording needs no lock.
    calls: list[Call]

    def record(self, kernel: Kernel, inputs: Sequence[Value]) -> list[Value]:
        """Add a call, and return its pending results."""
        specs = kernel.outputs
        if len(specs) == 1:
            outputs = [Value(specs[0], None, None, self)]
        else:
            outputs = [Value(spec, None, None, self) for spec in specs]
        call = kernel, tuple(inputs), tuple(outputs), None
        self.calls.append(call)
        return outputs

    def flush(self) -> None:
        """Compute the pending results, or raise."""
        raise NotImplementedError
