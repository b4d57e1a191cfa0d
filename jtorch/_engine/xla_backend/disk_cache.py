"""Keeps compiled programs on disk. Any trouble with it costs a compile and nothing more."""

import contextlib
import functools
import hashlib
import os
import pickle
import platform
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import numpy as np

from jtorch._engine.platform.jax_compat import VERSIONS, ir, link_libraries, serialize_executable

_MAX_BYTES = 512 << 20
_DIGEST_BYTES = 32


class _Written:
    # Bytes since the folder was last trimmed. A process trims it with its first entry.
    since_trim = _MAX_BYTES


def compile_job(
    lower: Callable[[], Any], fingerprint: str | None, options: dict[str, Any], device: Any
) -> Callable[[], Any]:
    """Return a function for another thread, which loads a program's executable or compiles it.

    Lowering holds the GIL, so it is done here, unless an entry under the `fingerprint` spares it.
    """
    folder, lowered = _private_folder(), functools.cache(lower)
    if folder is None:
        return functools.partial(lowered().compile, options)
    source = fingerprint or _source(lowered())
    facts = (_environment(device), sorted(options.items()), _jax_settings(), source)
    path = folder / f"{hashlib.sha256(repr(facts).encode()).hexdigest()}.program"
    if not os.path.exists(path):
        lowered()

    def job() -> Any:
        with contextlib.suppress(Exception):
            return _load(path, device)
        executable = lowered().compile(options)
        with contextlib.suppress(Exception):  # Some programs, such as those with callbacks, refuse.
            _store(path, pickle.dumps(serialize_executable.serialize(executable)))
        return executable

    return job


def _source(lowered: Any) -> tuple[Any, ...]:
    """Return a program's text, and its arguments: the text leaves out those that it never reads."""
    main: Any = ir.SymbolTable(lowered.compiler_ir().operation)["main"]
    read = [str(argument.location) for argument in main.arguments]
    return lowered.as_text(), read, lowered.args_info


def _private_folder() -> Path | None:
    """Return the cache's folder, unless someone else could put code in it."""
    chosen = os.environ.get("JTORCH_CACHE_DIR")
    if chosen == "":
        return None
    with contextlib.suppress(OSError, RuntimeError, AttributeError):
        shared = chosen or Path(
            os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "jtorch"
        )
        folder = Path(shared, "programs")
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if _is_ours(folder.stat()):
            return folder
    return None


def _is_ours(status: os.stat_result) -> bool:
    return status.st_uid == os.getuid() and not status.st_mode & 0o022


@functools.cache
def _environment(device: Any) -> tuple[Any, ...]:
    """Return all that a program's machine code depends on, apart from its source and options."""
    return (
        (*VERSIONS, os.environ.get("XLA_FLAGS")),
        (device.platform, device.client.platform_version, device.device_kind, device.id),
        (platform.uname()[:], np.show_config("dicts")["SIMD Extensions"]),
        # XLA divides work among the cores that it may use.
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count(),
    )


def _jax_settings() -> list[tuple[str, Any]]:
    return sorted(
        pair for pair in jax.config.values.items() if isinstance(pair[1], int | float | str)
    )


def _load(path: Path, device: Any) -> Any:
    with path.open("rb") as file:
        trusted, digest, payload = (
            _is_ours(os.fstat(file.fileno())),
            file.read(_DIGEST_BYTES),
            file.read(),
        )
    if not trusted or _digest(path, payload) != digest:
        raise ValueError(f"{path} is damaged")
    with contextlib.suppress(OSError):
        os.utime(path)
    code, in_tree, out_tree = pickle.loads(payload)
    link_libraries(code, device)
    return serialize_executable.deserialize_and_load(
        code, in_tree, out_tree, backend=device.client, execution_devices=[device]
    )


def _digest(path: Path, payload: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + payload).digest()


def _store(path: Path, payload: bytes) -> None:
    _Written.since_trim += len(payload)
    if _Written.since_trim > _MAX_BYTES // 16:
        _Written.since_trim = 0
        _trim(path.parent)
    with tempfile.NamedTemporaryFile(dir=path.parent, suffix=".program", delete=False) as file:
        file.write(_digest(path, payload) + payload)
    os.replace(file.name, path)


def _trim(folder: Path) -> None:
    """Delete the entries that were used longest ago, down to the size limit."""
    entries = []
    for path in folder.glob("*.program"):
        with contextlib.suppress(FileNotFoundError):  # Another process may be trimming too.
            entries.append((path.stat(), path))
    kept = 0
    for status, path in sorted(entries, key=lambda entry: -entry[0].st_mtime):
        kept += status.st_size
        if kept > _MAX_BYTES:
            path.unlink(missing_ok=True)
