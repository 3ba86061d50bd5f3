"""Claims against the quotes confirmed for them, through the conclusion gate. Model-labelled."""

import pytest

from tests.workflows.research.literature.test_judging import TRIAL, Reviewed, gates

SLEEP = "A 45-minute walk significantly reduced insomnia compared with usual care (p = 0.01)."
FALLS = (
    "In adults, Zorbex 10 mg daily for 12 weeks reduced falls by 30% compared with"
    " placebo (RR 0·70, 95% CI 0.55 to 0.89)."
)
POINTS = (
    "Zorbex reduced mortality by 4 percentage points compared with aspirin (12% vs 16%, p = 0.02)."
)
PRESSURE = (
    "Systolic blood pressure was 5.2 mmHg lower with Zorbex than with placebo at six months"
    " (p < 0.001)."
)
TWO = "Zorbex reduced falls by 30% and fractures by 45% (both p < 0.01)."
SPLIT = "Zorbex significantly reduced pain in men, but had no effect in women."
NONE = (
    "Mortality did not differ significantly between Zorbex and placebo (HR 0.98, 95% CI 0.85"
    " to 1.13)."
)
WITHOUT = "Among patients without diabetes, Zorbex significantly reduced stroke (OR 0.60)."
AGED = "Zorbex significantly increased walking speed in adults aged 65 years or older."
LATENCY = "Zorbex shortened sleep latency by 12 min versus placebo (p = 0.003)."
BUT_NOT = "Zorbex significantly reduced nausea but not vomiting."
SHARE = "Zorbex significantly reduced cough, and 45% of participants finished the course."
CHILDREN = "In children with type 1 diabetes, 5 mg/kg of Zorbex significantly lowered HbA1c."

