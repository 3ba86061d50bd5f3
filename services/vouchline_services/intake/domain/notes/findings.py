"""What a sentence says of each condition, drug and procedure that it names."""

import re
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Literal

from vouchline_contracts.facts import Assertion, Finding, FindingDomain, Moment
from vouchline_services.intake.domain.notes.cues import TERM, Cue
from vouchline_services.intake.domain.notes.frames import frames_of
from vouchline_services.intake.domain.notes.negation import denial, may_end_a_denial
from vouchline_services.intake.domain.notes.scopes import Governing
from vouchline_services.intake.domain.notes.sentence import Sentence
from vouchline_services.intake.domain.notes.timing import Timing
from vouchline_services.intake.domain.qualifiers import QUALIFIERS, qualifiers_in
from vouchline_services.intake.domain.reading import Reading
from vouchline_shared.clinical.documents import Span
from vouchline_shared.clinical.passages import BLOOD_RELATIVE
from vouchline_shared.clinical.terms.vocabulary import Mention

_KIN = re.compile(rf"(?<!step-)\b(?:{BLOOD_RELATIVE}|family|[mp]aternal|twin)\b(?!-in-law)")
_OWN_CHILD = re.compile(r"(?:his|her|their) (?:\w+ )?(?:child|baby|infant)")
_REACTION_TO = re.compile(r"(?i)\b(?:anaphylaxis|angio-?o?edema|hives) to $")
_LISTED_AS_NEGATIVE = re.compile(rf"(?:(?:,|,? and) {TERM})+ (?:\w+ )?(?:negative|neg)\b(?! for)")
_OF_A_PREGNANCY = re.compile(
    r"(?i)(?:(?P<earlier>previous|prior|last|earlier) )?pregnancy (?:was )?complicated by"
    r"(?:(?!present|now)[^;]){0,60}$"
    r"|born to an? [^,;]{0,40}(?:woman|mother) with (?:(?!present|now)[^,;]){0,40}$"
)
_IN_AN_EARLIER_PREGNANCY = re.compile(
    r"(?i) (?:in|during|with) (?:her |an? |the )?(?:previous|prior|last|earlier) pregnanc"
)
_TOO_YOUNG_TO_BEAR = timedelta(days=9 * 365)
_MODIFIERS = re.compile(
    rf"(?:\b(?:{'|'.join(sorted(QUALIFIERS))}|(?:poorly|not|non|well)[- ]\w+|to|or) )+$"
)
_SEVERITY_RANGE = re.compile(r"\b(?:mild|moderate) (?:to|or) (?:moderate|severe)")
_PRESENT_ONLY = re.compile(r"\b(?:current|recent|now|today|active|acute|at present|this time)")
_PREGNANT_NOW = re.compile(
    r"(?i)pregnant|gravid\b|gestation\b|trimester|weeks?'? (?:of )?(?:\w+ )?pregnancy"
    r"|(?:current|this|intrauterine|early) pregnancy|pregnancy at \d"
)
_SPEAKS_OF_NOW = timedelta(days=180)
_STARTED = re.compile(r"\b(?:started|began|switched to)(?: on| taking)? $")
_CONCLUDED = re.compile(
    r"\b(?:diagnos(?:ed with|is of)|confirm\w+|reveal\w+|consistent with|found to (?:be|have))"
    r"[^,;\x01]{0,40}$"
)
_OF_ANYONE = re.compile(r"\W*(?:contraindications|(?:common|possible|potential) adverse \w+)\W*$")
_ENDED = re.compile(r"\W*(?:resolved|inactive)(?: (?:problems|diagnoses|conditions|issues))?\W*$")
_TUMOR_ANYWHERE = ("neoplasm", "cancer", "carcinoma", "adenocarcinoma", "metastasis")
_ONE_SITE = re.compile(
    r"(?i)\b(?:margins?|nodes?|nodal|brain|head|bone|marrow|liver|cytology|washings|specimen)\b"
)
_BEGAN = re.compile(r"\b(?:diagnos|dx|began|start|onset|develop|since|found|notic)")


