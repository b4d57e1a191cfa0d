"""Run a PyTorch script or module on jtorch, or examine one without running it."""

import argparse
import os
import runpy
import sys
from pathlib import Path

import jtorch
from jtorch._alias.redirect import Inherited

_USAGE = """python -m jtorch SCRIPT [ARG ...]
       python -m jtorch -m MODULE [ARG ...]
       python -m jtorch --check PATH [PATH ...]
       python -m jtorch --inspect FILE"""


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m jtorch", _USAGE, __doc__, allow_abbrev=False)
    parser.add_argument("--version", action="version", version=f"jtorch {jtorch.__version__}")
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
    if options.inspect:
        print(jtorch.serialization.describe(options.inspect))
        return
    jtorch.install_as_torch()
    if options.check:
        sys.exit(_check(options.check))
    sys.path.append(Inherited("<jtorch as torch>"))
    sys.argv[:] = [options.script or options.module, *arguments[count:]]
    if options.module:
        # A module of `torch` has its code under jtorch's name.
        prefix = "j" * options.module.startswith("torch.")
        runpy.run_module(prefix + options.module, run_name="__main__", alter_sys=True)
    else:
        if not sys.flags.safe_path:
            sys.path[0] = os.path.dirname(os.path.realpath(options.script))
        runpy.run_path(options.script, run_name="__main__")


if __name__ == "__main__":
    main(sys.argv[1:])
