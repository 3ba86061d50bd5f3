"""The compiled terminology, as it is cached."""

import re
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, cast

Domain = Literal["condition", "medication", "procedure", "measurement"]

_WORD = re.compile(r"[^\W_]+")


class Entry(NamedTuple):
    domain: Domain
    names: tuple[str, ...]
    parents: tuple[str, ...] = ()
    # Our repairs to the hierarchy: neither it nor anything below it lies in these branches.
    disowned: tuple[str, ...] = ()

    def packed(self) -> str:
        """One string takes a fifth of the memory, and few entries are ever unpacked."""
        return "\t".join(
            (self.domain, " ".join(self.parents), " ".join(self.disowned), *self.names)
        )

    @classmethod
    def unpacked(cls, packed: str) -> "Entry":
        domain, parents, disowned, *names = packed.split("\t")
        return cls(
            cast(Domain, domain), tuple(names), tuple(parents.split()), tuple(disowned.split())
        )


@dataclass
class Index:
    """Values that hold concept ids are joined by spaces, the likeliest meaning first."""

    version: str = ""
    entries: dict[str, str] = field(default_factory=dict)
    # By `phrase_key`. A phrase without concepts hides the terms inside it: "cancer center".
    phrases: dict[str, str] = field(default_factory=dict)
    # Matched letter for letter, since "ALL" is not "all".
    abbreviations: dict[str, str] = field(default_factory=dict)
    # By `code_key`. An ICD code that is absent means what its longest listed prefix does.
    codes: dict[str, str] = field(default_factory=dict)
    site_codes: dict[str, str] = field(default_factory=dict)
    # Drug products whose parents are their ingredients.
    combinations: list[str] = field(default_factory=list)
    # By kind, the words that may stand beside a term in a coded entry.
    entry_words: dict[str, str] = field(default_factory=dict)
    # The English and clinical words that a name may be made of.
    words: str = ""
    analytes: dict[str, dict[str, Any]] = field(default_factory=dict)


def own_id(domain: Domain, name: str) -> str:
    prefix = "drug" if domain == "medication" else domain
    return f"{prefix}:{'_'.join(_WORD.findall(name.lower()))}"
