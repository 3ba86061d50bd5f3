"""Finds the words that could govern a test, and that the test doesn't account for.

The search goes outwards: the test's own item, its list, the item that the list hangs on, and so on
to the whole criterion. A word governs the test unless its place shows that it can't.
"""

from collections.abc import Iterable, Iterator

from vouchline_clinical.terms.vocabulary import Terms
from vouchline_workflows.screening.accounting import places
from vouchline_workflows.screening.accounting.ellipses import sharing_words_with
from vouchline_workflows.screening.accounting.harmless import Place, lacks_grounds
from vouchline_workflows.screening.accounting.labels import may_gloss_the_denial
from vouchline_workflows.screening.accounting.pieces import Group, Item, Kind, Piece
from vouchline_workflows.screening.accounting.reading import LIFTS, LOGIC, Reading

_TIMES = (Kind.WINDOW, Kind.LASTING, Kind.WASHOUT)
_BOUNDS = (Kind.FIGURE, Kind.VALUE)
# After a name, these are that item's own.
_CLOSE_AN_ITEM = (*_TIMES, Kind.OF_A_VALUE, Kind.OF_A_TREATMENT)
_NOT_WHOLLY_READ = (Kind.UNREAD, Kind.FIGURE, *LIFTS)
_RUN_ON = (Kind.UNREAD, Kind.NARROWS, *LIFTS)
# Where the cancers that protocols except are found. Naming it only narrows the exception.
_SITES_OF_EXCEPTIONS = ("skin", "cervix")


