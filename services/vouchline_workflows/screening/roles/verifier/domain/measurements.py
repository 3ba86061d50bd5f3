"""Whether cited values, as reported or put through a formula, lie on a verdict's side."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import product

from vouchline_clinical.terms.vocabulary import Analyte, Terms
from vouchline_contracts.views.rules import MeasurementTest, ResultTest
from vouchline_workflows.screening.roles.verifier.domain import demographics, nodes
from vouchline_workflows.screening.roles.verifier.domain.coded_values import coded_values, values_of
from vouchline_workflows.screening.roles.verifier.domain.dates import ago, stretch
from vouchline_workflows.screening.roles.verifier.domain.figures import Stated
from vouchline_workflows.screening.roles.verifier.domain.objections import Objection, least
from vouchline_workflows.screening.roles.verifier.domain.prose_values import prose_values
from vouchline_workflows.screening.roles.verifier.domain.ranges import Range
from vouchline_workflows.screening.roles.verifier.domain.snapshot import Citation, Snapshot


def _ckd_epi_2021(creatinine: float, age: float, female: float) -> float:
    knee = 0.7 if female else 0.9
    power = -1.2 if creatinine > knee else -0.241 if female else -0.302
    return float(142 * (creatinine / knee) ** power * 0.9938**age * (1.012 if female else 1))


def _cockcroft_gault(creatinine: float, age: float, female: float, weight: float) -> float:
    return (140 - age) * weight * (0.85 if female else 1) / 72 / creatinine


def _body_mass_index(weight: float, height: float) -> float:
    return 10_000 * weight / height**2


# The first input dates the result.
_FORMULAS: dict[str, tuple[Callable[..., float], tuple[str, ...]]] = {
    "egfr": (_ckd_epi_2021, ("creatinine", "age", "sex")),
    "creatinine_clearance": (_cockcroft_gault, ("creatinine", "age", "sex", "weight")),
    "bmi": (_body_mass_index, ("weight", "height")),
}
_DECIMALS = 4


@dataclass(frozen=True)
class MeasurementCheck:
    test: MeasurementTest | ResultTest
    analyte: Analyte
    snapshot: Snapshot
    terms: Terms

    def objection(
        self, holds: bool, citation: Citation, cited: Sequence[Citation]
    ) -> Objection | None:
        as_reported = self._objection_as_reported(holds, citation)
        return as_reported and least(
            [as_reported, self._objection_as_input(holds, citation, cited)]
        )

    def _objection_as_reported(self, holds: bool, citation: Citation) -> Objection | None:
        stated = self._stated(citation, self.analyte)
        if stated is None:
            return Objection.TOPIC
        if stated.of_a_relative:
            return Objection.SUBJECT
        if not self._is_timely(stated):
            return Objection.TIME
        if not stated.unread and not any(self._gives(holds, v, stated) for v in stated.values):
            return Objection.VALUE
        return Objection.SUPERSEDED if self._is_superseded(holds, citation, stated) else None

    def _stated(self, citation: Citation, analyte: Analyte | None) -> Stated | None:
        in_words = isinstance(self.test, ResultTest)
        if analyte and citation.passage:
            written = citation.written(self.snapshot.as_of).last
            return prose_values(citation.passage, written, analyte, self.terms, in_words)
        return coded_values(citation, analyte, self.terms, in_words) if analyte else None

    def _is_timely(self, stated: Stated) -> bool:
        as_of, days = self.snapshot.as_of, self.analyte.look_back_days
        if stated.latest is None:
            return True
        if self.test.within:
            return stated.latest >= ago(as_of, self.test.within)
        return days is None or stated.latest >= as_of - timedelta(days=days)

    def _gives(self, holds: bool, value: Range, stated: Stated) -> bool:
        test = self.test
        if isinstance(test, ResultTest):
            return value.settles(Range.exactly(test.result == "positive"), holds)
        if test.unit not in ("ULN", "LLN"):
            forms = [written.range for written in test.as_written] or [test.range]
            return any(value.settles(Range.of(each), holds) for each in forms)
        typical = self.analyte.normal_high if test.unit == "ULN" else self.analyte.normal_low
        sure = stated.sure_limits.get(test.unit)
        limits = filter(None, [sure] if sure else [*stated.limits, typical])
        return any(value.settles(Range.of(test.range).times(limit), holds) for limit in limits)

    def _is_superseded(self, holds: bool, citation: Citation, stated: Stated) -> bool:
        """Only by the plainest rival: the same test in the same unit, final, and surely later."""
        cited, unit = citation.resource, nodes.text(citation.node, "/unit")
        measured = stretch(nodes.text(cited, "/effectiveDateTime"))
        if citation.evidence.path != "/valueQuantity" or not measured or not unit:
            return False
        later = [
            (when.first, rival)
            for rival in self.snapshot.plain_results(cited.get("code"))
            if (when := stretch(nodes.text(rival, "/effectiveDateTime")))
            and measured.last < when.first
            and nodes.text(rival, "/valueQuantity/unit") == unit
            and all(rival.get(key) == cited.get(key) for key in ("referenceRange", "category"))
        ]
        if not later or isinstance(self.test, ResultTest):
            return False
        values = values_of(max(later, key=lambda pair: pair[0])[1], self.analyte)
        return any(
            self.analyte.is_plausible(value.low) and not self._gives(holds, value, stated)
            for value in values
        )

    def _objection_as_input(
        self, holds: bool, citation: Citation, cited: Sequence[Citation]
    ) -> Objection | None:
        formula, names = _FORMULAS.get(self.analyte.id, (None, ()))
        if formula is None or not any(self._is_input(name, citation) for name in names):
            return Objection.TOPIC
        if not all(any(self._is_input(name, each) for each in cited) for name in names):
            return Objection.INCOMPLETE
        leads = filter(None, (self._stated(each, self.terms.analyte(names[0])) for each in cited))
        timely = list(filter(self._is_timely, leads))
        if not timely:
            return Objection.TIME
        for lead in timely:
            then = lead.latest or self.snapshot.as_of
            others = [
                [x for each in cited for x in self._inputs(name, each, then)] for name in names[1:]
            ]
            rows = list(product([value.low for value in lead.values if value.low > 0], *others))
            results = (round(formula(*row), _DECIMALS) for row in rows)
            if not rows or any(
                self._gives(holds, Range.exactly(result), Stated(())) for result in results
            ):
                return None
        return Objection.VALUE

    def _is_input(self, name: str, citation: Citation) -> bool:
        if name == "age":
            return demographics.is_about_age(citation)
        if name == "sex":
            return bool(demographics.sexes(citation))
        return self._stated(citation, self.terms.analyte(name)) is not None

    def _inputs(self, name: str, citation: Citation, then: datetime) -> Iterator[float]:
        if name == "sex":
            yield from (sex == "female" for sex in demographics.sexes(citation))
        elif name == "age" and demographics.is_about_age(citation):
            birth = demographics.born(citation, self.snapshot.as_of) or ()
            yield from (demographics.completed(moment, then, "years") for moment in birth)
        elif stated := self._stated(citation, self.terms.analyte(name)):
            yield from (value.low for value in stated.values if value.low > 0)
