"""Which words of a note, known or not, are said of the patient and not denied. It is no proof."""

import re
from collections.abc import Iterator, Sequence

from vouchline_workflows.screening.roles.intake.domain.notes.discourse import Sentence
from vouchline_workflows.screening.roles.intake.domain.notes.frames import Frame
from vouchline_workflows.screening.roles.intake.domain.notes.lexicon import Tag
from vouchline_workflows.screening.roles.intake.domain.notes.tokens import Token, Tokens, flat

_OTHERS = frozenset({Tag.KIN, Tag.FAMILY, Tag.PERSON})
_DISOWNING = _OTHERS | {Tag.NOT, Tag.ABSENT, Tag.ASIDE, Tag.ALLERGY, Tag.WRONG}
_SELDOM_ASIDES = frozenset({"study", "scale", "exposure", "exposed", "when"})
_OPENS_A_PHRASE = frozenset({Tag.COMMA, Tag.LINK, Tag.WHO})
_NOTHING_FOUND = frozenset({"normal", "unremarkable", "wnl", "intact", "none", "noncontributory"})
_NEW_FINDING = re.compile(r", and (?!(?:that|which|n?or?) )(?:\w+ ){1,2}(?:show|reveal)(?:s|ed)\b")


def affirmed(sentences: Sequence[Sentence]) -> Iterator[tuple[Sentence, set[int]]]:
    """Each sentence that may be about the patient, and where its affirmed tokens start."""
    statements = [each for sentence in sentences for each in sentence.statements]
    if statements and all(Tag.WRONG in each.frame.signs for each in statements):
        return
    is_of_another = False
    for at, sentence in enumerate(sentences):
        frame, tokens = sentence.frame, list(flat(sentence.tokens))
        # After "Her mother had a stroke", "She has gout" and a bare "Gout" may be the mother's.
        own = next((t for t in tokens[:3] if t.tag in (Tag.PATIENT, Tag.POSSESSIVE)), None)
        is_of_another &= own.sense in {"female", "male"} - frame.sexes if own else frame.unread
        following = (token for each in sentences[at + 1 : at + 2] for token in each.tokens)
        is_withdrawn = any(token.tag is Tag.WRONG and not token.sense for token in following)
        is_asked = sentence.passage.text.endswith("?")
        if not (is_of_another or is_withdrawn or is_asked or _is_disowned(frame)):
            starts = {token.start for token in _unopposed(tokens)}
            # Of a term, the grammar knows better.
            when = next((token.start for token in tokens if token.word == "when"), 0)
            for each in sentence.statements:
                # "Double vision when reading" is no condition on having it.
                if _is_disowned(each.frame, Tag.ASIDE if each.head.start < when else None):
                    starts.discard(each.head.start)
                elif not (each.frame.unread or each.frame.is_object or _is_disowned(each.frame)):
                    starts.add(each.head.start)
            yield sentence, starts
        is_of_another |= any(_is_another(tokens, place) for place in range(len(tokens)))


def _is_disowned(frame: Frame, despite: Tag | None = None) -> bool:
    is_anothers = frame.subject != "patient" and not frame.is_object
    signs = frame.signs & _DISOWNING - {despite}
    return bool(is_anothers or frame.denial or frame.allergy or frame.asked or signs)


def _unopposed(tokens: Tokens) -> Iterator[Token]:
    """A cue reaches to the end of its clause, and back as well where it follows its subject."""
    clause: list[Token] = []
    cut: Token | None = None
    for at, token in enumerate(tokens):
        is_cue = _is_another(tokens, at) if token.tag in _OTHERS else token.tag in _DISOWNING
        is_cue &= token.word not in _SELDOM_ASIDES
        is_cue |= token.word in _NOTHING_FOUND or (token.tag is Tag.ANSWER and token.sense != "yes")
        if cut and cut.tag in _OTHERS:
            # "His mother says that he ..."
            is_new = cut.tag is Tag.KIN and token.tag is Tag.PATIENT and cut.sense != token.sense
        else:
            is_new = token.tag in (Tag.SEMICOLON, Tag.BUT)
            is_new |= not cut and _parts_results(tokens, at)
            is_new |= bool(_NEW_FINDING.match(" ".join(t.word for t in tokens[at : at + 6])))
        if is_new:
            yield from clause
            clause, cut = [], None
        elif is_cue and not cut:
            cut = None if token.word == "non" else token
            if cut and _reaches_back(tokens, at):
                clause.clear()
        elif not (cut or (at and tokens[at - 1].word == "non")):
            clause.append(token)
    yield from clause


def _parts_results(tokens: Tokens, at: int) -> bool:
    """The comma in "ferritin is high, iron is normal"."""
    last = [token.tag for token in tokens[max(0, at - 2) : at + 1]]
    return last == [Tag.AUX, Tag.OF_A_VALUE, Tag.COMMA]


def _reaches_back(tokens: Tokens, at: int) -> bool:
    """As in "biopsy was negative", "gout in her father" and "gout: no"."""
    before = [t for t in tokens[max(0, at - 3) : at] if t.tag not in (Tag.POSSESSIVE, Tag.FILLER)]
    token, last = tokens[at], before[-1] if before else None
    if last is None or last.tag in (*_OPENS_A_PHRASE, Tag.AND):
        return False
    if token.tag in _OTHERS:
        return last.word in ("in", "of", "(") or token.word.startswith("runs") or _ends(tokens, at)
    is_predicate = last.tag is Tag.AUX and last.word not in ("has", "had", "have", "does", "did")
    is_of_the_patient = len(before) > 1 and before[-2].tag in (Tag.PATIENT, Tag.WHO, Tag.AND)
    return token.tag is Tag.ABSENT or _ends(tokens, at) or (is_predicate and not is_of_the_patient)


def _ends(tokens: Tokens, at: int) -> bool:
    return at + 1 == len(tokens) or tokens[at + 1].text in ".,;"


def _is_another(tokens: Tokens, at: int) -> bool:
    """One who only brings the patient, or whom they come to see, takes nothing over."""
    if tokens[at].tag not in _OTHERS:
        return False
    before = [t for t in tokens[max(0, at - 3) : at] if t.tag not in (Tag.POSSESSIVE, Tag.FILLER)]
    after = next((t for t in tokens[at + 1 : at + 3] if t.tag is not Tag.COMMA), None)
    is_visited = bool(before) and (before[-1].word in ("by", "to") or before[-1].sense == "reason")
    is_visited |= bool(before) and before[-1].word == "with" and _ends(tokens, at)
    is_patient = bool(before) and before[-1].tag is Tag.PATIENT and tokens[at].tag is Tag.PERSON
    if after and after.tag is Tag.WHO:
        return not is_patient
    return not (is_visited or is_patient)
