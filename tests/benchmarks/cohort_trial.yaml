# An invented protocol of 30 criteria, of the kinds that a phase 3 trial has.
id: BENCH-30
title: "Synthetic trial: lowering cardiometabolic risk"
synthetic: true
inclusion:
  - Age 30 to 85 years
  - Hypertension, prediabetes, type 2 diabetes or hyperlipidemia
  - Body mass index 22 to 45 kg/m2 within the last 3 years
  - Systolic blood pressure 100-180 mmHg within the last 3 years
  - Diastolic blood pressure below 110 mmHg within the last 3 years
  - HbA1c ≤ 10% within the last 3 years
  - LDL cholesterol ≥ 55 mg/dL within the last 5 years
  - eGFR ≥ 30 mL/min/1.73 m2
  - Body weight of at least 50 kg
  - Able to give written informed consent
  - Willing to attend all study visits
  - Women of childbearing potential must use effective contraception
exclusion:
  - Type 1 diabetes
  - Myocardial infarction or stroke within the last 6 months
  - Heart failure
  - Atrial fibrillation treated with warfarin
  - History of pancreatitis
  - Cancer within the last 5 years, except basal cell carcinoma of the skin
  - End-stage renal disease or dialysis
  - ALT or AST > 3 times the upper limit of normal
  - Triglycerides > 500 mg/dL
  - Hemoglobin < 9 g/dL
  - Serum potassium > 5.5 mmol/L
  - Current use of insulin
  - Use of systemic corticosteroids within the last 30 days
  - Coronary artery bypass grafting within the last 3 months
  - Known allergy to statins
  - Pregnant or breastfeeding
  - Dementia or alcohol dependence
  - Any condition that, in the investigator's opinion, makes taking part unsafe
