"""Runs one program on jtorch and on PyTorch, and compares the results."""

import numpy as np
import torch

import jtorch


def both(program):
    """Return what `program(library)` gives on jtorch, then on PyTorch."""
    return program(jtorch), program(torch)


def assert_close(actual, expected, tol=1e-5):
    """Assert that tensors, or nested containers of them, agree in dtype, shape and value."""
    if isinstance(expected, dict):
        assert list(actual) == list(expected)
        assert_close(list(actual.values()), list(expected.values()), tol)
    elif isinstance(expected, list | tuple):
        assert len(actual) == len(expected)
        for pair in zip(actual, expected):
            assert_close(*pair, tol)
    elif isinstance(expected, torch.Tensor):
        assert (str(actual.dtype), tuple(actual.shape)) == (str(expected.dtype), expected.shape)
        values = np.array(actual.tolist()), np.array(expected.tolist())
        if expected.is_floating_point() or expected.is_complex():
            np.testing.assert_allclose(*values, rtol=tol, atol=tol)
        else:
            np.testing.assert_array_equal(*values)
    elif isinstance(expected, float):
        np.testing.assert_allclose(actual, expected, rtol=tol, atol=tol)
    else:
        assert actual == expected
