"""A trial's target as a person writes it: `{all: [type 2 diabetes, {any: [angina, stroke]}]}`."""

from vouchline_clinical.terms.vocabulary import Terms
from vouchline_contracts.views.targets import Need, Subject, Target
from vouchline_shared.errors import InputError
from vouchline_workflows.screening.roles.catalog.domain.targeting import subject_named

_FORMS = "a name, {words: …}, {any: […]}, {all: […]}, none or automatic"


def plain_target(target: Target) -> object:
    needs = [
        _joined("any", [s.name if s.concept else {"words": s.name} for s in need.any_of])
        for need in target.needs
    ]
    return _joined("all", needs) if needs else "none"


def read_target(written: object, terms: Terms) -> Target | None:
    """None leaves it to the compiler."""
    word = written.strip().lower() if isinstance(written, str) else written
    if word in (None, "automatic"):
        return None
    needs = [] if word == "none" else _parts("all", written)
    return Target(
        needs=tuple(
            Need(any_of=tuple(_subject(s, terms) for s in _parts("any", n))) for n in needs
        ),
        open_to="anyone",
        corrected=True,
    )


def _joined(key: str, parts: list[object]) -> object:
    return parts[0] if len(parts) == 1 else {key: parts}


def _parts(key: str, written: object) -> list[object]:
    if not (isinstance(written, dict) and list(written) == [key]):
        return [written]
    if not (isinstance(parts := written[key], list) and parts):
        raise InputError(f"target: '{key}' takes a list of one or more")
    return parts


def _subject(written: object, terms: Terms) -> Subject:
    match written:
        case {"words": str(words), **others} if words.strip() and not others:
            return Subject(name=words.strip())
        case str(name) if (subject := subject_named(name.strip(), terms)).concept:
            return subject
        case str(name):
            # A misspelling would otherwise leave everyone without a sign.
            raise InputError(
                f"target: no disease or procedure is called '{name[:100]}'. "
                f"To search records for these words, write {{words: {name[:100]}}}"
            )
    raise InputError(f"target: expected {_FORMS}. 'any' may stand inside 'all', and nothing else")
