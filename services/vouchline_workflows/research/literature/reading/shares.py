"""Counts and shares that confine a finding to some of the people: "in 3 of 40 patients"."""

import re
from itertools import pairwise

from vouchline_workflows.research.literature.reading.counts import NUMBER_WORDS, PEOPLE, count_in

_COUNT = rf"(?:\d{{1,3}}(?:,\d{{3}}){{1,2}}|\d{{1,8}}|{NUMBER_WORDS})"
_PERCENT = rf"(?:\d{{1,2}}(?:[.·]\d{{1,4}})?|{NUMBER_WORDS}) ?(?:%|per ?cent)(?! ?(?:ci|conf))"
_IN = r"(?:in|among|for) (?:(?:about|approximately|around|roughly|nearly|almost|just|over) |~ ?)?"
_NO_UNIT = r"(?!(?:years?|months?|weeks?|days?|hours?|mg|in|for|and|to|with|than)\b)"
_WHO = rf"(?:{_NO_UNIT}[\w-]+ ){{0,3}}?(?:{PEOPLE}|(?:patient|participant|case|them|those)\b)"
_SOME = (
    r"(?:some|few|several|many|most|certain|selected|half|thirds?|quarters?|fifths?|tenths?"
    r"|(?:minority|majority|subset|fraction|handful)|a (?:small )?(?:proportion|number|percentage))"
)
_SHARE = re.compile(
    r"(?i)(?<![\w.,·/])(?:"
    rf"(?:{_IN})?(?P<part>{_COUNT})(?: \([\d.]+ ?%\))?"
    rf"(?: (?:out )?of (?:the |every )?| ?/ ?| in (?:every )?)(?P<whole>{_COUNT})"
    r"(?![\w%]|[.·]\d|[ -](?:year|month|week|day|hour|mg|mm|point))"
    rf"|{_IN}(?:[\d.]+%? ?(?:to|[-–]) ?)?{_PERCENT}|{_PERCENT}\)? (?:of )?{_WHO}"
    rf"|{_IN}{_COUNT}(?: \([\d.]+ ?%\))? {_WHO}(?! (?:who were )?(?:randomi|enrolled))"
    rf"|(?:\A|(?<=, )){_COUNT}(?: \([\d.]+ ?%\))? {_WHO}"
    rf"|{_IN}(?:an? |the )?{_SOME}\b|{_SOME} {_WHO})"
)
_RATE = re.compile(rf"(?i)(?<![\w.])(?<!by )(?:{_PERCENT}|{_COUNT} ?(?:/|of\b))")
_OF_THE_STUDY = re.compile(r"(?i)\b(?:trial|study|analysis) \Z")
_AGAINST = re.compile(r"(?i)\b(?:vs|versus|than|compared|against)\b")
_ANOTHER_ARM = re.compile(
    r"(?i)\b(?:and|whereas|while)\b.*\b(?:placebo|controls?|sham|care|groups?|arms?)\b"
)


def shares_left_out(clause: str, claim: str) -> list[str]:
    """A rate that is set against another arm's is the finding itself, and confines nothing."""
    found = [each for each in _SHARE.finditer(clause) if _is_a_part(each)]
    starts = [*(each.start() for each in found), len(clause)]
    if any(_is_compared(clause[start:], end - start) for start, end in pairwise(starts)):
        return []
    kept = {_size(each) for each in _SHARE.finditer(claim)}
    return [] if kept & {*map(_size, found)} else [each[0] for each in found]


def _is_a_part(share: re.Match[str]) -> bool:
    if share["part"]:
        return count_in(share["part"].lower()) < count_in(share["whole"].lower())
    return not _OF_THE_STUDY.search(share.string, 0, share.start())


def _is_compared(rest: str, next_share: int) -> bool:
    """Another rate follows, after "versus", or after "and" and with an arm of its own."""
    joint = _AGAINST.search(rest) or _ANOTHER_ARM.search(rest)
    if not joint or joint.start() > next_share:
        return False
    return next_share < len(rest) or bool(_RATE.search(rest, joint.start()))


def _size(share: re.Match[str]) -> tuple[str, ...]:
    return tuple(re.findall(rf"[\d.]+|\b{NUMBER_WORDS}|\b{_SOME}\b", share[0].lower()))
