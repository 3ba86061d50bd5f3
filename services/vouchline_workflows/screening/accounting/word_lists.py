"""Words that matter only in one setting: after "before", after "by", or in a heading."""


def word_set(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


# The start of the trial, in the words that follow "at" or "before". It is taken to be now.
ANCHORS = word_set(
    """
    screening screen enrollment enrolment enrolling enroll randomization randomisation baseline
    registration entry entering inclusion consent consenting icf recruitment study trial visit dose
    dosing day start starting initiation initiating enrolled participation administration recruiting
    admission v1 c1d1 protocol
    """
)
ANCHOR_WORDS = ANCHORS | word_set(
    """
    the of time date signing signature sign informed form first 1st 1 0 2 run wash out washout
    initial drug drugs treatment therapy medication intervention investigational product this period
    cycle on to into in planned scheduled beginning receiving receipt providing giving obtaining
    examination 2nd second recruitment written moment current present clinical phase assessment
    evaluation imp agent st nd check procedure product start selection
    """
)

# How a value is obtained, in the words that follow "by" or "using".
METHODS = word_set(
    """
    ajcc uicc iaslc tnm figo cockcroft cockroft gault ckd epi mdrd echocardiogram echocardiography
    echo muga ecg ekg electrocardiogram oximetry fridericia laboratory bazett spirometry dxa dexa
    schwartz
    """
)
METHOD_WORDS = METHODS | word_set(
    """
    the a an or and formula equation method scan pulse local central standard modified ' s / 12 lead
    5th 6th 7th 8th 9th 7 8 9 th edition version staging system criteria classification doppler 2d
    transthoracic correction either bazett 2009 2017 2021 ckd
    """
)

# A heading made of these only names what the values after it measure.
DESCRIPTIVE = word_set(
    """
    adequate inadequate normal abnormal acceptable sufficient good poor satisfactory impaired
    reduced elevated low high preserved organ organs end vital renal kidney hepatic liver marrow
    bone hematologic hematological haematological haematologic hematopoietic hematology coagulation
    cardiac pulmonary function functions functioning reserve dysfunction impairment insufficiency
    failure disease abnormality abnormalities parameters lab labs chemistry biochemistry routine
    anemia anaemia thrombocytopenia neutropenia leukopenia obesity obese overweight underweight
    morbid morbidly hypertension hypotension hyperkalemia hypokalemia hypercalcemia bradycardia
    tachycardia glycemic control enzymes transaminases criteria requirements requirement meet meets
    meeting met fulfill fulfilling obtained findings conditions system prolonged prolongation
    examination pretreatment preoperative current evidence serious significant bm hemogram index
    indices blood count counts levels following weight baseline screening required initial
    demonstrate standard standards biochemical biochemistries major important main data results
    tests test inspection assessment limits ranges confirm eligibility insufficient biological
    elevation increased decreased level value status condition
    """
)

# How protocols grade a disease, and the word that a record must use to settle it.
GRADES = {
    **{
        word: word
        for word in word_set(
            """
            mild moderate severe serious significant major uncontrolled unstable stable symptomatic
            asymptomatic untreated progressive acute chronic recurrent persistent refractory
            decompensated
            """
        )
    },
    **dict.fromkeys(
        ("poorly controlled", "inadequately controlled", "uncontrollable"), "uncontrolled"
    ),
    **{
        f"{how} {word}": "significant"
        for how in ("clinically", "medically")
        for word in ("significant", "relevant", "important", "meaningful")
    },
    "life threatening": "life threatening",
}

_UP_TO_TWENTY = """zero one two three four five six seven eight nine ten eleven twelve thirteen
    fourteen fifteen sixteen seventeen eighteen nineteen twenty"""
_TENS = "thirty forty fifty sixty seventy eighty ninety"
NUMBER_WORDS = {word: float(value) for value, word in enumerate(_UP_TO_TWENTY.split())} | {
    word: 10.0 * tens for tens, word in enumerate(_TENS.split(), 3)
}
