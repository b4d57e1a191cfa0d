"""TorchScript's classes, for code that subclasses or filters them."""

from jtorch.nn import Module


class ScriptModule(Module):
    """A module like any other: its methods run as Python."""


class TracerWarning(Warning):
    """A warning that is never given, since nothing is traced."""