@dataclass
class _Statement:
    """A mention with the cues around it. It remembers those it used, for the quote."""

    sentence: Sentence
    mention: Mention
    before: Governing
    frames: dict[str, Cue]
    spans: list[Span] = field(default_factory=list)
    needs_heading: bool = False

    def cued(self, *kinds: str) -> bool:
        cues = (near.get(kind) for kind in kinds for near in (self.before, self.frames))
        spans = [(cue.start, cue.end) for cue in cues if cue]
        self.spans += spans
        return bool(spans)

    def under(self, *sections: str) -> bool:
        found = self.sentence.passage.section in sections
        self.needs_heading |= found
        return found

    def titled(self, title: re.Pattern[str]) -> bool:
        found = title.match(self.sentence.title) is not None
        self.needs_heading |= found
        return found

    def led_by(self, kind: str) -> bool:
        """Whether the cue stands before this very item of a list, not an earlier one."""
        cue = self.before.get(kind)
        gap = self.sentence.masked[cue.end : self.mention.start] if cue else ","
        return not re.search(r",|\bfor\b|\bwith\b|\x01 and ", gap) and self.cued(kind)

    def framed_by(self, kind: str) -> bool:
        if frame := self.frames.get(kind):
            self.spans.append((frame.start, frame.end))
        return frame is not None


def read_finding(
    reading: Reading, sentence: Sentence, mention: Mention, cues: Governing, opening: bool
) -> Finding | None:
    """None when the mention says nothing of anyone: advice, a risk, a treatment declined."""
    after_dash = sentence.note.text.endswith("-", 0, sentence.passage.start)
    frames = frames_of(sentence.masked, mention.start, mention.end, after_dash)
    said = _Statement(sentence, mention, cues, frames)
    domain = _domain(said)
    if domain is None or said.cued("named_after") or said.under("advice"):
        return None
    if said.titled(_OF_ANYONE):
        return None
    if said.cued("hypothetical") and not _is_tested_for(said):
        return None
    if _is_of_a_stranger(said) or _is_of_a_childs_mother(said, reading):
        return None
    if domain == "condition" and said.cued("contingent"):
        return None
    is_treatment = domain in ("medication", "procedure")
    if is_treatment and said.cued("declined"):
        return None
    timing = sentence.timing_of(mention.start, mention.end)
    if timing and timing.moment and timing.moment.earliest > reading.as_of:
        return None
    planned = is_treatment and _is_planned(said)
    symptom = reading.is_symptom(mention.concept.id)
    assertion = "uncertain" if planned else _assertion(said, symptom, is_treatment)
    if assertion == "present" and _may_share_a_negative(reading, said):
        assertion = "uncertain"
    if assertion == "absent" and _is_denied_at_one_site(said):
        assertion = "uncertain"
    relative = said.cued("relative", "family") or said.under("family")
    if relative and assertion == "absent" and not (said.cued("family") or said.under("family")):
        assertion = "uncertain"
    current: bool | None
    if assertion == "absent":
        current, onset, ended = _denied_when(said, symptom, timing), None, None
    else:
        current, onset, ended = _course(said, domain, timing)
    if assertion == "present" and reading.is_kind_of(mention.concept.id, "pregnancy"):
        current = current is not False and _is_pregnant_now(said)
    written = sentence.note.written
    if current and (written is None or reading.as_of - written.latest > _SPEAKS_OF_NOW):
        current = None
    qualifiers = _qualifiers(said)
    spans = [(mention.start, mention.end), *said.spans]
    return Finding(
        domain=domain,
        concepts=(mention.concept.id,),
        display=mention.concept.name,
        assertion=assertion,
        subject="relative" if relative else "patient",
        current=None if planned else current,
        onset=reading.so_far(onset),
        ended=reading.so_far(ended),
        recorded=sentence.note.written,
        basis="planned" if planned else "reported" if is_treatment else None,
        qualifiers=qualifiers,
        prominence=_prominence(said, opening, timing),
        evidence=sentence.cite(spans, mention.concept.name, said.needs_heading),
    )


def _domain(said: _Statement) -> FindingDomain | None:
    domain = said.mention.concept.domain
    if domain == "medication":
        start = said.mention.start
        if reaction := _REACTION_TO.search(said.sentence.passage.text, max(0, start - 20), start):
            said.spans.append(reaction.span())
        if "tolerated" in said.frames and not reaction:
            return None if said.sentence.passage.section == "allergies" else domain
        return "allergy" if reaction or said.cued("allergy") or said.under("allergies") else domain
    if domain == "measurement" or (domain == "procedure" and said.cued("allergy")):
        return None
    # In these lists a condition is the reaction, or what a vaccine or a test is for.
    section = said.sentence.passage.section
    is_aside = section in ("allergies", "immunizations", "procedures") and domain == "condition"
    return None if is_aside else domain


