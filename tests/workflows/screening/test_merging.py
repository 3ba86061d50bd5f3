"""What a stored record becomes when another file of the same patient arrives."""

from dataclasses import replace
from datetime import UTC, datetime
from itertools import permutations

import pytest

from tests.clinical.readers.samples import about, bundle, patient
from vouchline_clinical.fhir.chart import Chart
from vouchline_clinical.inputs.arrivals import Arrival, parse_arrival, referred_to
from vouchline_shared.errors import InputError
from vouchline_workflows.screening.models.artifacts import Changes
from vouchline_workflows.screening.roles.intake.combining import Part, combined
from vouchline_workflows.screening.roles.intake.gaps import after_loss
from vouchline_workflows.screening.roles.intake.history import History
from vouchline_workflows.screening.roles.intake.merging import (
    DEATH_KEPT,
    NOT_REPLACED,
    less_deleted,
    merged,
)
from vouchline_workflows.screening.roles.intake.moved_resources import has_moved

ANN = patient(birthDate="1960-02-03", gender="female")
DEAD = ANN | {"deceasedDateTime": "2025-01-01"}
STROKE = about("Patient/p", "stroke", code={"text": "Stroke"}, recordedDate="2024-05-01")
GOUT = about("Patient/p", "gout", code={"text": "Gout"}, recordedDate="2020-01-01")
JANUARY, JUNE, JULY = (f"2025-{month}-01T00:00:00Z" for month in ("01", "06", "07"))


def lab(value, **fields):
    return about("Patient/p", "a1c", "Observation", valueQuantity={"value": value}, **fields)


def file(*entries, deleted=(), **said):
    made = bundle(*entries)
    made["entry"] += [{"request": {"method": "DELETE", "url": each}} for each in deleted]
    return {"bundle": made} | said


def after(*files):
    record, history = None, History()
    for each in files:
        result = merged(record, history, parse_arrival(each), each.get("mode", "merge"))
        record, history = result.record, result.history
    return result


def value(result):
    return result.record.resources["Observation/a1c"]["valueQuantity"]["value"]


def test_what_a_complete_looking_file_lacks_is_a_lead_until_it_comes_again():
    whole, part = file(ANN, STROKE, GOUT), file(ANN, GOUT, lab(7))
    result = after(whole, part)
    assert result.record.resources["Condition/stroke"] == STROKE
    assert result.record.unconfirmed == ("Condition/stroke",)
    assert result.changes == Changes(added=1, lacking=1)
    assert after(whole, part, file(STROKE)).record.unconfirmed == ()


@pytest.mark.parametrize(
    "second",
    [file(ANN), file(patient()), file(lab(7)), file(ANN, lab(7), delta=True)]
    + [file(ANN, lab(7), types=["Patient", "Observation"])],
)
def test_a_lone_patient_or_a_delta_takes_nothing_away(second):
    record = after(file(ANN, STROKE), second).record
    assert (record.resources["Patient/p"], record.resources["Condition/stroke"]) == (ANN, STROKE)
    assert record.unconfirmed == ()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            file(ANN, lab(1, meta={"lastUpdated": JANUARY})),
            file(ANN, lab(2, meta={"lastUpdated": JUNE})),
        ),
        (file(ANN, lab(1, meta={"versionId": "9"})), file(ANN, lab(2, meta={"versionId": "10"}))),
        (file(ANN, lab(1), exported_at=JANUARY), file(ANN, lab(2), exported_at=JUNE)),
        (file(ANN, lab(1), exported_at=JANUARY), file(ANN, lab(2, meta={"lastUpdated": JUNE}))),
        (file(ANN, lab(1, issued=JANUARY)), file(ANN, lab(2, issued=JUNE))),
        (file(ANN, lab(1, status="preliminary")), file(ANN, lab(2, status="final"))),
        (file(ANN, GOUT, lab(1)), file(ANN, GOUT, STROKE, lab(2))),
    ],
)
def test_the_later_version_wins_in_any_order(old, new):
    forwards, backwards = after(old, new), after(new, old)
    assert value(forwards) == 2
    assert (forwards.record, backwards.changes) == (backwards.record, Changes(older=1))


def test_with_nothing_to_go_by_the_last_import_wins_unless_it_is_a_repeat():
    first, second = file(ANN, lab(1)), file(ANN, lab(2))
    assert (value(after(first, second)), value(after(first, second, first))) == (2, 2)
    assert value(after(first, second, first | {"mode": "replace"})) == 1


