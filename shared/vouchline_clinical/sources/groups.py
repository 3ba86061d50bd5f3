"""The patients that a Group lists."""

import re
from datetime import UTC, datetime

from vouchline_clinical.sources.server import ID_FORM, FhirServer, checked_id
from vouchline_contracts.model import Json
from vouchline_shared.inputs.shapes import mapping, mappings, string
from vouchline_shared.sources.failures import SourceUnavailable

_MEMBER = re.compile(rf"([A-Z][A-Za-z]+)/({ID_FORM})(?:/_history/[^/]+)?")
_MOST_GROUPS = 1000


async def group_members(server: FhirServer, group_id: str) -> list[str]:
    """The ids of its current patients, and those of Groups within it, each once.

    A member that can't be told fails the call, as a cohort must not lose anyone silently.
    """
    groups = [checked_id("Group", group_id)]
    patients: dict[str, None] = {}
    for each in groups:
        group = await server.read("Group", each)
        members = mappings(group.get("member"))
        if not members and (group.get("actual") is False or group.get("quantity")):
            raise SourceUnavailable("group_lists_no_members")
        for member in filter(_is_current, members):
            kind, member_id = await _identified(server, mapping(member.get("entity")))
            if kind == "Patient":
                patients[member_id] = None
            elif kind == "Group" and member_id not in groups:
                groups.append(member_id)
        if len(groups) > _MOST_GROUPS:
            raise SourceUnavailable("too_large")
    return list(patients)


def _is_current(member: Json) -> bool:
    """By the day, in UTC. A partial date is compared as far as it goes."""
    today, period = datetime.now(UTC).date().isoformat(), mapping(member.get("period"))
    start, end = string(period.get("start"))[:10], string(period.get("end"))[:10]
    return member.get("inactive") is not True and start <= today and today[: len(end)] <= end


async def _identified(server: FhirServer, entity: Json) -> tuple[str, str]:
    written = string(entity.get("reference")).removeprefix(str(server.base))
    if member := _MEMBER.fullmatch(written):
        return member[1], member[2]
    identifier = mapping(entity.get("identifier"))
    system, value = string(identifier.get("system")), string(identifier.get("value"))
    if system and value and not written:
        token = "|".join(re.sub(r"([\\|,$])", r"\\\1", part) for part in (system, value))
        matches = [
            string(found.get("id"))
            for found in (await server.find("Patient", {"identifier": token})).resources
            if found.get("resourceType") == "Patient"
            and any(
                (each.get("system"), each.get("value")) == (system, value)
                for each in mappings(found.get("identifier"))
            )
        ]
        if len(matches) == 1:
            return "Patient", checked_id("Patient", matches[0])
    raise SourceUnavailable("group_member_unclear")
