"""DTensor, and the two steps on the tape that lead into one and out of one.

Every other operation is plain ops on the local shards in between, and so needs no gradient rule.
"""

import copy
import weakref
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import jtorch
from jtorch import Tensor
from jtorch._core.pytree import instances_in, map_leaves
from jtorch._core.settings import local as settings
from jtorch._core.size import Shape
from jtorch._tensor import WrapperTensor
from jtorch._tensor.tape import Grads, Mask, Node, set_history
from jtorch.distributed._groups import refuse
from jtorch.distributed._objects import all_gathered
from jtorch.distributed.device_mesh import DeviceMesh
from jtorch.distributed.tensor._sharding import NAME, Sharding, resharded
from jtorch.distributed.tensor.placement_types import Placement

Function = Callable[..., Any]
# How to carry out each function, by its name. A form takes the function and then its arguments.
FORMS: dict[str, Function] = {}


class DTensor(WrapperTensor):
    """A tensor of which each rank of a mesh holds a shard, or a copy.

    Its `shape` is that of the whole. It supports what parameters, gradients and optimizer state
    need: elementwise ops, conversions, initialisation, sums, extrema and norms. All the ranks
    make the same calls on it, in the same order. Any other function raises, unless every rank
    has a whole copy.

    Make one with `distribute_tensor` or `DTensor.from_local`.
    """

    _sharding: Sharding

    def __new__(cls, *args: Any, **kwargs: Any) -> "DTensor":
        raise TypeError("Make a DTensor with DTensor.from_local or distribute_tensor.")

    @classmethod
    def __torch_function__(
        cls, func: Function, types: Sequence[type], args: Any = (), kwargs: Any = None
    ) -> Any:
        form = FORMS.get(getattr(func, "__name__", ""), on_whole_copies)
        if _gathered and (plain := _with_gathered(func, form, args, kwargs or {})):
            return func(*plain[0], **plain[1])
        return form(func, *args, **kwargs or {})

    @property
    def device_mesh(self) -> DeviceMesh:
        """The ranks that hold this tensor."""
        return self._sharding.mesh

    @property
    def placements(self) -> tuple[Placement, ...]:
        """How the tensor lies along each dimension of the mesh."""
        return self._sharding.placements

    @staticmethod
    def from_local(
        local_tensor: Tensor,
        device_mesh: DeviceMesh | None = None,
        placements: Sequence[Placement] | None = None,
        *,
        run_check: bool = False,
        shape: Sequence[int] | None = None,
        stride: Sequence[int] | None = None,
        grad_placements: Sequence[Placement] | None = None,
    ) -> "DTensor":
        """Return the tensor that the ranks' local ones make up. It shares their memory.

        Args:
            local_tensor: This rank's shard or copy. Gradients flow back to it.
            device_mesh: The ranks, by default those of the enclosing `with mesh`.
            placements: `Shard(dim)` or `Replicate()` for each dimension of the mesh.
            run_check: Check that the shards fit together, and give copies the first one's values.
            shape: That of the whole, which is needed if the shards differ in size.
            stride: Those of the whole, which is always contiguous.
            grad_placements: Not supported.
        """
        refuse(name := "DTensor.from_local", grad_placements=grad_placements)
        if isinstance(local_tensor, DTensor):
            raise RuntimeError(f"{name}: local_tensor is a DTensor already.")
        sharding = Sharding.of(device_mesh, placements, local_tensor.ndim)
        if shape is None:
            shape = list(local_tensor.shape)
            for axis, dim in sharding.splits():
                shape[dim] *= sharding.mesh.size(axis)
        if len(shape) != local_tensor.ndim or sharding.local_shape(shape) != local_tensor.shape:
            raise ValueError(
                f"{name}: {list(local_tensor.shape)} is not the shape of this rank's part of "
                f"{list(shape)} under {sharding.placements}."
            )
        if (
            stride is not None
            and not jtorch.empty_strided(shape, stride, device="meta").is_contiguous()
        ):
            raise NotImplementedError(f"{name}: the stride {tuple(stride)} is not contiguous.")
        local = on_mesh_device(local_tensor, sharding.mesh)
        if run_check:
            _make_consistent(local, sharding, tuple(shape))
        return assembled(local, sharding, tuple(shape))

    def to_local(self, *, grad_placements: Sequence[Placement] | None = None) -> Tensor:
        """Return this rank's shard, which shares its memory. Gradients flow back through it."""
        refuse("DTensor.to_local", grad_placements=grad_placements)
        return local_under(self, self._sharding)

    def full_tensor(self, *, grad_placements: Sequence[Placement] | None = None) -> Tensor:
        """Gather the shards, and return the whole as a plain tensor on every rank."""
        refuse("DTensor.full_tensor", grad_placements=grad_placements)
        return local_under(self, self._sharding.replicated())

    def redistribute(
        self,
        device_mesh: DeviceMesh | None = None,
        placements: Sequence[Placement] | None = None,
        *,
        async_op: bool = False,
        forward_dtype: jtorch.dtype | None = None,
        backward_dtype: jtorch.dtype | None = None,
    ) -> "DTensor":
        """Return this tensor under other placements. It is ready at once, even with `async_op`."""
        refuse("DTensor.redistribute", backward_dtype=backward_dtype)
        if placements is None:
            raise RuntimeError("placements is needed for redistribute!")
        target = Sharding.of(device_mesh or self.device_mesh, placements, self.ndim)
        return assembled(local_under(self.to(forward_dtype), target), target, self._spec.shape)

    def detach(self) -> "DTensor":
        """Return a tensor on the same shards that has no history."""
        return self._like(self._local_tensor.detach())

    def _like(self, local: Tensor) -> "DTensor":
        """Return the tensor of this shape and sharding that has another shard."""
        return assembled(local, self._sharding, self._spec.shape)

    def _refuse(self, *args: Any, what: str = "This operation", **kwargs: Any) -> NoReturn:
        raise NotImplementedError(
            f"{what} is not implemented for a DTensor with placements {self.placements}. Call "
            "full_tensor() for all of it, or to_local() for this rank's shard."
        )

    def __copy__(self) -> Tensor:
        twin = self.detach().requires_grad_(self.requires_grad)
        vars(twin).update(vars(self))
        return twin

    def __deepcopy__(self, memo: dict[int, Any]) -> Tensor:
        if not self.is_leaf:
            raise RuntimeError("Only Tensors that are graph leaves support the deepcopy protocol")
        twin = memo[id(self)] = self.__copy__()
        vars(twin).update(copy.deepcopy(vars(self), memo))
        twin._grad = copy.deepcopy(self._grad, memo)
        return twin

    def __reduce_ex__(self, protocol: Any) -> Any:
        return self._to_pickle().__reduce_ex__(protocol)

    def _to_pickle(self) -> Tensor:
        """A copy of the whole is saved as a plain tensor."""
        if not self._sharding.is_replicated:
            raise NotImplementedError(
                "A sharded DTensor cannot be pickled, since this rank has only part of it. Save it "
                "with jtorch.distributed.checkpoint.save, or save its full_tensor()."
            )
        return self._local_tensor

    def __format__(self, format_spec: str) -> str:
        return repr(self) if self.ndim else format(self._local_tensor, format_spec)

    def __repr__(self) -> str:
        return (
            f"DTensor(local_tensor={self._local_tensor!r}, device_mesh={self.device_mesh}, "
            f"placements={self.placements})"
        )


