"""Whether a dose that names no order is of an order's drug."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from vouchline_clinical.fhir.codes import Coded
from vouchline_clinical.terms.vocabulary import Domain, Terms
from vouchline_clinical.terms.words import SALTS

# Units, forms and routes: how a drug is given, and not which it is.
FORMS = (
    r"mg|mcg|[uµμ]g|g|gm|grams?|m?l|meq|mmol|i?u|units?|unt|tab(?:let)?s?|cap(?:sule)?s?|pills?"
    r"|puffs?|drops?|sprays?|patch(?:es)?|inj(?:ection|ectable)?|infusion|drip|bolus|sol(?:ution)?"
    r"|susp(?:ension)?|liquid|syrup|vial|syringe|bag|oral(?:ly)?|po|iv|im|sc|sq|sl|pr|ng|neb"
    r"|intravenous(?:ly)?|intramuscular(?:ly)?|subcut(?:aneous(?:ly)?)?|sublingual(?:ly)?"
)
_NO_NAME = re.compile(rf"{FORMS}|[\d.]+|毫?[克升]|片剂?|注射[液用]|胶囊|口服")
_WORD = re.compile(r"\d+(?:\.\d+)?%?|注射[液用]|胶囊|口服|[a-zµμ]+\d*|[^\W\d_]")
# After a drug's name. At its start, they are the drug.
_SALTS = {"sodium", "potassium", "calcium", "hydrochloride", "hcl", "sulfate", "sulphate", "钠"}
# A brand implies its salt and its release, which a generic name spells out.
_IMPLIED = re.compile(
    rf"{'|'.join(sorted(SALTS))}|[cdesx]r|xl|ec|ds|odt|hr|(?:extend|delay|sustain)ed|release|and|with"
)
_BRACKETS = re.compile(r"[(（]([^()（）]*)[)）]")
_DRUGS: tuple[Domain, ...] = ("medication",)
Stem = tuple[str, ...]


@dataclass(frozen=True)
class DrugName:
    # Its codes and whole names.
    marks: frozenset[object]
    words: frozenset[str]
    # Of each name, the words that say which drug it is.
    stems: frozenset[Stem]
    # With those of each half of a name such as "Coumadin (warfarin)".
    aliases: frozenset[Stem]
    # Of each name, its ingredients and the words beside them.
    generics: frozenset[Stem]
    # Those that are written as a brand, or as another country's name.
    branded: frozenset[Stem]
    # A dose of a mixture's saline is no dose of its drug.
    is_mixture: bool

    @classmethod
    def of(cls, names: Sequence[Coded], terms: Terms) -> "DrugName":
        is_mixture = len(names) > 1 and not names[0].code_display
        own = names if is_mixture else names[:1]
        texts = [text.casefold() for each in own for text in each.displays]
        halves = [e for text in texts for e in (_BRACKETS.sub(" ", text), *_BRACKETS.findall(text))]
        generics = [each for text in texts if (each := _generic(text, terms))]
        return cls(
            marks=frozenset((*(coding for each in own for coding in each.codings), *texts)),
            words=frozenset(_WORD.findall(" ".join(texts))),
            stems=frozenset(filter(None, map(_stem, texts))),
            aliases=frozenset(filter(None, map(_stem, (*texts, *halves)))),
            generics=frozenset(stem for stem, _ in generics),
            branded=frozenset(stem for stem, is_brand in generics if is_brand),
            is_mixture=is_mixture,
        )

    def likeness(self, other: "DrugName") -> float:
        """0 for another drug. It grows with what the names share of strength and form."""
        if self.is_mixture or other.is_mixture:
            return math.inf if self.marks and self.marks == other.marks else 0
        if self.marks & other.marks:
            return math.inf
        return 1 + len(self.words & other.words) if self.shares_a_drug(other) else 0

    def shares_a_drug(self, other: "DrugName") -> bool:
        alike = self.stems & other.aliases or self.aliases & other.stems
        by_brand = self.branded & other.generics or self.generics & other.branded
        return bool(alike or by_brand or self.marks & other.marks)


def _stem(text: str) -> Stem:
    """A percentage stays: 5% dextrose is another drug than 50%."""
    named = [each for each in _WORD.findall(text) if not _NO_NAME.fullmatch(each)]
    drug = [each for each in named if not each.endswith("%")]
    salts = _SALTS & {*drug[1:]}
    return tuple(sorted(each for each in named if each not in salts))


def _generic(text: str, terms: Terms) -> tuple[Stem, bool] | None:
    """With whether it took the terminology to tell. "Tylenol PM" is more than its "Tylenol"."""
    ingredients: set[str] = set()
    is_brand = False
    for mention in reversed(terms.mentions(text, _DRUGS)):
        written = _WORD.findall(text[mention.start : mention.end])
        ingredients.update(terms.parts(mention.concept.id))
        is_brand |= {*written}.isdisjoint(_WORD.findall(mention.concept.name.casefold()))
        # The terminology has one entry for Humulin R and Humulin N.
        letters = " ".join(each for each in written if len(each) == 1)
        text = f"{text[: mention.start]} {letters} {text[mention.end :]}"
    rest = {each for each in _stem(text) if not _IMPLIED.fullmatch(each)}
    return (tuple(sorted(ingredients | rest)), is_brand) if ingredients else None
