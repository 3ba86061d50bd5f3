"""How far a sync with the trial registry has come."""

from datetime import date

from vouchline_contracts.model import Model


class Rejected(Model):
    where: str
    why: str


class SyncProgress(Model):
    # The registry's own date when the sync began. The next one asks for changes since then.
    data_date: date
    since: date | None = None
    open_only: bool = False
    page_token: str | None = None
    done: bool = False
    total: int | None = None
    imported: int = 0
    unchanged: int = 0
    rejected: tuple[Rejected, ...] = ()
