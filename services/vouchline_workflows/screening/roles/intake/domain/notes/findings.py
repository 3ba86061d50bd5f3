"""Makes a finding of what a sentence says of a condition, a drug or a procedure."""

import re
from dataclasses import replace
from datetime import timedelta
from functools import lru_cache

from vouchline_clinical.facts import Finding, FindingDomain, Moment
from vouchline_clinical.terms.vocabulary import Concept
from vouchline_workflows.screening.roles.intake.domain.notes.frames import Frame
from vouchline_workflows.screening.roles.intake.domain.notes.lexicon import Tag
from vouchline_workflows.screening.roles.intake.domain.notes.said import Said
from vouchline_workflows.screening.roles.intake.domain.qualifiers import qualifiers_in

_SEVERITY_RANGE = re.compile(r"\b(?:mild|moderate)[ -](?:to|or)[ -](?:moderate|severe)")
_PREGNANT_NOW = re.compile(r"pregnant|gravid\b|gestation\b|trimester|weeks|current")
_COMES_AND_GOES = re.compile(r"pregnan|feeding|abuse|smoking|seizure| use\b")
_OF_THE_PRESENT = frozenset({"active", "acute"})
_SPEAKS_OF_NOW = timedelta(days=180)
# A drug that was started longer ago than this may have been stopped since.
_JUST_STARTED = timedelta(days=60)
_TUMOR_ANYWHERE = ("neoplasm", "cancer", "carcinoma", "adenocarcinoma", "metastasis")
_ONE_SITE = re.compile(
    r"(?i)\b(?:margins?|nodes?|nodal|brain|head|bone|marrow|liver|cytology|washings|specimen|chest"
    r"|biopsy|pathology|abdomen|abdominal|pelvi[cs]|neck|spine|lungs?(?! (?:ca|adeno))|axilla\w*"
    r"|ultrasound|radiographs?|x-?rays?|mri|mammogra\w+|(?-i:MR|XR|CTA|CT(?= [A-Z]{3})))\b"
)
# A report's title or specimen, which all of the report is about.
_EXAMINED = re.compile(
    r"(?im)^[^\w\n]*(?:(?:exam\w*|study|procedure|specimens?|site|source|part \w)\b[^\n:]{0,20}:"
    r"\s*.{1,120}"
    r"|(?:[A-Z][.)] )?[^\n:.]{3,80}:?[ \t\r]*$)"
)
_A_REPORT = re.compile(r"(?im)^[^\w\n]*(?:impression|findings|conclusions?|(?:\w+ )?diagnosis)\b")
_NODES = re.compile(
    r"(?i)\b(?:nodes?|nodal|lymph|sentinel|axilla\w*|neck|cervical meta\w+|regional|groin"
    r"|inguinal|hil(?:um|ar)|mediastin\w+|supraclavicular|in[- ]transit|satellite)\b|M0\b"
)
# A disease that didn't show at one time may be there all the same.
_OF_ONE_TIME = re.compile(
    r"(?i)\b(?:signs of|(?:initially|previously),? (?:no|den)|(?:at|on) (?:presentation|admission"
    r"|arrival|diagnosis))"
)
_OF_EARLIER_ONES = re.compile(r"(?i)\b(?:prior|previous|past|history|hx|h/o)\b")
# Each replaces what the note said until then.
_DISCHARGE_LIST = re.compile(
    r"(?i)\b(?:discharge (?:medic|meds|drugs)|(?:medications|meds) (?:on|at|upon) discharge)"
)
_FINAL_DIAGNOSIS = re.compile(r"(?i)\b(?:final|revised|corrected) diagnos")
_ENDS_A_PREGNANCY = re.compile(
    r"(?i)\b(?:miscarr|abort|delivered|gave birth|stillb|terminat|demise|post-?partum|d&c)"
)
# They see only the minutes or days that they ran for.
_A_TRACING = re.compile(r"(?i)\b(?:telemetry|holter|monitor|e[cek]g|overnight)")
_TODAY = re.compile(
    r"(?i)\b(?:today|currently|now|at present|this morning|on (?:current )?regimen)\b"
)
_A_SCAN = re.compile(r"(?i)\b(?:scan|ct|mri|pet|imaging|mammogra\w+|ultrasound)\b")
_DOUBTS = frozenset({Tag.DOUBT, Tag.PLAN})


