"""A criterion as the checker sees it: typed pieces of text, in items, in lists."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import IntEnum, auto
from typing import Literal

from vouchline_contracts.views.rules import Span


class Kind(IntEnum):
    # What a test has claimed.
    NAME = auto()
    VALUE = auto()
    # Harmless anywhere. A LEAD or a PERSON also starts an item afresh.
    NOTHING = auto()
    LEAD = auto()
    PERSON = auto()
    # Harmless only beside what they describe.
    OF_A_VALUE = auto()
    OF_A_TREATMENT = auto()
    PEOPLE = auto()
    # Harmless only to a test that says the same.
    HISTORY = auto()
    CURRENT = auto()
    FAMILY = auto()
    ALLERGY = auto()
    TISSUE = auto()
    INCLUSIVE = auto()
    POSITIVE = auto()
    NEGATIVE = auto()
    WINDOW = auto()
    WASHOUT = auto()
    LASTING = auto()
    # Not understood, though it may be known which way they cut.
    NARROWS = auto()
    WIDENS = auto()
    FIGURE = auto()
    CAVEAT = auto()
    UNREAD = auto()
    # Logic and punctuation.
    LINK = auto()
    NOT = auto()
    MUST = auto()
    EXCLUDED = auto()
    ALLOWED = auto()
    EXCEPT = auto()
    IF = auto()
    EXAMPLES = auto()
    DEFINED = auto()
    FOLLOWING = auto()
    AND = auto()
    OR = auto()
    COMMA = auto()
    SEMICOLON = auto()
    COLON = auto()
    STOP = auto()
    OPEN = auto()
    CLOSE = auto()
    LINE = auto()


Subject = Literal["condition", "treatment", "measurement", "age", "sex"]
# "list" is for items with no telling conjunction. Any one of them can rule a patient out.
Conjunction = Literal["and", "or", "list"]


@dataclass(eq=False, slots=True)
class Piece:
    kind: Kind
    start: int
    end: int
    # In lower case.
    words: str
    # Of a NAME or a VALUE.
    subject: Subject | None = None
    concepts: set[str] = field(default_factory=set)
    # The outline sets the rest.
    item: Item = field(init=False)
    denied_by: Piece | None = None
    # The word, such as "requiring", from which on its item can only narrow what stood before.
    narrows_from: Piece | None = None
    # It says whom a demand binds: "if diabetic", "for women".
    is_condition: bool = False

    def stretch(self) -> Span:
        """With the words after it that aren't understood either."""
        end = self.end
        for later in self.item.pieces if self.subject is None else ():
            if later.start >= end and later.subject:
                break
            if later.kind in (Kind.UNREAD, Kind.NARROWS, Kind.FIGURE):
                end = max(end, later.end)
        return self.start, end


@dataclass(eq=False, slots=True)
class Item:
    """A line, a sentence, or one phrase of a list."""

    group: Group
    # Its place in the group.
    at: int
    # What stands between it and the item before, and what that means.
    joiners: list[Piece]
    conjunction: Conjunction = "list"
    pieces: list[Piece] = field(default_factory=list)
    groups: list[Group] = field(default_factory=list)
    # Its own pieces and those of its groups, in order.
    all_pieces: list[Piece] = field(default_factory=list)

    @property
    def head(self) -> Piece | None:
        return next((piece for piece in self.pieces if piece.subject), None)

    @property
    def is_last(self) -> bool:
        return self is self.group.items[-1]

    def has(self, *kinds: Kind) -> bool:
        return any(piece.kind in kinds for piece in self.pieces)

    def is_joined_by(self, *kinds: Kind) -> bool:
        return any(joiner.kind in kinds for joiner in self.joiners)

    def outwards(self) -> Iterator[Item]:
        """Itself, the item that its list hangs on, and so on to the top."""
        item: Item | None = self
        while item:
            yield item
            item = item.group.host


@dataclass(eq=False, slots=True)
class Group:
    """A list of items. `link` is what opens or parts it.

    LINE holds lines, STOP holds sentences, and COMMA holds the phrases of one sentence. The rest
    hang on a phrase: OPEN for brackets, COLON, DEFINED, EXAMPLES and EXCEPT.
    """

    link: Kind
    host: Item | None
    items: list[Item] = field(default_factory=list)
    # A demand among the exclusions, or an exclusion among the demands.
    is_reversed: bool = False
    is_bracketed: bool = False

    @property
    def all_pieces(self) -> list[Piece]:
        return [piece for item in self.items for piece in item.all_pieces]
