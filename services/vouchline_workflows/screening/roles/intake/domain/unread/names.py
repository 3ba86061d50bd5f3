"""Entries that don't say, in words or in a code that we know, what they are about."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import lru_cache, partial

from vouchline_clinical.fhir.chart import Resource
from vouchline_clinical.fhir.codes import Coded, labels, read_coded
from vouchline_clinical.fhir.medications import MEDICATION_TYPES, read_use
from vouchline_clinical.fhir.shapes import at, members, string
from vouchline_clinical.fhir.statuses import is_active, stands, verification
from vouchline_clinical.fhir.times import read_time
from vouchline_clinical.terms.vocabulary import Domain
from vouchline_contracts.views.rules import RECENT_DAYS
from vouchline_contracts.views.unread import UnreadKind
from vouchline_workflows.screening.roles.intake.domain.conditions import says_nothing_is_listed
from vouchline_workflows.screening.roles.intake.domain.notes.language import (
    has_another_script,
    names_another_language,
)
from vouchline_workflows.screening.roles.intake.domain.reading import Reading
from vouchline_workflows.screening.roles.intake.domain.social_history import (
    asks_for_a_status,
    is_a_known_answer,
)
from vouchline_workflows.screening.roles.intake.domain.treatments import is_placeholder
from vouchline_workflows.screening.roles.intake.domain.unread.resources import (
    DRUG_TYPES,
    READ,
    Known,
    latest_of,
)
from vouchline_workflows.screening.roles.intake.domain.unread.tally import Topics

_WORD = re.compile(r"[^\W\d_]{2,}")
_CODE = re.compile(r"\S*\d\S*")
# These stand where a name should.
_NO_NAME = frozenset(
    """unknown unk unmapped other oth local code rxnorm rxcui ndc snomed sct ct loinc icd cpt null
    display name no not available medication drug masked msk redacted restricted confidential
    withheld hidden sensitive asked but declined nask asku non formulary nonformulary unlisted misc
    miscellaneous unspecified free text see comment comments diagnosis condition problem
    """.split()  # noqa: SIM905
)
# These codes say why a name is missing, whatever their display.
_NO_VALUE = ("data-absent-reason", "NullFlavor")
_UNKNOWN = {"unknown", "UNK"}
_OF_CHOICES = (*_NO_VALUE, "loinc.org")
_YES_OR_NO = frozenset(
    """y n yes no true false unknown other 373066001 373067005 52101004 2667000 260385009 10828004
    260373001 260415000 261665006 260413007
    """.split()  # noqa: SIM905
)
_DOMAINS: tuple[Domain, ...] = ("condition", "medication", "procedure", "measurement")
# A genomic variant is named by its gene.
_OF_A_VARIANT = {"69548-6", "48018-6"}
_MEASURED = {"laboratory", "vital-signs"}


@dataclass(frozen=True, slots=True)
class Name:
    """A place where a resource says what it is about. One readable form is enough."""

    path: str
    quote: str
    forms: tuple[Coded, ...]
    topics: Topics


def count_unnamed(reading: Reading, known: Known) -> None:
    resource = known.resource
    for name in names_in(reading, resource):
        if not (kind := _why_unread(reading, resource, name)):
            continue
        is_own = not name.path.startswith("/reasonCode")
        if is_own and known.is_read and _says_it_never_was(reading, resource):
            continue
        ended = _ended_by(reading, resource) if is_own and known.is_read else None
        entry = known.entry(name.path, name.quote or "no name", reading.as_of, ended)
        same = (resource.type, name.forms) if name.forms and name.quote else None
        reading.unread.add(kind, name.topics, resource.type, entry, same)


def names_in(reading: Reading, resource: Resource) -> Iterator[Name]:
    content, topics = resource.content, READ.get(resource.type, ())
    if resource.type in DRUG_TYPES:
        drug, topics = reading.drug(resource), ("medication",)
        # A dose may carry only the pharmacy's code for a drug that its order names.
        order = order_behind(reading, resource)
        ordered = order and reading.drug(order)
        forms = tuple(form for each in (drug, ordered) if each for form in each.names)
        yield Name(drug.path, drug.quote, forms, topics) if drug else Name("", "", forms, topics)
    elif resource.type == "Observation":
        yield from _of_an_observation(reading, resource)
    elif resource.type == "AllergyIntolerance":
        reactions = members(content, "reaction")
        substances = [_name(f"{p}/substance", at(r, "substance"), topics) for p, r in reactions]
        named = [each for each in substances if each.quote]
        yield from (
            [_name("/code", content["code"], topics)]
            if content.get("code")
            else named or [Name("", "", (), topics)]
        )
    elif resource.type in ("Condition", "Procedure"):
        yield _name("/code", content.get("code"), topics)
    elif resource.type == "Immunization":
        # It is known as a vaccine, which already leaves a test for any one of them open.
        yield _name("/vaccineCode", content.get("vaccineCode"), ())
    elif resource.type == "FamilyMemberHistory":
        for path, condition in members(content, "condition"):
            yield _name(f"{path}/code", condition.get("code"), topics)
    for field in ("reasonCode", "conclusionCode") if resource.type != "Immunization" else ():
        for path, reason in members(content, field):
            if read_coded(reason):
                yield _name(path, reason, ("condition",))


def order_behind(reading: Reading, dose: Resource) -> Resource | None:
    links = members(dose.content, "request") + members(dose.content, "authorizingPrescription")
    orders = (reading.chart.resolve(dose, link) for _, link in links)
    return next((each for each in orders if each and not each.container and stands(each)), None)


def _of_an_observation(reading: Reading, observation: Resource) -> Iterator[Name]:
    content = observation.content
    for path, part in [("", content), *members(content, "component")]:
        values = [key for key in part if key.startswith("value")]
        question = read_coded(part.get("code"))
        if not values or question.codes & _OF_A_VARIANT:
            continue
        is_measured = "valueQuantity" in values or labels(content.get("category")) & _MEASURED
        topics: Topics = ("measurement",) if is_measured else ("measurement", "condition")
        if not asks_for_a_status(question):
            yield Name(f"{path}/code", question.quote, (question,), topics)
            answer = read_coded(part.get("valueCodeableConcept"))
            if (
                answer.codings
                and not is_measured
                and not _is_a_plain_answer(reading, question, answer)
            ):
                yield Name(f"{path}/valueCodeableConcept", answer.quote, (answer,), ("condition",))
        elif (answer := read_coded(part.get("valueCodeableConcept"))) and not (
            is_a_known_answer(answer)
        ):
            yield Name(f"{path}/valueCodeableConcept", answer.quote, (answer,), ("condition",))


def _is_a_plain_answer(reading: Reading, question: Coded, answer: Coded) -> bool:
    """One that can't be a diagnosis: a known test's result, yes or no, or a form's choice."""
    is_a_choice = any(system.endswith(_OF_CHOICES) for system, _ in answer.codings)
    is_plain = is_a_choice or _YES_OR_NO & {
        each.lower() for each in (*answer.codes, *answer.displays)
    }
    return bool(is_plain or reading.concepts("measurement", question))


