"""Searches what no reader takes for terms, so that a mention is a lead and not silence."""

import re
from collections.abc import Iterator

from vouchline_clinical.documents import DOCUMENT_TYPES, text_within
from vouchline_clinical.facts import Lead
from vouchline_clinical.fhir.attachments import why_unread
from vouchline_clinical.fhir.chart import Resource
from vouchline_clinical.fhir.codes import Coded, labels, read_coded
from vouchline_clinical.fhir.medications import MEDICATION_TYPES, read_use
from vouchline_clinical.fhir.shapes import at, members, string
from vouchline_clinical.passages import lines, sentences
from vouchline_clinical.terms.vocabulary import Domain
from vouchline_contracts.model import Json
from vouchline_contracts.views.unread import EVERY_TOPIC
from vouchline_contracts.views.values import Evidence
from vouchline_workflows.screening.roles.intake.domain.entries import Hint, comments, leads_in
from vouchline_workflows.screening.roles.intake.domain.notes.language import (
    has_a_foreign_term,
    has_another_script,
    has_english_words,
)
from vouchline_workflows.screening.roles.intake.domain.reading import Reading
from vouchline_workflows.screening.roles.intake.domain.social_history import (
    asks_for_a_status,
    is_a_known_answer,
)
from vouchline_workflows.screening.roles.intake.domain.unread.absences import (
    count_absent,
    is_empty_document,
    loose_links,
)
from vouchline_workflows.screening.roles.intake.domain.unread.names import (
    count_unnamed,
    names_in,
    order_behind,
)
from vouchline_workflows.screening.roles.intake.domain.unread.resources import (
    DRUG_TYPES,
    READ,
    Known,
    known_resources,
)
from vouchline_workflows.screening.roles.intake.domain.unread.tally import Topics

Found = Iterator[tuple[str, object]]

_FINDINGS: tuple[Domain, ...] = ("condition", "medication", "procedure")
_HOLD_RESULTS = ("Observation", "QuestionnaireResponse")
_PROSE = frozenset(
    "div text display title description summary comment valueString contentString".split()  # noqa: SIM905
)
# Who and where, and what kind of entry it is.
_NOT_ABOUT_THE_PATIENT = frozenset(
    """meta identifier contained category subject patient encounter context author performer
    requester recorder asserter source sender recipient custodian attester participant location
    owner careTeam serviceProvider goal modality procedureCode
    """.split()  # noqa: SIM905
)
# Where these name their subject.
_SUBJECTS: dict[str, tuple[str, Topics]] = {
    "AdverseEvent": ("event", ("condition", "allergy")),
    "ClinicalImpression": ("finding", ("condition",)),
    "Device": ("type", ("procedure",)),
    "EpisodeOfCare": ("type", ()),
    "Flag": ("code", ("condition", "allergy")),
}
_NEGATIVE = re.compile(r"(?i)negative for (?:(?!but\b)[\w-]+ |[A-Z]\. )*[\w-]+\.?")
_AFFIRMS = {"yes", "true", "present", "y", "la33-6", "373066001", "52101004"}


def search_the_rest(reading: Reading) -> Iterator[Lead]:
    """It also counts the entries that have no name to search."""
    for known in known_resources(reading):
        count_unnamed(reading, known)
        count_absent(reading, known)
        if not known.is_read:
            _count(reading, known)
        elif "note" in known.resource.content:
            for path, text in comments(reading, known.resource):
                _count_foreign(reading, known, path, text)
        for path, node in _passed_over(reading, known):
            yield from _search(reading, known, path, node)
        if known.resource.type in DRUG_TYPES and not _gives_a_finding(reading, known):
            for name in names_in(reading, known.resource):
                for form in name.forms if name.quote else ():
                    yield from _leads(reading, known, form, _cite(known, name.path, name.quote))


def _gives_a_finding(reading: Reading, known: Known) -> bool:
    """A dispense that isn't known to have been handed over gives none, though its order does."""
    resource = known.resource
    if known.is_read and resource.type != "MedicationDispense":
        return True
    is_used = resource.type in MEDICATION_TYPES and read_use(resource, reading.as_of)
    return bool(is_used or order_behind(reading, resource))