def test_dated_exports_give_one_record_whatever_their_order_and_however_often():
    files = [
        file(ANN, GOUT, STROKE, lab(1), exported_at=JANUARY),
        file(DEAD, GOUT, lab(2), exported_at=JUNE),
        file(DEAD, lab(3), exported_at=JULY, delta=True),
    ]
    wanted = after(*files).record
    assert (wanted.unconfirmed, wanted.resources["Patient/p"]) == (("Condition/stroke",), DEAD)
    for order in permutations(files):
        assert after(*order).record == after(*order, *order).record == wanted


@pytest.mark.parametrize("mode", ["merge", "replace"])
@pytest.mark.parametrize(
    ("dead", "alive"),
    [
        (DEAD, ANN),
        (DEAD | {"meta": {"versionId": "2"}}, ANN | {"meta": {"versionId": "1"}}),
        (
            DEAD | {"meta": {"versionId": "2"}},
            ANN | {"meta": {"versionId": "1"}, "deceasedBoolean": False},
        ),
    ],
)
def test_only_a_later_version_brings_a_dead_patient_back(mode, dead, alive):
    result = after(file(dead, GOUT), file(alive, GOUT, STROKE, mode=mode))
    person = result.record.resources["Patient/p"]
    assert (person["deceasedDateTime"], person.get("deceasedBoolean")) == ("2025-01-01", None)
    assert DEATH_KEPT in result.notices
    assert result.record.unconfirmed == () or "meta" in dead


def test_a_later_export_that_is_silent_on_a_death_leaves_it():
    files = [file(DEAD, GOUT, exported_at=JANUARY), file(patient(), GOUT, exported_at=JUNE)]
    for order in (files, files[::-1]):
        assert "deceasedDateTime" in after(*order).record.resources["Patient/p"]


def test_a_death_that_was_recorded_in_error_can_be_corrected():
    by_version = [file(each | {"meta": {"versionId": n}}) for each, n in ((DEAD, "1"), (ANN, "2"))]
    by_hand = [file(DEAD), file(ANN | {"deceasedBoolean": False}, mode="replace")]
    by_time = [
        file(DEAD, exported_at=JUNE),
        file(ANN | {"deceasedBoolean": False}, exported_at=JULY),
    ]
    for files in (by_version, by_hand, by_time, by_time[::-1]):
        assert "deceasedDateTime" not in after(*files).record.resources["Patient/p"]


def test_what_was_deleted_stays_deleted_until_a_later_export_has_it():
    whole = file(ANN, STROKE, GOUT, exported_at=JANUARY)
    deletion = file(deleted=["https://x.example/fhir/Condition/stroke"], exported_at=JUNE)
    assert after(whole, deletion).changes == Changes(removed=1)
    assert "Condition/stroke" not in after(whole, deletion, whole).record.resources
    again = file(STROKE, exported_at=JULY)
    assert "Condition/stroke" in after(whole, deletion, again, deletion).record.resources


def test_replacing_drops_what_is_lacking_but_never_for_a_delta():
    whole = file(ANN, STROKE, GOUT)
    assert [*after(whole, file(ANN, GOUT, mode="replace")).record.resources] == [
        *("Patient/p", "Condition/gout")
    ]
    result = after(whole, file(lab(7), mode="replace"))
    assert (len(result.record.resources), result.notices) == (4, (NOT_REPLACED,))


def test_a_fetch_replaces_only_the_types_that_it_read_whole():
    whole = file(ANN, STROKE, lab(7), about("Patient/p", "x", "Procedure"))
    gaps = [{"kind": "withheld", "resource_type": "Condition"}]
    record = after(whole, file(ANN, mode="fetch", unavailable=["Observation"], gaps=gaps)).record
    assert [*record.resources] == ["Patient/p", "Condition/stroke", "Observation/a1c"]
    assert (record.unconfirmed, record.unavailable) == (("Condition/stroke",), ("Observation",))
    assert after(whole, file(ANN, unavailable=["Observation"]), file(GOUT)).record.unavailable


def drug(name, medication, order, **ids):
    reference = {"medicationReference": {"reference": medication}}
    request = {"resourceType": "MedicationRequest", "subject": {"reference": "Patient/p"}}
    return [
        (medication, {"resourceType": "Medication", "code": {"text": name}} | ids),
        (order, request | reference | ids),
    ]


def ordered(record):
    chart = Chart(record)
    orders = chart.of_type("MedicationRequest")
    found = (chart.resolve(each, each.content["medicationReference"]) for each in orders)
    return sorted(each.content["code"]["text"] for each in found)


