"""The op behind each of Python's operators. `tools/generate.py` writes the methods from this."""

from jtorch._ops.elementwise import arithmetic, comparison, division, logic, powers
from jtorch._ops.linalg import products
from jtorch._tensor import method
from jtorch._tensor.dispatch.registry import Method, register_method

# Each has a reflected and an in-place form too.
_ARITHMETIC = {
    "add": arithmetic.add,
    "sub": arithmetic.sub,
    "mul": arithmetic.mul,
    "div": division._div,
    "truediv": division._div,
    "floordiv": division.floor_divide,
    "mod": division.remainder,
    "pow": powers.pow.__wrapped__,  # type: ignore[attr-defined]
    "and": logic.bitwise_and,
    "or": logic.bitwise_or,
    "xor": logic.bitwise_xor,
    "lshift": logic.bitwise_left_shift,
    "rshift": logic.bitwise_right_shift,
}
_UNARY = {
    "neg": arithmetic.neg,
    "pos": arithmetic.positive,
    "abs": arithmetic.abs,
    "invert": logic.bitwise_not,
}

for _name, _function in {**_ARITHMETIC, "matmul": products.matmul}.items():
    register_method(f"__{_name}__", Method(_function, "operator"))
    register_method(f"__r{_name}__", Method(_function, "reflected_operator"))
for _name, _function in _ARITHMETIC.items():
    register_method(f"__i{_name}__", Method(_function, "in_place_operator"))
for _name in ("eq", "ne", "lt", "le", "gt", "ge"):
    register_method(f"__{_name}__", Method(getattr(comparison, _name), "operator"))
for _name, _function in _UNARY.items():
    method(_function, f"__{_name}__")
