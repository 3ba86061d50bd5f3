"""What each token role may do over HTTP."""

import hashlib
from collections.abc import Iterable
from typing import get_args

from vouchline_contracts.api import Permission, Scope, TokenRole

PERMISSIONS: dict[TokenRole, frozenset[Permission]] = {
    "requester": frozenset({"screen", "read_runs"}),
    "reviewer": frozenset(
        {"screen", "read_runs", "decide", "steer", "send", "import", "publish", "download"}
    ),
    "auditor": frozenset({"read_audit", "download"}),
    "worker": frozenset(),
    "admin": frozenset(get_args(Permission)),
}
# The others reach every patient at once, which a limited token must not.
_ONE_RUN_AT_A_TIME: frozenset[Permission] = frozenset(
    {"screen", "read_runs", "decide", "steer", "send"}
)

TOKEN_PREFIX = "vl_"


def permissions_of(
    roles: Iterable[TokenRole], scope: Scope, without: Iterable[Permission] = ()
) -> frozenset[Permission]:
    granted = frozenset(each for role in roles for each in PERMISSIONS[role]) - {*without}
    return granted & _ONE_RUN_AT_A_TIME if scope.limits_anything else granted


def token_hash(token: str) -> str:
    """Tokens are long and random, so a fast hash is enough."""
    return hashlib.sha256(token.encode()).hexdigest()
