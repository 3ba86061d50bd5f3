"""How much of a frame passes from one item to the next, by what joins them."""

from dataclasses import replace
from itertools import takewhile

from vouchline_workflows.screening.roles.intake.domain.notes.frames import Frame
from vouchline_workflows.screening.roles.intake.domain.notes.items import LISTING, Item, signs_in
from vouchline_workflows.screening.roles.intake.domain.notes.lexicon import Tag
from vouchline_workflows.screening.roles.intake.domain.notes.statements import Recent
from vouchline_workflows.screening.roles.intake.domain.notes.tokens import Token

_PARTING = (Tag.COMMA, Tag.SEMICOLON, Tag.BUT, Tag.DASH, Tag.COLON)


def frame_for(item: Item, frame: Frame, base: Frame, recent: Recent) -> Frame:
    """`frame` is what the item before left, and `base` what the heading and labels say."""
    before, link = item.before, item.link
    if before is None or (link is Tag.COLON and before.head is None):
        return frame
    if item.follows_an_answer:
        recent.statements.clear()
        return replace(base, asked=True, sexes=frame.sexes)
    if _names_another_analyte(item, before):
        frame = frame.doubted()
    elif link is Tag.OR and not (frame.denial or is_answered_no(item)):
        recent.doubt_all(Tag.DOUBT)
        frame = frame.doubted(Tag.DOUBT)
    elif link is Tag.WHO:
        if frame.has_subject and [token.sense for token in item.lead[:1]] == ["reason"]:
            recent.statements.clear()  # What the patient came for leaves what they have as it is.
        signs = signs_in(before.tokens) - ({Tag.KIN} if frame.subject != "patient" else set())
        frame = replace(frame.doubted() if signs else frame, is_object=False, denial="")
    elif link is Tag.LOOSE_LINK:
        frame = frame.doubted()
    elif link is Tag.LINK and item.joiner:
        frame = _linked(item.joiner, frame, recent)
    elif (item.is_a_clause and link is not Tag.OR) or item.has(Tag.ANALYTE):
        frame = _new_clause(item, before, frame, base, recent)
    elif frame.denial:
        frame = frame if _denial_goes_on(item, frame, base, recent) else frame.doubted(Tag.NOT)
    elif link in _PARTING and not item.is_of_a_value and _may_have_ended(link, frame, base):
        frame = frame.doubted()
    is_parted = link in (Tag.COMMA, Tag.SEMICOLON) and frame.when != "now"
    return replace(frame, when=base.when) if is_parted else frame


def is_answered_no(item: Item) -> bool:
    """Whether the list that it is in ends with a "no": "Stroke or TIA: no"."""
    for later in (item, *item.ahead()):
        if answer := next((token for token in later.tokens if token.tag is Tag.ANSWER), None):
            return answer.sense == "no"
        if any(token.after_a_term.tag is Tag.ABSENT for token in later.tail):
            return True
        if later.link not in LISTING:
            break
    return False


def _names_another_analyte(item: Item, before: Item) -> bool:
    """As "BUN/creatinine 18" and "ascites albumin 1.1" do."""
    if item.link is Tag.SLASH:
        return before.head is None and before.has(Tag.ANALYTE)
    follows_a_term = before.head is not None and before.head.tag is Tag.TERM and not before.tail
    opens_with_a_lab = [(t.tag, t.sense) for t in item.lead[:1]] == [(Tag.ANALYTE, "")]
    return item.link is None and follows_a_term and opens_with_a_lab


def _may_have_ended(link: Tag | None, frame: Frame, base: Frame) -> bool:
    """As it may at the comma of "stopped aspirin, warfarin"."""
    is_a_list = link is Tag.COMMA
    return (
        link is Tag.BUT
        or (frame.course == "over" and base.course != "over")
        or (frame.subject != base.subject and (frame.is_object or not is_a_list))
        or (frame.allergy != base.allergy and not is_a_list)
    )


