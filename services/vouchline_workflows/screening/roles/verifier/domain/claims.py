"""What a citation may be taken to say of a condition, drug or procedure, read generously."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime

from vouchline_clinical.terms.vocabulary import Domain, Mention, Terms
from vouchline_contracts.model import Json
from vouchline_workflows.screening.roles.verifier.domain import nodes
from vouchline_workflows.screening.roles.verifier.domain.dates import stated, stretch
from vouchline_workflows.screening.roles.verifier.domain.passages import Passage
from vouchline_workflows.screening.roles.verifier.domain.snapshot import Citation, Snapshot

_FAMILY = re.compile(r"\bfamily (?:history|hx)|\bfhx?\b")
_DENIED = re.compile(r"^(?:no|denies)\b(?!-)|\bruled out\b")
_MAYBE_DENIED = re.compile(
    r"^(?:no|not|never|denies|negative|absence)\b"
    r"|\b(?:ruled out|excluded|negative|absent)\W*(?:$|\()"
)
_UNSURE = re.compile(r"^(?:suspected|possible|rule out)\b")
# An allergy is coded as history while it lasts.
_CODED_AS_PAST = re.compile(r"(?i)^(?!.*allerg)(?:personal history of|history of .*\(situation\)$)")
_UNCONFIRMED = {"unconfirmed", "provisional", "differential"}
_NOT_DONE = {"not-done", "not-taken", "draft", "intended", "preparation", "declined"}
_RESOLVED = {"resolved", "inactive", "remission"}
_ALLERGY_WORDS = re.compile(r"(?i)\b(?:allerg\w+|intolerance|hypersensitivity)(?: to)?\b")
# Observations that ask a question, by LOINC or SNOMED CT code, and the condition asked about.
_QUESTIONS = {
    "72166-2": "smoking",
    "229819007": "smoking",
    "1747861000168109": "smoking",
    "82810-3": "pregnancy",
}
_ANSWERS_NO = {"266919005", "8392000", "60001007", "LA18978-9", "LA26683-5"}
_NO_ANSWER = re.compile(r"^(?:never|not|no|non-?smoker)\b")
_MAYBE_NO = re.compile(r"\b(?:no|not|non\w*|never|negative|absent|false)\b")
_ANSWERS_FORMERLY = {"8517006", "LA15920-4"}
_SMOKING = ("smoking", "never smoker", "former smoker")
# Words that are no term, yet by which a note can speak of one.
_BEARS_ON = {
    "cancer immunotherapy": re.compile(r"(?i)\bio\b"),
    "anticancer therapy": re.compile(
        r"(?i)\b(?:therap(?:y|ies)|treatment|tx|lines|regimens|untreated)\b"
    ),
    **dict.fromkeys(("COPD", "asthma"), re.compile(r"(?i)\bexacerbations?\b")),
    "alcohol use": re.compile(r"(?i)\b(?:alcohol|etoh)\b(?![- ](?:abuse|depend|use disorder))"),
    "tobacco use": re.compile(r"(?i)\btobacco\b"),
    "smoking": re.compile(r"(?i)(?<=non)smoker|(?<=to quit |to stop )smoking|smoking status"),
}
_DEEPEST_MIXTURE = 3


@dataclass(frozen=True)
class Claim:
    concepts: frozenset[str]
    words: str
    may_affirm: bool
    may_deny: bool
    may_be_patient: bool
    may_be_relative: bool
    may_be_allergy: bool
    may_be_other: bool
    is_over: bool
    # The latest that it can have begun, where the source says.
    latest: datetime | None
    # Said to lie in the past, with no hint of when.
    is_undated: bool = False


def claims_in(
    citation: Citation, domain: Domain | None, snapshot: Snapshot, terms: Terms
) -> Iterator[Claim]:
    claims: list[Claim] = []
    if citation.passage:
        written = citation.written(snapshot.as_of).last
        claims += _in_prose(citation.passage, written, domain, terms)
    elif citation.type != "Patient":
        claims.append(_coded(citation, domain or "condition", snapshot, terms))
    for claim in claims:
        yield claim
        yield from _implied(claim, terms)


def _implied(claim: Claim, terms: Terms) -> Iterator[Claim]:
    """The terminology has concepts of their own for having never smoked, and having stopped."""
    smoking, never, former = (terms.named(name, "condition") for name in _SMOKING)
    if smoking and never and never.id in claim.concepts:
        yield replace(claim, concepts=frozenset({smoking.id}), may_affirm=False, may_deny=True)
    if smoking and former and former.id in claim.concepts:
        yield replace(claim, concepts=frozenset({smoking.id}), may_deny=True, is_over=True)


def _in_prose(
    passage: Passage, written: datetime, domain: Domain | None, terms: Terms
) -> Iterator[Claim]:
    mentions = passage.mentions(terms, domain)
    if domain == "medication" and _ALLERGY_WORDS.search(passage.text):
        # The name of a condition, "penicillin allergy", hides that of its drug.
        bare = _ALLERGY_WORDS.sub(lambda found: " " * len(found[0]), passage.text)
        mentions += replace(passage, text=bare).mentions(terms, domain)
    unnamed = list(_unnamed(passage, domain or "condition", terms))
    for mention in filter(passage.quotes, mentions + unnamed):
        wording = passage.wording(mention.start, mention.end)
        denied = wording.is_denied() or (domain == "condition" and wording.is_tested_negative())
        yield Claim(
            concepts=frozenset({mention.concept.id}),
            words=passage.quote,
            may_affirm=not (denied or wording.is_unsure()),
            may_deny=wording.may_be_denied() or passage.quote.lower().endswith("untreated"),
            may_be_patient=not wording.is_of_a_relative(),
            may_be_relative=wording.may_be_of_a_relative(),
            may_be_allergy=wording.may_be_an_allergen(),
            may_be_other=domain != "medication" or not wording.is_an_allergen(),
            is_over=wording.is_over(),
            latest=wording.dated(written) or written,
            is_undated=wording.is_undated_past(),
        )


def _unnamed(passage: Passage, domain: Domain, terms: Terms) -> Iterator[Mention]:
    for name, words in _BEARS_ON.items():
        if concept := terms.named(name, domain):
            yield from (Mention(*found.span(), concept) for found in words.finditer(passage.text))


def _coded(citation: Citation, domain: Domain, snapshot: Snapshot, terms: Terms) -> Claim:
    resource, kind = citation.resource, citation.type
    shown = [name.lower() for name in citation.names]
    codes = {code for _, code in nodes.codings(citation.node)}
    verification = nodes.words(resource.get("verificationStatus"))
    answers_no = kind == "Observation" and bool(codes & _ANSWERS_NO or _any(_NO_ANSWER, shown))
    denied = "refuted" in verification or citation.status == "not-taken" or answers_no
    doubted = verification & _UNCONFIRMED or _any(_DENIED, shown) or _any(_UNSURE, shown)
    happened = stated(resource, "period") if kind == "Encounter" else citation.happened
    of_family = kind == "FamilyMemberHistory" or (domain == "condition" and _any(_FAMILY, shown))
    return Claim(
        concepts=frozenset(_concepts(citation, domain, snapshot, terms)),
        words=" ".join([*shown, *nodes.words(resource.get("severity"))]),
        may_affirm=not (denied or doubted or _was_not_done(citation, snapshot.as_of)),
        may_deny=denied or _any(_MAYBE_NO if kind == "Observation" else _MAYBE_DENIED, shown),
        may_be_patient=not of_family,
        may_be_relative=of_family or any("famil" in name for name in shown),
        may_be_allergy=kind == "AllergyIntolerance" or _any(_ALLERGY_WORDS, shown),
        may_be_other=domain != "medication" or kind.startswith(("Medication", "Immun", "Proc")),
        is_over=_is_over(citation, snapshot.as_of),
        latest=happened.last if happened else None,
    )


def _any(pattern: re.Pattern[str], texts: list[str]) -> bool:
    return any(map(pattern.search, texts))


def _was_not_done(citation: Citation, as_of: datetime) -> bool:
    resource = citation.resource
    steps = nodes.objects(resource, "/dosageInstruction")
    starts = [nodes.text(step, "/timing/repeat/boundsPeriod/start") for step in steps]
    if not any(nodes.get(step, "/timing/repeat/boundsPeriod") for step in steps):
        starts = [nodes.text(resource, "/dispenseRequest/validityPeriod/start")]
    yet_to_start = all((start := stretch(each)) and start.first > as_of for each in starts)
    return (
        citation.status in _NOT_DONE
        or resource.get("doNotPerform") is True
        or resource.get("intent") in ("proposal", "plan")
        or (citation.type == "MedicationRequest" and yet_to_start)
        or "not given" in nodes.words(nodes.get(resource, "/dosage/method"))
    )


def _is_over(citation: Citation, as_of: datetime) -> bool:
    resource = citation.resource
    if abated := stated(resource, "abatement"):
        return abated.last <= as_of
    if citation.type in ("MedicationRequest", "MedicationStatement"):
        return (
            citation.status in ("completed", "stopped") and (citation.last_date or as_of) <= as_of
        )
    if citation.type == "Immunization" or _any(_CODED_AS_PAST, citation.names):
        return True
    if citation.type == "Observation":
        return any(code in _ANSWERS_FORMERLY for _, code in nodes.codings(citation.node))
    ended_at_an_age = "abatementAge" in resource or "abatementRange" in resource
    return not ended_at_an_age and bool(nodes.words(resource.get("clinicalStatus")) & _RESOLVED)


def _concepts(
    citation: Citation, domain: Domain, snapshot: Snapshot, terms: Terms
) -> Iterator[str]:
    """By each code and each display, since sources often get one of them wrong."""
    resource, path = citation.resource, citation.evidence.path
    names = [citation.node]
    if path.startswith(("/medicationReference", "/contained")):
        drug = snapshot.follow(resource, resource.get("medicationReference"))
        names += _drug_names(drug, resource, snapshot, _DEEPEST_MIXTURE)
    implied = ["vaccine"] if citation.type == "Immunization" else []
    if citation.type == "Observation":
        names.append(resource.get("code"))
        implied += [_QUESTIONS.get(code, "") for _, code in nodes.codings(resource.get("code"))]
    yield from (found.id for name in implied if name and (found := terms.named(name, domain)))
    for name in names:
        codings = nodes.codings(name)
        displays = nodes.displays(name) + [
            code for system, code in codings if system.endswith("name")
        ]
        yield from terms.coded(domain, codings, displays)
        for display in {*displays, *(_ALLERGY_WORDS.sub("", each) for each in displays)}:
            yield from terms.coded(domain, (), [display])
            yield from (each.concept.id for each in terms.mentions(display, (domain,)))


def _drug_names(drug: Json, holder: Json, snapshot: Snapshot, depth: int) -> Iterator[object]:
    yield drug.get("code")
    for identifier in nodes.objects(drug, "/identifier"):
        yield {"system": identifier.get("system"), "code": identifier.get("value")}
    for ingredient in nodes.objects(drug, "/ingredient"):
        reference = ingredient.get("itemReference")
        yield from (ingredient.get("itemCodeableConcept"), nodes.text(reference, "/display"))
        item = snapshot.follow(drug, reference) or snapshot.follow(holder, reference)
        if item and depth:
            yield from _drug_names(item, holder, snapshot, depth - 1)
