"""Asks every route that the app has, so that a new one can't be forgotten."""

import re
from dataclasses import dataclass, field
from typing import get_args
from urllib.parse import urlencode
from uuid import uuid4

import pytest
from fastapi.dependencies.utils import get_flat_params
from fastapi.routing import APIRoute, iter_route_contexts

from tests.support.data import REPOSITORY
from tests.support.pages import form_token, signed_in
from tests.support.records import study
from tests.support.stack import eventually
from tests.support.ward import CUTOFF, bundle_of, night
from vouchline_contracts.api import Scope, TokenRole
from vouchline_services.review.http.api import create_api
from vouchline_shared.plugins import registry

ROUTES = [
    (method, route)
    for route in iter_route_contexts(create_api(None).routes)
    if isinstance(route.original_route, APIRoute)
    for method in route.methods
]
# Values for what a route requires, besides a patient's own. One that lacks a value fails here.
FIXED = (
    {"section": "labs"}
    | dict.fromkeys(("criterion", "citation", "item", "part", "entry"), 0)
    | dict.fromkeys(("name", "key", "record", "sync_id", "scenario", "claim", "token_id"), "none")
)
BIRTH_DATES = (f"{year}-11-04" for year in range(1931, 1960))
BODIES = {"resume_run": {"approved": False}, "set_owner": {"owner": "me"}}


@dataclass
class Patient:
    ward: str
    trial: str
    # What only `identify` may show, and the opaque ids that a scope hides as well.
    names: list[str] = field(default_factory=list)
    ids: list[str] = field(default_factory=list)
    # For each run of theirs, the values of routes' parameters.
    values: list[dict] = field(default_factory=list)


def admit(stack, importer, ward, trial):
    source_id, family, number, file = (f"{kind}{uuid4().hex[:10]}7" for kind in "snrf")
    born = next(BIRTH_DATES)
    person = {"name": [{"family": family}], "identifier": [{"value": number}], "birthDate": born}
    record = bundle_of(
        *(
            each | person if each["resourceType"] == "Patient" else each
            for each in night(source_id, ward)
        )
    )
    started = stack.http("POST", "/v1/imports/patients", {"items": [{"bundle": record}]}, importer)
    import_id = started.json()["import_id"]
    done = stack.http("GET", f"/v1/imports/{import_id}?wait=60", token=importer).json()
    patient_id = done["receipts"][0]["id"]
    decided = stack.screen(patient_id=patient_id, trials=[trial])
    assert stack.resume(decided["thread_id"], approved=True, comment=f"Saw {number}").is_success
    asked = {"cutoff": CUTOFF, "sources": [{"name": f"{file}.json", "bundle": record}]}
    handovers = [
        stack.http("POST", "/v1/handovers", each).json()
        for each in ({"cutoff": CUTOFF, "patient_id": patient_id}, asked)
    ]
    patient = Patient(ward, trial, [source_id, family, number, file, born], [patient_id])
    for run in (decided, stack.screen(patient_id=patient_id, trials=[trial]), *handovers):
        patient.ids += [run["run_id"], run["thread_id"]]
        patient.values.append(
            dict.fromkeys(("thread_id", "first", "second"), run["thread_id"])
            | dict.fromkeys(("run_id", "run"), run["run_id"])
            | dict.fromkeys(("trial", "trial_id"), trial)
            | {"patient_id": patient_id, "import_id": import_id, "search": family}
        )
    return patient


@pytest.fixture(scope="module")
def importer(stack):
    return stack.token("admin", without=["identify"])


@pytest.fixture(scope="module")
def patients(stack, importer):
    """The neighbour shares our patient's trial and cohort, and the stranger shares nothing."""
    trials = ("NCT09990001", "NCT09990002")
    stack.import_items("trials", *(study(each, "Scurvy", "COMPLETED") for each in trials))
    places = {
        "ours": ("Ward R1", trials[0]),
        "neighbour": ("Ward R2", trials[0]),
        "stranger": ("Ward R2", trials[1]),
    }
    found = {name: admit(stack, importer, *place) for name, place in places.items()}
    for trial in trials:
        members = [each for each in found.values() if each.trial == trial]
        body = {"trial": trial, "patients": [each.ids[0] for each in members]}
        cohort_id = stack.http("POST", "/v1/cohorts", body).json()["cohort_id"]
        eventually(lambda: not stack.http("GET", f"/v1/cohorts/{cohort_id}").json()["pending"])  # noqa: B023
        for values in (values for each in members for values in each.values):
            values["cohort_id"] = cohort_id
    return found


def addresses(route, values):
    """With only what is required, and with each filter that could name the patient."""
    known, taken = FIXED | values, get_flat_params(route.dependant)
    path = route.path_format.format_map(known)
    in_query = [each for each in taken if f"{{{each.name}}}" not in route.path_format]
    required = {each.name: known[each.name] for each in in_query if each.field_info.is_required()}
    if required or re.search("{(run|thread)_id", route.path):
        return {f"{path}?{urlencode(required)}"}
    # These pages read their filters without declaring them.
    filters = [{}]
    if route.name in ("queue", "cohort_page"):
        filters += [{"shelf": "all"}, {"patient_id": values["patient_id"], "shelf": "all"}]
    filters += [{each.name: values[each.name]} for each in in_query if each.name in values]
    filters += [{"names": True} for each in in_query if each.name == "names"]
    return {f"{path}?{urlencode(each)}" for each in filters}


