"""Words that say where or of what kind, and that a record would use too. None is a judgement."""


def _by_first_name(groups: str) -> dict[str, str]:
    return {names.split(",")[0].strip(): names for names in groups.split(";")}


# A site's names, the first of which the rule shows.
SITES = _by_first_name(
    """
    abdominal, abdomen, intra abdominal, intraabdominal; adrenal; anal, anus; ankle, ankles; aortic,
    aorta; arm, arms; arterial; atrial; axillary, axilla; biliary; bladder; bone,
    bony; bone marrow; bowel; brain; brainstem; breast, breasts; bronchial; cardiac,
    heart; carotid; cerebellar; cerebral; cervical; cervical spine; chest; colon,
    colonic; colorectal; corneal; coronary; cranial; cutaneous, skin; dental; duodenal; ear,
    ears; elbow; epidural; esophageal, esophagus, oesophageal; facet; facial, face; femoral; foot,
    feet; forearm; gastric, stomach; gastrointestinal, gi, gastrointestinal tract,
    digestive tract; genital, genitals, genitalia; genitourinary; hand, hands; head; hepatic,
    liver; hip, hips; inguinal; intestinal, intestine; intracranial; joint, joints; knee,
    knees; leg, legs; lower extremity, lower extremities; lower limb, lower limbs; lumbar,
    lumbar spine; lumbosacral; mediastinal,
    mediastinum; meningeal; mitral; muscular; nasal; neck; nerve; ocular; ovarian,
    ovary; pancreatic, pancreas; pelvic, pelvis; penile,
    penis; pericardial; perineal; peritoneal; pituitary; pleural; prostate, prostatic; pulmonary,
    lung, lungs; rectal, rectum; renal, kidney, kidneys; respiratory; retinal,
    retina; retroperitoneal; sacroiliac; scrotal; shoulder, shoulders; skull; soft tissue; spinal,
    spine, spinal column; spinal cord; supraventricular; testicular, testis, testes; thoracic,
    thorax; thyroid; tracheal; upper extremity, upper extremities; upper limb,
    upper limbs; ureteral; urethral, urethra; urinary; urogenital; urologic, urological; uterine,
    uterus; vaginal, vagina; vascular; venous; ventricular; vertebral, vertebra; visceral; wrist
    """
)

KINDS = """
    subacute, permanent, intermittent, transient, sustained, complete, incomplete, partial,
    anterior, posterior, lateral, central, distal, proximal, left, right, axial, superficial,
    diffuse, multifocal, solitary, disseminated, atypical, mixed, simple, classical, juvenile,
    (early|late) onset, spontaneous, iatrogenic, (drug|radiation|steroid|exercise) induced, toxic,
    atopic, endocrine, metabolic, mechanical, structural, osteoporotic, osteolytic,
    pathologic, compression, sensory, motor, autonomic, demyelinating, proliferative, exudative,
    neovascular, hypertrophic, dilated, constrictive, embolic, thrombotic, hemolytic, aplastic,
    fulminant, necrotizing, purulent, parasitic, granulomatous, erosive, ulcerative, bullous,
    variceal, vasovagal, orthostatic, postural, nocturnal, tension type, venogenic, compensated,
    resectable, inoperable, operable, (castration|hormone|platinum) (resistant|sensitive),
    (high|low|intermediate) grade, squamous, sarcomatoid, neuroendocrine, epithelial, serous,
    mucinous, ductal, lobular, papillary, follicular, medullary, anaplastic, smoldering, myeloid,
    lymphoid, (b|t) cell, de novo, extramedullary, foraminal, sequestered, gross, microscopic,
    open, robotic, (robot|robotic) assisted, endoscopic, arthroscopic, percutaneous, transurethral,
    minimally invasive, nerve sparing, emergency, revision, reconstructive, ablative, cosmetic,
    diagnostic, adjuvant, neoadjuvant, palliative, prophylactic, induction, stereotactic,
    inflatable, malleable, indwelling, implantable, injectable, intramuscular, subcutaneous,
    transdermal, sublingual, intrathecal, ophthalmic
"""