class Gathered:
    """While this lives, calls that a sharded tensor would refuse read a whole copy of it."""

    def __init__(self, tensor: DTensor, whole: Tensor) -> None:
        # The tensor is kept so that its id stays its own.
        self.tensor, self.whole = tensor, whole
        self.local, self.version = tensor._local_tensor, tensor._version
        _gathered[id(tensor)] = self

    def current(self) -> Tensor | None:
        """Return the copy, unless it is stale or would lose the tensor's gradient."""
        tensor, whole = self.tensor, self.whole
        if tensor._local_tensor is not self.local or tensor._version != self.version:
            return None
        if tensor.requires_grad and settings.grad_enabled:
            return whole if whole.requires_grad else None
        return whole.detach()


_gathered: weakref.WeakValueDictionary[int, Gathered] = weakref.WeakValueDictionary()


def _with_gathered(func: Function, form: Function, args: Any, kwargs: dict[str, Any]) -> Any:
    """Return a call's arguments with whole copies, if it needs them and there are such copies."""
    tensors = instances_in((args, kwargs), Tensor)
    distributed = [each for each in tensors if isinstance(each, DTensor)]
    lacks_form = form is on_whole_copies and not all(t._sharding.is_replicated for t in distributed)
    written = args[0] if args and is_in_place(getattr(func, "__name__", "")) else kwargs.get("out")
    if not (lacks_form or _is_mixed(tensors)) or instances_in([written], DTensor):
        return None
    wholes = {id(t): (found := _gathered.get(id(t))) and found.current() for t in distributed}
    if not wholes or any(whole is None for whole in wholes.values()):
        return None
    return map_leaves(lambda leaf: wholes.get(id(leaf), leaf), (args, kwargs))


