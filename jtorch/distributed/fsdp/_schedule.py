"""When units are gathered, released and reduced.

Every rank must start the same collectives in the same order. So each decision follows from the
order of the modules' calls, and none from which parameters a rank happens to use, or from time.
"""

import functools
import threading
import weakref
from collections.abc import Callable, Iterator
from typing import Any

from jtorch import Tensor
from jtorch._core.pytree import instances_in, map_leaves, with_records
from jtorch._core.settings import local
from jtorch._tensor.tape import Node, backward, next_order
from jtorch.distributed._communicator import Communicator
from jtorch.distributed.fsdp._saved_weights import defer_weights
from jtorch.distributed.fsdp._unit import Shards, Unit
from jtorch.nn import Module, Parameter


class Schedule:
    """A unit's settings, and where it is in the step."""

    def __init__(self, unit: Unit, modules: list[Module]) -> None:
        self.unit, self.modules = unit, modules
        self.is_nested = False
        self.reshards_after_forward: bool | None = None
        self.reshards_after_backward = True
        self.fewer: Communicator | None = None  # The ranks to reshard to, if they are not all.
        self.forward_prefetch: list[Schedule] | None = None
        self.backward_prefetch: list[Schedule] | None = None
        self.follower: Schedule | None = None  # The one whose call came next last time.
        # The use that is under way, how deep in it the calls are, and the modules yet to be called.
        self.use: _Use | None = None
        self.depth = 0
        self.uncalled: list[Module] = []
        self.entered: weakref.WeakSet[_Use] = weakref.WeakSet()  # By backward passes.

    def call(self, module: Module, forward: Callable[..., Any], args: Any, kwargs: Any) -> Any:
        """Return `forward(*args, **kwargs)`, during which the parameters are whole."""
        policy, is_outermost = self.unit.policy, _thread.forward is None
        running = _thread.forward = _thread.forward or _ForwardPass()
        try:
            self.depth += 1
            if is_outermost and not self.is_nested and self.unit.device.type == "cuda":
                args, kwargs = _converted((args, kwargs), self.unit.device)
            if policy.cast_forward_inputs and policy.param_dtype:
                args, kwargs = _converted((args, kwargs), policy.param_dtype)
            use = self.use or running.begin(self)
            self.uncalled = [each for each in self.uncalled if each is not module]
            output = forward(*args, **kwargs)
            if policy.output_dtype:
                output = _converted(output, policy.output_dtype)
            use.watch(output)
            return output
        finally:
            self.depth -= 1
            if not (self.depth or self.uncalled):
                running.end(self)
            if is_outermost:
                _thread.forward = None
                running.finish()

    def prefetch(self) -> None:
        """Begin to gather the parameters as they are now."""
        self.unit.start_gather(Shards(self.unit.parameters()))

    def unshard(self) -> None:
        """Give the modules whole parameters, outside any call."""
        if self.use is None:
            use = _Use(self)
            use.show(Tensor.detach)  # Calls see what is written to them, until they are released.
            use.held = None

    def returns_to_backward(self) -> bool:
        """If a backward pass is inside this unit, give the modules its parameters again."""
        for use in self.entered:
            if use.is_open():
                use.show()
                return True
        return False

    def releases_after_forward(self) -> bool:
        """By default the outermost unit stays whole, since the backward pass begins with it."""
        chosen = self.reshards_after_forward
        return self.is_nested if chosen is None else chosen


def _converted(tree: Any, target: Any) -> Any:
    """Return a tree with its tensors on a device, or its floating ones in a dtype."""
    is_dtype = hasattr(target, "is_floating_point")

    def convert(leaf: Any) -> Any:
        applies = isinstance(leaf, Tensor) and (leaf.is_floating_point() or not is_dtype)
        return leaf.to(target) if applies else leaf

    return map_leaves(convert, tree, with_records)


