"""The parse tree. It says what the words are, and leaves to the builder how strictly to read them.

Some nodes read one way where the patient must have the thing (it is *demanded*) and another where
the patient must not. Each takes the reading that rules fewer people out.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from vouchline_contracts.views.rules import Span
from vouchline_contracts.views.trials import Duration
from vouchline_workflows.screening.roles.catalog.domain.grammar.tokens import (
    Bound,
    Tag,
    Token,
    Tokens,
    flat,
    has,
)
from vouchline_workflows.screening.roles.catalog.domain.word_sets import word_set

# "list" is for items with no telling conjunction: all of them if demanded, and otherwise any.
# "and" means "all" too, unless a lead-in says otherwise: "such as A and B".
Operator = Literal["all", "and", "any", "list"]
# "anyone" is the patient or a relative.
Role = Literal["use", "allergy", "family", "anyone"]
Effect = Literal["narrows", "widens", "softens"]
_OF_FERTILITY = word_set(
    """
    pregnan breastfeed menopaus amenorrhea steriliz infertil contracept hysterectomy oophorectomy
    vasectomy ligation intrauterine
    """
)


@dataclass(frozen=True)
class Frame:
    """What the words around a name say of it, and of the names listed with it."""

    timing: Literal["ever", "active"] | None = None
    role: Role | None = None
    window: Duration | None = None
    lasting: Duration | None = None
    by_tissue: bool = False
    spans: tuple[Span, ...] = field(default=(), compare=False)

    def inside(self, outer: "Frame") -> "Frame":
        return Frame(
            self.timing or outer.timing,
            self.role or outer.role,
            self.window or outer.window,
            self.lasting or outer.lasting,
            self.by_tissue or outer.by_tissue,
            (*self.spans, *(span for span in outer.spans if span not in self.spans)),
        )


@dataclass(frozen=True)
class Opaque:
    tokens: Tokens
    needs_visit: bool = False


@dataclass(frozen=True)
class Finding:
    name: Token
    frame: Frame
    kinds: tuple[str, ...]
    words: Opaque


@dataclass(frozen=True)
class Measure:
    name: Token
    # A bound, or "positive" or "negative".
    value: Bound | str
    frame: Frame
    words: Opaque


@dataclass(frozen=True)
class Demographic:
    token: Token


@dataclass(frozen=True)
class Join:
    operator: Operator
    parts: Sequence["Syntax"]
    # Each item names a disease, though a value in brackets may have come to stand for it.
    of_diseases: bool = False


@dataclass(frozen=True)
class Negated:
    part: "Syntax"


@dataclass(frozen=True)
class Framed:
    frame: Frame
    part: "Syntax"


@dataclass(frozen=True)
class Remarked:
    """A part with words that aren't understood. If they soften it, it can rule nobody out."""

    part: "Syntax"
    remark: Opaque
    effect: Effect


@dataclass(frozen=True)
class Excepted:
    part: "Syntax"
    exception: "Syntax"
    words: Opaque


@dataclass(frozen=True)
class Conditional:
    """Binds only those of whom `condition` is true: "women must not be pregnant"."""

    condition: "Syntax"
    part: "Syntax"


@dataclass(frozen=True)
class Ambiguous:
    if_demanded: "Syntax"
    if_forbidden: "Syntax"


@dataclass(frozen=True)
class Permission:
    subject: "Syntax"
    words: Opaque
    # A list under it says more than `words` do.
    goes_on: bool = False


Syntax = (
    Opaque
    | Finding
    | Measure
    | Demographic
    | Join
    | Negated
    | Framed
    | Remarked
    | Excepted
    | Conditional
    | Ambiguous
    | Permission
)
Parse = Callable[[Tokens], Syntax]


def opaque(tokens: Tokens) -> Opaque:
    return Opaque(tokens, _is_left_to_a_visit(tokens))


def _is_left_to_a_visit(tokens: Tokens) -> bool:
    """ "Able to stop aspirin" is. In "took aspirin and can't stop", a chart has a say."""
    for token in tokens:
        if token.tag in (Tag.OPINION, Tag.EXAMPLES) or (token.tag is Tag.VISIT and not token.sense):
            break
        if token.concept and not is_of_fertility(token.concept.name):
            return False
    return has(list(flat(tokens)), Tag.VISIT, Tag.OPINION)


def is_of_fertility(name: str) -> bool:
    """Rules on contraception name these, and are still for a visit."""
    return any(sign in name for sign in _OF_FERTILITY)


def joined(operator: Operator, parts: Sequence[Syntax]) -> Syntax:
    return parts[0] if len(parts) == 1 else Join(operator, parts)


def rejoined(operator: Operator, syntax: Syntax) -> Syntax:
    """A list under a lead-in that says how its items combine."""
    if isinstance(syntax, Join) and syntax.operator in ("and", "list"):
        return Join(operator, syntax.parts)
    return syntax


def remarked(part: Syntax, tokens: Tokens, effect: Effect) -> Syntax:
    return Remarked(part, opaque(tokens), effect) if tokens else part


def atoms(syntax: Syntax) -> Iterator[Opaque | Finding | Measure | Demographic]:
    """What it is about, leaving out remarks, conditions and exceptions."""
    match syntax:
        case Join():
            for part in syntax.parts:
                yield from atoms(part)
        case Negated() | Framed() | Remarked() | Excepted() | Conditional():
            yield from atoms(syntax.part)
        case Ambiguous():
            yield from atoms(syntax.if_demanded)
        case Permission():
            yield syntax.words
        case _:
            yield syntax


def words_of(atom: Opaque | Finding | Measure | Demographic) -> Tokens:
    if isinstance(atom, Demographic):
        return [atom.token]
    return atom.tokens if isinstance(atom, Opaque) else atom.words.tokens
