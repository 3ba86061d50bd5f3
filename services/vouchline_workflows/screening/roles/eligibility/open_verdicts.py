"""Says of each open verdict what would settle it, and which passages of the chart to read."""

from collections.abc import Iterator
from functools import cached_property

from vouchline_clinical.facts import PatientFacts
from vouchline_clinical.records import PatientRecord
from vouchline_clinical.terms.vocabulary import Terms
from vouchline_contracts.views import rules
from vouchline_contracts.views.assessments import Candidate, Verdict
from vouchline_contracts.views.rule_text import describe_duration
from vouchline_contracts.views.rules import CompiledCriteria, Criterion, Rule
from vouchline_contracts.views.trials import Duration
from vouchline_workflows.screening.roles.eligibility.domain.caveats import Caveats
from vouchline_workflows.screening.roles.eligibility.domain.chart import Chart
from vouchline_workflows.screening.roles.eligibility.domain.measurements import look_back
from vouchline_workflows.screening.roles.eligibility.entries import entry_of, visible_entries
from vouchline_workflows.screening.roles.eligibility.passages import Passages

_MOST_NAMED = 3
_PASSAGES = 3


class OpenVerdicts:
    def __init__(self, record: PatientRecord, facts: PatientFacts, terms: Terms) -> None:
        self._record, self._facts = record, facts
        self._chart = Chart(facts, terms)
        self._caveats = Caveats(facts, terms)
        self._terms = terms
        self._unread = facts.unread

    def explained(self, candidate: Candidate, compiled: CompiledCriteria) -> Candidate:
        verdicts = list(candidate.criteria)
        for position, criterion in enumerate(compiled.criteria):
            if verdicts[position].status in ("unknown", "conflict"):
                verdict = self._explained(verdicts[position], criterion)
                # Most of a cohort is ruled out, and nobody needs to settle the rest for them.
                is_ruled_out = candidate.recommendation == "not_eligible"
                verdicts[position] = verdict if is_ruled_out else self._with_passages(verdict)
        return candidate.model_copy(update={"criteria": tuple(verdicts)})

    @cached_property
    def _passages(self) -> Passages:
        entries = visible_entries(self._record, self._facts, self._terms, hide=str)
        places = {each.place for each in entries}
        entries += (e for e in map(entry_of, self._facts.leads) if e.place not in places)
        # A computed value has no one place, and a bare heading says nothing.
        citable = [e for e in entries if len(e.evidence) == 1 and not e.text.endswith(":")]
        return Passages(citable, self._facts.as_of, self._terms)

    def _with_passages(self, verdict: Verdict) -> Verdict:
        """The search comes after the verdict, and changes nothing but what is shown."""
        if verdict.status != "unknown":
            return verdict
        found = tuple(self._passages.to_show(verdict.text, _PASSAGES, verdict.leads))
        if verdict.presumed and not verdict.leads:
            # A lead would deny the presumption, so these are cited as what was looked at.
            cited = {(e.source, e.path, e.span): e for e in (*found, *verdict.evidence)}
            return verdict.model_copy(update={"evidence": tuple(cited.values())})
        if verdict.leads and self._caveats.is_unread(verdict.leads[0]):
            found = tuple(dict.fromkeys((verdict.leads[0], *found)))
        return verdict.model_copy(update={"leads": found, "searched": not verdict.leads})

    def _explained(self, verdict: Verdict, criterion: Criterion) -> Verdict:
        if verdict.unread:
            parts = "; ".join(self._unread[place].in_words for place in verdict.unread)
            return verdict.model_copy(update={"would_settle": f"What wasn't read: {parts}"})
        if verdict.status == "conflict":
            return verdict.model_copy(update={"would_settle": "Which of the records is right"})
        open_tests = self._open_tests(criterion.rule, criterion.rule)
        wants = list(dict.fromkeys(filter(None, map(self._want, open_tests))))
        more = f"; and {len(wants) - _MOST_NAMED} more" if len(wants) > _MOST_NAMED else ""
        text = "; ".join(wants[:_MOST_NAMED]) + more
        return verdict.model_copy(update={"would_settle": text[:1].upper() + text[1:] or None})

    def _open_tests(self, rule: Rule, whole: Rule) -> Iterator[Rule]:
        """Those that still matter: a part that is settled has none."""
        if self._chart.answer(rule, whole).status in ("met", "not_met"):
            return
        if isinstance(rule, rules.AllOf | rules.AnyOf):
            for part in rule.rules:
                yield from self._open_tests(part, whole)
        elif isinstance(rule, rules.Not):
            yield from self._open_tests(rule.rule, whole)
        else:
            yield rule

    def _want(self, test: Rule) -> str | None:
        match test:
            case rules.MeasurementTest() | rules.ResultTest():
                within = test.within or look_back(test.analyte, self._terms)
                return f"a result for {test.name}{_window('from', within)}"
            case rules.TumorTest():
                return f"whether the tumor is {test.traits}"
            case rules.SubstageTest():
                return "the cancer's stage, with its letter"
            case rules.FindingTest():
                return _question(test)
            case rules.AgeTest():
                return "the full date of birth"
            case rules.SexTest():
                return "the patient's sex"
            case rules.Unknown(reason="needs_visit"):
                return "asking at a visit"
            case rules.Unknown():
                return "reading the chart against the criterion's words"
        return None


def _question(test: rules.FindingTest) -> str:
    name = " ".join((*test.qualifiers, test.name))
    if test.for_at_least:
        return f"the date on which {name} began"
    subject = {
        rules.MedicationTest: f"use of {name}",
        rules.AllergyTest: f"an allergy to {name}",
    }.get(type(test), name)
    if isinstance(test, rules.ConditionTest) and test.subject == "relative":
        subject += " in the family"
    return f"a record or denial of {subject}{_window('in', test.within)}"


def _window(word: str, within: Duration | None) -> str:
    return f" {word} the last {describe_duration(within)}" if within else ""
