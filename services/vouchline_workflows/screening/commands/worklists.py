"""`cohort`, `cohorts`, `queue`, `assign` and `patients find`."""

import shlex
import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal, TypeVar
from urllib.parse import quote

from cyclopts import Parameter

from vouchline_contracts.model import Json
from vouchline_sdk.cli import (
    Api,
    Moment,
    Positive,
    as_json,
    console,
    harmless,
    print_json,
    print_result,
    program,
    progress_bar,
    run_path,
    say,
    table,
)
from vouchline_shared.errors import InputError
from vouchline_shared.prose import counted
from vouchline_workflows.screening.models.api import OUTDATED_BECAUSE
from vouchline_workflows.screening.models.worklists import (
    CohortView,
    CohortWorkList,
    PatientLine,
    PatientList,
    Shelf,
    WorkLine,
    WorkList,
)

PAGE = 1000
Listed = TypeVar("Listed", bound=WorkList)


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Listing:
    top: Positive = 25
    "How many to print (25)."
    names: bool = False
    "With names and record numbers."


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Filters:
    recommendation: Literal["candidate", "needs_information", "not_eligible"] | None = None
    owner: str | None = None
    "`me`, `nobody` or a token's id."
    search: str | None = None
    "A name or a record number."
    one_away: bool = False
    "Only one criterion stands in the way."


_FIRST, _ANYONE = Listing(), Filters()


def cohort(
    trial: str,
    /,
    *,
    as_of: Moment | None = None,
    patient: list[str] | None = None,
    group: str | None = None,
    bulk: bool = False,
    listing: Listing = _FIRST,
) -> None:
    """
    :param as_of: Use only what was known by then.
    :param patient: Only the patients of these ids.
    :param group: The members of this Group on the FHIR server.
    :param bulk: By a Bulk Data export: the Group's, or everyone's.
    """
    api = Api()
    members = _members(api, patient, group, bulk) if group or bulk else patient
    body: Json = {"trial": trial, "as_of": as_of, "patients": members}
    body["name"] = group and f"Group/{group}"
    view = api.post(CohortView, "/v1/cohorts", body)
    wait_for(api, view)
    _show(api, f"/v1/cohorts/{view.cohort_id}", listing, {})


def cohorts(
    cohort: str | None = None,
    /,
    *,
    listing: Listing = _FIRST,
    only: Filters = _ANYONE,
    sign_off: str | None = None,
    comment: str | None = None,
    close: bool = False,
) -> None:
    """
    :param sign_off: Accept the ruled-out ones, as they were shown with this digest.
    :param comment: With --sign-off.
    :param close: Cancel its undecided runs, and stop following it.
    """
    api = Api()
    if cohort is None:
        if close or sign_off:
            raise InputError("Name the cohort. `cohorts` lists their ids.")
        return _list_cohorts(api)
    path = f"/v1/cohorts/{quote(cohort, safe='', errors='replace')}"
    filters = {name: value for name, value in asdict(only).items() if value}
    if close and filters:
        raise InputError("--close is for the whole cohort, and takes no filter.")
    if sign_off:
        signing = {"digest": sign_off, "comment": comment, "filter": filters}
        signed_off = api.call("POST", f"{path}/sign-off", signing)["signed_off"]
        say(f"Signed off {counted(signed_off, 'ruled-out patient')}.")
        wait_for(api, api.get(CohortView, path, funnel=False))
    if close:
        api.call("POST", f"{path}/close")
    _show(api, path, listing, filters)


def _show(api: Api, path: str, listing: Listing, filters: Mapping[str, Any]) -> None:
    view = api.get(CohortView, path)
    most = view.members if as_json() else listing.top
    work = _lines(api, CohortWorkList, f"{path}/patients", most, names=listing.names, **filters)
    if as_json():
        print_json(view.model_dump(mode="json") | work.model_dump(mode="json"))
    else:
        _print_work(work.patients, work.total)
        _print_funnel(view)
        _print_next_steps(view, work, filters)


def _list_cohorts(api: Api) -> None:
    views = api.call("GET", "/v1/cohorts")
    if as_json():
        print_json({"cohorts": views})
        return
    counts = ("Patients", "Candidates", "To review")
    listed = table("Cohort", "Trial", *counts, "State", numbers=counts)
    for each in map(CohortView.model_validate, views):
        numbers = (each.members, each.recommendations["candidate"], each.to_review)
        at_rest = "outdated" if each.outdated else "current"
        state = "closed" if each.closed else "screening" if each.pending else at_rest
        listed.add_row(each.cohort_id, each.trial_id, *(f"{n:,}" for n in numbers), state)
    console().print(listed)


def queue(
    *,
    shelf: Shelf = "to_review",
    trial: str | None = None,
    only: Filters = _ANYONE,
    listing: Listing = _FIRST,
) -> None:
    """
    :param shelf: Default: to_review.
    :param trial: Only this trial's screenings.
    """
    query = {"shelf": shelf, "trial": trial, "names": listing.names} | asdict(only)
    work = _lines(Api(), WorkList, "/v1/screenings", listing.top, **query)
    if as_json():
        print_json(work)
    else:
        _print_work(work.patients, work.total)


def assign(thread: str, owner: str, /) -> None:
    """:param owner: `me`, `nobody` or a name."""
    body = {"owner": None if owner == "nobody" else owner}
    run = Api().call("PUT", f"{run_path(thread)}/owner", body)
    print_result(run, f"The owner is now {run['owner'] or 'nobody'}.")


