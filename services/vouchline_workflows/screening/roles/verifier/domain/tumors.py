"""Whether the cited sources, read afresh, say of a tumour what a verdict needs."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from vouchline_clinical.fhir.tumor_markers import spelled
from vouchline_clinical.terms.vocabulary import Terms
from vouchline_clinical.tumors.cancers import named_traits
from vouchline_clinical.tumors.knowledge import Knowledge
from vouchline_clinical.tumors.notation import runs_in, traits_in
from vouchline_contracts.views.rules import TumorTest
from vouchline_contracts.views.traits import Trait, Traits, each_trait
from vouchline_workflows.screening.roles.verifier.domain import nodes
from vouchline_workflows.screening.roles.verifier.domain.claims import claims_in
from vouchline_workflows.screening.roles.verifier.domain.objections import Objection
from vouchline_workflows.screening.roles.verifier.domain.snapshot import Citation, Snapshot

_STAGE = re.compile(r"(?<![A-Za-z0-9])[cp]?((?:IV|I{1,3}|[1-4])[A-Da-d]?)\d?\b")
_NO_RESULT = re.compile(r"(?i)\W*(?:\w+ ){0,2}(?:pending|ordered|vus\b|of un\w+ significance)")


@dataclass(frozen=True)
class TumorCheck:
    test: TumorTest
    snapshot: Snapshot
    terms: Terms

    def objection(
        self, holds: bool, citation: Citation, cited: Sequence[Citation]
    ) -> Objection | None:
        """The citation must be among the grounds of a trait."""
        passage = citation.passage
        if citation.type == "FamilyMemberHistory" or (
            passage and passage.wording(passage.start, passage.end).is_of_a_relative()
        ):
            return Objection.SUBJECT
        stated = [(each, said) for each in cited for said in self._stated(each)]
        own = {at for at, (each, _) in enumerate(stated) if each is citation}
        known = Knowledge((said for _, said in stated), is_distant_at_four=True)
        traits = list(each_trait(self.test.traits))
        alone = Knowledge((stated[at][1] for at in own), is_distant_at_four=True)
        if any(own & grounds for t in traits for grounds in known.grounds(t, holds)) or any(
            alone.grounds(trait, holds) for trait in traits
        ):
            return None
        return (
            Objection.VALUE if any(alone.grounds(t, not holds) for t in traits) else Objection.TOPIC
        )

    def is_shown(self, holds: bool, cited: Sequence[Citation]) -> bool:
        known = Knowledge((said for each in cited for said in self._stated(each)), True)

        def shows(wanted: Trait | Traits) -> bool:
            if isinstance(wanted, Trait):
                return bool(known.grounds(wanted, holds))
            return (all if (wanted.needs == "all") == holds else any)(map(shows, wanted.parts))

        return shows(self.test.traits)

    def _stated(self, citation: Citation) -> Iterator[tuple[Trait, bool]]:
        passage, names = citation.passage, citation.names
        for run in runs_in(passage.text) if passage else ():
            if passage and run.start < passage.end and passage.start < run.end:
                is_open = _NO_RESULT.match(passage.text, run.end)
                for item in run.items[: -1 if is_open and passage.text[run.end] != "," else None]:
                    for trait in item.traits:
                        yield trait, item.entry.denial == "others"
                        # The title above it may say so.
                        if trait.change and not trait.origin and "germline" in passage.text.lower():
                            yield trait.model_copy(update={"origin": "germline"}), False
        if citation.type == "Observation" and not passage:
            part = nodes.get(citation.resource, citation.evidence.path.rpartition("/")[0])
            names = [*names, *map(spelled, nodes.objects(part))]
        if not passage:
            yield from ((trait, False) for name in names for trait in traits_in(name))
        is_a_stage = "stage" in f"{citation.evidence.label} {citation.evidence.path}".lower()
        for stage in _STAGE.findall(" ".join(names)) if is_a_stage else ():
            yield from ((trait, False) for trait in traits_in(f"stage {stage}"))
        for claim in claims_in(citation, "condition", self.snapshot, self.terms):
            for trait in (
                t for concept in claim.concepts for t in named_traits(concept, self.terms)
            ):
                yield from [(trait, False)] * claim.may_affirm
                yield from [(trait.model_copy(update={"present": False}), False)] * claim.may_deny
