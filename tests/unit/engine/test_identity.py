import pytest

from vouchline_services.intake.identity import same_person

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
