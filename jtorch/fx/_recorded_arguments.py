"""The form in which PyTorch records a call's arguments, which passes over graphs rely on."""

import inspect
from collections.abc import Callable
from typing import Any

import jtorch
from jtorch import functional as top_level
from jtorch.nn import functional

# PyTorch records a call of one of these as it was written.
_VERBATIM = {
    "adaptive_avg_pool1d", "avg_pool1d", "avg_pool2d", "avg_pool3d", "bilinear", "channel_shuffle",
    "conv1d", "conv2d", "conv3d", "conv_tbc", "conv_transpose1d", "conv_transpose2d",
    "conv_transpose3d", "cosine_similarity", "gelu", "hardshrink", "linear", "logsigmoid",
    "native_channel_shuffle", "one_hot", "pairwise_distance", "pdist", "pixel_shuffle",
    "pixel_unshuffle", "prelu", "scaled_dot_product_attention", "softplus", "softshrink",
}  # fmt: skip
# For each other layer and `functional` function, whether the defaults are recorded too.
_BY_KEYWORD = {
    function: function is not getattr(jtorch, name, None)
    for module in (functional, top_level)
    for name, function in vars(module).items()
    if inspect.isfunction(function) and name not in _VERBATIM and not name.endswith("_")
}


def recorded_form(
    function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """Return a call's required arguments by position, and its optional ones by keyword."""
    if function is jtorch.einsum and len(args) == 2 and isinstance(args[1], tuple | list):
        return (args[0], *args[1]), kwargs
    if function not in _BY_KEYWORD:
        return args, kwargs
    try:
        bound = inspect.signature(function).bind(*args, **kwargs)
    except TypeError:  # It may use NumPy's keywords. If it is wrong, running it says so.
        return args, kwargs
    if _BY_KEYWORD[function]:
        bound.apply_defaults()
    parameters = bound.signature.parameters
    optional = [
        name for name in bound.arguments if parameters[name].default is not inspect.Parameter.empty
    ]
    keywords = {name: bound.arguments.pop(name) for name in optional}
    if "out" not in kwargs:
        keywords.pop("out", None)
    return bound.args, bound.kwargs | keywords
