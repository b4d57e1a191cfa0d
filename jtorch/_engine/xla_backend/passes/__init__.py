"""Rewrites a whole program into an equal one that XLA runs faster. It knows primitives, not ops."""
