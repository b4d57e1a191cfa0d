"""Ways to make a tensor."""
