"""Gives a finding the details that were read with its term, unless the note undoes them."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from datetime import timedelta

from vouchline_clinical.facts import Finding, Moment
from vouchline_clinical.fhir.times import UNDATED, between
from vouchline_clinical.terms.vocabulary import Concept
from vouchline_contracts.views.refutations import GRADED
from vouchline_contracts.views.rules import DETAILS, Amount, Quantity
from vouchline_contracts.views.values import Interval
from vouchline_workflows.screening.roles.intake.domain.doses import VARIES
from vouchline_workflows.screening.roles.intake.domain.notes.details import ORDINALS
from vouchline_workflows.screening.roles.intake.domain.notes.discourse import Sentence
from vouchline_workflows.screening.roles.intake.domain.notes.lexicon import Tag
from vouchline_workflows.screening.roles.intake.domain.notes.said import Said
from vouchline_workflows.screening.roles.intake.domain.notes.timing import count_of

_NEAR = 160
_QUALIFIERS = ("progression", "advanced", "exacerbation", "hospitalized")
_DEVICES = ("pacemaker", "defibrillator")
_LONG_USE = timedelta(days=30)
_GRADES = {"i": 1, "ii": 2, "iii": 3, "iv": 4}
_REGRADED = re.compile(
    r"(?i)(?:\b(?:now|to|from|currently|today|previously|was)|->|→),? ?(?:grade |gr ?|g)[\di]"
    r"|\b(?:improv|resolv|worsen|controlled|treated)"
    r"|\bat (?:its )?worst|\bpeak|, grade \d (?:in|of|on)\b"
)
_SPREAD = re.compile(r"(?<!non-)(?<!no )\b(?:[Mm]etastatic|[Ss]tage IV|m(?:BC|CRC|CRPC|RCC)\b|MBC)")
_UNSPREAD = re.compile(
    r"(?i)adjuvant|node|stage (?:i{1,3}|[1-3])[abc]?\b|\b(?:no|not|without|never)\b"
)
_NONE_SINCE = re.compile(
    r"(?i)[.,;] (?:none|no (?:further )?(?P<name>[\w -]{2,30})) since(?: then)?\b\.?(?! ?\w*\d)"
)
_STOPPED = re.compile(r"(?i)\b(?:stopped|discontinued|d/c'?e?d|dc'd|no longer|off(?=.* since ))\b")
_ONLY_A_PAUSE = re.compile(
    r"(?i)continue\b|hospital|admi|inpatient|temporar|until|before|\bfor \d"
    r"|morning|evening|bedtime"
)
_OF_ONE_AIM = re.compile(r"(?i) (?:for|in) (?!(?:[\w-]+ ){0,3}(?:cancer|past\b)|this\b)")
_CHANGED = re.compile(r"(?i)(?:in|de)creas|reduc|titrat|doubl|halv")
_RESUMED = re.compile(
    r"(?i)\b(?:re-?(?:start|sum|challeng|introduc|initiat)|back on|again\b|therapeutic\b|c\d+ ?d\d)"
)
_ONCE = re.compile(r"(?i)\b(?:\w+ly|was|then) $")
# All that may stand around a count of lines that is the total, unlike "failed 1 line".
_BEFORE_A_TOTAL = re.compile(r"(?i)(?:^|[,:] |\b(?:s/p|status post|had|received|with) )$")
_AFTER_A_TOTAL = re.compile(r"(?i)\.?$|;| \(| (?:for|in|including) ")
_NOT_OF_EVERY_DAY = re.compile(
    r"(?i)\b(?:each|every|course|during|after|when|(?!current|chronic|dai)\w+ly)\b"
)
_ANOTHER_STUDY = re.compile(r"(?i)[\n.] ?(?:\w+ )?(?:echo|tte\b|tee\b|cath)")
_REPAIRED = re.compile(r"(?i)\b(?:replaced|repaired|valvuloplasty|\w*prosthe)")
_OF_A_HISTORY = frozenset({Tag.TERM, Tag.TIME, Tag.PATIENT})
_CONTINUED = re.compile(r"(?i)(?:[\w/]+: )?\W*continue \w+\.?")
_AFTER_THE_LAST = re.compile(r":| (?:was|given|on|in|\d+|\w+ \d+)\b")
_TIME_OF_DAY = re.compile(r"(?i)[^,;]{0,30}?(q[ap]m|qhs|morning|evening|night)")
_OF_THE_CANCER = re.compile(r"(?i)disease|radiographic|\bpo?d\b")


def dosed_in_several_ways(sentences: Sequence[Sentence]) -> set[Concept]:
    ways: dict[Concept, set[Hashable]] = defaultdict(set)
    for sentence in sentences:
        text = sentence.passage.text
        for head in (each.head for each in sentence.statements):
            dose = head.details and head.details.dose
            if head.concept and (dose or not _CONTINUED.fullmatch(text)):
                when = _TIME_OF_DAY.match(text, head.end)
                ways[head.concept].add((dose, when and when[1].lower()))
    return {drug for drug, each in ways.items() if len(each) > 1}


def _details(said: Said) -> dict[str, str]:
    details = said.statement.head.details
    return dict(details.said) if details else {}


def with_course(said: Said) -> Said:
    """ "Two prior lines" and "dose unchanged" need no verb to show that they are no plan."""
    own, frame = _details(said), said.statement.frame
    course, words = frame.course, said.statement.head.word
    if "unnamed" in own and words.startswith(("prior", "previously")):
        frame = replace(frame, denial="never")
    if not {"count", "progression", "last", "hospitalized"}.isdisjoint(own) and not frame.denial:
        course = "did" if course in ("", "has") and "until" not in own else course
    elif "steady" in own or "changed" in own:
        course = "taking" if course in ("", "has") else course
    return replace(said, statement=replace(said.statement, frame=replace(frame, course=course)))


def detailed(said: Said, finding: Finding) -> Finding | None:
    """None when its details leave it proving nothing."""
    details, own = said.statement.head.details, _details(said)
    if _may_be_removed(said, finding):
        return None
    if details is None:
        return _denied_since(said, finding)
    if "unnamed" in own and not (finding := _placed(said, finding)).concepts:
        return None
    qualifiers = [*(word for word in _QUALIFIERS if word in own), own.get("aim")]
    if "progression" in own and not _has_the_cancer_progressed(said, details.start, details.end):
        qualifiers.remove("progression")
    before = said.sentence.passage.text[max(0, details.start - _NEAR) : details.start]
    is_spread = said.sentence.is_read and _SPREAD.search(before) and not _UNSPREAD.search(before)
    if "line" in own and is_spread:
        qualifiers.append("advanced")
    if "exacerbation" in own and "marked" in own:
        qualifiers.append("moderate-or-worse")
    began, written = finding.onset, said.note.written
    is_long = finding.current and began and written and written.earliest - began.latest > _LONG_USE
    if finding.domain == "medication" and (is_long or "chronic" in finding.qualifiers):
        qualifiers.append("chronic")
    kept = finding.qualifiers if finding.domain == "condition" else ()
    finding = finding.model_copy(
        update={
            "qualifiers": tuple(dict.fromkeys(filter(None, (*kept, *qualifiers)))),
            "evidence": said.cite(finding.display, details.start, details.end),
        }
    )
    if finding.assertion == "absent":
        is_measured = not {"count", "grade", "line", "steady", "changed", "last"}.isdisjoint(own)
        is_measured |= "unnamed" in own and _is_of_one_aim(said, own)
        is_measured |= "unnamed" in own and bool(said.sequel.has_a_course or _ONCE.search(before))
        is_measured |= "hospitalized" in own and said.sequel.has_a_stay
        return None if is_measured else _denied_since(said, finding)
    changes = {"amounts": tuple(_amounts(said, own)), "dose_set": _dose_set(said, own, finding)}
    if "steady" in own and "when" in own:
        changes["onset"] = changes["dose_set"]
    if "last" in own and finding.onset:
        changes["ended"] = finding.onset
    return finding.model_copy(update=changes)


def with_caveat(said: Said, finding: Finding) -> Finding:
    """Marks what an unread sentence may change without naming it: all of it, or its details."""
    is_detailed = bool(finding.amounts or finding.dose_set or DETAILS & {*finding.qualifiers})
    own = _details(said)
    if finding.assertion == "absent":
        is_whole = is_detailed or "unnamed" in own
    else:
        is_whole = "last" in own or "unnamed" in own or finding.display.endswith(_DEVICES)
        is_detailed |= finding.display in GRADED
    if not (is_whole or is_detailed):
        return finding
    caveat = said.remainder.beside(said.sentence, of_details=not is_whole)
    return finding.model_copy(update={"caveat": caveat})


def aftermath(said: Said, finding: Finding) -> Iterator[Finding]:
    """What "last dose on 3 March" and "warfarin was stopped" deny of the time since."""
    if finding.assertion != "present" or finding.domain not in ("medication", "procedure"):
        return
    after, details = _text(said, _NEAR), said.statement.head.details
    since = _NONE_SINCE.match(after)
    if since and since["name"]:
        named = said.reading.terms.mentions(since["name"])
        since = since if [each.concept.id for each in named] == [*finding.concepts] else None
    start = max(0, said.statement.start - 20)
    words = said.sentence.passage.text[start : said.statement.end]
    is_stopped = (
        finding.current is False and _STOPPED.search(words) and finding.domain == "medication"
    )
    # "Evening insulin" and "last adjuvant chemotherapy" are not all of it.
    is_all = said.statement.start == said.statement.head.start and not finding.qualifiers
    is_stopped = is_stopped and is_all and not _ONLY_A_PAUSE.search(said.sentence.passage.text)
    # "Last radiotherapy to the hip" is the last of only some of it.
    is_dated = _AFTER_THE_LAST.match(said.sentence.passage.text, said.statement.head.end)
    is_all &= bool(is_dated) and not said.sequel.may_be_treated
    is_last = since or (is_all and "last" in _details(said))
    sequel = said.sequel
    may_go_on = (sequel.is_unread and not since) or sequel.has_a_course or sequel.has_news
    may_go_on = may_go_on or bool(_RESUMED.search(said.note.text))
    # To stop one strength is not to stop the drug.
    may_go_on = may_go_on or bool(is_stopped and (sequel.has_a_dose or _has_two_strengths(said)))
    if (is_stopped or (is_last and finding.ended)) and not may_go_on:
        first = details.start if details else said.statement.start
        first = start + stop.start() if (stop := _STOPPED.search(words)) else first
        end = finding.ended or (finding.onset if " since " in words else None)
        yield Finding(
            domain=finding.domain,
            concepts=finding.concepts,
            display=finding.display,
            subject=finding.subject,
            assertion="absent",
            current=False,
            none_since=end and end.latest,
            recorded=said.note.written,
            caveat=said.remainder.beside(said.sentence),
            evidence=said.cite(
                finding.display,
                min(first, said.statement.start),
                said.statement.end + (since.end() if since else 0),
            ),
        )


def _has_two_strengths(said: Said) -> bool:
    return len(re.findall(r"\d ?m?c?g\b", said.own_words + _text(said, 60).split("\n")[0])) > 1


def _may_be_removed(said: Said, finding: Finding) -> bool:
    """A device may be taken out, and a valve replaced or graded anew."""
    head = said.statement.head
    if finding.assertion != "present" or head.concept is None:
        return False
    if head.concept.name in GRADED:
        is_severe = "severe" in finding.qualifiers
        is_reread = said.sequel.is_unread or said.is_followed_by(_ANOTHER_STUDY)
        return said.sequel.has_news or (said.is_followed_by(_REPAIRED) if is_severe else is_reread)
    is_in_doubt = said.sequel.is_unread or "temporary" in said.surroundings.lower()
    return is_in_doubt and head.concept.name.endswith(_DEVICES)


def _has_the_cancer_progressed(said: Said, start: int, end: int) -> bool:
    """What progressed is the last thing that was named, be it only a symptom."""
    passage, reading = said.sentence.passage, said.reading
    at = passage.start + start
    is_named = _OF_THE_CANCER.search(passage.text, start, end)
    before = said.note.text[max(passage.start if is_named else 0, at - _NEAR) : at]
    named = [m.concept for m in reading.terms.mentions(before) if m.concept.domain == "condition"]
    is_of_a_cancer = not named or reading.is_kind_of(named[-1].id, "neoplasm")
    # "Renal function worse, progressed on cisplatin" opens on something that is no term.
    tags = [token.tag for token in said.sentence.tokens if token.end <= start]
    is_of_a_cancer &= Tag.UNKNOWN not in tags
    is_of_a_cancer &= tags[-1:] != [Tag.COMMA] or not _OF_A_HISTORY.isdisjoint(tags)
    return is_of_a_cancer and said.frame.course in ("did", "history", "over")


def _text(said: Said, reach: int) -> str:
    """The note's words just after the statement or, if `reach` is negative, just before it."""
    edge = said.sentence.passage.start + (said.statement.end if reach > 0 else said.statement.start)
    return said.note.text[max(0, min(edge, edge + reach)) : max(edge, edge + reach)]


