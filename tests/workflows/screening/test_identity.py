import pytest

from vouchline_workflows.screening.roles.intake.identity import same_person
from vouchline_workflows.screening.roles.intake.note_edits import is_edit

KNOWN = {"identifier:mrn": "1", "name": "a", "birth_date": "1970-01-01", "sex": "female"}


@pytest.mark.parametrize(
    ("arriving", "same"),
    [
        (KNOWN, True),
        (KNOWN | {"name": "married"}, True),
        (KNOWN | {"birth_date": "1970-01-02"}, True),
        ({"birth_date": "1970-01-01", "sex": "female"}, True),
        ({"birth_date": "1955-05-05", "sex": "female"}, False),
        ({"name": "a", "birth_date": "1955-05-05", "sex": "female"}, False),
        (KNOWN | {"name": "b", "birth_date": "1955-05-05"}, False),
    ],
)
def test_a_correction_is_the_same_person_and_a_stranger_is_not(arriving, same):
    assert same_person(KNOWN, arriving) is same


NOTE = (
    "58 year old woman with type 2 diabetes, seen in clinic today for follow-up. Takes metformin"
    " 500 mg twice daily. Feels well. HbA1c 8.0% on 2026-12-10. Return in three months."
)


@pytest.mark.parametrize(
    ("heading", "old", "new", "same"),
    [
        ("", "8.0", "8.1", True),
        ("", "Return in three", "Review in six", True),
        ("", "Feels well.", "Had a stroke in June, and is on Coumadin.", True),
        ("Patient: Ann Lee MRN: 1001\nDr Wu\n", "Wu", "Ito", True),
        ("", "58", "61", False),
        ("", "woman", "man", False),
        ("Sex: F\n", "F\n", "M\n", False),
        ("Ann is a ", "Ann", "Bea", False),
        ("Clinic note. Ann is a ", "Ann", "Bea", False),
        ("Émilie Roy\n", "Émilie", "Élodie", False),
        ("patient: ann lee\n", "ann", "bea", False),
        ("MRN 1001\n", "1001", "1002", False),
        ("#4471902\n", "902", "903", False),
        ("DOB: 3 May 1968\n", "May", "June", False),
        ("Born on 1968-05-03\n", "05-03", "05-04", False),
        ("", NOTE[23:], "asthma, who uses an inhaler.", False),
    ],
)
def test_an_edit_is_told_from_a_strangers_note_on_the_same_template(heading, old, new, same):
    note = heading + NOTE
    assert is_edit(note, note.replace(old, new)) is same
