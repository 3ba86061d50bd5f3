"""Follows whom a note is speaking of, so that "she" isn't taken for the patient by default."""

import re
from dataclasses import dataclass

from vouchline_workflows.screening.roles.intake.domain.notes.frames import Frame
from vouchline_workflows.screening.roles.intake.domain.notes.lexicon import Tag
from vouchline_workflows.screening.roles.intake.domain.notes.tokens import Tokens

_LIKE_A_PERSON = re.compile(r"(?:[eo]r|ist|[ae]nt|ee|man|ian|est|mate)s?$")
_ONLY_PATIENTS_DO = re.compile(r"den|present|complain|c/o|admitted|endors")


@dataclass
class Referents:
    # The sexes that the patient may be of, and those for which a pronoun surely is the patient.
    own_sexes: frozenset[str]
    sexes: frozenset[str]
    # The last sentence was about someone else.
    is_of_another: bool = False
    # It began with them.
    is_the_topic: bool = False
    # It began with "her" and an unknown word that is more likely a thing than a person.
    _may_be_a_thing: bool = False
    # The figures of the age by which the patient was introduced.
    _age: str = ""

    def reset(self) -> None:
        self.sexes, self.is_of_another, self.is_the_topic = self.own_sexes, False, False

    def sexes_for(self, tokens: Tokens) -> frozenset[str]:
        if tokens[1:] and tokens[0].tag is Tag.PATIENT and _ONLY_PATIENTS_DO.match(tokens[1].word):
            self.reset()
        return self.sexes

    def follow(self, tokens: Tokens, frame: Frame) -> bool:
        """Whether the sentence introduces someone of another age than the patient's."""
        words = [token for token in tokens if token.tag is not Tag.FILLER]
        may_have_been_a_thing, self._may_be_a_thing = self._may_be_a_thing, False
        if not words:
            return False
        first, self.is_the_topic = words[0], False
        ages = (t.text[-16:] for t in words if t.tag is Tag.PATIENT and not t.text.isalpha())
        age = "".join(filter(str.isdigit, next(ages, "")))
        is_named = first.tag is Tag.PATIENT and not first.sense
        if age and self._age not in ("", age) and not is_named:
            self.sexes, self.is_of_another = frozenset(), True
            return True
        self._age = age or self._age
        if first.word in ("he", "she") and not may_have_been_a_thing:
            self.is_of_another = first.sense not in self.sexes
        elif [(t.tag, t.sense) for t in words[:2]] == [(Tag.POSSESSIVE, ""), (Tag.UNKNOWN, "")]:
            self.sexes, self.is_of_another = frozenset(), True
            self._may_be_a_thing = not _LIKE_A_PERSON.search(words[1].word)
        elif first.tag is not Tag.PATIENT and any(t.tag in (Tag.KIN, Tag.PERSON) for t in words):
            self.sexes, self.is_of_another = self.own_sexes & frame.sexes, True
            subject = words[first.tag is Tag.POSSESSIVE]
            self.is_the_topic = subject.tag in (Tag.KIN, Tag.PERSON) and frame.subject != "patient"
        else:
            self.reset()
        return False
