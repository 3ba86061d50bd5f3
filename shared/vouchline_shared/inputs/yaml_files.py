"""Loads YAML files with every value as text, so that "no", 012 and 1.10 stay as written."""

import re
from collections.abc import Hashable, Iterator
from typing import Any

import yaml

from vouchline_shared.errors import InputError
from vouchline_shared.inputs import limits
from vouchline_shared.inputs.items import Item, Rejection

_NUMBER_SIGN = re.compile(r" +#\d")
_ADVICE = "indent with spaces, and put quotes around text that starts with a symbol or holds ': '"


class _TextLoader(yaml.BaseLoader):
    """Refuses whatever would make YAML drop or multiply a person's words."""

    def compose_node(self, parent: yaml.Node | None, index: yaml.Node | int | None) -> yaml.Node:
        event = self.peek_event()  # type: ignore[no-untyped-call]
        if getattr(event, "anchor", None) or getattr(event, "tag", None):
            raise _refusal("text starts with &, * or !", event.start_mark)
        return super().compose_node(parent, index)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise _refusal(f'"{key.value[:40]}" is given twice', key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)

    def construct_scalar(self, node: yaml.ScalarNode) -> str:
        if not node.style and _NUMBER_SIGN.match(node.end_mark.buffer or "", node.end_mark.pointer):
            raise _refusal('"#" starts a comment, which cuts this text short', node.end_mark)
        return str(super().construct_scalar(node))


def read_yaml(where: str, text: str, expected: str) -> Iterator[Item | Rejection]:
    """One mapping, a list of them, or several parted by "---"."""
    try:
        # Text pasted from a web page or a document brings no-break spaces along.
        loader = _TextLoader(text.replace("\xa0", " "))
        while loader.check_node() and (root := loader.get_node()):
            for node in root.value if isinstance(root, yaml.SequenceNode) else [root]:
                yield from _document(where, loader, node, expected)
    except yaml.YAMLError as error:
        yield _rejection(where, error)
    except RecursionError:
        raise limits.too_deep() from None


def read_mapping(where: str, text: str) -> dict[str, Any]:
    """A file that holds one thing, such as a plan. Raises InputError."""
    found = list(read_yaml(where, text, 'keys such as "plan:" or "task:"'))
    for each in found:
        if isinstance(each, Rejection):
            raise InputError(f"{each.where}: {each.why}.")
    if len(found) != 1 or not isinstance(found[0], Item):
        raise InputError(f"{where} {'holds several documents' if found else 'is empty'}.")
    return found[0].content


def _document(
    where: str, loader: _TextLoader, node: yaml.Node, expected: str
) -> Iterator[Item | Rejection]:
    place = f"{where}, line {node.start_mark.line + 1}"
    if isinstance(node, yaml.MappingNode):
        try:
            yield Item(place, loader.construct_document(node))
        except yaml.YAMLError as error:
            yield _rejection(where, error)
    elif node.value:
        yield Rejection(place, f"expected {expected}")


def _refusal(problem: str, mark: Any) -> yaml.YAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=mark)


def _rejection(where: str, error: yaml.YAMLError) -> Rejection:
    if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
        place = f"{where}, line {error.problem_mark.line + 1}"
        return Rejection(place, f"not valid YAML ({error.problem}); {_ADVICE}")
    return Rejection(where, "not valid YAML: it holds a control character")