def on_mesh_device(tensor: Tensor, mesh: DeviceMesh) -> Tensor:
    """Return a tensor on a mesh's type of device, unless it holds no values."""
    is_there = tensor.device.type in (mesh.device_type, "meta")
    return tensor if is_there else tensor.to(mesh.device_type)


def _make_consistent(local: Tensor, sharding: Sharding, shape: Shape) -> None:
    for axis, dim in enumerate(sharding.dims):
        found = all_gathered(NAME, sharding.communicator(axis), (shape, str(local.dtype)))
        if len(set(found)) > 1:
            raise ValueError(f"Inconsistent tensor metadata across ranks: {found}.")
        if dim is None:
            local.detach().copy_(sharding.from_first_ranks(local.detach(), [axis]))


def local_of(tensor: Tensor) -> Tensor:
    """Return a DTensor's shard, without history, and any other tensor as it is."""
    return tensor._local_tensor if isinstance(tensor, DTensor) else tensor


def whole_of(tensor: Tensor) -> Tensor:
    """Return all of a DTensor, and any other tensor as it is."""
    return tensor.full_tensor() if isinstance(tensor, DTensor) else tensor


def sharded_like(whole: Tensor, template: Tensor) -> Tensor:
    """Return a plain tensor in the sharding of a DTensor of its shape, or else as it is."""
    if not isinstance(template, DTensor) or whole.shape != template.shape:
        return whole
    if isinstance(whole, DTensor):
        if whole._sharding == template._sharding:
            return whole
        whole = whole.full_tensor()
    return template._like(template._sharding.cut(whole))


def assembled(local: Tensor, sharding: Sharding, shape: Shape) -> DTensor:
    """Return the DTensor of a shard that is known to fit."""
    edge = local._history()
    made = DTensor._around(local.detach(), shape)
    made._sharding = sharding
    if edge is not None and settings.grad_enabled:
        node = _FromLocal([edge], [made._spec])
        node.sharding = sharding
        set_history(made, (node, 0))
    return made


def local_under(tensor: Tensor, sharding: Sharding, broadcast: Sequence[int] = ()) -> Tensor:
    """Return this rank's shard of a tensor under some sharding. A plain tensor is a whole copy.

    Along the dimensions of the mesh in `broadcast`, each rank will use it with a shard of
    something else, so its gradient is the sum of theirs.
    """
    shape = tensor._spec.shape
    if not isinstance(tensor, DTensor):
        tensor = assembled(tensor, sharding.replicated(), shape)
    local = tensor._local_tensor
    if tensor._sharding != sharding:
        local = resharded(local, shape, tensor._sharding, sharding)
    if (edge := tensor._history()) is not None and settings.grad_enabled:
        local, node = local.detach(), _ToLocal([edge], [local._spec])
        node.source, node.sharding, node.shape = tensor._sharding, sharding, shape
        node.broadcast = broadcast
        set_history(local, (node, 0))
    return local


def stacked(local: Tensor, mesh: DeviceMesh, axis: int) -> Tensor:
    """Return the tensors of the ranks along one dimension of a mesh, one after another."""
    sharding = Sharding(mesh, tuple([0 if each == axis else None for each in range(mesh.ndim)]))
    return assembled(local[None], sharding, (mesh.size(axis), *local.shape)).full_tensor()


class _FromLocal(Node):
    sharding: Sharding

    def name(self) -> str:
        return "FromLocalBackward"

    def propagate(self, grads: Grads, wanted: Mask, keep: bool) -> Grads:
        return [local_under(grads[0], self.sharding)]


