"""What the words after a term or a value say of it."""

from dataclasses import replace

from vouchline_workflows.screening.roles.intake.domain.notes.frames import Frame, is_treatment
from vouchline_workflows.screening.roles.intake.domain.notes.lexicon import Tag
from vouchline_workflows.screening.roles.intake.domain.notes.tokens import Token, Tokens

_ENDS_A_COURSE = ("to", "until", "through", "last")
_AFTER_A_PREPOSITION = (Tag.FILLER, Tag.POSSESSIVE, Tag.NUMBER, Tag.OF_A_VALUE)
_OBJECTS = (Tag.THING, Tag.MODIFIER, Tag.TIME, Tag.DOSE, Tag.NOW, Tag.KIN, Tag.FAMILY, Tag.PERSON)


def after_tail(frame: Frame, head: Token, tail: Tokens) -> Frame | None:
    """None unless every word is read. Brackets are left to the caller."""
    previous: Token | None = None
    preposition: Token | None = None
    words = [token.after_a_term for token in tail if token.tag is not Tag.BRACKETS]
    for at, token in enumerate(words):
        if head.tag is Tag.VALUE and _is_another_figure(words[at : at + 2]):
            break
        if preposition and token.tag in _AFTER_A_PREPOSITION:
            preposition = None if token.tag is Tag.OF_A_VALUE else preposition
            continue
        after = _after(frame, head, token, previous)
        if after is None or (preposition and token.tag not in _OBJECTS):
            return None
        frame = after
        preposition = token if token.tag is Tag.PREPOSITION else None
        previous = previous if token.tag is Tag.FILLER else token
    is_unfinished = preposition or (previous and previous.tag is Tag.AUX)
    is_unfinished = is_unfinished or [t.sense for t in words if t.text != "."][-1:] == ["article"]
    is_reported = any(t.tag is Tag.THING or (t.tag, t.sense) == (Tag.STATE, "now") for t in words)
    if is_reported and frame.time and frame.time.start > head.start:
        frame = frame.as_reported()
    return None if is_unfinished else frame


def _is_another_figure(tokens: Tokens) -> bool:
    """As in "Hb 9.1 RDW 14"."""
    is_named = tokens[0].tag in (Tag.UNKNOWN, Tag.DOSE) and tokens[0].text.isupper()
    return is_named and [token.tag for token in tokens[1:]] == [Tag.NUMBER]


def _after(frame: Frame, head: Token, token: Token, previous: Token | None) -> Frame | None:
    is_value, before = head.tag is Tag.VALUE, previous.tag if previous else None
    in_a_phrase = before in (Tag.PREPOSITION, Tag.THING) or (previous and previous.sense == "site")
    match token.tag:
        case Tag.FILLER:
            # "Stroke is a serious disease" is about nobody.
            return None if token.sense and before is Tag.AUX else frame
        case Tag.AUX | Tag.PREPOSITION:
            return frame
        case Tag.THING:
            is_a_source = in_a_phrase or before is Tag.MODIFIER and token.sense != "feature"
            return _of_the_present(frame) if is_a_source else None
        case Tag.MODIFIER if is_value:
            return frame if token.word in ("stable", "unchanged", "improved", "improving") else None
        case Tag.MODIFIER:
            return None if frame.denial and token.sense != "lately" else _narrowed(frame, token)
        case Tag.SUFFIX:
            is_another_thing = token.sense == "treatment" and not is_treatment(head)
            is_narrowed = token.sense == "narrower" and frame.denial
            is_a_definition = before is Tag.AUX and token.sense != "are"
            return None if is_another_thing or is_narrowed or is_a_definition else frame
        case Tag.OF_A_VALUE if is_value:
            return replace(frame, when="earlier") if token.sense else frame
        case Tag.DOSE | Tag.NUMBER if not frame.denial:
            is_a_count = token.word.startswith("x") and token.word.strip("x ") != "0"
            is_a_habit = "smok" in head.word and token.word != "0"
            return (
                frame if is_treatment(head) or is_a_habit or (is_a_count and not is_value) else None
            )
        case Tag.NOW:
            is_one_day = frame.denial and token.sense == "day" and is_treatment(head)
            return None if is_one_day else replace(frame, when="now", nearby_time=None)
        case Tag.TIME:
            return _dated(frame, head, token, previous)
        case Tag.STATE:
            return frame if is_value else _in_a_state(frame, token)
    return None if is_value else _turned(frame, head, token, previous)