SOUND = [
    (SLEEP, "A 45-minute walk reduces insomnia."),
    (SLEEP, "Walking may reduce insomnia compared with usual care."),
    (SLEEP, "Walking for 45 minutes improves insomnia."),
    (FALLS, "Zorbex reduces falls by 30% in adults."),
    (FALLS, "Zorbex 10 mg a day lowers the risk of falls."),
    (FALLS, "Twelve weeks of Zorbex reduced falls (relative risk 0.7)."),
    (FALLS, "Compared with placebo, Zorbex leads to 30 per cent fewer falls."),
    (FALLS, "One randomised trial of 300 people found that Zorbex reduced falls."),
    (FALLS, "Zorbex significantly reduces falls."),
    (POINTS, "Zorbex lowers mortality by 4 percentage points."),
    (POINTS, "Zorbex reduces mortality from 16% to 12%."),
    (POINTS, "Zorbex lowers mortality more than aspirin."),
    (POINTS, "Mortality is lower with Zorbex than with aspirin."),
    (PRESSURE, "Zorbex lowers systolic blood pressure by 5.2 mm Hg at 6 months."),
    (PRESSURE, "Zorbex is associated with lower systolic blood pressure."),
    (PRESSURE, "Zorbex lowers systolic blood pressure by about 5 mmHg."),
    (TWO, "Zorbex reduces fractures by 45%."),
    (TWO, "Zorbex reduces falls and fractures."),
    (SPLIT, "Zorbex reduces pain in men."),
    (NONE, "Zorbex does not reduce mortality."),
    (NONE, "Zorbex has no effect on mortality compared with placebo."),
    (WITHOUT, "Zorbex reduces stroke in people without diabetes."),
    (WITHOUT, "Zorbex reduces stroke in those without diabetes (odds ratio 0.6)."),
    (AGED, "Zorbex increases walking speed in adults aged 65 or over."),
    (LATENCY, "Zorbex reduces sleep latency by 12 minutes."),
    (BUT_NOT, "Zorbex appears to reduce nausea."),
    (CHILDREN, "Zorbex at 5 mg/kg lowers HbA1c in children with type 1 diabetes."),
]
# Sound, but in words that the gate can't know to mean the same.
REWORDED = [(FALLS, "Zorbex prevents falls in the elderly."), (POINTS, "Zorbex reduces deaths.")]
UNSOUND = [
    (SLEEP, "Walking reduces insomnia by 45%."),
    (SLEEP, "Walking reduces insomnia by 45 minutes."),
    (SLEEP, "A 45-hour walk reduces insomnia."),
    (SLEEP, "Walking reduces insomnia compared with zolpidem."),
    (SLEEP, "Walking reduces insomnia more than treatment."),
    (SLEEP, "Walking may increase insomnia."),
    (SLEEP, "Walking cures insomnia."),
    (SLEEP, "Walking is the thing for insomnia."),
    (FALLS, "Zorbex 100 mg reduces falls."),
    (FALLS, "Zorbex 10 g reduces falls."),
    (FALLS, "Zorbex 10 mg weekly reduces falls."),
    (FALLS, "Zorbex 10 mg twice daily reduces falls."),
    (FALLS, "Zorbex reduces falls for 12 months."),
    (FALLS, "Zorbex may reduce falls in pregnant women."),
    (FALLS, "Zorbex reduces falls by 30 percentage points."),
    (FALLS, "Zorbex reduces falls by 95%."),
    (FALLS, "Zorbex reduces falls by at least 30%."),
    (FALLS, "Zorbex reduces falls (RR 0.55)."),
    (FALLS, "Zorbex reduces falls (hazard ratio 0.70)."),
    (FALLS, "Zorbex halves falls."),
    (FALLS, "Zorbex reduces falls by a third in the long term."),
    (FALLS, "Three trials found that Zorbex reduced falls."),
    (FALLS, "One trial of 3,000 people found that Zorbex reduced falls."),
    (FALLS, "Placebo reduces falls compared with Zorbex."),
    (FALLS, "Zorbex does not reduce falls."),
    (POINTS, "Zorbex reduces mortality by 4%."),
    (POINTS, "Zorbex reduces mortality by 12%."),
    (POINTS, "Zorbex reduces mortality from 12% to 16%."),
    (POINTS, "Zorbex reduces mortality compared with placebo."),
    (PRESSURE, "Zorbex lowers diastolic blood pressure."),
    (PRESSURE, "Zorbex lowers blood pressure for six years."),
    (TWO, "Zorbex reduces falls by 45%."),
    (TWO, "Zorbex reduces falls and increases fractures."),
    (SPLIT, "Zorbex reduces pain in women."),
    (NONE, "Zorbex might possibly reduce mortality."),
    (WITHOUT, "Zorbex reduces stroke in patients with diabetes."),
    (WITHOUT, "Zorbex is associated with stroke."),
    (AGED, "Zorbex increases walking speed in adults under 65."),
    (BUT_NOT, "Zorbex reduces nausea and vomiting."),
    (SHARE, "Zorbex reduces cough by 45%."),
    (CHILDREN, "Zorbex 5 mg lowers HbA1c."),
    (CHILDREN, "Zorbex lowers HbA1c in children with type 2 diabetes."),
]
# The quote has each of the claim's words, and says less.
NARROWER = [
    ("Zorbex 20 mg reduced aura, whereas Zorbex 10 mg did not.", "Zorbex 10 mg reduces aura."),
    ("Zorbex 20 mg reduced aura, whereas Zorbex 10 mg did not.", "Zorbex reduces aura."),
    ("Zorbex reduced gout by 15% at 1 g and by 40% at 2 g.", "Zorbex 1 g reduced gout by 40%."),
    (
        "Zorbex reduced rash at 3 months, but it was back at 1 year.",
        "Zorbex reduces rash at 1 year.",
    ),
    ("Zorbex reduced rash at 3 months, but not at 12 months.", "Zorbex reduces rash."),
    (
        "Zorbex and tea both reduced gout compared with placebo.",
        "Zorbex reduces gout more than tea.",
    ),
    ("Zorbex and tea both reduced gout.", "Zorbex reduces gout compared with tea."),
    ("Zorbex reduced tumour size in mice.", "Zorbex reduces tumour size in patients."),
    ("Zorbex reduced cardiovascular mortality.", "Zorbex reduces mortality."),
    ("Zorbex reduced pain (12 mice).", "Zorbex reduces pain."),
    ("Zorbex reduced pain in the placebo group.", "Zorbex reduces pain."),
    ("Allegedly, pain and fever were lower with Zorbex.", "Zorbex reduces pain."),
    ("Zorbex reduced mortality from stroke.", "Zorbex reduces mortality."),
    ("Zorbex reduced pain-related absence.", "Zorbex reduces pain."),
    ("Zorbex reduced the fear of falls.", "Zorbex reduces falls."),
    ("It remains unclear whether Zorbex reduces sepsis.", "Zorbex reduces sepsis."),
    ("The aim was to test whether Zorbex reduces gout.", "Zorbex may reduce gout."),
    ("Previous studies suggested that Zorbex reduces gout.", "Zorbex reduces gout."),
    ("We hypothesised that Zorbex would reduce gout.", "Zorbex reduces gout."),
    ("The maker advertises that Zorbex reduces gout.", "Zorbex reduces gout."),
    ("If Zorbex reduces gout, costs will fall.", "Zorbex reduces gout."),
    ("Patients received Zorbex to reduce gout.", "Zorbex reduces gout."),
    ("Does Zorbex reduce gout?", "Zorbex reduces gout."),
    ("Zorbex might reduce gout.", "Zorbex reduces gout."),
    ("Zorbex reduced pain in men but not in women.", "Zorbex reduces pain."),
    ("Zorbex reduced pain in adults, whereas children had no benefit.", "Zorbex reduces pain."),
    ("Zorbex reduced pain, but only at night.", "Zorbex reduces pain."),
    ("Zorbex reduced pain, except in smokers.", "Zorbex reduces pain."),
    ("Zorbex reduced pain (in women only).", "Zorbex reduces pain."),
    ("Zorbex reduced pain. This vanished on adjustment.", "Zorbex reduces pain."),
    ("Zorbex reduced pain, although bias probably explains it.", "Zorbex reduces pain."),
    ("Zorbex plus surgery reduced pain.", "Zorbex reduces pain."),
    ("Withdrawal of Zorbex increased pain.", "Zorbex increases pain."),
    ("Higher doses of Zorbex reduced pain.", "Zorbex reduces pain."),
    ("Zorbex reduced pain compared with baseline.", "Zorbex reduces pain."),
    ("In the per-protocol subgroup, Zorbex reduced pain.", "Zorbex reduces pain."),
    ("In rats, Zorbex reduced pain but increased bleeding.", "Zorbex increases bleeding."),
    ("Zorbex reduced pain and fever in infants.", "Zorbex reduces pain."),
    ("Zorbex reduced pain in men and fever in women.", "Zorbex reduces pain in women."),
    (AGED, "Zorbex increases walking speed in adults."),
    ("Zorbex reduced pain compared with placebo in mice.", "Zorbex reduces pain."),
    ("Zorbex reduced pain in the obese group.", "Zorbex reduces pain."),
    ("Zorbex reduced pain from baseline.", "Zorbex reduces pain."),
    (PRESSURE, "Zorbex lowers blood pressure."),
    ("Zorbex is used to reduce pain.", "Zorbex reduces pain."),
    ("Zorbex reduced pain less than placebo.", "Zorbex reduces pain."),
    ("Zorbex reduced pain in patients without treatment.", "Zorbex reduces pain."),
    ("Zorbex reduced pain, whereas the elderly did not improve.", "Zorbex reduces pain."),
]
AS_WIDE = [
    ("Zorbex 20 mg reduced aura, whereas Zorbex 10 mg did not.", "Zorbex 20 mg reduces aura."),
    ("Zorbex reduced rash at 3 months, but not at 12 months.", "Zorbex reduces rash at 3 months."),
    ("Zorbex reduced pain in men but not in women.", "Zorbex reduces pain in men."),
    ("Zorbex reduced cardiovascular mortality.", "Zorbex reduces cardiovascular mortality."),
    ("Zorbex reduced all-cause mortality (HR 0.8, p = 0.01).", "Zorbex reduces mortality."),
    ("Zorbex significantly reduced tremor.", "Zorbex is effective in reducing tremor."),
    ("Zorbex reduced pain.", "Evidence on whether Zorbex reduces pain is mixed."),
    ("Overall, Zorbex reduced pain.", "There is some evidence that Zorbex reduces pain."),
    ("We found that Zorbex markedly reduced pain.", "Zorbex reduces pain."),
    ("In this randomised trial, Zorbex reduced pain.", "Zorbex reduces pain."),
    ("Our results show that Zorbex reduces pain.", "Zorbex reduces pain."),
    ("However, Zorbex increased the risk of bleeding.", "Zorbex increases bleeding."),
    ("Zorbex might reduce gout.", "Zorbex may reduce gout."),
    ("Zorbex reduced pain but increased bleeding.", "Zorbex reduces pain."),
    ("Zorbex reduced pain but increased bleeding.", "Zorbex increases bleeding."),
    ("Zorbex reduced pain, whereas nausea did not differ.", "Zorbex reduces pain."),
    ("Zorbex reduced pain, fever and joint swelling.", "Zorbex reduces fever."),
    ("Pain and fever were lower with Zorbex than with placebo.", "Zorbex reduces fever."),
    ("Compared with usual care, Zorbex reduced pain at 12 weeks.", "Zorbex reduces pain."),
    (
        "Zorbex reduced pain more than ibuprofen did.",
        "Zorbex reduces pain compared with ibuprofen.",
    ),
    ("Patients given Zorbex had fewer falls than those given placebo.", "Zorbex reduces falls."),
    ("Mean pain scores were lower in the Zorbex group (3 vs 5; Table 2).", "Zorbex reduces pain."),
    ("Gout occurred in 12% with Zorbex and 25% with placebo (p<0.001).", "Zorbex reduces gout."),
    ("There was no difference in weight between Zorbex and tea.", "Zorbex does not affect weight."),
    ("Zorbex lowered blood pressure (BP), p = 0.01.", "Zorbex lowers BP."),
    ("Zorbex 10 mg/day significantly reduced vertigo.", "Zorbex 10 mg daily reduces vertigo."),
    ("Treatment with Zorbex led to a 30% reduction in falls.", "Zorbex reduces falls by 30%."),
    ("Gout was 2% in the Zorbex group and 9% in the tea group (p<0.01).", "Zorbex reduces gout."),
    ("Zorbex reduced pain over 12 weeks.", "Zorbex therapy reduces pain."),
    ("Zorbex reduced pain without increasing nausea.", "Zorbex reduces pain."),
    ("Zorbex reduced pain with no serious adverse events.", "Zorbex reduces pain."),
    ("After adjustment, Zorbex effectively reduced pain intensity.", "Zorbex reduces pain."),
    ("Among smokers, Zorbex reduced cough.", "Zorbex reduces cough in smokers."),
]