class _ToLocal(Node):
    source: Sharding
    sharding: Sharding
    shape: Shape
    broadcast: Sequence[int]

    def name(self) -> str:
        return "ToLocalBackward"

    def propagate(self, grads: Grads, wanted: Mask, keep: bool) -> Grads:
        (grad,) = grads
        for axis in self.broadcast:
            grad = stacked(grad, self.sharding.mesh, axis).sum(0)
        grad = local_under(assembled(grad, self.sharding, self.shape), self.source)
        return [assembled(grad, self.source, self.shape)]


def call_on_shards(
    func: Function,
    args: Any,
    kwargs: dict[str, Any],
    unwrap: Callable[[Tensor], Tensor],
    wrap: Callable[[Tensor], Tensor],
) -> Any:
    """Call a function with each tensor unwrapped, and wrap the results that are new tensors."""
    originals: dict[int, tuple[Tensor, int]] = {}

    def unwrapped(leaf: Any) -> Any:
        if not isinstance(leaf, Tensor):
            return leaf
        local = unwrap(leaf)
        originals[id(local)] = leaf, local._version
        return local

    def wrapped(leaf: Any) -> Any:
        if not isinstance(leaf, Tensor):
            return leaf
        if id(leaf) not in originals:
            return wrap(leaf)
        original, version = originals[id(leaf)]
        if leaf._version != version and leaf.requires_grad and settings.grad_enabled:
            is_whole = not isinstance(original, DTensor)
            set_history(original, (leaf if is_whole else original._like(leaf))._history())  # type: ignore[attr-defined]
        return original

    name = getattr(func, "__name__", "")
    target = args[0] if args and is_in_place(name) else None
    if (
        isinstance(target, Tensor)
        and settings.grad_enabled
        and target.requires_grad
        and target.is_leaf
    ):
        raise RuntimeError(
            "a leaf Variable that requires grad is being used in an in-place operation. Write to "
            "it under no_grad()."
        )
    args, kwargs = map_leaves(unwrapped, (args, kwargs))
    return map_leaves(wrapped, func(*args, **kwargs))


def is_in_place(name: str) -> bool:
    """Return whether the function of some name writes to its first argument."""
    if name.startswith("__"):
        return name.startswith(("__i", "__setitem")) and not name.startswith(("__in", "__iter"))
    return name.endswith("_")


def _is_mixed(tensors: Sequence[Tensor]) -> bool:
    return any(not isinstance(each, DTensor) and each._spec.numel != 1 for each in tensors)


def check_not_mixed(func: Function, tensors: Sequence[Tensor]) -> None:
    """Raise if a call has a plain tensor beside a DTensor. One of a single element is a number."""
    if _is_mixed(tensors):
        raise RuntimeError(
            f"{_title(func)}: got mixed torch.Tensor and DTensor. Convert the one with "
            "distribute_tensor, or the other with full_tensor(). The parameters of a module that "
            "fully_shard manages are whole only while that module is being called."
        )


def _title(func: Function) -> str:
    name = getattr(func, "__name__", repr(func))
    return func.__self__.fget.__name__ if name == "__get__" else name  # type: ignore[attr-defined]


def on_whole_copies(func: Function, *args: Any, **kwargs: Any) -> Any:
    """The form of any function that has no other: it works if no tensor is sharded."""
    tensors = instances_in((args, kwargs), Tensor)
    distributed = [each for each in tensors if isinstance(each, DTensor)]
    check_not_mixed(func, tensors)
    for each in distributed:
        if not each._sharding.is_replicated:
            each._refuse(what=_title(func))
    sharding = distributed[0]._sharding
    shapes = [each._local_tensor._spec for each in distributed]
    result = call_on_shards(
        func,
        args,
        kwargs,
        lambda each: local_under(each, sharding) if isinstance(each, DTensor) else each,
        lambda each: assembled(each, sharding, each._spec.shape),
    )
    for each, spec in zip(distributed, shapes):
        if each._local_tensor._spec is not spec:  # As by `unsqueeze_`.
            each.data = assembled(each._local_tensor, sharding, each._local_tensor._spec.shape)
    return result
