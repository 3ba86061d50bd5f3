"""Gives a type to each word that no test has claimed. A word that isn't listed here is unread."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import takewhile

from vouchline_contracts.views.rules import Span
from vouchline_workflows.screening.accounting.asides import asides_in
from vouchline_workflows.screening.accounting.pieces import Kind, Piece
from vouchline_workflows.screening.accounting.word_lists import (
    ANCHOR_WORDS,
    ANCHORS,
    METHOD_WORDS,
    METHODS,
    NUMBER_WORDS,
)


def _either(words: Iterable[str]) -> str:
    return rf"(?:{'|'.join(map(re.escape, sorted(words)))})\b"


def _run_of(allowed: frozenset[str], needed: frozenset[str]) -> str:
    """Allowed words, with a needed one among them."""
    word = _either(allowed - {"or", "and"})
    gap = r"[ /'’-]{1,3}(?:(?:or|and|and/or) )?"
    return rf"(?:{word}{gap}){{0,8}}{_either(needed)}(?:[ '’-]{{1,2}}{word}){{0,8}}"


NUMBER = rf"(?:\d+(?:[.,]\d+)*|\.\d+|{_either(NUMBER_WORDS)})"
UP = r"(?:[>≥]|=>|at least|(?:greater|more|higher|longer|older) than|above|over|minimum(?: of)?)"
DOWN = r"(?:[<≤]|=<|at most|up to|(?:less|lower|fewer|younger) than|below|under|maximum(?: of)?)"
OR_EQUAL = r"(?: ?/?=| or equal(?: to)?)?"
TIME_UNIT = r"hour|hr|day|week|wk|month|mo|year|yr"

_UNIT = rf"(?:{TIME_UNIT})s?\b"
_SPAN = rf"(?:{NUMBER}(?: ?\(\d+\))?|an?\b)[ -]{{0,2}}{_UNIT}(?: \({NUMBER} {_UNIT}\))?"
_START = rf"""{_run_of(ANCHOR_WORDS, ANCHORS)}(?:(?: or | and |/){_either(ANCHORS)}(?: visits?)?)?
    (?:(?<=dose of) [\w-]+(?: (?:or|and) \w+(?:mab|nib))?)?"""
_BEFORE = rf" (?:(?:prior to|before|preceding|of|from) {_START}|(?:prior to|before) treatment)"
_TISSUE = r"(?:(?:histo|cyto|(?:histo|cyto)?patho)log(?:ical|ic|ically|y)|biopsy)"
TISSUES = rf"{_TISSUE}(?:-? ?(?:and/or|or|and|/) ?{_TISSUE})?"
PROVEN = "(?:confirmed|proven|proved|documented|diagnosed|verified)"
_HALF_LIVES = rf"or (?:within )?[<≤]? ?{NUMBER} (?:\w+ )?half[- ]li[fv]es?[^.;]{{0,60}}?whichever"
_TESTED = r"(?:(?:test(?:s|ed|ing)?|screened) )?(?:sero)?"
_ON_A_TEST = r"(?: (?:(?:blood |serologic(?:al)? )?(?:test(?:s|ing)?|screen)|serology|results?))*"
_NOW = "current|active|present|presence|evidence|ongoing|concurrent"
_PEOPLE = r"(?:patient|subject|participant|individual|person|volunteer)(?:s|\(s\))?"
MALE, FEMALE = "(?:male|m[ae]n|boy)s?", "(?:female|wom[ae]n|girl)s?"
_AND_OR = rf"(?: {_PEOPLE})? ?(?:and/or|or|and|/|&|,) ?"
BOTH_SEXES = (
    rf"{MALE}{_AND_OR}{FEMALE}|{FEMALE}{_AND_OR}{MALE}"
    r"|(?:of )?(?:both|either|any|all) (?:sex|gender)e?s?"
    r"|no (?:sex|gender) (?:limit|restriction)\w*"
    r"|(?:regardless|irrespective) of (?:their )?(?:sex|gender)"
)

# The first pattern that fits is taken, so a phrase stands before its own first word.
# A line break and the indent after it are no part of a pattern.
_PATTERNS: tuple[tuple[Kind, str], ...] = (
    (Kind.LINE, r"\n[ *]*|(?<=:   )\* "),
    (Kind.COMMA, ","),
    (Kind.SEMICOLON, ";"),
    (Kind.COLON, ":"),
    (Kind.STOP, r"\."),
    (Kind.OPEN, r"[(\[]"),
    (Kind.CLOSE, r"[)\]]"),
    (Kind.POSITIVE, r"(?<=\0)\+"),
    (Kind.NEGATIVE, r"(?<=\0)[-–](?=[ /,;)]|$)"),
    (Kind.NOTHING, r"[-–—®™\"'’“”]|(?<![^ \n])\*"),
    (
        Kind.FOLLOWING,
        r"""(?:(?:at least |any )?(?:one|1)(?: or more)?|any|either|all|both|each) of
        (?: (?:the )?(?:following|these|below)|(?= ?:))|the following|as follows
        |(?:all )?(?:the )?following(?=:| criteri| condition| lab| require)""",
    ),
    (Kind.NARROWS, rf"{_HALF_LIVES} is (?:shorter|less)\)?"),
    (Kind.WIDENS, rf"{_HALF_LIVES} is (?:longer|greater)\)?"),
    (
        Kind.WASHOUT,
        rf"{UP} ?{_SPAN}(?: must have (?:elapsed|passed))? (?:since|after|post|from)(?! {_START})",
    ),
    (
        Kind.WINDOW,
        rf"""(?:within|in|during|over(?= the))(?: the)?(?: (?:last|past|previous|prior|preceding
        |recent))? (?:{DOWN} ?)?(?:{_SPAN}|{_UNIT}(?: \({_SPAN}\))?)
        (?:{_BEFORE}| prior(?! to)| previously)?
        |{DOWN}{OR_EQUAL} ?{_SPAN}(?:{_BEFORE}| ago| since|(?=\)))""",
    ),
    (
        Kind.LASTING,
        rf"""(?:(?:for|lasting(?: for)?|(?:with a |of )?duration(?: of)?) )?(?:a )?
        (?:{UP}{OR_EQUAL} ?(?:a )?{_SPAN}(?: history)?|{_SPAN}(?: or (?:more|longer)| history))
        (?:{_BEFORE}| ago|'?(?: in)? duration)?""",
    ),
    (Kind.FIGURE, rf"(?:{UP}|{DOWN}){OR_EQUAL} ?{NUMBER}(?: ?[x×*] ?(?:the )?uln| ?%| ?\w+/\w+)?"),
    (
        Kind.NOTHING,
        rf"""(?:at|upon|as of|(?:on|during)(?= (?:the )?(?:screening|day|date))) {_START}
        |(?:in|for|from|into) (?:this|the) (?:study|trial)|for study|to participate
        |from participation|to be eligible|{BOTH_SEXES}
        |(?:of |with |for |in |at )?(?:any|all) (?:type|kind|form|cause|etiology|severity|grade
        |stage|origin|reason|nature|duration|size|histology|location|subtype|degree|indication
        |race|ethnicity|age)s?|(?:regardless|irrespective) of (?:their )?(?:race|ethnicity|cause)
        |acute (?:and/)?or chronic|chronic or acute|(?:temporary|transient) or permanent
        |uni(?:lateral|-)? or bilateral|bilateral or unilateral|local or systemic|systemic or local
        |anywhere in the body|(?:patient|subject|participant)[- ]reported
        |in (?:one or both|either|any) eyes?|etc\.?|and so on|there (?:is|are)|in addition
        |(?:clinical|medical|physician|formal)(?:ly)?[ -](?:{PROVEN}|diagnosis|evidence)
        |(?:by |per )?self[- ]report(?:ed)?
        |(?:based on|per|according to|in) (?:the )?medical records?
        |(?:(?:disease|patient) characteristics|prior.concurrent therapy|protocol entry criteria
        |medical and surgical history)(?=-*:)""",
    ),
    (Kind.HISTORY, rf"(?:prior to|before) {_START}"),
    (
        Kind.OF_A_VALUE,
        rf"""(?:(?:as|measured|calculated|estimated|determined|assessed|by|using|per|on|via|with
        |according to|based on) ){{0,4}}{_run_of(METHOD_WORDS, METHODS)}
        |at rest|(?:room|ambient) air|(?<=sitting )position|most recent|peripheral blood
        |performance(?: status)?""",
    ),
    (
        Kind.TISSUE,
        rf"""{TISSUES}[- ](?:{PROVEN}|diagnosis|confirmation|evidence|proof)
        |(?:as )?{PROVEN} (?:(?:by|on) )?{TISSUES}(?: examination)?""",
    ),
    (
        Kind.EXAMPLES,
        r"""(?:includ(?:ing|es?)|such as)(?:,? ?\(?but not (?:limited|restricted) to\)?)?
        |e\. ?g\b\.?|eg\b\.?|for (?:example|instance)|like""",
    ),
    (
        Kind.DEFINED,
        r"""(?:as |is |are )?(?:defined|evidenced|indicated|demonstrated|shown) (?:as follows|as|by
        |below)|i\. ?e\b\.?|ie\b\.?|namely""",
    ),
    (
        Kind.ALLOWED,
        r"""(?:is|are|will) not (?:be )?(?:excluded|exclusionary|an exclusion)|allowed|permitted
        |permissible|excepted
        |(?:is|are) (?:also |still )?(?:acceptable|eligible|included|fine|ok|okay)
        |will be included|(?:do|does) not (?:count|apply)|not applicable
        |(?:may|can) (?:still |also )?(?:participate|enroll?|be (?:included|enrolled|eligible))""",
    ),
    (
        Kind.EXCLUDED,
        r"""(?:is|are|were|will be|should be|must be) (?:also )?(?:excluded|ineligible|prohibited)
        |excluded(?=:| within)|(?:(?:is|are|will|may|must) )?not (?:be )?
        (?:eligible|included|enrolled|allowed|permitted)""",
    ),
    (
        Kind.EXCEPT,
        r"""except(?:ing| for|ions?)?|other than|excluding|(?:apart|aside) from|unless|but not
        |with (?:the )?exception of|not including""",
    ),
    (Kind.IF, r"if|when|provided|providing|(?:as|so) long as|in (?:the )?(?:case|presence) of"),
    (
        Kind.WIDENS,
        r"""(?:known|confirmed|documented|diagnosed) (?:and/)?or suspected
        |suspected or (?:known|confirmed)
        |(?:with or without|regardless of|irrespective of)(?: [\w-]+)+""",
    ),
    # A treatment that is still to come is not one on record.
    (Kind.UNREAD, r"(?:to|will)(?: be)? (?:receiv|undergo|tak|us|treat)\w*"),
    # "Their children" are not the patients, and in "under 26 prior surgery" a "to" is missing.
    (Kind.UNREAD, r"(?:their|his|her)(?= \0)|(?<=\0 )prior(?= \0)"),
    (
        Kind.CAVEAT,
        r"""note|however|(?:al)?though|but(?! no)|may|can|waived|otherwise|alternatively|whichever
        |only""",
    ),
    (
        Kind.FAMILY,
        r"(?:personal (?:history )?(?:and/)?or )?famil(?:y|ial)(?: or personal)? history",
    ),
    (
        Kind.HISTORY,
        rf"""(?:ongoing )?(?:{_NOW}|diagnosis)(?:ly)?(?: of)?(?: or |/| and/or )(?:an? |any )?
        (?:history|prior|previous(?:ly)?|past)
        |(?:history|prior|previous|past)(?:ly)?(?: history)?(?: of)?,?(?: or |/| and/or )
        (?:{_NOW}|concomitant|acute|actual)(?:ly)?
        |(?:medical )?history|hx|(?:in )?anamnesis
        |prior(?! to)|previous(?:ly)?|(?:in the )?past|ever|former|lifetime
        |at any time|submitted to|undergone|underwent|had|suffered|status[ -]post""",
    ),
    (
        Kind.CURRENT,
        r"(?:current|active|concurrent|concomitant|present)(?:ly)?|ongoing|now|undergoing",
    ),
    (
        Kind.ALLERGY,
        r"""(?:allerg(?:y|ies|ic)|(?:hyper)?sensitiv(?:e|ity|ities)|intoleran(?:t|ces?))
        (?: reactions?)?""",
    ),
    (Kind.INCLUSIVE, r"inclusive(?:ly)?|included"),
    (Kind.POSITIVE, rf"{_TESTED}positiv(?:e|ity){_ON_A_TEST}|detectable|reactive|(?<=is )detected"),
    (Kind.NEGATIVE, rf"{_TESTED}negative{_ON_A_TEST}|undetectable|non[- ]?reactive|wild[- ]type"),
    (
        Kind.NOT,
        r"""no|not|non|never|neither|none|without|(?:absence|lack) of|free (?:of|from)|outside
        |cannot(?= have| be)""",
    ),
    (Kind.MUST, r"must|should|shall|(?:has|have|needs?|(?:is|are) required) to"),
    (
        Kind.NARROWS,
        r"""(?:clinically |medically )?(?:significant|relevant|important|meaningful)
        |severe|serious|major
        |moderate|mild|(?:un|poorly[ -]|inadequately |well[ -])?controlled|(?:un)?stable
        |uncontrollable
        |a?symptomatic|untreated|life[- ]threatening|progressive|other|another|second|additional
        |regular|heavy|healthy|recent(?:ly)?|newly|marked|excessive|long[- ]term|acute|chronic
        |systemic|metastatic|recurrent|advanced|primary|(?:adequately|curatively) treated|locally
        |relapsed|refractory|unresectable|ambulatory|daily""",
    ),
    (
        Kind.OF_A_TREATMENT,
        r"""us(?:es?|ed|ing|age|ers?)|tak(?:ing|es?|en)|took|recei(?:ving|ves?|ved|pt)|on|under
        |treat(?:ments?|ed)|(?:pharmaco)?therap(?:y|ies)|medic(?:ation|ine)s?|drugs?|agents?
        |intake|administ(?:ered|ration)|prescribed|expos(?:ure|ed)|recipients?|placement|in place
        |implant(?:ed|ation)|procedures?|(?<=\0 )operations?
        |regimens?|based|containing|products?|preparations?
        |consum(?:ing|ption)|supplement(?:s|ation)?""",
    ),
    (
        Kind.OF_A_VALUE,
        r"""serum|plasma|blood|levels?|values?|counts?|concentrations?|scores?|scale|status|ps
        |class(?:es)?|classification|grade|functional|index|measured|calculated|estimated|results?
        |test(?:s|ing)?|resting|sitting|seated|supine|mean|average|interval|total|absolute|rates?
        |rang(?:e|es|ed|ing)|points|domain|readings?|measurements?|predicted|questionnaire
        |scoring|(?:baseline|screening|pre-?treatment)(?= (?:\0|e[ck]g|electrocardiogram))
        |obtained|performed|corrected|bp|pressure|laboratory""",
    ),
    (
        Kind.PEOPLE,
        r"""(?:fe)?males?|(?:wo)?m[ae]n|adults?|child(?:ren)?|adolescents?|infants?|neonates?
        |ages?|aged|sex|gender""",
    ),
    (Kind.PERSON, rf"{_PEOPLE}|people|those|anyone|you"),
    (Kind.LEAD, r"any|an?|has|have|having|known|presence|evidence|diagnos[ie]s"),
    (
        Kind.LINK,
        r"""(?:which |that )?,? ?in the (?:opinion|judge?ment) of the \w+,?|with|who(?:se)?|that
        |which|despite|requir(?:ing|es?)|(?:due|secondary|related|according) to|caused by
        |(?<=reaction )against|in the|in|for|by|at|from|to|per|as""",
    ),
    (
        Kind.NOTHING,
        rf"""the|of|is|are|be|being|been|was|were|do|does|will|also|either|both|all|their|his|her
        |they|he or she|s?he|s|{PROVEN}|shown|established|definit(?:iv)?e
        |exists|accompanied(?= by)|(?<=cases )where|documentation|suffer(?:s|ing)?
        |present(?:s|ed|ing)(?= with)|exhibit(?:s|ing)?|(?:co-?)?infected|co-?infection(?= with)
        |(?<=other )forms?(?= of)|serologically(?= positive)|already|personal|episodes?
        |events?|occurr(?:ence|ed|ing)|experienc(?:ed|ing)|underlying|(?:co|pre)?-?existing
        |comorbid|cases?|(?:combined|complicated)(?= with| by)""",
    ),
    (Kind.OR, r"and ?/ ?or|or ?/ ?and|n?or|/"),
    (Kind.AND, r"and|&|as well as|but|plus"),
    (Kind.UNREAD, r"[^\W_]+|\S"),
)
_ACRONYM = re.compile(r"[(\[] ?([a-z]?[A-Z][a-z]{0,2}-?[A-Z0-9][\w-]{0,6}) ?[)\]]")
_LONGEST_WORD = 12
BOTH = "both"
_TOGETHER = re.compile(
    r"(?<!or )(?<!in )(?<!of )(?P<closes>\bboth(?= ?(?:[).;]|$)))"
    r"|(?<!or )\bboth\b(?= (?:\0|of\b|(?:an?|active|current|prior) ))|(?P<all>\ball of(?= \0))"
)
_END_A_RUN = (Kind.STOP, Kind.LINE, Kind.SEMICOLON, Kind.PEOPLE)