class _Use:
    """One forward pass through a unit, and the backward passes that come back through it."""

    previous: "_Use | None" = None  # The one that ended last before this.
    open_in: "weakref.ref[_BackwardPass] | None" = None

    def __init__(self, schedule: Schedule) -> None:
        self.schedule, self.unit, self.start = schedule, schedule.unit, next_order()
        self.parameters = self.unit.parameters()
        self.held: Shards | None = Shards(self.parameters)
        self.shards = weakref.ref(self.held)
        self.ends: list[Node] = []
        self.is_released = False
        # The whole gradient so far of each parameter that is trained, by its position.
        self.grads: dict[int, Tensor | None] = {
            at: None for at, parameter in enumerate(self.parameters) if parameter.requires_grad
        }

    def current_shards(self) -> Shards:
        """Return the shards of the forward pass if anything still needs them, or else new ones."""
        return self.shards() or Shards(self.parameters)

    def show(self, copy: Callable[[Tensor], Tensor] = Tensor.clone) -> None:
        """Give the modules whole parameters, whose gradients come to this use."""
        wholes = self.unit.wholes(self.current_shards(), self.schedule.fewer)
        # As new leaves, a backward pass reaches them after the unit's ops and before earlier ones.
        shown = [Parameter(copy(whole), at in self.grads) for at, whole in enumerate(wholes)]
        for position in self.grads:
            shown[position].register_hook(functools.partial(self._collect, position))
        self.unit.show(shown)

    def _collect(self, position: int, grad: Tensor) -> None:
        if not self.is_open():  # The gradient has not come through the outputs.
            _BackwardPass.running().include(self)
        earlier = self.grads[position]
        self.grads[position] = grad.detach() if earlier is None else earlier + grad.detach()

    def watch(self, output: Any) -> None:
        """Have a backward pass open this use when it reaches any of the output's tensors."""
        tensors = instances_in(output, Tensor) if local.grad_enabled else []
        # After a write to a view, its gradient goes straight to its base.
        for tensor in (*tensors, *(each._base for each in tensors if each._base is not None)):
            edge = tensor._history()
            if edge is not None and edge[0].order < self.start and edge[0] not in self.ends:
                self.ends.append(edge[0])
                edge[0].register_prehook(functools.partial(self._reach, edge[0].order))

    def _reach(self, order: int, grads: Any) -> None:
        if not self.is_open():
            _BackwardPass.running().enter(self, order)

    def release(self) -> None:
        """Let go of the whole parameters, which the tape can then gather again."""
        schedule, unit, shards = self.schedule, self.unit, self.current_shards()

        def fetch() -> list[Tensor]:
            if backward.current.callbacks is not None:
                _BackwardPass.running().touched[schedule] = None
            return unit.wholes(shards)

        defer_weights(self.ends, self.start, unit.wholes(shards), fetch)
        self.is_released = True
        unit.release()

    def is_open(self) -> bool:
        """Return whether a backward pass is inside this use."""
        found = None if self.open_in is None else self.open_in()
        return found is not None and self in found.open and backward.current.callbacks is not None


class _ForwardPass:
    """The outermost call of a sharded module."""

    def __init__(self) -> None:
        self.is_recomputation = backward.current.callbacks is not None
        self.last_begun: Schedule | None = None
        self.last_ended: _Use | None = None
        self.begun: list[Schedule] = []
        self.prefetched: list[Schedule] = []

    def begin(self, schedule: Schedule) -> _Use:
        """Gather a unit, and start on the one that is expected next."""
        use = _Use(schedule)
        schedule.unit.start_gather(use.current_shards())
        self.prefetched = [each for each in self.prefetched if each is not schedule]
        if not self.is_recomputation:
            if self.last_begun is not None:
                self.last_begun.follower = schedule
            self.last_begun, expected = schedule, schedule.forward_prefetch
            for other in [schedule.follower] if expected is None else expected:
                if other is not None and other.use is None and other is not schedule:
                    other.prefetch()
                    self.prefetched.append(other)
        use.show()
        schedule.use, schedule.uncalled = use, schedule.modules
        self.begun.append(schedule)
        return use

    def end(self, schedule: Schedule) -> None:
        """Finish a unit's forward pass."""
        use, schedule.use = schedule.use, None
        if use is None:
            return
        use.previous, self.last_ended = self.last_ended, use
        # Activation checkpointing calls a unit again from inside its backward pass.
        if not schedule.returns_to_backward():
            expects_backward = use.ends or (local.grad_enabled and use.grads)
            if schedule.releases_after_forward():
                use.release()
            elif schedule.reshards_after_forward is None and not expects_backward:
                # Or else freezing, clipping and new optimizers would act on temporary copies.
                schedule.unit.show_readable_shards()
        if not (use.is_released and use.ends):
            use.held = None
        use.ends = []

    def finish(self) -> None:
        """End the units of which some modules were not called, and undo wrong guesses."""
        for schedule in reversed(self.begun):
            self.end(schedule)
        for schedule in self.prefetched:
            schedule.unit.release()
        if self.last_begun is not None:
            self.last_begun.follower = None


