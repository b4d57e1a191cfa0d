"""Counts the sequences of steps that are flushed, and compiles those that will repay it."""

import itertools
import math
import operator
import warnings
from typing import Any

from jtorch._core.devices import device
from jtorch._engine import costs
from jtorch._engine.events import observed
from jtorch._engine.routines import Step
from jtorch._engine.xla_backend.program import Flow, Program

_MAX_STEPS = 100_000
# Each sequence counts as this many steps more, which bounds the number of short ones.
_ENTRY_STEPS = 32
_MAX_PROGRAMS = 1024
_REQUESTED_COMPILES = 8

# The steps, and for each value whether anything outside the queue still refers to it.
Key = tuple[tuple[Step, ...], bytes]


class Request:
    """A user's wish that some code be compiled without waiting for it to recur."""

    def __init__(self, dynamic: bool | None, fullgraph: bool) -> None:
        self.compiles_left = {True: 0, None: _REQUESTED_COMPILES, False: math.inf}[dynamic]
        self.fullgraph = fullgraph

    def __bool__(self) -> bool:
        return self.compiles_left > 0

    def __str__(self) -> str:
        return "compile()"


class Sequence:
    """What is known of one key."""

    flow: Flow | None = None
    program: Program | None = None
    runs = 0
    last_seen = 0

    def __init__(self, numbers: list[Any]) -> None:
        self.first_numbers = numbers

    def analyse(self, key: Key) -> Flow:
        """Work out what compiling would cost and save. One-off sequences never need this."""
        self.flow = flow = Flow(*key)
        kernels = [step[0] for step in flow.steps]
        self.saving = sum(k.saving + (1 if k.host else costs.LAUNCH) for k in kernels)
        self.saving -= costs.LAUNCH + costs.BUFFER * (len(flow.inputs) + len(flow.outputs))
        self.compile_time = costs.COMPILE + sum(kernel.compile_time for kernel in kernels)
        self._fix({slot: self.first_numbers[~slot] for slot in flow.offsets})
        return flow

    def observe(self, numbers: list[Any]) -> None:
        """Stop treating as constant the offsets that have moved."""
        if self.constants and self.select(numbers) != self.selected:
            if self.program is not None:
                self.program, self.runs = None, 0
            self._fix({slot: at for slot, at in self.constants.items() if numbers[~slot] == at})

    def _fix(self, constants: dict[int, int]) -> None:
        if constants:
            self.select = operator.itemgetter(*(~slot for slot in constants))
            self.selected = self.select(self.first_numbers)
        self.constants = constants


class Sequences:
    """A bounded table of sequences, with the credit from which their compiles are paid."""

    def __init__(self) -> None:
        self.known: dict[Key, Sequence] = {}
        self.steps = self.programs = 0
        self.credit = costs.CREDIT
        self.clock = itertools.count()

    def program(
        self, key: Key, numbers: list[Any], where: device, cause: "str | Request | None"
    ) -> Program | None:
        """Count one run of a sequence. Return its program, if it has or has now earned one.

        With a `cause`, it need not earn it.
        """
        sequence = self.known.get(key)
        if sequence is None:
            if self.steps > _MAX_STEPS or self.programs > _MAX_PROGRAMS:
                self._forget_older_half()
            self.steps += len(key[0]) + _ENTRY_STEPS
            sequence = self.known[key] = Sequence(numbers)
        sequence.last_seen = next(self.clock)
        sequence.runs += 1
        if sequence.runs == 1 and not cause:
            return None
        flow = sequence.flow or sequence.analyse(key)
        sequence.observe(numbers)
        if sequence.program is not None:
            if self.credit < costs.CREDIT and sequence.saving > 0:
                self.credit += sequence.saving
        elif flow.steps and (cause or self._affords(sequence)):
            self._compile(sequence, flow, where, cause)
        return sequence.program

    def _compile(self, sequence: Sequence, flow: Flow, where: device, cause: Any) -> None:
        self.programs += 1
        if isinstance(cause, Request):
            cause.compiles_left -= 1
        what = f"{len(flow.steps)} ops" if len(flow.steps) > 1 else flow.steps[0][0].name
        text = f"{what} ({cause or f'recurred {sequence.runs} times'})"
        try:
            sequence.program = observed(
                "compile", Program, flow, sequence.constants, where, cause=text
            )
        except Exception as error:
            if isinstance(cause, str):
                raise
            sequence.saving = 0
            warnings.warn(f"A loop runs op by op, as XLA failed on it: {error}", stacklevel=1)

    def _affords(self, sequence: Sequence) -> bool:
        """Return whether the time lost so far, and if need be the credit, covers a compile."""
        lost = sequence.runs * sequence.saving
        shortfall = sequence.compile_time - lost
        if shortfall > 0:
            expected = lost * costs.foresight(sequence.runs, sequence.compile_time)
            if expected < sequence.compile_time or shortfall > self.credit:
                return False
            self.credit -= shortfall
        return True

    def _forget_older_half(self) -> None:
        recent = sorted(self.known.items(), key=lambda item: item[1].last_seen)
        self.known = dict(recent[len(recent) // 2 :])
        self.steps = sum(len(steps) + _ENTRY_STEPS for steps, _ in self.known)
        self.programs = sum(sequence.program is not None for sequence in self.known.values())


sequences = Sequences()
