"""Reads each criterion in the light of its trial, where alone it would be too strict."""

import math
import re
from collections.abc import Sequence

from vouchline_clinical.terms.vocabulary import Terms
from vouchline_contracts.views.rules import (
    AgeTest,
    AllOf,
    AnyOf,
    ConditionTest,
    Criterion,
    MeasurementTest,
    Not,
    Rule,
    SexTest,
    Term,
    Unknown,
    how_understood,
    leaves,
)
from vouchline_contracts.views.trials import Trial
from vouchline_workflows.screening.accounting.set_phrases import set_phrases
from vouchline_workflows.screening.roles.catalog.domain.algebra import (
    all_of,
    any_of,
    conjuncts,
    negation,
    softened,
    with_leaves,
    with_spans,
)

_BY_GENDER = Unknown(text="this trial goes by gender identity", reason="needs_visit")
_OTHER_SEX = Unknown(text="the trial takes both sexes, so this may bind only one")
_UNDER_STUDY = Unknown(text="the trial studies this, so only another kind or case may be meant")
_MISFILED = Unknown(text="the trial asks for these very people, so this may be in the wrong list")
_OTHER_GROUP = Unknown(text="another criterion asks for other people, so this may bind one group")
_OTHER_AGES = Unknown(text="the registry's fields take other ages too, so this may bind one group")
_BARS_THE_NORMAL = Unknown(text="this turns away a normal result, so it may be in the wrong list")
# By the words in the title of a trial that may well ask for an abnormal result.
_SAFETY_TESTS = {
    "liver|hepat|steato|[nm]ash|cirrho|chol": ("alt", "ast", "bilirubin"),
    "kidney|renal|neph|ckd|dialysis": ("creatinine", "creatinine_clearance"),
    "penia|leuka?emia|itp|purpura|myelo|marrow|sepsis": ("anc", "platelets", "wbc"),
    "emia|iron|sickle|myelo|marrow": ("hemoglobin",),
}
_ONLY_ALLOWED = Unknown(text="the trial is not of this, so it may only be allowed")
_OFTEN_ALLOWED = {
    "HIV infection": "hiv|aids|immunodef",
    "hepatitis B": "hepat|hbv",
    "hepatitis C": "hepat|hcv",
    "brain metastasis": "brain|cns|cranial",
    "central nervous system metastasis": "brain|cns|cranial|nervous",
}
_HEALTHY = re.compile(
    r"\b(?:healthy|normal) (?:\w+ )?(?:control|volunteer)|\bcontrol (?:group|subject)", re.I
)


def reconciled(criteria: Sequence[Criterion], trial: Trial, terms: Terms) -> list[Criterion]:
    setting = _Setting(criteria, trial, terms)
    result = []
    for criterion in criteria:
        rule = setting.rule_for(criterion)
        changed = {"rule": rule, "understood": how_understood(rule)}
        result.append(criterion if rule == criterion.rule else criterion.model_copy(update=changed))
    return result


def _without(rule: Rule, span: tuple[int, int], text: str) -> Rule:
    words = Unknown(text=text[slice(*span)], spans=(span,))
    return with_leaves(rule, lambda leaf: words if span in getattr(leaf, "spans", ()) else leaf)


