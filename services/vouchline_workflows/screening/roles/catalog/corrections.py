"""Puts people's rules and kinds in the place of the compiler's."""

from collections.abc import Mapping, Sequence

from vouchline_clinical.terms.vocabulary import Terms
from vouchline_contracts.views.protocols import (
    Correction,
    Corrections,
    ProposedCriterion,
    ProtocolProposal,
    Wording,
    wording,
)
from vouchline_contracts.views.rule_text import describe
from vouchline_contracts.views.rules import (
    CompiledCriteria,
    Criterion,
    CriterionKind,
    Rule,
    how_understood,
)
from vouchline_contracts.views.trials import Trial
from vouchline_shared.errors import InputError
from vouchline_workflows.screening.models.protocols import RuleEdit, listed_wording
from vouchline_workflows.screening.roles.catalog.domain import (
    compile_trial,
    rule_from_yaml,
    rule_to_yaml,
    target_from_yaml,
    target_to_yaml,
)
from vouchline_workflows.screening.roles.catalog.domain.targeting import target_of


def compile_corrected(trial: Trial, corrections: Corrections, terms: Terms) -> CompiledCriteria:
    by_wording = corrections.by_wording()
    compiled = compile_trial(trial, terms, _kinds(by_wording))
    criteria = tuple(_corrected(c, by_wording.get(listed_wording(c))) for c in compiled.criteria)
    target = corrections.target or compiled.target
    if criteria != compiled.criteria and not corrections.target:
        target = target_of(trial, criteria, terms)
    return compiled.model_copy(update={"criteria": criteria, "target": target})


def propose(
    trial: Trial,
    based_on: str | None,
    standing: Corrections,
    edits: Sequence[RuleEdit],
    terms: Terms,
    target: str | None = None,
) -> ProtocolProposal:
    """An edit that can't be read changes nothing, and stays in the proposal with its problem."""
    draft = _Draft(trial, standing, terms)
    draft.apply(edits)
    corrections = Corrections(items=tuple(each for _, each in sorted(draft.corrections.items())))
    compiled = compile_corrected(trial, corrections, terms)
    own, unreadable = standing.target, None
    if target is not None:
        try:
            own = target_from_yaml(target, terms)
        except InputError as error:
            draft.problems.append(
                f"The target can't be read: {str(error).removeprefix('target: ')}"
            )
            unreadable = target
    corrections = corrections.model_copy(update={"target": own})
    drafters = {wording(each): each.drafted_by for each in edits}
    proposed = []
    for criterion in compiled.criteria:
        written, problem = draft.unreadable.get(key := listed_wording(criterion), (None, None))
        proposed.append(
            ProposedCriterion(
                criterion=criterion,
                editable=rule_to_yaml(criterion.rule, terms) if written is None else written,
                corrected=key in draft.corrections,
                problem=problem,
                drafted_by=drafters.get(key),
            )
        )
    return ProtocolProposal(
        trial=trial,
        based_on=based_on,
        criteria=tuple(proposed),
        corrections=corrections,
        undone=tuple(
            each
            for key, each in standing.by_wording().items()
            if _undoes(draft.corrections.get(key), each)
        ),
        problems=tuple(draft.problems),
        target=own or compiled.target,
        editable_target=unreadable or target_to_yaml(own or compiled.target),
    )


class _Draft:
    def __init__(self, trial: Trial, standing: Corrections, terms: Terms) -> None:
        self._trial = trial
        self._terms = terms
        self.corrections = standing.by_wording()
        # What was written, and what is wrong with it.
        self.unreadable: dict[Wording, tuple[str, str]] = {}
        self.problems: list[str] = []
        self._as_listed = self._compiled({})
        self._before = self._compiled(_kinds(self.corrections))

    def apply(self, edits: Sequence[RuleEdit]) -> None:
        """Kinds first, since a rule is a correction only if it isn't what the compiler makes."""
        wanted = self._by_criterion(edits)
        kinds = _kinds(self.corrections)
        kinds |= {key: edit.new_kind for key, edit in wanted.items() if edit.new_kind}
        after = self._compiled(kinds)
        for key, edit in wanted.items():
            try:
                rule = self._rule(edit, key, after[key]) if key in after else None
            except InputError as error:
                self.unreadable[key] = edit.rule or "", str(error)
                rule = self.corrections[key].own_rule if key in self.corrections else None
            # Saying the kind that it has is a correction only if that ends a doubt.
            changes = key in after and _said(after[key]) != _said(self._as_listed.get(key))
            self.corrections.pop(key, None)
            if (new_kind := kinds.get(key) if changes else None) or rule:
                self.corrections[key] = Correction(
                    kind=key[0],
                    text=key[1],
                    cohort=key[2] or None,
                    rule=rule or after[key].rule,
                    new_kind=new_kind,
                    kind_only=rule is None,
                )

    def _by_criterion(self, edits: Sequence[RuleEdit]) -> dict[Wording, RuleEdit]:
        """An edit may name a criterion as it was listed, or as a correction has left it."""
        listed = {wording(each): key for key, each in self._before.items()}
        listed |= {key: key for key in self._before}
        wanted: dict[Wording, RuleEdit] = {}
        for edit in edits:
            key, text = listed.get(wording(edit), wording(edit)), edit.text[:200]
            drops_a_lapsed_one = key in self.corrections and not (edit.rule or edit.new_kind)
            if key not in self._before and not drops_a_lapsed_one:
                self.problems.append(f'No {edit.kind} criterion reads "{text}".')
            elif edit.new_kind not in (None, key[0]) and self._before[key].origin == "registry":
                self.problems.append(f'"{text}" is from a field of the trial, and keeps its kind.')
            elif (first := wanted.setdefault(key, edit)).rule != edit.rule:
                self.problems.append(f'Criteria that read "{text}" share one rule, but have two.')
            elif edit.new_kind and first.new_kind != edit.new_kind:
                self.problems.append(f'Criteria that read "{text}" share one kind, but have two.')
        return wanted

    def _rule(self, edit: RuleEdit, key: Wording, compiled: Criterion) -> Rule | None:
        if edit.rule is None:
            return None
        rule = rule_from_yaml(edit.rule, self._terms)
        # One that was sent back as it was shown isn't a person's, though a new kind may change it.
        was_corrected = key in self.corrections and self.corrections[key].own_rule
        own = [compiled] if was_corrected else [compiled, self._before[key]]
        # Compared as written, since that form leaves out what decides nothing.
        written = rule_to_yaml(rule, self._terms)
        return None if any(rule_to_yaml(c.rule, self._terms) == written for c in own) else rule

    def _compiled(self, kinds: Mapping[Wording, CriterionKind]) -> dict[Wording, Criterion]:
        criteria = compile_trial(self._trial, self._terms, kinds).criteria
        return {listed_wording(each): each for each in criteria}


def _kinds(corrections: Mapping[Wording, Correction]) -> dict[Wording, CriterionKind]:
    return {key: each.new_kind for key, each in corrections.items() if each.new_kind}


def _said(criterion: Criterion | None) -> object:
    return criterion and (wording(criterion), describe(criterion.rule))


def _undoes(new: Correction | None, old: Correction) -> bool:
    if new is None or old.new_kind not in (None, new.new_kind):
        return True
    return not old.kind_only and (new.kind_only or describe(new.rule) != describe(old.rule))


def _corrected(criterion: Criterion, correction: Correction | None) -> Criterion:
    if correction is None or correction.kind_only:
        return criterion
    changes = {"rule": correction.rule, "understood": how_understood(correction.rule)}
    return criterion.model_copy(update={**changes, "corrected": True})
