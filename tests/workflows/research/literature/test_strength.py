"""Sentences, and how strongly they claim. The examples are model-labelled."""

import pytest

from vouchline_workflows.research.literature.reading.sentences import sentences_in
from vouchline_workflows.research.literature.reading.strength import wording_of


@pytest.mark.parametrize(
    "sentences",
    [
        ["Lee et al. (2019) saw 3.5 vs. 4.1 falls (Fig. 2).", "We did not."],
        ["Falls were\nrarer with exercise.", "mRNA levels rose, e.g. IL6 in S. aureus infection."],
        ["It was shown before.12,13", "We gave vitamin D.", "Was it enough?", "12 said so."],
        ["This agrees with Lee et al.", "The dose was 5 mg i.v. daily."],
    ],
)
def test_sentences_end_where_a_reader_ends_them(sentences):
    text = " ".join(sentences)
    assert [text[start:end] for start, end in sentences_in(text)] == sentences


def test_a_blank_line_ends_a_heading():
    assert sentences_in(" Results\n \nfew fell. ") == [(1, 8), (11, 20)]
    assert sentences_in(" \n") == []


@pytest.mark.parametrize(
    ("sentence", "strength"),
    [
        ("Exercise reduces falls.", "causal"),
        ("Statins lower cholesterol.", "causal"),
        ("The drug did not improve sleep.", "causal"),
        ("Walking had a lasting effect on mood, but further trials are needed.", "causal"),
        ("Exercise may reduce falls.", "conditional"),
        ("Tea appears to protect the liver.", "conditional"),
        ("Coffee is associated with reduced mortality.", "correlational"),
        ("Smokers had higher pressure than others.", "correlational"),
        ("Trials are needed to learn whether tea reduces falls.", "none"),
        ("We enrolled adults with impaired vision.", "none"),
        ("", "none"),
    ],
)
def test_strength(sentence, strength):
    assert wording_of(sentence).strength == strength


def test_the_deciding_words_are_given():
    assert wording_of("Poor sleep leads to errors.").words == "leads to"
