"""Free loopback ports for the addresses that clients must find in the configuration."""

import socket
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager

LOOPBACK = "127.0.0.1"

_NAMES = ("hdfs", "hdfs_web", "yarn", "yarn_web", "yarn_admin", "yarn_scheduler", "yarn_tracker", "kdc")


@contextmanager
def reserved_ports(previous: Mapping[str, int]) -> Iterator[dict[str, int]]:
    """Choose ports, keeping the previous ones where they are free so that saved URLs stay good.

    Each stays bound, but not listening, while the daemons start: a daemon can take it over, and the
    kernel hands it to nobody else.
    """
    with ExitStack() as sockets:
        ports = {}
        for name in _NAMES:
            holder = sockets.enter_context(socket.socket())
            holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            try:
                holder.bind((LOOPBACK, previous.get(name, 0)))
            except OSError:
                holder.bind((LOOPBACK, 0))
            ports[name] = holder.getsockname()[1]
        yield ports
