"""Generators and random ops."""
