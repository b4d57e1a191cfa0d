"""The older home of `func.functional_call`."""

from jtorch.func import functional_call as functional_call
