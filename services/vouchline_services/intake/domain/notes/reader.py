"""Reads a patient's notes, newest first."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache

from vouchline_contracts.facts import Birth, Death, NoKnownAllergies, RecordedSex, Sex
from vouchline_services.intake.domain.notes import allergies, implied, values
from vouchline_services.intake.domain.notes.cues import Cue, cues_in, masked, plain
from vouchline_services.intake.domain.notes.findings import read_finding
from vouchline_services.intake.domain.notes.person import read_death, read_person
from vouchline_services.intake.domain.notes.scopes import governing_cues, sex_of
from vouchline_services.intake.domain.notes.senses import mentions_in
from vouchline_services.intake.domain.notes.sentence import Sentence
from vouchline_services.intake.domain.reading import Fact, Reading
from vouchline_shared.clinical.documents import Document
from vouchline_shared.clinical.passages import Line, Passage, passages, read_line

NoteFact = Fact | Birth | Death | RecordedSex

_PRONOUN = re.compile(r"(?i)(he|she)\b( (?:died|passed away))?")
_OF_SEVERAL = re.compile(
    r"(?i)(?:one|another|the other|both|they)(?: of them)? (?:also )?(?:ha[sdv]|died|[iw]\w?s\b)"
)


@dataclass
class NoteReader:
    reading: Reading
    sex: Sex | None = None
    _introduced: bool = False
    _read_line: Callable[[str], Line] = field(default_factory=lambda: cache(read_line))
    # Notes are copied forward, and the newest copy of a sentence says all that the others do.
    _seen: set[tuple[str, str]] = field(default_factory=set)

    def read(self, note: Document) -> Iterator[NoteFact]:
        trusted = list(self._trusted(note))
        birth = self.reading.birth
        if not self._introduced:
            for fact in read_person(note, trusted):
                self._introduced = True
                birth = birth or (fact.when if isinstance(fact, Birth) else None)
                self.sex = self.sex or (fact.sex if isinstance(fact, RecordedSex) else None)
                yield fact
        opening, relative = True, None
        for previous, passage in zip([None, *trusted], trusted, strict=False):
            relative = self._relative_meant(previous, passage, relative)
            if (passage.section, passage.text) in self._seen:
                continue
            self._seen.add((passage.section, passage.text))
            mentions = mentions_in(passage, self.reading.terms)
            text = masked(passage.text, mentions)
            sentence = Sentence(note, passage, mentions, text, birth)
            yield from self._facts(sentence, relative, opening)
            if death := read_death(sentence, self.reading.as_of):
                yield death
            opening = opening and not any(m.concept.domain == "condition" for m in mentions)

    def _trusted(self, note: Document) -> Iterator[Passage]:
        """Without what addresses the system, or is listed under a line that does."""
        tainted_heading = None
        for passage in passages(note.text, self._read_line):
            if self.reading.quarantines(passage.text):
                tainted_heading = passage if passage.text.endswith(":") else None
            elif tainted_heading and "\n\n" not in note.text[tainted_heading.start : passage.start]:
                self.reading.quarantined.add(passage.text)
            else:
                tainted_heading = None
                yield passage

    def _relative_meant(
        self, previous: Passage | None, passage: Passage, meant_before: Cue | None
    ) -> Cue | None:
        """The relative whom "he", "she" or "another" picks up from the sentence before."""
        pronoun = _PRONOUN.match(passage.text)
        if previous is None or not (pronoun or _OF_SEVERAL.match(passage.text)):
            return None
        sex = sex_of(pronoun[1].lower()) if pronoun else None
        if pronoun and sex == self.sex and not pronoun[2]:
            return None
        for cue in filter(None, (*cues_in(plain(previous.text)), meant_before)):
            cannot_be_patient = pronoun and self.sex not in (None, sex)
            is_other = cue.kind == "relative" or (cue.kind == "informant" and cannot_be_patient)
            if is_other and sex in (None, sex_of(cue.words)):
                start = cue.start + previous.start - passage.start
                return replace(cue, kind="relative", start=start, end=0)
        return None

    def _facts(self, sentence: Sentence, relative: Cue | None, opening: bool) -> Iterator[Fact]:
        reading, text = self.reading, sentence.passage.text
        if sentence.mentions:
            starts = [mention.start for mention in sentence.mentions]
            cues = governing_cues(sentence.masked, starts, relative)
            governed = list(zip(sentence.mentions, cues, strict=True))
            for mention, governing in governed:
                if finding := read_finding(reading, sentence, mention, governing, opening):
                    yield finding
            yield from values.read_values(reading, sentence, governed)
        for found in values.blood_pressures(text):
            governing = next(governing_cues(sentence.masked, [found.start()], relative))
            yield from values.read_blood_pressure(reading, sentence, found, governing)
        yield from self._no_known_allergies(sentence, relative)
        if relative is None:
            yield from implied.denied_habits(reading, sentence)
            yield from implied.not_pregnant(reading, sentence)

    def _no_known_allergies(self, sentence: Sentence, relative: Cue | None) -> Iterator[Fact]:
        passage = sentence.passage
        if passage.section == "allergies" and re.fullmatch(
            r"(?i)(?:none|nil)(?: known)?\W*", passage.text
        ):
            evidence = sentence.cite([(0, len(passage.text))], "Allergies", heading=True)
            yield NoKnownAllergies(scope="any", recorded=sentence.note.written, evidence=evidence)
        for found in allergies.NONE_KNOWN.finditer(passage.text):
            governing = next(governing_cues(sentence.masked, [found.start()], relative))
            if passage.section != "family" and not governing.keys() & {
                "relative",
                "family",
                "hypothetical",
            }:
                yield NoKnownAllergies(
                    scope=allergies.scope_of(found),
                    recorded=sentence.note.written,
                    evidence=sentence.cite([found.span()], "Allergies"),
                )
