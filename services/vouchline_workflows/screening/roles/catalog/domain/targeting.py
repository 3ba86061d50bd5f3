"""Works out whom a trial is for. When in doubt the target is wider, or there is none."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

from vouchline_clinical.terms.index import Domain
from vouchline_clinical.terms.vocabulary import Terms
from vouchline_contracts.views.rules import (
    AnyOf,
    ConditionTest,
    Criterion,
    Not,
    ProcedureTest,
    Rule,
)
from vouchline_contracts.views.targets import Need, Subject, Target
from vouchline_contracts.views.trials import Trial
from vouchline_workflows.screening.roles.catalog.domain.algebra import conjuncts
from vouchline_workflows.screening.targets import holds_words, is_cancer, signs_of

_DOMAINS: tuple[Domain, ...] = ("condition", "procedure")


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})\b", re.IGNORECASE)


_PEOPLE = "volunteer|subject|control|participant|adult|individual|person|people|child|infant|donor"
_HEALTHY = _words(
    rf"(?<!otherwise )(?<!generally )healthy,?(?: [\w,-]+){{0,3}} (?:{_PEOPLE}|(?:wo)?m[ae]n|"
    r"(?:fe)?male)\w*|normal (?:volunteer|control|subject)s?|^healthy$"
)
_CONTROLS = _words(
    r"(?:healthy|matched|normal|for|as) controls|(?:healthy|normal) volunteers|"
    r"control (?:group|subject|participant)s?|^controls?(?= ?:)"
)
_OTHERS = _words(
    r"care ?givers?|carers?|relatives|family members|spouses|nurses|physicians|clinicians|"
    r"providers|(?:parents|partners|siblings|children|offspring) of"
)
_PREVENTION = _words(
    r"\w*prevent\w*|prophyla\w+|screening|vaccin\w+|immuni[sz]ation|early detection|"
    r"(?:at|high|increased)[- ]risk (?:of|for)|at[- ]risk|(?:incidence|risk) of|risk reduction"
)
_OUTCOME = _words(
    r"prevent(?:ing|ion of)? (?:(?!(?:in|with|after|among)\b)[\w-]+ ?)+|"
    r"(?:[\w-]+ ){1,2}(?:prevention|prophylaxis|vaccin\w+|screening)"
)
_WHO_HAVE = re.compile(r"(?i)\b(?:patients|women|men|adults|children|subjects) with\b(.*)")
# What follows one of these in its clause is not something that the patient must have.
_NOT_HAD = re.compile(
    r"(?i)\b(?:no|not|without|never|free (?:of|from)|absence of|negative for|except|excluding|"
    r"other than|risks?(?: factors?)? (?:of|for)|family history|relatives? with|prevention of)\b"
    r"(?:(?!\b(?:with|who|but|and (?:has|have))\b)[^.;:\n])*"
    r"|\bnegative \w+ for \w+|\b\w+[- ](?:(?:sero)?negative|uninfected)|criteria in solid tumo\w+"
)
_PERMITS = _words(
    r"allowed|permitted|(?:are|is|be) (?:also )?eligible(?! (?:if|for))|acceptable|^if|"
    r"may (?:be (?:enrolled|included)|participate|enroll)|contracepti\w+|childbearing"
)
_CHOICE = _words(
    r"(?<!equal to )or(?! (?:equal|more|less|older|younger|greater|above|higher|(?:fe)?males?)\b)|"
    r"either|(?:one|any|1|two|2) (?:or more )?of|such as|including|e\.g"
)
_GROUPS = _words(r"cohorts?|groups?|arms?|(?:part|phase|stratum) \w{1,3}|^for|^or")
# Listed among the conditions, though nobody is chosen for having it.
_NO_POPULATION = _words(
    r"healthy|quality of life|pharmaco\w+|safety|efficacy|ag(?:e)?ing|elderly|exercise|behaviou?r|"
    r"physical activity|adherence|education|survivorship|outcomes?|biomarkers?|bio\w+lence|"
    r"unspecified|protocol specific|prevention|screening|nutrition|diet|imaging|therapy|an\w+sia"
)
# What follows from a treatment, and so is in no record beforehand.
_AFTERMATH = _words(r"post-?(?:op\w*|surgical)|peri-?operative|complications?|toxicity|\w+-induced")

# So many have had these that they tell nobody apart.
_TOO_COMMON = (
    "surgery",
    "major surgery",
    "biopsy",
    "general anesthesia",
    "anesthesia",
    "chemotherapy",
)
_HISTOLOGIES = ("carcinoma", "adenocarcinoma", "squamous cell carcinoma")
_NO_DISEASE = ("menopause", "surgery")


@dataclass(frozen=True)
class _Inclusion:
    position: int
    criterion: Criterion
    # Its text, less what it denies.
    text: str
    named: tuple[Subject, ...]
    analytes: frozenset[str]

    @property
    def is_a_choice(self) -> bool:
        return bool(_CHOICE.search(self.text) or self.criterion.cohort)

    @property
    def is_for_some(self) -> bool:
        return bool(_GROUPS.search(self.text) or self.criterion.cohort)


def target_of(trial: Trial, criteria: Sequence[Criterion], terms: Terms) -> Target:
    return _Reading(trial, criteria, terms).target()


def subject_named(name: str, terms: Terms) -> Subject:
    """The registry inverts names: "Carcinoma, Non-Small-Cell Lung"."""
    for form in (name, " ".join(reversed(name.split(", ")))):
        if found := next(filter(None, (terms.named(form, each) for each in _DOMAINS)), None):
            return Subject(name=found.name, concept=found.id)
    return Subject(name=name)


class _Reading:
    def __init__(self, trial: Trial, criteria: Sequence[Criterion], terms: Terms) -> None:
        self._trial = trial
        self._terms = terms
        self._title = f"{trial.title}. {trial.official_title}"
        self._criteria = criteria
        self._inclusions = [
            self._inclusion(position, each)
            for position, each in enumerate(criteria)
            if each.kind == "inclusion" and each.origin == "text"
        ]
        self._has_groups = any(each.is_for_some for each in self._inclusions)
        self._listed = _once(each for name in trial.conditions for each in self._in(name))
        if not trial.conditions and (having := _WHO_HAVE.search(trial.title)):
            self._listed = self._mentioned(_NOT_HAD.sub(" ", having[1]))
        self._titled = self._mentioned(_NOT_HAD.sub(" ", self._title))

    def target(self) -> Target:
        said = [self._trial.title, *self._trial.conditions]
        asked = [each for each in _once((*self._listed, *self._titled)) if self._asking(each)]
        prevents = any(map(_PREVENTION.search, said))
        outcomes = self._mentioned("; ".join(each[0] for each in _OUTCOME.finditer(self._title)))
        asked = [each for each in asked if each not in outcomes or self._is_demanded(each)]
        is_for_healthy = any(map(_HEALTHY.search, said))
        if not any(map(self._is_demanded, asked)):
            is_for_healthy |= bool(self._trial.healthy_volunteers and (prevents or not asked))
            is_for_healthy |= any(_HEALTHY.search(each.text) for each in self._inclusions)
        if is_for_healthy or any(_CONTROLS.search(each.text) for each in self._inclusions):
            return Target(open_to="healthy")
        if _OTHERS.search(self._trial.title):
            return Target(open_to="others")
        subjects = self._asked_for(asked) if asked else self._tested_by_inclusions()
        if not any(self._is_demanded(each) and each in self._listed for each in subjects):
            # A procedure that is yet to be booked shows only in the disease that it is for.
            is_booked = subjects and all(self._domain(s) == "procedure" for s in subjects)
            subjects += self._unasked(asked) if is_booked or not prevents else []
        # Words that no inclusion repeats may be a topic, and no thing that a patient has.
        if not any(each.concept or each in asked for each in subjects):
            return Target(open_to="prevention" if prevents else "unknown")
        subjects = self._widest(subjects)
        every = [each for each in subjects if self._is_demanded(each)]
        if self._are_all_needed(every):
            return Target(needs=tuple(Need(any_of=(each,)) for each in every))
        positions = tuple(
            each.position for each in self._asking(*subjects) if each.is_a_choice and each.named
        )
        return Target(needs=(Need(any_of=tuple(subjects), inclusions=positions),))

    def _asked_for(self, asked: Sequence[Subject]) -> list[Subject]:
        """The inclusions have the last word. The list and the title say which of them matter."""
        # What only the title adds is mostly a detail: a symptom, or an operation.
        first = [each for each in asked if each in self._listed] or asked
        kept = [narrow for each in first for narrow in self._narrowed(each, asked)]
        asking = self._asking(*kept)
        named = [each for inclusion in asking for each in inclusion.named]
        if not any(map(self._is_demanded, kept)):
            kept += [s for each in asking if each.is_a_choice for s in self._offered(each, kept)]
        if not any(self._is_of(s, k) for s in (*named, *self._titled) for k in kept):
            # Breast cancer is listed, and any cancer will do.
            kept += [s for s in named if any(self._is_under(k, s) for k in kept)]
        return kept + [each for each in named if each.name == "solid tumor"]

    def _narrowed(self, broad: Subject, asked: Sequence[Subject]) -> list[Subject]:
        """The registry lists "Cardiovascular Diseases" beside "Heart Failure"."""
        named = [each for inclusion in self._inclusions for each in inclusion.named]
        narrow = [each for each in asked if self._is_under(each, broad) and not _is_spread(each)]
        if not narrow or broad in named or any(self._is_kin(broad, of=each) for each in narrow):
            return [broad]
        return narrow + [s for s in named if self._is_under(s, broad) and not _is_spread(s)]

    def _offered(self, choice: _Inclusion, kept: Sequence[Subject]) -> Iterator[Subject]:
        """The other ways in. Beside a cancer, what is no cancer only describes it."""
        is_of_cancer = all(map(self._is_cancer, kept))
        for each in choice.named:
            is_detail = self._is_one_of(each, ["metastasis"]) or each.name in _HISTOLOGIES
            is_detail |= is_of_cancer and not self._is_cancer(each)
            is_disease = self._domain(each) == "condition"
            if is_disease and not is_detail and not any(self._is_under(k, each) for k in kept):
                yield each

    def _unasked(self, asked: Sequence[Subject]) -> list[Subject]:
        """What is listed, though no inclusion is known to speak of it."""
        later = [s for c in self._trial.conditions if _AFTERMATH.search(c) for s in self._in(c)]
        return [
            each
            for each in self._listed
            if each not in (*asked, *later) and not self._is_excluded(each)
            if each.concept or holds_words(self._title, each.name)
        ]

    def _tested_by_inclusions(self) -> list[Subject]:
        """A site's protocol may list no conditions, and a prevention trial only its outcome."""
        for each in self._inclusions:
            rule = each.criterion.rule
            branches = [*map(self._tested, rule.rules if isinstance(rule, AnyOf) else [rule])]
            if all(branches) and not self._has_groups:
                found = [subject for branch in branches for subject in branch]
                if not any(self._is_one_of(subject, _NO_DISEASE) for subject in found):
                    return found
        return []

    def _are_all_needed(self, demanded: Sequence[Subject]) -> bool:
        """Separate inclusions may also be those of separate groups of patients."""
        return (
            len(demanded) > 1
            and not self._has_groups
            and all(each.concept for each in demanded)
            and sum(map(self._is_cancer, demanded)) < 2
            and not re.search(r"(?i)\b(?:or|versus|vs)\b", self._trial.title)
            and not any(self._are_related(*pair) for pair in combinations(demanded, 2))
        )

    def _asking(self, *subjects: Subject) -> list[_Inclusion]:
        return [i for i in self._inclusions if any(self._asks(i, each) for each in subjects)]

    def _asks(self, inclusion: _Inclusion, subject: Subject) -> bool:
        if subject.concept is None:
            return holds_words(inclusion.text, subject.name)
        defining = {analyte for analyte, *_ in signs_of(subject.concept, self._terms).results}
        is_defined = bool(defining & inclusion.analytes) and not self._is_excluded(subject)
        return is_defined or any(self._are_related(subject, each) for each in inclusion.named)

    def _is_demanded(self, subject: Subject) -> bool:
        """By an inclusion that binds everyone, and offers nothing in its place."""
        return any(
            any(self._is_of(each, subject) for each in self._tested(i.criterion.rule))
            or (not i.is_a_choice and any(self._is_of(each, subject) for each in i.named))
            for i in self._inclusions
            if not i.is_for_some
        )

    def _is_excluded(self, subject: Subject) -> bool:
        """As a whole: to exclude severe heart failure is not to exclude heart failure."""
        return any(
            isinstance(test, ConditionTest)
            and test.concept == subject.concept
            and not (test.qualifiers or test.within or test.excepting)
            for each in self._criteria
            for test in [each.rule.rule if isinstance(each.rule, Not) else each.rule]
            if (each.kind == "exclusion") != isinstance(each.rule, Not) and not each.cohort
        )

    def _tested(self, rule: Rule) -> list[Subject]:
        return [
            Subject(name=test.name, concept=test.concept)
            for test in conjuncts(rule)
            if isinstance(test, ProcedureTest)
            or (isinstance(test, ConditionTest) and test.subject == "patient")
        ]

    def _inclusion(self, position: int, criterion: Criterion) -> _Inclusion:
        sentences = re.split(r"(?<=[.;])\s", criterion.text)
        text = _NOT_HAD.sub(" ", " ".join(s for s in sentences if not _PERMITS.search(s)))
        results = self._terms.mentions(text, ["measurement"])
        analytes = frozenset(each.concept.id for each in results)
        named = _once([*self._mentioned(text), *self._tested(criterion.rule)])
        return _Inclusion(position, criterion, text, named, analytes)

    def _in(self, name: str) -> Sequence[Subject]:
        whole = subject_named(name.strip(), self._terms)
        if whole.concept:
            return [] if whole.name in _TOO_COMMON else [whole]
        found = self._mentioned(name) or self._mentioned(" ".join(reversed(name.split(", "))))
        if diseases := [each for each in found if self._domain(each) == "condition"]:
            # "Metastatic" says no more than how far the cancer beside it has come.
            return [each for each in diseases if not _is_spread(each)] or diseases
        return found or ([] if _NO_POPULATION.search(name) or not whole.name else [whole])

    def _mentioned(self, text: str) -> tuple[Subject, ...]:
        found = (each.concept for each in self._terms.mentions(text, _DOMAINS))
        return _once(
            Subject(name=each.name, concept=each.id)
            for each in found
            if each.name not in _TOO_COMMON
        )

    def _widest(self, subjects: Sequence[Subject]) -> list[Subject]:
        if any(self._is_cancer(each) and not _is_spread(each) for each in subjects):
            subjects = [each for each in subjects if not _is_spread(each)]
        return [s for s in _once(subjects) if not any(self._is_under(s, o) for o in subjects)]

    def _are_related(self, one: Subject, other: Subject) -> bool:
        return self._is_of(one, other) or self._is_of(other, one) or self._is_kin(other, of=one)

    def _is_kin(self, one: Subject, of: Subject) -> bool:
        kin = signs_of(of.concept, self._terms).related if of.concept else ()
        return any(self._terms.is_a(one.concept or "", each) for each in kin)

    def _is_one_of(self, subject: Subject, names: Sequence[str]) -> bool:
        return any(self._is_of(subject, subject_named(each, self._terms)) for each in names)

    def _is_of(self, one: Subject, other: Subject) -> bool:
        return bool(one.concept and other.concept and self._terms.is_a(one.concept, other.concept))

    def _is_under(self, one: Subject, other: Subject) -> bool:
        return one.concept != other.concept and self._is_of(one, other)

    def _is_cancer(self, subject: Subject) -> bool:
        return bool(subject.concept and is_cancer(subject.concept, self._terms))

    def _domain(self, subject: Subject) -> Domain | None:
        found = self._terms.concept(subject.concept or "")
        return found.domain if found else None


def _is_spread(subject: Subject) -> bool:
    return subject.name in ("metastasis", "metastatic carcinoma", "lymph node metastasis")


def _once(subjects: Iterable[Subject]) -> tuple[Subject, ...]:
    return tuple({each.concept or each.name.lower(): each for each in subjects}.values())
