"""What each token role may do over HTTP."""

import hashlib
from typing import Literal, get_args

from vouchline_contracts.api import TokenRole

Permission = Literal["screen", "read_runs", "decide", "steer", "import", "read_audit", "tokens"]

PERMISSIONS: dict[TokenRole, frozenset[Permission]] = {
    "requester": frozenset({"screen", "read_runs"}),
    "reviewer": frozenset({"screen", "read_runs", "decide", "steer", "import"}),
    "auditor": frozenset({"read_audit"}),
    "worker": frozenset(),
    "admin": frozenset(get_args(Permission)),
}

TOKEN_PREFIX = "vl_"


def token_hash(token: str) -> str:
    """Tokens are long and random, so a fast hash is enough."""
    return hashlib.sha256(token.encode()).hexdigest()
