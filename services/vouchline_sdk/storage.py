"""For a role or an extension that has tables, keys or events of its own."""

from vouchline_shared.artifacts import (
    Artifacts,
    Document,
    Missing,
    Present,
    Sealed,
    expect,
    kind_of,
    seal,
    store,
)
from vouchline_shared.database import (
    Conditions,
    Connection,
    Pool,
    load_queries,
    retry_while_unavailable,
)
from vouchline_shared.keys import Erased, Key, KeyRing
from vouchline_shared.outbox import Outbox

__all__ = [
    "Artifacts", "Conditions", "Connection", "Document", "Erased", "Key", "KeyRing", "Missing",
    "Outbox", "Pool", "Present", "Sealed", "expect", "kind_of", "load_queries",
    "retry_while_unavailable", "seal", "store",
]  # fmt: skip
