"""Checks of one call of an op: as a function, as a method, and with arguments that it refuses."""

import re

import torch
from torch.overrides import TorchFunctionMode, resolve_name
from torch.utils._pytree import tree_map_only

import jtorch

from .compare import Skip, assert_same, gradients, leaves, lookup, rebuild, reference

UNINITIALISED = re.compile(r"empty|resize")
# Ties and signs leave the other outputs of these unspecified.
SPECIFIED_OUTPUT = {
    "svd": 1, "linalg.svd": 1, "linalg.eigh": 0, "topk": 0, "kthvalue": 0,
    "mode": 0, "median": 0, "nanmedian": 0,
}  # fmt: skip
# These send the gradient to any one of several equal elements.
RANKING = {"kthvalue", "median", "mode", "msort", "nanmedian", "sort", "topk"}
UNORDERED = {"linalg.eig", "linalg.eigvals"}


class LastCall(TorchFunctionMode):
    """Finds the public call behind an OpInfo, some of which reorder their arguments."""

    def __init__(self, name):
        super().__init__()
        self.name = name.rpartition(".")[2]
        self.call = None

    def __torch_function__(self, func, types, args=(), kwargs=None):
        dotted = resolve_name(func) or ""
        if self.name in (part.removesuffix("_") for part in dotted.split(".")[1:]):
            self.call = (dotted, args, kwargs or {})
        return func(*args, **(kwargs or {}))


def public_call(op, sample):
    """Return the dotted name and the arguments with which a user would make this call."""
    args = (sample.input, *sample.args)
    if getattr(op.op, "__name__", "") != "<lambda>":
        prefix = "torch.Tensor." if op.name.startswith("__") else "torch."
        return prefix + op.name, args, sample.kwargs
    with LastCall(op.name) as recorder:
        reference(lambda: op(*args, **sample.kwargs))
    if recorder.call is None:
        raise Skip
    return recorder.call


def invoke(lib, dotted, args, kwargs, prepare=None):
    """Make a call on `lib`. Return its result and the tensors that it was given."""
    inputs = []
    args, kwargs = rebuild(lib, args, inputs), rebuild(lib, kwargs, inputs)
    if prepare:
        args, kwargs = tree_map_only(lib.Tensor, prepare, (args, kwargs))
    if not dotted.startswith("torch.Tensor."):
        return lookup(lib, dotted)(*args, **kwargs), inputs
    member = getattr(args[0], dotted.split(".")[2])
    return member if dotted.endswith("__get__") else member(*args[1:], **kwargs), inputs


def has_open_values(name, call):
    """Return whether the values of a call's results, or their order, are left unspecified."""
    is_unsorted = name == "topk" and False in (call[2].get("sorted"), *call[1][4:5])
    return is_unsorted or name in UNORDERED or bool(UNINITIALISED.search(name))


def check_call(name, call):
    (want, want_in), repeatable = reference(lambda: invoke(torch, *call))
    have, have_in = invoke(jtorch, *call)
    assert_same("output", want, have, values=False)
    if not repeatable or has_open_values(name, call):
        return
    if name in SPECIFIED_OUTPUT and isinstance(want, tuple):
        want, have = want[SPECIFIED_OUTPUT[name]], have[SPECIFIED_OUTPUT[name]]
    if name in RANKING and want_in[0].detach().unique().numel() < want_in[0].numel():
        want_in, have_in = ([each.detach() for each in side] for side in (want_in, have_in))
    try:
        _assert_results(want, want_in, have, have_in)
    except AssertionError as error:
        try:
            _assert_results(*_in_double_precision(name, call, want), have, have_in)
        except (AssertionError, Skip):
            raise error from None
    if isinstance(want, torch.Tensor) and want.layout == torch.strided:
        reference(lambda: want.detach().fill_(1))
        have.detach().fill_(1)
    assert_same("inputs after a write to the output", want_in, have_in)


def _assert_results(want, want_in, have, have_in):
    assert_same("output", want, have)
    want_grads, _ = reference(lambda: gradients(torch, want, want_in))
    assert_same("gradient", want_grads, gradients(jtorch, have, have_in))


def _in_double_precision(name, call, like):
    """Return PyTorch's results without its own rounding errors, and the inputs that they have."""

    def widened(tensor):
        is_inexact = tensor.is_floating_point() or tensor.is_complex()
        return tensor.to(torch.promote_types(tensor.dtype, torch.float64)) if is_inexact else tensor

    (precise, inputs), _ = reference(lambda: invoke(torch, *call, prepare=widened))
    if name in SPECIFIED_OUTPUT and isinstance(precise, tuple):
        precise = precise[SPECIFIED_OUTPUT[name]]
    pairs = zip(leaves(precise), leaves(like))
    return [p.to(t.dtype) if torch.is_tensor(t) else p for p, t in pairs], inputs


def check_op(op, sample):
    check_call(op.name, public_call(op, sample))


def check_method(name, method, sample):
    if not isinstance(sample.input, torch.Tensor):
        raise Skip
    args = (sample.input.detach(), *sample.args)
    check_call(name, (f"torch.Tensor.{method}", args, sample.kwargs))


def check_error(op, case):
    sample = case.sample_input
    call = (f"torch.{op.name}", (sample.input, *sample.args), sample.kwargs)
    try:
        invoke(torch, *call)
    except case.error_type:
        pass
    except Exception as error:
        raise Skip from error
    else:
        raise Skip
    try:
        invoke(jtorch, *call)
    except case.error_type:
        return
    raise AssertionError(f"no {case.error_type.__name__} for: {case.error_regex}")
