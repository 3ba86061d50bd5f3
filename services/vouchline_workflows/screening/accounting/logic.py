"""Marks an outline's logic: what is denied, what is a condition, and what each comma means."""

import re
from itertools import pairwise

from vouchline_workflows.screening.accounting.pieces import Conjunction, Group, Item, Kind, Piece
from vouchline_workflows.screening.accounting.wording import BOTH

OPEN_A_LIST = (Kind.COLON, Kind.EXAMPLES, Kind.DEFINED, Kind.EXCEPT)

# After a value, only these add to the demand. Other links say whom it binds.
_ADD_TO_A_VALUE = ("despite", "without", "on")
_SAY_WHO = ("with", "who", "whose", "that", "which", "without")
_SAY_FOR_WHOM = ("for", "in", "in the")
_PARTICIPLES = ("on", "treated", "taking", "receiving", "using", "not", "without", "never")
_VERBS = ("has", "have", "with", "who")
_SHOWN_BY_A_VALUE = re.compile("hyper|hypo|emia|penia|diabet|obes|renal|kidney|hepatic|liver|heart")


def mark_logic(
    group: Group,
    denial: Piece | None = None,
    tail: Piece | None = None,
    is_condition: bool = False,
) -> None:
    """A denial reaches to the next one, or to the next verb: "no A or B, and has C"."""
    if group.link is Kind.EXCEPT:
        denial = tail = None
    outer = denial
    for item in group.items:
        if item.pieces and _opens_a_clause(item.pieces[0]) and not item.is_joined_by(Kind.OR):
            denial = outer
        denial = _mark_item(item, denial, tail, is_condition)
        if group.link in (Kind.LINE, Kind.STOP) or (denial and denial.words == "non"):
            denial = outer
    if len(group.items) > 1:
        _conjoin(group)


def _opens_a_clause(first: Piece) -> bool:
    return first.kind in (Kind.MUST, Kind.PERSON) or first.words in _VERBS or first.subject == "age"


def _mark_item(
    item: Item, denial: Piece | None, tail: Piece | None, is_condition: bool
) -> Piece | None:
    """Returns the denial that holds at its end."""
    head: Piece | None = None
    parts: list[Piece | Group] = [*item.pieces, *item.groups]
    for part in sorted(parts, key=_start) if item.pieces and item.groups else parts:
        is_after_a_value = head is not None and head.subject == "measurement"
        if isinstance(part, Group):
            is_a_sex = [piece.subject for piece in part.all_pieces] == ["sex"]
            says_who = is_after_a_value and (part.link is Kind.EXCEPT or is_a_sex)
            mark_logic(part, denial, tail, is_condition or says_who)
            continue
        if (
            denial
            and denial.words == "non"
            and item.pieces[item.pieces.index(part) - 1] is not denial
        ):
            denial = None
        if part.kind in (Kind.NOT, Kind.WASHOUT):
            denial = part
        if part.words == "outside" and head:
            head.denied_by = part
        if part.kind is Kind.MUST:
            _mark_subject(part)
            tail = None
        elif head and _opens_a_tail(part, head):
            tail = tail or part
        elif part.kind is Kind.IF or (tail is None and _opens_a_condition(part, head)):
            is_condition = True
        part.denied_by, part.narrows_from = denial, tail
        part.is_condition = is_condition and (part.subject != "measurement" or item.has(Kind.IF))
        is_a_bound = part.kind is Kind.FIGURE and head is None and item.group.link is Kind.OPEN
        head = part if part.subject or is_a_bound else head
    return denial


def _start(part: Piece | Group) -> float:
    first = part if isinstance(part, Piece) else next(iter(part.all_pieces), None)
    return first.start if first else float("inf")


def _mark_subject(must: Piece) -> None:
    """In "patients with gout must have a urate under 6", gout says whom the demand binds."""
    for earlier in must.item.pieces[: must.item.pieces.index(must)]:
        earlier.is_condition |= earlier.subject != "measurement"
        earlier.narrows_from = None


def _opens_a_tail(link: Piece, head: Piece) -> bool:
    if head.subject in ("condition", "treatment"):
        # "Gout in the foot" is the patient's, but "gout in kinsmen" is not.
        return (link.kind is Kind.LINK and link.words != "in") or link.words in _ADD_TO_A_VALUE
    return link.words in (_SAY_WHO if head.subject in ("age", "sex") else _ADD_TO_A_VALUE)


def _opens_a_condition(link: Piece, head: Piece | None) -> bool:
    if link.kind is not Kind.LINK:
        return False
    if head is None:
        return link is link.item.pieces[0] and link.words in _SAY_FOR_WHOM
    if head.subject in ("age", "sex"):
        return link.words in _SAY_FOR_WHOM and link.item.group.link is Kind.OPEN
    return link.item.has(Kind.VALUE, Kind.FIGURE)


