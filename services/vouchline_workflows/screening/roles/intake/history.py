"""What a chart remembers of the imports that made it."""

from vouchline_contracts.model import Model

# A resource type, and when an export was made.
Doubt = tuple[str, float]


class History(Model):
    """What orders versions that don't say when they were written."""

    # Digests of what has arrived, the oldest first.
    arrivals: tuple[str, ...] = ()
    # When the last export that held each resource was made.
    seen: dict[str, float] = {}
    # The types that the last complete export was asked for, empty for all, and when it was made.
    complete: tuple[str, ...] | None = ()
    complete_at: float | None = None
    # When each was deleted, and the digest of its last version.
    deleted: dict[str, tuple[float | None, str]] = {}
    # Each type that an export left in doubt, with when that was made, or 0 if none gave it whole.
    doubts: tuple[Doubt, ...] = ()
    # The doubts that stand only because an export lost a part that may have been anybody's.
    losses: tuple[Doubt, ...] = ()
