"""Tables whose header gives its columns a meaning: dates, analytes, or "yes" and "no"."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from vouchline_clinical.terms.vocabulary import Mention, Terms
from vouchline_workflows.screening.roles.intake.domain.notes.frames import IN_THE_HEADING, Frame
from vouchline_workflows.screening.roles.intake.domain.notes.grammar import parse
from vouchline_workflows.screening.roles.intake.domain.notes.lexicon import Tag
from vouchline_workflows.screening.roles.intake.domain.notes.statements import Statement
from vouchline_workflows.screening.roles.intake.domain.notes.text import plain
from vouchline_workflows.screening.roles.intake.domain.notes.tokens import Token, Tokens, flat
from vouchline_workflows.screening.roles.intake.domain.notes.values import ValueFinder

_BORDER = re.compile(r"[|\t]")
_LAYOUT = (Tag.COLON, Tag.DASH, Tag.OF_A_VALUE, Tag.FILLER, Tag.COMMA)
_OF_A_HEADER = (
    *_LAYOUT,
    Tag.THING,
    Tag.NUMBER,
    Tag.AND,
    Tag.SLASH,
    Tag.MODIFIER,
    Tag.NOW,
    Tag.DOSE,
)
_CHOICE = re.compile(r"(?<![^\s|])(?:yes|no|y|n)(?![^\s|])")
_TICK = re.compile(r"(?<![^\s|])(?:x|✓|✔|√|☑|☒|\[x\]|\(x\))(?![^\s|])")
_CELL = re.compile(r"[<>]?\d\S*(?: \(?[HL]\)?(?!\S))?|[^\s|]+")
# A year alone may be the time of day that some systems print beside a date.
_SHORTEST_DATE = 6


@dataclass(frozen=True)
class Table:
    header: str
    columns: tuple[Token, ...]
    terms: Terms

    @classmethod
    def headed_by(cls, line: str, tokens: Tokens, terms: Terms) -> "Table | None":
        choices = [
            Token(Tag.ANSWER, *found.span(), found[0], "yes" if found[0][0] == "y" else "no")
            for found in _CHOICE.finditer(plain(line))
        ]
        words = [token for token in flat(tokens) if token.tag not in _OF_A_HEADER]
        if sorted(each.sense for each in choices) == ["no", "yes"]:
            others = {token.tag for token in words} - {Tag.ANSWER, Tag.NOT, Tag.UNKNOWN, Tag.DOUBT}
            return None if others - {Tag.SUFFIX} else cls(line, tuple(choices), terms)
        dates = [t for t in words if t.tag is Tag.TIME and len(t.text) >= _SHORTEST_DATE]
        if len(dates) > 1 and all(token.tag is Tag.TIME for token in words):
            return cls(line, tuple(dates), terms)
        names = [token for token in tokens if token.tag is Tag.ANALYTE]
        if names and all(token.tag is Tag.ANALYTE for token in words):
            return cls(line, tuple(names), terms)
        return None

    @property
    def is_dated(self) -> bool:
        return self.columns[0].tag is Tag.TIME

    def read(self, row: str, tokens: Tokens, frame: Frame) -> list[Statement] | None:
        """None when the line is no row of this table."""
        match self.columns[0].tag:
            case Tag.ANSWER:
                return self._ticked(row, tokens, frame)
            case Tag.TIME if any(token.tag is Tag.ANALYTE for token in tokens):
                return list(self._by_date(row, tokens, frame))
            case Tag.ANALYTE:
                said = [token for token in tokens if token.tag not in _LAYOUT]
                if said and said[0].tag is Tag.TIME:
                    return list(self._by_analyte(row, said[0], frame))
        return None

    def _ticked(self, row: str, tokens: Tokens, frame: Frame) -> list[Statement]:
        ticks = list(_TICK.finditer(plain(row)))
        column = self._column_at(row, *ticks[0].span()) if len(ticks) == 1 else None
        if column is None:
            return parse(tokens, replace(frame, asked=True)).statements
        marks = (Tag.COLON, Tag.ANSWER)
        question = [t for t in tokens if t.tag not in marks and t.start != ticks[0].start()]
        answer = replace(column, start=ticks[0].start(), end=ticks[0].end())
        return parse([*question, answer], replace(frame, start=IN_THE_HEADING)).statements

    def _by_date(self, row: str, tokens: Tokens, frame: Frame) -> Iterator[Statement]:
        figures = [token for token in flat(tokens) if token.tag is Tag.VALUE]
        words = [token for token in flat(tokens) if token.tag not in (*_LAYOUT, Tag.VALUE)]
        is_read = len({token.concept for token in words}) == 1 and words[0].tag is Tag.ANALYTE
        is_full = len(figures) == len(self.columns)
        for place, figure in enumerate(figures):
            date = (
                self.columns[place] if is_full else self._column_at(row, figure.start, figure.end)
            )
            time = date and replace(date, start=IN_THE_HEADING)
            own = replace(frame, time=time, start=IN_THE_HEADING, course="")
            yield Statement(figure, own if date and is_read else own.doubted(), 0, figure.end)

    def _by_analyte(self, row: str, date: Token, frame: Frame) -> Iterator[Statement]:
        finder = ValueFinder(row, plain(row), self.terms)
        cells = list(_CELL.finditer(row, date.end))
        is_full = len(cells) == len(self.columns)
        for place, name in enumerate(self.columns):
            own = [cell for cell in cells if self._column_at(row, *cell.span()) is name]
            own = cells if len(self.columns) == 1 else [cells[place]] if is_full else own
            analyte = name.concept and self.terms.analyte(name.concept.id)
            if not (own and analyte and name.concept):
                continue
            opening = self.header.find("(", name.end, name.end + 2) + 1 or name.end
            unit = analyte.unit_at(self.header, opening)
            start, end = own[0].start(), own[-1].end()
            mention = Mention(start, start, name.concept)
            pieces = finder.figures(analyte, mention, start, end, unit and unit[0])
            figures = [piece for piece in pieces if piece.kind == "figure"]
            is_read = len(figures) == 1 and not row[max(p.span[1] for p in pieces) : end].strip(")")
            values = figures[0].values if figures else ()
            figure = Token(Tag.VALUE, start, end, concept=name.concept, values=values)
            dated = replace(frame, time=date, start=IN_THE_HEADING, course="")
            yield Statement(figure, dated if is_read else dated.doubted(), date.start, end)

    def _column_at(self, row: str, start: int, end: int) -> Token | None:
        """By the borders before it, or else by what it stands under."""
        borders = len(_BORDER.findall(row, 0, start))
        is_ruled = bool(borders) and bool(_BORDER.search(self.header))
        if is_ruled and len(_BORDER.findall(row)) > len(_BORDER.findall(self.header)):
            return None
        fitting = [
            column
            for column in self.columns
            if (
                len(_BORDER.findall(self.header, 0, column.start)) == borders
                if is_ruled
                else column.start < end and start < column.end
            )
        ]
        return fitting[0] if len(fitting) == 1 else None
