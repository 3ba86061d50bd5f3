"""Reads a patient's notes, newest first."""

from collections.abc import Hashable, Iterator
from dataclasses import replace
from functools import cache, partial, reduce
from itertools import islice

from vouchline_clinical.documents import Document
from vouchline_clinical.facts import Birth, Death, Lead, NoKnownAllergies, RecordedSex
from vouchline_clinical.names import names_of
from vouchline_clinical.stems import stems_in
from vouchline_contracts.views.values import Sex
from vouchline_workflows.screening.roles.intake.domain.notes.amounts import (
    aftermath,
    detailed,
    dosed_in_several_ways,
    with_caveat,
    with_course,
)
from vouchline_workflows.screening.roles.intake.domain.notes.complaint import Complaint
from vouchline_workflows.screening.roles.intake.domain.notes.dateline import written_on
from vouchline_workflows.screening.roles.intake.domain.notes.discourse import (
    Sentence,
    Tools,
    read_sentences,
)
from vouchline_workflows.screening.roles.intake.domain.notes.findings import finding_of
from vouchline_workflows.screening.roles.intake.domain.notes.frames import Frame
from vouchline_workflows.screening.roles.intake.domain.notes.grammar import Parse, parse
from vouchline_workflows.screening.roles.intake.domain.notes.items import signs_in
from vouchline_workflows.screening.roles.intake.domain.notes.language import is_foreign
from vouchline_workflows.screening.roles.intake.domain.notes.lexicon import Tag
from vouchline_workflows.screening.roles.intake.domain.notes.measurements import measurements_of
from vouchline_workflows.screening.roles.intake.domain.notes.person import read_death, read_person
from vouchline_workflows.screening.roles.intake.domain.notes.remainder import Remainder
from vouchline_workflows.screening.roles.intake.domain.notes.said import Said
from vouchline_workflows.screening.roles.intake.domain.notes.sequels import sequels
from vouchline_workflows.screening.roles.intake.domain.notes.specimens import Specimens
from vouchline_workflows.screening.roles.intake.domain.notes.statements import Statement
from vouchline_workflows.screening.roles.intake.domain.notes.timing import Calendar, order_in
from vouchline_workflows.screening.roles.intake.domain.notes.tokens import Token, flat, tokens_of
from vouchline_workflows.screening.roles.intake.domain.notes.traits import traits_stated
from vouchline_workflows.screening.roles.intake.domain.reading import Fact, Reading
from vouchline_workflows.screening.roles.intake.domain.unread.prose import count_unread_prose

NoteFact = Fact | Birth | Death | RecordedSex
_EITHER_SEX = frozenset({"female", "male"})
# An age or a sex further down is more often someone else's.
_OPENING_SENTENCES = 12
_NOT_THE_PATIENTS = frozenset({Tag.KIN, Tag.FAMILY, Tag.PERSON, Tag.ASIDE})
_WORDS_A_LEAD = 60


