"""The methods of Tensor, one mixin for each topic."""