def _of_the_present(frame: Frame) -> Frame:
    """A scan that shows no stroke says nothing of earlier ones."""
    return replace(frame, when="now") if frame.denial else frame


def _narrowed(frame: Frame, token: Token) -> Frame:
    if token.word == "active" and frame.course in ("", "has"):
        return replace(frame, course="has", is_diagnosed=True)
    return _of_the_present(frame) if token.sense == "lately" else frame


def _dated(frame: Frame, head: Token, time: Token, previous: Token | None) -> Frame | None:
    is_value = head.tag is Tag.VALUE
    word = previous.word.partition(" ")[0] if previous else ""
    is_second = frame.time is not None and previous is not None and previous.tag is Tag.TIME
    if word in _ENDS_A_COURSE or is_second or (frame.course == "over" and time.sense == "point"):
        return None if is_value else replace(frame, until=time)
    if word in ("by", "over", "per", "within", "upon"):
        return None
    if frame.time and frame.time.start > head.start and not is_value:
        return frame  # "Diagnosed in 2018, resected in 2021"
    if frame.time and frame.time.start >= 0 and is_value:
        return None  # It may be the next figure's.
    # "She has lupus, diagnosed in 2010"
    if word == "since" or (frame.course == "has" and frame.is_diagnosed and time.sense == "point"):
        time = replace(time, sense="since")
    return replace(frame, time=time)


def _in_a_state(frame: Frame, token: Token) -> Frame | None:
    if frame.denial:
        return frame if token.sense == "now" else None
    if token.word in ("diagnosed", "dx", "dx'd") and frame.course == "has":
        return replace(frame, is_diagnosed=True)
    if frame.course in ("over", "history", "reason", "taking"):
        return frame
    return replace(frame, course={"now": "has"}.get(token.sense, token.sense))


def _turned(frame: Frame, head: Token, token: Token, previous: Token | None) -> Frame | None:
    """Words that change whose it is, or whether it is there at all."""
    if token.tag in (Tag.KIN, Tag.FAMILY, Tag.PERSON):
        if previous and previous.word in ("by", "per", "to", "for", "from", "at"):
            return None
        whose = {Tag.KIN: "kin", Tag.FAMILY: "family"}.get(token.tag, "other")
        return replace(frame, subject=whose, signs=frame.signs | {token.tag})  # type: ignore[arg-type]
    if token.tag is Tag.ALLERGY and head.domain == "medication":
        return replace(frame, allergy=True)
    if frame.denial:
        return None
    if token.tag is Tag.OVER:
        is_a_pregnancy = head.word.startswith("pregnan")
        return None if is_a_pregnancy else replace(frame, course="over")
    # "The biopsy was negative" is about its result, and not about whether there was one.
    if token.tag is Tag.ABSENT and (
        head.domain == "condition" or token.word.startswith(("na", "de"))
    ):
        is_naive = token.word.startswith("na")
        denial = "never" if is_naive else "answer" if token.word == "denied" else "one"
        when = frame.when or ("now" if denial == "one" else "")
        return replace(frame, denial=denial, when=when, asked=False, is_of_tests=False)
    if token.tag is Tag.ANSWER and token.sense != "blank":
        denial = "never" if token.word == "never" else "answer" if token.sense == "no" else ""
        course = frame.course or "history"
        frame = replace(frame, allergy=frame.allergy and is_treatment(head))
        return replace(frame, denial=denial, asked=False, is_of_tests=False, course=course)
    return None
