"""The grammar's own words. Diseases, drugs and tests are the terminology's.

Phrases are parted by commas, and "(a|b)" stands for either word. A hyphen counts as a space.
"""

from vouchline_workflows.screening.roles.catalog.domain.grammar.descriptors import KINDS, SITES
from vouchline_workflows.screening.roles.catalog.domain.grammar.tokens import Tag

PHRASES: dict[tuple[Tag, str], str] = {
    (Tag.FILLER, ""): """
        the, known, documented, confirmed, diagnosed, diagnosis, diagnoses, established, presence,
        evidence, documentation, clinically (diagnosed|confirmed|documented),
        clinical (diagnosis|evidence), medical diagnosis, physician diagnosed, definite, proven,
        known to (have|be), suffer(|s|ing) from, (affected|accompanied) by, present(|s|ing) with,
        diagnosed (with|as|as having), combined with, complicated (with|by), also, either, both,
        inclusive, inclusively, included, all, only, their, his, her, they, he, she, itself,
        (any|all) (type|types|kind|kinds|form|forms) of, of any (type|kind|form|cause|etiology),
        of any (severity|grade|stage|origin), in any form, for any reason, (acute or chronic),
        chronic or acute, (unilateral|uni) or bilateral, bilateral or unilateral,
        etc, and so on, self reported, personal, occurrence, occurred, occurring,
        experienced, experiencing, episode(|s), event(|s), underlying, coexisting, co existing,
        comorbid, (pre existing|preexisting), existing, case(|s) of, eligible patients, obtained,
        performed, for study, (known|diagnosed) case of, reported, suffering, report(|s),
        in the medical record, of any nature, (by|per) self report,
        (based on|per|according to|in) (|the )medical (record|records|history), clear, si units,
        self report, in the period of, in place, (at|of) any (level|time point), any stage,
        (temporary|transient) or permanent, in addition, newly or previously diagnosed,
        infected (with|by), (regardless|irrespective) of (race|ethnicity),
        (any|all) (race|races|ethnicity|ethnicities), (in|for|from|into) (this|the) (study|trial),
        to participate, from participation, definitive, ranging, ranged, ranges, shown,
        there (is|are), (placement|implantation|insertion) of, (placement|implantation|insertion),
        (cases|case) where, at any stage, (local|localized) (or|and / or) systemic,
        systemic (or|and / or) (local|localized), (gross|macroscopic) (and|or) microscopic,
        (co infection|co infected|coinfection|coinfected) with, pre diagnosed,
        as applicable, (of|with) any (duration|size|histology|location|subtype|degree), any type,
        for any (indication|condition|purpose), in any setting, presented with, afflicted with,
        medically (diagnosed|confirmed|documented), formal(|ly) diagnos(is|ed), verified,
        (from|in) (any|either) eye, in (one|one or both|either) (eye|eyes), known (as|to),
        any known,
        already, anywhere in the body, (any|all) (severity|severities), personally, as of today,
        (per|by|according to|based on) (|the )(patient|subject|participant) (report|history),
        (patient|subject|participant) reported, documented in (|the )medical (record|records),
        will be (recruited|selected), ®, ™, ", ', *
    """,
    (Tag.ARTICLE, ""): "a, an, any",
    (Tag.OF, ""): "of",
    (Tag.HAVE, ""): """
        has, have, having, is, are, be, being, been, was, were, do, does, did, will be,
        exhibit(|s|ing), display(|s), demonstrate(|s), show(|s), to be
    """,
    (Tag.HAVE, "past"): "had, suffered, suffered from",
    (Tag.WHO, ""): "who, whose, that, which",
    (Tag.PERSON, ""): """
        patient(|s), subject(|s), participant(|s), individual(|s), person(|s), people,
        volunteer(|s), those, anyone, pts, you, test subject(|s), study (subject|participant)(|s),
        (patient|subject|participant) ' s
    """,
    (Tag.NOISE, ""): """
        (|of |of the )predicted (|value|normal), (|on )room air, status, serum, plasma,
        questionnaire(|s), screen, domain, points, blood, level(|s), value(|s), count(|s),
        concentration(|s), score(|s), scale, performance (status|score|scale), ps, class(|es),
        classification, grade, functional, index, measured, calculated, estimated, result(|s),
        test(|s|ing|ed), serology, laboratory, resting, sitting, seated, supine, mean, average,
        interval, total, absolute, (on|in) (room|ambient) air, in a sitting (position|posture),
        (in|within) (|the |a )range (|of), peripheral blood, at rest, most recent, rate, range,
        reading(|s), measurement(|s), scoring, scored, echocardiographic, doppler,
        (|cardiac )(|color )doppler (ultrasound|echocardiography), echocardiography,
        cardiac ultrasound, (ecg|electrocardiogram) (|mean )corrected
    """,
    (Tag.SEX, "female"): "female(|s), woman, women, girl(|s)",
    (Tag.SEX, "male"): "male(|s), man, men, boy(|s)",
    (Tag.SEX, "any"): """
        (of |)(both|either|any|all) (sex|sexes|gender|genders),
        (regardless|irrespective) of (|their )(sex|gender),
        no (sex|gender) (limit|limitation|restriction|restrictions),
        (sex|gender) (|is )(not limited|unlimited),
        with no (sex|gender) (limit|restriction|restrictions)
    """,
    (Tag.LIFE_STAGE, "adult"): "adult(|s)",
    (Tag.LIFE_STAGE, "child"): "child, children, pediatric, paediatric, minor(|s), adolescent(|s)",
    (Tag.LIFE_STAGE, "other"): """
        infant(|s), elderly, older adult(|s), young adults, newborn(|s), neonate(|s), toddler(|s),
        teenager(|s), senior(|s)
    """,
    (Tag.AGE, ""): """
        age, aged, ages, aging, (|in the |within the )age (range|group),
        age at (screening|enrollment|enrolment|inclusion), (the|an) age(|s) of, the ages
    """,
    (Tag.OLD, ""): "old, of age",
    (Tag.AND, ""): "and, &, as well as, but, plus",
    (Tag.OR, ""): "or, and / or, or / and, nor, and or",
    (Tag.SLASH, ""): "/",
    (Tag.WITH, ""): "with",
    (Tag.WITHOUT, ""): "without, with no, in the absence of",
    (Tag.NOT, ""): """
        no, not, neither, absence of, free (of|from), lack of, none,
        (don|doesn|haven|hasn|isn|aren) ' t
    """,
    (Tag.NOT, "never"): "never",
    (Tag.NON, ""): "non",
    (Tag.STOP, ""): ".",
    (Tag.SEMICOLON, ""): ";",
    (Tag.COLON, ""): ":",
    (Tag.DASH, ""): "-, –, —, ~, --",
    (Tag.FOLLOWING, "any"): """
        (any|any one|either|one|1|at least one|at least 1) of (the following|these),
        (one|1) or more of (the following|these), any of following, one of following,
        (any|one|at least one|either) of the (below|followings)
    """,
    (Tag.FOLLOWING, "any before a colon"): "(any|one|either|at least one|one or more) of :",
    (Tag.FOLLOWING, "all"): "(all|both|each) (|of )(the following|these), all of the below",
    (Tag.FOLLOWING, "several"): """
        (|at least |any )(two|three|four|2|3|4) (|or more )of (the following|these)
    """,
    (Tag.FOLLOWING, ""): "(the |)following (criteria|conditions), the following, as follows, below",
    (Tag.EXAMPLES, ""): """
        such as, including, include(|s), e . g (|.), eg (|.), ex (.|:), for e . g (|.),
        for (example|instance),
        (including|includes|include) but not (limited|restricted) to, like, especially,
        particularly, in particular, but not limited to
    """,
    (Tag.DEFINED, ""): """
        (|as |is |are )(defined|evidenced|indicated|demonstrated|shown) (as|by),
        (|as )defined (below|as follows), i . e (|.), ie (|.), namely, meaning, specifically
    """,
    (Tag.EXCEPT, ""): """
        except, except for, excepting, other than, excluding, apart from, aside from,
        with (|the )exception of, not including, but not, besides, exception(|s)
    """,
    (Tag.REGARDLESS, ""): """
        with or without, with / without, (regardless|irrespective) of, whether or not, + / -, ±
    """,
    (Tag.UNLESS, ""): "unless",
    (Tag.IF, ""): "if, when, provided, providing, (as|so) long as, in case of, in the presence of",
    (
        Tag.MUST,
        "",
    ): "must, should, shall, (has|have) to, (need|needs) to (have|meet), (is|are) required to",
    (Tag.MUST, "not"): "(must|should|shall) not, (may not|cannot|can not) (have|be)",
    (Tag.MUST, "after"): "(|is |are )(required|mandatory)",
    (Tag.FORBIDDEN, ""): """
        (|is |are |will be |should be |must be |were )(|also )(excluded|ineligible),
        (|is |are |will be )(|also )not (eligible|allowed|permitted),
        (is|are) (prohibited|exclusionary),
        (will|may|can|should|must) not be (eligible|included|enrolled|allowed|permitted),
        cannot (participate|be included|be enrolled), may not participate, exclude, exclusion of
    """,
    (Tag.ALLOWED, ""): """
        (|is |are |will be )(|also )(allowed|permitted|acceptable|permissible|excepted),
        (is|are|will) not (|be )(excluded|exclusionary|required|an exclusion),
        not (required|specified), see disease characteristics, (any|all) (age|ages),
        no age (limit|limits|restriction|restrictions), not (an exclusion criterion|excluded),
        may have (|had|received), may be (taking|receiving|using|on),
        may or may not (have|be|undergo|receive), may continue,
        (is|are) (fine|ok|okay), (is|are) not considered (|to be )a form of,
        (do|does) not (count|apply)
    """,
    (Tag.ELIGIBLE, ""): """
        (is|are|will be|may be|remain) (|also |still )eligible, are considered for inclusion,
        (may|can|will) (|also |still )be (included|enrolled|considered),
        (may|can) (participate|enroll)
    """,
    (Tag.CAVEAT, ""): "note, however, although, may, can, waived, otherwise, alternatively",
    (Tag.HISTORY, ""): """
        history, (medical|past|prior|previous|past medical|lifetime) history, hx,
        in (|the )(|medical )history, in anamnesis, prior, previous, previously, past, ever,
        former, lifetime, status post, in the past, at any time, undergone, underwent,
        preceding, antecedent(|s), precedent, anamnesis, anamnestic, submitted to, formerly,
        (past|previous|prior) or acute, acute or (past|previous|prior)
    """,
    (Tag.CURRENT, ""): """
        current, currently, active, actively, ongoing, concurrent, concomitant, concurrently,
        concomitantly, present, presently, now, at present, undergoing, clinically active, actual,
        at the moment, at this time
    """,
    (Tag.FAMILY, ""): "family history, familial history",
    (Tag.FAMILY, "or own"): """
        (personal|history|personal history|own) (or|and / or) family history,
        family (|history )(or|and / or) personal history
    """,
    (Tag.USE, ""): """
        use, uses, using, usage, user(|s), taking, take(|s), receiving, receive(|s), on,
        treatment(|s), therapy, therapies, medication(|s), drug(|s), agent(|s), intake,
        (treatment|therapy|treated|medication) with, treated by, administered, ingestion,
        consumption, supplementation, under treatment with, administration, prescribed,
        pharmacotherapy, consuming, supplement(|s), implanted, under treatment, medicine(|s),
        regimen(|s), procedure(|s), products, undergo, application, prescription,
        medicated with, managed with, dosing with, preparation(|s), operation(|s)
    """,
    (Tag.USE, "past"): """
        used, took, taken, received, receipt, (exposure|exposed) to, exposure, given, recipient(|s)
    """,
    (Tag.ALLERGY, ""): """
        (allergy|allergies|allergic|hypersensitivity|hypersensitive) (|to|against|for),
        (intolerance|intolerant|sensitivity) (to|of), intolerance,
        (allergic|hypersensitivity|hypersensitive) (reaction|reactions) (|to|against),
        sensitive to, hypersensibility (|to), hypersensitivities (|to), intolerances (|to)
    """,
    (Tag.RESULT, "positive"): """
        (positive|positivity|seropositive|seropositivity) (|for), detectable,
        is detected,
        (test|tests|tested|testing|screened|serologically) positive (|for),
        positive (testing|screening|serological test|test results|screening test) for,
        positive (|serologic |blood )(test|tests|serology|screen|result|results|test result) for
    """,
    (Tag.RESULT, "negative"): """
        undetectable, non reactive, nonreactive,
        (negative|seronegative) (|for), (test|tests|tested|testing) negative (|for), wild type,
        negative (|serologic |blood )(test|tests|serology|screen|result|results|test result) for
    """,
    (Tag.KIND, ""): """
        acute, chronic, metastatic, recurrent, congenital, bilateral, idiopathic, relapsed,
        refractory, primary, secondary, unresectable, advanced, persistent, paroxysmal,
        decompensated, unilateral, localized, psychogenic, vasculogenic, arteriogenic, neurogenic,
        organic, hereditary, familial, inherited, degenerative, traumatic, ischemic, hemorrhagic,
        inflammatory, infectious, bacterial, viral, fungal, autoimmune, obstructive, restrictive,
        interstitial, episodic, malignant, benign, radical, laparoscopic, radicular, neuropathic,
        generalized, focal, postoperative, allogeneic, autologous, invasive, oral, topical, inhaled,
        intravenous, peripheral, locally advanced, acquired, systemic
    """,
    (Tag.KIND, "localized"): "localised",
    (Tag.KIND, "allogeneic"): "allogenic",
    (Tag.DESCRIPTOR, ""): KINDS,
    (Tag.DESCRIPTOR, "intravenous"): "iv",
    **{(Tag.DESCRIPTOR, site): names for site, names in SITES.items()},
    (Tag.QUALIFIER, ""): """
        severe, serious, (|medically )significant,
        clinically (significant|relevant|important|meaningful),
        uncontrolled,
        (poorly|inadequately|well) controlled, controlled, unstable, stable, major, moderate, mild,
        symptomatic, asymptomatic, untreated, treated, progressive, other, another, second,
        other (form|forms|type|types|kind|kinds) of,
        additional, regular, heavy, life threatening, adequately treated, curatively treated,
        healthy, otherwise healthy, uncontrollable, relevant, histologically, cytologically,
        pathologically, newly diagnosed, marked, excessive, long term, prolonged, frequent,
        extensive, high dose, low dose, stable (dose|doses|regimen) of, ambulatory,
        (inpatient|outpatient)(|s), hospitalized
    """,
    (Tag.QUALIFIER, "past"): "recent, recently",
    (Tag.DOUBT, ""): """
        suspected, suspicion, possible, probable, potential, risk, at risk, anti, pre, post,
        pseudo, (has|have|had|that|which) required,
        (require|requires|requiring|requirement|need|needs|needing) (|for|of|to),
        (candidate|candidates|eligible|ineligible|suitable|indication|indicated|referred) for,
        contraindicat(ion|ions|ed), (sign|signs|symptom|symptoms) of, naive, naïve, off,
        discontinue(|d), failed, failure of, resistant to, since, after, before, prior to,
        (scheduled|planned) (|for|to), anticipated, elective, partner(|s), donor(|s), mother(|s),
        parent(|s), caregiver(|s), relative(|s), gestational, fetal
    """,
    (Tag.PREPOSITION, ""): """
        near, around, adjacent to, overlying, in, at, by, from, to, due to, caused by,
        secondary to, during, within, as, per, according to, despite, based on, involving,
        affecting, related to, associated with, because, between, into, through, throughout, until,
        while, where, via
    """,
    (Tag.PREPOSITION, "for"): """
        for, lasting (|for), (present|persisting|existing|exists) for, (with a|of) duration (|of)
    """,
    (Tag.PREPOSITION, "by a value"): "as (measured|determined|assessed|documented|confirmed) by",
    (Tag.VISIT, ""): """
        criteria (|may |could |will |might )apply, please contact,
        (predicted|estimated|anticipated) (|overall )survival, life span,
        investigational (products|devices|therapies|treatments), e mail, android, ios,
        (live|lives|living) (at|outside|with), prison, vulnerable, venous access,
        (alcohol breath|breath alcohol|urine cotinine|urine drug|urine alcohol) (test|screen),
        breathalyzer, vegetarian, vegan, night shift(|s), (right|left) handed, motivated,
        volunteer(|s|ed) to, consent(|s|ed|ing), assent, icf, sign, signed, signing, signature,
        (willing|unwilling)(|ness), willingly, voluntar(y|ily), agree(|s|d|ment|ing),
        refus(e|es|al|ed|ing), declin(e|es),
        (able|unable|ability|inability|capacity|incapacity|capability) to, able, unable,
        (capable|incapable), cannot, can not, comply, (|non )complian(ce|t), noncomplian(ce|t),
        adhere, cooperat(e|ion|ive), uncooperative, understand(|s|ing), comprehend, commit(|ment),
        contracepti(on|ve method|ve methods|ve measures), birth control, abstinence, abstain,
        refrain, (childbearing|child bearing|reproductive|fathering) (potential|age), wocbp,
        fertile, condom(|s), pregnancy test(|s|ing),
        (plan|plans|planning|intend|intends|intending|intention) (to|on|of),
        (planning|planned) (|a )pregnancy, (wish|wishes|wishing|desire|desires|trying) to,
        life expectancy, expected (survival|to survive|to live), speak(|s|ing|er|ers), fluen(t|cy),
        english, language, literate, illiterate, read and write, smartphone, internet, telephone,
        access to, available for, availability, transportation, reside(|s|nt|nts), residing,
        (participation|participating|participated|enrolled|enrollment|enrolment) in, employee(|s),
        investigational (drug|drugs|agent|agents|product|products|device|therapy|treatment),
        investigational (medication|medications|medicinal),
        experimental (drug|drugs|therapy|treatment|agent|agents), (|blood |plasma )donation,
        donated, donate, insurance, insured, compensation, litigation,
        (lives|live|living) (in|within), commut(e|ing), geographic(|al|ally), household,
        available to, (smart|mobile|cell) phone, phone, email, computer, wifi, staff, personnel,
        non opposition, permission, authorization, conceive, (get|getting) pregnant, father a child,
        (expect|expected) (|overall )survival, (become|becoming) pregnant, fitzpatrick, tanning,
        tanned, dexterity, attend(|ance), exclusion period, judicial, curatorship,
        deprived of liberty,
        (another|other) (|clinical |interventional |research )(trial|trials|study|studies),
        accept(|s|ance), communicate, (good|general) health, prisoner(|s), incarcerated, imprisoned,
        institutionalized, detained, agreeable, interested in, proficient, informed (about|of),
        decision making, physical (exam|examination), shift (work|worker|workers), unmarried,
        guardianship, legal (protection|incapacity), social security,
        (urine )drug (screen|screening|test),
        (participate|participates|participated|participating|included|involved) in (a|an|any),
        (taking|take|took|taken) part in, involvement in (another|other|any),
        (another|other|any) (|drug |therapeutic )(clinical|investigational) (trial|trials|study),
        (drug|drugs|device) (in|of) (|a )clinical (trial|trials|research|study),
        (|that |which )(has|have) not received regulatory approval, unapproved (drug|drugs),
        investigational (trial|study|new drug), employed by,
        legal(|ly) (authorized|authorised|representative|guardian|responsibility|rights),
        (return|returning) for follow up, follow (|the |study )(instructions|directions),
        (wish|want|wanting) to participate, (less than|under|at least) (3|6|12) months to live,
        (intent|interest) (to|in), (given|gave|giving) blood, venous cannulation, venipuncture,
        (speaking|reading|literacy) (level|skills), (own|owns|owning) (a|an), tablet computer,
        community dwelling, homeless(|ness), (move|moving|relocate|relocating) (away|out),
        (not meeting|not meet|not fulfilling|not fulfill|failure to meet) (|the )inclusion criteria,
        criteria applied, protocol (violation|violations|deviation|deviations), lost to follow up,
        (incomplete|missing) (|clinical |medical |follow up )(data|records|information),
        corrected to normal (vision|hearing), (reading|writing) (and|or) (reading|writing),
        grapefruit, seville, strenuous (exercise|activity|physical activity), poppy seeds,
        (dependent on|related to|affiliated with) the (sponsor|investigator|study site)
    """,
    # A visit settles these, but not a disease that is named beside them.
    (Tag.VISIT, "aside"): """
        married, heterosexual, sexual (intercourse|activity|attempts|life), intercourse,
        (steady|same|fixed|regular) (|female |sexual )(relationship|partner), sexually active,
        (stable|heterosexual|monogamous|sexual) (relationship|partner), attending, tattoo(|s),
        (treatment|treated|target) area(|s), area(|s) to be treated,
        (injection|puncture|application) site(|s)
    """,
    (Tag.OPINION, ""): """
        opinion, judgment, judgement, discretion, deem(|s|ed), judge(|s|d),
        (investigator|researcher|physician)(|s) (consider|believe|feel)(|s),
        (considered|determined) by the (investigator|investigators|researcher|researchers),
        (|as )(determined|assessed|judged) by (|the )(|treating |study )(investigator|physician),
        (investigator|investigators|researcher|researchers) (determine|determines|think|thinks),
        (investigator|investigators|researcher) ' s (decision|assessment|view),
        (considered|felt|assessed) (|clinically )(|relevant |significant )by the researcher,
        (unacceptable|undue) risk, improper for, not appropriate for, unreliable,
        unsuitable, not suitable, inappropriate, unfit, (interfere|interferes|interfering) with,
        preclude(|s), precluding, jeopardi(ze|se), confound,
        (would|could|might|may) (|adversely )(compromise|affect|limit|prevent|make|put|pose|place),
        (would|could|might|may) (impair|increase|impact|contraindicate)
    """,
    (Tag.COMPARATOR, ">"): """
        >, (greater|more|higher|longer|larger|bigger) (than|then), above, over, exceed(|s|ing),
        in excess of, beyond
    """,
    (Tag.COMPARATOR, ">="): """
        ≥, >=, =>, > =, > / =, >/=, > or =, = or >, > or equal (|to), at least,
        (greater|more|higher) (|than )or equal (|to|than),
        equal (|to )or (greater|more|higher) (than|to), (equal|equal to|at) or (above|over),
        (above|over) or equal to, (no|not) (less|lower) than, (|a )minimum (|of), not below,
        (must|should|may|can) not be (below|under), (must|should|may|can) not be (less|lower) than
    """,
    (Tag.COMPARATOR, "<"): "<, (less|lesser|lower|fewer|shorter|smaller) (than|then), below, under",
    (Tag.COMPARATOR, "<="): """
        ≤, <=, =<, < =, < / =, </=, < or =, = or <, < or equal (|to), at most, up to,
        (less|lesser|lower) (|than )or equal (|to|than), equal (|to )or (less|lower) (than|to),
        not above, (equal|equal to|at) or (below|under), (below|under) or equal to,
        (|a )maximum (|of), (no|not|nor) (more|greater|higher|longer) than,
        (|does |must |should )not (exceed|exceeding|to exceed),
        (must|should|may|can) not be (above|over),
        (must|should|may|can) not be (greater|more|higher) than
    """,
    (Tag.COMPARATOR, "age >"): "older (than|then)",
    (Tag.COMPARATOR, "age >="): """
        older (|than )or equal to, equal (|to )or older than, not younger than
    """,
    (Tag.COMPARATOR, "age <"): "younger than",
    (Tag.COMPARATOR, "age <="): "younger (|than )or equal to, (no|not) older than",
    (Tag.COMPARATOR, "="): "=, equal to",
    (Tag.OR_BEYOND, ">="): "(or|and) (more|greater|higher|above|over|up|longer), +, onward(|s)",
    (Tag.OR_BEYOND, "<="): "(or|and) (less|lower|below|under|fewer)",
    (Tag.OR_BEYOND, "age >="): "(or|and) (older|elder)",
    (Tag.OR_BEYOND, "age <="): "(or|and) younger",
    (Tag.LIMIT, "ULN"): """
        (|x|i)uln, (|x)unl, ulrr, upper referenced limit, (maximal|maximum) normal (value|range),
        upper (|normal |reference )(limit|limits),
        upper (limit|level|range|bound)(|s) of (|the )(|institutional )normal (|range|value),
        upper limit of (|the )(reference|normal reference|institutional normal) (range|value),
        upper limit normal, normal upper (limit|range|value), upper normal (range|value|level),
        (institutional|laboratory) uln
    """,
    (Tag.LIMIT, "LLN"): """
        lln, lower (|normal )(limit|limits),
        lower (limit|limits) of (|the )(|institutional )normal (|range|value|values)
    """,
    (Tag.LIMIT, "normal"): """
        (within|in) (|the )(|institutional )normal (|institutional )(limits|range|limit), wnl,
        normal
    """,
    (Tag.TIME_UNIT, "years"): "year(|s), yr(|s), y, yo, y / o, y . o (|.)",
    (Tag.TIME_UNIT, "months"): "month(|s), mo(|s)",
    (Tag.TIME_UNIT, "weeks"): "week(|s), wk(|s)",
    (Tag.TIME_UNIT, "days"): "day(|s)",
    (Tag.TIME_UNIT, "hours"): "hour(|s), hr(|s), h",
    (Tag.TRANSAMINASES, ""): "(|liver |hepatic )(transaminase|aminotransferase)(|s), liver enzymes",
    (Tag.PRESSURE, ""): """
        (|arterial )blood (pressure|pressures), bp, sbp / dbp,
        systolic / diastolic (|blood )pressure
    """,
}
