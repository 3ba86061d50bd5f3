# These trials are invented. They recruit nobody.
id: SYNTHETIC-T2D-01
title: "Synthetic trial: a weekly add-on to metformin in type 2 diabetes"
synthetic: true
summary: Compares an invented weekly injection with placebo in adults with type 2 diabetes.
conditions: [Type 2 diabetes mellitus]
inclusion:
  - Age 18 to 75 years
  - Diagnosis of type 2 diabetes mellitus
  - HbA1c 7.0-10.0% within the last 6 months
  - eGFR ≥ 45 mL/min/1.73 m2
  - Able to give written informed consent
exclusion:
  - Type 1 diabetes
  - History of pancreatitis
  - Myocardial infarction or stroke within the last 6 months
---
id: SYNTHETIC-CKD-02
title: "Synthetic trial: slowing kidney disease in type 2 diabetes"
synthetic: true
summary: Tests an invented tablet in adults with type 2 diabetes and reduced kidney function.
conditions: [Chronic kidney disease, Type 2 diabetes mellitus]
inclusion:
  - Age 40 years or older
  - Type 2 diabetes mellitus
  - eGFR 25 to 60 mL/min/1.73 m2
  - Willing to attend all study visits
exclusion:
  - Serum potassium > 5.0 mmol/L
  - Heart failure
---
id: SYNTHETIC-HTN-03
title: "Synthetic trial: home monitoring for high blood pressure"
synthetic: true
summary: Compares monitoring at home with usual care in adults with hypertension.
conditions: [Hypertension]
inclusion:
  - Age 30 to 80 years
  - Diagnosis of hypertension
  - Systolic blood pressure ≥ 140 mmHg within the last 3 months
exclusion:
  - Atrial fibrillation
  - Any condition that, in the investigator's opinion, makes taking part unsafe
