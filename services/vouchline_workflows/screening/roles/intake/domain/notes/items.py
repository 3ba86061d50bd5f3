"""Parts a sentence into items, each with at most one term or value."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise

from vouchline_workflows.screening.roles.intake.domain.notes.lexicon import Tag
from vouchline_workflows.screening.roles.intake.domain.notes.tokens import Token, Tokens, flat

HEADS = (Tag.TERM, Tag.VALUE)
LISTING = (Tag.COMMA, Tag.AND, Tag.OR, Tag.SLASH)
COORDINATING = (Tag.AND, Tag.OR, Tag.SLASH)
SUBORDINATING = (None, Tag.LINK, Tag.LOOSE_LINK)
PEOPLE = frozenset({Tag.KIN, Tag.FAMILY, Tag.PERSON})
# Each of these can turn a statement, so it matters to its neighbours even where it isn't read.
SIGNS = frozenset(
    {*PEOPLE, Tag.NOT, Tag.ABSENT, Tag.OVER, Tag.ALLERGY, Tag.ANSWER}
    | {Tag.DOUBT, Tag.PLAN, Tag.ASIDE, Tag.WRONG, Tag.IT}
)
_JOINERS = {
    *LISTING,
    Tag.BUT,
    Tag.WHO,
    Tag.SEMICOLON,
    Tag.COLON,
    Tag.DASH,
    Tag.LINK,
    Tag.LOOSE_LINK,
}
_OPENERS = (Tag.VERB, Tag.PATIENT, Tag.NOT, Tag.ANALYTE)
_OF_A_CLAUSE = (Tag.PATIENT, Tag.AUX, Tag.VERB, Tag.NOT, Tag.OVER, Tag.FAMILY, Tag.ALLERGY)
_BEFORE_A_HEAD = (Tag.MODIFIER, Tag.FILLER, Tag.POSSESSIVE, Tag.NOW, Tag.CHANGE, Tag.OF_A_VALUE)
_FARTHEST_AHEAD = 40


@dataclass(slots=True, eq=False)
class Item:
    # None where only the words themselves show that a new item begins.
    joiner: Token | None
    lead: list[Token] = field(default_factory=list)
    head: Token | None = None
    tail: list[Token] = field(default_factory=list)
    before: "Item | None" = field(default=None, repr=False)
    after: "Item | None" = field(default=None, repr=False)

    @property
    def link(self) -> Tag | None:
        return self.joiner.tag if self.joiner else None

    @property
    def tokens(self) -> list[Token]:
        return [*self.lead, self.head, *self.tail] if self.head else self.lead

    @property
    def follows_an_answer(self) -> bool:
        return self.joiner is not None and self.joiner.sense in ("yes", "no", "blank")

    @property
    def is_a_label(self) -> bool:
        return self.head is None and self.after is not None and self.after.link is Tag.COLON

    @property
    def is_of_a_value(self) -> bool:
        return self.has(Tag.ANALYTE) or (self.head is not None and self.head.tag is Tag.VALUE)

    def ahead(self) -> Iterator["Item"]:
        item, left = self.after, _FARTHEST_AHEAD
        while item and left:
            yield item
            item, left = item.after, left - 1

    def has(self, *tags: Tag) -> bool:
        return any(token.tag in tags for token in self.lead)

    @property
    def lacks_its_object(self) -> bool:
        """As "patient not taking" does, which is about what went before."""
        return self.head is None and lacks_its_object(self.lead)

    @property
    def is_a_clause(self) -> bool:
        """Whether it has a subject or a verb of its own, and so isn't just one more of a list."""
        is_taking = (
            self.head
            and self.head.domain == "medication"
            and self.lead
            and self.lead[0].word == "on"
        )
        return bool(is_taking) or self.has(*_OF_A_CLAUSE)


def signs_in(tokens: Tokens) -> frozenset[Tag]:
    return SIGNS.intersection(token.tag for token in flat(tokens))


def lacks_its_object(tokens: Tokens) -> bool:
    tags = [token.tag for token in flat(tokens) if token.tag is not Tag.FILLER]
    tags = tags[: tags.index(Tag.COLON)] if Tag.COLON in tags else tags
    return Tag.NOT in tags and tags[-1] in (Tag.VERB, Tag.AUX)


