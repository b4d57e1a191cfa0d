"""Start a script on several processes, and stop them all when one fails."""

import argparse
import contextlib
import copy
import os
import signal
import subprocess
import sys
import time
import urllib.parse
import uuid
from collections.abc import Sequence
from typing import Any

import jtorch
from jtorch.distributed._addresses import LOOPBACK, free_port
from jtorch.distributed._logs import Logs, streams_by_rank

_GRACE_SECONDS = 30
_DEFAULT_PORT = 29500
_JOIN_TIMEOUTS = "join_timeout", "timeout", "read_timeout"
# These tune the admission and the loss of machines, whose number here is fixed.
_ELASTIC_SETTINGS = (
    "close_timeout", "heartbeat_timeout", "keep_alive_interval", "keep_alive_max_attempt",
    "last_call_timeout",
)  # fmt: skip


def get_args_parser() -> argparse.ArgumentParser:
    """Return the parser of the launcher's command line."""
    parser = argparse.ArgumentParser("python -m jtorch.distributed.run", description=__doc__)

    def option(name: str, help: str, default: Any = None, short: str = "", **settings: Any) -> None:
        plain = name.replace("-", "_")
        default = os.environ.get(f"PET_{plain.upper()}", default)
        spellings = dict.fromkeys(filter(None, [short, f"--{name}", f"--{plain}"]))
        parser.add_argument(*spellings, default=default, help=help, **settings)

    option("nproc-per-node", "processes on this machine: a number, cpu, gpu or auto", "1")
    option("nnodes", "number of machines", "1")
    option("node-rank", "which machine this is, from 0", type=int)
    option("master-addr", "address of machine 0")
    option("master-port", "a free port on machine 0", type=int)
    option("rdzv-endpoint", "the address and the port together, as HOST:PORT")
    option("rdzv-backend", "either way, rank 0 coordinates", choices=["static", "c10d"])
    option("rdzv-id", "the run's name, for TORCHELASTIC_RUN_ID")
    option("rdzv-conf", "KEY=VALUE,... where join_timeout is the seconds to wait for all ranks", "")
    option("local-addr", "the address at which other machines reach this one")
    option("log-dir", "where to keep log files, by default in a temporary folder")
    streams = "1 for stdout, 2 for stderr or 3 for both, or as LOCAL_RANK:N,..."
    option("redirects", f"the streams to send to log files: {streams}", "0", short="-r")
    option("tee", "the streams to send to log files and the console too", "0", short="-t")
    option("local-ranks-filter", "the only local ranks to show on the console, as 0,1", "")
    methods = ["spawn", "fork", "forkserver"]
    option("start-method", "a script always gets a new interpreter", "spawn", choices=methods)
    option("role", "the workers' name, for ROLE_NAME", "default")
    option("max-restarts", "how often to start all processes again after a failure", 0, type=int)
    option("monitor-interval", "seconds between looks at the processes", 0.1, type=float)
    parser.add_argument("--standalone", action="store_true", help="one machine, any free port")
    kind = parser.add_mutually_exclusive_group()
    kind.add_argument("-m", "--module", action="store_true", help="the script is a module's name")
    kind.add_argument("--no-python", "--no_python", action="store_true", help="it is a program")
    parser.add_argument("training_script")
    parser.add_argument("training_script_args", nargs=argparse.REMAINDER)
    parser.set_defaults(use_env=True)
    return parser


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _process_count(wanted: str) -> int:
    gpus = jtorch.cuda.device_count() if wanted in ("gpu", "auto") else 0
    count = {"cpu": _cores(), "gpu": gpus, "auto": gpus or _cores()}.get(wanted)
    if count is None and wanted.isdecimal():
        count = int(wanted)
    if not count:
        raise ValueError(f"--nproc-per-node={wanted} gives no processes.")
    return count


def _resolve_settings(options: argparse.Namespace) -> None:
    pairs = [each.partition("=") for each in options.rdzv_conf.split(",") if each.strip()]
    settings = {key.strip(): value.strip() for key, _, value in pairs}
    for key, value in settings.items():
        if key not in (*_JOIN_TIMEOUTS, *_ELASTIC_SETTINGS, "rank"):
            raise ValueError(f"--rdzv-conf: jtorch does not have the setting {key}.")
        if not value.isdecimal():
            raise ValueError(f"--rdzv-conf: {key} needs a whole number, not {value!r}.")
    timeouts = [int(settings[key]) for key in _JOIN_TIMEOUTS if key in settings]
    options.join_timeout = max(timeouts, default=None)
    if options.node_rank is None and "rank" in settings:
        options.node_rank = int(settings["rank"])


