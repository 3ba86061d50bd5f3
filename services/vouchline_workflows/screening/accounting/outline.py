"""Nests a criterion's pieces as lines, sentences, lists and brackets."""

from collections.abc import Iterator, Sequence

from vouchline_contracts.views.rules import CriterionKind
from vouchline_workflows.screening.accounting.logic import OPEN_A_LIST, mark_logic
from vouchline_workflows.screening.accounting.pieces import Group, Item, Kind, Piece

_JOINERS = (Kind.AND, Kind.OR, Kind.COMMA, Kind.SEMICOLON)
# A joiner after only these parts no items: "known or previous", "allergy or intolerance".
_LEADING = (
    *(Kind.LEAD, Kind.PERSON, Kind.PEOPLE, Kind.HISTORY, Kind.CURRENT, Kind.ALLERGY, Kind.LINK),
    *(Kind.NARROWS, Kind.MUST, Kind.NOT, Kind.TISSUE, Kind.OF_A_TREATMENT, Kind.WINDOW),
)
# After a comma, these carry on the item before it: "asthma, requiring steroids".
_CARRY_ON = (Kind.LINK, Kind.IF, Kind.WINDOW, Kind.LASTING, Kind.OPEN, Kind.EXCLUDED)
_RESULTS = (Kind.VALUE, Kind.POSITIVE, Kind.NEGATIVE)
_GRADES = {"nyha", "cancer_stage", "child_pugh_class"}
_FIRST_LEVEL = len("\n  * ")
# Whatever would open a list below this depth stays in its item, as a word that wasn't read.
_DEEPEST = 60


def outline(pieces: Sequence[Piece], kind: CriterionKind) -> None:
    """Gives each piece its place."""
    path = [(0, Group(Kind.LINE, None))]
    sentence: Group | None = None
    for depth, line in _lines(pieces):
        while len(path) > 1 and depth < path[-1][0]:
            path.pop()
        if depth > path[-1][0] and sentence:
            path.append((depth, _under(sentence)))
        sentences = _add_group(_add_item(path[-1][1], []), Kind.STOP)
        for words in list(_sentences(line)) or [[]]:
            sentence = _sentence(_add_item(sentences, []), words, kind)
    mark_logic(path[0][1])


def _lines(pieces: Sequence[Piece]) -> Iterator[tuple[int, list[Piece]]]:
    depth, line = 0, list[Piece]()
    for piece in pieces:
        if piece.kind is Kind.LINE:
            yield depth, line
            depth, line = min(max(len(piece.words), _FIRST_LEVEL), _DEEPEST), []
        else:
            line.append(piece)
    yield depth, line


def _sentences(line: Sequence[Piece]) -> Iterator[list[Piece]]:
    sentence: list[Piece] = []
    depth = 0
    for piece in line:
        depth = max(0, depth + (piece.kind is Kind.OPEN) - (piece.kind is Kind.CLOSE))
        if piece.kind is not Kind.STOP:
            sentence.append(piece)
        elif sentence and not depth:
            yield sentence
            sentence = []
    if sentence:
        yield sentence


def _under(sentence: Group) -> Group:
    """Lines spell out a sentence that announces them. Under any other, they say more of it."""
    last = sentence.items[-1]
    while last.groups and last.groups[-1].link in OPEN_A_LIST:
        last = last.groups[-1].items[-1]
    announces = any(piece.kind is Kind.FOLLOWING for piece in sentence.all_pieces)
    if announces or sentence.host is None or not (last.pieces or last.groups):
        return _add_group(last, Kind.LINE)
    return sentence.host.group


def _add_item(group: Group, joiners: list[Piece]) -> Item:
    group.items.append(Item(group, len(group.items), joiners))
    return group.items[-1]


def _add_group(host: Item, link: Kind) -> Group:
    host.groups.append(Group(link, host, [], host.group.is_reversed, link is Kind.OPEN))
    return host.groups[-1]


def _add_piece(item: Item, piece: Piece) -> None:
    piece.item = item
    item.pieces.append(piece)
    for each in item.outwards():
        each.all_pieces.append(piece)


def _sentence(host: Item, pieces: Sequence[Piece], kind: CriterionKind) -> Group:
    kinds = {piece.kind for piece in pieces}
    sentence = _add_group(host, Kind.COMMA)
    is_a_demand = Kind.MUST in kinds and Kind.EXCLUDED not in kinds
    sentence.is_reversed |= Kind.EXCLUDED in kinds if kind == "inclusion" else is_a_demand
    item = _add_item(sentence, [])
    hosts: list[Item] = []
    joiners: list[Piece] = []
    for at, piece in enumerate(pieces):
        if piece.kind in _JOINERS:
            joiners.append(piece)
            continue
        if piece.kind in (Kind.OPEN, *OPEN_A_LIST) and len(list(item.outwards())) > _DEEPEST:
            piece.kind = Kind.CAVEAT
        if piece.kind is Kind.CLOSE:
            item = hosts.pop() if hosts else item
        elif piece.kind in OPEN_A_LIST:
            item = _open_list(item, piece, pieces[at + 1 : at + 2])
        else:
            if joiners and not (item.pieces or item.groups or item.at):
                item.joiners = joiners
            elif joiners and _parts_items(item, joiners, piece):
                item = _add_item(item.group, joiners)
            if piece.kind is Kind.OPEN:
                hosts.append(item)
                item = _add_item(_add_group(item, Kind.OPEN), [])
            else:
                _add_piece(item, piece)
        joiners = []
    if any(joiner.kind is Kind.OR for joiner in joiners):
        _add_item(sentence, joiners)
    return sentence


def _open_list(item: Item, link: Piece, following: Sequence[Piece]) -> Item:
    if not (item.pieces or item.groups or item.at) and item.group.link is not Kind.COMMA:
        # "(e.g." and "such as:" each open one list.
        item.group.link = item.group.link if link.kind is Kind.COLON else link.kind
        return item
    gives_a_value = item.has(Kind.NAME) and any(piece.kind in _RESULTS for piece in following)
    if link.kind is Kind.COLON and gives_a_value:
        return item
    return _add_item(_add_group(item, link.kind), [])


def _parts_items(item: Item, joiners: Sequence[Piece], following: Piece) -> bool:
    is_a_comma = all(joiner.kind is Kind.COMMA for joiner in joiners)
    if item.has(Kind.PERSON) and item.has(Kind.NARROWS) and not is_a_comma:
        return True  # "Healthy subjects and those with gout"
    if not item.groups and all(piece.kind in _LEADING for piece in item.pieces):
        # "Any medication or surgery" has two items all the same.
        return item.has(Kind.OF_A_TREATMENT) and following.subject is not None and not is_a_comma
    if not is_a_comma:
        return True
    last = item.pieces[-1] if item.pieces else following
    is_a_value = following.kind is Kind.VALUE and following.subject == "measurement"
    return not (
        following.kind in _CARRY_ON
        or last.kind is Kind.LINK
        or (is_a_value and not item.has(Kind.VALUE))
        or (last.subject == "condition" and following.concepts & _GRADES)
    )
