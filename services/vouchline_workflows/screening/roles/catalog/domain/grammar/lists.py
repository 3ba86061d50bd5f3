"""Parses a list of items, with "and" and "or" given their scope."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from vouchline_workflows.screening.roles.catalog.domain.grammar.items import item_syntax
from vouchline_workflows.screening.roles.catalog.domain.grammar.phrases import Phrase, read_phrase
from vouchline_workflows.screening.roles.catalog.domain.grammar.sharing import share_words
from vouchline_workflows.screening.roles.catalog.domain.grammar.syntax import (
    Ambiguous,
    Conditional,
    Finding,
    Join,
    Measure,
    Opaque,
    Operator,
    Parse,
    Syntax,
    atoms,
    joined,
    opaque,
)
from vouchline_workflows.screening.roles.catalog.domain.grammar.tokens import (
    EMPTY,
    JOINERS,
    Tag,
    Token,
    Tokens,
    flat,
    has,
    is_disease,
    is_reproductive,
)

_MODIFIERS = {
    *EMPTY,
    *(Tag.HISTORY, Tag.CURRENT, Tag.USE, Tag.FAMILY, Tag.KIND, Tag.QUALIFIER, Tag.NOISE),
    *(Tag.WINDOW, Tag.LASTING, Tag.MUST, Tag.FOLLOWING, Tag.TISSUE),
}
# These can be an item by themselves: "any medication or surgery".
_THINGS_USED = ("medication", "drug", "medicine", "product", "procedure", "agent", "therapy")
_ONE_MORE_KIND = (
    *("other", "diseases", "disorders", "conditions", "problems", "infections", "injuries"),
    *("tumors", "tumours", "cancers", "malignancies", "surgeries", "drugs", "agents"),
)
# After a comma, these carry on the item before it: "asthma, requiring steroids".
_CARRY_ON = (Tag.WHO, Tag.PREPOSITION, Tag.IF, Tag.OPINION, Tag.WITH, Tag.WITHOUT, Tag.REGARDLESS)


def parse_list(tokens: Tokens, parse: Parse, is_negated: bool = False) -> Syntax:
    items, joiners = _items(tokens)
    if not items:
        return opaque(tokens)
    phrases = [read_phrase(item) for item in items]
    share_words(phrases, joiners)
    parts = [item_syntax(phrase, parse) for phrase in phrases]
    if len(parts) > 1 and _asks_for_all(tokens, phrases, joiners):
        return Join("all" if is_negated else "and", parts)
    if is_negated:
        return _under_negation(tokens, parts, joiners)
    parts, joiners = _with_opaque_runs_merged(parts, joiners)
    if len(parts) > 1 and all(isinstance(part, Conditional) for part in parts):
        return Join("list", parts)
    if len(parts) == len(phrases) and _is_mere_enumeration(phrases):
        return joined("any" if has(joiners, Tag.OR) else "list", parts)
    if len(parts) == len(phrases) > 1 and _cannot_mean_all(phrases, joiners):
        if has(joiners, Tag.OR):
            return Ambiguous(join_by(parts, joiners), Join("any", parts))
        return Join("list", parts)
    syntax = join_by(parts, joiners)
    if isinstance(syntax, Join) and all(map(_affirms_a_disease, phrases)):
        return replace(syntax, of_diseases=any(phrase.brackets for phrase in phrases))
    return syntax


def _asks_for_all(tokens: Tokens, phrases: Sequence[Phrase], joiners: Sequence[Token]) -> bool:
    """As "both A/B", "A/B (both)" and "all of A/B/C" do, whatever sign parts the names."""
    names = [name for phrase in phrases if (name := phrase.name or phrase.analyte)]
    if len(names) < len(phrases) or has(joiners, Tag.OR):
        return False
    before = [token.word for token in tokens if token.end <= names[0].start]
    *_, last_but_one, last = flat(tokens)
    says_both = "both" in before or (last.word == "both" and last_but_one.tag is not Tag.OR)
    return (says_both and len(names) == 2) or before[-2:] == ["all", "of"]


def _affirms_a_disease(phrase: Phrase) -> bool:
    return is_disease(phrase.name) and not (phrase.is_negated or phrase.is_opaque)


def join_by(parts: Sequence[Syntax], joiners: Sequence[Token]) -> Syntax:
    """A comma means what the conjunction after it means. One with its own comma binds loosest."""
    if len(parts) == 1:
        return parts[0]
    conjunctions = {joiner.tag for joiner in joiners} & {Tag.AND, Tag.OR}
    if conjunctions == {Tag.OR} and (commas := _commas_between_values(parts, joiners)):
        return Join("list", _split(commas, parts, joiners))
    if len(conjunctions) < 2:
        return Join(_operator(parts, joiners), parts)
    loosest = next((j.tag for j in reversed(joiners) if j.sense and j.tag in conjunctions), None)
    loosest = loosest or _between_unlike(parts, joiners)
    if loosest:
        return _split_at(loosest, parts, joiners)
    return Ambiguous(_split_at(Tag.OR, parts, joiners), _split_at(Tag.AND, parts, joiners))


def _operator(parts: Sequence[Syntax], joiners: Sequence[Token]) -> Operator:
    if has(joiners, Tag.OR):
        return "any"
    if all(joiner.tag is Tag.AND and not joiner.sense for joiner in joiners):
        return "and"
    are_names = all(isinstance(atom, Finding | Opaque) for part in parts for atom in atoms(part))
    return "any" if are_names and all(j.tag is Tag.SLASH for j in joiners) else "list"


def _between_unlike(parts: Sequence[Syntax], joiners: Sequence[Token]) -> Tag | None:
    """In "diabetes and ALT or AST > 80", "and" parts unlike things, and so binds loosest."""
    kinds = [type(next(atoms(part))) for part in parts]
    pairs = zip(kinds, joiners, kinds[1:], strict=False)
    parting = {
        j.tag for left, j, right in pairs if left is not right and Opaque not in (left, right)
    }
    parting &= {Tag.AND, Tag.OR}
    return parting.pop() if len(parting) == 1 else None


def _commas_between_values(parts: Sequence[Syntax], joiners: Sequence[Token]) -> list[int]:
    """In "bilirubin < 2, ALT or AST < 90", the "or" doesn't close the list."""
    values = [part.value for part in parts if isinstance(part, Measure)]
    if len(values) < len(parts) or (joiners[-1].tag is Tag.OR and values[-1] is not values[-2]):
        return []
    return [
        at
        for at, joiner in enumerate(joiners)
        if joiner.tag is Tag.COMMA and values[at] is not values[at + 1]
    ]


