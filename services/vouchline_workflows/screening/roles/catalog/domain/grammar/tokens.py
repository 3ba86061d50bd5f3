"""The tagged pieces of a criterion, and a cursor for reading them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum, auto

from vouchline_clinical.terms.vocabulary import Concept
from vouchline_contracts.views.rules import Span, TumorTest
from vouchline_contracts.views.trials import Duration
from vouchline_contracts.views.values import Interval


class Tag(IntEnum):
    WORD = auto()  # Nothing is known of it.
    CONCEPT = auto()
    NUMBER = auto()
    # Words that change no meaning where they belong.
    FILLER = auto()
    ARTICLE = auto()
    OF = auto()
    HAVE = auto()
    WHO = auto()
    PERSON = auto()
    NOISE = auto()  # "serum", "level": about a measurement.
    # Who.
    SEX = auto()
    LIFE_STAGE = auto()
    AGE = auto()
    OLD = auto()
    # Logic and punctuation.
    AND = auto()
    OR = auto()
    COMMA = auto()
    SLASH = auto()
    WITH = auto()
    WITHOUT = auto()
    NOT = auto()
    NON = auto()
    STOP = auto()
    SEMICOLON = auto()
    COLON = auto()
    DASH = auto()
    OPEN = auto()
    CLOSE = auto()
    FOLLOWING = auto()
    EXAMPLES = auto()
    DEFINED = auto()
    EXCEPT = auto()
    UNLESS = auto()
    IF = auto()
    REGARDLESS = auto()
    # What a sentence does with the thing it names.
    MUST = auto()
    FORBIDDEN = auto()
    ALLOWED = auto()
    ELIGIBLE = auto()
    CAVEAT = auto()
    # How the patient has it.
    HISTORY = auto()
    CURRENT = auto()
    FAMILY = auto()
    USE = auto()
    ALLERGY = auto()
    RESULT = auto()
    KIND = auto()  # "chronic": narrows it, in a word that records use too.
    DESCRIPTOR = auto()  # "knee": a KIND before a name, and anywhere else just a word.
    SITE = auto()  # "of the knee": a KIND after a name.
    TISSUE = auto()  # "histologically confirmed"
    QUALIFIER = auto()  # "severe": narrows it, by a judgement.
    DOUBT = auto()  # "risk of": the patient need not have it at all.
    PREPOSITION = auto()
    VISIT = auto()
    OPINION = auto()
    # Parts of quantities.
    COMPARATOR = auto()
    OR_BEYOND = auto()
    LIMIT = auto()
    TIME_UNIT = auto()
    PRESSURE = auto()
    TRANSAMINASES = auto()
    # Made by chunking.
    BOUND = auto()
    AGES = auto()
    WINDOW = auto()
    LASTING = auto()
    WASHOUT = auto()
    GROUP = auto()


@dataclass(frozen=True, slots=True)
class Amount:
    value: float
    # As written; "ULN" or "LLN" for a multiple of a limit of normal.
    unit: str | None = None
    # The "b" of stage IIIB.
    letter: str = ""
    # The same amount in other units: the "1.8 mmol/L" of "70 mg/dL (1.8 mmol/L)".
    restated: tuple["Amount", ...] = ()


@dataclass(frozen=True, slots=True)
class Bound:
    low: Amount | None = None
    high: Amount | None = None
    low_open: bool = False
    high_open: bool = False
    # It names parts of grades that its two ends don't hold, as "IA2" or "IIA or IIIA" do.
    is_finer_than_scale: bool = False
    allowances: tuple["Allowance", ...] = ()
    span: Span | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class Allowance:
    """Another bound, for some patients: "or 5 x ULN with liver metastases"."""

    # None when they have no bound at all: "unless due to Gilbert's syndrome".
    bound: Bound | None
    tokens: "Tokens"
    # Whether the diseases among the tokens say all there is to say of who is meant.
    is_plain: bool


NORMAL = Bound(Amount(1, "LLN"), Amount(1, "ULN"))


@dataclass(slots=True)
class Token:
    """Never changed once made. It isn't frozen only because that would triple its cost."""

    tag: Tag
    start: int
    end: int
    # The whole text, into which `start` and `end` point.
    source: str = field(repr=False)
    # In lower case, with single spaces.
    word: str = ""
    # What the lexicon says it means, where a tag has several meanings: "female", ">=", "months".
    sense: str = ""
    concept: Concept | None = None
    number: float = 0
    bound: Bound | None = None
    ages: tuple[Interval, str] | None = None
    duration: Duration | None = None
    inner: tuple["Token", ...] = ()
    # What the words around a cancer's name say of it, or all that a bare "KRAS G12C" says.
    tumor: TumorTest | None = None
    # Where `source` starts in the criterion's text.
    offset: int = 0

    @property
    def span(self) -> Span:
        return self.offset + self.start, self.offset + self.end

    def to(self, last: "Token") -> "Token":
        return replace(self, end=last.end)

    @property
    def is_analyte(self) -> bool:
        return self.concept is not None and self.concept.domain == "measurement"


Tokens = Sequence[Token]
# The `word` of a stretch of words that changes nothing.
ASIDE = "filler"
_REPRODUCTIVE = ("pregnan", "breastfeed")
JOINERS = frozenset({Tag.AND, Tag.OR, Tag.COMMA, Tag.SLASH})
EMPTY = frozenset({Tag.FILLER, Tag.ARTICLE, Tag.OF, Tag.HAVE, Tag.WHO, Tag.PERSON, Tag.DASH})


def is_reproductive(name: Token) -> bool:
    return name.concept is not None and name.concept.name.lower().startswith(_REPRODUCTIVE)


def is_disease(name: Token | None) -> bool:
    return name is not None and name.concept is not None and name.concept.domain == "condition"


def flat(tokens: Tokens) -> Iterator[Token]:
    """The tokens, with those in brackets among them."""
    for token in tokens:
        yield from flat(token.inner) if token.inner else (token,)


def written(tokens: Tokens) -> str:
    if not tokens:
        return ""
    start, end = min(token.start for token in tokens), max(token.end for token in tokens)
    return tokens[0].source[start:end].strip(" ,;.")


def span_of(tokens: Tokens) -> tuple[Span, ...]:
    """From the first token to the last, in the criterion's text."""
    spans = [token.span for token in tokens]
    return ((min(spans)[0], max(end for _, end in spans)),) if spans else ()


def position_of(tokens: Tokens, *tags: Tag) -> int | None:
    for at, token in enumerate(tokens):
        if token.tag in tags:
            return at
    return None


def has(tokens: Tokens, *tags: Tag) -> bool:
    return position_of(tokens, *tags) is not None


class Cursor:
    """Takes tokens that have a given tag, or are a given word."""

    def __init__(self, tokens: Tokens, at: int = 0) -> None:
        self.tokens = tokens
        self.at = at

    def peek(self, *wanted: Tag | str) -> Token | None:
        if self.at >= len(self.tokens):
            return None
        token = self.tokens[self.at]
        return token if not wanted or token.tag in wanted or token.word in wanted else None

    def take(self, *wanted: Tag | str) -> Token | None:
        token = self.peek(*wanted)
        self.at += token is not None
        return token

    def skip(self, *wanted: Tag | str) -> bool:
        start = self.at
        while self.take(*wanted):
            pass
        return self.at > start

    def skip_to(self, offset: int) -> None:
        while (token := self.peek()) and token.start < offset:
            self.at += 1

    def fork(self) -> "Cursor":
        return Cursor(self.tokens, self.at)

    @property
    def last(self) -> Token:
        return self.tokens[self.at - 1]
