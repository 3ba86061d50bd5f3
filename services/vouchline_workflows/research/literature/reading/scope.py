"""What a quote says around a finding and a claim leaves out. An unknown word limits the finding.

A clause is read as a row of letters, one for each word that matters:

    X  of the intervention      D  a change or a difference     p  a preposition
    O  of the outcome           N  a denial                     R  "than", "compared with"
    K  of the comparator        ?  any other word               B  "between"
    C  elsewhere in the claim   !  one that is never a name     &  "and", and a comma as itself
    c  a control                G  "group"
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from vouchline_contracts.views.literature import Assertion
from vouchline_workflows.research.literature.reading.arms import REFERENCE
from vouchline_workflows.research.literature.reading.counts import PEOPLE
from vouchline_workflows.research.literature.reading.effects import CHANGE
from vouchline_workflows.research.literature.reading.outcomes import better_when
from vouchline_workflows.research.literature.reading.quantities import (
    Quantity,
    normalised,
    quantities_in,
)
from vouchline_workflows.research.literature.reading.sentences import clauses_in, sentences_in
from vouchline_workflows.research.literature.reading.shares import shares_left_out
from vouchline_workflows.research.literature.reading.terms import Synonyms, Words, terms_of

_HARMLESS = (
    # How the finding is brought in.
    r"(?:this|our|the (?:present|current))(?: randomi[sz]ed| controlled)* (?:study|trial|analysis)"
    r"|(?:our|these|the) (?:results|findings|data)|(?:as )?(?:shown )?in (?:table|fig\w*)|\Aa|we"
    r"|here|there|also|both|either|overall|however|moreover|furthermore|additionally|similarly|thus"
    r"|(?:in )?(?:addition|conclusion|contrast|summary)|but|whereas|while|(?:al)?though|when|those"
    r"|any|respectively|in terms of|regarding|following|found|seen|led|occurred|associated|measured"
    r"|(?:show|reveal|suggest|indicate|demonstrate|report|result|exhibit|experience|produce|achieve"
    r"|conclude|observe|develop|remain|detect|note|lead)(?:s|e?d)?|safe(?:ly)?|well tolerated"
    # How large and how sure it is.
    r"|(?:significant|statistical|marked|substantial|considerab|great|strong|slight)(?:ly|le)?"
    r"|highly|effectively|much|about|approximately|frequent(?:ly)?|common|often|likely|p|ci|sd"
    r"|after adjustment|intention-to-treat(?: analysis)?|primary (?:outcome|end ?point)"
    # How it was counted, and when. A number has become spaces.
    r"|(?:level|rate|score|number|risk|value|proportion|percentage|concentration)s?|odds|mean"
    r"|median|average|total|incidence|occurrence|frequency|intensity|severity|all[- ]causes?|serum"
    r"|plasma|(?:once |twice )?(?:daily|weekly|a day)|/ ?day|(?:day|week|month|over)(?= {2})"
    r"|(?:(?:(?:over|throughout|during) the )?(?:study|follow-up) period)|follow-up"
    # The arms.
    r"|all(?= (?:patients|participants))|adults|individuals|treat(?:ed|ments?)|therapy|doses?"
    r"|interventions?|experimental|tak(?:ing|en)|given|assigned|allocated|randomi[sz]ed|administ\w+"
    r"|supplementation|intake|attend\w+|ingestion|consumption"
    r"|from baseline(?=.{0,200} (?:than|compared|between|versus|vs)\b)"
)
_WORD = re.compile(
    r"(?i)(?P<never>\b(?:only|except|unless|if|whether|baseline|expected|alone|subgroups?|it"
    r"|\w+edly(?<!markedly)|this(?! (?:\w+ ){0,2}(?:study|trial|analysis))"
    r"|(?:high|low)\w*[- ]doses?|less(?= than))\b"
    r"|(?<!found )(?<!appeared )\bto (?:reduce|lower|prevent|(?:in|de)crease|improve)\b|\?)"
    rf"|(?P<R>{REFERENCE.pattern.removeprefix('(?i)')})|(?P<B>\bbetween\b)|(?P<comma>,)"
    r"|(?P<joint>\b(?:and|n?or|as well as)\b)|(?P<N>\b(?:not?|neither|\w+n['’]t|\Awithout)\b)"
    r"|(?P<D>\b(?:differ\w*|similar|comparable|identical|unchanged|affect\w*|effects?|chang\w+)\b)"
    r"|(?P<c>\b(?:placebo|controls?|sham|(?:usual|standard|routine) care)\b)"
    rf"|(?P<G>\b(?:group|arm)s?\b)|(?P<harmless>(?:\b|(?=/))(?:{_HARMLESS})\b)"
    r"|(?P<p>\b(?:in|among|at|for|with|after|before|during|from|who|under)\b)|[^\W_]+"
)
_LETTERS = {"never": "!", "comma": ",", "joint": "&"} | {each: each for each in "RBNGp"}
_HEDGE = re.compile(r"(?i)\b(?:may|might|could|can|possibly|probably|(?:appear|seem)(?:s|ed)?)\b")
# Statistics, a place in the paper, or an abbreviation.
_ASIDE = re.compile(
    r"[(\[](?![^()\[\]]*\b(?:mice|rats|rabbits|dogs|pigs|animals|cells|vitro|vivo)\b)"
    r"(?:(?!(?:only|among|except|in(?! the)|but)\b)[^()\[\]]*\d[^()\[\]]*|\w*[A-Z]\w*)[)\]]"
)
_LABEL = re.compile(r"(?i)\A(?:main )?(?:results?|findings|conclusions?|interpretation): ")
_GOES_ON = re.compile(r"(?:This|These|That|However|But|Yet)\b")
_COMPARATOR = re.compile(
    r"Rp{0,2}(?:G[?K]|[?KCc]{0,5}G?)(?:&[?Kc]{1,3}G?)?|B[XKc?]{0,4}G?&[XKc?]{0,4}G?"
)
_ARM = re.compile(r"\?{1,3}G")
_OTHER_OUTCOMES = re.compile(
    r"(?<=O)(?:,\?{1,4})*,?&D?p?\?{1,4}|(?:\A|(?<=D)p?)(?:\?{1,4},){0,9}\?{1,4}"
    r"(?:,?&(?=D?p?O)|,(?=O+,?&|O+,\?))"
)
_ANOTHER_FINDING = re.compile(
    r"[,&]*p?(?:X*(?:N|N?D+p?)\?{1,4}(?:&\?{1,4})?|\?{1,4}N?D)(?:p?X+)?,?"
)
_OF_THIS_FINDING = re.compile(
    rf"(?i)\b(?:{PEOPLE}|the (?:effect|benefit|diff|reduc|incr)|(?:effect|benefit) (?:in|among|at))"
)
_NOT_ELSEWHERE = re.compile(r"X*ND?O*p\?{1,3}")


@dataclass(frozen=True)
class Finding:
    text: str
    # The quote's words that narrow it or frame it, and that the claim lacks.
    limits: list[str]


@dataclass(frozen=True)
class _Clause:
    text: str
    letters: str
    words: list[str]
    # Its doses, times and ages.
    conditions: list[Quantity]


def findings_in(quote: str, claim: Assertion, synonyms: Synonyms) -> Iterator[Finding]:
    """Each clause that names the outcome."""
    known = {
        stem: letter
        for letter, phrase in zip(
            "CKXO", (claim.text, claim.comparator, claim.intervention, claim.outcome), strict=True
        )
        for term in terms_of(phrase, synonyms)
        for run in ((term.stem,), *term.alternatives)
        for stem in run
    }
    text = normalised(claim.text)
    stated = [each for each in quantities_in(text) if not each.is_an_effect]
    is_hedged = bool(_HEDGE.search(claim.text))
    for statement in _statements(normalised(quote)):
        clauses = [_read(each, known, is_hedged) for each in statement]
        for own in (each for each in clauses if "O" in each.letters):
            limits = [*_within(own, claim, stated), *shares_left_out(own.text, text)]
            others = [each for each in clauses if each is not own]
            limits += [e.text.strip(" ,;.") for e in others if not _is_apart(e, own, stated)]
            # In "… but increased bleeding" the subject is the earlier clause's.
            subject = "" if "X" in own.letters else " ".join(_named("X", others))
            yield Finding(f"{subject} {own.text}".strip(), limits)


def _statements(quote: str) -> list[list[str]]:
    """The clauses of each sentence, with those of a next one that refers back to it."""
    found: list[list[str]] = []
    for start, end in sentences_in(quote):
        sentence = _LABEL.sub("", quote[start:end])
        if not (found and _GOES_ON.match(sentence)):
            found.append([])
        found[-1] += [sentence[first:last] for first, last in clauses_in(sentence)]
    return found


def _read(clause: str, known: dict[str, str], is_hedged: bool) -> _Clause:
    text = _ASIDE.sub(" ", _ASIDE.sub(" ", clause))
    text = bare = _HEDGE.sub(" ", text) if is_hedged else text
    quantities = [*quantities_in(text)]
    for each in quantities:
        bare = bare[: each.start] + " " * (each.end - each.start) + bare[each.end :]
    read = [(_letter(each, known), each[0]) for each in _WORD.finditer(bare)]
    read += [("#", text[e.start : e.end]) for e in quantities if not e.is_an_effect]
    return _Clause(
        clause,
        "".join(letter for letter, _ in read).rstrip("#"),
        [word for letter, word in read if letter],
        [each for each in quantities if not each.is_an_effect],
    )


def _letter(word: re.Match[str], known: dict[str, str]) -> str:
    stems = [each.stem for each in Words(word[0]).all]
    own = known.get(stems[-1]) if stems and all(each in known for each in stems) else None
    if word.lastgroup in _LETTERS:
        is_claimed = word.lastgroup == "never" and own and not word[0].lower().startswith("to ")
        return "C" if is_claimed else _LETTERS[word.lastgroup]
    if own in ("X", "O", "K"):
        return own
    if word.lastgroup == "c":
        return "c"
    if word.lastgroup == "D" or CHANGE.fullmatch(word[0]):
        return "D"
    return "" if word.lastgroup or not stems else own or "?"


def _named(letter: str, clauses: list[_Clause]) -> list[str]:
    return [w for e in clauses for at, w in zip(e.letters, e.words, strict=False) if at == letter]


def _within(clause: _Clause, claim: Assertion, stated: list[Quantity]) -> Iterator[str]:
    compared = [*_COMPARATOR.finditer(clause.letters)]
    # Beside "the Zorbex group", another group is an arm.
    arms = _ARM.finditer(clause.letters) if "XG" in clause.letters else ()
    free = {
        at
        for each in (*compared, *arms, *_OTHER_OUTCOMES.finditer(clause.letters))
        for at in range(*each.span())
    }
    for at, letter in enumerate(clause.letters):
        is_of_the_control = letter == "c" and not re.search("XG|[&,]", clause.letters)
        if letter == "!" or ((letter == "?" or is_of_the_control) and at not in free):
            yield clause.words[at]
    # The claim's comparator must be what the clause compares with.
    is_compared = any("K" in each[0] for each in compared)
    if claim.comparator and not is_compared and (compared or "K" in clause.letters):
        yield clause.text.strip(" ,;.")
    units = {each.unit for each in stated} - {""} | {"age"}
    for each, words in zip(clause.conditions, clause.words[len(clause.letters) :], strict=True):
        if (each.unit in units or each.bound) and not any(e.is_given_by(each) for e in stated):
            yield words


def _is_apart(other: _Clause, own: _Clause, stated: list[Quantity]) -> bool:
    """It is of another outcome, or of a dose, a time or a group that the claim keeps out."""
    letters = re.sub("p?[cG]+|B", "", _COMPARATOR.sub("", other.letters))
    # Whether "the difference was significant" is for the direction to say.
    if (
        not other.conditions
        and re.fullmatch("[,&]*D?,?", letters)
        and not CHANGE.search(other.text)
    ):
        return True
    if units := {each.unit for each in other.conditions} - {""}:
        kept = {e.unit for e in stated if any(map(e.is_given_by, own.conditions))}
        return units <= kept and not any(e.is_given_by(x) for e in stated for x in other.conditions)
    if "pC" in own.letters and _NOT_ELSEWHERE.fullmatch(letters):
        return True
    is_an_outcome = better_when(other.text) and not _OF_THIS_FINDING.search(other.text)
    return bool(is_an_outcome and _ANOTHER_FINDING.fullmatch(letters))