def _is_of_a_stranger(said: _Statement) -> bool:
    """A husband's illness is neither the patient's nor family history."""
    other = said.frames.get("relative") or said.before.get("relative")
    return other is not None and not (_KIN.search(other.words) or _OWN_CHILD.match(other.words))


def _is_of_a_childs_mother(said: _Statement, reading: Reading) -> bool:
    born = said.sentence.birth
    is_child = born is not None and reading.as_of - born.earliest < _TOO_YOUNG_TO_BEAR
    return is_child and "relative" not in said.before and _pregnancy_before(said) is not None


def _pregnancy_before(said: _Statement) -> re.Match[str] | None:
    start = said.mention.start
    return _OF_A_PREGNANCY.search(said.sentence.passage.text, max(0, start - 110), start)


def _was_in_an_earlier_pregnancy(said: _Statement) -> bool:
    before = _pregnancy_before(said)
    found = _IN_AN_EARLIER_PREGNANCY.match(said.sentence.passage.text, said.mention.end)
    if found := found or (before if before and before["earlier"] else None):
        said.spans.append(found.span())
    return found is not None


def _may_share_a_negative(reading: Reading, said: _Statement) -> bool:
    """As HIV may in "HIV, hepatitis B and hepatitis C negative"."""
    listed = _LISTED_AS_NEGATIVE.match(said.sentence.masked, said.mention.end)
    if listed is None or not reading.is_kind_of(said.mention.concept.id, "infection"):
        return False
    said.spans.append(listed.span())
    return True


def _is_denied_at_one_site(said: _Statement) -> bool:
    """Margins that are free of tumor, or a brain without metastases, don't clear the patient."""
    site = _ONE_SITE.search(said.sentence.passage.text)
    return site is not None and said.mention.concept.name in _TUMOR_ANYWHERE


def _is_tested_for(said: _Statement) -> bool:
    """A test or workup for it is followed by its result."""
    cue = said.before.get("hypothetical") or said.before.get("investigated")
    is_test = cue and cue.words.startswith(("test", "screen", "work", "evaluat", "check"))
    return bool(is_test) and (said.framed_by("confirmed") or said.framed_by("negated"))


def _is_planned(said: _Statement) -> bool:
    taking = said.before.get("taking")
    if taking and taking.words.startswith("continu"):
        return False
    if said.cued("planned", "awaited") or (taking and taking.words == "start"):
        return True
    return not {"did", "past", "earlier", "over"} & said.before.keys() and said.under("plan")


def _assertion(said: _Statement, symptom: bool, is_treatment: bool) -> Assertion:
    if said.cued("uncertain") or said.under("differential"):
        return "uncertain"
    in_question = not (symptom or is_treatment or _is_tested_for(said))
    if in_question and (said.cued("investigated") or said.led_by("planned")):
        return "uncertain"
    if cue := said.before.get("negated"):
        verdict = denial(said.sentence.masked, cue, said.mention.start, said.mention.end)
        if verdict != "unaffected":
            said.cued("negated")
            twice = said.framed_by("over") and "the past" not in said.sentence.masked
            is_allergy = said.framed_by("allergy") or _is_named_allergy(said, cue.end)
            return "absent" if (verdict == "denied" and not twice) or is_allergy else "uncertain"
    if said.framed_by("negated"):
        # "CT was negative" is about the result, not about whether there was a CT.
        is_procedure = said.mention.concept.domain == "procedure"
        has_result = is_procedure and "neg" in said.frames["negated"].words
        return "present" if has_result else "absent"
    if said.under("denied"):
        return "absent"
    return "uncertain" if may_end_a_denial(said.sentence.masked, said.mention.start) else "present"


def _is_named_allergy(said: _Statement, negation_end: int) -> bool:
    cue = said.before.get("allergy")
    if cue is None or said.mention.concept.domain != "medication":
        return False
    gap = said.sentence.masked[negation_end : cue.start]
    return bool(re.fullmatch(r"(?: |known|any|an|have|history of)*", gap))


