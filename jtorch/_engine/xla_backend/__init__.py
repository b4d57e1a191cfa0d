"""Compiles graphs with XLA, and launches them."""