class _Thread(threading.local):
    forward: _ForwardPass | None = None


_thread = _Thread()
# The units whose gradients wait for a pass in which they are to be reduced.
_accumulating: dict[Unit, None] = {}


class _BackwardPass:
    """The sharded units' part in one backward pass. It is called when that ends."""

    def __init__(self) -> None:
        self.open: list[_Use] = []
        self.entered: set[_Use] = set()
        self.reductions: list[Iterator[None]] = []
        self.touched: dict[Schedule, None] = {}  # Gathered ahead, or on demand.

    @staticmethod
    def running() -> "_BackwardPass":
        """Return that of the innermost pass."""
        for callback in backward.current.callbacks or ():
            if isinstance(callback, _BackwardPass):
                return callback
        backward.after_backward(made := _BackwardPass())
        return made

    def include(self, use: _Use) -> None:
        """Have a use's gradients reduced once the pass has left it."""
        self.open.append(use)
        self.entered.add(use)
        use.open_in = weakref.ref(self)

    def enter(self, use: _Use, order: int) -> None:
        """Finish the uses that began after the node at `order`, and get ready for this one."""
        self._close([each for each in self.open if each.start < order])
        self.include(use)
        schedule = use.schedule
        schedule.entered.add(use)
        schedule.unit.start_gather(use.current_shards())
        if schedule.backward_prefetch is not None:
            for other in schedule.backward_prefetch:
                other.prefetch()
                self.touched[other] = None
        elif (previous := use.previous) and previous.is_released and previous not in self.entered:
            previous.unit.start_gather(previous.current_shards())
            self.touched[previous.schedule] = None
        use.show()

    def _close(self, uses: list[_Use]) -> None:
        for use in sorted(uses, key=lambda use: use.start):
            self.open.remove(use)
            # The optimizer can then reuse the shards' memory, unless the tape is kept.
            use.held = None
            _leave(use.schedule)
            if use.grads:
                grads, use.grads = use.grads, dict.fromkeys(use.grads)
                use.unit.add_grads([use.parameters[at] for at in grads], list(grads.values()))
                del grads  # Once nothing refers to them, XLA writes them straight to the buffer.
                _accumulating[use.unit] = None
                self._reduce(use.unit)

    def _reduce(self, unit: Unit) -> None:
        """Start a unit's reduction, and move the earlier ones on, so that few are in flight."""
        started = unit.reduce()
        is_running = _resume(started)
        self._advance()
        if is_running:
            self.reductions.append(started)

    def _advance(self) -> None:
        self.reductions = [each for each in self.reductions if _resume(each)]

    def __call__(self) -> None:
        self._close(list(self.open))
        while self.reductions:
            self._advance()
        for unit in list(_accumulating):
            if unit.unreduced is not None or unit.reduces_across_replicas:
                for _ in unit.reduce():
                    pass
            if not unit.has_grads():
                del _accumulating[unit]
        for schedule in self.touched:
            _leave(schedule)


def _resume(reduction: Iterator[None]) -> bool:
    """Run a reduction until it has started its next collective, and return whether it had one."""
    return next(reduction, True) is None


def _leave(schedule: Schedule) -> None:
    if schedule.use is None and not schedule.returns_to_backward():
        schedule.unit.show_shards()
        if schedule.reshards_after_backward:
            schedule.unit.release()
