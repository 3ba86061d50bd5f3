"""The words that the reader knows. Diseases, drugs and tests are the terminology's.

A word belongs here only if its tag is right wherever the grammar lets that tag stand. A missing
word costs a lead in place of a fact. A wrong one can cost a patient a trial.
"""

from collections.abc import Iterator
from enum import Enum, auto

from vouchline_clinical.terms.building.tables import items
from vouchline_workflows.screening.roles.intake.domain.notes import describing
from vouchline_workflows.screening.roles.intake.domain.qualifiers import QUALIFIERS


class Tag(Enum):
    UNKNOWN = auto()
    # What a statement is about.
    TERM = auto()
    VALUE = auto()
    ANALYTE = auto()  # The name before a value.
    # Who.
    PATIENT = auto()
    POSSESSIVE = auto()
    KIN = auto()
    FAMILY = auto()
    PERSON = auto()
    # How the patient has it.
    AUX = auto()
    VERB = auto()
    STATE = auto()  # After the term: "was diagnosed".
    OVER = auto()
    ALLERGY = auto()
    NOT = auto()
    ABSENT = auto()  # After the term: "was ruled out".
    ANSWER = auto()
    # Words that leave a statement as it is.
    FILLER = auto()
    MODIFIER = auto()
    SUFFIX = auto()  # "Disease", "therapy": with a term it is still that term.
    THING = auto()  # A source, a place or a part of the note.
    PREPOSITION = auto()
    TIME = auto()
    NOW = auto()
    DOSE = auto()
    NUMBER = auto()
    OF_A_VALUE = auto()
    CHANGE = auto()
    # Known, but no statement that they govern is proof.
    DOUBT = auto()
    PLAN = auto()
    ASIDE = auto()
    WRONG = auto()
    IT = auto()
    # What parts one item from the next.
    COMMA = auto()
    AND = auto()
    OR = auto()
    SLASH = auto()
    BUT = auto()
    WHO = auto()
    SEMICOLON = auto()
    COLON = auto()
    DASH = auto()
    LINK = auto()  # "Due to": what follows is asserted too.
    LOOSE_LINK = auto()  # "Requiring": what follows isn't, but can't undo what went before.
    BRACKETS = auto()


Meaning = tuple[Tag, str]

_KIN_SIDE = "{|maternal|paternal|older|younger|elder|twin|half|first degree|second degree}"
_PAST = "{|past|prior|previous|known|significant|pertinent|remote|long}"
_HISTORY = "{|medical|surgical|oncologic|oncological|oncology|cardiac|psychiatric|health}"
_NOTABLE = "{significant|notable|remarkable|positive|pertinent} for"
_SEEN = (
    "present|seen|found|detected|noted|identified|observed|reported|appreciated|evident|apparent"
    "|demonstrated|visualized|visualised|elicited|endorsed"
)

