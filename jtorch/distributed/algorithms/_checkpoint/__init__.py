"""Activation checkpointing as a wrapper of modules, under the path that PyTorch gives it."""
