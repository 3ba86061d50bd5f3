"""One entry of a run, such as "EGFR exon 19 deletion", and the traits that it states."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from vouchline_clinical.tumors.words import (
    AMINO_ACIDS,
    GENES,
    RECEPTORS,
    REPAIR_PROTEINS,
    UNSTABLE,
)
from vouchline_contracts.views.traits import STAGES, Trait
from vouchline_contracts.views.values import Interval

_HOTSPOTS = re.compile(r"(?P<EGFR>T790M|L858R|C797S|L861Q|G719|S768I)|(?P<BRAF>V600)")
# Most changes in these are harmless, so one counts only if it is called a mutation.
_OFTEN_BENIGN = ("BRCA", "BRCA1", "BRCA2", "PALB2", "ATM", "CHEK2", "POLE")
_GENERAL = ("", "mutation", "variant", "alteration")
_SIGNS = {"yes": True, "seen": True, "no": False}
_RESULTS = {
    "MSI": _SIGNS | {"high": True, "unstable": True, "low": False, "stable": False},
    "MMR": {"unstable": True, "stable": False},
    "HER2": {"yes": True, "no": False, "overexpressed": True},
    **dict.fromkeys(("ER", "PR", "HR", "PD-L1"), {"yes": True, "no": False}),
}
_HIGH_BURDEN = 10


@dataclass(eq=False)
class Entry:
    start: int
    # What parts it from the entry before: "or", "and", ",", "/", "(" or nothing.
    joiner: str
    # The entry in whose brackets it stands.
    head: "Entry | None"
    is_whole: bool = False
    end: int = 0
    names: list[str] = field(default_factory=list)
    # What joins its names: "EGFR, ALK or ROS1".
    between: str = ""
    kind: str = ""
    whole: str = ""
    change: str = ""
    exon: int | None = None
    protein: str = ""
    origin: str = ""
    scale: str = ""
    figure: str = ""
    result: str = ""
    denial: str | None = None
    activating: bool = False
    pathogenic: bool = False
    has_own_name: bool = False
    is_in_doubt: bool = False
    is_shared: bool = False
    # "EGFR mutation status" doesn't say that there is one.
    needs_a_result: bool = False
    prefix: str = ""

    @property
    def is_denied(self) -> bool:
        return self.denial is not None or self.result == "no"

    def goes_on_with(self, kind: str, sense: str, joiner: str | None) -> bool:
        if self.is_whole:
            return False
        if kind == "name":
            if not self.names:
                return joiner is None
            is_listed = self.kind == "name" and joiner not in (None, "(")
            return is_listed and _sort(sense) == _sort(self.names[-1]) != ""
        if joiner is not None or kind in ("denial", "others"):
            # "Germline or somatic" is either.
            return self.kind == kind == "origin"
        if kind == "scale":
            return self.scale in ("", sense) or (self.scale == "IHC" and sense != "ISH")
        if kind == "change":
            return not (self.figure and "amplification" in sense)
        return not (kind in ("figure", "protein", "exon") and getattr(self, kind))

    def take(self, kind: str, sense: str, text: str, joiner: str | None) -> None:
        match kind:
            case "name":
                self.between = joiner or "" if self.names else ""
                self.names.append(sense)
                self.has_own_name = True
                self.origin = "germline" if text.startswith("gB") else self.origin
            case "change" | "partner":
                change = sense.lstrip("+-") or "fusion"
                self.is_in_doubt |= (
                    self.change not in (*_GENERAL, change) and change not in _GENERAL
                )
                self.change = change if self.change in _GENERAL else self.change
                if sense[:1] in ("+", "-"):
                    self._conclude("seen" if sense[0] == "+" and self.is_denied else sense[0])
            case "exon":
                self.exon, self.change = int(re.findall(r"\d+", text)[0]), sense or self.change
            case "protein":
                short = re.sub("[A-Z][a-z]{2}", lambda m: AMINO_ACIDS.get(m[0], m[0]), text)
                self.protein = re.sub(r"^p\.\(?|(?<=\d)X$", "", short).replace("Codon", "codon")
            case "result":
                self._conclude(sense)
            case "denial" | "others":
                self.denial = sense or kind
            case "origin":
                self.origin = "" if self.origin not in ("", sense) else sense
            case "activating" | "pathogenic":
                setattr(self, kind, True)
            case "scale":
                self.scale = sense
            case "figure":
                self.figure = text.lower()
            case _:
                self.whole = sense or text
                self.prefix = (
                    found[0]
                    if kind == "tnm" and (found := re.match("y?[cp]", text.lower()))
                    else ""
                )
        self.kind = kind

    def _conclude(self, result: str) -> None:
        result = {"+": "yes", "-": "no"}.get(result, result)
        self.is_in_doubt |= {self.result, result} in ({"no", "yes"}, {"high", "no"}, {"no", "seen"})
        self.result = self.result if result in ("seen", "yes") and self.result else result

    def only_restates(self, head: "Entry | None") -> bool:
        """As an abbreviation in brackets does, or a method."""
        says_more = self.change or self.protein or self.exon or self.figure or self.is_whole
        is_same = head is not None and self.names in ([], head.names[-1:])
        return is_same and not (says_more or self.result or self.origin)

    def hand_to(self, head: "Entry | None") -> None:
        if head:
            head.scale = self.scale or head.scale
            head.pathogenic |= self.pathogenic

    def follow(self, other: "Entry") -> None:
        """Takes the "no" of "no measurable disease", and the "c" of "cT2N0"."""
        self.prefix = self.prefix or other.prefix * (self.kind == "tnm")
        if other.denial is not None and not other.names and self.joiner in ("", "or"):
            self.denial = other.denial
            self.is_in_doubt = self.whole != "measurable disease"
        elif other.denial is not None and self.joiner != ",":
            self.is_in_doubt = True

    def inherit(self, earlier: list["Entry"], later: list["Entry"], before: "Entry | None") -> None:
        """Takes the name that it leaves unsaid: "HER2 2+, FISH negative", "EGFR del19 or L858R"."""
        is_specific = bool(self.protein or self.exon)
        source = self.head or next((each for each in reversed(earlier) if not each.head), None)
        source = earlier[-1] if earlier and earlier[-1].head is self.head else source
        if hotspot := _HOTSPOTS.match(self.protein):
            self.names = [hotspot.lastgroup or ""]
        elif (
            source
            and source.names
            and (
                is_specific
                or self.change
                or self.scale
                or self.figure
                or self.result == "overexpressed"
            )
        ):
            self.names, self.between = source.names, source.between
            self.origin = self.origin or source.origin
            # HER2 is scored on more than a tenth of the cells.
            source.is_in_doubt |= self.names == ["HER2"] and bool(
                re.fullmatch(r"<.*%|(?:\d|10) ?%", self.figure)
            )
            self.scale = self.scale or (source.scale if self.figure else "")
            if self.protein and self.joiner in ("or", "/") and not self.change:
                self.activating = source.activating
        elif is_specific and not earlier and later:
            self.names = next((each.names for each in later if each.has_own_name), [])
        elif before and (before.names, self.scale) in _GOES_ON and not earlier:
            self.names, self.start = before.names, before.start
        elif source:
            # A result that stands apart may be its neighbour's: "EGFR mutation, negative".
            is_opposite = self.result == "yes" and source.is_denied
            source.is_in_doubt |= is_opposite or self.result in ("no", "low")


_GOES_ON = ((["HER2"], "ISH"), (["HER2"], "IHC"), (["PD-L1"], "TPS"), (["PD-L1"], "CPS"))


def _sort(name: str) -> str:
    if name in REPAIR_PROTEINS:
        return "repair"
    return "marker" if name in GENES or name in RECEPTORS else ""


def traits_of(entry: Entry, is_chart: bool) -> Iterator[Trait]:
    is_contrary = entry.denial is not None and (entry.result not in ("", "seen") or entry.figure)
    is_unanswered = entry.needs_a_result and not (entry.result or entry.figure or entry.is_whole)
    # "No KRAS" may be no result for it.
    is_unanswered |= entry.denial == "denial" and not (
        entry.change or entry.protein or entry.exon or entry.is_whole
    )
    if entry.is_in_doubt or is_contrary or is_unanswered:
        return
    if entry.is_whole:
        yield _whole(entry)
    elif entry.names and entry.names[0] in REPAIR_PROTEINS:
        is_lost = entry.result == "unstable"
        are_kept = entry.result == "stable" and len(set(entry.names)) == len(REPAIR_PROTEINS)
        if (is_lost or are_kept) and not entry.change:
            yield Trait(marker=UNSTABLE, present=is_lost)
    elif _is_said_of_each(entry, is_chart):
        for name in entry.names:
            is_altered = name == "HER2" and (entry.protein or entry.exon or entry.change)
            if name in GENES or is_altered:
                yield from _of_a_gene(entry, "ERBB2" if is_altered else name, is_chart)
            elif not (entry.change or entry.protein or entry.exon) or entry.scale == "ISH":
                yield from _of_a_marker(entry, name, is_chart)


def _is_said_of_each(entry: Entry, is_chart: bool) -> bool:
    if len(entry.names) < 2 or entry.denial is not None:
        return True
    if not is_chart:
        return not entry.protein
    if entry.protein or entry.exon or (entry.figure and entry.between == ","):
        return False
    are_receptors = set(entry.names) <= set(RECEPTORS) and entry.between != "or"
    return entry.is_denied or are_receptors or entry.between == "and"


def _whole(entry: Entry) -> Trait:
    if entry.kind == "whole":
        return Trait(
            marker=entry.whole.lstrip("-"),
            present=not (entry.whole.startswith("-") or entry.is_denied),
        )
    marker = re.findall("[TNM]", entry.whole)[0] if entry.kind == "tnm" else "stage"
    said = re.sub(r"\w+AL |\w+IC |STAGES?|TO|\bY?[CP]", "", entry.whole.upper())
    steps = [
        (int(step) if step.isdigit() else STAGES.index(step) + 1, " ABCD".index(letter or " "))
        for step, letter in re.findall(r"(IV|I{1,3}|\d)([A-D]?)", said)
    ]
    (low, first), (high, last) = steps[0], steps[-1]
    ends = (10 * low + first) / 10, (10 * high + (last or 9) + 1) / 10
    span = Interval(low=min(ends), high=max(ends), high_open=True)
    return Trait(marker=marker, range=span, prefix=entry.prefix * (marker != "M"))


def _of_a_gene(entry: Entry, gene: str, is_chart: bool) -> Iterator[Trait]:
    # In "negative for ALK and BRAF V600E", the variant is only the last gene's.
    is_own = entry.denial is None or len(entry.names) < 2 or gene == entry.names[-1]
    protein, exon = (entry.protein, entry.exon) if is_own else ("", None)
    change, present = entry.change, not entry.is_denied
    if entry.figure or entry.result not in ("", *_SIGNS):
        return
    if not (change or protein or exon or entry.result or entry.denial is not None):
        return
    if is_chart and present and not (entry.pathogenic or entry.activating):
        is_called_so = change == "mutation" or entry.result == "yes"
        if change == "variant" or (gene in _OFTEN_BENIGN and not is_called_so):
            return
    if change in ("", "variant"):
        change = "mutation" if change or protein or exon else GENES[gene]
        change = change or ("alteration" if entry.denial is not None else "")
    if not change or (entry.scale == "IHC" and gene not in ("ALK", "ROS1") and not protein):
        return
    if entry.scale == "ISH" and change == "mutation":
        return
    if (gene, change) == ("ERBB2", "amplification"):
        yield Trait(marker="HER2 ISH", present=present)
        return
    first, *others = protein.split("/")
    for each in (first, *(first[:-1] + other for other in others)):
        said = {"marker": gene, "present": present, "change": change, "exon": exon, "protein": each}
        yield Trait.model_validate(said | {"origin": entry.origin, "activating": entry.activating})


def _of_a_marker(entry: Entry, name: str, is_chart: bool) -> Iterator[Trait]:
    result = "no" if entry.denial is not None else entry.result
    if entry.figure:
        if (scored := _scored(entry, name)) is None:
            return
        yield scored
        if not is_chart:
            return
    if name == "TMB" and result in ("high", "low") and not entry.figure:
        low, high = Interval(high=_HIGH_BURDEN, high_open=True), Interval(low=_HIGH_BURDEN)
        yield Trait(marker=name, range=high if result == "high" else low)
    elif (name, result) == ("HER2", "low"):
        yield Trait(marker="HER2-low")
    elif (present := _RESULTS.get(name, {}).get(result)) is not None:
        marker = "HER2 ISH" if (name, entry.scale) == ("HER2", "ISH") else name
        yield Trait(marker=UNSTABLE if name in ("MSI", "MMR") else marker, present=present)


def _scored(entry: Entry, name: str) -> Trait | None:
    figure, is_a_share = entry.figure, "%" in entry.figure
    numbers = [float(each) for each in re.findall(r"\d+(?:\.\d+)?", figure)]
    if (
        name == "HER2"
        and entry.scale != "ISH"
        and re.fullmatch(r"(?:[>≥]=? ?)?(?:0|[0-3]\+)", figure)
    ):
        marker = "HER2 IHC"
    elif name == "PD-L1" and (entry.scale in ("TPS", "CPS") or is_a_share) and "+" not in figure:
        marker = "PD-L1 CPS" if entry.scale == "CPS" else "PD-L1 TPS"
    elif (name in ("ER", "PR", "HR") and is_a_share) or (name == "TMB" and not is_a_share):
        marker = name
    else:
        return None
    is_open = not re.search("[=≤≥]|equal|least| or ", figure)
    if re.search("[>≥]|least|more|greater|higher", figure):
        return Trait(marker=marker, range=Interval(low=numbers[0], low_open=is_open))
    if re.search("[<≤]|less", figure):
        return Trait(marker=marker, range=Interval(high=numbers[0], high_open=is_open))
    return Trait(marker=marker, range=Interval(low=min(numbers), high=max(numbers)))
