"""What a cancer's name says of the tumour, and which names are of one tumour."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

from vouchline_clinical.terms.vocabulary import Terms
from vouchline_clinical.tumors.notation import traits_in
from vouchline_contracts.views.traits import Trait

_BY_KIND = {
    "metastasis": Trait(marker="metastatic"),
    "triple-negative breast carcinoma": Trait(marker="triple negative"),
    "lung adenocarcinoma": Trait(marker="non-squamous"),
    "squamous cell carcinoma": Trait(marker="non-squamous", present=False),
}
# Two names under one of these are taken for the same tumour.
_ORGANS = (
    *("breast cancer", "lung cancer", "colorectal cancer", "pancreatic cancer", "gastric cancer"),
    *("prostate cancer", "ovarian cancer", "melanoma", "head and neck cancer", "bladder cancer"),
)
_OF_ANY_ORGAN = ("adenocarcinoma", "squamous cell carcinoma", "solid tumor")
# In these, stage IV and distant spread are the same thing. A larynx's stage IV may be local.
_FOUR_IS_DISTANT = (*_ORGANS[:5], "melanoma")


def is_kind_of(concept: str, names: Iterable[str], terms: Terms) -> bool:
    kinds = filter(None, (terms.named(name, "condition") for name in names))
    return any(terms.is_a(concept, kind.id) for kind in kinds)


def named_traits(concept: str, terms: Terms) -> Iterator[Trait]:
    yield from (trait for name, trait in _BY_KIND.items() if is_kind_of(concept, [name], terms))
    if named := terms.concept(concept):
        yield from (each for each in traits_in(named.name) if each.marker in ("HER2", "ER", "PR"))


@lru_cache(maxsize=4096)
def primary(concept: str, terms: Terms) -> str | None:
    """The tumour that a name is of. None for "adenocarcinoma" or "liver metastasis"."""
    general = filter(None, (terms.named(name, "condition") for name in _OF_ANY_ORGAN))
    if not is_kind_of(concept, ["cancer"], terms) or any(
        terms.is_a(g.id, concept) for g in general
    ):
        return None
    named = terms.concept(concept)
    if named and ("metastasis" in named.name or "carcinomatosis" in named.name):
        return None
    organs = filter(None, (terms.named(name, "condition") for name in _ORGANS))
    return next((organ.id for organ in organs if terms.is_a(concept, organ.id)), concept)


@lru_cache(maxsize=256)
def is_distant_at_four(tumor: str | None, terms: Terms) -> bool:
    return tumor is not None and is_kind_of(tumor, _FOUR_IS_DISTANT, terms)
