"""Whether two records with the same source id are of the same person."""

from collections.abc import Mapping


def same_person(known: Mapping[str, str], arriving: Mapping[str, str]) -> bool:
    """Many sources have a "Patient/1", and one source may correct a name or a birth date.

    In doubt the answer is no: a duplicate is a nuisance, but a mixed-up record is a danger.
    """
    shared = known.keys() & arriving.keys()
    differing = {trait for trait in shared if known[trait] != arriving[trait]}
    # Half of all strangers have the same sex.
    agreeing = shared - differing - {"sex"}
    return not differing or len(agreeing) > len(differing)
