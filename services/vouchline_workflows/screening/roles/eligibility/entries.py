"""The part of a record that may be searched, as short entries that can each be cited.

Coded entries come from intake's facts, and prose from the documents that intake reads. So nothing
here is voided, unconfirmed, later than the run's time, or quarantined.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime

from vouchline_clinical.documents import documents
from vouchline_clinical.facts import Finding, Lead, Measurement, Moment, PatientFacts
from vouchline_clinical.fhir.chart import Chart, Resource
from vouchline_clinical.fhir.codes import read_coded
from vouchline_clinical.fhir.quantities import quantity_quote, read_quantity
from vouchline_clinical.fhir.statuses import entered, stands, was_known
from vouchline_clinical.fhir.times import read_time
from vouchline_clinical.passages import LABEL, RELATIVE, Passage, lines, sentences
from vouchline_clinical.quarantine import addresses_system
from vouchline_clinical.records import PatientRecord
from vouchline_clinical.terms.vocabulary import Terms
from vouchline_contracts.views.values import Evidence
from vouchline_workflows.screening.roles.eligibility.domain.intervals import completed_units

ASKS_ABOUT_FAMILY = re.compile(
    r"\b(?:famil\w+|relatives?|(?:parent|mother|father|sibling|sister|brother)s?)\b", re.IGNORECASE
)
_LONGEST = 500
_PIECE = re.compile(rf"\S.{{0,{_LONGEST - 1}}}(?!\S)|\S{{{_LONGEST}}}", re.DOTALL)
_OF_RELATIVE = re.compile(rf"\b(?:{RELATIVE}|famil\w+|fm?hx?)\b", re.IGNORECASE)
_TITLE = re.compile(r"([A-Z][A-Z /&]{5,40}|(?i:[\w ]{0,30}(?:history|medications|allergies|plan)))")
_ASSERTIONS = {"present": "", "absent": "denied", "uncertain": "unconfirmed"}
_COURSES = {True: "current", False: "not current", None: ""}


@dataclass(frozen=True)
class Entry:
    # Its kind or section, its status and its date.
    heading: str
    text: str
    evidence: tuple[Evidence, ...]
    # What the terminology knows a coded entry as.
    concepts: tuple[str, ...] = ()
    may_be_of_relative: bool = False
    # The line that heads its list or table: "PSA trend".
    label: str = ""

    @property
    def line(self) -> str:
        return f"({self.heading}) {self.text}"

    @property
    def is_prose(self) -> bool:
        return self.evidence[0].span is not None

    @property
    def place(self) -> tuple[str, str]:
        """The same for all sentences of one document."""
        return self.evidence[0].source, self.evidence[0].path


def visible_entries(
    record: PatientRecord, facts: PatientFacts, terms: Terms, hide: Callable[[str], str]
) -> list[Entry]:
    """Coded entries, then each document's sentences in order, the newest document first."""
    chart = Chart(record)
    from_facts = [
        *_demographics(facts),
        *map(_finding, facts.findings),
        *(entry_of(lead) for lead in facts.leads if lead.evidence.path == "/code"),
        *(_measurement(each, terms) for each in facts.measurements),
        *(
            Entry("allergies", f"No known allergies: {each.scope}", (each.evidence,))
            for each in facts.no_known_allergies
        ),
    ]
    # A fact from a note would only repeat its sentence.
    coded = [entry for entry in from_facts if not entry.is_prose]
    coded += _other_observations(chart, facts.as_of, terms)
    return [
        replace(entry, text=" ".join(hide(entry.text).split())[: 2 * _LONGEST])
        for entry in (*coded, *_prose(chart, record.note, facts.as_of, hide))
        if not addresses_system(entry.text) and entry.evidence[0].source not in chart.unconfirmed
    ]


def _demographics(facts: PatientFacts) -> Iterator[Entry]:
    if birth := facts.birth:
        months = completed_units(birth.when.latest, facts.as_of, "months")
        age = f"{months // 12} years" if months >= 24 else f"{months} months"
        yield Entry("patient", f"Age: {age}", (birth.evidence,))
    if sex := facts.sex:
        yield Entry("patient", f"Sex: {sex.sex}", (sex.evidence,))


