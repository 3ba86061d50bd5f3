from functools import cache

import numpy as np
import pytest

from tests.support.data import needs_data
from tests.workflows.research.spoilings import BEFORE_THE_FIT, SPOILINGS
from tests.workflows.research.studies import PUBLIC, Gated, invented, public
from vouchline_workflows.research.study.artifacts import MethodSpec
from vouchline_workflows.research.study.changes import changes_since
from vouchline_workflows.research.study.contract import Method

real = cache(public)


@pytest.fixture
def study():
    return invented()


@pytest.mark.parametrize("name", BEFORE_THE_FIT)
def test_a_spoiled_study_stops_at_the_right_gate_with_the_right_finding(study, name):
    spoiling = SPOILINGS[name]
    spoiling.apply(study)

    doubts = Gated(study).doubts

    assert doubts[0][0] == spoiling.gate
    found = [
        each for _, each in doubts if (each.check, each.status) == (spoiling.check, spoiling.status)
    ]
    assert spoiling.says in found[0].message


def test_a_clean_study_raises_no_doubt(study):
    gated = Gated(study)
    assert (gated.doubts, gated.plan.contrast) == ([], ("group", "treated", "control"))


@needs_data
@pytest.mark.parametrize("name", PUBLIC)
def test_the_public_studies_raise_no_doubt(name):
    assert Gated(real(name)).doubts == []


@needs_data
def test_infection_is_aliased_with_time():
    study = real("GSE96870").copy()
    study.constraints["design_formula"] = "~infection+time"

    ((gate, finding),) = Gated(study).doubts

    assert (gate, finding.check, finding.status) == ("method", "rank", "blocked")
    assert "time Day0: 7 NonInfected, 0 InfluenzaA" in finding.message


@pytest.mark.parametrize(
    ("name", "remedy"),
    [
        ("duplicate_gene", {"duplicate_genes": "sum"}),
        ("numeric_batch", {"column_types": {"batch": "factor"}}),
        ("pairing_ignored", {"design_formula": "~ donor + group"}),
        ("threshold_without_a_reason", {"reasons": {"alpha": "A screen."}}),
        ("copied_sample", {"exclude_samples": {"control2": "A copy."}}),
        ("sample_missing_from_sheet", {"exclude_samples": {"control1": "Unlabelled."}}),
    ],
)
def test_what_a_finding_advises_settles_it(study, name, remedy):
    SPOILINGS[name].apply(study)
    study.constraints.update(remedy)
    assert Gated(study).doubts == []


def test_estimated_counts_pass_when_declared_and_tpm_never_does(study):
    study.constraints["counts"] = "estimated"
    study.counts = study.counts + 0.25
    assert Gated(study).doubts == []
    SPOILINGS["tpm"].apply(study)
    assert "TPM" in Gated(study).said


def test_identifiers_are_never_repeated_and_pass_as_patient_data(study):
    SPOILINGS["record_numbers"].apply(study)
    assert "7700100" not in Gated(study).said
    study.contract["patient_data"] = True
    assert Gated(study).doubts == []


def test_a_change_after_results_were_seen_needs_a_reason(study):
    assert "when results were last seen" in Gated(study, {"design_formula": "~group"}).said


@pytest.mark.parametrize(
    ("before", "said"),
    [
        ({"parameters": {"min_samples": "6", "seed": "1"}}, "min_samples was 6 when"),
        ({"parameters": {"seed": "1"}}, "min_samples was not set when"),
        ({"contrast": ("group", "a", "b")}, "contrast was [group, a, b] when"),
        ({"column_types": {"age": "factor"}}, "column_types.age was factor when"),
    ],
)
def test_a_changed_parameter_is_named_with_its_earlier_value(study, before, said):
    now = Method(parameters={"seed": "1", "min_samples": "4"})
    earlier = MethodSpec(task="own", method=now.model_copy(update=before))
    changed = changes_since(earlier, now, has_results=True)

    assert len(changed) == 1 and f"The parameter {said}" in Gated(study, changed).said
    undone = MethodSpec(task="own", method=now, changed=changed)
    assert changes_since(undone, earlier.method, has_results=False) == {}


