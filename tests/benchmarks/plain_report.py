"""A report on age, sex and diagnosis, read from the codes with none of the product's code."""

from datetime import date

# How the registry lists a disease, and the SNOMED CT codes that Synthea gives it.
DISEASES = {
    r"(chronic |congestive )?heart failure(, congestive)?": "88805009",
    r"(essential |arterial )?hypertension": "38341003 59621000",
    r"type (2|ii) diabetes( mellitus)?|diabetes mellitus, (type (2|ii)|non-insulin-dependent)": (
        "44054006"
    ),
    r"pre-?diabetes|prediabetic state|impaired glucose tolerance": "15777000",
    r"obesity": "162864005",
    r"metabolic syndrome( x)?": "237602007",
    r"hyperlipidemias?|hypercholesterolemia|dyslipidemias?": "55822004",
    r"atrial fibrillation": "49436004",
    r"coronary (artery |heart )?disease": "53741008 414545008",
    r"(acute )?myocardial infarction": "22298006 399211009 401314000",
    r"(ischemic )?stroke|cerebrovascular accident": "230690007",
    r"alzheimer('?s)? disease": "26929004",
    r"epilepsy": "84757009 128613002",
    r"(chronic )?migraine( disorders| headache)?": "124171000119105",
    r"(postmenopausal )?osteoporosis": "64859006 443165006",
    r"knee osteoarthritis|osteoarthritis(, knee| of the knee)": "239873007",
    r"rheumatoid arthritis|arthritis, rheumatoid": "69896004",
    r"copd|chronic obstructive pulmonary disease|pulmonary disease, chronic obstructive": (
        "185086009 87433001"
    ),
    r"chronic kidney diseases?|diabetic nephropathy": "431855005 431856006 127013003",
    r"diabetic retinopathy": "422034002 1551000119108 1501000119109",
    r"anemia": "271737000",
    r"prostate cancer|prostatic neoplasms": "126906006 92691004 314994000",
    r"(colorectal|colon) (cancer|neoplasms)": "109838007 363406005 93761005 94260004",
    r"nsclc|non-small[- ]cell lung cancer|carcinoma, non-small-cell lung": "254637007 424132000",
    r"atopic dermatitis": "24079001",
    r"fibromyalgia": "95417003 203082005",
    r"major depressive disorder|depression": "370143000",
    r"gout": "90560007",
}
_YEARS = {"years": 1, "months": 1 / 12, "weeks": 1 / 52}


def person(bundle, day):
    """Age, sex and every diagnosis made by that day. None for someone dead or not yet born."""
    resources = [entry["resource"] for entry in bundle["entry"]]
    patient = next(each for each in resources if each["resourceType"] == "Patient")
    if not patient["birthDate"] <= str(day) < patient.get("deceasedDateTime", "9999"):
        return None
    born = date.fromisoformat(patient["birthDate"])
    codes = {
        coding["code"]
        for each in resources
        if each["resourceType"] == "Condition" and each["onsetDateTime"] < str(day)
        for coding in each["code"]["coding"]
    }
    age = day.year - born.year - ((day.month, day.day) < (born.month, born.day))
    return age, patient["gender"], codes


def is_found(someone, trial, codes):
    if someone is None:
        return False
    age, sex, diagnoses = someone
    youngest, oldest = (
        bound.amount * _YEARS.get(bound.unit, 0) if bound else default
        for bound, default in ((trial.minimum_age, 0), (trial.maximum_age, 200))
    )
    is_ill = not diagnoses.isdisjoint(codes.split())
    return is_ill and youngest <= age <= oldest and trial.sex in ("all", sex)