class Scope:
    def __init__(self, reading: Reading, terms: Terms) -> None:
        self._reading = reading
        self._claim, self._own = reading.claim, reading.own
        self._terms = terms

    def doubts(self) -> Iterator[Piece]:
        reading, own = self._reading, self._own
        if (
            not reading.has_its_sign()
            or lacks_grounds(self._claim, reading.holds, own.item)
            or may_gloss_the_denial(self._claim.test, own, self._terms)
            or places.describes_a_finding(own)
        ):
            yield own
        if reading.holds and (neighbour := sharing_words_with(self._claim, own, self._terms)):
            yield neighbour
        inner: Group | None = None
        for item in own.item.outwards():
            yield from self._in_its_item(item, inner)
            for other in item.group.items:
                if other is not item and other.all_pieces:
                    yield from self._in_another_item(item, other)
            inner = item.group

    def _in_its_item(self, item: Item, inner: Group | None) -> Iterator[Piece]:
        """`inner` is the list on this item that holds the test, unless the item itself does."""
        reading = self._reading
        link = inner.link if inner else None
        if link is Kind.EXCEPT and not reading.rules_out:
            return  # Whoever comes under an exception is spared, whatever it is an exception to.
        for piece in item.pieces:
            is_a_label = inner is not None and piece.start < self._own.start
            if is_a_label and link is Kind.EXAMPLES and self._stands_for(piece):
                continue
            is_left_out = piece.subject and piece not in reading.company
            if is_left_out and link is Kind.COLON and reading.rules_out:
                # The label may say whom the rest is for.
                yield from () if item.has(Kind.FOLLOWING) else [piece]
            yield from reading.unaccounted([piece], Place.LABEL if is_a_label else Place.BESIDE)
        for group in item.groups:
            if group is not inner:
                yield from self._in_a_group(group)

    def _stands_for(self, label: Piece) -> bool:
        """An example stands for its label only if it is a kind of it."""
        item = self._own.item
        if label.kind is Kind.NARROWS:
            # "Significant heart disease, such as a stroke within a month" says what is significant.
            return bool(getattr(self._claim.test, "within", None)) or item.has(Kind.VALUE)
        classes = label.concepts if self._reading.holds else set()
        if label.kind is Kind.UNREAD:
            words = " ".join(each.words for each in label.item.pieces if each.kind is Kind.UNREAD)
            named = self._terms.named(words, "condition")
            classes = {named.id} if named else set()
        names = (piece for piece in item.pieces if piece in self._reading.company)
        return any(self._is_a_kind_of(name, classes) for name in names)

    def _is_a_kind_of(self, name: Piece, classes: set[str]) -> bool:
        return any(self._terms.is_a(one, other) for one in name.concepts for other in classes)

    def _in_a_group(self, group: Group) -> Iterator[Piece]:
        """Brackets, examples, an exception or a list that hangs on the test's item."""
        reading, pieces = self._reading, group.all_pieces
        if reading.is_for_others(pieces):
            yield from reading.unaccounted_for_others(pieces)
        elif not pieces:
            # What it announces is missing, so it may only be a heading.
            yield from () if group.link is Kind.OPEN else [self._own]
        elif places.is_an_exception(group):
            yield from self._in_an_exception(group)
        elif group.link is Kind.EXAMPLES:
            yield from self._in_examples(group)
        elif reading.rules_out and not reading.holds and places.follows_a_label(group):
            yield self._own  # "Women: hemoglobin over 11" doesn't demand a woman.
        elif any(piece in reading.company for piece in pieces):
            return  # The tests that read it are searched for themselves.
        elif group.items[0].is_joined_by(Kind.OR) and not self._own.item.has(*_TIMES):
            # "(or gout)" only adds to it, but "(or 5 half-lives)" may shorten a window.
            yield from (piece for piece in pieces if not reading.holds or piece.kind in LIFTS)
        else:
            yield from reading.unaccounted(pieces)

    def _in_examples(self, group: Group) -> Iterator[Piece]:
        """ "Heart disease, such as an infarction within a month" doesn't mean any heart disease."""
        yield from (piece for piece in group.all_pieces if piece.kind in LIFTS)
        for item in group.items if self._reading.holds or not self._claim.is_a_finding else ():
            for inner in filter(places.is_an_exception, item.groups):
                yield from self._in_an_exception(inner)
            may_be_a_remark = item.is_last and item.at and not item.is_joined_by(Kind.AND, Kind.OR)
            if not self._is_a_plain_name(item) or (may_be_a_remark and not group.is_bracketed):
                yield from self._reaching(item.all_pieces, Place.BESIDE)

    def _is_a_plain_name(self, item: Item) -> bool:
        """Whether it only names something, and so limits no other item. "Asthma flaring" may."""
        if not places.has_only_nouns(item):
            return False
        words = " ".join(piece.words for piece in item.all_pieces)
        return all(words[mention.end :] == "" for mention in self._terms.mentions(words))

    def _in_an_exception(self, group: Group) -> Iterator[Piece]:
        reading, claim = self._reading, self._claim
        if not reading.rules_out and not (claim.is_a_finding and reading.holds):
            # It can only help the patient, unless it brings a bound of its own.
            yield from () if claim.is_a_finding else filter(_may_set_a_bound, group.all_pieces)
            return
        if any(piece in reading.company for piece in group.all_pieces):
            return
        for item in places.phrases(group):
            said = [p for p in item.all_pieces if p.kind not in (*LOGIC, Kind.ALLOWED)]
            cut = next((piece for piece in said if piece in claim.exceptions), None)
            if cut is None or (cut.denied_by and cut.denied_by.words == "non"):
                yield from said
                continue
            # Words before its name narrow the exception. Those after it may be the whole rule's.
            yield from (p for p in said if p.kind in _TIMES and not reading.is_harmless(p))
            yield from reading.unaccounted(
                piece
                for piece in said[said.index(cut) :]
                if piece not in claim.exceptions and piece.words not in _SITES_OF_EXCEPTIONS
            )

    def _in_another_item(self, item: Item, other: Item) -> Iterator[Piece]:
        reading = self._reading
        is_a_statement = item.group.link in (Kind.LINE, Kind.STOP)
        if reading.is_for_others(other.all_pieces):
            yield from reading.unaccounted_for_others(other.all_pieces)
        elif is_a_statement and places.is_an_exception(other.groups[0]):
            yield from self._in_an_exception(other.groups[0])
        elif not any(value in other.all_pieces for value in self._claim.values):
            missing = reading.missing_from(other)
            if missing and not reading.can_do_without(missing, item, other):
                yield missing
            if is_a_statement:
                yield from self._in_another_statement(item, other)
            elif other.at < item.at:
                yield from self._reaching_forward(other, item)
            else:
                yield from self._reaching_back(item, other)

    def _in_another_statement(self, item: Item, other: Item) -> Iterator[Piece]:
        """Any sentence that isn't wholly read may lift the others. A list's line must say so."""
        reading, pieces = self._reading, other.all_pieces
        if not reading.rules_out:
            return
        if other.at < item.at and places.ends_open(other):
            yield pieces[0]
        if item.group.link is Kind.LINE:
            yield from (piece for piece in pieces[:1] if piece.kind in LIFTS)
            return
        if self._claim.is_reproductive and places.asks_for_a_precaution(other):
            return
        concepts = {concept for name in self._claim.names for concept in name.concepts}
        for piece in pieces:
            may_define_it = piece.kind is Kind.VALUE and self._own.subject == "condition"
            is_about_it = may_define_it or self._is_a_kind_of(piece, concepts)
            if piece.kind in _NOT_WHOLLY_READ or (is_about_it and piece not in reading.company):
                yield piece
        if not any(piece.subject for piece in pieces):
            yield from reading.unaccounted(pieces)

    def _reaching_forward(self, earlier: Item, item: Item) -> Iterator[Piece]:
        """Any unread word in an earlier item may open a scope that runs on: "at risk of A or B"."""
        claim, head, is_afresh = self._claim, earlier.head, places.starts_afresh(item)
        for group in earlier.groups:
            starts = [piece.start for piece in group.all_pieces]
            is_after_a_name = head is not None and all(start > head.start for start in starts)
            is_apart = group.link is not Kind.OPEN or claim.stands_alone or is_afresh
            is_its_own = is_after_a_name and (is_apart or places.is_an_exception(group))
            kinds = (Kind.CAVEAT,) if is_its_own else (Kind.CAVEAT, Kind.UNREAD)
            pieces = (piece for piece in group.all_pieces if piece.kind in kinds)
            yield from (piece for piece in pieces if not self._reading.is_harmless(piece))
        if claim.is_reproductive and places.plans_a_pregnancy(earlier):
            return
        if claim.values and item.has(Kind.NAME) and places.is_a_value_by_itself(earlier):
            return
        is_unqualified = claim.stands_alone or places.leaves_behind(item, earlier)
        for piece in earlier.pieces:
            is_after_its_name = head is not None and piece.start > head.start
            if not (
                (piece.kind in _CLOSE_AN_ITEM and (is_after_its_name or claim.stands_alone))
                or (piece.kind is Kind.NARROWS and is_unqualified)
                or (piece.kind not in _RUN_ON and is_afresh)
            ):
                yield from self._reaching([piece], Place.EARLIER)

    def _reaching_back(self, item: Item, later: Item) -> Iterator[Piece]:
        """The words after a later item's name may be the whole list's: "A or B if severe"."""
        claim, head = self._claim, later.head
        is_new = places.is_a_new_statement(later)
        has_own_value = later.has(*_BOUNDS) and later.pieces[0].kind not in _BOUNDS
        is_apart = later.conjunction != "list" or has_own_value or is_new
        is_closed = claim.stands_alone and (is_apart or claim.is_reproductive)
        for group in () if is_new else later.groups:
            yield from self._in_a_later_group(group, later, is_closed)
        has_own_verb = is_new or (is_closed and later.conjunction != "list")
        yield from self._lifting(item, later, has_own_verb)
        if is_new and (places.is_set_off(later) or claim.stands_alone):
            return
        after = places.tail_of(later)
        is_an_alternative = has_own_value and later.conjunction == "or"
        may_share_a_tail = bool(claim.values and head and later.is_last)
        may_share_a_tail &= self._reading.rules_out or not is_an_alternative
        if is_closed and not may_share_a_tail:
            after = [p for p in after if p.kind is Kind.IF and not claim.is_reproductive]
        elif is_new and head:
            after = [piece for piece in after if piece.kind in _TIMES or piece.narrows_from]
        elif self._is_a_plain_name(later) and (not later.is_last or self._is_one_more_drug(later)):
            return
        if item.has(*_TIMES) or (item.has(Kind.VALUE) and not later.has(Kind.VALUE)):
            after = [piece for piece in after if piece.kind not in _TIMES]
        yield from self._reaching(after, Place.LATER)

    def _lifting(self, item: Item, later: Item, has_own_verb: bool) -> Iterator[Piece]:
        """The words that reach back even from an item that starts afresh."""
        for piece in later.pieces:
            is_its_verb = has_own_verb and piece.words in ("may", "can")
            if piece.kind in (Kind.ALLOWED, Kind.CAVEAT) and not is_its_verb:
                yield piece
        if later.head and self._may_make_an_exception(later, later.head):
            yield later.head
        if later.head and self._is_a_kind_of(self._own, later.head.concepts):
            # "Active cancer, or a history of cancer (except skin cancer)"
            for group in filter(places.is_an_exception, later.groups):
                yield from self._in_an_exception(group)
        kinds: tuple[Kind, ...] = ()
        if self._own.subject in ("age", "sex"):
            kinds = (Kind.PEOPLE,)  # "Men with gout and their female partners"
        elif getattr(self._claim.test, "timing", "") == "ever" and not places.is_dated(item):
            kinds = _TIMES if later.is_last else ()  # "Had surgery, or had a stroke within a month"
        yield from self._reaching((p for p in later.pieces if p.kind in kinds), Place.LATER)

    def _may_make_an_exception(self, later: Item, name: Piece) -> bool:
        """As in "cancer, save skin cancer" and "surgery in 4 weeks, minor surgery in 1 week"."""
        reading = self._reading
        if not (reading.rules_out and self._claim.is_a_finding) or name in reading.company:
            return False
        is_led_in = any(p.kind is Kind.UNREAD and p.start < name.start for p in later.pieces)
        if not self._is_a_kind_of(name, self._own.concepts):
            return is_led_in and later.conjunction == "list" and not later.is_joined_by(Kind.AND)
        windows = (piece for piece in later.pieces if piece.kind is Kind.WINDOW)
        has_another_window = self._own.item.has(Kind.WINDOW) and any(reading.unaccounted(windows))
        return is_led_in or has_another_window

    def _is_one_more_drug(self, last: Item) -> bool:
        """A list's last word may be shared, but "agent" changes no drug that stands before it."""
        is_a_drug = last.is_joined_by(Kind.OR) and last.all_pieces[-1].kind is Kind.OF_A_TREATMENT
        return is_a_drug and self._own.subject == "treatment"

    def _in_a_later_group(self, group: Group, later: Item, is_closed: bool) -> Iterator[Piece]:
        if places.is_an_exception(group) and (group.link is Kind.EXCEPT or not is_closed):
            if later.is_last and not self._claim.is_reproductive:
                yield from self._in_an_exception(group)
        elif group.link in (Kind.DEFINED, Kind.COLON) and not is_closed:
            yield from group.all_pieces  # It may define the whole list.
        elif group.link is Kind.EXAMPLES and later.is_last and not is_closed:
            # The window in "A or B, including C, within a year" may be the whole list's.
            kinds = _TIMES if places.is_set_off(later) else (*_TIMES, Kind.NARROWS)
            yield from self._reaching((p for p in group.all_pieces if p.kind in kinds), Place.LATER)
        elif group.link is Kind.OPEN and later.is_last and not is_closed:
            yield from self._reaching(group.all_pieces, Place.LATER)

    def _reaching(self, pieces: Iterable[Piece], place: Place) -> Iterator[Piece]:
        """Another item's names don't govern the test, but its other words may."""
        return self._reading.unaccounted((piece for piece in pieces if not piece.subject), place)


def _may_set_a_bound(piece: Piece) -> bool:
    """As in "unless on warfarin, in which case 2 to 3"."""
    is_a_number = piece.kind in _BOUNDS or piece.words[0].isdigit()
    return is_a_number or piece.kind in (Kind.MUST, Kind.IF) or piece.words in ("which", "then")
