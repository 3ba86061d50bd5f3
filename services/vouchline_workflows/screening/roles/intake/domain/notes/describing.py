"""Words that say where, of what kind or from what source. None casts doubt on a statement."""

KINDS = """
    adjuvant neoadjuvant palliative curative definitive maintenance induction consolidation
    allogeneic autologous elective emergent emergency urgent laparoscopic robotic open radical
    partial complete total subtotal simple complex complicated uncomplicated successful intermittent
    occasional frequent constant continuous episodic sudden gradual rapid transient longstanding
    lifelong relapsing remitting early late increasing worsening worse improving improved increased
    decreased unchanged progressing slight minimal marked profound extensive massive large small
    multiple numerous several many few single solitary isolated diffuse focal multifocal generalized
    generalised widespread systemic local regional distant bulky extended essential benign malignant
    organic mechanical structural degenerative traumatic blunt penetrating spontaneous
    acquired hereditary iatrogenic nosocomial postoperative ischemic ischaemic nonischemic
    hemorrhagic haemorrhagic embolic thrombotic obstructive nonobstructive restrictive dilated
    hypertrophic congestive systolic diastolic valvular rheumatic calcific atherosclerotic
    inflammatory infectious bacterial viral fungal autoimmune allergic atopic alcoholic seropositive
    seronegative erosive ulcerative morbid nocturnal exertional productive nonproductive dry watery
    bloody purulent painful painless tender sharp dull burning pressing crushing throbbing stabbing
    aching cramping colicky pleuritic pitting itchy pruritic erythematous macular papular
    maculopapular palpable enlarged enhancing enlarging lytic normocytic microcytic macrocytic
    hemolytic ductal lobular squamous papillary follicular serous mucinous anaplastic adeno
    differentiated infiltrating classic classical typical atypical indwelling permanent temporary
    implanted dual biventricular bioprosthetic prosthetic oral intravenous subcutaneous inhaled
    topical home daily heavy social regular healthy pleasant elderly young white black caucasian
    asian hispanic latino latina nonhispanic native married widowed retired postmenopausal
    premenopausal nulliparous unintentional mildly moderately severely slightly markedly
    significantly gradually suddenly rapidly acutely chronically progressively intermittently
    occasionally frequently regularly bilaterally heavily successfully underlying ascending
    descending perforated ruptured impacted displaced obstructing occluded distended swollen
    inflamed infected infiltrative pedunculated calcified ulcerated diminished reduced
    decompensating poor excessive subtle minor global segmental concentric core migratory recurring
    ongoing lingering intractable fulminant florid advancing insidious disseminated superficial deep
    soft firm hard fixed mobile irregular closed comminuted uphill upstairs outdoors unexplained
    unprovoked provoked trace well euvolemic nodal definite established
"""

# Adjectives of diseases' names that can also make a term someone else's, or not the real thing.
MAY_CANCEL = frozenset(
    """
    familial parental fetal foetal neonatal gestational prenatal antenatal perinatal congenial
    sibling spousal marital potential personal genetic subclinical preclinical prodromal psychogenic
    factitious delusional chemical biochemical hysterical dissociative occupational environmental
    accidental prophylactic preventive negative provisional general special medical historical
    functional imaginary theoretical hypothetical experimental virtual artificial animal educational
    """.split()  # noqa: SIM905
)

SITES = """
    left right l r lt rt b/l upper lower middle anterior posterior lateral medial proximal distal
    central peripheral superior inferior inner outer apical basal basilar bibasilar midline abdomen
    abdominal adrenal adrenals anal ankle ankles aorta aortic arm arms artery arteries axilla
    axillary back base biliary bladder body bone bones bony bowel brain breast breasts buttock calf
    calves cardiac cardiovascular carotid cerebellar cerebral cervical cervix cheek cheeks chest
    colon colonic cord coronary cutaneous digestive duodenal ear ears elbow elbows endocrine ent
    epigastric esophageal esophagus extremities extremity eye eyes face facial feet femoral femur
    finger fingers flank foot forearm frontal gastric gastrointestinal genitourinary gi groin gu
    hand hands head heart heent hematologic hepatic hip hips inguinal intracranial intraperitoneal
    joint joints kidney kidneys knee knees lad lcx rca leg legs limb limbs liver lobe lobes lumbar
    lung lungs mca mediastinal mitral mouth msk musculoskeletal nasal neck neuro neurologic
    neurological nose occipital ocular osseous ovarian ovary pancreas pancreatic parietal pedal
    pelvic pelvis periorbital peritoneal peritoneum periumbilical prostate psych psychiatric
    pulmonary quadrant rectal rectum region renal respiratory retrosternal rib ribs scalp shoulder
    shoulders sigmoid skin spinal spine spleen stomach substernal suprapubic temporal thigh thighs
    thoracic throat thyroid toe toes tongue tract tricuspid trunk urinary uterine uterus vaginal
    valve vascular vein ventricular vertebral vessel wall wrist wrists rul rml rll lul lll ruq rlq
    luq llq rle lle rue lue ureter urethra gallbladder orbit pleura mediastinum sternum clavicle
    humerus tibia fibula sacrum thorax trachea larynx pharynx sinus retina cornea testis testicle
    penis vagina vulva ileum duodenum cecum appendix atrium ventricle septum apex cortex brainstem
    cerebellum side area regions areas tissue muscle muscles nerve gland glands abd le ble cv resp
    pulm constitutional general lv
"""

