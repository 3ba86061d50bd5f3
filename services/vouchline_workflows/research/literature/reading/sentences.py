"""Parts scientific prose into sentences, and sentences into clauses."""

import re

Span = tuple[int, int]

_BREAK = re.compile(
    r"(?P<paragraph>\n[^\S\n]*+\n)"
    # Citation marks may follow the full stop, as in "falls.12,13 We".
    r"|[.!?][\"'”’)\]]{0,3}(?:(?<=[a-z)\]%]\.)\[?\d{1,3}(?:[,–-]\d{1,3}){0,8}\]?(?=\s+[A-Z]))?(?=\s)"
)
_NEXT_WORD = re.compile(r"\s*+[\"'“‘(\[]?(\S{1,20})")
_NEVER_LAST = re.compile(
    r"(?:\b(?:[Vv]s|VS|v|cf|viz|[Ee]\.g|i\.e|[Ff]igs?|Tab|[Ee]qs?|[Rr]efs?|[Ss]uppl?|approx|incl"
    r"|Drs?|Prof|Mrs?|St))\Z"
)
_MAY_BE_LAST = re.compile(
    r"\b(?:al|etc|[Nn]os?|[Vv]ol|pp?|ca|spp?|resp|Inc|Ltd|Co|Corp|min|max|(?:[A-Za-z]\.)+[A-Za-z])\Z"
)
_INITIAL = re.compile(r"(?:\b(?:by|Dr\.?|Prof\.?|[A-Z]\.)\s[A-Z]|\bU\.[SK])\Z")
_OPENER = re.compile(r"(?:The|This|These|We|It|In|Our|There|However|An?)\b")
_CLAUSE_BREAK = re.compile(
    r"(?i);|\b(?:but(?! also)|while|whilst|whereas|although|though|however|yet|despite)\b"
    r"|,\s(?:and|with)(?=\s(?:no|there|the|this|a|an|it)\b)|\b(?:and|with)(?=\s(?:no|did not)\b)"
    r"|\bwithout(?=\s(?:\w+\s){0,2}(?:differ|chang|affect|effect|increas|reduc|alter))"
)


def sentences_in(text: str) -> list[Span]:
    """Their starts and ends, without the space around them. One line break ends nothing."""
    ends = [each.end() for each in _BREAK.finditer(text) if _ends_a_sentence(text, each)]
    return _trimmed(text, [0, *ends, len(text)])


def clauses_in(sentence: str) -> list[Span]:
    """Each begins with its conjunction. Brackets stay with their clause."""
    starts = [each.start() for each in _CLAUSE_BREAK.finditer(without_brackets(sentence))]
    return _trimmed(sentence, [0, *starts, len(sentence)])


def without_brackets(text: str) -> str:
    """With spaces in their place, so that places hold."""
    for _ in range(2):
        text = re.sub(r"[(\[][^()\[\]]{0,300}[)\]]", lambda found: " " * len(found[0]), text)
    return text


def _ends_a_sentence(text: str, mark: re.Match[str]) -> bool:
    if mark["paragraph"]:
        return True
    following = _NEXT_WORD.match(text, mark.end())
    if following is None:
        return True
    word, before = following[1], text[max(mark.start() - 12, 0) : mark.start()]
    # Names such as mRNA and p53 may open a sentence.
    if word[0] in ",;:)]=<>" or (word[0].islower() and not re.match(r"[a-zα-ω]+-?[A-Z\d]", word)):
        return False
    if mark[0][0] != ".":
        return True
    if _NEVER_LAST.search(before):
        return False
    if _INITIAL.search(before):
        return bool(_OPENER.match(word))
    if _MAY_BE_LAST.search(before):
        return following[0].lstrip()[0].isupper()
    return True


def _trimmed(text: str, cuts: list[int]) -> list[Span]:
    spans = []
    for start, end in zip(cuts, cuts[1:], strict=False):
        piece = text[start:end]
        if piece.strip():
            spans.append((end - len(piece.lstrip()), start + len(piece.rstrip())))
    return spans