def _is_of_one_aim(said: Said, own: dict[str, str]) -> bool:
    """As in "for early disease", which is no setting that a rule can name."""
    rest = said.sentence.passage.text[said.statement.head.end :]
    return "advanced" not in own and bool(_OF_ONE_AIM.match(rest))


def _placed(said: Said, finding: Finding) -> Finding:
    """ "Treatment-naive" and "3 exacerbations" are said of the disease that was named last."""
    reading = said.reading
    is_of_a_drug = finding.domain == "medication"

    def diseases(text: str, or_symptoms: bool = False) -> list[Concept]:
        found = (each.concept for each in reading.terms.mentions(text))
        return [
            c
            for c in found
            if c.domain == "condition" and (or_symptoms or not reading.is_symptom(c.id))
        ]

    rest = re.split(r"[.;\n]", _text(said, 60))[0]
    named = diseases(_text(said, -2 * _NEAR))[-1:] + diseases(rest)[:1]
    if "count" in _details(said):
        head, text = said.statement.head, said.sentence.passage.text
        before = text[max(0, head.start - _NEAR) : head.start]
        label = before.rpartition(":")[0]
        named += diseases(before, True)[-1:]
        named += [
            m.concept for m in reading.terms.mentions(label) if m.concept.domain == "medication"
        ]
        named += diseases(re.split(r"[,;]", text[head.end : head.end + 60])[0], True)[:1]
    kind = "neoplasm" if is_of_a_drug else "chronic lung disease"
    if not named or not all(reading.is_kind_of(each.id, kind) for each in named):
        return finding.model_copy(update={"concepts": ()})
    if is_of_a_drug:
        is_of_one_site = any(each.name.endswith(" metastasis") for each in named)
        return finding.model_copy(update={"concepts": ()}) if is_of_one_site else finding
    return finding.model_copy(update={"concepts": (named[0].id,), "display": named[0].name})


