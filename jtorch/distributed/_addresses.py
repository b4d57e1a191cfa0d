"""Where the ranks meet, and the one address on which each of them listens."""

import collections
import contextlib
import ipaddress
import os
import socket
import struct
import time
import warnings

from jtorch.distributed._runtime import DistNetworkError, Meeting

LOOPBACK = "127.0.0.1"

# The requests of the store in PyTorch's launcher: the greeting, and the code for adding to a count.
_GREETING, _ADD = struct.pack("=BI", 0, 0x3C85F7CE), 4
_POLL_SECONDS = 0.05
_meetings: collections.Counter[tuple[str, int]] = collections.Counter()


def meeting_of(host: str, port: int, rank: int, size: int, timeout: float) -> Meeting:
    """Return the addresses of a run, given those that its ranks were told."""
    host = host.strip("[]")
    is_local = host == "localhost" or os.environ.get("LOCAL_WORLD_SIZE") == str(size)
    if is_local and not _is_loopback(host):
        coordinator = LOOPBACK
    else:
        coordinator = _resolved(host, timeout)
        if not rank and _is_loopback(coordinator) and not _is_loopback(host):
            warnings.warn(
                f"{host} is {coordinator} on this machine, so rank 0 cannot be reached from "
                "others. If there are any, give MASTER_ADDR as the address by which they know it.",
                stacklevel=4,
            )
    chosen = os.environ.get("JAX_COORDINATOR_BIND_ADDRESS")
    if os.environ.get("TORCHELASTIC_USE_AGENT_STORE") == "True" and _is_launchers(port):
        port = _port_beside_launchers(host, port, coordinator, rank, timeout)
    elif not (rank or chosen):
        free_port(coordinator, port)
    address = f"[{coordinator}]:{port}" if ":" in coordinator else f"{coordinator}:{port}"
    own, interface = os.environ.get("JTORCH_LOCAL_ADDR"), os.environ.get("GLOO_SOCKET_IFNAME")
    if _is_loopback(coordinator):
        own, interface = coordinator, None
    elif own or not interface:
        own, interface = own or _own_address_towards(coordinator, port), None
    return Meeting(address, chosen or address, own, interface)


def _is_loopback(host: str) -> bool:
    with contextlib.suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return False


def _family(address: str) -> socket.AddressFamily:
    return socket.AF_INET6 if ":" in address else socket.AF_INET


def _resolved(host: str, timeout: float) -> str:
    """Return a host's address, IPv4 if it has one. A cluster may publish its name late."""
    deadline = time.monotonic() + timeout
    while True:
        try:
            return str(min(socket.getaddrinfo(host, None), key=lambda entry: entry[0])[4][0])
        except OSError as error:
            if time.monotonic() > deadline:
                message = f"init_process_group: cannot find the host {host}: {error.strerror}."
                raise DistNetworkError(message) from None
        time.sleep(1)


def _own_address_towards(address: str, port: int) -> str:
    """Return the address from which this machine would reach another. Nothing is sent."""
    try:
        with socket.socket(_family(address), socket.SOCK_DGRAM) as probe:
            probe.connect((address, port))
            return str(probe.getsockname()[0])
    except OSError as error:
        message = f"init_process_group: cannot reach rank 0 at {address}: {error.strerror}."
        raise DistNetworkError(message) from None


def free_port(address: str = LOOPBACK, port: int = 0) -> int:
    """Return a port on which nothing listens, or check one. JAX would crash on it, or share it."""
    try:
        with socket.create_server((address, port), family=_family(address)) as probe:
            return int(probe.getsockname()[1])
    except OSError as error:
        raise DistNetworkError(
            f"init_process_group: rank 0 cannot listen on port {port} of {address}: "
            f"{error.strerror}. MASTER_PORT must be free, and MASTER_ADDR an address of its "
            "machine. If that is translated, set JAX_COORDINATOR_BIND_ADDRESS there."
        ) from None


def _is_launchers(port: int) -> bool:
    return os.environ.get("MASTER_PORT") == str(port)


def _port_beside_launchers(host: str, port: int, address: str, rank: int, timeout: float) -> int:
    """`torchrun` keeps a store on MASTER_PORT. Rank 0 takes another port, and leaves it there."""
    _meetings[host, port] += 1
    attempt = [os.environ.get(f"TORCHELASTIC_{each}") for each in ("RUN_ID", "RESTART_COUNT")]
    key = f"/jtorch/port/{attempt}/{_meetings[host, port]}".encode()
    own = 0 if rank else free_port(address)
    deadline = time.monotonic() + timeout
    try:
        with (
            socket.create_connection((host, port), timeout) as store,
            store.makefile("rb") as replies,
        ):

            def add(amount: int) -> int:
                store.sendall(struct.pack(f"=BQ{len(key)}sq", _ADD, len(key), key, amount))
                return int(struct.unpack("=q", replies.read(8))[0])

            store.sendall(_GREETING)
            if own:
                add(own - add(0))
            while not (found := add(0)):
                if time.monotonic() > deadline:
                    raise TimeoutError(f"rank 0 has not come in {timeout:g} s")
                time.sleep(_POLL_SECONDS)
            return found
    except (OSError, struct.error) as error:
        message = f"init_process_group: cannot meet through torchrun at {host}:{port}: {error}"
        raise DistNetworkError(message) from None