def _name(path: str, node: object, topics: Topics) -> Name:
    coded = read_coded(node)
    return Name(path, coded.quote, (coded,), topics)


def _why_unread(reading: Reading, resource: Resource, name: Name) -> UnreadKind | None:
    texts = [text for form in name.forms for text in _worded(form)]
    is_foreign = names_another_language(string(resource.content, "language"))
    reads = partial(reading.terms.dictionary.reads, is_a_drug=name.topics == ("medication",))
    is_worded = any(reads(text) and not has_another_script(text) for text in texts)
    if is_worded and not is_foreign:
        return None
    for form in name.forms:
        # An allergy list that nobody asked for presumes nothing. An unknown diagnosis is one.
        is_hidden = resource.type != "AllergyIntolerance" and form.codes <= _UNKNOWN
        is_empty_list = is_placeholder(form) or (says_nothing_is_listed(form) and not is_hidden)
        if is_empty_list or _is_known(reading, form, name, is_worded):
            return None
        # A code such as "IV therapy" is its own name, and hides nothing unless it holds a term.
        if any(" " in code and not reading.terms.mentions(code) for code in form.codes):
            return None
    if texts:
        return "language"
    if any(form.codings for form in name.forms):
        return "code_only"
    return "missing_reference" if name.path.startswith("/medicationReference") else "unnamed"


def _is_known(reading: Reading, form: Coded, name: Name, is_worded: bool) -> bool:
    """A term among unknown words doesn't account for a diagnosis: "Diabete con ictus"."""
    terms = reading.terms
    if name.topics == ("condition",) and not is_worded and _worded(form):
        is_coded = any(terms.coded(domain, form.codings, ()) for domain in _DOMAINS)
        return is_coded or any(map(terms.named, form.displays))
    return any(reading.concepts(domain, form) for domain in _DOMAINS)


@lru_cache(maxsize=8192)
def _worded(form: Coded) -> tuple[str, ...]:
    return tuple(text for text in form.displays if _is_a_name(text, form))


def _is_a_name(text: str, form: Coded) -> bool:
    """Some sources repeat the code as its display."""
    if text not in form.typed and all(system.endswith(_NO_VALUE) for system, _ in form.codings):
        return False
    if text in form.codes and _CODE.fullmatch(text) and not _is_in_a_system_of_names(form):
        return False
    return not _NO_NAME.issuperset(_WORD.findall(text.lower()))


def _is_in_a_system_of_names(form: Coded) -> bool:
    return any(system.endswith("name") for system, _ in form.codings)


def _says_it_never_was(reading: Reading, resource: Resource) -> bool:
    if resource.type in MEDICATION_TYPES:
        use = read_use(resource, reading.as_of)
        return use.denied if use else resource.type != "MedicationDispense"
    return verification(resource) == "refuted"


def _ended_by(reading: Reading, resource: Resource) -> datetime | None:
    as_of, content = reading.as_of, resource.content
    if resource.type in MEDICATION_TYPES:
        use = read_use(resource, as_of)
        dose = use.period.end if use and use.basis == "given" else None
        if dose and as_of - dose.latest > timedelta(days=RECENT_DAYS):
            return dose.latest
        if use is None or use.current is not False:
            return None
        return min(use.period.end.latest, as_of) if use.period.end else as_of
    ended = read_time(content, "performed" if resource.type == "Procedure" else "abatement")
    if ended:
        is_over = ended.ended_by(as_of) and resource.status != "in-progress"
        return latest_of(ended, as_of) if is_over else None
    return as_of if is_active(resource) is False else None
