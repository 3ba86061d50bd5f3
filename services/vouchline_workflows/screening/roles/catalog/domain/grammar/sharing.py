"""Shares words along a list: in "history of A or B within a year", both ends apply to both."""

from collections.abc import Sequence
from dataclasses import replace

from vouchline_workflows.screening.roles.catalog.domain.grammar.naming import is_site, site_in
from vouchline_workflows.screening.roles.catalog.domain.grammar.phrases import Phrase
from vouchline_workflows.screening.roles.catalog.domain.grammar.syntax import Frame
from vouchline_workflows.screening.roles.catalog.domain.grammar.tokens import (
    Tag,
    Token,
    Tokens,
    flat,
    has,
    is_reproductive,
)
from vouchline_workflows.screening.roles.catalog.domain.word_sets import word_set

# After one of these, a list may be the object of the words before it: "risk of A or B".
_OPEN_A_SCOPE = (Tag.PREPOSITION, Tag.OF, Tag.DOUBT, Tag.VISIT, Tag.OPINION, Tag.WHO, Tag.IF)
_OPEN_A_CLAUSE = (Tag.WHO, Tag.OPINION, Tag.VISIT, Tag.IF, Tag.WITHOUT, Tag.NOT, Tag.REGARDLESS)
_NEED_A_SITE = word_set(
    """
    trauma injury injuries infection infections tumor tumors tumour tumours surgery surgeries
    radiation radiotherapy irradiation fracture fractures inflammation wound wounds bleeding pain
    therapy lesion lesions ulcer ulcers abscess deformity deformities
    """
)
_GRADES = ("severe ", "serious ", "uncontrolled ", "excessive ", "significant ")
_GOING_ON = word_set("on taking receiving using requiring")
_JUST_DRUGS = word_set("drug drugs agent agents medication medications products")
_OF_NOW = ("active", "current")
_GRAFTS = ("allogen", "autologous")
_CANCERS = ("cancer", "malignan", "tumo", "neoplas", "carcinoma")
_CAUSES = ("due to", "caused by", "secondary to", "from", "related to", "associated with", "for")


def share_words(phrases: Sequence[Phrase], joiners: Sequence[Token]) -> None:
    """`joiners[i]` stands between `phrases[i]` and the next."""
    is_governed = False
    for previous, joiner, phrase in zip(phrases, joiners, phrases[1:], strict=False):
        _lend_forward(previous, joiner, phrase)
        is_governed = (is_governed and previous.is_opaque) or _governs(previous, joiner, phrase)
        is_governed &= not _stands_alone(phrase, previous)
        phrase.is_opaque |= is_governed
    for at in range(len(phrases) - 1, 0, -1):
        is_mid_list = joiners[at - 1].tag is Tag.COMMA and at < len(phrases) - 1
        _lend_back(phrases[at], phrases[:at], is_mid_list)


def _needs_a_site(name: Token) -> bool:
    return _NEED_A_SITE.issuperset(name.word.split())


def _is_of_now(phrase: Phrase, previous: Phrase) -> bool:
    """In "history of stroke, or pregnancy", an earlier pregnancy is no obstacle."""
    follows_its_like = previous.name is not None and is_reproductive(previous.name)
    return phrase.name is not None and is_reproductive(phrase.name) and not follows_its_like


def _lend_forward(previous: Phrase, joiner: Token, phrase: Phrase) -> None:
    if phrase.bound and not (phrase.analyte or phrase.name):
        phrase.analyte = previous.analyte
        phrase.is_opaque |= previous.is_opaque
    if _takes_the_value_before(previous, phrase):
        phrase.bound = previous.bound
    if (
        previous.leading_result
        and not has(phrase.tokens, Tag.RESULT, Tag.BOUND)
        and not phrase.has_own_lead
    ):
        _give_result(phrase, previous.leading_result)
        phrase.leading_result = previous.leading_result
    if _is_of_now(phrase, previous):
        phrase.frame = phrase.frame.inside(Frame("active"))
        return
    if phrase.has_own_lead and not (_adds_only_a_role(phrase) and _same_domain(previous, phrase)):
        return
    leading = Frame(
        previous.frame.timing,
        previous.frame.role if _same_domain(previous, phrase) or not previous.name else None,
        None if previous.trailing.window else previous.frame.window,
        by_tissue=previous.frame.by_tissue,
        spans=tuple(span for span in previous.frame.spans if span not in previous.trailing.spans),
    )
    if previous.frame.role in ("family", "anyone"):
        leading = replace(leading, role=previous.frame.role)
    if leading.role == "allergy" and phrase.tokens[-1].word in _JUST_DRUGS and phrase.name:
        # "Allergy to penicillin or sulfa drugs"
        phrase.frame = replace(phrase.frame, role=None)
    phrase.frame = phrase.frame.inside(leading)
    if not phrase.name:
        return
    phrase.widened_by = phrase.widened_by or previous.widened_by
    if previous.name and joiner.tag is not Tag.SLASH and _is_other_than_the_listed(phrase):
        phrase.qualifiers = []
    if phrase.tokens[0].tag is Tag.ARTICLE:
        return
    # The terminology may have taken the word into a name, as in "severe asthma".
    graded = [name for name in [previous.name] if name and name.word.startswith(_GRADES)]
    if not phrase.name.word.startswith(_GRADES):
        phrase.qualifiers = phrase.qualifiers or previous.qualifiers or graded
    is_general = _needs_a_site(phrase.name)
    is_close = joiner.tag is not Tag.COMMA and not joiner.sense
    if is_general and not (phrase.adjectives or phrase.kinds):
        phrase.kinds = _sites_to_lend(previous)
    if (is_close or is_general) and not (phrase.adjectives or phrase.kinds):
        own = phrase.name.word.split()
        phrase.adjectives = [
            *previous.adjectives,
            *(k for k in previous.kinds if k.word not in own),
        ]
        # In "pelvic surgery or radiation", the radiation is pelvic too.
        before = previous.name.word if previous.name else ""
        is_graft = before.startswith(_GRAFTS) and not phrase.name.word.startswith(_GRAFTS)
        # An organ always comes from someone else.
        is_graft &= "organ" not in own
        is_sited = is_general and " " in before and _domain(previous.name) != "medication"
        if previous.name and (is_graft or is_sited):
            phrase.adjectives.append(previous.name)


