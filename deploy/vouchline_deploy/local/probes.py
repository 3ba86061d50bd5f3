"""Asks a process whether it is ready, in its own protocol."""

import socket
import struct

from vouchline_deploy.local.ports import HOST

_TIMEOUT_SECONDS = 3
_STARTUP = struct.pack("!I", 3 << 16) + b"user\0probe\0\0"


def is_ready(name: str, port: int) -> bool:
    if name == "nats":
        return _answer(port, b"").startswith(b"INFO")
    if name == "postgres":
        answer = _answer(port, struct.pack("!I", 4 + len(_STARTUP)) + _STARTUP)
        # It asks for a password, or insists on TLS. Until it is ready it has other errors.
        return answer.startswith(b"R") or b"C28000" in answer
    return _answer(port, b"GET /ready HTTP/1.1\r\n\r\n").startswith(b"HTTP/1.1 200")


def _answer(port: int, question: bytes) -> bytes:
    try:
        with socket.create_connection((HOST, port), _TIMEOUT_SECONDS) as connection:
            connection.sendall(question)
            return connection.recv(4096)
    except OSError:
        return b""