def test_resources_without_ids_are_known_again_under_new_addresses():
    first, second = (
        file(
            ANN,
            *drug("Warfarin", f"urn:uuid:{n}1", f"urn:uuid:{n}2"),
            *drug("Aspirin", f"urn:uuid:{n}3", f"urn:uuid:{n}4"),
        )
        for n in "ab"
    )
    assert after(first, second).record == after(first).record


def test_files_that_number_their_entries_afresh_lose_nothing():
    first, second = (
        file(ANN, about("Patient/p", "1", code={"text": each})) for each in ("Stroke", "Gout")
    )
    record = after(first, second, second).record
    assert [each["code"]["text"] for each in [*record.resources.values()][1:]] == ["Stroke", "Gout"]
    assert after(first, second | {"delta": True}).record.unconfirmed == ("Condition/1",)
    first, second = (
        file(ANN, *drug(each, "resource:1", "resource:2")) for each in ("Warfarin", "Aspirin")
    )
    assert ordered(after(first, second).record) == ["Aspirin", "Warfarin"]
    assert ordered(after(first, second, first, second).record) == ["Aspirin", "Warfarin"]


def test_a_drug_that_comes_alone_reaches_the_stored_order_if_it_is_known_to_be_later():
    warfarin, _ = drug("Warfarin", "Medication/1", "", id="1")
    aspirin, order = drug("Aspirin", "Medication/1", "", id="1")

    def given(*stored, at):
        first, alone = (
            after(file(ANN, *stored, exported_at=JUNE)),
            parse_arrival(file(warfarin, exported_at=at)),
        )
        part = Arrival(referred_to(first.record, alone.shared), (), True, alone.exported_at)
        return ordered(merged(first.record, first.history, part, "merge").record)

    assert given(aspirin, order, at=JULY) == given(order, at=None) == ["Warfarin"]
    assert given(aspirin, order, at=JANUARY) == ["Aspirin"]
    with pytest.raises(InputError, match="which is later"):
        given(aspirin, order, at=None)


def gaps(*files):
    record = after(*files).record
    return {gap.resource_type: gap.kind for gap in record.gaps} | dict.fromkeys(
        record.unattributed, "unattributed"
    )


def test_what_no_export_has_given_whole_is_a_gap_until_one_does():
    asked = file(ANN, GOUT, types=["Patient", "Condition"], exported_at=JUNE)
    since = file(ANN, GOUT, delta=True, exported_at=JUNE)
    assert gaps(asked)["MedicationRequest"] == "not_offered" and "Condition" not in gaps(asked)
    assert gaps(since, file(lab(7), exported_at=JULY))["Observation"] == "withheld"
    assert gaps(since, file(ANN), file(ANN, GOUT)) == gaps(since)
    assert gaps(asked).keys() - gaps(asked, file(lab(7), types=["Observation"])).keys() == {
        "Observation"
    }
    for partial in (asked, since):
        for whole in (file(ANN, GOUT, exported_at=JANUARY), file(ANN, GOUT, STROKE)):
            assert gaps(partial, whole) == gaps(whole, partial) == {}


@pytest.mark.parametrize(
    "flaw",
    [
        {"resourceType": "OperationOutcome", "lacking": ["Procedure"]},
        {"resourceType": "Procedure", "subject": {"display": "Unknown"}},
    ],
)
def test_a_deltas_flaw_stays_until_it_comes_whole_or_a_later_export_does(flaw):
    files = file(ANN, GOUT, exported_at=JANUARY), file(STROKE, flaw, exported_at=JUNE)
    for other in (
        files[0],
        file(lab(7), exported_at=JULY),
        file(deleted=["Condition/gout"], exported_at=JUNE),
    ):
        assert [*gaps(*files, other)] == ["Procedure"]
    assert gaps(*files, file(STROKE, exported_at=JUNE)) == {}
    assert gaps(*files, file(ANN, GOUT, exported_at=JULY)) == {}


def test_a_deletion_that_comes_before_its_older_addition_holds():
    whole, added = file(ANN, GOUT, exported_at=JANUARY), file(STROKE, exported_at=JUNE)
    deletion = file(ANN, deleted=["Condition/stroke"], exported_at=JULY)
    for order in ((whole, deletion, added), (deletion, added, whole)):
        assert "Condition/stroke" not in after(*order).record.resources
    for at, stays in ((JANUARY, True), (JULY, False)):
        result = less_deleted(
            after(whole, added), {"Condition/stroke": datetime.fromisoformat(at).timestamp()}
        )
        assert ("Condition/stroke" in result.record.resources) is stays


