"""The in-place elementwise methods that are top-level functions as well, such as `sqrt_(x)`."""

from jtorch._tensor import Tensor

_NAMES = """
    abs acos acosh arccos arccosh arcsin arcsinh arctan arctanh asin asinh atan atanh ceil clamp
    clamp_max clamp_min clip conj_physical cos cosh deg2rad erf erfc exp exp2 expm1 fix floor frac
    gcd i0 lcm ldexp log log10 log1p log2 logit nan_to_num neg negative rad2deg reciprocal round
    rsqrt sigmoid sin sinc sinh sqrt square tan tanh trunc xlogy
"""

__all__ = [f"{name}_" for name in _NAMES.split()]
globals().update({name: getattr(Tensor, name) for name in __all__})
