import gzip
from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.clinical.readers.samples import (
    about,
    bundle,
    document,
    lines,
    patient,
    patients_in,
    saved,
    study,
    tarred,
    trials_in,
    write,
    zipped,
)
from tests.clinical.readers.spoiling import spoiled
from vouchline_clinical.inputs.patients import identity_traits, parse_patient
from vouchline_clinical.inputs.trials import parse_trial
from vouchline_shared.errors import InputError

quick = settings(max_examples=60, deadline=None, database=None)
RECORD = bundle(
    ("urn:uuid:1", patient(name=[{"given": ["A"]}], identifier=[{"value": "1"}], meta={"tag": []})),
    about("urn:uuid:1", medicationReference={"reference": "Medication/m"}),
    {"resourceType": "Medication", "id": "m", "ingredient": [{"itemReference": {}}]},
)
PROTOCOL = {"id": "A", "sex": "all", "inclusion": ["a", {"b": ["c"]}], "sites": [{"city": "Oslo"}]}
BOTH = lines(study(), RECORD)


@quick
@given(spoiled(RECORD))
def test_any_bundle_gives_a_record_or_an_input_error(content):
    with suppress(InputError):
        record = parse_patient({"bundle": content})
        assert record.resources[record.patient]["resourceType"].strip() == "Patient"
        assert all(identity_traits(record).values())


@quick
@given(st.sampled_from([study(), PROTOCOL]).flatmap(spoiled).filter(lambda v: isinstance(v, dict)))
def test_any_mapping_gives_a_trial_or_an_input_error(content):
    with suppress(InputError):
        assert len(parse_trial(content).version) == 16


@quick
@given(
    st.sampled_from([BOTH, gzip.compress(BOTH, mtime=0), zipped({"a": BOTH}), tarred({"a": BOTH})]),
    st.integers(0, 1500),
    st.integers(0, 20),
    st.binary(max_size=4),
)
def test_a_damaged_file_never_costs_its_neighbours(tmp_path_factory, data, start, length, noise):
    start %= len(data)
    files = {
        "a": data[:start] + noise + data[start + length :],
        "b": document(study(2)),
        "c": "Gout",
    }
    folder = write(tmp_path_factory.mktemp("damaged"), files)
    assert trials_in(folder)[0][-1].trial_id == "NCT90000002"
    assert "Gout" in [record.note for record in patients_in(folder)[0]]


@quick
@given(st.lists(st.sampled_from("abcx"), max_size=8), st.booleans(), st.randoms())
def test_each_resource_reaches_its_own_patient_or_is_reported(
    tmp_path_factory, owners, as_lines, random
):
    resources = [patient(who) for who in "abc"]
    resources += [about(f"Patient/{who}", f"{who}{n}") for n, who in enumerate(owners)]
    random.shuffle(resources)
    data = lines(*resources) if as_lines else document(bundle(*resources))
    records, rejections = patients_in(saved(tmp_path_factory.mktemp("mixed"), "export", data))
    assert {record.source_id: set(list(record.resources)[1:]) for record in records} == {
        who: {f"Condition/{who}{n}" for n, owner in enumerate(owners) if owner == who}
        for who in "abc"
    }
    reported = sum(int(each.why.split()[2]) for each in rejections)
    assert reported == owners.count("x")
