"""Checks and tasks. The default sessions need no PyTorch."""

import nox

nox.options.sessions = ["lint", "types", "tests"]

ORACLE = ["torch==2.13.0", "expecttest", "safetensors"]


@nox.session
def lint(session):
    """Check style, and that imports point down the layers."""
    session.install("ruff", "import-linter")
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")
    session.run("lint-imports")


@nox.session
def types(session):
    """Check the package's annotations."""
    session.install("-e", ".", "mypy")
    session.run("mypy")


@nox.session
def tests(session):
    """Run the tests on the newest JAX that this Python can install."""
    session.install("-e", ".[test]")
    session.run("pytest", "--ignore=tests/parity", *session.posargs)


@nox.session
def parity(session):
    """Compare with PyTorch."""
    session.install("-e", ".[test]", *ORACLE)
    session.run("pytest", "tests/parity", *session.posargs)


@nox.session
def conformance(session):
    """Score every entry of PyTorch's own test tables, and write the manual's coverage page."""
    session.install("-e", ".", *ORACLE)
    arguments = session.posargs or ["--write", "docs/coverage.md"]
    session.run("python", "-m", "tests.parity.conformance", *arguments)


@nox.session
def bench(session):
    """Time training beside PyTorch, and write the manual's table and plot."""
    session.install("-e", ".", "matplotlib", *ORACLE)
    session.run("python", "benchmarks/training.py", "--write", "docs/measured", *session.posargs)