def _sites_to_lend(phrase: Phrase) -> list[Token]:
    """In "pelvic surgery or trauma", the trauma is pelvic too."""
    if not phrase.name or phrase.adjectives:
        return []
    if not phrase.kinds and phrase.name.word.split()[-1] not in _NEED_A_SITE:
        return []
    sites = list(filter(None, [*phrase.kinds, site_in(phrase.name)]))
    return sites if all(site.tag is Tag.KIND and is_site(site) for site in sites) else []


def _takes_the_value_before(previous: Phrase, phrase: Phrase) -> bool:
    """As ALT does in "over twice normal AST or ALT, or over 1.5 times normal bilirubin"."""
    value = next((token for token in previous.tokens if token.bound), None)
    leads = bool(value and previous.analyte and value.start < previous.analyte.start)
    return leads and phrase.analyte is not None and not (phrase.bound or phrase.result)


def _is_other_than_the_listed(phrase: Phrase) -> bool:
    """As in "cirrhosis or other liver disease". Another cancer is not the one under study."""
    is_cancer = phrase.name is not None and any(sign in phrase.name.word for sign in _CANCERS)
    words = [token.word.partition(" ")[0] for token in phrase.qualifiers]
    return words in (["other"], ["another"]) and not is_cancer


def _adds_only_a_role(phrase: Phrase) -> bool:
    """In "prior surgery or treatment with X", "prior" reaches past the second item's own words."""
    return phrase.tokens[0].tag is Tag.USE and phrase.tokens[0].word.startswith(("treat", "use"))


def _give_result(phrase: Phrase, result: str) -> None:
    if phrase.analyte:
        phrase.result = result
    else:
        phrase.is_negated = result == "negative"
        phrase.adjectives = [token for token in phrase.adjectives if token.tag is not Tag.NOISE]


def _governs(previous: Phrase, joiner: Token, phrase: Phrase) -> bool:
    """Whether unknown words in `previous` may run on over `phrase`."""
    if previous.is_opaque:
        return has(_from_first_unknown(previous.tokens), *_OPEN_A_SCOPE)
    tail = previous.tail
    if not tail:
        return False
    if has(tail, *_OPEN_A_CLAUSE) or any(token.word in _CAUSES for token in tail):
        return True
    ends_in_its_like = any(_domain(token) == _domain(phrase.name) for token in flat(tail))
    is_close = joiner.tag is not Tag.COMMA and not joiner.sense
    return is_close or ends_in_its_like or not _same_domain(previous, phrase)


def _from_first_unknown(tokens: Tokens) -> Tokens:
    unknown = (Tag.WORD, Tag.CONCEPT, Tag.USE, *(t for t in _OPEN_A_SCOPE if t is not Tag.OF))
    at = next((at for at, t in enumerate(tokens) if t.tag in unknown and t.tag is not Tag.WHO), 0)
    return tokens[at:]


def _stands_alone(phrase: Phrase, previous: Phrase) -> bool:
    if phrase.people and not (phrase.name or phrase.analyte):
        return not has(previous.tokens, Tag.DOUBT)
    if phrase.name and is_reproductive(phrase.name):
        return not has(previous.tokens, Tag.DOUBT, Tag.NOT, Tag.WITHOUT)
    if phrase.analyte and phrase.bound and phrase.analyte is not previous.analyte:
        return not has(previous.tokens, Tag.IF)
    is_verb = phrase.tokens[0].tag in (Tag.USE, Tag.HAVE)
    return phrase.has_own_lead and not (is_verb and has(previous.tokens, Tag.VISIT, Tag.DOUBT))


