import pytest

from tests.workflows.screening.ranking.samples import TERMS, found, patient, problem, search, trial
from vouchline_contracts.views.trials import Duration
from vouchline_contracts.views.values import Interval
from vouchline_workflows.screening.roles.retrieval.documents import document_of
from vouchline_workflows.screening.roles.retrieval.presentations import Presentations
from vouchline_workflows.screening.roles.retrieval.query import sought_for, whole_picture


def reasons(index, profile):
    return {hit.trial_id: hit.because for hit in search(index, profile).hits}


def test_a_trial_about_the_problem_beats_one_that_mentions_it(index_of):
    index = index_of(
        trial("a", "Diet in gout"),
        trial("b", "Air quality", summary="Some of those followed have asthma."),
        trial("c", "An inhaler", conditions=["Asthma"]),
    )
    assert list(reasons(index, patient("asthma")).items()) == [
        ("c", ("Studies asthma",)),
        ("b", ("Mentions asthma",)),
        ("a", ("Matches none of the patient's problems; listed because age and sex allow it",)),
    ]


def test_a_synonym_finds_the_trial(index_of):
    index = index_of(trial("a", "Diet in gout"), trial("b", "Aspirin after a heart attack"))
    [hit] = search(index, patient("myocardial infarction"), top=1).hits
    assert (hit.trial_id, hit.because) == ("b", ("Studies myocardial infarction",))


def test_a_trial_for_solid_tumors_is_found_for_breast_cancer(index_of):
    index = index_of(
        trial("a", "Diet in gout"),
        trial("b", "A drug for leukemia"),
        trial("c", "A drug for advanced solid tumors"),
        trial("d", "A drug for breast cancer"),
    )
    assert found(index, patient("breast cancer"), top=2) == ["d", "c"]
    assert reasons(index, patient("breast cancer"))["c"] == (
        "Studies solid tumor, which includes breast cancer",
    )


def test_a_trial_for_a_kind_of_the_problem_is_found(index_of):
    index = index_of(trial("a", "Diet in gout"), trial("b", "A drug for glioblastoma"))
    [hit] = search(index, patient("glioma"), top=1).hits
    assert (hit.trial_id, hit.because) == ("b", ("Studies glioblastoma, a kind of glioma",))


def test_a_problem_without_a_concept_is_found_by_its_words(index_of):
    index = index_of(trial("a", "Diet in gout"), trial("b", "Splints for wobbling thumbs"))
    [hit] = search(index, patient('wobbling "thumb": (*)'), top=1).hits
    assert (hit.trial_id, hit.because) == ("b", ('Studies wobbling "thumb": (*)',))


def test_the_weightier_problem_leads_trials_and_reasons(index_of):
    index = index_of(trial("a", "Gout"), trial("b", "Asthma"), trial("c", "Gout with asthma"))
    profile = patient(problem("gout", 0.3), problem("asthma"))
    assert found(index, profile)[-1] == "a"
    assert reasons(index, profile)["c"] == ("Studies asthma", "Studies gout")


@pytest.mark.parametrize(
    "criteria",
    [
        "Inclusion Criteria:\n* gout\nExclusion Criteria:\n* asthma",
        "gout\r\n  EXCLUSION CRITERIA\r\n asthma",
        "Inclusion criteria: gout. Exclusion criteria: asthma",
        "gout\n**Key Exclusions**\nasthma",
        "gout\nIV.2 Non-inclusion criteria\nasthma",
        "Exclusion:\nasthma\nInclusion Criteria for Part B\ngout",
        "* None of the exclusion criteria below\n* gout\nExclusion Criteria:\n* asthma",
        "Inclusion and exclusion criteria: gout",
    ],
)
def test_what_a_trial_excludes_is_not_searched(criteria):
    document = document_of(trial("a", criteria_text=criteria), TERMS)
    assert "gout" in document.text
    assert "asthma" not in document.text


def test_status_is_exact(index_of):
    statuses = ["ACTIVE_NOT_RECRUITING", "NOT_YET_RECRUITING", "RECRUITING", "UNKNOWN"]
    index = index_of(*(trial(status, "Asthma", status=status) for status in statuses))
    assert found(index, patient("asthma")) == ["RECRUITING"]
    assert found(index, patient("asthma"), include_closed=True) == statuses