def _amounts(said: Said, own: dict[str, str]) -> Iterator[Amount]:
    def amount(of: Quantity, low: float, is_exact: bool = True) -> Amount:
        return Amount(of=of, range=Interval(low=low, high=low if is_exact else None))

    head, text = said.statement.head, said.sentence.passage.text
    around = text[: head.end] + _text(
        replace(said, statement=replace(said.statement, end=head.end)), 80
    )
    sequel = said.sequel
    opening = text[max(0, head.start - _NEAR) : head.start]
    # The words that open its sentence or its item, as "after each infusion" does.
    is_limited = any(map(_NOT_OF_EVERY_DAY.search, _governing(opening)))
    is_regraded = sequel.is_unread or sequel.has_a_grade or is_limited
    is_regraded |= "passing" in own and said.frame.course not in ("did", "history", "over")
    if (grade := own.get("grade")) and not (is_regraded or _REGRADED.search(around)):
        yield amount("grade", _GRADES.get(grade) or int(grade))
    if count := own.get("count"):
        is_exact = "lines" in own and not (own.get("floor") or own.get("more"))
        is_exact &= not re.search(
            r"(?i)\b(?:then|followed|plus|another|more|further|additional)\b", around
        )
        is_exact &= not (sequel.may_be_treated or sequel.has_a_course)
        is_exact &= bool(_BEFORE_A_TOTAL.search(opening) and _AFTER_A_TOTAL.match(text, head.end))
        is_exact &= "progression" not in own
        is_exact &= said.frame.time is None and not _is_of_one_aim(said, own)
        yield amount(
            "lines" if "lines" in own else "episodes",
            {"once": 1, "twice": 2}.get(count) or count_of(count),
            is_exact,
        )
    elif line := own.get("line"):
        place = ORDINALS.index(line) + 1 if line in ORDINALS else int(line[0])
        yield amount("line", place)
    dose = head.details.dose if head.details and not _may_be_redosed(said) else None
    if dose and not (is_limited or VARIES.search(text, max(0, head.start - 30), head.end + _NEAR)):
        yield amount("daily_dose", dose)


