import pytest

from tests.clinical.readers.samples import bundle, document, lines, saved, study, trials_in
from tests.support.data import DATA, needs_data
from vouchline_clinical.inputs import json_scanner, read_trials
from vouchline_clinical.inputs.trials import parse_trial
from vouchline_contracts.views.trials import Duration, Site
from vouchline_shared.errors import InputError

TWO = [study(1), study(2)]
LAYOUTS = {
    "array": document(TWO),
    "indented array": document(TWO, indent=1),
    "page": document({"totalCount": 2, "studies": TWO, "nextPageToken": "x"}),
    "indented page": document({"studies": TWO}, indent=1),
    "lines": lines(*TWO),
    "lines with gaps": b"\n" + lines(TWO[0]) + b"\n\xef\xbb\xbf" + document(TWO[1]),
    "a page a line": lines({"studies": TWO[:1]}, {"studies": []}, {"studies": TWO[1:]}),
    "end to end": document(TWO[0], indent=1) + document(TWO[1], indent=1),
}
LEGACY = """<?xml version="1.0" encoding="UTF-8"?>
<clinical_study>
  <id_info><nct_id>NCT90000001</nct_id></id_info>
  <brief_title>Gout &amp; diet</brief_title>
  <overall_status>Active, not recruiting</overall_status>
  <phase>Phase 1/Phase 2</phase>
  <study_type>Observational [Patient Registry]</study_type>
  <condition>Gout</condition>
  <eligibility>
    <criteria><textblock>
        Inclusion Criteria:&#xD;
&#xD;
          -  Urate &gt; 7 mg/dL&#xD;
    </textblock></criteria>
    <gender>Both</gender><minimum_age>6 Months</minimum_age><maximum_age>N/A</maximum_age>
    <healthy_volunteers>Accepts Healthy Volunteers</healthy_volunteers>
  </eligibility>
  <location>
    <facility><name>Clinic</name><address><city>Oslo</city></address></facility>
    <status>Not yet recruiting</status>
  </location>
  <last_update_posted type="Estimate">June 4, 2005</last_update_posted>
</clinical_study>"""


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_json_layout_gives_the_same_versions(tmp_path, layout):
    trials, rejections = trials_in(saved(tmp_path, "export", LAYOUTS[layout]))
    assert [trial.version for trial in trials] == [parse_trial(each).version for each in TWO]
    assert rejections == []


@pytest.mark.parametrize("chunk", [1, 7, 64])
def test_a_record_may_straddle_any_read(tmp_path, monkeypatch, chunk):
    monkeypatch.setattr(json_scanner, "_CHUNK", chunk)
    data = b"[\n" + document([*TWO, study(3, genderBased=True, minimumAge=12.5)], indent=1)[1:]
    trials, rejections = trials_in(saved(tmp_path, "a.json", data))
    assert (len(trials), trials[-1].minimum_age.amount, rejections) == (3, 12.5, [])


def test_a_syntax_error_far_into_an_array_names_its_line(tmp_path):
    data = b"[\n" + b",\n".join([*map(document, map(study, range(400))), b'{"a" 1}]'])
    trials, [rejection] = trials_in(saved(tmp_path, "a.json", data))
    assert len(trials) == 400
    assert rejection.where.endswith("line 402, record 401")


def test_an_item_holds_only_what_is_parsed(tmp_path):
    [item] = read_trials([saved(tmp_path, "a.json", document(study()))])
    assert list(item.content) == ["protocolSection"]
    assert "outcomesModule" not in item.content["protocolSection"]


def test_a_changed_criterion_is_a_new_version_but_line_ends_are_not():
    versions = [parse_trial(study(eligibilityCriteria=t)).version for t in ("a\nb", "a\r\nb", "a")]
    assert versions[0] == versions[1] != versions[2]


@pytest.mark.parametrize("name", ["a.jsonl", "export"])
def test_bad_lines_are_named_and_the_counts_add_up(tmp_path, name):
    data = b'{"protocolSection": {"x\n' + lines(study(1), 7, study(2, sex="?"), {}, study(3))
    trials, rejections = trials_in(saved(tmp_path, name, data))
    assert len(trials) == 2
    assert [each.where.rpartition(" ")[2] for each in rejections] == ["1", "3", "4", "5"]
    assert "sex" in rejections[2].why


def test_a_cut_off_array_keeps_its_whole_studies(tmp_path):
    trials, [rejection] = trials_in(saved(tmp_path, "a.json", document(TWO)[:-50]))
    assert len(trials) == 1
    assert rejection.where.endswith("record 2")


def test_a_record_with_modules_missing_is_unbounded_and_not_recruiting():
    trial = parse_trial({"protocolSection": {"identificationModule": {"nctId": "nct90000001"}}})
    assert (trial.trial_id, trial.status, trial.sex) == ("NCT90000001", "UNKNOWN", "all")
    assert trial.minimum_age is trial.maximum_age is None


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ({"protocolSection": {}}, "no nctId"),
        ({"protocolSection": {"eligibilityModule": "adults"}}, "eligibilityModule"),
        (study(minimumAge="grown up"), "minimumAge"),
        (study(eligibilityCriteria=["a"]), "eligibilityCriteria"),
        (bundle(), "FHIR"),
    ],
)
def test_a_bad_study_names_its_field(content, cause):
    with pytest.raises(InputError, match=cause):
        parse_trial(content)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_legacy_xml_reads_as_api_v2(tmp_path, encoding):
    [trial], _ = trials_in(saved(tmp_path, "a.xml", LEGACY.encode(encoding)))
    assert (trial.title, trial.status) == ("Gout & diet", "ACTIVE_NOT_RECRUITING")
    assert (trial.phases, trial.study_type) == (("PHASE1", "PHASE2"), "OBSERVATIONAL")
    assert trial.criteria_text == "Inclusion Criteria:\n\n  -  Urate > 7 mg/dL"
    assert (trial.minimum_age, trial.maximum_age) == (Duration(amount=6, unit="months"), None)
    assert (trial.sex, trial.healthy_volunteers, trial.last_updated) == ("all", True, "2005-06-04")
    assert trial.sites == (Site(facility="Clinic", city="Oslo", status="NOT_YET_RECRUITING"),)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (LEGACY[:300], "not valid XML"),
        ('<!DOCTYPE a [<!ENTITY b "c">]><clinical_study>&b;</clinical_study>', "entities"),
        ("<html></html>", "no <clinical_study>"),
        ("NCT Number,Study Title\nNCT90000001,Gout\n", "choose JSON"),
        ('sep=;\n"Rank";"NCT Number";"Study Title"\n', "choose JSON"),
    ],
)
def test_other_exports_are_refused_with_the_cause(tmp_path, text, cause):
    trials, [rejection] = trials_in(saved(tmp_path, "export", text))
    assert trials == []
    assert cause in rejection.why


@needs_data
def test_each_form_of_the_registry_is_read():
    trials, [rejection] = trials_in(DATA / "trials" / "forms")
    assert len(trials) == 49
    assert rejection.where.endswith("website_no_criteria.csv")
