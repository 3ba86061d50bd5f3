"""Lets the database match wards and names that it can't read."""

from collections.abc import Iterable

from vouchline_sdk.storage import KeyRing


def hide_ward(keys: KeyRing, name: str) -> str:
    return keys.master.digest("ward", " ".join(name.casefold().split()).encode())[:16]


def hide_search_terms(keys: KeyRing, terms: Iterable[str]) -> list[str]:
    return sorted(keys.master.digest("search", term.encode())[:16] for term in terms)
