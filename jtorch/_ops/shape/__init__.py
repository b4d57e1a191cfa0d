"""Ops that view, join or rearrange elements."""
