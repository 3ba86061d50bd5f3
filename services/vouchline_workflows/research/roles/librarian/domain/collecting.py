"""Makes a strategy of a plan, and one library of all that was found."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from vouchline_contracts.model import content_digest
from vouchline_contracts.views.literature import Batch, Concept, Strategy, Tally, Work
from vouchline_workflows.research.literature.artifacts import Catalogued, Library, Likeness
from vouchline_workflows.research.literature.duplicates import Pair, duplicates_in
from vouchline_workflows.research.literature.exports import read_export
from vouchline_workflows.research.literature.protocol import Export, SearchPlan
from vouchline_workflows.research.literature.queries import query_for


def strategy_of(plan: SearchPlan) -> Strategy:
    concepts = tuple(
        Concept(name=name, terms=tuple(dict.fromkeys(terms or [name])))
        for name, terms in plan.concepts.items()
    )
    queries = (
        query_for(
            database,
            concepts,
            first_year=plan.first_year,
            last_year=plan.last_year,
            languages=plan.languages,
            types=plan.publication_types,
            own=plan.queries.get(database),
        )
        for database in plan.searched
    )
    return Strategy.model_validate(dict(plan) | {"concepts": concepts, "queries": (*queries,)})


def imported(exports: Sequence[Export], contents: Mapping[str, bytes]) -> list[Batch]:
    """`contents` lacks what couldn't be downloaded, which the manifest tells."""
    return [
        read_export(name, contents[name]).model_copy(
            update={"source": name, "reported": each.hits, "query": each.query or ""}
        )
        for each in exports
        if (name := each.path or each.url or "") in contents
    ]


def library_of(batches: Sequence[Batch]) -> Library:
    seen, records = Counter[str](), list[Catalogued]()
    for batch in batches:
        for work in batch.works:
            seen[key := _key_of(work)] += 1
            numbered = f"{key}-{seen[key]}" if seen[key] > 1 else key
            records.append(Catalogued(key=numbered, source=batch.source, work=work))
    found = duplicates_in([each.work for each in records])

    def by_keys(pair: Pair) -> Likeness:
        return Likeness(record=records[pair.kept].key, other=records[pair.other].key, why=pair.why)

    return Library(
        sources=tuple(
            Tally(**dict(each) | {"works": ()}, parsed=len(each.works)) for each in batches
        ),
        records=tuple(records),
        merges=tuple(map(by_keys, found.merges)),
        doubtful=tuple(map(by_keys, found.doubtful)),
    )


def _key_of(work: Work) -> str:
    """A corrected DOI leaves it as it is, unless little else tells the record from others."""
    told = [work.title, work.year, work.authors[:1], work.journal, work.volume, work.pages]
    if not (work.title and work.authors):
        told += [work.doi, work.pmid, work.id]
    return content_digest([re.sub(r"\W", "", str(each).casefold()) for each in told])[:10]
