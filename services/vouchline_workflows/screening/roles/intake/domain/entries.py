"""Whether a coded entry's words were all read, and the leads that it gives when they weren't."""

import re
from collections.abc import Iterator
from typing import Literal

from vouchline_clinical.facts import Lead, Moment
from vouchline_clinical.fhir.chart import Resource
from vouchline_clinical.fhir.codes import Coded, read_coded
from vouchline_clinical.fhir.shapes import at, members, string
from vouchline_clinical.fhir.statuses import entered, stands
from vouchline_clinical.fhir.times import Timed, read_period, read_time
from vouchline_clinical.terms.vocabulary import Domain
from vouchline_contracts.views.values import Evidence
from vouchline_workflows.screening.roles.intake.domain.reading import Reading

Hint = Literal["present", "absent", "aside"]

_FINDINGS: tuple[Domain, ...] = ("condition", "medication", "procedure")
_RELATIVE = (
    r"(?:grand)?(?:mother|father|parent)|m[ou]m|dad|sister|brother|sibling|son|daughter|aunt|uncle"
    r"|cousin|wife|husband|spouse|[mp]g[mf]|family (?:history|hx|member)|fhx?|madre|padre|mutter"
    r"|vater|mère|père"
)
_ASIDE = re.compile(
    rf"(?i)\b(?:{_RELATIVE}|screen\w*|risk|educat\w+|counsel\w+|prevent\w+|prophyla\w+|exposure"
    r"|flush|lock|placebo)\b"
)
# These overrule even a code that we know.
_OVERRULES = re.compile(
    rf"(?i)\b(?:{_RELATIVE}|r/o|rule[d -]+out|(?:in|an) error|erroneous\w*|wrong (?:patient|chart)"
    r"|misdiagnos\w+|not confirmed|unconfirmed|to (?:be )?confirm\w*|unlikely|does not have"
    r"|never had|not (?:done|performed)|cancell?ed|aborted|niega|sospecha|descartad[oa]|verdacht"
    r"|ausschluss|ausgeschlossen|keine?|pas de)\b|\bV\.\s?a\.|否认|疑似|排除|家族史"
)
_DOUBTS = re.compile(
    r"(?i)\b(?:suspect|possibl|probabl|presum|query|provisional|differential|working diagnosis"
    r"|not (?:yet )?(?:established|diagnosed|proven)|uncertain|unclear if|unsure)"
)
_VOIDS_A_RESULT = re.compile(
    r"(?i)\b(?:ha?emoly[sz]|clump|clotted|dilut|contamina|invalid|unreliabl|spurious|falsely"
    r"|re-?collect|redraw|disregard|mislabel|arte?ifact|interference|wrong (?:patient|tube))"
)
_OF_THE_PATIENT = re.compile(r"(?i)\b(?:per|by|with|from|of) (?:\w+ )?$")
_REPORTS = re.compile(r"(?i) (?:report|state|say|indicate|note|confirm)")
_MOST_CHARACTERS = 2000


def is_read(reading: Reading, domain: Domain, coded: Coded) -> bool:
    """A code that we know vouches for its own display, but not for what a person typed."""
    terms = reading.terms
    is_known = bool(terms.coded(domain, coded.codings, ()))
    own = " ".join(text for text in coded.displays if text not in coded.typed)
    for text in coded.displays:
        if _overrules(text):
            return False
        is_vouched_for = text not in coded.typed and (is_known or domain == "medication")
        if not is_vouched_for and terms.unread_words(domain, text, own):
            return False
    return True


def _overrules(text: str) -> bool:
    """ "Per mother" and "father reports" name who spoke."""
    return any(
        not _OF_THE_PATIENT.search(text, max(0, found.start() - 20), found.start())
        and not _REPORTS.match(text, found.end())
        for found in _OVERRULES.finditer(text)
    )


def comments(reading: Reading, resource: Resource) -> Iterator[tuple[str, str]]:
    """The path and text of each `note` that had been written by the run's time."""
    for path, note in members(resource.content, "note"):
        text = string(note, "text")
        is_later = read_time(note, "time").seen_at(reading.as_of).begins_after(reading.as_of)
        if text and not is_later and not reading.quarantines(text):
            yield f"{path}/text", text


def is_disputed(reading: Reading, resource: Resource, concepts: tuple[str, ...]) -> bool:
    """Whether a comment takes the entry back: "ruled out", "this is her mother's"."""
    for _, text in comments(reading, resource):
        for sentence in re.split(r"[.;\n]\s", text):
            if not (_overrules(sentence) or _DOUBTS.search(sentence)):
                continue
            named = {each.concept.id for each in reading.terms.mentions(sentence, _FINDINGS)}
            kinds = {*concepts}.union(*map(reading.terms.ancestors, concepts))
            if not named or named & kinds:
                return True
    return False


def is_voided(reading: Reading, result: Resource) -> bool:
    return any(_VOIDS_A_RESULT.search(text) for _, text in comments(reading, result))


def leads_in(
    reading: Reading,
    coded: Coded,
    evidence: Evidence,
    recorded: Moment | None,
    domains: tuple[Domain, ...] = _FINDINGS,
    hint: Hint | None = None,
) -> Iterator[Lead]:
    """One for all that it mentions or its codes stand for, if there is anything."""
    terms = reading.terms
    concepts = [each for domain in domains for each in terms.coded(domain, coded.codings, ())]
    concepts += [
        part
        for text in coded.displays
        for mention in terms.alluded(text, domains)
        for part in terms.parts(mention.concept.id)
    ]
    if any(concept in reading.named("lymph node metastasis") for concept in concepts):
        concepts += reading.named("metastasis")
    if concepts:
        yield Lead(
            concepts=tuple(dict.fromkeys(concepts)),
            hint=hint or ("aside" if _ASIDE.search(" ".join(coded.displays)) else "present"),
            recorded=recorded,
            prominence="listed",
            evidence=evidence,
        )


def comment_leads(reading: Reading, resource: Resource, when: Timed) -> Iterator[Lead]:
    for path, text in comments(reading, resource):
        for start in range(0, len(text), _MOST_CHARACTERS):
            piece = text[start : start + _MOST_CHARACTERS]
            span = (start, start + len(piece))
            evidence = resource.cite(path, piece, when.written, "Comment", span)
            yield from leads_in(reading, read_coded(piece), evidence, reading.so_far(when.start))


def reason_leads(reading: Reading) -> Iterator[Lead]:
    """Why something was ordered or done. It may be only a suspicion, so it proves nothing."""
    latest: dict[Coded, tuple[Resource, str, Timed]] = {}
    kinds = ("MedicationRequest", "MedicationStatement", "MedicationAdministration")
    for resource in reading.chart.of_type(*kinds, "ServiceRequest", "Procedure", "Encounter"):
        content = resource.content
        if not (reasons := members(content, "reasonCode")) or not stands(resource):
            continue
        filed = entered(resource) or read_time(content, "authoredOn")
        when = filed or read_time(content, "performed") or read_time(content, "effective")
        when = when or read_period(at(content, "period")) or reading.chart.visit(resource)
        when = when.seen_at(reading.as_of)
        if not when.begins_after(reading.as_of):
            for path, reason in reasons:
                coded = reading.trusted(read_coded(reason))
                if coded not in latest or (when.written or "") > (latest[coded][2].written or ""):
                    latest[coded] = resource, path, when
    for coded, (resource, path, when) in latest.items():
        evidence = resource.cite(path, coded.quote, when.written, "Reason")
        yield from leads_in(reading, coded, evidence, reading.so_far(when.start), ("condition",))
