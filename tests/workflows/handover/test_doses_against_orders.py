import pytest

from tests.support.ward import at, dose, order, stored
from tests.workflows.handover.pages import page

OF_IT = {"request": {"reference": "MedicationRequest/drug"}}
BLED = {"status": "stopped", "statusReason": {"text": "Bleed"}}


def timed(**repeat):
    return {"timing": {"repeat": repeat}}


def coded(code):
    return {"timing": {"code": {"coding": [{"code": code}]}}}


def drug(*dosages, written=-60, **fields):
    return order("drug", written, dosageInstruction=[*dosages], **fields)


def given(*hours, **fields):
    return [dose("drug", each, id=f"at{each}", **OF_IT | fields) for each in hours]


SIX_HOURLY = [
    timed(frequency=1, period=6, periodUnit="h"),
    timed(period=360, periodUnit="min"),
    timed(frequency=4, period=1, periodUnit="d"),
    timed(frequency=1, period=4, periodMax=6, periodUnit="h"),
    timed(timeOfDay=["00:00:00", "06:00:00", "12:00:00", "18:00:00"]),
    timed(when=["MORN", "NOON", "EVE", "NIGHT"]),
    timed(when=["AC", "HS"], period=1, periodUnit="d"),
    {"timing": {"event": [at(each) for each in (-26, -20, -14, -8, -2, 4)]}},
    *map(coded, ("Q6H", "Q 6H", "QID")),
    *({"text": each} for each in ("1 g every 6 hours", "1g IV 6-hourly", "q.d.s.", "每6小时一次")),
]
ON_TIME = (-20, -14, -8, -2)


@pytest.mark.parametrize("dosage", SIX_HOURLY, ids=str)
def test_each_missing_dose_of_a_timed_order_is_found(dosage):
    assert page(drug(dosage), *given(-20.5, -13.2, -8, -1.3)).reasons("drug") == []
    for lacking in ON_TIME:
        made = page(drug(dosage), *given(*(each for each in ON_TIME if each != lacking)))
        assert (made.reasons("drug"), made.items["drug"].doses_missed) == (["missed_doses"], 1)
    assert page(drug(dosage), *given(-20)).items["drug"].doses_missed == 3


Q6H = SIX_HOURLY[0]
EVERY_SIX = Q6H["timing"]["repeat"]
NOTHING_MISSING = {
    "as needed": [drug(Q6H | {"asNeededBoolean": True})],
    "as needed, by its code": [drug(coded("Q6H:PRN")), *given(-20)],
    "as needed, in words": [drug({"text": "every 6 hours as needed for pain"})],
    "on hold": [drug(Q6H, status="on-hold"), *given(-20)],
    "written in the night": [drug(Q6H, written=-5), *given(-4)],
    "due at the cutoff": [drug(Q6H), *given(-24.2, -18, -12, -6.5)],
    "twice a day, unevenly": [drug(coded("BID")), *given(-23, -15)],
    "given early before the window": [drug(coded("BID")), *given(-24.3, -12)],
    "once": [drug(coded("ONCE")), *given(-20)],
    "two doses": [drug(timed(count=2, **EVERY_SIX), written=-21), *given(-21, -15)],
    "on another weekday": [
        drug(timed(dayOfWeek=["sun"], timeOfDay=["09:00", "05:00"])),
        *given(-23),
    ],
    "resumed": [
        drug(Q6H, status="on-hold", meta=stored(1, -40)),
        drug(Q6H, meta=stored(2, -5)),
        *given(-4),
    ],
    "a taper": [
        drug(
            timed(boundsPeriod={"start": at(-60), "end": at(-30)}, **EVERY_SIX),
            timed(boundsPeriod={"start": at(-30)}, period=12, periodUnit="h"),
        ),
        *given(-18, -6),
    ],
    "refused": [drug(Q6H), *given(-20, -14, -2), *given(-8, status="not-done")],
    "by the drug's name": [drug(Q6H), *given(*ON_TIME, request=None)],
}


@pytest.mark.parametrize("records", NOTHING_MISSING.values(), ids=NOTHING_MISSING)
def test_no_dose_is_called_missing_that_was_not_due(records):
    made = page(*records)
    assert made.reasons("drug") == [] and "schedule_unchecked" not in made.items["drug"].flags


def test_the_dose_before_the_window_tells_when_the_first_was_due():
    assert page(drug(Q6H), *given(-29.5, -17.5, -11.5, -5.5)).items["drug"].doses_missed == 1


