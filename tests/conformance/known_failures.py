"""The entries that the long form fails, by suite, with the reason. This list may only shrink."""

_WRONG_GRADIENT = (
    "PyTorch's gradient fails its own `gradcheck`: it goes to the elements that were overwritten. "
    "jtorch's goes to those that were kept"
)
_NEEDLESS_NAN = (
    "With `full=True`, PyTorch's gradient for a target of 0 is NaN, from a term that it has "
    "masked out. jtorch's is finite"
)

KNOWN_FAILURES = {
    "ops": {"as_strided_scatter": _WRONG_GRADIENT},
    "dtypes": {
        "as_strided_scatter": _WRONG_GRADIENT,
        "nn.functional.poisson_nll_loss": _NEEDLESS_NAN,
    },
    "large": {"as_strided_scatter": _WRONG_GRADIENT},
    "errors": {},
    "modules": {},
    "optim": {},
}
