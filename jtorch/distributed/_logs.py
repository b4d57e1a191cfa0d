"""Where the output of the launcher's processes goes: to the console, to log files or to both."""

import argparse
import contextlib
import os
import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

# The bit by which `--redirects` and `--tee` name each stream.
_STREAMS = {"stdout": 1, "stderr": 2}


def streams_by_rank(flag: str, given: str, count: int) -> list[int]:
    """Return the streams that a flag names for each local rank."""
    if re.fullmatch(r"[0-3]", given := str(given).strip()):
        return [int(given)] * count
    if not re.fullmatch(r"\d+:[0-3](,\d+:[0-3])*", given):
        raise ValueError(f"{flag}={given} must be a number from 0 to 3, or as in 0:1,1:3.")
    listed = {int(rank): int(bits) for rank, bits in re.findall(r"(\d+):(\d)", given)}
    return [listed.get(rank, 0) for rank in range(count)]


class _Tail:
    """Copies the new lines of a log file to the console, each after a prefix."""

    def __init__(self, path: Path, console: Any, prefix: str) -> None:
        self.path, self.console, self.prefix, self.position = path, console, prefix, 0

    def show(self, is_last: bool) -> None:
        with open(self.path, "rb") as file:
            file.seek(self.position)
            text = file.read()
        end = len(text) if is_last else max(text.rfind(b"\n"), text.rfind(b"\r")) + 1
        self.position += end
        for line in text[:end].splitlines(keepends=True):
            ending = "" if line.endswith((b"\n", b"\r")) else "\n"
            self.console.write(f"{self.prefix}{line.decode(errors='replace')}{ending}")
        self.console.flush()


class Logs:
    """The log files of one run, at `<log dir>/<run>/attempt_<n>/<local rank>/<stream>.log`."""

    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self._tails: list[_Tail] = []
        if any(options.redirects) or any(options.tee):
            if options.log_dir:
                os.makedirs(options.log_dir, exist_ok=True)
            prefix = re.sub(r"[^\w.-]", "_", options.rdzv_id) + "_"
            self.folder = Path(tempfile.mkdtemp(prefix=prefix, dir=options.log_dir or None))
            print(f"jtorch.distributed.run: logs are in {self.folder}", file=sys.stderr)

    @contextlib.contextmanager
    def opened(self, attempt: int, local_rank: int) -> Iterator[list[IO[bytes] | None]]:
        """Yield a process's stdout and stderr. None is the console."""
        options = self.options
        is_shown, teed = local_rank in options.local_ranks_filter, options.tee[local_rank]
        with contextlib.ExitStack() as files:
            streams: list[IO[bytes] | None] = []
            for name, bit in _STREAMS.items():
                if not bit & (options.redirects[local_rank] | teed):
                    streams.append(
                        None if is_shown else files.enter_context(open(os.devnull, "wb"))
                    )
                    continue
                path = self.folder / f"attempt_{attempt}" / str(local_rank) / f"{name}.log"
                path.parent.mkdir(parents=True, exist_ok=True)
                streams.append(files.enter_context(open(path, "wb")))
                if is_shown and bit & teed:
                    prefix = f"[{options.role}{local_rank}]:"
                    self._tails.append(_Tail(path, getattr(sys, name), prefix))
            yield streams

    def show_new_lines(self) -> None:
        """Copy to the console the whole lines that have been written since the last call."""
        for tail in self._tails:
            tail.show(is_last=False)

    def finish_attempt(self) -> None:
        """Copy the rest, once the processes have ended."""
        while self._tails:
            self._tails.pop(0).show(is_last=True)
