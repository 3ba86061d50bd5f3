import pytest

from vouchline_contracts.views.values import Evidence


@pytest.mark.parametrize(
    ("label", "quote", "shown"),
    [
        (None, "Asthma", "Asthma"),
        ("Asthma", "Asthma", "Asthma"),
        ("Potassium", "4.1 mmol/L", "Potassium: 4.1 mmol/L"),
        ("Warfarin 5 MG (ordered)", "Warfarin 5 MG", "Warfarin 5 MG (ordered)"),
        ("10-year risk", "1", "10-year risk: 1"),
    ],
)
def test_a_label_doesnt_repeat_its_quote(label, quote, shown):
    evidence = Evidence(source="note", version="1", quote=quote, label=label)
    assert quote.join(evidence.label_around(quote)) == shown