def find_patients(*words: str) -> None:
    found = Api().post(PatientList, "/v1/patients/search", {"search": " ".join(words) or None})
    if as_json():
        print_json(found)
        return
    for line in found.patients:
        born = (
            f"  born {line.identity.birth_date}"
            if line.identity and line.identity.birth_date
            else ""
        )
        print(harmless(f"{line.patient_id}  {_who(line)}{born}"))
    say(f"{len(found.patients):,} of {counted(found.total, 'patient')}.")


def wait_for(api: Api, view: CohortView) -> None:
    if not view.pending:
        return
    with progress_bar(f"Cohort for {view.trial_id}") as show:
        while view.pending:
            time.sleep(0.3 + min(view.pending / 1000, 2))
            view = api.get(CohortView, f"/v1/cohorts/{view.cohort_id}", funnel=False)
            done = view.members - view.pending
            show(done, view.members, f"{done:,} of {view.members:,}")


def _members(api: Api, named: list[str] | None, group: str | None, bulk: bool) -> list[str]:
    from vouchline_workflows.screening.commands.imports import fetched, say_what_is_missing

    tally = fetched(api, (), group, bulk)
    say_what_is_missing(tally)
    if not (tally.patients or tally.kept):
        raise InputError("The FHIR server gave no patient.")
    return [*tally.patients, *tally.kept, *(named or ())]


def _lines(api: Api, kind: type[Listed], path: str, most: int, **query: Any) -> Listed:
    lines: list[WorkLine] = []
    for offset in range(0, max(most, 1), PAGE):
        limit = min(PAGE, max(most - offset, 1))
        wanted = query | {"offset": offset, "limit": limit}
        page = api.post(kind, f"{path}/search", wanted)
        lines += page.patients
        if offset + PAGE >= page.total:
            break
    return page.model_copy(update={"patients": tuple(lines)})


def _who(line: PatientLine) -> str:
    named = line.identity and f"{line.identity.name} {line.identity.record_number}".strip()
    return (
        harmless(named or line.source_id or line.patient_id or "") + " (SYNTHETIC)" * line.synthetic
    )


def _print_work(lines: Sequence[WorkLine], total: int) -> None:
    wide = ("Patient", "Why, and what stands in the way")
    listed = table(wide[0], "Recommendation", wide[1], "Thread", "Status", wide=wide)
    for line in lines:
        reason = line.reason or (f"{line.obstacles} criteria" if line.obstacles else "")
        if line.reason and (more := (line.obstacles or 1) - 1):
            reason += f" (and {more} more)"
        if line.expires:
            reason += f"\nMay lapse on {line.expires:%Y-%m-%d}"
        if line.would_settle:
            reason += f"\nWould settle it: {line.would_settle}"
        if line.why:
            reason = f"{line.why}\n{reason and f'Open: {reason}'}".strip()
        if earlier := line.earlier_decision:
            said = f': "{earlier.comment[:160]}"' if earlier.comment else ""
            reason = f"{reason}\n{earlier.in_english}{said}".strip()
        status: str = line.status if line.shelf in ("all", "decided", "stuck") else line.shelf
        status = ("outdated" if line.outdated else status) + (
            f"\n{line.owner}" if line.owner else ""
        )
        outcome = (line.recommendation or "").replace("_", " ")
        cells = (_who(line), outcome, reason, line.thread_id, status.replace("_", " "))
        listed.add_row(*map(harmless, cells))
    console().print(listed)
    if len(lines) < total:
        print(f"The first {len(lines):,} of {total:,}. --top N shows more.")


def _print_funnel(view: CohortView) -> None:
    counts = ("Removes", "Left", "Fail it", "Open", "One away")
    listed = table("Kind", "Criterion", *counts, wide=("Criterion",), numbers=counts)
    for step in view.funnel:
        numbers = (step.removes, step.remaining, step.rules_out, step.open, step.one_away)
        listed.add_row(step.kind, harmless(step.text), *(f"{each:,}" for each in numbers))
    if view.no_sign and view.target and view.funnel:
        left = max(view.funnel[-1].remaining - view.no_sign, 0)
        text = harmless(f"No sign of: {view.target.in_english}")
        listed.add_row("target", text, f"{view.no_sign:,}", f"{left:,}")
    console().print(listed)
    outcomes = {name.replace("_", " "): count for name, count in view.recommendations.items()}
    outcomes |= {"not assessed": view.unassessed} if view.unassessed else {}
    told = ", ".join(f"{count:,} {name}" for name, count in outcomes.items())
    trial = view.trial_id + " (SYNTHETIC)" * view.synthetic
    print(f"{trial}, {counted(view.members, 'patient')}: {told}.")


def _print_next_steps(view: CohortView, offer: CohortWorkList, filters: Mapping[str, Any]) -> None:
    if view.outdated:
        print(f"OUTDATED. {OUTDATED_BECAUSE[view.outdated]}")
    elif offer.to_sign_off:
        given = [
            f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}")
            for name, value in filters.items()
        ]
        words = ["cohorts", view.cohort_id, *given, "--sign-off", offer.sign_off_digest]
        print(f"To sign off the {offer.to_sign_off:,} who are ruled out:")
        print(harmless(f"  {program()} {shlex.join(words)}"))
    if offer.left_to_owners:
        print(f"Left to their owners: {counted(offer.left_to_owners, 'ruled-out patient')}.")
    command = f"{program()} queue --trial {shlex.quote(view.trial_id)}"
    if view.no_sign:
        print(f"{view.no_sign:,} show no sign of the target: {command} --shelf no_sign")
    if view.to_review:
        print(f"{view.to_review:,} await review: {command}")