def _count(reading: Reading, known: Known) -> None:
    resource = known.resource
    entry = known.entry("", string(resource.content, "status") or "entry", reading.as_of)
    if resource.type in DOCUMENT_TYPES:
        reading.unread.add("uninterpreted", EVERY_TOPIC, resource.type, entry)
        return
    reading.unread.add("searched_only", (), resource.type, entry, same=resource.type)
    field, topics = _SUBJECTS.get(resource.type, ("", ()))
    for path, node in members(resource.content, field) if topics else ():
        coded = read_coded(node.get("itemCodeableConcept", node))
        is_known = any(reading.concepts(domain, coded) for domain in _FINDINGS)
        if coded and not coded.displays and not is_known:
            entry = known.entry(path, coded.quote, reading.as_of)
            reading.unread.add("code_only", topics, resource.type, entry, same=coded)


def _passed_over(reading: Reading, known: Known) -> Found:
    resource, content = known.resource, known.resource.content
    if not known.is_read:
        if resource.type not in DOCUMENT_TYPES:
            fields = {key: each for key, each in content.items() if key != "text"}
            found = list(_within(reading, resource, "", fields))
            yield from found
            if not found or string(content, "text", "status") != "generated":
                yield "/text/div", at(content, "text", "div")
        return
    if resource.type == "Observation":
        for path, part in [("", content), *members(content, "component")]:
            yield from _answers(reading, path, part)
    # A narrative that is generated only repeats the entry's fields.
    is_all_it_has = resource.type == "DiagnosticReport" and content.keys().isdisjoint(
        {"result", "conclusion", "presentedForm"}
    )
    if is_all_it_has or string(content, "text", "status") == "additional":
        yield "/text/div", at(content, "text", "div")
    yield from members(content, "conclusionCode")
    if resource.type in MEDICATION_TYPES:
        yield from _directions(reading, resource)
    elif is_empty_document(resource):
        yield "/description", content.get("description")
    for path, link in loose_links(reading, resource):
        yield f"{path}/display", at(link, "display")


def _directions(reading: Reading, resource: Resource) -> Found:
    """A drug that the formulary lacks is ordered under a stand-in, and named in its directions."""
    content = resource.content
    texts = [
        (f"{path}/{field}", text)
        for path, dosage in members(content, "dosageInstruction") + members(content, "dosage")
        for field in ("text", "patientInstruction")
        if (text := string(dosage, field))
    ]
    drug = reading.drug(resource) if texts else None
    if not (drug and any(reading.concepts("medication", form) for form in drug.names)):
        yield from texts


def _answers(reading: Reading, path: str, part: Json) -> Found:
    """An observation may hold a diagnosis: as its answer, or as a question that is affirmed."""
    if "valueQuantity" in part:
        return
    question = read_coded(part.get("code"))
    answer = part.get("valueCodeableConcept") or part.get("valueString")
    if asks_for_a_status(question):
        if not is_a_known_answer(read_coded(part.get("valueCodeableConcept"))):
            yield f"{path}/code", part.get("code")
    elif not (reading.concepts("measurement", question) or _is_negative(read_coded(answer))):
        for field in ("valueCodeableConcept", "valueString", "valueAttachment"):
            yield f"{path}/{field}", part.get(field)
        if part.get("valueBoolean") is True or labels(answer) & _AFFIRMS:
            yield f"{path}/code", part.get("code")


def _is_negative(answer: Coded) -> bool:
    return bool(_NEGATIVE.fullmatch(answer.quote.strip()))


def _within(reading: Reading, resource: Resource, path: str, node: object) -> Found:
    """Each concept, attachment and piece of prose."""
    if isinstance(node, list):
        for place, each in enumerate(node):
            yield from _within(reading, resource, f"{path}/{place}", each)
    elif isinstance(node, dict) and not reading.chart.resolve(resource, node):
        if "coding" in node or _is_an_attachment(node) or {"system", "code"} <= node.keys():
            if "value" not in node:
                yield path, node
            return
        if resource.type == "Composition" and "div" not in node:
            # A heading states nothing, and a section's narrative only repeats its entries.
            links = [link for _, link in members(node, "entry")]
            is_coded = links and all(reading.chart.resolve(resource, link) for link in links)
            node = {"section": node.get("section"), "text": None if is_coded else node.get("text")}
        for key, each in node.items():
            if isinstance(each, str) and key in _PROSE:
                yield f"{path}/{key}", each
            elif key.isalnum() and key not in _NOT_ABOUT_THE_PATIENT:
                yield from _within(reading, resource, f"{path}/{key}", each)


