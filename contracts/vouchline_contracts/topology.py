"""The streams and subjects on NATS, and the engine's own services."""

import hashlib
import re
from dataclasses import dataclass, replace

from vouchline_contracts.plugin import Role

LOG_STREAM = "VOUCHLINE_LOG"
REQUEST_STREAM = "VOUCHLINE_REQUESTS"
OUTCOME_STREAM = "VOUCHLINE_OUTCOMES"
ANCHOR_STREAM = "VOUCHLINE_ANCHOR"

# vouchline.log.<emitter>.<addressee>.<event name>
LOG_PREFIX = "vouchline.log."
REQUEST_PREFIX = "vouchline.request."
OUTCOME_PREFIX = "vouchline.outcome."
ANCHOR_SUBJECT = "vouchline.anchor"
ANCHOR_REQUEST = f"$JS.API.DIRECT.GET.{ANCHOR_STREAM}.{ANCHOR_SUBJECT}"

# The key to which runs of patient data belong, where no one patient's does.
PATIENT_DATA_KEY = "patient-data"

# The NATS user of outside systems. It is no service.
REQUESTER = "requester"


@dataclass(frozen=True)
class Consumer:
    stream: str
    name: str
    # One filter only: nats-server 2.9 silently ignores a list.
    subject: str


@dataclass(frozen=True, kw_only=True)
class Service(Role):
    """A role with its place on NATS. Its user, grants and container all follow from this."""

    consumers: tuple[Consumer, ...]
    publishes: tuple[str, ...]
    # Consumers whose backlog it may look at.
    watches: tuple[Consumer, ...] = ()


def inbox_prefix(user: str) -> str:
    return f"_INBOX_{user}"


def outcome_subject(request_id: str) -> str:
    """An id that can't be a subject's token is replaced there by its SHA-256."""
    if re.fullmatch(r"[A-Za-z0-9_:-]{1,128}", request_id):
        return OUTCOME_PREFIX + request_id
    return OUTCOME_PREFIX + hashlib.sha256(request_id.encode()).hexdigest()


def background_queue(role: str) -> str:
    return f"{role}_background"


def _addressed_to(name: str) -> Consumer:
    return Consumer(LOG_STREAM, name, f"{LOG_PREFIX}coordinator.{name}.>")


def worker_service(role: Role) -> Service:
    queues = (role.name, background_queue(role.name)) if role.background else (role.name,)
    return Service(
        **vars(replace(role, permissions=("artifacts:read", "artifacts:write", *role.permissions))),
        consumers=tuple(map(_addressed_to, queues)),
        publishes=(f"{LOG_PREFIX}{role.name}.coordinator.>",),
    )


READ_WRITE = "SELECT, INSERT, UPDATE, DELETE"

COORDINATOR_INPUT = Consumer(LOG_STREAM, "coordinator", f"{LOG_PREFIX}*.coordinator.>")
AUDIT_INPUT = Consumer(LOG_STREAM, "audit", f"{LOG_PREFIX}>")
REVIEW_STOPS = _addressed_to("review")
REVIEW_REQUESTS = Consumer(REQUEST_STREAM, "review_requests", f"{REQUEST_PREFIX}>")

ENGINE_SERVICES = (
    Service(
        name="coordinator",
        serve="vouchline_services.coordinator.app:serve",
        consumers=(COORDINATOR_INPUT,),
        publishes=(f"{LOG_PREFIX}coordinator.>",),
        own_tables=READ_WRITE,
        views=("audit.digests_v1",),
        keys=None,
    ),
    Service(
        name="audit",
        serve="vouchline_services.audit.app:serve",
        consumers=(AUDIT_INPUT,),
        publishes=(ANCHOR_SUBJECT, ANCHOR_REQUEST),
        own_tables="SELECT, INSERT",
        keys=None,
    ),
    Service(
        name="review",
        serve="vouchline_services.review.app:serve",
        consumers=(REVIEW_STOPS, REVIEW_REQUESTS),
        publishes=(f"{LOG_PREFIX}review.>", f"{OUTCOME_PREFIX}>", ANCHOR_REQUEST),
        writes=("thread", "decision"),
        own_tables=READ_WRITE,
        views=(
            "coordinator.runs_v1",
            *("audit.events_v1", "audit.digests_v1", "audit.horizon_v1", "audit.lookup_v1"),
        ),
        keys="SELECT, INSERT, DELETE",
        watches=(AUDIT_INPUT,),
        scans=True,
        settings=(
            "vouchline_services.review.settings:AccessSettings",
            "vouchline_services.review.settings:SignOnSettings",
        ),
    ),
)
