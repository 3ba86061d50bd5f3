"""Whether a drug's name or directions show that it acts on the skin, eye, ear or airways alone."""

import re

_FORMS = (
    r"topical|cream|ointment|lotion|shampoo|\bgel\b(?! ?cap)|inhal|actuat|\bpuffs?\b|nebuli|nasal"
    r"|nostril|ophthalm|\botic|\bdrops?\b|\bgtts?\b|\b(?:eyes?|ears?|ou)\b|\bapply\b|vaginal|swish"
    r"|intra-?(?:articular|vitreal|lesional|vesical)"
)
# The terminology knows these by their ingredients, which are also given by mouth or vein.
_BRANDS = """
    restasis cequa ciloxan ocuflox vigamox besivance ciprodex tobrex tobradex maxitrol polytrim
    cortisporin lotemax durezol timoptic protopic elidel opzelura bactroban metrogel aczone efudex
    aldara rogaine lotrimin lidex temovate elocon dovonex flonase flovent pulmicort qvar nasonex
    nasacort rhinocort asmanex alvesco advair symbicort breo trelegy dulera
"""
_LOCAL = re.compile(rf"(?i){_FORMS}|\b(?:{'|'.join(_BRANDS.split())})\b")


def is_local(text: str) -> bool:
    return bool(_LOCAL.search(text))