def _is_an_attachment(node: object) -> bool:
    return bool(string(node, "contentType") and (string(node, "data") or string(node, "url")))


def _search(reading: Reading, known: Known, path: str, node: object) -> Iterator[Lead]:
    resource, as_of = known.resource, reading.as_of
    if _is_an_attachment(node):
        kind = "other_format" if (why := why_unread(node)) == "undecodable" else why
        entry = known.entry(path, string(node, "contentType") or "", as_of)
        reading.unread.add(kind, EVERY_TOPIC, resource.type, entry)
    elif isinstance(node, str):
        text = text_within(resource, path, node, known.when, as_of, path.endswith("/div"))
        for passage in (each for line in lines(text.text) for each in sentences(line)):
            coded = read_coded(passage.text)
            if _leads_to_something(reading, known, path, coded):
                evidence = text.cite((passage.start, passage.end), resource.type)
                # A name is cited whole, so that it ages as an entry does.
                is_whole = evidence.quote == node
                yield from _leads(
                    reading, known, coded, _cite(known, path, node) if is_whole else evidence
                )
        _count_foreign(reading, known, path, text.text)
    elif isinstance(node, dict):
        coded = read_coded(node if "coding" in node or "text" in node else {"coding": [node]})
        if _leads_to_something(reading, known, path, coded):
            yield from _leads(reading, known, coded, _cite(known, path, coded.quote))


def _count_foreign(reading: Reading, known: Known, path: str, text: str) -> None:
    if quote := _foreign_sentence(text):
        entry = known.entry(path, quote[:200], reading.as_of)
        reading.unread.add("language", EVERY_TOPIC, known.resource.type, entry, same=text)


def _foreign_sentence(text: str) -> str | None:
    is_latin_too = not has_english_words(text)
    if text.isascii() and not (is_latin_too and has_a_foreign_term(text)):
        return None
    for each in (sentence.text for line in lines(text) for sentence in sentences(line)):
        if has_another_script(each) or (is_latin_too and has_a_foreign_term(each)):
            return each
    return None


def _cite(known: Known, path: str, quote: str) -> Evidence:
    return known.resource.cite(path, quote, known.when.written, known.resource.type)


def _leads_to_something(reading: Reading, known: Known, path: str, coded: Coded) -> bool:
    """Most say nothing, and a long record repeats them."""
    key = _domains(known, path), coded
    if key not in reading.searched:
        nowhere = Evidence(source="", version="", quote="", path=path)
        reading.searched[key] = any(_leads(reading, known, coded, nowhere))
    return reading.searched[key]


def _domains(known: Known, path: str) -> tuple[Domain, ...]:
    if known.resource.type == "Goal" or path.startswith("/activity/"):
        # "Coughing exercises" and "prevent ulcers" are no diagnoses.
        return ("medication", "procedure")
    if path.startswith("/dosage"):
        return ("medication",)
    may_hold_a_result = not known.is_read and known.resource.type in _HOLD_RESULTS
    return (*_FINDINGS, "measurement") if may_hold_a_result else _FINDINGS


def _leads(reading: Reading, known: Known, coded: Coded, evidence: Evidence) -> Iterator[Lead]:
    """Only an entry's own type can dispute a denial. A plan or a question is an aside."""
    is_an_entry = not known.is_read and known.resource.type in READ
    recorded = reading.so_far(known.when.start)
    hint: Hint | None = None if is_an_entry or known.resource.type in _SUBJECTS else "aside"
    domains = _domains(known, evidence.path)
    return leads_in(reading, reading.trusted(coded), evidence, recorded, domains, hint)