def _split_at(tag: Tag, parts: Sequence[Syntax], joiners: Sequence[Token]) -> Syntax:
    cuts = [at for at, joiner in enumerate(joiners) if joiner.tag is tag]
    return Join("any" if tag is Tag.OR else "all", _split(cuts, parts, joiners))


def _split(cuts: Sequence[int], parts: Sequence[Syntax], joiners: Sequence[Token]) -> list[Syntax]:
    starts = [0, *(cut + 1 for cut in cuts)]
    return [
        join_by(parts[start : end + 1], joiners[start:end])
        for start, end in zip(starts, [*cuts, len(joiners)], strict=True)
    ]


def _is_mere_enumeration(phrases: Sequence[Phrase]) -> bool:
    """Whether "and" only lists, as in "pregnant and lactating women" or "A and B allergies"."""
    return all(
        phrase.name and (is_reproductive(phrase.name) or phrase.frame.role == "allergy")
        for phrase in phrases
    )


def _cannot_mean_all(phrases: Sequence[Phrase], joiners: Sequence[Token]) -> bool:
    """Whether nobody would forbid only these together: "bone tumours and infections"."""
    if not has(joiners, Tag.AND):
        return False
    first, *_, last = phrases
    if first.bound and last.bound and first.analyte is last.analyte:
        return first.bound.low is None and last.bound.high is None and len(phrases) == 2
    if not all(phrase.name and not (phrase.analyte or phrase.is_negated) for phrase in phrases):
        return False
    return has(joiners, Tag.COMMA) or any(
        token.tag is Tag.PERSON or token.word.endswith(_ONE_MORE_KIND) for token in last.tokens
    )