# Phrases are parted by semicolons, and "{a|b}" stands for either. A hyphen counts as a space.
_PHRASES: dict[Meaning, str] = {
    (Tag.PATIENT, ""): """
        {|the|this|our} {patient|pt}; you; i am; i'm; i have; i take; personal; {could|might} you be
    """,
    (Tag.PATIENT, "female"): "she; she's",
    (Tag.PATIENT, "male"): "he; he's",
    (Tag.PATIENT, "noun"): "veteran; adolescent; teenager; adult",
    (Tag.PATIENT, "female noun"): "woman; female; lady; girl; {primi|multi|nulli}gravida",
    (Tag.PATIENT, "male noun"): "man; male; gentleman; boy",
    (Tag.POSSESSIVE, ""): "his; her; their; your; {|the} {patient's|pt's}",
    (Tag.KIN, "female"): f"""
        {_KIN_SIDE} {{mother|mom|mum|mommy|mummy|sister|sis|daughter|aunt|auntie|niece|grandmother|
        grandma|granny|nana|nan|granddaughter}}{{|s|'s}}; mgm; pgm
    """,
    (Tag.KIN, "male"): f"""
        {_KIN_SIDE} {{father|dad|daddy|brother|bro|son|uncle|nephew|grandfather|grandpa|grandad|
        granddad|grandson}}{{|s|'s}}; mgf; pgf
    """,
    (Tag.KIN, ""): f"""
        {_KIN_SIDE} {{parent|sibling|sib|cousin|relative|grandparent|twin|family member}}{{|s|'s}};
        maternal; paternal; grandchild; grandchildren; {{his|her|their}} {{|first|second|eldest|
        oldest|youngest}} {{child|children|baby|infant}}
    """,
    (Tag.FAMILY, ""): """
        {|past|pertinent|significant|strong|positive} {family|familial|fam} {|medical|cancer|
        cardiac} {history|hx|h/o} {|of}; {fh|fhx|fmh|fmhx} {|of}; family; runs in {the|his|
        her} family; {both|either} {side|sides} of {the|his|her} family
    """,
    (Tag.PERSON, "female"): "{wife|girlfriend|fiancee|stepmother|stepsister|stepdaughter}{|'s}",
    (Tag.PERSON, "male"): "{husband|boyfriend|stepfather|stepbrother|stepson}{|'s}",
    (Tag.PERSON, ""): """
        {spouse|partner|fiance|friend|roommate|classmate|flatmate|housemate|cellmate|coworker|
        co worker|colleague|neighbor|neighbour|contact|carer|caregiver|guardian|donor|fetus|foetus|
        boss|landlord|visitor|interpreter|driver|dog|cat|baby|kid|child|infant|newborn|companion|
        aide|informant|proxy|physician|doctor|pcp|gp|cardiologist|oncologist|dermatologist|
        pediatrician|nurse}{|s|'s}; children; people; persons; patients; individuals; anyone;
        someone; those; others; fob; eldest; youngest; {mother|father|sister|brother|son|
        daughter} in law; they; them
    """,
    (Tag.AUX, "has"): "has; have; having; has since; does; do; {has|have} got",
    (Tag.AUX, "is"): "is; this is; am; remains; been; being; be; estimated to be; {has|have} been",
    (Tag.AUX, "are"): "are; were; have been",
    (Tag.SUFFIX, "are"): "all; both",
    (Tag.AUX, "did"): "had; did; was; had been; came back; returned",
    (Tag.VERB, "has"): f"""
        {{suffers|suffering}} from; living with; lives; lives alone; there {{is|are}}; known {{|
        to have|to be|case of}}; {{continues|continued}} to have; {{|is|was}} {_NOTABLE};
        {{include|includes|including}}; {{experiences|experiencing}}; {{carries|
        carrying}} a diagnosis of; {{found|noted|discovered}} to {{have|be}}; endorses; endorsing;
        admits to; {{is|remains}} in; feels; feeling; {{evidence|signs}} of; +; positive;
        {{followed|seen|managed|
        treated|treatment|therapy}} for; {{follow up|followup|f/u|management|treatment}} {{of|for}}
    """,
    (Tag.VERB, "says"): """
        {reports|reported|reporting|states|stated|says|said|notes|describes|mentions|recalls|
        confirms|confirmed} {|that|having}
    """,
    (Tag.VERB, "shows"): """
        {shows|showed|showing|reveals|revealed|revealing|demonstrates|demonstrated|demonstrating|
        found|identified|detected|disclosed} {|that}; show; reveal
    """,
    (Tag.VERB, "reason"): """
        {presents|presented|presenting|comes|came|returns|arrives|arrived|visits|visiting|attends|
        represents|transferred} {|in|here}; {complains|complained|complaining} of; c/o; p/w;
        {complaint|complaints} of; {admitted|readmitted|hospitalized|hospitalised|brought} {|in};
        {admission|hospitalization|hospitalisation}{|s} for; seen; sees; consults; here;
        accompanied
    """,
    (Tag.VERB, "did"): """
        developed; develops; tested positive for; suffered; sustained; experienced; underwent;
        undergone; undergoes; received; took; taken; used; given; tried; failed; {treated|managed|
        stabilized} with; there {was|were}; {diagnosed|dx|dx'd} {with|w/}; {treatment|treatments|
        therapy} included; prescribed; progressed on; got
    """,
    (Tag.VERB, "history"): f"""
        {_PAST} {_HISTORY} {{history|hx}} {{of|for}}; h/o; pmh of; pmhx of; {{|
        on a}} background of; previously; ever; initially; in the past
    """,
    (Tag.VERB, "earlier"): "s/p; status post; prior; previous; past; old; remote; post",
    (Tag.VERB, "taking"): """
        take; takes; taking; uses; using; receives; receiving; undergoing; {|current} use of;
        {maintained|remains|controlled|stable|well} on; anticoagulated {with|on}; drinks;
        drinking; drink
    """,
    (Tag.VERB, "continues"): "{|will|to} {continue|continues|continuing|cont} {|on|with|taking}",
    (Tag.VERB, "started"): """
        {started|began|commenced|initiated|restarted|resumed} {|on|taking}; {switched|changed|
        transitioned} to; replaced {by|with}; {put|placed|discharged|continued} on
    """,
    (Tag.STATE, "now"): f"{{{_SEEN}}}; confirmed; documented; ongoing; continued; persists",
    (Tag.STATE, "did"): """
        diagnosed; dx; dx'd; onset; began; developed; occurred; treated; resected; biopsied;
        located; excised; repaired; performed; done; placed; implanted; inserted; given;
        administered; received; conducted
    """,
    (Tag.STATE, "started"): "started; initiated; begun; added; resumed; restarted",
    (Tag.OVER, ""): """
        stopped; stopping; discontinued; d/c'd; d/ced; dc'd; held; on hold; holding; quit;
        resolved; {resolution|removal} of; cured {|of}; healed; cleared; subsided; removed;
        inactive; expired; former; formerly; ex; no longer {|on|takes|taking|present|needed}; {|
        weaned|taken|came} off; {switched|changed|transitioned} from; {ran|run} out of;
        recovered from; outgrew; gave up; used to; in {|complete|full} remission; ned;
        no evidence of {disease|recurrence}; {|in} childhood; as a {child|kid|teenager|teen};
        {did not|didn't|could not|couldn't} tolerate; not tolerated; completed; finished; ended;
        {none|not} since; terminated; suspended; paused; {therapy|treatment|course} complete;
        {end|stop} date
    """,
    (Tag.ALLERGY, ""): """
        {|known} {|drug|medication|food} {allergy|allergies} {|to}; {allergic|intolerant|
        hypersensitive|anaphylaxis|reaction|reactions} to; intolerant of; {hypersensitivity|
        intolerance|intolerances} {|to}; adverse {|drug} {reaction|reactions}; adr; adrs
    """,
    (Tag.NOT, ""): "no; not; without; w/o; nil; ø; ∅; {do|does|did|has|have|had|is|was}n't",
    (Tag.NOT, "never"): "never",
    (Tag.NOT, "next"): "non; neg; -ve; negative",
    (Tag.NOT, "list"): """
        denies; deny; denying; {|ros} {negative|neg|-ve|unremarkable} for; neither; {free|absence|
        none} of; {|pertinent} negatives; failed to {show|demonstrate|reveal}; ruled out {|for};
        denied; excluded; negative history of
    """,
    (Tag.ABSENT, ""): f"""
        absent; negative; neg; -ve; nonreactive; non reactive; ruled out; excluded; denied; {{not|
        never}} {{|been}} {{{_SEEN}}}; naive; naïve
    """,
    (Tag.FILLER, "article"): "a; an; the; any; some; this",
    (Tag.FILLER, ""): """
        referred to; also; otherwise; again; already; eventually; ultimately; finally; immediately;
        still; then; subsequently; later; further; additionally; overall; generally; mainly;
        mostly; just; too; as well; in addition; of note; notably; unfortunately; the following;
        any of the following; {episode|episodes|bout|bouts|onset|diagnosis|cycle|cycles|course|
        courses|dose|doses|round|rounds} of; type 1 or 2; any type; y/n; yes/no;
        {i|we} {saw|reviewed|met|examined|assessed}; thank you for referring
    """,
    (Tag.SUFFIX, ""): """
        disease; disorder; syndrome; infection; use; finding; diagnosis; history; hx
    """,
    (Tag.SUFFIX, "treatment"): """
        therapy; treatment; regimen; procedure; placement; implantation; insertion; cycle; cycles;
        upgrade
    """,
    (Tag.SUFFIX, "narrower"): """
        exacerbation; flare; attack; attacks; episode; episodes; primary; on room air; on ra;
        at rest; {type|grade|class} {1|2|3|4|i|ii|iii|iv}
    """,
    (Tag.DOSE, ""): "as directed; by mouth; to be taken; {tab|cap|puff} ( s )",
    (Tag.NOW, "day"): "today; today's; this morning; tonight",
    (Tag.NOW, ""): """
        now; currently; current; presently; at present; at this time;
        {most recent|latest}; repeat; recheck; {on|at} {repeat|recheck|discharge}
    """,
    (Tag.MODIFIER, "lately"): "recent; recently; newly diagnosed; new; new onset",
    (Tag.MODIFIER, ""): """
        {well|poorly|not|not well|diet|rate} controlled; {high|low} {grade|dose}; {biopsy|
        histologically|pathologically|cytologically} {proven|confirmed}; {long standing|end stage};
        {mild|moderate} to {moderate|severe}; locally advanced; {|non} {insulin|
        steroid} {dependent|dependant}; {node|smear|culture|triple|receptor} {negative|positive};
        {first|second|third} line; {castration|hormone|platinum} {resistant|sensitive};
        african american; middle aged; doing well; {dose|doses} unchanged; {left|right} sided;
        muscle invasive; de novo; acute on chronic; {|not} at {goal|target}
    """,
    (Tag.OF_A_VALUE, ""): """
        serum; plasma; blood; fasting; random; total; absolute; level; levels; count; value; score;
        reading; estimated; calculated; measured; elevated; raised; high; low; approximately;
        approx; about; around; roughly; ~; normal; only; result; test; resting; wnl; room air;
        simpson's; simpson; method;
        {mildly|moderately|severely} {reduced|depressed}; biplane; visually; ihc; fully active
    """,
    (Tag.OF_A_VALUE, "earlier"): """
        baseline; peak; nadir; highest; lowest; usual; initial; preoperative; pre op; preop;
        pretreatment; {up|down|increased|decreased|improved|rose|fell|dropped|risen|fallen} from
    """,
    (Tag.CHANGE, ""): """
        {|up|down|back} {improved|improving|recovered|recovering|rose|risen|rising|increased|
        increasing|decreased|decreasing|dropped|dropping|fell|fallen|falling|trended|trending|
        declined|normalized|normalised|corrected|up|down|back} {|up|down} to; ->; -->; →;
        normalized; normalised; recovered; recovering
    """,
    (Tag.PREPOSITION, ""): "in; on; at; to; of; for; by; from; per; over; during; upon; within; x",
    (Tag.PREPOSITION, "of a time"): """
        since; as of; dated; until; through; last {dose|cycle|infusion|treatment} {|was|given|on|
        in}
    """,
    (Tag.DOUBT, ""): """
        possible; possibly; poss; probable; probably; prob; likely; unlikely; suspected; suspect;
        susp; suspicion; suspicious; questionable; query; presumed; presumptive; {concern|
        concerning|worrisome} for; c/f; {rule|ruling} out; r/o; vs; versus; either; ?;
        differential {|diagnosis|diagnoses}; ddx; may; might; could; perhaps; maybe; unclear;
        uncertain; unsure; unknown; equivocal; borderline; {consistent|compatible} with; c/w;
        suggest{|s|ive|ing|ed}; thought; felt; believed; think; thinks; doubtful; unconfirmed;
        {cannot|can't|not} {|be|been} {ruled out|excluded|confirmed}; possibility; provisional;
        {evaluated|evaluation|workup|work up|assessed|investigated} {for|of}; n/a; pending;
        clinical {question|details|information}; {admitting|admission|pre op|preop|preoperative|
        pre operative|working|referral|referring} {diagnosis|diagnoses}
    """,
    (Tag.PLAN, ""): """
        will; would; should; plan; plans; planned; planning; scheduled; schedule; booked;
        recommend{|s|ed|ation|ations}; consider{|s|ed|ing}; awaiting; start; starting; begin;
        offered; proposed; upcoming; tomorrow; next; needs; need; order; orders; ordered;
        candidate; referral; {waiting|wait} list; listed; pre
    """,
    (Tag.PLAN, "started"): "{switch|change|transition|convert} to",
    (Tag.ASIDE, ""): """
        if; unless; in case; whether; when; risk; risks; screening; prophylaxis; ppx; prevent{|s|
        ion|ing}; vaccin{e|es|ation|ations|ated}; immuni{zation|sation}{|s}; shots; exposure;
        exposed; education; counsel{ed|led|ing|ling}; advi{ce|sed}; discussed; precautions;
        instructions; warning; side effects; goal; goals; target; threshold; criteria; reference;
        avoid; monitor; watch; refus{ed|es}; declin{ed|es}; deferred; cancel{ed|led}; postponed;
        contraindicat{ed|ion|ions}; worried; fear; feared; afraid; questionnaire;
        scale; trial; study; protocol; guideline; guidelines; standard; options; leaflet;
        {inclusion|exclusion|indication}{|s}; eligibility; ~~; template
    """,
    (Tag.WRONG, ""): """
        error; erroneous; erroneously; mistake; mistaken; mistakenly; incorrect; incorrectly;
        wrong; wrongly; misdiagnosed; misdiagnosis; retracted; refuted; withdrawn; revised;
        disproven; disproved; correction; disregard; false; actually; in fact; turned out; sorry;
        untrue; not {true|correct}; {another|different|other} {patient|patient's}; misfiled
    """,
    (Tag.WRONG, "of a sample"): """
        spurious; spuriously; falsely; unreliable; {haemolysed|hemolysed|hemolyzed}; clumped;
        clumps;
        clumping; clotted; diluted; contaminated; contamination; artifact; artefact; redraw; redrawn
    """,
    (Tag.IT, ""): "it; that; these; latter; above; same",
    (Tag.AND, ""): "and; &; as well as; plus; along with",
    (Tag.OR, ""): "or; nor; and/or",
    (Tag.BUT, ""): "but; however; although; though; whereas; while",
    (Tag.BUT, "except"): "except; besides; {apart|aside} from; other than",
    (Tag.WHO, ""): "who; which",
    (Tag.LINK, "has"): """
        with; w/; due to; secondary to; 2/2; because of; complicated by; c/b; {associated|
        accompanied} {with|by}; in the setting of
    """,
    (Tag.LINK, "did"): "followed by; after; following; despite",
    (Tag.LOOSE_LINK, ""): """
        requiring; via; involving; affecting; radiating; referred for; {|that|which} {radiates|
        involves|affects}; managed by
    """,
}


def _entries() -> Iterator[tuple[tuple[str, ...], Meaning]]:
    single: dict[Meaning, str] = {
        (Tag.MODIFIER, ""): f"{describing.KINDS} {' '.join(QUALIFIERS)}",
        (Tag.MODIFIER, "site"): describing.SITES,
        (Tag.DOSE, ""): describing.DOSING,
    }
    for meaning, words in single.items():
        yield from (((word,), meaning) for word in words.split())
    things = {(Tag.THING, sense): names for sense, names in describing.THINGS.items()}
    for meaning, phrases in (things | _PHRASES).items():
        spelled = items(" ".join(phrases.split()).replace("| ", "|"))
        yield from ((tuple(phrase.split()), meaning) for phrase in spelled if phrase)


# Some words mean one thing before a term and another after it: "started warfarin", "was started".
AFTER_A_TERM = {w: m for w, m in _entries() if m[0] in (Tag.STATE, Tag.ABSENT, Tag.SUFFIX)}
MEANINGS = AFTER_A_TERM | {w: m for w, m in _entries() if AFTER_A_TERM.get(w) != m}
# The runs of words with which longer phrases open.
OPENINGS = frozenset(phrase[:cut] for phrase in MEANINGS for cut in range(1, len(phrase)))
