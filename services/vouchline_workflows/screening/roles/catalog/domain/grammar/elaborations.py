"""Joins a label to what spells it out: examples, a definition, or the list after a colon."""

from dataclasses import dataclass, replace

from vouchline_workflows.screening.accounting.word_lists import DESCRIPTIVE
from vouchline_workflows.screening.roles.catalog.domain.grammar.phrases import frame_in
from vouchline_workflows.screening.roles.catalog.domain.grammar.syntax import (
    Ambiguous,
    Finding,
    Frame,
    Framed,
    Join,
    Measure,
    Opaque,
    Remarked,
    Syntax,
    atoms,
    opaque,
    rejoined,
    remarked,
    words_of,
)
from vouchline_workflows.screening.roles.catalog.domain.grammar.tokens import (
    EMPTY,
    JOINERS,
    Tag,
    Token,
    Tokens,
    has,
    position_of,
    written,
)
from vouchline_workflows.screening.roles.catalog.domain.word_sets import word_set

_SAY_NOTHING = {
    *EMPTY,
    *JOINERS,
    *(Tag.FOLLOWING, Tag.MUST, Tag.NOISE, Tag.COLON, Tag.DEFINED, Tag.EXAMPLES, Tag.WITH),
    *(Tag.HISTORY, Tag.CURRENT, Tag.USE, Tag.ALLERGY, Tag.FAMILY, Tag.WINDOW, Tag.PRESSURE),
    Tag.TISSUE,
}
_OF_ANY_LIST = word_set(
    """
    criteria criterion conditions condition diseases disease disorders findings features items
    requirements meet meets meeting met fulfill fulfil fulfilling fulfills satisfy to types listed
    abnormalities parameters characteristics factors situations circumstances medical
    """
)
_GRADES = (
    *("severe", "significant", "clinically significant", "uncontrolled", "uncontrollable"),
    *("poorly controlled", "inadequately controlled", "mild to moderate", "moderate to severe"),
    *("mild", "moderate", "controlled", "well controlled", "well-controlled"),
)
_OPEN_A_TAIL = (Tag.PREPOSITION, Tag.DOUBT, Tag.OPINION, Tag.VISIT, Tag.IF)
# No value shows these.
_BEYOND_A_VALUE = ("treated", "symptomatic", "diagnosed")


@dataclass(frozen=True)
class Elaboration:
    # EXAMPLES, DEFINED or COLON.
    link: Tag
    body: Syntax
    tokens: Tokens


def elaborate(label: Tokens, named: Syntax, elaboration: Elaboration) -> Syntax:
    """`named` is the label's own syntax."""
    following = next((token for token in label if token.tag is Tag.FOLLOWING), None)
    if (
        isinstance(named, Join)
        and named.operator != "all"
        and not following
        and not only_describes(label)
    ):
        return _with_last_elaborated(label, named, elaboration)
    body: Syntax = Framed(frame_in(label), _as_announced(elaboration, following))
    said = [token for token in label if not _says_nothing(token)]
    if not said:
        return body
    if names_only_the_values(label, body):
        return body
    if following and only_describes(label) and not has(said, Tag.CONCEPT, Tag.QUALIFIER):
        # "Abnormal cardiac status with any of the following" is whatever follows.
        return body
    if isinstance(named, Finding) and isinstance(elaboration.body, Finding):
        again = elaboration.body
        if again.name.concept == named.name.concept and not again.kinds and again.frame == Frame():
            return named
    if all(token.tag in (Tag.QUALIFIER, Tag.KIND) for token in said):
        return remarked(body, said, "narrows")
    is_unknown = all(isinstance(atom, Opaque) for atom in atoms(body))
    if (
        isinstance(named, Opaque)
        and named.needs_visit
        and (is_unknown or elaboration.link is Tag.EXAMPLES)
    ):
        return Join("all", [named, Opaque(elaboration.tokens, needs_visit=True)])
    if elaboration.link is Tag.EXAMPLES:
        return _with_examples(named, said, body, elaboration.tokens)
    if (
        elaboration.link is Tag.DEFINED
        and _is_one_name(named)
        and _are_values(body)
        and not any(token.word.endswith(_BEYOND_A_VALUE) for token in said)
        and not _says_more_after_its_name(said)
        and not any(
            token.concept and token.concept.id == "cancer_stage" for token in elaboration.tokens
        )
    ):
        return body
    if elaboration.link is Tag.DEFINED and _is_one_name(named) and _are_names(body):
        # "I.e." is often written for "e.g.", so other kinds may count too.
        narrowed = remarked(named, elaboration.tokens, "narrows")
        return _with_examples(narrowed, said, body, elaboration.tokens)
    both = Join("all", [without_grade(named) if _are_values(body) else named, body])
    is_announced = following or elaboration.link is Tag.DEFINED
    if is_announced and not has(label, Tag.OR, Tag.IF, Tag.VISIT):
        return both
    # The label may say whom the rest is for: "patients with liver metastases: AST < 5 x ULN".
    return Ambiguous(remarked(body, label, "softens") if said else body, both)


