"""Decides whether two records are of one publication, and says why."""

from dataclasses import dataclass
from typing import Literal

from vouchline_shared.prose import joined
from vouchline_workflows.research.literature.duplicates import agreement
from vouchline_workflows.research.literature.duplicates.agreement import Titles, equal
from vouchline_workflows.research.literature.duplicates.traits import Traits

# Shorter titles recur, as "Editorial" and "Letter to the editor" do.
_TELLING_TITLE = 30
_TITLES = {"same": "title", "extended": "title but for added words"}


@dataclass(frozen=True)
class Verdict:
    outcome: Literal["same", "doubtful", "apart"]
    why: str = ""
    # How many fields agree.
    weight: int = 0
    # If so, no chain of other records may join the two.
    contradicts: bool = False


class Comparison:
    def __init__(self, a: Traits, b: Traits) -> None:
        self.a, self.b = a, b
        self.title: Titles = agreement.titles(a, b)
        self.doi, self.pmid = equal(a.doi, b.doi), equal(a.pmid, b.pmid)
        self.authors, self.journal = agreement.authors(a, b), agreement.journals(a, b)
        self.year, self.volume = equal(a.year, b.year), equal(a.volume, b.volume)
        self.issue, self.pages = equal(a.issue, b.issue), agreement.pages(a, b)
        self.years_apart = abs(a.year - b.year) if a.year and b.year else 0
        self.is_telling = min(len(a.title), len(b.title)) >= _TELLING_TITLE
        # Meeting abstracts and letters share a page, but never a run of pages.
        self.same_run = (a.first_page, a.last_page) == (
            b.first_page,
            b.last_page,
        ) and not _is_brief(a)

    def fields(self, agreeing: bool) -> list[str]:
        found = {
            **{"DOI": self.doi, "PMID": self.pmid},
            _TITLES.get(self.title, "title") if agreeing else "title": (
                None if self.title == "missing" else self.title in _TITLES
            ),
            **{"authors": self.authors, "year": self.year, "journal": self.journal},
            **{"volume": self.volume, "issue": self.issue, "pages": self.pages},
        }
        return [name for name, agrees in found.items() if agrees is agreeing]

    def verdict(
        self, outcome: Literal["same", "doubtful"], contradicts: bool = False, but: str = ""
    ) -> Verdict:
        same, different = self.fields(True), self.fields(False)
        but = but or (f"different {joined(different)}" if different else "")
        if outcome == "doubtful" and not but:
            but = "too little else to go by"
        why = f"Same {joined(same)}{f', but {but}' if but else ''}."
        return Verdict(
            outcome, why, len(same) - len(different) + 5 * bool(self.doi or self.pmid), contradicts
        )


def judge(a: Traits, b: Traits) -> Verdict:
    pair = Comparison(a, b)
    if kinds := _different_kinds(pair):
        is_in_one_place = pair.pages and pair.volume and pair.authors and pair.title in _TITLES
        if (
            pair.doi
            or pair.pmid
            or is_in_one_place
            or (kinds.endswith("preprint") and _looks_alike(pair))
        ):
            return pair.verdict("doubtful", True, kinds)
        return Verdict("apart", contradicts=True)
    if pair.doi is False or pair.pmid is False:
        if pair.doi or pair.pmid or (_looks_alike(pair) and not _is_elsewhere(pair)):
            is_one = pair.pmid and pair.title == "same"
            return pair.verdict("same") if is_one else pair.verdict("doubtful", True)
        return Verdict("apart", contradicts=True)
    if pair.doi or pair.pmid:
        return (
            pair.verdict("same") if _bears_out_identifier(pair) else pair.verdict("doubtful", True)
        )
    if _is_same(pair):
        return pair.verdict("same")
    contradicts = (
        _is_elsewhere(pair)
        or pair.pages is False
        or pair.years_apart > 1
        or (not pair.same_run and (pair.authors is False or pair.title in ("altered", "different")))
    )
    if _is_doubtful(pair):
        return pair.verdict("doubtful", contradicts)
    return Verdict("apart", contradicts=contradicts)


