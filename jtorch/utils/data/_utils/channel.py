"""Messages between the processes of a DataLoader."""

from __future__ import annotations

import contextlib
import pickle
import socket
import struct
from collections.abc import Sequence
from typing import Any

_HEADER = struct.Struct("Q")
_MAX_FDS = 4

# Without this, as on Windows, arrays are copied through the socket.
PASSES_FILES = hasattr(socket, "SCM_RIGHTS")


class Channel:
    """One end of a socket pair. It carries plain picklable values, with file descriptors."""

    def __init__(self, end: socket.socket) -> None:
        self._socket = end
        end.set_inheritable(False)
        end.setblocking(True)  # Whatever socket.setdefaulttimeout says.

    def fileno(self) -> int:
        """Return the descriptor, to wait on."""
        return self._socket.fileno()

    def send(self, message: Any, fds: Sequence[int] = ()) -> None:
        """Send `message` and copies of `fds`. Raise ConnectionError if the other end is gone."""
        body = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
        header = _HEADER.pack(len(body))
        if fds:
            header = header[socket.send_fds(self._socket, [header], fds) :]
        self._socket.sendall(header + body)

    def receive(self) -> tuple[Any, list[int]]:
        """Wait for a message and its descriptors. Raise ConnectionError if none will come."""
        header, fds = b"", list[int]()
        if PASSES_FILES:
            header, fds, flags, _ = socket.recv_fds(self._socket, _HEADER.size, _MAX_FDS)
            if flags & socket.MSG_CTRUNC:
                raise RuntimeError("DataLoader: too many open files. Raise `ulimit -n`.")
        (size,) = _HEADER.unpack(header + self._read(_HEADER.size - len(header)))
        return pickle.loads(self._read(size)), fds

    def _read(self, size: int) -> bytearray:
        data = bytearray(size)
        rest = memoryview(data)
        while rest:
            count = self._socket.recv_into(rest)
            if count == 0:
                raise ConnectionError("the other process has gone")
            rest = rest[count:]
        return data

    def shutdown(self) -> None:
        """End the connection, even if a forked process holds a copy of this end."""
        with contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        self.close()

    def close(self) -> None:
        """Close this process's copy of this end."""
        self._socket.close()