def finding_of(said: Said, concept: Concept) -> Finding | None:
    """None when it proves nothing."""
    frame = said.frame
    domain: FindingDomain = "allergy" if frame.allergy else concept.domain  # type: ignore[assignment]
    if frame.subject == "other" or (frame.allergy and concept.domain != "medication"):
        return None
    finding = Finding(
        domain=domain,
        concepts=(concept.id,),
        display=concept.name,
        subject="patient" if frame.subject == "patient" else "relative",
        recorded=said.note.written,
        basis="reported" if domain in ("medication", "procedure") else None,
        qualifiers=qualifiers_in(_SEVERITY_RANGE.sub("", said.own_words)),
        prominence=said.prominence,
        evidence=said.cite(concept.name),
    )
    if not said.is_read:
        is_doubted = frame.signs and frame.signs <= {*_DOUBTS, Tag.IT} and frame.signs & _DOUBTS
        basis = "planned" if finding.basis and Tag.PLAN in frame.signs else finding.basis
        doubted = {"assertion": "uncertain", "basis": basis, "evidence": said.cite_sentence()}
        return finding.model_copy(update=doubted) if is_doubted else None
    changes = _denied(said, concept, finding) if frame.denial else _affirmed(said, concept, domain)
    return finding.model_copy(update=changes) if changes else None


def _denied(said: Said, concept: Concept, finding: Finding) -> dict[str, object] | None:
    frame, text = said.frame, said.sentence.passage.text
    # One relative's lacking it says nothing of the others, nor one organ's of the patient.
    if frame.subject == "kin":
        return None
    if concept.name in _TUMOR_ANYWHERE and _is_only_of(_ONE_SITE, said):
        return None
    is_disease = concept.domain == "condition" and not said.reading.is_symptom(concept.id)
    words = text[max(frame.start or 0, 0) : said.statement.end]
    if _OF_ONE_TIME.search(text, max((frame.start or 0) - 20, 0), said.statement.end) and (
        concept.domain != "condition" or is_disease
    ):
        return None
    if is_disease and _is_of_one_look(said, concept):
        return None
    if is_disease and _A_TRACING.search(said.surroundings) and frame.course != "history":
        return None
    if said.reading.is_kind_of(concept.id, "pregnancy") and _OF_EARLIER_ONES.search(words):
        return None
    if concept.domain == "medication" and frame.time and frame.time.sense == "length":
        return None  # It may be a pause.
    is_limited = (
        frame.when in ("now", "today")
        or frame.time
        or not _OF_THE_PRESENT.isdisjoint(finding.qualifiers)
    )
    is_asked = frame.denial == "answer" or text.lower().startswith("den", max(frame.start or 0, 0))
    is_ever = frame.denial == "never" or (frame.course == "history" and frame.denial != "answer")
    if is_asked and not _COMES_AND_GOES.search(concept.name):
        is_ever |= is_disease or concept.domain == "procedure"
        is_ever |= frame.course == "history" and frame.start is not None
    recorded = (
        said.time or said.nearby_time if frame.time is None or frame.time.sense == "point" else None
    )
    if frame.time and frame.time.sense == "point" and recorded is None:
        return None
    # "No metastatic disease" denies every metastasis, and not only some kind.
    idle = "metastatic" if concept.name.endswith("metastasis") else ""
    return {
        "assertion": "absent",
        "qualifiers": tuple(word for word in finding.qualifiers if word != idle),
        "current": None if is_ever and not is_limited else False,
        "recorded": recorded or said.note.written,
    }


def _is_only_of(site: re.Pattern[str], said: Said) -> bool:
    examined = _examined(site, said.note.text)
    return bool(site.search(said.surroundings)) or examined <= said.sentence.passage.start