@pytest.mark.parametrize("symbol", ["March1", "SEPT2", "Sep15", "Oct4", "DEC1", "1110002E22Rik"])
def test_symbols_like_months_are_no_dates(study, symbol):
    study.genes[0] = symbol
    assert Gated(study).doubts == []


@pytest.mark.parametrize("mangled", ["Mar-01", "2006-03-01", "01/03/2020", "43891", "2.31E+19"])
def test_each_form_of_a_mangled_id_is_listed(study, mangled):
    study.genes[0] = mangled
    assert mangled in Gated(study).said


@pytest.mark.parametrize(
    ("levels", "is_doubted"),
    [(("wt", "ko"), False), (("0h", "24h"), False), (("A", "B"), True), (("CD4+", "CD4-"), True)],
)
def test_a_contrast_is_guessed_only_aloud(study, levels, is_doubted):
    study.sheet["group"] = [levels[0]] * 4 + [levels[1]] * 4
    assert [each.check for _, each in Gated(study).doubts] == ["contrast"] * is_doubted


def test_a_measurement_is_continuous_and_a_cross_has_its_parts(study):
    study.sheet["age"] = ["31", "45", "52", "60", "33", "47", "50", "64"]
    study.constraints["design_formula"] = "~ age + batch * group"
    gated = Gated(study)

    assert "treated against control, only where batch is a" in gated.said
    assert "treated where batch is a has only two replicates" in gated.said
    names = ["intercept", "age", "batch[b]", "group[treated]", "batch[b]:group[treated]"]
    assert [each.name for each in gated.plan.columns] == names


def test_a_subject_in_both_sets_of_one_sheet_is_found(study):
    study.sheet["cohort"] = ["discovery", "validation"] * 4
    study.sheet["patient"] = ["p1", "p1", *(f"p{n}" for n in range(2, 8))]
    assert "share patient p1" in Gated(study).said


GEO = b"""!Series_geo_accession\t"GSE1"
!Series_pubmed_id\t"11"\n!Series_overall_design\t"Two groups"
!Sample_organism_ch1\t"Homo sapiens"\t"Homo sapiens"\n!Sample_geo_accession\t"GSM1"\t"GSM2"\n"""


@pytest.mark.parametrize(
    ("dataset", "says"),
    [({}, ""), ({"accession": "GSE2"}, "is GSE1's"), ({"citation": "PMID 12"}, "GEO PMID 11")],
)
def test_the_dataset_is_held_against_its_geo_record(study, dataset, says):
    study.files["geo.txt"], study.contract["inputs"]["geo_record"] = GEO, "geo.txt"
    study.contract["dataset"] = dataset
    gated = Gated(study)

    assert says in gated.said and bool(says) == bool(gated.doubts)
    assert gated.record.dataset.design == "Two groups"


@pytest.mark.parametrize("each_group", [2, 6])
def test_fpkm_neither_passes_as_estimated_counts_nor_when_rounded(each_group):
    study, chance = invented(each_group=each_group), np.random.default_rng(3)
    deep = study.counts
    study.counts = chance.binomial(deep, 0.03)
    assert "vary less" not in Gated(study).said
    study.counts, study.constraints["counts"] = deep * 0.03, "estimated"
    assert (Gated(study).verdicts[0].status, "FPKM" in Gated(study).said) == ("blocked", True)
    study.counts = study.counts.round()
    assert "FPKM" in Gated(study).said


def test_a_group_that_is_one_animal_is_not_taken_as_replicated(study):
    study.sheet["mouse"] = ["m1"] * 4 + ["m2"] * 4
    assert "aren't independent" in Gated(study).said


def test_a_comma_that_may_mark_thousands_is_not_guessed_at(study):
    study.sheet["cells"] = ["900", "1,200", "850", "2,400", "700", "3,100", "950", "1,050"]
    study.constraints["design_formula"] = "~ cells + group"
    assert "may mark thousands" in Gated(study).said