def _lend_back(last: Phrase, earlier: Sequence[Phrase], is_mid_list: bool) -> None:
    _lend_value_back(last, earlier[-1])
    window = [token for token in last.tokens if token.tag is Tag.WINDOW]
    sites = [token for token in last.tokens if token.tag is Tag.SITE]
    tail = () if is_mid_list else _shared_tail(last)
    for phrase in reversed(earlier):
        if phrase.tail or phrase.trailing.window:
            break
        if last.trailing.role == "allergy" and not phrase.frame.role:
            phrase.frame = replace(phrase.frame, role="allergy")
        if last.trailing.by_tissue:
            phrase.frame = replace(phrase.frame, by_tissue=True)
        if sites and phrase.name and not (phrase.kinds or site_in(phrase.name)):
            if _needs_a_site(phrase.name):
                phrase.kinds = sites
            elif not (is_mid_list or last.has_own_lead):
                phrase.borrowed.append(sites)
        if tail and (phrase.name or (last.analyte and phrase.analyte)):
            phrase.borrowed.append(tail)
        elif (
            last.is_opaque
            and has(last.tokens, Tag.OF)
            and phrase.name
            and _needs_a_site(phrase.name)
        ):
            phrase.borrowed.append(last.tokens)
        elif window and _shares_a_window(last, phrase):
            if is_mid_list or last.is_opaque or _may_be_of_now(last, phrase):
                phrase.borrowed.append(window)
            else:
                phrase.frame = phrase.frame.inside(
                    Frame(window=window[0].duration, spans=(window[0].span,))
                )
        if last.trailing.lasting and _same_domain(last, phrase):
            phrase.frame = phrase.frame.inside(Frame(lasting=last.trailing.lasting))
        if phrase.has_own_lead and phrase.frame.role != last.frame.role:
            break


def _lend_value_back(last: Phrase, phrase: Phrase) -> None:
    """Reads "ALT or AST > 3 x ULN" and "HIV or hepatitis B negative"."""
    if phrase.analyte and not (phrase.bound or phrase.result) and last.analyte:
        phrase.bound, phrase.result, phrase.is_negated = last.bound, last.result, last.is_negated
        phrase.is_opaque |= last.is_opaque and last.analyte is not phrase.analyte
    ends_in_result = last.tokens[-1].tag is Tag.RESULT
    if ends_in_result and not has(phrase.tokens, Tag.RESULT, Tag.BOUND) and not phrase.has_own_lead:
        _give_result(phrase, last.tokens[-1].sense)
        phrase.tokens = [*phrase.tokens, last.tokens[-1]]


def _shared_tail(last: Phrase) -> Tokens:
    """Unknown words at a list's end that may apply to all of it: "A or B requiring treatment"."""
    if last.has_own_lead or (last.is_opaque and last.tokens[0].tag is Tag.ARTICLE):
        return ()
    if last.is_compound:
        return last.tail
    if not last.is_opaque:
        return () if has(last.tail[:1], Tag.REGARDLESS) else last.tail
    opening = (Tag.WHO, Tag.OPINION, Tag.DOUBT, Tag.PREPOSITION)
    at = next((at for at, token in enumerate(last.tokens) if token.tag in opening), 0)
    return last.tokens[at:] if at and not has(last.tokens[:at], Tag.VISIT) else ()


def _shares_a_window(last: Phrase, phrase: Phrase) -> bool:
    if phrase.frame.timing == "active" or phrase.frame.role == "allergy":
        return False
    if bool(last.analyte) != bool(phrase.analyte):
        return False
    if phrase.name and (is_reproductive(phrase.name) or phrase.name.word.startswith(_OF_NOW)):
        return False
    if not last.name:
        return True
    if _same_domain(last, phrase):
        return not (_domain(phrase.name) == "medication" and _may_be_of_now(last, phrase))
    return not (last.has_own_lead or any(token.word in _GOING_ON for token in phrase.tokens))


def _may_be_of_now(last: Phrase, phrase: Phrase) -> bool:
    """A window narrows "ever", but would add to a bare name what has since ended."""
    if phrase.name is None or phrase.frame.timing == "ever":
        return False
    domains = {_domain(last.name), _domain(phrase.name)}
    starts_afresh = last.has_own_lead and last.tokens[0].tag is not Tag.USE
    return (
        (starts_afresh and not phrase.has_own_lead)
        or not last.trailing.window
        or (domains == {"condition", "medication"} and phrase.frame.role != "use")
    )


def _same_domain(first: Phrase, second: Phrase) -> bool:
    treatments = {"medication", "procedure", "measurement"}
    domains = {_domain(first.name or first.analyte), _domain(second.name or second.analyte)}
    return len(domains) == 1 or domains <= treatments


def _domain(token: Token | None) -> str | None:
    return token.concept.domain if token and token.concept else None
