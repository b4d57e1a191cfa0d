"""The error for an optional dependency that is not installed."""


class MissingExtraError(ModuleNotFoundError):
    """A feature needs a package that one of jtorch's extras installs."""


def missing_extra(extra: str, feature: str, package: str) -> MissingExtraError:
    """Return the error to raise, which gives the install line."""
    return MissingExtraError(
        f"{feature} needs {package}, from jtorch's `{extra}` extra: pip install {package}"
    )
