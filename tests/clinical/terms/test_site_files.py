import json

import pytest

from tests.support.data import DATA, needs_data
from vouchline_clinical.terms.loading import load_terms
from vouchline_shared.errors import InputError

TABLE = """\
concept,parent,system,code,synonym,look_back_days
creatinine,,urn:lab,KREA,Kreatinin,30
type 2 diabetes,,urn:problems,D-2,sugar sickness,
zorblatinib,tyrosine kinase inhibitor,,,ZB-101,
"""
SSSOM = """\
# curie_map:
#   LOCAL: https://example.org/codes/
subject_id\tpredicate_id\tobject_id\tpredicate_modifier
LOCAL:1\tskos:exactMatch\tMONDO:0005148
LOCAL:2\tskos:broadMatch\tMONDO:0005148
LOCAL:3\tskos:narrowMatch\tMONDO:0005148
LOCAL:4\tskos:exactMatch\tMONDO:0005148\tNot
LOCAL:5\tskos:exactMatch\tLOINC:2160-0
"""
T2DM = "MONDO:0005148"


@pytest.fixture
def load(tmp_path):
    def load(content, name="site.csv", encoding="utf-8"):
        path = tmp_path / name
        path.write_text(content if isinstance(content, str) else json.dumps(content), encoding)
        return load_terms([path])

    return load


def value_set(title="Type 2 diabetes", **parts):
    return {"resourceType": "ValueSet", "id": "vs", "title": title, **parts}


def listing(*codes):
    return [{"system": "urn:x", "concept": [{"code": code} for code in codes]}]


def test_a_table_adds_codes_synonyms_concepts_and_look_backs(load, terms):
    site = load(TABLE)
    assert site.coded("measurement", [("urn:lab", "KREA")], []) == ("creatinine",)
    assert site.analyte("creatinine").look_back_days == 30
    disease, drug = site.mentions("sugar sickness, on ZB-101")
    assert disease.concept.id == T2DM
    assert site.is_a(drug.concept.id, site.named("TKI").id)
    assert terms.mentions("sugar sickness") == []


def test_the_version_follows_content_and_not_layout(load, terms):
    header, *rows = TABLE.replace(",", ";").splitlines()
    exported = "\r\n".join(["Our codes;;", "", header.upper(), *reversed(rows), ";;;;;"])
    version = load(TABLE).version
    assert load(exported, "other.csv", "utf-16").version == version
    assert len({version, terms.version, load(TABLE.replace("30", "31")).version}) == 3


def test_sssom_takes_only_codes_that_imply_the_concept(load, caplog):
    site = load(SSSOM, "map.sssom.tsv")
    found = [site.coded("condition", [("https://example.org/codes", c)], []) for c in "1234"]
    assert found == [(T2DM,), (T2DM,), (), ()]
    assert site.coded("measurement", [("https://example.org/codes", "5")], []) == ("creatinine",)
    assert "skipped 1 mappings whose code is broader" in caplog.text


def test_a_value_set_honours_excludes(load):
    site = load(value_set(compose={"include": listing("a", "b"), "exclude": listing("b")}))
    assert [site.coded("condition", [("urn:x", code)], []) for code in "ab"] == [(T2DM,), ()]


def test_a_bundle_of_expanded_value_sets(load):
    nested = {"abstract": True, "code": "g", "contains": [{"system": "urn:x", "code": "a"}]}
    entry = {"resource": value_set(expansion={"contains": [nested]})}
    site = load({"resourceType": "Bundle", "entry": [entry]})
    assert site.coded("condition", [("urn:x", "a")], []) == (T2DM,)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no header found"),
        ("concept,synonym\n\nno such thing,x\n", "line 3: no concept has the id or name"),
        ("concept,synonyms\nasthma,x\n", "line 1: unknown column 'synonyms'; did you mean"),
        ("concept,system,code\nasthma,,1\n", "line 2: a code and its system go together"),
        ("concept,system,code\nasthma,sct,1.32281E+14\n", "line 2: a spreadsheet rounded"),
        ("concept,synonym\nasthma,a,b\n", "line 2: the row has more cells"),
        ('concept,synonym\nasthma,"open\n', "after line 1: a quotation mark"),
        ("concept,look_back_days\nalt,soon\n", "line 2: look_back_days is 'soon'"),
        ("concept,look_back_days\nasthma,9\n", "line 2: only a measurement has a look-back"),
        ("concept,system,code\nalt,x,1\nast,x,1\n", "line 3: the code '1' already stands for alt"),
        ("concept,parent\ncancer,melanoma\n", "line 2: 'cancer' is already known"),
        ("subject_id\tpredicate_id\tobject_id\nA:1\tskos:exactMatch\tB:2\n", "line 2: neither"),
        ('{"resourceType":\n', "line 2: not valid JSON"),
        ({"resourceType": "Patient"}, "holds no FHIR ValueSet"),
        (value_set(compose={"include": [{"filter": [{}]}]}), "ValueSet vs: compose.include[0]"),
        (value_set("Our cohort", compose={"include": listing("a")}), "'Our cohort'"),
    ],
)
def test_a_bad_file_is_named_with_place_and_cause(load, content, message):
    with pytest.raises(InputError) as raised:
        load(content)
    assert "site.csv" in str(raised.value)
    assert message in str(raised.value)


def test_a_missing_file(tmp_path):
    with pytest.raises(InputError, match="absent.csv: the file can't be read"):
        load_terms([tmp_path / "absent.csv"])


@needs_data
def test_mondos_own_snomed_mappings_load(terms):
    site = load_terms([DATA / "terminology/mondo/mondo_exactmatch_sctid.sssom.tsv.gz"])
    coding = [("http://snomed.info/sct", "386584007")]
    assert terms.coded("condition", coding, []) == ()
    assert site.coded("condition", coding, []) == (site.named("adrenal insufficiency").id,)
