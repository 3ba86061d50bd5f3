"""Manifests of the tools with which the connector, and no other research role, reaches outside."""

from vouchline_contracts.model import Model
from vouchline_contracts.tools import Tool
from vouchline_contracts.views.literature import Batch, Query, Work
from vouchline_workflows.research.literature.bibliography import Lookup
from vouchline_workflows.research.models.artifacts import Download


class Address(Model):
    url: str


class Downloaded(Model):
    file: Download | None
    version: str = ""
    date: str = ""
    log: tuple[str, ...]


DOWNLOAD_FILE = Tool(
    name="download_file",
    description="Downloads a file from an origin that the site allows, or the rest of it.",
    input=Address,
    output=Downloaded,
    roles=("connector",),
    permission="files:download",
    risk="medium",
    timeout_seconds=4 * 3600,
    max_calls=2000,
)
SEARCH_LITERATURE = Tool(
    name="search_literature",
    description="Retrieves every hit of a query that a person has approved.",
    input=Query,
    output=Batch,
    roles=("connector",),
    permission="literature:read",
    risk="medium",
    timeout_seconds=3 * 3600,
    max_calls=4,
    needs="approval",
)
LOOK_UP_DOI = Tool(
    name="look_up_doi",
    description="Asks what a work's DOI is registered for, and for notices about it.",
    input=Work,
    output=Lookup,
    roles=("connector",),
    permission="literature:read",
    risk="low",
    timeout_seconds=1800,
    max_calls=200_000,
)
READ_OPEN_TEXT = Tool(
    name="read_open_text",
    description="Downloads a work's open full text from Europe PMC.",
    input=Work,
    output=Downloaded,
    roles=("connector",),
    permission="literature:read",
    risk="low",
    timeout_seconds=1800,
    max_calls=200_000,
)