@lru_cache(maxsize=8)
def _examined(site: re.Pattern[str], note: str) -> int:
    """Where a report first says that it is of such a site. Past its end, if it never does."""
    titles = _EXAMINED.finditer(note) if _A_REPORT.search(note) else ()
    return next((title.start() for title in titles if site.search(title[0])), len(note))


def _is_of_one_look(said: Said, concept: Concept) -> bool:
    """A treated disease may not show today, nor a treated cancer on a scan."""
    is_kind_of = said.reading.is_kind_of
    if any(is_kind_of(concept.id, each) for each in ("pregnancy", "infection", "metastasis")):
        return False
    if is_kind_of(concept.id, "cancer") and _A_SCAN.search(said.surroundings):
        return True
    return said.frame.when == "now" and bool(_TODAY.search(said.surroundings))


def _affirmed(said: Said, concept: Concept, domain: FindingDomain) -> dict[str, object] | None:
    frame, written = said.frame, said.note.written
    onset, ended = said.time, said.until
    if frame.time and onset is None and written:
        return None  # It is still to come, or may be.
    if frame.time and frame.time.sense == "length" and frame.course in ("did", "history", "over"):
        frame, onset = replace(frame, time=None), None
    is_in_a_drug_list = frame.course == "taking" and not _COMES_AND_GOES.search(concept.name)
    if domain == "condition" and is_in_a_drug_list:
        return None
    if domain in ("medication", "procedure") and not (frame.course or onset or ended):
        return None  # A bare name may be a plan.
    has_spread = said.reading.is_kind_of(concept.id, "metastasis") or "metastatic" in said.own_words
    if has_spread and _is_only_of(_NODES, said):
        return None  # Regional nodes aren't distant disease.
    if domain == "medication" and said.is_before(_DISCHARGE_LIST):
        return None
    is_open = frame.course in ("", "has", "reason") and not said.reading.is_symptom(concept.id)
    if domain == "condition" and is_open and said.is_before(_FINAL_DIAGNOSIS):
        return None
    is_dated = frame.time is not None and frame.time.sense == "point"
    current = _is_current(frame, domain, onset, said)
    if frame.course == "over" and is_dated and ended is None:
        onset, ended = None, onset
    if frame.course == "over" or (ended and not said.own_words.count(" last ")):
        current = False
    elif ended:
        current = None
    if domain == "procedure" and not current:
        onset, ended = onset or ended, ended or onset
    if current is not False and said.reading.is_kind_of(concept.id, "pregnancy"):
        is_now = _PREGNANT_NOW.search(said.own_words) and not (is_dated or frame.course == "did")
        if said.is_followed_by(_ENDS_A_PREGNANCY):
            return None
        is_answer = said.own_words.endswith(("yes", "no", " y", "]"))
        current = True if is_now and (frame.course != "history" or is_answer) else None
    if current and (written is None or said.reading.as_of - written.earliest > _SPEAKS_OF_NOW):
        current = None
    recorded = written if current or is_dated else said.nearby_time or written
    times = {"onset": onset, "ended": ended, "recorded": recorded}
    expires = written.earliest + _SPEAKS_OF_NOW if current and written else None
    return {"current": current, "expires": expires, **times}


def _is_current(
    frame: Frame, domain: FindingDomain, onset: Moment | None, said: Said
) -> bool | None:
    if frame.time and frame.time.sense != "point":
        return None if frame.course == "did" and frame.time.sense != "leads" else True
    if domain in ("medication", "procedure"):
        began = onset or (
            None if frame.has_subject and frame.course == "taking" else said.nearby_time
        )
        written = said.note.written
        is_lately = began is None or bool(
            written and written.latest - began.earliest < _JUST_STARTED
        )
        is_going_on = frame.course == "taking" or (
            frame.course == "started" and domain == "medication"
        )
        return True if is_going_on and is_lately else None
    is_past = frame.course in ("did", "history") or frame.time is not None
    return None if is_past or (frame.nearby_time and not frame.has_subject) else True
