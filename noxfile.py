"""Checks and tasks. The default sessions need no PyTorch."""

import os
import re
import shutil
import tempfile
from pathlib import Path

import nox

nox.options.sessions = ["lint", "types", "tests"]
nox.options.default_venv_backend = "uv|virtualenv"

# uv compiles nothing, so without cached bytecode each new process would compile JAX's source.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

PINNED = {
    pin.partition("==")[0]: pin
    for pin in re.findall(r"[\w-]+==[\d.]+", Path(".pre-commit-config.yaml").read_text())
}
PYTORCH = "torch==2.13.0"
PARITY_TOOLS = ["expecttest", "safetensors"]
PACKAGES = ["-r", "tests/third_party/requirements.txt"]
PACKAGES_THAT_WANT_TORCH = ["--no-deps", "-r", "tests/third_party/requirements-no-deps.txt"]
OTHER_LIBRARIES = ["--no-deps", "-r", "tests/third_party/requirements-libraries.txt"]
IGNORE_OTHER_SESSIONS = [
    f"--ignore=tests/{name}" for name in ("notebooks", "manual", "type_checks")
]
# Each process of a test run has a core to itself.
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def install_pytorch(session, python=None):
    """Install PyTorch with pip, whose configuration may name a build for the CPU."""
    session.install("pip")
    pip = "python", "-m", "pip", "--python", python or f"{session.bin}/python"
    session.run_install(*pip, "install", "-q", "--no-compile", "--no-warn-conflicts", PYTORCH)


def run_tests(session, *arguments):
    """Run pytest on several cores. `tests/shards.py` gives each process its files."""
    parallel = "-n=auto", "--maxprocesses=4", "--dist=loadgroup"
    options = *parallel, *IGNORE_OTHER_SESSIONS
    session.run("pytest", "-q", *options, *arguments, *session.posargs, env=ONE_THREAD)


@nox.session
def lint(session):
    """Check style, and that imports point down the layers."""
    session.install(PINNED["ruff"], PINNED["import-linter"])
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")
    session.run("lint-imports")


@nox.session
def types(session):
    """Check the package's annotations."""
    session.install("-e", ".[test]", PINNED["mypy"])
    session.run("mypy")


@nox.session
def user_types(session):
    """Check what the annotations tell a type checker about users' programs."""
    session.install("-e", ".[test]", PINNED["mypy"])
    session.run("pytest", "-q", "tests/type_checks")


@nox.session
def tests(session):
    """Run the tests on the newest JAX that this Python can install."""
    session.install("-e", ".[test]")
    run_tests(session)


@nox.session
def parity(session):
    """Compare with PyTorch."""
    session.install("-e", ".[test]", *PARITY_TOOLS)
    install_pytorch(session)
    run_tests(session, "-m", "pytorch")


@nox.session
def conformance(session):
    """Score every entry of PyTorch's own test tables, and write the manual's coverage page."""
    session.install("-e", ".", *PARITY_TOOLS)
    install_pytorch(session)
    arguments = session.posargs or ["--write", "docs/coverage.md"]
    session.run("python", "-m", "tests.conformance", *arguments)


@nox.session
def notebooks(session):
    """Test in a real kernel, and execute the notebooks. `-- --inplace` stores their outputs."""
    session.install("-e", ".[notebooks,test]")
    session.run(
        *["jupyter", "nbconvert", "--execute", "--to=notebook"],
        "--ExecutePreprocessor.record_timing=False",
        *(session.posargs or ["--output-dir", session.create_tmp()]),
        *sorted(map(str, Path("notebooks").glob("*.ipynb"))),
    )
    session.run("pytest", "-q", "tests/notebooks")


@nox.session
def docs(session):
    """Build the manual into site/docs/index.html, with no warning, and run its examples."""
    session.install("-e", ".[docs,test]")
    shutil.rmtree("docs/api", ignore_errors=True)  # Sphinx would keep the pages of old modules.
    session.run(
        *["sphinx-build", "--fail-on-warning", "--fresh-env", "-q", "--conf-dir=docs"],
        *["--doctree-dir", session.create_tmp(), ".", "site"],
    )
    session.run("pytest", "-q", "tests/manual")


