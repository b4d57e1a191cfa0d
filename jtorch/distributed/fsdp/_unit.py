"""A unit: the parameters that are gathered together, and whose gradients are reduced together."""

import functools
from collections.abc import Iterator, Sequence
from typing import Any

import jtorch
from jtorch import Tensor
from jtorch._core.devices import device
from jtorch._tensor.tape import backward
from jtorch.distributed import _programs
from jtorch.distributed._communicator import Communicator
from jtorch.distributed._work import Work
from jtorch.distributed.fsdp import _packing
from jtorch.distributed.fsdp._policies import MixedPrecisionPolicy
from jtorch.distributed.tensor._dtensor import DTensor, Gathered
from jtorch.nn import Module

NAME = "fully_shard"
# A module, and the name under which it has a parameter.
Site = tuple[Module, str]


class Shards:
    """The values that a unit's parameters had at one moment. Later writes do not change them."""

    # A communicator of fewer ranks, and this one's larger part of each packed buffer.
    regrouped: tuple[Communicator, list[Tensor]] | None = None

    def __init__(self, parameters: Sequence[DTensor]) -> None:
        self.sources = [parameter._local_tensor for parameter in parameters]
        self.key = [(id(each), each._version) for each in self.sources]
        self.values = [each.clone() for each in self.sources]
        self.layout = tuple([(p._spec.shape, p._sharding.dims[-1]) for p in parameters])


class _Gather:
    """The whole parameters for some shards, or the collectives that will bring them."""

    def __init__(self, shards: Shards, buckets: list[list[int]], works: list[Work]) -> None:
        # The sources are kept so that their ids stay theirs.
        self.key, self.sources, self.layout = shards.key, shards.sources, shards.layout
        self.buckets, self.works = buckets, works
        self.wholes: list[Tensor] = []


