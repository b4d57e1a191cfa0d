"""Switches for how a module's parameters are replaced when it is converted or loaded."""

_overwrites = _swaps = False


def set_overwrite_module_params_on_conversion(value: bool) -> None:
    """Have `Module.to` and its like make new parameters, and leave the old ones as they are."""
    global _overwrites
    _overwrites = value


def get_overwrite_module_params_on_conversion() -> bool:
    """Return whether converting a module makes new parameters."""
    return _overwrites


def set_swap_module_params_on_conversion(value: bool) -> None:
    """Have conversions and `load_state_dict` keep each parameter and swap its contents.

    It takes precedence over overwriting.
    """
    global _swaps
    _swaps = value


def get_swap_module_params_on_conversion() -> bool:
    """Return whether converting or loading a module swaps its parameters' contents."""
    return _swaps
