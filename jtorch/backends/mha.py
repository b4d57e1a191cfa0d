"""The switch for PyTorch's inference path of attention layers."""

_is_fastpath_enabled = True


def get_fastpath_enabled() -> bool:
    """Return whether `TransformerEncoder` may zero padded positions in inference."""
    return _is_fastpath_enabled


def set_fastpath_enabled(value: bool) -> None:
    """With False, `TransformerEncoder` computes padded positions as it does in training."""
    global _is_fastpath_enabled
    _is_fastpath_enabled = value
