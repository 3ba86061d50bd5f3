"""All that follows from some statements about one tumour, each with the statements it rests on."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from vouchline_clinical.tumors.meaning import implications, is_displaced, settles
from vouchline_clinical.tumors.notation import traits_in
from vouchline_clinical.tumors.words import FAMILIES
from vouchline_contracts.views.traits import Trait

_METASTATIC, _FOUR = traits_in("metastatic; stage IV")


@dataclass(frozen=True)
class Known:
    trait: Trait
    # Positions among the statements.
    grounds: frozenset[int]
    # It denies only what isn't reported beside it: "no other EGFR alteration".
    of_others: bool = False


class Knowledge:
    def __init__(self, stated: Iterable[tuple[Trait, bool]], is_distant_at_four: bool) -> None:
        self._known = [Known(t, frozenset({at}), others) for at, (t, others) in enumerate(stated)]
        same = [([_FOUR], [_METASTATIC]), ([_METASTATIC], [_FOUR])] * is_distant_at_four
        markers = {known.trait.marker for known in self._known}
        for given, follows in (*same, *implications()):
            if markers.isdisjoint((given[0].marker, *FAMILIES.get(given[0].marker, ()))):
                continue
            found = [self._saying(each, True) for each in given]
            if all(found):
                rest = frozenset[int]().union(*(each[0] for each in found[1:]))
                self._known += [Known(t, one | rest) for t in follows for one in set(found[0])]
                markers.update(trait.marker for trait in follows)

    def grounds(self, wanted: Trait, holds: bool) -> list[frozenset[int]]:
        """Each set of statements that shows the trait to hold, or not to."""
        found = self._saying(wanted, holds)
        if holds == wanted.present or wanted.range:
            return found
        if members := FAMILIES.get(wanted.marker):
            each = [self.grounds(wanted.model_copy(update={"marker": m}), holds) for m in members]
            found += [frozenset[int]().union(*(one[0] for one in each))] if all(each) else []
        if wanted.protein or wanted.exon:
            own = [known for known in self._known if known.trait.marker == wanted.marker]
            variants = _exact([known for known in own if known.trait.present])
            closing = [k for k in own if k.of_others and settles(k.trait, wanted) is holds]
            if is_displaced(wanted, [known.trait for known in variants], bool(closing)):
                found.append(frozenset[int]().union(*(k.grounds for k in (*variants, *closing))))
        return found

    def _saying(self, wanted: Trait, holds: bool) -> list[frozenset[int]]:
        return [
            known.grounds
            for known in self._known
            if not known.of_others and settles(known.trait, wanted) is holds
        ]


def _exact(variants: Sequence[Known]) -> list[Known]:
    """Beside a named variant, "EGFR-mutant" is the same one."""
    return [known for known in variants if known.trait.protein or known.trait.exon]