def reviewed(quote, claim, methods="We randomly assigned 300 adults."):
    review = Reviewed(TRIAL.model_copy(update={"abstract": f"{methods} {quote}"}), claim=claim)
    others = (review.passage(each.quote, "discard") for each in review.table.evidence)
    return review.judge(*others, review.passage(quote))


@pytest.mark.parametrize(("quote", "claim"), SOUND + AS_WIDE)
def test_a_claim_that_its_quote_gives_passes(quote, claim):
    assert reviewed(quote, claim).conclusion == []


@pytest.mark.parametrize(("quote", "claim"), UNSOUND + NARROWER + REWORDED)
def test_a_claim_that_says_more_than_its_quote_goes_to_a_person(quote, claim):
    assert ("wording", "needs_review") in reviewed(quote, claim).conclusion


@pytest.mark.parametrize(
    "quote",
    [
        "Zorbex reduced pain in 3 of 40 patients.",
        "Zorbex reduced pain in three out of forty patients.",
        "Zorbex reduced pain in 3/40 patients (p = 0.04).",
        "Zorbex reduced pain in 3 (7.5%) of the 40 patients.",
        "Zorbex reduced pain in 3 patients.",
        "Zorbex reduced pain in one patient.",
        "Zorbex reduced pain in one in ten patients.",
        "Zorbex reduced pain in 8% of patients.",
        "Zorbex reduced pain in about 8 per cent.",
        "Zorbex reduced pain in 5-10% of participants.",
        "Zorbex reduced pain (8% of patients).",
        "Zorbex reduced pain in 8% of patients at 1 week and in 9% at 2 weeks.",
        "Zorbex reduced pain compared with placebo in 3 of 40 patients (8%).",
        "Zorbex reduced pain in 8% of patients compared with placebo (95% CI 2 to 9).",
        "Zorbex reduced pain in a minority of patients.",
        "Zorbex reduced pain more than placebo in a minority of patients.",
        "Zorbex reduced pain in some patients.",
        "Zorbex reduced pain in a few patients.",
        "Zorbex reduced pain in a proportion of patients.",
        "Zorbex reduced pain in a third of patients.",
        "Zorbex reduced pain, but in 8% of patients.",
        "In 3 of 40 patients, Zorbex reduced pain.",
        "8% of patients had less pain with Zorbex.",
        "Three patients had less pain with Zorbex.",
    ],
)
def test_a_finding_in_some_of_the_people_is_no_general_one(quote):
    assert ("wording", "needs_review") in reviewed(quote, "Zorbex reduces pain.").conclusion