MOVED = STROKE | {"subject": {"reference": "Patient/q"}}


@pytest.mark.parametrize(
    ("arriving", "has_source", "moved"),
    [
        (file(MOVED, exported_at=JULY), False, True),
        (file(MOVED), True, True),
        (file(MOVED, exported_at=JANUARY), True, False),
        (file(MOVED), False, None),
        (file(MOVED | {"code": {"text": "Acne"}}, exported_at=JULY), True, None),
        (file(patient("q"), MOVED, exported_at=JULY), True, None),
    ],
)
def test_a_resource_that_moved_is_told_from_one_that_shares_its_id(arriving, has_source, moved):
    held = after(file(ANN, STROKE, exported_at=JUNE))
    found = has_moved(
        "Condition/stroke",
        parse_arrival(arriving),
        held.record,
        held.history,
        has_source=has_source,
    )
    assert found is moved


def test_what_moved_away_is_a_lead_until_a_later_export_moves_it_back():
    whole = file(ANN, STROKE, exported_at=JANUARY)
    result = after(whole)
    away = replace(
        parse_arrival(file(deleted=["Flag/1"], exported_at=JUNE)), refiled=("Condition/stroke",)
    )
    for each, is_lead in (
        (away, True),
        (parse_arrival(whole), True),
        (parse_arrival(file(STROKE, exported_at=JULY)), False),
    ):
        result = merged(result.record, result.history, each, "merge")
        assert result.record.unconfirmed == ("Condition/stroke",) * is_lead


def parts(*files):
    now = datetime.now(UTC)
    return [Part(parse_arrival(each).record, None, now) for each in files]


def test_two_charts_that_number_alike_keep_their_own_drugs_and_either_ones_death():
    north = file(ANN, *drug("Warfarin", "Medication/1", "", id="1"))
    south = file(DEAD | {"gender": "male"}, *drug("Aspirin", "Medication/1", "", id="1"))
    record = combined(parts(north, south))
    assert ordered(record) == ["Aspirin", "Warfarin"]
    assert record.resources["Patient/p"] == DEAD | {"gender": "unknown"}


def test_a_replaced_patients_silence_says_nothing_until_their_successor_is_there():
    link = [{"type": "replaced-by", "other": {"reference": "Patient/q"}}]
    old, new = file(ANN | {"link": link}, STROKE), file(patient("q"))
    assert "Condition" in combined(parts(old)).unavailable
    record = combined(parts(old, new))
    assert (record.patient, record.unavailable) == ("Patient/q", ())
    assert record.resources["Condition/stroke"]["subject"] == {"reference": "Patient/q"}


def test_of_merged_notes_an_edit_replaces_and_another_note_is_added():
    texts = ("A man of 60 with gout and asthma.", "A man of 60 with gout and eczema.", "Stroke.")
    notes = parts(*({"note": each, "source_id": "n"} for each in texts))
    assert combined(notes).note == "A man of 60 with gout and eczema.\n\nStroke."


def losing(result, lost, at):
    record, history = after_loss(
        result.record, result.history, lost, at and datetime.fromisoformat(at).timestamp()
    )
    return replace(result, record=record, history=history)


def then(result, content):
    return merged(result.record, result.history, parse_arrival(content), "merge")


def test_a_loss_of_anybodys_stays_until_its_export_comes_whole_or_a_later_one_does():
    stored = after(file(ANN, GOUT, exported_at=JANUARY))
    hit = losing(stored, ["Condition"], JUNE)
    assert hit.record.unattributed == ("Condition",)
    assert losing(hit, ["Condition"], JUNE) == hit
    for other in (losing(hit, [], JULY), then(hit, file(lab(7), exported_at=JULY))):
        assert other.record.unattributed == ("Condition",)
    assert losing(hit, [], JUNE) == stored
    assert then(hit, file(ANN, GOUT, exported_at=JULY)).record == stored.record
    assert (
        losing(after(file(ANN, GOUT, exported_at=JULY)), ["Condition"], JUNE).record
        == stored.record
    )


@pytest.mark.parametrize("at", [JUNE, JULY, None])
def test_a_whole_copy_fills_no_other_gap(at):
    flaw = {"resourceType": "Condition", "subject": {"display": "Unknown"}}
    flawed = after(file(ANN, GOUT, exported_at=JANUARY), file(STROKE, flaw, exported_at=at))
    assert losing(losing(flawed, ["Condition"], JUNE), [], JUNE).record == flawed.record