@pytest.mark.parametrize(
    "dosage",
    [
        coded("ASDIR"),
        {"text": "daily for 3 days, then twice daily"},
        timed(timeOfDay=["noon"]),
        timed(period=-1, periodUnit="h"),
        timed(period=1e-300, frequency=1e300, periodUnit="s"),
    ],
    ids=str,
)
def test_a_timing_that_cannot_be_read_says_so(dosage):
    assert page(drug(dosage), *given(-20)).items["drug"].flags == ("schedule_unchecked",)


STOPPED_AT_ONE = {
    "stored then": [drug(Q6H, meta=stored(2, -7), **BLED)],
    "no version": [drug(Q6H, meta={"lastUpdated": at(-7)}, **BLED)],
    "by its bounds": [drug(timed(boundsPeriod={"end": at(-7)}), **BLED)],
    "by its validity": [drug(Q6H, dispenseRequest={"validityPeriod": {"end": at(-7)}}, **BLED)],
    "before its planned end": [
        drug(timed(boundsPeriod={"end": at(48)}), meta=stored(2, -7), **BLED)
    ],
    "by its history": [
        drug(Q6H, meta=stored(1, -60)),
        drug(Q6H, meta=stored(2, -7), **BLED),
        drug(Q6H, meta=stored(3, -1), **BLED),
    ],
}


@pytest.mark.parametrize("records", STOPPED_AT_ONE.values(), ids=STOPPED_AT_ONE)
@pytest.mark.parametrize("link", [OF_IT, {"request": None}], ids=["named", "same drug"])
def test_a_stopped_order_keeps_its_reason_and_a_dose_after_it_is_flagged(records, link):
    made = page(*records, *given(-21, -15, -9, -2, **link), *given(-3, status="not-done"))
    item = made.items["drug"]

    assert (item.ended_time, item.note, made.reasons("drug")) == (at(-7), "Bleed", ["stopped"])
    assert [name for name, each in made.items.items() if "after_stop" in each.flags] == ["at-2"]


def test_a_dose_brings_back_the_order_that_was_stopped_days_before():
    made = page(drug(Q6H, meta=stored(2, -50), **BLED), *given(-2))
    assert made.reasons("at-2") == ["after_stop"] and made.items["drug"].note == "Bleed"


def test_a_dose_during_a_hold_and_a_drip_that_outlasts_its_stop_are_flagged():
    held = page(drug(Q6H, status="on-hold", meta=stored(2, -7)), *given(-9, -2))
    drip = page(*STOPPED_AT_ONE["stored then"], *given(-30, status="in-progress"))

    assert [held.reasons("at-9"), held.reasons("at-2")] == [[], ["after_stop"]]
    assert drip.reasons("at-30") == ["after_stop"]


def test_a_dose_of_a_drug_that_was_ordered_again_is_not_flagged():
    again = drug(Q6H, written=-6, id="again")
    assert (
        page(*STOPPED_AT_ONE["stored then"], again, *given(-2, request=None)).reasons("at-2") == []
    )


def named(name, text, **fields):
    return order(name, -60, medicationCodeableConcept={"text": text}, **fields)


STOPPED = BLED | {"meta": stored(2, -7)}


@pytest.mark.parametrize(
    ("ordered", "dosed", "reason"),
    [
        ("Warfarin 5 mg tablet", "Warfarin", "after_stop"),
        ("warfarin", "WARFARIN SODIUM 5mg oral tab", "after_stop"),
        ("Warfarin 5 mg", "Coumadin (warfarin)", "after_stop"),
        ("华法林钠片 2.5mg", "华法林", "after_stop"),
        ("5% Dextrose", "Dextrose 5% infusion", "after_stop"),
        ("Warfarin sodium 5 mg tablet", "Coumadin", "after_stop"),
        ("COUMADIN 5 MG TAB", "warfarin", "after_stop"),
        ("Advil", "Motrin 400 mg", "after_stop"),
        ("Furosemide 40 mg", "Lasix 20 mg IV", "after_stop"),
        (
            "24 HR metoprolol succinate 25 MG Extended Release Oral Tablet",
            "Toprol XL",
            "after_stop",
        ),
        ("Piperacillin-tazobactam 4.5 g", "Zosyn", "after_stop"),
        ("Hydrocodone/acetaminophen", "Norco 5/325", "after_stop"),
        ("Insulin glargine", "Lantus", "after_stop"),
        ("Acetaminophen", "Paracetamol 1 g", "after_stop"),
        ("Acetaminophen", "Norco", "no_order"),
        ("Acetaminophen", "Tylenol PM", "no_order"),
        ("Insulin glargine", "Humalog", "no_order"),
        ("Humulin N", "Humulin R", "no_order"),
        ("Calcium carbonate", "Calcium gluconate", "no_order"),
        ("Metoprolol succinate", "Metoprolol tartrate", "no_order"),
        ("Warfarin", "Morphine", "no_order"),
        ("Dextrose 50%", "Dextrose 5%", "no_order"),
        ("Insulin (glargine)", "Insulin (lispro)", "no_order"),
        ("Potassium chloride", "Sodium chloride", "no_order"),
        ("Hydrocodone/acetaminophen", "Acetaminophen", "no_order"),
    ],
)
def test_a_dose_finds_its_order_by_the_drug_whatever_the_strength_or_form(ordered, dosed, reason):
    given = dose("it", medicationCodeableConcept={"text": dosed})
    assert page(named("drug", ordered, **STOPPED), given).reasons("it-dose") == [reason]


