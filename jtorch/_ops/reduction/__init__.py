"""Ops that combine or order elements along dimensions."""
