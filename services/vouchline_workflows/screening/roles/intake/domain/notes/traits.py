"""What a note says of a tumour's markers and extent: proof, if the words around are read."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal

from vouchline_clinical.documents import Document
from vouchline_clinical.facts import TumorFact
from vouchline_clinical.tumors.cancers import is_kind_of, primary
from vouchline_clinical.tumors.notation import Item, Run, runs_in
from vouchline_clinical.tumors.words import EXTENTS, GENES
from vouchline_contracts.views.traits import STEPPED, Trait
from vouchline_workflows.screening.roles.intake.domain.notes.discourse import Sentence
from vouchline_workflows.screening.roles.intake.domain.notes.lexicon import Tag
from vouchline_workflows.screening.roles.intake.domain.notes.said import LONGEST_QUOTE
from vouchline_workflows.screening.roles.intake.domain.notes.timing import Calendar
from vouchline_workflows.screening.roles.intake.domain.notes.tokens import Token, flat, tokens_of
from vouchline_workflows.screening.roles.intake.domain.reading import Reading

LIQUID = r"liquid|ct ?dna|cf ?dna|cell[- ]free|plasma|guardant(?: ?360)?|blood"
_OF_A_REPORT = re.compile(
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
    r"|acquired|status|interpretation|re-?biopsy|vaf|s/p)\b"
)
_NO_PROOF = {
    *(Tag.UNKNOWN, Tag.KIN, Tag.FAMILY, Tag.PERSON, Tag.DOUBT, Tag.PLAN, Tag.ASIDE, Tag.WRONG),
    *(Tag.NOT, Tag.ABSENT, Tag.ANSWER, Tag.OVER, Tag.OR, Tag.CHANGE, Tag.ALLERGY),
}
_REACHES_FAR = {Tag.KIN, Tag.FAMILY, Tag.PERSON, Tag.WRONG}
_ENDS_A_CLAUSE = (Tag.COMMA, Tag.SEMICOLON, Tag.BUT, Tag.WHO, Tag.LINK)
# They take back the result before them, even from the next clause or sentence.
_TAKES_BACK = re.compile(
    r"(?i)\b(?:vus|(?:uncertain|unknown|unclear) (?:clinical )?significance|benign|polymorphism"
    r"|subclonal|hematopoiesis|artifact|false|error|incorrect|unconfirmed|preliminary|pending|sent"
    r"|ordered|requested|awaited|not (?:done|performed|tested|assessed|covered|confirmed)"
    r"|control)\b|\?"
)
_REFERS_BACK = re.compile(
    r"(?i)\W*(?:this|that|these|it|the (?:variant|result)|class|signif|interp|correct|vus"
    r"|variant of)"
)
_POOR_SAMPLE = re.compile(
    r"(?i)\b(?:insufficient|inadequate|qns|low (?:tumou?r|cellularity)|limited (?:sample"
    r"|tissue)|decalcif)"
)
# What is listed under a line with one of these is no finding.
_NO_FINDINGS = re.compile(
    r"(?i)significance|vus|negative|not |\bno\b|tested|analy[sz]ed|assayed|covered|includ|pending"
    r"|order|criteria|eligib|trial|reference|method|comment|interpret\w+ (?:guide|crit)"
    r"|therap|famil"
    r"|benign|indeterminate|wild"
)
_TITLE = re.compile(r"(?m)^\W*(?:[A-Za-z][^\n:.]{2,70}:|[A-Z][A-Z ()/-]{5,70})\W*$")
_SPECIMEN = re.compile(
    rf"(?i)\b(?:(?P<plasma>{LIQUID})|(?P<germline>germline)|tissue|tumou?r|somatic)\b"
)
_OF_THE_PAST = re.compile(
    r"(?i)\b(?:initially|previously|originally|was|resect(?:ed|ion)|\w+ectomy)\b"
)
_A_TEST = re.compile(r"(?i)\b(?:test|analys|assay|panel|pcr|screen|pending|sen[dt]\b|order)")
_FINDS = re.compile(r"(?i)\b(?:show|reveal|found|identif|confirm|demonstr|detect|harbo|with\b)")
_LOOKS_FOR = re.compile(r"(?i)(?<!notable )(?<!significant )(?<!remarkable )\bfor (?:an? |the )?$")
_ANSWERS = re.compile(
    r"(?i)\W*(?:result\W*)?(?:neg\w*|not \w+|no|none|absent|wild.?type|pending)\W*$"
)
_MAY_BE_FOUND = re.compile(r"(?i)\b(?:pos|amplif|mutat|mutant|convert|overexpress|3\+)")
_DESCRIBING = re.compile(r"(?i)(?: (?:high[- ]grade|serous|epithelial|invasive|squamous))* ")
_A_PLACE = re.compile(r"(?i)\b(?:in|at|to|from|max)(?: the)? $")
_NARROWS = re.compile(r"(?i) (?:therap|treatment|regimen|in \d+ ?%|focal)")
_NEAR = 300


def traits_stated(
    reading: Reading, note: Document, sentences: Sequence[Sentence], calendar: Calendar
) -> Iterator[TumorFact]:
    runs = runs_in(note.text)
    titles = list(_TITLE.finditer(note.text)) if runs else []
    is_poor = bool(runs and _POOR_SAMPLE.search(note.text))
    at = 0
    for run in runs:
        while at < len(sentences) and sentences[at].passage.end <= run.start:
            at += 1
        if at == len(sentences) or sentences[at].passage.start > run.start:
            continue  # It is quarantined.
        title = next((each[0] for each in reversed(titles) if each.end() <= run.start), "")
        place = _Place(reading, note, sentences[at], run, runs, title)
        following = sentences[at + 1].passage.text if at + 1 < len(sentences) else ""
        is_taken_back = bool(_TAKES_BACK.search(following)) and bool(_REFERS_BACK.match(following))
        is_taken_back |= at > 0 and _may_be_a_relative(sentences[at - 1], sentences[at])
        for item in run.items:
            is_read = not is_taken_back and place.is_read(item) and note.is_confirmed
            if place.only_names_a_test(item, following):
                continue
            yield from place.facts(item, is_read, is_poor, calendar)


def _may_be_a_relative(before: Sentence, sentence: Sentence) -> bool:
    has_a_pronoun = re.match(r"(?i)(?:s?he|they|his|her)\b", sentence.passage.text)
    return bool(has_a_pronoun) and any(t.tag in (Tag.KIN, Tag.PERSON) for t in flat(before.tokens))


class _Place:
    """A run in its sentence."""

    def __init__(
        self,
        reading: Reading,
        note: Document,
        sentence: Sentence,
        run: Run,
        runs: Sequence[Run],
        title: str,
    ) -> None:
        self._terms, self._note, self._sentence, self._run = reading.terms, note, sentence, run
        start, end = sentence.passage.start, sentence.passage.end
        # A sentence is read once for each run, and nobody could check so long a one.
        self._is_too_long = end - start > LONGEST_QUOTE
        start, end = (run.start, run.end) if self._is_too_long else (start, end)
        self._start, self._title = start, title
        rest = list(note.text[start:end])
        for each in (each for each in runs if start <= each.start < end):
            rest[each.start - start : each.end - start] = " " * (each.end - each.start)
        self._rest = "".join(rest)
        cancers = [
            each
            for each in self._terms.mentions(self._rest)
            if is_kind_of(each.concept.id, ["cancer"], self._terms)
        ]
        self._cancers = cancers
        known = [found.span() for found in _OF_A_REPORT.finditer(self._rest)]
        tokens = [
            token
            for token in flat(tokens_of(self._rest, self._terms))
            if token.text not in "()[]"
            and not any(a <= token.start and token.end <= b for a, b in known)
        ]
        self._tokens = tokens
        self._before = [token for token in tokens if token.start < run.start - start]
        self._after = tokens[len(self._before) :]

    def is_read(self, item: Item) -> bool:
        frame, run = self._sentence.frame, self._run
        heading = (
            self._note.text[self._sentence.heading_start : self._start] if frame.unread else ""
        )
        heading = _OF_A_REPORT.sub("", heading.partition("\n")[0].partition(":")[0])
        is_under_doubt = frame.signs - {Tag.DOUBT if not heading else Tag.UNKNOWN} or (
            frame.unread
            and not runs_in(heading)
            and _hold_doubt(list(flat(tokens_of(heading, self._terms))))
        )
        if (
            self._is_too_long
            or frame.subject != "patient"
            or frame.denial
            or frame.asked
            or is_under_doubt
        ):
            return False
        is_explicit = item.entry.is_denied or bool(item.entry.figure)
        if _NO_FINDINGS.search(self._title) and not (
            is_explicit and "negative" in self._title.lower()
        ):
            return False
        before = self._before
        last = max(
            (at for at, token in enumerate(before) if token.tag is Tag.SEMICOLON), default=-1
        )
        comma = max((token.start for token in before if token.tag is Tag.COMMA), default=0)
        # An abbreviation in an earlier clause is a place or a stain: "RUL mass, TTF-1 positive,".
        before = [
            t
            for t in before[last + 1 :]
            if not (t.tag is Tag.UNKNOWN and t.text.isupper() and t.start < comma)
        ]
        if _hold_doubt(before) or any(t.tag in _REACHES_FAR for t in self._tokens):
            return False
        if any(statement.frame.subject != "patient" for statement in self._sentence.statements):
            return False
        if self._names_something_else(item):
            return False
        # What follows is said of the last entry, and of those that wait for a result with it.
        later = run.items[run.items.index(item) :]
        is_closed = (
            item.entry.result or item.entry.figure or item.entry.is_whole or item.entry.protein
        )
        if is_closed and any(
            each.entry.has_own_name and each.entry.joiner == "," for each in later[1:]
        ):
            return True
        ends = (at for at, token in enumerate(self._after) if self._ends_its_clause(token))
        clause = self._after[: next(ends, None)]
        beyond = self._rest[run.end - self._start :]
        is_anothers = (other := re.search(r"[,;] {4,}|; ", beyond)) is not None
        said = beyond[: other.start()] if other and is_anothers else beyond
        return not (_hold_doubt(clause) or _TAKES_BACK.search(said))

    def _names_something_else(self, item: Item) -> bool:
        """As in "no KRAS mutation testing", "inoperable aneurysm" and "CT in the ER negative"."""
        start, end = self._run.start - self._start, self._run.end - self._start
        if item.entry.names in (["ER"], ["HR"]) and _A_PLACE.search(self._rest, 0, start):
            return True
        following = next((t for t in self._after if t.start == end + 1 and t.tag is Tag.TERM), None)
        is_another = following and all(each.start != following.start for each in self._cancers)
        is_a_test = item.entry.denial == "denial" and _A_TEST.match(self._rest, end + 1)
        return bool(is_another or is_a_test or _NARROWS.match(self._rest, end))

    def only_names_a_test(self, item: Item, following: str) -> bool:
        """Without a result of its own, "EGFR mutation" is as often what was looked for."""
        entry = item.entry
        if entry.result or entry.figure or entry.is_whole or entry.is_denied or not item.traits:
            return False
        before = self._rest[: self._run.start - self._start]
        is_a_test = _A_TEST.search(self._rest) and not (
            entry.protein or entry.pathogenic or _FINDS.search(before)
        )
        return bool(is_a_test or _LOOKS_FOR.search(before) or _ANSWERS.match(following))

    def _hinted(self, item: Item) -> list[Trait]:
        """What an entry that wasn't read may say, so that an older result doesn't decide."""
        entry, said = item.entry, self._rest[self._run.end - self._start :].partition(";")[0]
        is_said = entry.is_in_doubt and not entry.is_denied or entry.protein or entry.exon
        signs = [True] * bool(is_said or _MAY_BE_FOUND.search(said))
        signs += [False] * bool(re.search(r"(?i)\b(?:neg|lost|loss)", said) or entry.is_denied)
        details = {"protein": entry.protein, "exon": entry.exon}
        return [
            Trait.model_validate(
                {"marker": name, "present": sign}
                | ({"change": GENES[name] or "mutation", **details} if name in GENES else {})
            )
            for name in entry.names
            for sign in signs
            if sign or name not in GENES
        ]

    def _ends_its_clause(self, token: Token) -> bool:
        return token.tag in _ENDS_A_CLAUSE or any(each.end == token.end for each in self._cancers)

    def facts(
        self, item: Item, is_read: bool, is_poor: bool, calendar: Calendar
    ) -> Iterator[TumorFact]:
        note, run, entry = self._note, self._run, item.entry
        named = {primary(each.concept.id, self._terms) for each in self._cancers} - {None}
        times = [t for t in self._tokens if t.tag is Tag.TIME and t.sense == "point"]
        when = calendar.moment(times[0].word, True) if len(times) == 1 else None
        lead = note.text[max(0, run.start - _NEAR) : run.start]
        said = [*_SPECIMEN.finditer(self._title + "\n" + lead), *_SPECIMEN.finditer(self._rest)]
        specimen: Literal["plasma"] | None = (
            "plasma" if any(each["plasma"] for each in said[-2:]) else None
        )
        is_germline = bool(said and said[-1]["germline"])
        is_surely_so = is_germline and "germline" in (self._rest + self._title).lower()
        first = note.text.lower().rfind("germline", 0, run.start) if is_germline else -1
        start = min(
            run.start,
            entry.start,
            first if 0 <= run.start - first < LONGEST_QUOTE and first >= 0 else run.start,
        )
        for trait in item.traits or self._hinted(item):
            if trait.marker in ("stage", "metastatic") or not self._is_of_a_tumor(trait):
                continue  # Measurements and findings say those.
            if (
                trait.change
                and not trait.origin
                and (is_surely_so or (is_germline and not trait.present))
            ):
                trait = trait.model_copy(update={"origin": "germline"})
            # A tumour may shed too little to be found in blood.
            is_missed = not trait.present and trait.origin != "germline" and (specimen or is_poor)
            is_past = trait.marker in EXTENTS[1:4] and _OF_THE_PAST.search(self._rest)
            yield TumorFact(
                trait=trait,
                tumor=next(iter(named)) if len(named) == 1 else None,
                specimen=specimen,
                when=when,
                recorded=note.written,
                is_proof=bool(is_read and item.traits and not (is_missed or is_past)),
                of_others=entry.denial == "others",
                evidence=note.cite((start, run.end), trait.marker),
            )

    def _is_of_a_tumor(self, trait: Trait) -> bool:
        """Infections recur, and a spine has a T1."""
        if trait.marker in STEPPED:
            return sum(item.entry.kind == "tnm" for item in self._run.items) > 1
        if trait.marker in ("advanced", "recurrent", "non-squamous"):
            end = self._run.end - self._start
            return any(_DESCRIBING.fullmatch(self._rest, end, each.start) for each in self._cancers)
        return True


def _hold_doubt(tokens: Sequence[Token]) -> bool:
    return any(token.tag in _NO_PROOF or token.after_a_term.tag is Tag.ABSENT for token in tokens)
