"""Run a PyTorch script or module on jtorch, or examine one without running it."""

import argparse
import atexit
import contextlib
import io
import os
import pkgutil
import runpy
import sys
import types
from pathlib import Path

import jtorch

_USAGE = """python -m jtorch [--report] SCRIPT [ARG ...]
       python -m jtorch [--report] -m MODULE [ARG ...]
       python -m jtorch --check PATH [PATH ...]
       python -m jtorch --inspect FILE"""


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m jtorch", _USAGE, __doc__, allow_abbrev=False)
    parser.add_argument("--version", action="version", version=f"jtorch {jtorch.__version__}")
    parser.add_argument(
        "--report", action="store_true", help="at exit, print where the engine spent its time"
    )
    task = parser.add_mutually_exclusive_group(required=True)
    task.add_argument("script", nargs="?", metavar="SCRIPT", help="run a script")
    task.add_argument("-m", dest="module", help="run a module")
    task.add_argument(
        "--check",
        nargs="+",
        type=Path,
        metavar="PATH",
        help="list the torch names in scripts, notebooks or folders that jtorch lacks",
    )
    task.add_argument("--inspect", type=Path, metavar="FILE", help="describe a checkpoint")
    return parser


def _own_arguments(arguments: list[str]) -> int:
    """Return how many arguments are ours. The rest belong to the script."""
    if arguments[:1] == ["--report"]:
        return 1 + _own_arguments(arguments[1:])
    if arguments[:1] == ["-m"]:
        return 2
    return 1 if arguments and not arguments[0].startswith("-") else len(arguments)


def _check(paths: list[Path]) -> int:
    from jtorch._alias.check import check

    findings = list(check(paths))
    print("\n".join(map(str, findings)) or "jtorch has every torch name that was found.")
    return 1 if findings else 0


def main(arguments: list[str]) -> None:
    """Carry out a command line."""
    parser, count = _parser(), _own_arguments(arguments)
    options = parser.parse_args(arguments[:count])
    for path in filter(None, [options.script, options.inspect, *(options.check or ())]):
        if not os.path.exists(path):
            parser.error(f"no such file or folder: {path}")
    if options.report and not (options.script or options.module):
        parser.error("--report needs a script or a module to run")
    if options.inspect:
        print(jtorch.serialization.describe(options.inspect))
        return
    jtorch.install_as_torch()
    if options.check:
        sys.exit(_check(options.check))
    # Spawned processes call the script this. It must follow `__main__`, which is about to change.
    alias = sys.modules["__mp_main__"] = types.ModuleType("__mp_main__")
    vars(alias)["__getattr__"] = lambda name: getattr(sys.modules["__main__"], name)
    sys.argv[:] = [options.script or options.module, *arguments[count:]]
    # The program keeps `__main__` after its last line, for its threads and `atexit` hooks.
    program = sys.modules["__main__"] = types.ModuleType("__main__")
    if options.report:
        _report_at_exit()
    if options.module:
        # A module of `torch` has its code under jtorch's name.
        _run_module("j" * options.module.startswith("torch.") + options.module)
    else:
        _run_script(os.path.abspath(options.script), program)


def _report_at_exit() -> None:
    watching, process = contextlib.ExitStack(), os.getpid()
    report = watching.enter_context(jtorch.engine.report())

    def finish() -> None:
        if os.getpid() == process:  # Not in a forked child.
            watching.close()
            print(report, file=sys.stderr)

    atexit.register(finish)


def _run_module(name: str, alter_argv: bool = True) -> None:
    """Do what the interpreter does for `-m`; runpy's public functions give `__main__` back."""
    runpy._run_module_as_main(name, alter_argv)  # type: ignore[attr-defined]


def _run_script(path: str, program: types.ModuleType) -> None:
    if pkgutil.get_importer(path):  # A folder or a zip file.
        sys.path[: 0 if sys.flags.safe_path else 1] = [path]
        _run_module("__main__", alter_argv=False)
        return
    if not sys.flags.safe_path:
        sys.path[0] = os.path.dirname(os.path.realpath(path))
    with open(path, "rb") as file:
        source = file.read()
    code = pkgutil.read_code(io.BytesIO(source)) or compile(source, path, "exec", dont_inherit=True)
    program.__file__ = path
    exec(code, vars(program))


if __name__ == "__main__":
    main(sys.argv[1:])