class NoteReader:
    def __init__(self, reading: Reading, sex: Sex | None) -> None:
        self._reading = reading
        self._sex = sex
        self._birth = reading.birth
        self._is_introduced = False
        # Notes are copied forward, and the newest copy of a sentence says all that the others do.
        tokens = cache(partial(tokens_of, terms=reading.terms))
        self._tools = Tools(reading.terms, tokens, cache(self._parsed), self._quarantines)
        self._seen: set[Hashable] = set()
        patient = reading.chart.patient
        self.complaint = Complaint(reading.terms, names_of(patient.content) if patient else ())

    def read(self, note: Document) -> Iterator[NoteFact]:
        filed, note = note, replace(note, written=written_on(note))
        sentences = self._sentences(note)
        calendar = Calendar(note.written, self._birth, order_in(note.text))
        if not self._is_introduced and not is_foreign(note.text):
            own = (s.passage for s in sentences if _NOT_THE_PATIENTS.isdisjoint(s.frame.signs))
            sex = self._sex
            for fact in read_person(note, list(islice(own, _OPENING_SENTENCES)), calendar):
                self._is_introduced = True
                self._birth = self._birth or (fact.when if isinstance(fact, Birth) else None)
                self._sex = self._sex or (fact.sex if isinstance(fact, RecordedSex) else None)
                yield fact
            sentences = sentences if sex == self._sex else self._sentences(note)
        count_unread_prose(self._reading, filed, sentences)
        self.complaint.add(note.text, sentences, note.written)
        calendar = Calendar(note.written, self._birth, calendar.order)
        remainder = Remainder(note, sentences, self._reading.terms)
        yield from self._facts(note, sentences, calendar, remainder)
        yield from traits_stated(self._reading, note, sentences, calendar, remainder)

    def read_label(self, text: str) -> None:
        """Keeps the words of a diagnosis that someone typed, whose capitals seldom mark a name."""
        if not self.complaint.is_full:
            text = text.lower() if text.isupper() or text.istitle() else text[:1].lower() + text[1:]
            self.complaint.add(text, read_sentences(text, _EITHER_SEX, self._tools), None)

    def _sentences(self, note: Document) -> list[Sentence]:
        sexes = frozenset({self._sex}) if self._sex else _EITHER_SEX
        return read_sentences(note.text, sexes, self._tools)

    def _parsed(self, text: str, frame: Frame) -> Parse:
        return parse(self._tools.tokens_of(text), frame)

    def _quarantines(self, text: str, is_tainted: bool) -> bool:
        if is_tainted:
            self._reading.quarantined.add(text)
        return self._reading.quarantines(text)

    def _facts(
        self, note: Document, sentences: list[Sentence], calendar: Calendar, remainder: Remainder
    ) -> Iterator[NoteFact]:
        values: list[tuple[Said, bool]] = []
        specimens, is_opening = Specimens(), True
        several = dosed_in_several_ways(sentences)
        for sentence, sequel in zip(sentences, sequels(sentences), strict=True):
            changes, dates = specimens.changes(sentence), sentence.dates
            key = sentence.passage.text, sentence.frame, sentence.is_read, changes[0], dates
            if key in self._seen and not any(s.head.values for s in sentence.statements):
                continue
            self._seen.add(key)
            days = reduce(Calendar.since, dates, calendar)
            part = replace(note, written=days.now) if dates else note
            said = partial(
                Said,
                self._reading,
                part,
                days,
                sentence,
                remainder=remainder,
                is_opening=is_opening,
                sequel=sequel,
            )
            for statement in sentence.statements:
                if statement.head.tag is Tag.VALUE:
                    while len(changes) > 1 and changes[1][0] <= statement.head.start:
                        del changes[0]
                    values.append((said(statement), changes[0][1]))
                else:
                    has_others = statement.head.concept in several
                    yield from self._of_a_term(said(statement, has_other_doses=has_others))
            for name, may_hide_a_value in _bare_analytes(sentence):
                statement = Statement(name, sentence.frame, name.start, name.end)
                yield said(statement).lead(self._senses(name), is_aside=not may_hide_a_value)
            yield from _unread_words(note, sentence)
            if not (sentence.frame.unread or sentence.frame.signs or sentence.frame.asked):
                yield from filter(None, [read_death(note, sentence.passage, calendar)])
            is_opening &= all(each.head.domain != "condition" for each in sentence.statements)
        yield from measurements_of(values)

    def _of_a_term(self, said: Said) -> Iterator[Fact]:
        head, frame = said.statement.head, said.frame
        if head.concept:
            said = with_course(said) if head.details else said
            finding = finding_of(said, head.concept)
            finding = detailed(said, finding) if finding and said.is_read else finding
            finding = with_caveat(said, finding) if finding else None
            yield finding or said.lead((head.concept.id,))
            implied = list(aftermath(said, finding)) if finding else []
            yield from implied
            for each in filter(None, (finding, *implied)):
                if each.assertion == "absent" and each.domain == "medication":
                    # Chemotherapy is a procedure as well.
                    for twin in self._reading.named(head.concept.name, "procedure"):
                        yield each.model_copy(update={"domain": "procedure", "concepts": (twin,)})
        elif said.is_read and frame.subject == "patient" and not frame.denial:
            statement = {"scope": head.sense, "evidence": said.cite("Allergies")}
            yield NoKnownAllergies.model_validate(statement | {"recorded": said.note.written})

    def _senses(self, name: Token) -> tuple[str, ...]:
        """Testosterone and potassium are drugs as well."""
        own = (name.concept.id,) if name.concept else ()
        return own + self._reading.named(name.text, "medication")


def _bare_analytes(sentence: Sentence) -> Iterator[tuple[Token, bool]]:
    """Names without a figure, and whether the words after each may give one that we can't read."""
    tokens = list(flat(sentence.tokens))
    valued = {token.concept for token in tokens if token.tag is Tag.VALUE}
    for at, token in enumerate(tokens):
        if token.tag is Tag.ANALYTE and token.concept not in valued:
            near = tokens[max(0, at - 3) : at + 7]
            has_a_figure = any(each.tag in (Tag.NUMBER, Tag.CHANGE, Tag.ABSENT) for each in near)
            yield token, has_a_figure and signs_in(near).isdisjoint({Tag.ASIDE, Tag.PLAN})


def _unread_words(note: Document, sentence: Sentence) -> Iterator[Lead]:
    """So that a criterion can find what the terminology has no name for."""
    tokens, offset = list(flat(sentence.tokens)), sentence.passage.start
    for at in range(0, len(tokens), _WORDS_A_LEAD):
        part = tokens[at : at + _WORDS_A_LEAD]
        if any(token.tag is Tag.UNKNOWN for token in part):
            kinds = (Tag.UNKNOWN, Tag.MODIFIER, Tag.THING, Tag.SUFFIX)
            if words := stems_in(" ".join(token.text for token in part if token.tag in kinds)):
                yield Lead(
                    words=words,
                    hint="aside",
                    recorded=note.written,
                    evidence=note.cite((offset + part[0].start, offset + part[-1].end), None),
                )
