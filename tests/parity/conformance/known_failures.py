"""The entries that the long form fails, by suite, with the reason. This list may only shrink."""

KNOWN_FAILURES = {"ops": {}, "dtypes": {}, "errors": {}, "modules": {}, "optim": {}}
