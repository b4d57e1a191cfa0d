"""The ops of `nn.functional`, one file for each family."""