DOSING = """
    mg mcg µg ug g gm meq iu unit units unt ml l/min lpm puff puffs drop drops tab tabs tablet
    tablets cap caps capsule capsules pill pills patch inhaler injection injections injectable
    infusion solution suspension cream ointment gel spray pen po iv im sc sq subq sl nightly weekly
    monthly bid tid qid qd od bd tds qds qhs qam qpm qod hs once twice times every each other dose
    morning evening night bedtime meals day days week weeks month months hour hours hr mwf xl xr er
    sr cr cd la ec dr cm mm kg lb lbs pounds gy fractions sessions cigarettes ppd pack packs vessel
    refills extended release delayed chewable
"""

_DRUGS = "medication|medications|meds|medicines|drugs|prescriptions"

# By what a heading of that name says of the list under it. Written as the lexicon's phrases are.
THINGS = {
    "": """
        ct; cta; mri; mra; pet; pet/ct; cxr; x ray; xray; x rays; radiograph; films; scan; scans;
        imaging; ultrasound; us; u/s; sonography; doppler; echo; echocardiogram; tte; tee;
        echocardiography; muga; ecg; ekg; electrocardiogram; eeg; telemetry; holter; spirometry;
        pfts; mammogram; mammography; angiogram; angiography; cath; pathology; path; histology;
        cytology; molecular; ngs; biomarkers; sequencing; auscultation; palpation; contrast;
        studies; report; findings; conclusion; conclusions; summary; note; notes; letter; chart;
        record; records; progress; consult; consultation; visit; emergency {department|room};
        ed; er; admission; arrival;
        presentation; discharge; review; follow up; followup; cardiology; oncology; hematology;
        neurology; nephrology; medicine; primary care; medical; clinical; physical; surgical;
        intake; answer; response; date; time; component;
        flag; ref; {ref|reference|normal} {range|ranges|interval}; range; trend; trends; list;
        comments; sig; frequency; route; toxicities; toxicity; stage; staging; counts; status;
        onset; narrative; details; brief; events; data; diagnostics; additional; analysis;
        diagnostic; neuroimaging; collected; size; dispense; refill;
        analyte; {result|flag|unit|units} reference; start date;
        measurements; values; treatment; nsr; medtronic; boston scientific; biotronik; gdmt;
        {|normal} sinus rhythm;
        gp {summary|letter|record|notes};
        as follows; below; features; function; pertinent; relevant
    """,
    # After one of these as a label, a disease is only a name: "Service: Stroke".
    "place": """
        clinic; office; hospital; ward; icu; ccu; outpatient; inpatient; service; unit; floor; care;
        facility; center; centre; form; checklist; question; item; name
    """,
    "feature": """
        {complication|deficit|symptom|complaint|flare|sequela|exacerbation}{|s}; sequelae; {|acute|
        apparent} distress; nad; residual; mass; masses; lesion; lesions; swelling; tenderness;
        stiffness; changes; abnormality; abnormalities; difficulty; involvement; resection;
        excision; exertion; activity; exercise; repair; replacement; catheter; o2; oxygen;
        wall motion;
        hypokinesis; akinesis
    """,
    "section": """
        hpi; history of {present|presenting} {illness|complaint}; subjective; objective; {social|
        interval} {history|hx}; shx; sh; habits; hospital course; assessment; impression;
        assessment {and|&|/} plan; a/p; a&p; dx; {|active|current|chronic|medical|secondary} {
        problem|
        problems|diagnosis|diagnoses|condition|conditions|issues|comorbidities} {|list}
    """,
    "today": "{|physical} {exam|examination}; o/e; ros; review of systems; vitals; vital signs",
    "tests": """
        lab; labs; laboratory; {|lab} results; bloods; bloodwork; blood {work|tests}; cbc; fbc;
        bmp; cmp; u&e; u&es; lfts; chemistry; chemistries; biochemistry; lipids; lipid; coags;
        serology;
        serologies; tests; testing; panel; workup; work up; evaluation; surveillance
    """,
    "reason": """
        chief {complaint|complaints}; cc; presenting {complaint|problem}; reason for {visit|
        admission|presentation}; {principal|primary|final|discharge} {diagnosis|diagnoses}
    """,
    "history": """
        {|past|prior|previous|personal|relevant} {medical|surgical|oncologic|oncological|oncology|
        cardiac|psychiatric|health|treatment|medical and surgical|medical/surgical} {history|hx};
        onc {history|hx};
        past {history|hx|illnesses|problems}; history; hx; pmh; pmhx; psh; pshx; background; {|
        past|prior|previous} {surgeries|operations|procedures}
    """,
    "taking": f"""
        {{|current|home|active|outpatient|discharge|admission|regular|
        repeat}} {{{_DRUGS}}} {{|list}};
        med list; drug history; rx; current {{therapy|treatment|regimen}}
    """,
    "over": f"{{past|prior|previous}} {{{_DRUGS}|therapy|therapies|treatment|treatments}}",
}