@pytest.mark.parametrize(
    ("quote", "kept"),
    [
        ("Zorbex reduced pain in 3 of 40 patients.", " in 3 of 40 patients"),
        ("Zorbex reduced pain in 8% of patients.", " in 8% of patients"),
        ("Zorbex reduced pain in a minority of patients.", " in a minority of patients"),
        ("Zorbex reduced pain in 40 of 40 patients.", ""),
        ("Zorbex reduced pain (3/40 vs 12/40, p = 0.01).", ""),
        ("In this trial in 300 patients, Zorbex reduced pain.", ""),
        ("Pain was lower with Zorbex (8% of patients) than with placebo (30%).", ""),
        ("Pain occurred in 8% of patients with Zorbex and 30% with placebo (p < 0.01).", ""),
    ],
)
def test_a_share_that_is_kept_or_that_confines_nothing_passes(quote, kept):
    assert reviewed(quote, f"Zorbex reduces pain{kept}.").conclusion == []


def test_a_quote_is_read_with_the_rest_of_its_sentence():
    review = reviewed("It is doubtful that Zorbex reduces gout.", "Zorbex reduces gout.")
    review.judge(review.passage("Zorbex reduces gout."))
    assert ("wording", "needs_review") in review.conclusion


@pytest.mark.parametrize(("added", "is_a_number"), [("in nuns", False), ("by 5%", True)])
def test_units_are_mentioned_only_of_a_number(added, is_a_number):
    review = reviewed("Zorbex reduced gout.", f"Zorbex reduces gout {added}.")
    said = " ".join(
        e.message for e in gates.summary_verdict(review.synthesis, review.readings).findings
    )
    assert "no one finding" in said and ("same unit" in said) == is_a_number


def test_two_findings_do_not_add_up_to_a_third():
    quotes = ("Zorbex 20 mg reduced aura.", "Zorbex 10 mg reduced itch.")
    review = reviewed(" ".join(quotes), "Zorbex 10 mg reduces aura.")
    assert ("wording", "needs_review") in review.judge(*map(review.passage, quotes)).conclusion


def test_a_quote_from_the_methods_gives_the_population():
    methods = "We randomly assigned 300 smokers."
    review = reviewed(BUT_NOT, "Zorbex reduces nausea in smokers.", methods)
    assert review.conclusion == [("wording", "needs_review")]
    assert (
        review.judge(review.passage(BUT_NOT), review.passage(methods, "neutral")).conclusion == []
    )
