"""An invented diabetes clinic, for the demo's cohort. The same seed gives the same people."""

import random
from datetime import date, timedelta

from vouchline_contracts.model import Json
from vouchline_workflows.screening.review.demo import resources
from vouchline_workflows.screening.review.demo.resources import condition, note, observation

SIZE = 43
_GIVEN = {
    "female": [
        "Amara",
        "Beatriz",
        "Clara",
        "Dalia",
        "Elena",
        "Farah",
        "Greta",
        "Hana",
        "Imani",
        "Joyce",
        "Keiko",
        "Leila",
    ],
    "male": [
        "Anton",
        "Bilal",
        "Carlos",
        "Dmitri",
        "Emeka",
        "Felix",
        "Goran",
        "Hiro",
        "Ismail",
        "Jonas",
        "Kwame",
        "Luca",
    ],
}
_FAMILY = [
    "Alder",
    "Birch",
    "Cedar",
    "Elm",
    "Fern",
    "Hazel",
    "Juniper",
    "Larch",
    "Linden",
    "Maple",
    "Rowan",
    "Willow",
]
_SYSTOLIC = ("8480-6", "Systolic blood pressure", "mm[Hg]")
_POTASSIUM = ("2823-3", "Potassium", "mmol/L")
# With the share of patients who have each.
_OTHER_DISEASES = {
    resources.HYPERTENSION: 0.6,
    ("55822004", "Hyperlipidemia"): 0.5,
    ("84114007", "Heart failure"): 0.1,
    ("49436004", "Atrial fibrillation"): 0.1,
}
_HISTORIES = (
    "Admitted in 2019 with acute pancreatitis, and made a full recovery.",
    *("No history of pancreatitis.",) * 3,
    *("Her mother had a stroke at 70.", "Walks daily. No chest pain.", "Feet examined: normal.")
    * 2,
)


def clinic_bundles(today: date) -> list[Json]:
    chance = random.Random(11)
    people = [
        (sex, f"{given} {family}") for sex in _GIVEN for given in _GIVEN[sex] for family in _FAMILY
    ]
    return [
        resources.bundle(
            f"clinic-{number:02}",
            name,
            _chart(chance, today, sex),
            gender=sex,
            birthDate=str(date(1945, 1, 1) + timedelta(days=chance.randrange(42 * 365))),
            identifier=[resources.record_number(f"SYN-{40_100 + 37 * number}")],
        )
        for number, (sex, name) in enumerate(chance.sample(people, SIZE), 1)
    ]


def _chart(chance: random.Random, today: date, sex: str) -> list[Json]:
    def onset() -> str:
        return str(date(2008, 1, 1) + timedelta(days=chance.randrange(15 * 365)))

    is_overdue = chance.random() < 0.2
    seen = today - timedelta(days=chance.randint(400, 600) if is_overdue else chance.randint(3, 80))
    diabetes = (
        resources.DIABETES if chance.random() < 0.92 else ("46635009", "Type 1 diabetes mellitus")
    )
    diseases = [diabetes, *(d for d, share in _OTHER_DISEASES.items() if chance.random() < share)]
    chart = [condition(f"condition-{each[0]}", each, onset()) for each in diseases]
    if chance.random() < 0.07:
        chart.append(condition("infarction", ("22298006", "Myocardial infarction"), str(seen)))
    hba1c = round(chance.gauss(8.1, 1.2), 1)
    chart += [
        observation("hba1c", resources.HBA1C, hba1c, seen),
        observation("systolic", _SYSTOLIC, round(chance.gauss(138, 14)), seen),
    ]
    if chance.random() < 0.88:
        chart.append(observation("egfr", resources.EGFR, round(chance.gauss(68, 19)), seen))
        chart.append(observation("potassium", _POTASSIUM, round(chance.gauss(4.5, 0.4), 1), seen))
    history = chance.choice(_HISTORIES).replace("Her", "Her" if sex == "female" else "His")
    text = f"Diabetes clinic, routine review.\n\n{history}\n\nPlan: review in six months."
    return [*chart, note("clinic-note", text, seen)]
