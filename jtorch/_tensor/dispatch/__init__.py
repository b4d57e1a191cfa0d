"""The path from a public call to its kernel."""
