"""Makes syntax of one item of a list, and of the brackets that hang on it."""

from vouchline_workflows.screening.roles.catalog.domain.grammar.elaborations import (
    Elaboration,
    elaborate,
    only_describes,
)
from vouchline_workflows.screening.roles.catalog.domain.grammar.phrases import Phrase
from vouchline_workflows.screening.roles.catalog.domain.grammar.syntax import (
    Ambiguous,
    Conditional,
    Demographic,
    Effect,
    Excepted,
    Finding,
    Frame,
    Framed,
    Join,
    Measure,
    Negated,
    Opaque,
    Parse,
    Permission,
    Syntax,
    atoms,
    joined,
    opaque,
    remarked,
)
from vouchline_workflows.screening.roles.catalog.domain.grammar.tokens import (
    EMPTY,
    Tag,
    Token,
    Tokens,
    flat,
    has,
    is_reproductive,
)

# After a value, these only add to what is asked. Other words may lift it: "in patients with...".
_ADD_A_DEMAND = ("without", "despite", "not", "no", "on", "after", "confirmed")


def item_syntax(phrase: Phrase, parse: Parse) -> Syntax:
    label = [token for token in phrase.tokens if token not in phrase.brackets]
    syntax = _without_brackets(phrase, label)
    for brackets in phrase.brackets:
        if all(token.tag in EMPTY for token in label) and brackets is phrase.brackets[0]:
            syntax = opaque(phrase.tokens) if phrase.is_opaque else parse(brackets.inner)
            syntax = syntax if isinstance(syntax, Opaque) else Framed(phrase.frame, syntax)
        else:
            syntax = _with_brackets(syntax, label, brackets, parse)
            is_of_findings = all(isinstance(atom, Finding) for atom in atoms(syntax))
            syntax = Framed(phrase.frame, syntax) if is_of_findings else syntax
    if all(isinstance(atom, Opaque) for atom in atoms(syntax)):
        return opaque(phrase.tokens)
    for words in phrase.borrowed:
        syntax = remarked(syntax, words, "narrows" if phrase.name else _effect_on_a_value(words))
    return syntax


def _without_brackets(phrase: Phrase, label: Tokens) -> Syntax:
    words = opaque(label)
    parts = [] if phrase.is_opaque else _named(phrase, words)
    if phrase.is_opaque or not (parts or (phrase.people and not phrase.bound)):
        return words
    if has(label, Tag.VISIT) and not parts:
        return words
    people = _people(phrase)
    if not parts:
        parts, people = people, []
    syntax = joined("all", parts)
    if phrase.widened_by:
        syntax = remarked(syntax, [phrase.widened_by], "widens")
    unchecked = [] if phrase.name else phrase.kinds
    syntax = remarked(syntax, [*phrase.qualifiers, *phrase.adjectives, *unchecked], "narrows")
    if not has(phrase.tail[:1], Tag.REGARDLESS):
        effect = "narrows" if phrase.name else _effect_on_a_value(phrase.tail)
        syntax = remarked(syntax, phrase.tail, effect)
    if phrase.is_negated:
        syntax = Negated(syntax)
    if people and not phrase.name:
        return Conditional(joined("all", people), syntax)
    return joined("all", [*people, syntax])


def _named(phrase: Phrase, words: Opaque) -> list[Syntax]:
    parts: list[Syntax] = []
    kinds = tuple(token.sense or token.word for token in phrase.kinds)
    if phrase.name:
        said = Frame(spans=tuple(token.span for token in phrase.kinds))
        parts.append(Finding(phrase.name, phrase.frame.inside(said), kinds, words))
    if not phrase.analyte:
        return parts
    value = phrase.bound or phrase.result
    if phrase.name and not value:
        return [remarked(parts[0], [phrase.analyte], "narrows")]
    if value is None or (phrase.frame.role == "use" and not phrase.name):
        # Testosterone and potassium are drugs as well.
        finding = Finding(phrase.analyte, phrase.frame, kinds, words)
        return [remarked(finding, words.tokens if value else (), "narrows")]
    said = Frame(spans=tuple(token.span for token in phrase.tokens if token.tag is Tag.RESULT))
    return [*parts, Measure(phrase.analyte, value, phrase.frame.inside(said), words)]


def _people(phrase: Phrase) -> list[Syntax]:
    people = phrase.people
    if has(people, Tag.AGES):
        people = [token for token in people if token.tag is not Tag.LIFE_STAGE]
    if phrase.name and is_reproductive(phrase.name) and not phrase.is_negated:
        people = [token for token in people if token.tag is not Tag.SEX]
    return [Demographic(token) for token in people]


def _effect_on_a_value(words: Tokens) -> Effect:
    return "narrows" if words and words[0].word in _ADD_A_DEMAND else "softens"


def _with_brackets(syntax: Syntax, label: Tokens, brackets: Token, parse: Parse) -> Syntax:
    inner = brackets.inner
    first, rest = inner[0], inner[1:]
    if first.tag in (Tag.EXCEPT, Tag.UNLESS) or first.word == "not":
        return Excepted(syntax, parse(rest), opaque([brackets]))
    if first.tag is Tag.OR and rest:
        return Join("any", [syntax, parse(rest)])
    if first.tag is Tag.REGARDLESS:
        return syntax
    is_linked = first.tag in (Tag.EXAMPLES, Tag.DEFINED)
    body = parse(rest if is_linked else inner)
    if isinstance(body, Permission):
        return Excepted(syntax, body.subject, opaque([brackets]))
    said = list(atoms(body))
    if not any(isinstance(atom, Measure | Demographic) for atom in atoms(syntax)):
        if is_linked:
            return elaborate(label, syntax, Elaboration(first.tag, body, inner))
        if isinstance(said[0], Measure):
            if isinstance(syntax, Finding) and not only_describes(label):
                return Join("all", [syntax, body])
            return elaborate(label, syntax, Elaboration(Tag.DEFINED, body, inner))
        if all(isinstance(atom, Finding) for atom in said) and not isinstance(body, Negated):
            if any(token.word in ("etc", "and so on") for token in inner[-2:]):
                return elaborate(label, syntax, Elaboration(Tag.EXAMPLES, body, inner))
            # They may be examples, or the only kinds that count.
            narrowed = remarked(syntax, [brackets], "narrows")
            return elaborate(label, narrowed, Elaboration(Tag.EXAMPLES, body, inner))
        lifts = has(list(flat(inner)), Tag.OR, Tag.CAVEAT, Tag.ALLOWED, Tag.ELIGIBLE, Tag.IF)
        return remarked(syntax, [brackets], "softens" if lifts else "narrows")
    if _is_performance(syntax) and _is_performance(body):
        # "ECOG 0-2 (Karnofsky 60 or more)" says one thing on two scales.
        return Ambiguous(Join("any", [syntax, body]), Join("all", [syntax, body]))
    return remarked(syntax, [brackets], _effect_on_a_value(inner))


def _is_performance(syntax: Syntax) -> bool:
    scale = syntax.name.concept if isinstance(syntax, Measure) else None
    return scale is not None and scale.id in ("ecog", "karnofsky")
