"""Picks the pairs worth comparing, without looking at all pairs."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from vouchline_workflows.research.literature.duplicates.agreement import could_match
from vouchline_workflows.research.literature.duplicates.traits import Traits

# Among records that share a key, each is compared with this many that follow it by title.
_NEIGHBOURS = 12


def candidates(traits: Mapping[int, Traits]) -> list[tuple[int, int]]:
    sharing = defaultdict(list)
    in_order = sorted(
        traits,
        key=lambda i: (
            traits[i].title,
            traits[i].families,
            traits[i].year or 0,
            traits[i].first_page,
        ),
    )
    for index in in_order:
        for key in _keys(traits[index]):
            sharing[key].append(index)
    return sorted(
        {
            (min(one, other), max(one, other))
            for indexes in sharing.values()
            for at, one in enumerate(indexes)
            for other in indexes[at + 1 : at + 1 + _NEIGHBOURS]
            if could_match(traits[one], traits[other])
        }
    )


def _keys(each: Traits) -> Iterator[tuple[object, ...]]:
    family = each.families[0] if each.families else ""
    keys = (
        ("doi", each.doi),
        ("pmid", each.pmid),
        ("title", each.title),
        ("start", each.title[:30], each.year or "undated"),
        ("end", each.title[-30:], each.year or "undated"),
        ("place", each.volume, each.first_page),
        ("page", family, each.first_page),
        ("opening", family, each.title[:12]),
        ("pair", family, each.families[1:2], each.year),
        *(("title", other) for other in dict.fromkeys(each.other_titles) if other != each.title),
    )
    return (key for key in keys if all(key))