def _conjoin(group: Group) -> None:
    """A comma means what the conjunction after it means, unless a lead-in has said otherwise."""
    announced = _announced(group)
    if group.link in (Kind.LINE, Kind.STOP):
        is_linked = any(map(_is_linked_by_or, group.items))
        for item in group.items:
            item.conjunction = announced or ("or" if is_linked else "list")
        return
    following: Conjunction = "list"
    for before, item in reversed(list(pairwise(group.items))):
        if any(joiner.words == BOTH for joiner in item.joiners):
            item.conjunction = following = "and"
        elif item.is_joined_by(Kind.OR):
            item.conjunction = following = "list" if _is_a_slash_in_a_name(before, item) else "or"
        elif item.is_joined_by(Kind.AND):
            item.conjunction = following = announced or _meaning_of_and(before, item)
        elif not announced and _may_say_more(before, item):
            item.conjunction = "and"
        else:
            is_closed = following == "or" and _is_before_a_shared_value(before, item)
            item.conjunction = announced or ("list" if is_closed else following)


def _subjects(*items: Item) -> set[str]:
    return {piece.subject for item in items for piece in item.pieces if piece.subject}


def _is_a_slash_in_a_name(before: Item, item: Item) -> bool:
    """ "ALT/AST < 80" asks for both, and "ALT/AST > 80" forbids either."""
    is_a_slash = all(joiner.words == "/" for joiner in item.joiners)
    return is_a_slash and "measurement" in _subjects(before, item)


def _meaning_of_and(before: Item, item: Item) -> Conjunction:
    """It only lists when it closes a run of commas, is denied, or joins things of one sort."""
    if before.has(Kind.PERSON) and item.has(Kind.PERSON) and not item.has(Kind.MUST):
        return "or"  # Two groups of people.
    others = (Kind.COMMA, Kind.SEMICOLON, Kind.OR)
    denial = item.all_pieces[0].denied_by if item.all_pieces else None
    are_two_values = before.has(Kind.VALUE) and item.has(Kind.NAME)
    only_lists = (
        any(each.is_joined_by(*others) for each in item.group.items)
        or (denial is not None and denial.item is not item)
        or (len(_subjects(before, item)) <= 1 and not are_two_values)
    )
    return "list" if only_lists else "and"


def _may_say_more(before: Item, item: Item) -> bool:
    """Whether it may go on about the name before its comma: "anemia, hemoglobin < 8"."""
    names = [piece for piece in before.pieces if piece.subject == "condition"]
    if not names or before.has(Kind.VALUE) or not item.pieces or names[-1].denied_by:
        return False
    if item.pieces[0].words in _PARTICIPLES:
        return True
    if any(map(_is_a_value, item.pieces)):
        return before.at == 0 or bool(_SHOWN_BY_A_VALUE.search(names[-1].words))
    return len(item.group.items) == 2 and bool(_subjects(item) - {"condition"})


def _is_a_value(piece: Piece) -> bool:
    return piece.kind is Kind.VALUE and piece.subject == "measurement"


def _is_before_a_shared_value(before: Item, item: Item) -> bool:
    """In "bilirubin < 2, ALT or AST < 90", the "or" doesn't close the list."""
    *_, last_but_one, last = item.group.items
    is_shared = last.has(Kind.VALUE) != last_but_one.has(Kind.VALUE)
    return is_shared and before.has(Kind.VALUE, Kind.FIGURE) and item.has(Kind.NAME)


def _is_linked_by_or(statement: Item) -> bool:
    """Whether a line or a sentence starts or ends with "or"."""
    inner = statement.groups[0]
    if inner.link is Kind.STOP:
        return any(map(_is_linked_by_or, inner.items))
    first, last = inner.items[0], inner.items[-1]
    return first.is_joined_by(Kind.OR) or (last.is_joined_by(Kind.OR) and not last.all_pieces)


def _announced(group: Group) -> Conjunction | None:
    host = group.host
    if group.link is Kind.LINE and host and not host.pieces and host.group.link in OPEN_A_LIST:
        group, host = host.group, host.group.host
    if group.link is Kind.EXAMPLES:
        return None if any(piece.kind is Kind.VALUE for piece in group.all_pieces) else "or"
    for piece in host.pieces if host and group.link in (Kind.COLON, Kind.LINE) else ():
        if piece.kind is Kind.FOLLOWING and re.match("all|both|each", piece.words):
            return "and"
        if piece.kind is Kind.FOLLOWING and re.match("any|at|one|1|either", piece.words):
            return "or"
    return None
