"""Linear algebra: what `jtorch.linalg` exports, and its older top-level forms."""