class _Setting:
    def __init__(self, criteria: Sequence[Criterion], trial: Trial, terms: Terms) -> None:
        self._trial = trial
        self._terms = terms
        self._about = " ".join([trial.title, *trial.conditions])
        self._cancer = terms.named("cancer", "condition")
        self._cns_disease = terms.named("CNS disease", "condition")
        self._demands = [
            part
            for criterion in criteria
            if criterion.kind == "inclusion" and criterion.cohort is None
            for part in conjuncts(criterion.rule)
        ]
        self._takes_the_healthy = trial.healthy_volunteers or any(
            criterion.kind == "inclusion" and _HEALTHY.search(criterion.text)
            for criterion in criteria
        )
        listed = [
            Term(concept=mention.concept.id, name=mention.concept.name)
            for condition in trial.conditions
            for mention in terms.mentions(condition)
            if mention.concept.domain == "condition"
        ]
        demanded = [
            Term(concept=part.concept, name=part.name)
            for part in self._demands
            if isinstance(part, ConditionTest) and part.subject == "patient"
        ]
        self._studied = dict.fromkeys([*listed, *demanded])

    def rule_for(self, criterion: Criterion) -> Rule:
        is_demanded = criterion.kind == "inclusion"
        rule = self._sparing(criterion.rule, is_demanded)
        for span, phrase in set_phrases(criterion.text, self._terms).items():
            if phrase.presumes and not self._studies(phrase.presumes):
                rule = _without(rule, span, criterion.text)
        if criterion.cohort is None and (doubt := self._doubt(rule, is_demanded)):
            rule = softened(rule, doubt, is_demanded)
        if self._trial.gender_based:
            return with_leaves(rule, _by_gender)
        return rule

    def _studies(self, disease: str) -> bool:
        kind = self._terms.named(disease, "condition")
        named = [each.concept.id for each in self._terms.mentions(self._about)]
        named += [term.concept for term in self._studied]
        return kind is not None and any(self._terms.is_a(each, kind.id) for each in named)

    def _sparing(self, rule: Rule, is_demanded: bool) -> Rule:
        match rule:
            case AllOf(rules=(ConditionTest() as test, Unknown(text=words))) if (
                not is_demanded and words.lower() in ("other", "another")
            ):
                # In a trial of migraine, "other headache disorders" are all but migraine.
                others = self._forbidding_only_others(test)
                return others if isinstance(others, ConditionTest) and others != test else rule
        if (
            isinstance(rule, AllOf)
            and not is_demanded
            and any(isinstance(part, Unknown) for part in rule.rules)
        ):
            return rule  # It can't be true as it is.
        if isinstance(rule, AllOf | AnyOf):
            parts = [self._sparing(part, is_demanded) for part in rule.rules]
            if all(new is old for new, old in zip(parts, rule.rules, strict=True)):
                return rule
            return all_of(parts) if isinstance(rule, AllOf) else any_of(parts)
        if isinstance(rule, Not):
            return negation(self._sparing(rule.rule, not is_demanded))
        if is_demanded or not isinstance(rule, ConditionTest) or rule.subject != "patient":
            return rule
        return self._forbidding_only_others(rule)

    def _forbidding_only_others(self, test: ConditionTest) -> Rule:
        """A trial of diabetes that forbids "endocrine disorders" doesn't forbid diabetes."""
        is_a = self._terms.is_a
        # In a trial of cancer, "CNS disease" means that the cancer has spread there.
        is_a_site = self._cns_disease is not None and test.concept == self._cns_disease.id
        spared = [term for term in self._studied if is_a_site or is_a(term.concept, test.concept)]
        if not spared:
            return test
        # One cancer is recorded under many names, so it can't be told from a second one.
        if self._cancer and any(is_a(term.concept, self._cancer.id) for term in spared):
            return all_of([test, _UNDER_STUDY])
        spared = [term for term in spared if is_a(term.concept, test.concept)]
        if any(term.concept == test.concept for term in spared):
            return test if test.within or test.qualifiers else all_of([test, _UNDER_STUDY])
        return test.model_copy(
            update={"excepting": tuple(dict.fromkeys((*test.excepting, *spared)))}
        )

    def _doubt(self, rule: Rule, is_demanded: bool) -> Unknown | None:
        if isinstance(rule, MeasurementTest) and self._bars_the_normal(rule, is_demanded):
            return _BARS_THE_NORMAL
        if not is_demanded:
            return _MISFILED if self._excludes_everyone(rule) else None
        parts = conjuncts(rule)
        if any(_contradict(part, other) for part in parts for other in self._demands):
            return _OTHER_GROUP
        if any(isinstance(part, AgeTest) and self._takes_other_ages(part) for part in parts):
            return _OTHER_AGES
        if any(
            isinstance(part, ConditionTest) and self._may_only_be_allowed(part) for part in parts
        ):
            return _ONLY_ALLOWED
        if self._takes_the_healthy and any(isinstance(part, ConditionTest) for part in parts):
            return _OTHER_GROUP
        says_more = any(not isinstance(leaf, SexTest | AgeTest) for leaf in leaves(rule))
        is_of_one_sex = any(isinstance(part, SexTest) for part in parts)
        return _OTHER_SEX if self._trial.sex == "all" and says_more and is_of_one_sex else None

    def _may_only_be_allowed(self, test: ConditionTest) -> bool:
        """Trials of other things list "patients with HIV" to say that they may join."""
        topic = _OFTEN_ALLOWED.get(test.name)
        return topic is not None and not re.search(topic, self._about, re.IGNORECASE)

    def _bars_the_normal(self, test: MeasurementTest, is_demanded: bool) -> bool:
        """Whether it turns away a normal result of a safety test, in a trial of something else."""
        topics = next((each for each, tests in _SAFETY_TESTS.items() if test.analyte in tests), "")
        analyte = self._terms.analyte(test.analyte)
        if not topics or analyte is None or re.search(topics, self._about, re.IGNORECASE):
            return False
        limits = (analyte.normal_low or 0, analyte.normal_high or 2 * (analyte.normal_low or 0))
        normal = {"ULN": 0.8, "LLN": 1.2}.get(test.unit, sum(limits) / 2)
        return ((test.range.low or 0) <= normal <= (test.range.high or math.inf)) != is_demanded

    def _takes_other_ages(self, test: AgeTest) -> bool:
        """Whether the registry's fields let in people who are over a year outside this range."""
        low, high = test.range.low, test.range.high
        youngest, oldest = (
            age.amount if age and age.unit == test.unit else None
            for age in (self._trial.minimum_age, self._trial.maximum_age)
        )
        is_younger = youngest is not None and low is not None and youngest < low - 1
        return is_younger or (oldest is not None and high is not None and oldest > high + 1)

    def _excludes_everyone(self, rule: Rule) -> bool:
        """Whether it forbids the very sex or ages that the registry's fields ask for."""
        if isinstance(rule, SexTest):
            return rule.sex == self._trial.sex
        youngest, oldest = self._trial.minimum_age, self._trial.maximum_age
        if not isinstance(rule, AgeTest) or youngest is None or youngest.unit != rule.unit:
            return False
        low, high = rule.range.low, rule.range.high
        reaches_the_top = high is None or (oldest is not None and high >= oldest.amount)
        return low is not None and low <= youngest.amount and reaches_the_top


def _by_gender(leaf: Rule) -> Rule:
    return with_spans(_BY_GENDER, leaf.spans) if isinstance(leaf, SexTest) else leaf


def _contradict(first: Rule, second: Rule) -> bool:
    if isinstance(first, SexTest) and isinstance(second, SexTest):
        return first.sex != second.sex
    if not (isinstance(first, AgeTest) and isinstance(second, AgeTest)):
        return False
    return _is_younger(first, second) or _is_younger(second, first)


def _is_younger(first: AgeTest, second: AgeTest) -> bool:
    if first.range.high is None or second.range.low is None:
        return False
    if first.unit != second.unit:
        return second.unit == "years" and second.range.low > first.range.high / 12
    return first.range.high <= second.range.low
