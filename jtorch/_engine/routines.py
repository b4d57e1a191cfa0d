"""Many kernels that are recorded as one step, and taken apart again before they run."""

from collections.abc import Iterator, Sequence
from typing import Any

from jtorch._core.devices import device
from jtorch._engine.kernel import Kernel
from jtorch._engine.value import Spec, Value

# A kernel, the slot of its first result, and the slots of its inputs. Slots from zero up index the
# values of a batch, and slot -n is its nth Python number.
Step = tuple[Any, ...]
# A kernel, and its inputs' positions among the routine's inputs followed by each part's results.
Part = tuple[Kernel, Sequence[int]]
# A kernel with its inputs and its pending results.
Call = tuple[Kernel, list[Any], list[Value]]


class Routine(Kernel):
    """A list of parts. Its outputs are the parts' results at some distinct positions."""

    def __init__(
        self, parts: Sequence[Part], results: Sequence[int], outputs: Sequence[Spec], where: device
    ) -> None:
        self.parts, self.results = parts, results
        self.outputs, self.device, self.overwrites = outputs, where, False

    def calls(self, inputs: Sequence[Any], outputs: Sequence[Value]) -> Iterator[Call]:
        """Yield the calls that compute `outputs` one part at a time."""
        known, given = list(inputs), dict(zip(self.results, outputs))
        for part, uses in self.parts:
            made = [
                given.get(at) or Value(spec) for at, spec in enumerate(part.outputs, len(known))
            ]
            yield part, [known[use] for use in uses], made
            known += made


def inline(steps: Sequence[Step]) -> tuple[list[Step], list[Any]]:
    """Return steps with no routines, on new slots. Also return what each of those slots holds.

    That is an old slot, or the Spec of a result that never leaves its routine.
    """
    inlined: list[Step] = []
    homes: list[Any] = []
    moved: dict[int, int] = {}
    for kernel, first, *slots in steps:
        for slot in slots:
            if slot >= 0 and slot not in moved:
                moved[slot] = len(homes)
                homes.append(slot)
        known: list[Any] = [moved.get(slot, slot) for slot in slots]
        for part, uses in kernel.parts or [(kernel, range(len(slots)))]:
            inlined.append((part, len(homes), *[known[use] for use in uses]))
            known += range(len(homes), len(homes) + len(part.outputs))
            homes += part.outputs
        results = kernel.results if kernel.parts else range(len(slots), len(known))
        for slot, position in enumerate(results, first):
            moved[slot], homes[known[position]] = known[position], slot
    return inlined, homes