def test_a_dose_belongs_to_the_order_that_is_most_like_it():
    orders = named("old", "Warfarin 5 mg tablet", **STOPPED), named("new", "Warfarin 2 mg tablet")
    made = page(*orders, dose("Warfarin 5mg", id="five"), dose("Warfarin 2mg", id="two"))
    assert [made.reasons(each) for each in ("five", "two", "new")] == [["after_stop"], [], []]


def test_an_order_that_was_written_hours_after_a_dose_does_not_excuse_it():
    made = page(drug(**STOPPED), drug(written=-1, id="again"), *given(-5, request=None))
    assert made.reasons("at-5") == ["after_stop"]


def test_a_running_mixture_covers_a_dose_of_its_drug():
    parts = [{"itemCodeableConcept": {"text": each}} for each in ("Heparin", "Saline")]
    mixed = {
        "contained": [{"resourceType": "Medication", "id": "mix", "ingredient": parts}],
        "medicationCodeableConcept": None,
        "medicationReference": {"reference": "#mix"},
    }
    made = page(order("Heparin", -60, **STOPPED), order("drip", **mixed), dose("Heparin"))
    assert made.reasons("Heparin-dose") == []


def test_doses_without_an_order_are_few_questions_and_none_where_there_are_no_orders():
    def asked(*records):
        return [e.display for e in page(*records).summary.to_confirm if e.reason == "no_order"]

    morphine = [dose("Morphine", -each, id=f"m{each}") for each in (2, 4)]

    assert asked(drug(), *morphine) == ["Morphine"]
    assert asked(drug(), *map(dose, "abcd")) == ["a, b, c, d"]
    assert asked(*morphine) == asked(drug(), dose("Morphine", status="not-done")) == []


@pytest.mark.parametrize(
    "text",
    [
        "100 mg every 8 hours, check level if needed",
        "100 mg every 8 hours check level if needed",
        "100 mg q8h; if needed, check the level",
        "Check level if needed. 100 mg q8h",
        "If needed, check level. 100 mg q8h",
        "10 mg every 8 hours, 5 mg as needed",
        "5 mg prn and 10 mg q8h",
        "每8小时一次，必要时复查血药浓度",
    ],
)
def test_as_needed_said_of_something_else_leaves_the_doses_checked(text):
    made = page(drug({"text": text}), *given(-20))
    assert made.reasons("drug") == ["missed_doses"] and "as_needed" not in made.items["drug"].flags


@pytest.mark.parametrize(
    "text",
    [
        "Take 1 tablet (5 mg total) by mouth every 6 hours as needed for pain.",
        "Paracetamol 1 g p.o. q6h PRN, max 4 g daily",
        "5 mg, oral, every 4 hours, as needed",
        "2 puffs every 4-6 hours for wheeze if required",
        "PRN",
        "5mg 口服 必要时",
    ],
)
def test_as_needed_said_of_the_dose_asks_for_none(text):
    assert page(drug({"text": text})).items["drug"].flags == ("as_needed",)


@pytest.mark.parametrize("name", ["stored then", "by its validity", "by its history"])
def test_doses_that_were_missed_before_a_stop_are_counted(name):
    assert page(*STOPPED_AT_ONE[name], *given(-21)).items["drug"].doses_missed == 2


def test_doses_are_due_until_the_first_halt_that_the_history_tells_of():
    running = drug(Q6H, meta=stored(1, -60))
    held = drug(Q6H, status="on-hold", meta=stored(2, -13))
    stopped = drug(Q6H, meta=stored(3, -1), **BLED)

    nights = ([running, stopped], [running, held, stopped], [running, held])

    assert [page(*each, *given(-21)).items["drug"].doses_missed for each in nights] == [3, 1, 1]
