"""Chooses loopback ports."""

import random
import socket
from collections.abc import Collection

HOST = "127.0.0.1"
# Below the range that systems use for outgoing connections, one of which could otherwise take a
# service's port while the service restarts.
_RANGE = range(20000, 32000)


def is_free(port: int) -> bool:
    try:
        socket.create_server((HOST, port)).close()
    except OSError:
        return False
    return True


def free_port(taken: Collection[int] = (), preferred: int | None = None) -> int:
    """Next to the last of `taken`. Stacks that start together then seldom choose the same."""
    last = [*taken][-1] if taken else 0
    start = last - _RANGE.start if last in _RANGE else random.randrange(len(_RANGE))
    candidates = [*filter(None, [preferred]), *_RANGE[start:], *_RANGE[:start]]
    return next(port for port in candidates if port not in taken and is_free(port))