def _linked(link: Token, frame: Frame, recent: Recent) -> Frame:
    if frame.denial:
        recent.doubt_phrase()  # "No pain after exercise" denies less than pain.
        return frame.doubted()
    if recent.last and recent.last.head.word == "pregnancy":
        return frame.doubted()  # A child's note tells of the mother's.
    last = recent.last.frame if recent.last else frame
    time = last.time if last.time and last.time.sense == "point" else None
    course = frame.course if frame.course in ("history", "did", "reason") else link.sense
    course = "history" if last.course == "over" else "did" if time else course
    own_time = None if link.sense == "did" else frame.time
    return replace(frame, course=course, time=own_time, nearby_time=time or frame.nearby_time)


def _new_clause(item: Item, before: Item, frame: Frame, base: Frame, recent: Recent) -> Frame:
    link, first = item.link, item.lead[0]
    has_subject = first.tag is Tag.PATIENT and not first.sense.endswith("noun")
    follows_a_clause = link in (Tag.AND, Tag.COMMA) and bool(frame.course or frame.denial)
    is_apart = (link is Tag.SEMICOLON and item.is_a_clause) or (
        (link is Tag.BUT and item.is_a_clause or has_subject and follows_a_clause)
        and frame.signs.isdisjoint({Tag.ASIDE, Tag.DOUBT, Tag.IT})
    )
    fresh = replace(
        base,
        sexes=frame.sexes,
        has_subject=frame.has_subject,
        time=frame.time,
        nearby_time=frame.nearby_time,
    )
    if link is None and frame.course == "over" and item.has(Tag.PREPOSITION):
        fresh = replace(fresh, course="over")
    elif link is None and frame.course in ("history", "did") and before.head:
        fresh = replace(fresh, course=frame.course if item.has(Tag.ANALYTE) else "")
    returns_to_patient = frame.is_object and (link or item.has(Tag.VERB))
    if frame.subject != base.subject and not returns_to_patient:
        fresh = replace(fresh, subject=frame.subject, start=frame.start, signs=frame.signs)
        fresh = fresh.doubted() if link is Tag.SEMICOLON and not has_subject else fresh
    if frame.unread and not (is_apart or (frame.is_confined and link)):
        fresh = replace(fresh, unread=True, is_confined=frame.is_confined, signs=frame.signs)
    is_a_bare_verb = item.has(Tag.AUX) and not (item.has(Tag.VERB, Tag.NOT) or item.is_of_a_value)
    if link is None and before.head and is_a_bare_verb and not (frame.has_subject and frame.course):
        # In "the pneumonia was an embolism" the verb is the first term's.
        recent.doubt_phrase()
        fresh = fresh.doubted()
    if has_subject or is_apart:
        del recent.statements[: None if item.head else -1]
    return fresh


def _denial_goes_on(item: Item, frame: Frame, base: Frame, recent: Recent) -> bool:
    """In "gout, no diabetes, asthma" it needn't."""
    if item.link in (Tag.OR, Tag.SLASH):
        return frame.denial != "next"
    if base.denial:
        return item.link in (*LISTING, Tag.SEMICOLON)
    has_had_its_or = item.before is not None and item.before.link is Tag.OR
    if item.link not in LISTING or has_had_its_or or frame.denial in ("next", "answer"):
        return False
    rest = list(takewhile(_is_listed, item.ahead()))
    if any(later.link is Tag.OR for later in rest):
        return True
    if item.has(Tag.MODIFIER, Tag.POSSESSIVE, Tag.FILLER) or any(t.text != "." for t in item.tail):
        return False
    if frame.denial == "list":
        return True
    is_long = item.link is Tag.COMMA and len(recent.statements) + len(rest) > 1
    opens_the_clause = all(each.frame.denial for each in recent.statements[:1])
    return opens_the_clause and (is_long or frame.course == "history")


def _is_listed(item: Item) -> bool:
    return item.link is Tag.OR or (item.link in LISTING and not item.is_a_clause)
