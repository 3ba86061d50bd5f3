"""Whether a value is of the blood at rest, and not of another specimen, chamber or state."""

import re

from vouchline_workflows.screening.roles.intake.domain.notes.discourse import Sentence
from vouchline_workflows.screening.roles.intake.domain.notes.said import Said

_OTHER_SPECIMEN = re.compile(
    r"(?i)\b(?:csf|cerebrospinal|lumbar puncture|(?-i:LP|UA|U/A|BAL)|tap(?:ped)?"
    r"|\w+centesis|urin(?:e|alysis)"
    r"|dipstick|fluid|ascitic|pleural|synovial|peritoneal|aspirat\w+|drain\w*|dialysate|effluent"
    r"|microalbumin\w*|(?:24|timed).{0,6}collection"
    r"|lavage|stool|marrow|cord blood|gall ?bladder|hida|cholescint\w+|cck)\b"
)
_BLOOD = re.compile(
    r"(?i)\b(?:serum|plasma|blood|bloods|cbc|fbc|bmp|cmp|labs|chemistry|echo\w*|tte)\b"
)
_ALSO_IN_OTHER_SPECIMENS = frozenset(
    """
    wbc rbc anc lymphocytes eosinophils monocytes neutrophil_percent lymphocyte_percent hemoglobin
    eosinophil_percent hematocrit glucose total_protein albumin ldh amylase lipase creatinine urea
    bun sodium potassium chloride calcium phosphate magnesium uric_acid bilirubin cholesterol
    triglycerides arterial_ph lactate cea igg cortisol lvef
    """.split()  # noqa: SIM905
)
# The nearest of these before the value tells. The group is what makes it another one.
_AT_REST = re.compile(
    r"(?i)\b(?:((?:peak|during|after) exercise|(?:stress|walk|step) test|treadmill)|rest|vital)"
)
_SETTINGS = {
    "lvef": re.compile(r"(?i)\b(?:(right ventric|rv\b|left atrium)|left ventric|lv)"),
    **dict.fromkeys(("systolic_bp", "diastolic_bp", "heart_rate"), _AT_REST),
}
_FARTHEST = 400
_NAMED_BELOW = re.compile(r"(?im)^\W*(?:specimen|sample|source)[ a-z]{0,10}:(.*)")


class Specimens:
    """Follows which specimen a note is speaking of."""

    def __init__(self) -> None:
        self._is_blood = True
        # A title holds across blank lines.
        self._is_a_title = False

    def changes(self, sentence: Sentence) -> list[tuple[int, bool]]:
        """From which place in the sentence on it is of blood, or isn't."""
        text = sentence.passage.text
        self._is_blood |= sentence.opens_a_paragraph and not (
            sentence.frame.unread or self._is_a_title
        )
        found = [(-1, self._is_blood)]
        found += [(each.start(), True) for each in _BLOOD.finditer(text)]
        found += [(each.end(), False) for each in _OTHER_SPECIMEN.finditer(text)]
        found.sort()
        self._is_blood = found[-1][1]
        if found[1:]:
            self._is_a_title = not (text.endswith(".") or any(t.values for t in sentence.tokens))
        return found


def is_the_usual_one(said: Said, analyte: str, is_blood: bool) -> bool:
    """`is_blood` is what the words before the value say."""
    text, end = said.note.text, said.sentence.passage.start + said.statement.head.start
    if setting := _SETTINGS.get(analyte):
        named = setting.findall(text, max(0, end - _FARTHEST), end)
        if named and named[-1]:
            return False
    if analyte not in _ALSO_IN_OTHER_SPECIMENS:
        return True
    below = _NAMED_BELOW.search(text[end : end + _FARTHEST].partition("\n\n")[0])
    return is_blood and not (below and not _BLOOD.search(below[1]))
