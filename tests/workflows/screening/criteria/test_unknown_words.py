"""A word that nobody has read, put anywhere it could govern, leaves no verdict standing."""

import random
import re

import pytest

from tests.workflows.screening.criteria.patients import assess, denial, finding, patient, value

# "|" marks each place where a word could govern the branch that decides.
CRITERIA = [
    ("exclusion", "|Asthma|", "met"),
    ("exclusion", "|Patients| with| a| history| of| asthma|", "met"),
    ("exclusion", "|Asthma| or gout|", "met"),
    ("exclusion", "|Stroke|,| gout| or| asthma|", "met"),
    ("exclusion", "|Asthma|, stroke or gout| within| the past 6 months|", "met"),
    ("exclusion", "|Lung disease|,| such as| asthma| or COPD|", "met"),
    ("exclusion", "|Lung disease|, except COPD|", "met"),
    ("exclusion", "|Current| use| of| warfarin|", "met"),
    ("exclusion", "|Anticoagulants| (|e.g.| warfarin|)|", "met"),
    ("exclusion", "|Hemoglobin| <| 10| g/dL|", "met"),
    ("exclusion", "|Anemia| (|hemoglobin| < 10 g/dL|)|", "met"),
    ("exclusion", "|Age| over| 45| years|", "met"),
    ("exclusion", "|Patients| must| not| have| asthma|", "met"),
    ("exclusion", "|Any| of the following|:\n  * gout\n  *| asthma|", "met"),
    ("exclusion", "|Diabetes|", "not_met"),
    ("exclusion", "|Hemoglobin| > 16 g/dL|", "not_met"),
    ("inclusion", "|Diabetes|", "not_met"),
    ("inclusion", "|Diagnosis| of| diabetes|", "not_met"),
    ("inclusion", "|No| history| of| asthma| or gout|", "not_met"),
    ("inclusion", "|Not| taking| warfarin|", "not_met"),
    ("inclusion", "|Men|", "not_met"),
    ("inclusion", "|Aged| 18| to| 45| years|", "not_met"),
    ("inclusion", "|Adults| aged 60 or older|", "not_met"),
    ("inclusion", "|Hemoglobin| ≥| 10 g/dL| (|6.2 mmol/L|)|", "not_met"),
    ("inclusion", "|Platelets > 100,000/uL and| hemoglobin| ≥ 10 g/dL|", "not_met"),
    ("inclusion", "|Adequate| marrow| function|:| hemoglobin| ≥ 10 g/dL|", "not_met"),
    ("inclusion", "|Patients| with| asthma| are| excluded|", "not_met"),
    ("inclusion", "|All of the following|:\n  * asthma\n  *| hemoglobin| ≥ 10 g/dL|", "not_met"),
    ("inclusion", "|Asthma|", "met"),
    ("inclusion", "|Asthma| and| hemoglobin| < 10 g/dL|", "met"),
    ("inclusion", "|Age| ≥ 18 years|", "met"),
]
INSERTIONS = [" {} ", " ({}) ", " {} {} "]
AROUND = [
    "{text}. {word}.",
    "{text}. Those {word} {word}.",
    "{text}; {word}",
    "{text}, {word}",
    "{text} - {word}",
    "{text}\n  * {word}",
    "{word}: {text}",
    "{word}, {text}",
    "{word}. {text}",
    "{word}:\n  * {text}",
    "{word} patients: {text}",
]


@pytest.fixture(scope="module")
def facts():
    warfarin = finding("warfarin", "medication")
    return patient(finding("asthma"), denial("diabetes"), warfarin, value("hemoglobin", 9))


def made_up_word(generator):
    letters = (generator.choice(each) for each in ("zvk", "ou", "rl", "bpm", "aeo", "xq"))
    return "".join(letters) + generator.choice(["", "ly", "ed", "ing", "al", "s"])


def variants(marked, generator):
    for place in re.finditer(r"\|", marked):
        for insertion in INSERTIONS:
            words = insertion.format(made_up_word(generator), made_up_word(generator))
            text = marked[: place.start()] + words + marked[place.end() :]
            yield re.sub(r"(?<=\S) +", " ", text.replace("|", "")).strip()
    for form in AROUND if "\n" not in marked else ():
        yield form.format(text=marked.replace("|", ""), word=made_up_word(generator))


@pytest.mark.parametrize(("kind", "marked", "status"), CRITERIA)
def test_an_unknown_word_leaves_no_verdict_standing(kind, marked, status, facts):
    assert assess(kind, marked.replace("|", ""), facts).status == status
    texts = variants(marked, random.Random(marked))
    assert [text for text in texts if assess(kind, text, facts).status != "unknown"] == []