def _different_kinds(pair: Comparison) -> str:
    a, b = pair.a, pair.b
    if pair.pmid and pair.title != "different":
        return ""
    # One database may leave "Erratum:" out of a title.
    is_one_item = (
        pair.doi and pair.pages and pair.title == "same" and "an erratum" in (a.notice, b.notice)
    )
    if a.notice != b.notice and a.title and b.title and not is_one_item:
        return f"only one is {a.notice or b.notice}"
    if a.part != b.part and ((a.part and b.part) or not (pair.doi or pair.same_run)):
        return "they are different parts"
    if a.is_preprint != b.is_preprint and not pair.doi:
        journal_side = b if a.is_preprint else a
        return "only one is a preprint" if journal_side.journal or journal_side.doi else ""
    if a.is_meeting_abstract != b.is_meeting_abstract and not pair.doi and not pair.pages:
        return "only one is a conference abstract"
    return ""


def _bears_out_identifier(pair: Comparison) -> bool:
    """A book's chapters share a DOI, and so do a supplement's abstracts."""
    if pair.title in ("same", "missing"):
        return (
            pair.authors is not False
            or bool(pair.pmid)
            or (pair.is_telling and pair.pages is not False)
            or pair.same_run
        )
    if pair.title == "extended" and pair.authors is not False and pair.pages is not False:
        return bool(pair.pmid or pair.pages or (pair.authors and pair.journal))
    is_translation = pair.a.is_translated or pair.b.is_translated
    return bool(
        pair.authors
        and (
            pair.pmid
            or (pair.same_run and pair.volume and (is_translation or pair.title == "altered"))
        )
    )


def _is_same(pair: Comparison) -> bool:
    if pair.years_apart > 1:
        return pair.title == "same" and bool(pair.authors and pair.volume and pair.same_run)
    is_in_volume = bool(pair.volume or (pair.journal and pair.year and pair.volume is None))
    is_in_place = bool(pair.pages) and (
        is_in_volume or bool(pair.same_run and (pair.journal or pair.year))
    )
    if pair.title == "same":
        return _is_same_given_title(pair, is_in_place)
    if not is_in_place or pair.authors is False:
        return False
    if pair.title == "extended":
        return bool(pair.authors or pair.same_run)
    if pair.title == "different":
        is_translation = pair.a.is_translated or pair.b.is_translated
        return bool(is_translation and pair.authors and pair.same_run and pair.volume and pair.year)
    return bool(pair.authors and pair.same_run and is_in_volume)


def _is_same_given_title(pair: Comparison, is_in_place: bool) -> bool:
    if pair.authors is False:
        return is_in_place and pair.is_telling and pair.same_run
    if is_in_place:
        return bool(pair.authors or pair.is_telling or pair.journal)
    if pair.volume is False or pair.issue is False:
        return False
    if pair.journal is False or pair.pages is False:
        # One slip is believed where everything else agrees.
        agrees = pair.is_telling and pair.authors and pair.year and pair.volume
        return bool(
            agrees and (pair.pages is not False or (pair.journal and _may_be_mispaged(pair)))
        )
    if not pair.is_telling:
        return bool(pair.authors and pair.year and (pair.journal or pair.volume))
    if pair.authors is None:
        return bool(pair.year and (pair.journal or agreement.abstracts(pair.a, pair.b)))
    if pair.year is False:
        # Online first, and then in an issue.
        return bool(pair.journal and (pair.volume or not (pair.a.issue and pair.b.issue)))
    return bool(pair.year or pair.journal or agreement.abstracts(pair.a, pair.b))


def _may_be_mispaged(pair: Comparison) -> bool:
    """Unlike a paper and its meeting abstract, or two papers of a series."""
    a, b = pair.a, pair.b
    overlap = a.first_page <= b.last_page and b.first_page <= a.last_page
    return overlap or (_is_brief(a) and _is_brief(b))


def _is_brief(each: Traits) -> bool:
    return abs(each.last_page - each.first_page) < 2


def _looks_alike(pair: Comparison) -> bool:
    return pair.title in _TITLES and pair.is_telling and pair.authors is not False


def _is_elsewhere(pair: Comparison) -> bool:
    return [pair.journal, pair.volume, pair.pages].count(False) > 1


def _is_doubtful(pair: Comparison) -> bool:
    if _is_elsewhere(pair) or pair.years_apart > 1:
        return False
    if pair.title == "same":
        return _looks_alike(pair) or bool(pair.authors or (pair.pages and pair.volume))
    if pair.pages and pair.volume and pair.authors is not False:
        return pair.title != "different" or pair.same_run
    is_nearby = pair.journal is not False and pair.pages is not False and pair.volume is not False
    return bool(pair.title != "different" and pair.authors and is_nearby and pair.year)
