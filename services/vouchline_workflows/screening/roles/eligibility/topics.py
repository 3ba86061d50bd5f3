"""What bears on a criterion without sharing its words. It only finds passages to show."""

import re
from functools import lru_cache

# How protocols name a topic, and how charts write of it. Each alternative starts a word.
_TOPICS = {
    r"renal|kidney|creatinine|gfr|dialysis": r"creat|s?cr\b|crcl|e?gfr(?= *[:=<>o\d])|bun\b|ckd|aki"
    r"|esrd|dialysis|hd\b",
    r"hepatic|liver (?:func|dis|imp|enz)|organ function|transaminase": r"ast\b|alt\b|t?bili|lfts?"
    r"|alp\b|alk phos|cirrho|child.pugh",
    r"marrow|ha?ematolog|organ function|blood count|cytopenia": r"anc\b|wbc|hgb|hb\b|plt|platelet"
    r"|ha?emoglobin|neutroph|cbc",
    r"transfus|blood product|growth factor": r"p?rbcs?\b|transfus|g-?csf|\w*filgrastim|neulasta",
    r"performance|ecog|karnofsky|ambulat|functional (?:status|class)|nyha|physical activit": r"ecog"
    r"|kps|karnofsky|ps ?\d|nyha|i?adls?\b|bed.?(?:bound|ridden)|wheelchair|walk|fully active"
    r"|independent|needs (?:help|assist)|stairs|exertion|doe\b",
    r"life expectancy|survival|terminal": r"prognos|hospice|comfort (?:care|meas)|goals of care",
    r"pregnan|childbearing|contracep|steril|lactat|breast.?feed|menopaus": r"\w*menopaus|pregnan"
    r"|hysterect|tah\b|bso\b|oophorect|tubal|vasectomy|lmp|b?hcg|iud|ocps?\b|contracep|condom"
    r"|g\dp\d|gestation|post.?partum|menses|nursing|mirena|nexplanon|depo\b",
    r"cns|central nervous|brain|intracranial|mening": r"brain|\w*cranial|cerebr|cerebell|leptomen"
    r"|(?:mri|ct) (?:of the )?head|head (?:ct|mri)|srs|wbrt|gamma knife|craniotomy",
    r"measurable|measured|recist|target lesion": r"\d+(?:\.\d)? ?[cm]m\b(?! ?hg)|recist|measurable",
    r"progress|refractory|relaps|recurr|resistant": r"progress(?! note)|pod\b|pd\b(?!-)|recurr"
    r"|relaps|refractory|enlarg|growth|new (?:\S+ ){0,5}(?:lesion|met|nodule)|ned\b",
    r"metasta|advanced|stage (?:iv|4)|unresectable": r"mets?\b|metasta|stage|[cpy]*t\d\w*n\d"
    r"|m[01]\b|secondary malig|\w*resectable|(?:liver|bone|lung|adrenal) lesion",
    r"lines? of|\w+.line|regimens?|systemic (?:therap|treat)|na[iï]ve": r"[1-5]l\b|\w+.line\b"
    r"|lines? of|cycles?\b|c\dd\d|na[iï]ve|\w*adjuvant|maintenance",
    r"archival|tissue|histolog|cytolog|patholog|biops": r"biops|bx\b|patholog|ffpe|slides|fna\b"
    r"|histolog|cytolog",
    r"mutation|alteration|genomic|\w*genetic|molecular|rearrange|fusion": r"ngs|mutat|wild.?type"
    r"|wt\b|fusion|fish\b|karyotype|alteration|amplif|variant|exon|vaf",
    r"pd-?l1": r"tps|cps|22c3|sp263|proportion score",
    r"msi|d?mmr|microsatellite|mismatch": r"ms[si]\b|[dp]?mmr|mlh1|msh[26]|pms2|lynch",
    r"hr.?(?:pos|neg|\+)|hormone.receptor|triple.neg": r"er\b|pg?r[ +-]|tnbc|estrogen",
    r"toxicit|adverse|ctcae": r"g(?:r|rade)? ?[1-4]\b|c/b|toxicit|irae|neuropath"
    r"|pneumonitis|colitis",
    r"neuropath": r"numb|tingl|burning|par[ae]+sthes|cipn",
    r"effusion|ascites|drainage": r"\w+centesis|pleurx|pleurodesis|effusion|ascites",
    r"swallow|oral (?:medic|intake)|\w*absor": r"dysphag|swallow|pills|peg\b|[gj].tube|gastrectomy"
    r"|roux|gastric (?:bypass|sleeve)|bowel (?:resect|obstr)",
    r"infect|antimicrob|antibiot": r"febrile|fever|sep[st]i|abx|cultures?\b"
    r"|\w+(?:mycin|cillin|oxacin)",
    r"hepatitis|hbv|hcv|hiv": r"hbs|hbc|hbv|hcv|hiv|hep [abc]\b|core a|viral load|cd4",
    r"vaccin|immuni[sz]": r"vaccin|immuni[sz]|booster|\w+ shot|shingrix|mmr\b",
    r"\w*steroid|glucocortic|prednis|immunosuppress": r"pred|dex\b|dexameth|steroid|medrol",
    r"substance|alcohol|drug (?:ab)?use|illicit|addict": r"etoh|alcohol|drink|beer|wine|ivdu"
    r"|(?:street|illicit|recreational) drug|cocaine|heroin|marijuana|cannabis",
    r"smok|tobacco|nicotine": r"\w*smok|tobacco|cigar|(?:pack|pk).?y|ppd|vap[ei]",
    r"psychiatr|suicid|mental": r"depress|phq|suicid|si\b|psych|bipolar|schizo|anxiety"
    r"|overdose|self.harm|mood",
    r"cogniti|dementia|capacity": r"moca|mmse|dementia|memory|confus|oriented|guardian",
    r"rhythm|arrhythm|conduction|qtc?f?\b|ecg|electrocardio": r"e[ck]g|qtc?|qrs|sinus\b|nsr|a-?fib"
    r"|af\b|[lr]bbb|(?:av|heart) block|n?s?vt\b",
    r"ventricular|ejection|lvef|cardiac function|heart failure": r"(?:lv)?ef\b|ejection|echo|tte\b"
    r"|muga|nyha|(?:nt-?pro)?bnp|hf\w*ef|chf",
    r"coronary|atheroscler|revasculari|cardiovascular|ischa?emic": r"cad\b|pci|cabg|stent|des\b"
    r"|cath\b|n?stemi|mi\b|angina|troponin",
    r"valv": r"valv|(?-i:[MTA]R|AS|MS)\b|regurg|[ts]avr|mitra|aortic sten",
    r"device|pacemaker|defibrillator": r"a?icd\b|ppm|crt|pace[dm]|defib|lvad",
    r"blood pressure|hypotensi|hypertensi": r"[sd]?bp\b|blood pressure|orthosta",
    r"bleed|ha?emorrhag|coagul": r"bleed|bled|melena|ha?emat(?:emesis|ochezia|uria|oma)|gib\b"
    r"|ha?emoptysis|ha?emorrhag|inr\b",
    r"thromb[ou]|embol": r"dvt|(?-i:PE)\b(?!:)|vte|clot|embol|thromb(?!ocyt)",
    r"diabet|\w*glyca?emi": r"(?:hb)?a1c|glucose|insulin|t?[12]?dm[12]?\b|dka|glucagon|hypoglyc",
    r"obes|weight|bmi|body mass": r"bmi|weigh|obes|\d+ ?(?:kg|lbs?)\b",
    r"iron|ana?emi": r"ferritin|tsat|iron|hgb|hb\b|ha?emoglobin",
    r"albumin|proteinuria": r"u?[ap]cr\b|\w*albumin|proteinuria",
    r"oxygen|pulmonary|respiratory": r"(?:sp|sa)?o2|oxygen|nasal cannula|room air|fev1|pft|dlco",
    r"hospitali[sz]|admission|admitted|inpatient": r"admi(?:tted|ssion)|hospitali[sz]|discharge"
    r"|icu",
    r"surg|operation": r"s/p|underwent|post.?op|\w+(?:ectomy|otomy|plasty)|resect|surg",
    r"radiat|radiother": r"(?:x|sb|eb|wb|im|c)?rt\b|srs|radiat|gy\b",
    r"allerg|hypersensitiv|intoleran|angioedema": r"allerg|nkda|anaphyla|hives|rash|intoleran"
    r"|(?:lip|tongue|facial) swelling",
    r"investigational|(?:another|other) (?:\w+ ){0,2}(?:study|trial|investig)": r"trial"
    r"|enrolled|study drug",
    r"inflammat|acute.phase": r"(?:hs-?)?crp|esr|sed rate|calprotectin",
    r"rheumat|autoimmun|autoantibod|lupus|connective": r"rf\b|(?:anti-?)?ccp|ana\b|ss[ab]\b|dsdna"
    r"|anca|sle\b|psoria|hashimoto|graves|sjogren",
    r"tubercul|tb\b": r"quantiferon|igra|t-?spot|ppd|l?tbi?\b|afb|isoniazid|rifamp",
    r"lung|interstitial|pneumonitis|copd|asthma|airflow|spirometr": r"hrct|ct chest|chest (?:ct|x)"
    r"|cxr|fev1|fvc|pft|dlco|ground.glass|reticula|fibros|wheez|inhaler",
    r"exacerbat|flare": r"flare|exacerbat|burst|taper|(?:ed|er) visit|admitted",
    r"leuko|lympho[pc]|neutrop|eosinoph|white (?:blood )?cell": r"wbc|a[nle]c\b|eos\b|lymphs",
    r"lipid|cholesterol|triglycer": r"ldl|hdl|tg\b|trig|cholesterol|\w+statin|apo ?b|lp\(a",
    r"thyroid": r"tsh|f?t[34]\b|thyro|synthroid|hashimoto|graves",
    r"osteopor|fracture|bone (?:mineral|dens)": r"de?xa|t.score|fractur|fx\b|broke",
    r"cirrho|fibrosis|steato|portal|decompensat": r"fibroscan|kpa|fib-?4|meld|varic|ascites"
    r"|encephalopath|fatty",
    r"stroke|cerebrovasc|neurolog": r"cva|tia\b|nihss|mrs\b|infarct|hemipar|aphasi|weakness",
    r"seizure|epilep|convuls": r"seiz|sz\b|eeg|convuls|\w+ictal|keppra",
    r"apnea|sleep": r"osa\b|[cb]i?pap|ahi\b|snor|insomnia|sleep",
    r"eye|ocular|ophthalm|retin|visual": r"eyes?\b|retin|n?pdr|macul|glaucoma|cataract|vision"
    r"|acuity",
    r"gastrointest|bowel|crohn|colitis|ulcer": r"egd|colonoscop|crohn|(?-i:UC)\b|ibd|colitis"
    r"|diarrh|stools?\b|ulcer|diverticul",
    r"pancrea|biliar|gall": r"lipase|amylase|pancrea|chole|gallst|ercp",
    r"skin|dermat|cutaneous": r"rash|lesions?\b|plaques?\b|eczema|psoria|pasi|easi|bsa\b",
    r"malignan|cancer|neoplas": r"\w+(?:carcin|sarc|lymph|melan)oma|ca\b|[dl]cis|[bs]cc|in situ"
    r"|remission",
    r"transplant|graft|stem cell": r"\w*transplant|txp?\b|(?:allo|auto|h)-?sct|bmt|gvhd|graft",
    r"immunodef|immunocomprom": r"hiv|cd4|ivig|transplant|splenectomy|immunosupp|chemo",
    r"pain|analgesi|opioid": r"pain|\d+/10\b|oxy|morphine|norco|tramadol",
    r"electrolyte|potassium|\w+(?:kal|natr|calc)a?emi": r"(?:k|na|mg|ca|phos):? \d\d?\d?\b",
    r"ventilat|intubat|shock|vasopress|inotrop": r"intubat|vent\b|fio2|peep|pressor|norepi"
    r"|levophed|milrinone|dobutamine|lactate",
    r"comply|complian|adher|follow.up|relocat|caregiver": r"\w*adheren|\w*complian|missed|no.show"
    r"|moving|homeless|lives (?:with|alone)|transport",
    r"language|english|communicat": r"interpreter|\w+.speaking|speaks",
    r"mri\b|magnetic|contrast": r"claustro|pacemaker|metal|shrapnel|contrast (?:allerg|react)"
    r"|gadolin",
}
_COMPILED = [
    (re.compile(rf"\b(?:{asked})", re.IGNORECASE), re.compile(rf"\b(?:{written})", re.IGNORECASE))
    for asked, written in _TOPICS.items()
]


@lru_cache(maxsize=4096)
def topics_of(criterion: str) -> tuple[re.Pattern[str], ...]:
    """For each topic that it raises, what to look for in a chart."""
    return tuple(written for asked, written in _COMPILED if asked.search(criterion))
