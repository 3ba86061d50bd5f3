"""Compiles a trial's criteria, or one criterion, into rules."""

from collections.abc import Mapping
from dataclasses import replace

from vouchline_clinical.terms.vocabulary import Terms
from vouchline_contracts.views.protocols import Wording, wording
from vouchline_contracts.views.rules import (
    Allowed,
    CompiledCriteria,
    Criterion,
    CriterionKind,
    Rule,
    Unknown,
    how_understood,
    leaves,
)
from vouchline_contracts.views.trials import Trial
from vouchline_workflows.screening.accounting import guarded
from vouchline_workflows.screening.code_versions import COMPILER_VERSION
from vouchline_workflows.screening.roles.catalog.domain.algebra import softened
from vouchline_workflows.screening.roles.catalog.domain.grammar.building import build
from vouchline_workflows.screening.roles.catalog.domain.grammar.parsing import parse_node, separable
from vouchline_workflows.screening.roles.catalog.domain.grammar.syntax import is_of_fertility
from vouchline_workflows.screening.roles.catalog.domain.layout import headings
from vouchline_workflows.screening.roles.catalog.domain.layout.splitting import (
    Entry,
    single_entry,
    split_criteria,
)
from vouchline_workflows.screening.roles.catalog.domain.neighbours import with_neighbours_read
from vouchline_workflows.screening.roles.catalog.domain.paragraphs import with_paragraph_read
from vouchline_workflows.screening.roles.catalog.domain.reconciling import reconciled
from vouchline_workflows.screening.roles.catalog.domain.registry import registry_criteria
from vouchline_workflows.screening.roles.catalog.domain.study_drugs import with_study_drugs
from vouchline_workflows.screening.roles.catalog.domain.targeting import target_of

_MOST_MENTIONS = 6
# Without these, what stands under them makes no sense: "18 and over", "at least 3 months".
_TELLING_TOPICS = ("age", "life expectancy", "performance status")


def compile_trial(
    trial: Trial, terms: Terms, kinds: Mapping[Wording, CriterionKind] | None = None
) -> CompiledCriteria:
    """`kinds` are those that a person has set."""
    entries = [
        replace(entry, node=node)
        for entry in split_criteria(trial.criteria_text, lambda text: bool(terms.mentions(text)))
        for node in separable(entry.node, entry.kind == "inclusion", terms)
    ]
    written = [_with_kind(entry, kinds or {}, terms) for entry in entries]
    written = [with_study_drugs(each, trial.interventions, terms) for each in written]
    written = reconciled(with_neighbours_read(written, entries, terms), trial, terms)
    written = [_accounted_for(each, terms) for each in written]
    written = [with_paragraph_read(each, trial.conditions, terms) for each in written]
    criteria = (*written, *registry_criteria(trial, written))
    return CompiledCriteria(
        trial_id=trial.trial_id,
        trial_version=trial.version,
        compiler=COMPILER_VERSION,
        terminology=terms.version,
        criteria=criteria,
        target=target_of(trial, criteria, terms),
    )


def compile_criterion(text: str, kind: CriterionKind, terms: Terms) -> Criterion:
    criterion = _compiled(single_entry(text, kind), terms)
    criterion = _accounted_for(with_study_drugs(criterion, (), terms), terms)
    return with_paragraph_read(criterion, (), terms)


def _accounted_for(criterion: Criterion, terms: Terms) -> Criterion:
    """Guards whatever the verifier would fault."""
    while (rule := guarded(criterion, terms)) is not criterion.rule:
        criterion = criterion.model_copy(update={"rule": rule, "understood": how_understood(rule)})
    return criterion


def _with_kind(entry: Entry, kinds: Mapping[Wording, CriterionKind], terms: Terms) -> Criterion:
    criterion = _compiled(entry, terms)
    if kinds and (kind := kinds.get(listed := wording(criterion))):
        return _compiled(entry.as_kind(kind), terms).model_copy(update={"listed_as": listed})
    return criterion


def _compiled(entry: Entry, terms: Terms) -> Criterion:
    is_demanded = entry.kind == "inclusion"
    text = headings.without_cohort_label(entry.node.text)
    text = text if text in entry.text else entry.node.text
    if entry.context and (topic := entry.context[-1].strip(" :")).lower() in _TELLING_TOPICS:
        text = f"{topic}: {text}" if f"{topic}: {text}" in entry.text else text
    rule = build(parse_node(replace(entry.node, text=text), entry.text, terms), is_demanded, terms)
    if entry.governed_by:
        rule = softened(rule, Unknown(text=entry.governed_by), is_demanded)
    rule = _as_one_leaf_if_no_test(rule, entry.node.written())
    return Criterion(
        kind=entry.kind,
        text=entry.text,
        understood=how_understood(rule),
        rule=rule,
        cohort=entry.cohort or headings.cohort_named(entry.node.text),
    )


def _as_one_leaf_if_no_test(rule: Rule, text: str) -> Rule:
    """Logic among unknowns decides nothing. The first of them says what the text is about."""
    every = list(leaves(rule))
    unknown = [leaf for leaf in every if isinstance(leaf, Unknown)]
    if not unknown or not all(isinstance(leaf, Unknown | Allowed) for leaf in every):
        return rule
    mentions = tuple(dict.fromkeys(term for leaf in unknown for term in leaf.mentions))
    # What a chart has a say in must not pass as a matter for the visit.
    telling = next(filter(_is_clinical, unknown), unknown[0])
    spans = tuple(dict.fromkeys(span for leaf in unknown for span in leaf.spans))
    return Unknown(
        text=text, reason=telling.reason, mentions=mentions[:_MOST_MENTIONS], spans=spans
    )


def _is_clinical(leaf: Unknown) -> bool:
    names = [term.name for term in leaf.mentions]
    return leaf.reason != "needs_visit" and bool(names) and not any(map(is_of_fertility, names))
