"""Templates, and the words and formats that all of them share."""

import hashlib
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import jinja2
import yaml

from vouchline_services.review import extras
from vouchline_shared.prose import counted

PAGE_SIZE = 50
_HERE = Path(__file__).parent
# Codes that read badly as they are. Plugins add their own.
WORDS = {"paused_for_human_review": "Awaiting review"}


def words(code: str | None) -> str:
    return WORDS.get(code or "") or (code or "").replace("_", " ").capitalize()


def _moment(time: datetime) -> str:
    return f"{time.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def _static_version() -> str:
    content = b"".join(each.read_bytes() for each in sorted((_HERE / "static").iterdir()))
    return hashlib.sha256(content).hexdigest()[:8]


TEMPLATES = jinja2.Environment(
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    auto_reload=False,
)
TEMPLATES.filters |= {
    "words": words,
    "yaml": partial(yaml.safe_dump, allow_unicode=True, sort_keys=False),
    "moment": _moment,
    "counted": counted,
    "numbered": lambda items: list(enumerate(items)),
    "number": "{:,}".format,
}
TEMPLATES.globals |= {"static_version": _static_version(), "page_size": PAGE_SIZE}
TEMPLATES.globals["is_running"] = extras.is_running