def _resolve_options(options: argparse.Namespace) -> None:
    """Check the options, and replace them with the numbers and the address that they mean."""
    options.nproc_per_node = _process_count(str(options.nproc_per_node))
    _resolve_settings(options)
    options.redirects = streams_by_rank("--redirects", options.redirects, options.nproc_per_node)
    options.tee = streams_by_rank("--tee", options.tee, options.nproc_per_node)
    shown = [each.strip() for each in options.local_ranks_filter.split(",") if each.strip()]
    if not all(each.isdecimal() for each in shown):
        raise ValueError(f"--local-ranks-filter={options.local_ranks_filter} must list numbers.")
    options.local_ranks_filter = set(map(int, shown)) or set(range(options.nproc_per_node))
    fewest, *others = str(options.nnodes).split(":")
    if not fewest.isdecimal() or set(others) - {fewest}:
        raise ValueError(f"--nnodes={options.nnodes}: the number of machines must be fixed.")
    options.nnodes = int(fewest)
    if options.max_restarts < 0:
        raise ValueError(f"--max-restarts={options.max_restarts} must not be negative.")
    if options.standalone:
        options.master_addr = options.master_port = None
    elif options.rdzv_endpoint:
        url = urllib.parse.urlsplit(f"//{options.rdzv_endpoint}")
        options.master_addr, options.master_port = url.hostname, url.port
    if options.nnodes == 1:
        options.master_addr, options.node_rank = LOOPBACK, options.node_rank or 0
    elif options.master_addr is None or options.node_rank is None:
        raise ValueError("several machines need --master-addr and, on each, --node-rank.")
    else:
        options.master_port = options.master_port or _DEFAULT_PORT
    if not 0 <= options.node_rank < options.nnodes:
        raise ValueError(f"--node-rank={options.node_rank} must be below {options.nnodes}.")
    if not (options.module or options.no_python or os.path.exists(options.training_script)):
        raise ValueError(f"no such file: {options.training_script}")
    options.rdzv_id = options.rdzv_id or str(uuid.uuid4())


def _environments(options: argparse.Namespace, restarts: int) -> list[dict[str, str]]:
    count = options.nproc_per_node
    common = {
        "MASTER_ADDR": options.master_addr,
        "MASTER_PORT": options.master_port or free_port(),
        "WORLD_SIZE": count * options.nnodes,
        "ROLE_WORLD_SIZE": count * options.nnodes,
        "LOCAL_WORLD_SIZE": count,
        "GROUP_RANK": options.node_rank,
        "GROUP_WORLD_SIZE": options.nnodes,
        "ROLE_NAME": options.role,
        "TORCHELASTIC_RUN_ID": options.rdzv_id,
        "TORCHELASTIC_RESTART_COUNT": restarts,
        "TORCHELASTIC_MAX_RESTARTS": options.max_restarts,
        "TORCHELASTIC_USE_AGENT_STORE": False,
    }
    chosen = {"JTORCH_LOCAL_ADDR": options.local_addr, "JTORCH_JOIN_TIMEOUT": options.join_timeout}
    common |= {name: value for name, value in chosen.items() if value}
    # The processes share the cores, in NumPy's libraries and in XLA.
    threads = max(1, _cores() // count)
    defaults = {"OMP_NUM_THREADS": threads, "PJRT_NPROC": threads} if count > 1 else {}
    environments = []
    for local_rank in range(count):
        rank = options.node_rank * count + local_rank
        own = {"RANK": rank, "ROLE_RANK": rank, "LOCAL_RANK": local_rank}
        merged = {**defaults, **os.environ, **common, **own}
        environments.append({name: str(value) for name, value in merged.items()})
    return environments


def _stop(workers: Sequence[subprocess.Popen[bytes]]) -> None:
    for worker in workers:
        worker.terminate()
    deadline = time.monotonic() + _GRACE_SECONDS
    try:
        for worker in workers:
            with contextlib.suppress(subprocess.TimeoutExpired):
                worker.wait(deadline - time.monotonic())
    finally:
        for worker in workers:
            worker.kill()
            worker.wait()


def _attempt(options: argparse.Namespace, restarts: int, signals: list[int], logs: Logs) -> bool:
    """Run the processes until all have succeeded or one has failed, and return which."""
    command = [options.training_script]
    if not options.no_python:
        command[:0] = [sys.executable, "-u", "-m", "jtorch", *["-m"] * bool(options.module)]
    workers: list[subprocess.Popen[bytes]] = []
    try:
        for local_rank, environment in enumerate(_environments(options, restarts)):
            own = [] if options.use_env else [f"--local-rank={local_rank}"]
            arguments = [*command, *own, *options.training_script_args]
            with logs.opened(restarts, local_rank) as (stdout, stderr):
                worker = subprocess.Popen(arguments, env=environment, stdout=stdout, stderr=stderr)
                workers.append(worker)
        while not any(codes := [worker.poll() for worker in workers]) and None in codes:
            if signals:
                break
            time.sleep(options.monitor_interval)
            logs.show_new_lines()
    finally:
        _stop(workers)
        logs.finish_attempt()
    if signals:
        sys.exit(128 + signals[0])
    for rank, code in enumerate(codes, options.node_rank * options.nproc_per_node):
        if code:
            how = f"exit code {code}" if code > 0 else f"signal {-code} ({signal.strsignal(-code)})"
            print(f"jtorch.distributed.run: rank {rank} failed with {how}.", file=sys.stderr)
    return not any(codes)


def main(args: Sequence[str] | None = None) -> None:
    """Carry out a command line. Exit with status 1 if the last attempt fails."""
    carry_out(get_args_parser(), args)


def carry_out(parser: argparse.ArgumentParser, args: Sequence[str] | None) -> None:
    """Parse a command line, and run its processes."""
    options = parser.parse_args(args)
    try:
        _resolve_options(options)
    except ValueError as error:
        parser.error(str(error))
    _supervise(options)


def run(args: argparse.Namespace) -> None:
    """Carry out a command line that `get_args_parser` has parsed, as `accelerate launch` does."""
    options = copy.copy(args)
    _resolve_options(options)
    _supervise(options)


def _supervise(options: argparse.Namespace) -> None:
    logs = Logs(options)
    signals: list[int] = []

    def note(number: int, _: Any) -> None:
        # Exiting from here could lose a process that is just being started, unless it is urgent.
        signals.append(number)
        if len(signals) > 1:
            sys.exit(128 + number)

    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, note)
    if not any(_attempt(options, n, signals, logs) for n in range(options.max_restarts + 1)):
        sys.exit(1)


if __name__ == "__main__":
    main()