def _denied_when(said: _Statement, symptom: bool, timing: Timing | None) -> Literal[False] | None:
    """None for a denial of the whole past, False for one of the present alone."""
    text, cue = said.sentence.masked, said.before.get("negated")
    start = cue.start if cue else said.mention.start
    words = text[start : said.mention.end + 20]
    if (
        timing
        or _PRESENT_ONLY.search(words)
        or re.search(r"\b(?:since|in the (?:past|last) \w)", text)
    ):
        return False
    if re.search(r"\b(?:never|ever|history|hx|h/o|prior|previous|naive|in the past)", words):
        return None
    if said.sentence.passage.section in ("past", "family") or "family" in said.before:
        return None
    is_disease = said.mention.concept.domain == "condition" and not symptom
    passing = re.search("pregnan|feeding|abuse|use disorder", said.mention.concept.name)
    return None if is_disease and not passing and words.startswith("den") else False


def _course(
    said: _Statement, domain: FindingDomain, timing: Timing | None
) -> tuple[bool | None, Moment | None, Moment | None]:
    """Whether it still holds, when it began and when it ended."""
    over = said.framed_by("over") or said.led_by("over") or said.under("stopped")
    over = over or (domain == "condition" and _was_in_an_earlier_pregnancy(said))
    over = over or said.titled(_ENDED)
    if domain == "medication" and not over and "over" in said.before:
        over = said.cued("over")
    if (
        timing
        and timing.kind == "length"
        and (over or said.before.get("did") and "verb" not in said.before)
    ):
        timing = None
    if domain != "condition" and (last := said.sentence.last_dose(said.mention.end)):
        said.spans.append((last.start, last.end))
        return False if over else None, None, last.moment
    if domain == "medication" and (last := said.sentence.end_of_course(said.mention.end)):
        said.spans.append((last.start, last.end))
        return False, None, last.moment
    moment = timing.moment if timing else None
    if timing:
        said.spans.append((timing.start, timing.end))
    if over:
        return False, None, moment if timing and timing.kind == "point" else None
    if timing and timing.kind != "point":
        return True, moment, None
    past = said.cued("past") or said.led_by("earlier") or said.sentence.passage.section == "past"
    if domain == "procedure":
        ongoing = "taking" in said.before and not past
        return True if ongoing else None, moment, None if ongoing else moment
    if domain == "medication":
        listed = said.sentence.passage.section == "medications"
        taking = said.cued("taking") and not past and "did" not in said.before
        started = said.framed_by("started") or _STARTED.search(
            said.sentence.masked, 0, said.mention.start
        )
        return True if listed or taking or (started and not past) else None, moment, None
    if timing and said.before.get("did") and not _BEGAN.search(said.sentence.masked):
        return None, moment, None
    return None if past or timing else True, moment, None


def _is_pregnant_now(said: _Statement) -> bool:
    """Most talk of pregnancy is of earlier ones: "two pregnancies", "hypertension in pregnancy"."""
    text = said.sentence.passage.text
    nearby = text[max(0, said.mention.start - 30) : said.mention.end + 20]
    is_past = said.led_by("earlier") or said.led_by("did") or said.led_by("past")
    return not is_past and bool(_PREGNANT_NOW.search(nearby))


def _qualifiers(said: _Statement) -> tuple[str, ...]:
    start, end = said.mention.start, said.mention.end
    modifiers = _MODIFIERS.search(said.sentence.masked, max(0, start - 50), start)
    if modifiers and qualifiers_in(modifiers[0]):
        said.spans.append(modifiers.span())
        start = modifiers.start()
    if said.framed_by("qualified"):
        end = said.frames["qualified"].end
    words = said.sentence.passage.text[start:end].lower()
    return qualifiers_in(_SEVERITY_RANGE.sub("", words))


def _prominence(
    said: _Statement, opening: bool, timing: Timing | None
) -> Literal["reason", "listed", "mentioned"]:
    section = said.sentence.passage.section
    # "A 3-day history of cough" is the complaint, and no history.
    is_history = "past" in said.before and not (timing and timing.leads)
    background = section in ("past", "medications") or is_history
    is_concluded = _CONCLUDED.search(said.sentence.masked, 0, said.mention.start)
    if section == "complaint" or "reason" in said.before:
        return "reason"
    if (opening or is_concluded) and not background:
        return "reason"
    return "listed" if background and not opening else "mentioned"
