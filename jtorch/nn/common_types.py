"""Annotations for sizes and ratios that are given once, or once for each axis."""

_size_any_t = int | tuple[int, ...]
_size_1_t = _size_2_t = _size_3_t = _size_4_t = _size_5_t = _size_6_t = _size_any_t
_size_any_opt_t = int | tuple[int | None, ...] | None
_size_2_opt_t = _size_3_opt_t = _size_any_opt_t
_ratio_any_t = float | tuple[float, ...]
_ratio_2_t = _ratio_3_t = _ratio_any_t
