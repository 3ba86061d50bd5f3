"""Checks what each test claims: that its spans name its concept, and state its bound."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from vouchline_clinical.terms.vocabulary import Concept, Mention, Terms
from vouchline_clinical.terms.words import phrase_key
from vouchline_contracts.views import rules
from vouchline_contracts.views.rules import Rule, Span
from vouchline_contracts.views.values import Interval
from vouchline_workflows.screening.accounting.choices import start_of_choice
from vouchline_workflows.screening.accounting.figures import states_bound
from vouchline_workflows.screening.accounting.pieces import Kind, Piece, Subject
from vouchline_workflows.screening.accounting.set_phrases import set_phrases
from vouchline_workflows.screening.accounting.tumor_phrases import tumor_phrases
from vouchline_workflows.screening.accounting.wording import (
    BOTH_SEXES,
    FEMALE,
    MALE,
    blanked,
    lowered,
)

# Names that protocols use and the terminology doesn't list, by the name of what they stand for.
_ENZYMES = r"(?:liver |hepatic )?(?:transaminase|aminotransferase)s?|liver enzymes"
_PRESSURE = r"(?:systolic ?/ ?diastolic )?(?:arterial )?(?:blood pressures?|bp)|sbp ?/ ?dbp|\d+"
_ALSO_NAMED = {
    "alt": _ENZYMES,
    "ast": _ENZYMES,
    "systolic_bp": _PRESSURE,
    "diastolic_bp": _PRESSURE,
    "ecog": r"performance (?:status|score)|ps",
    "nyha": "class",
    "child_pugh_class": r".*pugh.*",
    "pregnancy_test": r"pregnancy test\w*",
    "breastfeeding": "nursing",
}
# Conditions that a value defines, so that their name stands for the bound as well.
_DEFINED_BY = {
    "bmi": ("obesity", "morbid obesity", "overweight"),
    "hemoglobin": ("anemia",),
    "platelets": ("thrombocytopenia",),
    "anc": ("neutropenia",),
    "potassium": ("hyperkalemia", "hypokalemia"),
    "sodium": ("hyponatremia",),
}
# Words that make no narrower thing of the name that they stand before.
_IDLE_IN_A_NAME = frozenset(
    phrase_key(
        """active anatomic anatomical anticancer arterial blood bone bronchial cancer cardiac
        cerebral chronic cigarette clinical congestive current currently cytotoxic distant epileptic
        essential hematopoietic illicit immune implanted indwelling intra liver malignant muscle
        organic post recreational renal selective solid supplemental surgical systemic traumatic
        type 1 or 2"""
    ).split()
)
_IDLE_IN_A_DEVICE = frozenset(phrase_key("permanent internal implantable cardioverter").split())
# The terminology takes these for the whole class, pills and other targets included.
_PART_OF_A_CLASS = re.compile(r"(?:vegf|cgrp|egfr|her-?2)\b.* antibod|\b[a-z]\d\d+[a-z] inhibitor")
_GAP = re.compile(r"(?<=\w) (?=\w)")
_BOUNDED = (rules.AgeTest, rules.MeasurementTest, rules.SubstageTest)
_SEX = re.compile(rf"{BOTH_SEXES}|(?P<female>{FEMALE})\b|(?P<male>{MALE})\b")
_ADULT = re.compile(r"adults?")
_CHILD = re.compile(r"child(?:ren)?|pa?ediatric|minors?|adolescents?")
_MARKED = re.compile(r"(.+?)[- ](positive|negative) (.+)", re.IGNORECASE)


@dataclass
class Claim:
    """A test, with the words that it was shown to have read."""

    test: Rule
    names: list[Piece] = field(default_factory=list)
    values: list[Piece] = field(default_factory=list)
    exceptions: list[Piece] = field(default_factory=list)
    # Its name says what its bound or result is, as "anemia" does.
    is_implied: bool = False
    # Its name says that the whole past is meant, as "two lines of therapy" does.
    is_past: bool = False

    @property
    def is_a_finding(self) -> bool:
        return isinstance(self.test, rules.FindingTest)

    @property
    def is_a_value(self) -> bool:
        return isinstance(
            self.test,
            rules.MeasurementTest | rules.ResultTest | rules.SubstageTest | rules.TumorTest,
        )

    @property
    def is_reproductive(self) -> bool:
        return getattr(self.test, "name", "").startswith(("pregnan", "breastfeed"))

    @property
    def stands_alone(self) -> bool:
        """A value, a sex or a pregnancy takes no "severe" or "requiring treatment" from a list."""
        return self.is_reproductive or not self.is_a_finding


class Claims:
    def __init__(self, text: str, leaves: Iterable[Rule], terms: Terms) -> None:
        self._text, self._lower, self._terms = text, lowered(text), terms
        self._pieces: dict[Span, Piece] = {}
        self._mentions: list[Mention] | None = None
        self._claims = {id(test): Claim(test) for test in _tests(leaves)}
        for claim in self._claims.values():
            self._find_names(claim)
        self._take_in_choices()
        self._find_values()

    @property
    def pieces(self) -> Iterable[Piece]:
        return self._pieces.values()

    def of(self, test: Rule) -> Claim | None:
        """None if its spans don't say what it tests."""
        claim = self._claims[id(test)]
        if isinstance(test, _BOUNDED) and not (claim.values or claim.is_implied):
            return None
        return claim if claim.names or isinstance(test, rules.AgeTest) else None

    def read_by(self, rule: Rule) -> set[Piece]:
        claims = filter(None, map(self.of, _tests(rules.leaves(rule))))
        return {piece for claim in claims for piece in (*claim.names, *claim.values)}

    def _piece(self, kind: Kind, span: Span, subject: Subject, concept: str) -> Piece:
        if span not in self._pieces:
            self._pieces[span] = Piece(kind, *span, self._lower[slice(*span)], subject)
        self._pieces[span].concepts.add(concept)
        return self._pieces[span]

    def _find_names(self, claim: Claim) -> None:
        test = claim.test
        spans = _spans_of(test, self._text)
        if isinstance(test, rules.SexTest):
            for found in filter(None, (_SEX.match(self._lower, *span) for span in spans)):
                sex = found.lastgroup or ""
                claim.names.append(self._piece(Kind.NAME, found.span(), "sex", sex))
        elif isinstance(test, rules.FindingTest):
            subject: Subject = "condition" if isinstance(test, rules.ConditionTest) else "treatment"
            phrases = set_phrases(self._text, self._terms)
            for span in (span for span in spans if span in phrases and phrases[span].states(test)):
                claim.names.append(self._piece(Kind.NAME, span, subject, test.concept))
                claim.is_past = phrases[span].is_past
            if not (claim.names or test.amount):
                claim.names = self._named(spans, test.concept, subject)
            for term in test.excepting:
                claim.exceptions += self._named(spans, term.concept, subject)
        elif isinstance(test, rules.MeasurementTest | rules.ResultTest | rules.SubstageTest):
            analyte = "cancer_stage" if isinstance(test, rules.SubstageTest) else test.analyte
            claim.names = self._named(spans, analyte, "measurement")
        elif isinstance(test, rules.TumorTest):
            for phrase in tumor_phrases(self._text, self._terms):
                if (
                    phrase.test == test
                    and not phrase.is_in_doubt
                    and set(phrase.test.spans) <= set(spans)
                ):
                    claim.names += [
                        self._piece(Kind.NAME, span, "condition", "") for span in phrase.test.spans
                    ]
        if not claim.names:
            claim.names = [p for p in self._pieces.values() if self._implies(p, test, spans)]
            claim.is_implied = bool(claim.names)

    def _named(self, spans: list[Span], concept_id: str, subject: Subject) -> list[Piece]:
        concept = self._terms.concept(concept_id)
        if concept is None:
            return []
        also = _ALSO_NAMED.get(concept.id) or _ALSO_NAMED.get(concept.name)
        found = [
            span
            for span in spans
            if self._terms.named(self._text[slice(*span)], concept.domain) == concept
            or (also and re.fullmatch(also, self._lower[slice(*span)]) and span == spans[0])
        ]
        found = found or self._with_restatements(self._mentioned(spans, concept))
        if subject == "treatment":
            found = [span for span in found if not _PART_OF_A_CLASS.search(self._lower, *span)]
        if subject != "measurement":
            found = [self._without_narrowing(span, concept) for span in found]
        return [self._piece(Kind.NAME, span, subject, concept.id) for span in found]

    def _without_narrowing(self, span: Span, concept: Concept) -> Span:
        """The terminology takes external beam radiotherapy for any, so those words aren't read."""
        start, end = span
        for gap in _GAP.finditer(self._text, start, end):
            if self._terms.named(self._text[gap.end() : end], concept.domain) == concept:
                idle = _IDLE_IN_A_NAME.union(phrase_key(concept.name).split())
                idle |= _IDLE_IN_A_DEVICE if concept.domain == "procedure" else set()
                is_idle = idle.issuperset(phrase_key(self._text[start : gap.start()]).split())
                return span if is_idle else (gap.end(), end)
        return span

    def _with_restatements(self, names: Iterable[Span]) -> list[Span]:
        """Makes one name of "zidovudine (AZT)"."""
        joined: list[Span] = []
        for start, end in names:
            is_bracketed = joined and self._text[joined[-1][1] : start].strip() in ("(", "[")
            if is_bracketed and self._text.startswith((")", "]"), end):
                joined[-1] = joined[-1][0], end + 1
            else:
                joined.append((start, end))
        return joined

    def _mentioned(self, spans: list[Span], concept: Concept) -> Iterator[Span]:
        """Where the words need their neighbours to name it, as in "hepatitis B or C"."""
        if self._mentions is None:
            self._mentions = self._terms.mentions(self._text)
        for mention in self._mentions:
            if _covers(spans, mention.start, mention.end) and (
                mention.concept.name == concept.name or self._is_narrowed(mention, concept, spans)
            ):
                yield mention.start, mention.end

    def _is_narrowed(self, mention: Mention, concept: Concept, spans: list[Span]) -> bool:
        """Whether other spans say which kind it is: "surgery" and "of the pelvis"."""
        if not self._terms.is_a(concept.id, mention.concept.id):
            return False
        said = " ".join([mention.concept.name, *(self._text[slice(*span)] for span in spans)])
        words = set(phrase_key(said).split())
        names = self._terms.names(concept.id)
        return any(words.issuperset(phrase_key(name).split()) for name in names)

    def _implies(self, piece: Piece, test: Rule, spans: list[Span]) -> bool:
        """Whether another test's name says it, as "HER2-positive breast cancer" says a result."""
        named, written = self._terms.named, self._text[piece.start : piece.end]
        if not _covers(spans, piece.start, piece.end):
            return False
        if isinstance(test, rules.MeasurementTest):
            condition = named(written, "condition")
            return condition is not None and condition.name in _DEFINED_BY.get(test.analyte, ())
        marked = _MARKED.fullmatch(written)
        if marked and isinstance(test, rules.ResultTest) and marked[2].lower() == test.result:
            return named(marked[1], "measurement") == self._terms.concept(test.analyte)
        if marked and isinstance(test, rules.ConditionTest):
            return named(marked[3], "condition") == self._terms.concept(test.concept)
        return False

    def _take_in_choices(self) -> None:
        """Makes one name of "pelvic or spinal trauma", if there is a test for each."""
        sharing: dict[int, list[tuple[Claim, rules.FindingTest]]] = {}
        for claim in self._claims.values():
            if isinstance(claim.test, rules.FindingTest) and len(claim.names) == 1:
                sharing.setdefault(claim.names[0].end, []).append((claim, claim.test))
        for end, claims in sharing.items():
            if len(claims) < 2:
                continue
            names = [claim.names[0] for claim, _ in claims]
            starts = [name.start for name in names]
            floor = max((last for _, last in self._pieces if last <= min(starts)), default=0)
            start = start_of_choice(self._lower, floor, starts, end, [test for _, test in claims])
            if start is None:
                continue
            for (claim, test), name in zip(claims, names, strict=True):
                self._pieces.pop((name.start, end), None)
                subject = name.subject or "condition"
                claim.names = [self._piece(Kind.NAME, (start, end), subject, test.concept)]

    def _find_values(self) -> None:
        """Tests that share a span, as those of "160/100" do, must state it together."""
        sharing: dict[Span, list[Claim]] = {}
        for claim in self._claims.values():
            if isinstance(claim.test, _BOUNDED):
                for span in _spans_of(claim.test, self._text):
                    if span not in self._pieces or self._pieces[span].words.isdigit():
                        sharing.setdefault(span, []).append(claim)
        names = [span for span, piece in self._pieces.items() if not piece.words.isdigit()]
        text = blanked(self._text, names)
        for (start, end), claims in sharing.items():
            tests = [claim.test for claim in claims]
            words = text[start:end].replace("\0", " ")
            if _is_a_stage_of_life(words.lower(), tests) or states_bound(words, tests, self._terms):
                for claim in claims:
                    analyte = getattr(claim.test, "analyte", "cancer_stage")
                    about: tuple[Subject, str] = ("measurement", analyte)
                    about = ("age", "") if isinstance(claim.test, rules.AgeTest) else about
                    claim.values.append(self._piece(Kind.VALUE, (start, end), *about))


def _covers(spans: list[Span], start: int, end: int) -> bool:
    return any(first <= start and end <= last for first, last in spans)


def _tests(leaves: Iterable[Rule]) -> Iterator[Rule]:
    return (leaf for leaf in leaves if not isinstance(leaf, rules.Unknown | rules.Allowed))


def _spans_of(test: Rule, text: str) -> list[Span]:
    spans = test.spans if isinstance(test, rules.Leaf) else ()
    return [(start, end) for start, end in spans if 0 <= start < end <= len(text)]


def _is_a_stage_of_life(words: str, tests: list[Rule]) -> bool:
    ranges = [
        test.range for test in tests if isinstance(test, rules.AgeTest) and test.unit == "years"
    ]
    if _ADULT.fullmatch(words):
        return ranges == [Interval(low=18)] * len(tests)
    is_young = all(each.low is None and 18 <= (each.high or math.inf) <= 21 for each in ranges)
    return bool(_CHILD.fullmatch(words)) and len(ranges) == len(tests) and is_young
