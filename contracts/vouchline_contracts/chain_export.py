"""An export of the audit: an event a line, with all that is needed to verify it offline."""

import base64
from collections.abc import Iterable
from datetime import datetime

import orjson

from vouchline_contracts.chain import AuditVerdict, ChainCheck, Checkpoint, Horizon, Link, written
from vouchline_contracts.envelope import Message
from vouchline_contracts.model import Json

_PREFIX = "audit"


def export_line(
    link: Link, horizon: Horizon | None = None, anchor: Checkpoint | None = None
) -> bytes:
    """The event with `audit…` fields added. Without them, it is byte for byte what was logged.

    A message for which that wouldn't hold is given in base64 instead. The first line of a whole
    export also says where the chain begins and how far it reaches.
    """
    added: Json = {
        "auditposition": link.position,
        "audittime": written(link.logged_at),
        "auditsubject": link.message.subject,
        "auditrun": link.run_id,
        "audithash": link.hash,
    }
    signed = {"auditcheckpoint": link.checkpoint, "audithorizon": horizon, "auditanchor": anchor}
    added |= {name: each.model_dump_json() for name, each in signed.items() if each}
    body = link.message.body
    try:
        event = orjson.loads(body)
        if orjson.dumps(event) == body and _without_ours(event) == event:
            return orjson.dumps(event | added)
    except (ValueError, TypeError, AttributeError):
        pass
    return orjson.dumps({"auditbody": base64.b64encode(body).decode()} | added)


def verify_export(lines: Iterable[str], public_key: str) -> AuditVerdict:
    check = None
    for line in filter(str.strip, lines):
        fields, link = _read(line)
        if check is None:
            horizon, anchor = fields.get("audithorizon"), fields.get("auditanchor")
            check = ChainCheck(public_key, Horizon.read(horizon), Checkpoint.read(anchor))
        check.add(link)
    if check is None:
        return AuditVerdict(
            ok=False, events=0, first_bad=1, fault="missing", head="", anchored=False
        )
    return check.verdict()


def is_exported_line(line: str) -> bool:
    return _read(line)[1] is not None


def _without_ours(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if not name.startswith(_PREFIX)}


def _read(line: str) -> tuple[Json, Link | None]:
    try:
        fields = orjson.loads(line)
        event = _without_ours(fields)
        encoded = fields.get("auditbody")
        body = orjson.dumps(event) if event or encoded is None else base64.b64decode(encoded)
        return fields, Link(
            position=int(fields["auditposition"]),
            logged_at=datetime.fromisoformat(fields["audittime"]),
            message=Message(str(fields["auditsubject"]), body),
            run_id=fields["auditrun"] and str(fields["auditrun"]),
            hash=str(fields["audithash"]),
            checkpoint=Checkpoint.read(fields.get("auditcheckpoint")),
        )
    except (ValueError, TypeError, KeyError, AttributeError):
        return {}, None