def lowered(text: str) -> str:
    """With every character still in its place, which "İ".lower() would not keep."""
    return text.replace("İ", "I").lower()


def blanked(text: str, spans: Iterable[Span]) -> str:
    for start, end in spans:
        text = text[:start] + "\0" * (end - start) + text[end:]
    return text


def pieces_of(text: str, claimed: Iterable[Piece], cohort: str | None) -> list[Piece]:
    """The claimed pieces and all other words that may mean something, in order."""
    pieces = list(claimed)
    spans = [(piece.start, piece.end) for piece in pieces]
    rest = blanked(lowered(text), [*spans, *asides_in(text), *_acronyms(text, spans)])
    if cohort:
        name = re.escape(lowered(cohort))
        label = rf"[(\[]?(?:only )?(?:(?:for|in) (?:the )?)?{name}(?: only)?[)\]]?"
        rest = blanked(rest, (found.span() for found in re.finditer(label, rest)))
    for found in _wording().finditer(rest):
        kind = _PATTERNS[(found.lastindex or 0) - 1][0]
        if kind is not Kind.NOTHING:
            pieces.append(Piece(kind, *found.span(), found[0]))
    pieces.sort(key=lambda piece: piece.start)
    for found in _TOGETHER.finditer(rest):
        for joiner in _joined_by(found, pieces):
            joiner.kind, joiner.words = Kind.AND, BOTH
    return pieces


