"""Runs collectives, each as an XLA program of its own that is the same on every rank.

Fused with its neighbours, a collective could be optimised away on one rank and hang the others.
"""

import collections
import copy
import functools
from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import Any

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from jtorch._core.devices import CPU, device
from jtorch._engine.engine import engine
from jtorch._engine.platform import jax_compat, jax_devices
from jtorch._engine.value import Spec, Value, spec_of
from jtorch._tensor import Tensor, from_host
from jtorch._tensor.tape import wrap
from jtorch.distributed import _programs
from jtorch.distributed._runtime import Ranks, Runtime, startup_seconds
from jtorch.distributed._work import Work


class Communicator:
    """The ranks of a group, and a device of each."""

    def __init__(self, runtime: Any, ranks: Ranks, rank: int, timeout: float) -> None:
        self.runtime: Runtime = runtime  # None in a world of one, where nothing uses it.
        self.ranks, self.group_rank, self.timeout = ranks, ranks.index(rank), timeout
        self.alone = len(ranks) == 1
        self._lane = ranks  # Collectives of one lane run on one thread, in order.
        self._meshes: dict[str, tuple[device, NamedSharding]] = {}
        self._unfinished: collections.deque[Work] = collections.deque()
        self._compiled = functools.lru_cache(256)(self._compile)
        if not self.alone:
            # Gloo gives ranks only 30 seconds to connect, so do it while they are all here.
            startup_timeout = max(timeout, startup_seconds(timeout))
            self.runtime.barrier("Forming a process group", ranks, startup_timeout)
            self.barrier(async_op=True).wait(timedelta(seconds=startup_timeout))

    def group_rank_of(self, name: str, rank: int | None, group_rank: int | None) -> int:
        """Return the group rank of a member, given either that or its global rank."""
        if (rank is None) == (group_rank is None):
            raise ValueError(f"{name}: give a global rank or a group rank, and not both.")
        if rank is not None and rank in self.ranks:
            return self.ranks.index(rank)
        if group_rank is not None and 0 <= group_rank < len(self.ranks):
            return group_rank
        wrong = f"Global rank {rank}" if group_rank is None else f"Group rank {group_rank}"
        raise ValueError(f"{name}: {wrong} is not part of group {list(self.ranks)}.")

    def root_of(self, name: str, rank: int | None, group_rank: int | None) -> int:
        """Like `group_rank_of`, but default to global rank 0."""
        return self.group_rank_of(
            name, 0 if rank is None and group_rank is None else rank, group_rank
        )

    def in_order_with(self, other: "Communicator") -> "Communicator":
        """Return this communicator, but with its collectives queued among those of another.

        Two that run at once could start in different orders on different ranks, and deadlock.
        """
        twin = copy.copy(self)
        twin._lane = other._lane
        return twin

    def barrier(self, async_op: bool = False) -> Work:
        """Run a collective that carries nothing."""
        token = from_host(np.zeros(1, np.int32))
        return self.start("barrier", _programs.all_gather, token, (), lambda _: [], async_op)

    def run(self, name: str, program: Callable[..., Any], tensor: Tensor, *options: Any) -> Tensor:
        """Return the result of a collective once it has finished."""
        return self.start(name, program, tensor, options, lambda result: [result]).result()[0]

    def begin(self, name: str, program: Callable[..., Any], tensor: Tensor, *options: Any) -> Work:
        """Start a collective whose result is a new tensor, which only its handle keeps."""
        return self._launch(name, program, tensor, options, lambda result: [result])

    def start(
        self,
        name: str,
        program: Callable[..., Any],
        tensor: Tensor,
        options: tuple[Any, ...],
        store: Callable[[Tensor], list[Tensor]],
        async_op: bool = False,
    ) -> Work:
        """Run a collective on a tensor of at least one dimension, and `store` its result."""
        work = self._launch(name, program, tensor, options, store)
        # Collectives end in order, so waiting for one also stores the results of those before it.
        self._unfinished.append(work)
        while self._unfinished and (not async_op or self._unfinished[0].is_completed()):
            self._unfinished.popleft().wait()
        return work

    def _launch(
        self,
        name: str,
        program: Callable[..., Any],
        tensor: Tensor,
        options: tuple[Any, ...],
        store: Callable[[Tensor], list[Tensor]],
    ) -> Work:
        where, sharding = self._meshes.get(tensor.device.type) or self._build_mesh(
            name, tensor.device
        )
        value = (tensor if tensor.device is where else tensor.detach().to(where))._read()
        executable, shape, spec = self._compiled(program, value.spec, sharding, options)
        if executable is None:
            return Work.finished(store(from_host(np.empty(spec.shape, spec.dtype.numpy), where)))
        array = engine.to_array(value)

        def collective() -> Tensor:
            if where is CPU:
                array.block_until_ready()  # Its result then takes no memory until it can run.
            with jax.enable_x64(True):
                whole = jax.make_array_from_single_device_arrays(shape, sharding, [array])
                result = executable(whole).addressable_data(0).block_until_ready()
            return wrap(Value(spec, array=result))

        if self.alone:
            return Work.finished(store(collective()))
        future, number = self.runtime.submit(self.ranks, collective, self._lane)
        wait = functools.partial(self.runtime.wait, name, self.ranks, future, number)
        return Work(lambda timeout: store(wait(timeout or self.timeout)), future.done)

    def _build_mesh(self, name: str, where: device) -> tuple[device, NamedSharding]:
        """Agree on one device for each rank. The first GPU used serves for the others too."""
        if where.type not in ("cpu", "cuda"):
            raise RuntimeError(f"{name}: tensors on {where} hold no data to send.")
        own = jax_devices.jax_device(where)
        everyone = jax.devices(own.platform)
        if self.alone:
            devices = [own]
        elif where is CPU:
            devices = [next(d for d in everyone if d.process_index == r) for r in self.ranks]
        else:
            ids = self.run(name, _programs.all_gather, from_host(np.array([own.id])))
            devices = [next(d for d in everyone if d.id == i) for (i,) in ids.tolist()]
        mesh = Mesh(np.array(devices), (_programs.AXIS,))
        self._meshes[where.type] = where, NamedSharding(mesh, PartitionSpec(_programs.AXIS))
        return self._meshes[where.type]

    def _compile(
        self, program: Callable[..., Any], spec: Spec, sharding: Any, options: tuple[Any, ...]
    ) -> tuple[Any, tuple[int, ...], Spec]:
        """Return the executable, the shape of all ranks' inputs together, and the result's spec."""
        size = len(self.ranks)
        shape = (size * spec.shape[0], *spec.shape[1:])
        settings = jax_compat.compiler_options(jax_devices.jax_device(spec.device).platform)
        with jax.enable_x64(True):
            argument = jax.ShapeDtypeStruct(shape, spec.dtype.numpy, sharding=sharding)
            found = traced(program, argument, options)
            rows, *rest = found.out_info.shape
            executable = found.lower().compile(settings) if spec.numel else None
        return executable, shape, spec_of((rows // size, *rest), spec.dtype, spec.device)


def traced(program: Callable[..., Any], argument: Any, options: Sequence[Any]) -> Any:
    """Trace a collective for the ranks' inputs, joined and sharded along their first dimension."""
    sharding = argument.sharding
    mapped = jax.shard_map(
        lambda x: program(x, *options),
        mesh=sharding.mesh,
        in_specs=sharding.spec,
        out_specs=sharding.spec,
        check_vma=False,
    )
    return jax.jit(mapped, out_shardings=sharding).trace(argument)
