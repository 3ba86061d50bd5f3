"""What stands above and below a tumour's result. It is proof only if all of that was read."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cached_property

from vouchline_clinical.passages import BULLET
from vouchline_clinical.terms.vocabulary import Mention, Terms
from vouchline_clinical.tumors.cancers import is_kind_of
from vouchline_clinical.tumors.notation import Run, runs_in
from vouchline_workflows.screening.roles.intake.domain.notes.discourse import Sentence
from vouchline_workflows.screening.roles.intake.domain.notes.frames import SECTIONS
from vouchline_workflows.screening.roles.intake.domain.notes.lexicon import Tag
from vouchline_workflows.screening.roles.intake.domain.notes.tokens import Token, flat, tokens_of

LIQUID = r"liquid|ct ?dna|cf ?dna|cell[- ]free|plasma|guardant(?: ?360)?|serum|blood"
OF_A_REPORT = re.compile(
    rf"(?i)\b(?:{LIQUID}|ngs|next[- ]generation|sequencing|molecular|genom\w+|genetics?|profil\w+"
    r"|foundation ?(?:one|medicine)?(?: cdx)?|tempus(?: x[tf])?|caris|msk[- ]impact"
    r"|oncomine|invitae"
    r"|myriad|ambry|pcr|[dr]na|[fc]?ish|ihc|immuno\w+|(?:bio)?markers?|receptors?|panel"
    r"|assay|testing"
    r"|analysis|results?|findings|alterations?|mutations?|variants?|drivers?|germline"
    r"|somatic|tissue"
    r"|path(?:ology)?|bx|core|specimen|tumou?r|primary|recurrence|progression|harbou?r(?:s|ing)?"
    r"|carries|carrier|adeno(?:ca)?|idc|ilc|histology|grade [1-3]|g[1-3]|nottingham|ki-?67|strong"
    r"|moderate|weak|intensity|staining|nuclei|cells|allred|pathogenic|clinically significant|dx"
    r"|staging|stage(?: [0-4IV]+[a-c]?)?|recist(?: v? ?1\.1)?|(?:never|non|former)[- ]?smoker"
    r"|acquired|status|interpretation|re-?biopsy|vaf|s/p|genes?|detected|synoptic|report"
    r"|no (?:other )?actionable \w+|de novo|castrat\w+[- ](?:resistant|sensitive)|tier (?:I|1)A?)\b"
)
_NO_PROOF = {
    *(Tag.UNKNOWN, Tag.KIN, Tag.FAMILY, Tag.PERSON, Tag.DOUBT, Tag.PLAN, Tag.ASIDE, Tag.WRONG),
    *(Tag.NOT, Tag.ABSENT, Tag.ANSWER, Tag.OVER, Tag.OR, Tag.CHANGE, Tag.ALLERGY),
}
OTHERS = {Tag.KIN, Tag.FAMILY, Tag.PERSON}
# Known words, under which a list is still no finding.
_NO_FINDINGS = re.compile(
    r"(?i)significance|vus|negative|not |\bno\b|tested|analy[sz]ed|assayed|covered|includ|pending"
    r"|order|criteria|eligib|trial|\bref(?:erence)?\b|range|normal|method|comment|guide|\btherap"
    r"|famil|benign|indeterminate|wild|in situ|dcis|control"
)
# These head what was found in this patient, whatever stood before.
_FINDINGS = re.compile(r"(?i)result|finding|diagnos|biomarker|detected|impression|assessment")
_ONLY_A_TEST = re.compile(r"(?i)\W*(?:\w+ )?(?:tests?|assays?|panels?|genes?)\W*$")
REVISION = re.compile(
    r"(?i)\b(?:addend|amend|correct(?:ed|ion)(?! (?:ca|qt))|revis(?:ed|ion)|reclassif|re-?review"
    r"|re-?(?:test|stain|biops)|repeat (?:\w+ )?(?:test|ngs|ihc|fish|biops|stain|seq)|conver[ts]"
    r"|supersed|retract|central (?:review|lab|test)|second (?:opinion|review))"
)
_FINDS_NOTHING = re.compile(
    r"(?i)\b(?:not (?:detected|found)|none of|neither|wild[- ]?type"
    r"|no (?!other|additional)(?:\w+ )?(?:mutation|variant|alteration|fusion|rearrangement)"
    r"|(?:result|interpretation|mutation|variant)\b[^.]{0,20}\b(?:neg|no\b|not\b|absent))"
)
_A_METHOD = re.compile(r"(?i)\b(?:[dr]na|ngs|sequencing|pcr|fish|ihc|stain)\b")
_UNFINISHED = re.compile(r"(?:[,;/&(-]|\b(?:and|n?or|of|for|as|an?|the|with|in|to|no|not))$")
_GOES_ON = re.compile(r"[a-z]+\b(?![:.]\w|:|-[A-Z])|\(")


def hold_doubt(tokens: Sequence[Token]) -> bool:
    return any(token.tag in _NO_PROOF or token.after_a_term.tag is Tag.ABSENT for token in tokens)


class Words:
    """A sentence without its notation. The usual words of a report count as read."""

    def __init__(self, sentence: Sentence, runs: Sequence[Run], note: str, terms: Terms) -> None:
        self.sentence, self.runs, self._terms = sentence, runs, terms
        self.text, self.start = sentence.passage.text, sentence.passage.start
        rest = list(self.text)
        for run in runs:
            span = slice(run.start - self.start, run.end - self.start)
            rest[span] = " " * len(rest[span])
        self.rest = "".join(rest)
        self.is_prose = self.text.endswith((".", "!"))
        line = note[max(0, self.start - 8) : self.start + 4].rpartition("\n")[2]
        self.is_listed = bool(BULLET.match(line))
        self.ends_a_paragraph = bool(_GAP.match(note, sentence.passage.end))

    @cached_property
    def cancers(self) -> list[Mention]:
        mentions = self._terms.mentions(self.rest)
        return [each for each in mentions if is_kind_of(each.concept.id, ["cancer"], self._terms)]

    @cached_property
    def tokens(self) -> list[Token]:
        known = {at for found in OF_A_REPORT.finditer(self.rest) for at in range(*found.span())}
        tokens = tokens_of(self.rest, self._terms) if self.runs else self.sentence.tokens
        return [
            token
            for token in flat(tokens)
            if token.text not in "()[]" and not {token.start, token.end - 1} <= known
        ]

    @cached_property
    def tags(self) -> set[Tag]:
        return {token.tag for token in self.tokens}

    @property
    def is_read(self) -> bool:
        return not hold_doubt(self.tokens)

    @property
    def opens_a_section(self) -> bool:
        if self.is_listed:
            return False
        label = self.text.find(":") if self.is_prose else len(self.text)
        return any(t.sense in SECTIONS and t.end <= label for t in self.sentence.tokens[:2])

    @property
    def is_of_the_patient(self) -> bool:
        """It says whom it is about, so no heading can make an example of it."""
        return Tag.PATIENT in self.tags and self.tags.isdisjoint(OTHERS)

    @property
    def is_a_heading(self) -> bool:
        if self.text.rstrip("*_ ").endswith(":") or _ANNOUNCES.search(self.text):
            return True
        is_an_entry = ":" in self.text or self.runs or self.is_listed
        return not (self.is_prose or is_an_entry or Tag.VALUE in self.tags)


_GAP = re.compile(r"[ \t\r]*\n[ \t\r]*\n")
_ANNOUNCES = re.compile(r"(?i)\b(?:the following|listed below)\b")


def words_of(sentences: Sequence[Sentence], note: str, terms: Terms) -> list[Words]:
    runs = runs_in(note)
    starts = [run.start for run in runs]
    spans = (
        (bisect_left(starts, at) for at in (s.passage.start, s.passage.end)) for s in sentences
    )
    return [
        Words(sentence, runs[slice(*span)], note, terms)
        for sentence, span in zip(sentences, spans, strict=True)
    ]


def clear_from_above(words: Sequence[Words]) -> Iterator[bool]:
    """For each sentence, whether the headings and lead-ins that may govern it were all read."""
    is_clear, is_anothers = True, False
    above: Words | None = None
    for each in words:
        is_wrapped = above is not None and _is_wrapped(above, each)
        is_new = above and above.ends_a_paragraph and (each.is_a_heading or each.is_of_the_patient)
        if each.opens_a_section or is_new:
            is_anothers = False
        if above and is_wrapped and (not above.is_read or _denies(above)):
            is_clear = False
        elif each.is_of_the_patient or (each.opens_a_section and not each.is_a_heading):
            is_clear = True
        yield is_clear and not is_anothers
        if each.is_a_heading:
            is_read = each.is_read and not (
                _NO_FINDINGS.search(each.text) or _ONLY_A_TEST.match(each.text)
            )
            starts_anew = each.opens_a_section or _FINDINGS.search(each.text)
            is_below_one = above and above.is_a_heading and _holds(above, each)
            is_clear = is_read and (is_clear or bool(starts_anew and not is_below_one))
        is_anothers |= not each.tags.isdisjoint(OTHERS)
        above = each


def clear_from_below(words: Sequence[Words]) -> list[tuple[bool, bool]]:
    """For each sentence, whether what follows leaves a result standing, and a bare name."""
    found: list[tuple[bool, bool]] = []
    is_revised = is_denied = has_unread = is_doubted = is_answered = False
    for each, below in reversed(list(zip(words, [*words[1:], None], strict=True))):
        if each.ends_a_paragraph:
            is_doubted = is_answered = False
        is_cut = below is not None and _is_wrapped(each, below) and not below.is_read
        is_bare = Tag.TERM not in each.tags
        is_cut |= below is not None and _may_turn(below)
        stands = not (is_revised or is_cut or (is_bare and is_doubted))
        found.append((stands, stands and not (is_bare and (is_answered or is_denied))))
        has_unread |= not each.is_read
        if REVISION.search(each.text):
            is_revised |= has_unread if each.is_a_heading else not (each.is_read and each.runs)
        # A report may name its test at the top, and give the answer far below.
        is_denied |= not each.runs and bool(_FINDS_NOTHING.search(each.text))
        has_its_own = Tag.TERM in each.tags or (
            Tag.PATIENT in each.tags and Tag.IT not in each.tags
        )
        if each.opens_a_section or has_its_own:
            is_doubted = is_answered = False
        elif not (each.runs or each.is_a_heading and each.text.endswith(":")):
            # It names nothing of its own, so it may be said of what is above it.
            is_answered |= not each.is_read
            is_doubted |= not each.tags.isdisjoint({Tag.DOUBT, Tag.WRONG, *OTHERS})
    return found[::-1]


def _holds(above: Words, heading: Words) -> bool:
    """A letterhead may stand above "Diagnosis:", but a table's columns are under its title."""
    is_close = not (above.ends_a_paragraph or heading.text.endswith(":") or heading.text.isupper())
    return bool(is_close or "|" in heading.text or _NO_FINDINGS.search(above.text))


def _is_wrapped(above: Words, below: Words) -> bool:
    if above.is_prose or above.ends_a_paragraph:
        return False
    is_cut_short = not above.is_a_heading and ":" not in above.text and below.is_prose
    return bool(is_cut_short or _UNFINISHED.search(above.rest) or _GOES_ON.match(below.rest))


def _may_turn(words: Words) -> bool:
    """As "We could not reproduce it" may turn the sentence before it."""
    points_back = Tag.IT in words.tags or _A_METHOD.search(words.rest)
    return bool(points_back and Tag.NOT in words.tags and not words.runs)


def _denies(words: Words) -> bool:
    return any(item.entry.denial is not None for run in words.runs for item in run.items)