def _with_last_elaborated(label: Tokens, named: Join, elaboration: Elaboration) -> Syntax:
    """In "stroke or heart disease, such as angina", the example is of heart disease alone."""
    *earlier, last = named.parts
    first_atom = next(atoms(last))
    words = words_of(first_atom)
    own = [token for token in label if token.start >= words[0].start] if words else label
    return replace(
        named, parts=[*earlier, Framed(frame_in(label), elaborate(own, last, elaboration))]
    )


def names_only_the_values(label: Tokens, body: Syntax) -> bool:
    """Whether the label is like "adequate renal function", and the body has the numbers."""
    return only_describes(label) and any(isinstance(atom, Measure) for atom in atoms(body))


def without_grade(named: Syntax) -> Syntax:
    """In "poorly controlled diabetes with HbA1c > 9%", the value says what "poorly" means."""
    if isinstance(named, Remarked) and isinstance(named.part, Finding):
        return named.part if written(named.remark.tokens).lower() in _GRADES else named
    return named


def only_describes(label: Tokens) -> bool:
    said = [token for token in label if not _says_nothing(token)]
    describes = all(
        (token.tag is Tag.QUALIFIER and not token.word.endswith(_BEYOND_A_VALUE))
        or token.word in ("to", "by", "in", "for", "as")
        or DESCRIPTIVE.issuperset(set(token.word.split()) - {"chronic"})
        for token in said
    )
    is_list = has(label, Tag.OR, Tag.COMMA) and has(said, Tag.CONCEPT)
    return describes and not is_list


def _says_nothing(token: Token) -> bool:
    return token.tag in _SAY_NOTHING or token.word in _OF_ANY_LIST


def _as_announced(elaboration: Elaboration, following: Token | None) -> Syntax:
    body, how_many = elaboration.body, following.sense if following else ""
    if following and how_many == "several":
        return remarked(rejoined("any", body), [following], "narrows")
    if how_many == "all":
        return rejoined("all", body)
    are_examples = elaboration.link is Tag.EXAMPLES and not _are_values(body)
    return rejoined("any", body) if how_many or are_examples else body


def _says_more_after_its_name(said: Tokens) -> bool:
    """A pressure can't show the end of "hypertension despite three drugs (SBP > 160)"."""
    name = position_of(said, Tag.CONCEPT)
    after = said[name + 1 :] if name is not None else ()
    is_of_control = any("control" in token.word for token in after)
    return has(after, Tag.CONCEPT) or (has(after, *_OPEN_A_TAIL) and not is_of_control)


def _is_one_name(named: Syntax) -> bool:
    return [type(atom) for atom in atoms(named)] == [Finding]


def _are_names(body: Syntax) -> bool:
    return all(isinstance(atom, Finding) for atom in atoms(body))


def _are_values(body: Syntax) -> bool:
    return all(isinstance(atom, Measure) for atom in atoms(body))


def _with_examples(named: Syntax, said: Tokens, body: Syntax, tokens: Tokens) -> Syntax:
    """An example is enough by itself only if the label asks for no more than its name."""
    if any(isinstance(atom, Measure) for atom in atoms(named)):
        return remarked(named, tokens, "softens")
    if any(isinstance(atom, Opaque) for atom in atoms(named)):
        if all(token.tag in (Tag.WORD, Tag.KIND, Tag.GROUP) for token in said):
            return Join("any", [named, body])
        return Join("all", [opaque(said), opaque(tokens)])
    judgements = [token for token in said if _limits_its_examples(token)]
    is_dated = has(tokens, Tag.WINDOW, Tag.BOUND)
    if not is_dated or has(judgements, Tag.WORD, Tag.OPINION):
        body = remarked(body, judgements, "narrows")
    if is_dated or has(tokens, Tag.QUALIFIER, Tag.DOUBT, Tag.WHO, Tag.OPINION):
        # "Heart disease, such as an infarction within 6 months" doesn't mean any heart disease.
        named = remarked(named, tokens, "narrows")
    return Join("any", [named, body])


def _limits_its_examples(token: Token) -> bool:
    if token.concept:
        # The examples of "pelvic radiotherapy" are kinds of radiotherapy, wherever it is given.
        return token.concept.domain == "procedure" and " " in token.concept.name
    return token.tag not in (Tag.GROUP, Tag.KIND) or token.word in ("acute", "chronic")
