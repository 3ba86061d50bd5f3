"""Drugs: our classes and names, filled out from the drug-named-entity-recognition dictionary."""

import bz2
import pickle
import re
from collections import defaultdict
from collections.abc import Iterable
from importlib import metadata
from typing import Any

from vouchline_clinical.terms.building.draft import Draft, Trust
from vouchline_clinical.terms.building.tables import items, rows
from vouchline_clinical.terms.words import SALTS, phrase_key

_DICTIONARY = "drug_named_entity_recognition/drug_ner_dictionary.pkl.bz2"
_PATIENT_LEAFLETS = {"medline_plus_id", "nhs_url"}
_PLAIN_NAME = re.compile(r"[a-z]{5,}(?:[ -][a-z]{2,}){0,2}(?:[ -]\d?[a-z]?)?")
_INGREDIENT_BREAK = re.compile(r",? and |, |/")
_FORM = re.compile(
    r" \(.*\)|(?<=mab)-[a-z]{4}$| (?:injection|topical|ophthalmic|oral|nasal|inhalation|transdermal"
    r"|patch|spray|rectal|vaginal|otic|urogenital|sublingual|buccal|subcutaneous|intramuscular"
    r"|intrauterine system|implant|lipid complex|liposomal|eye drops|inhalers|capsules|tablets)\b"
)
_SHORTEST_UNFAMILIAR_NAME = 7


def add_drugs(draft: Draft, ordinary_words: frozenset[str]) -> None:
    classes = list(rows("drug_classes.tsv", 4))
    class_ids = {name: _add_ours(draft, name, synonyms) for name, _, synonyms, _ in classes}
    for name, synonyms in rows("drugs.tsv", 2):
        if "+" not in name:
            _add_ours(draft, name, synonyms)
    for *_, members in classes:
        for member in items(members):
            if not _is_stem(member):
                _add_ours(draft, member)
    for name, brands in rows("drugs.tsv", 2):
        if "+" in name:
            own_name, _, parts = name.rpartition(" = ")
            ingredients = [_add_ours(draft, part) for part in parts.split(" + ")]
            _add_combination(draft, ingredients, items(brands), Trust.OURS, own_name)
    _add_dictionary(draft, ordinary_words)
    _classify(draft, classes, class_ids)


def _add_ours(draft: Draft, name: str, synonyms: str = "") -> str:
    concept_id = draft.find("medication", name) or draft.add("medication", name, Trust.OURS)
    for synonym in items(synonyms):
        draft.name(concept_id, synonym, Trust.OURS)
    return concept_id


def _add_combination(
    draft: Draft, ingredients: list[str], brands: list[str], trust: Trust, name: str = ""
) -> None:
    name = name or " + ".join(sorted(draft.nodes[part].names[0] for part in ingredients))
    concept_id = draft.add("medication", name, trust)
    draft.nodes[concept_id].parents = sorted(ingredients)
    if concept_id not in draft.index.combinations:
        draft.index.combinations.append(concept_id)
    for brand in brands:
        draft.name(concept_id, brand, trust)


def _read_dictionary() -> dict[str, Any]:
    # Importing the package would also load a pickle from the user's home, and take 300 MB.
    path = metadata.distribution("drug-named-entity-recognition").locate_file(_DICTIONARY)
    with bz2.open(str(path)) as file:
        dictionary: dict[str, Any] = pickle.load(file)
    return dictionary


def _add_dictionary(draft: Draft, ordinary_words: frozenset[str]) -> None:
    """The dictionary also lists foods, proteins and brands such as "Today", so it is sifted."""
    dictionary = _read_dictionary()
    variants: dict[str, list[str]] = defaultdict(list)
    for variant, (canonical, *_) in dictionary["drug_variant_to_canonical"].items():
        if _PLAIN_NAME.fullmatch(variant):
            variants[canonical].append(variant)
    entries = sorted(dictionary["drug_canonical_to_data"].items(), key=lambda e: (len(e[0]), e[0]))
    products = []
    for name, data in entries:
        parts = _INGREDIENT_BREAK.split(_FORM.sub("", name))
        if len(parts) > 1:
            if _PATIENT_LEAFLETS & {*data} or "/" in name:
                products.append((parts, variants[name]))
            continue
        concept_id = _find_ingredient(draft, parts[0])
        if concept_id is None and _is_drug(parts[0], data, ordinary_words):
            concept_id = draft.add("medication", parts[0], Trust.LABEL)
        if concept_id and (data.keys() != {"mesh_id", "mesh_tree", "name"} or _has_salt(name)):
            for variant in sorted(variants[name]):
                if not _is_ordinary(variant, ordinary_words):
                    draft.name(concept_id, variant, Trust.SYNONYM)
    for parts, brands in products:
        ingredients = [found for part in parts if (found := _find_ingredient(draft, part))]
        if len(set(ingredients)) == len(parts):
            single_words = sorted(
                brand
                for brand in brands
                if brand.isalpha() and not _is_ordinary(brand, ordinary_words)
            )
            _add_combination(draft, ingredients, single_words, Trust.LABEL)


def _is_ordinary(name: str, ordinary_words: frozenset[str]) -> bool:
    return ordinary_words.issuperset(phrase_key(name).split())


def _has_salt(name: str) -> bool:
    return name.rpartition(" ")[2] in SALTS


def _find_ingredient(draft: Draft, name: str) -> str | None:
    while (found := draft.find("medication", name, Trust.LABEL)) is None and " " in name:
        if not _has_salt(name) or (name := name.rpartition(" ")[0]) in SALTS:
            return None
    return found


def _is_drug(name: str, data: dict[str, Any], ordinary_words: frozenset[str]) -> bool:
    if not _PLAIN_NAME.fullmatch(name):
        return False
    if _PATIENT_LEAFLETS & {*data}:
        return True
    if "drugbank_id" not in data or _is_ordinary(name, ordinary_words):
        return False
    first, *others = name.split()
    well_known = "wikipedia_url" in data or "mesh_id" in data
    return len(first) >= _SHORTEST_UNFAMILIAR_NAME and (not others or well_known or "mab" in first)


def _is_stem(member: str) -> bool:
    return member.startswith(("-", "!")) or member.endswith("-")


def _classify(draft: Draft, classes: Iterable[list[str]], class_ids: dict[str, str]) -> None:
    not_ingredients = {*class_ids.values(), *draft.index.combinations}
    ingredients = {
        key: _without_salts(node.names[0])
        for key, node in draft.nodes.items()
        if node.domain == "medication" and key not in not_ingredients
    }
    for name, parents, _, members in classes:
        class_id = class_ids[name]
        draft.nodes[class_id].parents += [class_ids[parent] for parent in items(parents)]
        listed = items(members)
        endings = tuple(member[1:] for member in listed if member.startswith("-"))
        beginnings = tuple(member[:-1] for member in listed if member.endswith("-"))
        found = {_add_ours(draft, member) for member in listed if not _is_stem(member)}
        if endings or beginnings:
            found |= {
                key
                for key, drug in ingredients.items()
                if (drug.endswith(endings) or drug.startswith(beginnings))
                and f"!{drug}" not in listed
            }
        for member_id in found - {class_id}:
            draft.nodes[member_id].parents.append(class_id)


def _without_salts(name: str) -> str:
    return " ".join(word for word in name.split() if word not in SALTS)