@nox.session
def package(session):
    """Install a wheel, an sdist and the last commit, each alone, and train outside the checkout."""
    root = Path.cwd()
    session.install("uv")
    with tempfile.TemporaryDirectory() as folder, session.chdir(folder):
        session.run("uv", "build", "-q", root, "--out-dir", "dist")
        (wheel,), (sdist,) = (Path(folder).glob(f"dist/*.{kind}") for kind in ("whl", "tar.gz"))
        env = {"PYTHONPATH": None}  # It could hide a file that the package lacks.
        for number, url in enumerate([wheel.as_uri(), sdist.as_uri(), f"git+{root.as_uri()}"]):
            python = f"{folder}/env{number}/bin/python"
            session.run("uv", "venv", "-q", "-p", f"{session.bin}/python", f"env{number}")
            session.run("uv", "pip", "install", "-q", "-p", python, f"jtorch[examples] @ {url}")
            session.run(python, root / "examples/digits.py", "--epochs=2", env=env, external=True)


@nox.session
def lowest(session):
    """Run the tests on the lower bound of each dependency."""
    dependencies = nox.project.load_toml("pyproject.toml")["project"]["dependencies"]
    session.install("-e", ".[test]", *(line.replace(">=", "==") for line in dependencies))
    run_tests(session)


@nox.session
def bench(session):
    """Time training beside PyTorch, and write the manual's table and plot."""
    session.install("-e", ".", "matplotlib", *PARITY_TOOLS)
    install_pytorch(session)
    command = "benchmarks/training.py", "--write", "docs/speed.md", "--peers"
    session.run("python", *command, *session.posargs)


@nox.session(venv_backend="none")
def gpu(session):
    """On a real GPU, test and then time training and generation beside PyTorch.

    It uses this environment, which needs the cuda and test extras and PyTorch for CUDA.
    """
    folders = (
        "tests/cuda",
        "tests/amp",
        "tests/engine/test_padding.py",
        "tests/engine/test_paths.py",
    )
    session.run("pytest", "-q", "-n=4", *folders, env={"JTORCH_VIRTUAL_GPUS": "0"})
    timing = "benchmarks/training.py", "--device=cuda", "--peers", "--rounds=1"
    session.run("python", *timing, *session.posargs)


@nox.session
def h100(session):
    """Compile steps and collectives for absent H100s. This takes 2 GB of CUDA, and no GPU."""
    session.install("-e", ".[cuda,test]")
    session.run("python", "benchmarks/absent_gpu.py", *session.posargs)
    session.run("pytest", "-q", "tests/distributed/test_absent_gpus.py")


@nox.session
def third_party(session):
    """Run other packages with no PyTorch, and compare. `-- -m quick` selects the part for CI."""
    session.install("-e", ".", "hypothesis", "pytest", *PACKAGES)
    session.install(*PACKAGES_THAT_WANT_TORCH)
    if session.posargs[:2] != ["-m", "quick"]:
        session.install(*OTHER_LIBRARIES)
    # The reference adds PyTorch to the same packages, so each is installed and compiled once.
    reference = Path(session.cache_dir, "reference").resolve()
    python = str(reference / "bin" / "python")
    session.run("python", "-m", "venv", "--without-pip", str(reference))
    (packages,) = Path(session.bin).resolve().parent.glob("lib/*/site-packages")
    Path(reference, *packages.parts[-3:], "session.pth").write_text(str(packages))
    install_pytorch(session, python)
    environment = {"JTORCH_REFERENCE_PYTHON": python, **ONE_THREAD}
    session.run("pytest", "tests/third_party", *session.posargs, env=environment)


@nox.session
def bench_pretrained(session):
    """Time published models beside PyTorch."""
    install_pytorch(session)
    session.install("-e", ".", *PACKAGES)
    session.run("python", "benchmarks/pretrained.py", "--rounds=1", *session.posargs)


@nox.session
def bench_scripts(session):
    """Time whole scripts beside PyTorch. `-- PATH ...` names other scripts, or lists of them."""
    session.install("-e", ".")
    install_pytorch(session)
    session.run("python", "benchmarks/scripts.py", *session.posargs)


@nox.session
def distributed(session):
    """Run the slow tests of several processes. Two hosts need root, and a 1 GB model 12 GB."""
    session.install("-e", ".[test]", *PACKAGES)
    session.install(*PACKAGES_THAT_WANT_TORCH)
    install_pytorch(session)
    session.run("pytest", "-q", "-m", "slow", "tests/distributed", *session.posargs, env=ONE_THREAD)