def answers(stack, token, patients, *, changing=False):
    """Each request, and its answer. Those that change something, or else all the others."""
    with signed_in(stack, token) as client:
        form, seen = {"form_token": form_token(client, "/import")}, set()
        for method, route in ROUTES:
            is_api = route.path.startswith("/v1/")
            is_filter = not is_api and route.name.startswith(("search_", "filter_"))
            reads = method == "GET" or route.path.endswith("/search") or is_filter
            names_someone = re.search("{(run|thread|patient)_id", route.path)
            if reads == changing or (changing and not names_someone):
                continue
            for values in (values for each in patients for values in each.values):
                search = {"search": values["search"]}
                sent = {"data": form | search} if method == "POST" else {}
                if is_api:
                    body = search if reads else BODIES.get(route.name, {})
                    sent = {"headers": {"Authorization": f"Bearer {token}"}}
                    sent |= {} if method == "GET" else {"json": body}
                for address in sorted(addresses(route, values))[: None if method == "GET" else 1]:
                    asked = f"{method} {address} {'' if method == 'GET' else search}"
                    if asked in seen:
                        continue
                    seen.add(asked)
                    answer = client.request(method, address, follow_redirects=is_filter, **sent)
                    assert answer.status_code < 500, asked
                    assert not is_filter or values["search"] not in str(answer.url), asked
                    yield asked, answer


def leaks(answered, secrets):
    """What a request itself holds may come back, as in a form's field."""
    return {
        (asked, secret)
        for asked, answer in answered
        for secret in secrets
        if secret in answer.text and secret not in asked
    }


SCOPES = {
    "trials": lambda ours: [ours.trial],
    "wards": lambda ours: [ours.ward],
    "patients": lambda ours: ours.ids[:1],
}


def test_every_kind_of_scope_is_tried():
    assert SCOPES.keys() == Scope.model_fields.keys()


@pytest.mark.parametrize("kinds", [*SCOPES, "trials wards"])
@pytest.mark.slow
def test_no_route_reaches_past_a_scope(stack, patients, kinds):
    ours, neighbour, stranger = patients.values()
    outside = [stranger] if kinds == "trials" else [stranger, neighbour]
    token = stack.token("reviewer", scope={kind: SCOPES[kind](ours) for kind in kinds.split()})

    read = list(answers(stack, token, patients.values()))
    changed = list(answers(stack, token, outside, changing=True))

    assert not leaks(read + changed, [each for one in outside for each in one.names + one.ids])
    assert not [asked for asked, answer in changed if answer.status_code < 400]
    showing = {asked.partition("?")[0] for asked, _ in leaks(read, ours.names + ours.ids)}
    lists = ("/v1/patients", "/v1/screenings", "/patients", "/queue")
    assert showing >= {"POST /v1/patients/search", *(f"GET {path}" for path in lists)}
    for one in outside:
        found = stack.http("POST", "/v1/patients/search", {"search": one.names[1]}, token)
        assert found.json() == {"total": 0, "patients": []}


@pytest.mark.parametrize("role", ["requester", "auditor", "admin"])
def test_without_identify_no_route_names_a_patient(stack, patients, importer, role):
    ours = patients["ours"]
    read = list(answers(stack, importer if role == "admin" else stack.token(role), [ours]))
    assert not leaks(read, ours.names)
    assert leaks(read, ours.ids[:1])


def test_with_identify_each_of_those_names_is_shown(stack, patients):
    ours = patients["ours"]
    read = answers(stack, stack.token("reviewer"), [ours])
    assert {secret for _, secret in leaks(read, ours.names)} == {*ours.names}


def documented():
    """The table of permissions in access.md: who has each, and the routes given for it."""
    text = (REPOSITORY / "docs/operations/reference/access.md").read_text()
    table = re.search(r"^\| Permission .*?\n\n", text, re.DOTALL | re.MULTILINE)[0]
    head, _, *rows = (
        [cell.strip() for cell in row.split("|")[1:-1]] for row in table.split("\n")[:-2]
    )
    for permissions, _, routes, *ticks in rows:
        roles = {role for role, tick in zip(head[3:], ticks, strict=True) if tick}
        yield re.findall(r"`(\w+)`", permissions), roles, re.findall(r"`([A-Z]+) (\S+)`", routes)


def test_the_manual_gives_each_role_the_permissions_that_it_has():
    stated = {each: roles for permissions, roles, _ in documented() for each in permissions}
    assert stated == {name: {*each.token_roles} for name, each in registry().permissions.items()}


def test_each_route_in_the_manual_is_open_to_the_roles_that_it_names_and_no_others(stack):
    tokens = {role: stack.token(role) for role in get_args(TokenRole)}
    for permissions, roles, routes in documented():
        lacking = stack.token("admin", without=permissions)
        for method, path in routes:
            statuses = {
                role: stack.http(method, path, token=token).status_code
                for role, token in (tokens | {"lacking": lacking}).items()
            }
            assert {role for role in statuses if statuses[role] != 403} == roles | {"admin"}, path
