"""`trials find`, `show`, `correct` and `drafts`."""

from pathlib import Path
from urllib.parse import quote

from vouchline_contracts.model import Json
from vouchline_sdk.cli import Api, as_json, finish, harmless, print_json, say
from vouchline_shared.errors import InputError
from vouchline_shared.prose import counted
from vouchline_workflows.screening.commands.rule_list import print_rules, print_target, read_text
from vouchline_workflows.screening.models.worklists import DraftLine, ProtocolView, TrialList


def find(*words: str) -> None:
    found = Api().get(TrialList, "/v1/trials", search=" ".join(words) or None)
    if as_json():
        print_json(found)
        return
    for each in found.trials:
        print(harmless(f"{each.trial_id}  {each.status.lower()}  {each.title}"))
    say(f"{len(found.trials):,} of {counted(found.total, 'trial')}.")


def show(trial: str, /, *, yaml: bool = False) -> None:
    """:param yaml: In the form that a person can edit."""
    view = _view(Api(), trial)
    if as_json():
        print_json(view)
    elif yaml:
        from vouchline_clinical.site_terms import configured_terms
        from vouchline_workflows.screening.roles.catalog.domain import criteria_to_yaml

        print(criteria_to_yaml(view.criteria, configured_terms(), view.target), end="")
    else:
        print(harmless(f"{view.trial.trial_id}  {view.trial.title}"))
        print_target(view.target)
        print_rules(view.criteria, corrected=view.corrected)
        for lapsed in view.lapsed:
            print(harmless(f"An amendment ended the correction of: {lapsed.text}"))
        for each in view.versions:
            by = f"approved by {each.approved_by}" if each.approved_by else "imported"
            print(harmless(f"Version {each.number}, {each.made_at:%Y-%m-%d %H:%M} UTC, {by}"))


def _view(api: Api, trial_id: str) -> ProtocolView:
    return api.get(ProtocolView, f"/v1/trials/{quote(trial_id, safe='', errors='replace')}")


def correct(
    trial: str,
    /,
    *,
    rules: Path | None = None,
    criteria: Path | None = None,
    draft: bool = False,
    thread_id: str | None = None,
) -> int:
    """
    :param rules: A file edited from `trials show --yaml`.
    :param criteria: A text file with the amended criteria.
    :param draft: Have the language model draft rules for what isn't understood.
    :param thread_id: Your name for the run.
    """
    body: Json = {"trial": trial, "thread_id": thread_id, "draft": draft}
    if criteria:
        body["criteria"] = text = read_text(criteria)
        if not text.strip():
            raise InputError(f"{criteria} is empty, or isn't plain text.")
    api = Api()
    if rules:
        from vouchline_workflows.screening.commands.criteria import edits_in, target_in

        view = _view(api, trial)
        body["edits"] = edits_in(rules, view.criteria)
        body["target"] = target_in(rules, view.target)
    return finish(api.settled(api.call("POST", "/v1/protocols", body)))


def drafts() -> None:
    found = Api().call("GET", "/v1/protocols")
    if as_json():
        print_json({"drafts": found})
        return
    for each in map(DraftLine.model_validate, found):
        print(harmless(f"{each.created_at:%Y-%m-%d %H:%M} UTC  {each.trial_id}  {each.thread_id}"))
    say(f"{counted(len(found), 'draft')} to approve.")