def test_synthetic_trials_are_offered_only_on_request(index_of):
    index = index_of(trial("invented", "Asthma", synthetic=True), trial("real", "Asthma"))
    assert found(index, patient("asthma")) == ["real"]
    assert found(index, patient("asthma"), include_synthetic=True) == ["invented", "real"]


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (0.01, 0.01, ["any", "child", "newborn"]),
        (28.9 / 365, 28.9 / 365, ["any", "child", "newborn"]),
        (0.4, 0.4, ["any", "child"]),
        (0.5, 0.5, ["any", "child", "infant"]),
        (1.05, 1.05, ["any", "child", "infant"]),
        (1.1, 1.1, ["any", "child"]),
        (17.9, 17.9, ["any", "child"]),
        (18.1, 18.1, ["adult", "any"]),
        (17.5, 18.5, ["adult", "any", "child"]),
        (65.99, 65.99, ["adult", "any"]),
        (66.1, 66.1, ["any"]),
        (60, None, ["adult", "any"]),
        (None, None, ["adult", "any", "child", "infant", "newborn"]),
    ],
)
def test_both_age_bounds_count_completed_units(index_of, low, high, expected):
    def age(amount, unit="years"):
        return Duration(amount=amount, unit=unit)

    index = index_of(
        trial("any", "Asthma"),
        trial("newborn", "Asthma", maximum_age=age(28, "days")),
        trial("infant", "Asthma", minimum_age=age(6, "months"), maximum_age=age(12, "months")),
        trial("child", "Asthma", maximum_age=age(17)),
        trial("adult", "Asthma", minimum_age=age(18), maximum_age=age(65)),
    )
    assert found(index, patient("asthma", age_years=Interval(low=low, high=high))) == expected


def test_sex_filters_unless_it_is_unknown_or_the_trial_goes_by_gender(index_of):
    index = index_of(
        trial("all", "Asthma"),
        trial("gender", "Asthma", sex="male", gender_based=True),
        trial("men", "Asthma", sex="male"),
        trial("women", "Asthma", sex="female"),
    )
    assert found(index, patient("asthma", sex="female")) == ["all", "gender", "women"]
    assert found(index, patient("asthma", sex="male")) == ["all", "gender", "men"]
    assert found(index, patient("asthma")) == ["all", "gender", "men", "women"]


@pytest.mark.parametrize(
    ("profile", "why"),
    [
        (patient(), "the record names no problem to search for"),
        (patient("asthma"), "no trial matches what the record says (lexical: "),
        (patient(complaint="she went on a diet and feels well"), "no trial matches"),
    ],
)
def test_when_nothing_matches_no_trial_is_offered(index_of, profile, why):
    index = index_of(trial("a", "Diet in gout"), trial("b", healthy_volunteers=True))
    ranking = search(index, profile)
    assert ranking.hits == ()
    assert ranking.method.startswith(f"unranked: {why}")


def test_the_complaint_finds_what_the_terminology_lacks(index_of):
    index = index_of(trial("a", "Gout"), trial("b", "Glue for the natal cleft"), trial("c", "Acne"))
    profile = patient("gout", complaint="man with gout. he has pit in natal cleft")
    assert reasons(index, profile)["a"] == ("Studies gout",)
    [hit] = search(index, patient(complaint="he has pit in natal cleft"), top=1).hits
    assert hit.because == ("Shares words with the record: Glue for the natal cleft",)


def test_beside_coded_diagnoses_an_old_complaint_comes_second(index_of):
    index = index_of(trial("a", "Gout"), trial("b", "Natal cleft"), trial("c", "Acne"))
    for share, expected in ((1, ["b", "a"]), (0.2, ["a", "b"])):
        profile = patient("gout", complaint="natal cleft", complaint_share=share)
        assert found(index, profile, top=2) == expected


def test_ties_go_by_id_whatever_the_order_of_import(index_of):
    index = index_of()
    for revision, trial_id in enumerate("dbeac", 1):
        index.add([trial(trial_id, "Asthma")], revision)
    assert found(index, patient("asthma"), top=3) == ["a", "b", "c"]


def test_nothing_to_offer(index_of):
    index = index_of()
    assert search(index, patient("asthma")).hits == ()
    index.add([trial("a", "Asthma")], 1)
    assert search(index, patient("asthma"), top=0).hits == ()


def test_minor_problems_stay_out_of_the_whole_picture():
    profile = patient(problem("sprain", 0.05), problem("asthma"), problem("gout", 0.5))
    problems = sought_for(profile, Presentations(TERMS)).problems
    assert whole_picture(problems) == "Patients with asthma, gout"