def items_of(tokens: Tokens) -> list[Item]:
    items = [Item(None)]
    first = next((token for token in tokens if token.tag in (*HEADS, Tag.ANSWER)), None)
    # "[x] Gout [ ] Asthma", rather than "Gout [x] Asthma [ ]".
    boxes_lead = first is not None and _is_a_box(first)
    # In "a man with asthma is admitted", "is" belongs to the man.
    awaits_a_verb = has_a_verb = False
    for before, token, following in zip([None, *tokens], tokens, [*tokens[1:], None], strict=False):
        item = items[-1]
        if token.text == "?" and following and following.tag is Tag.ANSWER:
            token = replace(token, tag=Tag.COLON)
        if token.tag in _JOINERS:
            if not _is_before_a_figure(before, token, following):
                _join(items, token)
        elif boxes_lead and _is_a_box(token) or _opens_a_label(item, token, following):
            items.append(Item(replace(token, tag=Tag.SEMICOLON), [token]))
        elif item.head is None and token.sense == "reason" and item.joiner and item.has(Tag.NOT):
            items.append(Item(None, [token]))  # "With no medical history presents"
        elif item.head is None and token.tag in HEADS:
            item.head = token
        elif item.head is None:
            item.lead.append(token)
        elif token.tag in HEADS or (token.tag in _OPENERS and not token.later):
            items.append(_parted(item, token))
        elif token.tag is Tag.AUX and awaits_a_verb:
            items.append(Item(None, [token]))
        else:
            item.tail.append(token)
        if token.tag is Tag.ANSWER and not (boxes_lead and _is_a_box(token)):
            items.append(Item(replace(token, tag=Tag.SEMICOLON)))
        if token.tag in (Tag.PATIENT, Tag.AUX, Tag.SEMICOLON, Tag.WHO) or token.sense == "reason":
            awaits_a_verb = token.tag is Tag.PATIENT and len(items) == 1 and not has_a_verb
        has_a_verb |= token.tag is Tag.AUX
    items = [item for item in items if item.tokens or item.link is Tag.COLON]
    for earlier, later in pairwise(items):
        earlier.after, later.before = later, earlier
    return items


def _join(items: list[Item], joiner: Token) -> None:
    item = items[-1]
    if joiner.tag is Tag.LINK and item.tail and item.tail[-1].tag is Tag.AUX:
        item.tail.pop()  # "Is due to"
    if item.tokens or item.joiner is None:
        items.append(Item(joiner))
    elif item.link not in (Tag.SEMICOLON, Tag.COLON) and joiner.tag is not Tag.COMMA:
        item.joiner = joiner


def _is_a_box(token: Token) -> bool:
    return token.tag is Tag.ANSWER and not token.text[-1].isalpha()


def _is_before_a_figure(before: Token | None, token: Token, following: Token | None) -> bool:
    """The colon of "MCHC: 33" makes no label."""
    is_named = before is not None and before.tag in (Tag.UNKNOWN, Tag.DOSE) and token.text == ":"
    return is_named and following is not None and following.tag is Tag.NUMBER


def _opens_a_label(item: Item, token: Token, following: Token | None) -> bool:
    """As in "Medications: aspirin Allergies: none", but not in "Cancer history: none"."""
    is_one_label = not item.tail and bool(token.later or not token.sense) and token.tag is Tag.THING
    if item.head is None or (item.head.tag is Tag.TERM and is_one_label):
        return False
    is_a_title = token.tag in (Tag.THING, Tag.FAMILY) or token.word.endswith("allergies")
    return is_a_title and following is not None and following.text == ":"


def _parted(item: Item, token: Token) -> Item:
    """Takes from the item's tail the words that lead up to `token`."""
    tail = item.tail
    cut = len(tail)
    while cut and tail[cut - 1].tag in _BEFORE_A_HEAD and tail[cut - 1].concept is None:
        cut -= 1
    last = tail[cut - 1] if cut else token
    is_an_object = cut > 1 and tail[cut - 2].tag is Tag.PREPOSITION
    if cut and (
        (last.tag is Tag.PREPOSITION and token.tag in HEADS)
        or (last.tag is Tag.THING and token.tag is Tag.ANALYTE and not is_an_object)
        or (last.tag in (Tag.VERB, Tag.NOT) and last.sense != "next")
    ):
        cut -= 1
    while cut and tail[cut - 1].tag in (Tag.AUX, Tag.FILLER):
        cut -= 1
    lead, item.tail = tail[cut:], tail[:cut]
    return Item(None, lead, token) if token.tag in HEADS else Item(None, [*lead, token])
