"""What a sentence says of one term or value, and how later words reach back to it."""

from dataclasses import dataclass, field, replace

from vouchline_workflows.screening.roles.intake.domain.notes.frames import Frame, is_treatment
from vouchline_workflows.screening.roles.intake.domain.notes.items import (
    COORDINATING,
    LISTING,
    SUBORDINATING,
    signs_in,
)
from vouchline_workflows.screening.roles.intake.domain.notes.lexicon import Tag
from vouchline_workflows.screening.roles.intake.domain.notes.tails import after_tail
from vouchline_workflows.screening.roles.intake.domain.notes.tokens import Token, Tokens


@dataclass(slots=True)
class Statement:
    head: Token
    frame: Frame
    # The words that were read with it.
    start: int
    end: int
    link: Tag | None = None
    # Whether a verb or a heading stands before it.
    is_anchored: bool = False
    has_tail: bool = False

    def doubt(self, *signs: Tag) -> None:
        self.frame = self.frame.doubted(*signs)


@dataclass
class Recent:
    """The statements that later words may still govern, in order."""

    statements: list[Statement] = field(default_factory=list)

    @property
    def last(self) -> Statement | None:
        return self.statements[-1] if self.statements else None

    def doubt_last(self, *signs: Tag) -> None:
        if self.last:
            self.last.doubt(*signs)

    def doubt_phrase(self, *signs: Tag) -> None:
        """The last, and those that may share a predicate with it: "gout and asthma were blamed"."""
        for at in reversed(range(len(self.statements))):
            statement = self.statements[at]
            statement.doubt(*signs)
            may_be_a_subject = not statement.is_anchored or (
                statement.link in SUBORDINATING and not self.statements[0].is_anchored
            )
            is_shared = statement.link in COORDINATING or may_be_a_subject
            if at == 0 or statement.head.tag is Tag.VALUE or not is_shared:
                # They need no second look, which keeps a long list linear.
                del self.statements[at + 1 : -1]
                return

    def doubt_all(self, *signs: Tag) -> None:
        for statement in self.statements:
            statement.doubt(*signs)
        del self.statements[:-1]

    def doubt_bare_diseases(self) -> None:
        """In "HIV and syphilis tests were negative", HIV is a test too."""
        while self.last and not self.last.has_tail:
            statement = self.statements.pop()
            if statement.head.domain == "condition":
                statement.doubt(Tag.ABSENT)

    def share(self, tail: Tokens, before: Frame) -> None:
        """The last one's tail is surely, or may be, that of the bare items before it too."""
        later = last = self.statements[-1]
        after = last.frame
        is_answer = any(token.tag is Tag.ANSWER for token in tail)
        is_turned = is_answer or before.polarity != after.polarity
        is_ended = after.course == "over" and before.course != "over"
        is_timed = (after.time, after.until, after.when) != (before.time, before.until, before.when)
        is_plural = any(token.sense == "are" for token in tail)
        for at in reversed(range(len(self.statements) - 1)):
            earlier = self.statements[at]
            is_close = later.link in COORDINATING or (is_plural and later.link is Tag.COMMA)
            is_loose = later.link is Tag.COMMA and not (is_timed and earlier.is_anchored)
            if earlier.has_tail or not (is_close or is_loose or is_turned):
                return
            is_one_question = is_answer and later.link in LISTING and last.link is Tag.OR
            is_sure = is_plural or later.link is Tag.SLASH or is_one_question
            shared = after_tail(earlier.frame, earlier.head, tail)
            if is_turned or (is_ended and (is_close or not earlier.is_anchored)):
                # A "yes" to several may be for any one of them.
                if shared and is_sure and (after.denial or not is_answer):
                    earlier.frame, earlier.end = shared, last.end
                else:
                    earlier.doubt(*signs_in(tail))
            elif is_timed and earlier.frame.denial:
                earlier.frame = replace(earlier.frame, when="now")
            elif is_timed and is_close and shared and is_treatment(earlier.head):
                earlier.frame, earlier.end = shared, last.end
            elif is_timed and after.time and after.time.sense == "point":
                course = "did" if is_close else earlier.frame.course
                earlier.frame = replace(earlier.frame, course=course, nearby_time=after.time)
            later = earlier
