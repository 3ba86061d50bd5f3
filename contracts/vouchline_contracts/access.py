"""What a token looks like, and how it is stored."""

import hashlib

TOKEN_PREFIX = "vl_"


def token_hash(token: str) -> str:
    """Tokens are long and random, so a fast hash is enough."""
    return hashlib.sha256(token.encode()).hexdigest()
