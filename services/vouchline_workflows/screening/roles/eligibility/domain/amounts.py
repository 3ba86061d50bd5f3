"""How much of a finding there is, as `Amount` defines it, and how long a dose has been steady."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from vouchline_clinical.facts import Finding
from vouchline_clinical.terms.vocabulary import Terms
from vouchline_contracts.views.rules import PREDNISONE_EQUIVALENTS, FindingTest, Quantity
from vouchline_contracts.views.trials import Duration
from vouchline_contracts.views.values import Interval
from vouchline_workflows.screening.roles.eligibility.domain.intervals import before, lies_in, since

# Whether the test holds, and the findings that show it.
Shown = tuple[bool | None, Sequence[Finding]]
_OPEN: Shown = None, ()
# How long a grade, a dose or a count of lines speaks for the present.
FRESH = Duration(amount=90, unit="days")
_ONE_EPISODE = timedelta(days=30)
_STEADY = Duration(amount=4, unit="weeks")


def _stated(finding: Finding, of: Quantity) -> Interval | None:
    return next((each.range for each in finding.amounts if each.of == of), None)


@dataclass(frozen=True)
class Amounts:
    test: FindingTest
    # The findings that support the test but for its amount, and those that only might.
    supporting: Sequence[Finding]
    doubtful: Sequence[Finding]
    # All that the patient is said to have of its concept or above it, whatever the qualifiers.
    related: Sequence[Finding]
    as_of: datetime
    terms: Terms

    def shown(self) -> Shown:
        amount = self.test.amount
        if amount is None:
            return self._steady()
        readers: dict[str, Callable[[Interval], Shown]] = {
            "grade": self._grade,
            "lines": self._lines,
            "episodes": self._episodes,
        }
        return readers.get(amount.of, self._dose)(amount.range)

    def _is_fresh(self, finding: Finding) -> bool:
        return since(finding.recorded, before(self.as_of, FRESH)) is True

    def _grade(self, allowed: Interval) -> Shown:
        graded = [(f, lies_in(g, allowed)) for f in self.supporting if (g := _stated(f, "grade"))]
        if self.test.timing == "ever":
            reached = [finding for finding, holds in graded if holds and allowed.high is None]
            return (True, reached) if reached else _OPEN
        fresh = [(f, holds) for f, holds in graded if f.current and self._is_fresh(f)]
        answers = {holds for f, holds in graded if self._is_fresh(f)}
        # A mild neuropathy says nothing of another kind of nervous disease on the record.
        covered = {f.concepts for f, _ in fresh}
        is_all = all(f.concepts in covered for f in self.supporting)
        is_all &= not any("severe" in f.qualifiers for f in self.supporting)
        if not fresh or len(answers) > 1 or not (is_all or answers == {allowed.high is None}):
            return _OPEN
        return answers.pop(), [finding for finding, _ in fresh]

    def _dose(self, allowed: Interval) -> Shown:
        if allowed.high is not None:
            is_over, shown = self._dose(Interval(low=allowed.high, low_open=not allowed.high_open))
            if is_over is not False or allowed.low is None:
                return None if is_over is None else not is_over, shown
            allowed = Interval(low=allowed.low, low_open=allowed.low_open)
        doses = [self._daily(finding) for finding in self.supporting]
        known = [dose for dose in doses if dose]
        if not known:
            return _OPEN
        dosed = [finding for finding, dose in zip(self.supporting, doses, strict=True) if dose]
        if lies_in(Interval(low=min(known)), allowed):
            return True, dosed
        # Different doses may add up. A long window may hold an earlier, higher dose.
        parts = {(f.concepts, dose) for dose, f in zip(known, dosed, strict=True)}
        drugs = {f.concepts for f in dosed}
        start = before(self.as_of, self.test.within or _STEADY)
        is_whole = not self.doubtful and all(f.concepts in drugs for f in self.supporting)
        # A note may name a drug again, but a second order is more of it.
        is_whole &= all(f.evidence.span or f in dosed for f in self.supporting)
        is_whole &= self.test.timing != "ever" or self.test.within is not None
        is_whole &= start >= self.as_of - timedelta(days=31) and all(f.current for f in dosed)
        total = Interval(low=min(known), high=sum(dose for _, dose in parts))
        return (False, dosed) if is_whole and lies_in(total, allowed) is False else _OPEN

    def _daily(self, finding: Finding) -> float | None:
        dose = _stated(finding, "daily_dose")
        drug = self.terms.concept(finding.concepts[0])
        if not (dose and dose.low and drug) or len(finding.concepts) > 1 or " + " in drug.name:
            return None
        if self.test.amount and self.test.amount.of == "prednisone_equivalent":
            return round(dose.low * PREDNISONE_EQUIVALENTS.get(drug.name, 0), 1)
        return dose.low if drug.id == self.test.concept else None

    def _episodes(self, allowed: Interval) -> Shown:
        for finding in self.supporting:
            if (count := _stated(finding, "episodes")) and lies_in(count, allowed):
                return True, [finding]
        # Only an admission or an exacerbation is an event. A diagnosis may be entered twice.
        dated = [(f.onset, f) for f in self.supporting if f.onset and self.test.qualifiers]
        apart: list[Finding] = []
        free = None
        for onset, finding in sorted(dated, key=lambda pair: pair[0].latest):
            if free is None or onset.earliest > free:
                apart.append(finding)
                free = onset.latest + _ONE_EPISODE
        count = Interval(low=max(len(apart), min(len(self.supporting), 1)))
        return (True, apart or self.supporting[:1]) if lies_in(count, allowed) else _OPEN

    def _lines(self, allowed: Interval) -> Shown:
        test, is_a = self.test, self.terms.is_a
        counted = [
            f for f in self.supporting if {"adjuvant", "neoadjuvant"}.isdisjoint(f.qualifiers)
        ]
        lows = [(self._fewest_lines(finding), finding) for finding in counted]
        low, floor = max(lows, key=lambda pair: pair[0], default=(0, None))
        if floor and (holds := lies_in(Interval(low=low), allowed)) is not None:
            return holds, [floor]
        totals = [
            (count.high, finding)
            for finding in self.related
            if (count := _stated(finding, "lines")) and count.high and self._is_fresh(finding)
            if is_a(test.concept, finding.concepts[0])
            and set(finding.qualifiers) - {"progression"} <= set(test.qualifiers)
        ]
        if not totals:
            return _OPEN
        high, ceiling = max(totals, key=lambda pair: pair[0])
        # A count of prior lines may leave out the one that is being given.
        high += any(finding.current for finding in self.related)
        places = (line.low or 0 for f in self.related if (line := _stated(f, "line")))
        # Each drug that is named may have been a line of its own.
        named = {f.concepts for f in self.related if f.concepts != ceiling.concepts}
        if high < max([low, len(named), *places]):
            return _OPEN
        holds = lies_in(Interval(low=low, high=high), allowed)
        return holds, [ceiling, floor] if floor and holds and allowed.low else [ceiling]

    def _fewest_lines(self, finding: Finding) -> float:
        """A third line may be the first of chemotherapy, and isn't prior while it goes on."""
        is_any = self.test.name == "anticancer therapy"
        count = _stated(finding, "lines") or (is_any and _stated(finding, "line"))
        is_going_on = finding.current and _stated(finding, "line")
        return max(1, (count and count.low or 1) - bool(is_going_on))

    def _steady(self) -> Shown:
        start = before(self.as_of, self.test.for_at_least or _STEADY)
        taken = [f for f in self.supporting if f.current]
        dated = [(f, since(f.dose_set, start)) for f in taken if f.dose_set]
        changed = [f for f, is_new in dated if is_new]
        if changed and self.test.for_at_least and len({f.concepts for f in taken}) == 1:
            return False, changed
        doses = {(f.concepts, _stated(f, "daily_dose")) for f in self.related if f.current}
        is_one_dose = len({d for d in doses if d[1]}) == len({d[0] for d in doses if d[1]})
        if dated and is_one_dose and all(is_new is False for _, is_new in dated):
            return True, [finding for finding, _ in dated]
        return _OPEN