class Unit:
    """The parameters of one call of `fully_shard`, and the collectives on them."""

    def __init__(
        self,
        sites: list[list[Site]],
        names: list[str],
        comm: Communicator,
        replicas: Communicator | None,
        where: device,
        policy: MixedPrecisionPolicy,
    ) -> None:
        self.sites, self.names = sites, names  # A tied parameter has several sites.
        self.comm, self.replicas, self.device, self.policy = comm, replicas, where, policy
        self.ranks = len(comm.ranks)
        self.divisor: float = self.ranks * (len(replicas.ranks) if replicas else 1)
        self.reduces_across_shards = self.reduces_across_replicas = True
        # Packed gradients that wait for a later pass: before the first collective, and after it.
        self.unreduced: Tensor | None = None
        self.half_reduced: Tensor | None = None
        self._trained: list[DTensor] = []
        self._used: set[int] = set()
        self._hidden: list[DTensor] | None = None
        self._gather: _Gather | None = None
        self._readable: list[Gathered] = []

    # What the modules hold

    def parameters(self) -> list[DTensor]:
        """Return the sharded parameters. Loading with `assign=True` replaces them."""
        if self._hidden is not None:
            return self._hidden
        found: list[Any] = [module._parameters.get(name) for (module, name), *_ in self.sites]
        for name, each in zip(self.names, found):
            if not isinstance(each, DTensor) or each._sharding.dims[-1] is None:
                raise RuntimeError(
                    f"{NAME}: the parameter {name} has been replaced by something that is not "
                    "sharded. Load a whole state with set_model_state_dict."
                )
        return found

    def show(self, wholes: Sequence[Tensor]) -> None:
        """Give the modules whole parameters in place of the sharded ones."""
        self._hidden, self._readable = self.parameters(), []
        self._register(wholes)

    def show_shards(self) -> None:
        """Give the modules their sharded parameters back."""
        if self._hidden is not None:
            self._register(self._hidden)
            self._hidden = None

    def show_readable_shards(self) -> None:
        """Give the shards back, and keep the wholes for calls that cannot be made on shards."""
        if self._hidden is not None:
            shown: list[Any] = [module._parameters[name] for (module, name), *_ in self.sites]
            self._readable = [*map(Gathered, self._hidden, shown)]
            self.show_shards()

    def tie(self) -> None:
        """Give all the sites of a tied parameter the one that the first has."""
        self._register(self.parameters())

    def _register(self, parameters: Sequence[Any]) -> None:
        for sites, parameter in zip(self.sites, parameters):
            for module, name in sites:
                module._parameters[name] = parameter

    # Gathering

    def start_gather(self, shards: Shards) -> _Gather:
        """Begin to gather some shards, unless that has been done."""
        if self._gather is None or self._gather.key != shards.key:
            self._gather = None
            buckets: dict[jtorch.dtype, list[int]] = {}
            for position, shard in enumerate(shards.values):
                buckets.setdefault(self._compute_dtype(shard), []).append(position)
            comm, rows = shards.regrouped or (self.comm, self._packed(shards, buckets))
            works = [comm.begin(NAME, _programs.all_gather, row) for row in rows]
            self._gather = _Gather(shards, list(buckets.values()), works)
        return self._gather

    def _compute_dtype(self, tensor: Tensor) -> jtorch.dtype:
        """Return the dtype in which a parameter is gathered."""
        own = tensor._spec.dtype
        return (self.policy.param_dtype or own) if own.is_floating_point else own

    def _packed(self, shards: Shards, buckets: dict[jtorch.dtype, list[int]]) -> list[Tensor]:
        if blank := [name for name, each in zip(self.names, shards.values) if each.is_meta]:
            raise RuntimeError(
                f"{NAME}: FSDP parameters should be materialized from meta device before "
                f"training, but {blank} are not. Call to_empty(), and initialise or load them."
            )
        rows = []
        for dtype, positions in buckets.items():
            values, layout = _picked(shards.values, positions), _picked(shards.layout, positions)
            rows.append(_packing.pack_shards(values, layout, self.ranks, dtype).to(self.device))
        return rows

    def wholes(self, shards: Shards, fewer: Communicator | None = None) -> list[Tensor]:
        """Return the whole parameters, which are kept until `release`.

        If these shards are gathered again, it will be among the `fewer` ranks.
        """
        gather = self.start_gather(shards)
        if gather.works:
            buffers = [work.result()[0].to(self.device) for work in gather.works]
            found: dict[int, Tensor] = {}
            for positions, rows in zip(gather.buckets, buffers):
                layout = _picked(gather.layout, positions)
                found.update(zip(positions, _packing.unpack_wholes(rows, layout, self.ranks)))
            gather.wholes, gather.works = [found[at] for at in range(len(found))], []
            if fewer is not None:
                parts = [each.view(len(fewer.ranks), -1)[fewer.group_rank] for each in buffers]
                shards.regrouped = fewer, [part.clone() for part in parts]
        return gather.wholes

    def release(self) -> None:
        """Let go of the whole parameters."""
        self.show_shards()
        gather, self._gather, self._readable = self._gather, None, []
        for work in gather.works if gather else ():
            work.wait()

    # Reducing

    def add_grads(self, parameters: list[DTensor], grads: Sequence[Tensor | None]) -> None:
        """Take this rank's whole gradients of the trained parameters, for `reduce` to send."""
        if self.has_grads() and [*map(id, parameters)] != [*map(id, self._trained)]:
            raise RuntimeError(
                f"{NAME}: parameters were frozen, thawed or replaced while gradients were being "
                "accumulated under set_requires_gradient_sync(False)."
            )
        self._trained, used = parameters, tuple([grad is not None for grad in grads])
        self._used.update([position for position, is_used in enumerate(used) if is_used])
        dense = [*map(self._dense, parameters, grads)]
        dtype = self.policy.reduce_dtype or functools.reduce(
            jtorch.promote_types, {grad.dtype for grad in dense}
        )
        early = self._divisors(dtype)[0]
        rows = _packing.pack_wholes(dense, self._layout(), self.ranks, dtype, early, used)
        self.unreduced = rows if self.unreduced is None else self.unreduced + rows

    def _dense(self, parameter: DTensor, grad: Tensor | None) -> Tensor:
        if grad is None:
            dtype = self._compute_dtype(parameter)
            return jtorch.zeros(parameter.shape, dtype=dtype, device=self.device)
        return grad.to_dense() if grad.is_sparse else grad

    def has_grads(self) -> bool:
        """Return whether some gradients have not reached the parameters yet."""
        return self.unreduced is not None or self.half_reduced is not None

    def drop_grads(self) -> None:
        """Forget the gradients that have not reached the parameters."""
        self.unreduced = self.half_reduced = None
        self._used = set()

    def _divisors(self, dtype: jtorch.dtype) -> tuple[float, float]:
        """Return what to divide by before the sum, where float16 could overflow, and after it."""
        return (self.divisor, 1) if dtype is jtorch.float16 else (1, self.divisor)

    def _layout(self) -> Any:
        return tuple([(p._spec.shape, p._sharding.dims[-1]) for p in self._trained])

    def reduce(self) -> Iterator[None]:
        """Sum the ranks' gradients, and add this rank's shards of the mean to the parameters'.

        It yields while a collective runs. Whether any rank used each parameter travels behind
        the gradients, and is read only if one was not used here.
        """
        if not (self.reduces_across_shards and self.has_grads()):
            return
        parameters, layout, used, sums = self._trained, self._layout(), self._used, []
        if self.unreduced is not None:
            work = self.comm.begin(NAME, _programs.reduce_scatter, self.unreduced, _SUM)
            self.unreduced, self._used = None, set()
            yield
            sums = work.result()
        sums += [] if self.half_reduced is None else [self.half_reduced]
        row, self.half_reduced = functools.reduce(Tensor.add, sums), None
        if self.replicas is not None:
            if not self.reduces_across_replicas:
                self.half_reduced = row
                return
            work = self.replicas.begin(NAME, _programs.all_reduce, row, _SUM)
            yield
            (row,) = work.result()
        count = len(parameters)
        flags = [True] * count if len(used) == count else row[0, -count:].tolist()
        dtypes = tuple([parameter._spec.dtype for parameter in parameters])
        late = self._divisors(row.dtype)[1]
        grads = _packing.unpack_shards(row, layout, self.ranks, self.comm.group_rank, dtypes, late)
        arrivals = [
            (edge, parameter._like(grad.to(parameter._spec.device)))
            for parameter, grad, flag in zip(parameters, grads, flags)
            if flag and (edge := parameter._history())
        ]
        # As a pass of their own, so that they go through the parameters' hooks.
        backward.run(arrivals, keep=False, create_graph=False)


_SUM = _programs.ReduceOp.SUM


def _picked(items: Sequence[Any], positions: Sequence[int]) -> tuple[Any, ...]:
    return tuple([items[position] for position in positions])
