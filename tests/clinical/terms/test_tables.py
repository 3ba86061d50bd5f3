import pytest

from vouchline_clinical.terms.building.tables import items, rows
from vouchline_clinical.terms.units import parse_unit


def test_every_analyte_is_found_by_each_of_its_names(terms):
    astray = {
        (name, key)
        for key, names, *_ in rows("analytes.tsv", 8)
        for name in (name.removeprefix("=") for name in items(names))
        if getattr(terms.named(name, "measurement"), "id", None) != key
    }
    assert astray == set()


@pytest.mark.parametrize(
    ("table", "domain"),
    [
        ("conditions.tsv", "condition"),
        ("procedures.tsv", "procedure"),
        ("drug_classes.tsv", "medication"),
    ],
)
def test_every_synonym_leads_to_its_own_row(terms, table, domain):
    astray = set()
    for written, _, synonyms, _ in rows(table, 4):
        name = written.removeprefix("+").partition(" = ")[0]
        concept = terms.named(name, domain)
        for synonym in items(synonyms):
            if concept is None or terms.named(synonym.removeprefix("="), domain) != concept:
                astray.add((synonym, name))
    assert astray == set()


def test_every_unit_is_readable_and_normal_limits_are_plausible(terms):
    for key, *_ in rows("analytes.tsv", 8):
        analyte = terms.analyte(key)
        for unit in filter(None, (analyte.unit, *(other.unit for other in analyte.conversions))):
            assert parse_unit(unit), (key, unit)
        for limit in filter(None, (analyte.normal_low, analyte.normal_high)):
            assert analyte.is_plausible(limit), key
        assert analyte.is_possible(analyte.plausible_low, analyte.plausible_high), key


def test_units_of_one_dimension_agree_with_each_other(terms):
    for key, *_ in rows("analytes.tsv", 8):
        analyte = terms.analyte(key)
        for other in analyte.conversions:
            assert analyte.convert(1, other.unit) == pytest.approx(other.factor + other.offset), key


def test_loinc_codes_have_the_right_check_digit():
    for *_, codes, _ in rows("analytes.tsv", 8):
        for code in codes.split():
            digits = [int(digit) for digit in reversed(code.replace("-", ""))]
            doubled = (sum(divmod(digit * 2, 10)) for digit in digits[1::2])
            assert (sum(digits[::2]) + sum(doubled)) % 10 == 0, code


def test_our_repairs_make_no_cycle(terms):
    for written, *_ in rows("conditions.tsv", 4):
        concept = terms.named(written.removeprefix("+").partition(" = ")[0], "condition")
        assert concept.id not in terms.ancestors(concept.id)