def _under_negation(tokens: Tokens, parts: Sequence[Syntax], joiners: Sequence[Token]) -> Syntax:
    """A negation reaches every item. In "no anemia, platelets > 100" it isn't meant to."""
    kinds = {type(atom) for part in parts for atom in atoms(part)} - {Opaque}
    if len(kinds) > 1 and len(parts) > 1 and not (has(joiners, Tag.OR) and Measure in kinds):
        return opaque(tokens)
    names = [atom.name.concept for p in parts for atom in atoms(p) if isinstance(atom, Finding)]
    if Measure in kinds and len(set(names)) < len(names):
        # "No cirrhosis, or cirrhosis of Child-Pugh class A" allows the second.
        return opaque(tokens)
    return joined("any", _with_opaque_runs_merged(parts, joiners)[0])


def _items(tokens: Tokens) -> tuple[list[list[Token]], list[Token]]:
    items: list[list[Token]] = [[]]
    joiners: list[Token] = []
    for at, token in enumerate(tokens):
        if token.tag in JOINERS and _parts_items(items[-1], token, tokens[at + 1 :]):
            items.append([])
            joiners.append(token)
        elif items[-1] or token.tag not in JOINERS:
            items[-1].append(token)
    return (items if items[0] else []), joiners


def _parts_items(item: Tokens, joiner: Token, rest: Tokens) -> bool:
    end = next((at for at, token in enumerate(rest) if token.tag in JOINERS), len(rest))
    if _only_modifies(item) or item[-1].tag is Tag.WHO or not rest:
        return False
    if has(item, Tag.OPINION) and not has(rest[:end], Tag.CONCEPT, Tag.AGES):
        return False
    if joiner.tag is Tag.COMMA and rest[0].word != "to":
        is_participle = rest[0].tag in (Tag.WORD, Tag.DOUBT) and rest[0].word.endswith("ing")
        if rest[0].tag in _CARRY_ON or (is_participle and end > 1):
            return False
    if _only_modifies(rest[:end]):
        # It opens the next item in "A, or current or recent B", and closes this one in "A, severe".
        return (
            end < len(rest) and rest[end].tag is not Tag.COMMA and not has(rest[:end], Tag.WINDOW)
        )
    return True


def _only_modifies(tokens: Tokens) -> bool:
    if tokens and tokens[-1].word.removesuffix("s") in _THINGS_USED:
        return False
    return all(token.tag in _MODIFIERS or token.tag in JOINERS for token in tokens)


def _with_opaque_runs_merged(
    parts: Sequence[Syntax], joiners: Sequence[Token]
) -> tuple[list[Syntax], list[Token]]:
    """Neighbours that aren't understood were probably never separate items."""
    merged: list[Syntax] = []
    kept: list[Token] = []
    for is_opaque, run in groupby(enumerate(parts), lambda each: isinstance(each[1], Opaque)):
        members = list(run)
        if is_opaque and len(members) > 1:
            unknown = [part for _, part in members if isinstance(part, Opaque)]
            members = [(members[-1][0], _merged(unknown))]
        merged += [part for _, part in members]
        kept += [joiners[at] for at, _ in members if at < len(joiners)]
    return merged, kept


def _merged(run: Sequence[Opaque]) -> Opaque:
    """It needs a visit unless something that a chart might settle comes before the sign of one."""
    tokens = [token for part in run for token in part.tokens]
    first_visit = next((at for at, part in enumerate(run) if part.needs_visit), None)
    before = [token for part in run[:first_visit] for token in part.tokens]
    is_slight = sum(token.tag is Tag.WORD for token in before) <= 3 or has(tokens, Tag.OPINION)
    return Opaque(tokens, first_visit is not None and is_slight and opaque(tokens).needs_visit)
