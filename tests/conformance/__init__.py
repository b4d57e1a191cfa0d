"""Scores jtorch on PyTorch's own test inputs: the OpInfo, ModuleInfo and OptimizerInfo tables.

Each call is made on both libraries. An entry passes when all of its samples agree in structure,
dtype, shape, values, gradients and aliasing.
"""
