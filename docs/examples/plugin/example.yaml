workflow: visit_schedule
participant: P-014
baseline: 2027-03-01
closed: [2027-03-26, 2027-03-29]
visits:
  - {name: Week 2, day: 14, window: 2}
  - {name: Week 4, day: 28, window: 3}
  - {name: Week 12, day: 84, window: 7}
