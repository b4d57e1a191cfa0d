"""The named tuples that ops return, such as `return_types.max`. Each is made on first use."""

import collections
from typing import Any

_FIELDS = {
    **dict.fromkeys(("max", "min", "cummax", "cummin", "sort", "topk"), "values indices"),
    **dict.fromkeys(("kthvalue", "median", "nanmedian", "mode"), "values indices"),
    "aminmax": "min max",
    "frexp": "mantissa exponent",
    "geqrf": "a tau",
    "histogram": "hist bin_edges",
    "histogramdd": "hist bin_edges",
    "linalg_cholesky_ex": "L info",
    "linalg_eig": "eigenvalues eigenvectors",
    "linalg_eigh": "eigenvalues eigenvectors",
    "linalg_inv_ex": "inverse info",
    "linalg_ldl_factor": "LD pivots",
    "linalg_ldl_factor_ex": "LD pivots info",
    "linalg_lstsq": "solution residuals rank singular_values",
    "linalg_lu": "P L U",
    "linalg_lu_factor": "LU pivots",
    "linalg_lu_factor_ex": "LU pivots info",
    "linalg_qr": "Q R",
    "linalg_slogdet": "sign logabsdet",
    "linalg_solve_ex": "result info",
    "linalg_svd": "U S Vh",
    "lu_unpack": "P L U",
    "qr": "Q R",
    "slogdet": "sign logabsdet",
    "svd": "U S V",
    "triangular_solve": "solution cloned_coefficient",
}


def _describe(self: Any) -> str:
    fields = ",\n".join(f"{name}={value!r}" for name, value in self._asdict().items())
    return f"torch.return_types.{type(self).__name__}(\n{fields})"


def _new(cls: Any, *values: Any, **named: Any) -> Any:
    """Take the fields one by one, or in one sequence, as PyTorch's own classes and pickles do."""
    if values and type(values[0]) in (tuple, list) and not named:
        match values:
            case (sequence,) | (sequence, dict()):
                values = sequence
    return cls._from_fields(cls, *values, **named)


def __getattr__(name: str) -> Any:
    if name not in _FIELDS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    base = collections.namedtuple(name, _FIELDS[name])  # type: ignore[misc]
    members = {"__slots__": (), "__module__": __name__, "__repr__": _describe, "__new__": _new}
    made = type(name, (base,), members | {"_from_fields": staticmethod(base.__new__)})
    return globals().setdefault(name, made)


def __dir__() -> list[str]:
    return list(_FIELDS)