def _governing(opening: str) -> tuple[str, str]:
    parts = re.split(r"[,;]", opening)
    return "" if re.search(r"\d ?m?c?g", parts[0]) else parts[0], parts[-1]


def _may_be_redosed(said: Said) -> bool:
    sequel = said.sequel
    return sequel.is_unread or sequel.has_a_dose or sequel.has_news or said.has_other_doses


def _dose_set(said: Said, own: dict[str, str], finding: Finding) -> Moment | None:
    words = re.sub(r"^(?:since|in|on) (?!the)", "", own.get("when", ""))
    when = said.calendar.moment(words, is_past=True) if words else None
    if "changed" in own:
        return when
    is_new = said.frame.course == "started" and "start" in said.sentence.passage.text.lower()
    if is_new and finding.onset and said.note.written:
        return between(finding.onset.earliest, max(finding.onset.latest, said.note.written.latest))
    if (
        "steady" not in own
        or _may_be_redosed(said)
        or _CHANGED.search(_text(said, 60) + said.own_words)
        or not (when := when or finding.onset)
    ):
        return None
    return between(UNDATED, when.earliest if words.startswith("in ") else when.latest)


def _denied_since(said: Said, finding: Finding) -> Finding:
    """ "No stroke in the past year" speaks for all of that year."""
    time, when = said.frame.time, said.time
    if finding.assertion != "absent" or not (time and when and said.note.written):
        return finding
    if time.word.startswith(("in the", "within the", "over the", "during the")):
        since = when.earliest if time.sense == "point" else when.latest
    elif time.sense == "since":
        since = when.latest
    else:
        return finding
    return finding.model_copy(update={"none_since": since, "recorded": said.note.written})
