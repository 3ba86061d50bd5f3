"""What a note says of a tumour's markers and extent: proof, if the words around are read."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Literal

from vouchline_clinical.documents import Document
from vouchline_clinical.facts import TumorFact
from vouchline_clinical.passages import Passage
from vouchline_clinical.tumors.cancers import primary
from vouchline_clinical.tumors.notation import Item, Run, runs_in
from vouchline_clinical.tumors.words import EXTENTS, GENES, REPAIR_PROTEINS, UNSTABLE
from vouchline_contracts.views.traits import STEPPED, Trait
from vouchline_workflows.screening.roles.intake.domain.notes.discourse import Sentence
from vouchline_workflows.screening.roles.intake.domain.notes.lexicon import Tag
from vouchline_workflows.screening.roles.intake.domain.notes.remainder import Remainder
from vouchline_workflows.screening.roles.intake.domain.notes.said import LONGEST_QUOTE
from vouchline_workflows.screening.roles.intake.domain.notes.setting import (
    LIQUID,
    OF_A_REPORT,
    OTHERS,
    REVISION,
    Words,
    clear_from_above,
    clear_from_below,
    hold_doubt,
)
from vouchline_workflows.screening.roles.intake.domain.notes.timing import Calendar
from vouchline_workflows.screening.roles.intake.domain.notes.tokens import flat, tokens_of
from vouchline_workflows.screening.roles.intake.domain.reading import Reading

_REACHES_FAR = {*OTHERS, Tag.WRONG}
# What follows is about the patient's care, and no longer about the result.
_MOVES_ON = re.compile(
    r"(?i)\b(?:who|(?:here|presents|presenting|returns|seen) (?:today )?(?:for|with|to)|s/p"
    r"|status post)\b"
)
# They take back the result before them, even from the next clause or sentence.
_TAKES_BACK = re.compile(
    r"(?i)\b(?:vus|(?:uncertain|unknown|unclear) (?:clinical )?significance|benign|polymorphism"
    r"|subclonal|hematopoiesis|artifact|false|error|incorrect|unconfirmed|preliminary|pending|sent"
    r"|ordered|requested|awaited|not (?:done|performed|tested|assessed|covered|confirmed)"
    r"|control|failed|normal)\b|\?"
)
_REFERS_BACK = re.compile(
    r"(?i)\W*(?:this|that|these|it|the (?:variant|result)|class|signif|interp|correct|vus"
    r"|variant of)"
)
_POOR_SAMPLE = re.compile(
    r"(?i)\b(?:insufficient|inadequate|qns|low (?:tumou?r|cellularity)|limited (?:sample"
    r"|tissue)|decalcif|hotspot"
    r"|qc\b|purity|cellularity|fixation|fixed for|invalid|degrad|(?:codons|exons) \d)"
)
_DISPUTES = re.compile(r"(?i)\b(?:false|artifact|not confirmed|withdrawn|benign|vus)\b")
_A_DRAFT = re.compile(r"(?i)\b(?:preliminary|provisional|draft|sample) (?:report|result)")
_OF_THEM_ALL = re.compile(r"(?i)\b(?:all|both|each|these|respectively)\b")
_LEAVES_OUT = re.compile(r"(?i)\b(?:all but|except(?: for)?|other than|(?:apart|aside) from) $")
_A_FOOTNOTE = re.compile(r"\*(?!\*)|[†‡¹²³]")
_A_TREATMENT = re.compile(r"(?i)[- ](?:directed|targeted|inhibit|tki|therap|block|antibod)")
_IN_BLOOD = re.compile(rf"(?i)\b(?:{LIQUID.removesuffix('|blood')}|(?:peripheral|whole) blood)\b")
_IN_TISSUE = re.compile(r"(?i)\b(?:tissue|tumou?r|somatic)\b")
_SEVERAL = re.compile(
    r"(?i)\b(?:bilateral (?:\w+ )?(?:breast c|invasive)|synchronous|multicentric"
    r"|(?:tumou?r|focus|lesion) #?[2B]:)"
)
_NO_LONGER = re.compile(r"(?i)\b(?:initially|previously|originally|formerly)\b")
_OF_RESULTS = re.compile(r"(?i)(?:molecular|genomic|ngs|tumou?r|tissue) \w+:|results?:")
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
_OF_REPAIR = (*REPAIR_PROTEINS, "MSI", "MMR")
# A negative test of these is mostly of the germline alone.
_INHERITED = ("BRCA", "PALB2", "ATM", "CHEK2", "RAD51")
_NEAR = 300
_LONGEST_ABBREVIATION = 4


def traits_stated(
    reading: Reading,
    note: Document,
    sentences: Sequence[Sentence],
    calendar: Calendar,
    remainder: Remainder,
) -> Iterator[TumorFact]:
    if not runs_in(note.text):
        return
    titles = list(_TITLE.finditer(note.text))
    is_poor = bool(_POOR_SAMPLE.search(note.text))
    is_final = note.is_confirmed and not _A_DRAFT.search(note.text)
    blood, has_several = _IN_BLOOD.search(note.text), _SEVERAL.search(note.text)
    every = remainder.words
    settings = zip(every, clear_from_above(every), clear_from_below(every), strict=True)
    for at, (words, is_clear, (stands, stands_bare)) in enumerate(settings):
        following = sentences[at + 1].passage.text if at + 1 < len(sentences) else ""
        is_clear &= not (_TAKES_BACK.search(following) and _REFERS_BACK.match(following))
        is_clear &= not (at > 0 and _may_be_a_relative(sentences[at - 1], sentences[at]))
        # Nobody could check so long a sentence.
        is_clear &= is_final and not has_several and len(words.text) <= LONGEST_QUOTE
        for run in words.runs:
            title = next((each[0] for each in reversed(titles) if each.end() <= run.start), "")
            place = _Place(reading, note, words, run, title)
            caveat = {"caveat": remainder.beside(words.sentence)}
            may_be_blood = blood and not _IN_TISSUE.search(words.rest)
            for item in run.items:
                if not place.only_names_a_test(item, following):
                    is_read = is_clear and (stands if _is_closed(item) else stands_bare)
                    is_read = is_read and place.is_read(item)
                    facts = place.facts(item, is_read, is_poor or bool(may_be_blood), calendar)
                    yield from (fact.model_copy(update=caveat) for fact in facts)


def _is_closed(item: Item) -> bool:
    """It gives its own result. A bare "KRAS G12C" leaves that to the words around it."""
    return bool(item.entry.result or item.entry.figure or item.entry.is_denied)


def _may_be_a_relative(before: Sentence, sentence: Sentence) -> bool:
    has_a_pronoun = re.match(r"(?i)(?:s?he|they|his|her)\b", sentence.passage.text)
    return bool(has_a_pronoun) and any(t.tag in (Tag.KIN, Tag.PERSON) for t in flat(before.tokens))


class _Place:
    """A run in its sentence."""

    def __init__(
        self, reading: Reading, note: Document, words: Words, run: Run, title: str
    ) -> None:
        if len(words.text) > LONGEST_QUOTE:
            # A sentence is gone through once for each run.
            passage = Passage(run.start, note.text[run.start : run.end])
            words = Words(replace(words.sentence, passage=passage), [run], note.text, reading.terms)
        self._terms, self._note, self._sentence = reading.terms, note, words.sentence
        self._words, self._run, self._title = words, run, title
        self._start, self._rest = words.start, words.rest
        self._cancers, self._tokens = words.cancers, words.tokens
        self._before = [token for token in self._tokens if token.start < run.start - self._start]
        self._after = self._tokens[len(self._before) :]

    def is_read(self, item: Item) -> bool:
        frame, run = self._sentence.frame, self._run
        heading = (
            self._note.text[self._sentence.heading_start : self._start] if frame.unread else ""
        )
        heading = OF_A_REPORT.sub("", heading.partition("\n")[0].partition(":")[0])
        is_under_doubt = frame.signs - {Tag.DOUBT if not heading else Tag.UNKNOWN} or (
            frame.unread
            and not runs_in(heading)
            and hold_doubt(list(flat(tokens_of(heading, self._terms))))
        )
        if frame.subject != "patient" or frame.denial or frame.asked or is_under_doubt:
            return False
        if any(statement.frame.subject != "patient" for statement in self._sentence.statements):
            return False
        if not self._words.tags.isdisjoint(_REACHES_FAR) or self._names_something_else(item):
            return False
        is_marked = _A_FOOTNOTE.search(self._note.text, run.end - 1, run.end + 2)
        return not is_marked and self._is_read_before(item) and self._is_read_after(item)

    def _is_read_before(self, item: Item) -> bool:
        before = self._before
        if _LEAVES_OUT.search(self._rest, 0, self._run.start - self._start):
            return False
        if _is_closed(item):
            breaks = (at for at, token in enumerate(before) if token.tag is Tag.SEMICOLON)
            before = before[max(breaks, default=-1) + 1 :]
        elif not item.entry.is_whole:
            earlier = [i.entry for r in self._words.runs for i in r.items]
            earlier = [each for each in earlier if each.start < item.entry.start]
            is_turned = any(token.tag is Tag.BUT for token in before)
            # A denial that stands before its name may reach along the list.
            if not is_turned and any(e.is_denied and e.kind != "result" for e in earlier):
                return False
            is_found = _FINDS.search(self._rest) or _OF_RESULTS.search(self._rest)
            is_a_test = _A_TEST.search(self._rest) or any(t.sense == "tests" for t in before)
            if is_a_test and not (is_found or item.entry.pathogenic):
                return False
        comma = max((token.start for token in before if token.tag is Tag.COMMA), default=0)
        # An abbreviation in an earlier clause is a place or a stain: "RUL mass, TTF-1 positive,".
        return not hold_doubt(
            [
                t
                for t in before
                if not (t.tag is Tag.UNKNOWN and t.text.isupper() and t.start < comma)
                or len(t.text) > _LONGEST_ABBREVIATION
            ]
        )

    def _is_read_after(self, item: Item) -> bool:
        """To the end of the sentence, unless that has plainly gone on to something else."""
        start = self._run.end - self._start
        later = [i for r in self._words.runs for i in r.items if i.entry.start > item.entry.start]
        ends = [
            each.entry.start - self._start
            for each in later
            if each.entry.has_own_name and not each.entry.head
            if _is_closed(item) or (_is_closed(each) and not each.entry.is_shared)
            if each.entry.joiner == "," or self._rest[: each.entry.start - self._start][-2:] == "; "
        ]
        ends = [] if _OF_THEM_ALL.search(self._rest, start) else ends
        ends += [found.start() for found in _MOVES_ON.finditer(self._rest, start)]
        ends += [
            token.start
            for before, token in pairwise(self._after)
            if not any(t.tag is Tag.AUX and t.start > token.start for t in self._after)
            if token.domain == "medication" and before.word.endswith(("on", "with", "received"))
        ]
        end = min(ends, default=len(self._rest))
        said = [token for token in self._after if token.start < end]
        if not (_is_closed(item) or item.entry.is_whole) and any(t.tag is Tag.NUMBER for t in said):
            return False  # It may be the result, in a form that we don't know.
        return not (hold_doubt(said) or _TAKES_BACK.search(self._rest, start, end))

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

    @property
    def _is_disputed(self) -> bool:
        is_revised = REVISION.search(self._rest) or _DISPUTES.search(self._rest)
        return not self._words.is_read and bool(is_revised or Tag.WRONG in self._words.tags)

    def _hinted(self, item: Item) -> list[Trait]:
        """What an entry that wasn't read may say, so that an older result doesn't decide."""
        entry, said = item.entry, self._rest[self._run.end - self._start :].partition(";")[0]
        is_said = entry.is_in_doubt and not entry.is_denied or entry.protein or entry.exon
        signs = [True] * bool(is_said or _MAY_BE_FOUND.search(said))
        signs += [False] * bool(re.search(r"(?i)\b(?:neg|lost|loss)", said) or entry.is_denied)
        # A marker among unread words may have any result.
        is_named = not (self._words.is_read or _A_TREATMENT.match(said))
        if set(entry.names) <= {"ER", "PR", "HR"}:
            is_named &= bool(OF_A_REPORT.search(self._rest))
        signs += [True, False] * is_named
        details = {"protein": entry.protein, "exon": entry.exon}
        return [
            Trait.model_validate(
                {"marker": UNSTABLE if name in _OF_REPAIR else name, "present": sign}
                | ({"change": GENES[name] or "mutation", **details} if name in GENES else {})
            )
            for name in entry.names
            for sign in dict.fromkeys(signs)
            if sign or name not in GENES or self._is_disputed
        ]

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
        is_of_tissue = _IN_TISSUE.search(self._rest)
        traits = item.traits or self._hinted(item)
        if item.traits and not is_read and self._is_disputed:
            traits = [*traits, *self._hinted(item)]
        for trait in traits:
            if trait.marker in ("stage", "metastatic") or not self._is_of_a_tumor(trait):
                continue  # Measurements and findings say those.
            if (
                trait.change
                and not trait.origin
                and (is_surely_so or (is_germline and not trait.present))
            ):
                trait = trait.model_copy(update={"origin": "germline"})
            # A tumour may shed too little to be found in blood.
            is_missed = (
                not trait.present
                and trait.origin != "germline"
                and (
                    specimen
                    or is_poor
                    or (trait.marker.startswith(_INHERITED) and not is_of_tissue)
                )
            )
            is_past = trait.marker in EXTENTS[1:4] and _OF_THE_PAST.search(self._rest)
            is_past = is_past or (not trait.change and _NO_LONGER.search(self._rest))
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
