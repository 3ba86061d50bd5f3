"""Which cues govern each mention: a cue holds until its clause ends."""

import re
from collections.abc import Iterator, Mapping, Sequence

from vouchline_contracts.facts import Sex
from vouchline_services.intake.domain.notes.cues import Cue, cues_in

Governing = Mapping[str, Cue]

_FEMALE = re.compile(r"mother|sister|daughter|aunt|niece|m[ou]m|wife|girlfriend|grandma|^she$")
_MALE = re.compile(r"father|brother|son|uncle|nephew|dad|husband|boyfriend|grandpa|^he$")
# What may stand between two cues of one phrase: "has not yet been diagnosed", "if he also has".
_ADJACENT = re.compile(
    r"(?:[ :]|\b(?:\w+ly|been|being|be|also|that|to|the|an?|any|of|yet|still)\b)*"
)
_OR = re.compile(r"\bn?or $")
_OR_FOLLOWS = re.compile(r"[^;.()]{0,120}?\bn?or\b")
# "Aspirin was stopped and warfarin ...": the cue was about what came before it.
_LOOKS_BACK = re.compile(r",| and (?!then)")
_NEW_CLAUSE = re.compile(r"(?:[,\x01-\x04]|\b(?:and|then))[ )]*(?:(?:\w+ly|also|still|the) )*$")
_BARE_TERM = re.compile(r" *(?:and |or )?\x01+ *(?:[;.]|$)")
_CLAUSE_OPENERS = ("verb", "did", "taking", "subject", "reason")
_DOUBTS = ("negated", "uncertain", "investigated", "planned", "declined")


def sex_of(word: str) -> Sex | None:
    return "female" if _FEMALE.search(word) else "male" if _MALE.search(word) else None


def governing_cues(
    text: str, positions: Sequence[int], inherited: Cue | None = None
) -> Iterator[Governing]:
    """The cues in force, by kind, at each of the ascending `positions` of the masked `text`.

    `inherited` is the relative whom the sentence before was about.
    """
    cues = list(cues_in(text))
    state: dict[str, Cue] = {"relative": inherited} if inherited else {}
    outside: list[dict[str, Cue]] = []
    at = 0
    for position in positions:
        while at < len(cues) and cues[at].start < position:
            cue = cues[at]
            if cue.kind == "open":
                outside.append(state)
            elif cue.kind == "close":
                state = outside.pop() if outside else state
            else:
                state = _after(state, cue, cues[at - 1] if at else None, text)
            at += 1
        yield _within_item(state, text, position)


def _within_item(state: dict[str, Cue], text: str, position: int) -> dict[str, Cue]:
    """In "history of gout, suspected asthma, anemia" a cue inside one item ends with it."""
    history = state.get("past")
    if history is None:
        return state
    ended = [
        kind
        for kind in (*_DOUBTS, "hypothetical")
        if (cue := state.get(kind))
        and cue.start > history.end
        and "," in text[cue.end : position]
        and not _OR_FOLLOWS.match(text, cue.end)
        and not (kind == "negated" and _opens_denial(cue, text))
    ]
    return _without(state, *ended)


def _opens_denial(cue: Cue, text: str) -> bool:
    is_aside = cue.words in ("without", "w/o", "lack of", "not") or text.endswith(
        "with ", 0, cue.start
    )
    return not is_aside


def _after(state: dict[str, Cue], cue: Cue, previous: Cue | None, text: str) -> dict[str, Cue]:
    joined = previous is not None and bool(_ADJACENT.fullmatch(text, previous.end, cue.start))
    before = text[max(0, cue.start - 30) : cue.start]
    if cue.kind == "semicolon":
        return _past_semicolon(state, cue, text)
    if cue.kind in ("over", "planned", "declined") and _LOOKS_BACK.match(text, cue.end):
        return state
    if cue.kind in ("stop", "harmless"):
        if (
            joined
            and previous
            and previous.kind in ("negated", "past")
            and cue.words[-4:] == " for"
        ):
            return state
        return _only(state, "relative", "family" if joined or cue.kind == "stop" else "")
    if cue.kind == "personal":
        # "No family or personal history" is about both.
        return state if _OR.search(before) else _without(state, "family", "relative")
    if cue.kind == "informant":
        return {"informant": cue}
    if cue.kind == "subject" and "informant" in state and not _is_patient(cue, state["informant"]):
        # "Her mother reports that she has asthma" may be about either of them.
        return {**state, "uncertain": cue}
    if cue.kind in _CLAUSE_OPENERS and not joined and not _OR.search(before):
        state = _new_clause(state, cue, text, before)
    if cue.kind == "negated":
        state = state if joined else _without(state, "earlier", "over", "allergy", "taking")
    if cue.kind in ("over", "past", "earlier") and not joined:
        state = _without(state, "taking", "allergy", "reason")
    if cue.kind == "taking" and not joined:
        state = _without(state, "over", "past", "earlier", "did", "allergy")
    return {**state, cue.kind: cue}


def _past_semicolon(state: dict[str, Cue], semicolon: Cue, text: str) -> dict[str, Cue]:
    """In "family history of gout; asthma; stroke" the list may or may not go on."""
    denial, doubt = state.get("negated"), state.get("uncertain")
    in_list = "family" in state or (denial and denial.words.startswith("den"))
    if (in_list or (doubt and doubt.words == ";")) and _BARE_TERM.match(text, semicolon.end):
        return {"uncertain": semicolon} if semicolon.words == ";" else {}
    return {}


def _new_clause(state: dict[str, Cue], cue: Cue, text: str, before: str) -> dict[str, Cue]:
    kept = ["hypothetical", "informant", "reason"] if cue.kind != "reason" else []
    relative = state.get("relative")
    if cue.kind == "subject":
        if relative and not _is_patient(cue, relative):
            kept.append("relative")
    elif cue.kind != "reason":
        in_aside = relative and text.endswith("whose ", 0, relative.start)
        if not (in_aside and before.endswith(", ")):
            kept.append("relative")
        if not _NEW_CLAUSE.search(before):
            # "No evidence was found of ...": the verb belongs to the phrase that the cue began.
            kept += [*_DOUBTS, "family", "past"]
    return _only(state, *kept)


def _is_patient(subject: Cue, other_person: Cue) -> bool:
    pronoun = sex_of(subject.words)
    return pronoun is None or pronoun != sex_of(other_person.words)


def _only(state: dict[str, Cue], *kinds: str) -> dict[str, Cue]:
    return {kind: cue for kind, cue in state.items() if kind in kinds}


def _without(state: dict[str, Cue], *kinds: str) -> dict[str, Cue]:
    return {kind: cue for kind, cue in state.items() if kind not in kinds}