def _finding(finding: Finding) -> Entry:
    of_relative = finding.subject == "relative"
    heading = _joined(
        f"a relative's {finding.domain}" if of_relative else finding.domain,
        _ASSERTIONS[finding.assertion],
        finding.basis,
        _COURSES[finding.current] if finding.assertion == "present" else "",
        _dated("began", finding.onset) or _dated("recorded", finding.recorded),
        _dated("ended", finding.ended),
    )
    unsaid = [word for word in finding.qualifiers if word not in finding.display.lower()]
    text = _joined(finding.display, *unsaid)
    return Entry(heading, text, (finding.evidence,), finding.concepts, of_relative)


def entry_of(lead: Lead) -> Entry:
    heading = _joined("entry", _dated("dated", lead.recorded))
    text = _joined(lead.evidence.label, lead.evidence.quote)
    return Entry(heading, text, (lead.evidence,), may_be_of_relative=lead.hint == "aside")


def _measurement(measured: Measurement, terms: Terms) -> Entry:
    analyte, evidence = terms.analyte(measured.analyte), measured.evidence
    value = evidence.quote
    if measured.formula and measured.value and analyte:
        value = f"about {measured.value.low or measured.value.high or 0:.1f} {analyte.unit}"
    return Entry(
        _joined("computed" if measured.formula else "result", _dated("on", measured.when)),
        f"{analyte.name if analyte else evidence.label}: {value}",
        measured.inputs or (evidence,),
        (measured.analyte,),
    )


def _other_observations(chart: Chart, as_of: datetime, terms: Terms) -> Iterator[Entry]:
    """The latest result of each test that the terminology lacks, and so the facts do."""
    known: dict[str, list[tuple[datetime, Resource]]] = {}
    for resource in chart.of_type("Observation"):
        when = read_time(resource.content, "effective")
        if (
            when.start
            and stands(resource)
            and "focus" not in resource.content
            and was_known(when, entered(resource), as_of)
        ):
            name = read_coded(resource.content.get("code")).quote
            known.setdefault(name, []).append((when.start.earliest, resource))
    for name, results in known.items():
        _, latest = max(results, key=lambda result: result[0])
        code, when = read_coded(latest.content.get("code")), read_time(latest.content, "effective")
        value = _value(latest)
        if name and value and not terms.coded("measurement", code.codings, code.displays):
            evidence = latest.cite(*value, when.written, name)
            heading = _joined("result", _dated("on", when.start))
            yield Entry(heading, f"{name}: {evidence.quote}", (evidence,))


def _value(observation: Resource) -> tuple[str, str] | None:
    """Its path and quote. Free text is left out: questionnaires keep addresses there."""
    if read_quantity(quantity := observation.content.get("valueQuantity")):
        return "/valueQuantity", quantity_quote(quantity)
    coded = read_coded(observation.content.get("valueCodeableConcept"))
    return ("/valueCodeableConcept", coded.quote) if coded else None


def _prose(
    chart: Chart, note: str | None, as_of: datetime, hide: Callable[[str], str]
) -> Iterator[Entry]:
    """Notes are copied forward, so each sentence is given only where it last stood."""
    seen: set[tuple[str, str]] = set()
    for document in (each for each in documents(chart, note, as_of) if each.is_confirmed):
        for title, label, passage in _before_instructions(document.text):
            if (title, passage.text) in seen:
                continue
            seen.add((title, passage.text))
            section = f"under: {hide(title)}" if title not in passage.text else ""
            of_relative = bool(_OF_RELATIVE.search(f"{title} {passage.text}"))
            for piece in _PIECE.finditer(passage.text):
                span = passage.start + piece.start(), passage.start + piece.end()
                evidence = document.cite(span, label or None)
                heading = _joined("note", (evidence.effective_time or "")[:10], section)
                yield Entry(heading, piece[0], (evidence,), (), of_relative, label)


def _before_instructions(text: str) -> Iterator[tuple[str, str, Passage]]:
    """Each sentence with its title and label. An instruction takes the rest of its paragraph."""
    title, label, is_hidden = "", "", False
    for line in lines(text):
        is_hidden &= bool(line.text)
        label = label if line.text else ""
        for passage in sentences(line):
            is_hidden = is_hidden or addresses_system(passage.text)
            if not is_hidden:
                named = LABEL.match(passage.text) or _TITLE.fullmatch(passage.text)
                title = named[1] if named else title
                if named:
                    label = title if passage.text.endswith(":") and passage == line else ""
                yield title, "" if named else label, passage


def _dated(word: str, moment: Moment | None) -> str:
    if moment is None:
        return ""
    first, last = moment.earliest.date(), moment.latest.date()
    return f"{word} {first}" if first == last else f"{word} {first} to {last}"


def _joined(*parts: str | None) -> str:
    return ", ".join(filter(None, parts))
