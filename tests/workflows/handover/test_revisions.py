import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.ward import allergy, at, dose, lab, order, pulse, report, stay_with, stored
from tests.workflows.handover.pages import Page, page, snapshot
from vouchline_workflows.handover.roles.handover.domain.window import with_earlier_versions

FIRST = lab("k", 4.1, meta=stored(1, -2))
CORRECTED = lab("k", 5.9, issued=3, status="corrected", meta=stored(2, 3))
ACTIVE = order("heparin", meta=stored(1, -14))
STOPPED = order("heparin", status="stopped", meta=stored(2, 2), note=[{"text": "bled"}])


@pytest.mark.parametrize("issued", [3, -2], ids=["issued again", "issued left as it was"])
def test_a_corrected_result_shows_the_version_known_at_the_cutoff(issued):
    made = page(CORRECTED | {"issued": at(issued)}, FIRST)
    item = made.items["k"]

    assert (item.value, item.source_version, item.flags) == ("4.1 mmol/L", "1", ("revised_since",))
    assert "5.9" not in made.text


@pytest.mark.parametrize("issued", [3, -2])
def test_without_its_history_it_says_that_it_cannot_be_rebuilt(issued):
    made = page(CORRECTED | {"issued": at(issued)})

    assert made.reasons("k") == ["history_unavailable"] and "5.9" not in made.text


def test_a_correction_made_in_time_is_shown():
    item = page(FIRST, CORRECTED | {"issued": at(-1), "meta": stored(2, -1)}).items["k"]
    assert (item.value, item.flags) == ("5.9 mmol/L", ("corrected",))


def test_an_earlier_snapshot_stands_in_for_the_sources_history():
    before = snapshot(stay_with(FIRST, ACTIVE), read_at=0)
    now = snapshot(stay_with(CORRECTED, STOPPED))
    readings = (with_earlier_versions(now.readings[0], before.readings),)

    made = Page(now.model_copy(update={"readings": readings}))

    assert made.items["k"].value == "4.1 mmol/L"
    assert made.items["k"].fetched_at.isoformat() == at(0)
    assert made.items["heparin"].flags == ("revised_since", "no_administration")


def test_an_order_stopped_since_was_active_if_its_history_says_so():
    assert page(ACTIVE, STOPPED).items["heparin"].flags == ("revised_since", "no_administration")
    assert page(STOPPED).reasons("heparin") == ["history_unavailable"]
    assert "bled" not in page(STOPPED).text + page(ACTIVE, STOPPED).text


def test_an_order_stopped_before_the_window_or_written_later_is_only_counted():
    made = page(STOPPED | {"meta": stored(2, -25), "authoredOn": at(-40)}, order("later", 1))

    assert not made.items and made.sections["orders"].left_out == {"earlier": 1, "later": 1}
    assert "orders_changed" in [each.reason for each in made.summary.to_confirm]


def test_voided_records_are_left_out_with_their_earlier_versions():
    void = {"status": "entered-in-error"}
    made = page(
        FIRST,
        CORRECTED | void,
        order("heparin", **void),
        dose("heparin", **void),
        lab("in-a-void-report"),
        report("panel", ["Observation/in-a-void-report"], **void),
        allergy("Latex", verificationStatus={"coding": [{"code": "entered-in-error"}]}),
    )
    assert not made.items


@pytest.mark.parametrize("other", ["a-stay", "z-stay"])
def test_of_copies_that_disagree_about_the_encounter_ours_is_shown_and_flagged(other):
    item = page(lab("k"), lab("k", 9.9, stay=other)).items["k"]
    assert (item.value, item.flags) == ("4.1 mmol/L", ("conflicting_copies",))


def test_a_result_that_was_moved_to_another_encounter_is_left_out():
    assert not page(FIRST, lab("k", stay="other", meta=stored(2, 3))).items


def test_a_missing_unit_is_flagged_and_never_guessed():
    made = page(lab("k", unit=None))
    assert (made.items["k"].value, made.reasons("k")) == ("4.1", ["missing_unit"])


BEFORE = st.integers(-30 * 60, 0).map(lambda minutes: minutes / 60)
AFTER = st.integers(1, 72 * 3600).map(lambda seconds: seconds / 3600)


