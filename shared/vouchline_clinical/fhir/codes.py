"""CodeableConcepts."""

from dataclasses import dataclass

from vouchline_clinical.fhir.shapes import at, members, string


@dataclass(frozen=True, slots=True)
class Coded:
    """What a CodeableConcept says. It is false when it says nothing."""

    # (system, code); the system is empty when the source gives none.
    codings: tuple[tuple[str, str], ...] = ()
    # The text, then each coding's display.
    displays: tuple[str, ...] = ()
    # The first display that belongs to a code, where the text may be anything a person typed.
    code_display: str | None = None
    # The displays that belong to no code.
    typed: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.codings or self.displays)

    @property
    def codes(self) -> frozenset[str]:
        return frozenset(code for _, code in self.codings)

    @property
    def quote(self) -> str:
        """The most readable thing that the source wrote."""
        if self.displays:
            return self.displays[0]
        return self.codings[0][1] if self.codings else ""


def read_coded(node: object) -> Coded:
    if isinstance(node, str):
        return Coded(displays=(node,), typed=(node,)) if node.strip() else Coded()
    codings = []
    code_display = None
    vouched = set()
    displays = [text] if (text := string(node, "text")) else []
    for _, coding in members(node, "coding"):
        code = at(coding, "code")
        if isinstance(code, str | int) and str(code).strip():
            codings.append((string(coding, "system") or "", str(code)))
            code_display = code_display or string(coding, "display")
            vouched.add(string(coding, "display"))
        if (display := string(coding, "display")) and display not in displays:
            displays.append(display)
    typed = tuple(each for each in displays if each not in vouched)
    return Coded(tuple(codings), tuple(displays), code_display, typed)


def labels(node: object) -> frozenset[str]:
    """The lower-case codes and words of a status or category, however it is written."""
    found: set[str] = set()
    for item in node if isinstance(node, list) else [node]:
        coded = read_coded(item)
        found.update(label.strip().lower() for label in (*coded.codes, *coded.displays))
    return frozenset(found)
