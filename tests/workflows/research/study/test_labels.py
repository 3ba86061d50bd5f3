import itertools

import numpy as np
import pytest

from tests.workflows.research.spoilings import SPOILINGS
from tests.workflows.research.studies import Gated, invented


def changed(each_group, batch_effect=0.0):
    """A tenth of the genes differ threefold, and every gene has an effect of the batch."""
    study, chance = invented(each_group=each_group), np.random.default_rng(6)
    factors = np.ones(study.counts.shape)
    factors[20:140, each_group:] = chance.choice([3, 1 / 3], (120, 1))
    factors[:, ::2] *= chance.lognormal(0, batch_effect, (1200, 1))
    study.counts = chance.poisson(study.counts * factors)
    return study


def checks(study):
    return [each.check for _, each in Gated(study).doubts]


@pytest.mark.parametrize(("each_group", "batch_effect"), [(3, 0), (3, 1), (4, 1), (12, 1)])
def test_swapped_labels_are_named_among_few_replicates_and_under_a_batch(each_group, batch_effect):
    study = changed(each_group, batch_effect)
    assert checks(study) == []
    cells = study.sheet["group"]
    cells[0], cells[each_group + 1] = cells[each_group + 1], cells[0]

    said = Gated(study).said

    assert "control1 is labelled treated but looks like control" in said
    assert "treated2 is labelled control but looks like treated" in said


@pytest.mark.parametrize(("first", "second"), [*itertools.product(range(3), range(3, 6))])
def test_any_two_tubes_that_changed_places_are_named(first, second):
    study = changed(3)
    study.counts[:, [first, second]] = study.counts[:, [second, first]]
    assert study.samples[first] in Gated(study).said and checks(study) == ["sample_labels"]


def test_tubes_that_took_their_batches_with_them_are_named():
    study = changed(6, 1)
    study.counts[:, [0, 7]] = study.counts[:, [7, 0]]
    said = Gated(study).said
    assert "control1 is labelled control" in said and "treated2 is labelled treated" in said


def test_a_swap_within_a_pair_is_found():
    study = changed(4)
    study.sheet["donor"], study.constraints["design_formula"] = [*"pqrs"] * 2, "~ donor + group"
    study.counts[:, [1, 5]] = study.counts[:, [5, 1]]
    assert "control2 is labelled control but looks like treated" in Gated(study).said


@pytest.mark.parametrize("donors", [4, 8])
def test_a_swap_between_donors_is_found(donors):
    study, chance = changed(donors), np.random.default_rng(8)
    own = chance.lognormal(0, 0.7, (1200, donors))
    study.counts = chance.poisson(study.counts * np.hstack([own, own]))
    study.sheet["donor"] = [*"pqrstuvw"[:donors]] * 2
    study.constraints["design_formula"] = "~ donor + group"
    assert checks(study) == []
    study.sheet["donor"][:2] = "qp"
    assert "control1 (q) with treated1 (p)" in Gated(study).said


@pytest.mark.parametrize("formula", ["~ group", "~ batch + group"])
def test_a_batch_that_is_stronger_than_the_groups_is_no_swap(formula):
    study = changed(3, 1)
    study.constraints["design_formula"] = formula
    assert checks(study) == []


def test_two_outliers_do_not_hide_each_other_and_a_shallow_library_is_none():
    study, chance = changed(6), np.random.default_rng(7)
    study.counts[:, 3] = chance.binomial(study.counts[:, 3], 0.1)
    assert checks(study) == []
    study.counts[:, [1, 8]] = study.counts[:, [1, 8]] * chance.lognormal(0, 1, (1200, 2))
    assert {*Gated(study).said.partition(" are outliers")[0].split(", ")} == {
        "control2",
        "treated3",
    }


@pytest.mark.parametrize(
    ("organism", "xist", "y"),
    [
        ("human", "XIST", "RPS4Y1"),
        ("human", "ENSG00000229807.12", "ENSG00000012817.15"),
        ("human", "ENSG00000229807|XIST", "ENSG00000183878|UTY"),
        ("human", "left out", "DDX3Y"),
        ("mouse", "Xist", "Eif2s3y"),
        ("mouse", "ENSMUSG00000086503", "ENSMUSG00000069045"),
    ],
)
@pytest.mark.parametrize("sexes", [("F", "M"), ("female", "Male"), ("2", "1")])
def test_sex_genes_are_held_against_the_sheet(organism, xist, y, sexes):
    study = invented(genes=100)
    study.genes = [*(f"g{n}" for n in range(98)), xist, y]
    study.counts[-2:] = [[800, 3] * 4, [0, 500] * 4]
    study.sheet["Sex"], study.constraints["organism"] = [*sexes] * 4, organism
    assert checks(study) == []
    study.sheet["Sex"][:2] = reversed(sexes)

    said = Gated(study).said

    assert f"control1 is {sexes[1]} in the sheet but looks female, control2 is {sexes[0]}" in said


def test_a_mixed_sample_is_asked_about_and_a_silent_one_is_not():
    study = invented(genes=100)
    SPOILINGS["wrong_sex"].apply(study)
    study.counts[40:42, 1] = 0
    assert checks(study) == []
    study.counts[40:42, 1] = 450
    assert "control2 is Female in the sheet but has XIST and Y genes alike" in Gated(study).said


def test_one_donor_has_one_sex_where_the_sheet_names_none():
    study = invented(genes=100)
    SPOILINGS["wrong_sex"].apply(study)
    del study.sheet["sex"]
    study.sheet["donor"], study.constraints["design_formula"] = [*"pqrsqprs"], "~ donor + group"
    assert "Samples of one donor differ in sex" in Gated(study).said


def test_a_batch_of_one_sample_does_not_excuse_it():
    study = changed(4)
    study.sheet["lanes"] = [*"25222222"]
    SPOILINGS["degraded_sample"].apply(study)
    assert checks(study) == ["outliers"]
