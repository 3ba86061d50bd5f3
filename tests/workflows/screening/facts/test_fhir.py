from datetime import UTC, datetime, timedelta, timezone

import pytest

from tests.workflows.screening.facts.charts import NOW, record_of
from vouchline_clinical.fhir.chart import Chart
from vouchline_clinical.fhir.quantities import quantity_quote, read_text_amount
from vouchline_clinical.fhir.statuses import availability
from vouchline_clinical.fhir.times import read_moment, read_time
from vouchline_contracts.views.values import Interval


@pytest.mark.parametrize(
    ("written", "first", "last"),
    [
        ("2020", "2020-01-01 00:00", "2020-12-31 23:59"),
        ("2020-02", "2020-02-01 00:00", "2020-02-29 23:59"),
        ("2020-02-03", "2020-02-03 00:00", "2020-02-03 23:59"),
        ("2020-02-03T08:00:00+05:30", "2020-02-03 02:30", "2020-02-03 02:30"),
        ("2016-12-31T23:59:60Z", "2016-12-31 23:59", "2016-12-31 23:59"),
    ],
)
def test_a_time_is_the_interval_it_could_mean(written, first, last):
    moment = read_moment(written)
    assert (f"{moment.earliest:%F %R}", f"{moment.latest:%F %R}") == (first, last)


@pytest.mark.parametrize("written", ["2020-13", "2021-02-29", "0001-01-01", "9999-12-31", "", 2020])
def test_impossible_and_placeholder_dates_are_no_time(written):
    assert read_moment(written) is None


def test_a_date_without_a_zone_is_placed_in_the_zone_given():
    moment = read_moment("2026-06-15", timezone(timedelta(hours=8)))
    assert moment.earliest == datetime(2026, 6, 14, 16, tzinfo=UTC)


@pytest.mark.parametrize(
    "field",
    [
        {"effectiveDateTime": "2026-06-01"},
        {"effectiveInstant": "2026-06-01T00:00:00Z"},
        {"effectivePeriod": {"start": "2026-06-01", "end": "2026-06-02"}},
        {"effectiveTiming": {"event": ["2026-06-03", "2026-06-01"]}},
        {"effectiveTiming": {"repeat": {"boundsPeriod": {"start": "2026-06-01"}}}},
    ],
)
def test_every_form_of_a_choice_is_read(field):
    assert read_time(field, "effective").start.earliest == datetime(2026, 6, 1, tzinfo=UTC)


def test_a_period_without_an_end_runs_until_now():
    period = read_time({"effectivePeriod": {"start": "2026-06-01"}}, "effective")
    assert period.ongoing
    assert period.until(NOW).latest == NOW


@pytest.mark.parametrize(
    ("drawn", "issued", "expected"),
    [
        ("07:20", "10:00", "available"),
        ("07:20", "13:00", "pending"),
        ("07:20", None, "assumed"),
        ("13:00", "07:00", "future"),
    ],
)
def test_availability(drawn, issued, expected):
    times = [read_time({"at": at and f"2026-06-15T{at}:00Z"}, "at") for at in (drawn, issued)]
    assert availability(*times, NOW) == expected


@pytest.mark.parametrize(
    "address",
    [
        "Medication/m",
        "https://fhir.example/r4/Medication/m",
        "Medication/m/_history/2",
        "urn:uuid:1",
    ],
)
def test_reference_forms(address):
    medication = {"resourceType": "Medication", "id": "m"}
    chart = Chart(record_of(medication, aliases={"urn:uuid:1": "Medication/m"}))
    assert chart.resolve(chart.patient, {"reference": address}).key == "Medication/m"


@pytest.mark.parametrize("address", ["Medication/gone", "#gone", "Practitioner?identifier=1", 5])
def test_dangling_references_lead_nowhere(address):
    chart = Chart(record_of())
    assert chart.resolve(chart.patient, {"reference": address}) is None


@pytest.mark.parametrize(
    ("text", "interval", "units"),
    [
        ("<10 IntlUnit/mL", Interval(high=10, high_open=True), ("IntlUnit/mL",)),
        (">= 1,200", Interval(low=1200), ()),
        ("3.5-5.1 mmol/L", Interval(low=3.5, high=5.1), ("mmol/L",)),
    ],
)
def test_values_sent_as_strings(text, interval, units):
    amount = read_text_amount(text)
    assert (amount.interval, amount.units) == (interval, units)


@pytest.mark.parametrize("text", ["1,2 mg/dL", "1:160", "2+", "see note", "2020-01-02"])
def test_other_strings_are_no_amount(text):
    assert read_text_amount(text) is None


def test_a_quantity_is_quoted_as_written():
    assert quantity_quote({"comparator": ">", "value": 60.0, "code": "mL/min"}) == ">60.0 mL/min"