def _joined_by(word: re.Match[str], pieces: list[Piece]) -> list[Piece]:
    """The signs between the names that "both" or "all of" is said of."""
    onwards = [piece for piece in pieces if piece.start >= word.end()]
    if word["closes"]:
        onwards = [piece for piece in reversed(pieces) if piece.end <= word.start()]
    run = list(takewhile(lambda piece: piece.kind not in _END_A_RUN, onwards))
    first = next((piece for piece in run if piece.subject), None)
    if first is None or first.subject in ("age", "sex"):
        return []
    joiners = [piece for piece in run[run.index(first) :] if piece.words in ("/", ",", "and", "&")]
    return joiners if word["all"] else joiners[:1]


@cache
def _wording() -> re.Pattern[str]:
    groups = "|".join("({})".format(re.sub("\n +", "", pattern)) for _, pattern in _PATTERNS)
    return re.compile(rf"(?=[^ \0])(?:{groups})(?!(?<=[^\W_])[^\W_])")


def _acronyms(text: str, claimed: list[Span]) -> Iterator[Span]:
    """Those that shorten the words before them: their letters come in the same order there."""
    for found in _ACRONYM.finditer(text):
        letters = [letter for letter in found[1].removesuffix("s").lower() if letter.isalpha()]
        before = text[max(0, found.start() - _LONGEST_WORD * len(letters)) : found.start()].lower()
        first = re.search(rf"\b{letters[0]}", before)
        rest = iter(before[first.end() :] if first else "")
        is_short_form = first is not None and all(letter in rest for letter in letters[1:])
        if is_short_form and not any(found.start() < end <= found.end() for _, end in claimed):
            yield found.span()