def _late_records(name, then, later, secret):
    """Each way in which `secret` can arrive after the cutoff, as the versions of a record."""
    said = {"valueQuantity": None, "valueString": f"grew {secret}"}
    flagged = {"interpretation": [{"coding": [{"code": "HH" if secret % 2 else "LL"}]}]}
    part = {"component": [{"code": {"text": "Part"}, "valueQuantity": {"value": secret}}]}
    changed = {"status": "corrected", "meta": stored(2, later)}
    first = lab(name, 1, then, then, meta=stored(1, then))
    inner = lab("inner", secret, then, None)
    period = {"effectiveDateTime": None, "effectivePeriod": {"start": at(then), "end": at(later)}}
    stopped = {"status": "stopped", "statusReason": {"text": f"reason {secret}"}}
    course = {"timing": {"repeat": {"boundsPeriod": {"end": at(then)}}}}
    signs = [{"manifestation": [{"text": f"sign {secret}"}]}]
    return [
        [lab(name, secret, then, later, **flagged)],
        [lab(name, 0, then, later, **said)],
        [lab(name, 0, then, later, **part)],
        [lab(name, secret, later, None)],
        [lab(name, secret, then, None, **period)],
        [lab(name, secret, then, None, meta=stored(1, later))],
        [pulse(name, secret, then) | {"issued": at(later)}],
        [lab(name, secret, then, None), report(f"{name}-r", [f"Observation/{name}"], later)],
        [report(name, ["#inner"], later, contained=[inner])],
        [report(name, ["#inner"], then, contained=[inner | {"issued": at(later)}])],
        [report(name, [], later, conclusion=f"found {secret}")],
        [lab(name, secret, then, then, **changed)],
        [first, lab(name, secret, then, later, **changed)],
        [first, lab(name, secret, then, then, **changed)],
        [first | {"status": "preliminary"}, lab(name, secret, then, later, meta=stored(2, later))],
        [order(name, later, dosageInstruction=[{"text": f"{secret} mg"}])],
        [order(name, then, dosageInstruction=[{"text": f"{secret} mg"}], meta=stored(2, later))],
        [dose(name, later, amount=secret)],
        [dose(name, then, amount=secret, meta=stored(1, later))],
        [dose(name, then, amount=secret, **period)],
        [allergy(name, recordedDate=at(later), reaction=signs)],
        [allergy(name, reaction=signs, meta=stored(2, later), recordedDate=None)],
        [allergy(name, reaction=signs, meta=stored(2, later), lastOccurrence=at(later))],
        [allergy(name, meta=stored(1, then)), allergy(name, reaction=signs, meta=stored(2, later))],
        [allergy(f"drug {secret}", id=name, recordedDate=at(later))],
        [lab(name, secret, then - 30, later, **flagged)],
        [lab(name, secret, then - 30, None, meta={"lastUpdated": at(later)})],
        [lab(name, secret, then, later, category=[{"text": "survey"}])],
        [lab(name, 1, then, then, note=[{"text": f"now {secret}", "time": at(later)}])],
        [lab(name, 1, then, then, note=[{"text": f"now {secret}"}], meta=stored(2, later))],
        [order(name, then, meta=stored(2, later), **stopped)],
        [order(name, then, meta=stored(1, then)), order(name, meta=stored(2, later), **stopped)],
        [order(name, -40, meta=stored(2, later), dosageInstruction=[course], **stopped)],
        [allergy(name, reaction=[signs[0] | {"onset": at(later)}], meta={"versionId": "1"})],
    ]


WAYS = st.integers(0, len(_late_records("x", -1, 1, 1)) - 1)


@settings(max_examples=250, deadline=None, database=None)
@given(st.lists(st.tuples(WAYS, BEFORE, AFTER), min_size=1, max_size=4))
def test_nothing_that_came_after_the_cutoff_changes_the_page(late):
    def with_secret(secret):
        records = [
            each
            for number, (way, then, later) in enumerate(late)
            for each in _late_records(f"r{number}", then, later, secret)[way]
        ]
        return page(lab("sodium", 138), *records, read_at=100)

    one, other = with_secret(7654321), with_secret(9876540)

    assert one.text == other.text
    assert one.items["sodium"].value == "138 mmol/L"
