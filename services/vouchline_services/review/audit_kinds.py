"""What an auditor may type as an event's type."""

import difflib
from dataclasses import dataclass

from vouchline_contracts.events import PAYLOADS

TYPES = sorted(name.removesuffix(".v1") for name in PAYLOADS)


@dataclass(frozen=True)
class Kind:
    types: tuple[str, ...]
    # What the event's body must hold.
    saying: bytes = b""


KINDS = {
    "approvals": Kind(("review.accepted",), b'"approved":true'),
    "rejections": Kind(("review.accepted",), b'"approved":false'),
    "sign-offs": Kind(("page.acknowledged",)),
    "judgements": Kind(("literature.judged",)),
    "merges": Kind(("pairing.requested",), b'"same":true'),
    "erasures": Kind(("erasure.requested",)),
    "reads": Kind(("patient_data.read", "patient.looked_up")),
    "tokens": Kind(("token.created", "token.revoked")),
    "downloads": Kind(("file.downloaded",)),
}


def kind_called(text: str) -> Kind:
    """A kind, a type, or either half of one. For anything else it has no types."""
    name = text.strip().lower().removeprefix("vouchline.").removesuffix(".v1")
    kind = KINDS.get(name) or KINDS.get(f"{name}s")
    return kind or Kind(tuple(each for each in TYPES if f".{name}." in f".{each}."))


def why_unknown(text: str) -> str:
    if close := difflib.get_close_matches(text.lower(), [*KINDS, *TYPES]):
        return f"There is no such event type. The nearest: {', '.join(close)}."
    return f"There is no such event type. Give one of {', '.join([*KINDS, *TYPES])}."
